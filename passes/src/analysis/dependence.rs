//! Whether two accesses in a loop can touch the same memory.
//!
//! The answer is exact for affine subscripts, bounds and conditions, with any number of unknown
//! sizes, and for `row * n + column` where the column is known to lie within `n`. All else may be
//! anything.

use pragmata_dialects::prelude::*;

use super::accesses::{MemoryAccess, accesses_in};
use super::affine::AffineExpr;
use super::alias::are_disjoint;
use super::constraints::{Constraints, Unknown};
use super::loops::Loop;
use super::presburger::{Sum, difference, scaled};
use crate::support::layout::is_injective_layout;

/// Two memrefs that must not overlap, or twice one in which no element may have two subscripts.
pub type AliasCheck<'c> = [Value<'c>; 2];

/// The most doubts that one test at run time looks into.
pub const MAX_ALIAS_CHECKS: usize = 64;

/// Why the iterations of a loop cannot be shown to be independent.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle<'c> {
    UnknownEffects(Op<'c>),
    Conflict { write: Op<'c>, other: Op<'c> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependence<'c> {
    Independent,
    /// A test at run time can tell.
    NeedsCheck(AliasCheck<'c>),
    MayDepend,
}

/// Shows the iterations independent, but for the doubts returned. Carried values are not looked at.
pub fn prove_independent(the_loop: Loop<'_>) -> Result<Vec<AliasCheck<'_>>, Obstacle<'_>> {
    let all = accesses_in(the_loop.op).map_err(Obstacle::UnknownEffects)?;
    let mut checks = Vec::new();
    for (write, other) in pairs(&all) {
        let is_at_hand = |memory: Value| !memory.is_within(the_loop.op);
        match test_dependence(the_loop.op, [write, other], is_at_hand, |problem| {
            problem.spans_iterations(the_loop)
        }) {
            Dependence::Independent => {}
            Dependence::NeedsCheck(check) => add_check(&mut checks, check),
            Dependence::MayDepend => {
                return Err(Obstacle::Conflict { write: write.op, other: other.op });
            }
        }
    }
    Ok(checks)
}

pub fn add_check<'c>(checks: &mut Vec<AliasCheck<'c>>, [one, other]: AliasCheck<'c>) {
    if !checks.contains(&[one, other]) && !checks.contains(&[other, one]) {
        checks.push([one, other]);
    }
}

/// Each write with each access that does not commute with it, itself included.
pub fn pairs<'a, 'c>(
    all: &'a [MemoryAccess<'c>],
) -> impl Iterator<Item = (&'a MemoryAccess<'c>, &'a MemoryAccess<'c>)> {
    let writes = all.iter().enumerate().filter(|(_, access)| access.writes);
    writes.flat_map(move |(index, write)| {
        let others =
            all.iter().enumerate().filter(move |(at, other)| !other.writes || *at >= index);
        let matters =
            move |other: &&MemoryAccess| write.atomic.is_none() || write.atomic != other.atomic;
        others.map(|(_, other)| other).filter(matters).map(move |other| (write, other))
    })
}

/// Whether two accesses within `scope` can meet in a way that `matters`. A test at run time can
/// look only at memrefs that are `at_hand`.
pub fn test_dependence<'c>(
    scope: Op<'c>,
    [one, other]: [&MemoryAccess<'c>; 2],
    is_at_hand: impl Fn(Value<'c>) -> bool,
    matters: impl FnOnce(&mut DependenceProblem<'c>) -> bool,
) -> Dependence<'c> {
    let can_test = |memory: &Value<'c>| {
        let is_in_sight = memory.block().owner().contains(scope) || memory.is_within(scope);
        is_in_sight
            && is_at_hand(*memory)
            && memory.ty().is_strided()
            && !memory.ty().element_or_self().is_mem_ref()
    };
    let test =
        |check: AliasCheck<'c>| check.iter().all(can_test).then_some(Dependence::NeedsCheck(check));
    let views = (one.memory != other.memory).then(|| test([one.memory, other.memory])).flatten();
    if let Some((first, second)) = one.name.as_ref().zip(other.name.as_ref()) {
        let mut problem = DependenceProblem::new(scope, one, other);
        let meets = problem.as_mut().is_some_and(|problem| !problem.is_idle && matters(problem));
        return if meets || first.may_alias(second) {
            Dependence::MayDepend
        } else {
            Dependence::Independent
        };
    } else if one.root() != other.root() && are_disjoint(one.root(), other.root()) {
        return Dependence::Independent;
    } else if !one.has_base_of(other) {
        return views.or_else(|| test([one.base, other.base])).unwrap_or(Dependence::MayDepend);
    }
    match DependenceProblem::new(scope, one, other)
        .map(|mut problem| (!problem.is_idle && matters(&mut problem), problem.has_unknown_shift))
    {
        Some((false, _)) if is_injective_layout(one.base.ty()) => Dependence::Independent,
        Some((false, _)) => test([one.base; 2]).unwrap_or(Dependence::MayDepend),
        Some((true, false)) => Dependence::MayDepend,
        _ => views.unwrap_or(Dependence::MayDepend),
    }
}

/// Can an instance of one access and an instance of another be at one address?
pub struct DependenceProblem<'c> {
    pub constraints: Constraints<'c>,
    /// For each dimension, the subscript of each access.
    pub subscripts: Vec<[AffineExpr<'c>; 2]>,
    /// Whether every dimension is among them, each access being of one element.
    pub is_complete: bool,
    /// Whether the subscripts alone show that they cannot.
    is_idle: bool,
    /// Whether they differ by something that is fixed and not known.
    pub has_unknown_shift: bool,
}

