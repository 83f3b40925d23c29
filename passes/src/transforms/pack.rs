//! Packing, for `hint.pack`: copies what one iteration uses of a memref into a dense buffer.
//!
//! ```text
//! for j in 0..n                  for j in 0..n
//!   for i in 0..m                  for k in 0..p { t[k] = b[k, j] }
//!     for k in 0..p       =>       for i in 0..m
//!       S(b[k, j])                   for k in 0..p { S(t[k]) }
//! ```
//!
//! The buffer has a dimension for each inner loop on which the subscripts depend, in the order of
//! those loops. So it is read from start to end, whatever the layout of the memref.

use std::collections::HashSet;

use pragmata_dialects::prelude::*;

use crate::analysis::accesses::{MemoryAccess, element_access};
use crate::analysis::affine::AffineExpr;
use crate::analysis::alias::{Origin, origin, source_of};
use crate::analysis::constraints::Constraints;
use crate::analysis::dataflow::{inputs, is_invariant, is_speculatable};
use crate::analysis::dependence::{Dependence, DependenceProblem};
use crate::analysis::effects::MemoryEffects;
use crate::analysis::for_loop::For;
use crate::analysis::legality::{NO_REMEDY, Verdict, describe};
use crate::analysis::presburger::difference;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::descriptor::{size, sizes_of};
use crate::rewrite::hoist::hoist;
use crate::rewrite::mapping::IrMapping;
use crate::transforms::utils::bounds::most_trips;
use crate::transforms::utils::nest::Nest;
use crate::transforms::utils::normalize::distance;
use crate::transforms::utils::simplify::look_through_views;
use crate::transforms::utils::temporaries::array;

/// A buffer that holds elements more than once may be so many times as large as its memref, or else
/// have so many elements.
const MAX_REPEATS: i64 = 4;
const FEW_ELEMENTS: i64 = 1 << 16;

/// Accesses with the same subscripts, which share a buffer.
struct PackedGroup<'c> {
    at: For<'c>,
    members: Vec<MemoryAccess<'c>>,
    /// The loops within `at` on which the subscripts depend, outermost first.
    loops: Vec<For<'c>>,
}

fn is_of<'c>(source: Value<'c>, access: &MemoryAccess<'c>) -> bool {
    let is_same_global =
        matches!(origin(source), Origin::Global(_)) && origin(access.base) == origin(source);
    matches!(access.op.opcode(), memref::LoadOp | memref::StoreOp)
        && (is_same_global
            || std::iter::successors(Some(access.memory), |view| source_of(*view))
                .any(|view| view == source))
}

pub fn is_used<'c>(source: Value<'c>, scope: Op<'c>) -> bool {
    scope.walk().into_iter().filter_map(element_access).any(|access| is_of(source, &access))
}

/// Returns the type of each buffer.
pub fn pack<'c>(nest: &mut Nest<'c>, at: For<'c>, source: Value<'c>) -> Verdict<Vec<String>> {
    For::all_in(at.op).into_iter().skip(1).for_each(|inner| _ = inner.normalize());
    let chosen: HashSet<_> = at
        .op
        .walk()
        .into_iter()
        .filter_map(element_access)
        .filter(|access| is_of(source, access))
        .map(|access| access.op)
        .collect();
    look_through_views(at.op);
    let effects = MemoryEffects::of(at.op);
    let is_member = |access: &MemoryAccess<'c>| chosen.contains(&access.op);
    let (members, others): (Vec<_>, Vec<_>) = effects.accesses.iter().cloned().partition(is_member);
    if let Some(op) = effects.unknown_side_effect().filter(|_| !members.is_empty()) {
        return Err(format!(
            "{} has effects that are not known, and may touch the memref; {NO_REMEDY}",
            describe(op)
        ));
    }

    let mut groups: Vec<PackedGroup> = Vec::new();
    for access in &members {
        let loops = loops_behind(access, at)?;
        match groups.iter_mut().find(|group| {
            group.loops == loops
                && group.members[0].has_base_of(access)
                && group.members[0].affine_subscripts() == access.affine_subscripts()
        }) {
            Some(group) => group.members.push(access.clone()),
            None => groups.push(PackedGroup { at, members: vec![access.clone()], loops }),
        }
    }
    for group in &groups {
        let strangers = members
            .iter()
            .filter(|access| !group.members.iter().any(|member| member.op == access.op));
        group.check(
            nest,
            others.iter().chain(strangers).filter(|other| other.writes || group.is_written()),
        )?;
    }
    groups.iter().map(|group| group.copy(nest)).collect()
}

