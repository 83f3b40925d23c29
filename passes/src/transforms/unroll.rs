//! Unrolling. It keeps the order of all iterations, so only the limits on growth refuse it.
//!
//! ```text
//! for i in 0..n            for o in 0..n / 2 { S(2 * o); S(2 * o + 1) }
//!   S(i)            =>     for i in n / 2 * 2..n { S(i) }                  {loop.remainder}
//! ```

use pragmata_targets::MAX_TRIPS;

use super::utils::nest::Nest;
use super::utils::replicate::Replication;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::rewrite::builder::Builder;

/// Without a `count`, it unrolls fully and leaves no loop. Returns the number of copies.
pub fn unroll<'c>(nest: &mut Nest<'c>, the_loop: For<'c>, count: Option<i64>) -> Verdict<i64> {
    let copies = count.or(the_loop.constant_trips().filter(|trips| *trips <= MAX_TRIPS));
    let copies = copies
        .ok_or(format!("the trip count is not a constant, or is above the limit of {MAX_TRIPS}"))?;
    let (the_loop, plan) = (the_loop.normalize(), Replication::default());
    nest.grow(the_loop.op, copies)?;
    if count.is_some() {
        plan.strip_mine(the_loop, copies);
    } else {
        let (b, first) = (Builder::before(the_loop.op), the_loop.lower_bound());
        the_loop.replace_with(&plan.iterate(b, the_loop, first, &the_loop.init_args(), copies));
    }
    Ok(copies)
}
