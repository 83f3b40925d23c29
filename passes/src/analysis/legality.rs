//! Whether a change in the order of a loop's iterations preserves every dependence, and if not, why.

use std::cell::Cell;

use pragmata_dialects::prelude::*;

use super::accesses::MemoryAccess;
use super::affine::AffineExpr;
use super::calls::{is_call, reachable};
use super::constraints::Unknown;
use super::dataflow::{Slice, is_invariant};
use super::dependence::{AliasCheck, Dependence, DependenceProblem, add_check, test_dependence};
use super::effects::{MemoryEffects, only_prints};
use super::for_loop::For;
use super::presburger::{Case, System, difference, equal_to, scaled};
use super::race::always_runs;
use super::recurrence::is_inexact;
use super::reduction::{self, Accumulation};
use super::update::Update;
use crate::support::loop_attrs::LoopFlag;
use crate::support::report::line_of;

/// The greatest dependence distance that a message gives as a number.
const MAX_DISTANCE: i64 = 16;

/// The most constraints that the solver is given for one nest, which takes it about a second.
const MAX_EFFORT: usize = 1_000_000;
const EFFORT_PER_PROBLEM: usize = 20;

pub const NO_REMEDY: &str = "neither 'ivdep' nor 'reassociate' would allow it";

/// The result of a transformation, or why it is refused.
pub type Verdict<T> = Result<T, String>;

/// What the caller must ensure before it carries out a legal reordering.
#[derive(Default)]
#[must_use]
pub struct Assumptions<'c> {
    pub alias_checks: Vec<AliasCheck<'c>>,
    /// The arithmetic of reductions that are reordered, which may then overflow on the way.
    pub reassociated: Vec<Op<'c>>,
}

/// Solves the dependence problems of one nest, within a budget.
pub struct Dependences<'c> {
    /// Alias checks are evaluated ahead of this operation.
    frame: Op<'c>,
    is_kernel: bool,
    effort: Cell<usize>,
}

impl<'c> Dependences<'c> {
    pub fn new(frame: Op<'c>, is_kernel: bool) -> Self {
        Self { frame, is_kernel, effort: Cell::new(0) }
    }

    /// From then on, every pair of accesses may depend.
    pub fn is_exhausted(&self) -> bool {
        self.effort.get() > MAX_EFFORT
    }

    pub fn test(
        &self,
        scope: Op<'c>,
        pair: [&MemoryAccess<'c>; 2],
        matters: impl FnOnce(&mut DependenceProblem<'c>) -> bool,
    ) -> Dependence<'c> {
        if self.is_exhausted() {
            return Dependence::MayDepend;
        }
        let charged = |problem: &mut DependenceProblem<'c>| {
            let (answer, system) = (matters(problem), &problem.constraints.system);
            let cost = EFFORT_PER_PROBLEM + system.effort.get() + system.inequalities.len();
            self.effort.set(self.effort.get() + cost);
            answer
        };
        test_dependence(scope, pair, |memory| is_invariant(memory, self.frame), charged)
    }

    /// The checks, if any suffice, that make `access` independent of `others` within `scope`.
    pub fn separate<'a>(
        &self,
        scope: Op<'c>,
        access: &MemoryAccess<'c>,
        others: impl IntoIterator<Item = &'a MemoryAccess<'c>>,
    ) -> Option<Vec<AliasCheck<'c>>>
    where
        'c: 'a,
    {
        let mut checks = Vec::new();
        for other in others {
            match self.test(scope, [access, other], |problem| problem.allows(&[])) {
                Dependence::Independent => {}
                Dependence::NeedsCheck(check) => add_check(&mut checks, check),
                Dependence::MayDepend => return None,
            }
        }
        Some(checks)
    }
}

/// The new order of two operations from different iterations. That of the later iteration runs first
/// if its `keys` are lexicographically less, or if they are equal and the order `reverses_ties`.
#[derive(Default)]
pub struct ScheduleOrder<'c> {
    pub keys: Vec<AffineExpr<'c>>,
    pub reverses_ties: bool,
    /// Narrows that to the ties where the later one's first expression is below the earlier one's second.
    pub ties_below: Option<[AffineExpr<'c>; 2]>,
}

/// How iterations that run in lockstep go through a loop or a branch within them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lockstep {
    /// Each runs it by itself.
    Apart,
    Whole,
    /// They run its first iterations together, then its second, and so on while all have some left.
    ByCount,
    /// They run it together where the ranges of its induction variable overlap.
    ByValue,
}

