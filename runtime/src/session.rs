//! One run of a program: its kernels on a device, and its data there.
#![allow(unsafe_code)]

use pragmata_interface::calls::Motion;
use pragmata_interface::{Description, Kernel, Kind};

use crate::api::{Error, Result};
use crate::driver::{Buffer, Capability, Device, Driver, Operand};
use crate::present::Present;
use crate::ranges::View;
use crate::rows::Rows;

/// The most scratch memory for one dispatch, unless a single gang needs more.
const MAX_SCRATCH: usize = 256 << 20;

/// The most dispatches that the host may run ahead of the device.
const MAX_QUEUED: usize = 64;

pub struct Session {
    driver: Box<dyn Driver>,
    description: Description,
    present: Present,
    /// The error status of kernels. It is also passed for empty arrays.
    status: Buffer,
    /// With its size. It is kept from launch to launch.
    scratch: Option<(Buffer, usize)>,
    queued: usize,
}

impl Session {
    pub fn new(
        Device { mut driver, listing }: Device,
        module: &[u32],
        description: Description,
        set: &[u32],
    ) -> Result<Self> {
        if !description.kernels.is_empty() {
            tracing::info!("compiling {} kernels for {}", description.kernels.len(), listing.name);
            Capability::check(module, &listing)?;
            driver.load(module, &description.kernels, set)?;
        }
        let status = driver.allocate(size_of::<u32>())?;
        driver.write(status, &[Rows::one(0..size_of::<u32>())], &0u32.to_ne_bytes())?;
        let present = Present::default();
        Ok(Self { driver, description, present, status, scratch: None, queued: 0 })
    }

    /// # Safety
    ///
    /// `words` describe memory that stays valid until the region ends.
    pub unsafe fn enter(&mut self, site: usize, mut words: &[i64]) -> Result<()> {
        let mut variables = Vec::new();
        while let [motion, first, element_bytes, rank, rest @ ..] = words {
            let dimensions;
            (dimensions, words) = rest.split_at(2 * *rank as usize);
            let dimensions =
                dimensions.chunks(2).map(|pair| (pair[0] as usize, pair[1] as isize)).collect();
            let view =
                View { first: *first as usize, element_bytes: *element_bytes as usize, dimensions };
            variables.push((Motion::from_word(*motion), view));
        }
        unsafe { self.present.enter(&mut *self.driver, &self.description.sites[site], &variables) }
    }

    pub fn exit(&mut self) -> Result<()> {
        self.present.exit(&mut *self.driver)
    }

    /// Runs the gangs in as many dispatches as the device's limits and their scratch demand.
    pub fn launch(&mut self, index: usize, gangs: usize, words: &[i64]) -> Result<()> {
        let arguments = &self.description.kernels[index].arguments;
        let find = |kind| arguments.iter().position(|argument| argument.kind == kind);
        let (may_fail, scratch) = (find(Kind::Status).is_some(), find(Kind::Scratch));
        let scratch = scratch.map_or(1, |position| words[position] as usize).max(1);
        let at_once = gangs.min(self.driver.max_workgroups()).min(MAX_SCRATCH / scratch).max(1);
        let scratch = self.scratch(scratch * at_once)?;

        let kernel = &self.description.kernels[index];
        let Kernel { source, workgroup_size, name, .. } = kernel;
        tracing::info!("{source}: {gangs} gangs of {workgroup_size} run {name}");
        for first in (0..gangs).step_by(at_once) {
            let mut start = 0;
            let operands =
                Vec::from_iter(kernel.arguments.iter().zip(words).map(|(argument, word)| {
                    let number = |bits| Operand::Number { bits, bytes: argument.bytes() };
                    match argument.kind {
                        Kind::FirstGang => number(first as i64),
                        Kind::Scalar => number(*word),
                        Kind::Start => number(word - start as i64),
                        Kind::Scratch => Operand::Buffer(scratch),
                        Kind::Status => Operand::Buffer(self.status),
                        Kind::Input | Kind::Buffer => {
                            let buffer;
                            (buffer, start) =
                                self.present.find(*word as usize).unwrap_or((self.status, 0));
                            Operand::Buffer(buffer)
                        }
                    }
                }));
            self.driver.dispatch(index, at_once.min(gangs - first), &operands)?;
            self.queued += 1;
        }

        let mut status = [0; 4];
        if may_fail {
            self.driver.read(self.status, &[Rows::one(0..status.len())], &mut status)?;
        }
        match kernel.failures.get((u32::from_ne_bytes(status) as usize).wrapping_sub(1)) {
            Some(message) => Err(Error::Program { site: source.clone(), message: message.clone() }),
            None if self.queued >= MAX_QUEUED => self.wait(),
            None => Ok(()),
        }
    }

    pub fn wait(&mut self) -> Result<()> {
        self.queued = 0;
        self.driver.finish()
    }

    fn scratch(&mut self, bytes: usize) -> Result<Buffer> {
        if let Some((small, _)) = self.scratch.take_if(|(_, size)| *size < bytes) {
            self.driver.free(small)?;
        }
        let scratch = self.scratch.map_or_else(|| Ok((self.driver.allocate(bytes)?, bytes)), Ok)?;
        Ok(self.scratch.insert(scratch).0)
    }
}
