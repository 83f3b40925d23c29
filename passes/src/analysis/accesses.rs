//! The memory accesses of operations, loops and functions.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::ir::Effect;
use pragmata_dialects::oacc::{Directive, Role, Variable};
use pragmata_dialects::ops::arith::AtomicRMWKind;
use pragmata_dialects::ops::view::View;
use pragmata_dialects::prelude::*;

use super::affine::AffineExpr;
use super::alias::{Origin, mixed, origin, root};
use super::calls::{callee, has_body};
use super::designator::{Designator, INERT};
use crate::support::atomics;
use crate::support::loop_attrs::IGNORES_INACTIVE;
use crate::support::marks::SCRATCH;

/// One operation's reading or writing of one memory.
#[derive(Clone, Debug)]
pub struct MemoryAccess<'c> {
    pub op: Op<'c>,
    /// The memory as the operation names it.
    pub memory: Value<'c>,
    /// The same, looking through casts and subviews.
    pub base: Value<'c>,
    /// Where in `base`. A subscript that is `None` may be anything, and so may all of them.
    pub subscripts: Option<Vec<Option<AffineExpr<'c>>>>,
    /// How many elements it covers along the last dimension.
    pub span: i64,
    pub writes: bool,
    /// The kind of an atomic update whose result is unused. Those of one kind commute.
    pub atomic: Option<AtomicRMWKind>,
    /// The source variable that it accesses. The subscripts are then relative to that.
    pub designator: Option<Designator>,
}

/// Whether `storage` is of the compiler's making, so that no `ivdep` speaks of it.
pub fn is_scratch(storage: Value<'_>) -> bool {
    storage.definition().is_some_and(|op| op.is(hint::ScratchOp) || op.has_attribute(SCRATCH))
}

impl<'c> MemoryAccess<'c> {
    fn whole(op: Op<'c>, memory: Value<'c>, writes: bool) -> Self {
        let (designator, subscripts) = Designator::of(memory).unzip();
        Self { op, memory, base: memory, subscripts, span: 1, writes, atomic: None, designator }
    }

    /// The storage behind it.
    pub fn root(&self) -> Value<'c> {
        let behind =
            |value: &Value<'c>| Some(root(value.defining_op::<hint::ScratchOp>()?.storage()));
        std::iter::successors(Some(root(self.base)), behind).last().unwrap_or(self.base)
    }

    /// Whether it accesses a private variable whose storage lowering has shared among iterations.
    pub fn is_of_scratch(&self) -> bool {
        is_scratch(root(self.base))
    }

    pub fn has_base_of(&self, other: &Self) -> bool {
        let global = |access: &Self| {
            access.base.defined_by(memref::GetGlobalOp).map(|_| origin(access.base))
        };
        let designators = self.designator.as_ref().zip(other.designator.as_ref());
        designators.is_some_and(|(one, other)| one.is_related_to(other))
            || self.base == other.base
            || global(self).is_some() && global(self) == global(other)
    }

    /// Its subscripts, if all are known.
    pub fn affine_subscripts(&self) -> Option<Vec<AffineExpr<'c>>> {
        self.subscripts.clone()?.into_iter().collect()
    }
}

/// The non-local accesses in the regions of `scope`, or an operation whose effects are unknown.
pub fn accesses_in(scope: Op<'_>) -> Result<Vec<MemoryAccess<'_>>, Op<'_>> {
    let (mut all, mut callees) = (Vec::new(), Callees::new());
    for op in scope.visit().skip(1) {
        all.extend(accesses_of(op, &mut callees).ok_or(op)?);
    }
    all.retain(|access| !is_local(root(access.base), scope));
    Ok(all)
}

/// Whether each run of `scope`, or each iteration, has `root` to itself.
pub fn is_local<'c>(root: Value<'c>, scope: Op<'c>) -> bool {
    root.is_within(scope) && (origin(root) == Origin::Allocation || copied_variable(root).is_some())
}

/// The variable of which `value` is the copy, if it is such a block argument of a sealed construct.
pub fn copied_variable(value: Value<'_>) -> Option<Variable<'_>> {
    let owner = value.definition().is_none().then(|| value.block().owner())?;
    let mut copies = Directive::of(owner)?.copies().into_iter();
    copies.find_map(|(variable, copy)| (copy == value).then_some(variable))
}

/// The accesses of each function seen so far. `None` while it is analysed, and so for recursion.
pub type Callees<'c> = HashMap<Op<'c>, Option<Vec<MemoryAccess<'c>>>>;

/// The accesses of `op` and its callees, without those of its regions. `None` if they are unknown.
pub fn accesses_of<'c>(op: Op<'c>, callees: &mut Callees<'c>) -> Option<Vec<MemoryAccess<'c>>> {
    let whole = |memory, writes| MemoryAccess::whole(op, memory, writes);
    if op.has_attribute(INERT) {
        return Some(Vec::new());
    }
    if let Some(access) = element_access(op) {
        return Some(vec![access]);
    }
    if let Some(directive) = Directive::of(op) {
        let copied =
            directive.variables().into_iter().filter(|variable| variable.role != Role::Private);
        return Some(
            copied.map(|variable| whole(variable.value, variable.role.is_reduction())).collect(),
        );
    }
    if let Some(function) = callee(op) {
        let inner = function_accesses(function, callees)?;
        let outside = |access: MemoryAccess<'c>| match origin(root(access.base)) {
            Origin::Argument { .. } => {
                Some(whole(op.operand(root(access.base).position()), access.writes))
            }
            Origin::Global(_) => Some(whole(root(access.base), access.writes)),
            _ => None,
        };
        return inner.into_iter().map(outside).collect();
    }
    let mut accesses = Vec::new();
    if !matches!(op.dialect(), "hint" | "scf") && !op.is_prefetch() {
        for effect in op.effects()? {
            match effect {
                Effect::Read(memory) => accesses.push(whole(memory?, false)),
                Effect::Write(memory) | Effect::Free(memory) => accesses.push(whole(memory?, true)),
                Effect::Allocate(_) => {}
            }
        }
    }
    Some(accesses)
}

