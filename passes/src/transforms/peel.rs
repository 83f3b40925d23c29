//! Alignment peeling: a few scalar iterations run first, so that vector stores do not straddle cache
//! lines. In a stencil, most of the loads then do not either.
//!
//! ```text
//! for i in 0..n              k = the iterations until &a[k] is aligned, or 0 if n is small
//!   a[i] = ...        =>     for i in 0..k { a[i] = ... }
//!                            for i in k..n { a[i] = ... }
//! ```

use super::utils::row_store::RowStore;
use crate::analysis::legality::Verdict;
use crate::rewrite::builder::Builder;

/// Aligns the stores of `row` to `bytes`.
pub fn peel(row: &RowStore<'_>, bytes: i64) -> Verdict<()> {
    if !row.the_loop.results().is_empty() {
        return Err("the grouping of its reduction would come to depend on an address".to_owned());
    }
    let [gap, is_long] = row.misalignment(bytes);
    let b = Builder::before(row.the_loop.op);
    row.peel_bytes(row.the_loop, b.select(is_long, gap, b.index(0)));
    Ok(())
}
