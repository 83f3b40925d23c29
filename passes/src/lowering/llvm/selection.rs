//! `--pragmata-guard-selection`: works around bugs in stock LLVM's x86 instruction selection.
//!
//! Pragmata's back end does the same after the optimizer, where it hinders nothing. `Selection.cpp`
//! gives the reasons.

use melior::ir::attribute::DenseI32ArrayAttribute;
use pragmata_dialects::prelude::*;
use pragmata_targets::{Architecture, Target};

use crate::rewrite::builder::Builder;

pub fn guard_selection(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    for op in root.select(|_| target.architecture() == Architecture::X86) {
        match op.opcode() {
            llvm::LoadOp if may_become_narrow(op) => op.remove_attribute("nontemporal"),
            llvm::MaskedStoreOp => keep_truncation_apart(op.cast()),
            _ => {}
        }
    }
    Ok(())
}

fn may_become_narrow(load: Op<'_>) -> bool {
    let ty = load.result(0).ty();
    !ty.is_float()
        || ty.float_width() < 32
        || load.result(0).users().any(|user| user.is(llvm::BitcastOp))
}

fn keep_truncation_apart(store: llvm::MaskedStoreOp<'_>) {
    let (context, value) = (store.context(), store.value());
    if matches!(value.ty().element_or_self().integer_width(), Some(8 | 16 | 32)) {
        (Builder::after(*store).op(llvm::CallIntrinsicOp::with(&[value], &[])))
            .attribute("intrin", context.string("llvm.fake.use"))
            .attribute("op_bundle_sizes", DenseI32ArrayAttribute::new(context, &[]).into())
            .build();
    }
}
