//! Storage for values that a loop no longer makes and uses in one iteration.
//!
//! Such a value first gets a *stack slot*, a variable in the loop's body. Each loop that is then cut apart
//! between its uses gives the variable a dimension. LLVM turns what stays small back into values.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;

use crate::analysis::affine::AffineExpr;
use crate::analysis::alias::{root, uses_through_views};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::sizes_of;
use crate::rewrite::hoist::hoist;
use crate::support::layout::{DYNAMIC, MAX_STACK_BYTES, byte_size};
use crate::support::marks::{FRESH, IN_WORKGROUP};
use crate::support::report::line_of;
use crate::transforms::utils::bounds::most_trips;

/// Marks an allocation that has yet to be put on the stack or the heap.
const TEMPORARY: &str = "hint.temporary";

pub fn array<'c>(b: Builder<'c>, element: Type<'c>, sizes: &[Value<'c>]) -> Value<'c> {
    let shape = Vec::from_iter(sizes.iter().map(|size| size.constant().unwrap_or(DYNAMIC)));
    let dynamic = Vec::from_iter(sizes.iter().copied().filter(|size| size.constant().is_none()));
    let draft = b
        .op(memref::AllocaOp::with(&dynamic, &[]))
        .attribute(TEMPORARY, Attribute::unit(b.context()));
    draft.value(MemRefType::new(element, &shape, None, None).into())
}

/// A stack slot for values like `value`.
pub fn stack_slot<'c>(b: Builder<'c>, value: Value<'c>) -> Verdict<Value<'c>> {
    let ty = value.ty();
    match ty.is_index()
        || ty.is_integer()
        || ty.is_float()
        || ty.is_complex()
        || ty.is_vector() && !ty.is_scalable_vector()
    {
        true => Ok(array(b, ty, &[])),
        false => Err(format!("a {ty} would have to be kept for each iteration")),
    }
}

/// Whether a variable is only loaded from, stored to and freed.
pub fn is_plain(variable: Op<'_>) -> bool {
    let mut uses =
        variable.result(0).uses().into_iter().map(|each| (each.user.opcode(), each.index));
    uses.all(|each| {
        matches!(
            each,
            (memref::LoadOp | memref::DeallocOp | vector::LoadOp, 0)
                | (memref::StoreOp | vector::StoreOp, 1)
        )
    }) && !variable.has_attribute(IN_WORKGROUP)
}

/// Replaces a variable in the body of a normal loop by one ahead of it, with a slice for each iteration.
pub fn expand<'c>(variable: Op<'c>, the_loop: For<'c>) -> Verdict<()> {
    let (memory, b) = (variable.result(0), Builder::before(the_loop.op));
    let sizes = Some(sizes_of(b, memory)).filter(|sizes| {
        is_plain(variable) && sizes.iter().all(|size| is_invariant(*size, the_loop.op))
    });
    let sizes = sizes.ok_or(format!("the variable{} would have to be kept for each iteration of {}, and its size or its uses do not allow that", line_of(variable.location()), the_loop.describe()))?;
    sizes.iter().for_each(|size| hoist(*size, the_loop.op));

    // A size that holds for outer loops too lets those expand it in turn.
    let scopes = Vec::from_iter(
        the_loop
            .op
            .ancestors()
            .take_while(|outer| outer.is(scf::ForOp) || outer.is(scf::ExecuteRegionOp)),
    );
    let trips = scopes
        .into_iter()
        .rev()
        .find_map(|scope| most_trips(the_loop, scope))
        .unwrap_or_else(|| the_loop.trips(b));
    let slices = array(
        b.located(variable.location()),
        memory.ty().element_or_self(),
        &[&[trips], &sizes[..]].concat(),
    );
    for each in memory.uses() {
        if each.user.is(memref::DeallocOp) {
            each.user.erase();
            continue;
        }
        let mut operands = each.user.operands();
        operands.splice(
            each.index..=each.index,
            [slices, Builder::before(each.user).subtract(the_loop.iv(), the_loop.lower_bound())],
        );
        each.user.set_operands(&operands);
    }
    variable.erase();
    Ok(())
}

