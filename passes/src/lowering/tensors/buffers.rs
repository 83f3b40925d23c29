//! Places and frees the buffers that tensors have become.

use pragmata_dialects::prelude::*;

use super::upstream::{CANONICALIZE, CLEAN_UP, Runner};
use crate::analysis::alias::{are_disjoint, escapes, root};
use crate::analysis::calls::is_call;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::For;
use crate::analysis::loops::Loop;
use crate::analysis::structured::has_tensors;
use crate::directives::deferred::{frames_in, hide};
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::size;
use crate::rewrite::hoist::hoist;
use crate::support::layout::{dense_memref, dynamic_axes};

/// Hides from upstream's deallocation the memory that the program manages itself.
pub fn hide_own_memory(function: Op<'_>) -> Result<(), Reported> {
    let ends = function.blocks().into_iter().map(Block::terminator).filter(|it| it.is_return());
    let is_memref = |it: &Value| it.ty().is_mem_ref() || it.ty().is_unranked_mem_ref();
    let returned = Vec::from_iter(ends.flat_map(Op::operands).filter(is_memref).map(root));
    let is_new = |it: &Value| {
        it.definition().is_some_and(|op| op.is(memref::AllocOp) || op.dialect() == "bufferization")
    };
    if let Some(shared) = returned.iter().find(|it| !is_new(it)) {
        let what = "a function with tensors can return only those memrefs that it allocates";
        let error = function.error("unsupported", what).note(shared.location(), "it returns this");
        return Err(error.help("move its tensors into a function of their own").into());
    }
    let is_own = |op: Op<'_>| match op.opcode() {
        _ if !op.regions().is_empty() || op.next().is_none() || has_tensors(op) => false,
        memref::AllocOp => !returned.contains(&op.result(0)),
        memref::DeallocOp | memref::ReallocOp | bufferization::CloneOp => true,
        func::CallOp | func::CallIndirectOp | llvm::CallOp => op.results().iter().any(is_memref),
        _ => op.effects().is_none() || is_call(op),
    };
    function.select(is_own).into_iter().for_each(hide);
    for pack in function.find_all(hint::DeferredOp) {
        let operands = pack.operands().into_iter().map(|it| buffer_of(Builder::before(pack), it));
        pack.set_operands(&Vec::from_iter(operands));
    }
    Ok(())
}

/// A hint may name a tensor as the array to pack.
fn buffer_of<'c>(b: Builder<'c>, value: Value<'c>) -> Value<'c> {
    let Some(shape) = value.ty().shape().filter(|_| value.ty().is_tensor()) else { return value };
    let ty = dense_memref(value.ty().element_or_self(), &shape);
    let draft = b.op(bufferization::ToBufferOp::with(value));
    draft.attribute("read_only", Attribute::unit(b.context())).value(ty)
}

/// Leaves no buffer that a construct yields or a loop carries, where that can be had.
pub fn simplify(function: Op<'_>, run: Runner<'_>) -> Result<(), Reported> {
    run(function, CLEAN_UP)?;
    // Once buffers are freed, a loop must go on making new ones.
    if !function
        .visit()
        .any(|op| matches!(op.opcode(), memref::DeallocOp | bufferization::DeallocOp))
    {
        For::all_in(function).into_iter().rev().for_each(carry_in_place);
    }
    run(function, CLEAN_UP)?;
    for frame in frames_in(function) {
        for alloc in frame.body().ops().into_iter().filter(|op| op.is(memref::AllocOp)) {
            if alloc.operands().into_iter().all(|it| is_invariant(it, frame)) {
                hoist(alloc.result(0), frame);
            }
        }
    }
    run(function, CLEAN_UP)
}

