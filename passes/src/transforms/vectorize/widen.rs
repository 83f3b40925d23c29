//! Makes the vector code for the operations of a body.

use std::collections::{HashMap, HashSet};

use melior::ir::attribute::DenseI64ArrayAttribute;
use melior::ir::{Attribute, Type, TypeLike};
use pragmata_dialects::ir::{Block, ContextExt, Op, TypeExt, Value};

use super::divergence::{Divergence, can_be_shared};
use super::transpose::Transpose;
use crate::analysis::dataflow::inputs;
use crate::math::approximate;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::builder::loops::LoopNestBuilder;
use crate::rewrite::mapping::IrMapping;
use crate::support::layout::DYNAMIC;
use crate::transforms::counted::{For, LoopAttr};

/// A varying value.
pub type Parts<'c> = Vec<Value<'c>>;

/// The lanes that take part, unless all do.
pub type Mask<'a, 'c> = Option<&'a [Value<'c>]>;

pub struct Vectorizer<'a, 'c> {
    pub the_loop: For<'c>,
    pub divergence: &'a Divergence<'c>,
    transposes: &'a [Transpose<'c>],
    pub width: i64,
    pub parts: usize,
    /// How many lanes have an iteration, unless all do.
    pub count: Option<Value<'c>>,
    /// Whether the report is to say nothing of the loops that are made.
    pub is_remainder: bool,
    /// How many loops over lanes it has made.
    pub lane_loops: usize,
    /// What stands for each uniform value. The loop's counter stands for that of the first lane.
    pub scalars: IrMapping<'c>,
    vectors: HashMap<Value<'c>, Parts<'c>>,
}

fn position<'c>(place: Builder<'c>, lane: i64) -> Attribute<'c> {
    DenseI64ArrayAttribute::new(place.context(), &[lane]).into()
}

pub fn extract<'c>(place: Builder<'c>, vector: Value<'c>, lane: i64) -> Value<'c> {
    place
        .op("vector.extract")
        .operands(&[vector])
        .attribute("static_position", position(place, lane))
        .value(vector.ty().element_or_self())
}

pub fn insert<'c>(place: Builder<'c>, value: Value<'c>, vector: Value<'c>, lane: i64) -> Value<'c> {
    place
        .op("vector.insert")
        .operands(&[value, vector])
        .attribute("static_position", position(place, lane))
        .value(vector.ty())
}

pub fn shuffle<'c>(
    place: Builder<'c>,
    vector: Value<'c>,
    lanes: impl Iterator<Item = i64>,
) -> Value<'c> {
    let lanes = Vec::from_iter(lanes);
    let draft = place
        .op("vector.shuffle")
        .operands(&[vector, vector])
        .attribute("mask", DenseI64ArrayAttribute::new(place.context(), &lanes).into());
    draft.value(Type::vector(&[lanes.len() as u64], vector.ty().element_or_self()))
}

/// `new` in the lanes of `mask`, and `old` in the others.
pub fn blend<'c>(
    place: Builder<'c>,
    mask: Mask<'_, 'c>,
    new: &[Value<'c>],
    old: &[Value<'c>],
) -> Parts<'c> {
    mask.map_or(new.to_vec(), |mask| {
        mask.iter()
            .cycle()
            .zip(new)
            .zip(old)
            .map(|((mask, new), old)| place.select(*mask, *new, *old))
            .collect()
    })
}

