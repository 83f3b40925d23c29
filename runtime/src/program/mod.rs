//! A running program: its choice of a device, and the C functions that it calls.

mod calls;
mod data_routines;
mod device_routines;
mod exports;
mod fortran;
mod runtime;
mod thread;

pub use self::thread::host;

/// The name and the address of each function, for a JIT.
pub fn symbols() -> Vec<(&'static str, usize)> {
    [calls::symbols(), data_routines::symbols(), device_routines::symbols()].concat()
}
