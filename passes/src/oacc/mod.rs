//! OpenACC: its rules, its sealed form and its lowering.

mod check;
mod cpu;
mod flow;
mod import;
mod routine;
mod seal;
mod structure;

pub use check::check;
pub use cpu::lower_for_cpu;
pub use flow::check as check_flow;
pub use import::import;
pub use seal::seal;
