//! `private`, `firstprivate` and `reduction`, for every kind of variable.
//!
//! Flang's recipes lose lower bounds and start some reductions at the wrong number, so none is run.
//! The body is instead rebuilt around the address of a copy, which a note stands for. Where no copy
//! can be made, the construct uses the variable itself, and runs in order.

use std::iter::successors;

use melior::ir::Type;
use melior::ir::attribute::TypeAttribute;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Value};

use super::fir;
use super::form::{Form, Holder};
use super::note::Note;
use super::{is_construct, is_launch};
use crate::builder::Builder;
use crate::llvm::byte_size;
use crate::oacc::keep_in_order;

/// The attributes of a note. One with a `UNIT` has a size and a stride for each axis as its further
/// operands, in those units. Any other has storage of the variable's type.
pub const CLAUSE: &str = "clause";
pub const OPERATOR: &str = "operator";
pub const UNIT: &str = "unit";
const NAME: &str = "name";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    Private,
    FirstPrivate,
    /// By an operator, as `oacc` spells it.
    Reduction(String),
}

/// The note whose copy `variable` is.
pub fn note_of(variable: Value<'_>) -> Option<Op<'_>> {
    variable.defined_by("fir.convert")?.operand(0).definition().filter(|op| Note::Copy.is(*op))
}

pub fn reduces(note: Op<'_>) -> bool {
    note.has_attribute(OPERATOR)
}

/// Whether the copy owes nothing to the value of its variable.
pub fn is_blank(note: Op<'_>) -> bool {
    note.attribute(CLAUSE).and_then(|clause| clause.as_str()) == Some("private")
}

pub fn name_of(variable: Value<'_>) -> &str {
    note_of(variable)
        .and_then(|note| note.attribute(NAME)?.as_str())
        .unwrap_or(fir::name_of(variable))
}

/// Makes the copies that the clauses of `construct` ask for.
pub fn make_listed(construct: Op<'_>) {
    let first = match construct.name() {
        "acc.loop" => 8,
        "acc.serial" => 4,
        _ => 7,
    };
    let entries = (first..first + 3).flat_map(|group| construct.segment(group));
    let entries = Vec::from_iter(entries.filter_map(Value::definition));
    (first..first + 3).for_each(|group| fir::set_segment(construct, group, &[]));

    let variables = Vec::from_iter(entries.iter().map(|entry| variable_of(entry.operand(0))));
    for (entry, variable) in entries.iter().zip(&variables) {
        let is_repeated = variables.iter().filter(|other| *other == variable).count() > 1;
        let plan = variable.ok_or("it is no plain variable").and_then(|variable| {
            let purpose = purpose(*entry, variable, construct)?;
            obstacle(variable, construct, &purpose).map_or(Ok((variable, purpose)), Err)
        });
        match plan.and_then(|plan| if is_repeated { Err("it is listed twice") } else { Ok(plan) }) {
            Ok((variable, purpose)) => make(construct, variable, purpose),
            Err(why) => {
                let name = entry.attribute("name").and_then(|name| name.as_str()).unwrap_or("");
                let why = format!("no copy can be made of '{name}': {why}");
                let around = construct.ancestors().filter(|op| is_construct(*op));
                around.chain([construct]).for_each(|op| keep_in_order(op, &why));
                let inner = construct.find_all("acc.loop").into_iter();
                inner.filter(|_| is_launch(construct)).for_each(|op| keep_in_order(op, &why));
            }
        }
    }
    for entry in entries {
        let bounds = entry.segment(2).into_iter().filter_map(Value::definition);
        let bounds = std::collections::HashSet::<_>::from_iter(bounds);
        entry.erase();
        bounds.into_iter().filter(|op| op.is_unused()).for_each(Op::erase);
    }
}

/// The variable, the component or the copy that a clause names through `view`.
fn variable_of(view: Value<'_>) -> Option<Value<'_>> {
    match view.definition()?.name() {
        _ if note_of(view).is_some() => Some(view),
        "fir.declare" | "fir.coordinate_of" => Some(view),
        "fir.embox" if view.definition()?.has_attribute(REBUILT) => Some(view),
        "fir.load" => variable_of(view.definition()?.operand(0)),
        "fir.array_coor" => None,
        _ => variable_of(fir::source_of(view)?),
    }
}

/// Marks the descriptor of a copy.
const REBUILT: &str = "rebuilt";

fn purpose<'c>(entry: Op<'c>, variable: Value<'c>, scope: Op<'c>) -> Result<Purpose, &'static str> {
    // A section gets a copy of the whole array, so the rest must still be there to be read.
    let is_section = !entry.segment(2).is_empty();
    if !entry.is("acc.reduction") {
        let is_blank = entry.is("acc.private") && !is_section;
        return Ok(if is_blank { Purpose::Private } else { Purpose::FirstPrivate });
    }
    if is_section && !is_only_updated(variable, scope) {
        return Err("elements outside that section may be used too");
    }
    let recipe = entry.attribute("recipe").and_then(|name| entry.lookup(name.as_symbol()?));
    let operator = recipe.and_then(|recipe| recipe.attribute("reductionOperator")?.enum_case());
    let operator = operator.ok_or("its operator is not known")?;
    Ok(Purpose::Reduction(operator.trim_start_matches('i').to_owned()))
}

