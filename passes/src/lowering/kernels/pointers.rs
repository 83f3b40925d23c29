//! Decides which side computes each pointer. An address means something else on the device, so only
//! the start of an object may cross, which the runtime translates.

use pragmata_dialects::prelude::*;

use crate::analysis::dataflow::{captures, is_invariant};
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;

/// Leaves to the host the invariant choices among pointers, and the distances between them.
pub fn hoist_objects(launch: Op<'_>) {
    let is_address = |value: &Value| value.defined_by(llvm::PtrToIntOp).is_some();
    for op in launch.walk().into_iter().skip(1) {
        let belongs_to_host = |result: &Value| match op.opcode() {
            llvm::ICmpOp => true,
            arith::SubIOp => op.operands().iter().all(is_address),
            llvm::AddressOfOp => true,
            llvm::GEPOp | llvm::IntToPtrOp | ub::PoisonOp => false,
            _ => result.ty().is_llvm_pointer_type() && !op.is_constant(),
        };
        let results = op.results().into_iter().filter(belongs_to_host);
        results.filter(|it| is_invariant(*it, launch)).for_each(|it| hoist(it, launch));
    }
}

/// Whether an integer is computed from the address of a memref.
fn is_of_memref(value: Value<'_>) -> bool {
    value.definition().is_some_and(|op| match op.opcode() {
        memref::ExtractAlignedPointerAsIndexOp => true,
        arith::AddIOp | arith::IndexCastUIOp => op.operands().into_iter().any(is_of_memref),
        _ => false,
    })
}

/// Has `kernel` repeat what the host derives from an object that it uses.
pub fn sink_addresses(kernel: Op<'_>) {
    let is_derived = |value: &Value| {
        value.definition().is_some_and(|op| match op.opcode() {
            llvm::GEPOp | llvm::PtrToIntOp | hint::ViewOp => true,
            llvm::IntToPtrOp => op.operands().into_iter().any(is_of_memref),
            _ => is_of_memref(*value),
        })
    };
    loop {
        let derived = Vec::from_iter(captures(kernel).into_iter().filter(is_derived));
        if derived.is_empty() {
            return;
        }
        for op in derived.into_iter().filter_map(Value::definition) {
            let copy = Builder::at_start(kernel.body(), op.location()).copy(op);
            let later = op.result(0).uses().into_iter().filter(|it| kernel.contains(it.user));
            later.for_each(|each| each.user.set_operand(each.index, copy.result(0)));
        }
    }
}

/// Whether `kernel` may reach memory by an address that is none of its arguments.
pub fn follows_pointers(kernel: Op<'_>) -> bool {
    kernel.visit().any(|op| match op.opcode() {
        llvm::LoadOp => {
            op.result(0).ty().is_llvm_pointer_type() || op.result(0).ty().as_llvm_struct().is_some()
        }
        llvm::IntToPtrOp => !op.operands().into_iter().any(is_of_memref),
        _ => false,
    })
}
