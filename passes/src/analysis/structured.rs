//! The structured operations of `linalg`, each of which stands for a perfect nest of loops.
#![allow(unsafe_code)]

use mlir_sys::{MlirOperation, mlirLinalgGetIndexingMapsAttribute};
use pragmata_dialects::prelude::*;

unsafe extern "C" {
    fn pragmataCountLinalgLoops(op: MlirOperation) -> i64;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Structured<'c> {
    pub op: Op<'c>,
    /// The number of its loops. A *dimension* is a position among them.
    pub rank: usize,
}

pub struct Operand<'c> {
    pub value: Value<'c>,
    /// The coefficient of each dimension and then a constant, unless the subscript divides.
    subscripts: Vec<Option<Vec<i64>>>,
    pub is_output: bool,
}

impl<'c> Structured<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        // SAFETY: the glue takes any operation.
        let rank = unsafe { pragmataCountLinalgLoops(op.to_raw()) }.try_into().ok()?;
        Some(Self { op, rank })
    }

    pub fn operands(self) -> Vec<Operand<'c>> {
        // SAFETY: the operation is structured.
        let maps =
            unsafe { Attribute::from_raw(mlirLinalgGetIndexingMapsAttribute(self.op.to_raw())) };
        let inputs = self.op.operand_count() - self.op.body().terminator().operand_count();
        let operand = |(index, map): (usize, Attribute)| Operand {
            value: self.op.operand(index),
            subscripts: map.as_linear_map().unwrap_or_default(),
            is_output: index >= inputs,
        };
        maps.as_array().unwrap_or_default().into_iter().enumerate().map(operand).collect()
    }

    /// Whether it only moves elements, as a fill, a broadcast and a transposition do.
    pub fn only_copies(self) -> bool {
        self.op.body().statements().is_empty()
    }

    /// Whether no two iterations reach the same element of `operand`. So it is with the windows of a pooling
    /// that do not overlap.
    pub fn reaches_once(self, operand: &Operand<'c>) -> bool {
        let separates = |row: &Vec<i64>| {
            let terms = row[..self.rank].iter().map(|it| it.unsigned_abs()).zip(0..);
            let mut terms = Vec::from_iter(terms.filter(|(step, _)| *step != 0));
            terms.sort_unstable();
            terms.is_sorted_by(|(step, dimension), (next, _)| {
                let span = |trips: i64| step.checked_mul(trips.unsigned_abs());
                self.constant_trips(*dimension).and_then(span).is_some_and(|it| it <= *next)
            })
        };
        let rows = || operand.subscripts.iter().flatten().filter(|row| separates(row));
        (0..self.rank).all(|dimension| rows().any(|row| row[dimension] != 0))
    }

    /// The trips of a loop, if the type of an operand shows them.
    pub fn constant_trips(self, dimension: usize) -> Option<i64> {
        self.operands().iter().find_map(|it| it.value.ty().shape()?[it.axis_of(dimension)?])
    }
}

impl Operand<'_> {
    pub fn rank(&self) -> usize {
        self.subscripts.len()
    }

    /// The first axis whose subscript is just the loop `dimension`.
    pub fn axis_of(&self, dimension: usize) -> Option<usize> {
        let is_plain =
            |row: &[i64]| row.iter().enumerate().all(|(at, it)| *it == i64::from(at == dimension));
        self.subscripts.iter().position(|row| row.as_deref().is_some_and(is_plain))
    }

    /// Whether a subscript adds up several dimensions, as those of a convolution's input do.
    pub fn has_window(&self) -> bool {
        let terms = |row: &Vec<i64>| row[..row.len() - 1].iter().filter(|it| **it != 0).count();
        self.subscripts.iter().flatten().any(|row| terms(row) > 1)
    }

    pub fn varies_with(&self, dimension: usize) -> bool {
        self.subscripts.iter().any(|row| row.as_ref().is_none_or(|it| it[dimension] != 0))
    }
}

/// Whether `op` or anything within it takes or makes a tensor.
pub fn has_tensors(op: Op<'_>) -> bool {
    op.visit().any(|it| {
        let arguments = it.blocks().into_iter().flat_map(Block::arguments);
        arguments.chain(it.operands()).chain(it.results()).any(|value| value.ty().is_tensor())
    })
}