/// The loops within `at` whose counters the address of `access` needs, or the bounds of such a loop.
fn loops_behind<'c>(access: &MemoryAccess<'c>, at: For<'c>) -> Verdict<Vec<For<'c>>> {
    let (mut pending, mut seen) = (
        LoadOrStoreOp::unmasked(access.op).map(|access| access.address()).unwrap_or_default(),
        HashSet::new(),
    );
    while let Some(value) = pending.pop() {
        if value == at.iv() || !value.is_within(at.op) || !seen.insert(value) {
            continue;
        }
        match (value.definition(), For::of(value.block().owner())) {
            (Some(op), _) if is_speculatable(op) => pending.extend(inputs(op)),
            (None, Some(inner)) if inner.iv() == value => pending.extend(inner.bounds()),
            _ => {
                return Err(format!(
                    "where {} reaches is not known at the start of the iteration",
                    describe(access.op)
                ));
            }
        }
    }
    let around = access.op.ancestors().take_while(|op| *op != at.op).filter_map(For::of);
    Ok(Vec::from_iter(around.filter(|inner| seen.contains(&inner.iv())))
        .into_iter()
        .rev()
        .collect())
}

impl<'c> PackedGroup<'c> {
    fn is_written(&self) -> bool {
        self.members.iter().any(|access| access.writes)
    }

    /// Whether `access` runs for each element of the buffer, provided that the `guards` are true.
    fn covers(&self, access: &MemoryAccess<'c>, guards: &mut Vec<For<'c>>) -> bool {
        let mut others = access
            .op
            .ancestors()
            .take_while(|op| *op != self.at.op)
            .filter(|op| self.loops.iter().all(|inner| inner.op != *op));
        others.all(|op| {
            For::of(op).is_some_and(|inner| {
                let is_known = inner.bounds().iter().all(|bound| is_computed(*bound, self.at));
                guards.extend(Some(inner).filter(|_| is_known));
                is_known || !can_be_empty(inner)
            })
        })
    }

