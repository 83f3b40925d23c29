//! Memrefs in a flattened kernel: views of them, and loads and stores.

use melior::ir::{Type, TypeLike};
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Value};

use super::flatten::{Flattener, Outcome, parts, shape_of, unsupported};
use super::machine::{Machine, Slot, Space};
use crate::analysis::alias::mixed;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::support::layout::byte_size;
use crate::support::marks::IN_WORKGROUP;

#[derive(Clone)]
pub struct Memory<'c> {
    pointer: Value<'c>,
    space: Space,
    /// The elements from the pointer to the base, where teams have parts of one variable.
    bias: Value<'c>,
    offset: Value<'c>,
    pub sizes: Vec<Value<'c>>,
    strides: Vec<Value<'c>>,
}

impl<'c> Memory<'c> {
    fn at(place: Builder<'c>, pointer: Value<'c>, space: Space, sizes: Vec<Value<'c>>) -> Self {
        let (zero, one) = (place.wide(0), place.wide(1));
        let stride =
            |next| sizes[next..].iter().fold(one, |product, size| place.multiply(product, *size));
        let strides = (1..=sizes.len()).map(stride).collect();
        Self { pointer, space, bias: zero, offset: zero, sizes, strides }
    }

    /// A buffer that is an argument of the kernel. Only views of it are used.
    pub fn bytes(place: Builder<'c>, pointer: Value<'c>) -> Self {
        Self::at(place, pointer, Space::Global, vec![place.wide(0)])
    }

    fn global(&self, op: Op<'c>) -> Outcome<'c, Value<'c>> {
        match self.space {
            Space::Global => Ok(self.pointer),
            _ => Err(unsupported(op, "take the address of a private or shared variable")),
        }
    }

    pub fn pack(
        &self,
        op: Op<'c>,
        place: Builder<'c>,
        machine: &dyn Machine<'c>,
    ) -> Outcome<'c, Vec<Value<'c>>> {
        Ok([
            &[machine.address_of(place, self.global(op)?), self.offset],
            &self.sizes[..],
            &self.strides,
        ]
        .concat())
    }

    pub fn unpack(place: Builder<'c>, parts: &[Value<'c>], machine: &dyn Machine<'c>) -> Self {
        let (sizes, strides) = parts[2..].split_at(parts.len() / 2 - 1);
        let (pointer, sizes, strides) =
            (machine.pointer_to(place, parts[0]), sizes.to_vec(), strides.to_vec());
        Self {
            pointer,
            space: Space::Global,
            bias: place.wide(0),
            offset: parts[1],
            sizes,
            strides,
        }
    }
}

/// The type in memory of the numbers in an element of `memref`, and how many an element spans.
fn stored<'c>(op: Op<'c>, memref: Value<'c>) -> Outcome<'c, (Type<'c>, i64)> {
    let element = memref.ty().element_or_self();
    let number = parts(op, element)?[0];
    let is_bit = number.integer_width() == Some(1);
    let is_packed = element.is_vector() && (is_bit || has_gaps(&shape_of(element)));
    let number = if is_bit { op.context().int_type(8) } else { number };
    match (byte_size(element), byte_size(number)) {
        (Some(whole), Some(part)) if !is_packed && !element.is_mem_ref() => {
            Ok((number, whole / part))
        }
        _ => Err(unsupported(op, format!("keep a {element} in memory"))),
    }
}

/// Whether LLVM would pad the rows of a vector.
fn has_gaps(shape: &[i64]) -> bool {
    shape.len() > 1 && shape.iter().any(|size| size.count_ones() != 1)
}

