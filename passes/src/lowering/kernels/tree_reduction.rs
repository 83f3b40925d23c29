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
use crate::rewrite::reduction::combine;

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
