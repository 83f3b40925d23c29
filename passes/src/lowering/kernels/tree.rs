//! Reductions within a workgroup. Each round halves the partial results that are left.

use pragmata_dialects::ir::Value;
use pragmata_dialects::oacc::Role;

use super::gang::Gang;
use super::runs::Traffic;
use super::team::Team;
use crate::analysis::reduction::Combiner;
use crate::directives::oacc::variable::Variable;
use crate::lowering::oacc::partial_results::Slices;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::builder::loops::LoopNestBuilder;
use crate::rewrite::reduction::combine;

impl<'c> Gang<'_, 'c> {
    /// Combines what the crews of a team hold. All get the totals of `numbers`, and those of
    /// `arrays` end up in the first crew's slice.
    pub fn tree(
        &mut self,
        place: Builder<'c>,
        [team, crew]: [Team<'c>; 2],
        numbers: &[(Value<'c>, Combiner)],
        arrays: &[Slices<'c>],
    ) -> Vec<Value<'c>> {
        let (crews, member) = (team.size / crew.size, team.share(place, crew));
        if numbers.is_empty() && arrays.is_empty() || crews == 1 {
            return numbers.iter().map(|(value, _)| *value).collect();
        }
        let slots = Vec::from_iter(
            numbers.iter().map(|(value, _)| team.allocate(place, value.ty(), &[crews])),
        );
        // Nobody can be using the slots: an earlier round of a loop around this has ended in a barrier.
        crew.lead(place, |place| {
            numbers
                .iter()
                .zip(&slots)
                .for_each(|((value, _), slot)| place.store(*value, *slot, &[member.position]));
        });
        self.have(Traffic::Writes);
        self.meet(place, team);

        let widest = (crews as u64).next_power_of_two() as i64 / 2;
        let mut stack = LoopNestBuilder::new(place, &[]);
        let round = stack.open_range(place.index(0), place.index(i64::from(widest.ilog2()) + 1));
        let inside = stack.inside;
        let distance = inside.binary("arith.shrui", inside.index(widest), round);
        let partner = inside.add(member.position, distance);
        let tests = [(member.position, distance), (partner, member.count)]
            .map(|(low, high)| inside.compare(low, Compare::Less, high));
        let busy = crew.provided(inside, inside.all(tests));
        busy.lead(inside, |place| {
            for ((_, combiner), slot) in numbers.iter().zip(&slots) {
                let [own, other] = [member.position, partner].map(|at| place.load(*slot, &[at]));
                place.store(combine(place, *combiner, own, other), *slot, &[member.position]);
            }
        });
        for slices in arrays {
            let own = crew.number(inside);
            let [own, other] =
                [own, inside.add(own, distance)].map(|at| slices.of_gang(inside, at));
            busy.work_on(inside, slices.variable.over(own), |place, variable| {
                variable.reduce(place, other)
            });
        }
        self.have(Traffic::Writes);
        self.meet(inside, team);
        stack.close(&[]);

        self.have(Traffic::Reads);
        slots.into_iter().map(|slot| place.load(slot, &[place.index(0)])).collect()
    }

    /// Combines the `total` that a tree has just given with the scalar `variable`. The tree's last
    /// barrier has left nobody reading that.
    pub fn add_total(
        &mut self,
        place: Builder<'c>,
        team: Team<'c>,
        variable: Variable<'c>,
        total: Value<'c>,
    ) {
        let (Role::Reduction(operator), original) = (variable.role, variable.shape.original) else {
            return;
        };
        team.lead(place, |place| {
            place.store(
                combine(place, variable.combiner(operator), place.load(original, &[]), total),
                original,
                &[],
            );
        });
        self.have(Traffic::Writes);
    }
}
