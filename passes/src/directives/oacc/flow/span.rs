//! The rule `reduction-span`: a reduction that spans nested loops is inferred on each of them.

use std::collections::HashSet;

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::{Directive, Mode, Operator, Role};
use pragmata_dialects::prelude::*;

use super::updates::uses;
use crate::analysis::alias::views;
use crate::analysis::calls::{callee, has_body};
use crate::directives::oacc::marks::{POINTEES, pointees};
use crate::directives::oacc::structure::{
    around_in_construct, is_shared_within_gang, on_some_device, parent,
};
use crate::rewrite::directives::add_clause;

/// A reduction that some construct declares.
#[derive(Clone, Copy)]
struct Declared<'c> {
    construct: Op<'c>,
    operator: Operator,
    /// Its position among the variables of that construct.
    position: usize,
}

/// Gives each loop among `constructs` the reductions that run through it, and warns of them.
pub fn infer<'c>(constructs: &[Op<'c>]) -> Vec<Diagnostic<'c>> {
    let mut inference =
        Inference { constructs: constructs.iter().copied().collect(), warnings: Vec::new() };
    let mut all = Vec::new();
    for directive in constructs.iter().filter_map(|op| Directive::of(*op)) {
        for (position, variable) in directive.variables().into_iter().enumerate() {
            if let Role::Reduction(operator) = variable.role {
                all.push(Declared { construct: directive.op, operator, position });
            }
        }
    }
    all.iter().for_each(|declared| inference.outwards(*declared));
    all.iter().for_each(|each| inference.inwards(*each, each.copy().1, &mut HashSet::new()));
    inference.warnings
}

impl<'c> Declared<'c> {
    fn directive(self) -> Directive<'c> {
        Directive::of(self.construct).expect("a sealed construct")
    }

    /// The variable and its copy. Inference replaces variables, so they are looked up afresh.
    fn copy(self) -> (Value<'c>, Value<'c>) {
        let (variable, inside) = self.directive().copies()[self.position];
        (variable.value, inside)
    }
}

struct Inference<'c> {
    constructs: HashSet<Op<'c>>,
    warnings: Vec<Diagnostic<'c>>,
}

impl<'c> Inference<'c> {
    /// Infers a declared reduction on the loops around it that do nothing else with the variable.
    fn outwards(&mut self, declared: Declared<'c>) {
        if !declared.directive().is_loop() {
            return;
        }
        let variable = declared.copy().0;
        let around = around_in_construct(declared.construct).into_iter().filter(Directive::is_loop);
        for outer in around.take_while(|outer| !variable.is_within(outer.op)) {
            self.add_reduction(&outer, variable, declared);
        }
    }

    /// Infers it on the loops that update `copy` directly, here or in a callee.
    fn inwards(&mut self, declared: Declared<'c>, copy: Value<'c>, seen: &mut HashSet<Value<'c>>) {
        if !seen.insert(copy) {
            return;
        }
        for Use { user, index } in Vec::from_iter(views(copy).into_iter().flat_map(Value::uses)) {
            if let Some(function) = callee(user).filter(|function| has_body(*function)) {
                self.inwards(declared, function.body().argument(index), seen);
            }
            let loops = around_in_construct(user).into_iter().filter(Directive::is_loop);
            for inner in loops.take_while(|inner| !copy.is_within(inner.op)) {
                self.add_reduction(&inner, copy, declared);
            }
        }
    }

    /// Makes `variable` a reduction of `nest`, if that only updates it and may run in parallel.
    fn add_reduction(&mut self, nest: &Directive<'c>, variable: Value<'c>, declared: Declared<'c>) {
        let (op, operator) = (nest.op, declared.operator);
        let found = uses(variable, op);
        let is_grid = |launch: Directive<'c>| {
            on_some_device(&launch, |settings, _| settings.num_gangs.len() > 1)
        };
        let may_be_gang = on_some_device(nest, |it, _| it.gang.is_some() || it.levels().is_empty());
        // A view from outside the loop would go on naming the original.
        let is_outer_view = |v: &Value| !v.is_within(op) && v.users().any(|user| op.contains(user));
        if !self.constructs.contains(&op)
            || !on_some_device(nest, |_, mode| mode != Mode::Seq)
            || may_be_gang && parent(nest).is_none_or(is_grid)
            || views(variable)[1..].iter().any(is_outer_view)
            || found.iter().all(|uses| uses.is_empty())
            || !found.iter().all(|uses| uses.are_updates(operator))
            || !found.iter().flat_map(|uses| &uses.reducers).all(|it| reduces_by(*it, operator))
        {
            return;
        }

        variable.replace_within(op, op.body().add_argument(variable.ty(), op.location()));
        add_clause(op, Clause::new("reduction").with(operator.name(), Term::Value(variable)));
        if variable.ty().is_llvm_pointer_type() {
            let earlier = declared.directive().variables().into_iter().take(declared.position);
            let index = earlier.filter(|each| each.value.ty().is_llvm_pointer_type()).count();
            let all = pointees(op).into_iter().chain([pointees(declared.construct)[index]]);
            op.set_attribute(POINTEES, op.context().array(all));
        }

        // A gang may well add up its own share in the copy that its compute construct gives it.
        if declared.directive().is_loop() || is_shared_within_gang(nest) {
            let name = operator.name();
            let what = format!(
                "a reduction by '{name}' runs through this loop, which does not declare it"
            );
            let help = "Pragmata infers it; repeat the clause here to say so";
            let (warning, at) = (op.warning("reduction-span", what), declared.construct.location());
            self.warnings.push(warning.note(at, "it is declared here").help(help));
        }
    }
}

fn reduces_by(construct: Op<'_>, operator: Operator) -> bool {
    Directive::of(construct).is_some_and(|inner| {
        inner.variables().iter().any(|each| each.role == Role::Reduction(operator))
    })
}
