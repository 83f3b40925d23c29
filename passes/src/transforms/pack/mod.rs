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

mod copying;

use std::collections::HashSet;

use pragmata_dialects::prelude::*;

use crate::analysis::accesses::{MemoryAccess, element_accesses};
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
use crate::transforms::utils::bounds::max_trips;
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
    let mut views = std::iter::successors(Some(access.memory), |view| source_of(*view));
    matches!(access.op.opcode(), memref::LoadOp | memref::StoreOp)
        && (is_same_global || views.any(|view| view == source))
}

pub fn is_used<'c>(source: Value<'c>, scope: Op<'c>) -> bool {
    element_accesses(scope).any(|access| is_of(source, &access))
}

/// The one user of `load`, if that multiplies it by a factor which is invariant in `scope`. The buffer then
/// holds the products, as BLAS's holds `alpha * a`.
pub fn scaling_of<'c>(load: Op<'c>, scope: Op<'c>) -> Option<Op<'c>> {
    let [Use { user, index }] = load.results().pop()?.uses()[..] else { return None };
    let factors = user.dyn_cast::<arith::MulFOp>().map(|it| [it.lhs(), it.rhs()])?;
    is_invariant(factors[1 - index], scope).then_some(user)
}

/// Returns a description of each buffer.
pub fn pack<'c>(nest: &mut Nest<'c>, at: For<'c>, source: Value<'c>) -> Verdict<Vec<String>> {
    For::all_in(at.op).into_iter().skip(1).for_each(|inner| _ = inner.normalize());
    let chosen = element_accesses(at.op).filter(|access| is_of(source, access));
    let chosen = HashSet::<_>::from_iter(chosen.map(|access| access.op));
    look_through_views(at.op);
    let effects = MemoryEffects::of(at.op);
    let is_member = |access: &MemoryAccess<'c>| chosen.contains(&access.op);
    let (members, others): (Vec<_>, Vec<_>) = effects.accesses.iter().cloned().partition(is_member);
    if let Some(op) = effects.unknown_side_effect().filter(|_| !members.is_empty()) {
        return Err(format!(
            "{} has effects that are not known, and may touch the array; {NO_REMEDY}",
            describe(op)
        ));
    }

    let mut groups: Vec<PackedGroup> = Vec::new();
    for access in &members {
        let loops = indexing_loops(access, at)?;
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
        let is_outside = |it: &&MemoryAccess| group.members.iter().all(|member| member.op != it.op);
        let others = others.iter().chain(members.iter().filter(is_outside));
        group.check(nest, &Vec::from_iter(others.filter(|it| it.writes || group.is_written())))?;
    }
    groups.iter().map(|group| group.copy(nest)).collect()
}

/// The loops within `at` on whose induction variables the address of `access` depends.
fn indexing_loops<'c>(access: &MemoryAccess<'c>, at: For<'c>) -> Verdict<Vec<For<'c>>> {
    let (mut pending, mut seen) = (access.op.cast::<LoadOrStoreOp>().address(), HashSet::new());
    while let Some(value) = pending.pop() {
        if value == at.iv() || !value.is_within(at.op) || !seen.insert(value) {
            continue;
        }
        match (value.definition(), For::of(value.block().owner())) {
            (Some(op), _) if is_speculatable(op) => pending.extend(inputs(op)),
            (None, Some(inner)) if inner.iv() == value => pending.extend(inner.bounds()),
            _ => {
                let it = describe(access.op);
                return Err(format!(
                    "where {it} reaches is not known at the start of the iteration"
                ));
            }
        }
    }
    let around = access.op.ancestors().take_while(|op| *op != at.op).filter_map(For::of);
    let loops = Vec::from_iter(around.filter(|inner| seen.contains(&inner.iv())));
    Ok(loops.into_iter().rev().collect())
}

impl<'c> PackedGroup<'c> {
    fn is_written(&self) -> bool {
        self.members.iter().any(|access| access.writes)
    }

    /// Whether `access` runs for each element of the buffer, provided that the `guards` are true.
    fn covers(&self, access: &MemoryAccess<'c>, guards: &mut Vec<For<'c>>) -> bool {
        let around = access.op.ancestors().take_while(|op| *op != self.at.op);
        let mut others = around.filter(|op| self.loops.iter().all(|inner| inner.op != *op));
        others.all(|op| {
            For::of(op).is_some_and(|inner| {
                let is_known = inner.bounds().iter().all(|bound| is_available(*bound, self.at));
                guards.extend(Some(inner).filter(|_| is_known));
                is_known || !can_be_empty(inner)
            })
        })
    }

