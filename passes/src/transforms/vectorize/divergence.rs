//! Which values may differ from lane to lane.

use std::collections::HashSet;

use pragmata_dialects::ir::Effect;
use pragmata_dialects::prelude::*;

use crate::analysis::dataflow::inputs;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::support::layout::is_vector_element;
use crate::support::report::line_of;
use crate::transforms::utils::temporaries::is_plain;

pub struct Divergence<'c> {
    varying: HashSet<Value<'c>>,
    /// The variables of the body, of which each lane has its own.
    private: HashSet<Value<'c>>,
}

/// Whether lanes that agree on its operands can share one run of `op`.
pub fn can_be_shared(op: Op<'_>) -> bool {
    let only_reads = |op: Op| {
        op.is_effect_free()
            || op
                .effects()
                .is_some_and(|all| all.iter().all(|effect| matches!(effect, Effect::Read(_))))
    };
    op.is(memref::StoreOp) || op.visit().all(only_reads)
}

impl<'c> Divergence<'c> {
    pub fn of(the_loop: For<'c>) -> Verdict<Self> {
        let all = the_loop.walk().split_off(1);
        let private = all.iter().filter(|op| op.is_allocation()).map(|op| op.result(0)).collect();
        let mut this = Self { varying: the_loop.body().arguments().into_iter().collect(), private };
        let mut known = 0;
        while std::mem::replace(&mut known, this.varying.len()) < known {
            all.iter().for_each(|op| this.spread(*op));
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
    fn follow(&mut self, sources: &[Value<'c>], targets: &[Value<'c>], always: bool) {
        let found = Vec::from_iter(
            targets
                .iter()
                .zip(sources)
                .filter(|(_, source)| always || self.varies(**source))
                .map(|(target, _)| *target),
        );
        self.varying.extend(found);
    }

    fn spread(&mut self, op: Op<'c>) {
        let (results, handed) = (op.results(), |region: usize| {
            op.region(region).entry().map_or(Vec::new(), |block| block.terminator().operands())
        });
        match op.opcode() {
            scf::IfOp => [0, 1]
                .into_iter()
                .for_each(|side| self.follow(&handed(side), &results, self.is_divergent(op))),
            scf::ForOp => {
                let inner = For(op.cast());
                [inner.init_args(), handed(0)].iter().for_each(|sources| {
                    self.follow(sources, &inner.iter_args(), self.is_divergent(op))
                });
                self.follow(&inner.iter_args(), &results, false);
            }
            scf::WhileOp => {
                [op.operands(), handed(1)]
                    .iter()
                    .for_each(|sources| self.follow(sources, &op.body().arguments(), false));
                self.follow(&handed(0)[1..], &op.region(1).blocks()[0].arguments(), false);
                self.follow(&handed(0)[1..], &results, self.is_divergent(op));
            }
            _ if op.is_allocation() => {}
            _ => {
                let differs = inputs(op)
                    .into_iter()
                    .any(|input| self.varies(input) || self.is_private(input));
                self.varying.extend(results.into_iter().filter(|_| differs || !can_be_shared(op)));
            }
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
        let is_number =
            |value: &Value| value.ty().is_float() || value.ty().integer_width().is_some();
        let arguments =
            op.blocks().into_iter().chain([op.block()]).flat_map(|block| block.arguments());
        if let Some(odd) = op
            .results()
            .into_iter()
            .chain(arguments)
            .find(|value| self.varies(*value) && !is_number(value))
        {
            return Err(format!(
                "a {}{at} would differ from lane to lane, and only numbers can",
                odd.ty()
            ));
        }
        let is_known = matches!(op.opcode(), scf::IfOp | scf::ForOp | scf::WhileOp);
        if !op.regions().is_empty()
            && !is_known
            && inputs(op).into_iter().any(|input| self.is_private(input))
            || op.walk().into_iter().skip(1).any(Op::is_allocation) && !is_known
        {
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
