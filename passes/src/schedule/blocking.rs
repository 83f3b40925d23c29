//! Schedules for the rectangular nests that gain from blocking for the caches: [contractions](super::micro_kernel)
//! and transpositions. They follow from the strides of the accesses and the processor's costs.

use pragmata_dialects::hint::{Factor, Hint, Lanes};
use pragmata_dialects::prelude::*;
use pragmata_targets::{Costs, Registers};

use super::tiling;
use crate::analysis::access_pattern::Stride::{self, Invariant, Strided, Unit};
use crate::analysis::access_pattern::{AccessPattern, depends_on};
use crate::analysis::for_loop::For;
use crate::analysis::recurrence;

/// The trips up to which a loop is best left for LLVM to unroll, and too few rows to pay for a pack.
pub const FEW_TRIPS: i64 = 4;

/// The rows or the columns up to which a matrix may be traversed either way.
const FEW_LINES: i64 = 32;

pub const VECTORIZE: Hint =
    Hint::Vectorize(Lanes { width: None, scalable: false, predicate: false });

pub fn jam_by(count: i64) -> Hint {
    Hint::Jam(Factor::Count(count as u32))
}

/// A loop of the nest, or a part that splits have made of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Part {
    pub depth: usize,
    /// For each split, `o` for its outer loop or `i` for its inner one.
    pub path: String,
}

impl Part {
    pub fn whole(depth: usize) -> Self {
        Self { depth, path: String::new() }
    }

    /// The outer and the inner loop that a split makes of it.
    pub fn halves(&self) -> [Self; 2] {
        ['o', 'i'].map(|half| Self { depth: self.depth, path: format!("{}{half}", self.path) })
    }
}

/// The hints that a user could write, in the order in which they apply.
#[derive(Clone, Default)]
pub struct Schedule<'c> {
    pub splits: Vec<(Part, i64)>,
    pub order: Vec<Part>,
    pub packs: Vec<(Value<'c>, Part)>,
    pub clauses: Vec<(Part, Hint)>,
    /// Each gives trips for some depths. Unless the nest reaches those of one, it is faster as it is.
    pub least_trips: Vec<Vec<(usize, i64)>>,
    /// The depth of the rows that must repay a pack. If they are few, the nest is better scheduled as thin.
    pub packing_rows: Option<usize>,
}

pub struct Model<'a, 'c> {
    /// Outermost first. A *depth* is an index into this.
    pub loops: &'a [For<'c>],
    pub patterns: Vec<AccessPattern<'c>>,
    pub registers: Option<Registers>,
    pub costs: &'a Costs,
    /// The depth of a loop that counts as having one trip.
    pub thin: Option<usize>,
}

impl Schedule<'_> {
    pub fn split(&mut self, part: Part, size: i64) -> [Part; 2] {
        self.splits.push((part.clone(), size));
        part.halves()
    }
}

