//! Whether two iterations of a loop touch the same memory, one of them writing.
//!
//! The answer is exact for linear subscripts and bounds, with any number of unknown sizes, and
//! for `row * n + column` where the column is known to lie within `n`. All else may be anything.

use melior::ir::TypeLike;
use pragmata_dialects::ir::{Op, TypeExt, Value};

use super::footprint::{Touch, touches};
use super::linear::{Linear, Range};
use super::loops::Loop;
use super::memory::{are_disjoint, root};
use super::presburger::{Sum, System};

/// Why the iterations of a loop cannot be shown to be independent.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle<'c> {
    UnknownEffects(Op<'c>),
    Conflict { write: Op<'c>, other: Op<'c> },
}

/// Shows the iterations independent, provided that none of the pairs of memrefs returned overlap.
/// Carried values are not looked at.
pub fn prove_independent(the_loop: Loop<'_>) -> Result<Vec<[Value<'_>; 2]>, Obstacle<'_>> {
    let all = touches(the_loop.op).map_err(Obstacle::UnknownEffects)?;
    let mut doubts = Vec::new();
    for (write, other) in pairs(&all) {
        let roots = [root(write.base), root(other.base)];
        let can_test = |memory: &Value| {
            let is_reachable =
                memory.block().owner().contains(the_loop.op) && !memory.is_within(the_loop.op);
            is_reachable && memory.ty().is_strided() && !memory.ty().element_or_self().is_mem_ref()
        };
        if roots[0] != roots[1] && are_disjoint(roots[0], roots[1]) {
            continue;
        } else if roots[0] != roots[1] && [write.base, other.base].iter().all(can_test) {
            let doubt = [write.base, other.base];
            if !doubts.contains(&doubt) && !doubts.contains(&[other.base, write.base]) {
                doubts.push(doubt);
            }
        } else if Question::new(the_loop, write, other).is_none_or(|question| question.has_answer())
        {
            return Err(Obstacle::Conflict { write: write.op, other: other.op });
        }
    }
    Ok(doubts)
}

/// A write and another access among `touches` that certainly meet in two iterations, unless the
/// loops have very few trips.
pub fn find_race<'c>(the_loop: Loop<'c>, touches: &[Touch<'c>]) -> Option<(Op<'c>, Op<'c>)> {
    let always_runs = |touch: &Touch| {
        let mut between = touch.op.ancestors().take_while(|op| *op != the_loop.op);
        between
            .all(|op| Loop::of(op).is_some_and(|inner| !inner.is_while()) && op.blocks().len() == 1)
            && the_loop.op.blocks().len() == 1
            && !touch.op.is("memref.atomic_rmw")
    };
    let certain = Vec::from_iter(touches.iter().filter(|touch| always_runs(touch)).cloned());
    let races = |(write, other): &(&Touch<'c>, &Touch<'c>)| {
        Question::new(the_loop, write, other)
            .and_then(Question::made_certain)
            .is_some_and(|q| q.has_answer())
    };
    pairs(&certain).find(races).map(|(write, other)| (write.op, other.op))
}

/// Each write with each access that does not commute with it, itself included.
fn pairs<'a, 'c>(all: &'a [Touch<'c>]) -> impl Iterator<Item = (&'a Touch<'c>, &'a Touch<'c>)> {
    let writes = all.iter().enumerate().filter(|(_, touch)| touch.writes);
    writes.flat_map(move |(index, write)| {
        let others =
            all.iter().enumerate().filter(move |(at, other)| !other.writes || *at >= index);
        let matters = move |other: &&Touch| write.atomic.is_none() || write.atomic != other.atomic;
        others.map(|(_, other)| other).filter(matters).map(move |other| (write, other))
    })
}

