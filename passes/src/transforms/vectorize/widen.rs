//! Widens the operations of a body to vectors, or scalarizes those that have no vector form.

use std::collections::{HashMap, HashSet};

use melior::ir::attribute::DenseI64ArrayAttribute;
use pragmata_dialects::prelude::*;
use pragmata_targets::Costs;

use super::divergence::{Divergence, is_number};
use super::transpose::Transpose;
use crate::analysis::dataflow::inputs;
use crate::analysis::for_loop::For;
use crate::math::approximate;
use crate::math::real::Real;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::mapping::IrMapping;
use crate::support::layout::DYNAMIC;
use crate::support::loop_attrs::{self, LoopFlag};
use crate::transforms::utils::normalize::mark_remainder;

/// A varying value.
pub type Parts<'c> = Vec<Value<'c>>;

/// The active lanes, unless all are.
pub type Mask<'a, 'c> = Option<&'a [Value<'c>]>;

pub struct Vectorizer<'a, 'c> {
    pub the_loop: For<'c>,
    pub divergence: &'a Divergence<'c>,
    transposes: &'a [Transpose<'c>],
    pub costs: &'static Costs,
    pub width: i64,
    pub parts: usize,
    /// How many lanes have an iteration, unless all do.
    pub count: Option<Value<'c>>,
    /// Whether the report is to say nothing of the loops that are made.
    pub is_remainder: bool,
    /// How many loops over lanes it has made.
    pub lane_loops: usize,
    /// The copy of each uniform value. The induction variable maps to that of the first lane.
    pub scalars: IrMapping<'c>,
    vectors: HashMap<Value<'c>, Parts<'c>>,
    /// For each load in a sliding window: the parts that it read first, and how far it has moved since.
    pub windows: HashMap<Op<'c>, (Parts<'c>, i64)>,
}

fn position<'c>(b: Builder<'c>, lane: i64) -> Attribute<'c> {
    DenseI64ArrayAttribute::new(b.context(), &[lane]).into()
}

pub fn extract<'c>(b: Builder<'c>, vector: Value<'c>, lane: i64) -> Value<'c> {
    b.op(vector::ExtractOp::with(vector, &[]))
        .attribute("static_position", position(b, lane))
        .value(vector.ty().element_or_self())
}

pub fn insert<'c>(b: Builder<'c>, value: Value<'c>, vector: Value<'c>, lane: i64) -> Value<'c> {
    b.op(vector::InsertOp::with(value, vector, &[]))
        .attribute("static_position", position(b, lane))
        .value(vector.ty())
}

/// `new` in the lanes of `mask`, and `old` in the others.
pub fn blend<'c>(
    b: Builder<'c>,
    mask: Mask<'_, 'c>,
    new: &[Value<'c>],
    old: &[Value<'c>],
) -> Parts<'c> {
    let Some(mask) = mask else { return new.to_vec() };
    let parts = mask.iter().cycle().zip(new).zip(old);
    parts.map(|((mask, new), old)| b.select(*mask, *new, *old)).collect()
}

