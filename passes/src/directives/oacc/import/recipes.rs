//! Imports the recipes by which `acc` says how to allocate, initialize, combine and free a copy.
//!
//! A recipe that does what our own clause would do becomes that clause. Then a large copy goes on
//! the heap, and a reduction starts at its operator's true identity. Any other recipe is run.

use std::collections::HashMap;

use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::Operator;
use pragmata_dialects::prelude::*;

use super::clauses::{Clauses, as_entry, unsupported};
use crate::analysis::accesses::{MemoryAccess, element_access};
use crate::analysis::affine::{AffineExpr, IvRange};
use crate::analysis::alias::{Origin, origin};
use crate::analysis::calls::{is_call, is_call_of};
use crate::analysis::dataflow::Slice;
use crate::analysis::loops::Loop;
use crate::analysis::reduction::{applied_by, ordering};
use crate::directives::oacc::marks::POINTEES;
use crate::rewrite::builder::Builder;

/// The `linalg` dialect has no typed views.
const LINALG_COPY: &str = "linalg.copy";

/// The regions of a recipe. The second is a firstprivate's `copy` or a reduction's `combiner`.
const INIT: usize = 0;
const COPY_OR_COMBINE: usize = 1;

/// The `destroy` region, which every kind of recipe has last.
fn destroy(recipe: Op<'_>) -> usize {
    recipe.regions().len() - 1
}

/// The functions made so far of each reduction recipe.
#[derive(Default)]
pub struct Recipes<'c>(HashMap<Op<'c>, [&'c str; 2]>);

/// What a construct needs for its variables, besides clauses.
#[derive(Default)]
pub struct Copies<'c> {
    pointees: Vec<Type<'c>>,
    /// Each variable whose private or firstprivate recipe must be run, with that recipe.
    to_run: Vec<(Value<'c>, Op<'c>)>,
}

fn code(recipe: Op<'_>, region: usize) -> Vec<Op<'_>> {
    recipe.region(region).blocks().into_iter().flat_map(Block::ops).flat_map(Op::walk).collect()
}

/// Whether `op` is no more than part of a recipe's structure, or has no effect.
fn is_neutral(op: Op<'_>) -> bool {
    op.is_effect_free() || op.dialect() == "acc"
}

/// Whether the `init` of a recipe leaves the copy without a value.
fn only_allocates(recipe: Op<'_>) -> bool {
    let allocates =
        |op: Op| op.results().into_iter().any(|result| origin(result) == Origin::Allocation);
    code(recipe, INIT).into_iter().all(|op| allocates(op) || is_neutral(op))
}

/// Whether the `copy` or the `combiner` of a recipe visits each element, at the same index on both
/// sides. One that takes bounds is trusted to keep to them.
fn is_elementwise<'c>(recipe: Op<'c>) -> bool {
    let accesses =
        Vec::from_iter(code(recipe, COPY_OR_COMBINE).into_iter().filter_map(element_access));
    let spans = |subscript: &AffineExpr<'c>, extent: Option<i64>| match subscript.terms[..] {
        [] => extent == Some(1),
        [(iv, 1)] if subscript.constant == 0 => IvRange::of(iv).is_some_and(|range| {
            let is = |ends: &[AffineExpr], end| ends.iter().all(|it| it.value() == end);
            is(&range.lower, Some(0))
                && is(&range.upper, extent.map(|extent| extent - 1))
                && range.stride.is_none_or(|(_, stride)| stride == 1)
        }),
        _ => false,
    };
    let covers = |access: &MemoryAccess<'c>| {
        let shape = access.base.ty().shape().unwrap_or_default();
        access.affine_subscripts().is_some_and(|subscripts| {
            access.affine_subscripts() == accesses[0].affine_subscripts()
                && subscripts.iter().zip(shape).all(|(subscript, extent)| spans(subscript, extent))
        })
    };
    recipe.body().arguments().len() > 1 || accesses.iter().all(covers)
}

/// Whether the `copy` of a firstprivate recipe moves the elements unchanged.
fn only_copies(recipe: Op<'_>) -> bool {
    let is_allowed = |op: Op| match LoadOrStoreOp::unmasked(op) {
        Some(access) => access.value().definition().and_then(LoadOrStoreOp::unmasked).is_some(),
        None => {
            matches!(op.opcode(), memref::CopyOp | llvm::MemcpyOp | llvm::MemmoveOp)
                || op.is(LINALG_COPY)
                || is_neutral(op)
                || Loop::of(op).is_some()
                || !op.successors().is_empty()
        }
    };
    is_elementwise(recipe) && code(recipe, COPY_OR_COMBINE).into_iter().all(is_allowed)
}

/// Whether the `destroy` of a recipe does no more than free the copy.
fn only_frees(recipe: Op<'_>) -> bool {
    let frees = |op: Op| op.is(memref::DeallocOp) || is_call_of(op, "free");
    code(recipe, destroy(recipe)).into_iter().all(|op| frees(op) || is_neutral(op))
}