/// At most one read and one write of each memory.
fn function_accesses<'c>(
    function: Op<'c>,
    callees: &mut Callees<'c>,
) -> Option<Vec<MemoryAccess<'c>>> {
    if let Some(known) = callees.get(&function) {
        return known.clone();
    }
    callees.insert(function, None);
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for op in has_body(function).then(|| function.visit())?.skip(1) {
        all.extend(accesses_of(op, callees)?);
    }
    all.retain(|access| {
        !is_local(root(access.base), function) && seen.insert((root(access.base), access.writes))
    });
    callees.insert(function, Some(all.clone()));
    Some(all)
}

/// The access of a load, a store or an atomic update to one element of a memref, or to a vector.
pub fn element_access(op: Op<'_>) -> Option<MemoryAccess<'_>> {
    let (memory, indices, value, writes) = match op.dyn_cast::<memref::AtomicRMWOp>() {
        Some(update) => (update.memref(), update.indices(), update.value(), true),
        None => {
            LoadOrStoreOp::of(op).map(|it| (it.memory(), it.indices(), it.value(), it.writes()))?
        }
    };
    let shape = memory.ty().as_memref().and(memory.ty().shape())?;
    let span = match value.ty().shape().as_deref() {
        _ if value.ty() == memory.ty().element_or_self() => 1,
        // The lanes that our own masks leave active are all in the row.
        Some(&[Some(span)]) if op.has_attribute(IGNORES_INACTIVE) => {
            shape.last()?.map_or(span, |row| span.min(row.max(2)))
        }
        Some(&[Some(span)])
            if !value.ty().is_scalable_vector() && shape.last()?.is_none_or(|row| span <= row) =>
        {
            span
        }
        _ => return None,
    };
    let mut subscripts = match op.dialect() {
        "affine" => AffineExpr::mapped(op, "map", &indices),
        _ => indices.iter().map(|index| Some(AffineExpr::of(*index))).collect(),
    };
    let mut base = memory;
    while let Some((view, source)) =
        base.definition().zip(base.view_source()).filter(|(_, source)| source.ty().is_mem_ref())
    {
        match view.opcode() {
            memref::CastOp | memref::AssumeAlignmentOp => {}
            memref::SubViewOp if span == 1 && has_constant_strides(view.cast()) => {
                subscripts = through_subview(view.cast(), subscripts)
            }
            _ => break,
        }
        base = source;
    }
    let commutes = op.is_unused() && op.is(memref::AtomicRMWOp) && !op.result(0).ty().is_float();
    let atomic = atomics::kind(op).filter(|kind| commutes && *kind != AtomicRMWKind::Assign);
    let subscripts = Some(subscripts);
    Some(MemoryAccess { op, memory, base, subscripts, span, writes, atomic, designator: None })
}

/// The element accesses within `scope`, in written order.
pub fn element_accesses(scope: Op<'_>) -> impl Iterator<Item = MemoryAccess<'_>> {
    scope.visit().filter_map(element_access)
}

fn has_constant_strides(subview: memref::SubViewOp<'_>) -> bool {
    mixed(*subview, "static_strides", subview.strides())
        .iter()
        .all(|stride| stride.map_or_else(|value| value.constant().is_some(), |_| true))
}

fn through_subview<'c>(
    view: memref::SubViewOp<'c>,
    subscripts: Vec<Option<AffineExpr<'c>>>,
) -> Vec<Option<AffineExpr<'c>>> {
    let offsets = mixed(*view, "static_offsets", view.offsets());
    let sizes = mixed(*view, "static_sizes", view.sizes());
    let strides = mixed(*view, "static_strides", view.strides());
    let kept_sizes = view.result(0).ty().shape().unwrap_or_default();
    let mut kept = subscripts.into_iter().zip(kept_sizes).peekable();
    let subscript = |dimension: usize| {
        // A dimension of size 1 may have been dropped. Whether or not, its subscript is 0.
        let is_next = |(_, size): &(_, Option<i64>)| sizes[dimension] != Ok(1) || *size == Some(1);
        let within = kept
            .next_if(is_next)
            .map_or(Some(AffineExpr::default()), |(subscript, _)| subscript)?;
        let stride = strides[dimension].ok().or_else(|| strides[dimension].err()?.constant())?;
        offsets[dimension].map_or_else(AffineExpr::of, AffineExpr::constant).plus(stride, &within)
    };
    (0..offsets.len()).map(subscript).collect()
}
