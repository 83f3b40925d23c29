//! Checks `invalidate_after_read` and `const_cached`, which are promises about a whole cache line.
//! A promise is refused if the loops around its load provably break it.

use pragmata_dialects::prelude::*;
use pragmata_targets::Costs;

use crate::analysis::accesses::{Callees, MemoryAccess, accesses_of, element_access};
use crate::analysis::affine::{AffineExpr, IvRange};
use crate::analysis::calls::{callee, is_call};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::support::cache_policy::{self, Policy, policies};
use crate::support::layout::{DYNAMIC, byte_size, fixed_layout};
use crate::support::report::{Report, Status, line_of};

pub fn refuse_broken<'c>(root: Op<'c>, report: &mut Report<'c>) {
    for op in root.select(cache_policy::is_controlled) {
        let Some(load) = element_access(op).filter(|access| !access.writes) else { continue };
        let mut kept = policies(op.location());
        let accesses = with_callers(load, root);
        kept.retain(|policy: &Policy| {
            let violation = match policy.name() {
                "invalidate_after_read" => accesses.iter().find_map(find_second_read),
                "const_cached" => accesses.iter().find_map(find_write),
                _ => None,
            };
            violation
                .inspect(|why| report.record_for(policy.id, policy.name(), Status::Refused, why))
                .is_none()
        });
        let bare = op.location().without_marks();
        op.set_location(kept.into_iter().fold(bare, |at, policy| policy.mark(op.context(), at)));
    }
}

/// `load`, followed by the same access in the terms of each call that leads to it.
fn with_callers<'c>(load: MemoryAccess<'c>, root: Op<'c>) -> Vec<MemoryAccess<'c>> {
    let (mut found, mut calls, mut next) = (vec![load], root.select(is_call), 0);
    while let Some(inner) = found.get(next).cloned() {
        let owner = inner.base.definition().is_none().then(|| inner.base.block().owner());
        let callers = calls.extract_if(.., |call| owner.is_some() && callee(*call) == owner);
        found.extend(callers.map(|call| at_call_site(call, &inner)));
        next += 1;
    }
    found
}

/// `inner` is an access of an argument of the function that `call` calls.
fn at_call_site<'c>(call: Op<'c>, inner: &MemoryAccess<'c>) -> MemoryAccess<'c> {
    let translate = |subscript: &Option<AffineExpr<'c>>| {
        let AffineExpr { terms, constant } = subscript.as_ref()?;
        terms.iter().try_fold(AffineExpr::constant(*constant), |sum, (symbol, factor)| {
            let is_argument = symbol.definition().is_none() && symbol.block() == inner.base.block();
            let passed = is_argument.then(|| call.operand(symbol.position()))?;
            sum.plus(*factor, &AffineExpr::of(passed))
        })
    };
    let base = call.operand(inner.base.position());
    let subscripts = inner.subscripts.as_ref().map(|all| all.iter().map(translate).collect());
    MemoryAccess { op: call, memory: base, base, subscripts, ..inner.clone() }
}

/// The accesses of the array of `load` in its compute construct or outermost loop, in order.
fn neighbours<'c>(load: &MemoryAccess<'c>) -> Vec<MemoryAccess<'c>> {
    let is_scope = |op: &Op| op.is(oacc::LaunchOp) || Loop::of(*op).is_some();
    let scopes = Vec::from_iter(load.op.ancestors().filter(is_scope));
    let scope = scopes.iter().find(|op| op.is(oacc::LaunchOp)).or(scopes.last());
    let mut callees = Callees::new();
    let all = scope.into_iter().flat_map(|scope| scope.visit().skip(1));
    let accesses = all.filter_map(|op| accesses_of(op, &mut callees)).flatten();
    accesses.filter(|access| access.has_base_of(load)).collect()
}

fn find_write(load: &MemoryAccess<'_>) -> Option<String> {
    let store = neighbours(load).into_iter().find(|access| access.writes)?;
    let line = line_of(store.op.location());
    Some(format!("it promises that its cache line is not written, and its array is{line}"))
}

