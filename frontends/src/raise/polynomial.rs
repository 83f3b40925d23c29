//! Addresses as polynomials in 64-bit arithmetic, which is that of pointers.

use std::collections::HashMap;

use pragmata_dialects::prelude::*;
use pragmata_passes::rewrite::builder::Builder;

/// The most terms and the highest degree that are expanded.
const MAX_TERMS: usize = 48;
const MAX_DEGREE: usize = 5;
const MAX_DEPTH: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    Sign,
    Zero,
}

/// An integer of the program, extended to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol<'c> {
    pub value: Value<'c>,
    pub extension: Extension,
}

/// A product of symbols, in no particular order.
#[derive(Clone, Debug, Default)]
pub struct Monomial<'c>(pub Vec<Symbol<'c>>);

#[derive(Clone, Debug, Default)]
pub struct Polynomial<'c> {
    pub terms: Vec<(Monomial<'c>, i64)>,
}

impl<'c> Monomial<'c> {
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let mut rest = self.0.clone();
        for factor in &divisor.0 {
            rest.remove(rest.iter().position(|each| each == factor)?);
        }
        Some(Self(rest))
    }
}

impl PartialEq for Monomial<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.divided_by(other).is_some()
    }
}

impl PartialEq for Polynomial<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.plus(-1, other).terms.is_empty()
    }
}

impl<'c> Polynomial<'c> {
    pub fn constant(value: i64) -> Self {
        Self::term(Monomial::default(), value)
    }

    pub fn term(monomial: Monomial<'c>, coefficient: i64) -> Self {
        Self { terms: Vec::from_iter((coefficient != 0).then_some((monomial, coefficient))) }
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: i64, other: &Self) -> Self {
        let mut terms = self.terms.clone();
        for (monomial, coefficient) in &other.terms {
            let addend = coefficient.wrapping_mul(factor);
            match terms.iter_mut().find(|(known, _)| known == monomial) {
                Some((_, known)) => *known = known.wrapping_add(addend),
                None => terms.push((monomial.clone(), addend)),
            }
        }
        terms.retain(|(_, coefficient)| *coefficient != 0);
        Self { terms }
    }

    pub fn times(&self, other: &Self) -> Self {
        self.terms.iter().fold(Self::default(), |sum, (monomial, coefficient)| {
            let scale = |(each, factor): &(Monomial<'c>, i64)| {
                (Monomial([&monomial.0[..], &each.0].concat()), *factor)
            };
            sum.plus(*coefficient, &Self { terms: other.terms.iter().map(scale).collect() })
        })
    }

    pub fn as_constant(&self) -> Option<i64> {
        match &self.terms[..] {
            [] => Some(0),
            [(monomial, value)] if monomial.0.is_empty() => Some(*value),
            _ => None,
        }
    }

    pub fn degree(&self) -> usize {
        self.terms.iter().map(|(monomial, _)| monomial.0.len()).max().unwrap_or(0)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'c>> {
        self.terms.iter().flat_map(|(monomial, _)| monomial.0.iter().copied())
    }

    /// The `q` in `self = q * symbol + r`.
    pub fn coefficient(&self, symbol: Symbol<'c>) -> Self {
        let divisor = Monomial(vec![symbol]);
        let terms = self.terms.iter().filter_map(|(it, c)| Some((it.divided_by(&divisor)?, *c)));
        Self { terms: terms.collect() }
    }

    /// The quotient of the terms that `divisor` divides, and the other terms.
    pub fn divide(&self, divisor: i64) -> (Self, Self) {
        let (mut whole, rest): (Vec<_>, _) =
            self.terms.iter().cloned().partition(|(_, coefficient)| coefficient % divisor == 0);
        whole.iter_mut().for_each(|(_, coefficient)| *coefficient /= divisor);
        (Self { terms: whole }, Self { terms: rest })
    }
}

/// Expands values into polynomials that are linear in what varies within `scope`.
pub struct Expander<'c> {
    pub scope: Op<'c>,
    /// Whether to take it that no narrow arithmetic wraps.
    assumes_no_wrap: bool,
    known: HashMap<Symbol<'c>, Polynomial<'c>>,
}

impl<'c> Expander<'c> {
    pub fn new(scope: Op<'c>) -> Self {
        Self { scope, assumes_no_wrap: false, known: HashMap::new() }
    }

