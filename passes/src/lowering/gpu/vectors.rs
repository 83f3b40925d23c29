//! Vectors in a flattened kernel. A GPU's lanes are its invocations, so a vector is just its numbers.

use melior::ir::{Attribute, Type, TypeLike};
use pragmata_dialects::ir::{AttributeExt, Op, TypeExt, Value};

use super::flatten::{Flattener, Outcome, positions, shape_of, unsupported};
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::support::layout::DYNAMIC;

fn integers(op: Op<'_>, name: &str) -> Vec<i64> {
    let listed = |list: Attribute| {
        list.as_integers()
            .or_else(|| list.as_array()?.iter().map(|each| each.as_integer()).collect())
    };
    op.attribute(name).and_then(listed).unwrap_or_default()
}

/// Where `position`, which may lack its last coordinates, is among the numbers of a vector.
fn flat(shape: &[i64], position: &[i64]) -> usize {
    shape
        .iter()
        .enumerate()
        .fold(0, |flat, (axis, size)| flat * size + position.get(axis).unwrap_or(&0)) as usize
}

impl<'c> Flattener<'_, 'c> {
    /// The numbers of the results of `op`, which have `types`.
    pub fn vector(
        &mut self,
        op: Op<'c>,
        place: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let operands = op.operands();
        if operands.iter().any(|value| value.ty().is_mem_ref()) {
            return self.vector_access(op, place, types);
        }
        let given = Vec::from_iter(operands.iter().map(|value| self.numbers(*value)));
        let shape = |value: Value| shape_of(value.ty());
        let all = positions(&shape(op.result(0)));
        let pick = |from: &dyn Fn(&[i64]) -> Vec<i64>| {
            Vec::from_iter(all.iter().map(|at| given[0][flat(&shape(operands[0]), &from(at))]))
        };
        let below = |bounds: &[Value<'c>]| {
            let within = |at: &Vec<i64>| {
                let tests = bounds.iter().enumerate().map(|(axis, bound)| {
                    place.compare(place.wide(*at.get(axis).unwrap_or(&0)), Compare::Less, *bound)
                });
                place.all(tests).expect("a mask has a bound")
            };
            all.iter().map(within).collect()
        };
        Ok(match op.name() {
            "vector.from_elements" | "vector.to_elements" | "vector.shape_cast" => given.concat(),
            "vector.step" => all.iter().map(|at| place.wide(at[0])).collect(),
            "vector.create_mask" => below(&given.concat()),
            "vector.constant_mask" => below(&Vec::from_iter(
                integers(op, "mask_dim_sizes").into_iter().map(|size| place.wide(size)),
            )),
            "vector.fma" => (0..types.len())
                .map(|lane| {
                    place
                        .op("math.fma")
                        .operands(&[0, 1, 2].map(|at| given[at][lane]))
                        .value(types[0])
                })
                .collect(),
            "vector.broadcast" => pick(&|at| {
                let sizes = shape(operands[0]);
                at[at.len() - sizes.len()..]
                    .iter()
                    .zip(sizes)
                    .map(|(index, size)| index % size)
                    .collect()
            }),
            "vector.transpose" => pick(&|at| {
                let mut pairs = Vec::from_iter(integers(op, "permutation").into_iter().zip(at));
                pairs.sort_unstable();
                pairs.into_iter().map(|(_, index)| *index).collect()
            }),
            "vector.extract_strided_slice" => pick(&|at| {
                let offsets = integers(op, "offsets").into_iter().chain(std::iter::repeat(0));
                at.iter().zip(offsets).map(|(index, offset)| index + offset).collect()
            }),
            "vector.insert_strided_slice" => {
                let (mut numbers, offsets) = (given[1].to_vec(), integers(op, "offsets"));
                for (at, number) in positions(&shape(operands[0])).into_iter().zip(given[0]) {
                    let mut to = offsets.clone();
                    to.iter_mut().rev().zip(at.iter().rev()).for_each(|(to, index)| *to += index);
                    numbers[flat(&shape(operands[1]), &to)] = *number;
                }
                numbers
            }
            "vector.shuffle" => {
                let (both, mask) = (given.concat(), integers(op, "mask"));
                let row = types.len() / mask.len();
                mask.into_iter()
                    .flat_map(|from| both[from.max(0) as usize * row..][..row].to_vec())
                    .collect()
            }
            "vector.extract" => {
                let mut numbers = given[0][..types.len()].to_vec();
                for (start, is_meant) in self.candidates(op, place, 0) {
                    let part = given[0][start..].iter();
                    numbers.iter_mut().zip(part).for_each(|(old, new)| {
                        *old = is_meant.map_or(*new, |test| place.select(test, *new, *old))
                    });
                }
                numbers
            }
            "vector.insert" => {
                let mut numbers = given[1].to_vec();
                for (start, is_meant) in self.candidates(op, place, 1) {
                    numbers[start..].iter_mut().zip(given[0]).for_each(|(old, new)| {
                        *old = is_meant.map_or(*new, |test| place.select(test, *new, *old))
                    });
                }
                numbers
            }
            "vector.reduction" => {
                let name = combining(
                    &op.attribute("kind").and_then(|kind| kind.enum_case()).unwrap_or_default(),
                    types[0],
                );
                let terms = given.iter().rev().flat_map(|numbers| numbers.iter().copied());
                Vec::from_iter(terms.reduce(|sum, term| place.binary(&name, sum, term)))
            }
            name => {
                return Err(unsupported(op, format!("run {name}"))
                    .help("spell it with vector.extract and vector.insert"));
            }
        })
    }

    /// Where the part that `op` names may start in its operand `vector`, and whether it does.
    fn candidates(
        &self,
        op: Op<'c>,
        place: Builder<'c>,
        vector: usize,
    ) -> Vec<(usize, Option<Value<'c>>)> {
        let (written, shape) = (integers(op, "static_position"), shape_of(op.operand(vector).ty()));
        let dynamic = self.indices(&op.operands()[vector + 1..]);
        let mut all = positions(&shape[..written.len()]);
        all.retain(|at| {
            at.iter().zip(&written).all(|(index, written)| [*index, DYNAMIC].contains(written))
        });
        let test = |at: &[i64]| {
            let open = at.iter().zip(&written).filter(|(_, written)| **written == DYNAMIC);
            place.all(open.zip(&dynamic).map(|((index, _), value)| {
                place.compare(*value, Compare::Equal, place.wide(*index))
            }))
        };
        all.iter().map(|at| (flat(&shape, at), test(at))).collect()
    }

    fn vector_access(
        &mut self,
        op: Op<'c>,
        place: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let operands = op.operands();
        let at = operands
            .iter()
            .position(|value| value.ty().is_mem_ref())
            .expect("an access has a memref");
        let (memref, rank) = (operands[at], self.memories[&operands[at]].sizes.len());
        let (corner, rest) = operands[at + 1..].split_at(rank);
        let corner = self.indices(corner);
        let numbers = |value: &Value<'c>| self.numbers(*value).to_vec();
        // What is stored, or else what a lane keeps if it does not load.
        let (values, mask, offsets) = match (op.name(), rest) {
            ("vector.load", []) => (Vec::new(), None, None),
            ("vector.store" | "vector.transfer_write", _) => {
                (numbers(&operands[0]), rest.first().map(numbers), None)
            }
            ("vector.transfer_read", [padding, mask @ ..]) => {
                (numbers(padding).repeat(types.len()), mask.first().map(numbers), None)
            }
            ("vector.maskedload" | "vector.maskedstore", [mask, values]) => {
                (numbers(values), Some(numbers(mask)), None)
            }
            ("vector.gather" | "vector.scatter", [offsets, mask, values]) => {
                (numbers(values), Some(numbers(mask)), Some(numbers(offsets)))
            }
            (name, _) => {
                return Err(
                    unsupported(op, format!("run {name}")).help("use vector.load and vector.store")
                );
            }
        };
        let vector = op
            .results()
            .into_iter()
            .chain(operands.iter().copied().rev())
            .find(|value| value.ty().is_vector());
        let shape = vector.map(|vector| shape_of(vector.ty())).unwrap_or_default();
        if matches!(op.name(), "vector.load" | "vector.store") {
            return self.rows(op, place, memref, &corner, &shape, (types, &values));
        }

        let axes =
            match op.attribute("permutation_map").and_then(|map| map.as_linear_map()) {
                Some(rows) => Vec::from_iter(
                    rows.into_iter().map(|row| row?[..rank].iter().position(|factor| *factor == 1)),
                ),
                None => Vec::from_iter((0..shape.len()).map(|axis| {
                    (rank + axis).checked_sub(shape.len()).filter(|_| offsets.is_none())
                })),
            };
        if memref.ty().element_or_self().is_vector()
            || mask.is_some() && op.name().contains("transfer") && shape.len() > 1
        {
            return Err(unsupported(op, format!("run this {}", op.name()))
                .help("use a vector of one dimension and a memref of numbers"));
        }
        let mut loaded = Vec::new();
        for (lane, position) in positions(&shape).into_iter().enumerate() {
            let (mut indices, mut tests) =
                (corner.clone(), Vec::from_iter(mask.as_ref().map(|mask| mask[lane])));
            for (axis, step) in
                axes.iter().zip(position).filter_map(|(axis, step)| Some(((*axis)?, step)))
            {
                indices[axis] = place.add(indices[axis], place.wide(step));
                let size = self.memories[&memref].sizes[axis];
                tests.extend(
                    op.name()
                        .contains("transfer")
                        .then(|| place.compare(indices[axis], Compare::Less, size)),
                );
            }
            let mut slot = self.slot(op, place, memref, &indices)?;
            offsets.as_ref().inspect(|offsets| {
                slot.index =
                    place.add(slot.index, place.resize(offsets[lane], slot.index.ty(), true))
            });
            match types.first() {
                Some(ty) => {
                    loaded.extend(place.provided(place.all(tests), &[values[lane]], |place| {
                        self.load(place, slot, &[*ty])
                    }))
                }
                None => {
                    place.when(place.all(tests), |place| self.store(place, slot, &[values[lane]]))
                }
            }
        }
        Ok(loaded)
    }

    /// Loads numbers of `types`, or stores `values`, row by row.
    fn rows(
        &mut self,
        op: Op<'c>,
        place: Builder<'c>,
        memref: Value<'c>,
        corner: &[Value<'c>],
        shape: &[i64],
        (types, values): (&[Type<'c>], &[Value<'c>]),
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let (outer, length) =
            shape.split_last().map_or((shape, 1), |(length, outer)| (outer, *length as usize));
        let mut loaded = Vec::new();
        for (row, position) in positions(outer).into_iter().enumerate() {
            let mut indices = corner.to_vec();
            let moved = indices.iter_mut().rev().skip(1).zip(position.into_iter().rev());
            moved.for_each(|(index, step)| *index = place.add(*index, place.wide(step)));
            let slot = self.slot(op, place, memref, &indices)?;
            match values {
                [] => loaded.extend(self.load(place, slot, &types[..length])),
                _ => self.store(place, slot, &values[row * length..][..length]),
            }
        }
        Ok(loaded)
    }
}

/// The operation for a `kind` of `vector.reduction`.
fn combining(kind: &str, ty: Type<'_>) -> String {
    let ending = match kind {
        "add" | "mul" if ty.is_float() => "f",
        "add" | "mul" | "and" | "or" | "xor" => "i",
        _ => "",
    };
    format!("arith.{kind}{ending}")
}
