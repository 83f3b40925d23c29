//! The rule `private-uninit`: a private variable that is read before it is written becomes
//! `firstprivate`.

use std::collections::HashSet;

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::ir::Effect;
use pragmata_dialects::oacc::{Directive, Role};
use pragmata_dialects::prelude::*;

use crate::analysis::alias::{escapes, uses_through_views};
use crate::analysis::calls::{callee, has_body};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::rewrite::directives::set_clauses;

pub fn initialize_early_reads<'c>(construct: &Directive<'c>, diags: &mut Vec<Diagnostic<'c>>) {
    let (op, mut initialized) = (construct.op, Vec::new());
    for (variable, copy) in construct.copies().into_iter().filter(|it| it.0.role == Role::Private) {
        if let First::Read(read) = first_access(copy, op, &mut HashSet::new()) {
            diags.push(read_before_written(op, copy.name(), read));
            initialized.push(Term::Value(variable.value));
        }
    }
    // The variables keep their order, which is that of their copies.
    let rewrite = |(clause, _): &(Clause<'c>, _)| match clause.name {
        "private" => Vec::from_iter(clause.arguments.iter().map(|each| {
            let name = if initialized.contains(&each.term) { "firstprivate" } else { "private" };
            Clause::new(name).with(None, each.term)
        })),
        _ => vec![clause.clone()],
    };
    if !initialized.is_empty() {
        set_clauses(op, &Vec::from_iter(construct.clauses.iter().flat_map(rewrite)));
    }
}

/// The warning for a private variable of `construct`, whose `name` may not be known.
pub fn read_before_written<'c>(
    construct: Op<'c>,
    name: Option<&str>,
    read: Op<'c>,
) -> Diagnostic<'c> {
    let name = name.map_or("a private variable".to_owned(), |name| format!("the private '{name}'"));
    let what =
        format!("{name} is read before it is written, so it starts from the original's value");
    construct
        .warning("private-uninit", what)
        .note(read.location(), "it is read here")
        .help("write it first, or use 'firstprivate' or 'reduction'")
}

enum First<'c> {
    Nothing,
    /// A read that no write can have come before.
    Read(Op<'c>),
    /// A write, or something that may be one.
    Write,
}

fn first_access<'c>(memory: Value<'c>, scope: Op<'c>, seen: &mut HashSet<Value<'c>>) -> First<'c> {
    if !seen.insert(memory)
        || escapes(memory)
        || scope.visit().any(|op| !op.successors().is_empty())
    {
        return First::Write;
    }
    let uses = uses_through_views(memory);
    let ordered =
        scope.walk().into_iter().flat_map(|op| uses.iter().filter(move |each| each.user == op));
    let mut accesses = Vec::from_iter(ordered.map(|each| (each.user, access(*each, seen))));
    accesses.retain(|(_, access)| !matches!(access, First::Nothing));
    let is_written = accesses.iter().any(|(_, access)| matches!(access, First::Write));
    match accesses.into_iter().next() {
        // Under a condition, it may wait for an earlier iteration to have written.
        Some((op, _)) if is_written && is_conditional(op, scope) => First::Write,
        Some((_, access)) => access,
        None => First::Nothing,
    }
}

/// Whether `op` stands in a branch, or in a loop whose bounds may keep it from running at first.
fn is_conditional<'c>(op: Op<'c>, scope: Op<'c>) -> bool {
    let always_runs =
        |it: Loop<'c>| it.bounds().into_iter().all(|bound| is_invariant(bound, scope));
    let mut between = op.ancestors().take_while(|around| *around != scope);
    !between.all(|around| Loop::of(around).is_some_and(always_runs))
}

fn access<'c>(Use { user, index }: Use<'c>, seen: &mut HashSet<Value<'c>>) -> First<'c> {
    let memory = user.operand(index);
    if let Some(function) = callee(user).filter(|function| has_body(*function)) {
        return first_access(function.body().argument(index), function, seen);
    }
    if let Some(inner) = Directive::of(user) {
        let is_read =
            inner.variables().iter().any(|each| each.value == memory && each.role != Role::Private);
        return if is_read { First::Read(user) } else { First::Nothing };
    }
    match user.effects() {
        // Whole-array operations declare a read of an output that they only overwrite.
        Some(effects)
            if effects.contains(&Effect::Write(Some(memory))) && user.dialect() != "memref" =>
        {
            First::Write
        }
        Some(effects) if effects.contains(&Effect::Read(Some(memory))) => First::Read(user),
        Some(effects) if effects.is_empty() => First::Nothing,
        _ => First::Write,
    }
}