fn is_part_of<'c>(value: Value<'c>, variable: Value<'c>) -> bool {
    let behind = |view: &Value<'c>| {
        fir::source_of(*view).or_else(|| Some(view.defined_by("fir.load")?.operand(0)))
    };
    fir::is_address(value) && successors(Some(value), behind).any(|v| fir::are_alike(v, variable))
}

/// Whether `scope` writes just those elements of `variable` that it reads.
fn is_only_updated<'c>(variable: Value<'c>, scope: Op<'c>) -> bool {
    let (mut read, mut written) = (Vec::new(), Vec::new());
    for op in scope.walk().into_iter().skip(1) {
        let Some(part) = op.operands().into_iter().find(|v| is_part_of(*v, variable)) else {
            continue;
        };
        match op.name() {
            "fir.load" if fir::is_descriptor(op.result(0)) => {}
            "fir.load" => read.push(part),
            "fir.store" => written.push(part),
            "fir.call" | "fir.dispatch" | "fir.copy" => return false,
            _ => {}
        }
    }
    let are_among = |some: &[Value<'c>], all: &[Value<'c>]| {
        some.iter().all(|one| all.iter().any(|other| fir::are_alike(*one, *other)))
    };
    are_among(&read, &written) && are_among(&written, &read)
}

/// Whether `scope` may change the descriptor of an allocatable or a pointer.
fn is_reseated<'c>(variable: Value<'c>, scope: Op<'c>) -> bool {
    let changes = |op: &Op<'c>| {
        let is_innocent = op.is("fir.load") || op.dialect() == "acc";
        !is_innocent && op.operands().into_iter().any(|each| fir::are_alike(each, variable))
    };
    fir::gather_views(variable, scope);
    !fir::is_descriptor(variable) && scope.walk().iter().any(changes)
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
    let is_complex =
        form.number(scope.context()).is_some_and(|number| number.as_complex().is_some());
    Some(match form.holder {
        _ if fir::is_declared(variable, &["optional"]) => "it is optional",
        _ if form.is_polymorphic() => "it is polymorphic",
        _ if form.has_dynamic_length() => "its length is not a constant",
        _ if form.has_allocatable_parts() => "it has allocatable components",
        _ if is_reduced && form.number(scope.context()).is_none() => "it is no number",
        _ if is_complex
            && !form.is_contiguous()
            && *purpose == Purpose::Reduction("mul".into()) =>
        {
            "it may not be contiguous"
        }
        _ if form.descriptor.is_none() && extents(variable, &form).is_none() => {
            "its size is assumed"
        }
        _ if is_component && scope.walk().iter().any(uses_parent) => {
            "what it is part of is used too"
        }
        _ if is_component && parents.iter().any(|p| p.defined_by("fir.array_coor").is_some()) => {
            "it is part of an array's element"
        }
        Some(holder)
            if (is_reduced || holder == Holder::Allocatable) && is_reseated(variable, scope) =>
        {
            "it may be allocated there, as by an assignment to all of it"
        }
        _ => return None,
    })
}

/// The extents of an array with no descriptor: constants, or values from its declaration.
fn extents<'c>(variable: Value<'c>, form: &Form) -> Option<Vec<Result<i64, Value<'c>>>> {
    if let Some(constants) = form.extents.iter().map(|extent| extent.map(Ok)).collect() {
        return Some(constants);
    }
    let declaration = match note_of(variable) {
        Some(note) => return extents(variable_of(note.operand(0).definition()?.operand(0))?, form),
        None => variable.defined_by("fir.declare")?,
    };
    let shape = declaration.segment(1).first()?.definition()?;
    let (skip, every) = if shape.is("fir.shape_shift") { (1, 2) } else { (0, 1) };
    let is_known = |extent: &Value| {
        extent.defined_by("fir.assumed_size_extent").is_none() && extent.constant() != Some(-1)
    };
    let all = shape.operands().into_iter().skip(skip).step_by(every);
    all.map(|extent| is_known(&extent).then_some(Err(extent))).collect()
}

