//! Device memory that mirrors a range of the host's addresses, and the copies between the two.
//!
//! A block spans the gaps between the elements of its views, so that aliasing is the same on both sides.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::ranges::Ranges;
use crate::api::Result;
use crate::device::{Allocation, Heap, Lane};
use crate::drivers::{Address, Rows};
use crate::lock::Lock;

/// A block begins and ends on multiples of this, so every element keeps its alignment. It is `malloc`'s,
/// so that an array from there starts on a cache line of the device.
const ALIGNMENT: usize = 16;

/// The most bytes that pass through the host in one piece.
const PIECE: usize = 4 << 20;

pub struct Block {
    /// The host's address that `address` stands for.
    origin: usize,
    pub address: Address,
    memory: Option<Allocation>,
    cache: Mutex<Cache>,
}

/// The scalars that the host has read, for as long as nothing can have changed them.
#[derive(Default)]
struct Cache {
    values: HashMap<Range<usize>, Vec<u8>>,
    /// Whether the program has its address, so that any kernel may write it.
    is_exposed: bool,
}

impl Block {
    pub fn allocate(heap: &Arc<Heap>, span: &Range<usize>) -> Result<Arc<Self>> {
        let origin = span.start / ALIGNMENT * ALIGNMENT;
        let memory = heap
            .allocate((span.end - origin).saturating_add(ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT)?;
        Ok(Arc::new(Self {
            origin,
            address: memory.address,
            memory: Some(memory),
            cache: Mutex::default(),
        }))
    }

    /// In memory that the program owns.
    pub fn borrow(origin: usize, address: Address) -> Arc<Self> {
        let cache = Cache { is_exposed: true, ..Cache::default() }.into();
        Arc::new(Self { origin, address, memory: None, cache })
    }

    pub fn covers(&self, span: &Range<usize>) -> bool {
        let bytes = self.memory.as_ref().map_or(0, |it| it.bytes);
        self.origin <= span.start && span.end <= self.origin + bytes
    }

    /// The device's address for one of the host's, which may be outside the block.
    pub fn translate(&self, host: usize) -> Address {
        self.address.wrapping_add(host.wrapping_sub(self.origin) as Address)
    }

    pub fn translate_back(&self, device: Address) -> usize {
        self.origin.wrapping_add(device.wrapping_sub(self.address) as usize)
    }

    /// The same as [`Self::translate`], for an address that the program may keep.
    pub fn expose(&self, host: usize) -> Address {
        *self.cache.locked() = Cache { is_exposed: true, ..Cache::default() };
        self.translate(host)
    }

    pub fn is_exposed(&self) -> bool {
        self.cache.locked().is_exposed
    }

    /// Must be called when anything is queued that may write it.
    pub fn invalidate(&self) {
        self.cache.locked().values.clear();
    }

    /// The bytes of a scalar, which `read` gets from the device if they are not known.
    pub fn cached(
        &self,
        scalar: Range<usize>,
        read: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        if let Some(known) = self.cache.locked().values.get(&scalar) {
            return Ok(known.clone());
        }
        let (value, mut cache) = (read()?, self.cache.locked());
        if !cache.is_exposed {
            cache.values.insert(scalar, value.clone());
        }
        Ok(value)
    }

    /// Sets `bytes` on the device to what `source` gives for each range.
    pub fn upload<'a>(
        self: &Arc<Self>,
        lane: &mut Lane,
        bytes: &Ranges,
        mut source: impl FnMut(Range<usize>) -> &'a [u8],
    ) -> Result<()> {
        lane.retain(self.clone());
        pieces(bytes).into_iter().try_for_each(|ranges| match &ranges[..] {
            [only] => lane.write(self.address, &self.parts(&ranges), source(only.clone())),
            all => {
                let data = Vec::from_iter(all.iter().cloned().map(&mut source)).concat();
                lane.write(self.address, &self.parts(all), &data)
            }
        })
    }

    pub fn zero(self: &Arc<Self>, lane: &mut Lane, bytes: &Ranges) -> Result<()> {
        let zeros = vec![0; bytes.bytes().min(PIECE)];
        self.upload(lane, bytes, |range| &zeros[..range.len()])
    }

    /// Shows `take` the device's `bytes`, each range with its address on the host.
    pub fn download(
        &self,
        lane: &mut Lane,
        bytes: &Ranges,
        mut take: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        let mut buffer = vec![0; bytes.bytes().min(PIECE)];
        for ranges in pieces(bytes) {
            let piece = &mut buffer[..ranges.iter().map(Range::len).sum()];
            lane.read(self.address, &self.parts(&ranges), piece)?;
            let mut rest = &*piece;
            ranges
                .iter()
                .for_each(|it| take(it.start, rest.split_off(..it.len()).unwrap_or_default()));
        }
        Ok(())
    }

    fn parts(&self, ranges: &[Range<usize>]) -> Vec<Rows> {
        Rows::group(ranges.iter().map(|it| it.start - self.origin..it.end - self.origin))
    }
}

fn pieces(bytes: &Ranges) -> Vec<Vec<Range<usize>>> {
    let Some(span) = bytes.span() else { return Vec::new() };
    let windows = span.clone().step_by(PIECE).map(|start| start..span.end.min(start + PIECE));
    windows
        .map(|window| Vec::from_iter(bytes.within(&window)))
        .filter(|it| !it.is_empty())
        .collect()
}

/// Logs each array that is copied, or one line for the scattered elements of views.
pub fn trace(site: &str, direction: &str, bytes: &Ranges) {
    match bytes.as_slice() {
        few @ [_, ..] if few.len() <= 8 => {
            for range in few {
                tracing::info!("{site}: {} bytes at {:#x} {direction}", range.len(), range.start);
            }
        }
        [first, ..] => {
            tracing::info!("{site}: {} bytes from {:#x} on {direction}", bytes.bytes(), first.start)
        }
        [] => {}
    }
}
