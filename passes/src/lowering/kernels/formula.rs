//! Describes values of the host, for people who launch kernels from a host of their own.

use std::collections::HashMap;

use pragmata_dialects::ir::{AttributeExt, Op, Value};

use super::memory::is_allocation;
use crate::analysis::calls::is_function;
use crate::rewrite::builder::arithmetic::Compare;
use crate::support::report::place_of;

/// How deep a formula goes before it points at the source instead.
const MAX_DEPTH: usize = 12;

#[derive(Default)]
pub struct Formulas<'c> {
    /// The number of each allocation that has been named.
    buffers: HashMap<Op<'c>, usize>,
    /// The memory that is known by what it is for.
    purposes: HashMap<Value<'c>, String>,
}

impl<'c> Formulas<'c> {
    pub fn of(&mut self, value: Value<'c>) -> String {
        self.spell(value, MAX_DEPTH)
    }

    /// Calls `memory` by its `purpose` for the value `of`, as in `firstprivate(arg0)`.
    pub fn name(&mut self, memory: Value<'c>, purpose: &str, of: &str) {
        self.purposes.insert(memory, format!("{purpose}({of})"));
    }

    /// That of a memref, without the sizes of an allocation.
    pub fn name_of(&mut self, memref: Value<'c>) -> String {
        without_sizes(&self.of(memref))
    }

    fn spell(&mut self, value: Value<'c>, depth: usize) -> String {
        if let Some(purpose) = self.purposes.get(&value) {
            return purpose.clone();
        }
        let owner = value.block().owner();
        let op = match (value.constant(), value.definition()) {
            (Some(constant), _) => return constant.to_string(),
            (_, None) if is_function(owner) && owner.body() == value.block() => {
                return format!("arg{}", value.position());
            }
            (_, None) => {
                return format!("argument {} at {}", value.position(), place_of(owner.location()));
            }
            (_, Some(op)) if depth == 0 => {
                return format!("result {} at {}", value.position(), place_of(op.location()));
            }
            (_, Some(op)) => op,
        };
        let is_known = op.dialect() == "arith" && !op.is_constant()
            || is_allocation(op)
            || matches!(
                op.name(),
                "memref.dim"
                    | "memref.load"
                    | "memref.extract_aligned_pointer_as_index"
                    | "memref.cast"
                    | "hint.scratch"
                    | "memref.extract_strided_metadata"
            );
        if let Some(name) = op.attribute("name").and_then(|name| name.as_symbol()) {
            return format!("@{name}");
        } else if !is_known {
            return self.spell(value, 0);
        }
        let is_cast =
            op.name().contains("cast") && !op.is("arith.bitcast") || op.is("hint.scratch");
        let mut operands = Vec::from_iter(
            op.operands()
                .into_iter()
                .map(|operand| self.spell(operand, depth - usize::from(!is_cast))),
        );
        if op.dialect() == "memref" && !is_cast && !is_allocation(op) {
            operands[0] = without_sizes(&operands[0]);
        }
        let name = match op.name() {
            _ if is_cast => return operands.remove(0),
            "memref.dim" => "size".to_owned(),
            "memref.load" => "load".to_owned(),
            "memref.extract_aligned_pointer_as_index" => "address".to_owned(),
            "memref.extract_strided_metadata" => {
                let rank = (op.results().len() - 2) / 2;
                let Some(index) = value.position().checked_sub(2) else {
                    return format!("offset({})", operands[0]);
                };
                operands.push((index % rank).to_string());
                if index < rank { "size" } else { "stride" }.to_owned()
            }
            "arith.cmpi" => {
                let predicate =
                    op.attribute("predicate").and_then(|number| number.as_integer()).unwrap_or(0);
                Compare::NAMES[predicate as usize].to_owned()
            }
            _ if is_allocation(op) => {
                let next = self.buffers.len();
                format!("buffer{}", self.buffers.entry(op).or_insert(next))
            }
            name => name.trim_start_matches("arith.").to_owned(),
        };
        format!("{name}({})", operands.join(", "))
    }
}

fn without_sizes(formula: &str) -> String {
    formula
        .split_once('(')
        .filter(|_| formula.starts_with("buffer"))
        .map_or(formula, |(name, _)| name)
        .to_owned()
}
