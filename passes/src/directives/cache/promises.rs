//! `invalidate_after_read` and `const_cached` are promises about a whole cache line. One that the
//! loops around its load visibly break is refused.

use pragmata_dialects::ir::{LocationExt, Op, TypeExt, Value};

use crate::analysis::access_pattern::LINE_BYTES;
use crate::analysis::accesses::{Callees, MemoryAccess, element_access, of_op};
use crate::analysis::affine::{AffineExpr, Range};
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
        let views = with_callers(load, root);
        kept.retain(|policy: &Policy| {
            let breach = match policy.name() {
                "invalidate_after_read" => views.iter().find_map(second_read),
                "const_cached" => views.iter().find_map(write),
                _ => None,
            };
            breach
                .inspect(|why| report.record_for(policy.id, policy.name(), Status::Refused, why))
                .is_none()
        });
        let bare = op.location().without_marks();
        op.set_location(kept.into_iter().fold(bare, |at, policy| policy.mark(op.context(), at)));
    }
}

/// `load`, and then the same as each call that leads to it sees it.
fn with_callers<'c>(load: MemoryAccess<'c>, root: Op<'c>) -> Vec<MemoryAccess<'c>> {
    let (mut found, mut calls, mut next) = (vec![load], root.select(is_call), 0);
    while let Some(inner) = found.get(next).cloned() {
        let owner = inner.base.definition().is_none().then(|| inner.base.block().owner());
        let callers = calls.extract_if(.., |call| owner.is_some() && callee(*call) == owner);
        found.extend(callers.map(|call| seen_from(call, &inner)));
        next += 1;
    }
    found
}

/// `inner` is an access of an argument of the function that `call` calls.
fn seen_from<'c>(call: Op<'c>, inner: &MemoryAccess<'c>) -> MemoryAccess<'c> {
    let translate = |subscript: &Option<AffineExpr<'c>>| {
        let AffineExpr { terms, constant } = subscript.as_ref()?;
        terms.iter().try_fold(AffineExpr::constant(*constant), |sum, (symbol, factor)| {
            let is_argument = symbol.definition().is_none() && symbol.block() == inner.base.block();
            sum.plus(
                *factor,
                &is_argument.then(|| AffineExpr::of(call.operand(symbol.position())))?,
            )
        })
    };
    let base = call.operand(inner.base.position());
    let subscripts = inner.subscripts.as_ref().map(|all| all.iter().map(translate).collect());
    MemoryAccess { op: call, memory: base, base, subscripts, ..inner.clone() }
}

/// The accesses of the array of `load` in its compute construct or its outermost loop, in written order.
fn neighbours<'c>(load: &MemoryAccess<'c>) -> Vec<MemoryAccess<'c>> {
    let scope = load.op.ancestors().filter(|op| op.is("oacc.launch") || Loop::of(*op).is_some());
    let scopes = Vec::from_iter(scope);
    let scope = scopes.iter().find(|op| op.is("oacc.launch")).or(scopes.last());
    let mut callees = Callees::new();
    let all = scope.into_iter().flat_map(|scope| scope.visit().skip(1));
    let accesses = all.filter_map(|op| of_op(op, &mut callees)).flatten();
    accesses.filter(|access| access.has_base_of(load)).collect()
}

fn write(load: &MemoryAccess<'_>) -> Option<String> {
    let store = neighbours(load).into_iter().find(|access| access.writes)?;
    Some(format!(
        "it promises that its cache line is not written, and its array is{}",
        line_of(store.op.location())
    ))
}

fn second_read(load: &MemoryAccess<'_>) -> Option<String> {
    const PROMISE: &str = "it promises that its cache line is not read again";
    let place = byte_offset(load)?;
    let reach = LINE_BYTES.max(load.span * element_bytes(load)?);
    let loops = Vec::from_iter(
        load.op.ancestors().take_while(|op| !op.is("oacc.launch")).filter_map(Loop::of),
    );
    let loops = loops.into_iter().filter(|each| is_invariant(load.base, each.op));
    let steps = loops.flat_map(inductions).filter_map(|(value, by)| step(&place, value, by));
    let steps = Vec::from_iter(steps);
    if let Some(step) = steps.iter().find(|step| **step < reach) {
        return Some(format!(
            "{PROMISE}, and the next iteration reads only {step} bytes further on"
        ));
    }

    let all = neighbours(load);
    let own = all.iter().position(|access| access.op == load.op)?;
    let rereads = |(position, other): &(usize, &MemoryAccess<'_>)| {
        let distance = byte_offset(other).and_then(|offset| offset.plus(-1, &place)?.value());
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
    access.affine_subscripts()?.iter().zip(&strides[2]).try_fold(
        AffineExpr::constant(0),
        |sum, (subscript, stride)| {
            sum.plus(if *stride == DYNAMIC { FAR } else { stride.checked_mul(bytes)? }, subscript)
        },
    )
}

/// The values that each trip of a loop advances by a constant, with that constant.
fn inductions<'c>(the_loop: Loop<'c>) -> Vec<(Value<'c>, i64)> {
    if !the_loop.op.is("scf.while") {
        let with_stride = |counter| Some((counter, Range::of(counter)?.stride?.1));
        return the_loop.induction_vars().into_iter().filter_map(with_stride).collect();
    }
    let [head, body] = [0, 1].map(|index| the_loop.op.blocks()[index]);
    let passed = head.terminator().operands().into_iter().skip(1);
    let advance = |(own, passed): (Value<'c>, Value<'c>)| {
        let slot = head.arguments().iter().position(|each| *each == passed)?;
        let next = AffineExpr::of(body.terminator().operand(slot));
        Some((own, next.plus(-1, &AffineExpr::symbol(own))?.value()?))
    };
    body.arguments().into_iter().zip(passed).filter_map(advance).collect()
}

/// The fewest bytes by which one trip of the loop of `counter` moves `place`, if that is known.
fn step<'c>(place: &AffineExpr<'c>, counter: Value<'c>, stride: i64) -> Option<i64> {
    let scope = counter.block().owner();
    // Some trips in a row have the same quotient.
    let is_quotient = |op: Op<'c>| {
        matches!(op.name(), "arith.divui" | "arith.divsi" | "arith.floordivsi")
            && op.operand(0) == counter
            && op.operand(1).constant() > Some(stride.abs())
    };
    let is_unmoved = |symbol: Value<'c>| match Loop::of_induction_var(symbol) {
        _ if symbol == counter || symbol.definition().is_some_and(is_quotient) => true,
        Some(inner) if scope.contains(inner.op) => {
            inner.op == scope || inner.bounds().into_iter().all(|bound| is_invariant(bound, scope))
        }
        _ => is_invariant(symbol, scope),
    };
    let moved = place.symbols().all(is_unmoved).then(|| place.coefficient(counter))?;
    moved.checked_mul(stride)?.checked_abs()
}
