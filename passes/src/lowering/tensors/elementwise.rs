//! Says where upstream's elementwise fusion pays.
#![allow(unsafe_code)]

use std::collections::HashSet;

use mlir_sys::MlirOperation;
use pragmata_dialects::diagnostic::with_raw_op;
use pragmata_dialects::prelude::*;

use crate::analysis::dataflow::inputs;
use crate::analysis::structured::Structured;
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
    let is_read_once = consumer.reaches_once(&operands[operand]);
    let is_free = producer.op.body().statements().iter().all(|it| it.is_pure());
    if is_hinted(consumer.op) || !is_free || may_read_stale(producer.op, consumer.op) {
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

/// Whether `producer` reads one of the program's memrefs as a tensor, and that may change before `consumer`.
fn may_read_stale<'c>(producer: Op<'c>, consumer: Op<'c>) -> bool {
    let (mut pending, mut seen) = (vec![producer], HashSet::new());
    while let Some(op) = pending.pop().filter(|op| !op.is(bufferization::ToTensorOp)) {
        let tensors = inputs(op).into_iter().filter(|it| it.ty().is_tensor());
        pending.extend(tensors.filter_map(Value::definition).filter(|it| seen.insert(*it)));
    }
    let is_harmless = |op: &Op| op.is_effect_free() || op.is(bufferization::ToTensorOp);
    let mut later = std::iter::successors(Some(producer), |op| op.next()).take_while(is_harmless);
    seen.iter().any(|op| op.is(bufferization::ToTensorOp)) && !later.any(|op| op == consumer)
}
