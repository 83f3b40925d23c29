//! Scalarizes the `vector` dialect. A GPU's SIMD lanes are its invocations, so no vector is left.

use pragmata_dialects::prelude::*;

use super::flattener::{Flattener, Outcome, positions, shape_of, unsupported};
use crate::rewrite::builder::Builder;
use crate::support::layout::DYNAMIC;

fn integers(op: Op<'_>, name: &str) -> Vec<i64> {
    let listed = |list: Attribute| {
        list.as_integers()
            .or_else(|| list.as_array()?.iter().map(|each| each.as_integer()).collect())
    };
    op.attribute(name).and_then(listed).unwrap_or_default()
}

/// The row-major index of `position`, which may lack its last coordinates.
fn flat(shape: &[i64], position: &[i64]) -> usize {
    let axes = shape.iter().enumerate();
    axes.fold(0, |flat, (axis, size)| flat * size + position.get(axis).unwrap_or(&0)) as usize
}

impl<'c> Flattener<'_, 'c> {
    /// The scalars of the results of `op`, which have `types`.
    pub fn vector(
        &mut self,
        op: Op<'c>,
        b: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let operands = op.operands();
        if operands.iter().any(|value| value.ty().is_mem_ref()) {
            return self.vector_access(op, b, types);
        }
        let given = Vec::from_iter(operands.iter().map(|value| self.scalars(*value)));
        let all = positions(&shape_of(op.result(0).ty()));
        // Rearranges the only operand: `from` maps a position in the result to one in the source.
        let source = || op.cast::<UnaryOp>().input();
        let pick = |from: &dyn Fn(&[i64]) -> Vec<i64>| {
            let (scalars, shape) = (self.scalars(source()), shape_of(source().ty()));
            Vec::from_iter(all.iter().map(|at| scalars[flat(&shape, &from(at))]))
        };
        let below = |bounds: &[Value<'c>]| {
            let within = |at: &Vec<i64>| {
                let tests = bounds.iter().enumerate().map(|(axis, bound)| {
                    b.compare(b.i64(*at.get(axis).unwrap_or(&0)), CmpI::Slt, *bound)
                });
                b.all(tests).expect("a mask has a bound")
            };
            all.iter().map(within).collect()
        };
        Ok(match op.opcode() {
            vector::FromElementsOp | vector::ToElementsOp | vector::ShapeCastOp => given.concat(),
            vector::StepOp => all.iter().map(|at| b.i64(at[0])).collect(),
            vector::CreateMaskOp => below(&given.concat()),
            vector::ConstantMaskOp => {
                below(&Vec::from_iter(integers(op, "mask_dim_sizes").iter().map(|it| b.i64(*it))))
            }
            _ if let Some(op) = op.dyn_cast::<vector::FMAOp>() => {
                let [x, y, z] = [op.lhs(), op.rhs(), op.acc()].map(|value| self.scalars(value));
                let fma = |at: usize| b.op(math::FmaOp::with(x[at], y[at], z[at])).value(types[0]);
                (0..types.len()).map(fma).collect()
            }
            vector::BroadcastOp => pick(&|at| {
                let sizes = shape_of(source().ty());
                let trailing = at[at.len() - sizes.len()..].iter();
                trailing.zip(sizes).map(|(index, size)| index % size).collect()
            }),
            vector::TransposeOp => pick(&|at| {
                let mut pairs = Vec::from_iter(integers(op, "permutation").into_iter().zip(at));
                pairs.sort_unstable();
                pairs.into_iter().map(|(_, index)| *index).collect()
            }),
            vector::ExtractStridedSliceOp => pick(&|at| {
                let offsets = integers(op, "offsets").into_iter().chain(std::iter::repeat(0));
                at.iter().zip(offsets).map(|(index, offset)| index + offset).collect()
            }),
            _ if let Some(op) = op.dyn_cast::<vector::InsertStridedSliceOp>() => {
                let (slice, offsets) = (op.value_to_store(), integers(*op, "offsets"));
                let mut scalars = self.scalars(op.dest()).to_vec();
                for (at, scalar) in positions(&shape_of(slice.ty())).iter().zip(self.scalars(slice))
                {
                    let mut to = offsets.clone();
                    to.iter_mut().rev().zip(at.iter().rev()).for_each(|(to, index)| *to += index);
                    scalars[flat(&shape_of(op.dest().ty()), &to)] = *scalar;
                }
                scalars
            }
            vector::ShuffleOp => {
                let (both, mask) = (given.concat(), integers(op, "mask"));
                let row = types.len() / mask.len();
                let rows = mask.into_iter().map(|from| &both[from.max(0) as usize * row..][..row]);
                rows.flatten().copied().collect()
            }
            _ if let Some(op) = op.dyn_cast::<vector::ExtractOp>() => {
                let source = self.scalars(op.source());
                let mut scalars = source[..types.len()].to_vec();
                for (start, test) in self.candidates(*op, b, op.source(), &op.dynamic_position()) {
                    overwrite(b, &mut scalars, &source[start..], test);
                }
                scalars
            }
            _ if let Some(op) = op.dyn_cast::<vector::InsertOp>() => {
                let mut scalars = self.scalars(op.dest()).to_vec();
                for (start, test) in self.candidates(*op, b, op.dest(), &op.dynamic_position()) {
                    overwrite(b, &mut scalars[start..], self.scalars(op.value_to_store()), test);
                }
                scalars
            }
            _ if let Some(op) = op.dyn_cast::<vector::ReductionOp>() => {
                let terms =
                    op.acc().into_iter().chain([op.vector()]).flat_map(|it| self.scalars(it));
                let opcode = combining(op);
                Vec::from_iter(terms.copied().reduce(|sum, term| b.binary(opcode, sum, term)))
            }
            opcode => {
                return Err(unsupported(op, format!("run {opcode}"))
                    .help("spell it with vector.extract and vector.insert"));
            }
        })
    }

    /// Each index at which the position of `op` may start in `vector`, and the test that it does.
    fn candidates(
        &self,
        op: Op<'c>,
        b: Builder<'c>,
        vector: Value<'c>,
        dynamic: &[Value<'c>],
    ) -> Vec<(usize, Option<Value<'c>>)> {
        let (written, shape) = (integers(op, "static_position"), shape_of(vector.ty()));
        let mut all = positions(&shape[..written.len()]);
        all.retain(|at| {
            at.iter().zip(&written).all(|(index, written)| [*index, DYNAMIC].contains(written))
        });
        let test = |at: &[i64]| {
            let open = at.iter().zip(&written).filter(|(_, written)| **written == DYNAMIC);
            let pairs = open.zip(self.indices(dynamic));
            b.all(pairs.map(|((index, _), value)| b.compare(value, CmpI::Eq, b.i64(*index))))
        };
        all.iter().map(|at| (flat(&shape, at), test(at))).collect()
    }

    fn vector_access(
        &mut self,
        op: Op<'c>,
        b: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        // `value` is what is stored, or else what a lane keeps if it does not load.
        let (memref, corner, value, mask, offsets) = match op.opcode() {
            vector::LoadOp | vector::StoreOp => return self.rows(op.cast(), b, types),
            _ if let Some(op) = op.dyn_cast::<vector::TransferReadOp>() => {
                (op.base(), op.indices(), op.padding(), op.mask(), None)
            }
            _ if let Some(op) = op.dyn_cast::<vector::TransferWriteOp>() => {
                (op.base(), op.indices(), op.value_to_store(), op.mask(), None)
            }
            _ if let Some(op) = op.dyn_cast::<vector::MaskedLoadOp>() => {
                (op.base(), op.indices(), op.pass_thru(), Some(op.mask()), None)
            }
            _ if let Some(op) = op.dyn_cast::<vector::MaskedStoreOp>() => {
                (op.base(), op.indices(), op.value_to_store(), Some(op.mask()), None)
            }
            _ if let Some(op) = op.dyn_cast::<vector::GatherOp>() => {
                (op.base(), op.offsets(), op.pass_thru(), Some(op.mask()), Some(op.indices()))
            }
            _ if let Some(op) = op.dyn_cast::<vector::ScatterOp>() => {
                (op.base(), op.offsets(), op.value_to_store(), Some(op.mask()), Some(op.indices()))
            }
            opcode => {
                let error = unsupported(op, format!("run {opcode}"));
                return Err(error.help("use vector.load and vector.store"));
            }
        };
        let (corner, values) = (self.indices(&corner), self.scalars(value).to_vec());
        let is_transfer = matches!(op.opcode(), vector::TransferReadOp | vector::TransferWriteOp);
        let (rank, shape) =
            (corner.len(), shape_of(op.results().pop().or(mask).unwrap_or(value).ty()));

        // The dimension of the memref along which each dimension of the vector runs, if any.
        let mapped = |row: Option<Vec<i64>>| row?[..rank].iter().position(|factor| *factor == 1);
        let minor =
            |axis: usize| (rank + axis).checked_sub(shape.len()).filter(|_| offsets.is_none());
        let axes = match op.attribute("permutation_map").and_then(|map| map.as_linear_map()) {
            Some(rows) => Vec::from_iter(rows.into_iter().map(mapped)),
            None => Vec::from_iter((0..shape.len()).map(minor)),
        };
        let has_vector_elements = memref.ty().element_or_self().is_vector();
        if has_vector_elements || mask.is_some() && is_transfer && shape.len() > 1 {
            return Err(unsupported(op, format!("run this {}", op.name()))
                .help("use a vector of one dimension and a memref of numbers"));
        }
        let mut loaded = Vec::new();
        for (lane, position) in positions(&shape).into_iter().enumerate() {
            let mut indices = corner.clone();
            let mut tests = Vec::from_iter(mask.map(|mask| self.scalars(mask)[lane]));
            for (axis, step) in axes.iter().zip(position) {
                let Some(axis) = *axis else { continue };
                indices[axis] = b.add(indices[axis], b.i64(step));
                let size = self.memrefs[&memref].sizes[axis];
                tests.extend(is_transfer.then(|| b.compare(indices[axis], CmpI::Slt, size)));
            }
            let mut slot = self.slot(op, b, memref, &indices)?;
            if let Some(offset) = offsets.map(|offsets| self.scalars(offsets)[lane]) {
                slot.index = b.add(slot.index, b.resize(offset, slot.index.ty(), true));
            }
            // The padding of a `transfer_read` is one scalar for all lanes.
            let (test, value) = (b.all(tests), [values[lane % values.len()]]);
            match types.first() {
                Some(ty) => loaded.extend(b.guarded(test, &value, |b| self.load(b, slot, &[*ty]))),
                None => b.when(test, |b| self.store(b, slot, &value)),
            }
        }
        Ok(loaded)
    }

    /// Loads scalars of `types`, or stores the value of `op`, row by row.
    fn rows(
        &mut self,
        op: LoadOrStoreOp<'c>,
        b: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let values = if op.writes() { self.scalars(op.value()).to_vec() } else { Vec::new() };
        let mut outer = shape_of(op.value().ty());
        let length = outer.pop().unwrap_or(1) as usize;
        let mut loaded = Vec::new();
        for (row, position) in positions(&outer).into_iter().enumerate() {
            let mut indices = self.indices(&op.indices());
            let moved = indices.iter_mut().rev().skip(1).zip(position.into_iter().rev());
            moved.for_each(|(index, step)| *index = b.add(*index, b.i64(step)));
            let slot = self.slot(*op, b, op.memory(), &indices)?;
            match values[..] {
                [] => loaded.extend(self.load(b, slot, &types[..length])),
                _ => self.store(b, slot, &values[row * length..][..length]),
            }
        }
        Ok(loaded)
    }
}