    /// The loops that must not be empty for the program to access every element, if it does.
    fn guards(&self) -> Option<Vec<For<'c>>> {
        let mut candidates =
            self.members.iter().filter(|access| access.writes == self.is_written());
        candidates.find_map(|access| {
            let mut guards = Vec::new();
            self.covers(access, &mut guards).then_some(guards)
        })
    }

    fn in_one_iteration(&self, problem: &mut DependenceProblem<'c>) {
        let gap = problem.constraints.delta(&AffineExpr::symbol(self.at.iv()));
        problem.constraints.system.equalities.push(gap);
    }

    /// Whether two positions in the buffer may hold the same element.
    fn repetition(&self, nest: &Nest<'c>, pair: [&MemoryAccess<'c>; 2]) -> Dependence<'c> {
        nest.dependences.test(self.at.op, pair, |problem| {
            self.in_one_iteration(problem);
            self.loops.iter().any(|inner| problem.can_differ(inner.iv()))
        })
    }

    /// Keeps a buffer of `sizes` from dwarfing its memref, as one for `a[i + k]` or for a triangle can.
    fn limit_size(&self, nest: &mut Nest<'c>, sizes: &[Value<'c>]) -> Verdict<()> {
        let first = &self.members[0];
        if self.repetition(nest, [first, first]) != Dependence::MayDepend {
            return Ok(());
        }
        let too_large = format!(
            "its buffer would hold elements many times over, and be more than {MAX_REPEATS} times as large as the array; split the loops within it"
        );
        let needed = [sizes, &[first.base]].concat();
        if !needed.iter().all(|value| is_invariant(*value, nest.frame))
            || !first.base.ty().is_strided()
        {
            return Err(too_large);
        }
        needed.into_iter().for_each(|value| hoist(value, nest.frame));
        let b = Builder::before(nest.frame);
        let max = b.multiply(b.product(&sizes_of(b, first.base)), b.index(MAX_REPEATS));
        match (b.product(sizes), max) {
            (count, _) if count.constant().is_some_and(|count| count <= FEW_ELEMENTS) => {}
            (count, max) if let Some((count, max)) = count.constant().zip(max.constant()) => {
                return if count <= max { Ok(()) } else { Err(too_large) };
            }
            (count, max) => {
                let max = b.binary(arith::MaxSIOp, max, b.index(FEW_ELEMENTS));
                nest.conditions.push(b.compare(count, CmpI::Sle, max));
            }
        }
        Ok(())
    }

    fn check(&self, nest: &mut Nest<'c>, others: &[&MemoryAccess<'c>]) -> Verdict<()> {
        let (first, at) = (&self.members[0], self.at);
        let mut dependences = Vec::new();
        for other in others {
            for member in &self.members {
                let dependence = nest.dependences.test(at.op, [member, other], |problem| {
                    self.in_one_iteration(problem);
                    problem.allows(&[])
                });
                dependences.push((dependence, member.op, other.op));
            }
        }
        if self.is_written() {
            let why = "it writes only some of the elements, so the buffer could not be copied back";
            self.guards().ok_or(why)?;
            for member in &self.members {
                for other in &self.members {
                    dependences.push((self.repetition(nest, [member, other]), member.op, other.op));
                }
            }
        }
        for (dependence, one, other) in dependences {
            match dependence {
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
        let scaling = scaling_of(first, nest.frame).filter(|_| self.members.len() == 1);
        let factors =
            scaling.into_iter().flat_map(Op::operands).filter(|it| it.definition() != Some(first));
        factors.for_each(|factor| hoist(factor, nest.frame));
        let around = at.ancestors().take_while(|op| *op != nest.frame);
        let scopes = Vec::from_iter([at.op].into_iter().chain(around));
        // Finding these may move operations out of the body, so its start is looked for after.
        let limit =
            |inner: &For<'c>| scopes.iter().rev().find_map(|scope| max_trips(*inner, *scope));
        let limits = Vec::from_iter(self.loops.iter().map(limit));
        let head = Builder::at_start(at.body(), first.location().without_marks());
        let at_head =
            |bound| IrMapping::default().rematerialize(head, bound, &|op| at.contains(op));
        let mut sizes = Vec::new();
        for (inner, limit) in self.loops.iter().zip(limits) {
            let [from, to] = inner.bounds();
            let is_known = is_available(from, at) && is_available(to, at);
            let size =
                limit.or_else(|| is_known.then(|| distance(head, at_head(from), at_head(to))));
            sizes.push(size.ok_or("the lengths of its inner loops have no known limit")?);
        }
        self.limit_size(nest, &sizes)?;
        let buffer = array(head, self.members[0].memory.ty().element_or_self(), &sizes);
        let guards = self.guards();
        let fill = self.for_each_element(head, guards.as_deref(), |b, memory, indices, slot| {
            let mut mapping = IrMapping::default();
            let element = b.located(first.location()).load(memory, indices);
            let scaled = scaling.map(|it| {
                mapping.set(first.result(0), element);
                mapping.copy(b, it).result(0)
            });
            b.store(scaled.unwrap_or(element), buffer, slot)
        });
        scaling.inspect(|it| it.replace_with(&first.results()));
        if let Some(store) = self.members.iter().find(|access| access.writes) {
            let end = Builder::before(at.body().terminator()).located(head.location);
            self.for_each_element(end, guards.as_deref(), |b, memory, indices, slot| {
                b.located(store.op.location()).store(b.load(buffer, slot), memory, indices)
            });
        }
        for MemoryAccess { op, .. } in &self.members {
            let b = Builder::before(*op);
            let slot = self.loops.iter().map(|inner| b.subtract(inner.iv(), inner.lower_bound()));
            op.cast::<LoadOrStoreOp>().set_address(buffer, &Vec::from_iter(slot));
            op.set_location(op.location().without_marks());
        }
        copying::tune(nest, &fill);
        let size = |size: Option<i64>| size.map_or("?".to_owned(), |size| size.to_string());
        let sizes = Vec::from_iter(buffer.ty().shape().into_iter().flatten().map(size));
        Ok(format!("a buffer of shape [{}]", sizes.join(", ")))
    }

    /// Builds loops over the buffer, where `visit` gets the memref with its subscripts, and those of
    /// the buffer. Without `guards`, the elements that the memref lacks are left out. Returns the loops.
    fn for_each_element(
        &self,
        b: Builder<'c>,
        guards: Option<&[For<'c>]>,
        visit: impl FnOnce(Builder<'c>, Value<'c>, &[Value<'c>], &[Value<'c>]),
    ) -> Vec<For<'c>> {
        let (mut mapping, mut loops) = (IrMapping::default(), Vec::new());
        let is_inner = |op: Op<'c>| self.at.op.contains(op);
        let runs = guards.into_iter().flatten().map(|inner| {
            let [from, to] = inner.bounds().map(|bound| mapping.rematerialize(b, bound, &is_inner));
            b.compare(from, CmpI::Slt, to)
        });
        let runs = b.all(Vec::from_iter(runs));
        b.when(runs, |b| {
            let (mut nest, mut slot) = (LoopNestBuilder::new(b, &[]), Vec::new());
            for inner in &self.loops {
                let b = nest.inside;
                let [from, to] = inner.bounds().map(|it| mapping.rematerialize(b, it, &is_inner));
                let iv = nest.open_range(from, to);
                mapping.set(inner.iv(), iv);
                loops.extend(For::of(iv.block().owner()));
                slot.push(nest.inside.subtract(iv, from));
            }
            let (b, access) = (nest.inside, self.members[0].op.cast::<LoadOrStoreOp>());
            let mut copy = |value| mapping.rematerialize(b, value, &is_inner);
            let memory = copy(access.memory());
            let indices = Vec::from_iter(access.indices().into_iter().map(copy));
            let in_bounds =
                |(axis, index): (_, &_)| b.compare(*index, CmpI::Ult, size(b, memory, axis));
            let exists =
                b.all(indices.iter().enumerate().filter(|_| guards.is_none()).map(in_bounds));
            b.when(exists, |b| visit(b, memory, &indices, &slot));
            nest.close(&[]);
        });
        loops
    }
}

/// Whether `value` can be computed at the start of an iteration of `at`.
fn is_available<'c>(value: Value<'c>, at: For<'c>) -> bool {
    value == at.iv()
        || !value.is_within(at.op)
        || value.definition().is_some_and(|op| {
            is_speculatable(op) && inputs(op).into_iter().all(|input| is_available(input, at))
        })
}

fn can_be_empty(the_loop: For<'_>) -> bool {
    let mut constraints = Constraints::new(the_loop.op);
    let [from, to] = the_loop.bounds().map(|bound| constraints.sum(&AffineExpr::of(bound), 0));
    constraints.system.allows(&[difference(&from, &to)])
}
