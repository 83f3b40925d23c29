//! OpenACC: its rules, its sealed form and its lowering.

mod check;
mod cpu;
mod flow;
mod gpu;
pub(crate) mod import;
mod lowering;
mod routine;
mod seal;
mod structure;

pub use check::check;
pub use cpu::lower_for_cpu;
pub use flow::{check as check_flow, read_before_written};
pub use gpu::{
    IN_WORKGROUP, Offload, check_branches, describe, description, keep_host, keep_kernels,
    lower_for_device,
};
pub use import::import;
pub use lowering::combine::{combine, neutral};
pub use lowering::copies::FRESH;
pub use lowering::schedule::{is_in_order, keep_in_order};
pub use lowering::space::{counter_value, trip_count};
pub use lowering::storage::{Shape, allocate, free};
pub use seal::seal;