/// Whether `operator` suits every number within `ty`.
fn suits(operator: Operator, ty: Type<'_>) -> bool {
    match (ty.as_llvm_array(), ty.as_llvm_struct()) {
        (Some((element, _)), _) => suits(operator, element),
        (_, Some(members)) => members.into_iter().all(|member| suits(operator, member)),
        _ => operator.suits(ty.element_or_self()),
    }
}

/// The operator by which a reduction recipe combines, if its code does nothing else.
fn operator_of<'c>(recipe: Op<'c>, contents: Type<'c>) -> Option<Operator> {
    let name = recipe.attribute("reductionOperator")?.enum_case()?;
    let declared = match &name[..] {
        "iand" => Operator::And,
        "ior" => Operator::Or,
        name => Operator::from_name(name)?,
    };
    let steps = code(recipe, COPY_OR_COMBINE);
    let is_unsigned = steps.iter().any(|op| {
        ordering(*op).is_some_and(|(_, unsigned)| unsigned)
            || applied_by(*op)
                .is_some_and(|found| matches!(found.operator, Operator::UMax | Operator::UMin))
    });
    let operator = match declared {
        Operator::Max if is_unsigned => Operator::UMax,
        Operator::Min if is_unsigned => Operator::UMin,
        other => other,
    };
    // Arithmetic that no element takes part in only counts loops and finds addresses.
    let loads = steps
        .iter()
        .filter_map(|op| LoadOrStoreOp::unmasked(*op))
        .filter(|access| !access.writes());
    let payloads = steps.iter().filter(|op| op.dialect() == "linalg").flat_map(|op| op.blocks());
    let mut elements = Vec::from_iter(
        payloads.chain(recipe.region(COPY_OR_COMBINE).entry()).flat_map(Block::arguments),
    );
    elements.retain(|each| each.ty() == contents.element_or_self());
    elements.extend(loads.map(|load| load.value()));
    let derived = Slice::forward(&elements, recipe);
    let is_foreign = |op: &Op<'c>| {
        let picks = ordering(*op).is_some()
            || matches!(op.opcode(), arith::SelectOp | llvm::SelectOp | llvm::VPSelectMinOp)
            || LoadOrStoreOp::unmasked(*op).is_some();
        let computes = op.results().into_iter().any(|result| derived.contains(result));
        is_call(*op)
            || computes && !picks && applied_by(*op).is_none_or(|found| found.operator != operator)
    };
    let is_plain = operator.is_logical() || !steps.iter().any(is_foreign);
    (suits(operator, contents) && is_elementwise(recipe) && is_plain).then_some(operator)
}

/// What the variable of `entry` holds: for a pointer, what it points to.
fn contents<'c>(entry: Op<'c>, recipe: Option<Op<'c>>) -> Result<Type<'c>, Diagnostic<'c>> {
    let (variable, ty) = (as_entry(entry).var(), as_entry(entry).var().ty());
    if !ty.is_llvm_pointer_type() {
        let error = || unsupported(entry, format!("{ty} is no ranked memref or !llvm.ptr"));
        return ty.is_mem_ref().then_some(ty).ok_or_else(error);
    }
    let candidates = recipe.into_iter().flat_map(|it| code(it, INIT)).chain(variable.definition());
    let allocated = (candidates.filter_map(Op::dyn_cast::<llvm::AllocaOp>))
        .filter(|alloca| alloca.array_size().constant() == Some(1))
        .find_map(|alloca| alloca.attribute("elem_type")?.as_type());
    let stated = entry.attribute("varType").and_then(|it| it.as_type()).filter(|it| *it != ty);
    let has_bounds = !as_entry(entry).bounds().is_empty();
    let found = stated.or(allocated).filter(|ty| !has_bounds || ty.as_llvm_array().is_some());
    let why = "the size of what it points to is not known";
    found.ok_or_else(|| unsupported(entry, why).help("give varType the whole type"))
}

