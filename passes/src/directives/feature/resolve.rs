//! `--feature-resolve`: answers what the target settles, and deletes the branches that it rules out.

use std::collections::HashSet;

use melior::ir::Attribute;
use pragmata_dialects::diagnostic::{Diagnostic, Reported, emit_all};
use pragmata_dialects::ir::{Block, ContextExt, Op, Region, Value, types_of};
use pragmata_targets::{Architecture, Fact, Family, Features, Formula, Target, intrinsics, probe};

use super::check;
use super::predicate::{self, GUARD, formula_of, question, written_questions};
use crate::analysis::calls::is_function;
use crate::rewrite::builder::insertion::Builder;
use crate::support::function_target::target_of;
use crate::support::report::{Report, Status, is_directive};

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
    /// SPIR-V cannot hold AMD's intrinsics, so a module with any has no AMD GPU to hope for.
    rules_out_amd: bool,
    report: Report<'c>,
    faults: Vec<Diagnostic<'c>>,
    /// What has been said and where, since copies of a branch have the same faults.
    blamed: HashSet<String>,
    /// The rows of questions that a dead branch asks. Live code may ask them too.
    unasked: Vec<i64>,
}

pub fn resolve(root: Op<'_>, resolution: &Resolution) -> Result<(), Reported> {
    let all = root.walk();
    let is_in_scope =
        |op: &Op| !resolution.only_launches || op.ancestors().any(|outer| outer.is("oacc.launch"));
    let faults = root
        .find_all("feature.if")
        .into_iter()
        .filter(is_in_scope)
        .filter_map(check::dead_branch)
        .collect();
    let rules_out_amd = all
        .iter()
        .filter_map(|op| intrinsics::owner(check::intrinsic(*op)?))
        .any(|owner| owner == Architecture::Amdgpu);
    let mut resolver = Resolver {
        resolution,
        rules_out_amd,
        report: Report::of(root),
        faults,
        blamed: HashSet::new(),
        unasked: Vec::new(),
    };

    if resolution.only_launches {
        // A routine may end up on either side, so each use of a predicate gets its own.
        for user in all.into_iter().filter(|op| matches!(op.name(), "feature.if" | "feature.to_i1"))
        {
            user.set_operand(0, predicate::copy(Builder::before(user), user.operand(0)));
        }
    }
    let scopes =
        if resolution.only_launches { root.find_all("oacc.launch") } else { root.body().ops() };
    for scope in scopes {
        let has_own_target = is_function(scope) && resolution.target.family() == Family::Cpu;
        let own = if has_own_target {
            target_of(scope, &resolution.target)?
        } else {
            resolution.target.clone()
        };
        let granted = own.all_features();
        scope.blocks().into_iter().for_each(|block| resolver.block(block, &granted));
    }
    for id in resolver.unasked {
        if resolver.report.is_silent(id) {
            resolver.report.record_for(id, "", Status::Adjusted, NEVER_TAKEN);
        }
    }
    predicate::remove_unused(root);
    resolver.report.store(root);
    emit_all(resolver.faults)
}

