//! The loads and stores of lanes: of neighbouring elements, a few apart, or anywhere.

use pragmata_dialects::ops::view::OpSpec;
use pragmata_dialects::prelude::*;

use super::transpose::{Transpose, transpose};
use super::widen::{Mask, Parts, Vectorizer, blend, shuffle};
use crate::analysis::affine::AffineExpr;
use crate::rewrite::builder::{Builder, Draft, shaped_like};
use crate::rewrite::descriptor::{Descriptor, sizes_of};
use crate::support::layout::{DYNAMIC, byte_size, fixed_layout, is_vector_element};
use crate::support::loop_attrs::{IGNORES_INACTIVE, NONTEMPORAL};
use crate::transforms::utils::bounds::write_with;
use crate::transforms::utils::temporaries::array;

/// x86 gathers no elements of under four bytes, so under a mask LLVM gives each lane a branch. Past
/// this many lanes, a loop over them spares minutes of compiling.
const MAX_BRANCHES: i64 = 16;

/// Where the lanes of one part find their elements.
enum Spread<'c> {
    /// That many elements apart, from that of the first lane.
    Even(i64),
    /// That many elements from a common one.
    Scattered(Value<'c>),
}

impl<'c> Vectorizer<'_, 'c> {
    /// Gives a variable of the body a last dimension, with an element for each lane.
    pub fn variable(&mut self, b: Builder<'c>, op: Op<'c>) {
        let memory = op.result(0);
        let sizes =
            [self.scalars.get_all(&sizes_of(b, memory)), vec![b.index(self.lanes())]].concat();
        let element = Some(memory.ty().element_or_self())
            .filter(|element| is_vector_element(*element))
            .unwrap_or(b.context().int_type(8));
        self.scalars.set(memory, array(b, element, &sizes));
    }

    /// `None` if it must be done lane by lane.
    pub fn access(&mut self, b: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) -> Option<()> {
        let access = LoadOrStoreOp::unmasked(op)?;
        let (memory, is_private) =
            (self.scalars.get(access.memory()), self.divergence.is_private(access.memory()));
        let element = memory.ty().element_or_self();
        let is_dense = memory.ty().is_strided() && fixed_layout(memory.ty())[2].last() == Some(&1);
        (is_dense && is_vector_element(element)).then_some(())?;

        let (ty, mut loaded) = (self.vector(element), Vec::new());
        let convert = |opcode: Opcode, value: Value<'c>, ty: Type<'c>| {
            if value.ty() == ty { value } else { b.op(opcode).operands(&[value]).value(ty) }
        };
        let stored = access.writes().then(|| self.get(b, access.value()));
        let parts = self.locate(b, memory, &access.indices(), is_private);
        let is_branchy = mask.is_some()
            && !matches!(parts[0].1, Spread::Even(1))
            && byte_size(element) < Some(4)
            && self.width > MAX_BRANCHES;
        (is_private || !is_branchy).then_some(())?;
        for (part, (indices, spread)) in parts.into_iter().enumerate() {
            let site = Site { builder: b, memory, indices, ty, mask: mask.map(|mask| mask[part]) };
            let whole = Site { mask: None, ..site.clone() };
            match (stored.as_ref().map(|parts| convert(arith::ExtUIOp, parts[part], ty)), spread) {
                // Nobody else sees a lane's own variable, and LLVM makes no registers of masked accesses.
                (None, Spread::Even(_)) if is_private => loaded.push(whole.load(ty)),
                (Some(value), Spread::Even(_)) if is_private => whole.store(
                    blend(
                        b,
                        site.mask.as_ref().map(std::slice::from_ref),
                        &[value],
                        &[whole.load(ty)],
                    )[0],
                ),
                (None, Spread::Even(1)) => loaded.push(site.load(ty)),
                (Some(value), Spread::Even(1))
                    if mask.is_none() && op.has_attribute(NONTEMPORAL) =>
                {
                    site.store_nontemporal(value, self.costs.cache_line)
                }
                (Some(value), Spread::Even(1)) => {
                    if mask.is_none()
                        && byte_size(ty) == Some(self.costs.cache_line)
                        && self.is_paced_by_caches()
                    {
                        site.prefetch_ahead(self.costs.store_prefetch_distance);
                    }
                    site.store(value)
                }
                (None, Spread::Even(stride))
                    if mask.is_none()
                        && (1..=self.costs.max_dense_stride).contains(&stride.abs()) =>
                {
                    loaded.push(site.load_every(stride, self.width))
                }
                (value, spread) => {
                    loaded.extend(site.scatter_or_gather(self.offsets(b, spread), value))
                }
            }
        }
        if !access.writes() {
            self.set(
                access.value(),
                loaded
                    .into_iter()
                    .map(|part| convert(arith::TruncIOp, part, self.vector(access.value().ty())))
                    .collect(),
            );
        }
        Some(())
    }

    /// Makes the values of all the loads of `block`. Lanes past the end read the last row again.
    pub fn load_transposed(&mut self, b: Builder<'c>, block: &Transpose<'c>) {
        let (iv, memory) = (self.the_loop.iv(), self.scalars.get(block.memory));
        let last = self.count.map(|count| b.subtract(count, b.index(1)));
        let row = |lane| {
            let lane = last.map_or(b.index(lane), |last| b.least(b.index(lane), last));
            let own = b.add(self.scalars.get(iv), lane);
            let symbol = |symbol| if symbol == iv { own } else { self.scalars.get(symbol) };
            let indices = block.corner.iter().map(|expr| write_with(b, expr, symbol));
            let draft = b.op(vector::LoadOp::with(memory, &Vec::from_iter(indices)));
            draft.value(self.vector(memory.ty().element_or_self()))
        };
        let rows = Vec::from_iter((0..self.lanes()).map(row));
        let parts = Vec::from_iter(rows.chunks(self.width as usize).map(|rows| transpose(b, rows)));
        for (column, load) in block.loads.iter().enumerate() {
            self.set(load.result(0), parts.iter().map(|columns| columns[column]).collect());
        }
    }

    fn offsets(&self, b: Builder<'c>, spread: Spread<'c>) -> Value<'c> {
        match spread {
            Spread::Even(stride) => {
                b.multiply(self.count_from(b, b.index(0))[0], self.splat(b, b.index(stride)))
            }
            Spread::Scattered(offsets) => offsets,
        }
    }

    /// For each part, subscripts of `memory` and where the lanes are from there.
    fn locate(
        &self,
        b: Builder<'c>,
        memory: Value<'c>,
        indices: &[Value<'c>],
        is_private: bool,
    ) -> Vec<(Vec<Value<'c>>, Spread<'c>)> {
        let (iv, exprs) = (
            self.the_loop.iv(),
            Vec::from_iter(indices.iter().map(|index| AffineExpr::of(*index))),
        );
        let is_uniform = |index: &Value<'c>| !self.divergence.varies(*index);
        let is_regular = |expr: &AffineExpr<'c>| {
            expr.symbols().all(|symbol| symbol == iv || is_uniform(&symbol))
        };
        let in_first_lane =
            |expr: &AffineExpr<'c>| write_with(b, expr, |symbol| self.scalars.get(symbol));
        let starts = |first: Vec<Value<'c>>, stride: i64| {
            let part = |part: i64| {
                let (last, rows) = first.split_last().expect("a dense memref has a dimension");
                (
                    [rows, &[b.add(*last, b.index(part * self.width * stride))]].concat(),
                    Spread::Even(stride),
                )
            };
            (0..self.parts as i64).map(part).collect()
        };
        if is_private && indices.iter().all(is_uniform) {
            return starts([self.scalars.get_all(indices), vec![b.index(0)]].concat(), 1);
        }
        if let Some((last, rows)) = exprs.split_last().filter(|_| !is_private)
            && exprs.iter().all(is_regular)
            && rows.iter().all(|row| row.coefficient(iv) == 0)
        {
            return starts(exprs.iter().map(in_first_lane).collect(), last.coefficient(iv));
        }

        let fixed = fixed_layout(memory.ty())[2].clone();
        let stride = |axis: usize| {
            if fixed[axis] == DYNAMIC {
                Descriptor::of(b, memory).strides[axis]
            } else {
                b.index(fixed[axis])
            }
        };
        let mut common =
            Vec::from_iter(indices.iter().map(|index| {
                if is_uniform(index) { self.scalars.get(*index) } else { b.index(0) }
            }));
        common.extend(is_private.then(|| b.index(0)));
        let mut offsets: Option<Parts> = is_private.then(|| self.count_from(b, b.index(0)));
        for (axis, index) in indices.iter().enumerate().filter(|(_, index)| !is_uniform(index)) {
            let own = self.get(b, *index).into_iter().map(|part| {
                if fixed[axis] == 1 { part } else { b.multiply(part, self.splat(b, stride(axis))) }
            });
            offsets = Some(match offsets {
                Some(sums) => sums.into_iter().zip(own).map(|(sum, own)| b.add(sum, own)).collect(),
                None => own.collect(),
            });
        }
        offsets
            .into_iter()
            .flatten()
            .map(|offsets| (common.clone(), Spread::Scattered(offsets)))
            .collect()
    }
}

