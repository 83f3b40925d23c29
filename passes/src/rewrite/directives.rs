//! Edits the clauses of directives, and binds hints to loops.

use pragmata_dialects::clause::{self, CLAUSES, Clause};
use pragmata_dialects::prelude::*;

use super::builder::{Builder, Draft};
use crate::analysis::loops::Loop;

/// Replaces the clauses of an OpenACC directive.
pub fn set_clauses<'c>(directive: Op<'c>, clauses: &[Clause<'c>]) {
    let (list, values) = clause::encode(directive.context(), clauses);
    directive.set_attribute(CLAUSES, list);
    directive.set_operands(&values);
}

/// Gives an OpenACC directive one more clause, as the last that holds on every device.
pub fn add_clause<'c>(directive: Op<'c>, new: Clause<'c>) {
    let mut clauses = clause::read(directive).unwrap_or_default();
    let end = clauses.iter().position(|clause| clause.name == "device_type");
    clauses.insert(end.unwrap_or(clauses.len()), new);
    set_clauses(directive, &clauses);
}

/// Binds a loop to a new anchor, and returns the handle by which hints refer to it.
pub fn bind<'c>(the_loop: Loop<'c>, iv: Option<Value<'c>>) -> Value<'c> {
    let index = the_loop.op.context().index_type();
    let anchor = Builder::before(the_loop.op).op(hint::AnchorOp).value(index);
    let head = Builder::at_start(the_loop.op.body(), the_loop.op.location());
    head.op(hint::BindOp::with(anchor, iv)).value(index)
}

/// A `hint.loop` for the loop over `iv`, which is bound anew.
pub fn add_hint<'c>(iv: Value<'c>, clauses: &[Clause<'c>]) -> Draft<'c, 'c> {
    let handle = bind(Loop { op: iv.block().owner() }, Some(iv));
    let b = Builder::after(handle.definition().expect("a bind"));
    b.op(hint::LoopOp::with(Some(handle))).clauses(clauses)
}
