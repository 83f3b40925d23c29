//! What FIR says of a variable: its name, its attributes, its shape and its storage.

use std::ops::Range;

use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, Value};
use pragmata_passes::support::layout::byte_size;

use super::operations::{source_of, whole_of};
use crate::fortran::form::Form;
use crate::fortran::note::note_of;

/// Whether the `fir.declare` that made `variable` gives it one of `attributes`, such as `target`.
pub fn is_declared(variable: Value<'_>, attributes: &[&str]) -> bool {
    let list = variable.defined_by("fir.declare").and_then(|op| op.attribute("fortran_attrs"));
    let list = list.map(|list| list.to_string()).unwrap_or_default();
    list.split(['<', '>', ',', ' ']).any(|word| attributes.contains(&word))
}

fn unique_name(variable: Value<'_>) -> Option<&str> {
    variable.definition()?.attribute("uniq_name")?.as_str()
}

/// The name of `variable` in the program, for messages.
pub fn name_of(variable: Value<'_>) -> &str {
    // Flang's own parts of a unique name are in capitals.
    unique_name(variable)
        .and_then(|name| name.rsplit(char::is_uppercase).next())
        .unwrap_or("a variable")
}

/// The `fir.global` that `variable` is, or is a part of.
pub fn global_behind(variable: Value<'_>) -> Option<Op<'_>> {
    let storage = variable.defined_by("fir.declare").map_or(variable, |op| op.operand(0));
    let address = std::iter::successors(Some(storage), |view| source_of(*view))
        .last()?
        .defined_by("fir.address_of")?;
    address.lookup(address.attribute("symbol")?.as_symbol()?)
}

/// Gives `storage`, which no `fir.declare` has made, a name for messages.
pub fn set_name(storage: Value<'_>, name: &str) {
    storage.definition().inspect(|op| op.set_attribute("uniq_name", op.context().string(name)));
}

/// Whether each call of the function has a `variable` of its own.
pub fn is_local(variable: Value<'_>) -> bool {
    let storage = variable.defined_by("fir.declare").map_or(variable, |op| op.operand(0));
    note_of(variable).is_some() || storage.defined_by("fir.alloca").is_some()
}

/// The global or the local aggregate that holds `variable`, and the bytes that it may take there.
fn place_of(variable: Value<'_>) -> Option<(Op<'_>, Range<i64>)> {
    let declaration = variable.defined_by("fir.declare")?;
    let Some(block) = declaration.segment(4).pop() else {
        return Some((global_behind(variable)?, 0..i64::MAX));
    };
    let start = declaration.attribute("storage_offset").and_then(|at| at.as_integer()).unwrap_or(0);
    let bytes = Form::of(variable).filter(|form| form.descriptor.is_none()).and_then(|form| {
        let element = byte_size(form.number(variable.context())?)?;
        form.extents.iter().try_fold(element, |bytes, extent| bytes.checked_mul((*extent)?))
    });
    let owner = global_behind(variable).or(block.definition())?;
    Some((owner, start..bytes.map_or(i64::MAX, |bytes| start + bytes)))
}

/// Whether two variables are declared with storage in common.
pub fn overlap<'c>(one: Value<'c>, other: Value<'c>) -> bool {
    place_of(one).zip(place_of(other)).is_some_and(|((owner, bytes), (its_owner, its_bytes))| {
        owner == its_owner && bytes.start < its_bytes.end && its_bytes.start < bytes.end
    })
}

/// Whether two variables, perhaps of different functions, may be one.
pub fn are_one<'c>(one: Value<'c>, other: Value<'c>) -> bool {
    overlap(one, other) || unique_name(one).is_some_and(|name| unique_name(other) == Some(name))
}

/// Whether its function has a second name for `variable`, by COMMON or EQUIVALENCE.
pub fn has_second_name<'c>(variable: Value<'c>) -> bool {
    let Some(storage) = variable.defined_by("fir.declare").and_then(|op| op.segment(4).pop())
    else {
        return false;
    };
    let is_equivalenced = |each: Value| each.ty().to_string().starts_with("!fir.ptr");
    // Within one scope, the members of a block follow each other.
    let scope =
        |each: Value<'c>| unique_name(each).and_then(|name| name.strip_suffix(name_of(each)));
    let (name, home, is_in_group) =
        (unique_name(variable), scope(variable), is_equivalenced(variable));
    let mut members = storage.users().filter(|op| op.is("fir.declare")).map(|op| op.result(0));
    members.any(|other| {
        unique_name(other) != name
            && (is_in_group || scope(other) != home || is_equivalenced(other))
            && overlap(other, variable)
    })
}

/// Whether `variable` is an associate name for a part of another variable, or has a second name.
pub fn is_alias(variable: Value<'_>) -> bool {
    let is_part = |selector| whole_of(selector).defined_by("fir.declare").is_some();
    variable.defined_by("fir.declare").is_some_and(|op| is_part(op.operand(0)))
        || has_second_name(variable)
}

/// A constant, or a value from a declaration.
pub type Extent<'c> = Result<i64, Value<'c>>;

pub fn declared_extents<'c>(variable: Value<'c>, form: &Form) -> Option<Vec<Extent<'c>>> {
    if let Some(constants) = form.extents.iter().map(|extent| extent.map(Ok)).collect() {
        return Some(constants);
    }
    let declaration = match note_of(variable) {
        Some(note) => return declared_extents(whole_of(note.operand(0)), form),
        None => variable.defined_by("fir.declare")?,
    };
    let shape = declaration.segment(1).first()?.definition().filter(|op| !op.is("fir.shift"))?;
    let (skip, every) = if shape.is("fir.shape_shift") { (1, 2) } else { (0, 1) };
    Some(shape.operands().into_iter().skip(skip).step_by(every).map(Err).collect())
}

/// The extents of an array, if its type or its declaration gives them all.
pub fn extents<'c>(variable: Value<'c>, form: &Form) -> Option<Vec<Extent<'c>>> {
    let is_assumed = |extent: &Value| {
        extent.defined_by("fir.assumed_size_extent").is_some() || extent.constant() == Some(-1)
    };
    declared_extents(variable, form)
        .filter(|all| !all.iter().any(|each| each.as_ref().is_err_and(is_assumed)))
}

/// An associate name for a whole scalar is just that variable.
pub fn dissolve_association(declaration: Op<'_>) {
    let selector = declaration.operand(0);
    if selector.defined_by("fir.declare").is_some()
        && Form::of(selector).is_some_and(|form| form.is_scalar(selector.context()))
        && selector.ty() == declaration.result(0).ty()
    {
        declaration.result(0).replace_with(selector);
    }
}