    /// Its polynomials equal the values only modulo the range of their types.
    pub fn modular(scope: Op<'c>) -> Self {
        Self { assumes_no_wrap: true, ..Self::new(scope) }
    }

    pub fn varies(&self, symbol: &Symbol<'c>) -> bool {
        symbol.value.is_within(self.scope)
    }

    pub fn expand(&mut self, value: Value<'c>, extension: Extension) -> Polynomial<'c> {
        self.expand_at(value, extension, 0)
    }

    /// The offset of `pointer` in bytes from its [`base_of`].
    pub fn offset(&mut self, pointer: Value<'c>) -> Polynomial<'c> {
        match pointer.defining_op::<llvm::GEPOp>().filter(|gep| counts_bytes(*gep)) {
            Some(gep) => {
                let own = match gep.dynamic_indices().pop() {
                    Some(offset) => self.expand(offset, Extension::Sign),
                    None => Polynomial::constant(constant_index(gep)),
                };
                self.offset(gep.base()).plus(1, &own)
            }
            None => Polynomial::default(),
        }
    }

    fn expand_at(&mut self, value: Value<'c>, extension: Extension, depth: u32) -> Polynomial<'c> {
        let width = value.ty().integer_width().unwrap_or(64);
        let extension = if width == 64 { Extension::Sign } else { extension };
        if let Some(constant) = value.constant() {
            let extension =
                if self.assumes_no_wrap && depth > 0 { Extension::Sign } else { extension };
            return Polynomial::constant(extend(constant, width, extension));
        }
        let symbol = Symbol { value, extension };
        if !self.known.contains_key(&symbol) {
            let op = value.definition().filter(|_| depth < MAX_DEPTH && width <= 64);
            let expanded = op.and_then(|op| self.expand_op(op, extension, depth + 1));
            let expanded = expanded.filter(|it| self.is_tractable(it));
            let itself = || Polynomial::term(Monomial(vec![symbol]), 1);
            self.known.insert(symbol, expanded.unwrap_or_else(itself));
        }
        self.known[&symbol].clone()
    }

    fn is_tractable(&self, polynomial: &Polynomial<'c>) -> bool {
        let is_linear =
            |it: &Monomial<'c>| it.0.iter().filter(|each| self.varies(each)).count() < 2;
        polynomial.terms.len() <= MAX_TERMS
            && polynomial.degree() <= MAX_DEGREE
            && polynomial.terms.iter().all(|(monomial, _)| is_linear(monomial))
    }

    fn expand_op(
        &mut self,
        op: Op<'c>,
        extension: Extension,
        depth: u32,
    ) -> Option<Polynomial<'c>> {
        let is_wide = op.result(0).ty().integer_width() == Some(64);
        let own = match op.opcode() {
            arith::ExtSIOp | arith::IndexCastOp => Some(Extension::Sign),
            arith::TruncIOp if op.has_no_signed_wrap() => Some(Extension::Sign),
            arith::ExtUIOp | arith::IndexCastUIOp => Some(Extension::Zero),
            arith::AddIOp | arith::SubIOp | arith::MulIOp | arith::ShLIOp => None,
            _ => return None,
        };
        if let Some(own) = own {
            // Only a counted loop narrows an index, and only one that fits.
            let is_same = is_wide || own == extension || op.is(arith::ExtUIOp);
            let input = op.cast::<UnaryOp>().input();
            return match self.assumes_no_wrap {
                // What is extended has wrapped in a narrower type.
                true => Some(Self::new(self.scope).expand(input, own)),
                false => is_same.then(|| self.expand_at(input, own, depth)),
            };
        }
        let is_exact = is_wide || extension == Extension::Sign && op.has_no_signed_wrap();
        (is_exact || self.assumes_no_wrap).then_some(())?;
        let [lhs, rhs] =
            op.cast::<BinaryOp>().pair().map(|it| self.expand_at(it, extension, depth));
        Some(match op.opcode() {
            arith::AddIOp => lhs.plus(1, &rhs),
            arith::SubIOp => lhs.plus(-1, &rhs),
            arith::MulIOp => lhs.times(&rhs),
            _ => lhs.times(&Polynomial::constant(
                1 << rhs.as_constant().filter(|it| (0..62).contains(it))?,
            )),
        })
    }
}

fn extend(constant: i64, width: u32, extension: Extension) -> i64 {
    if extension == Extension::Zero && width < 64 {
        constant & ((1 << width) - 1)
    } else {
        constant
    }
}

/// `value` as an index, right where it is defined. All who ask get the same one.
pub fn widen(value: Value<'_>, extension: Extension) -> Value<'_> {
    let (context, ty) = (value.context(), value.ty());
    let b = match value.definition() {
        _ if ty.is_index() => return value,
        Some(op) => Builder::after(op),
        None => Builder::at_start(value.block(), value.block().owner().location()),
    };
    let Some(width) = ty.integer_width() else {
        return widen(b.op(llvm::PtrToIntOp::with(value)).value(context.int_type(64)), extension);
    };
    if let Some(constant) = value.constant() {
        return b.index(extend(constant, width, extension));
    }
    let is_signed = extension == Extension::Sign || width == 64;
    let opcode = if is_signed { arith::IndexCastOp } else { arith::IndexCastUIOp };
    match value.definition().map(|op| (op.opcode(), op)) {
        Some((own, op)) if own == opcode => op.cast::<UnaryOp>().input(),
        Some((arith::ExtUIOp, op)) => widen(op.cast::<UnaryOp>().input(), Extension::Zero),
        Some((arith::ExtSIOp, op)) if is_signed => {
            widen(op.cast::<UnaryOp>().input(), Extension::Sign)
        }
        _ => match value.users().find(|user| user.is(opcode)) {
            Some(cast) => {
                b.move_here(cast);
                cast.result(0)
            }
            None => b.resize(value, context.index_type(), is_signed),
        },
    }
}

/// Whether it is a `getelementptr` of `i8`, as the plugin leaves all that it can.
fn counts_bytes(gep: llvm::GEPOp<'_>) -> bool {
    gep.attribute("elem_type").and_then(|ty| ty.as_type()) == Some(gep.context().int_type(8))
        && gep.result(0).ty().is_llvm_pointer_type()
}

fn constant_index(gep: llvm::GEPOp<'_>) -> i64 {
    let indices = gep.attribute("rawConstantIndices").and_then(|list| list.as_integers());
    indices.and_then(|mut list| list.pop()).unwrap_or(0)
}

/// What `gep` adds to its base.
pub fn byte_offset(gep: llvm::GEPOp<'_>) -> Option<Value<'_>> {
    let constant = || Builder::before(*gep).i64(constant_index(gep));
    counts_bytes(gep).then(|| gep.dynamic_indices().pop().unwrap_or_else(constant))
}

/// `pointer` without the offsets that were added to it.
pub fn base_of(pointer: Value<'_>) -> Value<'_> {
    let gep = pointer.defining_op::<llvm::GEPOp>().filter(|gep| counts_bytes(*gep));
    gep.map_or(pointer, |gep| base_of(gep.base()))
}

/// Builds polynomials as indices. What is invariant in `scope` is built ahead of it, and once.
pub struct Emitter<'c> {
    scope: Op<'c>,
    products: Vec<(Monomial<'c>, Value<'c>)>,
}

impl<'c> Emitter<'c> {
    pub fn new(scope: Op<'c>) -> Self {
        Self { scope, products: Vec::new() }
    }

    pub fn emit(&mut self, b: Builder<'c>, polynomial: &Polynomial<'c>) -> Value<'c> {
        polynomial.terms.iter().fold(b.index(0), |sum, (monomial, coefficient)| {
            let (varying, fixed): (Vec<_>, _) =
                monomial.0.iter().partition(|symbol| symbol.value.is_within(self.scope));
            let varying = varying.iter().map(|it: &Symbol<'c>| widen(it.value, it.extension));
            let term = varying.fold(self.product(Monomial(fixed)), |it, by| b.multiply(by, it));
            b.add(sum, b.multiply(term, b.index(*coefficient)))
        })
    }

    fn product(&mut self, monomial: Monomial<'c>) -> Value<'c> {
        if let Some((_, known)) = self.products.iter().find(|(known, _)| *known == monomial) {
            return *known;
        }
        let factors = Vec::from_iter(monomial.0.iter().map(|it| widen(it.value, it.extension)));
        let product = Builder::before(self.scope).product(&factors);
        self.products.push((monomial, product));
        product
    }
}