impl<'c> Flattener<'_, 'c> {
    pub fn indices(&self, values: &[Value<'c>]) -> Vec<Value<'c>> {
        values.iter().map(|value| self.number(*value)).collect()
    }

    /// The first number of the element at `indices`, or of the first element if there are none.
    pub fn slot(
        &self,
        op: Op<'c>,
        place: Builder<'c>,
        memref: Value<'c>,
        indices: &[Value<'c>],
    ) -> Outcome<'c, Slot<'c>> {
        let (Memory { pointer, space, bias, offset, strides, .. }, (ty, span)) =
            (&self.memories[&memref], stored(op, memref)?);
        let steps =
            indices.iter().zip(strides).map(|(index, stride)| place.multiply(*index, *stride));
        let element = steps.fold(place.add(*bias, *offset), |sum, step| place.add(sum, step));
        Ok(Slot {
            pointer: *pointer,
            space: *space,
            ty,
            index: place.multiply(element, place.wide(span)),
        })
    }

    /// Cuts `count` consecutive numbers into the accesses that the machine has.
    fn accesses(
        &self,
        place: Builder<'c>,
        first: Slot<'c>,
        count: usize,
    ) -> Vec<(Slot<'c>, usize)> {
        let widest = if first.space == Space::Global { self.machine.widest_access() } else { 1 };
        let width = widest.min(1 << count.trailing_zeros());
        let slot = |step| Slot { index: place.add(first.index, place.wide(step as i64)), ..first };
        (0..count).step_by(width).map(|step| (slot(step), width)).collect()
    }

    /// Loads consecutive numbers of `types`, which are all alike.
    pub fn load(
        &mut self,
        place: Builder<'c>,
        first: Slot<'c>,
        types: &[Type<'c>],
    ) -> Vec<Value<'c>> {
        let accesses = self.accesses(place, first, types.len()).into_iter();
        let loaded = accesses.flat_map(|(slot, count)| self.machine.load(place, slot, count));
        loaded.map(|value| place.resize(value, types[0], false)).collect()
    }

    pub fn store(&mut self, place: Builder<'c>, first: Slot<'c>, values: &[Value<'c>]) {
        let values =
            Vec::from_iter(values.iter().map(|value| place.resize(*value, first.ty, false)));
        for (index, (slot, count)) in
            self.accesses(place, first, values.len()).into_iter().enumerate()
        {
            self.machine.store(place, slot, &values[index * count..][..count]);
        }
    }

    pub fn memref(&mut self, op: Op<'c>, place: Builder<'c>) -> Outcome<'c> {
        let operands = op.operands();
        let element = |this: &Self, at: usize| {
            this.slot(op, place, operands[at], &this.indices(&operands[at + 1..]))
        };
        let results = match op.name() {
            "memref.load" => self.load(place, element(self, 0)?, &parts(op, op.result(0).ty())?),
            "memref.atomic_rmw" => vec![self.atomic(op, place, element(self, 1)?)?],
            "memref.generic_atomic_rmw" => vec![self.atomic(op, place, element(self, 0)?)?],
            "memref.store" => {
                let values = self.numbers_of(op, operands[0])?;
                self.store(place, element(self, 1)?, &values);
                return Ok(());
            }
            "memref.prefetch" => {
                let locality = op.attribute("localityHint").and_then(|hint| hint.as_integer());
                let slot = element(self, 0)?;
                (slot.space == Space::Global)
                    .then(|| self.machine.prefetch(place, slot, locality.unwrap_or(3)));
                return Ok(());
            }
            "memref.dim" => {
                let (sizes, wanted) =
                    (&self.memories[&operands[0]].sizes, self.number(operands[1]));
                let known = wanted.constant().and_then(|index| sizes.get(index as usize)).copied();
                let pick = |other, (index, size): (i64, &Value<'c>)| {
                    place.select(
                        place.compare(wanted, Compare::Equal, place.wide(index)),
                        *size,
                        other,
                    )
                };
                vec![known.unwrap_or_else(|| (0..).zip(sizes).fold(wanted, pick))]
            }
            "memref.rank" => vec![place.wide(self.memories[&operands[0]].sizes.len() as i64)],
            "memref.extract_aligned_pointer_as_index" => {
                vec![self.machine.address_of(place, self.memories[&operands[0]].global(op)?)]
            }
            "memref.extract_strided_metadata" => {
                let source = self.memories[&operands[0]].clone();
                let numbers = [&[source.offset], &source.sizes[..], &source.strides].concat();
                self.memories.insert(
                    op.result(0),
                    Memory {
                        offset: place.wide(0),
                        sizes: Vec::new(),
                        strides: Vec::new(),
                        ..source
                    },
                );
                return self.unpack(op, place, &op.results()[1..], &numbers);
            }
            _ => {
                let view = self.view(op, place)?;
                self.memories.insert(op.result(0), view);
                return Ok(());
            }
        };
        self.define(op.result(0), results);
        Ok(())
    }

    fn numbers_of(&self, op: Op<'c>, value: Value<'c>) -> Outcome<'c, Vec<Value<'c>>> {
        match value.ty().is_mem_ref() {
            true => Err(unsupported(op, "keep a memref in memory, or hand one from lane to lane")),
            false => Ok(self.numbers(value).to_vec()),
        }
    }

    fn view(&mut self, op: Op<'c>, place: Builder<'c>) -> Outcome<'c, Memory<'c>> {
        let source = || self.memories[&op.operand(0)].clone();
        Ok(match op.name() {
            "memref.cast" | "memref.memory_space_cast" | "memref.assume_alignment" => source(),
            "memref.reinterpret_cast" => {
                let [offsets, sizes, strides] =
                    [("static_offsets", 1), ("static_sizes", 2), ("static_strides", 3)].map(
                        |(name, group)| {
                            let entries = mixed(op, name, group).into_iter();
                            Vec::from_iter(entries.map(|entry| {
                                entry.map_or_else(
                                    |value| self.number(value),
                                    |fixed| place.wide(fixed),
                                )
                            }))
                        },
                    );
                Memory { offset: offsets[0], sizes, strides, ..source() }
            }
            "memref.transpose" => {
                let rows = op
                    .attribute("permutation")
                    .and_then(|map| map.as_linear_map())
                    .unwrap_or_default();
                let order = Vec::from_iter(
                    rows.iter()
                        .flatten()
                        .filter_map(|row| row.iter().position(|factor| *factor == 1)),
                );
                let permute =
                    |values: Vec<Value<'c>>| order.iter().map(|from| values[*from]).collect();
                Memory {
                    sizes: permute(source().sizes),
                    strides: permute(source().strides),
                    ..source()
                }
            }
            "memref.view" => {
                let operands = self.indices(&op.operands()[1..]);
                let pointer = self.machine.advance(place, source().global(op)?, operands[0]);
                let mut dynamic = operands[1..].iter().copied();
                let sizes = op.result(0).ty().shape().into_iter().flatten();
                Memory::at(
                    place,
                    pointer,
                    Space::Global,
                    sizes
                        .filter_map(|size| {
                            size.map(|size| place.wide(size)).or_else(|| dynamic.next())
                        })
                        .collect(),
                )
            }
            "memref.alloca" if op.operands().is_empty() => self.variable(op, place)?,
            name => return Err(unsupported(op, format!("run {name}"))),
        })
    }

    fn variable(&mut self, op: Op<'c>, place: Builder<'c>) -> Outcome<'c, Memory<'c>> {
        let (shape, (ty, span)) = (shape_of(op.result(0).ty()), stored(op, op.result(0))?);
        let (count, team) = (
            shape.iter().product::<i64>(),
            op.attribute(IN_WORKGROUP).and_then(|team| team.as_integer()),
        );
        let copies = team.map_or(1, |team| i64::from(self.description.workgroup_size) / team);
        let space = if team.is_some() { Space::Workgroup } else { Space::Private };
        let pointer = self.machine.variable(place, space, ty, count * span * copies);
        let mut memory = Memory::at(
            place,
            pointer,
            space,
            shape.into_iter().map(|size| place.wide(size)).collect(),
        );
        if let (Some(team), Some(thread), 2..) = (team, self.thread, copies) {
            memory.bias = place.multiply(place.divide(thread, place.wide(team)), place.wide(count));
        }
        Ok(memory)
    }
}
