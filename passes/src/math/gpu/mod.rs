//! Expands the `math` dialect for GPUs that have no library, or whose instructions only
//! approximate.
//!
//! A function that may not be approximated is computed in `f64`, so a narrower result is almost always
//! correctly rounded.

pub mod double_double;
pub mod exponential;
mod single;
pub mod trigonometric;

use pragmata_dialects::prelude::*;
use pragmata_targets::Family;

use self::double_double::Pair;
use self::exponential::*;
use self::trigonometric::{atan2, other_leg, sin_cos};
use super::real::{Operand, Real, may_multiply_out};
use crate::rewrite::builder::Builder;

/// Whether upstream's conversion of `op` gives an accurate result on `family`.
pub fn is_native(op: Op<'_>, family: Family) -> bool {
    let ty = op.result(0).ty();
    let has_library = family == Family::OpenCl && !ty.is_f16();
    // These GPUs have instructions that approximate in `f32`, for code with `fastmath<afn>`.
    let has_instruction = matches!(family, Family::Vulkan | Family::Amdgpu) && ty.is_f32();
    let may_approximate = has_instruction && op.allows(FastMath::APPROXIMATE);
    match op.opcode() {
        math::AbsFOp | math::CeilOp | math::FloorOp | math::SqrtOp => true,
        math::CosOp | math::ExpOp | math::LogOp | math::SinOp => has_library || may_approximate,
        math::TanOp | math::AcosOp | math::AsinOp | math::AtanOp | math::Atan2Op => has_library,
        math::CoshOp | math::SinhOp | math::TanhOp => has_library,
        math::AcoshOp | math::AsinhOp | math::AtanhOp | math::ErfOp | math::PowFOp => has_library,
        // Where vectors are narrow, lavapipe rounds by converting to a 32-bit integer.
        math::RoundEvenOp => family != Family::Vulkan,
        math::FmaOp => family != Family::Vulkan || op.allows(FastMath::CONTRACT) || may_approximate,
        _ => false,
    }
}