/// Turns the temporaries that `the_loop` writes, so that its lanes will find their elements side by side.
pub fn lay_out_along(the_loop: For<'_>) {
    for store in the_loop.all::<memref::StoreOp>() {
        let memory = store.memref();
        let variable = memory.definition().filter(|op| op.has_attribute(TEMPORARY));
        let Some(variable) = variable.filter(|op| !the_loop.contains(*op)) else { continue };
        let moves = |index: &Value| AffineExpr::of(*index).coefficient(the_loop.iv()) != 0;
        let subscripts = store.indices();
        let axis = subscripts.iter().rposition(moves).filter(|axis| axis + 1 < subscripts.len());
        let (Some(axis), users) = (axis, memory.uses()) else { continue };
        if !users.iter().all(|each| matches!(each.user.opcode(), memref::LoadOp | memref::StoreOp))
        {
            continue;
        }
        let b = Builder::after(variable);
        let mut sizes = sizes_of(b, memory);
        sizes[axis..].rotate_left(1);
        let turned = array(b, memory.ty().element_or_self(), &sizes);
        for each in users {
            let mut operands = each.user.operands();
            operands[each.index] = turned;
            operands[each.index + 1 + axis..].rotate_left(1);
            each.user.set_operands(&operands);
        }
        variable.erase();
    }
}

/// Makes each private copy within `frame` a variable of the body that it is private to.
pub fn localize_scratch(frame: Op<'_>) {
    for scratch in frame.all::<hint::ScratchOp>().into_iter().filter(|op| op.has_attribute(FRESH)) {
        let storage = scratch.storage();
        let is_confined = uses_through_views(root(storage)).iter().all(|each| {
            std::iter::once(each.user)
                .chain(each.user.ancestors())
                .any(|op| op.parent().is_some() && op.block() == scratch.block())
        });
        let can_move =
            |op: &Op| is_confined && op.operands().is_empty() && !op.has_attribute(IN_WORKGROUP);
        let Some(variable) = root(storage).defined_by(memref::AllocaOp).filter(can_move) else {
            continue;
        };
        let head = Builder::at_start(scratch.block(), scratch.location());
        [Some(variable), storage.defined_by(memref::CastOp)]
            .into_iter()
            .flatten()
            .for_each(|op| head.take(op));
        scratch.replace_with(&[storage]);
    }
}

fn within(scope: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    scope.walk().into_iter().filter(|op| op.has_attribute(TEMPORARY))
}

fn fits_stack(temporary: Op<'_>) -> bool {
    byte_size(temporary.result(0).ty()).is_some_and(|bytes| bytes <= MAX_STACK_BYTES)
}

/// Checks that a kernel has room for the temporaries within `scope`.
pub fn check_fit_kernel(scope: Op<'_>) -> Verdict<()> {
    match !within(scope).all(fits_stack) {
        true => Err(format!(
            "it needs a buffer, and in a kernel that must have a fixed size of at most {MAX_STACK_BYTES} bytes; split the loops within it"
        )),
        false => Ok(()),
    }
}

/// Puts on the heap, outside as many loops as can be, what does not fit the stack.
pub fn allocate(frame: Op<'_>, alignment: Option<i64>) {
    for temporary in Vec::from_iter(within(frame)) {
        let (ty, context) = (temporary.result(0).ty(), temporary.context());
        temporary.remove_attribute(TEMPORARY);
        if let Some(bytes) = alignment
            && ty.shape().is_some_and(|shape| !shape.is_empty())
        {
            temporary.set_attribute("alignment", context.integer(bytes));
        }
        if fits_stack(temporary) {
            continue;
        }
        let is_known = |outer: &Op| {
            *outer != frame && temporary.operands().iter().all(|size| !size.is_within(*outer))
        };
        let outermost = temporary.ancestors().take_while(is_known).last();
        let b = Builder::before(outermost.unwrap_or(temporary));
        let buffer =
            b.op(memref::AllocOp).like(temporary).operands(&temporary.operands()).value(ty);
        let end = outermost
            .map_or_else(|| Builder::before(temporary.block().terminator()), Builder::after);
        end.op(memref::DeallocOp::with(buffer)).build();
        temporary.replace_with(&[b.op(hint::ScratchOp::with(buffer)).value(ty)]);
    }
}
