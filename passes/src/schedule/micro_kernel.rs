//! Blocks a contraction for the registers, and then for the caches.

use std::collections::HashSet;

use pragmata_dialects::hint::{Factor, Hint};
use pragmata_dialects::prelude::*;

use super::blocking::{FEW_TRIPS, Model, Part, Schedule, VECTORIZE};
use crate::analysis::access_pattern::AccessPattern;
use crate::analysis::access_pattern::Stride::{Invariant, Strided, Unit};
use crate::analysis::dataflow::is_invariant;
use crate::transforms::pack::scaling_of;

/// The bytes of L2 cache for each reduction step of one micro-kernel. The more steps, the less its
/// loads and stores of the block matter, and at this rate two packed panels fit half the cache.
const BYTES_PER_STEP: i64 = 1024;

/// Past this many panels in a cache block, it pays to pack the broadcast inputs too. The
/// micro-kernel then reads them as one stream through one register.
const MANY_PANELS: i64 = 32;

/// The reduction steps that share one update of the rows' addresses, in a tall register block.
const UNROLLED_STEPS: u32 = 4;

/// The most rows of a register block.
pub const MAX_HEIGHT: i64 = 8;

/// The fewest rows that pay for a pack, where their number is known only at run time.
pub const MIN_PACKING_ROWS: i64 = 4;

/// The fewest columns for which a register block pays, provided that it has so many steps to make up for its
/// masked stores.
const NARROW_BLOCK: [i64; 2] = [3, 32];

/// The innermost loops of a contraction such as a matrix product. They keep a *register block* of
/// outputs in vectors throughout the reduction. A *panel* is what one block reads of a vector input.
pub struct MicroKernel<'a, 'c> {
    reductions: &'a [usize],
    /// The loops along which the output moves.
    parallel: &'a [usize],
    /// The loop that is vectorized.
    columns: usize,
    /// The loop that is unrolled.
    rows: Option<usize>,
    /// Whether the rows share the load of some vector input.
    has_reuse: bool,
    /// The vector inputs whose panels are packed.
    packed: Vec<&'a AccessPattern<'c>>,
    /// The inputs that are broadcast to all lanes.
    scalars: Vec<&'a AccessPattern<'c>>,
    /// The rows and the columns of the register block.
    size: [i64; 2],
    element_bytes: i64,
}

