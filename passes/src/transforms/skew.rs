//! Loop skewing. It keeps the order of all iterations, so it is always legal.
//!
//! ```text
//! for i in 0..m                 for i in 0..m
//!   for j in 0..n        =>       for w in 2 * i..n + 2 * i
//!     S(i, j)                       S(i, w - 2 * i)
//! ```
//!
//! The iterations with one `w` are a *wavefront*. An interchange or a jam can then run them together.

use pragmata_dialects::prelude::*;

use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::rewrite::builder::Builder;
use crate::support::loop_attrs::LoopFlag;

/// Shifts `the_loop` by `factor` iterations for each iteration of the closest loop around it.
pub fn skew(the_loop: For<'_>, factor: i64) -> Verdict<()> {
    let outer = the_loop.ancestors().find_map(For::of).ok_or("no counted loop stands around it")?;
    let old = the_loop.normalize();
    let b = Builder::before(old.op);
    let index = b.context().index_type();
    let widen = |value| b.resize(value, index, !outer.is_unsigned());
    let [iv, first] = [outer.iv(), outer.lower_bound()].map(widen);
    let step = outer.step().constant().map_or_else(|| widen(outer.step()), |it| b.index(it));
    let shift = b.multiply(b.divide(b.subtract(iv, first), step), b.index(factor));
    let (new, inside) = old.open_like(b, old.bounds().map(|it| b.add(it, shift)), &old.init_args());
    old.move_into(inside, inside.subtract(new.iv(), shift), &new.iter_args());
    old.replace_with(&new.results());
    LoopFlag::IN_BLOCK.remove(new.op);
    Ok(())
}
