//! Inlines calls, and puts code into an `scf.execute_region` or takes it out of one.

use pragmata_dialects::prelude::*;

use super::builder::Builder;
use crate::analysis::calls::has_body;

/// Whether `call` is a direct call of `function` that passes its arguments unchanged.
pub fn can_inline<'c>(call: Op<'c>, function: Op<'c>) -> bool {
    let attributes = function.attribute("arg_attrs").and_then(|list| list.as_array());
    matches!(call.opcode(), func::CallOp | llvm::CallOp)
        && call.has_attribute("callee")
        && has_body(function)
        && types_of(&call.operands()) == types_of(&function.body().arguments())
        && attributes.into_iter().flatten().all(|each| each.field("llvm.byval").is_none())
}

/// Replaces a call by an `scf.execute_region` with a copy of `function`'s body, and returns that.
pub fn inline<'c>(call: Op<'c>, function: Op<'c>) -> Op<'c> {
    let b = Builder::before(call);
    let body = b.op(scf::ExecuteRegionOp).results(&types_of(&call.results())).regions(1).build();
    let (inside, _) = b.enter(body.region(0), &[]);
    let copy = b.copy(function);
    let exit = if function.is(llvm::LLVMFuncOp) { llvm::ReturnOp } else { func::ReturnOp };
    let results = inside.splice(copy.region(0), &call.operands(), exit);
    inside.scf_yield(&results);
    copy.erase();
    call.replace_with(&body.results());
    body
}

/// Puts an `scf.execute_region` around `op`, and returns that.
pub fn wrap_in_region(op: Op<'_>) -> Op<'_> {
    wrap_all_in_region(&[op])
}

/// The same for consecutive operations. The region yields the results that are used after it.
pub fn wrap_all_in_region<'c>(ops: &[Op<'c>]) -> Op<'c> {
    let is_outside = |each: &Use<'c>| !ops.iter().any(|op| op.contains(each.user));
    let is_yielded = |result: &Value<'c>| ops.len() == 1 || result.uses().iter().any(is_outside);
    let results = Vec::from_iter(ops.iter().flat_map(|op| op.results()).filter(is_yielded));
    let b = Builder::before(ops[0]);
    let frame = b.op(scf::ExecuteRegionOp).results(&types_of(&results)).regions(1).build();
    for (old, new) in results.iter().zip(frame.results()) {
        old.uses().into_iter().filter(is_outside).for_each(|it| it.user.set_operand(it.index, new));
    }
    let (inside, _) = b.enter(frame.region(0), &[]);
    ops.iter().for_each(|op| inside.move_here(*op));
    inside.scf_yield(&results);
    frame
}

/// Replaces an `scf.execute_region` by its contents.
pub fn inline_region(frame: Op<'_>) {
    frame.replace_with(&Builder::before(frame).splice(frame.region(0), &[], scf::YieldOp));
}
