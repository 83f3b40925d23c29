//! Dependence analysis: whether two accesses in a loop can reach the same memory.
//!
//! It is exact for affine subscripts, bounds and conditions, with any number of unknown sizes, and
//! for `row * n + column` where the column is known to be below `n`. Elsewhere it is conservative.

use pragmata_dialects::prelude::*;

use super::accesses::{MemoryAccess, accesses_in};
use super::affine::AffineExpr;
use super::alias::are_disjoint;
use super::constraints::{Constraints, Unknown};
use super::loops::Loop;
use super::presburger::{Sum, difference, scaled};
use crate::support::layout::{is_injective_layout, is_unbounded};

/// Two memrefs that must not overlap, or the same one twice if its layout must be injective.
pub type AliasCheck<'c> = [Value<'c>; 2];

/// The most alias checks that one loop is versioned on.
pub const MAX_ALIAS_CHECKS: usize = 64;

pub const TOO_MANY_CHECKS: &str =
    "too many of its arrays may overlap; restrict or llvm.noalias would say that they do not";

/// Why the iterations of a loop cannot be shown to be independent.
#[derive(Clone, Copy, Debug)]
pub enum Hazard<'c> {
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

/// Proves the iterations independent if the returned checks pass. It ignores iteration arguments.
pub fn prove_independent<'c>(the_loop: Loop<'c>) -> Result<Vec<AliasCheck<'c>>, Hazard<'c>> {
    let all = accesses_in(the_loop.op).map_err(Hazard::UnknownEffects)?;
    rule_out(the_loop.op, &all, |_, problem| problem.spans_iterations(the_loop))
}

