//! `pragmata-lsp`: MLIR's language server with our dialects.
//!
//! That server only parses and verifies, and most rules are checked by sealing. So when a file's first
//! directive is verified, a copy of the file is sealed, for the sake of its diagnostics.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::process::ExitCode;

use melior::ir::operation::OperationLike;
use melior::pass::PassManager;
use mlir_sys::MlirDialectRegistry;
use pragmata_dialects::prelude::{Op, builtin};

use super::start::{answers_version, c_arguments, start};
use crate::diagnostic::Collector;
use crate::{limits, pass};

unsafe extern "C" {
    fn pragmataServe(
        count: c_int,
        arguments: *const *const c_char,
        registry: MlirDialectRegistry,
    ) -> bool;
}

pub fn main() -> ExitCode {
    start("pragmata-lsp", || {
        if answers_version("pragmata-lsp")? {
            return Ok(0);
        }
        pragmata_dialects::observe_verification(check_rules);
        let (arguments, registry) = (c_arguments(), pragmata_dialects::registry());
        // SAFETY: the arguments last as long as the process, and the registry outlives the call.
        let is_clean = unsafe {
            pragmataServe(arguments.len() as c_int, arguments.as_ptr(), registry.to_raw())
        };
        Ok(u8::from(!is_clean))
    })
}

fn first_directive(op: Op<'_>) -> Option<Op<'_>> {
    let inner = || op.blocks().into_iter().flat_map(|block| block.ops()).find_map(first_directive);
    matches!(op.dialect(), "hint" | "oacc" | "cache" | "feature").then_some(op).or_else(inner)
}

fn check_rules(directive: Op<'_>) {
    thread_local!(static IS_CHECKING: Cell<bool> = const { Cell::new(false) });
    let root = directive.ancestors().filter(|op| op.is(builtin::ModuleOp)).last();
    let root = root.filter(|root| !IS_CHECKING.get() && first_directive(*root) == Some(directive));
    if let Some((op, message)) = root.and_then(limits::too_deep) {
        op.error("limit", message).emit();
        return;
    }
    let Some(mut copy) = root.and_then(Op::to_module) else { return };
    IS_CHECKING.set(true);
    // The server has yet to verify the rest, and will report those errors itself.
    let (context, silence) = (directive.context(), Collector::attach(directive.context(), ""));
    let is_valid = copy.as_operation().verify();
    silence.detach(context);
    let manager = PassManager::new(context);
    if is_valid && pass::add_sealing(&manager).is_ok() {
        _ = manager.run(&mut copy);
    }
    IS_CHECKING.set(false);
}
