//! `--pragmata-fold-descriptors`: takes the fields of memref descriptors from where they were put in.
//!
//! Upstream's conversion leaves an `llvm.extractvalue` for each field that an access needs. They are a fifth
//! of a kernel, and hide which arguments it uses.

use pragmata_dialects::prelude::*;

pub fn fold_descriptors(root: Op<'_>) -> Result<(), Reported> {
    let all = root.select(|op| matches!(op.opcode(), llvm::ExtractValueOp | llvm::InsertValueOp));
    for op in all.iter().filter_map(|op| op.dyn_cast::<llvm::ExtractValueOp>()) {
        inserted(op.container(), &position(*op)).inspect(|field| op.replace_uses(&[*field]));
    }
    all.into_iter().rev().filter(|op| op.is_unused()).for_each(Op::erase);
    Ok(())
}

fn position(op: Op<'_>) -> Vec<i64> {
    op.attribute("position").and_then(|it| it.as_integers()).unwrap_or_default()
}

/// The value that was put at `wanted` in `whole`, unless that was done in parts or as part of a larger one.
fn inserted<'c>(whole: Value<'c>, wanted: &[i64]) -> Option<Value<'c>> {
    let first = whole.defining_op::<llvm::InsertValueOp>();
    let mut chain = std::iter::successors(first, |it| it.container().defining_op());
    let last =
        chain.find(|it| position(it.op).iter().zip(wanted).all(|(one, other)| one == other))?;
    (position(*last) == wanted).then(|| last.value())
}