impl<'a, 'c> Vectorizer<'a, 'c> {
    pub fn new(
        the_loop: For<'c>,
        divergence: &'a Divergence<'c>,
        transposes: &'a [Transpose<'c>],
        width: i64,
        parts: usize,
    ) -> Self {
        Self {
            the_loop,
            divergence,
            transposes,
            width,
            parts,
            count: None,
            is_remainder: false,
            lane_loops: 0,
            scalars: IrMapping::default(),
            vectors: HashMap::new(),
        }
    }

    /// Whether the loop is a sweep or a transposition, whose pace the caches set.
    pub fn is_paced_by_caches(&self) -> bool {
        LoopAttr::FullWidth.is_on(self.the_loop.op) || !self.transposes.is_empty()
    }

    pub fn has_transposes(&self) -> bool {
        !self.transposes.is_empty()
    }

    pub fn lanes(&self) -> i64 {
        self.width * self.parts as i64
    }

    pub fn vector(&self, element: Type<'c>) -> Type<'c> {
        Type::vector(&[self.width as u64], element)
    }

    pub fn splat(&self, place: Builder<'c>, value: Value<'c>) -> Value<'c> {
        place.splat(value, self.vector(value.ty()))
    }

    /// `first`, plus the number of each lane.
    pub fn count_from(&self, place: Builder<'c>, first: Value<'c>) -> Parts<'c> {
        let steps = place.op("vector.step").value(self.vector(place.context().index_type()));
        let part = |part| {
            place.add(self.splat(place, place.add(first, place.index(part * self.width))), steps)
        };
        (0..self.parts as i64).map(part).collect()
    }

    /// A value of the body in all lanes.
    pub fn get(&self, place: Builder<'c>, value: Value<'c>) -> Parts<'c> {
        match self.divergence.varies(value) {
            true => self.vectors[&value].clone(),
            false => vec![self.splat(place, self.scalars.get(value)); self.parts],
        }
    }

    pub fn set(&mut self, value: Value<'c>, parts: Parts<'c>) {
        self.vectors.insert(value, parts);
    }

    /// `values`, one after another, each in the form of one of `like`: a scalar, or its parts.
    pub fn pack(
        &self,
        place: Builder<'c>,
        values: &[Value<'c>],
        like: &[Value<'c>],
    ) -> Vec<Value<'c>> {
        let expr = |(value, like): (&Value<'c>, &Value<'c>)| {
            if self.divergence.varies(*like) {
                self.get(place, *value)
            } else {
                vec![self.scalars.get(*value)]
            }
        };
        values.iter().zip(like).flat_map(expr).collect()
    }

    /// Lets the first of `packed` stand for `values`, and returns the rest.
    pub fn unpack<'v>(
        &mut self,
        values: &[Value<'c>],
        mut packed: &'v [Value<'c>],
    ) -> &'v [Value<'c>] {
        for value in values {
            let (own, rest) =
                packed.split_at(if self.divergence.varies(*value) { self.parts } else { 1 });
            if self.divergence.varies(*value) {
                self.set(*value, own.to_vec())
            } else {
                self.scalars.set(*value, own[0])
            }
            packed = rest;
        }
        packed
    }

    /// Builds the iterations from `first` on: one for each lane, or just `count`. Returns the next `sums`.
    pub fn step(
        &mut self,
        place: Builder<'c>,
        first: Value<'c>,
        sums: &[Value<'c>],
        count: Option<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let (the_loop, narrow) = (self.the_loop, place.context().int_type(32));
        let mask = count.map(|count| {
            let count = self.splat(place, place.resize(count, narrow, true));
            let below = |number| {
                place.compare(
                    place.op("arith.index_cast").operands(&[number]).value(count.ty()),
                    Compare::Less,
                    count,
                )
            };
            Vec::from_iter(self.count_from(place, place.index(0)).into_iter().map(below))
        });
        self.count = count;
        self.scalars.set(the_loop.iv(), first);
        self.set(the_loop.iv(), self.count_from(place, first));
        self.unpack(&the_loop.iter_args(), sums);
        self.block(place, the_loop.body(), mask.as_deref());
        blend(
            place,
            mask.as_deref(),
            &self.pack(place, &the_loop.yielded(), &the_loop.iter_args()),
            sums,
        )
    }

    pub fn block(&mut self, place: Builder<'c>, block: Block<'c>, mask: Mask<'_, 'c>) {
        let mut waiting = Vec::from_iter(self.transposes.iter());
        let loaded: HashSet<_> = waiting.iter().flat_map(|square| square.loads.clone()).collect();
        for op in block.statements() {
            let place = place.located(op.location());
            let differs = inputs(op)
                .into_iter()
                .any(|input| self.divergence.varies(input) || self.divergence.is_private(input));
            match op.name() {
                _ if loaded.contains(&op) => {
                    let due = waiting.extract_if(.., |square| square.loads.contains(&op));
                    due.for_each(|square| self.load_transposed(place, square));
                }
                "scf.if" => self.branch(place, op, mask),
                "scf.for" => self.counted_loop(place, For { op }, mask),
                "scf.while" => self.open_loop(place, op, mask),
                "memref.alloc" | "memref.alloca" => self.variable(place, op),
                "memref.dealloc" if self.divergence.is_private(op.operand(0)) => {}
                _ if !differs && can_be_shared(op) => _ = self.scalars.copy(place, op),
                "memref.load" | "memref.store" if self.access(place, op, mask).is_some() => {}
                _ if self.elementwise(place, op, mask).is_some() => {}
                _ => self.lane_by_lane(place, op, mask),
            }
        }
    }

    /// Keeps the report from speaking of a loop in a remainder.
    pub fn note_loop(&self, new: Op<'c>) {
        if self.is_remainder {
            LoopAttr::Remainder.put_on(new);
        }
    }

    fn elementwise(&mut self, place: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) -> Option<()> {
        let name = match op.name() {
            "index.add" => "arith.addi",
            "index.sub" => "arith.subi",
            "index.mul" => "arith.muli",
            // These loop or divide, which the nonsense in an idle lane could upset.
            "math.ipowi" | "math.fpowi" => return None,
            name if matches!(op.dialect(), "arith" | "math") => name,
            _ => return None,
        };
        let is_number =
            |value: &Value| value.ty().is_float() || value.ty().integer_width().is_some();
        op.operands().iter().all(is_number).then_some(())?;
        let mut operands =
            Vec::from_iter(op.operands().into_iter().map(|operand| self.get(place, operand)));
        if !op.is_pure() && op.operands().len() == 2 && !op.operand(1).ty().is_float() {
            operands[1] = blend(
                place,
                mask,
                &operands[1],
                &vec![place.integer(operands[1][0].ty(), 1); self.parts],
            );
        }
        let types = Vec::from_iter(op.results().into_iter().map(|result| self.vector(result.ty())));
        let build = |part: usize| {
            let operands = Vec::from_iter(operands.iter().map(|parts| parts[part]));
            match approximate::expand(op, place, &operands) {
                Some(result) => vec![result],
                None => {
                    place.op(name).like(op).operands(&operands).results(&types).build().results()
                }
            }
        };
        let built = Vec::from_iter((0..self.parts).map(build));
        op.results().into_iter().enumerate().for_each(|(index, result)| {
            self.set(result, built.iter().map(|results| results[index]).collect())
        });
        Some(())
    }

    /// Runs `op` as it is for each lane in turn.
    fn lane_by_lane(&mut self, place: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) {
        self.lane_loops += self.parts;
        let (inputs, results) = (inputs(op), op.results());
        let mut built = Vec::from_iter(
            results.iter().map(|result| vec![place.zero(self.vector(result.ty())); self.parts]),
        );
        for part in 0..self.parts {
            let first = Vec::from_iter(built.iter().map(|parts| parts[part]));
            let mut stack = LoopNestBuilder::new(place, &first);
            let lane = stack.open_range(place.index(0), place.index(self.width));
            let dynamic = DenseI64ArrayAttribute::new(place.context(), &[DYNAMIC]).into();
            let pick = |place: Builder<'c>, vector: Value<'c>| {
                place
                    .op("vector.extract")
                    .operands(&[vector, lane])
                    .attribute("static_position", dynamic)
                    .value(vector.ty().element_or_self())
            };
            stack.guard(mask.map(|mask| pick(stack.inside, mask[part])));
            let (inside, mut mapping) = (stack.inside, IrMapping::default());
            for input in &inputs {
                mapping.set(
                    *input,
                    if self.divergence.varies(*input) {
                        pick(inside, self.vectors[input][part])
                    } else {
                        self.scalars.get(*input)
                    },
                );
            }
            let copy = mapping.copy(inside, op);
            LoopAttr::Remainder.put_on_all([copy]);
            let put = |(value, vector): (Value<'c>, &Value<'c>)| {
                inside
                    .op("vector.insert")
                    .operands(&[value, *vector, lane])
                    .attribute("static_position", dynamic)
                    .value(vector.ty())
            };
            let next = Vec::from_iter(copy.results().into_iter().zip(&stack.carried).map(put));
            built
                .iter_mut()
                .zip(stack.close(&next))
                .for_each(|(parts, vector)| parts[part] = vector);
        }
        results.into_iter().zip(built).for_each(|(result, parts)| self.set(result, parts));
    }
}
