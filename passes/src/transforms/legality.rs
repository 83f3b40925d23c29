//! Whether the iterations of a loop may overtake each other in some way, and if not, why.

use pragmata_dialects::ir::{FastMath, Op, TypeExt, Value};
use pragmata_dialects::oacc::Operator;

use super::counted::{For, LoopAttr};
use super::nest::{Nest, Verdict};
use crate::analysis::accesses::{Callees, MemoryAccess, element_access, is_local, of_op};
use crate::analysis::affine::AffineExpr;
use crate::analysis::calls::{is_call, reachable};
use crate::analysis::constraints::Unknown;
use crate::analysis::dataflow::Slice;
use crate::analysis::dependence::{Dependence, DependenceProblem};
use crate::analysis::presburger::{Case, System, equal_to, scaled};
use crate::analysis::race::always_runs;
use crate::analysis::recurrence::rounds;
use crate::analysis::reduction::{self, Accumulation, applied_by};
use crate::support::report::line_of;

/// The greatest distance that a message gives as a number.
const MAX_DISTANCE: i64 = 16;

/// When an operation of a later iteration comes to run before one of an earlier: if its `keys` are
/// less, the first that differs deciding, or if they are equal and it does so `reverses_ties`.
#[derive(Default)]
pub struct ScheduleOrder<'c> {
    pub keys: Vec<AffineExpr<'c>>,
    pub reverses_ties: bool,
}

/// A change in the order of the iterations of a normal loop.
pub struct Reordering<'a, 'c> {
    pub carrier: For<'c>,
    /// Iterations that are this far apart keep their order.
    pub window: Option<i64>,
    /// Whether a load, an operation and a store that update one element stay together.
    pub keeps_updates_whole: bool,
    /// For an operation of an earlier iteration, and one of a later.
    pub new_order: &'a dyn Fn(Op<'c>, Op<'c>) -> ScheduleOrder<'c>,
}

/// All that the body of a loop does, outside its own variables.
pub struct MemoryEffects<'c> {
    pub accesses: Vec<MemoryAccess<'c>>,
    /// The operations of which that is not known.
    pub opaque: Vec<Op<'c>>,
}

impl<'c> MemoryEffects<'c> {
    pub fn of(scope: Op<'c>) -> Self {
        let mut effects = Self::with_variables(scope);
        effects.accesses.retain(|access| !is_local(access.root(), scope));
        effects
    }

    pub fn with_variables(scope: Op<'c>) -> Self {
        let (mut accesses, mut opaque) = (Vec::new(), Vec::new());
        for op in scope.walk().into_iter().skip(1) {
            match of_op(op, &mut Callees::new()) {
                Some(own) => accesses.extend(own),
                None => opaque.push(op),
            }
        }
        Self { accesses, opaque }
    }

    pub fn writes(&self) -> impl Iterator<Item = &MemoryAccess<'c>> {
        self.accesses.iter().filter(|access| access.writes)
    }

    /// One of the opaque operations that may touch the program's memory.
    pub fn unknown_side_effect(&self) -> Option<Op<'c>> {
        self.opaque.iter().copied().find(|op| !only_prints(*op))
    }
}

fn only_prints(op: Op<'_>) -> bool {
    matches!(op.name(), "vector.print" | "cf.assert")
}

/// As in `the store at line 7`.
pub fn describe(op: Op<'_>) -> String {
    let action =
        ["load", "store", "call", "print"].into_iter().find(|action| op.name().contains(action));
    format!("the {}{}", action.unwrap_or(op.name()), line_of(op.location()))
}

