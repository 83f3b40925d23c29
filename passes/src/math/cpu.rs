//! `--pragmata-expand-math`: the `math` operations that upstream's conversions for a CPU lack, or
//! compute with less care than the C library.

use melior::ir::{Attribute, Type, TypeLike};
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{ContextExt, Op, TypeExt, UpstreamExt, Value, types_of};

use super::real::{Real, is_product};
use crate::rewrite::builder::arithmetic::shaped_like;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::symbols::call_library;

/// The masks of `llvm.is.fpclass`, for both signs.
const INFINITE: i64 = 0x204;
const NORMAL: i64 = 0x108;

pub fn expand_math(root: Op<'_>) -> Result<(), Reported> {
    let operations = || root.select(|op| op.dialect() == "math");
    operations().into_iter().for_each(flatten);
    for op in operations() {
        let (place, name) = (Builder::before(op), op.name().trim_start_matches("math."));
        let is_wide = || op.result(0).ty().element_or_self().float_width() > 64;
        let result = match name {
            // Upstream computes `exp(x) - 1` and `log(1 + x)`, which are 0 for a small `x`.
            "expm1" | "log1p" => call(op, name, root)?,
            "acosh" | "asinh" | "atanh" | "cbrt" | "erf" | "erfc" if is_wide() => {
                call(op, name, root)?
            }
            // LLVM 22 can crash on vectors of `llvm.sincos`, and its back end joins the two again.
            "sincos" => {
                let part = |name| {
                    place.op(name).like(op).operands(&op.operands()).value(op.operand(0).ty())
                };
                op.replace_with(&["math.sin", "math.cos"].map(part));
                continue;
            }
            "isinf" => is_of_class(op, INFINITE),
            "isnormal" => is_of_class(op, NORMAL),
            "clampf" => {
                let [x, least, most] = [0, 1, 2].map(|index| Real::new(place, op.operand(index)));
                x.extremum("arith.minimumf", most).extremum("arith.maximumf", least).value
            }
            "fpowi" => power(op),
            "ipowi" if op.operand(0).ty().element_or_self().is_index() => {
                let [base, exponent] = [0, 1].map(|index| with_width(place, op.operand(index), 64));
                place.resize(place.binary(op.name(), base, exponent), op.result(0).ty(), true)
            }
            _ => continue,
        };
        op.replace_with(&[result]);
    }
    Ok(())
}

/// Gives `op` vectors of one dimension. Upstream lowers many operations only so.
fn flatten<'c>(op: Op<'c>) {
    let ty = op.result(0).ty();
    let Some(shape) = ty.shape().filter(|shape| shape.len() > 1 && !ty.is_scalable_vector()) else {
        return;
    };
    let (place, length) = (Builder::before(op), shape.into_iter().flatten().product::<i64>());
    let row = |value: &Value<'c>| Type::vector(&[length as u64], value.ty().element_or_self());
    let operands =
        Vec::from_iter(op.operands().iter().map(|each| reshape(place, *each, row(each))));
    let draft = place.op(op.name()).like(op).operands(&operands);
    let flat = draft.results(&Vec::from_iter(op.results().iter().map(row))).build();
    let results = flat.results().into_iter().zip(types_of(&op.results()));
    op.replace_with(&Vec::from_iter(results.map(|(value, ty)| reshape(place, value, ty))));
}

fn reshape<'c>(place: Builder<'c>, vector: Value<'c>, ty: Type<'c>) -> Value<'c> {
    place.op("vector.shape_cast").operands(&[vector]).value(ty)
}

fn with_width<'c>(place: Builder<'c>, integer: Value<'c>, bits: u32) -> Value<'c> {
    place.resize(integer, shaped_like(integer.ty(), place.context().int_type(bits)), true)
}

fn is_of_class(op: Op<'_>, mask: i64) -> Value<'_> {
    let mask = op.context().integer_of(op.context().int_type(32), mask);
    let draft = Builder::before(op).op("llvm.intr.is.fpclass").operands(&op.operands());
    draft.attribute("bit", mask).value(op.result(0).ty())
}

/// What `function` makes of `value` in a type at least as wide as `least`, in the type of `value`.
fn widened<'c>(
    place: Builder<'c>,
    value: Value<'c>,
    least: Type<'c>,
    function: impl FnOnce(Value<'c>) -> Value<'c>,
) -> Value<'c> {
    if value.ty().element_or_self().float_width() >= least.float_width() {
        return function(value);
    }
    let wide = place.op("arith.extf").operands(&[value]).value(shaped_like(value.ty(), least));
    place.op("arith.truncf").operands(&[function(wide)]).value(value.ty())
}

fn power(op: Op<'_>) -> Value<'_> {
    let (place, base, exponent) = (Builder::before(op), op.operand(0), op.operand(1));
    // LLVM's own takes one `i32` for all lanes.
    let count = match exponent.constant().and_then(|count| i32::try_from(count).ok()) {
        Some(count) => Some(place.integer(op.context().int_type(32), count.into())),
        None => exponent
            .ty()
            .integer_width()
            .filter(|bits| *bits <= 32)
            .map(|_| with_width(place, exponent, 32)),
    };
    if let Some(count) = count.filter(|_| is_product(op)) {
        return place.op("llvm.intr.powi").operands(&[base, count]).value(base.ty());
    }
    widened(place, base, Type::float64(op.context()), |base| {
        Real::new(place, base).to_the(exponent).value
    })
}

/// Calls the C library's function `name` for each lane.
fn call<'c>(op: Op<'c>, name: &str, root: Op<'c>) -> Result<Value<'c>, Reported> {
    let (place, argument) = (Builder::before(op), op.operand(0));
    let (ty, element) = (argument.ty(), argument.ty().element_or_self());
    let suffix = match element.float_width() {
        ..=32 => "f",
        64 => "",
        80 => "l",
        _ => "f128",
    };
    let name = format!("{name}{suffix}");
    let apply = |x| {
        widened(place, x, Type::float32(op.context()), |x| {
            call_library(place, root, &name, &[x], x.ty())
        })
    };
    let result = match ty.shape() {
        None => apply(argument),
        Some(_) if ty.is_scalable_vector() => {
            let fault =
                op.error("unsupported", format!("{} cannot take a scalable vector", op.name()));
            return Err(fault.help("use a vector of fixed length").into());
        }
        Some(shape) => {
            let types = vec![element; shape.into_iter().flatten().product::<i64>() as usize];
            let lanes =
                place.op("vector.to_elements").operands(&[argument]).results(&types).build();
            let results = Vec::from_iter(lanes.results().into_iter().map(apply));
            place.op("vector.from_elements").operands(&results).value(ty)
        }
    };
    if let Some(declared) = root.lookup(&name).filter(|function| function.blocks().is_empty()) {
        declared.set_attribute("llvm.readnone", Attribute::unit(op.context()));
    }
    Ok(result)
}
