//! The recipes by which `acc` says how to make, fill, combine and free a copy.
//!
//! A recipe that does what our own clause would do becomes that clause. Then a large copy goes on
//! the heap, and a reduction starts at its operator's true identity. Any other recipe is run.

use std::collections::HashMap;

use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use melior::ir::{Type, TypeLike};
use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::{AttributeExt, Block, ContextExt, Op, Region, TypeExt, Value};
use pragmata_dialects::oacc::Operator;

use super::clauses::{Clauses, unsupported};
use crate::analysis::accesses::{MemoryAccess, element_access};
use crate::analysis::affine::{AffineExpr, Range};
use crate::analysis::alias::{LoadOrStore, Origin, origin};
use crate::analysis::calls::{is_call, is_call_of};
use crate::analysis::dataflow::Slice;
use crate::analysis::loops::Loop;
use crate::analysis::reduction::{applied_by, ordering};
use crate::rewrite::builder::insertion::Builder;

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

fn code(region: Region<'_>) -> Vec<Op<'_>> {
    region.blocks().into_iter().flat_map(|block| block.ops()).flat_map(Op::walk).collect()
}

/// Whether the `init` of a recipe leaves the copy without a value.
fn only_allocates(recipe: Op<'_>) -> bool {
    let allocates =
        |op: Op| op.results().into_iter().any(|result| origin(result) == Origin::Allocation);
    code(recipe.region(0))
        .into_iter()
        .all(|op| allocates(op) || op.is_effect_free() || op.dialect() == "acc")
}

/// Whether the `copy` or the `combiner` of a recipe visits each element, at one place on both sides.
/// One that takes bounds is trusted to keep to them.
fn is_elementwise<'c>(recipe: Op<'c>) -> bool {
    let accesses = Vec::from_iter(code(recipe.region(1)).into_iter().filter_map(element_access));
    let spans = |subscript: &AffineExpr<'c>, extent: Option<i64>| match subscript.terms[..] {
        [] => extent == Some(1),
        [(counter, 1)] if subscript.constant == 0 => Range::of(counter).is_some_and(|range| {
            let is = |ends: &[AffineExpr], end| ends.iter().all(|it| it.value() == end);
            is(&range.least, Some(0))
                && is(&range.most, extent.map(|extent| extent - 1))
                && range.stride.is_none_or(|(_, stride)| stride == 1)
        }),
        _ => false,
    };
    let covers = |access: &MemoryAccess<'c>| {
        let shape = access.base.ty().shape().unwrap_or_default();
        access.affine_subscripts().is_some_and(|place| {
            access.affine_subscripts() == accesses[0].affine_subscripts()
                && place.iter().zip(shape).all(|(subscript, extent)| spans(subscript, extent))
        })
    };
    recipe.body().arguments().len() > 1 || accesses.iter().all(covers)
}

/// Whether the `copy` of a firstprivate recipe moves the elements unchanged.
fn only_copies(recipe: Op<'_>) -> bool {
    is_elementwise(recipe)
        && code(recipe.region(1)).into_iter().all(|op| match LoadOrStore::of(op) {
            Some(access) => access.value.definition().and_then(LoadOrStore::of).is_some(),
            None => {
                let is_copy = matches!(
                    op.name(),
                    "memref.copy" | "linalg.copy" | "llvm.intr.memcpy" | "llvm.intr.memmove"
                );
                is_copy
                    || op.is_effect_free()
                    || op.dialect() == "acc"
                    || Loop::of(op).is_some()
                    || !op.successors().is_empty()
            }
        })
}

