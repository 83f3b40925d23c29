//! Puts on memrefs the LLVM dialect's block copies, atomics and allocations.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::ops::arith::AtomicRMWKind as Kind;
use pragmata_dialects::ops::llvm::{AtomicBinOp, AtomicOrdering};
use pragmata_dialects::prelude::*;

use super::library::{aggregate, name_of};
use crate::analysis::alias::root;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::descriptor::{address, view};
use crate::support::layout::DYNAMIC;
use crate::support::marks::SCOPED;
use crate::support::members::size_of;

const UPDATES: [(AtomicBinOp, Kind); 14] = [
    (AtomicBinOp::Xchg, Kind::Assign),
    (AtomicBinOp::Add, Kind::Addi),
    (AtomicBinOp::Sub, Kind::Addi),
    (AtomicBinOp::And, Kind::Andi),
    (AtomicBinOp::Or, Kind::Ori),
    (AtomicBinOp::Xor, Kind::Xori),
    (AtomicBinOp::Max, Kind::Maxs),
    (AtomicBinOp::Min, Kind::Mins),
    (AtomicBinOp::Umax, Kind::Maxu),
    (AtomicBinOp::Umin, Kind::Minu),
    (AtomicBinOp::Fadd, Kind::Addf),
    (AtomicBinOp::Fsub, Kind::Addf),
    (AtomicBinOp::Fmax, Kind::Maxnumf),
    (AtomicBinOp::Fmin, Kind::Minnumf),
];

pub fn lower_accesses(scope: Op<'_>) {
    for op in scope.walk() {
        match op.opcode() {
            llvm::MemcpyOp | llvm::MemmoveOp | llvm::MemsetOp => copy_by_loop(op),
            _ => _ = atomic(op).inspect(|results| op.replace_with(results)),
        }
    }
}

/// A power of two, up to 8, that divides `count`.
fn known_factor(count: Value<'_>) -> i64 {
    let of_operands = |op: Op<'_>| Vec::from_iter(op.operands().into_iter().map(known_factor));
    let factor = match (count.constant(), count.definition().map(|op| (op.opcode(), op))) {
        (Some(count), _) => 1 << count.trailing_zeros().min(3),
        (_, Some((arith::MulIOp, op))) => of_operands(op).into_iter().product(),
        (_, Some((arith::ShLIOp, op))) => {
            1 << op.cast::<BinaryOp>().rhs().constant().unwrap_or(0).clamp(0, 3)
        }
        (_, Some((arith::ExtSIOp | arith::ExtUIOp, op))) => of_operands(op)[0],
        _ => 1,
    };
    factor.min(8)
}

fn copy_by_loop(op: Op<'_>) {
    let (b, context) = (Builder::before(op), op.context());
    let [into, from, bytes] = op.operands()[..] else { unreachable!("it has three") };
    let attributes = op.attribute("arg_attrs").and_then(|it| it.as_array()).unwrap_or_default();
    let alignment = |at: usize| attributes.get(at)?.field("llvm.align")?.as_integer();
    let pointers = if op.is(llvm::MemsetOp) { 0..1 } else { 0..2 };
    let unit = pointers.map(|at| alignment(at).unwrap_or(1)).fold(known_factor(bytes), i64::min);
    let (ty, count) =
        (context.int_type(8 * unit as u32), b.resize(bytes, context.index_type(), false));
    let count =
        bytes.constant().map_or_else(|| b.divide(count, b.index(unit)), |it| b.index(it / unit));
    let array = |pointer| view(b, pointer, ty, &[count], &[b.index(1)]);
    let (target, source) = (array(into), (!op.is(llvm::MemsetOp)).then(|| array(from)));
    let goes_down = op
        .is(llvm::MemmoveOp)
        .then(|| b.compare(b.to_address(from), CmpI::Ult, b.to_address(into)));

    let mut loops = LoopNestBuilder::new(b, &[]);
    let up = loops.open_range(b.index(0), count);
    let b = loops.inside;
    let at =
        goes_down.map_or(up, |it| b.select(it, b.subtract(b.subtract(count, b.index(1)), up), up));
    let fill = || {
        b.multiply(
            b.resize(from, ty, false),
            b.integer(ty, 0x0101_0101_0101_0101 >> (64 - 8 * unit)),
        )
    };
    b.store(source.map_or_else(fill, |source| b.load(source, &[at])), target, &[at]);
    loops.close(&[]);
    op.erase();
}