/// Gives the body of `construct` a copy of `variable`.
pub fn make<'c>(construct: Op<'c>, variable: Value<'c>, purpose: Purpose) {
    let (context, form) = (construct.context(), Form::of(variable).expect("it has no obstacle"));
    let twins = construct.find_all("fir.coordinate_of").into_iter();
    twins
        .filter(|twin| twin.result(0) != variable && fir::are_alike(twin.result(0), variable))
        .for_each(|twin| twin.result(0).replace_with(variable));
    fir::gather_views(variable, construct);

    let (place, head) =
        (Builder::before(construct), Builder::at_start(construct.body(), construct.location()));
    // A pointer that the body points elsewhere is itself the variable.
    let is_descriptor_copied = form.holder.is_some() && is_reseated(variable, construct);
    let purpose = if is_descriptor_copied { Purpose::FirstPrivate } else { purpose };
    let descriptor = form
        .descriptor
        .as_ref()
        .filter(|_| !is_descriptor_copied)
        .map(|_| if fir::is_descriptor(variable) { variable } else { place.read(variable) });
    let address = place.to_pointer(descriptor.unwrap_or(variable));
    let number = form.number(context);
    let is_complex_product = number.is_some_and(|ty| ty.as_complex().is_some())
        && purpose == Purpose::Reduction("mul".into());
    let has_fixed_layout = form.extents.iter().all(Option::is_some)
        && (form.is_contiguous() || form.extents.is_empty())
        && !is_complex_product;

    let mut draft = if is_descriptor_copied || has_fixed_layout {
        let ty = form.descriptor.as_ref().filter(|_| is_descriptor_copied).unwrap_or(&form.data);
        Note::Copy.write(head, &[address, place.to_pointer(place.local(ty))])
    } else {
        let unit = match number {
            Some(number) if is_complex_product => number,
            Some(number) => number.as_complex().unwrap_or(number),
            None => context.int_type(8),
        };
        let descriptor = descriptor.unwrap_or_else(|| {
            let extents = extents(variable, &form).expect("it has no obstacle").into_iter();
            let axes = extents
                .map(|extent| [place.index(1), extent.map_or_else(|v| v, |n| place.index(n))]);
            place.describe(variable, &Vec::from_iter(axes), &format!("!fir.box<{}>", form.data))
        });
        let layout = layout(place, descriptor, &form, unit);
        (Note::Copy.write(head, &[vec![address], layout].concat()))
            .attribute(UNIT, TypeAttribute::new(unit).into())
    };
    let clause = match &purpose {
        Purpose::Private => "private",
        Purpose::FirstPrivate => "firstprivate",
        Purpose::Reduction(operator) => {
            draft = draft.attribute(OPERATOR, context.string(operator));
            "reduction"
        }
    };
    let draft = draft.attribute(CLAUSE, context.string(clause));
    let copy = draft.attribute(NAME, context.string(name_of(variable))).value(address.ty());

    let Some((original, ty)) = descriptor.zip(form.descriptor.as_ref()) else {
        return variable.replace_within(construct, head.convert(copy, variable.ty()));
    };
    let kind = match form.holder {
        Some(Holder::Allocatable) => "heap",
        Some(Holder::Pointer) => "ptr",
        None => "ref",
    };
    let data = head.convert(copy, head.fir_type(&format!("!fir.{kind}<{}>", form.data)));
    let dimensions = place.dimensions(original, form.extents.len()).into_iter();
    let own = head.describe(
        data,
        &Vec::from_iter(dimensions.map(|[lower, extent, _]| [lower, extent])),
        ty,
    );
    own.definition().inspect(|op| op.set_attribute(REBUILT, context.boolean(true)));
    for user in Vec::from_iter(variable.uses().into_iter().filter(|u| construct.contains(u.user))) {
        match user.user {
            load if load.is("fir.load") && original != variable => load.replace_with(&[own]),
            op => op.set_operand(user.index, own),
        }
    }
}

/// The size and the stride of each axis in `unit`s, the slowest first.
fn layout<'c>(
    place: Builder<'c>,
    descriptor: Value<'c>,
    form: &Form,
    unit: Type<'c>,
) -> Vec<Value<'c>> {
    let (index, zero, one) = (place.context().index_type(), place.index(0), place.index(1));
    let bytes = place.index(byte_size(unit).expect("a number"));
    let in_units = |value| place.binary("arith.divsi", value, bytes);
    // What is not allocated may still have its old extents.
    let exists = place.truth(place.convert(place.to_pointer(descriptor), index));
    let axes = place.dimensions(descriptor, form.extents.len()).into_iter().rev();
    let mut axes = Vec::from_iter(
        axes.map(|[_, extent, stride]| [place.select(exists, extent, zero), in_units(stride)]),
    );
    if form.number(place.context()) != Some(unit) {
        axes.push([
            in_units(place.op("fir.box_elesize").operands(&[descriptor]).value(index)),
            one,
        ]);
    }
    axes.as_flattened().iter().map(|value| place.to_wide(*value)).collect()
}
