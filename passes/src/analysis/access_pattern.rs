//! How the accesses of a nest move through memory as each of its loops goes on.

use melior::ir::TypeLike;
use pragmata_dialects::ir::{Op, TypeExt, Value};

use super::accesses::{Touch, is_local, of_element};
use super::affine::Linear;
use super::calls::is_call;
use crate::support::layout::{byte_size, fixed_layout};

/// The bytes of a row of a tile: where all accesses go along the rows, and where one goes across.
const LONG_ROW: i64 = 2048;
const SHORT_ROW: i64 = 256;

pub const LINE_BYTES: i64 = 64;

/// The rows of a tile.
const ROWS: i64 = 32;

/// The elements in a row of a tile whose rows are jammed.
const JAMMED_ROW: i64 = 128;

/// The elements in a row of a tile where the strides are not known. Its lines fit a second cache, and
/// a shorter one can lose to the plain loops.
const STRIDED_ROW: i64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Motion {
    Stays,
    /// To the next element.
    Steps,
    Jumps,
}

/// An access whose subscripts are known.
#[derive(Clone)]
pub struct Walk<'c> {
    pub touch: Touch<'c>,
    pub place: Vec<Linear<'c>>,
}

impl<'c> Walk<'c> {
    /// Those within `scope`, apart from its own variables'.
    pub fn all_in(scope: Op<'c>) -> Vec<Self> {
        let touches = scope
            .walk()
            .into_iter()
            .filter_map(of_element)
            .filter(|touch| !is_local(touch.root(), scope));
        touches.filter_map(|touch| Some(Self { place: touch.place()?, touch })).collect()
    }

    pub fn motion(&self, counter: Value<'c>) -> Motion {
        let along = |(axis, form): (usize, &Linear<'c>)| match form.coefficient(counter).abs() {
            _ if form.atoms().any(|atom| atom != counter && is_made_of(atom, counter, 8)) => {
                Motion::Jumps
            }
            0 => Motion::Stays,
            1 if axis == 0 => Motion::Steps,
            _ => Motion::Jumps,
        };
        self.place.iter().rev().enumerate().map(along).max().unwrap_or(Motion::Stays)
    }

    /// Whether neighbours along the last axis are known to be neighbours in memory.
    pub fn has_dense_rows(&self) -> bool {
        let ty = self.touch.base.ty();
        !ty.is_strided() || fixed_layout(ty)[2].last().is_none_or(|stride| *stride == 1)
    }

    pub fn element_bytes(&self) -> i64 {
        byte_size(self.touch.base.ty().element_or_self()).unwrap_or(8)
    }
}

pub fn is_made_of<'c>(value: Value<'c>, counter: Value<'c>, depth: u32) -> bool {
    let operands = value
        .definition()
        .filter(|_| depth > 0 && value.is_within(counter.block().owner()))
        .map(Op::operands);
    value == counter
        || operands.is_some_and(|all| {
            all.into_iter().any(|operand| is_made_of(operand, counter, depth - 1))
        })
}

pub fn goes_across<'c>(walks: &[Walk<'c>], counter: Value<'c>) -> bool {
    walks.iter().any(|walk| walk.motion(counter) == Motion::Jumps)
}

/// Whether a loop goes across rows and computes so little that gathers would cost more than vectors save.
pub fn is_best_scalar<'c>(scope: Op<'c>, counter: Value<'c>) -> bool {
    let computes = |op: &Op| {
        op.dialect() == "math"
            || is_call(*op)
            || op.dialect() == "arith" && op.result(0).ty().is_float() && !op.is_constant()
    };
    goes_across(&Walk::all_in(scope), counter)
        && scope.walk().iter().filter(|op| computes(op)).count() <= 2
}

/// How many `rows` to jam, if the loop over `columns` writes along rows and loads across them. Those
/// loads then take whole cache lines, which vectors can turn over.
pub fn rows_to_jam<'c>(walks: &[Walk<'c>], rows: Value<'c>, columns: Value<'c>) -> Option<i64> {
    let mut crossing = walks.iter().filter(|walk| walk.motion(columns) == Motion::Jumps);
    let bytes = crossing.clone().map(Walk::element_bytes).min().filter(|bytes| *bytes >= 4)?;
    let is_turned = |walk: &Walk<'c>| !walk.touch.writes && walk.motion(rows) == Motion::Steps;
    (crossing.all(is_turned) && walks.iter().all(Walk::has_dense_rows))
        .then_some(LINE_BYTES / bytes)
}

/// The size of a tile along the `innermost` loop, and along the others. Where an access goes across
/// the rows, each row of the tile keeps a cache line of it in use. `jammed` rows use such a line up
/// at once, so their tile is wide and low, which leaves few streams of stores.
pub fn tile<'c>(walks: &[Walk<'c>], innermost: Value<'c>, jammed: Option<i64>) -> [i64; 2] {
    if let Some(rows) = jammed {
        return [JAMMED_ROW, 4 * rows];
    }
    if !walks.iter().all(Walk::has_dense_rows) {
        return [STRIDED_ROW, ROWS];
    }
    let bytes = walks.iter().map(Walk::element_bytes).max().unwrap_or(8);
    [(if goes_across(walks, innermost) { SHORT_ROW } else { LONG_ROW } / bytes).max(1), ROWS]
}
