//! Marker calls. Each calls an undefined function named `pragmata.KIND.ID JSON`.

use std::iter::successors;

use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::loops::Loop;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::directive::{Directive, Source};

/// Marks a marker in a copy of its loop that only runs if an assumption fails.
pub const FALLBACK: &str = "fallback";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Begins a compute construct. It holds a [`Directive`], and takes the values of its clauses.
    Construct,
    /// Begins the code of a loop with an OpenACC directive.
    Loop,
    /// Begins any other code that is to be raised.
    Plain,
    /// Ends what the marker with the same id has begun.
    End,
    /// Starts the body of a loop. It holds an [`Iteration`], and takes the values of its clauses.
    Iteration,
    /// Takes the address of a variable and the first and the number of the elements to copy. It
    /// returns the address of the copy that the directive with the same id makes.
    Copy,
    /// Takes the last and the first value of a firstprivate scalar, and returns the one that holds
    /// after the construct.
    Last,
    /// Gives policies to the next access through its operand.
    Cache,
    /// Asks about the processor.
    Query,
    /// Keeps a variable in memory.
    Share,
    /// Names its operand, which a loop carries.
    Name,
    /// Returns its first operand, a stride that is likely to equal the second.
    Expect,
    /// Says that the arrays at its operands do not overlap within the region with the same id.
    Distinct,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Iteration {
    pub directives: Vec<Directive>,
    /// The name of the loop's counter.
    pub counter: String,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker<'c> {
    pub op: Op<'c>,
    pub kind: Kind,
    pub id: u32,
}

fn parse(symbol: &str) -> Option<(Kind, u32)> {
    let (kind, rest) = symbol.strip_prefix("pragmata.")?.split_once('.')?;
    Some((serde_json::from_value(kind.into()).ok()?, rest.split_once(' ')?.0.parse().ok()?))
}

pub fn kind_of(symbol: &str) -> Option<Kind> {
    Some(parse(symbol)?.0)
}

/// The JSON in the name of a marker. LLVM may have put a number after it.
pub fn fields_of<T: DeserializeOwned>(symbol: &str) -> Option<T> {
    serde_json::Deserializer::from_str(symbol.split_once(' ')?.1).into_iter().next()?.ok()
}

/// The directives that the marker named `symbol` stands for.
pub fn sources_in(symbol: &str) -> Vec<Source> {
    match fields_of::<Iteration>(symbol) {
        Some(iteration) => iteration.directives.into_iter().map(|each| each.source).collect(),
        None => Vec::from_iter(fields_of(symbol)),
    }
}

fn symbol_of(call: Op<'_>) -> Option<&str> {
    call.dyn_cast::<llvm::CallOp>()?.attribute("callee")?.as_symbol()
}

impl<'c> Marker<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        parse(symbol_of(op)?).map(|(kind, id)| Self { op, kind, id })
    }

    pub fn all_in(scope: Op<'c>) -> Vec<Self> {
        scope.visit().filter_map(Self::of).collect()
    }

    pub fn find_all(scope: Op<'c>, kind: Kind) -> Vec<Self> {
        scope.visit().filter_map(Self::of).filter(|marker| marker.kind == kind).collect()
    }

    pub fn fields<T: DeserializeOwned>(self) -> T {
        symbol_of(self.op).and_then(fields_of).expect("the plugin writes what the raiser reads")
    }

    /// `directive`, which it holds. In a fallback it has no text, and so no row.
    pub fn reported(self, mut directive: Directive) -> Directive {
        if self.op.has_attribute(FALLBACK) {
            directive.source.text.clear();
        }
        directive
    }

    /// The OpenACC directive that an `Iteration` holds.
    pub fn loop_directive(self) -> Option<Directive> {
        let mut all = self.fields::<Iteration>().directives.into_iter();
        all.find(|each| each.name == "loop").map(|found| self.reported(found))
    }

    /// The marker that begins its region.
    pub fn begin(self) -> Option<Self> {
        let begins = |it: &Self| {
            it.id == self.id && matches!(it.kind, Kind::Construct | Kind::Loop | Kind::Plain)
        };
        successors(Some(self.op), |op| op.parent()).take_while(|op| !op.is(func::FuncOp)).find_map(
            |op| {
                let ahead = op.block().ops().into_iter().take_while(|other| *other != op);
                ahead.filter_map(Self::of).filter(begins).last()
            },
        )
    }

    /// The operations of the region that it begins.
    pub fn region(self) -> Vec<Op<'c>> {
        let is_end = |it: Self| it.kind == Kind::End && it.id == self.id;
        let rest = successors(self.op.next(), |op| op.next());
        rest.take_while(|op| op.next().is_some() && !Self::of(*op).is_some_and(is_end)).collect()
    }

    /// The loop whose body an `Iteration` starts. There is none if the body never runs twice.
    pub fn own_loop(self) -> Option<Loop<'c>> {
        let begin = self.begin()?;
        Loop::around(self.op).filter(|around| !around.op.contains(begin.op))
    }

    /// The `Iteration` of `the_loop`, unless that stands in a branch.
    pub fn of_loop(the_loop: Op<'c>) -> Option<Self> {
        let statements = the_loop.blocks().into_iter().flat_map(Block::ops);
        statements.filter_map(Self::of).find(|it| {
            it.kind == Kind::Iteration && it.own_loop().is_some_and(|own| own.op == the_loop)
        })
    }

    /// The compute construct whose region holds `op`, as long as that has markers.
    pub fn construct_around(op: Op<'c>) -> Option<Self> {
        let mut around =
            successors(Some(op), |op| op.parent()).take_while(|op| !op.is(func::FuncOp));
        around.find_map(|inner| {
            let markers = inner.block().ops().into_iter().filter_map(Self::of);
            markers.filter(|it| it.kind == Kind::Construct).find(|it| it.region().contains(&inner))
        })
    }
}