/// Replaces `old` by `new`, element by element, if `test` holds or is absent.
fn overwrite<'c>(
    b: Builder<'c>,
    old: &mut [Value<'c>],
    new: &[Value<'c>],
    test: Option<Value<'c>>,
) {
    for (old, new) in old.iter_mut().zip(new) {
        *old = test.map_or(*new, |test| b.select(test, *new, *old));
    }
}

/// The operation that a reduction applies, by the case of its `#vector.kind`.
fn combining(op: vector::ReductionOp<'_>) -> Opcode<'static> {
    let is_float = op.result(0).ty().is_float();
    match op.attribute("kind").and_then(|kind| kind.enum_case()).unwrap_or_default().as_str() {
        "add" if is_float => arith::AddFOp,
        "mul" if is_float => arith::MulFOp,
        "add" => arith::AddIOp,
        "mul" => arith::MulIOp,
        "and" => arith::AndIOp,
        "or" => arith::OrIOp,
        "xor" => arith::XOrIOp,
        "minsi" => arith::MinSIOp,
        "minui" => arith::MinUIOp,
        "maxsi" => arith::MaxSIOp,
        "maxui" => arith::MaxUIOp,
        "minnumf" => arith::MinNumFOp,
        "maxnumf" => arith::MaxNumFOp,
        "minimumf" => arith::MinimumFOp,
        "maximumf" => arith::MaximumFOp,
        kind => unreachable!("vector.reduction has no kind {kind}"),
    }
}