/// Copies what an iteration has computed back into the buffer that it got, so that the loop needs no new one.
fn carry_in_place(the_loop: For<'_>) {
    let (end, yielded) = (the_loop.body().terminator(), the_loop.yielded());
    for (position, (old, new)) in the_loop.iter_args().into_iter().zip(&yielded).enumerate() {
        let new = new.defining_op::<memref::CastOp>().map_or(*new, |cast| cast.source());
        let alloc = new.defined_by(memref::AllocOp).filter(|it| it.block() == the_loop.body());
        let first = the_loop.init_args()[position];
        if alloc.is_some_and(|it| has_sizes_of(it, old, first))
            && yielded.iter().all(|it| root(*it) != old)
        {
            Builder::before(end).op(memref::CopyOp::with(new, old)).build();
            end.set_operand(position, old);
        }
    }
}

/// Whether `alloc` has the sizes of a buffer that a loop has `carried`, and that starts as `first`.
fn has_sizes_of<'c>(alloc: Op<'c>, carried: Value<'c>, first: Value<'c>) -> bool {
    let (ty, sizes) = (alloc.result(0).ty(), alloc.operands());
    let is_like_first = first.defined_by(memref::AllocOp).is_some_and(|it| it.operands() == sizes);
    let is_carried = |(size, axis): (&Value<'c>, usize)| {
        (size.defining_op::<memref::DimOp>())
            .is_some_and(|it| it.source() == carried && it.index().constant() == Some(axis as i64))
    };
    carried.ty().shape() == ty.shape()
        && (is_like_first || sizes.iter().zip(dynamic_axes(ty)).all(is_carried))
}

/// A new, dense buffer with the elements of a ranked memref.
pub fn copy_of<'c>(b: Builder<'c>, source: Value<'c>) -> Value<'c> {
    let (ty, shape) = (source.ty(), source.ty().shape().unwrap_or_default());
    let sizes = Vec::from_iter(dynamic_axes(ty).map(|it| size(b, source, it)));
    let dense = if ty.is_dense() { ty } else { dense_memref(ty.element_or_self(), &shape) };
    let copy = b.op(memref::AllocOp::with(&sizes, &[])).value(dense);
    b.op(memref::CopyOp::with(source, copy)).build();
    copy
}

/// A caller takes the results of a call for different buffers, and may change one of them.
fn separate_results<'c>(function: Op<'c>) {
    for end in function.blocks().into_iter().map(Block::terminator).filter(|it| it.is_return()) {
        for (position, result) in end.operands().into_iter().enumerate() {
            let may_overlap = |other: &Value<'c>| {
                let roots = [result, *other].map(root);
                other.ty().refers_to_memory()
                    && (roots[0] == roots[1] || !are_disjoint(roots[0], roots[1]))
            };
            if result.ty().is_dense() && end.operands()[..position].iter().any(may_overlap) {
                end.set_operand(position, copy_of(Builder::before(end), result));
            }
        }
    }
}

pub fn deallocate(function: Op<'_>, run: Runner<'_>) -> Result<(), Reported> {
    simplify(function, run)?;
    separate_results(function);
    // Each iteration owns these, so threads may share the loop. They leave it once that is decided.
    for alloc in function.all::<memref::AllocOp>() {
        if Loop::around(*alloc).is_some() && !escapes(alloc.result(0)) {
            let spec = memref::AllocaOp::with(&alloc.dynamic_sizes(), &alloc.symbol_operands());
            let draft = Builder::before(*alloc).op(spec).attributes_from(*alloc, &["alignment"]);
            alloc.replace_with(&[draft.value(alloc.result(0).ty())]);
        }
    }
    run(
        function,
        &[
            "ownership-based-buffer-deallocation",
            CANONICALIZE,
            "buffer-deallocation-simplification",
        ],
    )
}

/// A `memref.copy` between views is a slow call, and no device has it.
pub fn copy_by_linalg(function: Op<'_>) {
    for copy in function.all::<memref::CopyOp>() {
        let (b, pair) = (Builder::before(*copy), [copy.source(), copy.target()]);
        if pair.iter().all(|it| it.ty().is_mem_ref()) {
            let op = b.op(linalg::CopyOp::with(&pair[..1], &pair[1..])).regions(1).build();
            let (inside, elements) =
                b.enter(op.region(0), &pair.map(|it| it.ty().element_or_self()));
            inside.op(linalg::YieldOp::with(&elements[..1])).build();
            copy.erase();
        }
    }
}
