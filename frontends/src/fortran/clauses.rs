//! Gives each variable in `private`, `firstprivate` and `reduction` the copy that suits it.
//!
//! Where threads cannot have [copies](super::copies) of one, its construct runs in order. A reduction
//! then needs none, and a private variable gets a [snapshot](super::snapshot).

use std::collections::HashSet;
use std::iter::successors;

use melior::ir::Attribute;
use pragmata_dialects::ir::{AttributeExt, Op, TypeExt, Value};
use pragmata_dialects::oacc::Operator;
use pragmata_passes::directives::oacc::marks::{PARTIAL, keep_in_order};
use pragmata_passes::rewrite::builder::Builder;

use super::constructs::{is_construct, is_launch};
use super::copies::{self, Purpose};
use super::form::{Form, Holder};
use super::sections::Section;
use super::{fir, note, snapshot};
use crate::fortran::fir::build::FirBuilder;

/// The groups of operands that list the variables.
fn groups(construct: Op<'_>) -> std::ops::Range<usize> {
    match construct.name() {
        "acc.loop" => 8..11,
        "acc.serial" => 4..7,
        _ => 7..10,
    }
}

/// The operations that stand for the variables which `construct` lists.
pub fn entries(construct: Op<'_>) -> Vec<Op<'_>> {
    groups(construct)
        .flat_map(|group| construct.segment(group))
        .filter_map(Value::definition)
        .collect()
}

pub fn add_firstprivate<'c>(construct: Op<'c>, view: Value<'c>) {
    let draft = Builder::before(construct).op("acc.firstprivate");
    let entry = draft.segments(&[&[view], &[], &[], &[]]).value(view.ty());
    let group = groups(construct).start;
    fir::set_segment(construct, group, &[construct.segment(group), vec![entry]].concat());
}

pub fn make_copies(construct: Op<'_>) {
    let entries = entries(construct);
    groups(construct).for_each(|group| fir::set_segment(construct, group, &[]));
    let variables = Vec::from_iter(entries.iter().map(|entry| variable_of(entry.operand(0))));
    let mut copied = HashSet::new();
    for (entry, variable) in entries.iter().copied().zip(variables.iter().copied()) {
        let is_repeated = variables.iter().filter(|other| **other == variable).count() > 1;
        let section = Section::of(entry, variable);
        if section.is_none() && variable.is_some_and(|variable| !copied.insert(variable)) {
            continue;
        }
        let outcome = match variable {
            None => Err("it is no plain variable"),
            Some(_) if is_repeated && section.is_some() => Err("it is listed twice"),
            Some(variable) => copy(construct, entry, variable, section.as_ref()),
        };
        let Err(why) = outcome else { continue };
        let name = entry.attribute("name").and_then(|name| name.as_str()).unwrap_or("");
        serialize(construct, &format!("no copy can be made of '{name}': {why}"));
        let whole = variable.unwrap_or(entry.operand(0));
        match section {
            _ if entry.is("acc.reduction") => {}
            Some(section) => snapshot::restore_after(construct, whole, Some(&section)),
            None => snapshot::substitute(construct, whole),
        }
    }
    for entry in entries {
        let bounds =
            HashSet::<_>::from_iter(entry.segment(2).into_iter().filter_map(Value::definition));
        entry.erase();
        bounds.into_iter().filter(|op| op.is_unused()).for_each(Op::erase);
    }
}

/// Keeps one thread in `construct`, and in all that it shares variables with.
fn serialize(construct: Op<'_>, why: &str) {
    let around = construct.ancestors().filter(|op| is_construct(*op));
    let inner = construct.find_all("acc.loop").into_iter().filter(|_| is_launch(construct));
    around.chain([construct]).chain(inner).for_each(|op| keep_in_order(op, why));
}

/// The variable, the component or the copy that a clause names through `view`.
pub fn variable_of(view: Value<'_>) -> Option<Value<'_>> {
    match view.definition()?.name() {
        _ if note::is_copy(view) => Some(view),
        "fir.declare" | "fir.coordinate_of" => Some(view),
        "fir.load" => variable_of(view.definition()?.operand(0)),
        "fir.array_coor" => None,
        _ => variable_of(fir::source_of(view)?),
    }
}

fn copy<'c>(
    construct: Op<'c>,
    entry: Op<'c>,
    variable: Value<'c>,
    section: Option<&Section<'c>>,
) -> Result<(), &'static str> {
    let purpose = purpose(entry).ok_or("its operator is not known")?;
    obstacle(variable, construct, &purpose).map_or(Ok(()), Err)?;
    if let Some(section) = section {
        let accesses = section.accesses(variable, construct);
        let accesses = accesses.ok_or("elements outside that section may be used too")?;
        let original = Builder::before(construct).alias_of(variable).expect("it has no obstacle");
        construct.set_attribute(PARTIAL, Attribute::unit(construct.context()));
        accesses.into_iter().for_each(|access| section.confine(access, original));
    }
    copies::make(construct, variable, purpose);
    Ok(())
}

fn purpose(entry: Op<'_>) -> Option<Purpose> {
    if !entry.is("acc.reduction") {
        return Some(if entry.is("acc.private") {
            Purpose::Private
        } else {
            Purpose::FirstPrivate
        });
    }
    let recipe = entry.lookup(entry.attribute("recipe")?.as_symbol()?)?;
    let operator = recipe.attribute("reductionOperator")?.enum_case()?;
    Operator::from_name(operator.trim_start_matches('i')).map(Purpose::Reduction)
}

fn obstacle<'c>(variable: Value<'c>, scope: Op<'c>, purpose: &Purpose) -> Option<&'static str> {
    let Some(form) = Form::of(variable) else {
        return Some("it is volatile, or of unknown rank or length");
    };
    let is_reduced = matches!(purpose, Purpose::Reduction(_));
    let parents =
        Vec::from_iter(successors(fir::source_of(variable), |view| fir::source_of(*view)));
    let is_component = variable.defined_by("fir.coordinate_of").is_some();
    let uses_parent = |op: &Op<'c>| {
        let takes_part = op.is("fir.coordinate_of") || op.dialect() == "acc";
        !takes_part && op.operands().iter().any(|operand| parents.contains(operand))
    };
    let is_optional = |each: &Value| fir::is_declared(*each, &["optional"]);
    let is_complex =
        form.number(scope.context()).is_some_and(|number| number.as_complex().is_some());
    Some(match form.holder {
        _ if is_optional(&variable) && !form.is_scalar(scope.context()) => "it is optional",
        _ if parents.iter().any(is_optional) => "what it is part of is optional",
        _ if form.is_polymorphic() => "it is polymorphic",
        _ if form.has_dynamic_length() => "its length is not a constant",
        _ if form.has_allocatable_parts() => "it has allocatable components",
        _ if is_reduced && form.number(scope.context()).is_none() => "it is no number",
        _ if is_complex
            && !form.is_contiguous()
            && *purpose == Purpose::Reduction(Operator::Mul) =>
        {
            "it may not be contiguous"
        }
        _ if form.descriptor.is_none() && fir::extents(variable, &form).is_none() => {
            "its size is assumed"
        }
        _ if is_component && scope.walk().iter().any(uses_parent) => {
            "what it is part of is used too"
        }
        _ if is_component && parents.iter().any(|p| p.defined_by("fir.array_coor").is_some()) => {
            "it is part of an array's element"
        }
        Some(holder)
            if (is_reduced || holder == Holder::Allocatable)
                && copies::is_reseated(variable, scope) =>
        {
            "it may be allocated there, as by an assignment to all of it"
        }
        _ => return None,
    })
}
