//! Divergence analysis: which values may differ from lane to lane.

use std::collections::HashSet;

use pragmata_dialects::ir::Effect;
use pragmata_dialects::prelude::*;

use crate::analysis::dataflow::inputs;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::analysis::loops::after_block;
use crate::support::layout::is_vector_element;
use crate::support::report::line_of;
use crate::transforms::utils::temporaries::is_plain;

pub struct Divergence<'c> {
    varying: HashSet<Value<'c>>,
    /// The variables of the body, of which each lane has its own.
    private: HashSet<Value<'c>>,
}

/// Whether lanes that agree on its operands can share one run of `op`.
fn can_be_shared(op: Op<'_>) -> bool {
    let only_reads = |op: Op| {
        let is_read = |effect: &Effect| matches!(effect, Effect::Read(_));
        op.is_effect_free() || op.effects().is_some_and(|all| all.iter().all(is_read))
    };
    op.is(memref::StoreOp) || op.visit().all(only_reads)
}

pub fn is_number(value: &Value<'_>) -> bool {
    value.ty().is_float() || value.ty().integer_width().is_some()
}

impl<'c> Divergence<'c> {
    pub fn of(the_loop: For<'c>) -> Verdict<Self> {
        let all = the_loop.walk().split_off(1);
        let private = all.iter().filter(|op| op.is_allocation()).map(|op| op.result(0)).collect();
        let mut this = Self { varying: the_loop.body().arguments().into_iter().collect(), private };
        let mut known = 0;
        while std::mem::replace(&mut known, this.varying.len()) < known {
            all.iter().for_each(|op| this.propagate(*op));
        }
        all.into_iter().try_for_each(|op| this.check(op))?;
        Ok(this)
    }

    pub fn varies(&self, value: Value<'c>) -> bool {
        self.varying.contains(&value)
    }

    pub fn is_private(&self, memory: Value<'c>) -> bool {
        self.private.contains(&memory)
    }

    /// Whether one scalar copy of `op` serves all lanes.
    pub fn is_uniform(&self, op: Op<'c>) -> bool {
        !inputs(op).into_iter().any(|it| self.varies(it) || self.is_private(it))
            && can_be_shared(op)
    }

    /// Whether some lanes may leave a loop, or take a branch, without the others.
    pub fn is_divergent(&self, op: Op<'c>) -> bool {
        match op.opcode() {
            scf::WhileOp => {
                self.varies(op.body().terminator().cast::<scf::ConditionOp>().condition())
            }
            scf::ForOp => self.varies(op.cast::<scf::ForOp>().upper_bound()),
            _ => self.varies(op.cast::<scf::IfOp>().condition()),
        }
    }

    /// Makes each of `targets` varying if its source is, or if `always`.
    fn join(&mut self, sources: &[Value<'c>], targets: &[Value<'c>], always: bool) {
        let found = targets.iter().zip(sources).filter(|(_, it)| always || self.varies(**it));
        self.varying.extend(Vec::from_iter(found.map(|(target, _)| *target)));
    }

    fn propagate(&mut self, op: Op<'c>) {
        let (results, yielded) = (op.results(), |block: Block<'c>| block.terminator().operands());
        match op.opcode() {
            scf::IfOp => {
                for side in op.blocks() {
                    self.join(&yielded(side), &results, self.is_divergent(op));
                }
            }
            scf::ForOp => {
                let inner = For(op.cast());
                self.join(&inner.init_args(), &inner.iter_args(), self.is_divergent(op));
                self.join(&inner.yielded(), &inner.iter_args(), self.is_divergent(op));
                self.join(&inner.iter_args(), &results, false);
            }
            scf::WhileOp => {
                let forwarded = op.body().terminator().cast::<scf::ConditionOp>().args();
                self.join(&op.operands(), &op.body().arguments(), false);
                self.join(&yielded(after_block(op)), &op.body().arguments(), false);
                self.join(&forwarded, &after_block(op).arguments(), false);
                self.join(&forwarded, &results, self.is_divergent(op));
            }
            _ if op.is_allocation() || self.is_uniform(op) => {}
            _ => self.varying.extend(results),
        }
    }

    fn check(&self, op: Op<'c>) -> Verdict<()> {
        let at = line_of(op.location());
        // Nothing tells whether what a pointer leads to is each lane's own.
        if op.operands().iter().any(|each| each.ty().is_llvm_pointer_type()) && !can_be_shared(op) {
            return Err(format!(
                "only innermost loops get lanes where memory is reached by pointers, as{at}"
            ));
        }
        let arguments =
            op.blocks().into_iter().chain([op.block()]).flat_map(|block| block.arguments());
        let mut values = op.results().into_iter().chain(arguments);
        if let Some(ty) = values.find(|it| self.varies(*it) && !is_number(it)).map(Value::ty) {
            let what =
                if ty.refers_to_memory() { "an address".to_owned() } else { format!("a {ty}") };
            return Err(format!("{what}{at} would differ from lane to lane, and only numbers can"));
        }
        let is_known = matches!(op.opcode(), scf::IfOp | scf::ForOp | scf::WhileOp);
        let uses_private = || inputs(op).into_iter().any(|input| self.is_private(input));
        let allocates = || op.visit().skip(1).any(Op::is_allocation);
        if !is_known && !op.regions().is_empty() && (uses_private() || allocates()) {
            return Err(format!("lanes cannot go through the {}{at}", op.opcode()));
        }
        let fits_lanes = |memory: Value| {
            is_vector_element(memory.ty().element_or_self())
                || memory.ty().element_or_self().integer_width() == Some(1)
        };
        let is_scalar_use = |user: Op| user.dialect() == "memref";
        if op.is_allocation()
            && (!is_plain(op)
                || !op.result(0).users().all(is_scalar_use)
                || !fits_lanes(op.result(0))
                || op.operands().into_iter().any(|size| self.varies(size)))
        {
            return Err(format!(
                "each lane would need its own of the variable{at}, and its size or its uses do not allow that"
            ));
        }
        Ok(())
    }
}