/// An unknown of a question.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Unknown<'c> {
    /// A value from outside the loop, the same in both iterations.
    Fixed(Value<'c>),
    /// A value as iteration 0 or 1 has it.
    Varying(Value<'c>, usize),
    /// How many steps a counter has taken in iteration 0 or 1.
    Steps(Value<'c>, usize),
}

/// Can two different iterations make two accesses at one address?
struct Question<'c> {
    the_loop: Loop<'c>,
    /// For each dimension, the subscript of each access.
    subscripts: Vec<[Linear<'c>; 2]>,
    /// Whether every dimension is among them.
    is_complete: bool,
    system: System<Unknown<'c>>,
    /// The counters whose ranges are in the system.
    bounded: Vec<(Value<'c>, usize)>,
}

impl<'c> Question<'c> {
    /// `None` if the two do not name elements of one memref.
    fn new(the_loop: Loop<'c>, first: &Touch<'c>, second: &Touch<'c>) -> Option<Self> {
        if first.base != second.base
            || first.base.is_within(the_loop.op)
                && first.base.defined_by("memref.get_global").is_none()
        {
            return None;
        }
        let dimensions = first.subscripts.clone()?.into_iter().zip(second.subscripts.clone()?);
        let known = Vec::from_iter(dimensions.map(|(first, second)| Some([first?, second?])));
        let is_complete = known.iter().all(Option::is_some);
        let mut question = Self {
            the_loop,
            subscripts: Vec::new(),
            is_complete,
            system: System::new(),
            bounded: Vec::new(),
        };
        for pair in known.into_iter().flatten() {
            let parts = question.delinearize(&pair).map_or(vec![pair], Vec::from);
            question.subscripts.extend(parts);
        }
        for [first, second] in question.subscripts.clone() {
            let (mut terms, constant) = question.sum(&first, 0);
            let (others, other_constant) = question.sum(&second, 1);
            terms.extend(others.into_iter().map(|(unknown, factor)| (unknown, -factor)));
            question.system.equalities.push((terms, constant - other_constant));
        }
        for (iteration, touch) in [first, second].into_iter().enumerate() {
            let around = touch
                .op
                .ancestors()
                .take_while(|op| the_loop.op.contains(*op))
                .filter_map(Loop::of);
            around.flat_map(Loop::counters).for_each(|counter| question.bound(counter, iteration));
        }
        Some(question)
    }

    fn is_fixed(&self, value: Value<'c>) -> bool {
        !value.is_within(self.the_loop.op)
    }

    /// `form` as an iteration has it. The ranges of its counters join the system.
    fn sum(&mut self, form: &Linear<'c>, iteration: usize) -> Sum<Unknown<'c>> {
        let mut terms = Vec::new();
        for (atom, factor) in &form.terms {
            if self.is_fixed(*atom) {
                terms.push((Unknown::Fixed(*atom), *factor));
            } else {
                self.bound(*atom, iteration);
                terms.push((Unknown::Varying(*atom, iteration), *factor));
            }
        }
        (terms, form.constant)
    }

    fn require_at_least(&mut self, greater: &Linear<'c>, lesser: &Linear<'c>, iteration: usize) {
        if let Some(difference) = greater.plus(-1, lesser) {
            let sum = self.sum(&difference, iteration);
            self.system.inequalities.push(sum);
        }
    }

    fn bound(&mut self, counter: Value<'c>, iteration: usize) {
        let Some(range) =
            Range::of(counter).filter(|_| !self.bounded.contains(&(counter, iteration)))
        else {
            return;
        };
        self.bounded.push((counter, iteration));
        let itself = Linear::atom(counter);
        range.least.iter().for_each(|least| self.require_at_least(&itself, least, iteration));
        range.most.iter().for_each(|most| self.require_at_least(most, &itself, iteration));
        if let Some((first, step)) = range.stride
            && let Some(distance) = itself.plus(-1, &first)
        {
            let (mut terms, constant) = self.sum(&distance, iteration);
            terms.push((Unknown::Steps(counter, iteration), -step));
            self.system.equalities.push((terms, constant));
        }
    }

    /// Splits two subscripts of the form `row * n + column` into rows and columns.
    fn delinearize(&self, pair: &[Linear<'c>; 2]) -> Option<[[Linear<'c>; 2]; 2]> {
        let split = |form: &Linear<'c>| {
            form.terms.iter().find_map(|(atom, factor)| {
                let product = atom
                    .defined_by("arith.muli")
                    .filter(|_| *factor == 1 && !self.is_fixed(*atom))?;
                let [length, row] = [0, 1].map(|index| product.operand(index));
                let (length, row) =
                    if self.is_fixed(length) { (length, row) } else { (row, length) };
                let column = form.plus(-1, &Linear::atom(*atom))?;
                (self.is_fixed(length) && self.lies_within(&column, length))
                    .then(|| (length, Linear::of(row), column))
            })
        };
        let (first, second) = (split(&pair[0])?, split(&pair[1])?);
        (first.0 == second.0).then_some([[first.1, second.1], [first.2, second.2]])
    }

    /// Whether `0 <= column < length` always holds.
    fn lies_within(&self, column: &Linear<'c>, length: Value<'c>) -> bool {
        let can_reach = |greater: &Linear<'c>, lesser: &Linear<'c>| {
            let mut trial = Self {
                subscripts: Vec::new(),
                system: System::new(),
                bounded: Vec::new(),
                ..*self
            };
            trial.require_at_least(greater, lesser, 0);
            trial.system.has_solution()
        };
        !can_reach(&Linear::constant(-1), column) && !can_reach(column, &Linear::of(length))
    }

    /// Narrows the question so that an answer cannot be owed to sizes that we do not know.
    fn made_certain(mut self) -> Option<Self> {
        let is_counter =
            |atom: Value<'c>| Range::of(atom).is_some_and(|range| range.stride.is_some());
        let starts_anywhere = |atom: Value<'c>| {
            self.is_fixed(atom)
                || Range::of(atom)
                    .and_then(|r| r.stride)
                    .is_none_or(|(first, _)| !first.terms.is_empty())
        };
        let mut is_mixed = false;
        for [first, second] in &self.subscripts {
            let atoms = || first.atoms().chain(second.atoms());
            if atoms().any(|atom| !self.is_fixed(atom) && !is_counter(atom))
                || atoms().any(|atom| {
                    starts_anywhere(atom) && first.coefficient(atom) != second.coefficient(atom)
                })
            {
                return None;
            }
            is_mixed |= [first, second]
                .iter()
                .any(|form| form.atoms().filter(|a| !self.is_fixed(*a)).count() > 1);
        }
        // In `a[4 * i + j]`, the unknown bound on j may well be 4.
        let window = if is_mixed { 1 } else { 15 };
        for (counter, iteration) in self.bounded.clone() {
            let range = Range::of(counter)?;
            let bounds = || range.least.iter().chain(&range.most);
            if bounds()
                .flat_map(Linear::atoms)
                .any(|atom| !self.is_fixed(atom) && !is_counter(atom))
            {
                return None;
            }
            if bounds().any(|bound| !bound.terms.is_empty()) || range.most.is_empty() {
                self.system
                    .inequalities
                    .push((vec![(Unknown::Steps(counter, iteration), -1)], window));
            }
        }
        self.is_complete.then_some(self)
    }

    fn has_answer(&self) -> bool {
        let differs = |counter: Value<'c>, later: usize| {
            let mut system = self.system.clone();
            let terms = vec![
                (Unknown::Varying(counter, later), 1),
                (Unknown::Varying(counter, 1 - later), -1),
            ];
            system.inequalities.push((terms, -1));
            system.has_solution()
        };
        // The commonest case needs no solver: both accesses have the counter alone as a subscript.
        let is_pinned = |counter: &Value<'c>| {
            let pins = |form: &Linear<'c>| {
                form.atoms().filter(|atom| !self.is_fixed(*atom)).eq([*counter])
            };
            self.subscripts.iter().any(|[first, second]| first == second && pins(first))
        };
        let mut free = self.the_loop.counters().into_iter().filter(|counter| !is_pinned(counter));
        free.any(|counter| differs(counter, 0) || differs(counter, 1))
    }
}
