//! Replaces an `oacc.launch` by code for one gang, or by a fork of several.

use pragmata_dialects::oacc::{Compute, Directive, Settings, Size};
use pragmata_dialects::prelude::*;

use super::fork::{Cooperation, Fork, Grid};
use super::openmp::{self, MAX_TEAM};
use super::team::Team;
use super::{nest, work};
use crate::analysis::loops::Loop;
use crate::directives::oacc::structure::{nests, within_same_construct};
use crate::directives::oacc::variable;
use crate::lowering::oacc::device_types::CPU;
use crate::lowering::oacc::isolate::isolate;
use crate::lowering::oacc::schedule::{Schedules, Sharing};
use crate::lowering::oacc::slices::{Sliced, gangs_for, min_width};
use crate::lowering::oacc::space::size_value;
use crate::rewrite::builder::Builder;
use crate::rewrite::outline::Outliner;
use crate::rewrite::trip_count::trip_count;
use crate::support::report::{Report, Status, line_of};

pub struct Launcher<'a, 'c> {
    /// Whether even a launch with little to do gets threads.
    pub always_fork: bool,
    pub schedules: &'a Schedules<'c>,
    pub outliner: Outliner<'c>,
    pub report: &'a mut Report<'c>,
}

impl<'c> Launcher<'_, 'c> {
    pub fn lower(&mut self, op: Op<'c>) {
        let (directive, schedules) =
            (Directive::of(op).expect("a sealed construct"), self.schedules);
        let settings = directive.settings(CPU);
        let under_kernels = directive.compute() == Some(Compute::Kernels)
            && schedules.needs_single_gang(op).is_none();
        if under_kernels && settings.num_gangs.is_empty() {
            self.lower_teams(op, &settings);
        }
        // Lowering a loop lowers those within it, so the ones to isolate are listed first.
        let needs_own_launch = |nest: &Op<'c>| match schedules.of(*nest).sharing {
            Sharing::Gangs(_) => under_kernels,
            sharing => sharing == Sharing::Workers,
        };
        for nest in Vec::from_iter(nests(op).into_iter().filter(needs_own_launch)) {
            let own = Directive::of(nest).expect("a sealed loop").settings(CPU);
            let count = match schedules.of(nest).sharing {
                Sharing::Workers => own.worker.flatten().or(settings.num_workers),
                _ => own.gang.and_then(|gang| gang.num).or(settings.num_gangs.first().copied()),
            };
            let cooperation = match under_kernels {
                true => Cooperation::OneLoop,
                false => Cooperation::AsWritten,
            };
            self.launch(&isolate(nest, count, settings.condition), cooperation);
        }
        match schedules.sliced.contains(&op) {
            true => self.launch(&directive, Cooperation::Slices(Sliced::take(op))),
            false => self.launch(&directive, Cooperation::AsWritten),
        }
    }

    /// Launches the outermost loops of `kernels` that can keep a team.
    fn lower_teams(&mut self, kernels: Op<'c>, settings: &Settings<'c>) {
        let mut teams = Vec::<(Op, Team)>::new();
        for op in within_same_construct(kernels) {
            if !teams.iter().any(|(steps, _)| steps.contains(op)) {
                teams.extend(Team::of(op, self.schedules).map(|team| (op, team)));
            }
        }
        for (steps, team) in teams {
            let subject = format!("the steps{}", line_of(steps.location()));
            let detail = "one team of threads runs them all";
            self.report.record(kernels, subject, Status::Applied, detail);
            self.launch(&isolate(steps, None, settings.condition), Cooperation::Team(team));
        }
    }

    /// Lowers a launch with the loops that are still its own.
    fn launch(&mut self, directive: &Directive<'c>, cooperation: Cooperation<'c>) {
        let (op, settings, schedules) = (directive.op, directive.settings(CPU), self.schedules);
        let is_single = schedules.needs_single_gang(op).is_some();
        let grid = (directive.compute() == Some(Compute::Parallel) && !is_single)
            .then(|| self.grid(op, &settings, &cooperation));
        let Some(grid) = grid.flatten() else { return run_in_place(directive, schedules) };
        let fork = Fork::new(directive, grid, cooperation, schedules);
        let may_be_many = |size: &Size| size.constant().is_none_or(|count| count > MAX_TEAM);
        if fork.needs_team() && settings.num_gangs.iter().any(may_be_many) {
            let detail =
                format!("at most {MAX_TEAM}, since the gangs wait for each other's results");
            self.report.record(op, "num_gangs", Status::Adjusted, detail);
        }
        fork.lower(&mut self.outliner);
    }

    /// The gangs of `launch`, unless there is just one.
    fn grid(
        &self,
        launch: Op<'c>,
        settings: &Settings<'c>,
        cooperation: &Cooperation<'c>,
    ) -> Option<Grid<'c>> {
        let b = Builder::before(launch);
        let mut grid = match &settings.num_gangs[..] {
            [] => self.default_grid(launch, cooperation)?,
            sizes if sizes.iter().all(|size| size.constant() == Some(1)) => return None,
            sizes => {
                let count = |at| sizes.get(at).and_then(|size| size_value(b, *size));
                Grid::of([0, 1, 2].map(|at| count(at).unwrap_or_else(|| b.index(1))))
            }
        };
        if let Some(is_on) = settings.condition.map(|flag| b.nonzero(flag)) {
            let or_one = |count: Value<'c>| match count.constant() {
                Some(1) => count,
                _ => b.select(is_on, count, b.index(1)),
            };
            grid.counts = grid.counts.map(or_one);
        }
        Some(grid)
    }

    /// There is a gang for each thread, unless that would change a sum.
    fn default_grid(&self, launch: Op<'c>, cooperation: &Cooperation<'c>) -> Option<Grid<'c>> {
        let (b, schedules) = (Builder::before(launch), self.schedules);
        let dimension = match cooperation {
            Cooperation::Slices(_) => 1,
            _ => schedules.dimension_to_fill(launch)?,
        };
        let along = |count| [1, 2, 3].map(|it| if it == dimension { count } else { b.index(1) });
        if schedules.has_fixed_gangs(launch) {
            let (count, is_worth_threads) = work::emit_gang_count(launch);
            let is_worth_threads = is_worth_threads.filter(|_| !self.always_fork);
            return Some(Grid { counts: along(count), is_worth_threads, are_many: true });
        }
        let is_our_choice = !self.always_fork && schedules.exchanging_nests(launch).is_empty();
        let is_worth_threads =
            is_our_choice.then(|| work::emit_threshold_test(launch, cooperation)).flatten();
        let threads = |b: Builder<'c>| {
            let all = openmp::max_threads(b, self.outliner.module);
            match cooperation {
                _ if self.always_fork => all,
                Cooperation::Slices(sliced) => b.umin(all, sliced.max_gangs(b)),
                Cooperation::OneLoop => {
                    let most = max_gangs(b, nests(launch)[0]);
                    most.map_or(all, |most| b.umin(all, most))
                }
                _ => all,
            }
        };
        if matches!(cooperation, Cooperation::AsWritten) {
            return Some(Grid { counts: along(threads(b)), is_worth_threads, are_many: false });
        }
        // No program can tell how many gangs `kernels` has, so little work gets just one.
        let count = b.guarded(is_worth_threads, &[b.index(1)], |b| vec![threads(b)])[0];
        let is_worth_threads = Some(b.compare(count, CmpI::Ne, b.index(1)));
        Some(Grid { counts: along(count), is_worth_threads, are_many: false })
    }
}

