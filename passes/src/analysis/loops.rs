//! One interface to every kind of loop, like MLIR's `LoopLikeOpInterface`.

use pragmata_dialects::oacc::{Comparison, Counter, Directive};
use pragmata_dialects::prelude::*;

/// The loops of a matrix product. With so many left to schedule, a loop around them is a batch.
pub const PRODUCT_DEPTH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop<'c> {
    pub op: Op<'c>,
}

/// A loop-carried value.
#[derive(Clone, Debug)]
pub struct IterArg<'c> {
    /// The value as an iteration receives it.
    pub incoming: Value<'c>,
    /// The uses that yield it to the next iteration.
    pub outgoing: Vec<Use<'c>>,
}

impl<'c> IterArg<'c> {
    pub fn yielded(&self) -> impl Iterator<Item = Value<'c>> {
        self.outgoing.iter().map(|end| end.user.operand(end.index))
    }
}

/// The body of an `scf.while`, which runs after its condition.
pub fn after_block(op: Op<'_>) -> Block<'_> {
    op.cast::<scf::WhileOp>().after().blocks()[0]
}

/// The most loops that stand around one another in `op`, itself included.
pub fn depth(op: Op<'_>) -> usize {
    let inner = op.blocks().into_iter().flat_map(Block::ops).map(depth).max();
    inner.unwrap_or(0) + Loop::of(op).map_or(0, |it| it.induction_vars().len().max(1))
}

impl<'c> Loop<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        let sequential = [scf::ForOp, affine::AffineForOp, scf::WhileOp];
        let parallel = [scf::ParallelOp, affine::AffineParallelOp, scf::ForallOp, oacc::NestOp];
        (sequential.contains(&op.opcode()) || parallel.contains(&op.opcode()))
            .then_some(Self { op })
    }

    /// The loop whose induction variable `iv` is.
    pub fn of_induction_var(iv: Value<'c>) -> Option<Self> {
        let owner = iv.definition().is_none().then(|| iv.block().owner())?;
        Self::of(owner).filter(|candidate| candidate.induction_vars().contains(&iv))
    }

    /// The closest loop around `op`.
    pub fn around(op: Op<'c>) -> Option<Self> {
        op.ancestors().find_map(Self::of)
    }

    pub fn is_while(self) -> bool {
        self.op.is(scf::WhileOp)
    }

    /// Whether there is no loop within it.
    pub fn is_innermost(self) -> bool {
        self.op.visit().skip(1).all(|op| Self::of(op).is_none())
    }

    /// Its induction variables, outermost first.
    pub fn induction_vars(self) -> Vec<Value<'c>> {
        let mut arguments = self.op.body().arguments();
        arguments.truncate(match self.op.opcode() {
            scf::ForOp | affine::AffineForOp => 1,
            scf::WhileOp => 0,
            scf::ForallOp => arguments.len() - self.op.results().len(),
            oacc::NestOp => Directive::of(self.op).map_or(0, |nest| nest.counters().len()),
            _ => arguments.len(),
        });
        arguments
    }

    /// The values that an `scf.for` counts through.
    pub fn range(self) -> Counter<'c> {
        let op = self.op.cast::<scf::ForOp>();
        let comparison =
            if op.has_attribute("unsignedCmp") { Comparison::Below } else { Comparison::To };
        Counter { from: op.lower_bound(), comparison, bound: op.upper_bound(), step: op.step() }
    }

    /// The initial values of its iteration arguments.
    pub fn init_args(self) -> Vec<Value<'c>> {
        match self.op.opcode() {
            scf::ForOp => self.op.cast::<scf::ForOp>().init_args(),
            affine::AffineForOp => self.op.cast::<affine::AffineForOp>().inits(),
            scf::ParallelOp => self.op.cast::<scf::ParallelOp>().init_vals(),
            scf::WhileOp => self.op.cast::<scf::WhileOp>().inits(),
            oacc::NestOp => Directive::of(self.op).map(|nest| nest.carried()).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// The operands that give its bounds and steps.
    pub fn bounds(self) -> Vec<Value<'c>> {
        let mut operands = self.op.operands();
        operands.truncate(operands.len() - self.init_args().len());
        operands
    }

    pub fn iter_args(self) -> Vec<IterArg<'c>> {
        let op = self.op;
        let skipped = self.induction_vars().len();
        let iter_arg = |index| {
            let (incoming, region, index) = match op.opcode() {
                scf::ParallelOp => {
                    let region = op.body().terminator().region(index);
                    (region.blocks()[0].argument(0), region, 0)
                }
                scf::WhileOp => {
                    (op.body().argument(index), op.cast::<scf::WhileOp>().after(), index)
                }
                _ => (op.body().argument(skipped + index), op.region(0), index),
            };
            let ends = region.blocks().into_iter().map(|block| block.terminator());
            let exits = ends.filter(|end| end.successors().is_empty());
            IterArg { incoming, outgoing: exits.map(|user| Use { user, index }).collect() }
        };
        (0..self.init_args().len()).map(iter_arg).collect()
    }
}
