//! The clause grammar that all directives share, before any dialect gives it a meaning.
//!
//! A list is stored in builtin attributes, which keeps bytecode stable:
//!
//! ```text
//! [gang(num: 4, static: %k), seq]
//! [{name = "gang", args = [{tag = "num", value = 4}, {tag = "static", value}]}, {name = "seq"}]
//! ```
//!
//! A unit attribute stands for the operation's next operand, and `"*"` for a star.

use std::fmt::{self, Display};

use melior::Context;
use melior::ir::Attribute;
use melior::ir::attribute::AttributeLike;

use crate::diagnostic::Diagnostic;
use crate::ir::{AttributeExt, ContextExt, Op, Value};

/// The attribute that holds an operation's list.
pub const CLAUSES: &str = "clauses";

#[derive(Clone, Debug, PartialEq)]
pub struct Clause<'c> {
    pub name: &'c str,
    pub arguments: Vec<Argument<'c>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Argument<'c> {
    pub tag: Option<&'c str>,
    pub term: Term<'c>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term<'c> {
    Integer(i64),
    Star,
    Word(&'c str),
    Symbol(&'c str),
    Value(Value<'c>),
}

impl<'c> Clause<'c> {
    pub fn new(name: &'c str) -> Self {
        let arguments = Vec::new();
        Self { name, arguments }
    }

    pub fn with(mut self, tag: impl Into<Option<&'c str>>, term: Term<'c>) -> Self {
        let tag = tag.into();
        self.arguments.push(Argument { tag, term });
        self
    }
}

/// The clauses of `op`, in written order.
pub fn read<'c>(op: Op<'c>) -> Result<Vec<Clause<'c>>, Diagnostic<'c>> {
    let values = match op.dialect() {
        "oacc" => op.operands(),
        _ => Vec::new(),
    };
    op.attribute(CLAUSES)
        .and_then(|list| decode(list, values))
        .ok_or_else(|| op.error("clause-syntax", "its 'clauses' attribute is malformed"))
}

/// The clauses in `list`, if it is well formed and uses up `values`.
pub fn decode<'c>(list: Attribute<'c>, values: Vec<Value<'c>>) -> Option<Vec<Clause<'c>>> {
    let mut values = values.into_iter();
    let mut clauses = Vec::new();
    for fields in list.as_array()? {
        let mut clause = Clause::new(word(fields.field("name")?)?);
        for argument in fields.field("args").map_or(Some(vec![]), |a| a.as_array())? {
            let tag = match argument.field("tag") {
                Some(tag) => Some(word(tag)?),
                None => None,
            };
            let term = match argument.field("value")? {
                unit if unit.is_unit() => Term::Value(values.next()?),
                star if star.as_str() == Some("*") => Term::Star,
                other => (other.as_integer().map(Term::Integer))
                    .or_else(|| other.as_symbol().map(Term::Symbol))
                    .or_else(|| word(other).map(Term::Word))?,
            };
            clause = clause.with(tag, term);
        }
        clauses.push(clause);
    }
    values.next().is_none().then_some(clauses)
}

fn word(attribute: Attribute<'_>) -> Option<&str> {
    attribute.as_str().filter(|text| {
        text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && (text.chars()).all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c))
    })
}

/// The attribute and the operands that hold `clauses`.
pub fn encode<'c>(context: &'c Context, clauses: &[Clause<'c>]) -> (Attribute<'c>, Vec<Value<'c>>) {
    let mut values = Vec::new();
    let mut argument = |argument: &Argument<'c>| {
        let value = match argument.term {
            Term::Integer(integer) => context.integer(integer),
            Term::Star => context.string("*"),
            Term::Word(word) => context.string(word),
            Term::Symbol(name) => context.symbol(name),
            Term::Value(value) => {
                values.push(value);
                Attribute::unit(context)
            }
        };
        let tag = argument.tag.map(|tag| ("tag", context.string(tag)));
        context.dictionary(tag.into_iter().chain([("value", value)]))
    };
    let list = context.array(clauses.iter().map(|clause| {
        let arguments = (!clause.arguments.is_empty())
            .then(|| ("args", context.array(clause.arguments.iter().map(&mut argument))));
        context.dictionary(arguments.into_iter().chain([("name", context.string(clause.name))]))
    }));
    (list, values)
}

/// The clause as written, less the values: their names end with parsing.
impl Display for Clause<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments: Vec<_> = self.arguments.iter().filter_map(Argument::spelling).collect();
        match arguments[..] {
            [] => write!(formatter, "{}", self.name),
            _ => write!(formatter, "{}({})", self.name, arguments.join(", ")),
        }
    }
}

impl Argument<'_> {
    fn spelling(&self) -> Option<String> {
        let term = match self.term {
            Term::Integer(integer) => integer.to_string(),
            Term::Star => "*".to_owned(),
            Term::Word(word) => word.to_owned(),
            Term::Symbol(name) => format!("@{name}"),
            Term::Value(_) => return self.tag.map(str::to_owned),
        };
        Some(self.tag.map_or(term.clone(), |tag| format!("{tag}: {term}")))
    }
}

/// A directive as the report names it: `hint.loop [vectorize, unroll(4)]`.
pub fn spell(name: &str, clauses: &[Clause<'_>]) -> String {
    let clauses: Vec<_> = clauses.iter().map(Clause::to_string).collect();
    match clauses[..] {
        [] => name.to_owned(),
        _ => format!("{name} [{}]", clauses.join(", ")),
    }
}
