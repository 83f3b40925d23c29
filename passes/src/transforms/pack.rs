//! `hint.pack`: copies what one iteration uses of a memref into a dense buffer.
//!
//! The buffer has a dimension for each inner loop on which the subscripts depend, in the order of
//! those loops. So it is read from start to end, whatever the layout of the memref.

use std::collections::HashSet;

use pragmata_dialects::ir::{LocationExt, Op, TypeExt, Value};

use super::bounds::most_trips;
use super::counted::{For, distance};
use super::legality::{Effects, describe};
use super::nest::{Nest, Verdict};
use super::temporaries::{array, sizes_of};
use super::tidy::look_through_views;
use crate::analysis::accesses::{Touch, of_element};
use crate::analysis::affine::Linear;
use crate::analysis::alias::{Access, Origin, origin, source_of};
use crate::analysis::constraints::Facts;
use crate::analysis::dataflow::{inputs, is_invariant, may_run_anywhere};
use crate::analysis::dependence::{Question, Relation};
use crate::analysis::presburger::difference;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::builder::loops::LoopStack;
use crate::rewrite::mapping::Mapping;
use crate::rewrite::memref::size;
use crate::rewrite::motion::hoist;

/// A buffer that holds elements more than once may be so many times as large as its memref, or else
/// have so many elements.
const MAX_REPEATS: i64 = 4;
const FEW_ELEMENTS: i64 = 1 << 16;

/// Accesses with the same subscripts, which share a buffer.
struct Parcel<'c> {
    at: For<'c>,
    members: Vec<Touch<'c>>,
    /// The loops within `at` on which the subscripts depend, outermost first.
    loops: Vec<For<'c>>,
}

fn is_of<'c>(source: Value<'c>, touch: &Touch<'c>) -> bool {
    let is_same_global =
        matches!(origin(source), Origin::Global(_)) && origin(touch.base) == origin(source);
    matches!(touch.op.name(), "memref.load" | "memref.store")
        && (is_same_global
            || std::iter::successors(Some(touch.memory), |view| source_of(*view))
                .any(|view| view == source))
}

pub fn is_used<'c>(source: Value<'c>, scope: Op<'c>) -> bool {
    scope.walk().into_iter().filter_map(of_element).any(|touch| is_of(source, &touch))
}

/// Returns the type of each buffer.
pub fn pack<'c>(nest: &mut Nest<'c>, at: For<'c>, source: Value<'c>) -> Verdict<Vec<String>> {
    For::all_in(at.op).into_iter().skip(1).for_each(|inner| _ = inner.normalize());
    let chosen: HashSet<_> = at
        .op
        .walk()
        .into_iter()
        .filter_map(of_element)
        .filter(|touch| is_of(source, touch))
        .map(|touch| touch.op)
        .collect();
    look_through_views(at.op);
    let effects = Effects::of(at.op);
    let is_member = |touch: &Touch<'c>| chosen.contains(&touch.op);
    let (members, others): (Vec<_>, Vec<_>) = effects.touches.iter().cloned().partition(is_member);
    if let Some(op) = effects.meddler().filter(|_| !members.is_empty()) {
        return Err(format!(
            "{} has effects that are not known, and may touch the memref; neither 'ivdep' nor 'reassociate' would allow it",
            describe(op)
        ));
    }

    let mut parcels: Vec<Parcel> = Vec::new();
    for touch in &members {
        let loops = loops_behind(touch, at)?;
        match parcels.iter_mut().find(|parcel| {
            parcel.loops == loops
                && parcel.members[0].has_base_of(touch)
                && parcel.members[0].place() == touch.place()
        }) {
            Some(parcel) => parcel.members.push(touch.clone()),
            None => parcels.push(Parcel { at, members: vec![touch.clone()], loops }),
        }
    }
    for parcel in &parcels {
        let strangers = members
            .iter()
            .filter(|touch| !parcel.members.iter().any(|member| member.op == touch.op));
        parcel.check(
            nest,
            others.iter().chain(strangers).filter(|other| other.writes || parcel.is_written()),
        )?;
    }
    parcels.iter().map(|parcel| parcel.copy(nest)).collect()
}

/// The loops within `at` whose counters the address of `touch` needs, or the bounds of such a loop.
fn loops_behind<'c>(touch: &Touch<'c>, at: For<'c>) -> Verdict<Vec<For<'c>>> {
    let (mut pending, mut seen) =
        (Access::of(touch.op).map(|access| access.address()).unwrap_or_default(), HashSet::new());
    while let Some(value) = pending.pop() {
        if value == at.counter() || !value.is_within(at.op) || !seen.insert(value) {
            continue;
        }
        match (value.definition(), For::of(value.block().owner())) {
            (Some(op), _) if may_run_anywhere(op) => pending.extend(inputs(op)),
            (None, Some(inner)) if inner.counter() == value => {
                pending.extend([inner.from(), inner.to()])
            }
            _ => {
                return Err(format!(
                    "where {} reaches is not known at the start of the iteration",
                    describe(touch.op)
                ));
            }
        }
    }
    let around = touch.op.ancestors().take_while(|op| *op != at.op).filter_map(For::of);
    Ok(Vec::from_iter(around.filter(|inner| seen.contains(&inner.counter())))
        .into_iter()
        .rev()
        .collect())
}

