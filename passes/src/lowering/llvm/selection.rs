//! `--pragmata-guard-selection`: keeps from stock LLVM's x86 selector what it would get wrong.
//!
//! Pragmata's back end does the same after the optimizer, where it hinders nothing. `Selection.cpp`
//! gives the reasons.

use melior::ir::TypeLike;
use melior::ir::attribute::DenseI32ArrayAttribute;
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{ContextExt, Op, TypeExt};
use pragmata_targets::{Architecture, Target};

use crate::rewrite::builder::insertion::Builder;

pub fn guard_selection(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    for op in root.select(|op| op.dialect() == "llvm" && target.architecture() == Architecture::X86)
    {
        match op.name() {
            "llvm.load" if may_become_narrow(op) => op.remove_attribute("nontemporal"),
            "llvm.intr.masked.store" => keep_truncation_apart(op),
            _ => {}
        }
    }
    Ok(())
}

fn may_become_narrow(load: Op<'_>) -> bool {
    let ty = load.result(0).ty();
    !ty.is_float()
        || ty.float_width() < 32
        || load.result(0).users().any(|user| user.is("llvm.bitcast"))
}

fn keep_truncation_apart(store: Op<'_>) {
    let (context, value) = (store.context(), store.operand(0));
    if matches!(value.ty().element_or_self().integer_width(), Some(8 | 16 | 32)) {
        (Builder::after(store).op("llvm.call_intrinsic").segments(&[&[value], &[]]))
            .attribute("intrin", context.string("llvm.fake.use"))
            .attribute("op_bundle_sizes", DenseI32ArrayAttribute::new(context, &[]).into())
            .build();
    }
}