/// Whether the `destroy` of a recipe does no more than free the copy.
fn only_frees(recipe: Op<'_>) -> bool {
    let frees = |op: Op| op.is("memref.dealloc") || is_call_of(op, "free");
    let steps = code(recipe.region(recipe.regions().len() - 1));
    steps.into_iter().all(|op| frees(op) || op.is_effect_free() || op.dialect() == "acc")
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
    let declared = Operator::from_name(name.strip_prefix('i').unwrap_or(&name))?;
    let steps = code(recipe.region(1));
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
    let loads = steps.iter().filter_map(|op| LoadOrStore::of(*op)).filter(|access| !access.writes);
    let payloads = steps.iter().filter(|op| op.dialect() == "linalg").flat_map(|op| op.blocks());
    let mut elements =
        Vec::from_iter(payloads.chain(recipe.region(1).entry()).flat_map(Block::arguments));
    elements.retain(|each| each.ty() == contents.element_or_self());
    elements.extend(loads.map(|load| load.value));
    let derived = Slice::forward(&elements, recipe);
    let is_foreign = |op: &Op<'c>| {
        let picks = ordering(*op).is_some()
            || op.name().ends_with(".select")
            || LoadOrStore::of(*op).is_some();
        let computes = op.results().into_iter().any(|result| derived.contains(result));
        is_call(*op)
            || computes && !picks && applied_by(*op).is_none_or(|found| found.operator != operator)
    };
    (suits(operator, contents)
        && is_elementwise(recipe)
        && (operator.is_logical() || !steps.iter().any(is_foreign)))
    .then_some(operator)
}

/// What the variable of `entry` holds: for a pointer, what it points to.
fn contents<'c>(entry: Op<'c>, recipe: Option<Op<'c>>) -> Result<Type<'c>, Diagnostic<'c>> {
    let variable = entry.operand(0);
    if !variable.ty().is_llvm_pointer_type() {
        return match variable.ty().is_mem_ref() {
            true => Ok(variable.ty()),
            false => Err(unsupported(
                entry,
                format!("{} is no ranked memref or !llvm.ptr", variable.ty()),
            )),
        };
    }
    let allocas = recipe
        .map(|recipe| code(recipe.region(0)))
        .unwrap_or_default()
        .into_iter()
        .chain(variable.definition());
    let single = |op: &Op| op.is("llvm.alloca") && op.operand(0).constant() == Some(1);
    let allocated =
        allocas.filter(single).find_map(|alloca| alloca.attribute("elem_type")?.as_type());
    let stated =
        entry.attribute("varType").and_then(|ty| ty.as_type()).filter(|ty| *ty != variable.ty());
    let has_bounds = !entry.segment(2).is_empty();
    (stated.or(allocated).filter(|ty| !has_bounds || ty.as_llvm_array().is_some())).ok_or_else(
        || {
            unsupported(entry, "the size of what it points to is not known")
                .help("give varType the whole type")
        },
    )
}

impl<'c> Recipes<'c> {
    /// Adds a clause for each of `entries`, the results of `acc.private` and its kin.
    pub fn copies(
        &mut self,
        entries: &[Value<'c>],
        clauses: &mut Clauses<'c>,
    ) -> Result<Copies<'c>, Diagnostic<'c>> {
        let mut copies = Copies::default();
        for entry in entries.iter().filter_map(|entry| entry.definition()) {
            let recipe = entry.attribute("recipe").and_then(|name| entry.lookup(name.as_symbol()?));
            let (variable, contents) = (Term::Value(entry.operand(0)), contents(entry, recipe)?);
            let runnable = || match recipe {
                Some(recipe) if recipe.body().arguments().len() == 1 => Ok(recipe),
                Some(_) => Err(unsupported(
                    entry,
                    "its recipe takes bounds, and does more than a clause would",
                )),
                None => Err(unsupported(entry, "it has no recipe")),
            };
            let clause = match entry.name() {
                "acc.reduction" => match recipe.and_then(|recipe| operator_of(recipe, contents)) {
                    Some(operator) => Clause::new("reduction").with(operator.name(), variable),
                    None => {
                        let recipe = runnable()?;
                        let [init, combine] = *self
                            .0
                            .entry(recipe)
                            .or_insert_with(|| functions(recipe, entry.operand(0).ty(), contents));
                        let clause = Clause::new("reduction").with("init", Term::Symbol(init));
                        clause.with("combine", Term::Symbol(combine)).with(None, variable)
                    }
                },
                "acc.private" if recipe.is_none_or(|it| only_allocates(it) && only_frees(it)) => {
                    Clause::new("private").with(None, variable)
                }
                "acc.firstprivate" if recipe.is_none_or(|it| only_copies(it) && only_frees(it)) => {
                    Clause::new("firstprivate").with(None, variable)
                }
                _ => {
                    let recipe = runnable()?;
                    if recipe.body().argument(0).ty() != entry.operand(0).ty() {
                        return Err(unsupported(entry, "its recipe is for another type"));
                    }
                    copies.to_run.push((entry.operand(0), recipe));
                    continue;
                }
            };
            clauses.push(clause);
            copies
                .pointees
                .extend(entry.operand(0).ty().is_llvm_pointer_type().then_some(contents));
        }
        Ok(copies)
    }
}

/// Runs one region of `recipe` at `place`, and returns what it yields.
fn run<'c>(
    place: Builder<'c>,
    recipe: Op<'c>,
    region: usize,
    arguments: &[Value<'c>],
) -> Option<Value<'c>> {
    let entry = recipe.region(region).entry()?;
    let copy = place.copy(recipe);
    let ends =
        Vec::from_iter(copy.region(region).blocks().into_iter().map(|block| block.terminator()));
    let exit = ends
        .iter()
        .map(|end| end.name())
        .find(|name| name.starts_with("acc."))
        .unwrap_or("acc.yield");
    // A `destroy` may take the copy alone.
    let arguments = &arguments[arguments.len().saturating_sub(entry.arguments().len())..];
    let results = place.splice(copy.region(region), arguments, exit);
    copy.erase();
    results.first().copied()
}

