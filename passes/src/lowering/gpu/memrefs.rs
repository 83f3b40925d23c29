//! Flattens the `memref` dialect: views, loads and stores.

use pragmata_dialects::prelude::*;

use super::flattener::{Flattener, MemRef, Outcome, scalar_types, shape_of, unsupported};
use super::machine::{Slot, Space};
use crate::analysis::alias::mixed;
use crate::rewrite::builder::Builder;
use crate::support::layout::byte_size;
use crate::support::marks::IN_WORKGROUP;

/// A private or shared variable has no address. For an alias check it gets a made-up one, from here on.
const BEYOND_MEMORY: i64 = 1 << 62;

fn is_only_compared(address: Value<'_>) -> bool {
    address.users().all(|user| {
        user.is(arith::CmpIOp)
            || user.dialect() == "arith" && user.results().into_iter().all(is_only_compared)
    })
}

/// The in-memory type of the scalars in an element of `memref`, and how many an element spans.
fn stored<'c>(op: Op<'c>, memref: Value<'c>) -> Outcome<'c, (Type<'c>, i64)> {
    let element = memref.ty().element_or_self();
    let scalar = scalar_types(op, element)?[0];
    let is_bit = scalar.integer_width() == Some(1);
    let is_packed = element.is_vector() && (is_bit || has_gaps(&shape_of(element)));
    let scalar = if is_bit { op.context().int_type(8) } else { scalar };
    match (byte_size(element), byte_size(scalar)) {
        (Some(whole), Some(part)) if !is_packed && !element.is_mem_ref() => {
            Ok((scalar, whole / part))
        }
        _ => Err(unsupported(op, format!("keep a {element} in memory"))),
    }
}

/// Whether LLVM would pad the rows of a vector.
fn has_gaps(shape: &[i64]) -> bool {
    shape.len() > 1 && shape.iter().any(|size| size.count_ones() != 1)
}

