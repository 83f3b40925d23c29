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
//!
//! To make the module yourself, [`register`] a context, build with [`dialect`], run any [`pass`]es,
//! and call [`Program::from_module`]. Each thread may do all that with a context of its own.

mod batches;
#[doc(hidden)]
pub mod cli;
mod compile;
mod diagnostic;
pub mod dialect;
mod error;
mod fortran;
mod frontend;
mod header;
mod limits;
mod link;
mod offload;
mod options;
pub mod pass;
mod remarks;
mod serve;
mod source;
mod units;
mod value_names;

pub use compile::{LoweredModule, Program};
pub use diagnostic::{Diagnostic, Position, Severity};
pub use error::Error;
pub use header::Header;
pub use link::Link;
/// The version of melior whose types this library takes.
pub use melior;
pub use options::{Artifact, DeviceRequest, FortranOptions, Options};
pub use pragmata_interface::Description;
pub use pragmata_passes::{Row, Status};
pub use pragmata_runtime::{Api, Error as DeviceError};
pub use pragmata_targets::{TargetError, TargetRequest};
pub use source::Source;

/// Loads the `hint`, `oacc`, `cache` and `feature` dialects into `context`, and makes all of upstream's
/// available to it. Calling it again does no harm.
///
/// ```
/// use pragmata::dialect::hint::{self, Factor, Hint};
/// use pragmata::melior::{Context, ir::Location};
///
/// let context = Context::new();
/// pragmata::register(&context);
/// let hints = [Hint::Unroll(Factor::Count(4)), Hint::Ivdep];
/// let operation = hint::r#loop(&context, None, &hints, Location::unknown(&context));
/// assert_eq!(operation.to_string().trim(), "hint.loop [unroll(4), ivdep]");
/// ```
pub fn register(context: &melior::Context) {
    context.append_dialect_registry(&pragmata_dialects::registry());
    pragmata_dialects::handles().iter().for_each(|handle| _ = handle.load_dialect(context));
    pragmata_passes::register_passes();
}
