//! `--pragmata-bufferize`: takes `tosa`, `tensor` and `linalg` on tensors to `linalg` on buffers.
//!
//! Upstream's passes do the work. They canonicalize, so they see only the functions that have tensors, and
//! only while the directives of those are [deferred](crate::directives::deferred).

mod buffers;
mod calls;
mod destinations;
mod elementwise;
mod globals;
mod prepare;
mod signatures;
pub mod upstream;

use pragmata_dialects::prelude::*;

use self::upstream::{BUFFERIZE, CANONICALIZE, CLEAN_UP, FROM_TOSA, Runner};
use crate::analysis::calls::has_body;
use crate::analysis::structured::has_tensors;
use crate::directives::{deferred, seal};

pub fn bufferize(root: Op<'_>, fast_math: bool, run: Runner<'_>) -> Result<(), Reported> {
    prepare::erase_scripts(root);
    prepare::lift_softmax(root);
    seal::prepare(root)?;
    if has_tensors(root) {
        lower_tensors(root, fast_math, run)?;
    }
    for function in definitions(root, |it| it.visit().any(|op| op.is(hint::DeferredOp))) {
        // The user's own passes may have bufferized it.
        buffers::simplify(function, run)?;
        deferred::resume(function);
    }
    if root.visit().any(|op| op.dialect() == "bufferization") {
        run(root, &["convert-bufferization-to-memref"])?;
    }
    seal::prepare(root)
}

fn definitions<'c>(root: Op<'c>, test: impl Fn(Op<'c>) -> bool) -> Vec<Op<'c>> {
    let functions = root.body().ops().into_iter().filter(|op| op.is(func::FuncOp));
    functions.filter(|it| has_body(*it) && test(*it)).collect()
}

fn lower_tensors(root: Op<'_>, fast_math: bool, run: Runner<'_>) -> Result<(), Reported> {
    prepare::check_types(root)?;
    prepare::expand_xors(root);
    let has_tosa = |op: Op| op.visit().any(|it| it.dialect() == "tosa");
    if has_tosa(root) {
        run(root, &["tosa-to-mlprogram"])?;
        definitions(root, has_tosa).into_iter().try_for_each(|it| run(it, FROM_TOSA))?;
    }
    prepare::check_operations(root)?;
    signatures::separate_callers(root);
    // An argument is an affine symbol, which the value that a call passes need not be.
    definitions(root, has_tensors).into_iter().try_for_each(|it| run(it, &["lower-affine"]))?;
    calls::inline_helpers(root);
    let functions = definitions(root, has_tensors);
    functions.iter().try_for_each(|it| buffers::hide_own_memory(*it))?;
    globals::lower_variables(root)?;
    let results = signatures::pass_results_as_buffers(root)?;

    for function in functions.iter().copied() {
        run(function, &["pragmata-guard-math", "convert-elementwise-to-linalg"])?;
        if function.blocks().len() > 1 {
            run(function, &["lift-cf-to-scf"])?;
        }
        deferred::pin_loops(function);
        prepare::expand_leftovers(function);
        prepare::decompose_all(function, fast_math)?;
        destinations::settle_unread_outputs(function);
        run(function, CLEAN_UP)?;
        elementwise::fuse(function);
        run(function, CLEAN_UP)?;
        destinations::work_in_place(function);
        destinations::unshare_fills(function);
        destinations::unshare_empty_tensors(function);
        if !destinations::hides_reshape(function) {
            run(function, &["eliminate-empty-tensors"])?;
        }
    }
    globals::lower_constants(root);
    run(root, &[BUFFERIZE])?;
    results.iter().for_each(|buffers| signatures::order_result_copies(buffers));
    signatures::forget_accesses(root);
    functions.iter().try_for_each(|it| buffers::deallocate(*it, run))?;
    run(root, &["bufferization-lower-deallocations"])?;
    for function in functions {
        run(function, &["cse", CANONICALIZE, "optimize-allocation-liveness"])?;
        deferred::resume(function);
        buffers::copy_by_linalg(function);
    }
    Ok(())
}