impl<'c> Flattener<'_, 'c> {
    /// The first scalar of the element at `indices`, or of the first element if there are none.
    pub fn slot(
        &self,
        op: Op<'c>,
        b: Builder<'c>,
        memref: Value<'c>,
        indices: &[Value<'c>],
    ) -> Outcome<'c, Slot<'c>> {
        let (MemRef { pointer, space, bias, offset, strides, .. }, (ty, span)) =
            (&self.memrefs[&memref], stored(op, memref)?);
        let steps = indices.iter().zip(strides).map(|(index, stride)| b.multiply(*index, *stride));
        let element = steps.fold(b.add(*bias, *offset), |sum, step| b.add(sum, step));
        Ok(Slot { pointer: *pointer, space: *space, ty, index: b.multiply(element, b.i64(span)) })
    }

    /// Splits `count` consecutive scalars into the accesses that the machine has.
    fn accesses(&self, b: Builder<'c>, first: Slot<'c>, count: usize) -> Vec<(Slot<'c>, usize)> {
        let widest = if first.space == Space::Global { self.machine.widest_access(b) } else { 1 };
        let width = widest.min(1 << count.trailing_zeros());
        let slot = |step| Slot { index: b.add(first.index, b.i64(step as i64)), ..first };
        (0..count).step_by(width).map(|step| (slot(step), width)).collect()
    }

    /// Loads consecutive scalars of `types`, which are all equal.
    pub fn load(&mut self, b: Builder<'c>, first: Slot<'c>, types: &[Type<'c>]) -> Vec<Value<'c>> {
        let accesses = self.accesses(b, first, types.len()).into_iter();
        let loaded = accesses.flat_map(|(slot, count)| self.machine.load(b, slot, count));
        loaded.map(|value| b.resize(value, types[0], false)).collect()
    }

    pub fn store(&mut self, b: Builder<'c>, first: Slot<'c>, values: &[Value<'c>]) {
        let values = Vec::from_iter(values.iter().map(|value| b.resize(*value, first.ty, false)));
        for (index, (slot, count)) in self.accesses(b, first, values.len()).into_iter().enumerate()
        {
            self.machine.store(b, slot, &values[index * count..][..count]);
        }
    }

    pub fn memref(&mut self, op: Op<'c>, b: Builder<'c>) -> Outcome<'c> {
        let element = |this: &Self, memref, indices: Vec<_>| {
            this.slot(op, b, memref, &this.indices(&indices))
        };
        let results = match op.opcode() {
            _ if let Some(load) = op.dyn_cast::<memref::LoadOp>() => {
                let slot = element(self, load.memref(), load.indices())?;
                self.load(b, slot, &scalar_types(op, op.result(0).ty())?)
            }
            _ if let Some(atomic) = op.dyn_cast::<memref::AtomicRMWOp>() => {
                vec![self.atomic(op, b, element(self, atomic.memref(), atomic.indices())?)?]
            }
            _ if let Some(atomic) = op.dyn_cast::<memref::GenericAtomicRMWOp>() => {
                vec![self.atomic(op, b, element(self, atomic.memref(), atomic.indices())?)?]
            }
            _ if let Some(store) = op.dyn_cast::<memref::StoreOp>() => {
                if store.value().ty().is_mem_ref() {
                    let what = "keep a memref in memory, or hand one from lane to lane";
                    return Err(unsupported(op, what));
                }
                let values = self.scalars(store.value()).to_vec();
                self.store(b, element(self, store.memref(), store.indices())?, &values);
                return Ok(());
            }
            _ if let Some(prefetch) = op.dyn_cast::<memref::PrefetchOp>() => {
                let locality = op.attribute("localityHint").and_then(|hint| hint.as_integer());
                let slot = element(self, prefetch.memref(), prefetch.indices())?;
                if slot.space == Space::Global {
                    self.machine.prefetch(b, slot, locality.unwrap_or(3));
                }
                return Ok(());
            }
            _ if let Some(dim) = op.dyn_cast::<memref::DimOp>() => {
                let (sizes, wanted) =
                    (&self.memrefs[&dim.source()].sizes, self.scalar(dim.index()));
                let known = wanted.constant().and_then(|index| sizes.get(index as usize)).copied();
                let pick = |other, (index, size): (i64, &Value<'c>)| {
                    b.select(b.compare(wanted, CmpI::Eq, b.i64(index)), *size, other)
                };
                vec![known.unwrap_or_else(|| (0..).zip(sizes).fold(wanted, pick))]
            }
            memref::RankOp => vec![b.i64(self.source(op).sizes.len() as i64)],
            memref::ExtractAlignedPointerAsIndexOp
                if self.source(op).space != Space::Global && is_only_compared(op.result(0)) =>
            {
                let (pointer, next) = (self.source(op).pointer, self.variables.len() as i64);
                let number = *self.variables.entry(pointer).or_insert(next);
                vec![b.i64(BEYOND_MEMORY + (number << 32))]
            }
            memref::ExtractAlignedPointerAsIndexOp => {
                vec![self.machine.address_of(b, self.source(op).global_pointer(op)?)]
            }
            memref::ExtractStridedMetadataOp => {
                let source = self.source(op);
                let scalars = [&[source.offset], &source.sizes[..], &source.strides].concat();
                let (offset, sizes, strides) = (b.i64(0), Vec::new(), Vec::new());
                self.memrefs.insert(op.result(0), MemRef { offset, sizes, strides, ..source });
                return self.unpack(op, b, &op.results()[1..], &scalars);
            }
            _ => {
                let view = self.view(op, b)?;
                self.memrefs.insert(op.result(0), view);
                return Ok(());
            }
        };
        self.define(op.result(0), results);
        Ok(())
    }

    /// The memref that is the only operand of `op`.
    fn source(&self, op: Op<'c>) -> MemRef<'c> {
        self.memrefs[&op.cast::<UnaryOp>().input()].clone()
    }

    fn view(&mut self, op: Op<'c>, b: Builder<'c>) -> Outcome<'c, MemRef<'c>> {
        Ok(match op.opcode() {
            memref::CastOp | memref::MemorySpaceCastOp | memref::AssumeAlignmentOp => {
                self.source(op)
            }
            _ if let Some(cast) = op.dyn_cast::<memref::ReinterpretCastOp>() => {
                let scalar =
                    |entry: Result<_, _>| entry.map_or_else(|it| self.scalar(it), |it| b.i64(it));
                let list = |name, dynamic| {
                    Vec::from_iter(mixed(op, name, dynamic).into_iter().map(scalar))
                };
                let offset = list("static_offsets", cast.offsets())[0];
                let sizes = list("static_sizes", cast.sizes());
                let strides = list("static_strides", cast.strides());
                MemRef { offset, sizes, strides, ..self.memrefs[&cast.source()] }
            }
            memref::TransposeOp => {
                let rows = op.attribute("permutation").and_then(|map| map.as_linear_map());
                let rows = rows.into_iter().flatten().flatten();
                let order =
                    Vec::from_iter(rows.filter_map(|row| row.iter().position(|it| *it == 1)));
                let permute = |all: &[Value<'c>]| order.iter().map(|from| all[*from]).collect();
                let source = self.source(op);
                MemRef {
                    sizes: permute(&source.sizes),
                    strides: permute(&source.strides),
                    ..source
                }
            }
            _ if let Some(view) = op.dyn_cast::<memref::ViewOp>() => {
                let base = self.memrefs[&view.source()].global_pointer(op)?;
                let pointer = self.machine.advance(b, base, self.scalar(view.byte_shift()));
                let mut dynamic = self.indices(&view.sizes()).into_iter();
                let size = |size: Option<i64>| size.map(|it| b.i64(it)).or_else(|| dynamic.next());
                let sizes = op.result(0).ty().shape().into_iter().flatten().filter_map(size);
                MemRef::dense(b, pointer, Space::Global, sizes.collect())
            }
            memref::AllocaOp if op.operands().is_empty() => self.variable(op, b)?,
            opcode => return Err(unsupported(op, format!("run {opcode}"))),
        })
    }

    fn variable(&mut self, op: Op<'c>, b: Builder<'c>) -> Outcome<'c, MemRef<'c>> {
        let (shape, (ty, span)) = (shape_of(op.result(0).ty()), stored(op, op.result(0))?);
        let count = shape.iter().product::<i64>();
        let team = op.attribute(IN_WORKGROUP).and_then(|team| team.as_integer());
        let copies = team.map_or(1, |team| i64::from(self.description.workgroup_size) / team);
        let space = if team.is_some() { Space::Workgroup } else { Space::Private };
        let pointer = self.machine.variable(b, space, ty, count * span * copies);
        let mut memory =
            MemRef::dense(b, pointer, space, shape.into_iter().map(|size| b.i64(size)).collect());
        if let (Some(team), Some(thread), 2..) = (team, self.thread, copies) {
            memory.bias = b.multiply(b.divide(thread, b.i64(team)), b.i64(count));
        }
        Ok(memory)
    }
}