impl<'c> ScheduleOrder<'c> {
    /// The order when iterations of `the_loop` run in lockstep: they share some loops and branches,
    /// and all finish one `segment` of a block before any starts the next.
    pub fn lockstep(
        the_loop: For<'c>,
        pair: [Op<'c>; 2],
        sharing: impl Fn(Op<'c>) -> Lockstep,
        segment: impl Fn(Op<'c>) -> usize,
    ) -> Self {
        let path = |op: Op<'c>| [op].into_iter().chain(op.ancestors());
        let [earlier, later] =
            pair.map(|op| Vec::from_iter(path(op).take_while(|op| *op != the_loop.op)));
        let iteration = |inner: For<'c>| match sharing(inner.op) {
            Lockstep::ByValue => Some(AffineExpr::symbol(inner.iv())),
            _ => AffineExpr::symbol(inner.iv()).plus(-1, &AffineExpr::of(inner.lower_bound())),
        };
        let mut keys = Vec::new();
        for (one, other) in earlier.into_iter().rev().zip(later.into_iter().rev()) {
            if one != other || sharing(one) == Lockstep::Apart {
                let reverses_ties = segment(other) < segment(one);
                // A copy does what is left of a ragged loop just before the code that follows it.
                let followed = For::of(other).filter(|_| {
                    sharing(other) == Lockstep::ByCount
                        && one.block() == other.block()
                        && segment(one) == segment(other) + 1
                });
                let ties_below = followed.and_then(|inner| {
                    let [from, to] = inner.bounds().map(AffineExpr::of);
                    Some([iteration(inner)?, to.plus(-1, &from)?])
                });
                return Self { keys, reverses_ties, ties_below };
            }
            match For::of(one).and_then(iteration) {
                Some(iteration) => keys.push(iteration),
                None if one.is(scf::IfOp) => {}
                None => return Self::by_statement(true),
            }
        }
        Self { keys, ..Self::default() }
    }

    /// The order when whole statements change places, or do not.
    pub fn by_statement(reverses_ties: bool) -> Self {
        Self { reverses_ties, ..Self::default() }
    }
}

/// A change in the order of the iterations of a normal loop.
pub struct Reordering<'a, 'c> {
    pub carrier: For<'c>,
    /// Iterations that are this far apart keep their order.
    pub window: Option<i64>,
    /// Whether the load, the arithmetic and the store of each [`Update`] stay together.
    pub keeps_updates_whole: bool,
    /// Takes an operation of an earlier iteration, and one of a later.
    pub new_order: &'a dyn Fn(Op<'c>, Op<'c>) -> ScheduleOrder<'c>,
}

/// As in `the store at line 7`.
pub fn describe(op: Op<'_>) -> String {
    let action = match op.dyn_cast::<LoadOrStoreOp>() {
        Some(access) if access.writes() => "store",
        Some(_) => "load",
        None if is_call(op) || op.is(llvm::CallIntrinsicOp) => "call",
        None if op.is(vector::PrintOp) => "print",
        None => op.name(),
    };
    format!("the {action}{}", line_of(op.location()))
}

impl<'c> Reordering<'_, 'c> {
    pub fn check(&self, dependences: &Dependences<'c>) -> Verdict<Assumptions<'c>> {
        let (effects, mut assumed) = (MemoryEffects::of(self.carrier.op), Assumptions::default());
        self.check_opaque(&effects, dependences.is_kernel)?;
        for earlier in &effects.accesses {
            for later in effects.accesses.iter().filter(|later| earlier.writes || later.writes) {
                self.check_pair(dependences, [earlier, later], &mut assumed)?;
            }
        }
        Ok(assumed)
    }

    fn may_reverse(&self, earlier: Op<'c>, later: Op<'c>) -> bool {
        let ScheduleOrder { keys, reverses_ties, .. } = (self.new_order)(earlier, later);
        reverses_ties || !keys.is_empty()
    }

    fn check_opaque(&self, effects: &MemoryEffects<'c>, is_kernel: bool) -> Verdict<()> {
        // In a kernel, a call may be a barrier.
        let ivdep_covers = |op| {
            !is_kernel
                && (is_call(op) || op.dialect() == "llvm")
                && !reachable(op).into_iter().any(only_prints)
        };
        for &op in &effects.opaque {
            let accesses = effects.accesses.iter().map(|it| it.op).filter(|_| !only_prints(op));
            let crosses = |it: &Op<'c>| self.may_reverse(op, *it) || self.may_reverse(*it, op);
            let Some(other) = effects.opaque.iter().copied().chain(accesses).find(crosses) else {
                continue;
            };
            let remedy = match (ivdep_covers(op), LoopFlag::IVDEP.is_on(self.carrier.op)) {
                (true, true) => continue,
                (true, false) => self.suggest_ivdep(),
                (false, _) => NO_REMEDY.to_owned(),
            };
            let other = if other == op { "itself".to_owned() } else { describe(other) };
            return Err(format!(
                "{} has effects that are not known, and would change places with {other} in another iteration; {remedy}",
                describe(op)
            ));
        }
        Ok(())
    }

    /// Checks one ordered pair of accesses, and adds to `assumed` what that takes.
    pub fn check_pair(
        &self,
        dependences: &Dependences<'c>,
        pair @ [earlier, later]: [&MemoryAccess<'c>; 2],
        assumed: &mut Assumptions<'c>,
    ) -> Verdict<()> {
        let atomics_commute = earlier.atomic.is_some() && earlier.atomic == later.atomic;
        if !self.may_reverse(earlier.op, later.op) || atomics_commute {
            return Ok(());
        }
        let updates = (self.keeps_updates_whole && earlier.has_base_of(later))
            .then(|| Update::of(earlier.op).zip(Update::of(later.op)))
            .flatten()
            .filter(|(one, other)| one.operator == other.operator)
            .map(|(one, other)| [one.step, other.step]);
        if let Some(steps) = updates.filter(|steps| may_reassociate(steps, false)) {
            assumed.reassociated.extend(steps);
            return Ok(());
        }
        let mut distance = None;
        let dependence = dependences.test(self.carrier.op, pair, |problem| {
            let found = self.reversed_case(problem, earlier.op, later.op);
            distance = found.as_ref().and_then(|case| self.distance(problem, case, pair));
            found.is_some()
        });
        // An `ivdep` that is certainly false is ignored.
        let is_certain = distance.is_some()
            && pair.iter().all(|access| always_runs(access.op, self.carrier.as_loop()));
        let ivdep_covers = !is_certain && !pair.iter().any(|access| access.is_of_scratch());
        match dependence {
            Dependence::Independent => return Ok(()),
            _ if ivdep_covers && LoopFlag::IVDEP.is_on(self.carrier.op) => return Ok(()),
            Dependence::NeedsCheck(check) => {
                add_check(&mut assumed.alias_checks, check);
                return Ok(());
            }
            Dependence::MayDepend => {}
        }
        let (verb, other_verb) = match (earlier.writes, later.writes) {
            (true, true) => ("writes", "overwrites"),
            (true, false) => ("writes", "reads"),
            _ => ("reads", "overwrites"),
        };
        let remedy = match updates {
            Some(_) => {
                "they update a floating-point sum or product, so 'reassociate' would allow it"
                    .into()
            }
            None if ivdep_covers => self.suggest_ivdep(),
            None => NO_REMEDY.to_owned(),
        };
        let degree = if distance.is_some() { "would" } else { "may" };
        let known = distance.filter(|vector| vector.contains(char::is_numeric));
        let distance = known.map_or(String::new(), |vector| format!(", at distance ({vector})"));
        let [earlier, later] = pair.map(|access| describe(access.op));
        Err(format!(
            "it {degree} reverse a dependence: what {earlier} {verb}, {later} {other_verb} in a later iteration{distance}; {remedy}"
        ))
    }

    fn suggest_ivdep(&self) -> String {
        let carrier = self.carrier.describe();
        format!("'ivdep' on {carrier} would allow it, if its iterations are independent")
    }

    /// A case in which the two access one element, and that of the later iteration would run first.
    fn reversed_case(
        &self,
        problem: &mut DependenceProblem<'c>,
        earlier: Op<'c>,
        later: Op<'c>,
    ) -> Option<Case<Unknown<'c>>> {
        if problem.forces_equal(self.carrier.iv()) {
            return None;
        }
        let ScheduleOrder { keys, reverses_ties, ties_below } = (self.new_order)(earlier, later);
        let lead = problem.constraints.delta(&AffineExpr::symbol(self.carrier.iv()));
        let mut tied = vec![scaled(&lead, 1, -1)];
        tied.extend(self.window.map(|window| scaled(&lead, -1, window - 1)));
        for key in &keys {
            let gap = problem.constraints.delta(key);
            let case = [&tied[..], &[scaled(&gap, -1, -1)]].concat();
            if problem.allows(&case) {
                return Some(case);
            }
            tied.extend(equal_to(&gap, 0));
        }
        if let Some([own, limit]) = ties_below {
            let [own, limit] =
                [problem.constraints.sum(&own, 1), problem.constraints.sum(&limit, 0)];
            tied.push(scaled(&difference(&limit, &own), 1, -1));
        }
        (reverses_ties && problem.allows(&tied)).then_some(tied)
    }

    /// The distance vector as text, if the subscripts are exact. An entry that varies is `*`.
    fn distance(
        &self,
        problem: &mut DependenceProblem<'c>,
        case: &Case<Unknown<'c>>,
        [earlier, later]: [&MemoryAccess<'c>; 2],
    ) -> Option<String> {
        let is_iv = |symbol: Value| symbol.definition().is_none() && symbol.position() == 0;
        let mut symbols = problem.subscripts.iter().flatten().flat_map(AffineExpr::symbols);
        let is_affine =
            symbols.all(|symbol| problem.constraints.is_outside(symbol) || is_iv(symbol));
        drop(symbols);
        if !problem.is_complete || problem.has_unknown_shift || !is_affine {
            return None;
        }
        let inner = (self.new_order)(earlier.op, later.op).keys;
        let along = |key: AffineExpr<'c>| {
            let gap = problem.constraints.delta(&key);
            let relaxed = System { choices: Vec::new(), ..problem.constraints.system.clone() };
            let allows = |more: &[_]| relaxed.allows(&[case, more].concat());
            let is_only = |value: &i64| {
                !allows(&[scaled(&gap, 1, -value - 1)]) && !allows(&[scaled(&gap, -1, value - 1)])
            };
            let mut candidates = (0..=MAX_DISTANCE).flat_map(|value| [value, -value]);
            let nearest = candidates.find(|value| allows(&equal_to(&gap, *value)));
            nearest.filter(is_only).map_or("*".to_owned(), |value| value.to_string())
        };
        let keys = [AffineExpr::symbol(self.carrier.iv())].into_iter().chain(inner);
        Some(Vec::from_iter(keys.map(along)).join(", "))
    }
}

/// Whether the `steps` of a reduction may run in another order. A maximum that is written as a
/// comparison of floats has no fast-math flag for that, and needs the loop's `permission`.
pub fn may_reassociate(steps: &[Op<'_>], permission: bool) -> bool {
    let is_free = |op: Op| {
        op.allows(FastMath::REASSOCIATE)
            || !is_inexact(op) && (permission || !op.is(arith::CmpFOp)) && op.dialect() != "complex"
    };
    steps.iter().flat_map(|op| if is_call(*op) { reachable(*op) } else { vec![*op] }).all(is_free)
}

/// How the iteration argument at `position` accumulates, provided that this may be reordered.
pub fn reorderable(the_loop: For<'_>, position: usize) -> Verdict<(Accumulation, Assumptions<'_>)> {
    let (carried, next) = (&the_loop.as_loop().iter_args()[position], the_loop.yielded()[position]);
    let name = the_loop.describe();
    let at =
        next.definition().map_or(String::new(), |op| format!(", made{},", line_of(op.location())));
    let accumulation = reduction::of_iter_arg(the_loop.as_loop(), carried).ok_or(format!(
        "each iteration of {name} needs a value{at} from the one before, and that is no reduction; {NO_REMEDY}"
    ))?;
    let path = Slice::forward(&[carried.incoming], the_loop.op).path_to([next]);
    if may_reassociate(&path, LoopFlag::REASSOCIATE.is_on(the_loop.op)) {
        return Ok((accumulation, Assumptions { reassociated: path, ..Assumptions::default() }));
    }
    let step = path.iter().find(|op| is_inexact(**op)).or(path.first());
    let step =
        step.map_or(String::new(), |op| format!(" ({}{})", op.name(), line_of(op.location())));
    Err(format!(
        "it would reorder a floating-point reduction{step} and so change the result; 'reassociate' on {name} would allow it"
    ))
}