impl<'c> DependenceProblem<'c> {
    /// `None` if the two do not name elements of one memref.
    pub fn new(scope: Op<'c>, first: &MemoryAccess<'c>, second: &MemoryAccess<'c>) -> Option<Self> {
        let is_steady = first.name.is_some() && second.name.is_some()
            || !first.base.is_within(scope)
            || first.base.defined_by(memref::GetGlobalOp).is_some();
        if !first.has_base_of(second) || !is_steady {
            return None;
        }
        let dimensions = first.subscripts.clone()?.into_iter().zip(second.subscripts.clone()?);
        let known = Vec::from_iter(dimensions.map(|(first, second)| Some([first?, second?])));
        let (rank, spans) = (known.len(), [first.span, second.span]);
        let is_complete = known.iter().all(Option::is_some) && spans == [1, 1];
        let mut this = Self {
            constraints: Constraints::new(scope),
            subscripts: Vec::new(),
            is_complete,
            is_idle: false,
            has_unknown_shift: false,
        };
        let known = known.into_iter().enumerate().filter_map(|(dimension, pair)| {
            Some((pair?, if dimension + 1 == rank { spans } else { [1, 1] }))
        });
        let known = Vec::from_iter(known);

        for ([one, other], [reach, other_reach]) in &known {
            let is_fixed = |symbol| this.constraints.is_fixed(symbol);
            let shift = other.plus(-1, one);
            let gap =
                shift.as_ref().and_then(AffineExpr::value).filter(|_| one.symbols().all(is_fixed));
            this.is_idle |= gap.is_some_and(|gap| gap >= *reach || -gap >= *other_reach);
            this.has_unknown_shift |= shift.is_none_or(|shift| shift.symbols().any(is_fixed));
        }
        if this.is_idle {
            this.constraints.system.inequalities.push((Vec::new(), -1));
        } else {
            for (pair, spans) in known {
                let rows = this.delinearize(&pair, [first.op, second.op], spans);
                rows.iter().for_each(|[rows, _]| this.equate(rows.clone(), [1, 1]));
                this.equate(rows.map_or(pair, |[_, columns]| columns), spans);
            }
            this.constraints.reach(first.op, 0);
            this.constraints.reach(second.op, 1);
        }
        Some(this)
    }

    /// Demands that two stretches of `spans` elements, which start at `pair`, overlap.
    fn equate(&mut self, pair: [AffineExpr<'c>; 2], spans: [i64; 2]) {
        let gap =
            difference(&self.constraints.sum(&pair[1], 1), &self.constraints.sum(&pair[0], 0));
        match spans {
            [1, 1] => {
                self.constraints.system.equalities.push(gap);
                self.subscripts.push(pair);
            }
            _ => self
                .constraints
                .system
                .inequalities
                .extend([scaled(&gap, -1, spans[0] - 1), scaled(&gap, 1, spans[1] - 1)]),
        }
    }

    /// Splits two subscripts of the form `row * n + column` into rows and columns.
    fn delinearize(
        &self,
        pair: &[AffineExpr<'c>; 2],
        ops: [Op<'c>; 2],
        spans: [i64; 2],
    ) -> Option<[[AffineExpr<'c>; 2]; 2]> {
        let is_fixed = |value| self.constraints.is_fixed(value);
        let split = |side: usize| {
            let expr = &pair[side];
            let mut products = expr
                .terms
                .iter()
                .filter(|(_, factor)| *factor == 1)
                .filter_map(|(symbol, _)| symbol.defining_op::<arith::MulIOp>());
            products.find_map(|product| {
                let column = expr.without(product.result(0));
                let orders = [[product.lhs(), product.rhs()], [product.rhs(), product.lhs()]];
                let fits = |length| {
                    is_fixed(length) && self.lies_within(&column, length, ops[side], spans[side])
                };
                let [length, row] = orders.into_iter().find(|[length, _]| fits(*length))?;
                Some((length, AffineExpr::of(row), column))
            })
        };
        let (first, second) = (split(0)?, split(1)?);
        (first.0 == second.0).then_some([[first.1, second.1], [first.2, second.2]])
    }

    /// Whether `0 <= column` and `column + span <= length` wherever `op` runs.
    fn lies_within(
        &self,
        column: &AffineExpr<'c>,
        length: Value<'c>,
        op: Op<'c>,
        span: i64,
    ) -> bool {
        let mut constraints = self.constraints.afresh();
        let (column, length) =
            (constraints.sum(column, 0), constraints.sum(&AffineExpr::of(length), 0));
        constraints.reach(op, 0);
        let beyond = scaled(&difference(&column, &length), 1, span - 1);
        [scaled(&column, -1, -1), beyond]
            .into_iter()
            .all(|case| !constraints.system.allows(&[case]))
    }

    pub fn allows(&self, case: &[Sum<Unknown<'c>>]) -> bool {
        self.constraints.system.allows(case)
    }

    /// Whether the subscripts alone make `iv` the same in both. That needs no solver.
    pub fn pins(&self, iv: Value<'c>) -> bool {
        let pins = |expr: &AffineExpr<'c>| {
            expr.symbols().filter(|symbol| !self.constraints.is_fixed(*symbol)).eq([iv])
        };
        self.subscripts.iter().any(|[first, second]| first == second && pins(first))
    }

    /// Whether `iv` can differ between the two.
    pub fn can_differ(&mut self, iv: Value<'c>) -> bool {
        let gap = self.constraints.gap(&AffineExpr::symbol(iv));
        !self.pins(iv) && [1, -1].into_iter().any(|sign| self.allows(&[scaled(&gap, sign, -1)]))
    }

    /// Whether the two can be in different iterations of `the_loop`.
    pub fn spans_iterations(&mut self, the_loop: Loop<'c>) -> bool {
        the_loop.induction_vars().into_iter().any(|iv| self.can_differ(iv))
    }
}
