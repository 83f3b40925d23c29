//! What stands for the clauses of a construct that flang could not lower as it was written.
//!
//! A marker is an empty ASSOCIATE construct ahead of a directive, since that can name any variable.

use melior::ir::Attribute;
use pragmata_dialects::ir::{ContextExt, Op, Value};
use pragmata_passes::directives::oacc::marks::keep_in_order;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::report::IMPLIED;

use super::constructs::{is_construct, is_launch};
use super::data::Shared;
use super::{clauses, fir, independence, snapshot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// The construct runs in order, and its directives have their rows in the report already.
    InOrder,
    /// The same, where its data clauses are gone too. So only what is marked is private.
    InOrderAndShared,
    /// A variable or a component in `private` or `firstprivate`.
    Private,
    /// An element or a section in one of those.
    PrivatePart,
    /// A variable in `reduction`.
    Shared,
}

impl Marker {
    const ALL: [Self; 5] =
        [Self::InOrder, Self::InOrderAndShared, Self::Private, Self::PrivatePart, Self::Shared];

    /// The associate name.
    pub fn name(self) -> &'static str {
        ["acc$in_order", "acc$all_shared", "acc$private", "acc$part", "acc$shared"][self as usize]
    }

    fn of(op: Op<'_>) -> Option<Self> {
        let name = op.is("fir.declare").then(|| fir::name_of(op.result(0)))?;
        Self::ALL.into_iter().find(|marker| marker.name() == name)
    }
}

/// Hands what each marker of `function` says to the next construct.
pub fn apply<'c>(function: Op<'c>, shared: &mut Shared<'c>) {
    let mut pending = Vec::new();
    for op in function.select(|op| is_construct(op) || Marker::of(op).is_some()) {
        match Marker::of(op) {
            Some(marker) => pending.push((marker, op)),
            None => pending.drain(..).for_each(|(marker, from)| hand_on(marker, from, op, shared)),
        }
    }
}

fn hand_on<'c>(marker: Marker, declaration: Op<'c>, construct: Op<'c>, shared: &mut Shared<'c>) {
    let (context, selector) = (construct.context(), declaration.operand(0));
    let launch = construct.ancestors().chain([construct]).find(|op| is_launch(*op));
    let mut share = |variable| shared.extend(launch.map(|launch| (launch, variable)));
    match marker {
        Marker::InOrder | Marker::InOrderAndShared => {
            for op in construct.select(is_construct) {
                keep_in_order(op, "flang cannot lower its construct");
                op.set_attribute(IMPLIED, Attribute::unit(context));
            }
            if marker == Marker::InOrderAndShared {
                independence::scalars_of(construct).into_iter().for_each(share);
            }
        }
        Marker::Shared => share(selector),
        Marker::Private => clauses::add_firstprivate(construct, selector),
        // Its declaration gives its shape.
        Marker::PrivatePart => {
            let part = Builder::before(construct).copy(declaration);
            part.set_attribute("uniq_name", context.string("part"));
            snapshot::restore_after(construct, part.result(0), None);
        }
    }
    erase_with_users(declaration);
}

fn erase_with_users(op: Op<'_>) {
    while let Some(user) = op.results().into_iter().flat_map(Value::users).next() {
        erase_with_users(user);
    }
    op.erase();
}
