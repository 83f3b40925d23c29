//! Vectorizes branches and inner loops, with masks where the lanes diverge.

use pragmata_dialects::prelude::*;

use super::widen::{Mask, Parts, Vectorizer, blend};
use crate::analysis::for_loop::For;
use crate::analysis::loops::after_block;
use crate::rewrite::builder::Builder;

/// Reduces all lanes of all parts, by an operation of `arith` and its `#vector.kind`.
fn reduce_lanes<'c>(
    b: Builder<'c>,
    parts: &[Value<'c>],
    opcode: Opcode<'_>,
    kind: &str,
) -> Value<'c> {
    let joined = parts.iter().copied().reduce(|one, other| b.binary(opcode, one, other));
    let joined = joined.expect("a value has parts");
    b.op(vector::ReductionOp::with(joined, None))
        .parsed("kind", &format!("#vector.kind<{kind}>"))
        .value(joined.ty().element_or_self())
}

fn any<'c>(b: Builder<'c>, mask: &[Value<'c>]) -> Value<'c> {
    reduce_lanes(b, mask, arith::OrIOp, "or")
}

/// The lanes of `mask` in which `condition` holds. In the others it may be poison.
fn restrict<'c>(b: Builder<'c>, mask: Mask<'_, 'c>, condition: &[Value<'c>]) -> Parts<'c> {
    blend(b, mask, condition, &vec![b.zero(condition[0].ty()); condition.len()])
}

/// `a` and `b`, if `condition` is `a && b`.
fn conjuncts(condition: Value<'_>) -> Option<[Value<'_>; 2]> {
    let op = condition.definition()?;
    match op.dyn_cast::<arith::SelectOp>() {
        Some(it) => {
            (it.false_value().constant() == Some(0)).then(|| [it.condition(), it.true_value()])
        }
        None => op.dyn_cast::<arith::AndIOp>().map(|it| [it.lhs(), it.rhs()]),
    }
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

    /// Zeros in all parts, for each of `like`.
    fn zeros(&self, b: Builder<'c>, like: &[Value<'c>]) -> Vec<Value<'c>> {
        like.iter().flat_map(|value| vec![b.zero(self.vector(value.ty())); self.parts]).collect()
    }

    fn packed_types(&self, like: &[Value<'c>]) -> Vec<Type<'c>> {
        let types = |value: &Value<'c>| match self.divergence.varies(*value) {
            true => vec![self.vector(value.ty()); self.parts],
            false => vec![value.ty()],
        };
        like.iter().flat_map(types).collect()
    }

    pub fn branch(&mut self, b: Builder<'c>, op: scf::IfOp<'c>, mask: Mask<'_, 'c>) {
        let (results, blocks) =
            (op.results(), [op.then_region().entry(), op.else_region().entry()]);
        if !self.divergence.is_divergent(*op) {
            let types = self.packed_types(&results);
            let (branch, sides) = b.branch(self.scalars.get(op.condition()), &types);
            for (side, block) in sides.into_iter().zip(blocks) {
                side.scf_yield(&self.side(side, block, &results, mask));
            }
            self.unpack(&results, &branch.results());
            return;
        }
        let condition = self.get(b, op.condition());
        let opposite = Vec::from_iter(condition.iter().map(|part| b.not(*part)));
        let [yes, no] = [(&condition, blocks[0]), (&opposite, blocks[1])].map(|(holds, block)| {
            let own = restrict(b, mask, holds);
            // A few operations that cannot go wrong cost less than a test.
            let is_cheap =
                |op: &Op| op.is_pure() && op.regions().is_empty() && op.dialect() != "math";
            let is_costly = block.is_some_and(|block| !block.statements().iter().all(is_cheap));
            let is_taken = is_costly.then(|| any(b, &own));
            b.guarded(is_taken, &self.zeros(b, &results), |inside| {
                self.side(inside, block, &results, Some(&own))
            })
        });
        self.unpack(&results, &blend(b, Some(&condition), &yes, &no));
    }

    /// If its length varies, the loop is normal and its start uniform. It runs for the longest lane.
    pub fn for_loop(&mut self, b: Builder<'c>, inner: For<'c>, mask: Mask<'_, 'c>) {
        let [from, to, step] =
            [inner.lower_bound(), inner.upper_bound(), inner.step()].map(|it| self.scalars.get(it));
        let ends = self.divergence.is_divergent(inner.op).then(|| {
            blend(b, mask, &self.get(b, inner.upper_bound()), &self.get(b, inner.lower_bound()))
        });
        let to = ends.as_ref().map_or(to, |ends| reduce_lanes(b, ends, arith::MaxSIOp, "maxsi"));
        let init_args = self.pack(b, &inner.init_args(), &inner.iter_args());
        let slid = (mask.is_none() && ends.is_none()).then(|| self.slide(b, inner, &init_args));
        let (from, init_args) = slid.flatten().unwrap_or((from, init_args));
        let draft = b.op(scf::ForOp::with(from, to, step, &init_args)).attributes_of(inner.op);
        let new = For(draft.results(&types_of(&init_args)).regions(1).build().cast());
        self.note_loop(new.op);
        let (inside, arguments) =
            b.enter(new.region(0), &types_of(&[vec![from], init_args].concat()));
        self.unpack(&inner.body().arguments(), &arguments);

        let is_before = |end| inside.compare(self.splat(inside, new.iv()), CmpI::Slt, end);
        let running = ends.map(|ends| Vec::from_iter(ends.into_iter().map(is_before)));
        self.block(inside, inner.body(), running.as_deref().or(mask));
        let next = self.pack(inside, &inner.yielded(), &inner.iter_args());
        inside.scf_yield(&blend(inside, running.as_deref(), &next, &new.iter_args()));
        self.unpack(&inner.results(), &new.results());
    }

    /// Takes the uniform part out of a condition such as `error > tolerance && step < limit`. It ends
    /// the loop for all lanes at once, and so needs no mask.
    fn split_condition(&self, condition: Value<'c>) -> (Value<'c>, Option<Value<'c>>) {
        match conjuncts(condition) {
            Some([own, common] | [common, own]) if !self.divergence.varies(common) => {
                (own, Some(common))
            }
            _ => (condition, None),
        }
    }

    /// An `scf.while`. If lanes exit at different times, it also carries the mask of active lanes,
    /// and the results of those that have exited.
    pub fn while_loop(&mut self, b: Builder<'c>, op: Op<'c>, mask: Mask<'_, 'c>) {
        let (test, body, diverges) = (op.body(), after_block(op), self.divergence.is_divergent(op));
        let end = test.terminator().cast::<scf::ConditionOp>();
        let exits = op.results().into_iter().zip(end.args());
        let (results, sources): (Vec<_>, Vec<_>) =
            exits.filter(|(result, _)| diverges && !result.is_unused()).unzip();
        let mut init_args = self.pack(b, &op.operands(), &test.arguments());
        let mut types = self.packed_types(&body.arguments());
        if diverges {
            let all_lanes = vec![b.integer(self.vector(b.context().int_type(1)), 1); self.parts];
            let extras = [mask.unwrap_or(&all_lanes), &self.zeros(b, &results)].concat();
            types.extend(types_of(&extras));
            init_args.extend(extras);
        }
        let new = b
            .op(scf::WhileOp::with(&init_args))
            .attributes_of(op)
            .results(&types)
            .regions(2)
            .build();
        self.note_loop(new);
        let lanes = if diverges { self.parts } else { 0 };

        let (inside, arguments) = b.enter(new.region(0), &types_of(&init_args));
        let (running, kept) = self.unpack(&test.arguments(), &arguments).split_at(lanes);
        self.block(inside, test, if diverges { Some(running) } else { mask });
        let mut next = self.pack(inside, &end.args(), &body.arguments());
        let mut goes_on = self.scalars.get(end.condition());
        if diverges {
            let (own, common) = self.split_condition(end.condition());
            let still = restrict(inside, Some(running), &self.get(inside, own));
            goes_on = any(inside, &still);
            if let Some(common) = common {
                // Either may be poison where the other is false.
                let [own, common] = [goes_on, self.scalars.get(common)]
                    .map(|it| inside.op(llvm::FreezeOp::with(it)).value(it.ty()));
                goes_on = inside.binary(arith::AndIOp, own, common);
            }
            next.extend(still);
            next.extend(blend(inside, Some(running), &self.pack(inside, &sources, &results), kept));
        }
        inside.op(scf::ConditionOp::with(goes_on, &next)).build();

        let (inside, arguments) = b.enter(new.region(1), &types);
        let extras = self.unpack(&body.arguments(), &arguments);
        self.block(inside, body, if diverges { Some(&extras[..lanes]) } else { mask });
        let next = self.pack(inside, &body.terminator().operands(), &test.arguments());
        inside.scf_yield(&[&next, extras].concat());

        let last = new.results();
        match diverges {
            true => self.unpack(&results, &last[last.len() - results.len() * self.parts..]),
            false => self.unpack(&op.results(), &last),
        };
    }
}
