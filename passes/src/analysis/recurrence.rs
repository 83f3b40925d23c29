//! Floating-point values that accumulate from one iteration to the next.
//!
//! LLVM takes a request to vectorize as permission to reassociate these. So we withhold the request
//! where the user gave no fast-math permission, and pass the permission on elsewhere.

use pragmata_dialects::prelude::*;

use super::alias::root;
use super::calls::{callee, has_body, reachable};
use super::dataflow::Slice;
use super::loops::{IterArg, Loop};
use super::reduction;

fn is_float(value: Value<'_>) -> bool {
    let ty = value.ty().element_or_self();
    ty.is_float() || ty.as_complex().is_some()
}

/// Whether the result of `op` is rounded, so that the order of a series of them matters.
pub fn is_inexact(op: Op<'_>) -> bool {
    let real = [arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp];
    let complex = [complex::AddOp, complex::SubOp, complex::MulOp, complex::DivOp];
    let lowered = [llvm::FAddOp, llvm::FSubOp, llvm::FMulOp, llvm::FDivOp];
    let fused = [math::FmaOp, llvm::FMAOp, llvm::FMulAddOp];
    [&real[..], &complex, &lowered, &fused].iter().any(|all| all.contains(&op.opcode()))
}

/// The operations on the floating-point recurrences of a loop, in iteration arguments or in memory.
fn of_loop(the_loop: Loop<'_>) -> Vec<Op<'_>> {
    let carried = the_loop.iter_args().into_iter().flat_map(|each| of_iter_arg(the_loop, &each));
    carried.chain(through_memory(the_loop.op, &invariant_accesses(the_loop))).collect()
}

/// Those on its reductions, whose partial results nothing observes.
pub fn reductions<'c>(the_loop: Loop<'c>) -> Vec<Op<'c>> {
    let mut carried = the_loop.iter_args();
    carried.retain(|each| reduction::of_iter_arg(the_loop, each).is_some());
    let invariant = invariant_accesses(the_loop);
    let is_reduced = |access: &&LoadOrStoreOp<'c>| {
        let same = invariant.iter().filter(|other| root(other.memory()) == root(access.memory()));
        reduction::in_memory(&Vec::from_iter(same.cloned()), the_loop.op).is_some()
    };
    let reduced = Vec::from_iter(invariant.iter().filter(is_reduced).cloned());
    let carried = carried.into_iter().flat_map(|each| of_iter_arg(the_loop, &each));
    carried.chain(through_memory(the_loop.op, &reduced)).collect()
}

fn invariant_accesses(the_loop: Loop<'_>) -> Vec<LoadOrStoreOp<'_>> {
    let incoming = the_loop.iter_args().into_iter().map(|each| each.incoming);
    at_invariant_addresses(the_loop.op, &Vec::from_iter(incoming.chain(the_loop.induction_vars())))
}

/// The operations that lead from one value of `carried` to the next, if it is a float.
pub fn of_iter_arg<'c>(the_loop: Loop<'c>, carried: &IterArg<'c>) -> Vec<Op<'c>> {
    if !is_float(carried.incoming) {
        return Vec::new();
    }

    Slice::forward(&[carried.incoming], the_loop.op).path_to(carried.yielded())
}

/// The accesses of floats within `scope` at addresses that do not depend on `varying`.
fn at_invariant_addresses<'c>(scope: Op<'c>, varying: &[Value<'c>]) -> Vec<LoadOrStoreOp<'c>> {
    let varying = Slice::forward(varying, scope);
    let is_invariant =
        |access: &LoadOrStoreOp| !access.address().into_iter().any(|part| varying.contains(part));
    let accesses = scope.visit().filter_map(LoadOrStoreOp::unmasked);
    accesses.filter(|access| is_float(access.value()) && is_invariant(access)).collect()
}

/// The operations within `scope` that lead from a load among `accesses` to a store among them
/// of the same memory.
pub fn through_memory<'c>(scope: Op<'c>, accesses: &[LoadOrStoreOp<'c>]) -> Vec<Op<'c>> {
    let mut path = Vec::new();
    for store in accesses.iter().filter(|access| access.writes()) {
        let feeds =
            |load: &&LoadOrStoreOp| !load.writes() && root(load.memory()) == root(store.memory());
        let loaded = Vec::from_iter(accesses.iter().filter(feeds).map(|load| load.value()));
        path.extend(Slice::forward(&loaded, scope).path_to([store.value()]));
    }
    path
}

/// An operation on a recurrence of the loop that may not be reordered. Callees count, since LLVM
/// inlines them.
pub fn strict_fp_op(the_loop: Loop<'_>) -> Option<Op<'_>> {
    let is_strict = |op: &Op| is_inexact(*op) && !op.allows(FastMath::REASSOCIATE);
    let mut path = Vec::from_iter(of_loop(the_loop).into_iter().flat_map(|op| match callee(op) {
        Some(function) => reachable(function),
        None => vec![op],
    }));
    let called = reachable(the_loop.op).into_iter().filter_map(callee);
    for function in called.filter(|function| has_body(*function)) {
        let mut varying = function.body().arguments();
        varying.retain(|argument| !argument.ty().refers_to_memory());
        path.extend(through_memory(function, &at_invariant_addresses(function, &varying)));
    }
    path.into_iter().find(is_strict)
}
