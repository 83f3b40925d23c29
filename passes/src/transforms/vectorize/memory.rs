//! Vectorizes loads and stores: contiguous, strided, or as gathers and scatters.

use pragmata_dialects::ops::view::OpSpec;
use pragmata_dialects::prelude::*;

use super::transpose::{Transpose, transpose};
use super::widen::{Mask, Parts, Vectorizer, extract, insert};
use crate::analysis::affine::AffineExpr;
use crate::rewrite::builder::{Builder, Draft, shaped_like};
use crate::rewrite::descriptor::{Descriptor, sizes_of};
use crate::support::layout::{
    DYNAMIC, byte_size, fixed_strides, has_unit_stride, is_vector_element,
};
use crate::support::loop_attrs::{IGNORES_INACTIVE, NONTEMPORAL};
use crate::transforms::utils::bounds::write_with;
use crate::transforms::utils::temporaries::array_for;

/// x86 gathers no elements of under four bytes, so under a mask LLVM gives each lane a branch. Past
/// this many lanes, a loop over them spares minutes of compiling.
const MAX_BRANCHES: i64 = 16;

/// Up to so many lanes, scalar loads are as fast as a gather on every processor.
const MAX_SCALAR_LANES: i64 = 4;

/// How the lanes of one part address their elements.
enum Address<'c> {
    /// At a constant stride from the element of the first lane.
    Strided(i64),
    /// At a vector of offsets from a common element.
    Indexed(Value<'c>),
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
        self.scalars.set(memory, array_for(b, op, element, &sizes));
    }

    /// `None` if it must be scalarized.
    pub fn access(&mut self, b: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) -> Option<()> {
        let access = LoadOrStoreOp::unmasked(op)?;
        let (memory, is_private) =
            (self.scalars.get(access.memory()), self.divergence.is_private(access.memory()));
        let element = memory.ty().element_or_self();
        (has_unit_stride(memory.ty()) && is_vector_element(element)).then_some(())?;

        let (ty, mut loaded) = (self.vector(element), Vec::new());
        let convert = |opcode: Opcode, value: Value<'c>, ty: Type<'c>| {
            if value.ty() == ty { value } else { b.op(opcode).operands(&[value]).value(ty) }
        };
        let stored = access.writes().then(|| self.get(b, access.value()));
        if mask.is_none() && !is_private && self.down_column(b, access).is_some() {
            return Some(());
        }
        let parts = self.locate(b, memory, &access.indices(), is_private);
        let is_branchy = mask.is_some()
            && !matches!(parts[0].1, Address::Strided(1 | -1))
            && byte_size(element) < Some(4)
            && self.width > MAX_BRANCHES;
        (is_private || !is_branchy).then_some(())?;
        for (part, (indices, address)) in parts.into_iter().enumerate() {
            let access =
                Access { builder: b, memory, indices, ty, mask: mask.map(|mask| mask[part]) };
            let unmasked = Access { mask: None, ..access.clone() };
            match (stored.as_ref().map(|parts| convert(arith::ExtUIOp, parts[part], ty)), address) {
                // A lane's variable is private, and LLVM promotes no masked access to registers.
                (None, Address::Strided(_)) if is_private => loaded.push(unmasked.load(ty)),
                (Some(value), Address::Strided(_)) if is_private => {
                    let old = unmasked.load(ty);
                    unmasked.store(access.mask.map_or(value, |mask| b.select(mask, value, old)))
                }
                (None, Address::Strided(1)) => {
                    loaded.push(self.splice(b, op, part).unwrap_or_else(|| access.load(ty)))
                }
                (Some(value), Address::Strided(1))
                    if mask.is_none() && op.has_attribute(NONTEMPORAL) =>
                {
                    access.store_nontemporal(value, self.costs.cache_line)
                }
                (Some(value), Address::Strided(1)) => {
                    if mask.is_none()
                        && byte_size(ty) == Some(self.costs.cache_line)
                        && self.is_paced_by_caches()
                    {
                        access.prefetch_ahead(self.costs.store_prefetch_distance);
                    }
                    access.store(value)
                }
                (None, Address::Strided(-1)) => {
                    loaded.push(reverse(b, access.reversed(self.width).load(ty), self.width))
                }
                (Some(value), Address::Strided(-1)) => {
                    access.reversed(self.width).store(reverse(b, value, self.width))
                }
                (None, Address::Strided(stride))
                    if mask.is_none()
                        && (1..=self.costs.max_dense_stride).contains(&stride.abs()) =>
                {
                    loaded.push(access.load_strided(stride, self.width))
                }
                (value, address) => {
                    loaded.extend(access.scatter_or_gather(self.offsets(b, address), value))
                }
            }
        }
        if !access.writes() {
            let ty = self.vector(access.value().ty());
            let parts = loaded.into_iter().map(|part| convert(arith::TruncIOp, part, ty));
            self.set(access.value(), parts.collect());
        }
        Some(())
    }

    /// Gives each lane a load or a store of its own, if they are few and each has its own row. LLVM would
    /// take a gather apart too, but with each address extracted from a vector.
    fn down_column(&mut self, b: Builder<'c>, access: LoadOrStoreOp<'c>) -> Option<()> {
        let (iv, memory) = (self.the_loop.iv(), self.scalars.get(access.memory()));
        let exprs = Vec::from_iter(access.indices().into_iter().map(AffineExpr::of));
        let mut symbols = exprs.iter().flat_map(AffineExpr::symbols);
        let is_regular = symbols.all(|it| it == iv || !self.divergence.varies(it));
        drop(symbols);
        let crosses_rows = exprs.iter().rev().skip(1).any(|row| row.coefficient(iv) != 0);
        (is_regular && crosses_rows && self.width <= MAX_SCALAR_LANES).then_some(())?;

        let indices = |lane: i64| {
            let own = b.add(self.scalars.get(iv), b.index(lane));
            let symbol = |symbol| if symbol == iv { own } else { self.scalars.get(symbol) };
            Vec::from_iter(exprs.iter().map(|expr| write_with(b, expr, symbol)))
        };
        let lanes = Vec::from_iter((0..self.lanes()).map(indices));
        let parts = lanes.chunks(self.width as usize);
        if access.writes() {
            for (part, lanes) in self.get(b, access.value()).into_iter().zip(parts) {
                (0..).zip(lanes).for_each(|(lane, at)| b.store(extract(b, part, lane), memory, at));
            }
            return Some(());
        }
        let empty = b.zero(self.vector(access.value().ty()));
        let gather = |lanes: &[Vec<Value<'c>>]| {
            (0..)
                .zip(lanes)
                .fold(empty, |part, (lane, at)| insert(b, b.load(memory, at), part, lane))
        };
        self.set(access.value(), parts.map(gather).collect());
        Some(())
    }

    /// Makes the values of all the loads of `block`. Lanes past the end read the last row again.
    pub fn load_transposed(&mut self, b: Builder<'c>, block: &Transpose<'c>) {
        let (iv, memory) = (self.the_loop.iv(), self.scalars.get(block.memory));
        let last = self.count.map(|count| b.subtract(count, b.index(1)));
        let row = |lane| {
            let lane = last.map_or(b.index(lane), |last| b.umin(b.index(lane), last));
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

    fn offsets(&self, b: Builder<'c>, address: Address<'c>) -> Value<'c> {
        match address {
            Address::Strided(stride) => {
                b.multiply(self.count_from(b, b.index(0))[0], self.splat(b, b.index(stride)))
            }
            Address::Indexed(offsets) => offsets,
        }
    }

    /// For each part, subscripts of `memory` and where the lanes are from there.
    fn locate(
        &self,
        b: Builder<'c>,
        memory: Value<'c>,
        indices: &[Value<'c>],
        is_private: bool,
    ) -> Vec<(Vec<Value<'c>>, Address<'c>)> {
        let iv = self.the_loop.iv();
        let exprs = Vec::from_iter(indices.iter().map(|index| AffineExpr::of(*index)));
        let is_uniform = |index: &Value<'c>| !self.divergence.varies(*index);
        let is_regular = |expr: &AffineExpr<'c>| {
            expr.symbols().all(|symbol| symbol == iv || is_uniform(&symbol))
        };
        let in_first_lane =
            |expr: &AffineExpr<'c>| write_with(b, expr, |symbol| self.scalars.get(symbol));
        let starts = |first: Vec<Value<'c>>, stride: i64| {
            let part = |part: i64| {
                let (last, rows) = first.split_last().expect("a dense memref has a dimension");
                let last = b.add(*last, b.index(part * self.width * stride));
                ([rows, &[last]].concat(), Address::Strided(stride))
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

        let fixed = fixed_strides(memory.ty());
        let stride = |axis: usize| match fixed[axis] {
            DYNAMIC => Descriptor::of(b, memory).strides[axis],
            stride => b.index(stride),
        };
        let base = |it: &Value<'c>| if is_uniform(it) { self.scalars.get(*it) } else { b.index(0) };
        let mut common = Vec::from_iter(indices.iter().map(base));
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
        offsets.into_iter().flatten().map(|it| (common.clone(), Address::Indexed(it))).collect()
    }
}

fn reverse<'c>(b: Builder<'c>, vector: Value<'c>, width: i64) -> Value<'c> {
    b.shuffle([vector; 2], (0..width).rev())
}

/// One vector load or store.
#[derive(Clone)]
struct Access<'c> {
    builder: Builder<'c>,
    memory: Value<'c>,
    indices: Vec<Value<'c>>,
    ty: Type<'c>,
    mask: Option<Value<'c>>,
}

