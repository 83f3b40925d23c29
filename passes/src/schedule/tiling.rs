//! Chooses tile sizes, for `auto` and for OpenACC's `tile(*, *)`.

use pragmata_dialects::prelude::*;
use pragmata_targets::Costs;

use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::calls::is_call;

fn goes_across<'c>(patterns: &[AccessPattern<'c>], iv: Value<'c>) -> bool {
    patterns.iter().any(|pattern| pattern.stride(iv) == Stride::Strided)
}

/// Whether a loop goes across rows and computes so little that gathers would cost more than vectors save.
pub fn is_best_scalar<'c>(scope: Op<'c>, iv: Value<'c>) -> bool {
    let computes = |op: &Op| {
        op.dialect() == "math"
            || is_call(*op)
            || op.dialect() == "arith" && op.result(0).ty().is_float() && !op.is_constant()
    };
    goes_across(&AccessPattern::all_in(scope), iv)
        && scope.walk().iter().filter(|op| computes(op)).count() <= 2
}

/// How many `rows` to jam, if the loop over `columns` writes along rows and loads across them. Those
/// loads then take whole cache lines, which are then transposed in registers.
pub fn rows_to_jam<'c>(
    patterns: &[AccessPattern<'c>],
    rows: Value<'c>,
    columns: Value<'c>,
    costs: &Costs,
) -> Option<i64> {
    let mut crossing = patterns.iter().filter(|pattern| pattern.stride(columns) == Stride::Strided);
    let bytes =
        crossing.clone().map(AccessPattern::element_bytes).min().filter(|bytes| *bytes >= 4)?;
    let is_transposed = |pattern: &AccessPattern<'c>| {
        !pattern.access.writes && pattern.stride(rows) == Stride::Unit
    };
    (crossing.all(is_transposed) && patterns.iter().all(AccessPattern::has_dense_rows))
        .then_some(costs.cache_line / bytes)
}

/// The size of a tile along the `innermost` loop, and along the others. Where an access goes across
/// the rows, each row of the tile keeps a cache line of it in use. `jammed` rows use such a line up
/// at once, so their tile is wide and low, which leaves few streams of stores.
pub fn tile<'c>(
    patterns: &[AccessPattern<'c>],
    innermost: Value<'c>,
    jammed: Option<i64>,
    costs: &Costs,
) -> [i64; 2] {
    if let Some(rows) = jammed {
        // A row of such a tile has no loop left, so a large body gets a short one.
        let pairs = (patterns.len() / 2).clamp(1, 4).next_power_of_two() as i64;
        return [costs.jammed_tile_columns / pairs, 4 * rows];
    }
    if !patterns.iter().all(AccessPattern::has_dense_rows) {
        return [costs.strided_tile_columns, costs.tile_rows];
    }
    let bytes = patterns.iter().map(AccessPattern::element_bytes).max().unwrap_or(8);
    let row = costs.tile_row[usize::from(goes_across(patterns, innermost))];
    [(row / bytes).max(1), costs.tile_rows]
}