impl<'c> Parcel<'c> {
    fn is_written(&self) -> bool {
        self.members.iter().any(|touch| touch.writes)
    }

    /// Whether `touch` runs for each element of the buffer, provided that the `guards` are true.
    fn covers(&self, touch: &Touch<'c>, guards: &mut Vec<For<'c>>) -> bool {
        let mut others = touch
            .op
            .ancestors()
            .take_while(|op| *op != self.at.op)
            .filter(|op| !self.loops.contains(&For { op: *op }));
        others.all(|op| {
            For::of(op).is_some_and(|inner| {
                let is_known =
                    [inner.from(), inner.to()].iter().all(|bound| is_computed(*bound, self.at));
                guards.extend(Some(inner).filter(|_| is_known));
                is_known || !can_be_empty(inner)
            })
        })
    }

    /// The loops that must not be empty for the program to touch every element, if it does.
    fn guards(&self) -> Option<Vec<For<'c>>> {
        let mut witnesses = self.members.iter().filter(|touch| touch.writes == self.is_written());
        witnesses.find_map(|touch| {
            let mut guards = Vec::new();
            self.covers(touch, &mut guards).then_some(guards)
        })
    }

    fn in_one_iteration(&self, question: &mut Question<'c>) {
        let gap = question.facts.gap(&Linear::atom(self.at.counter()));
        question.facts.system.equalities.push(gap);
    }

    /// Whether two places in the buffer may stand for one element.
    fn repetition(&self, nest: &Nest<'c>, pair: [&Touch<'c>; 2]) -> Relation<'c> {
        nest.relate(self.at.op, pair, |question| {
            self.in_one_iteration(question);
            self.loops.iter().any(|inner| question.can_differ(inner.counter()))
        })
    }

    /// Keeps a buffer of `sizes` from dwarfing its memref, as one for `a[i + k]` or for a triangle can.
    fn bound(&self, nest: &mut Nest<'c>, sizes: &[Value<'c>]) -> Verdict<()> {
        let first = &self.members[0];
        if matches!(self.repetition(nest, [first, first]), Relation::Apart) {
            return Ok(());
        }
        let too_large = format!(
            "its buffer would hold elements many times over, and be more than {MAX_REPEATS} times as large as the memref; split the loops within it"
        );
        let needed = [sizes, &[first.base]].concat();
        if !needed.iter().all(|value| is_invariant(*value, nest.frame))
            || !first.base.ty().is_strided()
        {
            return Err(too_large);
        }
        needed.into_iter().for_each(|value| hoist(value, nest.frame));
        let place = Builder::before(nest.frame);
        let most =
            place.multiply(place.product(&sizes_of(place, first.base)), place.index(MAX_REPEATS));
        match (place.product(sizes), most) {
            (count, _) if count.constant().is_some_and(|count| count <= FEW_ELEMENTS) => {}
            (count, most) if let Some((count, most)) = count.constant().zip(most.constant()) => {
                return if count <= most { Ok(()) } else { Err(too_large) };
            }
            (count, most) => {
                let most = place.binary("arith.maxsi", most, place.index(FEW_ELEMENTS));
                nest.require(place.compare(count, Compare::LessOrEqual, most));
            }
        }
        Ok(())
    }

    fn check<'a>(
        &self,
        nest: &mut Nest<'c>,
        rivals: impl Iterator<Item = &'a Touch<'c>>,
    ) -> Verdict<()>
    where
        'c: 'a,
    {
        let (first, at) = (&self.members[0], self.at);
        let mut relations = Vec::new();
        for rival in rivals {
            let meets = |member| {
                nest.relate(at.op, [member, rival], |question| {
                    self.in_one_iteration(question);
                    question.allows(&[])
                })
            };
            relations
                .extend(self.members.iter().map(|member| (meets(member), member.op, rival.op)));
        }
        if self.is_written() {
            self.guards().ok_or(
                "it writes only some of the elements, so the buffer could not be copied back",
            )?;
            for member in &self.members {
                relations.extend(
                    self.members
                        .iter()
                        .map(|other| (self.repetition(nest, [member, other]), member.op, other.op)),
                );
            }
        }
        for (relation, one, other) in relations {
            match relation {
                Relation::Apart => {}
                Relation::Doubtful(doubt) => nest.assume([doubt]),
                Relation::MayMeet => {
                    return Err(format!(
                        "{} and {} may touch one element within an iteration, and a copy would miss the write; neither 'ivdep' nor 'reassociate' would allow it",
                        describe(one),
                        describe(other)
                    ));
                }
            }
        }
        first.place().map(drop).ok_or("its subscripts are too large".to_owned())
    }

    fn copy(&self, nest: &mut Nest<'c>) -> Verdict<String> {
        let (at, first) = (self.at, self.members[0].op);
        let scopes = Vec::from_iter(
            std::iter::once(at.op).chain(at.op.ancestors().take_while(|op| *op != nest.frame)),
        );
        // Finding these may move operations out of the body, so its start is looked for after.
        let limit =
            |inner: &For<'c>| scopes.iter().rev().find_map(|scope| most_trips(*inner, *scope));
        let limits = Vec::from_iter(self.loops.iter().map(limit));
        let head = Builder::at_start(at.body(), first.location().without_marks());
        let extent = |(inner, limit): (&For<'c>, Option<Value<'c>>)| {
            limit.or_else(|| {
                let bounds = [inner.from(), inner.to()];
                let [from, to] = bounds.iter().all(|bound| is_computed(*bound, at)).then(|| {
                    bounds.map(|bound| {
                        Mapping::default().remake(head, bound, &|op| at.op.contains(op))
                    })
                })?;
                Some(distance(head, from, to))
            })
        };
        let sizes = self
            .loops
            .iter()
            .zip(limits)
            .map(extent)
            .collect::<Option<Vec<_>>>()
            .ok_or("the lengths of its inner loops have no known limit")?;
        self.bound(nest, &sizes)?;
        let buffer = array(head, self.members[0].memory.ty().element_or_self(), &sizes);
        let guards = self.guards();
        self.sweep(head, guards.as_deref(), |place, address, slot| {
            place.store(
                place.located(first.location()).load(address[0], &address[1..]),
                buffer,
                slot,
            )
        });
        if let Some(store) = self.members.iter().find(|touch| touch.writes) {
            let end = Builder::before(at.body().terminator()).located(head.location);
            self.sweep(end, guards.as_deref(), |place, address, slot| {
                place.located(store.op.location()).store(
                    place.load(buffer, slot),
                    address[0],
                    &address[1..],
                )
            });
        }
        for Touch { op, writes, .. } in &self.members {
            let slot = self
                .loops
                .iter()
                .map(|inner| Builder::before(*op).subtract(inner.counter(), inner.from()));
            op.set_operands(&Vec::from_iter(
                writes.then(|| op.operand(0)).into_iter().chain([buffer]).chain(slot),
            ));
            op.set_location(op.location().without_marks());
        }
        Ok(buffer.ty().to_string())
    }

    /// Builds loops over the buffer, where `visit` gets the memref with its subscripts, and those of
    /// the buffer. Without `guards`, the elements that the memref lacks are left out.
    fn sweep(
        &self,
        place: Builder<'c>,
        guards: Option<&[For<'c>]>,
        visit: impl FnOnce(Builder<'c>, &[Value<'c>], &[Value<'c>]),
    ) {
        let mut mapping = Mapping::default();
        let is_inner = |op: Op<'c>| self.at.op.contains(op);
        let runs = guards.into_iter().flatten().map(|inner| {
            let [from, to] =
                [inner.from(), inner.to()].map(|bound| mapping.remake(place, bound, &is_inner));
            place.compare(from, Compare::Less, to)
        });
        let runs = place.all(Vec::from_iter(runs));
        place.when(runs, |place| {
            let (mut stack, mut slot) = (LoopStack::new(place, &[]), Vec::new());
            for inner in &self.loops {
                let [from, to] = [inner.from(), inner.to()]
                    .map(|bound| mapping.remake(stack.inside, bound, &is_inner));
                let counter = stack.open_range(from, to);
                mapping.set(inner.counter(), counter);
                slot.push(stack.inside.subtract(counter, from));
            }
            let (place, access) =
                (stack.inside, Access::of(self.members[0].op).expect("a load or a store"));
            let address = Vec::from_iter(
                access.address().into_iter().map(|part| mapping.remake(place, part, &is_inner)),
            );
            let checks = address[1..].iter().enumerate().filter(|_| guards.is_none());
            let exists = place.all(checks.map(|(dimension, index)| {
                place.compare(*index, Compare::UnsignedLess, size(place, address[0], dimension))
            }));
            place.when(exists, |place| visit(place, &address, &slot));
            stack.close(&[]);
        });
    }
}

/// Whether `value` can be computed at the start of an iteration of `at`.
fn is_computed<'c>(value: Value<'c>, at: For<'c>) -> bool {
    value == at.counter()
        || !value.is_within(at.op)
        || value.definition().is_some_and(|op| {
            may_run_anywhere(op) && inputs(op).into_iter().all(|input| is_computed(input, at))
        })
}

fn can_be_empty(the_loop: For<'_>) -> bool {
    let mut facts = Facts::new(the_loop.op);
    let [from, to] = [the_loop.from(), the_loop.to()].map(|bound| facts.sum(&Linear::of(bound), 0));
    facts.system.allows(&[difference(&from, &to)])
}
