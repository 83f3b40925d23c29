//! Chooses the `outs` of each operation, which decide where its result will be.

use pragmata_dialects::prelude::*;

use crate::analysis::structured::{Operand, Structured};
use crate::rewrite::builder::Builder;

/// An output on tensors that the body does not read.
struct Unread<'c> {
    structured: Structured<'c>,
    position: usize,
    /// Whether each of its elements is written.
    is_covered: bool,
}

fn unread_outputs(function: Op<'_>) -> Vec<Unread<'_>> {
    let mut found = Vec::new();
    for structured in function.visit().filter_map(Structured::of) {
        for (position, operand) in structured.operands().iter().enumerate() {
            let is_tensor = operand.is_output && operand.value.ty().is_tensor();
            if is_tensor && structured.op.body().argument(position).is_unused() {
                let Structured { rank, .. } = structured;
                let is_covered =
                    operand.rank() == rank && (0..rank).all(|it| operand.axis_of(it).is_some());
                found.push(Unread { structured, position, is_covered });
            }
        }
    }
    found
}

/// Upstream takes an output that is not read for wholly overwritten, though its subscripts may skip elements,
/// as those of a diagonal do. So such a body gets a use of it, until the directives are resumed.
pub fn keep_partial_outputs(function: Op<'_>) {
    for Unread { structured: Structured { op, .. }, position, is_covered } in
        unread_outputs(function)
    {
        if !is_covered {
            let (b, old) =
                (Builder::at_start(op.body(), op.location()), op.body().argument(position));
            b.op(hint::DeferredOp::with(&[old])).value(old.ty());
        }
    }
}

/// Replaces an output that is only overwritten by a new tensor, unless it is an input too or a slice.
pub fn drop_overwritten_outputs(function: Op<'_>) {
    for Unread { structured: Structured { op, .. }, position, .. } in unread_outputs(function) {
        let old = op.operand(position);
        let is_chosen = old.uses().iter().any(|it| it.user == op && it.index != position)
            || old
                .definition()
                .is_some_and(|it| matches!(it.opcode(), tensor::ExtractSliceOp | tensor::EmptyOp));
        if !is_chosen {
            op.set_operand(position, empty_like(Builder::before(op), old, old.ty()));
        }
    }
}

/// A new tensor of type `ty`, with the sizes of `model`.
pub fn empty_like<'c>(b: Builder<'c>, model: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let dynamic = (0..).zip(ty.shape().unwrap_or_default()).filter(|(_, size)| size.is_none());
    let size =
        |(axis, _)| b.op(tensor::DimOp::with(model, b.index(axis))).value(b.context().index_type());
    b.op(tensor::EmptyOp::with(&Vec::from_iter(dynamic.map(size)))).value(ty)
}

/// Makes an input that has no other use the destination, in place of a new tensor.
pub fn work_in_place(function: Op<'_>) {
    for structured in function.visit().filter_map(Structured::of) {
        let operands = structured.operands();
        let is_dense = |it: &Operand| {
            it.rank() == structured.rank && (0..it.rank()).all(|at| it.axis_of(at) == Some(at))
        };
        let Some((output, inputs)) = operands.split_last() else { continue };
        let is_spent = |it: &&Operand| {
            let producer = it.value.definition().and_then(Structured::of);
            !it.is_output
                && is_dense(it)
                && it.value.ty() == output.value.ty()
                && it.value.uses().len() == 1
                && producer.is_some_and(|it| it.op.block() == structured.op.block())
        };
        if is_dense(output)
            && output.value.defined_by(tensor::EmptyOp).is_some()
            && let Some(input) = inputs.iter().find(is_spent)
        {
            structured.op.set_operand(inputs.len(), input.value);
        }
    }
}

/// Gives each use of a `tensor.empty` one of its own. Iterations then share no temporary, and none lives
/// longer than it must.
pub fn unshare_empty_tensors(function: Op<'_>) {
    for empty in function.find_all(tensor::EmptyOp) {
        for Use { user, index } in empty.result(0).uses() {
            // Nothing else may stand among the operations that end an `scf.forall`.
            let place = user.parent().filter(|it| it.is(scf::InParallelOp)).unwrap_or(user);
            user.set_operand(index, Builder::before(place).copy(empty).result(0));
        }
        empty.erase();
    }
}