    /// The loops that must not be empty for the program to touch every element, if it does.
    fn guards(&self) -> Option<Vec<For<'c>>> {
        let mut witnesses = self.members.iter().filter(|access| access.writes == self.is_written());
        witnesses.find_map(|access| {
            let mut guards = Vec::new();
            self.covers(access, &mut guards).then_some(guards)
        })
    }

    fn in_one_iteration(&self, problem: &mut DependenceProblem<'c>) {
        let gap = problem.constraints.gap(&AffineExpr::symbol(self.at.iv()));
        problem.constraints.system.equalities.push(gap);
    }

    /// Whether two places in the buffer may stand for one element.
    fn repetition(&self, nest: &Nest<'c>, pair: [&MemoryAccess<'c>; 2]) -> Dependence<'c> {
        nest.dependences.test(self.at.op, pair, |problem| {
            self.in_one_iteration(problem);
            self.loops.iter().any(|inner| problem.can_differ(inner.iv()))
        })
    }

    /// Keeps a buffer of `sizes` from dwarfing its memref, as one for `a[i + k]` or for a triangle can.
    fn bound(&self, nest: &mut Nest<'c>, sizes: &[Value<'c>]) -> Verdict<()> {
        let first = &self.members[0];
        if matches!(self.repetition(nest, [first, first]), Dependence::Independent) {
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
        let b = Builder::before(nest.frame);
        let most = b.multiply(b.product(&sizes_of(b, first.base)), b.index(MAX_REPEATS));
        match (b.product(sizes), most) {
            (count, _) if count.constant().is_some_and(|count| count <= FEW_ELEMENTS) => {}
            (count, most) if let Some((count, most)) = count.constant().zip(most.constant()) => {
                return if count <= most { Ok(()) } else { Err(too_large) };
            }
            (count, most) => {
                let most = b.binary(arith::MaxSIOp, most, b.index(FEW_ELEMENTS));
                nest.conditions.push(b.compare(count, CmpI::Sle, most));
            }
        }
        Ok(())
    }

    fn check<'a>(
        &self,
        nest: &mut Nest<'c>,
        rivals: impl Iterator<Item = &'a MemoryAccess<'c>>,
    ) -> Verdict<()>
    where
        'c: 'a,
    {
        let (first, at) = (&self.members[0], self.at);
        let mut relations = Vec::new();
        for rival in rivals {
            let meets = |member| {
                nest.dependences.test(at.op, [member, rival], |problem| {
                    self.in_one_iteration(problem);
                    problem.allows(&[])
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
                Dependence::Independent => {}
                Dependence::NeedsCheck(check) => nest.require_checks([check]),
                Dependence::MayDepend => {
                    return Err(format!(
                        "{} and {} may touch one element within an iteration, and a copy would miss the write; {NO_REMEDY}",
                        describe(one),
                        describe(other)
                    ));
                }
            }
        }
        first.affine_subscripts().map(drop).ok_or("its subscripts are too large".to_owned())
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
                let bounds = inner.bounds();
                let [from, to] = bounds.iter().all(|bound| is_computed(*bound, at)).then(|| {
                    bounds.map(|bound| {
                        IrMapping::default().rematerialize(head, bound, &|op| at.op.contains(op))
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
        self.for_each_element(head, guards.as_deref(), |b, address, slot| {
            b.store(b.located(first.location()).load(address[0], &address[1..]), buffer, slot)
        });
        if let Some(store) = self.members.iter().find(|access| access.writes) {
            let end = Builder::before(at.body().terminator()).located(head.location);
            self.for_each_element(end, guards.as_deref(), |b, address, slot| {
                b.located(store.op.location()).store(
                    b.load(buffer, slot),
                    address[0],
                    &address[1..],
                )
            });
        }
        for MemoryAccess { op, .. } in &self.members {
            let slot = self
                .loops
                .iter()
                .map(|inner| Builder::before(*op).subtract(inner.iv(), inner.lower_bound()));
            op.cast::<LoadOrStoreOp>().set_address(buffer, &Vec::from_iter(slot));
            op.set_location(op.location().without_marks());
        }
        Ok(buffer.ty().to_string())
    }

    /// Builds loops over the buffer, where `visit` gets the memref with its subscripts, and those of
    /// the buffer. Without `guards`, the elements that the memref lacks are left out.
    fn for_each_element(
        &self,
        b: Builder<'c>,
        guards: Option<&[For<'c>]>,
        visit: impl FnOnce(Builder<'c>, &[Value<'c>], &[Value<'c>]),
    ) {
        let mut mapping = IrMapping::default();
        let is_inner = |op: Op<'c>| self.at.op.contains(op);
        let runs = guards.into_iter().flatten().map(|inner| {
            let [from, to] = inner.bounds().map(|bound| mapping.rematerialize(b, bound, &is_inner));
            b.compare(from, CmpI::Slt, to)
        });
        let runs = b.all(Vec::from_iter(runs));
        b.when(runs, |b| {
            let (mut stack, mut slot) = (LoopNestBuilder::new(b, &[]), Vec::new());
            for inner in &self.loops {
                let [from, to] = inner
                    .bounds()
                    .map(|bound| mapping.rematerialize(stack.inside, bound, &is_inner));
                let iv = stack.open_range(from, to);
                mapping.set(inner.iv(), iv);
                slot.push(stack.inside.subtract(iv, from));
            }
            let (b, access) = (
                stack.inside,
                LoadOrStoreOp::unmasked(self.members[0].op).expect("a load or a store"),
            );
            let address = Vec::from_iter(
                access.address().into_iter().map(|part| mapping.rematerialize(b, part, &is_inner)),
            );
            let checks = address[1..].iter().enumerate().filter(|_| guards.is_none());
            let exists = b.all(checks.map(|(dimension, index)| {
                b.compare(*index, CmpI::Ult, size(b, address[0], dimension))
            }));
            b.when(exists, |b| visit(b, &address, &slot));
            stack.close(&[]);
        });
    }
}

/// Whether `value` can be computed at the start of an iteration of `at`.
fn is_computed<'c>(value: Value<'c>, at: For<'c>) -> bool {
    value == at.iv()
        || !value.is_within(at.op)
        || value.definition().is_some_and(|op| {
            is_speculatable(op) && inputs(op).into_iter().all(|input| is_computed(input, at))
        })
}

fn can_be_empty(the_loop: For<'_>) -> bool {
    let mut constraints = Constraints::new(the_loop.op);
    let [from, to] = the_loop.bounds().map(|bound| constraints.sum(&AffineExpr::of(bound), 0));
    constraints.system.allows(&[difference(&from, &to)])
}