/// The results of `op` by an atomic of the `memref` dialect, if it is one of LLVM's.
fn atomic<'c>(op: Op<'c>) -> Option<Vec<Value<'c>>> {
    let (b, operands) = (Builder::before(op), op.operands());
    let is_ordered =
        AtomicOrdering::of(op, "ordering").is_some_and(|it| it != AtomicOrdering::NotAtomic);
    let update = |pointer, kind: Kind, value: Value<'c>| {
        let draft =
            b.op(memref::AtomicRMWOp::with(value, view(b, pointer, value.ty(), &[], &[]), &[]));
        draft.attribute("kind", b.context().integer(kind as i64)).value(value.ty())
    };
    let apply = |pointer, ty, function: &dyn Fn(Builder<'c>, Value<'c>) -> Value<'c>| {
        let draft = b.op(memref::GenericAtomicRMWOp::with(view(b, pointer, ty, &[], &[]), &[]));
        let new = draft.results(&[ty]).regions(1).build();
        let (inside, old) = b.enter(new.region(0), &[ty]);
        inside.op(memref::AtomicYieldOp::with(function(inside, old[0]))).build();
        new.result(0)
    };
    let is_number = |value: &Value| !value.ty().is_llvm_pointer_type();
    Some(match (op.opcode(), &operands[..]) {
        (llvm::LoadOp, [pointer]) if is_ordered && is_number(&op.result(0)) => {
            vec![apply(*pointer, op.result(0).ty(), &|_, old| old)]
        }
        (llvm::StoreOp, [value, pointer]) if is_ordered && is_number(value) => {
            update(*pointer, Kind::Assign, *value);
            Vec::new()
        }
        (llvm::AtomicRMWOp, [pointer, value]) if is_number(value) => {
            let (operation, kind) =
                UPDATES.into_iter().find(|it| Some(it.0) == AtomicBinOp::of(op, "bin_op"))?;
            let value = match operation {
                AtomicBinOp::Sub => b.subtract(b.zero(value.ty()), *value),
                AtomicBinOp::Fsub => b.op(arith::NegFOp::with(*value)).value(value.ty()),
                _ => *value,
            };
            vec![update(*pointer, kind, value)]
        }
        (llvm::AtomicCmpXchgOp, [pointer, expected, new]) if is_number(new) => {
            let old = apply(*pointer, new.ty(), &|b, old| {
                b.select(b.compare(old, CmpI::Eq, *expected), *new, old)
            });
            vec![aggregate(b, &[old, b.compare(old, CmpI::Eq, *expected)], op.result(0).ty())]
        }
        _ => return None,
    })
}

/// The bytes that `op` allocates, if it is an `llvm.alloca` or a `malloc`: a count times a size.
pub fn allocated_by(op: Op<'_>) -> Option<(Value<'_>, i64)> {
    match op.dyn_cast::<llvm::AllocaOp>() {
        Some(alloca) => {
            Some((alloca.array_size(), size_of(op.attribute("elem_type")?.as_type()?)?))
        }
        None => {
            op.operands().pop().filter(|_| name_of(op) == Some("malloc")).map(|bytes| (bytes, 1))
        }
    }
}

pub fn is_free(op: Op<'_>) -> bool {
    name_of(op) == Some("free")
}

/// Analyses know the LLVM dialect's allocations better than the address of a memref, so this comes late.
pub fn lower_allocations(launch: Op<'_>) -> Result<(), Diagnostic<'_>> {
    for free in launch.select(is_free) {
        if free.operands().into_iter().any(|pointer| !root(pointer).is_within(launch)) {
            let error = free.error("device", "a kernel cannot free the host's memory");
            return Err(error.help("free it after the construct"));
        }
        free.erase();
    }
    for op in launch.walk() {
        let Some((count, size)) = allocated_by(op) else { continue };
        let (b, context) = (Builder::before(op), op.context());
        let bytes = b.multiply(b.resize(count, context.index_type(), false), b.index(size));
        let fixed = count.constant().and_then(|count| count.checked_mul(size));
        let ty = MemRefType::new(context.int_type(8), &[fixed.unwrap_or(DYNAMIC)], None, None);
        let draft = b.op(memref::AllocOp::with(fixed.map_or(&[bytes], |_| &[][..]), &[]));
        let memory = draft.attribute(SCOPED, Attribute::unit(context)).value(ty.into());
        op.replace_with(&[address(b, memory, &[])]);
    }
    Ok(())
}