fn find_second_read(load: &MemoryAccess<'_>) -> Option<String> {
    const PROMISE: &str = "it promises that its cache line is not read again";
    let offset = byte_offset(load)?;
    let reach = Costs::GENERIC.cache_line.max(load.span * element_bytes(load)?);
    let around = load.op.ancestors().take_while(|op| !op.is(oacc::LaunchOp));
    let loops = around.filter_map(Loop::of).filter(|each| is_invariant(load.base, each.op));
    let steps = loops.flat_map(inductions).filter_map(|(value, by)| step(&offset, value, by));
    let steps = Vec::from_iter(steps);
    if let Some(step) = steps.iter().find(|step| **step < reach) {
        return Some(format!(
            "{PROMISE}, and the next iteration reads only {step} bytes further on"
        ));
    }

    let all = neighbours(load);
    let own = all.iter().position(|access| access.op == load.op)?;
    let rereads = |(position, other): &(usize, &MemoryAccess<'_>)| {
        let distance = byte_offset(other).and_then(|other| other.plus(-1, &offset)?.value());
        distance.filter(|_| !other.writes).is_some_and(|distance| match distance.abs() < reach {
            true => *position > own,
            false => steps.iter().any(|step| distance.abs() % step < reach),
        })
    };
    let (_, other) = all.iter().enumerate().find(rereads)?;
    Some(format!("{PROMISE}, and the load{} reads it", line_of(other.op.location())))
}

fn element_bytes(access: &MemoryAccess<'_>) -> Option<i64> {
    byte_size(access.base.ty().element_or_self())
}

/// Where `access` is within its base. A stride that is not known counts as many lines.
fn byte_offset<'c>(access: &MemoryAccess<'c>) -> Option<AffineExpr<'c>> {
    const FAR: i64 = 1 << 16;
    let strides = access.base.ty().is_strided().then(|| fixed_layout(access.base.ty()))?;
    let bytes = element_bytes(access)?;
    let subscripts = access.affine_subscripts()?;
    subscripts.iter().zip(&strides[2]).try_fold(AffineExpr::constant(0), |sum, (index, stride)| {
        sum.plus(if *stride == DYNAMIC { FAR } else { stride.checked_mul(bytes)? }, index)
    })
}

/// The induction variables of a loop that have a constant step, each with that step.
fn inductions<'c>(the_loop: Loop<'c>) -> Vec<(Value<'c>, i64)> {
    let Some(op) = the_loop.op.dyn_cast::<scf::WhileOp>() else {
        let with_stride = |iv| Some((iv, IvRange::of(iv)?.stride?.1));
        return the_loop.induction_vars().into_iter().filter_map(with_stride).collect();
    };
    let [head, body] = [op.before(), op.after()].map(|region| region.blocks()[0]);
    let passed = head.terminator().cast::<scf::ConditionOp>().args();
    let advance = |(own, passed): (Value<'c>, Value<'c>)| {
        let slot = head.arguments().iter().position(|each| *each == passed)?;
        let next = AffineExpr::of(body.terminator().operand(slot));
        Some((own, next.plus(-1, &AffineExpr::symbol(own))?.value()?))
    };
    body.arguments().into_iter().zip(passed).filter_map(advance).collect()
}

/// The fewest bytes by which one iteration of the loop of `iv` moves `offset`, if that is known.
fn step<'c>(offset: &AffineExpr<'c>, iv: Value<'c>, stride: i64) -> Option<i64> {
    let scope = iv.block().owner();
    // A quotient of `iv` is the same in some consecutive iterations.
    let is_quotient = |op: Op<'c>| {
        matches!(op.opcode(), arith::DivUIOp | arith::DivSIOp | arith::FloorDivSIOp)
            && op.cast::<BinaryOp>().lhs() == iv
            && op.cast::<BinaryOp>().rhs().constant() > Some(stride.abs())
    };
    let is_fixed = |symbol: Value<'c>| match Loop::of_induction_var(symbol) {
        _ if symbol == iv || symbol.definition().is_some_and(is_quotient) => true,
        Some(inner) if scope.contains(inner.op) => {
            inner.op == scope || inner.bounds().into_iter().all(|bound| is_invariant(bound, scope))
        }
        _ => is_invariant(symbol, scope),
    };
    let moved = offset.symbols().all(is_fixed).then(|| offset.coefficient(iv))?;
    moved.checked_mul(stride)?.checked_abs()
}
