//! The loads and stores of lanes: of neighbouring elements, a few apart, or anywhere.

use melior::ir::{Type, TypeLike};
use pragmata_dialects::ir::{ContextExt, Op, TypeExt, Value};

use super::widen::{Mask, Parts, Vectorizer, blend, shuffle};
use crate::analysis::access_pattern::LINE_BYTES;
use crate::analysis::affine::AffineExpr;
use crate::analysis::alias::LoadOrStore;
use crate::rewrite::builder::arithmetic::shaped_like;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::memref::Descriptor;
use crate::support::layout::{DYNAMIC, byte_size, fixed_layout};
use crate::transforms::bounds::write_with;
use crate::transforms::nontemporal::NONTEMPORAL;
use crate::transforms::scalar_replacement::ignore_inactive_lanes;
use crate::transforms::temporaries::{array, sizes_of};

/// The greatest stride at which loading the elements between costs less than gathering.
const MAX_STRIDE: i64 = 4;

/// x86 gathers no elements of under four bytes, so under a mask LLVM gives each lane a branch. Past
/// this many lanes, a loop over them spares minutes of compiling.
const MAX_BRANCHES: i64 = 16;

/// How far ahead of a store its row is prefetched.
const LEAD_BYTES: i64 = 2 * LINE_BYTES;

/// Whether a vector of `element` lies in memory as an array does.
pub fn has_vectors(element: Type<'_>) -> bool {
    let bits =
        if element.is_float() { Some(element.float_width()) } else { element.integer_width() };
    matches!(bits, Some(8 | 16 | 32 | 64))
}

/// Where the lanes of one part find their elements.
enum Spread<'c> {
    /// That many elements apart, from that of the first lane.
    Even(i64),
    /// That many elements from a common one.
    Scattered(Value<'c>),
}

