//! Cuts a block into stretches of code that can be moved as one.

use std::collections::HashSet;

use pragmata_dialects::ir::{Block, Effect, Op, TypeExt, Use, Value};
use pragmata_dialects::oacc::Directive;

use super::memory::is_allocation;
use crate::analysis::dataflow::inputs;

pub enum Step<'c> {
    Apart(Op<'c>),
    Run(Run<'c>),
}

/// Consecutive operations of one block.
#[derive(Default)]
pub struct Run<'c> {
    pub ops: Vec<Op<'c>>,
    members: HashSet<Op<'c>>,
}

/// What some code may do to memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Traffic {
    #[default]
    None,
    Reads,
    Writes,
}

impl Traffic {
    /// That of `ops` and of all within them.
    pub fn of(ops: &[Op<'_>]) -> Self {
        let own = |op: Op| match (Directive::of(op), op.effects()) {
            (Some(nest), _) if nest.variables().is_empty() => Self::None,
            _ if op.dialect() == "hint" || is_allocation(op) => Self::None,
            (_, Some(effects)) if effects.is_empty() => Self::None,
            (_, Some(effects))
                if effects.iter().all(|effect| matches!(effect, Effect::Read(_))) =>
            {
                Self::Reads
            }
            _ => Self::Writes,
        };
        ops.iter().flat_map(|op| op.walk()).map(own).max().unwrap_or_default()
    }
}

impl<'c> Run<'c> {
    fn feeds(&self, op: Op<'c>) -> bool {
        inputs(op)
            .into_iter()
            .filter_map(Value::definition)
            .any(|source| self.members.contains(&source))
    }

    /// Its values that later code uses, each with those uses.
    pub fn outputs(&self) -> (Vec<Value<'c>>, Vec<Vec<Use<'c>>>) {
        let is_outside = |each: &Use<'c>| {
            std::iter::once(each.user)
                .chain(each.user.ancestors())
                .all(|op| !self.members.contains(&op))
        };
        let results = self.ops.iter().flat_map(|op| op.results());
        let uses = results
            .map(|value| (value, Vec::from_iter(value.uses().into_iter().filter(is_outside))));
        uses.filter(|(_, uses)| !uses.is_empty()).unzip()
    }
}

/// Gives each group of `uses` its own among `values`.
pub fn redirect<'c>(uses: &[Vec<Use<'c>>], values: &[Value<'c>]) {
    for (uses, value) in uses.iter().zip(values) {
        uses.iter().for_each(|each| each.user.set_operand(each.index, *value));
    }
}

/// The steps of `block`. Allocations, views, hints and whatever may run anywhere belong to none:
/// they move ahead of the run that they stand in, or else end it, since a run hands on only numbers.
pub fn steps<'c>(block: Block<'c>, is_apart: impl Fn(Op<'c>) -> bool) -> Vec<Step<'c>> {
    let (mut steps, mut run) = (Vec::new(), Run::default());
    for op in block.statements() {
        let is_declaration = is_allocation(op) || op.dialect() == "hint";
        let is_view =
            op.is_pure() && op.results().iter().any(|result| result.ty().refers_to_memory());
        if is_apart(op) {
            steps.extend([Step::Run(std::mem::take(&mut run)), Step::Apart(op)]);
        } else if (is_declaration || op.is_pure()) && !run.feeds(op) {
            run.ops.first().inspect(|first| op.move_before(**first));
        } else if is_declaration || is_view {
            steps.push(Step::Run(std::mem::take(&mut run)));
        } else {
            run.ops.push(op);
            run.members.insert(op);
        }
    }
    steps.push(Step::Run(run));
    steps.retain(|step| !matches!(step, Step::Run(run) if run.ops.is_empty()));
    steps
}
