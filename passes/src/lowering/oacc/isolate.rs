//! Gives a part of a construct a launch of its own.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::{Directive, Size};
use pragmata_dialects::prelude::*;

use super::space::size_value;
use crate::rewrite::builder::Builder;

/// Wraps a loop in a `parallel` construct of its own, with `count` gangs.
pub fn isolate<'c>(
    nest: Op<'c>,
    count: Option<Size<'c>>,
    condition: Option<Value<'c>>,
) -> Directive<'c> {
    let b = Builder::before(nest);
    let count = count.and_then(|size| size_value(b, size));
    let options = [("num_gangs", count), ("if", condition)].into_iter();
    let options =
        options.filter_map(|(name, value)| Some(Clause::new(name).with(None, Term::Value(value?))));
    let clauses = Vec::from_iter([Clause::new("parallel")].into_iter().chain(options));
    let draft = b.op(oacc::LaunchOp).clauses(&clauses);
    let launch = draft.results(&types_of(&nest.results())).regions(1).build();
    nest.results().into_iter().zip(launch.results()).for_each(|(old, new)| old.replace_with(new));
    let (inside, _) = b.enter(launch.region(0), &[]);
    inside.move_here(nest);
    inside.op(oacc::YieldOp::with(&nest.results())).build();
    Directive::of(launch).expect("a sealed construct")
}