impl<'c> Vectorizer<'_, 'c> {
    /// Gives a variable of the body a last dimension, with an element for each lane.
    pub fn variable(&mut self, place: Builder<'c>, op: Op<'c>) {
        let memory = op.result(0);
        let sizes =
            [self.scalars.get_all(&sizes_of(place, memory)), vec![place.index(self.lanes())]]
                .concat();
        let element = Some(memory.ty().element_or_self())
            .filter(|element| has_vectors(*element))
            .unwrap_or(place.context().int_type(8));
        self.scalars.set(memory, array(place, element, &sizes));
    }

    /// `None` if it must be done lane by lane.
    pub fn access(&mut self, place: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) -> Option<()> {
        let access = LoadOrStore::of(op)?;
        let (memory, is_private) =
            (self.scalars.get(access.memory), self.divergence.is_private(access.memory));
        let element = memory.ty().element_or_self();
        let is_dense = memory.ty().is_strided() && fixed_layout(memory.ty())[2].last() == Some(&1);
        (is_dense && has_vectors(element)).then_some(())?;

        let (ty, mut loaded) = (self.vector(element), Vec::new());
        let convert = |name, value: Value<'c>, ty: Type<'c>| {
            if value.ty() == ty { value } else { place.op(name).operands(&[value]).value(ty) }
        };
        let stored = access.writes.then(|| self.get(place, access.value));
        let parts = self.locate(place, memory, &access.address()[1..], is_private);
        let is_branchy = mask.is_some()
            && !matches!(parts[0].1, Spread::Even(1))
            && byte_size(element) < Some(4)
            && self.width > MAX_BRANCHES;
        (is_private || !is_branchy).then_some(())?;
        for (part, (indices, spread)) in parts.into_iter().enumerate() {
            let site = Site { place, memory, indices, ty, mask: mask.map(|mask| mask[part]) };
            let whole = Site { mask: None, ..site.clone() };
            match (stored.as_ref().map(|parts| convert("arith.extui", parts[part], ty)), spread) {
                // Nobody else sees a lane's own variable, and LLVM makes no registers of masked accesses.
                (None, Spread::Even(_)) if is_private => loaded.push(whole.load(ty)),
                (Some(value), Spread::Even(_)) if is_private => whole.store(
                    blend(
                        place,
                        site.mask.as_ref().map(std::slice::from_ref),
                        &[value],
                        &[whole.load(ty)],
                    )[0],
                ),
                (None, Spread::Even(1)) => loaded.push(site.load(ty)),
                (Some(value), Spread::Even(1))
                    if mask.is_none() && op.has_attribute(NONTEMPORAL) =>
                {
                    site.stream(value)
                }
                (Some(value), Spread::Even(1)) => {
                    if mask.is_none()
                        && byte_size(ty) == Some(LINE_BYTES)
                        && self.is_paced_by_caches()
                    {
                        site.prefetch_ahead();
                    }
                    site.store(value)
                }
                (None, Spread::Even(stride))
                    if mask.is_none() && (1..=MAX_STRIDE).contains(&stride.abs()) =>
                {
                    loaded.push(site.load_every(stride, self.width))
                }
                (value, spread) => {
                    loaded.extend(site.scatter_or_gather(self.offsets(place, spread), value))
                }
            }
        }
        if !access.writes {
            self.set(
                access.value,
                loaded
                    .into_iter()
                    .map(|part| convert("arith.trunci", part, self.vector(access.value.ty())))
                    .collect(),
            );
        }
        Some(())
    }

    fn offsets(&self, place: Builder<'c>, spread: Spread<'c>) -> Value<'c> {
        match spread {
            Spread::Even(stride) => place.multiply(
                self.count_from(place, place.index(0))[0],
                self.splat(place, place.index(stride)),
            ),
            Spread::Scattered(offsets) => offsets,
        }
    }

    /// For each part, subscripts of `memory` and where the lanes are from there.
    fn locate(
        &self,
        place: Builder<'c>,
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
            |expr: &AffineExpr<'c>| write_with(place, expr, |symbol| self.scalars.get(symbol));
        let starts = |first: Vec<Value<'c>>, stride: i64| {
            let part = |part: i64| {
                let (last, rows) = first.split_last().expect("a dense memref has a dimension");
                (
                    [rows, &[place.add(*last, place.index(part * self.width * stride))]].concat(),
                    Spread::Even(stride),
                )
            };
            (0..self.parts as i64).map(part).collect()
        };
        if is_private && indices.iter().all(is_uniform) {
            return starts([self.scalars.get_all(indices), vec![place.index(0)]].concat(), 1);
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
                Descriptor::of(place, memory).strides[axis]
            } else {
                place.index(fixed[axis])
            }
        };
        let mut common = Vec::from_iter(indices.iter().map(|index| {
            if is_uniform(index) { self.scalars.get(*index) } else { place.index(0) }
        }));
        common.extend(is_private.then(|| place.index(0)));
        let mut offsets: Option<Parts> = is_private.then(|| self.count_from(place, place.index(0)));
        for (axis, index) in indices.iter().enumerate().filter(|(_, index)| !is_uniform(index)) {
            let own = self.get(place, *index).into_iter().map(|part| {
                if fixed[axis] == 1 {
                    part
                } else {
                    place.multiply(part, self.splat(place, stride(axis)))
                }
            });
            offsets = Some(match offsets {
                Some(sums) => {
                    sums.into_iter().zip(own).map(|(sum, own)| place.add(sum, own)).collect()
                }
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
    place: Builder<'c>,
    memory: Value<'c>,
    indices: Vec<Value<'c>>,
    ty: Type<'c>,
    mask: Option<Value<'c>>,
}

impl<'c> Site<'c> {
    fn address(&self) -> Vec<Value<'c>> {
        [&[self.memory], &self.indices[..]].concat()
    }

    /// The site that is so many `elements` further along the row.
    fn moved(&self, elements: i64) -> Self {
        let mut moved = self.clone();
        if let Some(last) = moved.indices.last_mut() {
            *last = self.place.add(*last, self.place.index(elements));
        }
        moved
    }

    fn load(&self, ty: Type<'c>) -> Value<'c> {
        let Some(mask) = self.mask else {
            return self.place.op("vector.load").operands(&self.address()).value(ty);
        };
        let loaded = self
            .place
            .op("vector.maskedload")
            .operands(&self.address())
            .operands(&[mask, self.place.zero(ty)])
            .value(ty);
        loaded.definition().into_iter().for_each(ignore_inactive_lanes);
        loaded
    }

    fn store(&self, value: Value<'c>) {
        match self.mask {
            Some(mask) => ignore_inactive_lanes(
                self.place
                    .op("vector.maskedstore")
                    .operands(&self.address())
                    .operands(&[mask, value])
                    .build(),
            ),
            None => {
                _ = self
                    .place
                    .op("vector.store")
                    .operands(&[value])
                    .operands(&self.address())
                    .build()
            }
        }
    }

    /// Stores leave the core in order, so one that waits for its line holds up all the others.
    fn prefetch_ahead(&self) {
        let bytes = byte_size(self.ty.element_or_self()).unwrap_or(1);
        self.place.prefetch_for_store(&self.moved(LEAD_BYTES / bytes).address());
    }

    fn stream(&self, value: Value<'c>) {
        let (context, bytes) =
            (self.place.context(), byte_size(self.ty).unwrap_or(1).min(LINE_BYTES));
        let draft = self.place.op("vector.store").operands(&[value]).operands(&self.address());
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
        shuffle(self.place, all, (0..width).map(|lane| lane * stride - reach.min(0)))
    }

    /// Where lanes store to one element, the last of them wins, as its iteration would.
    fn scatter_or_gather(
        &self,
        offsets: Value<'c>,
        stored: Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let place = self.place;
        let mask = self
            .mask
            .unwrap_or_else(|| place.integer(shaped_like(self.ty, place.context().int_type(1)), 1));
        let operands =
            [self.address(), vec![offsets, mask, stored.unwrap_or_else(|| place.zero(self.ty))]]
                .concat();
        match stored {
            Some(_) => place.op("vector.scatter").operands(&operands).build().results().pop(),
            None => Some(place.op("vector.gather").operands(&operands).value(self.ty)),
        }
    }
}
