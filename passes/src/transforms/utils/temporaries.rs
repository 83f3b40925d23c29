//! Scalar expansion: storage for values whose definition and uses end up in different loops.
//!
//! Such a value first gets a *stack slot*, a variable in the loop's body. Each fission between its
//! uses gives the variable a dimension. LLVM promotes what stays small back to registers.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;

use super::bounds::max_trips;
use crate::analysis::affine::AffineExpr;
use crate::analysis::alias::{is_stored, root, uses_through_views};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::sizes_of;
use crate::rewrite::hoist::hoist;
use crate::support::layout::{DYNAMIC, MAX_STACK_BYTES, byte_size};
use crate::support::marks::{FRESH, IN_WORKGROUP, SCRATCH};
use crate::support::report::line_of;

/// Marks an allocation that has yet to be put on the stack or the heap.
const TEMPORARY: &str = "hint.temporary";

pub fn array<'c>(b: Builder<'c>, element: Type<'c>, sizes: &[Value<'c>]) -> Value<'c> {
    let shape = Vec::from_iter(sizes.iter().map(|size| size.constant().unwrap_or(DYNAMIC)));
    let dynamic = Vec::from_iter(sizes.iter().copied().filter(|size| size.constant().is_none()));
    let ty = MemRefType::new(element, &shape, None, None).into();
    let draft = b.op(memref::AllocaOp::with(&dynamic, &[]));
    draft.attribute(TEMPORARY, Attribute::unit(b.context())).value(ty)
}

/// An array that takes the place of `variable`.
pub fn array_for<'c>(
    b: Builder<'c>,
    variable: Op<'c>,
    element: Type<'c>,
    sizes: &[Value<'c>],
) -> Value<'c> {
    let memory = array(b, element, sizes);
    if variable.has_attribute(SCRATCH) {
        mark_scratch(memory);
    }
    memory
}

pub fn mark_scratch(memory: Value<'_>) {
    memory.definition().inspect(|op| op.set_attribute(SCRATCH, Attribute::unit(op.context())));
}

/// A stack slot for values like `value`.
pub fn stack_slot<'c>(b: Builder<'c>, value: Value<'c>) -> Verdict<Value<'c>> {
    let ty = value.ty();
    let is_scalar = ty.is_index() || ty.is_integer() || ty.is_float() || ty.is_complex();
    match is_scalar || ty.is_vector() && !ty.is_scalable_vector() {
        true => Ok(array(b, ty, &[])),
        false => Err(format!("a {ty} would have to be kept for each iteration")),
    }
}

/// Whether a variable is only loaded from, stored to and freed.
pub fn is_plain(variable: Op<'_>) -> bool {
    let plain =
        [memref::LoadOp, memref::StoreOp, vector::LoadOp, vector::StoreOp, memref::DeallocOp];
    variable
        .result(0)
        .uses()
        .into_iter()
        .all(|it| plain.contains(&it.user.opcode()) && !is_stored(it))
        && !variable.has_attribute(IN_WORKGROUP)
}

/// Replaces a variable in the body of a normal loop by one ahead of it, with a slice for each iteration.
pub fn expand<'c>(variable: Op<'c>, the_loop: For<'c>) -> Verdict<()> {
    let (memory, b) = (variable.result(0), Builder::before(the_loop.op));
    let sizes = Some(sizes_of(b, memory)).filter(|sizes| {
        is_plain(variable) && sizes.iter().all(|size| is_invariant(*size, the_loop.op))
    });
    let (at, name) = (line_of(variable.location()), the_loop.describe());
    let sizes = sizes.ok_or(format!(
        "the variable{at} would have to be kept for each iteration of {name}, and its size or its uses do not allow that"
    ))?;
    sizes.iter().for_each(|size| hoist(*size, the_loop.op));

    // A size that holds for outer loops too lets those expand it in turn.
    let is_scope = |outer: &Op| matches!(outer.opcode(), scf::ForOp | scf::ExecuteRegionOp);
    let scopes = Vec::from_iter(the_loop.ancestors().take_while(is_scope));
    let trips = scopes.into_iter().rev().find_map(|scope| max_trips(the_loop, scope));
    let sizes = [vec![trips.unwrap_or_else(|| the_loop.trips(b))], sizes].concat();
    let slices =
        array_for(b.located(variable.location()), variable, memory.ty().element_or_self(), &sizes);
    for Use { user, .. } in memory.uses() {
        let Some(access) = LoadOrStoreOp::unmasked(user) else {
            user.erase();
            continue;
        };
        let slice = Builder::before(user).subtract(the_loop.iv(), the_loop.lower_bound());
        access.set_address(slices, &[vec![slice], access.indices()].concat());
    }
    variable.erase();
    Ok(())
}

