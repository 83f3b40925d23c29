//! Versions a nest on its subscripts' not wrapping, as `i * n + j` may in `unsigned`, and on its
//! [strides](super::strides).
//!
//! ```text
//!                                          if ((m - 1) * n + n - 1 fits)
//! for i, j: a[zext(i * n + j)]      =>       for i, j: a[zext(i) * zext(n) + zext(j)]
//!                                          else
//!                                            for i, j: a[zext(i * n + j)]
//! ```

use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::loop_attrs::{LoopFlag, VERSIONS};

use super::accesses::{Access, nests};
use super::marker::{FALLBACK, Kind, Marker};
use super::polynomial::{Emitter, Expander, Extension, Polynomial, Symbol, widen};
use super::strides::Strides;

/// With this many factors of 32 bits, no bound overflows the 128 in which it is computed.
const MAX_DEGREE: usize = 3;

type Interval<'c> = [Value<'c>; 2];

pub fn version_nests(unit: Op<'_>) {
    nests(unit).into_iter().for_each(version);
}

fn version<'c>(nest: Op<'c>) {
    let (mut exact, mut modular) = (Expander::new(nest), Expander::modular(nest));
    let (b, mut assumed) = (Builder::before(nest), Vec::<(Symbol, Polynomial)>::new());
    let mut checks = Vec::new();
    for access in Access::all_in(nest) {
        for symbol in Vec::from_iter(exact.offset(access.address).symbols()) {
            let width = symbol.value.ty().integer_width().unwrap_or(64);
            if width != 32 || !exact.varies(&symbol) || assumed.iter().any(|it| it.0 == symbol) {
                continue;
            }
            let unwrapped = modular.expand(symbol.value, symbol.extension);
            let Some([low, high]) = interval(b, &mut exact, &unwrapped) else { continue };
            let least = if symbol.extension == Extension::Sign { -(1 << 31) } else { 0 };
            checks.push(b.compare(low, CmpI::Sge, b.integer(low.ty(), least)));
            checks.push(b.compare(high, CmpI::Slt, b.integer(high.ty(), least + (1 << 32))));
            assumed.push((symbol, unwrapped));
        }
    }
    let strides = Strides::assume(nest, &mut checks);
    let Some(fits) = b.all(checks) else { return };
    let (branch, [yes, no]) = b.branch(fits, &types_of(&nest.results()));
    branch.set_attribute(VERSIONS, Attribute::unit(b.context()));
    nest.replace_uses(&branch.results());
    let fallback = no.copy(nest);
    no.scf_yield(&fallback.results());
    fallback.find_all(scf::ForOp).into_iter().for_each(|op| LoopFlag::REMAINDER.set(op));
    let markers = Marker::all_in(fallback).into_iter();
    markers.for_each(|it| it.op.set_attribute(FALLBACK, Attribute::unit(b.context())));
    Marker::find_all(fallback, Kind::Cache).into_iter().for_each(|it| it.op.erase());
    yes.move_here(nest);
    yes.scf_yield(&nest.results());

    let mut emitter = Emitter::new(nest);
    for (Symbol { value, extension }, unwrapped) in assumed {
        let opcode = if extension == Extension::Sign { arith::ExtSIOp } else { arith::ExtUIOp };
        for old in Vec::from_iter(value.users().filter(|user| user.is(opcode))) {
            let at = Builder::before(old);
            old.replace_with(&[at.resize(emitter.emit(at, &unwrapped), old.result(0).ty(), true)]);
        }
    }
    strides.rewrite(fallback);
}

/// The least and the greatest value of `polynomial` in the expander's scope, in 128 bits.
fn interval<'c>(
    b: Builder<'c>,
    expander: &mut Expander<'c>,
    polynomial: &Polynomial<'c>,
) -> Option<Interval<'c>> {
    let ty = b.context().int_type(128);
    let is_small = |(_, coefficient): &(_, i64)| coefficient.unsigned_abs() < 1 << 24;
    (polynomial.degree() <= MAX_DEGREE && polynomial.terms.iter().all(is_small)).then_some(())?;
    let mut sum = [b.integer(ty, 0); 2];
    for (monomial, coefficient) in &polynomial.terms {
        let mut product = [b.integer(ty, *coefficient); 2];
        for symbol in &monomial.0 {
            product = multiply(b, product, range(b, expander, *symbol)?);
        }
        sum = [0, 1].map(|end| b.add(sum[end], product[end]));
    }
    Some(sum)
}

fn range<'c>(
    b: Builder<'c>,
    expander: &mut Expander<'c>,
    symbol: Symbol<'c>,
) -> Option<Interval<'c>> {
    let ty = b.context().int_type(128);
    if !expander.varies(&symbol) {
        return Some([b.resize(widen(symbol.value, symbol.extension), ty, true); 2]);
    }
    let counter = Loop::of_induction_var(symbol.value)?.range();
    let [from, to] = [counter.from, counter.bound].map(|it| expander.expand(it, Extension::Sign));
    let (low, high) = (interval(b, expander, &from)?[0], interval(b, expander, &to)?[1]);
    Some([low, b.subtract(high, b.integer(ty, 1))])
}

fn multiply<'c>(b: Builder<'c>, one: Interval<'c>, other: Interval<'c>) -> Interval<'c> {
    let ends = |[low, high]: Interval<'c>| if low == high { vec![low] } else { vec![low, high] };
    let times = |x| ends(other).into_iter().map(move |y| b.multiply(x, y));
    let corners = Vec::from_iter(ends(one).into_iter().flat_map(times));
    [arith::MinSIOp, arith::MaxSIOp]
        .map(|opcode| corners[1..].iter().fold(corners[0], |it, next| b.binary(opcode, it, *next)))
}