impl<'a, 'c> Vectorizer<'a, 'c> {
    pub fn new(
        the_loop: For<'c>,
        divergence: &'a Divergence<'c>,
        transposes: &'a [Transpose<'c>],
        costs: &'static Costs,
        width: i64,
        parts: usize,
    ) -> Self {
        Self {
            the_loop,
            divergence,
            transposes,
            costs,
            width,
            parts,
            count: None,
            is_remainder: false,
            lane_loops: 0,
            scalars: IrMapping::default(),
            vectors: HashMap::new(),
            windows: HashMap::new(),
        }
    }

    /// Whether it is a tuned unit-stride loop or a transposition, which the caches limit.
    pub fn is_paced_by_caches(&self) -> bool {
        LoopFlag::FULL_WIDTH.is_on(self.the_loop.op) || self.has_transposes()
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

    pub fn splat(&self, b: Builder<'c>, value: Value<'c>) -> Value<'c> {
        b.splat(value, self.vector(value.ty()))
    }

    /// `first`, plus the number of each lane.
    pub fn count_from(&self, b: Builder<'c>, first: Value<'c>) -> Parts<'c> {
        let steps = b.op(vector::StepOp).value(self.vector(b.context().index_type()));
        let part = |part| b.add(self.splat(b, b.add(first, b.index(part * self.width))), steps);
        (0..self.parts as i64).map(part).collect()
    }

    /// A value of the body in all lanes.
    pub fn get(&self, b: Builder<'c>, value: Value<'c>) -> Parts<'c> {
        match self.divergence.varies(value) {
            true => self.vectors[&value].clone(),
            false => vec![self.splat(b, self.scalars.get(value)); self.parts],
        }
    }

    pub fn set(&mut self, value: Value<'c>, parts: Parts<'c>) {
        self.vectors.insert(value, parts);
    }

    /// Flattens `values`. Each is a scalar or its parts, as the corresponding one of `like` is.
    pub fn pack(&self, b: Builder<'c>, values: &[Value<'c>], like: &[Value<'c>]) -> Vec<Value<'c>> {
        let flat = |(value, like): (&Value<'c>, &Value<'c>)| match self.divergence.varies(*like) {
            true => self.get(b, *value),
            false => vec![self.scalars.get(*value)],
        };
        values.iter().zip(like).flat_map(flat).collect()
    }

    /// Maps `values` to the start of `packed`, and returns the rest.
    pub fn unpack<'v>(
        &mut self,
        values: &[Value<'c>],
        mut packed: &'v [Value<'c>],
    ) -> &'v [Value<'c>] {
        for value in values {
            let varies = self.divergence.varies(*value);
            let (own, rest) = packed.split_at(if varies { self.parts } else { 1 });
            if varies {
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
        b: Builder<'c>,
        first: Value<'c>,
        sums: &[Value<'c>],
        count: Option<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let (the_loop, narrow) = (self.the_loop, b.context().int_type(32));
        let mask = count.map(|count| {
            let count = self.splat(b, b.resize(count, narrow, true));
            let below = |number| {
                let number = b.op(arith::IndexCastOp::with(number)).value(count.ty());
                b.compare(number, CmpI::Slt, count)
            };
            Vec::from_iter(self.count_from(b, b.index(0)).into_iter().map(below))
        });
        self.count = count;
        self.scalars.set(the_loop.iv(), first);
        self.set(the_loop.iv(), self.count_from(b, first));
        self.unpack(&the_loop.iter_args(), sums);
        self.block(b, the_loop.body(), mask.as_deref());
        blend(b, mask.as_deref(), &self.pack(b, &the_loop.yielded(), &the_loop.iter_args()), sums)
    }

    pub fn block(&mut self, b: Builder<'c>, block: Block<'c>, mask: Mask<'_, 'c>) {
        let mut waiting = Vec::from_iter(self.transposes.iter());
        let loaded: HashSet<_> = waiting.iter().flat_map(|block| block.loads.clone()).collect();
        for op in block.statements() {
            let b = b.located(op.location());
            match op.opcode() {
                _ if loaded.contains(&op) => {
                    let due = waiting.extract_if(.., |block| block.loads.contains(&op));
                    due.for_each(|block| self.load_transposed(b, block));
                }
                scf::IfOp => self.branch(b, op.cast(), mask),
                scf::ForOp => self.for_loop(b, For(op.cast()), mask),
                scf::WhileOp => self.while_loop(b, op, mask),
                memref::AllocOp | memref::AllocaOp => self.variable(b, op),
                memref::DeallocOp
                    if self.divergence.is_private(op.cast::<memref::DeallocOp>().memref()) => {}
                _ if self.divergence.is_uniform(op) => _ = self.scalars.copy(b, op),
                memref::LoadOp | memref::StoreOp if self.access(b, op, mask).is_some() => {}
                _ if self.elementwise(b, op, mask).is_some() => {}
                _ => self.scalarize(b, op, mask),
            }
        }
    }

    /// More copies of an interleaved body, or of a second version, only cost time to compile.
    pub fn spare_llvm(&self, new: Op<'c>) {
        let may_unroll = self.parts <= 2 && !LoopFlag::REMAINDER.is_on(self.the_loop.op);
        loop_attrs::mark_vectorized(new, may_unroll);
    }

    /// Flags a loop within the vector loop.
    pub fn note_loop(&self, new: Op<'c>) {
        self.spare_llvm(new);
        if self.is_remainder {
            LoopFlag::REMAINDER.set(new);
        }
    }

    fn elementwise(&mut self, b: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) -> Option<()> {
        let opcode = match op.opcode() {
            index::AddOp => arith::AddIOp,
            index::SubOp => arith::SubIOp,
            index::MulOp => arith::MulIOp,
            // These loop or divide, which the garbage in an inactive lane could upset.
            math::IPowIOp | math::FPowIOp => return None,
            // It leaves to the target whether to fuse, which no operation of `math` does.
            llvm::FMulAddOp => llvm::FMulAddOp,
            opcode if matches!(op.dialect(), "arith" | "math") => opcode,
            _ => return None,
        };
        op.operands().iter().all(is_number).then_some(())?;
        let mut operands =
            Vec::from_iter(op.operands().into_iter().map(|operand| self.get(b, operand)));
        if !op.is_pure() && op.dyn_cast::<BinaryOp>().is_some_and(|it| !it.rhs().ty().is_float()) {
            // An inactive lane must not divide by zero.
            let divisor = operands.last_mut()?;
            *divisor = blend(b, mask, divisor, &vec![b.integer(divisor[0].ty(), 1); self.parts]);
        }
        if let Some(function) = approximate::function_of(op) {
            let apply = |parts| side_by_side(b, parts, self.width, function);
            let group = 1 << self.parts.trailing_zeros();
            self.set(op.result(0), operands[0].chunks(group).flat_map(apply).collect());
            return Some(());
        }
        let types = Vec::from_iter(op.results().into_iter().map(|result| self.vector(result.ty())));
        let build = |part: usize| {
            let operands = Vec::from_iter(operands.iter().map(|parts| parts[part]));
            b.op(opcode).attributes_of(op).operands(&operands).results(&types).build().results()
        };
        let built = Vec::from_iter((0..self.parts).map(build));
        op.results().into_iter().enumerate().for_each(|(index, result)| {
            self.set(result, built.iter().map(|results| results[index]).collect())
        });
        Some(())
    }

    /// Runs `op` as it is for each lane in turn.
    fn scalarize(&mut self, b: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) {
        self.lane_loops += self.parts;
        let (inputs, results) = (inputs(op), op.results());
        let mut built = Vec::from_iter(
            results.iter().map(|result| vec![b.zero(self.vector(result.ty())); self.parts]),
        );
        for part in 0..self.parts {
            let first = Vec::from_iter(built.iter().map(|parts| parts[part]));
            let mut loops = LoopNestBuilder::new(b, &first);
            let lane = loops.open_range(b.index(0), b.index(self.width));
            let dynamic = DenseI64ArrayAttribute::new(b.context(), &[DYNAMIC]).into();
            let pick = |b: Builder<'c>, vector: Value<'c>| {
                b.op(vector::ExtractOp::with(vector, &[lane]))
                    .attribute("static_position", dynamic)
                    .value(vector.ty().element_or_self())
            };
            loops.guard(mask.map(|mask| pick(loops.inside, mask[part])));
            let (inside, mut mapping) = (loops.inside, IrMapping::default());
            for input in &inputs {
                let own =
                    self.divergence.varies(*input).then(|| pick(inside, self.vectors[input][part]));
                mapping.set(*input, own.unwrap_or(self.scalars.get(*input)));
            }
            let copy = mapping.copy(inside, op);
            mark_remainder(copy);
            let put = |(value, vector): (Value<'c>, &Value<'c>)| {
                let draft = inside.op(vector::InsertOp::with(value, *vector, &[lane]));
                draft.attribute("static_position", dynamic).value(vector.ty())
            };
            let next = Vec::from_iter(copy.results().into_iter().zip(&loops.carried).map(put));
            built.iter_mut().zip(loops.close(&next)).for_each(|(parts, new)| parts[part] = new);
        }
        results.into_iter().zip(built).for_each(|(result, parts)| self.set(result, parts));
    }
}

/// Applies `function` to a power of two of `parts` as to one vector. LLVM splits each operation in turn, so
/// their chains alternate. One chain after another would be more than the processor can look past.
fn side_by_side<'c>(
    b: Builder<'c>,
    parts: &[Value<'c>],
    width: i64,
    function: approximate::Function,
) -> Vec<Value<'c>> {
    if let [only] = parts {
        return vec![function(Real::new(b, *only)).value];
    }
    let join = |pair: &[Value<'c>]| b.shuffle([pair[0], pair[1]], 0..2 * width);
    let halves = |whole| [0, width].map(|from| b.shuffle([whole; 2], from..from + width));
    let joined = Vec::from_iter(parts.chunks(2).map(join));
    side_by_side(b, &joined, 2 * width, function).into_iter().flat_map(halves).collect()
}
