//! Divides the units of a file into batches, which are compiled side by side.

use std::collections::HashSet;

use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::calls::has_body;

use super::marker::{Kind, kind_of};

/// A batch of fewer units would spend most of its time on starting MLIR.
const MIN_UNITS: usize = 8;
const MAX_BATCHES: usize = 4;

#[derive(Clone, Copy)]
pub struct Batch {
    index: usize,
    count: usize,
}

impl Batch {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Those for so many `units`. The machine has no say, so that every machine makes the same code.
    pub fn all(units: usize) -> Vec<Self> {
        let count = (units / MIN_UNITS).clamp(1, MAX_BATCHES);
        (0..count).map(|index| Self { index, count }).collect()
    }

    /// The number in the file of its loop `own`. The batches take turns with those.
    pub fn in_file(self, own: i64) -> i64 {
        own * self.count as i64 + self.index as i64
    }

    /// The inverse, if that loop is its own.
    pub fn own(self, in_file: i64) -> Option<i64> {
        Some(in_file / self.count as i64).filter(|own| self.in_file(*own) == in_file)
    }

    /// Erases from the imported `root` the functions of other batches. The first has all that name each other.
    pub fn select<'c>(self, root: Op<'c>) {
        let is_query = |op: Op| op.symbol_name().and_then(kind_of) == Some(Kind::Query);
        let mut functions = root.body().ops();
        functions.retain(|op| op.is(llvm::LLVMFuncOp) && (has_body(*op) || is_query(*op)));
        let name = |op: Op<'c>| op.symbol_name().unwrap_or_default();
        let names = HashSet::<_>::from_iter(functions.iter().copied().map(name));
        let mut tied = HashSet::new();
        for function in &functions {
            let named = function.visit().filter_map(referent).filter(|it| names.contains(it));
            tied.extend(named.flat_map(|other| [name(*function), other]));
        }
        let total = functions.len();
        for (position, function) in functions.into_iter().enumerate() {
            let is_first = is_query(function) || tied.contains(name(function));
            if self.index != if is_first { 0 } else { position * self.count / total } {
                function.erase();
            }
        }
    }
}

/// The symbol that `op` calls, or takes the address of.
fn referent(op: Op<'_>) -> Option<&str> {
    match op.opcode() {
        llvm::CallOp | llvm::InvokeOp => op.attribute("callee")?.as_symbol(),
        llvm::AddressOfOp => op.attribute("global_name")?.as_symbol(),
        _ => None,
    }
}