impl<'c> Model<'_, 'c> {
    /// Best first. Whether they are legal is not asked here.
    pub fn schedules(&self) -> Vec<Schedule<'c>> {
        let last = self.loops.len() - 1;
        let stores = self.patterns.iter().filter(|it| it.access.writes);
        let depth = |it: &&AccessPattern<'c>| it.access.op.ancestors().filter_map(For::of).count();
        let Some(output) = stores.max_by_key(depth) else { return Vec::new() };
        let (mut reductions, parallel): (Vec<_>, Vec<_>) =
            (0..=last).partition(|depth| self.stride(output, *depth) == Invariant);
        // A loop outside that merely repeats the rest stays where it is.
        reductions.retain(|depth| self.count(*depth, Invariant) < self.patterns.len());
        let contiguous = parallel.iter().find(|depth| self.stride(output, **depth) == Unit);
        match (contiguous.or(parallel.last()).copied(), reductions.last()) {
            (_, Some(_)) if !self.is_rectangular() => Vec::new(),
            (Some(columns), Some(inner)) if self.is_read_once(&reductions, &parallel, columns) => {
                let mut schedule = self.along_rows(columns);
                schedule.clauses.insert(0, (Part::whole(*inner), jam_by(self.costs.chains / 2)));
                vec![schedule]
            }
            (Some(columns), Some(_)) => {
                match self.micro_kernel(output, &reductions, &parallel, columns) {
                    Some(kernel) => {
                        [true, false].map(|it| self.register_blocked(&kernel, it)).into()
                    }
                    None => vec![self.jammed(columns)],
                }
            }
            // Scalar tiles do not pay for the bounds of a triangle.
            (Some(columns), None) if self.is_rectangular() || self.has_dense_rows() => {
                Vec::from_iter(self.tiled(columns))
            }
            _ => Vec::new(),
        }
    }

    pub fn stride(&self, pattern: &AccessPattern<'c>, depth: usize) -> Stride {
        pattern.stride(self.loops[depth].iv())
    }

    /// How many accesses have `stride` along a loop.
    fn count(&self, depth: usize, stride: Stride) -> usize {
        self.patterns.iter().filter(|it| self.stride(it, depth) == stride).count()
    }

    pub fn has_dense_rows(&self) -> bool {
        self.patterns.iter().all(AccessPattern::has_dense_rows)
    }

    fn is_rectangular(&self) -> bool {
        let mut bounds = self.loops.iter().flat_map(|each| each.bounds());
        bounds.all(|bound| !self.loops.iter().any(|outer| depends_on(bound, outer.iv())))
    }

    pub fn is_short(&self, depth: usize, length: i64) -> bool {
        self.thin == Some(depth)
            || self.loops[depth].constant_trips().is_some_and(|trips| trips <= length)
    }

    /// Whether it reduces down the columns of an input that no other rows reuse, as in `y += Aᵀx`.
    /// A register block would then take one line from each row, where the cache streams whole rows.
    fn is_read_once(&self, reductions: &[usize], parallel: &[usize], columns: usize) -> bool {
        let goes_down = |it: &AccessPattern<'c>| {
            let crosses =
                |at: &usize| self.stride(it, *at) == Strided && !self.is_short(*at, FEW_LINES);
            self.stride(it, columns) == Unit && reductions.iter().any(crosses)
        };
        parallel.iter().all(|depth| *depth == columns || self.is_short(*depth, FEW_TRIPS))
            && !self.is_short(columns, FEW_LINES)
            && self.patterns.iter().any(goes_down)
    }

    /// The loops as written, apart from `taken`.
    pub fn others(&self, taken: &[usize]) -> Vec<Part> {
        (0..self.loops.len()).filter(|depth| !taken.contains(depth)).map(Part::whole).collect()
    }

    /// Makes `columns` the innermost loop, and vectorizes it.
    fn along_rows(&self, columns: usize) -> Schedule<'c> {
        let clauses = Vec::from_iter(self.registers.map(|_| (Part::whole(columns), VECTORIZE)));
        let order = [self.others(&[columns]), vec![Part::whole(columns)]].concat();
        Schedule { order, clauses, ..Schedule::default() }
    }

    /// Several reductions at once, each along its own row, as in a matrix-vector product.
    fn jammed(&self, rows: usize) -> Schedule<'c> {
        let (last, mut schedule) = (self.loops.len() - 1, Schedule::default());
        if !self.is_short(last, FEW_TRIPS) {
            let is_vector = self.registers.is_some()
                && recurrence::strict_fp_op(self.loops[last].as_loop()).is_none();
            let count = if is_vector { self.costs.chains / 2 } else { self.costs.chains };
            schedule.clauses.extend((rows != last).then(|| (Part::whole(rows), jam_by(count))));
            schedule.clauses.extend(is_vector.then(|| (Part::whole(last), VECTORIZE)));
        }
        schedule
    }

    /// For a nest with an access that goes across the rows of the output, as in a transposition.
    fn tiled(&self, columns: usize) -> Option<Schedule<'c>> {
        let crossing = self.patterns.iter().find(|it| self.stride(it, columns) == Strided)?;
        let rows = (0..self.loops.len()).find(|depth| self.stride(crossing, *depth) == Unit)?;
        let (iv, mut schedule) = (self.loops[columns].iv(), Schedule::default());
        let jam = tiling::rows_to_jam(&self.patterns, self.loops[rows].iv(), iv, self.costs);
        let [width, height] = tiling::tile(&self.patterns, iv, jam, self.costs);
        // A jammed row has no loop left, so narrow vectors would make much code of it.
        let is_narrow = jam.is_some() && self.registers.is_some_and(|it| it.bits < 256);
        let width = if is_narrow { width / 4 } else { width };
        let [down, row] = schedule.split(Part::whole(rows), height);
        let [across, column] = schedule.split(Part::whole(columns), width);
        schedule.order = self.others(&[rows, columns]);
        schedule.order.extend([down, across, row.clone(), column.clone()]);
        schedule.clauses = match jam {
            _ if self.registers.is_none() => Vec::new(),
            Some(count) => vec![(row, jam_by(count)), (column, VECTORIZE)],
            None if tiling::is_best_scalar(self.loops[0].op, iv) => {
                vec![(column, Hint::VectorizeOff)]
            }
            None => Vec::new(),
        };
        Some(schedule)
    }
}
