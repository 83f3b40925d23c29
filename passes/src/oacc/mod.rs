//! OpenACC: its rules, its sealed form and its lowering.

mod check;
mod cpu;
mod routine;
mod seal;
mod structure;

pub use check::check;
pub use cpu::lower_for_cpu;
pub use seal::seal;
