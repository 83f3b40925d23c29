//! The interface that Vulkan and OpenCL both implement.

use std::fmt::Display;
use std::ops::Range;

use pragmata_interface::{Kernel, Limits};

use crate::api::{Api, Error, Result};
use crate::rows::Rows;

/// A device as its driver presents it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    pub name: String,
    pub limits: Limits,
    /// Its features and extensions, as feature predicates name them, and the words of its name.
    pub traits: Vec<String>,
    /// Whether it has memory of its own, unlike a GPU that is part of a processor.
    pub is_discrete: bool,
    /// The most bytes in one allocation.
    pub max_allocation: u64,
    /// Why it cannot run our kernels, if it cannot.
    pub obstacle: Option<&'static str>,
}

/// A device that is ready for kernels.
pub struct Device {
    pub(crate) listing: Listing,
    pub(crate) driver: Box<dyn Driver>,
}

impl Listing {
    /// The types that it lacks, as feature predicates name them.
    pub fn lacks(&self) -> impl Iterator<Item = &'static str> {
        let features = Capability::ALL.into_iter().map(Capability::feature);
        features.filter(|feature| !self.traits.iter().any(|known| known == feature))
    }

    /// Whether it has every type that the SPIR-V `module` uses.
    pub fn can_run(&self, module: &[u32]) -> bool {
        Capability::check(module, self).is_ok()
    }

    /// The positions of those among `all` that can run kernels, from the fastest kind to the slowest.
    pub fn ranking(all: &[Self]) -> Vec<usize> {
        let mut usable = Vec::from_iter((0..all.len()).filter(|at| all[*at].obstacle.is_none()));
        usable.sort_by_key(|at| (all[*at].limits.is_emulated, !all[*at].is_discrete));
        usable
    }

    pub(crate) fn check_allocation(&self, bytes: usize) -> Result<()> {
        let limit = self.max_allocation;
        if bytes as u64 <= limit { Ok(()) } else { Err(Error::TooLarge { bytes, limit }) }
    }
}

impl Device {
    pub fn listing(&self) -> &Listing {
        &self.listing
    }
}

/// The [`Listing::traits`] of a device of `api` that has these `names`.
pub fn traits(
    api: Api,
    limits: Limits,
    names: &str,
    has: impl Fn(Capability) -> bool,
    extensions: impl Iterator<Item = String>,
) -> Vec<String> {
    let features = Capability::ALL.into_iter().filter(|each| has(*each)).map(Capability::feature);
    let words = format!("{api} {names}").to_lowercase();
    let words =
        words.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let features = features.chain(limits.is_emulated.then_some("emulated"));
    words.map(str::to_owned).chain(features.map(str::to_owned)).chain(extensions).collect()
}

/// Memory on the device, by a number that its driver gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer(pub usize);

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Buffer(Buffer),
    /// A number in the low `bytes` of `bits`.
    Number {
        bits: i64,
        bytes: usize,
    },
}

/// Commands take effect in the order in which they are given.
pub trait Driver: Send {
    /// Compiles the `kernels` of a SPIR-V module, with the specialization constants `set` to true.
    /// They are known by their positions from then on.
    fn load(&mut self, module: &[u32], kernels: &[Kernel], set: &[u32]) -> Result<()>;
    fn allocate(&mut self, bytes: usize) -> Result<Buffer>;
    fn free(&mut self, buffer: Buffer) -> Result<()>;
    /// In `data`, the bytes of `parts` lie side by side.
    fn write(&mut self, buffer: Buffer, parts: &[Rows], data: &[u8]) -> Result<()>;
    fn read(&mut self, buffer: Buffer, parts: &[Rows], data: &mut [u8]) -> Result<()>;
    /// Copies the `bytes` of `from` to `offset` in `into`.
    fn copy(
        &mut self,
        from: Buffer,
        bytes: Range<usize>,
        into: Buffer,
        offset: usize,
    ) -> Result<()>;
    /// The most workgroups in one dispatch.
    fn max_workgroups(&self) -> usize;
    fn dispatch(&mut self, kernel: usize, workgroups: usize, operands: &[Operand]) -> Result<()>;
    /// Waits for every command.
    fn finish(&mut self) -> Result<()>;
}

/// Wraps the driver's failure to do `task`.
pub fn failed_to<Cause: Display>(task: &'static str) -> impl Fn(Cause) -> Error {
    move |cause| Error::Driver { task, reason: cause.to_string() }
}

/// A SPIR-V capability that some devices lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    Float16 = 9,
    Float64 = 10,
    Int64Atomics = 12,
    Int16 = 22,
    Int8 = 39,
}

impl Capability {
    pub const ALL: [Self; 5] =
        [Self::Float16, Self::Float64, Self::Int64Atomics, Self::Int16, Self::Int8];

    /// As feature predicates name it.
    pub fn feature(self) -> &'static str {
        match self {
            Self::Float16 => "fp16",
            Self::Float64 => "fp64",
            Self::Int64Atomics => "int64-atomics",
            Self::Int16 => "int16",
            Self::Int8 => "int8",
        }
    }

    /// Checks that `device` has each that `module` declares.
    pub fn check(module: &[u32], device: &Listing) -> Result<()> {
        /// The first word of an `OpCapability`. These instructions follow the header.
        const DECLARATION: u32 = 2 << 16 | 17;
        let declarations = module.get(5..).unwrap_or_default().chunks_exact(2);
        let declared = Vec::from_iter(
            declarations.take_while(|pair| pair[0] == DECLARATION).map(|pair| pair[1]),
        );
        let missing = Self::ALL.into_iter().find(|each| {
            declared.contains(&(*each as u32)) && device.lacks().any(|name| name == each.feature())
        });
        let (feature, advice) = match missing {
            None => return Ok(()),
            Some(Self::Float16) => ("f16", "use f32"),
            Some(Self::Float64) => ("f64", "use f32, with fastmath<afn> on its math"),
            Some(Self::Int64Atomics) => ("64-bit atomics", "use 32-bit ones"),
            Some(Self::Int16) => ("i16", "use i32"),
            Some(Self::Int8) => ("i8", "use i32, also for arrays of i1"),
        };
        Err(Error::Lacks { device: device.name.clone(), feature, advice })
    }
}
