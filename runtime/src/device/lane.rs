//! A driver's stream, with the memory that launches on it need.

use std::any::Any;
use std::sync::Arc;

use pragmata_interface::{Kernel, Kind};

use super::heap::{Allocation, Heap};
use super::kernels::Compiled;
use crate::api::{Error, Result};
use crate::drivers::{Address, Dispatch, Operand, Rows, Stream};

/// The most scratch memory for one dispatch, unless a single gang needs more.
const MAX_SCRATCH: usize = 256 << 20;

/// The most dispatches that the host may run ahead of the device.
const MAX_QUEUED: usize = 64;

pub struct Lane {
    stream: Box<dyn Stream>,
    heap: Arc<Heap>,
    /// The error status of kernels. It is also passed for a buffer that does not exist.
    status: Allocation,
    /// These two are kept from launch to launch.
    scratch: Option<Allocation>,
    arguments: Option<Allocation>,
    /// What the waiting commands use.
    retained: Vec<Arc<dyn Any + Send + Sync>>,
    queued: usize,
    is_idle: bool,
}

impl Lane {
    pub fn new(heap: &Arc<Heap>) -> Result<Self> {
        let (stream, status) = (heap.driver.clone().stream()?, heap.allocate(size_of::<u32>())?);
        let (scratch, arguments, retained, queued, is_idle) = Default::default();
        let mut lane = Self {
            stream,
            heap: heap.clone(),
            status,
            scratch,
            arguments,
            retained,
            queued,
            is_idle,
        };
        lane.write_at(lane.status.address, &0u32.to_ne_bytes())?;
        Ok(lane)
    }

    /// Keeps `memory` from being freed before the commands so far are done.
    pub fn retain(&mut self, memory: Arc<dyn Any + Send + Sync>) {
        self.retained.push(memory);
    }

    pub fn write(&mut self, start: Address, parts: &[Rows], data: &[u8]) -> Result<()> {
        self.is_idle = false;
        self.stream.write(start, parts, data)
    }

    pub fn write_at(&mut self, address: Address, data: &[u8]) -> Result<()> {
        self.write(address, &[Rows::one(0..data.len())], data)
    }

    pub fn read(&mut self, start: Address, parts: &[Rows], data: &mut [u8]) -> Result<()> {
        self.stream.read(start, parts, data)
    }

    pub fn read_at(&mut self, address: Address, data: &mut [u8]) -> Result<()> {
        self.read(address, &[Rows::one(0..data.len())], data)
    }

    pub fn copy(&mut self, from: Address, into: Address, bytes: usize) -> Result<()> {
        self.is_idle = false;
        self.stream.copy(from, into, bytes)
    }

    /// Waits for every command.
    pub fn finish(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_idle, true) {
            self.stream.finish()?;
        }
        self.retained.clear();
        self.queued = 0;
        Ok(())
    }

    /// Runs the gangs in as many dispatches as the device's limits and their scratch demand. The word of
    /// a buffer is 0 if it has no allocation, and that of its `start` is an address.
    pub fn launch(&mut self, kernel: &Compiled, gangs: usize, words: &[u64]) -> Result<()> {
        let Kernel { source, workgroup_size, arguments, packed, .. } = &kernel.description;
        let each = arguments.iter().position(|argument| argument.kind == Kind::Scratch);
        let each = each.map_or(1, |position| words[position] as usize).max(1);
        let at_once = gangs.min(self.heap.driver.max_workgroups()).min(MAX_SCRATCH / each).max(1);
        let scratch = self.reserve(|lane| &mut lane.scratch, each * at_once)?;
        for first in (0..gangs).step_by(at_once) {
            let mut buffer = 0;
            let mut operands =
                Vec::from_iter(arguments.iter().zip(words).map(|(argument, word)| {
                    let number = |bits| Operand::Number { bits, bytes: argument.bytes() };
                    match argument.kind {
                        Kind::FirstGang => number(first as u64),
                        Kind::Scalar => number(*word),
                        Kind::Start => number(word.wrapping_sub(buffer)),
                        Kind::Scratch => Operand::Buffer(scratch),
                        Kind::Status => Operand::Buffer(self.status.address),
                        Kind::Input | Kind::Buffer => {
                            buffer = if *word == 0 { self.status.address } else { *word };
                            Operand::Buffer(buffer)
                        }
                    }
                }));
            if *packed {
                let bytes = Vec::from_iter(operands.iter().flat_map(|it| it.bits().to_le_bytes()));
                let address = self.reserve(|lane| &mut lane.arguments, bytes.len())?;
                self.write_at(address, &bytes)?;
                operands = vec![Operand::Buffer(address)];
            }
            (self.is_idle, self.queued) = (false, self.queued + 1);
            self.stream.dispatch(Dispatch {
                kernel: kernel.handle,
                workgroups: at_once.min(gangs - first),
                workgroup_size: *workgroup_size as usize,
                operands: &operands,
                follows_pointers: kernel.description.follows_pointers || *packed,
            })?;
        }

        let mut status = [0; 4];
        if kernel.may_fail {
            self.read_at(self.status.address, &mut status)?;
        }
        match kernel.description.failures.get((u32::from_ne_bytes(status) as usize).wrapping_sub(1))
        {
            Some(message) => Err(Error::Program { site: source.clone(), message: message.clone() }),
            None if self.queued >= MAX_QUEUED => self.finish(),
            None => Ok(()),
        }
    }

    /// The address of one of its buffers, which grows to hold `bytes`.
    fn reserve(
        &mut self,
        slot: fn(&mut Self) -> &mut Option<Allocation>,
        bytes: usize,
    ) -> Result<Address> {
        if let Some(kept) = slot(self).as_ref().filter(|kept| kept.bytes >= bytes) {
            return Ok(kept.address);
        }
        self.finish()?;
        *slot(self) = None;
        let allocation = self.heap.allocate(bytes)?;
        Ok(slot(self).insert(allocation).address)
    }
}
