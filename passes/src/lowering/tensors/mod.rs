//! `--pragmata-bufferize`: takes `tosa`, `tensor` and `linalg` on tensors to `linalg` on buffers.
//!
//! Upstream's passes do the work. They canonicalize, so they see only the functions that have tensors, and
//! only while the directives of those are [deferred](crate::directives::deferred).

mod buffers;
mod calls;
mod elementwise;
mod prepare;
mod signatures;

use pragmata_dialects::prelude::*;

use crate::analysis::calls::has_body;
use crate::analysis::structured::has_tensors;
use crate::directives::{deferred, seal};

/// Runs the passes that a text names, on a function or on the module.
pub type Runner<'a> = &'a dyn Fn(Op<'_>, &str) -> Result<(), Reported>;

const FROM_TOSA: &str = "\
    tosa-to-scf,tosa-optional-decompositions,canonicalize,tosa-infer-shapes,tosa-make-broadcastable,\
    tosa-to-linalg-named{prefer-conv2d-kernel-layout-hwcf=true},canonicalize,\
    tosa-layerwise-constant-fold,tosa-make-broadcastable,tosa-to-linalg,\
    tosa-to-arith{include-apply-rescale=true},tosa-to-tensor,canonicalize";

const CLEAN_UP: &str = "canonicalize,cse,canonicalize";

const BUFFERIZE: &str = "\
    one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops \
    function-boundary-type-conversion=identity-layout-map}";

pub fn bufferize(root: Op<'_>, run: Runner<'_>) -> Result<(), Reported> {
    prepare::erase_scripts(root);
    prepare::lift_softmax(root);
    seal::prepare(root)?;
    if has_tensors(root) {
        lower_tensors(root, run)?;
    }
    for function in definitions(root, |it| it.visit().any(|op| op.is(hint::DeferredOp))) {
        // The user's own passes may have bufferized it.
        buffers::simplify(function, run)?;
        deferred::resume(function);
    }
    if root.visit().any(|op| op.dialect() == "bufferization") {
        run(root, "convert-bufferization-to-memref")?;
    }
    seal::prepare(root)
}

fn definitions<'c>(root: Op<'c>, test: impl Fn(Op<'c>) -> bool) -> Vec<Op<'c>> {
    let functions = root.body().ops().into_iter().filter(|op| op.is(func::FuncOp));
    functions.filter(|it| has_body(*it) && test(*it)).collect()
}

fn lower_tensors(root: Op<'_>, run: Runner<'_>) -> Result<(), Reported> {
    prepare::check_types(root)?;
    let has_tosa = |op: Op| op.visit().any(|it| it.dialect() == "tosa");
    if has_tosa(root) {
        prepare::lower_variables(root, run)?;
        definitions(root, has_tosa).into_iter().try_for_each(|it| run(it, FROM_TOSA))?;
    }
    prepare::check_operations(root)?;
    signatures::separate_callers(root);
    calls::inline_helpers(root);
    let functions = definitions(root, has_tensors);
    functions.iter().try_for_each(|it| buffers::hide_own_memory(*it))?;
    signatures::pass_results_as_buffers(root)?;

    for function in functions.iter().copied() {
        run(function, "pragmata-guard-math,lower-affine,convert-elementwise-to-linalg")?;
        deferred::pin_loops(function);
        prepare::decompose_all(function)?;
        run(function, CLEAN_UP)?;
        elementwise::fuse(function);
        run(function, CLEAN_UP)?;
        elementwise::work_in_place(function);
        prepare::unshare_empty_tensors(function);
        run(function, "eliminate-empty-tensors")?;
    }
    run(root, BUFFERIZE)?;
    functions.iter().try_for_each(|it| buffers::deallocate(*it, run))?;
    run(root, "bufferization-lower-deallocations")?;
    for function in functions {
        run(function, "cse,canonicalize,optimize-allocation-liveness")?;
        deferred::resume(function);
        buffers::copy_by_linalg(function);
    }
    Ok(())
}
