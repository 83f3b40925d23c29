//! Splits a block into segments: sequences of operations that can be moved as one.

use std::collections::HashSet;

use pragmata_dialects::ir::Effect;
use pragmata_dialects::oacc::Directive;
use pragmata_dialects::prelude::*;

use crate::analysis::dataflow::inputs;

pub enum Step<'c> {
    /// An operation that the caller handles on its own.
    Single(Op<'c>),
    Segment(Segment<'c>),
}

/// Consecutive operations of one block.
#[derive(Default)]
pub struct Segment<'c> {
    pub ops: Vec<Op<'c>>,
    members: HashSet<Op<'c>>,
}

/// What some code may do to memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemoryEffect {
    #[default]
    None,
    Read,
    Write,
}

impl MemoryEffect {
    /// The strongest effect of `ops` and of the operations within them.
    pub fn of(ops: &[Op<'_>]) -> Self {
        let is_read = |effect: &Effect| matches!(effect, Effect::Read(_));
        let own = |op: Op| match (Directive::of(op), op.effects()) {
            (Some(nest), _) if nest.variables().is_empty() => Self::None,
            _ if op.dialect() == "hint" || op.is_allocation() => Self::None,
            (_, Some(effects)) if effects.is_empty() => Self::None,
            (_, Some(effects)) if effects.iter().all(is_read) => Self::Read,
            _ => Self::Write,
        };
        ops.iter().flat_map(|op| op.walk()).map(own).max().unwrap_or_default()
    }
}

impl<'c> Segment<'c> {
    fn feeds(&self, op: Op<'c>) -> bool {
        inputs(op).into_iter().filter_map(Value::definition).any(|op| self.members.contains(&op))
    }

    /// Its values that later code uses, each with those uses.
    pub fn outputs(&self) -> (Vec<Value<'c>>, Vec<Vec<Use<'c>>>) {
        let is_outside = |each: &Use<'c>| {
            !std::iter::successors(Some(each.user), |op| op.parent())
                .any(|op| self.members.contains(&op))
        };
        let results = self.ops.iter().flat_map(|op| op.results());
        let uses = results
            .map(|value| (value, Vec::from_iter(value.uses().into_iter().filter(is_outside))));
        uses.filter(|(_, uses)| !uses.is_empty()).unzip()
    }
}

/// Replaces each group of `uses` by the corresponding one of `values`.
pub fn replace_uses<'c>(uses: &[Vec<Use<'c>>], values: &[Value<'c>]) {
    for (uses, value) in uses.iter().zip(values) {
        uses.iter().for_each(|each| each.user.set_operand(each.index, *value));
    }
}

/// Reorders `block` and splits it into steps. Allocations, views, hints and pure operations move
/// ahead of the current segment if they can. If not, the first three end it, since a segment's
/// outputs must be numbers.
pub fn split_into_steps<'c>(block: Block<'c>, is_single: impl Fn(Op<'c>) -> bool) -> Vec<Step<'c>> {
    let (mut steps, mut segment) = (Vec::new(), Segment::default());
    for op in block.statements() {
        let is_declaration = op.is_allocation() || op.dialect() == "hint";
        let is_view =
            op.is_pure() && op.results().iter().any(|result| result.ty().refers_to_memory());
        if is_single(op) {
            steps.extend([Step::Segment(std::mem::take(&mut segment)), Step::Single(op)]);
        } else if (is_declaration || op.is_pure()) && !segment.feeds(op) {
            segment.ops.first().inspect(|first| op.move_before(**first));
        } else if is_declaration || is_view {
            steps.push(Step::Segment(std::mem::take(&mut segment)));
        } else {
            segment.ops.push(op);
            segment.members.insert(op);
        }
    }
    steps.push(Step::Segment(segment));
    steps.retain(|step| !matches!(step, Step::Segment(segment) if segment.ops.is_empty()));
    steps
}
