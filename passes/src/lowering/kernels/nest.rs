//! Replaces an `oacc.nest` by the loops that one invocation runs.

use pragmata_dialects::oacc::{Directive, Role};
use pragmata_dialects::prelude::*;
use pragmata_targets::gpu::DEFAULT_TILE;

use super::gang::Gang;
use super::iterations::{Distribution, Iteration};
use super::plan::{LoopPlan, Mapping};
use super::segments::MemoryEffect;
use super::team::Team;
use crate::analysis::reduction::Accumulation;
use crate::directives::oacc::variable::{self, Variable, scratch};
use crate::lowering::oacc::partial_results::Slices;
use crate::lowering::oacc::space;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::reduction::first_values;
use crate::rewrite::share::Share;
use crate::rewrite::trip_count::trip_count;

/// The copy of a variable that one team has.
#[derive(Clone, Copy)]
pub struct TeamCopy<'c> {
    pub variable: Variable<'c>,
    pub value: Value<'c>,
    /// Where all teams' copies lie, if they must reach each other's.
    slices: Option<Slices<'c>>,
}

impl<'c> Gang<'_, 'c> {
    /// Lowers `op` for `team`. Its results are those of this gang's part.
    pub fn lower_nest(&mut self, op: Op<'c>, team: Team<'c>) {
        let (directive, b) = (Directive::of(op).expect("a sealed loop"), Builder::before(op));
        let LoopPlan { schedule, mapping, accumulations } = &self.plan.loops[&op];
        // A subteam is the invocations that run one iteration together.
        let subteam = team.split(match mapping {
            Mapping::Sequential => team.size,
            Mapping::Workers => self.plan.lanes,
            Mapping::Lanes => 1,
        });
        let settings = directive.settings(self.offload.device_types());
        let gang = schedule.sharing.dimension().zip(self.gangs);
        let gang = gang.map(|(dimension, gangs)| gangs.share(b, dimension, &settings));
        let member = (subteam.size < team.size).then(|| team.share(b, subteam));
        let starts = [gang, member].into_iter().fold(directive.carried(), |starts, share| {
            first_values(b, &starts, accumulations, share)
        });

        let variables = variable::variables(&directive);

        if subteam.size == 1 {
            self.sync_for(b, team, MemoryEffect::of(&[op]));
        } else if variables.iter().any(|each| each.role.is_reduction()) {
            self.sync_for(b, team, MemoryEffect::Write);
        }
        let open = |variable| self.open_copy(b, variable, subteam, member.is_some());
        let copies = Vec::from_iter(variables.into_iter().map(open));
        self.barrier(b, subteam);

        let mut loops = LoopNestBuilder::new(b, &starts);
        loops.guard(team.is_active.filter(|_| subteam.size == 1));
        let (numbers, exists) = self.open_loops(&mut loops, &directive, subteam, gang, member);
        let (inside, exists) = match subteam.size {
            1 => {
                loops.guard(exists);
                (Team { is_active: None, ..subteam }, None)
            }
            _ => (subteam.guarded(loops.inside, exists), exists),
        };
        let mut arguments = space::induction_values(loops.inside, &directive, &numbers);
        arguments.extend(loops.carried.iter().chain(copies.iter().map(|copy| &copy.value)));
        op.body().replace_arguments(&arguments);
        self.lower_block(op.body(), inside);
        let mut yielded = loops.inside.splice(op.region(0), &[], oacc::YieldOp);
        if let Some(exists) = exists {
            for (new, old) in yielded.iter_mut().zip(&loops.carried) {
                *new = loops.inside.select(exists, *new, *old);
            }
        }
        if self.direct_loop != Some(op) {
            self.barrier(loops.inside, subteam);
        }
        let mut results = loops.close(&yielded);

        match member {
            Some(_) => {
                self.reduce_subteams(b, [team, subteam], &mut results, accumulations, &copies)
            }
            None => copies.into_iter().for_each(|copy| self.close_copy(b, copy, team)),
        }
        op.replace_with(&results);
    }

    fn open_loops(
        &self,
        loops: &mut LoopNestBuilder<'c>,
        nest: &Directive<'c>,
        subteam: Team<'c>,
        gang: Option<Share<'c>>,
        member: Option<Share<'c>>,
    ) -> Iteration<'c> {
        let (b, settings) = (loops.inside, nest.settings(self.offload.device_types()));
        let schedule = self.plan.loops[&nest.op].schedule;
        let mut trips = Vec::from_iter(nest.counters().into_iter().map(|it| trip_count(b, it)));
        let may_share = schedule.may_share(b, &settings);
        let gang = gang.map(|gang| gang.guarded(b, may_share, &mut trips[0]));
        let tile = if schedule.may_reorder { &settings.tile[..] } else { &[] };
        let Some(member) = member else {
            let tile = space::tile_sizes(tile, trips.len(), DEFAULT_TILE);
            return (space::open(loops, &trips, settings.depth(), &tile, gang), None);
        };

        let (trips, rest) = trips.split_at(settings.depth().min(trips.len()));
        let (in_lockstep, offload) = (subteam.size > 1, self.offload);
        let distribution =
            Distribution { trips, tile, gang, member, may_share, in_lockstep, offload };
        let is_direct = self.direct_loop == Some(nest.op);
        let (mut numbers, exists) =
            if is_direct { distribution.map_directly(b) } else { distribution.open(loops) };
        let zero = loops.inside.index(0);
        numbers.extend(rest.iter().map(|trips| loops.open_range(zero, *trips)));
        (numbers, exists)
    }

    /// Allocates and initializes a copy of `variable` for each `subteam`.
    pub fn open_copy(
        &mut self,
        b: Builder<'c>,
        variable: Variable<'c>,
        subteam: Team<'c>,
        has_peers: bool,
    ) -> TeamCopy<'c> {
        let is_one_number =
            variable.shape.is_scalar() && matches!(variable.role, Role::Reduction(_));
        let slices = (has_peers && variable.role.is_reduction() && !is_one_number)
            .then(|| Slices::new(b, variable, b.index(self.whole.size / subteam.size)));
        let storage = match slices {
            Some(slices) => {
                self.whole.mark_shared(slices.buffer);
                slices.of_gang(b, subteam.number(b))
            }
            None => {
                let (storage, buffer) = variable.shape.on_heap(b);
                subteam.mark_shared(buffer);
                storage
            }
        };
        if variable.role != Role::Private {
            subteam.distribute(b, variable, |b, variable| variable.initialize(b, storage));
        }
        TeamCopy { variable, value: scratch(b, storage), slices }
    }

    /// Combines the copy that `team` has with its variable, if that is a reduction.
    pub fn close_copy(&mut self, b: Builder<'c>, copy: TeamCopy<'c>, team: Team<'c>) {
        if copy.variable.role.is_reduction() {
            self.sync_for(b, team, MemoryEffect::Write);
            team.distribute(b, copy.variable, |b, variable| variable.reduce(b, copy.value));
        }
    }

    /// Reduces the carried values and the reduction variables across the subteams of a team.
    fn reduce_subteams(
        &mut self,
        b: Builder<'c>,
        [team, subteam]: [Team<'c>; 2],
        results: &mut [Value<'c>],
        accumulations: &[Accumulation],
        copies: &[TeamCopy<'c>],
    ) {
        let mut numbers = Vec::new();
        let mut changed = Vec::new();
        for (result, accumulation) in results.iter_mut().zip(accumulations) {
            if let Accumulation::By(combiner) = accumulation {
                numbers.push((*result, *combiner));
                changed.push(result);
            }
        }
        let mut scalars = Vec::new();
        for copy in copies.iter().filter(|copy| copy.slices.is_none()) {
            if let Role::Reduction(operator) = copy.variable.role {
                self.sync_for(b, subteam, MemoryEffect::Read);
                numbers.push((b.load(copy.value, &[]), copy.variable.combiner(operator)));
                scalars.push(copy.variable);
            }
        }
        let arrays = Vec::from_iter(copies.iter().filter_map(|copy| copy.slices));
        let mut totals = self.tree_reduce(b, [team, subteam], &numbers, &arrays).into_iter();
        changed.into_iter().zip(&mut totals).for_each(|(result, total)| *result = total);

        for (variable, total) in scalars.into_iter().zip(totals) {
            self.add_total(b, team, variable, total);
        }
        for slices in arrays {
            let first = b.multiply(team.number(b), b.index(team.size / subteam.size));
            let (variable, value) = (slices.variable, slices.of_gang(b, first));
            self.close_copy(b, TeamCopy { variable, value, slices: None }, team);
        }
    }
}
