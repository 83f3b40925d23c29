//! What is known of the integers in a loop, as constraints for the solver.
//!
//! A question is about two *instances*: runs of some operations, perhaps in different iterations.
//! Each has its own unknown for a value from within the loop, and they share the rest.

use pragmata_dialects::prelude::*;

use super::affine::{AffineExpr, Range};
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
    /// The steps that a counter has taken, or the quotient that goes with a remainder.
    Multiple(Value<'c>, usize),
}

#[derive(Clone)]
pub struct Constraints<'c> {
    scope: Op<'c>,
    pub system: System<Unknown<'c>>,
    /// The values whose definitions are in the system.
    pub known: Vec<(Value<'c>, usize)>,
}

impl<'c> Constraints<'c> {
    pub fn new(scope: Op<'c>) -> Self {
        Self { scope, system: System::new(), known: Vec::new() }
    }

    /// None of these, about the same loop.
    pub fn afresh(&self) -> Self {
        Self::new(self.scope)
    }

    pub fn is_fixed(&self, value: Value<'c>) -> bool {
        !value.is_within(self.scope)
    }

    /// `expr` as an instance has it. What is known of its atoms joins the system.
    pub fn sum(&mut self, expr: &AffineExpr<'c>, instance: usize) -> Sum<Unknown<'c>> {
        let term = |(symbol, factor): &(Value<'c>, i64)| (self.learn(*symbol, instance), *factor);
        (expr.terms.iter().map(term).collect(), expr.constant)
    }

    /// By how much `expr` is greater in the second instance than in the first.
    pub fn gap(&mut self, expr: &AffineExpr<'c>) -> Sum<Unknown<'c>> {
        difference(&self.sum(expr, 1), &self.sum(expr, 0))
    }

    /// Adds all that must hold for `op` to run: the ranges of loops, and the conditions of branches.
    pub fn reach(&mut self, op: Op<'c>, instance: usize) {
        for (inner, outer) in std::iter::once(op).chain(op.ancestors()).zip(op.ancestors()) {
            if let Some(branch) = outer.dyn_cast::<scf::IfOp>()
                && (instance == 0 || self.scope.contains(outer))
            {
                let cases =
                    self.cases(branch.condition(), inner.block() == outer.body(), instance, 4);
                self.choose(cases);
            } else if self.scope.contains(outer) {
                Loop::of(outer)
                    .into_iter()
                    .flat_map(Loop::induction_vars)
                    .for_each(|iv| _ = self.learn(iv, instance));
            }
        }
    }

    fn of(&mut self, value: Value<'c>, instance: usize) -> Sum<Unknown<'c>> {
        self.sum(&AffineExpr::of(value), instance)
    }

    fn choose(&mut self, mut cases: Vec<Case<Unknown<'c>>>) {
        match cases.len() {
            1 => self.system.inequalities.append(&mut cases[0]),
            _ if cases.iter().any(Vec::is_empty) => {}
            _ => self.system.choices.push(cases),
        }
    }

    fn learn(&mut self, symbol: Value<'c>, instance: usize) -> Unknown<'c> {
        let instance = if self.is_fixed(symbol) { 0 } else { instance };
        let unknown = Unknown::Value(symbol, instance);
        if !self.known.contains(&(symbol, instance)) && self.known.len() < MAX_KNOWN {
            self.known.push((symbol, instance));
            match (Range::of(symbol), symbol.definition()) {
                (Some(range), _) => self.learn_induction_var(symbol, &range, instance),
                (_, Some(op)) if symbol.ty().integer_width() >= Some(32) => {
                    self.learn_result(op, symbol, instance)
                }
                _ => {}
            }
        }
        unknown
    }

    fn learn_induction_var(&mut self, iv: Value<'c>, range: &Range<'c>, instance: usize) {
        let itself = (vec![(Unknown::Value(iv, instance), 1)], 0);
        for (bounds, sign) in [(&range.least, 1), (&range.most, -1)] {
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

    fn learn_result(&mut self, op: Op<'c>, result: Value<'c>, instance: usize) {
        let itself = (vec![(Unknown::Value(result, instance), 1)], 0);
        let excess = |constraints: &mut Self, operand| {
            difference(&itself, &constraints.of(operand, instance))
        };
        match op.opcode() {
            arith::MinSIOp | arith::MaxSIOp => {
                let sign = if op.is(arith::MaxSIOp) { 1 } else { -1 };
                let slack = op
                    .cast::<BinaryOp>()
                    .pair()
                    .map(|operand| scaled(&excess(self, operand), sign, 0));
                self.choose(slack.iter().map(|slack| vec![scaled(slack, -1, 0)]).collect());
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
                self.choose(all);
            }
            memref::DimOp => self.system.inequalities.push(itself),
            _ if op.is_division() && op.dialect() == "arith" => {
                self.learn_division(op.cast(), instance)
            }
            _ => {}
        }
    }

    fn learn_division(&mut self, op: BinaryOp<'c>, instance: usize) {
        let Some(divisor @ 1..) = AffineExpr::of(op.rhs()).value() else { return };
        let is_remainder = matches!(op.opcode(), arith::RemSIOp | arith::RemUIOp);
        let (result, dividend) =
            (Unknown::Value(op.result(0), instance), self.of(op.lhs(), instance));
        let quotient =
            if is_remainder { Unknown::Multiple(op.result(0), instance) } else { result };
        let rest = difference(&dividend, &(vec![(quotient, divisor)], 0));
        let rounded = |sign| {
            let is_rest =
                is_remainder.then(|| equal_to(&difference(&rest, &(vec![(result, 1)], 0)), 0));
            [
                vec![scaled(&rest, sign, 0), scaled(&rest, -sign, divisor - 1)],
                is_rest.unwrap_or_default(),
            ]
            .concat()
        };
        let (natural, negative) = (vec![dividend.clone()], vec![scaled(&dividend, -1, -1)]);
        self.choose(match op.opcode() {
            arith::FloorDivSIOp => vec![rounded(1)],
            arith::CeilDivSIOp => vec![rounded(-1)],
            arith::DivSIOp | arith::RemSIOp => {
                vec![[natural, rounded(1)].concat(), [negative, rounded(-1)].concat()]
            }
            arith::CeilDivUIOp => vec![[natural, rounded(-1)].concat(), negative],
            _ => vec![[natural, rounded(1)].concat(), negative],
        });
    }

    /// The cases in which `condition` is `holds`. Of one that is not understood, nothing is said.
    fn cases(
        &mut self,
        condition: Value<'c>,
        holds: bool,
        instance: usize,
        depth: u32,
    ) -> Vec<Case<Unknown<'c>>> {
        let unknown = || vec![Vec::new()];
        let Some(op) = condition.defining_op::<BinaryOp>().filter(|_| depth > 0) else {
            return unknown();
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
                let (above, below) = (
                    |least: i64| vec![scaled(&excess, 1, -least)],
                    |least: i64| vec![scaled(&excess, -1, -least)],
                );
                match (CmpI::of(*op, "predicate"), holds) {
                    (Some(CmpI::Eq), true) | (Some(CmpI::Ne), false) => vec![equal_to(&excess, 0)],
                    (Some(CmpI::Eq | CmpI::Ne), _) => vec![above(1), below(1)],
                    (Some(CmpI::Slt), true) | (Some(CmpI::Sge), false) => vec![below(1)],
                    (Some(CmpI::Sle), true) | (Some(CmpI::Sgt), false) => vec![below(0)],
                    (Some(CmpI::Sgt), true) | (Some(CmpI::Sle), false) => vec![above(1)],
                    (Some(CmpI::Sge), true) | (Some(CmpI::Slt), false) => vec![above(0)],
                    _ => unknown(),
                }
            }
            _ => unknown(),
        };
        if cases.len() <= MAX_CASES { cases } else { unknown() }
    }
}