impl<'c> Model<'_, 'c> {
    /// Takes as rows the loop that reuses most vector loads. `None` if vectors would not pay.
    pub fn micro_kernel<'a>(
        &'a self,
        output: &AccessPattern<'c>,
        reductions: &'a [usize],
        parallel: &'a [usize],
        columns: usize,
    ) -> Option<MicroKernel<'a, 'c>> {
        // Without dense rows, each vector would be gathered lane by lane.
        let registers = self.registers.filter(|_| self.has_dense_rows())?;
        let innermost = self.loops[self.loops.len() - 1];
        let inputs = self.patterns.iter().filter(|it| it.access.base != output.access.base);
        let (vectors, scalars): (Vec<_>, Vec<_>) = inputs
            .filter(|it| innermost.contains(it.access.op))
            .partition(|it| self.stride(it, columns) != Invariant);
        let shared = |rows| vectors.iter().filter(move |it| self.stride(it, rows) == Invariant);
        let others = parallel.iter().copied().filter(|it| *it != columns && !self.is_short(*it, 1));
        let rows = others.max_by_key(|rows| shared(*rows).count());
        let mut packed = Vec::from_iter(rows.into_iter().flat_map(shared).copied());
        let has_reuse = !packed.is_empty();
        // A pooling takes every second element of a row, which shuffles pick from whole vectors.
        let is_dense = |it: &&AccessPattern<'c>| {
            let step = it.step_along_row(self.loops[columns].iv());
            self.stride(it, columns) == Unit
                || step.is_some_and(|step| step <= self.costs.max_dense_stride)
                    && reductions.iter().all(|at| self.is_short(*at, FEW_TRIPS))
        };
        (has_reuse || vectors.iter().all(is_dense)).then_some(())?;
        packed.retain(|it| self.is_separable(it) || self.stride(it, columns) == Strided);

        let element_bytes = output.element_bytes();
        let width = (i64::from(registers.bits) / 8 / element_bytes).max(2);
        let interleave = self.interleave_count(columns, width);
        // A matrix whose rows are no longer than those of the block is a panel as it is.
        let row_of = |it: &AccessPattern<'c>| *it.access.base.ty().shape()?.last()?;
        let is_panel = |it: &AccessPattern<'c>| {
            self.stride(it, columns) == Unit
                && row_of(it).is_some_and(|it| it <= interleave * width)
        };
        packed.retain(|it| reductions.len() == 1 || !is_panel(it));
        let size = [self.block_height(rows, interleave, has_reuse), interleave * width];
        Some(MicroKernel {
            reductions,
            parallel,
            columns,
            rows,
            has_reuse,
            packed,
            scalars,
            size,
            element_bytes,
        })
    }

    fn register_count(&self) -> i64 {
        self.registers.map_or(0, |registers| registers.count.into())
    }

    /// The vectors in a row of the register block: as many as cover `columns` at the least cost.
    fn interleave_count(&self, columns: usize, width: i64) -> i64 {
        let max = if self.register_count() >= 32 { 4 } else { 2 };
        let Some(trips) = self.loops[columns].constant_trips() else { return max };
        // A third vector costs rows, which pays only if it saves a second panel.
        let max = if trips <= 3 * width { max.max(3) } else { max };
        let blocks = |count: i64| (trips.max(1) as u64).div_ceil((count * width) as u64) as i64;
        (1..=max).min_by_key(|count| blocks(*count) * (4 * count + 1)).unwrap_or(max)
    }

    /// The rows of the register block: what fits the registers, or fewer if `rows` then takes less time.
    fn block_height(&self, rows: Option<usize>, interleave: i64, has_reuse: bool) -> i64 {
        // Each row needs a register for its address, too.
        let free = self.register_count() - interleave - 2 - self.invariant_floats();
        // LLVM may load the broadcasts of all rows first, where each is used only once.
        let fitting = (free / interleave).min(self.register_count() / 2 - 1).clamp(1, MAX_HEIGHT);
        let max = if has_reuse { fitting } else { 8 / interleave };
        let Some(trips) = rows.and_then(|it| self.loops[it].constant_trips()) else { return max };
        // A block with fewer sums than the processor has chains waits for them.
        let time = |rows: i64| (rows * interleave).max(self.costs.chains * rows.signum());
        let total = |height: &i64| trips / height * time(*height) + time(trips % height);
        let best = (max / 2 + 1..=max).rev().min_by_key(|it| (total(it), trips % it != 0));
        best.unwrap_or(max).min(trips.max(1))
    }

    /// The multiplication that a pack of this input takes over.
    fn scaling(&self, input: &AccessPattern<'c>) -> Option<Op<'c>> {
        scaling_of(input.access.op, self.loops[0].op)
    }

    /// How many other factors the innermost loop keeps in registers.
    fn invariant_floats(&self) -> i64 {
        let innermost = self.loops[self.loops.len() - 1];
        let packed = Vec::from_iter(self.patterns.iter().filter_map(|it| self.scaling(it)));
        let operands = innermost
            .visit()
            .skip(1)
            .filter(|op| !packed.contains(op))
            .flat_map(Op::operands)
            .filter(|it| it.ty().is_float());
        let is_factor = |it: &Value<'c>| is_invariant(*it, self.loops[0].op);
        HashSet::<_>::from_iter(operands.filter(is_factor)).len() as i64
    }

    /// Whether no subscript mixes induction variables, as a convolution's do, or the memref is flat.
    fn is_separable(&self, pattern: &AccessPattern<'c>) -> bool {
        let is_iv = |value: &Value<'c>| self.loops.iter().any(|each| each.iv() == *value);
        pattern.subscripts.len() == 1
            || pattern.subscripts.iter().all(|expr| expr.symbols().filter(is_iv).count() <= 1)
    }

    fn least_trips(&self, kernel: &MicroKernel<'_, 'c>) -> Vec<Vec<(usize, i64)>> {
        let ([narrow, steps], columns) = (NARROW_BLOCK, kernel.columns);
        let long = kernel.reductions.iter().find(|it| !self.is_short(**it, steps - 1));
        let masked = long.map(|it| vec![(columns, narrow), (*it, steps)]);
        let all = [vec![(columns, kernel.size[1] / 2)]].into_iter().chain(masked);
        all.filter(|_| kernel.has_reuse).collect()
    }

    /// Builds the nest around a micro-kernel. A *strip* is the rows of one register block.
    pub fn register_blocked(&self, kernel: &MicroKernel<'_, 'c>, for_caches: bool) -> Schedule<'c> {
        let &MicroKernel { reductions, columns, rows, size: [height, width], .. } = kernel;
        let others = self.others(&[reductions, &[columns], rows.as_slice()].concat());
        // Loops that leave the panels as they are, as one over the rows of an image does, share their pack.
        let shares_pack = |part: &&Part| {
            let is_fixed = |it: &&AccessPattern<'c>| self.stride(it, part.depth) == Invariant;
            for_caches
                && kernel.parallel.contains(&part.depth)
                && !kernel.packed.is_empty()
                && kernel.packed.iter().all(is_fixed)
        };
        let outside = others.len() - others.iter().rev().take_while(shares_pack).count();
        let (order, sharing) = (others[..outside].to_vec(), &others[outside..]);
        let packing_rows = rows.filter(|_| !kernel.packed.is_empty() && self.thin.is_none());
        let least_trips = self.least_trips(kernel);
        let mut schedule = Schedule { order, least_trips, packing_rows, ..Schedule::default() };
        let [panels, column] = schedule.split(Part::whole(columns), width);
        let (strips, row) = rows.map(|it| schedule.split(Part::whole(it), height).into()).unzip();
        schedule.clauses.extend(row.clone().map(|row| (row, Hint::Unroll(Factor::Full))));
        schedule.clauses.push((column.clone(), VECTORIZE));
        if for_caches && reductions.len() == 1 && !kernel.packed.is_empty() {
            self.block_for_caches(&mut schedule, kernel, panels, sharing, strips);
        } else {
            schedule
                .packs
                .extend(kernel.packed.iter().map(|it| (it.access.memory, panels.clone())));
            let (panels, strips) = (&[panels][..], strips.as_slice());
            schedule.order.extend(match kernel.has_reuse {
                true => [panels, sharing, strips].concat(),
                false => [strips, panels].concat(),
            });
            schedule.order.extend(reductions.iter().copied().map(Part::whole));
        }
        schedule.order.extend(row.into_iter().chain([column]));
        schedule
    }

    /// Adds the loops down to the reduction, split so that the packed panels stay in a cache.
    fn block_for_caches(
        &self,
        schedule: &mut Schedule<'c>,
        kernel: &MicroKernel<'_, 'c>,
        panels: Part,
        sharing: &[Part],
        strips: Option<Part>,
    ) {
        let (reduction, [_, width]) = (kernel.reductions[0], kernel.size);
        let max_steps = self.costs.l2_cache / BYTES_PER_STEP;
        let trips = self.loops[reduction].constant_trips().filter(|it| *it <= 3 * max_steps / 2);
        let step_bytes = width * kernel.element_bytes * kernel.packed.len() as i64;
        let fitting = self.costs.panel_cache / 2 / (trips.unwrap_or(max_steps).max(1) * step_bytes);
        let [mut block, panels] = schedule.split(panels, fitting.max(1));
        let mut steps = Part::whole(reduction);
        if trips.is_none() {
            schedule.order.push(block);
            [block, steps] = schedule.split(steps, max_steps);
            let unroll = (steps.clone(), Hint::Unroll(Factor::Count(UNROLLED_STEPS)));
            schedule.clauses.extend((self.register_count() >= 32).then_some(unroll));
        }
        schedule.packs.extend(kernel.packed.iter().map(|it| (it.access.memory, block.clone())));
        let is_hot = fitting > MANY_PANELS && !self.is_short(kernel.columns, MANY_PANELS * width);
        let scalars = kernel.scalars.iter().filter(|it| match self.stride(it, reduction) {
            Invariant => false,
            Unit => (is_hot || self.scaling(it).is_some()) && self.is_separable(it),
            Strided => true,
        });
        schedule.packs.extend(scalars.filter_map(|it| Some((it.access.memory, strips.clone()?))));
        schedule.order.extend([&[block], sharing, strips.as_slice(), &[panels, steps]].concat());
    }
}
