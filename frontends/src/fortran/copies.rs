//! `private`, `firstprivate` and `reduction`, for every kind of variable.
//!
//! Flang's recipes lose lower bounds and start some reductions at the wrong number, so none is run.
//! The body is instead rebuilt around the address of a copy, which a note stands for.

use melior::ir::attribute::TypeAttribute;
use melior::ir::{Attribute, Type};
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Use, Value};
use pragmata_dialects::oacc::Operator;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::layout::byte_size;

use super::fir;
use super::form::{Form, Holder};
use super::note::{Note, REBUILT, is_copy, note_of};
use crate::fortran::fir::build::FirBuilder;

/// The attributes of a note. One with a `UNIT` has a size and a stride for each axis as its further
/// operands, in those units. Any other has storage of the variable's type.
pub const CLAUSE: &str = "clause";
pub const OPERATOR: &str = "operator";
pub const UNIT: &str = "unit";
pub const NAME: &str = "name";

/// Marks the note of a copy that no clause asks for.
const IMPLIED: &str = "implied";

/// Marks the note of a `private` copy that gets the value of its variable all the same.
pub const INITIALIZED: &str = "initialized";

/// Marks the note of a reduction whose variable may have gaps, where its copy has none.
pub const STRIDED: &str = "strided";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Private,
    FirstPrivate,
    Reduction(Operator),
}

/// The operator of `op`, if that is the note of a reduction.
pub fn operator(op: Op<'_>) -> Option<Operator> {
    Operator::from_name(Note::Copy.is(op).then(|| op.attribute(OPERATOR))??.as_str()?)
}

pub fn is_listed(note: Op<'_>) -> bool {
    !note.has_attribute(IMPLIED)
}

fn is_private(op: Op<'_>) -> bool {
    Note::Copy.is(op) && op.attribute(CLAUSE).and_then(|clause| clause.as_str()) == Some("private")
}

/// Whether `op` is the note of a copy that owes nothing to the value of its variable.
pub fn is_blank(op: Op<'_>) -> bool {
    is_private(op) && !op.has_attribute(INITIALIZED)
}

/// The copies of the scalars in the `private` clause of `construct`.
pub fn private_scalars(construct: Op<'_>) -> Vec<Value<'_>> {
    let notes = construct.body().ops().into_iter().filter(|op| is_private(*op));
    let copies = notes.flat_map(|note| note.result(0).users()).flat_map(Op::results);
    copies
        .filter(|copy| Form::of(*copy).is_some_and(|form| form.is_scalar(copy.context())))
        .collect()
}

/// Has a private `copy` start from the value of its variable.
pub fn initialize(copy: Value<'_>) {
    note_of(copy).inspect(|note| note.set_attribute(INITIALIZED, Attribute::unit(copy.context())));
}

pub fn name_of(variable: Value<'_>) -> &str {
    note_of(variable)
        .and_then(|note| note.attribute(NAME)?.as_str())
        .unwrap_or(fir::name_of(variable))
}

/// Whether `scope` may change the descriptor of an allocatable or a pointer.
pub fn is_reseated<'c>(variable: Value<'c>, scope: Op<'c>) -> bool {
    let changes = |op: &Op<'c>| {
        let is_innocent = op.is("fir.load") || op.dialect() == "acc";
        !is_innocent && op.operands().into_iter().any(|each| fir::are_alike(each, variable))
    };
    fir::gather_views(variable, scope);
    !fir::is_descriptor(variable) && scope.walk().iter().any(changes)
}

/// The same as [`make`], where no clause asks for it.
pub fn make_implied<'c>(construct: Op<'c>, variable: Value<'c>, purpose: Purpose) {
    make(construct, variable, purpose).set_attribute(IMPLIED, Attribute::unit(construct.context()));
}

/// Gives the body of `construct` a copy of `variable`, and returns its note.
pub fn make<'c>(construct: Op<'c>, variable: Value<'c>, purpose: Purpose) -> Op<'c> {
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
    // An optional scalar that is absent has a stand-in.
    let presence = place.presence(variable);
    let original =
        presence.map_or(variable, |is| place.select(is, variable, place.local(&form.data)));
    let address = place.to_pointer(descriptor.unwrap_or(original));
    let number = form.number(context);
    let is_complex_product = number.is_some_and(|ty| ty.as_complex().is_some())
        && purpose == Purpose::Reduction(Operator::Mul);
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
        let descriptor = descriptor.or_else(|| place.descriptor_of(variable));
        let layout = layout(place, descriptor.expect("it has no obstacle"), &form, unit);
        (Note::Copy.write(head, &[vec![address], layout].concat()))
            .attribute(UNIT, TypeAttribute::new(unit).into())
    };
    let clause = match purpose {
        Purpose::Private => "private",
        Purpose::FirstPrivate => "firstprivate",
        Purpose::Reduction(operator) => {
            draft = draft.attribute(OPERATOR, context.string(operator.name()));
            if !form.is_contiguous() && !form.extents.is_empty() && !is_copy(variable) {
                draft = draft.attribute(STRIDED, Attribute::unit(context));
            }
            "reduction"
        }
    };
    let draft = draft.attribute(CLAUSE, context.string(clause));
    let copy = draft.attribute(NAME, context.string(name_of(variable))).value(address.ty());
    match (descriptor, presence) {
        (Some(descriptor), _) => describe_copy(construct, head, variable, descriptor, copy),
        (_, Some(presence)) => {
            // Anything but an access may ask whether it is present.
            let own = head.convert(copy, variable.ty());
            let passed = head.select(presence, own, variable);
            let is_inside =
                |user: Op<'c>| construct.contains(user) && Some(user) != passed.definition();
            for Use { user, index } in variable.uses().into_iter().filter(|u| is_inside(u.user)) {
                let is_access = user.is("fir.load") || user.is("fir.store");
                user.set_operand(index, if is_access { own } else { passed });
            }
        }
        _ => variable.replace_within(construct, head.convert(copy, variable.ty())),
    }
    copy.definition().expect("a note")
}

/// Has `construct` reach `copy` where it reached the data of `variable`, through a descriptor like `original`.
fn describe_copy<'c>(
    construct: Op<'c>,
    head: Builder<'c>,
    variable: Value<'c>,
    original: Value<'c>,
    copy: Value<'c>,
) {
    let (context, place) = (construct.context(), Builder::before(construct));
    let form = Form::of(variable).expect("it has no obstacle");
    let ty = form.descriptor.as_ref().expect("it has a descriptor");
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
    let exists = place.has_data(descriptor);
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
