//! Gives each array of a nest a memref, and each access its subscripts.
//!
//! ```text
//! for i in 1..m, j in 0..n:                 %v = hint.view %a [%m, %n] [%n, 1]
//!   load (a + 8 * ((i - 1) * n + j))   =>   memref.load %v[%i - 1, %j]
//! ```
//!
//! Any split of an address into subscripts is right, since the view has the strides that were split
//! off. Its sizes are the ranges of the subscripts. So a transformation that takes two subscripts for
//! two elements checks at run time that no row reaches into the next, as for any strided memref.

use std::cmp::Reverse;

use pragmata_dialects::clause::CLAUSES;
use pragmata_dialects::oacc::ROUTINE;
use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::alias::DISTINCT;
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::rewrite::descriptor::view;
use pragmata_passes::support::layout::{UNBOUNDED, byte_size};

use super::accesses::{Access, nests};
use super::marker::{Kind, Marker};
use super::polynomial::{Emitter, Expander, Extension, Monomial, Polynomial, base_of};

/// A smaller constant stride is that of a struct or of a step, and not of a row.
const MIN_ROW: i64 = 16;
const MAX_RANK: usize = 6;

/// The accesses to one array, each with its offset in elements.
struct Array<'c> {
    base: Value<'c>,
    element: Type<'c>,
    /// The bytes that all its offsets have beyond whole elements.
    skew: Polynomial<'c>,
    is_bounded: bool,
    accesses: Vec<(Access<'c>, Polynomial<'c>)>,
}

/// The arrays that are invariant in one loop.
struct Scope<'c> {
    expander: Expander<'c>,
    arrays: Vec<Array<'c>>,
}

/// What an access becomes.
struct Element<'c> {
    access: Access<'c>,
    memref: Value<'c>,
    indices: Vec<Value<'c>>,
}

/// Marks the arguments of `unit` that the front end knows to be different arrays.
pub fn mark_distinct(unit: Op<'_>) {
    // One from an inlined routine holds only within that.
    let own = Marker::all_in(unit).first().map(|first| first.id);
    for marker in Marker::find_all(unit, Kind::Distinct) {
        let is_argument = |it: &Value| it.definition().is_none() && it.block() == unit.body();
        if own == Some(marker.id) && !unit.has_attribute(ROUTINE) {
            let arguments = marker.op.operands().into_iter().filter(is_argument);
            let context = unit.context();
            unit.set_attribute(
                DISTINCT,
                context.array(arguments.map(|it| context.integer(it.position() as i64))),
            );
        }
        marker.op.erase();
    }
}

pub fn raise_accesses(unit: Op<'_>) {
    let (nests, mut scopes) = (nests(unit), Vec::<Scope>::new());
    for access in Access::all_in(unit) {
        let Some(op) = access.scope(base_of(access.address), &nests) else { continue };
        let known = scopes.iter().position(|scope| scope.expander.scope == op);
        let index = known.unwrap_or_else(|| {
            scopes.push(Scope { expander: Expander::new(op), arrays: Vec::new() });
            scopes.len() - 1
        });
        scopes[index].add(access);
    }
    // A subscript may come from a load, so none is replaced until all subscripts are built.
    let mut elements = Vec::new();
    for Scope { mut expander, arrays } in scopes {
        let mut emitter = Emitter::new(expander.scope);
        elements.extend(arrays.into_iter().flat_map(|it| it.raise(&mut expander, &mut emitter)));
    }
    for Element { access, memref, indices } in elements {
        access.redirect(memref, &indices);
    }
    for access in Access::all_in(unit).into_iter().filter(|it| it.op.has_attribute(CLAUSES)) {
        let b = Builder::before(access.op);
        access.redirect(view(b, access.address, access.element, &[], &[]), &[]);
    }
}

impl<'c> Scope<'c> {
    fn add(&mut self, access: Access<'c>) {
        let (base, element) = (base_of(access.address), access.element);
        let (mut offset, mut skew) = self.expander.offset(access.address).divide(access.bytes());
        if skew.symbols().any(|symbol| self.expander.varies(&symbol)) {
            return;
        }
        if let Some(bytes) = skew.as_constant() {
            offset = offset.plus(bytes.div_euclid(access.bytes()), &Polynomial::constant(1));
            skew = Polynomial::constant(bytes.rem_euclid(access.bytes()));
        }
        let is_bounded = offset.symbols().all(|symbol| {
            let alone = Polynomial::term(Monomial(vec![symbol]), 1);
            extreme(&mut self.expander, &alone, true).is_some()
                && extreme(&mut self.expander, &alone, false).is_some()
        });
        let is_same = |it: &&mut Array<'c>| {
            (it.base, it.element, it.is_bounded) == (base, element, is_bounded) && it.skew == skew
        };
        match self.arrays.iter_mut().find(is_same) {
            Some(array) => array.accesses.push((access, offset)),
            None => {
                let accesses = vec![(access, offset)];
                self.arrays.push(Array { base, element, skew, is_bounded, accesses });
            }
        }
    }
}

