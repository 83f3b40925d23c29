//! All that the body of a loop reads and writes outside its own variables.

use std::collections::HashSet;

use melior::ir::TypeLike;
use pragmata_dialects::ir::{Effect, Op, TypeExt, Value};
use pragmata_dialects::oacc::{Directive, Role, Variable};

use super::calls::{callee, has_body};
use super::linear::Linear;
use super::memory::{Access, Origin, mixed, origin, root};
use crate::atomic;

/// One operation's reading or writing of one memory.
#[derive(Clone, Debug)]
pub struct Touch<'c> {
    pub op: Op<'c>,
    /// The memory, looking through casts and subviews.
    pub base: Value<'c>,
    /// Where in `base`. A subscript that is `None` may be anything, and so may all of them.
    pub subscripts: Option<Vec<Option<Linear<'c>>>>,
    pub writes: bool,
    /// The kind of an atomic update whose result is unused. Those of one kind commute.
    pub atomic: Option<&'static str>,
}

/// What the regions of `scope` touch, or else an operation whose effects are unknown.
pub fn touches(scope: Op<'_>) -> Result<Vec<Touch<'_>>, Op<'_>> {
    let mut all = Vec::new();
    for op in scope.walk().into_iter().skip(1) {
        all.extend(of_op(op, &mut HashSet::new()).ok_or(op)?);
    }
    all.retain(|touch| !is_local(root(touch.base), scope));
    Ok(all)
}

/// Whether each run of `scope`, or each iteration, has `root` to itself.
fn is_local<'c>(root: Value<'c>, scope: Op<'c>) -> bool {
    root.is_within(scope) && (origin(root) == Origin::Allocation || copied_variable(root).is_some())
}

/// The variable of which `value` is the copy, if it is such a block argument of a sealed construct.
pub fn copied_variable(value: Value<'_>) -> Option<Variable<'_>> {
    let construct =
        value.definition().is_none().then(|| Directive::of(value.block().owner()))??;
    construct
        .copies()
        .into_iter()
        .find(|(_, inside)| *inside == value)
        .map(|(variable, _)| variable)
}

/// What `op` itself touches, with all that it calls. `None` if that is unknown.
pub fn of_op<'c>(op: Op<'c>, calling: &mut HashSet<Op<'c>>) -> Option<Vec<Touch<'c>>> {
    let whole = |memory, writes| Touch { op, base: memory, subscripts: None, writes, atomic: None };
    if let Some(touch) = of_element(op) {
        return Some(vec![touch]);
    }
    if let Some(directive) = Directive::of(op) {
        let copied =
            directive.variables().into_iter().filter(|variable| variable.role != Role::Private);
        return Some(
            copied.map(|variable| whole(variable.value, variable.role.is_reduction())).collect(),
        );
    }
    if let Some(function) = callee(op) {
        let inner = (has_body(function) && calling.insert(function))
            .then(|| of_function(function, calling))??;
        calling.remove(&function);
        let outside = |touch: Touch<'c>| match origin(root(touch.base)) {
            Origin::Argument { .. } => {
                Some(whole(op.operand(root(touch.base).position()), touch.writes))
            }
            Origin::Global(_) => Some(whole(root(touch.base), touch.writes)),
            _ => None,
        };
        return inner.into_iter().map(outside).collect();
    }
    let touch = |effect| match effect {
        Effect::Read(memory) => Some(Some(whole(memory?, false))),
        Effect::Write(memory) | Effect::Free(memory) => Some(Some(whole(memory?, true))),
        Effect::Allocate(_) => Some(None),
    };
    let effects = if op.dialect() == "hint" || op.name().ends_with(".prefetch") {
        Vec::new()
    } else {
        op.effects()?
    };
    Some(
        effects.into_iter().map(touch).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect(),
    )
}

fn of_function<'c>(function: Op<'c>, calling: &mut HashSet<Op<'c>>) -> Option<Vec<Touch<'c>>> {
    let mut all = Vec::new();
    for op in function.walk().into_iter().skip(1) {
        all.extend(of_op(op, calling)?);
    }
    all.retain(|touch| !is_local(root(touch.base), function));
    Some(all)
}

/// The touch of a load, a store or an atomic update of one element of a memref.
fn of_element(op: Op<'_>) -> Option<Touch<'_>> {
    let (address, writes) = match Access::of(op).filter(|access| access.memory.ty().is_mem_ref()) {
        Some(access) if access.value.ty() == access.memory.ty().element_or_self() => {
            (access.address(), access.writes)
        }
        _ if op.is("memref.atomic_rmw") => (op.operands().split_off(1), true),
        _ => return None,
    };
    let mut subscripts = match op.dialect() {
        "affine" => Linear::mapped(op, "map", &address[1..]),
        _ => address[1..].iter().map(|index| Some(Linear::of(*index))).collect(),
    };
    let mut base = address[0];
    while let Some(view) =
        base.definition().filter(|view| matches!(view.name(), "memref.cast" | "memref.subview"))
    {
        if !view.operand(0).ty().is_mem_ref() {
            break;
        }
        if view.is("memref.subview") {
            subscripts = through_subview(view, subscripts);
        }
        base = view.operand(0);
    }
    // Strides of the program's own making may give one element several subscripts.
    let subscripts = base.defined_by("memref.reinterpret_cast").is_none().then_some(subscripts);
    let commutes = op.is_unused() && op.is("memref.atomic_rmw") && !op.result(0).ty().is_float();
    let atomic = atomic::kind(op).filter(|kind| commutes && *kind != "assign");
    Some(Touch { op, base, subscripts, writes, atomic })
}

fn through_subview<'c>(
    view: Op<'c>,
    subscripts: Vec<Option<Linear<'c>>>,
) -> Vec<Option<Linear<'c>>> {
    let [offsets, sizes, strides] =
        [("static_offsets", 1), ("static_sizes", 2), ("static_strides", 3)]
            .map(|(name, group)| mixed(view, name, group));
    let kept_sizes = view.result(0).ty().shape().unwrap_or_default();
    let mut kept = subscripts.into_iter().zip(kept_sizes).peekable();
    let subscript = |dimension: usize| {
        // A dimension of size 1 may have been dropped. Whether or not, its subscript is 0.
        let is_next = |(_, size): &(_, Option<i64>)| sizes[dimension] != Ok(1) || *size == Some(1);
        let within =
            kept.next_if(is_next).map_or(Some(Linear::default()), |(subscript, _)| subscript)?;
        let stride = strides[dimension].ok().or_else(|| strides[dimension].err()?.constant())?;
        offsets[dimension].map_or_else(Linear::of, Linear::constant).plus(stride, &within)
    };
    (0..offsets.len()).map(subscript).collect()
}
