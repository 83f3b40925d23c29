//! The processors that Pragmata compiles for. It reads LLVM's tables, and does not depend on MLIR.

mod costs;
mod formula;
pub mod intrinsics;
mod llvm;
mod machine;
pub mod nvptx;
pub mod probe;
mod question;
mod tables;
mod target;
mod tuning;

pub use costs::{Costs, MAX_TRIPS, gpu};
pub use formula::{Fact, Formula};
pub use machine::Machine;
pub use question::{Question, UnknownName};
pub use tables::{Architecture, Feature, Features, Processor, Table};
pub use target::{Family, Target, TargetError, TargetRequest};
pub use tuning::Registers;
