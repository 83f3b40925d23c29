//! Pragmata's passes in a pass manager of your own.
//!
//! ```
//! use pragmata::melior::{Context, ir::Module, pass::PassManager, pass::transform};
//! use pragmata::{Options, Program, pass};
//!
//! let context = Context::new();
//! pragmata::register(&context);
//! let text = "
//!     func.func @main() -> i32 {
//!       %answer = oacc.serial -> i32 {
//!         %c42 = arith.constant 42 : i32
//!         oacc.yield %c42 : i32
//!       }
//!       return %answer : i32
//!     }";
//! let mut module = Module::parse(&context, text).unwrap();
//!
//! let (manager, options) = (PassManager::new(&context), Options::default());
//! pass::add_sealing(&manager)?;
//! manager.add_pass(transform::create_canonicalizer());
//! pass::add_lowering(&manager, &options)?;
//! pass::run(&context, &manager, &mut module)?;
//! assert_eq!(Program::from_module(&context, &module, &options)?.run(&[])?, 42);
//! # Ok::<(), pragmata::Error>(())
//! ```
#![allow(unsafe_code)]

use melior::ir::Module;
use melior::ir::operation::OperationLike;
use melior::pass::PassManager;
use melior::{Context, StringRef};
use mlir_sys::mlirOpPassManagerAddPipeline;
use pragmata_dialects::ir::{Op, append};

use crate::diagnostic::{Collector, Diagnostic};
use crate::error::Error;
use crate::limits;
use crate::options::Options;

/// Adds the passes that import upstream's `acc`, check all directives, and put them in a form that
/// other passes cannot misread. Add these ahead of any pass that changes loops.
pub fn add_sealing(manager: &PassManager<'_>) -> Result<(), Error> {
    add(manager, "oacc-import")
}

/// Adds the passes that lower a module to the `llvm` and `omp` dialects, or its kernels to the `spirv`
/// dialect. [`Program::from_module`](crate::Program::from_module) takes it from there, with the same
/// `options`. Those may name no device.
pub fn add_lowering(manager: &PassManager<'_>, options: &Options) -> Result<(), Error> {
    let target = options.resolve()?;
    match options.device {
        Some(_) => Err(Error::LoweredForDevice),
        None if !options.offload.is_empty() => Err(Error::LoweredForDevice),
        None => {
            let mark = format!(",pragmata-mark-lowered{{target={}}}", target.triple());
            add(manager, &(options.passes(&target, false) + &mark))
        }
    }
}

/// Verifies `module`, runs `manager` on it, and returns the warnings.
/// None of the diagnostics reaches the context's handlers.
pub fn run(
    context: &Context,
    manager: &PassManager<'_>,
    module: &mut Module<'_>,
) -> Result<Vec<Diagnostic>, Error> {
    verify(context, module)?;
    let collector = Collector::attach(context, "");
    let verdict = manager.run(module);
    let diagnostics = collector.detach(context);
    if verdict.is_ok() { Ok(diagnostics) } else { Err(Error::Input(diagnostics)) }
}

/// Checks a module that was built, as parsing would have.
pub(crate) fn verify(context: &Context, module: &Module<'_>) -> Result<(), Error> {
    if module.context() != *context {
        return Err(Error::ForeignContext);
    }
    limits::check_regions(Op::from_module(context, module), "")?;
    let collector = Collector::attach(context, "");
    let is_valid = module.as_operation().verify();
    let errors = collector.detach(context);
    if is_valid { Ok(()) } else { Err(Error::Input(errors)) }
}

pub(crate) fn add(manager: &PassManager<'_>, passes: &str) -> Result<(), Error> {
    pragmata_passes::register_passes();
    let (raw, mut message) = (manager.as_operation_pass_manager().to_raw(), Vec::<u8>::new());
    let passes = StringRef::new(passes).to_raw();
    let data = (&raw mut message).cast();
    // SAFETY: `append` gets the vector that it expects.
    match unsafe { mlirOpPassManagerAddPipeline(raw, passes, Some(append), data) }.value {
        0 => Err(Error::Backend(String::from_utf8_lossy(&message).into_owned())),
        _ => Ok(()),
    }
}
