//! Carries facts across the conversion to LLVM as marks on locations, since it drops attributes.

use std::collections::HashSet;

use melior::dialect::llvm::attributes::{Linkage, linkage};
use pragmata_dialects::prelude::*;

use crate::analysis::alias::{is_noalias, uses_through_views};
use crate::analysis::calls::{callee, has_body, is_call, is_exported};
use crate::analysis::dataflow::successors;
use crate::support::layout::{DYNAMIC, fixed_strides, is_unbounded};
use crate::support::marks::ACCESS_GROUP;
use crate::support::report::LOOP_NUMBER;

/// The mark on a function that holds the position of a `noalias` pointer among its arguments.
const NOALIAS: &str = "noalias";

/// An attribute that functions have in both dialects, and the mark that stands for it.
const NO_INLINE: &str = "no_inline";

/// The mark on an access whose address may be below its memref's first element.
const BACKWARDS: &str = "backwards";

fn mark(op: Op<'_>, name: &str, number: i64) {
    op.set_location(op.location().with_mark(op.context(), name, op.context().integer(number)));
}

/// `--pragmata-mark-strides`. Upstream tells LLVM that no address is reached by a negative step.
pub fn mark_strides(root: Op<'_>) -> Result<(), Reported> {
    let may_go_back = |value: &Value| {
        let may_be_negative = |stride: &i64| *stride == DYNAMIC || *stride < 0;
        let ty = value.ty();
        is_unbounded(ty)
            || ty.is_strided() && !ty.is_dense() && fixed_strides(ty).iter().any(may_be_negative)
    };
    for op in root.visit().filter(|op| matches!(op.dialect(), "memref" | "vector")) {
        if op.operands().iter().any(may_go_back) {
            mark(op, BACKWARDS, 1);
        }
    }
    Ok(())
}

/// `--pragmata-mark-functions`.
pub fn mark_functions(root: Op<'_>) -> Result<(), Reported> {
    let context = root.context();
    for function in root.find_all(func::FuncOp).into_iter().filter(|function| has_body(*function)) {
        if !is_exported(function) && !function.has_attribute("llvm.linkage") {
            function.set_attribute("llvm.linkage", linkage(context, Linkage::Internal));
        }

        if function.has_attribute(NO_INLINE) {
            mark(function, NO_INLINE, 1);
        }

        // A ranked memref becomes two pointers, an offset, sizes and strides. All access goes
        // through the second pointer; the first only frees, which `noalias` would then forbid.
        let mut position = 0;
        for argument in function.body().arguments() {
            let rank =
                argument.ty().as_memref().and(argument.ty().shape()).map(|shape| shape.len());
            if rank.is_some()
                && is_noalias(function, argument.position())
                && !may_be_freed(argument, &mut HashSet::new())
            {
                mark(function, NOALIAS, position as i64 + 1);
            }
            position += rank
                .map_or(1 + usize::from(argument.ty().is_unranked_mem_ref()), |rank| 3 + 2 * rank);
        }
    }
    Ok(())
}

fn may_be_freed<'c>(memref: Value<'c>, seen: &mut HashSet<Value<'c>>) -> bool {
    seen.insert(memref)
        && uses_through_views(memref).into_iter().any(|each| match callee(each.user) {
            Some(function) if has_body(function) => {
                may_be_freed(function.body().argument(each.index), seen)
            }
            _ => {
                let next = successors(each);
                let mut aliases = next.into_iter().filter(|value| value.ty().refers_to_memory());
                is_call(each.user)
                    || each.user.is(memref::DeallocOp)
                    || aliases.any(|a| may_be_freed(a, seen))
            }
        })
}

/// `--pragmata-apply-marks`.
pub fn apply_marks(root: Op<'_>) -> Result<(), Reported> {
    let context = root.context();
    for op in root.visit() {
        let location = op.location();
        let groups = location.marks(ACCESS_GROUP);
        if !groups.is_empty() && op.takes_access_groups() {
            let own =
                op.attribute("access_groups").and_then(|list| list.as_array()).unwrap_or_default();
            op.set_attribute("access_groups", context.array([own, groups].concat()));
        }
        if !location.marks(BACKWARDS).is_empty() {
            op.allow_unsigned_wrap();
        }
        // Upstream leaves it on an `llvm.cond_br` where translation does not see it.
        op.make_inherent("loop_annotation");
        let number = location.marks(LOOP_NUMBER).pop();
        if let Some(number) = number.filter(|_| op.has_attribute("loop_annotation")) {
            op.set_attribute(LOOP_NUMBER, number);
        }
        // A C wrapper shares the location of its function, but not its arguments.
        if op.is(llvm::LLVMFuncOp)
            && !op.symbol_name().is_some_and(|name| name.starts_with("_mlir_ciface_"))
        {
            mark_noalias(op, &location.marks(NOALIAS));
            if !location.marks(NO_INLINE).is_empty() {
                op.set_attribute(NO_INLINE, Attribute::unit(context));
            }
        }
        op.set_location(location.without_marks());
    }
    Ok(())
}

fn mark_noalias<'c>(function: Op<'c>, positions: &[Attribute<'c>]) {
    if positions.is_empty() {
        return;
    }
    let context = function.context();
    let existing =
        function.attribute("arg_attrs").and_then(|list| list.as_array()).unwrap_or_default();
    let attributes = (0..function.body().arguments().len()).map(|index| {
        match positions.contains(&context.integer(index as i64)) {
            true => context.dictionary([("llvm.noalias", Attribute::unit(context))]),
            false => existing.get(index).copied().unwrap_or_else(|| context.dictionary([])),
        }
    });
    function.set_attribute("arg_attrs", context.array(attributes));
}
