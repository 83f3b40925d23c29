//! Writes values of the host as formulas over the function's arguments, such as `size(arg0, 1)`.
//! They go in the description of the kernels, for users who launch those from their own host code.

use std::collections::HashMap;

use pragmata_dialects::prelude::*;

use crate::analysis::calls::is_function;
use crate::support::report::position_of;

/// How deep a formula goes before it points at the source instead.
const MAX_DEPTH: usize = 12;

#[derive(Default)]
pub struct Formulas<'c> {
    /// The number of each allocation that has been named.
    buffers: HashMap<Op<'c>, usize>,
    /// Buffers that are named after their purpose.
    purposes: HashMap<Value<'c>, String>,
}

impl<'c> Formulas<'c> {
    pub fn of(&mut self, value: Value<'c>) -> String {
        self.spell(value, MAX_DEPTH)
    }

    /// Names `memory` after its `purpose` for the value `of`, as in `firstprivate(arg0)`.
    pub fn name(&mut self, memory: Value<'c>, purpose: &str, of: &str) {
        self.purposes.insert(memory, format!("{purpose}({of})"));
    }

    /// The formula of a memref, without the sizes of an allocation.
    pub fn name_of(&mut self, memref: Value<'c>) -> String {
        without_sizes(&self.of(memref))
    }

    fn spell(&mut self, value: Value<'c>, depth: usize) -> String {
        if let Some(purpose) = self.purposes.get(&value) {
            return purpose.clone();
        }
        let owner = value.block().owner();
        let source_of =
            |what, op: Op| format!("{what} {} at {}", value.position(), position_of(op.location()));
        let op = match (value.constant(), value.definition()) {
            (Some(constant), _) => return constant.to_string(),
            (_, None) if is_function(owner) && owner.body() == value.block() => {
                return format!("arg{}", value.position());
            }
            (_, None) => return source_of("argument", owner),
            (_, Some(op)) if depth == 0 => return source_of("result", op),
            (_, Some(op)) => op,
        };
        let is_cast = matches!(
            op.opcode(),
            arith::IndexCastOp | arith::IndexCastUIOp | memref::CastOp | hint::ScratchOp
        );
        let function = match op.opcode() {
            memref::DimOp | memref::ExtractStridedMetadataOp => Some("size"),
            memref::LoadOp => Some("load"),
            memref::ExtractAlignedPointerAsIndexOp => Some("address"),
            arith::CmpIOp => CmpI::of(op, "predicate").map(CmpI::spelling),
            arith::ConstantOp => None,
            // Any other arithmetic is written as its mnemonic.
            _ if op.dialect() == "arith" => op.name().rsplit('.').next(),
            _ => None,
        };
        if let Some(name) = op.attribute("name").and_then(|name| name.as_symbol()) {
            return format!("@{name}");
        } else if is_cast {
            return self.spell(op.cast::<UnaryOp>().input(), depth);
        } else if function.is_none() && !op.is_allocation() {
            return self.spell(value, 0);
        }
        let spell = |operand: Value<'c>| match self.spell(operand, depth - 1) {
            formula if operand.ty().refers_to_memory() && op.dialect() == "memref" => {
                without_sizes(&formula)
            }
            formula => formula,
        };
        let arguments = Vec::from_iter(op.operands().into_iter().map(spell)).join(", ");
        let Some(function) = function else {
            let next = self.buffers.len();
            return format!("buffer{}({arguments})", self.buffers.entry(op).or_insert(next));
        };
        if !op.is(memref::ExtractStridedMetadataOp) {
            return format!("{function}({arguments})");
        }
        // Its results are the base, the offset, the sizes and the strides.
        let rank = (op.results().len() - 2) / 2;
        match value.position().checked_sub(2) {
            None => format!("offset({arguments})"),
            Some(index) if index < rank => format!("size({arguments}, {index})"),
            Some(index) => format!("stride({arguments}, {})", index - rank),
        }
    }
}

fn without_sizes(formula: &str) -> String {
    let buffer = formula.split_once('(').filter(|_| formula.starts_with("buffer"));
    buffer.map_or(formula, |(name, _)| name).to_owned()
}
