//! What is known of the integers in a loop, as constraints for the solver.
//!
//! A dependence problem is about two *instances*: executions of operations, perhaps in different
//! iterations. Each has its own unknown for a value from within the loop, and they share the rest.

use pragmata_dialects::prelude::*;

use super::affine::{AffineExpr, IvRange};
use super::loops::Loop;
use super::presburger::{Case, Sum, System, difference, equal_to, scaled};

/// The most unknowns whose definitions are looked into.
const MAX_KNOWN: usize = 64;

/// The most cases into which one condition is split.
const MAX_CASES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unknown<'c> {
    /// A value, as instance 0 or 1 has it.
    Value(Value<'c>, usize),
    /// The iteration number of an induction variable, or the quotient that goes with a remainder.
    Multiple(Value<'c>, usize),
}

#[derive(Clone)]
pub struct Constraints<'c> {
    pub scope: Op<'c>,
    pub system: System<Unknown<'c>>,
    /// The values whose definitions are in the system.
    pub known: Vec<(Value<'c>, usize)>,
}

impl<'c> Constraints<'c> {
    pub fn new(scope: Op<'c>) -> Self {
        Self { scope, system: System::default(), known: Vec::new() }
    }

    pub fn is_outside(&self, value: Value<'c>) -> bool {
        !value.is_within(self.scope)
    }

    /// `expr` in one instance. Adds what is known of its symbols to the system.
    pub fn sum(&mut self, expr: &AffineExpr<'c>, instance: usize) -> Sum<Unknown<'c>> {
        let term = |(symbol, factor): &(Value<'c>, i64)| (self.define(*symbol, instance), *factor);
        (expr.terms.iter().map(term).collect(), expr.constant)
    }

    /// By how much `expr` is greater in the second instance than in the first.
    pub fn delta(&mut self, expr: &AffineExpr<'c>) -> Sum<Unknown<'c>> {
        difference(&self.sum(expr, 1), &self.sum(expr, 0))
    }

    /// Adds all that must hold for `op` to run: the ranges of loops, and the conditions of branches.
    pub fn assume_runs(&mut self, op: Op<'c>, instance: usize) {
        for (inner, outer) in std::iter::once(op).chain(op.ancestors()).zip(op.ancestors()) {
            if let Some(branch) = outer.dyn_cast::<scf::IfOp>()
                && (instance == 0 || self.scope.contains(outer))
            {
                let cases =
                    self.cases(branch.condition(), inner.block() == outer.body(), instance, 4);
                self.add_disjunction(cases);
            } else if self.scope.contains(outer) {
                let ivs = Loop::of(outer).into_iter().flat_map(Loop::induction_vars);
                ivs.for_each(|iv| _ = self.define(iv, instance));
            }
        }
    }

    fn of(&mut self, value: Value<'c>, instance: usize) -> Sum<Unknown<'c>> {
        self.sum(&AffineExpr::of(value), instance)
    }

    fn add_disjunction(&mut self, mut cases: Vec<Case<Unknown<'c>>>) {
        match cases.len() {
            1 => self.system.inequalities.append(&mut cases[0]),
            _ if cases.iter().any(Vec::is_empty) => {}
            _ => self.system.choices.push(cases),
        }
    }

    fn define(&mut self, symbol: Value<'c>, instance: usize) -> Unknown<'c> {
        let instance = if self.is_outside(symbol) { 0 } else { instance };
        let unknown = Unknown::Value(symbol, instance);
        if !self.known.contains(&(symbol, instance)) && self.known.len() < MAX_KNOWN {
            self.known.push((symbol, instance));
            match (IvRange::of(symbol), symbol.definition()) {
                (Some(range), _) => self.define_iv(symbol, &range, instance),
                (_, Some(op)) if symbol.ty().integer_width() >= Some(32) => {
                    self.define_result(op, symbol, instance)
                }
                _ => {}
            }
        }
        unknown
    }

    fn define_iv(&mut self, iv: Value<'c>, range: &IvRange<'c>, instance: usize) {
        let itself = (vec![(Unknown::Value(iv, instance), 1)], 0);
        for (bounds, sign) in [(&range.lower, 1), (&range.upper, -1)] {
            for bound in bounds {
                let bound = self.sum(bound, instance);
                self.system.inequalities.push(scaled(&difference(&itself, &bound), sign, 0));
            }
        }
        if let Some((first, step)) = range.stride.as_ref().filter(|(_, step)| *step != 1) {
            let mut distance = difference(&itself, &self.sum(first, instance));
            distance.0.push((Unknown::Multiple(iv, instance), -step));
            self.system.equalities.push(distance);
        }
    }

    fn define_result(&mut self, op: Op<'c>, result: Value<'c>, instance: usize) {
        let itself = (vec![(Unknown::Value(result, instance), 1)], 0);
        let excess = |constraints: &mut Self, operand| {
            difference(&itself, &constraints.of(operand, instance))
        };
        match op.opcode() {
            arith::MinSIOp | arith::MaxSIOp => {
                let sign = if op.is(arith::MaxSIOp) { 1 } else { -1 };
                let operands = op.cast::<BinaryOp>().pair();
                let slack = operands.map(|operand| scaled(&excess(self, operand), sign, 0));
                self.add_disjunction(
                    slack.iter().map(|slack| vec![scaled(slack, -1, 0)]).collect(),
                );
                self.system.inequalities.extend(slack);
            }
            arith::SelectOp => {
                let (select, mut all) = (op.cast::<arith::SelectOp>(), Vec::new());
                for (holds, operand) in [(true, select.true_value()), (false, select.false_value())]
                {
                    let is_taken = equal_to(&excess(self, operand), 0);
                    let cases = self.cases(select.condition(), holds, instance, 2);
                    all.extend(cases.into_iter().map(|case| [case, is_taken.clone()].concat()));
                }
                self.add_disjunction(all);
            }
            memref::DimOp => self.system.inequalities.push(itself),
            _ if op.is_division() && op.dialect() == "arith" => {
                self.define_division(op.cast(), instance)
            }
            _ => {}
        }
    }

    fn define_division(&mut self, op: BinaryOp<'c>, instance: usize) {
        let Some(divisor @ 1..) = AffineExpr::of(op.rhs()).value() else { return };
        let is_remainder = matches!(op.opcode(), arith::RemSIOp | arith::RemUIOp);
        let (result, dividend) =
            (Unknown::Value(op.result(0), instance), self.of(op.lhs(), instance));
        let quotient =
            if is_remainder { Unknown::Multiple(op.result(0), instance) } else { result };
        let rest = difference(&dividend, &(vec![(quotient, divisor)], 0));
        let rounded = |sign| {
            let mut case = vec![scaled(&rest, sign, 0), scaled(&rest, -sign, divisor - 1)];
            if is_remainder {
                case.extend(equal_to(&difference(&rest, &(vec![(result, 1)], 0)), 0));
            }
            case
        };
        let (nonnegative, negative) = (vec![dividend.clone()], vec![scaled(&dividend, -1, -1)]);
        self.add_disjunction(match op.opcode() {
            arith::FloorDivSIOp => vec![rounded(1)],
            arith::CeilDivSIOp => vec![rounded(-1)],
            arith::DivSIOp | arith::RemSIOp => {
                vec![[nonnegative, rounded(1)].concat(), [negative, rounded(-1)].concat()]
            }
            arith::CeilDivUIOp => vec![[nonnegative, rounded(-1)].concat(), negative],
            _ => vec![[nonnegative, rounded(1)].concat(), negative],
        });
    }

    /// The cases in which `condition` equals `holds`. An unknown condition constrains nothing.
    fn cases(
        &mut self,
        condition: Value<'c>,
        holds: bool,
        instance: usize,
        depth: u32,
    ) -> Vec<Case<Unknown<'c>>> {
        let anything = || vec![Vec::new()];
        let Some(op) = condition.defining_op::<BinaryOp>().filter(|_| depth > 0) else {
            return anything();
        };
        let mut part = |operand, holds| self.cases(operand, holds, instance, depth - 1);
        let cases = match (op.opcode(), holds) {
            (arith::AndIOp, true) | (arith::OrIOp, false) => {
                let (ones, others) = (part(op.lhs(), holds), part(op.rhs(), holds));
                ones.iter()
                    .flat_map(|one| others.iter().map(|other| [&one[..], other].concat()))
                    .collect()
            }
            (arith::AndIOp | arith::OrIOp, _) => {
                [part(op.lhs(), holds), part(op.rhs(), holds)].concat()
            }
            (arith::XOrIOp, _) if op.rhs().constant().is_some_and(|bit| bit != 0) => {
                part(op.lhs(), !holds)
            }
            (arith::CmpIOp, _) if op.lhs().ty().integer_width() >= Some(32) => {
                let excess = difference(&self.of(op.lhs(), instance), &self.of(op.rhs(), instance));
                let above = |by: i64| vec![scaled(&excess, 1, -by)];
                let below = |by: i64| vec![scaled(&excess, -1, -by)];
                match (CmpI::of(*op, "predicate"), holds) {
                    (Some(CmpI::Eq), true) | (Some(CmpI::Ne), false) => vec![equal_to(&excess, 0)],
                    (Some(CmpI::Eq | CmpI::Ne), _) => vec![above(1), below(1)],
                    (Some(CmpI::Slt), true) | (Some(CmpI::Sge), false) => vec![below(1)],
                    (Some(CmpI::Sle), true) | (Some(CmpI::Sgt), false) => vec![below(0)],
                    (Some(CmpI::Sgt), true) | (Some(CmpI::Sle), false) => vec![above(1)],
                    (Some(CmpI::Sge), true) | (Some(CmpI::Slt), false) => vec![above(0)],
                    _ => anything(),
                }
            }
            _ => anything(),
        };
        if cases.len() <= MAX_CASES { cases } else { anything() }
    }
}
