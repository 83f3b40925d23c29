//! Prepares a loop for vectorization: no calls, no views, and reductions as iteration arguments.

use pragmata_dialects::prelude::*;

use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::calls::{
    MAX_INLINED, callee, function_around, has_body, is_too_much_to_inline, reachable,
};
use crate::analysis::dataflow::{Slice, is_invariant};
use crate::analysis::for_loop::For;
use crate::analysis::legality::{Assumptions, Verdict, may_reassociate};
use crate::analysis::reduction::{self, Accumulation};
use crate::rewrite::builder::Builder;
use crate::rewrite::inline::inline;
use crate::support::function_target;
use crate::support::loop_attrs::LoopFlag;
use crate::transforms::scalar_replacement::replace_scalars;
use crate::transforms::utils::nest::Nest;
use crate::transforms::utils::normalize::mark_remainder;
use crate::transforms::utils::promotion::InvariantAccess;
use crate::transforms::utils::simplify::look_through_views;
use crate::transforms::utils::temporaries::{localize_heap_scratch, localize_scratch, stack_slot};

/// Returns a normal loop, and how each of its carried values accumulates.
pub fn prepare<'c>(
    nest: &mut Nest<'c>,
    the_loop: For<'c>,
) -> Verdict<(For<'c>, Vec<Accumulation>)> {
    let mut the_loop = the_loop.normalize();
    inline_calls(nest, the_loop)?;
    localize_heap_scratch(the_loop);
    look_through_views(the_loop.op);
    for inner in For::all_in(the_loop.op).into_iter().skip(1) {
        let [from, to, step] = [inner.lower_bound(), inner.upper_bound(), inner.step()]
            .map(|it| is_invariant(it, the_loop.op));
        match (from && step, to) {
            (true, true) => {}
            (true, false) => _ = inner.normalize(),
            // Its start may then show as our induction variable plus something uniform.
            (false, _) => _ = inner.count_from_zero(),
        }
    }
    // Once it is gathered and scattered, no element can be kept in a register.
    for inner in For::all_in(the_loop.op).into_iter().skip(1) {
        let is_scattered = |it: &AccessPattern<'c>| {
            it.access.writes
                && it.stride(inner.iv()) == Stride::Invariant
                && it.stride(the_loop.iv()) == Stride::Strided
        };
        if AccessPattern::all_in(inner.op).iter().any(is_scattered) {
            replace_scalars(nest, inner);
        }
    }
    let mut accumulations = (0..the_loop.iter_args().len())
        .map(|position| nest.allow_reduction(the_loop, position))
        .collect::<Verdict<Vec<_>>>()?;
    for group in InvariantAccess::all_in(&nest.dependences, the_loop) {
        if let Some((accumulation, carrying)) = carry(nest, &group, the_loop) {
            nest.require_checks(group.checks);
            accumulations.push(accumulation);
            the_loop = carrying;
        }
    }
    Ok((the_loop, accumulations))
}

fn inline_calls<'c>(nest: &mut Nest<'c>, the_loop: For<'c>) -> Verdict<()> {
    if is_too_much_to_inline(the_loop.op) {
        return Err(format!("inlining its calls would add more than {MAX_INLINED} operations"));
    }
    let host = function_around(the_loop.op);
    let can_inline = |function: &Op<'c>| {
        let is_recursive = reachable(*function).into_iter().any(|op| callee(op) == Some(*function));
        has_body(*function)
            && function.blocks().len() == 1
            && !is_recursive
            && !function.has_attribute("no_inline")
            && host.is_some_and(|host| function_target::are_alike(host, *function))
    };
    let inlinable = |call| Some((call, callee(call).filter(can_inline)?));
    while let Some((call, function)) =
        the_loop.find_all(func::CallOp).into_iter().find_map(inlinable)
    {
        nest.grow(function, 1)?;
        let body = inline(call, function);
        mark_remainder(body);
        localize_scratch(body);
    }
    for op in the_loop.walk().into_iter().rev().filter(|op| op.blocks().len() == 1) {
        let exit = match op.opcode() {
            scf::ExecuteRegionOp => scf::YieldOp,
            memref::AllocaScopeOp => memref::AllocaScopeReturnOp,
            _ => continue,
        };
        op.replace_with(&Builder::before(op).splice(op.region(0), &[], exit));
    }
    Ok(())
}

/// If `group` is a reduction that may be reordered, makes the loop carry it.
fn carry<'c>(
    nest: &mut Nest<'c>,
    group: &InvariantAccess<'c>,
    the_loop: For<'c>,
) -> Option<(Accumulation, For<'c>)> {
    let accesses = &group.members;
    let is_plain =
        |access: &LoadOrStoreOp| !access.is_masked() && !access.value().ty().refers_to_memory();
    (group.is_written() && accesses.iter().all(is_plain)).then_some(())?;
    let accumulation = reduction::in_memory(accesses, the_loop.op)?;
    let values = |writes| {
        Vec::from_iter(accesses.iter().filter(|it| it.writes() == writes).map(|it| it.value()))
    };
    let guards = group.guards(the_loop)?;
    let path = Slice::forward(&values(false), the_loop.op).path_to(values(true));
    may_reassociate(&path, LoopFlag::REASSOCIATE.is_on(the_loop.op)).then_some(())?;
    nest.assume(Assumptions { reassociated: path, ..Assumptions::default() });
    let (first, runs) = group.load_ahead(the_loop, &guards);
    let (b, init_args) =
        (Builder::before(the_loop.op), [the_loop.init_args(), vec![first]].concat());
    let (new, inside) = the_loop.open_like(b, the_loop.bounds(), &init_args);
    let (mut incoming, mut results) = (new.iter_args(), new.results());
    let (own, last) =
        (stack_slot(inside, first).expect("what a memref holds fits a stack slot"), results.pop()?);
    inside.store(incoming.pop()?, own, &[]);
    group.redirect(own, Builder::after(the_loop.op), runs, |_| last);
    let yielded = the_loop.inline(inside, new.iv(), &incoming);
    inside.scf_yield(&[yielded, vec![inside.load(own, &[])]].concat());
    the_loop.replace_with(&results);
    Some((accumulation, new))
}
