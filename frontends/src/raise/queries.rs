//! Makes `feature` and `cache` operations of their markers.

use std::iter::successors;

use melior::ir::r#type::FunctionType;
use pragmata_dialects::clause::{CLAUSES, encode};
use pragmata_dialects::prelude::*;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::function_target;
use pragmata_passes::support::report::SOURCE_TEXT;
use serde::Deserialize;

use super::accesses::Access;
use super::directive::{Clause, Source, Term};
use super::marker::{Kind, Marker, fields_of};
use super::rows::Rows;

/// What a `Query` marker holds.
#[derive(Deserialize)]
pub struct Query {
    #[serde(flatten)]
    pub source: Source,
    /// `supports`, `processor_is` or `invocable`.
    pub question: String,
    pub subject: String,
}

/// What a `Cache` marker holds.
#[derive(Deserialize)]
struct Policies {
    #[serde(flatten)]
    source: Source,
    /// As in `level(0, uncached), level(1, cached)`.
    policies: String,
}

impl Query {
    fn build<'c>(&self, b: Builder<'c>) -> Value<'c> {
        let (b, context) = (self.source.locate(b), b.context());
        let opcode = match &self.question[..] {
            "supports" => feature::SupportsOp,
            "processor_is" => feature::ProcessorIsOp,
            _ => feature::InvocableOp,
        };
        let draft = b.op(opcode).attribute("subject", context.string(&self.subject));
        let predicate = self.source.label(b, draft).value(context.predicate_type());
        b.op(feature::ToI1Op::with(predicate)).value(context.int_type(1))
    }
}

pub fn expand(unit: Op<'_>) {
    for marker in Marker::find_all(unit, Kind::Query) {
        marker.op.replace_with(&[marker.fields::<Query>().build(Builder::before(marker.op))]);
    }
}

/// Gives a body to the marker of a query that stands in no unit.
pub fn define(declaration: Op<'_>) {
    let (b, context) = (Builder::before(declaration), declaration.context());
    let name = declaration.symbol_name().unwrap_or_default();
    let query: Query = fields_of(name).expect("the plugin writes what the raiser reads");
    let function = b.function(name, FunctionType::new(context, &[], &[context.int_type(1)]));
    function.remove_attribute("sym_visibility");
    function_target::inherit(function, declaration);
    let (inside, _) = b.enter(function.region(0), &[]);
    inside.op(func::ReturnOp::with(&[query.build(inside)])).build();
    declaration.erase();
}

fn parse_policies(text: &str) -> Option<Vec<Clause>> {
    let text = String::from_iter(text.split_whitespace());
    let level = |clause: &str| {
        let (level, policy) = clause.strip_prefix("level(")?.split_once(',')?;
        let clause = Clause::new("level").with(None, Term::Integer(level.parse().ok()?));
        Some(clause.with(None, Term::Word(policy.to_owned())))
    };
    text.strip_suffix(')')?.split("),").map(level).collect()
}

/// Moves the policies of each marker to its access, which becomes a `cache` operation with its memref.
pub fn attach_policies(unit: Op<'_>, rows: &mut Rows) -> Result<(), Reported> {
    for marker in Marker::find_all(unit, Kind::Cache) {
        let Policies { source, policies } = marker.fields();
        let b = source.locate(Builder::before(marker.op));
        let Some(clauses) = parse_policies(&policies) else {
            let message = "write policies as in level(0, uncached), level(1, cached)";
            return Err(Diagnostic::error(b.location, "clause-syntax", message).emit());
        };
        let clauses =
            Vec::from_iter(clauses.iter().map(|it| it.build(b, |at| marker.op.operand(at))));
        let mut later = successors(marker.op.next(), |op| op.next());
        let next = later.find(|op| !op.is_effect_free()).filter(|op| {
            matches!(op.opcode(), llvm::LoadOp | llvm::StoreOp | llvm::Prefetch)
                && op.operands().last() == marker.op.operands().last()
        });
        next.inspect(|op| op.set_attribute(CLAUSES, encode(b.context(), &clauses).0));
        match next.map(|op| (op, Access::of(op))) {
            Some((op, Some(_))) => {
                op.set_attribute(SOURCE_TEXT, b.context().string(&source.text));
                op.set_location(b.location);
            }
            Some((op, None)) => {
                op.remove_attribute(CLAUSES);
                rows.refuse(
                    &source,
                    "only an aligned integer or floating-point number takes a policy",
                );
            }
            None => rows.refuse(&source, "the value is in a register, so there is no access"),
        }
        marker.op.erase();
    }
    Ok(())
}
