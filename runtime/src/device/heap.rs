//! Device memory. Small allocations are cut from larger ones, since a driver is slow to make them and
//! may allow only 4096.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use crate::api::{Error, Result};
use crate::drivers::{Address, Driver};
use crate::lock::Lock;

const ALIGNMENT: usize = 64;

/// The most bytes of a small allocation. Those of one size come in chunks, which are kept.
const MAX_SMALL_BYTES: usize = 1 << 20;
const MIN_CHUNK_BYTES: usize = 64 << 10;
const PIECES_IN_CHUNK: usize = 8;

pub struct Heap {
    pub driver: Arc<dyn Driver>,
    max_allocation: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The driver's allocations, with their sizes.
    chunks: BTreeMap<Address, usize>,
    /// The free pieces of each size.
    spare: HashMap<usize, Vec<Address>>,
    used: usize,
}

/// It is freed when it is dropped.
pub struct Allocation {
    pub address: Address,
    pub bytes: usize,
    heap: Arc<Heap>,
}

impl Heap {
    pub fn new(driver: Arc<dyn Driver>, max_allocation: u64) -> Arc<Self> {
        Arc::new(Self { driver, max_allocation, state: Mutex::default() })
    }

    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Allocation> {
        if bytes as u64 > self.max_allocation {
            return Err(Error::TooLarge { bytes, limit: self.max_allocation });
        }
        let is_small = bytes <= MAX_SMALL_BYTES;
        // Four sizes to an octave waste at most a fifth.
        let step = if is_small { (bytes.next_power_of_two() / 8).max(ALIGNMENT) } else { 1 };
        let (bytes, mut state) = (bytes.max(1).next_multiple_of(step), self.state.locked());
        let spare = state.spare.get_mut(&bytes).and_then(Vec::pop);
        let address = match spare {
            Some(address) => address,
            None => {
                let most = (self.max_allocation as usize / bytes).max(1);
                let count = if is_small {
                    PIECES_IN_CHUNK.max(MIN_CHUNK_BYTES / bytes).min(most)
                } else {
                    1
                };
                let start = self.driver.allocate(count * bytes)?;
                state.chunks.insert(start, count * bytes);
                for piece in (1..count).rev() {
                    state.spare.entry(bytes).or_default().push(start + (piece * bytes) as Address);
                }
                start
            }
        };
        state.used += bytes;
        Ok(Allocation { address, bytes, heap: self.clone() })
    }

    pub fn contains(&self, address: Address) -> bool {
        let state = self.state.locked();
        let mut below = state.chunks.range(..=address);
        below.next_back().is_some_and(|(start, bytes)| address - start < *bytes as Address)
    }

    pub fn used(&self) -> usize {
        self.state.locked().used
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut state = self.heap.state.locked();
        state.used -= self.bytes;
        if self.bytes <= MAX_SMALL_BYTES {
            state.spare.entry(self.bytes).or_default().push(self.address);
        } else {
            state.chunks.remove(&self.address);
            self.heap.driver.free(self.address);
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.state.locked().chunks.keys().for_each(|address| self.driver.free(*address));
    }
}
