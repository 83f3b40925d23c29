//! Decides which of a loop's clauses go to LLVM.
//!
//! LLVM runs its loop passes in a fixed order, whatever the metadata says. A list can be kept
//! only as far as it was written in that order.

use pragmata_dialects::hint::{Factor, Hint, Written};
use pragmata_dialects::prelude::*;

use crate::support::hint_stages::{MAX_COPIES, Stage};
use crate::support::report::line_of;

/// For each clause, the reason to refuse it, if there is one. `strict` is an operation on a
/// floating-point recurrence of the loop that may not be reordered.
pub fn refusals(clauses: &[Written<'_>], strict: Option<Op<'_>>) -> Vec<Option<String>> {
    let mut previous: Option<&Written> = None;
    let decide = |current| {
        let refusal = own_refusal(current, strict).or_else(|| order_refusal(previous?, current));
        if refusal.is_none() && Stage::of(current.hint).is_some() {
            previous = Some(current);
        }
        refusal
    };
    clauses.iter().map(decide).collect()
}

fn own_refusal(current: &Written<'_>, strict: Option<Op<'_>>) -> Option<String> {
    match current.hint {
        hint if hint == Hint::Auto || Stage::of(hint).is_some_and(|it| it < Stage::Vectorize) => {
            Some("it needs a loop with an induction variable".to_owned())
        }
        Hint::Unroll(Factor::Count(count)) if count > MAX_COPIES => {
            Some(format!("a body is copied at most {MAX_COPIES} times"))
        }
        hint if Stage::of(hint) == Some(Stage::Vectorize) => strict.map(|op| {
            format!(
                "it would reorder a floating-point reduction ({}{}) and so change the result; \
                 'reassociate' allows that for one whose partial results go unused, \
                 and so does fastmath<reassoc> on that operation",
                op.name(),
                line_of(op.location())
            )
        }),
        _ => None,
    }
}

fn order_refusal(previous: &Written<'_>, current: &Written<'_>) -> Option<String> {
    let (stage, earlier) = (Stage::of(current.hint)?, &previous.clause);
    if previous.hint == Hint::Unroll(Factor::Full) {
        Some(format!("no loop is left after '{earlier}'; write it before that"))
    } else if Some(stage) < Stage::of(previous.hint) {
        Some(format!("LLVM cannot do it after '{earlier}'; write it before that"))
    } else {
        None
    }
}
