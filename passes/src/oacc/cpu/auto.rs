//! Whether the iterations of an `auto` loop may run in parallel.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::ir::{Op, Value};

use crate::address::are_apart;
use crate::analysis::dependence::{Obstacle, prove_independent};
use crate::analysis::loops::Loop;
use crate::analysis::reduction;
use crate::builder::Builder;
use crate::report::line_of;
use crate::rewrite::add_clause;

/// The most pairs of arrays whose overlap is tested at run time.
const MAX_DOUBTS: usize = 64;

/// The pairs of arrays that must not overlap, or else why the loop must keep its order.
pub type Proof<'c> = Result<Vec<[Value<'c>; 2]>, String>;

pub fn prove(the_loop: Loop<'_>) -> Proof<'_> {
    if the_loop.carried().iter().any(|carried| reduction::of_carried(the_loop, carried).is_none()) {
        return Err("it carries a value that is no reduction".to_owned());
    }
    let at = |op: Op| line_of(op.location());
    match prove_independent(the_loop) {
        Ok(doubts) if doubts.len() <= MAX_DOUBTS => Ok(doubts),
        Ok(_) => Err("too many of its arrays may overlap; llvm.noalias would say that they do not"
            .to_owned()),
        Err(Obstacle::UnknownEffects(op)) => {
            Err(format!("{}{} may touch anything", op.name(), at(op)))
        }
        Err(Obstacle::Conflict { write, other }) if write == other => {
            Err(format!("two iterations may write one element{}", at(write)))
        }
        Err(Obstacle::Conflict { write, other }) => {
            Err(format!("what one iteration writes{}, another may touch{}", at(write), at(other)))
        }
    }
}

/// Gives `nest` an `if` that holds when no pair of `doubts` overlaps.
pub fn guard<'c>(nest: Op<'c>, doubts: &[[Value<'c>; 2]]) {
    let place = Builder::before(nest);
    let tests = doubts.iter().map(|pair| are_apart(place, *pair));
    if let Some(all) = tests.reduce(|one, other| place.binary("arith.andi", one, other)) {
        add_clause(nest, Clause::new("if").with(None, Term::Value(all)));
    }
}
