//! Strides in bytes that are known only at run time, as those in a descriptor are.
//!
//! A memref counts in elements, and SIMD lanes want a stride of 1. So a nest is versioned on its strides'
//! being whole elements, and on those that the front end expects having their expected values.
//!
//! ```text
//! a + i * expect(s, 8) + j * t      =>      if s == 8 and t % 8 == 0:  a + 8 * (i + j * (t / 8))
//! ```

use pragmata_dialects::prelude::*;
use pragmata_passes::rewrite::builder::Builder;

use super::accesses::Access;
use super::marker::{Kind, Marker};
use super::polynomial::{Emitter, Expander, Extension, Monomial, Polynomial, Symbol, base_of};

/// Marks the `llvm.intr.expect` that stands for an `Expect` marker, which unlike a call can be hoisted.
const STRIDE: &str = "stride";

pub fn convert_markers(unit: Op<'_>) {
    for Marker { op, .. } in Marker::find_all(unit, Kind::Expect) {
        let (b, [value, expected]) = (Builder::before(op), [0, 1].map(|at| op.operand(at)));
        let draft = b
            .op(llvm::ExpectOp::with(value, expected))
            .attribute(STRIDE, Attribute::unit(b.context()));
        op.replace_with(&[if value.constant().is_some() {
            value
        } else {
            draft.value(value.ty())
        }]);
    }
}

pub fn drop_expectations(unit: Op<'_>) {
    for op in unit.select(|op| op.has_attribute(STRIDE)) {
        op.replace_with(&[op.cast::<llvm::ExpectOp>().val()]);
    }
}

/// What one version of a nest takes its strides to be.
pub struct Strides<'c> {
    nest: Op<'c>,
    assumed: Vec<(Symbol<'c>, Polynomial<'c>)>,
}

impl<'c> Strides<'c> {
    /// Adds to `checks` the conditions under which the assumptions hold, computed ahead of `nest`.
    pub fn assume(nest: Op<'c>, checks: &mut Vec<Value<'c>>) -> Self {
        let (b, mut expander) = (Builder::before(nest), Expander::new(nest));
        let mut strides = Self { nest, assumed: Vec::new() };
        let accesses =
            Access::all_in(nest).into_iter().filter(|it| !base_of(it.address).is_within(nest));
        let offsets = Vec::from_iter(accesses.map(|it| (expander.offset(it.address), it.bytes())));
        for symbol in offsets.iter().flat_map(|(offset, _)| offset.symbols()) {
            let marked =
                symbol.value.defining_op::<llvm::ExpectOp>().filter(|it| it.has_attribute(STRIDE));
            if let Some(op) = marked.filter(|_| !expander.varies(&symbol) && !strides.has(symbol)) {
                checks.push(b.compare(op.val(), CmpI::Eq, op.expected()));
                strides.assumed.push((symbol, expander.expand(op.expected(), Extension::Sign)));
            }
        }
        for (offset, bytes) in offsets {
            let (_, skew) = strides.apply(&offset).divide(bytes);
            for (Monomial(factors), _) in &skew.terms {
                let fixed = Vec::from_iter(factors.iter().filter(|it| !expander.varies(it)));
                let is_stride = |it: &&&Symbol| it.value.ty().integer_width() == Some(64);
                let Some(symbol) =
                    fixed.last().filter(is_stride).filter(|_| fixed.len() < factors.len())
                else {
                    continue;
                };
                if !strides.has(**symbol) {
                    let (stride, ty) = (symbol.value, symbol.value.ty());
                    let elements =
                        b.binary(arith::ShRSIOp, stride, b.integer(ty, bytes.ilog2().into()));
                    checks.push(b.compare(
                        b.multiply(elements, b.integer(ty, bytes)),
                        CmpI::Eq,
                        stride,
                    ));
                    let symbol_of_elements = Symbol { value: elements, extension: Extension::Sign };
                    strides.assumed.push((
                        **symbol,
                        Polynomial::term(Monomial(vec![symbol_of_elements]), bytes),
                    ));
                }
            }
        }
        strides
    }

    fn has(&self, symbol: Symbol<'c>) -> bool {
        self.assumed.iter().any(|(known, _)| *known == symbol)
    }

    fn apply(&self, offset: &Polynomial<'c>) -> Polynomial<'c> {
        let value_of = |symbol: &Symbol<'c>| match self.assumed.iter().find(|it| it.0 == *symbol) {
            Some((_, assumed)) => assumed.clone(),
            None => Polynomial::term(Monomial(vec![*symbol]), 1),
        };
        offset.terms.iter().fold(Polynomial::default(), |sum, (Monomial(factors), coefficient)| {
            let product =
                factors.iter().fold(Polynomial::constant(1), |it, by| it.times(&value_of(by)));
            sum.plus(*coefficient, &product)
        })
    }

    /// Computes the nest's addresses by the assumptions, and those of its `fallback` without them. LLVM takes
    /// far less time over a polynomial than over subscripts that are narrowed and widened again.
    pub fn rewrite(&self, fallback: Op<'c>) {
        self.rewrite_in(self.nest, |offset| self.apply(&offset));
        self.rewrite_in(fallback, |offset| offset);
    }

    fn rewrite_in(&self, nest: Op<'c>, change: impl Fn(Polynomial<'c>) -> Polynomial<'c>) {
        let (mut expander, mut emitter) = (Expander::new(nest), Emitter::new(nest));
        for access in Access::all_in(nest) {
            let offset = expander.offset(access.address);
            if offset.symbols().any(|symbol| self.has(symbol)) {
                let b = Builder::before(access.op);
                let address =
                    b.offset_by(base_of(access.address), emitter.emit(b, &change(offset)));
                access.set_address(address);
            }
        }
    }
}
