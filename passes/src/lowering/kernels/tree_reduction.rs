//! Tree reductions within a workgroup. Each round halves the number of partial results.

use pragmata_dialects::oacc::Role;
use pragmata_dialects::prelude::*;

use super::gang::Gang;
use super::segments::MemoryEffect;
use super::team::Team;
use crate::analysis::reduction::Combiner;
use crate::directives::oacc::variable::Variable;
use crate::lowering::oacc::partial_results::Slices;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::reduction::{combine, opcode_of};
use crate::support::subgroups::{Reduction, WARP_SIZE};

impl<'c> Gang<'_, 'c> {
    /// Reduces across the subteams of a team. Every invocation gets the totals of `numbers`, and
    /// those of `arrays` end up in the first subteam's slice.
    pub fn tree_reduce(
        &mut self,
        b: Builder<'c>,
        [team, subteam]: [Team<'c>; 2],
        numbers: &[(Value<'c>, Combiner)],
        arrays: &[Slices<'c>],
    ) -> Vec<Value<'c>> {
        let (subteams, member) = (team.size / subteam.size, team.share(b, subteam));
        if numbers.is_empty() && arrays.is_empty() || subteams == 1 {
            return numbers.iter().map(|(value, _)| *value).collect();
        }
        let slots = Vec::from_iter(
            numbers.iter().map(|(value, _)| team.allocate(b, value.ty(), &[subteams])),
        );
        if subteam.size == 1
            && arrays.is_empty()
            && let Some(all) = self.subgroup_reductions(team, numbers)
        {
            return self.reduce_by_subgroups(b, team, numbers, &all, &slots);
        }
        // The slots are free: any earlier iteration of an enclosing loop has ended in a barrier.
        subteam.on_leader(b, |b| {
            for ((value, _), slot) in numbers.iter().zip(&slots) {
                b.store(*value, *slot, &[member.position]);
            }
        });
        self.record(MemoryEffect::Write);
        self.barrier(b, team);

        let widest = (subteams as u64).next_power_of_two() as i64 / 2;
        let mut loops = LoopNestBuilder::new(b, &[]);
        let round = loops.open_range(b.index(0), b.index(i64::from(widest.ilog2()) + 1));
        let inside = loops.inside;
        let distance = inside.binary(arith::ShRUIOp, inside.index(widest), round);
        let partner = inside.add(member.position, distance);
        let tests = [(member.position, distance), (partner, member.count)]
            .map(|(low, high)| inside.compare(low, CmpI::Slt, high));
        let busy = subteam.guarded(inside, inside.all(tests));
        busy.on_leader(inside, |b| {
            for ((_, combiner), slot) in numbers.iter().zip(&slots) {
                let [own, other] = [member.position, partner].map(|at| b.load(*slot, &[at]));
                b.store(combine(b, *combiner, own, other), *slot, &[member.position]);
            }
        });
        for slices in arrays {
            let own = subteam.number(inside);
            let [own, other] =
                [own, inside.add(own, distance)].map(|at| slices.of_gang(inside, at));
            busy.distribute(inside, slices.variable.over(own), |b, variable| {
                variable.reduce(b, other)
            });
        }
        self.record(MemoryEffect::Write);
        self.barrier(inside, team);
        loops.close(&[]);

        self.record(MemoryEffect::Read);
        slots.into_iter().map(|slot| b.load(slot, &[b.index(0)])).collect()
    }

    /// How subgroups reduce each of `numbers`, if `team` is made of whole ones and they can.
    fn subgroup_reductions(
        &self,
        team: Team<'c>,
        numbers: &[(Value<'c>, Combiner)],
    ) -> Option<Vec<Reduction>> {
        let is_whole = team.size == team.workgroup_size && team.size % WARP_SIZE == 0;
        let family = (is_whole && self.offload.limits().has_subgroups)
            .then(|| self.offload.target.family())?;
        let reduction = |(value, combiner): &(Value, _)| {
            Reduction::on(family, opcode_of(*combiner, value.ty())?, value.ty())
        };
        numbers.iter().map(reduction).collect()
    }

    /// Each subgroup leaves its totals in `slots`, and then every invocation combines those.
    fn reduce_by_subgroups(
        &mut self,
        b: Builder<'c>,
        team: Team<'c>,
        numbers: &[(Value<'c>, Combiner)],
        reductions: &[Reduction],
        slots: &[Value<'c>],
    ) -> Vec<Value<'c>> {
        // Only at a barrier must the invocations of a subgroup come together again.
        self.record(MemoryEffect::Write);
        self.barrier(b, team);
        let [own, count, lane] = [gpu::SubgroupIdOp, gpu::NumSubgroupsOp, gpu::LaneIdOp]
            .map(|it| b.op(it).value(team.thread.ty()));
        let totals =
            Vec::from_iter(numbers.iter().zip(reductions).map(|((value, _), reduction)| {
                b.op(gpu::SubgroupReduceOp::with(*value))
                    .parsed("op", &reduction.attribute())
                    .value(value.ty())
            }));
        b.when(Some(b.compare(lane, CmpI::Eq, b.index(0))), |b| {
            totals.iter().zip(slots).for_each(|(total, slot)| b.store(*total, *slot, &[own]));
        });
        self.record(MemoryEffect::Write);
        self.barrier(b, team);

        self.record(MemoryEffect::Read);
        let combine_all = |((_, combiner), slot): (&(_, Combiner), &Value<'c>)| {
            let mut loops = LoopNestBuilder::new(b, &[b.load(*slot, &[b.index(0)])]);
            let at = loops.open_range(b.index(1), count);
            let sum =
                combine(loops.inside, *combiner, loops.carried[0], loops.inside.load(*slot, &[at]));
            loops.close(&[sum])[0]
        };
        numbers.iter().zip(slots).map(combine_all).collect()
    }

    /// Combines the `total` of a tree reduction with the scalar `variable`. After the reduction's
    /// last barrier, no invocation is still reading that variable.
    pub fn add_total(
        &mut self,
        b: Builder<'c>,
        team: Team<'c>,
        variable: Variable<'c>,
        total: Value<'c>,
    ) {
        let (Role::Reduction(operator), original) = (variable.role, variable.shape.original) else {
            return;
        };
        team.on_leader(b, |b| {
            let sum = combine(b, variable.combiner(operator), b.load(original, &[]), total);
            b.store(sum, original, &[]);
        });
        self.record(MemoryEffect::Write);
    }
}
