//! Clones operations while remapping their operands, like MLIR's `IRMapping`.

use std::collections::HashMap;

use pragmata_dialects::prelude::*;

use super::builder::Builder;
use crate::analysis::dataflow::inputs;

#[derive(Clone, Default)]
pub struct IrMapping<'c>(HashMap<Value<'c>, Value<'c>>);

impl<'c> IrMapping<'c> {
    pub fn get(&self, old: Value<'c>) -> Value<'c> {
        *self.0.get(&old).unwrap_or(&old)
    }

    pub fn get_all(&self, old: &[Value<'c>]) -> Vec<Value<'c>> {
        old.iter().map(|value| self.get(*value)).collect()
    }

    pub fn set(&mut self, old: Value<'c>, new: Value<'c>) {
        self.0.insert(old, new);
    }

    pub fn set_all(&mut self, old: &[Value<'c>], new: &[Value<'c>]) {
        self.0.extend(old.iter().copied().zip(new.iter().copied()));
    }

    /// Remaps the operands of `op` and of all within it.
    pub fn rename(&self, op: Op<'c>) {
        for user in op.walk() {
            for (index, old) in user.operands().into_iter().enumerate() {
                self.0.get(&old).inspect(|new| user.set_operand(index, **new));
            }
        }
    }

    /// Copies `op`, and maps its results to those of the copy.
    pub fn copy(&mut self, b: Builder<'c>, op: Op<'c>) -> Op<'c> {
        let copy = b.copy(op);
        self.rename(copy);
        self.set_all(&op.results(), &copy.results());
        copy
    }

    /// Computes `value` again, with as many of the operations behind it as are `wanted`.
    pub fn rematerialize(
        &mut self,
        b: Builder<'c>,
        value: Value<'c>,
        wanted: &dyn Fn(Op<'c>) -> bool,
    ) -> Value<'c> {
        let mut pending = vec![value];
        while let Some(&next) = pending.last() {
            let is_due = |value: &Value<'c>| {
                !self.0.contains_key(value) && value.definition().is_some_and(wanted)
            };
            let Some(op) = next.definition().filter(|_| is_due(&next)) else {
                pending.pop();
                continue;
            };
            match inputs(op).into_iter().find(is_due) {
                Some(input) => pending.push(input),
                None => _ = self.copy(b, op),
            }
        }
        self.get(value)
    }
}
