//! Branches and inner loops, through which lanes may go different ways.

use pragmata_dialects::prelude::*;

use super::widen::{Mask, Parts, Vectorizer, blend};
use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;

/// Combines all lanes of all parts, by an operation of `arith` and its name as a reduction.
fn across<'c>(b: Builder<'c>, parts: &[Value<'c>], opcode: Opcode<'_>, kind: &str) -> Value<'c> {
    let joined = parts
        .iter()
        .copied()
        .reduce(|one, other| b.binary(opcode, one, other))
        .expect("a value has parts");
    b.op(vector::ReductionOp::with(joined, None))
        .spelt("kind", &format!("#vector.kind<{kind}>"))
        .value(joined.ty().element_or_self())
}

fn any<'c>(b: Builder<'c>, mask: &[Value<'c>]) -> Value<'c> {
    across(b, mask, arith::OrIOp, "or")
}

/// The lanes of `mask` in which `condition` holds. In the others it may be poison.
fn narrow<'c>(b: Builder<'c>, mask: Mask<'_, 'c>, condition: &[Value<'c>]) -> Parts<'c> {
    blend(b, mask, condition, &vec![b.zero(condition[0].ty()); condition.len()])
}

impl<'c> Vectorizer<'_, 'c> {
    /// Builds a side of a branch, and returns what it yields.
    fn side(
        &mut self,
        b: Builder<'c>,
        block: Option<Block<'c>>,
        like: &[Value<'c>],
        mask: Mask<'_, 'c>,
    ) -> Vec<Value<'c>> {
        block.map_or(Vec::new(), |block| {
            self.block(b, block, mask);
            self.pack(b, &block.terminator().operands(), like)
        })
    }

    /// Some values in the forms of `like`.
    fn blanks(&self, b: Builder<'c>, like: &[Value<'c>]) -> Vec<Value<'c>> {
        like.iter().flat_map(|value| vec![b.zero(self.vector(value.ty())); self.parts]).collect()
    }

    fn packed_types(&self, like: &[Value<'c>]) -> Vec<Type<'c>> {
        like.iter()
            .flat_map(|value| {
                if self.divergence.varies(*value) {
                    vec![self.vector(value.ty()); self.parts]
                } else {
                    vec![value.ty()]
                }
            })
            .collect()
    }

    pub fn branch(&mut self, b: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) {
        let (results, blocks) = (op.results(), [0, 1].map(|side| op.region(side).entry()));
        if !self.divergence.is_divergent(op) {
            let (branch, sides) = b.branch(
                self.scalars.get(op.cast::<scf::IfOp>().condition()),
                &self.packed_types(&results),
            );
            sides
                .into_iter()
                .zip(blocks)
                .for_each(|(side, block)| side.finish(&self.side(side, block, &results, mask)));
            self.unpack(&results, &branch.results());
            return;
        }
        let condition = self.get(b, op.cast::<scf::IfOp>().condition());
        let opposite = Vec::from_iter(condition.iter().map(|part| b.not(*part)));
        let [yes, no] = [(&condition, blocks[0]), (&opposite, blocks[1])].map(|(holds, block)| {
            let own = narrow(b, mask, holds);
            // A few operations that cannot go wrong cost less than a test.
            let is_cheap =
                |op: &Op| op.is_pure() && op.regions().is_empty() && op.dialect() != "math";
            let is_taken = block
                .is_some_and(|block| !block.statements().iter().all(is_cheap))
                .then(|| any(b, &own));
            b.provided(is_taken, &self.blanks(b, &results), |inside| {
                self.side(inside, block, &results, Some(&own))
            })
        });
        self.unpack(&results, &blend(b, Some(&condition), &yes, &no));
    }

    /// If its length varies, the loop is normal and its start uniform. It runs for the longest lane.
    pub fn for_loop(&mut self, b: Builder<'c>, inner: For<'c>, mask: Mask<'_, 'c>) {
        let (mut bounds, incoming) =
            (self.scalars.get_all(&inner.as_loop().bounds()), inner.iter_args());
        let ends = self.divergence.is_divergent(inner.op).then(|| {
            blend(b, mask, &self.get(b, inner.upper_bound()), &self.get(b, inner.lower_bound()))
        });
        ends.as_ref().inspect(|ends| bounds[1] = across(b, ends, arith::MaxSIOp, "maxsi"));
        let init_args = self.pack(b, &inner.init_args(), &incoming);
        let op = b
            .op(scf::ForOp::with(bounds[0], bounds[1], bounds[2], &init_args))
            .like(inner.op)
            .results(&types_of(&init_args))
            .regions(1)
            .build();
        self.note_loop(op);
        let (inside, arguments) =
            b.enter(op.region(0), &types_of(&[&bounds[..1], &init_args].concat()));
        self.unpack(&inner.body().arguments(), &arguments);

        let running = ends.map(|ends| {
            Vec::from_iter(
                ends.iter()
                    .map(|end| inside.compare(self.splat(inside, arguments[0]), CmpI::Slt, *end)),
            )
        });
        self.block(inside, inner.body(), running.as_deref().or(mask));
        inside.finish(&blend(
            inside,
            running.as_deref(),
            &self.pack(inside, &inner.yielded(), &incoming),
            &arguments[1..],
        ));
        self.unpack(&inner.results(), &op.results());
    }

    /// An `scf.while`. If lanes leave it at different times, it also carries which are left, and the
    /// results of those that have gone.
    pub fn while_loop(&mut self, b: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) {
        let (test, body, is_parted) = (
            op.body(),
            op.cast::<scf::WhileOp>().after().blocks()[0],
            self.divergence.is_divergent(op),
        );
        let end = test.terminator().cast::<scf::ConditionOp>();
        let (results, sources): (Vec<Value>, Vec<Value>) = op
            .results()
            .into_iter()
            .zip(end.args())
            .filter(|(result, _)| is_parted && !result.is_unused())
            .unzip();
        let mut init_args = self.pack(b, &op.operands(), &test.arguments());
        let mut types = self.packed_types(&body.arguments());
        if is_parted {
            let everyone = vec![b.integer(self.vector(b.context().int_type(1)), 1); self.parts];
            let extras = [mask.unwrap_or(&everyone), &self.blanks(b, &results)].concat();
            types.extend(types_of(&extras));
            init_args.extend(extras);
        }
        let new = b.op(scf::WhileOp::with(&init_args)).like(op).results(&types).regions(2).build();
        self.note_loop(new);
        let lanes = if is_parted { self.parts } else { 0 };

        let (inside, arguments) = b.enter(new.region(0), &types_of(&init_args));
        let (running, kept) = self.unpack(&test.arguments(), &arguments).split_at(lanes);
        self.block(inside, test, if is_parted { Some(running) } else { mask });
        let mut next = self.pack(inside, &end.args(), &body.arguments());
        let mut goes_on = self.scalars.get(end.condition());
        if is_parted {
            let still = narrow(inside, Some(running), &self.get(inside, end.condition()));
            goes_on = any(inside, &still);
            next.extend(
                [still, blend(inside, Some(running), &self.pack(inside, &sources, &results), kept)]
                    .concat(),
            );
        }
        inside.op(scf::ConditionOp::with(goes_on, &next)).build();

        let (inside, arguments) = b.enter(new.region(1), &types);
        let extras = self.unpack(&body.arguments(), &arguments);
        self.block(inside, body, if is_parted { Some(&extras[..lanes]) } else { mask });
        inside.finish(
            &[&self.pack(inside, &body.terminator().operands(), &test.arguments()), extras]
                .concat(),
        );

        let last = new.results();
        match is_parted {
            true => self.unpack(&results, &last[last.len() - results.len() * self.parts..]),
            false => self.unpack(&op.results(), &last),
        };
    }
}
