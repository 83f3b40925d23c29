//! Sines, tangents and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use pragmata_dialects::prelude::*;

use super::double_double::Pair;
use crate::math::real::{Operand, Real, factorial};
use crate::rewrite::builder::arithmetic::mul_high;

const QUARTER_TURN: [f64; 2] = [FRAC_PI_2, 6.123233995736766e-17];
/// The first two parts have 33 bits, so their products with a count below 2^20 are exact.
const QUARTER_TURN_PARTS: [f64; 3] =
    [1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21];
/// The bits of 2/pi. The binary point is after the first word.
const QUARTERS_PER_RADIAN: [u64; 20] = [
    0,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// The nearest number of quarter turns in an angle of at least zero, and what is left over.
fn reduce(x: Real<'_>) -> (Value<'_>, Pair<'_>) {
    let is_large = x.above(1e6);
    let small = x.unless(x.either(is_large, x.is_nan()), 0.0);
    let k = (small * FRAC_2_PI).round_even();
    let [first, second, third] = QUARTER_TURN_PARTS.map(|part| -k * part);
    let rest = Pair::sum(small + first, second) + third.into();
    let parts = [k.to_integer(), rest.high.value, rest.low.value];
    let parts = x.builder.guarded(Some(is_large), &parts, |b| {
        let (quarters, rest) = reduce_large(Real { builder: b, ..x });
        vec![quarters, rest.high.value, rest.low.value]
    });
    let high = f64::NAN.like(x).unless(x.is_finite(), x.with(parts[1]));
    (parts[0], Pair { high, low: x.with(parts[2]) })
}

/// Payne and Hanek's range reduction: only 192 bits of 2/pi affect the angle within a turn.
fn reduce_large(x: Real<'_>) -> (Value<'_>, Pair<'_>) {
    let b = x.builder;
    let by = |opcode, value, number| b.binary(opcode, value, b.i64(number));
    let or = |one, other| b.binary(arith::OrIOp, one, other);
    let mantissa = by(arith::OrIOp, by(arith::AndIOp, x.bits(), (1 << 52) - 1), 1 << 52);
    let skipped =
        b.umin(by(arith::SubIOp, by(arith::ShRUIOp, x.bits(), 52), 1075 - 62), b.i64(1033));
    let (word, bit) = (by(arith::ShRUIOp, skipped, 6), by(arith::AndIOp, skipped, 63));
    let words = [0, 1, 2, 3].map(|ahead| {
        let table = (0..).zip(&QUARTERS_PER_RADIAN[ahead..]);
        table.fold(word, |other, (index, bits)| {
            b.select(b.compare(word, CmpI::Eq, b.i64(index)), b.i64(*bits as i64), other)
        })
    });
    let [top, middle, bottom] = [0, 1, 2].map(|at| {
        let next = by(arith::ShRUIOp, words[at + 1], 1);
        let next = b.binary(arith::ShRUIOp, next, b.subtract(b.i64(63), bit));
        or(b.binary(arith::ShLIOp, words[at], bit), next)
    });
    let carried = mul_high(b, mantissa, bottom);
    let low = b.add(b.multiply(mantissa, middle), carried);
    let carry = b.resize(b.compare(low, CmpI::Ult, carried), low.ty(), false);
    let high = b.add(b.add(b.multiply(mantissa, top), mul_high(b, mantissa, middle)), carry);

    // The top two bits are the quadrant. The rest, read as signed, is the offset from the nearest.
    let quarters = by(arith::ShRUIOp, by(arith::AddIOp, high, 1 << 61), 62);
    let first = by(arith::ShRSIOp, by(arith::ShLIOp, high, 2), 22);
    let second = by(arith::ShLIOp, by(arith::AndIOp, high, (1 << 20) - 1), 22);
    let second = or(second, by(arith::ShRUIOp, low, 42));
    let pieces = [(first, -42), (second, -84), (by(arith::AndIOp, low, (1 << 42) - 1), -126)];
    let [first, second, third] =
        pieces.map(|(piece, scale)| x.with_integer(piece) * 2f64.powi(scale));
    (quarters, (Pair::sum(first, second) + third.into()) * Pair::constant(x, QUARTER_TURN))
}

pub fn sin_cos(x: Real<'_>) -> [Real<'_>; 2] {
    let (b, (quarters, Pair { high: r, low })) = (x.builder, reduce(x.abs()));
    let square = r * r;
    let series = |first: i32| {
        square.polynomial((0..8).map(|n| (-1f64).powi(n + first / 2) / factorial(first + 2 * n)))
    };
    let sin = r + (r * square * series(3) + low * (1.0 - 0.5 * square));
    let start = Pair::sum(-0.5 * square, 1.0);
    let cos = start.high + (start.low + (square * square * series(4) - r * low));

    let has_bit = |number, bit| b.nonzero(b.binary(arith::AndIOp, number, b.i64(bit)));
    let [sin, cos] = [quarters, b.add(quarters, b.i64(1))].map(|quarters| {
        let size = sin.unless(has_bit(quarters, 1), cos);
        size.unless(has_bit(quarters, 2), -size)
    });
    [sin.unless(x.below(0.0), -sin).unless(x.equals(0.0), x), cos]
}

pub fn atan2<'c>(y: Real<'c>, x: Real<'c>) -> Real<'c> {
    let (across, up) = (x.abs(), y.abs());
    let is_steep = up.above(across);
    let t = (up.unless(is_steep, across) / across.unless(is_steep, up))
        .unless(up.equals(across), 1.0)
        .unless(up.equals(0.0), 0.0);

    // atan t = atan c + atan u, for the nearest quarter c
    let c = (t * 4.0 - 0.25).round_even() * 0.25;
    let u = (t - c) / (1.0 + t * c);
    let known = [0.25, 0.5, 0.75, 1.0]
        .into_iter()
        .fold(0.0.like(x), |other, each: f64| other.unless(c.equals(each), each.atan()));
    let series = (u * u).polynomial((1..=12).map(|n| (-1f64).powi(n) / f64::from(2 * n + 1)));
    let angle = known + (u + u * u * u * series);

    let from = |quarters: f64, angle: Real<'c>| {
        quarters * QUARTER_TURN[0] - (angle - quarters * QUARTER_TURN[1])
    };
    let steep = from(1.0, angle.unless(x.is_negative(), -angle));
    let flat = angle.unless(x.is_negative(), from(2.0, angle));
    flat.unless(is_steep, steep).with_sign_of(y).unless(x.is_nan(), x)
}

/// The other leg of a right triangle whose hypotenuse is 1.
pub fn other_leg(x: Real<'_>) -> Real<'_> {
    ((1.0 - x) * (1.0 + x)).apply(math::SqrtOp).unless(x.abs().above(1.0), f64::NAN)
}
