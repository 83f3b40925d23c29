//! Pragmata compiles MLIR loops that carry directives to threaded SIMD code, or to GPU kernels.
//!
//! Every directive is kept or refused with a reason, and no hint changes a result.
//!
//! ```
//! use pragmata::{Options, Program, Source, Status};
//!
//! let text = "
//!     func.func @main() -> i32 {
//!       %c0 = arith.constant 0 : i32
//!       %c1 = arith.constant 1 : i32
//!       %c9 = arith.constant 9 : i32
//!       %sum = oacc.parallel_loop [gang] -> i32 {
//!         %s = scf.for %i = %c0 to %c9 step %c1 iter_args(%so_far = %c0) -> i32 : i32 {
//!           %next = arith.addi %so_far, %i : i32
//!           scf.yield %next : i32
//!         }
//!         oacc.yield %s : i32
//!       }
//!       return %sum : i32
//!     }";
//! let program = Program::compile(&Source::new("sum.mlir", text), &Options::default())?;
//! assert_eq!(program.report()[0].status, Status::Applied);
//! assert_eq!(program.run(&[])?, 36);
//! # Ok::<(), pragmata::Error>(())
//! ```

#[doc(hidden)]
pub mod cli;
mod compile;
mod diagnostic;
mod error;
mod fortran;
mod frontend;
mod link;
mod names;
mod source;

pub use compile::{Artifact, DeviceRequest, LoweredModule, Options, Program};
pub use diagnostic::{Diagnostic, Position, Severity};
pub use error::Error;
pub use fortran::FortranOptions;
pub use link::Link;
pub use pragmata_interface::Description;
pub use pragmata_passes::{Row, Status};
pub use pragmata_runtime::{Api, Error as DeviceError};
pub use pragmata_targets::{TargetError, TargetRequest};
pub use source::Source;