impl<'c> Recipes<'c> {
    /// Adds a clause for each of `entries`, which are private, firstprivate or reduction entries.
    pub fn copies(
        &mut self,
        entries: &[Value<'c>],
        clauses: &mut Clauses<'c>,
    ) -> Result<Copies<'c>, Diagnostic<'c>> {
        let mut copies = Copies::default();
        for entry in entries.iter().filter_map(|entry| entry.definition()) {
            let recipe = entry.attribute("recipe").and_then(|name| entry.lookup(name.as_symbol()?));
            let (original, contents) = (as_entry(entry).var(), contents(entry, recipe)?);
            let (variable, ty) = (Term::Value(original), original.ty());
            let runnable = match recipe {
                Some(recipe) if recipe.body().arguments().len() == 1 => Ok(recipe),
                Some(_) => Err("its recipe takes bounds, and does more than a clause would"),
                None => Err("it has no recipe"),
            };
            let clause = match entry.opcode() {
                acc::ReductionOp => match recipe.and_then(|recipe| operator_of(recipe, contents)) {
                    Some(operator) => Clause::new("reduction").with(operator.name(), variable),
                    None => {
                        let recipe = runnable.map_err(|why| unsupported(entry, why))?;
                        let known = self.0.entry(recipe);
                        let [init, combine] =
                            *known.or_insert_with(|| functions(recipe, ty, contents));
                        let clause = Clause::new("reduction").with("init", Term::Symbol(init));
                        clause.with("combine", Term::Symbol(combine)).with(None, variable)
                    }
                },
                acc::PrivateOp if recipe.is_none_or(|it| only_allocates(it) && only_frees(it)) => {
                    Clause::new("private").with(None, variable)
                }
                acc::FirstprivateOp
                    if recipe.is_none_or(|it| only_copies(it) && only_frees(it)) =>
                {
                    Clause::new("firstprivate").with(None, variable)
                }
                _ => {
                    let recipe = runnable.map_err(|why| unsupported(entry, why))?;
                    if recipe.body().argument(0).ty() != ty {
                        return Err(unsupported(entry, "its recipe is for another type"));
                    }
                    copies.to_run.push((original, recipe));
                    continue;
                }
            };
            clauses.push(clause);
            copies.pointees.extend(ty.is_llvm_pointer_type().then_some(contents));
        }
        Ok(copies)
    }
}

/// Runs one region of `recipe` at `b`, and returns what it yields.
fn run<'c>(
    b: Builder<'c>,
    recipe: Op<'c>,
    region: usize,
    arguments: &[Value<'c>],
) -> Option<Value<'c>> {
    let entry = recipe.region(region).entry()?;
    let copy = b.copy(recipe);
    let mut ends = copy.region(region).blocks().into_iter().map(Block::terminator);
    let exit = ends.find(|end| end.dialect() == "acc").map_or(acc::YieldOp, Op::opcode);
    // A `destroy` may take the copy alone.
    let arguments = &arguments[arguments.len().saturating_sub(entry.arguments().len())..];
    let results = b.splice(copy.region(region), arguments, exit);
    copy.erase();
    results.first().copied()
}

impl<'c> Copies<'c> {
    /// Gives the new `construct` its pointees, and runs recipes at the start and end of its body.
    pub fn complete(self, construct: Op<'c>) {
        if !self.pointees.is_empty() {
            let types = self.pointees.into_iter().map(|ty| TypeAttribute::new(ty).into());
            construct.set_attribute(POINTEES, construct.context().array(types));
        }
        let is_wrapped = |op: &Op| construct.is(oacc::LoopOp) && Loop::of(*op).is_some();
        let wrapped = construct.body().ops().into_iter().find(is_wrapped);
        let scope = wrapped.unwrap_or(construct);
        for (variable, recipe) in self.to_run {
            let mut uses = variable.uses();
            uses.retain(|each| each.user != scope && scope.contains(each.user));
            let start = Builder::at_start(scope.body(), construct.location());
            let copy = run(start, recipe, INIT, &[variable]).unwrap_or(variable);
            if recipe.is(acc::FirstprivateRecipeOp) {
                run(start, recipe, COPY_OR_COMBINE, &[variable, copy]);
            }
            uses.iter().for_each(|each| each.user.set_operand(each.index, copy));
            let end = Builder::before(scope.body().terminator());
            run(end, recipe, destroy(recipe), &[variable, copy]);
        }
    }
}

/// Makes `@init(copy, original)` and `@combine(into, from)` of a reduction recipe, which works on
/// variables of type `ty` or else on the values that they hold.
fn functions<'c>(recipe: Op<'c>, ty: Type<'c>, contents: Type<'c>) -> [&'c str; 2] {
    let context = recipe.context();
    let load = |b: Builder<'c>, variable| match ty.is_mem_ref() {
        true => b.load(variable, &[]),
        false => b.op(llvm::LoadOp::with(variable)).value(contents),
    };
    let assign = |b: Builder<'c>, into, from: Value<'c>| match (from.ty() == ty, ty.is_mem_ref()) {
        _ if from == into => {}
        (true, true) => _ = b.op(memref::CopyOp::with(from, into)).build(),
        (false, true) => b.store(from, into, &[]),
        (is_variable, false) => {
            let value = if is_variable { load(b, from) } else { from };
            b.op(llvm::StoreOp::with(value, into)).build();
        }
    };
    [("init", INIT), ("combine", COPY_OR_COMBINE)].map(|(suffix, region)| {
        let name = format!("{}.{suffix}", recipe.symbol_name().unwrap_or(""));
        let function =
            Builder::before(recipe).function(&name, FunctionType::new(context, &[ty, ty], &[]));
        let (inside, arguments) = Builder::before(recipe).enter(function.region(0), &[ty, ty]);
        let by_value = recipe.body().argument(0).ty() != ty;
        let input = |each: &Value<'c>| if by_value { load(inside, *each) } else { *each };
        let inputs = Vec::from_iter(arguments.iter().map(input));
        if let Some(result) = run(inside, recipe, region, &inputs) {
            assign(inside, arguments[0], result);
            if region == INIT {
                run(inside, recipe, destroy(recipe), &[inputs[1], result]);
            }
        }
        inside.op(func::ReturnOp).build();
        function.symbol_name().unwrap_or("")
    })
}
