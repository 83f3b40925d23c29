//! Makes the reading of descriptors cheap, and plain to see through.

use melior::ir::attribute::TypeAttribute;
use pragmata_dialects::ir::{Op, TypeExt, Value};
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::layout::byte_size;

use super::constructs::is_construct;
use super::form::Form;
use super::{fir, note};
use crate::fortran::fir::build::FirBuilder;

/// Whether nothing within `scope` can allocate a variable, or point a pointer elsewhere.
pub fn are_steady(scope: Op<'_>) -> bool {
    let holds_descriptor = |value: Value| {
        let ty = value.ty().to_string();
        ty.contains("!fir.box<") || ty.contains("!fir.class<")
    };
    !scope.visit().any(|op| match op.name() {
        "fir.store" | "fir.copy" => holds_descriptor(op.operand(0)),
        "fir.call" => fir::calls_procedure(op) || op.operands().into_iter().any(fir::is_address),
        name => name == "fir.dispatch",
    })
}

/// Moves the reading of descriptors out of constructs. Then two accesses of an allocatable can be
/// seen to have the same bounds.
pub fn read_once(scope: Op<'_>) {
    let are_steady = are_steady(scope);
    for op in scope.walk() {
        let may_move = match op.name() {
            "fir.load" => are_steady && fir::is_descriptor(op.result(0)) && exists(op.operand(0)),
            "fir.box_addr" | "fir.box_dims" => exists(op.operand(0)),
            "fir.coordinate_of" => op.operands().len() == 1 && exists(op.result(0)),
            _ => op.is_constant(),
        };
        let is_left = |outer: &Op| may_move && op.operands().iter().all(|v| !v.is_within(*outer));
        let left = op.ancestors().take_while(is_left).filter(|outer| is_construct(*outer)).last();
        left.inspect(|outer| op.move_before(*outer));
    }
}

/// Whether a descriptor, or what holds one, is there to be read whatever the program tests.
fn exists(value: Value<'_>) -> bool {
    let Some(op) = value.definition() else { return false };
    match op.name() {
        _ if note::note_of(value).is_some() => true,
        "fir.declare" => !fir::is_declared(value, &["optional"]),
        "fir.coordinate_of" => {
            let is_held = Form::of(op.operand(0)).is_none_or(|form| form.holder.is_some());
            !is_held && exists(op.operand(0))
        }
        "fir.load" | "fir.embox" | "fir.rebox" => exists(op.operand(0)),
        _ => false,
    }
}

/// Addresses assumed-shape arrays by strides that count elements, where a descriptor's count bytes.
/// LLVM makes a second version of a loop for a stride of 1, which is then that of a contiguous array.
pub fn count_in_elements(scope: Op<'_>) {
    scope.find_all("fir.array_coor").into_iter().for_each(|op| _ = rewrite(op));
}

fn rewrite(op: Op<'_>) -> Option<()> {
    let (array, indices, context) = (op.operand(0), op.segment(3), op.context());
    let form = Form::of(array).filter(|_| fir::is_descriptor(array) && op.segment(2).is_empty())?;
    // A real or an integer is aligned to its size, so its strides are multiples of that.
    let number = form.number(context).filter(|number| number.as_complex().is_none())?;
    let place = Builder::before(op);
    let (bytes, mut position) = (place.i64(byte_size(number)?), place.i64(0));
    let bounds = lower_bounds(place, op, indices.len());
    for ((index, lower), [.., stride]) in
        indices.iter().zip(bounds).zip(place.dimensions(array, indices.len()))
    {
        let stride = place.binary("arith.divsi", place.to_wide(stride), bytes);
        position = place
            .add(position, place.multiply(place.subtract(place.to_wide(*index), lower), stride));
    }
    let data = place.fir_type(&format!("!fir.ref<{}>", form.data));
    let data = place.op("fir.box_addr").operands(&[array]).value(data);
    let row =
        place.convert(data, place.fir_type(&format!("!fir.ref<!fir.array<?x{}>>", form.element)));
    let element = (place.op("fir.coordinate_of").operands(&[row, position]))
        .attribute("baseType", TypeAttribute::new(row.ty()).into())
        .value(op.result(0).ty());
    op.replace_with(&[element]);
    Some(())
}

/// The lower bounds that the shape operand of `op` gives, or else ones.
pub fn lower_bounds<'c>(place: Builder<'c>, op: Op<'c>, rank: usize) -> Vec<Value<'c>> {
    let bounds = match op.segment(1).first().and_then(|shape| shape.definition()) {
        Some(shape) if shape.is("fir.shift") => shape.operands(),
        Some(shape) if shape.is("fir.shape_shift") => {
            shape.operands().into_iter().step_by(2).collect()
        }
        _ => vec![place.i64(1); rank],
    };
    bounds.into_iter().map(|bound| place.to_wide(bound)).collect()
}