/// The greatest or the least value of `polynomial` in the expander's scope, if bounds of loops tell.
pub fn extreme<'c>(
    expander: &mut Expander<'c>,
    polynomial: &Polynomial<'c>,
    greatest: bool,
) -> Option<Polynomial<'c>> {
    let varying = polynomial.symbols().filter(|symbol| expander.varies(symbol));
    let depth = |value: Value| value.block().owner().ancestors().count();
    let Some(innermost) = varying.max_by_key(|symbol| depth(symbol.value)) else {
        return Some(polynomial.clone());
    };
    let range = Loop::of_induction_var(innermost.value)?.range();
    let factor = polynomial.coefficient(innermost).as_constant()?;
    let bound = match (factor > 0) == greatest {
        true => expander.expand(range.bound, Extension::Sign).plus(-1, &Polynomial::constant(1)),
        false => expander.expand(range.from, Extension::Sign),
    };
    let rest = polynomial.plus(-factor, &Polynomial::term(Monomial(vec![innermost]), 1));
    extreme(expander, &rest.plus(factor, &bound), greatest)
}

/// The term by which one divides by `stride`.
fn leading<'a, 'c>(stride: &'a Polynomial<'c>) -> &'a (Monomial<'c>, i64) {
    stride.terms.iter().max_by_key(|(monomial, _)| monomial.0.len()).expect("a stride is not zero")
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.wrapping_abs() } else { gcd(b, a.wrapping_rem(b)) }
}

/// The subscript of the dimension with `stride`, which is then taken out of `offset`.
fn split_off<'c>(
    expander: &mut Expander<'c>,
    offset: &mut Polynomial<'c>,
    stride: &Polynomial<'c>,
) -> Polynomial<'c> {
    let (lead, factor) = leading(stride);
    let quotient = |(monomial, coefficient): &(Monomial<'c>, i64)| {
        let rest = monomial.divided_by(lead)?;
        // The constant of `a[i - 1][j + 1]` goes to the closest row.
        let is_constant = monomial.0.is_empty();
        let rounded = coefficient.wrapping_add(coefficient.signum() * (factor / 2)) / factor;
        (is_constant || coefficient % factor == 0).then_some((rest, rounded)).filter(|it| it.1 != 0)
    };
    let subscript = Polynomial { terms: offset.terms.iter().filter_map(quotient).collect() };
    *offset = offset.plus(-1, &subscript.times(stride));
    // The last columns stay in their row, as in `a[i][n - 1]`, although they have the stride as a term.
    let [least, greatest] =
        [false, true].map(|end| extreme(expander, offset, end).and_then(|it| it.as_constant()));
    if greatest.is_some_and(|it| it < 0)
        || lead.0.is_empty() && least.is_some_and(|it| it < -MIN_ROW)
    {
        *offset = offset.plus(1, stride);
        return subscript.plus(-1, &Polynomial::constant(1));
    }
    subscript
}

impl<'c> Array<'c> {
    /// The strides of its dimensions, from the outermost to the last, which is 1.
    fn strides(&self, expander: &Expander<'c>) -> Vec<Polynomial<'c>> {
        let (mut steps, mut row_steps) = (Vec::new(), Vec::new());
        for (_, offset) in &self.accesses {
            let first = steps.len();
            for symbol in offset.symbols().filter(|symbol| expander.varies(symbol)) {
                let step = offset.coefficient(symbol);
                let content = step.terms.iter().fold(0, |content, (_, it)| gcd(content, *it));
                let content = if step.degree() == 0 || content <= 0 { 1 } else { content };
                let step = step.divide(content * leading(&step).1.signum()).0;
                steps.extend((!steps[first..].contains(&step)).then_some(step));
            }
            if steps[first..].contains(&Polynomial::constant(1)) {
                row_steps.extend_from_slice(&steps[first..]);
            }
        }
        // Of `n` and `n + 1`, one walks a diagonal. Its accesses have no other step along a row, and are rarer.
        let rank = |it: &Polynomial<'c>| {
            let count = |all: &[Polynomial<'c>]| all.iter().filter(|other| *other == it).count();
            (Reverse((count(&row_steps), count(&steps))), it.terms.len())
        };
        let mut by_rank = Vec::from_iter(&steps);
        by_rank.sort_by_cached_key(|it| rank(it));
        let mut strides = Vec::<Polynomial>::new();
        for step in by_rank {
            let is_same = |it: &Polynomial<'c>| {
                it.plus(-1, step).as_constant().is_some_and(|gap| {
                    gap == 0
                        || gap.abs() == 1 && it.as_constant().is_none_or(|size| size >= MIN_ROW)
                })
            };
            if !strides.iter().any(is_same) {
                strides.push(step.clone());
            }
        }
        strides.sort_by_key(|stride| (stride.degree(), leading(stride).1));
        let mut kept = vec![Polynomial::constant(1)];
        for stride in strides {
            let inner = kept[kept.len() - 1].as_constant().unwrap_or(1);
            let is_row = |size: i64| size / inner >= MIN_ROW || inner > 1 && size % inner != 0;
            if stride.as_constant().is_none_or(is_row) {
                kept.push(stride);
            }
        }
        kept.reverse();
        kept
    }