/// How many gangs can share `nest`, if that is over columns or in chunks.
fn max_gangs<'c>(b: Builder<'c>, nest: Op<'c>) -> Option<Value<'c>> {
    let directive = Directive::of(nest)?;
    let chunk = directive.settings(CPU).gang.and_then(|it| it.chunk?.constant());
    let width = min_width(nest, &Loop { op: nest }.induction_vars()).or(chunk)?;
    let [counter] = directive.counters()[..] else { return None };
    Some(gangs_for(b, trip_count(b, counter), width))
}

/// Lowers a construct with one gang, which is the thread that meets it.
fn run_in_place<'c>(launch: &Directive<'c>, schedules: &Schedules<'c>) {
    let (op, b) = (launch.op, Builder::before(launch.op));
    let (variables, loops) = (variable::variables(launch), nests(op));
    if launch.compute() != Some(Compute::Serial) {
        variables.iter().for_each(|variable| variable.allow_reordering(op));
    }
    let copies = Vec::from_iter(variables.iter().map(|variable| variable.open(b)));
    let results =
        b.splice(op.region(0), &Vec::from_iter(copies.iter().map(|c| c.value)), oacc::YieldOp);
    for (variable, copy) in variables.into_iter().zip(copies) {
        variable.reduce(b, copy.value);
        copy.close(b);
    }
    op.replace_with(&results);
    loops.into_iter().for_each(|nest| nest::lower(nest, schedules.of(nest), None));
}