impl<'c> Reordering<'_, 'c> {
    pub fn check(&self, nest: &mut Nest<'c>) -> Verdict<()> {
        let effects = MemoryEffects::of(self.carrier.op);
        self.check_opaque(&effects, nest.is_kernel)?;
        for earlier in &effects.accesses {
            for later in effects.accesses.iter().filter(|later| earlier.writes || later.writes) {
                self.check_pair(nest, [earlier, later])?;
            }
        }
        Ok(())
    }

    fn may_reverse(&self, earlier: Op<'c>, later: Op<'c>) -> bool {
        let ScheduleOrder { keys, reverses_ties } = (self.new_order)(earlier, later);
        reverses_ties || !keys.is_empty()
    }

    fn check_opaque(&self, effects: &MemoryEffects<'c>, is_kernel: bool) -> Verdict<()> {
        // In a kernel, a call may be a barrier.
        let can_be_promised = |op| {
            !is_kernel
                && (is_call(op) || op.dialect() == "llvm")
                && !reachable(op).into_iter().any(only_prints)
        };
        for op in &effects.opaque {
            let touching =
                effects.accesses.iter().map(|access| access.op).filter(|_| !only_prints(*op));
            let crosses =
                |other: &Op<'c>| self.may_reverse(*op, *other) || self.may_reverse(*other, *op);
            let Some(other) = effects.opaque.iter().copied().chain(touching).find(crosses) else {
                continue;
            };
            let remedy = match (can_be_promised(*op), LoopAttr::Ivdep.is_on(self.carrier.op)) {
                (true, true) => continue,
                (true, false) => self.suggest_ivdep(),
                (false, _) => NO_REMEDY.to_owned(),
            };
            let other = if other == *op { "itself".to_owned() } else { describe(other) };
            return Err(format!(
                "{} has effects that are not known, and would change places with {other} in another iteration; {remedy}",
                describe(*op)
            ));
        }
        Ok(())
    }

    pub fn check_pair(
        &self,
        nest: &mut Nest<'c>,
        pair @ [earlier, later]: [&MemoryAccess<'c>; 2],
    ) -> Verdict<()> {
        if !self.may_reverse(earlier.op, later.op)
            || earlier.atomic.is_some() && earlier.atomic == later.atomic
        {
            return Ok(());
        }
        let updates = (self.keeps_updates_whole && earlier.has_base_of(later))
            .then(|| Update::of(earlier.op).zip(Update::of(later.op)))
            .flatten();
        let updates = updates
            .filter(|(one, other)| one.operator == other.operator)
            .map(|(one, other)| [one.step, other.step]);
        if updates.is_some_and(|steps| permit(&steps, false)) {
            return Ok(());
        }
        let mut distance = None;
        let relation = nest.test_dependence(self.carrier.op, pair, |problem| {
            let found = self.reversed_case(problem, earlier.op, later.op);
            distance = found.as_ref().and_then(|case| self.distance(problem, case, pair));
            found.is_some()
        });
        // A promise that is certainly false is not believed.
        let is_certain = distance.is_some()
            && pair.iter().all(|access| always_runs(access.op, self.carrier.as_loop()));
        let can_be_promised = !is_certain && !pair.iter().any(|access| access.is_of_scratch());
        match relation {
            Dependence::Independent => return Ok(()),
            _ if can_be_promised && LoopAttr::Ivdep.is_on(self.carrier.op) => return Ok(()),
            Dependence::NeedsCheck(check) => {
                nest.assume([check]);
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
                    .to_owned()
            }
            None if can_be_promised => self.suggest_ivdep(),
            None => NO_REMEDY.to_owned(),
        };
        let (degree, distance) = match distance {
            Some(distance) if distance.contains(char::is_numeric) => {
                ("would", format!(", at distance ({distance})"))
            }
            Some(_) => ("would", String::new()),
            None => ("may", String::new()),
        };
        Err(format!(
            "it {degree} reverse a dependence: what {} {verb}, {} {other_verb} in a later iteration{distance}; {remedy}",
            describe(earlier.op),
            describe(later.op)
        ))
    }

    fn suggest_ivdep(&self) -> String {
        format!(
            "'ivdep' on {} would allow it, if its iterations are independent",
            self.carrier.describe()
        )
    }

    /// A case in which the two meet, and the one of the later iteration comes to run first.
    fn reversed_case(
        &self,
        problem: &mut DependenceProblem<'c>,
        earlier: Op<'c>,
        later: Op<'c>,
    ) -> Option<Case<Unknown<'c>>> {
        if problem.pins(self.carrier.iv()) {
            return None;
        }
        let ScheduleOrder { keys, reverses_ties } = (self.new_order)(earlier, later);
        let lead = problem.constraints.gap(&AffineExpr::symbol(self.carrier.iv()));
        let mut tied = Vec::from_iter(
            [Some(scaled(&lead, 1, -1)), self.window.map(|window| scaled(&lead, -1, window - 1))]
                .into_iter()
                .flatten(),
        );
        for key in &keys {
            let gap = problem.constraints.gap(key);
            let case = [&tied[..], &[scaled(&gap, -1, -1)]].concat();
            if problem.allows(&case) {
                return Some(case);
            }
            tied.extend(equal_to(&gap, 0));
        }
        (reverses_ties && problem.allows(&tied)).then_some(tied)
    }

    /// How many iterations apart the two are along each loop, if the subscripts fix that for any.
    fn distance(
        &self,
        problem: &mut DependenceProblem<'c>,
        case: &Case<Unknown<'c>>,
        [earlier, later]: [&MemoryAccess<'c>; 2],
    ) -> Option<String> {
        let is_affine = |expr: &AffineExpr<'c>| {
            expr.symbols().all(|symbol| {
                problem.constraints.is_fixed(symbol)
                    || symbol.definition().is_none() && symbol.position() == 0
            })
        };
        if !problem.is_complete
            || problem.has_unknown_shift
            || !problem.subscripts.iter().flatten().all(is_affine)
        {
            return None;
        }
        let keys = [
            vec![AffineExpr::symbol(self.carrier.iv())],
            (self.new_order)(earlier.op, later.op).keys,
        ]
        .concat();
        let along = |key: &AffineExpr<'c>| {
            let gap = problem.constraints.gap(key);
            let relaxed = System { choices: Vec::new(), ..problem.constraints.system.clone() };
            let allows = |more: &[_]| relaxed.allows(&[case, more].concat());
            let is_only = |value: &i64| {
                !allows(&[scaled(&gap, 1, -value - 1)]) && !allows(&[scaled(&gap, -1, value - 1)])
            };
            let nearest = (0..=MAX_DISTANCE)
                .flat_map(|value| [value, -value])
                .find(|value| allows(&equal_to(&gap, *value)));
            nearest.filter(is_only).map_or("*".to_owned(), |value| value.to_string())
        };
        Some(Vec::from_iter(keys.iter().map(along)).join(", "))
    }
}

