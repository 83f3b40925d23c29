//! The interface that all three APIs implement.

use std::sync::Arc;

use super::rows::Rows;
use crate::api::Result;

/// An address on a device.
pub type Address = u64;

/// A module or a kernel, by a number that its driver gives it.
pub type Handle = u64;

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Buffer(Address),
    /// A number in the low `bytes` of `bits`.
    Number {
        bits: u64,
        bytes: usize,
    },
}

impl Operand {
    pub fn bits(self) -> u64 {
        let (Self::Buffer(bits) | Self::Number { bits, .. }) = self;
        bits
    }
}

#[derive(Clone, Copy)]
pub struct Dispatch<'a> {
    pub kernel: Handle,
    pub workgroups: usize,
    pub workgroup_size: usize,
    pub operands: &'a [Operand],
    /// Whether the kernel may reach any allocation.
    pub follows_pointers: bool,
}

/// An open device, which any number of threads may use.
pub trait Driver: Send + Sync {
    /// The result is a multiple of 64.
    fn allocate(&self, bytes: usize) -> Result<Address>;
    /// No command that uses it may be waiting.
    fn free(&self, address: Address);
    /// Reads SPIR-V or PTX, with the specialization constants `set` to true.
    fn load(&self, code: &[u8], set: &[u32]) -> Result<Handle>;
    fn kernel(&self, module: Handle, name: &str) -> Result<Handle>;
    /// The most workgroups in one dispatch.
    fn max_workgroups(&self) -> usize;
    fn stream(self: Arc<Self>) -> Result<Box<dyn Stream>>;
}

/// Its commands take effect in the order in which they are given.
pub trait Stream: Send {
    /// The offsets of `parts` count from `start`. Their bytes lie side by side in `data`.
    fn write(&mut self, start: Address, parts: &[Rows], data: &[u8]) -> Result<()>;
    /// It waits for the data.
    fn read(&mut self, start: Address, parts: &[Rows], data: &mut [u8]) -> Result<()>;
    fn copy(&mut self, from: Address, into: Address, bytes: usize) -> Result<()>;
    fn dispatch(&mut self, dispatch: Dispatch<'_>) -> Result<()>;
    /// Waits for every command.
    fn finish(&mut self) -> Result<()>;
}
