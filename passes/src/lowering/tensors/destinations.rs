//! Chooses the `outs` of each operation, which decide where its result will be.

use pragmata_dialects::prelude::*;

use crate::analysis::loops::Loop;
use crate::analysis::structured::{Operand, Structured};
use crate::directives::deferred::is_hinted;
use crate::rewrite::builder::Builder;
use crate::support::layout::dynamic_axes;

/// Tells upstream the truth about each output that its operation does not read.
///
/// Upstream takes one for wholly overwritten, though its subscripts may skip elements, as those of a diagonal
/// do. Such a body gets a use of it, until the directives are resumed. One that is wholly overwritten gives way
/// to a new tensor, unless it is an input too or a slice.
pub fn settle_unread_outputs(function: Op<'_>) {
    for structured in Vec::from_iter(function.visit().filter_map(Structured::of)) {
        let Structured { op, rank } = structured;
        for (position, output) in structured.operands().iter().enumerate() {
            let (old, element) = (output.value, || op.body().argument(position));
            if !output.is_output || !old.ty().is_tensor() || !element().is_unused() {
                continue;
            }
            let is_covered =
                output.rank() == rank && (0..rank).all(|it| output.axis_of(it).is_some());
            let is_chosen = old.uses().iter().any(|it| it.user == op && it.index != position)
                || (old.definition()).is_some_and(|it| {
                    matches!(it.opcode(), tensor::ExtractSliceOp | tensor::EmptyOp)
                });
            if !is_covered {
                let b = Builder::at_start(op.body(), op.location());
                b.op(hint::DeferredOp::with(&[element()])).value(element().ty());
            } else if !is_chosen {
                op.set_operand(position, empty_like(Builder::before(op), old, old.ty()));
            }
        }
    }
}

/// A new tensor of type `ty`, with the sizes of `model`.
pub fn empty_like<'c>(b: Builder<'c>, model: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let index = b.context().index_type();
    let size = |axis| b.op(tensor::DimOp::with(model, b.index(axis as i64))).value(index);
    b.op(tensor::EmptyOp::with(&Vec::from_iter(dynamic_axes(ty).map(size)))).value(ty)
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

/// Gives each operation that accumulates into a fill one of its own, in place of a copy. Each can then work
/// where its result is wanted.
pub fn unshare_fills(function: Op<'_>) {
    for structured in Vec::from_iter(function.visit().filter_map(Structured::of)) {
        let op = structured.op;
        for (position, it) in
            structured.operands().iter().enumerate().filter(|(_, it)| it.is_output)
        {
            let is_fill = |fill: &Structured| {
                let reads = |it: &Operand| !it.is_output && it.value.ty().shape().is_some();
                fill.only_copies()
                    && !fill.operands().iter().any(reads)
                    && fill.op.results().len() == 1
                    && fill.op.block() == op.block()
                    && !is_hinted(fill.op)
            };
            let fill = it.value.definition().and_then(Structured::of).filter(is_fill);
            if let Some(fill) = fill.filter(|_| it.value.uses().len() > 1) {
                op.set_operand(position, Builder::before(op).copy(fill.op).result(0));
            }
        }
    }
}

/// Whether a reshape or a loop may give a tensor other sizes, but keep its type and its buffer. Upstream would
/// then compute the first tensor where the last is wanted, with the sizes of that.
pub fn hides_reshape(function: Op<'_>) -> bool {
    let is_open = |it: &Value| it.ty().is_tensor() && dynamic_axes(it.ty()).count() > 1;
    let reshapes = |op: Op| matches!(op.opcode(), tensor::ReshapeOp | tensor::ExpandShapeOp);
    function.visit().filter(|op| op.results().iter().any(is_open)).any(|op| {
        op.dyn_cast::<tensor::ReshapeOp>().is_some_and(|it| it.source().ty() == it.result(0).ty())
            || Loop::of(op).is_some() && op.visit().any(reshapes)
    })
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