impl<'c> Copies<'c> {
    /// Gives the new `construct` its pointees, and runs recipes at the start and end of its body.
    pub fn complete(self, construct: Op<'c>) {
        let context = construct.context();
        if !self.pointees.is_empty() {
            construct.set_attribute(
                "pointees",
                context.array(self.pointees.into_iter().map(|ty| TypeAttribute::new(ty).into())),
            );
        }
        let wrapped = construct
            .body()
            .ops()
            .into_iter()
            .find(|op| construct.is("oacc.loop") && Loop::of(*op).is_some());
        let scope = wrapped.unwrap_or(construct);
        for (variable, recipe) in self.to_run {
            let uses = Vec::from_iter(
                variable
                    .uses()
                    .into_iter()
                    .filter(|each| each.user != scope && scope.contains(each.user)),
            );
            let start = Builder::at_start(scope.body(), construct.location());
            let copy = run(start, recipe, 0, &[variable]).unwrap_or(variable);
            if recipe.is("acc.firstprivate.recipe") {
                run(start, recipe, 1, &[variable, copy]);
            }
            uses.iter().for_each(|each| each.user.set_operand(each.index, copy));
            run(
                Builder::before(scope.body().terminator()),
                recipe,
                recipe.regions().len() - 1,
                &[variable, copy],
            );
        }
    }
}

/// Makes `@init(copy, original)` and `@combine(into, from)` of a reduction recipe, which works on
/// variables of type `ty` or else on the values that they hold.
fn functions<'c>(recipe: Op<'c>, ty: Type<'c>, contents: Type<'c>) -> [&'c str; 2] {
    let context = recipe.context();
    let load = |place: Builder<'c>, variable| match ty.is_mem_ref() {
        true => place.load(variable, &[]),
        false => place.op("llvm.load").operands(&[variable]).value(contents),
    };
    let assign = |place: Builder<'c>, into: Value<'c>, from: Value<'c>| match (
        from.ty() == ty,
        ty.is_mem_ref(),
    ) {
        _ if from == into => {}
        (true, true) => _ = place.op("memref.copy").operands(&[from, into]).build(),
        (false, true) => place.store(from, into, &[]),
        (is_variable, false) => {
            let value = if is_variable { load(place, from) } else { from };
            place.op("llvm.store").operands(&[value, into]).build();
        }
    };
    [("init", 0), ("combine", 1)].map(|(suffix, region)| {
        let name = format!("{}.{suffix}", recipe.symbol_name().unwrap_or(""));
        let function =
            Builder::before(recipe).function(&name, FunctionType::new(context, &[ty, ty], &[]));
        let (inside, arguments) = Builder::before(recipe).enter(function.region(0), &[ty, ty]);
        let by_value = recipe.body().argument(0).ty() != ty;
        let inputs = Vec::from_iter(
            arguments.iter().map(|each| if by_value { load(inside, *each) } else { *each }),
        );
        if let Some(result) = run(inside, recipe, region, &inputs) {
            assign(inside, arguments[0], result);
            if region == 0 {
                run(inside, recipe, 2, &[inputs[1], result]);
            }
        }
        inside.op("func.return").build();
        function.symbol_name().unwrap_or("")
    })
}
