//! `--pragmata-expand-math`: expands the `math` operations that upstream's conversions for a CPU
//! lack, or compute less accurately than the C library.

use pragmata_dialects::prelude::*;

use super::real::{Real, may_multiply_out, with_width};
use crate::analysis::loops::Loop;
use crate::rewrite::builder::{Builder, shaped_like};
use crate::rewrite::symbols::call_library;

/// The masks of `llvm.is.fpclass`, for both signs.
const INFINITE: i64 = 0x204;
const NORMAL: i64 = 0x108;

pub fn expand_math(root: Op<'_>) -> Result<(), Reported> {
    root.visit().filter(|op| is_factor(*op)).for_each(|op| op.forbid(FastMath::REASSOCIATE));
    let operations = || root.select(|op| op.dialect() == "math");
    operations().into_iter().for_each(flatten);
    for op in operations() {
        let (b, ty) = (Builder::before(op), op.result(0).ty());
        let result = match op.opcode() {
            // Upstream computes `exp(x) - 1` and `log(1 + x)`, which are 0 for a small `x`.
            math::ExpM1Op => call_libm(op, "expm1", root)?,
            math::Log1pOp => call_libm(op, "log1p", root)?,
            // `convert-math-to-libm` takes no wide type, and cannot call an `llvm.func`.
            math::AcoshOp => call_libm(op, "acosh", root)?,
            math::AsinhOp => call_libm(op, "asinh", root)?,
            math::AtanhOp => call_libm(op, "atanh", root)?,
            math::CbrtOp => call_libm(op, "cbrt", root)?,
            math::ErfOp => call_libm(op, "erf", root)?,
            math::ErfcOp => call_libm(op, "erfc", root)?,
            // LLVM 22 can crash on vectors of `llvm.sincos`, and its back end joins the two again.
            math::SincosOp => {
                let part =
                    |opcode| b.op(opcode).attributes_of(op).operands(&op.operands()).value(ty);
                op.replace_with(&[math::SinOp, math::CosOp].map(part));
                continue;
            }
            math::IsInfOp => test_class(op.cast(), INFINITE),
            math::IsNormalOp => test_class(op.cast(), NORMAL),
            math::ClampFOp => {
                let op = op.cast::<math::ClampFOp>();
                let [x, min, max] = [op.value(), op.min(), op.max()].map(|it| Real::new(b, it));
                x.extremum(arith::MinimumFOp, max).extremum(arith::MaximumFOp, min).value
            }
            math::FPowIOp => expand_power(op.cast()),
            math::IPowIOp if ty.element_or_self().is_index() => {
                let [base, exponent] = op.cast::<BinaryOp>().pair().map(|it| with_width(b, it, 64));
                b.resize(b.binary(math::IPowIOp, base, exponent), ty, true)
            }
            _ => continue,
        };
        op.replace_with(&[result]);
    }
    Ok(())
}

/// Whether `op` is a reciprocal, or a quotient that another loop uses. Under `reassoc`, LLVM turns
/// `x * (1 / y)` into `x / y`, which divides in each iteration.
fn is_factor(op: Op<'_>) -> bool {
    let is_elsewhere = |user: Op| Loop::around(user) != Loop::around(op);
    op.is(math::RsqrtOp)
        || op.dyn_cast::<arith::DivFOp>().is_some_and(|it| {
            it.lhs().definition().is_some_and(Op::is_constant)
                || op.result(0).users().any(is_elsewhere)
        })
}