/// Proves that no two of the `accesses` within `scope` conflict in a way that `matters`, if the returned
/// checks pass.
pub fn rule_out<'c>(
    scope: Op<'c>,
    accesses: &[MemoryAccess<'c>],
    matters: impl Fn([Op<'c>; 2], &mut DependenceProblem<'c>) -> bool,
) -> Result<Vec<AliasCheck<'c>>, Hazard<'c>> {
    let mut checks = Vec::new();
    for (write, other) in pairs(accesses) {
        let is_available = |memory: Value| !memory.is_within(scope);
        let matters = |problem: &mut _| matters([write.op, other.op], problem);
        match test_dependence(scope, [write, other], is_available, matters) {
            Dependence::Independent => {}
            Dependence::NeedsCheck(check) => add_check(&mut checks, check),
            Dependence::MayDepend => {
                return Err(Hazard::Conflict { write: write.op, other: other.op });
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

/// Whether two accesses within `scope` can conflict in a way that `matters`. An alias check can use
/// only memrefs that are available ahead of it.
pub fn test_dependence<'c>(
    scope: Op<'c>,
    [one, other]: [&MemoryAccess<'c>; 2],
    is_available: impl Fn(Value<'c>) -> bool,
    matters: impl FnOnce(&mut DependenceProblem<'c>) -> bool,
) -> Dependence<'c> {
    let can_test = |memory: &Value<'c>| {
        let is_in_scope = memory.block().owner().contains(scope) || memory.is_within(scope);
        is_in_scope
            && is_available(*memory)
            && memory.ty().is_strided()
            && !is_unbounded(memory.ty())
            && !memory.ty().element_or_self().is_mem_ref()
    };
    let test =
        |check: AliasCheck<'c>| check.iter().all(can_test).then_some(Dependence::NeedsCheck(check));
    let views = (one.memory != other.memory).then(|| test([one.memory, other.memory])).flatten();
    if let Some((first, second)) = one.designator.as_ref().zip(other.designator.as_ref()) {
        let mut problem = DependenceProblem::new(scope, one, other);
        let conflicts =
            problem.as_mut().is_some_and(|problem| !problem.is_disjoint && matters(problem));
        let may_depend = conflicts || first.may_alias(second);
        return if may_depend { Dependence::MayDepend } else { Dependence::Independent };
    } else if one.root() != other.root() && are_disjoint(one.root(), other.root()) {
        return Dependence::Independent;
    } else if !one.has_base_of(other) {
        return views.or_else(|| test([one.base, other.base])).unwrap_or(Dependence::MayDepend);
    }
    match DependenceProblem::new(scope, one, other).map(|mut problem| {
        (!problem.is_disjoint && matters(&mut problem), problem.has_unknown_shift)
    }) {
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
    is_disjoint: bool,
    /// Whether the subscripts differ by an unknown loop invariant.
    pub has_unknown_shift: bool,
}

impl<'c> DependenceProblem<'c> {
    /// `None` if the two do not name elements of one memref.
    pub fn new(scope: Op<'c>, first: &MemoryAccess<'c>, second: &MemoryAccess<'c>) -> Option<Self> {
        let has_one_base = first.designator.is_some() && second.designator.is_some()
            || !first.base.is_within(scope)
            || first.base.defined_by(memref::GetGlobalOp).is_some();
        if !first.has_base_of(second) || !has_one_base {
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
            is_disjoint: false,
            has_unknown_shift: false,
        };
        let known = known.into_iter().enumerate().filter_map(|(dimension, pair)| {
            Some((pair?, if dimension + 1 == rank { spans } else { [1, 1] }))
        });
        let known = Vec::from_iter(known);

        for ([one, other], [span, other_span]) in &known {
            let is_outside = |symbol| this.constraints.is_outside(symbol);
            let shift = other.plus(-1, one);
            let gap = shift
                .as_ref()
                .and_then(AffineExpr::value)
                .filter(|_| one.symbols().all(is_outside));
            this.is_disjoint |= gap.is_some_and(|gap| gap >= *span || -gap >= *other_span);
            this.has_unknown_shift |= shift.is_none_or(|shift| shift.symbols().any(is_outside));
        }
        if this.is_disjoint {
            this.constraints.system.inequalities.push((Vec::new(), -1));
        } else {
            for (pair, spans) in known {
                let rows = this.delinearize(&pair, [first.op, second.op], spans);
                rows.iter().for_each(|[rows, _]| this.equate(rows.clone(), [1, 1]));
                this.equate(rows.map_or(pair, |[_, columns]| columns), spans);
            }
            this.constraints.assume_runs(first.op, 0);
            this.constraints.assume_runs(second.op, 1);
        }
        Some(this)
    }

    /// Requires two intervals of `spans` elements, which start at `pair`, to overlap.
    fn equate(&mut self, pair: [AffineExpr<'c>; 2], spans: [i64; 2]) {
        let gap =
            difference(&self.constraints.sum(&pair[1], 1), &self.constraints.sum(&pair[0], 0));
        let system = &mut self.constraints.system;
        if spans == [1, 1] {
            system.equalities.push(gap);
            self.subscripts.push(pair);
        } else {
            system.inequalities.push(scaled(&gap, -1, spans[0] - 1));
            system.inequalities.push(scaled(&gap, 1, spans[1] - 1));
        }
    }

    /// Splits two subscripts of the form `row * n + column` into rows and columns.
    fn delinearize(
        &self,
        pair: &[AffineExpr<'c>; 2],
        ops: [Op<'c>; 2],
        spans: [i64; 2],
    ) -> Option<[[AffineExpr<'c>; 2]; 2]> {
        let is_outside = |value| self.constraints.is_outside(value);
        let split = |side: usize| {
            let expr = &pair[side];
            let addends = expr.symbols().filter(|symbol| expr.coefficient(*symbol) == 1);
            let mut products = addends.filter_map(Value::defining_op::<arith::MulIOp>);
            products.find_map(|product| {
                let column = expr.without(product.result(0));
                let orders = [[product.lhs(), product.rhs()], [product.rhs(), product.lhs()]];
                let fits = |length| {
                    is_outside(length) && self.lies_within(&column, length, ops[side], spans[side])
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
        let mut constraints = Constraints::new(self.constraints.scope);
        let (column, length) =
            (constraints.sum(column, 0), constraints.sum(&AffineExpr::of(length), 0));
        constraints.assume_runs(op, 0);
        let beyond = scaled(&difference(&column, &length), 1, span - 1);
        !constraints.system.allows(&[scaled(&column, -1, -1)])
            && !constraints.system.allows(&[beyond])
    }

    pub fn allows(&self, case: &[Sum<Unknown<'c>>]) -> bool {
        self.constraints.system.allows(case)
    }

    /// Whether the subscripts alone make `iv` the same in both. That needs no solver.
    pub fn forces_equal(&self, iv: Value<'c>) -> bool {
        let is_only_iv = |expr: &AffineExpr<'c>| {
            expr.symbols().filter(|symbol| !self.constraints.is_outside(*symbol)).eq([iv])
        };
        self.subscripts.iter().any(|[first, second]| first == second && is_only_iv(first))
    }

    /// The second of `ivs` at the second access, less the first at the first.
    pub fn gap(&mut self, ivs: [Value<'c>; 2]) -> Sum<Unknown<'c>> {
        let [one, other] =
            [0, 1].map(|side| self.constraints.sum(&AffineExpr::symbol(ivs[side]), side));
        difference(&other, &one)
    }

    /// Whether `iv` can differ between the two.
    pub fn can_differ(&mut self, iv: Value<'c>) -> bool {
        let gap = self.constraints.delta(&AffineExpr::symbol(iv));
        !self.forces_equal(iv)
            && [1, -1].into_iter().any(|sign| self.allows(&[scaled(&gap, sign, -1)]))
    }

    /// Whether the two can be in different iterations of `the_loop`.
    pub fn spans_iterations(&mut self, the_loop: Loop<'c>) -> bool {
        the_loop.induction_vars().into_iter().any(|iv| self.can_differ(iv))
    }
}
