//! `--feature-resolve`: folds the predicates that the target decides, and deletes dead branches.

use std::collections::HashSet;

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::prelude::*;
use pragmata_targets::{Architecture, Fact, Family, Features, Formula, Target, intrinsics, probe};

use super::check;
use super::predicate::{self, GUARD, formula_of, question, tested_by, written_questions};
use crate::analysis::calls::is_function;
use crate::rewrite::builder::Builder;
use crate::support::function_target::target_of;
use crate::support::report::{Report, Status, is_directive};
use crate::support::sides::device_launches;

/// The most copies that are made of one branch.
const MAX_COPIES: usize = 8;

const NEVER_TAKEN: &str = "this target never takes its branch";

pub struct Resolution {
    pub target: Target,
    /// Whether the code will run on just that processor, and not on its successors.
    pub is_exact: bool,
    /// Whether the target is that of compute constructs, and the host has another.
    pub only_launches: bool,
}

struct Resolver<'a, 'c> {
    resolution: &'a Resolution,
    /// SPIR-V cannot hold AMD's intrinsics, so in a module with any, AMD's features are false.
    rules_out_amd: bool,
    report: Report<'c>,
    diagnostics: Vec<Diagnostic<'c>>,
    /// The errors so far with their locations, since copies of a branch have the same ones.
    reported: HashSet<String>,
    /// The report ids of the questions in dead branches. Live code may ask them too.
    dead_questions: Vec<i64>,
}

pub fn resolve(root: Op<'_>, resolution: &Resolution) -> Result<(), Reported> {
    let all = root.walk();
    let scopes = if resolution.only_launches { device_launches(root) } else { root.body().ops() };
    let is_in_scope = |guard: &feature::IfOp| {
        !resolution.only_launches || guard.ancestors().any(|outer| scopes.contains(&outer))
    };
    let guards = root.all().into_iter().filter(is_in_scope);
    let mut owners = all.iter().filter_map(|op| intrinsics::owner(check::intrinsic(*op)?));
    let mut resolver = Resolver {
        resolution,
        rules_out_amd: owners.any(|owner| owner == Architecture::Amdgpu),
        report: Report::of(root),
        diagnostics: guards.filter_map(check::dead_branch).collect(),
        reported: HashSet::new(),
        dead_questions: Vec::new(),
    };

    if resolution.only_launches {
        // A routine may run on the host or the device, so each use of a predicate gets its own.
        for (user, tested) in all.into_iter().filter_map(|op| Some((op, tested_by(op)?))) {
            user.set_operands(&[predicate::copy(Builder::before(user), tested)]);
        }
    }
    for scope in scopes {
        let has_own_target = is_function(scope) && resolution.target.family() == Family::Cpu;
        let own = has_own_target.then(|| target_of(scope, &resolution.target)).transpose()?;
        let granted = own.as_ref().unwrap_or(&resolution.target).all_features();
        scope.blocks().into_iter().for_each(|block| resolver.block(block, &granted));
    }
    for id in resolver.dead_questions {
        if resolver.report.is_silent(id) {
            resolver.report.record_for(id, "", Status::Adjusted, NEVER_TAKEN);
        }
    }
    predicate::remove_unused(root);
    resolver.report.store(root);
    emit_all(resolver.diagnostics)
}

