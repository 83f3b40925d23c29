//! A device with its present table, and the way by which one directive gives it commands.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::block::{Block, trace};
use super::host_memory;
use super::present::Table;
use super::ranges::Ranges;
use crate::api::{Api, Result};
use crate::device::{Allocation, Heap, Kernels, Lane, Queues};
use crate::drivers::{Address, Listing};
use crate::lock::Lock;

pub struct Device {
    pub api: Api,
    pub listing: Listing,
    pub queues: Queues,
    /// Those that no synchronous directive is using.
    lanes: Mutex<Vec<Lane>>,
    /// A synchronous directive holds the lock until its data has moved.
    pub table: Mutex<Table>,
    /// What `acc_malloc` has returned.
    pub allocations: Mutex<HashMap<Address, Allocation>>,
    /// By the address of their image.
    pub kernels: Mutex<HashMap<usize, Arc<Kernels>>>,
    /// How many of the program's declared variables it has.
    pub declared: Mutex<usize>,
    pub heap: Arc<Heap>,
}

impl Device {
    pub fn open(api: Api, index: usize, listing: Listing) -> Result<Self> {
        let heap = Heap::new(api.open(index)?, listing.max_allocation);
        let (lanes, table, allocations, kernels, declared) = Default::default();
        let queues = Queues::new(heap.clone());
        Ok(Self { api, listing, queues, lanes, table, allocations, kernels, declared, heap })
    }
}

pub struct Port {
    lane: RefCell<Option<Lane>>,
    pub device: Arc<Device>,
    /// None if it is synchronous.
    pub queue: Option<i64>,
}

impl Port {
    pub fn new(device: Arc<Device>, queue: Option<i64>) -> Self {
        Self { device, queue, lane: RefCell::default() }
    }

    /// Runs `task` in its turn. `is_download` says whether that writes the host's memory.
    pub fn submit(
        &self,
        site: &'static str,
        is_download: bool,
        task: impl FnOnce(&mut Lane) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let Some(queue) = self.queue else { return self.on_own_lane(task) };
        let task = move |lane: &mut Lane| task(lane).map_err(|error| error.at(site));
        self.device.queues.submit(queue, is_download, Box::new(task))
    }

    /// Runs `work` on this thread, after what has been submitted and ahead of what will be.
    pub fn now<T>(&self, work: impl FnOnce(&mut Lane) -> Result<T>) -> Result<T> {
        let Some(queue) = self.queue else { return self.on_own_lane(work) };
        self.device.queues.wait(Some(queue), None)?;
        let outcome = self.on_own_lane(work)?;
        self.settle().map(|()| outcome)
    }

    fn on_own_lane<T>(&self, work: impl FnOnce(&mut Lane) -> Result<T>) -> Result<T> {
        let kept = self.lane.take().or_else(|| self.device.lanes.locked().pop());
        let lane = kept.map_or_else(|| Lane::new(&self.device.heap), Ok)?;
        work(self.lane.borrow_mut().insert(lane))
    }

    /// Waits for the synchronous commands.
    pub fn settle(&self) -> Result<()> {
        let Some(mut lane) = self.lane.take() else { return Ok(()) };
        lane.finish().map(|()| self.device.lanes.locked().push(lane))
    }

    pub fn copy_in(&self, site: &'static str, block: &Arc<Block>, bytes: Ranges) -> Result<()> {
        trace(site, "to the device", &bytes);
        block.invalidate();
        let block = block.clone();
        self.submit(site, false, move |lane| block.upload(lane, &bytes, host_memory::bytes))
    }

    pub fn copy_out(&self, site: &'static str, block: &Arc<Block>, bytes: Ranges) -> Result<()> {
        trace(site, "to the host", &bytes);
        let block = block.clone();
        self.submit(site, true, move |lane| block.download(lane, &bytes, host_memory::store))
    }

    /// Sets some disjoint ranges, each of which is given by its start and its new bytes.
    pub fn patch(
        &self,
        site: &'static str,
        block: &Arc<Block>,
        mut all: Vec<(usize, Vec<u8>)>,
    ) -> Result<()> {
        all.sort_by_key(|(start, _)| *start);
        let bytes = Ranges::from_iter(all.iter().map(|(start, new)| *start..start + new.len()));
        let data = Vec::from_iter(all.into_iter().flat_map(|(_, new)| new));
        block.invalidate();
        let block = block.clone();
        self.submit(site, false, move |lane| {
            let mut rest = &data[..];
            block.upload(lane, &bytes, |range| rest.split_off(..range.len()).unwrap_or_default())
        })
    }

    /// Frees `block` once the commands so far are done, unless others hold it.
    pub fn release(&self, site: &'static str, block: Arc<Block>) -> Result<()> {
        self.submit(site, false, move |lane| {
            lane.retain(block);
            Ok(())
        })
    }
}
