//! Registers the dialects with MLIR, and dispatches to their verifiers.
#![allow(unsafe_code)]

use std::sync::OnceLock;

use melior::dialect::{DialectHandle, DialectRegistry};
use mlir_sys::{MlirDialectHandle, MlirOperation};

use crate::diagnostic::with_raw_op;
use crate::ir::Op;
use crate::{cache, feature, hint, oacc};

unsafe extern "C" {
    safe fn mlirGetDialectHandle__hint__() -> MlirDialectHandle;
    safe fn mlirGetDialectHandle__oacc__() -> MlirDialectHandle;
    safe fn mlirGetDialectHandle__cache__() -> MlirDialectHandle;
    safe fn mlirGetDialectHandle__feature__() -> MlirDialectHandle;
}

/// The handles of `hint`, `oacc`, `cache` and `feature`.
pub fn handles() -> [DialectHandle; 4] {
    let handles = [
        mlirGetDialectHandle__hint__(),
        mlirGetDialectHandle__oacc__(),
        mlirGetDialectHandle__cache__(),
        mlirGetDialectHandle__feature__(),
    ];
    // SAFETY: the glue returns handles to static tables.
    handles.map(|handle| unsafe { DialectHandle::from_raw(handle) })
}

/// A registry of every upstream dialect and ours.
pub fn registry() -> DialectRegistry {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    handles().iter().for_each(|handle| handle.insert_dialect(&registry));
    registry
}

static OBSERVER: OnceLock<fn(Op<'_>)> = OnceLock::new();

/// Calls `observer` on each operation of ours that passes its verifier.
pub fn observe_verification(observer: fn(Op<'_>)) {
    _ = OBSERVER.set(observer);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pragmataVerify(raw: MlirOperation) -> bool {
    // SAFETY: MLIR keeps an operation alive while it verifies it.
    unsafe {
        with_raw_op(raw, |op| {
            let verdict = match op.dialect() {
                "hint" => hint::verify(op),
                "oacc" => oacc::verify(op),
                "cache" => cache::verify(op),
                _ => feature::verify(op),
            };
            verdict.map_err(|error| error.emit())?;
            OBSERVER.get().inspect(|observer| observer(op));
            Ok(())
        })
    }
}
