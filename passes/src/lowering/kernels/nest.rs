//! Replaces an `oacc.nest` by the loops that one invocation runs.

use pragmata_dialects::ir::{Op, Value};
use pragmata_dialects::oacc::{Directive, Role};

use super::gang::Gang;
use super::iterations::{DEFAULT_TILE, Dealing, Visit};
use super::plan::{LoopPlan, Spread};
use super::runs::Traffic;
use super::team::Team;
use crate::analysis::reduction::Accumulation;
use crate::directives::oacc::variable::{self, Variable, scratch};
use crate::lowering::oacc::partial_results::Slices;
use crate::lowering::oacc::space;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::builder::loops::LoopNestBuilder;
use crate::rewrite::loops;
use crate::rewrite::reduction::first_values;
use crate::rewrite::share::Share;

/// The copy of a variable that one team has.
#[derive(Clone, Copy)]
pub struct Copy<'c> {
    pub variable: Variable<'c>,
    pub value: Value<'c>,
    /// Where all teams' copies lie, if they must reach each other's.
    slices: Option<Slices<'c>>,
}

impl<'c> Gang<'_, 'c> {
    /// Lowers `op` for `team`. Its results are those of this gang's part.
    pub fn nest(&mut self, op: Op<'c>, team: Team<'c>) {
        let (directive, place) = (Directive::of(op).expect("a sealed loop"), Builder::before(op));
        let LoopPlan { schedule, spread, accumulations } = &self.plan.loops[&op];
        // A crew is those who run one iteration together.
        let crew = team.split(match spread {
            Spread::Together => team.size,
            Spread::Workers => self.plan.lanes,
            Spread::Lanes => 1,
        });
        let settings = directive.settings(self.offload.device_types());
        let gang = schedule.sharing.dimension().zip(self.gangs);
        let gang = gang.map(|(dimension, gangs)| gangs.share(place, dimension, &settings));
        let member = (crew.size < team.size).then(|| team.share(place, crew));
        let starts = [gang, member].into_iter().fold(directive.carried(), |starts, share| {
            first_values(place, &starts, accumulations, share)
        });

        let variables = variable::variables(&directive);
        let traffic = Traffic::of(&[op]);
        match crew.size {
            1 => self.begin(place, team, traffic),
            _ if variables.iter().any(|each| each.role.is_reduction()) => {
                self.begin(place, team, Traffic::Writes)
            }
            _ => {}
        }
        let copies = Vec::from_iter(
            variables
                .into_iter()
                .map(|variable| self.open(place, variable, crew, member.is_some())),
        );
        self.meet(place, crew);

        let mut stack = LoopNestBuilder::new(place, &starts);
        stack.guard(team.is_active.filter(|_| crew.size == 1));
        let (numbers, exists) = self.open_loops(&mut stack, &directive, crew, gang, member);
        let (inside, exists) = match crew.size {
            1 => {
                stack.guard(exists);
                (Team { is_active: None, ..crew }, None)
            }
            _ => (crew.provided(stack.inside, exists), exists),
        };
        let mut arguments = space::induction_values(stack.inside, &directive, &numbers);
        arguments.extend(stack.carried.iter().chain(copies.iter().map(|copy| &copy.value)));
        op.body().replace_arguments(&arguments);
        self.block(op.body(), inside);
        let mut yielded = stack.inside.splice(op.region(0), &[], "oacc.yield");
        if let Some(exists) = exists {
            yielded
                .iter_mut()
                .zip(&stack.carried)
                .for_each(|(new, old)| *new = stack.inside.select(exists, *new, *old));
        }
        if self.covered != Some(op) {
            self.meet(stack.inside, crew);
        }
        let mut results = stack.close(&yielded);

        match member {
            Some(_) => self.gather(place, [team, crew], &mut results, accumulations, &copies),
            None => copies.into_iter().for_each(|copy| self.close(place, copy, team)),
        }
        op.replace_with(&results);
    }

    fn open_loops(
        &self,
        stack: &mut LoopNestBuilder<'c>,
        nest: &Directive<'c>,
        crew: Team<'c>,
        gang: Option<Share<'c>>,
        member: Option<Share<'c>>,
    ) -> Visit<'c> {
        let (place, settings) = (stack.inside, nest.settings(self.offload.device_types()));
        let schedule = self.plan.loops[&nest.op].schedule;
        let mut trips = Vec::from_iter(
            nest.counters().into_iter().map(|counter| loops::trip_count(place, counter)),
        );
        let may_share = schedule.may_share(place, &settings);
        let gang = gang.map(|gang| gang.provided(place, may_share, &mut trips[0]));
        let tile = if schedule.may_reorder { &settings.tile[..] } else { &[] };
        let Some(member) = member else {
            let tile = space::tile_sizes(tile, trips.len(), DEFAULT_TILE);
            return (space::open(stack, &trips, settings.depth(), &tile, gang), None);
        };

        let (trips, rest) = trips.split_at(settings.depth().min(trips.len()));
        let dealing = Dealing {
            trips,
            tile,
            gang,
            member,
            may_share,
            is_in_step: crew.size > 1,
            offload: self.offload,
        };
        let is_covered = self.covered == Some(nest.op);
        let (mut numbers, exists) =
            if is_covered { dealing.cover(place) } else { dealing.open(stack) };
        let zero = stack.inside.index(0);
        numbers.extend(rest.iter().map(|trips| stack.open_range(zero, *trips)));
        (numbers, exists)
    }

    /// A new copy of `variable` for each `crew`, with its first value.
    pub fn open(
        &mut self,
        place: Builder<'c>,
        variable: Variable<'c>,
        crew: Team<'c>,
        has_peers: bool,
    ) -> Copy<'c> {
        let is_one_number =
            variable.shape.is_scalar() && matches!(variable.role, Role::Reduction(_));
        let slices = (has_peers && variable.role.is_reduction() && !is_one_number)
            .then(|| Slices::new(place, variable, place.index(self.whole.size / crew.size)));
        let storage = match slices {
            Some(slices) => {
                self.whole.own(slices.buffer);
                slices.of_gang(place, crew.number(place))
            }
            None => {
                let (storage, buffer) = variable.shape.on_heap(place);
                crew.own(buffer);
                storage
            }
        };
        if variable.role != Role::Private {
            crew.work_on(place, variable, |place, variable| variable.initialize(place, storage));
        }
        Copy { variable, value: scratch(place, storage), slices }
    }

    /// Combines the copy that `team` has with its variable, if that is a reduction.
    pub fn close(&mut self, place: Builder<'c>, copy: Copy<'c>, team: Team<'c>) {
        if copy.variable.role.is_reduction() {
            self.begin(place, team, Traffic::Writes);
            team.work_on(place, copy.variable, |place, variable| {
                variable.reduce(place, copy.value)
            });
        }
    }

    /// Combines what the crews of a team have each made of the carried values and the reductions.
    fn gather(
        &mut self,
        place: Builder<'c>,
        [team, crew]: [Team<'c>; 2],
        results: &mut [Value<'c>],
        accumulations: &[Accumulation],
        copies: &[Copy<'c>],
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
                self.begin(place, crew, Traffic::Reads);
                numbers.push((place.load(copy.value, &[]), copy.variable.combiner(operator)));
                scalars.push(copy.variable);
            }
        }
        let arrays = Vec::from_iter(copies.iter().filter_map(|copy| copy.slices));
        let mut totals = self.tree(place, [team, crew], &numbers, &arrays).into_iter();
        changed.into_iter().zip(&mut totals).for_each(|(result, total)| *result = total);

        scalars
            .into_iter()
            .zip(totals)
            .for_each(|(variable, total)| self.add_total(place, team, variable, total));
        for slices in arrays {
            let first = place.multiply(team.number(place), place.index(team.size / crew.size));
            self.close(
                place,
                Copy {
                    variable: slices.variable,
                    value: slices.of_gang(place, first),
                    slices: None,
                },
                team,
            );
        }
    }
}
