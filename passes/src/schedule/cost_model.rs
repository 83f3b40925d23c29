//! Chooses schedules for a nest, from how its accesses move and what the processor has.

use pragmata_dialects::hint::{Factor, Hint, Lanes};
use pragmata_dialects::prelude::*;
use pragmata_targets::{Costs, Registers};

use super::tiling;
use crate::analysis::access_pattern::{AccessPattern, Stride, depends_on};
use crate::analysis::for_loop::For;
use crate::analysis::recurrence;

/// The bytes of second cache for each term that a block of sums gets in one go. The more terms, the less it
/// costs to load and store the block, and at this rate two packed panels still fit half the cache.
const BYTES_PER_TERM: i64 = 1024;

/// Past this many panels in a slab, it pays to interleave the rows that each of them is multiplied by.
/// The block then reads one stream through one register.
const MANY_PANELS: i64 = 32;

/// The terms of a long sum that share one step of the rows' addresses, where a block has many rows.
const UNROLLED_TERMS: u32 = 4;

/// The trips up to which a loop is best left for LLVM to unroll, and too few rows to pay for a pack.
const FEW_TRIPS: i64 = 4;

/// The rows or the columns up to which a matrix may be walked either way.
const FEW_LINES: i64 = 32;

const VECTORIZE: Hint = Hint::Vectorize(Lanes { width: None, scalable: false, predicate: false });

fn jam_by(count: i64) -> Hint {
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
}

pub struct Model<'a, 'c> {
    /// One within another.
    pub loops: &'a [For<'c>],
    pub patterns: Vec<AccessPattern<'c>>,
    pub registers: Option<Registers>,
    pub costs: &'a Costs,
}

impl Schedule<'_> {
    fn split(&mut self, part: Part, size: i64) -> [Part; 2] {
        self.splits.push((part.clone(), size));
        part.halves()
    }
}

