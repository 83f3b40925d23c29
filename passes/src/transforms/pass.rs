//! `--loop-transform`: applies single transformations, with no scheduler around them.
//!
//! An attribute such as `{apply.jam = 2}` on an `scf.for` asks for one. What the step leaves for
//! later ones stays in the output, and a refusal is a warning.

use pragmata_dialects::diagnostic::unknown;
use pragmata_dialects::hint::Lanes;
use pragmata_dialects::prelude::*;
use pragmata_targets::Target;

use super::utils::nest::Nest;
use super::utils::row_store::RowStore;
use super::vectorize::shape::Request;
use super::{
    distribute, interchange, jam, nontemporal, pack, peel, scalar_replacement, separate, skew,
    split, unroll, vectorize,
};
use crate::analysis::access_pattern::AccessPattern;
use crate::analysis::calls::function_around;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::support::hint_stages::MAX_COPIES;
use crate::support::loop_attrs::LoopFlag;

const PREFIX: &str = "apply.";

/// Takes the value of the attribute, if that is a number.
type Step = for<'c> fn(&mut Nest<'c>, For<'c>, Option<i64>) -> Verdict<()>;

const STEPS: [(&str, Step); 12] = [
    ("split", |_, the_loop, size| count(size).map(|size| _ = split::split(the_loop, size))),
    ("separate", |nest, the_loop, _| separate::separate(nest, the_loop, &[])),
    ("interchange", |nest, outer, _| {
        let inner = outer.body().ops().into_iter().find_map(For::of);
        interchange::interchange(nest, &[outer, inner.ok_or("it has no inner loop")?], &[1, 0])
    }),
    ("distribute", |nest, the_loop, _| distribute::distribute(nest, the_loop).map(drop)),
    ("unroll", |nest, the_loop, factor| {
        unroll::unroll(nest, the_loop, factor.map(|_| count(factor)).transpose()?).map(drop)
    }),
    ("skew", |_, the_loop, factor| skew::skew(the_loop, count(factor)?)),
    ("jam", |nest, the_loop, factor| jam::jam(nest, the_loop, count(factor)?)),
    ("pack", |nest, the_loop, position| {
        let arguments = function_around(the_loop.op).map(|it| it.body().arguments());
        let source = arguments.zip(position).and_then(|(all, at)| all.get(at as usize).copied());
        let source = source.filter(|source| pack::is_used(*source, the_loop.op));
        pack::pack(nest, the_loop, source.ok_or("the loop accesses no such argument")?).map(drop)
    }),
    ("vectorize", |nest, the_loop, width| {
        let lanes = Lanes { width: Some(count(width)? as u32), ..Lanes::default() };
        let request = Request { lanes, interleave: Some(1), is_implied: false };
        vectorize::vectorize(nest, the_loop, request).map(drop)
    }),
    ("replace_scalars", |nest, the_loop, _| {
        match scalar_replacement::replace_scalars(nest, the_loop) {
            0 => Err("no element at an invariant address is safe from other accesses".to_owned()),
            _ => Ok(()),
        }
    }),
    ("peel", |nest, the_loop, bytes| peel::peel(&row_store(nest, the_loop)?, count(bytes)?)),
    ("nontemporal", |nest, the_loop, _| nontemporal::nontemporal(&row_store(nest, the_loop)?)),
];

fn count(value: Option<i64>) -> Verdict<i64> {
    let count = value.filter(|count| (1..=MAX_COPIES.into()).contains(count));
    count.ok_or(format!("it takes a number from 1 to {MAX_COPIES}"))
}

fn row_store<'c>(nest: &Nest<'c>, the_loop: For<'c>) -> Verdict<RowStore<'c>> {
    let row = AccessPattern::along_rows(the_loop)
        .and_then(|all| RowStore::of(the_loop, &all, nest.costs));
    row.ok_or("it is no innermost loop whose one store fills a long row".to_owned())
}

fn request(op: Op<'_>) -> Option<(For<'_>, &str, Attribute<'_>)> {
    let (name, value) = op.attributes().into_iter().find(|(name, _)| name.starts_with(PREFIX))?;
    Some((For::of(op)?, name, value))
}

pub fn transform_loops(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    while let Some((the_loop, attribute, value)) = root.visit().find_map(request) {
        let (name, location) = (&attribute[PREFIX.len()..], the_loop.location());
        let Some((_, step)) = STEPS.into_iter().find(|(known, _)| *known == name) else {
            let message = unknown("transformation", name, &STEPS.map(|(known, _)| known));
            return Err(the_loop.error("unsupported", message).into());
        };
        the_loop.remove_attribute(attribute);
        if LoopFlag::REMAINDER.is_on(the_loop.op) {
            continue;
        }
        let outermost = the_loop.ancestors().map_while(For::of).last().unwrap_or(the_loop);
        let mut nest = Nest::open(outermost.op, target);
        // A step may move code out of the loops around it, so the whole nest is what may be undone.
        let verdict = nest.attempt(outermost, |nest| step(nest, the_loop, value.as_integer()));
        nest.close();
        if let Err(why) = verdict {
            let message = format!("'{name}' is refused: {why}");
            Diagnostic::warning(location, "directive-refused", message).emit();
        }
    }
    Ok(())
}