/// Extends `operands` to `f64`, applies `function`, and truncates the result to their type.
pub fn in_double<'c, const N: usize>(
    b: Builder<'c>,
    operands: [Value<'c>; N],
    function: impl FnOnce([Real<'c>; N]) -> Real<'c>,
) -> Value<'c> {
    let (ty, double) = (operands[0].ty(), Type::float64(b.context()));
    let convert = |value, cast, into| if ty == double { value } else { b.op(cast).value(into) };
    let result =
        function(operands.map(|x| Real::new(b, convert(x, arith::ExtFOp::with(x), double)))).value;
    convert(result, arith::TruncFOp::with(result), ty)
}

/// Builds the results of `op` from simpler operations.
pub fn expand<'c>(op: Op<'c>, b: Builder<'c>) -> Option<Vec<Value<'c>>> {
    if let Some(op) = op.dyn_cast::<math::SincosOp>() {
        let both =
            [math::SinOp, math::CosOp].map(|it| b.op(it).attributes_from(*op, &["fastmath"]));
        return Some(both.map(|it| it.operands(&[op.operand()]).value(op.operand().ty())).into());
    } else if let Some(value) = single::expand(op, b) {
        return Some(vec![value]);
    }
    Some(vec![match op.opcode() {
        math::FmaOp => {
            let op = op.cast::<math::FmaOp>();
            let fma = if op.a().ty().is_f64() { wide_fma } else { narrow_fma };
            in_double(b, [op.a(), op.b(), op.c()], fma)
        }
        math::ClampFOp if op.result(0).ty().is_float() => {
            let op = op.cast::<math::ClampFOp>();
            b.binary(arith::MaximumFOp, b.binary(arith::MinimumFOp, op.value(), op.max()), op.min())
        }
        _ if let Some(op) = op.dyn_cast() => expand_binary(op, b)?,
        _ => expand_unary(op.dyn_cast()?, b)?,
    }])
}

fn expand_unary<'c>(op: UnaryOp<'c>, b: Builder<'c>) -> Option<Value<'c>> {
    let function: fn(Real<'_>) -> Real<'_> = match op.opcode() {
        math::ExpOp => exp,
        math::Exp2Op => exp2,
        math::ExpM1Op => expm1,
        math::LogOp => log,
        math::Log2Op => |x| log_times(x, LOG2_E_PAIR),
        math::Log10Op => |x| log_times(x, LOG10_E_PAIR),
        math::Log1pOp => log1p,
        math::CbrtOp => cbrt,
        math::SinhOp => sinh,
        math::CoshOp => cosh,
        math::TanhOp => tanh,
        math::AsinhOp => asinh,
        math::AcoshOp => acosh,
        math::AtanhOp => atanh,
        math::ErfOp => erf,
        math::ErfcOp => erfc,
        math::SinOp => |x| sin_cos(x)[0],
        math::CosOp => |x| sin_cos(x)[1],
        math::TanOp => |x| sin_cos(x).into_iter().reduce(|sin, cos| sin / cos).expect("two values"),
        math::AtanOp => |x| atan2(x, 1.0.like(x)),
        math::AsinOp => |x| atan2(x, other_leg(x)),
        math::AcosOp => |x| atan2(other_leg(x), x),
        opcode if op.input().ty().is_float() => return exact(opcode, Real::new(b, op.input())),
        opcode => return on_integer(opcode, b, op.input()),
    };
    Some(in_double(b, [op.input()], |[x]| function(x)))
}

fn expand_binary<'c>(op: BinaryOp<'c>, b: Builder<'c>) -> Option<Value<'c>> {
    let ([lhs, rhs], ty) = (op.pair(), op.lhs().ty());
    let x = Real::new(b, lhs);
    Some(match op.opcode() {
        math::PowFOp => in_double(b, op.pair(), |[x, y]| pow(x, y)),
        math::Atan2Op => in_double(b, op.pair(), |[y, x]| atan2(y, x)),
        math::CopySignOp if ty.is_float() => x.with_sign_of(x.with(rhs)).value,
        math::FPowIOp if !may_multiply_out(op.cast()) => in_double(b, [lhs], |[x]| x.powi(rhs)),
        math::FPowIOp if ty.is_float() => {
            let power = by_squaring(b, arith::MulFOp, b.float(ty, 1.0), lhs, magnitude(b, rhs));
            x.with(power).unless(is_negative(b, rhs), 1.0 / x.with(power)).value
        }
        math::IPowIOp if ty.integer_width().is_some() => {
            let power = by_squaring(b, arith::MulIOp, b.integer(ty, 1), lhs, magnitude(b, rhs));
            let divides = is_negative(b, rhs);
            let is_not_unit = b.compare(magnitude(b, lhs), CmpI::Ne, b.integer(ty, 1));
            b.select(x.both(divides, is_not_unit), b.integer(ty, 0), power)
        }
        _ => return None,
    })
}

/// The product of two narrower floats is exact in `f64`, so only the sum needs care.
fn narrow_fma<'c>([x, y, z]: [Real<'c>; 3]) -> Real<'c> {
    Pair::sum(x * y, z).round_to_odd()
}

/// Boldo and Melquiond's multiply-add with one rounding. Vulkan's own may round twice.
fn wide_fma<'c>([x, y, z]: [Real<'c>; 3]) -> Real<'c> {
    let product = Pair::product(x, y);
    let sum = Pair::sum(product.high, z);
    let tail = Pair::sum(sum.low, product.low).round_to_odd();
    let result =
        sum.high.unless(tail.both(tail.is_finite(), tail.abs().above(0.0)), sum.high + tail);
    // The rounded product may overflow although both factors are finite.
    let is_finite = tail.both(x.is_finite(), y.is_finite());
    result.unless(tail.both(is_finite, z.abs().equals(f64::INFINITY)), z)
}

/// The functions that need no more precision than their operands have.
fn exact<'c>(opcode: Opcode<'_>, x: Real<'c>) -> Option<Value<'c>> {
    Some(match opcode {
        math::IsNaNOp => x.is_nan(),
        math::IsInfOp => x.abs().equals(f64::INFINITY),
        math::IsFiniteOp => x.is_finite(),
        math::IsNormalOp => {
            let min_exponent = match x.value.ty() {
                ty if ty.is_f16() => -14,
                ty if ty.is_f64() => -1022,
                _ => -126,
            };
            x.both(x.is_finite(), x.builder.not(x.abs().below(2f64.powi(min_exponent))))
        }
        math::RsqrtOp => (1.0 / x.apply(math::SqrtOp)).value,
        math::TruncOp => x.abs().apply(math::FloorOp).with_sign_of(x).value,
        math::RoundOp => {
            let down = x.abs().apply(math::FloorOp);
            (down + 1.0).unless((x.abs() - down).below(0.5), down).with_sign_of(x).value
        }
        math::RoundEvenOp => {
            let down = x.abs().apply(math::FloorOp);
            let (rest, half) = (x.abs() - down, down * 0.5);
            let stays = x.both(rest.equals(0.5), half.apply(math::FloorOp).equals(half));
            (down + 1.0).unless(x.either(rest.below(0.5), stays), down).with_sign_of(x).value
        }
        _ => return None,
    })
}