impl<'c> Model<'_, 'c> {
    /// Best first. Whether they are legal is not asked here.
    pub fn schedules(&self) -> Vec<Schedule<'c>> {
        let Some(output) = self
            .patterns
            .iter()
            .filter(|pattern| pattern.access.writes)
            .max_by_key(|pattern| pattern.access.op.ancestors().count())
        else {
            return Vec::from_iter([self.along_rows(self.smoothest(0..self.loops.len()))]);
        };
        let (sums, free): (Vec<_>, Vec<_>) = (0..self.loops.len())
            .partition(|depth| self.stride(output, *depth) == Stride::Invariant);
        // A loop outside that merely repeats the rest stays where it is.
        let sums = Vec::from_iter(sums.into_iter().filter(|depth| {
            self.patterns.iter().any(|pattern| self.stride(pattern, *depth) != Stride::Invariant)
        }));
        let lanes = free
            .iter()
            .copied()
            .find(|depth| self.stride(output, *depth) == Stride::Unit)
            .or(free.last().copied());
        let best = match lanes {
            Some(lanes) if !sums.is_empty() && !self.is_rectangular() => {
                return vec![self.triangular(lanes), self.along_rows(self.loops.len() - 1)];
            }
            Some(lanes) if self.is_read_once(&sums, &free, lanes) => {
                let mut schedule = self.along_rows(lanes);
                schedule
                    .clauses
                    .insert(0, (Part::whole(sums[sums.len() - 1]), jam_by(self.costs.chains / 2)));
                vec![Some(schedule)]
            }
            Some(lanes) if !sums.is_empty() => vec![
                self.in_registers(output, &sums, &free, lanes, true),
                self.in_registers(output, &sums, &free, lanes, false),
            ],
            // Scalar tiles do not pay for the bounds of a triangle.
            Some(lanes)
                if self.is_rectangular()
                    || self.patterns.iter().all(AccessPattern::has_dense_rows) =>
            {
                vec![self.in_tiles(lanes)]
            }
            _ => Vec::new(),
        };
        let plain = [self.smoothest(0..self.loops.len()), self.loops.len() - 1]
            .map(|depth| self.along_rows(depth));
        best.into_iter().flatten().chain(plain).collect()
    }

    fn stride(&self, pattern: &AccessPattern<'c>, depth: usize) -> Stride {
        pattern.stride(self.loops[depth].iv())
    }

    fn is_rectangular(&self) -> bool {
        let mut bounds = self.loops.iter().flat_map(|each| each.bounds());
        bounds.all(|bound| !self.loops.iter().any(|outer| depends_on(bound, outer.iv())))
    }

    /// Whether the sums go down the columns of an input that no other rows reuse, as in `y += Aᵀx`.
    /// A block in registers would then take one line from each row, where the cache streams whole rows.
    fn is_read_once(&self, sums: &[usize], free: &[usize], lanes: usize) -> bool {
        let goes_down = |pattern: &AccessPattern<'c>| {
            self.stride(pattern, lanes) == Stride::Unit
                && sums.iter().any(|sum| {
                    self.stride(pattern, *sum) == Stride::Strided && !self.is_short(*sum, FEW_LINES)
                })
        };
        free.iter().all(|depth| *depth == lanes || self.is_short(*depth, FEW_TRIPS))
            && !self.is_short(lanes, FEW_LINES)
            && self.patterns.iter().any(goes_down)
    }

    /// For sums in a nest whose bounds depend on its counters. Its blocks would have no fixed shape, and
    /// so could be neither kept in registers nor packed.
    fn triangular(&self, lanes: usize) -> Schedule<'c> {
        match self.patterns.iter().all(|pattern| self.stride(pattern, lanes) != Stride::Strided) {
            true => self.along_rows(lanes),
            false => self.jammed(lanes),
        }
    }

    /// The loop along which fewest accesses jump, and of such the innermost.
    fn smoothest(&self, depths: impl DoubleEndedIterator<Item = usize>) -> usize {
        let jumps = |depth: &usize| {
            self.patterns
                .iter()
                .filter(|pattern| self.stride(pattern, *depth) == Stride::Strided)
                .count()
        };
        let moves = |depth: &usize| {
            self.patterns.iter().any(|pattern| self.stride(pattern, *depth) != Stride::Invariant)
        };
        depths.rev().filter(moves).min_by_key(jumps).unwrap_or(self.loops.len() - 1)
    }

    /// The loops as written, apart from `taken`.
    fn others(&self, taken: &[usize]) -> Vec<Part> {
        (0..self.loops.len()).filter(|depth| !taken.contains(depth)).map(Part::whole).collect()
    }

    fn is_short(&self, depth: usize, length: i64) -> bool {
        self.loops[depth].constant_trips().is_some_and(|trips| trips <= length)
    }

    fn along_rows(&self, lanes: usize) -> Schedule<'c> {
        let clauses = Vec::from_iter(self.registers.map(|_| (Part::whole(lanes), VECTORIZE)));
        Schedule {
            order: [self.others(&[lanes]), vec![Part::whole(lanes)]].concat(),
            clauses,
            ..Schedule::default()
        }
    }

    /// For a nest with an access that goes across the rows of the output, as in a transposition.
    fn in_tiles(&self, lanes: usize) -> Option<Schedule<'c>> {
        let crossing =
            self.patterns.iter().find(|pattern| self.stride(pattern, lanes) == Stride::Strided)?;
        let rows =
            (0..self.loops.len()).find(|depth| self.stride(crossing, *depth) == Stride::Unit)?;
        let columns = self.loops[lanes].iv();
        let jam = tiling::rows_to_jam(&self.patterns, self.loops[rows].iv(), columns, self.costs);
        let [width, height] = tiling::tile(&self.patterns, columns, jam, self.costs);
        let mut schedule = Schedule::default();
        let ([down, row], [across, column]) =
            (schedule.split(Part::whole(rows), height), schedule.split(Part::whole(lanes), width));
        schedule.order =
            [self.others(&[rows, lanes]), vec![down, across, row.clone(), column.clone()]].concat();
        schedule.clauses = match jam {
            _ if self.registers.is_none() => Vec::new(),
            Some(count) => vec![(row, jam_by(count)), (column, VECTORIZE)],
            None if tiling::is_best_scalar(self.loops[0].op, columns) => {
                vec![(column, Hint::VectorizeOff)]
            }
            None => Vec::new(),
        };
        Some(schedule)
    }

    /// For a nest in which each output is a sum. A block of outputs stays in registers, with vectors
    /// along `lanes` and rows along a loop that reuses those vectors. What the vectors are loaded
    /// from is packed, in pieces that stay in a cache if they are `cut`.
    fn in_registers(
        &self,
        output: &AccessPattern<'c>,
        sums: &[usize],
        free: &[usize],
        lanes: usize,
        cut: bool,
    ) -> Option<Schedule<'c>> {
        let (innermost, mut schedule) = (self.loops[self.loops.len() - 1], Schedule::default());
        let inputs = self.patterns.iter().filter(|pattern| {
            innermost.op.contains(pattern.access.op) && pattern.access.base != output.access.base
        });
        let (vectors, scalars): (Vec<_>, Vec<_>) =
            inputs.partition(|pattern| self.stride(pattern, lanes) != Stride::Invariant);
        let shared = |depth: &usize| {
            vectors
                .iter()
                .filter(|pattern| self.stride(pattern, *depth) == Stride::Invariant)
                .count()
        };
        let rows = free
            .iter()
            .copied()
            .filter(|depth| *depth != lanes && !self.is_short(*depth, 1))
            .max_by_key(shared);
        let reuses = rows.is_some_and(|rows| shared(&rows) > 0);
        let Some(registers) = self.registers.filter(|_| {
            // Our vectors would reach the elements of any other row lane by lane.
            self.patterns.iter().all(AccessPattern::has_dense_rows)
                && (reuses
                    || vectors.iter().all(|pattern| self.stride(pattern, lanes) == Stride::Unit))
        }) else {
            return Some(self.jammed(lanes));
        };

        let (bytes, count) = (output.element_bytes(), i64::from(registers.count));
        let width = (i64::from(registers.bits) / 8 / bytes).max(2);
        let most = if count >= 32 { 4 } else { 2 };
        let parts = self.loops[lanes].constant_trips().map_or(most, |trips| {
            (1..=most)
                .min_by_key(|parts| {
                    (trips.max(1) as u64).div_ceil((parts * width) as u64) as i64 * (4 * parts + 1)
                })
                .unwrap_or(most)
        });
        // Each row needs a register for its address, too.
        let height = if reuses { ((count - parts - 2) / parts).min(8) } else { 8 / parts };
        let height =
            rows.and_then(|rows| self.loops[rows].constant_trips()).map_or(height, |trips| {
                (height / 2 + 1..=height)
                    .rev()
                    .find(|height| trips % height == 0)
                    .unwrap_or(height.min(trips.max(1)))
            });

        let is_plain = |pattern: &AccessPattern<'c>| {
            pattern.subscripts.iter().all(|expr| {
                expr.symbols().filter(|symbol| self.is_counter(*symbol)).count() <= 1
                    || pattern.subscripts.len() == 1
            })
        };
        let packed = Vec::from_iter(vectors.iter().filter(|pattern| {
            reuses
                && rows.is_some_and(|rows| self.stride(pattern, rows) == Stride::Invariant)
                && (is_plain(pattern) || self.stride(pattern, lanes) == Stride::Strided)
        }));
        let (mut outer, mut inner) = (
            self.others(&[sums, &[lanes], rows.as_slice()].concat()),
            Vec::from_iter(sums.iter().copied().map(Part::whole)),
        );
        let [mut panels, column] = schedule.split(Part::whole(lanes), parts * width);
        let blocks = rows.map(|rows| schedule.split(Part::whole(rows), height));
        let strips = blocks.iter().map(|[strip, _]| strip.clone());
        let mut unrolled = None;

        if let (&[sum], true, false) = (sums, cut, packed.is_empty()) {
            let most = self.costs.l2_cache / BYTES_PER_TERM;
            let depth = self.loops[sum].constant_trips().filter(|trips| *trips <= 3 * most / 2);
            let fitting = self.costs.panel_cache
                / 2
                / (depth.unwrap_or(most).max(1) * parts * width * bytes * packed.len() as i64);
            let slabs;
            [slabs, panels] = schedule.split(panels, fitting.max(1));
            outer.push(slabs);
            if depth.is_none() {
                let [layers, terms] = schedule.split(Part::whole(sum), most);
                outer.push(layers);
                unrolled = (count >= 32).then(|| terms.clone());
                inner = vec![terms];
            }
            schedule.packs.extend(
                packed
                    .iter()
                    .map(|pattern| (pattern.access.memory, outer[outer.len() - 1].clone())),
            );
            let is_much_read =
                fitting > MANY_PANELS && !self.is_short(lanes, MANY_PANELS * parts * width);
            let scattered = scalars.iter().filter(|pattern| match self.stride(pattern, sum) {
                Stride::Invariant => false,
                Stride::Unit => is_much_read && is_plain(pattern),
                Stride::Strided => true,
            });
            schedule
                .packs
                .extend(scattered.flat_map(|pattern| {
                    strips.clone().map(|strip| (pattern.access.memory, strip))
                }));
            outer.extend(strips.chain([panels]));
        } else if reuses {
            schedule
                .packs
                .extend(packed.iter().map(|pattern| (pattern.access.memory, panels.clone())));
            outer.extend([panels].into_iter().chain(strips));
        } else {
            outer.extend(strips.chain([panels]));
        }
        let row = blocks.map(|[_, row]| row);
        schedule.order = [outer, inner, Vec::from_iter(row.clone()), vec![column.clone()]].concat();
        let clauses = [
            row.map(|row| (row, Hint::Unroll(Factor::Full))),
            Some((column, VECTORIZE)),
            unrolled.map(|terms| (terms, Hint::Unroll(Factor::Count(UNROLLED_TERMS)))),
        ];
        schedule.clauses = clauses.into_iter().flatten().collect();
        Some(schedule)
    }

    /// Several sums at once, each along its own row, as in a product of a matrix and a vector.
    fn jammed(&self, rows: usize) -> Schedule<'c> {
        let last = self.loops.len() - 1;
        if self.is_short(last, FEW_TRIPS) {
            return Schedule::default();
        }
        let has_lanes = self.registers.is_some()
            && recurrence::first_strict(self.loops[last].as_loop()).is_none();
        let jam = (rows != last).then(|| {
            (
                Part::whole(rows),
                jam_by(if has_lanes { self.costs.chains / 2 } else { self.costs.chains }),
            )
        });
        Schedule {
            clauses: jam
                .into_iter()
                .chain(has_lanes.then(|| (Part::whole(last), VECTORIZE)))
                .collect(),
            ..Schedule::default()
        }
    }

    fn is_counter(&self, value: Value<'c>) -> bool {
        self.loops.iter().any(|each| each.iv() == value)
    }
}