fn ops_within(branch: Region<'_>) -> Vec<Op<'_>> {
    branch.blocks().into_iter().flat_map(Block::ops).flat_map(Op::walk).collect()
}

impl<'c> Resolver<'_, 'c> {
    fn block(&mut self, block: Block<'c>, granted: &Features) {
        for op in block.ops() {
            if let Some(guard) = op.dyn_cast() {
                self.guard(guard, granted);
            } else if let Some(test) = op.dyn_cast::<feature::ToI1Op>() {
                let (b, formula) = (Builder::before(op), self.answer(test.predicate(), granted));
                op.replace_with(&[match formula.value() {
                    Some(value) => b.integer(op.context().int_type(1), value.into()),
                    None => predicate::write(b, &formula),
                }]);
            } else {
                // A scalable vector runs through many operations, and only the first is reported.
                let is_computed_scalable = |value: &Value| {
                    check::is_scalable(value) && !value.definition().is_some_and(Op::is_constant)
                };
                if let Some(error) = check::unguarded(op, &self.resolution.target, granted)
                    && (check::intrinsic(op).is_some()
                        || !op.operands().iter().any(is_computed_scalable))
                    && self.reported.insert(format!("{} {}", op.location(), error.headline()))
                {
                    self.diagnostics.push(error);
                }
                op.blocks().into_iter().for_each(|inner| self.block(inner, granted));
            }
        }
    }

    fn guard(&mut self, op: feature::IfOp<'c>, granted: &Features) {
        if self.is_for_host(op) {
            return self.keep_both_branches(op, granted);
        }
        let (b, formula) = (Builder::before(*op), self.answer(op.predicate(), granted));
        if let Some(holds) = formula.value() {
            let (yes, no) = (op.granted(), op.otherwise());
            let (live, dead) = if holds { (yes, no) } else { (no, yes) };
            self.record_dead_branch(dead);
            return op.replace_with(&self.take(b, live, granted));
        }
        // Some intrinsics exist under either of two sets of features, and under nothing that the
        // two have in common. Each set then gets a copy of the branch.
        let target = &self.resolution.target;
        let common = granted | &formula.grants(target.architecture());
        let needs_more = |op: Op| {
            check::intrinsic(op).is_some() && check::unguarded(op, target, &common).is_some()
        };
        let is_split = ops_within(op.granted()).into_iter().any(needs_more);
        let alternatives =
            is_split.then(|| formula.alternatives(MAX_COPIES)).flatten().unwrap_or(vec![formula]);
        op.replace_with(&self.choose(b, op, &alternatives, granted));
    }

    /// Reports on the directives of a branch that is never taken.
    fn record_dead_branch(&mut self, branch: Region<'c>) {
        for op in ops_within(branch) {
            if is_directive(op) {
                self.report.record(op, "", Status::Adjusted, NEVER_TAKEN);
            } else if op.dialect() == "cache" {
                self.report.record_removed(op, Status::Adjusted, NEVER_TAKEN);
            } else if let Some(questions) = tested_by(op).map(written_questions) {
                self.dead_questions
                    .extend(questions.into_iter().map(|op| self.report.register(op)));
            }
        }
    }

    /// Whether only kernels are built, and `guard` stands around some and asks about a CPU.
    fn is_for_host(&self, guard: feature::IfOp<'c>) -> bool {
        let is_launch = |op: Op| op.is(oacc::LaunchOp);
        let target = &self.resolution.target;
        let is_only_for_cpus = |op: Op| {
            let is_false_on = |it| question(op).is_some_and(|q| q.on(it).value() == Some(false));
            let cpus = [Architecture::X86, Architecture::Aarch64, Architecture::Riscv];
            is_false_on(target.architecture()) && !cpus.into_iter().all(is_false_on)
        };
        target.family() != Family::Cpu
            && !guard.ancestors().any(is_launch)
            && guard.visit().any(is_launch)
            && written_questions(guard.predicate()).into_iter().all(is_only_for_cpus)
    }

    fn keep_both_branches(&mut self, guard: feature::IfOp<'c>, granted: &Features) {
        for op in written_questions(guard.predicate()) {
            let id = self.report.register(op);
            let why = "it is the host's to answer, so the kernels of both branches are built";
            self.report.record_for(id, "", Status::Adjusted, why);
        }
        let b = Builder::before(*guard);
        let (branch, sides) =
            b.branch(b.poison(guard.context().int_type(1)), &types_of(&guard.results()));
        for (side, region) in sides.into_iter().zip(guard.regions()) {
            let launches =
                Vec::from_iter(ops_within(region).into_iter().filter(|op| op.is(oacc::LaunchOp)));
            launches.into_iter().for_each(|launch| self.block(launch.body(), granted));
            let results = region.entry().map(|_| side.splice(region, &[], feature::YieldOp));
            side.scf_yield(&results.unwrap_or_default());
        }
        guard.replace_with(&branch.results());
    }

    /// Takes the first branch of `guard` if one of `alternatives` holds, or else the second.
    fn choose(
        &mut self,
        b: Builder<'c>,
        guard: feature::IfOp<'c>,
        alternatives: &[Formula],
        granted: &Features,
    ) -> Vec<Value<'c>> {
        let Some((first, others)) = alternatives.split_first() else {
            return self.take(b, guard.otherwise(), granted);
        };
        let (branch, [yes, no]) = b.branch(predicate::write(b, first), &types_of(&guard.results()));
        branch.set_attribute(GUARD, Attribute::unit(guard.context()));
        let copy = (!others.is_empty()).then(|| yes.copy(*guard).cast());
        let proved = granted | &first.grants(self.resolution.target.architecture());
        yes.scf_yield(&self.take(yes, copy.unwrap_or(guard).granted(), &proved));
        copy.inspect(|copy| copy.erase());
        no.scf_yield(&self.choose(no, guard, others, granted));
        branch.results()
    }

    /// Resolves one branch of a guard, and moves it to `b`.
    fn take(&mut self, b: Builder<'c>, branch: Region<'c>, granted: &Features) -> Vec<Value<'c>> {
        branch.entry().map_or(Vec::new(), |block| {
            self.block(block, granted);
            b.splice(branch, &[], feature::YieldOp)
        })
    }

    /// The part of `predicate` that the target does not decide. Reports on each of its questions.
    fn answer(&mut self, predicate: Value<'c>, granted: &Features) -> Formula {
        let Resolution { target, is_exact, .. } = self.resolution;
        let (architecture, rules_out_amd) = (target.architecture(), self.rules_out_amd);
        let known = |fact: &Fact| {
            let (Fact::Has(name) | Fact::Is(name)) = fact;
            let is_amd = || {
                Architecture::Amdgpu.table().has_name(name) && !architecture.table().has_name(name)
            };
            target.knows(fact, granted, *is_exact).or((rules_out_amd && is_amd()).then_some(false))
        };
        let has_no_probe =
            |fact: &Fact| target.family() == Family::Cpu && probe::of(architecture, fact).is_none();
        let simplify = |formula: &Formula| {
            formula.given(&known).given(&|fact| has_no_probe(fact).then_some(false))
        };

        for op in written_questions(predicate) {
            let open = question(op).expect("a question").on(architecture).given(&known);
            let untestable = open.facts().into_iter().find(|fact| has_no_probe(fact));
            let untestable = untestable.map(|fact| Formula::Fact(fact.clone()));
            let (status, detail) = match (simplify(&open).value(), untestable) {
                (Some(false), Some(fact)) => (
                    Status::Refused,
                    format!("a running program has no test for {fact}, so it counts as false"),
                ),
                (Some(value), _) => (Status::Applied, format!("{value} for this target")),
                _ if target.family() == Family::Cpu => {
                    (Status::Applied, "tested at run time".to_owned())
                }
                _ => (Status::Applied, "a specialization constant".to_owned()),
            };
            let id = self.report.register(op);
            self.report.record_for(id, "", status, &detail);
        }
        simplify(&formula_of(predicate, architecture))
    }
}