fn is_negative<'c>(b: Builder<'c>, integer: Value<'c>) -> Value<'c> {
    b.compare(integer, CmpI::Slt, b.zero(integer.ty()))
}

pub fn magnitude<'c>(b: Builder<'c>, integer: Value<'c>) -> Value<'c> {
    b.select(is_negative(b, integer), b.subtract(b.zero(integer.ty()), integer), integer)
}

pub fn by_squaring<'c>(
    b: Builder<'c>,
    multiply: Opcode<'_>,
    unit: Value<'c>,
    base: Value<'c>,
    exponent: Value<'c>,
) -> Value<'c> {
    let one = b.integer(exponent.ty(), 1);
    b.do_while(&[unit, base, exponent], |b, carried| {
        let (product, square, exponent) = (carried[0], carried[1], carried[2]);
        let is_odd = b.nonzero(b.binary(arith::AndIOp, exponent, one));
        let product = b.select(is_odd, b.binary(multiply, product, square), product);
        let rest = b.binary(arith::ShRUIOp, exponent, one);
        (b.nonzero(rest), vec![product, b.binary(multiply, square, square), rest])
    })[0]
}

fn on_integer<'c>(opcode: Opcode<'_>, b: Builder<'c>, x: Value<'c>) -> Option<Value<'c>> {
    let (width, number) = (x.ty().integer_width()?, |value| b.integer(x.ty(), value));
    let steps = || (0..width.ilog2()).map(|step| 1i64 << step);
    let down = |value, by| b.binary(arith::ShRUIOp, value, number(by));
    let popcount = |value| {
        steps().fold(value, |counts, by| {
            let mask = number((u64::MAX / ((1 << by) + 1)) as i64);
            let masked = |value| b.binary(arith::AndIOp, value, mask);
            b.add(masked(counts), masked(down(counts, by)))
        })
    };
    let flipped = |value| b.binary(arith::XOrIOp, value, number(-1));
    Some(match opcode {
        math::AbsIOp => magnitude(b, x),
        math::CtPopOp => popcount(x),
        math::CountTrailingZerosOp => {
            popcount(b.binary(arith::AndIOp, flipped(x), b.subtract(x, number(1))))
        }
        math::CountLeadingZerosOp => popcount(flipped(
            steps().fold(x, |bits, by| b.binary(arith::OrIOp, bits, down(bits, by))),
        )),
        _ => return None,
    })
}

/// C's `fmod`, which is exact. Each round takes off the largest multiple of `y` by a power of two.
pub fn remainder<'c>(x: Real<'c>, y: Real<'c>) -> Real<'c> {
    let is_defined = x.both(x.is_finite(), y.abs().above(0.0));
    let start = f64::NAN.like(x).unless(is_defined, x.abs());
    let rest = x.builder.do_while(&[start.value], |b, carried| {
        let (rest, divisor) = (Real::new(b, carried[0]), Real { builder: b, ..y }.abs());
        // Exponents can be subtracted only among normal numbers.
        let is_tiny = divisor.below(f64::MIN_POSITIVE);
        let scale = 1.0.like(rest).unless(rest.both(is_tiny, rest.below(1.0)), 2f64.powi(64));
        let unit = divisor.unless(is_tiny, divisor * 2f64.powi(64)).bits();
        let gap = b.subtract((rest * scale).bits(), unit);
        let gap = b.binary(arith::AndIOp, gap, b.i64(-1 << 52));
        let goes_on = rest.either(rest.above(divisor), rest.equals(divisor));
        let next = rest.unless(goes_on, rest - rest.with_bits(b.add(unit, gap)) / scale);
        (goes_on, vec![next.value])
    });
    x.with(rest[0]).with_sign_of(x)
}