    fn raise(self, expander: &mut Expander<'c>, emitter: &mut Emitter<'c>) -> Vec<Element<'c>> {
        let b = Builder::before(expander.scope);
        let start = b.offset_by(self.base, emitter.emit(b, &self.skew));
        let strides = self.strides(expander);
        let split = |(_, offset): &(Access<'c>, Polynomial<'c>)| {
            let mut rest = offset.clone();
            Vec::from_iter(strides.iter().map(|stride| split_off(expander, &mut rest, stride)))
        };
        let subscripts = Vec::from_iter(self.accesses.iter().map(split));
        let ranges = (0..strides.len()).map(|axis| {
            let mut extremes = |greatest| {
                let all = subscripts.iter().map(|each| extreme(expander, &each[axis], greatest));
                all.collect::<Option<Vec<_>>>()
            };
            extremes(false).zip(extremes(true))
        });
        let ranges = ranges.collect::<Option<Vec<_>>>();
        let Some(ranges) = ranges.filter(|_| self.is_bounded && strides.len() <= MAX_RANK) else {
            let memref = view(b, start, self.element, &[b.index(UNBOUNDED)], &[b.index(1)]);
            let element = |(access, offset): (Access<'c>, _)| {
                let indices = vec![emitter.emit(Builder::before(access.op), &offset)];
                Element { access, memref, indices }
            };
            return self.accesses.into_iter().map(element).collect();
        };

        let strides = Vec::from_iter(strides.iter().map(|stride| emitter.emit(b, stride)));
        let (mut firsts, mut sizes, mut shift) = (Vec::new(), Vec::new(), b.index(0));
        for ((least, greatest), stride) in ranges.into_iter().zip(&strides) {
            // A row that starts close to 0 starts there, so that its subscripts stay as written.
            let first = match emit_extreme(b, emitter, least, false) {
                first if first.constant().is_some_and(|it| (0..MIN_ROW).contains(&it)) => {
                    b.index(0)
                }
                first => first,
            };
            let ends = greatest.iter().map(|last| last.plus(1, &Polynomial::constant(1)));
            let end = emit_extreme(b, emitter, ends.collect(), true);
            sizes.push(b.at_least_one(b.subtract(end, first)));
            if first.constant() != Some(0) {
                shift = b.add(shift, b.multiply(first, *stride));
            }
            firsts.push(first);
        }
        let bytes = b.index(byte_size(self.element).unwrap_or(1));
        let memref =
            view(b, b.offset_by(start, b.multiply(shift, bytes)), self.element, &sizes, &strides);
        let element = |((access, _), subscripts): ((Access<'c>, _), Vec<_>)| {
            let at = Builder::before(access.op);
            let index = |(it, first): (_, &Value<'c>)| at.subtract(emitter.emit(at, it), *first);
            Element { access, memref, indices: subscripts.iter().zip(&firsts).map(index).collect() }
        };
        self.accesses.into_iter().zip(subscripts).map(element).collect()
    }
}

/// The greatest or the least of some invariants.
fn emit_extreme<'c>(
    b: Builder<'c>,
    emitter: &mut Emitter<'c>,
    all: Vec<Polynomial<'c>>,
    greatest: bool,
) -> Value<'c> {
    let mut rivals = Vec::<Polynomial>::new();
    for each in all {
        let lead = |rival: &Polynomial<'c>| each.plus(-1, rival).as_constant();
        match rivals.iter_mut().find(|rival| lead(rival).is_some()) {
            Some(rival) if (lead(rival) > Some(0)) == greatest => *rival = each,
            Some(_) => {}
            None => rivals.push(each),
        }
    }
    let opcode = if greatest { arith::MaxSIOp } else { arith::MinSIOp };
    let values = Vec::from_iter(rivals.iter().map(|rival| emitter.emit(b, rival)));
    values
        .into_iter()
        .reduce(|one, other| b.binary(opcode, one, other))
        .expect("an array has an access")
}