impl<'c> Resolver<'_, 'c> {
    fn block(&mut self, block: Block<'c>, granted: &Features) {
        for op in block.ops() {
            match op.name() {
                "feature.if" => self.guard(op, granted),
                "feature.to_i1" => {
                    let (place, formula) =
                        (Builder::before(op), self.answer(op.operand(0), granted));
                    let constant = formula
                        .value()
                        .map(|value| place.integer(op.context().int_type(1), value.into()));
                    op.replace_with(&[
                        constant.unwrap_or_else(|| predicate::write(place, &formula))
                    ]);
                }
                _ => {
                    // One fault is enough for a scalable vector, which runs through many operations.
                    let is_first = check::intrinsic(op).is_some()
                        || !op.operands().iter().any(|value| {
                            check::is_scalable(value)
                                && !value.definition().is_some_and(Op::is_constant)
                        });
                    if let Some(fault) = check::unguarded(op, &self.resolution.target, granted)
                        && is_first
                        && self.blamed.insert(format!("{} {}", op.location(), fault.headline()))
                    {
                        self.faults.push(fault);
                    }
                    op.blocks().into_iter().for_each(|inner| self.block(inner, granted));
                }
            }
        }
    }

    fn guard(&mut self, op: Op<'c>, granted: &Features) {
        if self.is_for_host(op) {
            return self.keep_both_branches(op, granted);
        }
        let (place, formula) = (Builder::before(op), self.answer(op.operand(0), granted));
        if let Some(holds) = formula.value() {
            self.give_up(op.region(usize::from(holds)));
            return op.replace_with(&self.take(place, op.region(usize::from(!holds)), granted));
        }
        // Some intrinsics exist under either of two sets of features, and under nothing that the two
        // have in common. Each set then gets a copy of the branch.
        let target = &self.resolution.target;
        let common = granted | &formula.grants(target.architecture());
        let needs_more = |op: Op| {
            check::intrinsic(op).is_some() && check::unguarded(op, target, &common).is_some()
        };
        let is_split = op.body().ops().into_iter().flat_map(Op::walk).any(needs_more);
        let ways =
            is_split.then(|| formula.alternatives(MAX_COPIES)).flatten().unwrap_or(vec![formula]);
        op.replace_with(&self.choose(place, op, &ways, granted));
    }

    /// Accounts for the directives of a branch that is never taken.
    fn give_up(&mut self, branch: Region<'c>) {
        for op in branch.blocks().into_iter().flat_map(Block::ops).flat_map(Op::walk) {
            if is_directive(op) {
                self.report.record(op, "", Status::Adjusted, NEVER_TAKEN);
            } else if op.dialect() == "cache" {
                self.report.record_removed(op, Status::Adjusted, NEVER_TAKEN);
            } else if matches!(op.name(), "feature.if" | "feature.to_i1") {
                let questions = written_questions(op.operand(0));
                self.unasked.extend(questions.into_iter().map(|op| self.report.register(op)));
            }
        }
    }

    /// Whether only kernels are built, and `guard` stands around some and asks about a CPU.
    fn is_for_host(&self, guard: Op<'c>) -> bool {
        let is_launch = |op: Op| op.is("oacc.launch");
        let target = &self.resolution.target;
        let is_foreign = |op: Op| {
            question(op)
                .is_some_and(|question| question.on(target.architecture()).value() == Some(false))
        };
        let means_cpu = |op: Op| {
            [Architecture::X86, Architecture::Aarch64, Architecture::Riscv].into_iter().any(|cpu| {
                question(op).is_some_and(|question| question.on(cpu).value() != Some(false))
            })
        };
        target.family() != Family::Cpu
            && !guard.ancestors().any(is_launch)
            && guard.visit().any(is_launch)
            && written_questions(guard.operand(0))
                .into_iter()
                .all(|op| is_foreign(op) && means_cpu(op))
    }

    fn keep_both_branches(&mut self, guard: Op<'c>, granted: &Features) {
        for op in written_questions(guard.operand(0)) {
            let id = self.report.register(op);
            self.report.record_for(
                id,
                "",
                Status::Adjusted,
                "it is the host's to answer, so the kernels of both branches are built",
            );
        }
        let place = Builder::before(guard);
        let (branch, sides) =
            place.branch(place.poison(guard.context().int_type(1)), &types_of(&guard.results()));
        for (side, region) in sides.into_iter().zip(guard.regions()) {
            let launches = region
                .blocks()
                .into_iter()
                .flat_map(Block::ops)
                .flat_map(Op::walk)
                .filter(|op| op.is("oacc.launch"));
            Vec::from_iter(launches)
                .into_iter()
                .for_each(|launch| self.block(launch.body(), granted));
            side.finish(
                &region.entry().map_or(Vec::new(), |_| side.splice(region, &[], "feature.yield")),
            );
        }
        guard.replace_with(&branch.results());
    }

    /// Takes the first branch of `guard` under the first of `ways` that holds, or else the second.
    fn choose(
        &mut self,
        place: Builder<'c>,
        guard: Op<'c>,
        ways: &[Formula],
        granted: &Features,
    ) -> Vec<Value<'c>> {
        let Some((way, others)) = ways.split_first() else {
            return self.take(place, guard.region(1), granted);
        };
        let (branch, [yes, no]) =
            place.branch(predicate::write(place, way), &types_of(&guard.results()));
        branch.set_attribute(GUARD, Attribute::unit(guard.context()));
        let copy = (!others.is_empty()).then(|| yes.copy(guard));
        let proved = granted | &way.grants(self.resolution.target.architecture());
        yes.finish(&self.take(yes, copy.unwrap_or(guard).region(0), &proved));
        copy.into_iter().for_each(Op::erase);
        no.finish(&self.choose(no, guard, others, granted));
        branch.results()
    }

    /// Resolves one branch of a guard, and moves it to `place`.
    fn take(
        &mut self,
        place: Builder<'c>,
        branch: Region<'c>,
        granted: &Features,
    ) -> Vec<Value<'c>> {
        branch.entry().map_or(Vec::new(), |block| {
            self.block(block, granted);
            place.splice(branch, &[], "feature.yield")
        })
    }

    /// What is left to ask of `predicate`.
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
        let is_hidden =
            |fact: &Fact| target.family() == Family::Cpu && probe::of(architecture, fact).is_none();
        let settle = |formula: &Formula| {
            formula.given(&known).given(&|fact| is_hidden(fact).then_some(false))
        };

        for op in written_questions(predicate) {
            let open = question(op).expect("a question").on(architecture).given(&known);
            let hidden = open
                .facts()
                .into_iter()
                .find(|fact| is_hidden(fact))
                .map(|fact| Formula::Fact(fact.clone()));
            let (status, detail) = match (settle(&open).value(), hidden) {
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
        settle(&formula_of(predicate, architecture))
    }
}