const NO_REMEDY: &str = "neither 'ivdep' nor 'reassociate' would allow it";

/// `a[i] = a[i] + x`, or the like. Those with one operator commute.
pub struct Update<'c> {
    pub step: Op<'c>,
    operator: Operator,
}

impl<'c> Update<'c> {
    /// The one of which `access` is the load or the store.
    pub fn of(access: Op<'c>) -> Option<Self> {
        let only_user = |value: Value<'c>| {
            Some(value.uses()).filter(|uses| uses.len() == 1).map(|uses| uses[0])
        };
        let step = match access.name() {
            "memref.load" | "vector.load" => only_user(access.result(0))?.user,
            "memref.store" | "vector.store" => access.operand(0).definition()?,
            _ => return None,
        };
        let operator =
            applied_by(step).filter(|_| matches!(step.dialect(), "arith" | "math"))?.operator;
        let store = only_user(step.result(0))
            .filter(|each| each.index == 0)
            .and_then(|each| element_access(each.user))
            .filter(|access| access.op.name().ends_with(".store"))?;
        let positions = match step.name() {
            "math.fma" => 2..3,
            name if name.contains("sub") => 0..1,
            _ => 0..2,
        };
        let is_twin = |load: &MemoryAccess<'c>| {
            load.op.name().ends_with(".load")
                && load.has_base_of(&store)
                && load.affine_subscripts().is_some()
                && load.affine_subscripts() == store.affine_subscripts()
        };
        let load = positions
            .filter_map(|position| {
                only_user(step.operand(position))
                    .and(element_access(step.operand(position).definition()?))
            })
            .find(is_twin)?
            .op;
        let mut between =
            std::iter::successors(load.next(), |op| op.next()).take_while(|op| *op != store.op);
        let is_whole = load.block() == store.op.block()
            && between.all(|op| {
                op.regions().is_empty() && (op.is_effect_free() || op.name().ends_with(".load"))
            });
        (is_whole && [load, store.op].contains(&access)).then_some(Self { step, operator })
    }
}

/// Whether the `steps` of a reduction may run in another order. If so, none may count on not overflowing.
pub fn permit(steps: &[Op<'_>], may_reassociate: bool) -> bool {
    let compares_floats = |op: &Op| op.is("arith.cmpf") && !may_reassociate;
    let is_free = |op: &Op| {
        op.allows(FastMath::REASSOCIATE)
            || !rounds(*op) && !compares_floats(op) && op.dialect() != "complex"
    };
    let is_permitted = steps
        .iter()
        .flat_map(|op| if is_call(*op) { reachable(*op) } else { vec![*op] })
        .all(|op| is_free(&op));
    steps
        .iter()
        .filter(|op| {
            is_permitted && op.results().iter().all(|result| result.ty().integer_width().is_some())
        })
        .for_each(|op| op.remove_attribute("overflowFlags"));
    is_permitted
}

/// How the carried value at `position` accumulates, provided that its order may change.
pub fn reorderable(the_loop: For<'_>, position: usize) -> Verdict<Accumulation> {
    let carried = &the_loop.as_loop().carried()[position];
    let at = the_loop.yielded()[position]
        .definition()
        .map_or(String::new(), |op| format!(", made{},", line_of(op.location())));
    let accumulation = reduction::of_carried(the_loop.as_loop(), carried)
        .ok_or(format!("each iteration of {} needs a value{at} from the one before, and that is no reduction; {NO_REMEDY}", the_loop.describe()))?;
    let route =
        Slice::forward(&[carried.incoming], the_loop.op).route_to([the_loop.yielded()[position]]);
    match permit(&route, LoopAttr::Reassociate.is_on(the_loop.op)) {
        true => Ok(accumulation),
        false => {
            let step = route
                .iter()
                .find(|op| rounds(**op))
                .or(route.first())
                .map_or(String::new(), |op| format!(" ({}{})", op.name(), line_of(op.location())));
            Err(format!(
                "it would reorder a floating-point reduction{step} and so change the result; 'reassociate' on {} would allow it",
                the_loop.describe()
            ))
        }
    }
}