/// Transposes the temporaries that `the_loop` writes, so that it accesses them with unit stride.
pub fn lay_out_along(the_loop: For<'_>) {
    for store in the_loop.all::<memref::StoreOp>() {
        let memory = store.memref();
        let variable = memory.definition().filter(|op| op.has_attribute(TEMPORARY));
        let Some(variable) = variable.filter(|op| !the_loop.contains(*op)) else { continue };
        let moves = |index: &Value| AffineExpr::of(*index).coefficient(the_loop.iv()) != 0;
        let subscripts = store.indices();
        let axis = subscripts.iter().rposition(moves).filter(|axis| axis + 1 < subscripts.len());
        let is_scalar = |user: Op| matches!(user.opcode(), memref::LoadOp | memref::StoreOp);
        let Some(axis) = axis.filter(|_| memory.users().all(is_scalar)) else { continue };
        let b = Builder::after(variable);
        let mut sizes = sizes_of(b, memory);
        sizes[axis..].rotate_left(1);
        let transposed = array_for(b, variable, memory.ty().element_or_self(), &sizes);
        for access in memory.uses().into_iter().map(|it| it.user.cast::<LoadOrStoreOp>()) {
            let mut indices = access.indices();
            indices[axis..].rotate_left(1);
            access.set_address(transposed, &indices);
        }
        variable.erase();
    }
}

/// Makes each private copy within `frame` a variable of the body that it is private to.
pub fn localize_scratch(frame: Op<'_>) {
    for scratch in frame.all::<hint::ScratchOp>().into_iter().filter(|op| op.has_attribute(FRESH)) {
        let storage = scratch.storage();
        let is_confined = uses_through_views(root(storage)).iter().all(|each| {
            let mut path = std::iter::once(each.user).chain(each.user.ancestors());
            path.any(|op| op.parent().is_some() && op.block() == scratch.block())
        });
        let can_move =
            |op: &Op| is_confined && op.operands().is_empty() && !op.has_attribute(IN_WORKGROUP);
        let Some(variable) = root(storage).defined_by(memref::AllocaOp).filter(can_move) else {
            continue;
        };
        let head = Builder::at_start(scratch.block(), scratch.location());
        head.move_here(variable);
        mark_scratch(variable.result(0));
        storage.defined_by(memref::CastOp).inspect(|cast| head.move_here(*cast));
        scratch.replace_with(&[storage]);
    }
}

/// The same for the copies on the heap that are private to the iterations of `the_loop`.
pub fn localize_heap_scratch(the_loop: For<'_>) {
    let fresh = the_loop.body().ops().into_iter().filter(|op| op.has_attribute(FRESH));
    for scratch in fresh.filter_map(|op| op.dyn_cast::<hint::ScratchOp>()) {
        let (storage, copy) = (scratch.storage(), scratch.result(0));
        let mut others = uses_through_views(root(storage)).into_iter().map(|each| each.user);
        let is_own = |user: Op| user == *scratch || user.operands().contains(&copy);
        if root(storage).is_within(the_loop.op)
            || storage.is_within(the_loop.op)
            || !is_plain(*scratch)
            || others.any(|user| the_loop.contains(user) && !is_own(user))
        {
            continue;
        }
        let sizes = sizes_of(Builder::before(the_loop.op), storage);
        let variable = array(Builder::before(*scratch), copy.ty().element_or_self(), &sizes);
        mark_scratch(variable);
        scratch.replace_with(&[variable]);
    }
}

fn within(scope: Op<'_>) -> Vec<Op<'_>> {
    scope.select(|op| op.has_attribute(TEMPORARY))
}

fn fits_stack(temporary: Op<'_>) -> bool {
    byte_size(temporary.result(0).ty()).is_some_and(|bytes| bytes <= MAX_STACK_BYTES)
}

/// Checks that a kernel has room for the temporaries within `scope`.
pub fn check_fit_kernel(scope: Op<'_>) -> Verdict<()> {
    within(scope).into_iter().all(fits_stack).then_some(()).ok_or(format!(
        "it needs a buffer, and in a kernel that must have a fixed size of at most {MAX_STACK_BYTES} bytes; split the loops within it"
    ))
}

/// Moves what does not fit the stack to the heap, outside as many loops as possible.
pub fn allocate(frame: Op<'_>, alignment: Option<i64>) {
    for temporary in within(frame) {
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
        let buffer = b
            .op(memref::AllocOp)
            .attributes_of(temporary)
            .operands(&temporary.operands())
            .value(ty);
        let end = outermost
            .map_or_else(|| Builder::before(temporary.block().terminator()), Builder::after);
        end.op(memref::DeallocOp::with(buffer)).build();
        temporary.replace_with(&[b.op(hint::ScratchOp::with(buffer)).value(ty)]);
    }
}
