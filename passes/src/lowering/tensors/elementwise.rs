//! Says where upstream's elementwise fusion pays, and where an elementwise operation can work in place.
#![allow(unsafe_code)]

use mlir_sys::MlirOperation;
use pragmata_dialects::diagnostic::with_raw_op;
use pragmata_dialects::prelude::*;

use crate::analysis::structured::{Operand, Structured};
use crate::directives::deferred::is_hinted;

#[repr(C)]
struct Policy {
    is_pinned: unsafe extern "C" fn(MlirOperation) -> bool,
    should_fuse: unsafe extern "C" fn(MlirOperation, usize) -> bool,
}

unsafe extern "C" {
    fn pragmataFuseElementwise(function: MlirOperation, policy: Policy);
}

pub fn fuse(function: Op<'_>) {
    unsafe extern "C" fn is_pinned(op: MlirOperation) -> bool {
        unsafe { with_raw_op(op, |op| is_hinted(op).then_some(()).ok_or(Reported)) }
    }
    unsafe extern "C" fn should_fuse(consumer: MlirOperation, operand: usize) -> bool {
        unsafe { with_raw_op(consumer, |op| pays(op, operand).then_some(()).ok_or(Reported)) }
    }
    // SAFETY: the glue calls back with live operations.
    unsafe { pragmataFuseElementwise(function.to_raw(), Policy { is_pinned, should_fuse }) }
}

/// Fusion must not compute an element twice, nor move work across a directive or into a loop.
fn pays(consumer: Op<'_>, operand: usize) -> bool {
    let value = consumer.operand(operand);
    let producer = value.definition().and_then(Structured::of);
    let Some((producer, consumer)) = producer.zip(Structured::of(consumer)) else { return false };
    let operands = consumer.operands();
    let is_read_once = (0..consumer.rank).all(|it| operands[operand].axis_of(it).is_some());
    let is_free = producer.op.body().statements().iter().all(|it| it.is_pure());
    if is_hinted(consumer.op) || !is_free {
        false
    } else if producer.only_copies() {
        // A convolution reads each element often, and so should find them in its own order.
        !operands.iter().any(|it| it.has_window())
    } else {
        let has_one_user =
            producer.op.results().iter().flat_map(|it| it.users()).all(|it| it == consumer.op);
        is_read_once && has_one_user && producer.op.block() == consumer.op.block()
    }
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