/// Where one vector is loaded or stored.
#[derive(Clone)]
struct Site<'c> {
    builder: Builder<'c>,
    memory: Value<'c>,
    indices: Vec<Value<'c>>,
    ty: Type<'c>,
    mask: Option<Value<'c>>,
}

impl<'c> Site<'c> {
    /// The site that is so many `elements` further along the row.
    fn moved(&self, elements: i64) -> Self {
        let mut moved = self.clone();
        if let Some(last) = moved.indices.last_mut() {
            *last = self.builder.add(*last, self.builder.index(elements));
        }
        moved
    }

    fn load(&self, ty: Type<'c>) -> Value<'c> {
        let Self { builder: b, memory, indices, .. } = self;
        match self.mask {
            Some(mask) => self
                .masked(vector::MaskedLoadOp::with(*memory, indices, mask, b.zero(ty)))
                .value(ty),
            None => b.op(vector::LoadOp::with(*memory, indices)).value(ty),
        }
    }

    fn store(&self, value: Value<'c>) {
        match self.mask {
            Some(mask) => {
                self.masked(vector::MaskedStoreOp::with(self.memory, &self.indices, mask, value))
            }
            None => self.builder.op(vector::StoreOp::with(value, self.memory, &self.indices)),
        }
        .build();
    }

    fn masked(&self, spec: OpSpec<'static, 'c>) -> Draft<'static, 'c> {
        self.builder.op(spec).attribute(IGNORES_INACTIVE, Attribute::unit(self.builder.context()))
    }

    /// Stores leave the core in order, so one that waits for its line holds up all the others.
    fn prefetch_ahead(&self, distance: i64) {
        let bytes = byte_size(self.ty.element_or_self()).unwrap_or(1);
        self.builder.prefetch_for_store(
            &[vec![self.memory], self.moved(distance / bytes).indices].concat(),
        );
    }

    fn store_nontemporal(&self, value: Value<'c>, line: i64) {
        let (context, bytes) = (self.builder.context(), byte_size(self.ty).unwrap_or(1).min(line));
        let draft = self.builder.op(vector::StoreOp::with(value, self.memory, &self.indices));
        draft
            .attribute("nontemporal", context.boolean(true))
            .attribute("alignment", context.integer(bytes))
            .build();
    }

    /// Loads all from the lowest element to the highest, and picks those of the lanes.
    fn load_every(&self, stride: i64, width: i64) -> Value<'c> {
        let reach = (width - 1) * stride;
        let lowest = self.moved(reach.min(0));
        let all = lowest.load(Type::vector(&[reach.unsigned_abs() + 1], self.ty.element_or_self()));
        shuffle(self.builder, all, (0..width).map(|lane| lane * stride - reach.min(0)))
    }

    /// Where lanes store to one element, the last of them wins, as its iteration would.
    fn scatter_or_gather(
        &self,
        offsets: Value<'c>,
        stored: Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let b = self.builder;
        let mask = self
            .mask
            .unwrap_or_else(|| b.integer(shaped_like(self.ty, b.context().int_type(1)), 1));
        let (memory, indices) = (self.memory, &self.indices);
        match stored {
            Some(value) => b
                .op(vector::ScatterOp::with(memory, indices, offsets, mask, value))
                .build()
                .results()
                .pop(),
            None => Some(
                b.op(vector::GatherOp::with(memory, indices, offsets, mask, b.zero(self.ty)))
                    .value(self.ty),
            ),
        }
    }
}