/// Reshapes the vectors of `op` to one dimension, which many of upstream's lowerings require.
fn flatten<'c>(op: Op<'c>) {
    let ty = op.result(0).ty();
    let Some(shape) = ty.shape().filter(|shape| shape.len() > 1 && !ty.is_scalable_vector()) else {
        return;
    };
    let (b, length) = (Builder::before(op), shape.into_iter().flatten().product::<i64>());
    let row = |value: &Value<'c>| Type::vector(&[length as u64], value.ty().element_or_self());
    let operands = Vec::from_iter(op.operands().iter().map(|each| reshape(b, *each, row(each))));
    let draft = b.op(op.opcode()).attributes_of(op).operands(&operands);
    let flat = draft.results(&Vec::from_iter(op.results().iter().map(row))).build();
    let results = flat.results().into_iter().zip(types_of(&op.results()));
    op.replace_with(&Vec::from_iter(results.map(|(value, ty)| reshape(b, value, ty))));
}

fn reshape<'c>(b: Builder<'c>, vector: Value<'c>, ty: Type<'c>) -> Value<'c> {
    b.op(vector::ShapeCastOp::with(vector)).value(ty)
}

fn test_class(op: UnaryOp<'_>, mask: i64) -> Value<'_> {
    let mask = op.context().integer_of(op.context().int_type(32), mask);
    let draft = Builder::before(*op).op(llvm::IsFPClass::with(op.input()));
    draft.attribute("bit", mask).value(op.result(0).ty())
}

/// Extends `value` to `least` if it is narrower, applies `function`, and truncates the result.
fn widened<'c>(
    b: Builder<'c>,
    value: Value<'c>,
    least: Type<'c>,
    function: impl FnOnce(Value<'c>) -> Value<'c>,
) -> Value<'c> {
    if value.ty().element_or_self().float_width() >= least.float_width() {
        return function(value);
    }
    let wide = b.op(arith::ExtFOp::with(value)).value(shaped_like(value.ty(), least));
    b.op(arith::TruncFOp::with(function(wide))).value(value.ty())
}

fn expand_power(op: math::FPowIOp<'_>) -> Value<'_> {
    let (b, base, exponent) = (Builder::before(*op), op.lhs(), op.rhs());
    // `llvm.powi` takes one `i32` exponent for all lanes.
    let fits = exponent.ty().integer_width().is_some_and(|bits| bits <= 32);
    let count = match exponent.constant().and_then(|count| i32::try_from(count).ok()) {
        Some(count) => Some(b.integer(op.context().int_type(32), count.into())),
        None => fits.then(|| with_width(b, exponent, 32)),
    };
    if let Some(count) = count.filter(|_| may_multiply_out(op)) {
        return b.op(llvm::PowIOp::with(base, count)).value(base.ty());
    }
    widened(b, base, Type::float64(op.context()), |base| Real::new(b, base).powi(exponent).value)
}

/// Calls the C library's function `name` for each lane.
fn call_libm<'c>(op: Op<'c>, name: &str, root: Op<'c>) -> Result<Value<'c>, Reported> {
    let (b, argument) = (Builder::before(op), op.cast::<UnaryOp>().input());
    let (ty, element) = (argument.ty(), argument.ty().element_or_self());
    let suffix = match element.float_width() {
        ..=32 => "f",
        64 => "",
        80 => "l",
        _ => "f128",
    };
    let name = format!("{name}{suffix}");
    let apply = |x| {
        widened(b, x, Type::float32(op.context()), |x| call_library(b, root, &name, &[x], x.ty()))
    };
    let result = match ty.shape() {
        None => apply(argument),
        Some(_) if ty.is_scalable_vector() => {
            let what = format!("{} cannot take a scalable vector", op.name());
            return Err(op.error("unsupported", what).help("use a vector of fixed length").into());
        }
        Some(shape) => {
            let types = vec![element; shape.into_iter().flatten().product::<i64>() as usize];
            let lanes = b.op(vector::ToElementsOp::with(argument)).results(&types).build();
            let results = Vec::from_iter(lanes.results().into_iter().map(apply));
            b.op(vector::FromElementsOp::with(&results)).value(ty)
        }
    };
    if let Some(declared) = root.lookup(&name).filter(|function| function.blocks().is_empty()) {
        declared.set_attribute("llvm.readnone", Attribute::unit(op.context()));
    }
    Ok(result)
}
