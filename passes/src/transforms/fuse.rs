//! Loop fusion. The second loop is delayed by as few iterations as its dependences allow.
//!
//! ```text
//! for i in 0..n { b[i] = a[i] }               for w in 0..n + 1
//! for i in 0..n { c[i] = b[i + 1] }     =>      if w < n  { b[w] = a[w] }
//!                                               if w >= 1 { c[w - 1] = b[w] }
//! ```

use pragmata_dialects::prelude::*;

use super::utils::nest::Nest;
use crate::analysis::accesses::MemoryAccess;
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::inputs;
use crate::analysis::dependence::{AliasCheck, Dependence, add_check};
use crate::analysis::effects::MemoryEffects;
use crate::analysis::for_loop::For;
use crate::analysis::legality::{Dependences, Verdict, describe};
use crate::analysis::presburger::scaled;
use crate::rewrite::builder::Builder;
use crate::rewrite::inline::{inline_region, wrap_all_in_region};
use crate::support::loop_attrs::LoopFlag;

const MAX_DELAY: i64 = 16;

/// The loop ahead of `second` in its block, and what stands between the two.
pub fn predecessor(second: Op<'_>) -> Option<(Op<'_>, Vec<Op<'_>>)> {
    let ahead = Vec::from_iter(second.block().ops().into_iter().take_while(|op| *op != second));
    let first = ahead.iter().rposition(|op| op.is(scf::ForOp))?;
    Some((ahead[first], ahead[first + 1..].to_vec()))
}

/// Fuses `second` with the loop ahead of it, and returns the delay. The new loop takes the place of
/// `second` for hints. A refusal leaves the meaning of both as it was, so there is nothing to undo.
pub fn fuse<'c>(nest: &mut Nest<'c>, second: For<'c>) -> Verdict<i64> {
    let (first, between) = predecessor(second.op).ok_or("no counted loop stands ahead of it")?;
    let first = For(first.cast());
    if let Some(op) = between.iter().find(|op| !op.is_effect_free()) {
        return Err(format!("{} stands between it and {}", describe(*op), first.describe()));
    }
    let mut used = between.iter().chain([&second.op]).flat_map(|op| inputs(*op));
    if used.any(|value| value.definition() == Some(first.op)) {
        return Err(format!("it needs a result of {}", first.describe()));
    }
    if LoopFlag::REASSOCIATE.is_on(second.op) && !LoopFlag::REASSOCIATE.is_on(first.op) {
        return Err(format!("it may reorder its reductions, and {} may not", first.describe()));
    }
    let second = second.normalize();
    let first = first.normalize();
    let (_, between) = predecessor(second.op).expect("it has one");
    between.into_iter().for_each(|op| op.move_before(first.op));

    let both = wrap_all_in_region(&[first.op, second.op]);
    let verdict = least_delay(&nest.dependences, both, [first, second]);
    inline_region(both);
    let (delay, checks) = verdict?;
    nest.try_checks(checks)?;
    merge([first, second], delay);
    Ok(delay)
}

fn least_delay<'c>(
    dependences: &Dependences<'c>,
    scope: Op<'c>,
    loops: [For<'c>; 2],
) -> Verdict<(i64, Vec<AliasCheck<'c>>)> {
    let [first, second] = loops.map(|it| MemoryEffects::of(it.op));
    if let Some(op) = first.opaque.iter().chain(&second.opaque).next() {
        return Err(format!("{} has effects that are not known", describe(*op)));
    }
    let (mut delay, mut checks) = (0, Vec::new());
    for earlier in &first.accesses {
        for later in second.accesses.iter().filter(|later| earlier.writes || later.writes) {
            let pair: [&MemoryAccess<'c>; 2] = [earlier, later];
            let dependence = dependences.test(scope, pair, |problem| {
                let gap = problem.gap(loops.map(For::iv));
                let overtakes = |by: i64| problem.allows(&[scaled(&gap, -1, -by - 1)]);
                if !overtakes(delay) {
                    return false;
                }
                let is_unbounded = overtakes(MAX_DELAY);
                if !is_unbounded {
                    delay = (delay + 1..MAX_DELAY).find(|by| !overtakes(*by)).unwrap_or(MAX_DELAY);
                }
                is_unbounded
            });
            match dependence {
                Dependence::Independent => {}
                Dependence::NeedsCheck(check) => add_check(&mut checks, check),
                Dependence::MayDepend => {
                    let [earlier, later] = pair.map(|it| describe(it.op));
                    return Err(format!(
                        "{later} may depend on {earlier} in an iteration that is more than {MAX_DELAY} ahead"
                    ));
                }
            }
        }
    }
    Ok((delay, checks))
}

fn merge([first, second]: [For<'_>; 2], delay: i64) {
    let b = Builder::before(first.op);
    let ranges = [first.bounds(), second.bounds().map(|it| b.add(it, b.index(delay)))];
    let outermost = |side: usize| {
        let [one, other] = ranges.map(|range| range[side]);
        let lead = AffineExpr::of(other).plus(-1, &AffineExpr::of(one)).and_then(|it| it.value());
        match (lead, side) {
            (Some(0), _) | (Some(1..), 0) | (Some(..0), 1) => one,
            (Some(_), _) => other,
            (None, _) => b.binary([arith::MinSIOp, arith::MaxSIOp][side], one, other),
        }
    };
    let hull = [0, 1].map(outermost);
    let (fused, inside) =
        second.open_like(b, hull, &[first.init_args(), second.init_args()].concat());
    LoopFlag::IVDEP.remove(fused.op);
    LoopFlag::IN_BLOCK.remove(fused.op);

    let (mut carried, mut results, mut yielded) = (fused.iter_args(), fused.results(), Vec::new());
    for ((the_loop, range), delay) in [first, second].into_iter().zip(ranges).zip([0, delay]) {
        let count = the_loop.results().len();
        let own = Vec::from_iter(carried.drain(..count));
        let tests = [CmpI::Sge, CmpI::Slt].into_iter().zip(range).zip(hull);
        let needed =
            tests.filter(|((_, bound), end)| AffineExpr::of(*bound) != AffineExpr::of(*end));
        let needed =
            Vec::from_iter(needed.map(|((how, bound), _)| inside.compare(fused.iv(), how, bound)));
        yielded.extend(inside.guarded(inside.all(needed), &own, |b| {
            the_loop.inline(b, b.subtract(fused.iv(), b.index(delay)), &own)
        }));
        the_loop.replace_with(&Vec::from_iter(results.drain(..count)));
    }
    inside.scf_yield(&yielded);
}
