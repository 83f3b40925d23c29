//! Removes or refuses what would stand in the way of bufferization.

use melior::ir::r#type::RankedTensorType;
use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::prelude::*;

use super::destinations::empty_like;
use crate::analysis::structured::Structured;
use crate::rewrite::builder::Builder;
use crate::rewrite::inline::{inline_region, wrap_in_region};
use crate::rewrite::linalg::decompose;
use crate::support::layout::{DYNAMIC, dynamic_axes};
use crate::support::stock_passes::lowering_of;

/// A script of the `transform` dialect describes passes, and is no part of the program.
pub fn erase_scripts(root: Op<'_>) {
    let is_script = |op: Op| op.dialect() == "transform";
    for op in root.blocks().into_iter().flat_map(Block::ops) {
        let is_library =
            op.is(builtin::ModuleOp) && op.has_attribute("transform.with_named_sequence");
        if is_script(op) || is_library && op.body().ops().into_iter().all(is_script) {
            op.erase();
        }
    }
    root.remove_attribute("transform.with_named_sequence");
}

/// Upstream decomposes a softmax only on tensors. It reads no element after it has written that, so its two
/// buffers may be one.
pub fn lift_softmax(root: Op<'_>) {
    for op in root.all::<linalg::SoftmaxOp>().into_iter().filter(|op| op.results().is_empty()) {
        let (b, unit) = (Builder::before(*op), Attribute::unit(op.context()));
        let Some(sizes) = op.input().ty().shape() else { continue };
        let sizes = Vec::from_iter(sizes.into_iter().map(|it| it.unwrap_or(DYNAMIC) as u64));
        let ty = RankedTensorType::new(&sizes, op.input().ty().element_or_self(), None).into();
        let input = b.to_tensor(op.input()).value(ty);
        let draft = b.op(linalg::SoftmaxOp::with(input, input)).attributes_of(*op);
        let spec = bufferization::MaterializeInDestinationOp::with(draft.value(ty), op.output());
        b.op(spec).attribute("restrict", unit).attribute("writable", unit).build();
        op.erase();
    }
}

/// Refuses the first tensor that is sparse, or whose elements no memref can hold.
pub fn check_types<'c>(root: Op<'c>) -> Result<(), Reported> {
    let refusal = |value: Value<'c>| {
        let text = value.ty().is_tensor().then(|| value.ty().to_string())?;
        let (dialect, _) = text.split_once(['#', '!'])?.1.split_once(['.', '<'])?;
        let error = Diagnostic::error(
            value.location(),
            "unsupported",
            format!("{text} cannot be compiled"),
        );
        Some(error.help(lowering_of(dialect)?))
    };
    let values = root
        .visit()
        .flat_map(|op| op.blocks().into_iter().flat_map(Block::arguments).chain(op.results()));
    emit_all(values.filter_map(refusal).take(1))
}

/// Refuses the first operation on tensors that upstream has no way to bufferize.
pub fn check_operations(root: Op<'_>) -> Result<(), Reported> {
    const BUFFERIZED: &str =
        "affine arith bufferization builtin cf func hint linalg math ml_program scf tensor vector";
    let is_obstacle = |op: &Op| {
        let is_tensor = |it: Value| it.ty().is_tensor();
        op.dialect() == "tosa"
            || matches!(op.opcode(), tensor::GatherOp | tensor::ScatterOp)
            || op.operands().into_iter().chain(op.results()).any(is_tensor)
                && BUFFERIZED.split(' ').all(|it| it != op.dialect())
    };
    let Some(op) = root.visit().find(is_obstacle) else { return Ok(()) };
    let help = lowering_of(op.dialect())
        .unwrap_or("MLIR cannot bufferize it; write it as a linalg.generic or as loops".to_owned());
    Err(op.error("unsupported", format!("{} cannot be compiled", op.name())).help(help).into())
}

/// Leaves only those operations of `linalg` that are structured.
pub fn decompose_all(function: Op<'_>, fast_math: bool) -> Result<(), Reported> {
    let is_composite = |op: Op| {
        op.dialect() == "linalg"
            && Structured::of(op).is_none()
            && op.results().iter().any(|it| it.ty().is_tensor())
    };
    for op in function.select(is_composite) {
        let error = op.error("unsupported", format!("MLIR cannot decompose this {}", op.name()));
        let (is_approximate, frame) = (fast_math && op.is(linalg::SoftmaxOp), wrap_in_region(op));
        if !decompose(op) {
            return Err(error
                .help("give it static sizes and tiles, or write it as a linalg.generic")
                .into());
        }
        // The sum of a row is at least 1, so its reciprocal cannot overflow.
        let quotients = frame.find_all(arith::DivFOp).into_iter().filter(|_| is_approximate);
        quotients.for_each(|it| it.allow(FastMath::RECIPROCAL));
        inline_region(frame);
    }
    Ok(())
}

/// Replaces the casts and the undefined tensors that upstream makes and cannot bufferize.
pub fn expand_leftovers(function: Op<'_>) {
    for op in
        function.select(|op| matches!(&op.results()[..], [only] if only.ty().is_ranked_tensor()))
    {
        let (b, ty) = (Builder::before(op), op.result(0).ty());
        if op.is(ub::PoisonOp) {
            let sizes = Vec::from_iter(dynamic_axes(ty).map(|_| b.index(0)));
            op.replace_with(&[b.op(tensor::EmptyOp::with(&sizes)).value(ty)]);
        } else if matches!(op.opcode(), builtin::UnrealizedConversionCastOp | tensor::BitcastOp)
            && let [source] = op.operands()[..]
            && source.ty().is_tensor()
            && source.ty().shape() == ty.shape()
        {
            // Only the signs of integers differ, of which `arith` knows nothing.
            let is_of_sign = [source.ty(), ty].iter().all(|it| it.element_or_self().is_integer());
            let cast =
                if is_of_sign { builtin::UnrealizedConversionCastOp } else { arith::BitcastOp };
            replace_by_map(op, cast);
        }
    }
}

/// Upstream folds `x ^ x` to a constant even at dynamic sizes, which no constant can have.
pub fn expand_xors(root: Op<'_>) {
    for op in root.find_all(arith::XOrIOp) {
        if dynamic_axes(op.result(0).ty()).next().is_some() {
            replace_by_map(op, arith::XOrIOp);
        }
    }
}

/// Replaces `op` by a `linalg.map` that applies `opcode` to the elements of its operands.
fn replace_by_map(op: Op<'_>, opcode: Opcode<'static>) {
    let (b, ty, sources) = (Builder::before(op), op.result(0).ty(), op.operands());
    let spec = linalg::MapOp::with(&sources, empty_like(b, sources[0], ty));
    let map = b.op(spec).results(&[ty]).regions(1).build();
    let types = Vec::from_iter(map.operands().iter().map(|it| it.ty().element_or_self()));
    let (inside, elements) = b.enter(map.region(0), &types);
    let element =
        inside.op(opcode).operands(&elements[..sources.len()]).value(ty.element_or_self());
    inside.op(linalg::YieldOp::with(&[element])).build();
    op.replace_with(&map.results());
}
