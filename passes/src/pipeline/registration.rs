//! Registers our passes and pipelines with MLIR, and holds the callbacks that run them.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::Once;

use melior::StringRef;
use melior::dialect::DialectHandle;
use mlir_sys::{MlirDialectHandle, MlirOperation, MlirStringCallback, MlirStringRef};
use pragmata_dialects::diagnostic::with_raw_op;
use pragmata_dialects::ir::{Op, bytes_of};

use super::catalogue::{Action, Args, CATALOGUE, Definition};

#[repr(C)]
struct RawOption {
    name: MlirStringRef,
    description: MlirStringRef,
    is_flag: bool,
}

#[repr(C)]
struct RawPass {
    name: MlirStringRef,
    description: MlirStringRef,
    options: *const RawOption,
    option_count: usize,
    dialects: *const MlirDialectHandle,
    dialect_count: usize,
    definition: *const c_void,
}

unsafe extern "C" {
    fn pragmataRegisterPass(pass: &'static RawPass);
    fn pragmataRegisterPipeline(pipeline: &'static RawPass);
    fn pragmataRunPipeline(pass: *mut c_void, op: MlirOperation, text: MlirStringRef) -> bool;
}

/// Registers every upstream pass and ours. Later calls do nothing.
pub fn register_passes() {
    melior::utility::register_all_passes();
    register_own_passes();
}

/// For a host that has registered upstream's.
pub fn register_own_passes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| CATALOGUE.iter().for_each(register));
}

/// The dialects whose operations or attributes a lowering may bring into a module.
fn lowering_dialects() -> Vec<MlirDialectHandle> {
    use DialectHandle as Handle;
    let [hint, oacc, _, feature] = pragmata_dialects::handles();
    let named =
        [hint, oacc, feature, Handle::arith(), Handle::func(), Handle::llvm(), Handle::memref()];
    let others = unsafe {
        [
            mlir_sys::mlirGetDialectHandle__complex__(),
            mlir_sys::mlirGetDialectHandle__omp__(),
            mlir_sys::mlirGetDialectHandle__scf__(),
            mlir_sys::mlirGetDialectHandle__vector__(),
        ]
    };
    named.into_iter().map(Handle::to_raw).chain(others).collect()
}

/// Those that only a lowering for a GPU may bring in.
fn offloading_dialects() -> Vec<MlirDialectHandle> {
    use mlir_sys::*;
    unsafe {
        vec![
            mlirGetDialectHandle__cf__(),
            mlirGetDialectHandle__gpu__(),
            mlirGetDialectHandle__math__(),
            mlirGetDialectHandle__spirv__(),
            mlirGetDialectHandle__ub__(),
        ]
    }
}

/// Those that upstream's passes on tensors may bring in.
fn tensor_dialects() -> Vec<MlirDialectHandle> {
    use mlir_sys::*;
    unsafe {
        vec![
            mlirGetDialectHandle__bufferization__(),
            mlirGetDialectHandle__cf__(),
            mlirGetDialectHandle__index__(),
            mlirGetDialectHandle__linalg__(),
            mlirGetDialectHandle__ml_program__(),
        ]
    }
}

fn register(definition: &'static Definition) {
    let text = |text: &'static str| StringRef::new(text).to_raw();
    let options = Vec::from_iter(definition.options.iter().map(|option| RawOption {
        name: text(option.name),
        description: text(option.summary),
        is_flag: option.is_flag,
    }))
    .leak();
    let dialects = match definition.action {
        Action::Lower(_) => lowering_dialects(),
        Action::Offload(_) => [lowering_dialects(), offloading_dialects()].concat(),
        Action::Compose(_) => [lowering_dialects(), tensor_dialects()].concat(),
        _ => Vec::new(),
    }
    .leak();
    let raw = Box::leak(Box::new(RawPass {
        name: text(definition.name),
        description: text(definition.summary),
        options: options.as_ptr(),
        option_count: options.len(),
        dialects: dialects.as_ptr(),
        dialect_count: dialects.len(),
        definition: std::ptr::from_ref(definition).cast(),
    }));
    match definition.action {
        Action::Pipeline(_) => unsafe { pragmataRegisterPipeline(raw) },
        _ => unsafe { pragmataRegisterPass(raw) },
    }
}

/// # Safety
///
/// `values` holds a string for each option of `definition`.
unsafe fn args(definition: &'static Definition, values: *const MlirStringRef) -> Args {
    let value = |index| String::from_utf8_lossy(unsafe { bytes_of(*values.add(index)) });
    let options = definition.options.iter().enumerate();
    Args(options.map(|(index, option)| (option.name, value(index).into_owned())).collect())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pragmataRunPass(
    definition: &'static Definition,
    op: MlirOperation,
    values: *const MlirStringRef,
    pass: *mut c_void,
) -> bool {
    let _span = tracing::debug_span!("pass", name = definition.name).entered();
    tracing::debug!("running");
    let runner = |op: Op<'_>, passes: &[&str]| {
        let succeeds = |text: &&str| {
            tracing::debug!("running {text}");
            // SAFETY: the pass is running, on `op` or around it.
            let has_run =
                unsafe { pragmataRunPipeline(pass, op.to_raw(), StringRef::new(text).to_raw()) };
            // They leave some valid programs invalid, and a driver may have turned the verifier off.
            has_run && op.verify()
        };
        match passes.iter().all(succeeds) {
            true => Ok(()),
            false => {
                Err(op.error("unsupported", "MLIR's passes cannot lower these tensors").emit())
            }
        }
    };
    // SAFETY: the glue passes the operation that it runs on, and the option values.
    unsafe {
        with_raw_op(op, |op| match definition.action {
            Action::Run(run) | Action::Lower(run) | Action::Offload(run) => {
                run(op, &args(definition, values))
            }
            Action::Compose(run) => run(op, &args(definition, values), &runner),
            Action::Pipeline(_) => unreachable!("a pipeline is no pass"),
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pragmataExpandPipeline(
    definition: &'static Definition,
    values: *const MlirStringRef,
    append: MlirStringCallback,
    text: *mut c_void,
) {
    if let (Action::Pipeline(expand), Some(append)) = (definition.action, append) {
        // SAFETY: the glue passes the option values, and a callback that copies the string.
        unsafe { append(StringRef::new(&expand(&args(definition, values))).to_raw(), text) }
    }
}