impl<'c> Access<'c> {
    /// The access that is so many `elements` further along the row.
    fn moved(&self, elements: i64) -> Self {
        let mut moved = self.clone();
        if let Some(last) = moved.indices.last_mut() {
            *last = self.builder.add(*last, self.builder.index(elements));
        }
        moved
    }

    /// The access that has its lanes in the opposite order, where they go down a row.
    fn reversed(&self, width: i64) -> Self {
        let mask = self.mask.map(|mask| reverse(self.builder, mask, width));
        Self { mask, ..self.moved(1 - width) }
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
        let indices = self.moved(distance / bytes).indices;
        self.builder.prefetch_for_store(&[vec![self.memory], indices].concat());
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
    fn load_strided(&self, stride: i64, width: i64) -> Value<'c> {
        let extent = (width - 1) * stride;
        let lowest = self.moved(extent.min(0));
        let all =
            lowest.load(Type::vector(&[extent.unsigned_abs() + 1], self.ty.element_or_self()));
        self.builder.shuffle([all; 2], (0..width).map(|lane| lane * stride - extent.min(0)))
    }

    /// Where lanes store to one element, the last of them wins, as its iteration would.
    fn scatter_or_gather(
        &self,
        offsets: Value<'c>,
        stored: Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let &Self { builder: b, memory, ref indices, ty, mask } = self;
        let mask = mask.unwrap_or_else(|| b.integer(shaped_like(ty, b.context().int_type(1)), 1));
        let Some(value) = stored else {
            let gather = vector::GatherOp::with(memory, indices, offsets, mask, b.zero(ty));
            return Some(b.op(gather).value(ty));
        };
        b.op(vector::ScatterOp::with(memory, indices, offsets, mask, value)).build().results().pop()
    }
}
