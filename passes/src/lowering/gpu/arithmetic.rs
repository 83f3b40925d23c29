//! `--pragmata-expand-arithmetic`: spells out what a GPU lacks, or would get subtly wrong.

use melior::ir::Type;
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Value, types_of};
use pragmata_targets::Family;

use super::flatten::unsupported;
use crate::math::gpu;
use crate::math::real::Real;
use crate::rewrite::builder::arithmetic::{Compare, high_product};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::motion::remove_dead_code;

pub fn expand(root: Op<'_>, family: Family) -> Result<(), Reported> {
    // An expansion may use operations that need one themselves.
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for op in root.walk().into_iter().filter(|op| matches!(op.dialect(), "arith" | "math")) {
            let place = Builder::before(op);
            let results = match op.dialect() {
                "math" if gpu::is_native(op, family) => None,
                "math" => Some(
                    gpu::expand(op, place)
                        .ok_or_else(|| unsupported(op, format!("run {}", op.name())))?,
                ),
                _ if family.is_spirv_dialect()
                    || family == Family::Spirv64
                    || op.is("arith.remf")
                    || op.name().contains("div") =>
                {
                    arith(op, place)
                }
                _ => None,
            };
            if let Some(results) = results {
                op.replace_with(&results);
                is_settled = false;
            }
        }
    }
    remove_dead_code(root);
    Ok(())
}

fn is_bit(ty: Type<'_>) -> bool {
    ty.integer_width() == Some(1)
}

fn arith<'c>(op: Op<'c>, place: Builder<'c>) -> Option<Vec<Value<'c>>> {
    let (name, operands) = (op.name().strip_prefix("arith.")?, op.operands());
    let (left, right) = (*operands.first()?, *operands.last()?);
    let is_logic =
        matches!(name, "andi" | "ori" | "xori" | "select" | "extui" | "extsi" | "trunci");
    if is_bit(left.ty()) && name.ends_with("_extended") {
        // The sum's low bit is an exclusive or. A product of two bits, signed or not, has no high bit.
        let both = place.binary("arith.andi", left, right);
        return Some(match name {
            "addui_extended" => vec![place.binary("arith.xori", left, right), both],
            _ => vec![both, place.integer(left.ty(), 0)],
        });
    }
    if !is_logic && (is_bit(left.ty()) || name.starts_with("fpto") && is_bit(op.result(0).ty())) {
        return Some(on_wider_integers(op, place));
    }
    let [zero, one] = [0, 1].map(|number| move || place.integer(left.ty(), number));
    Some(match name {
        // A device's own maximum may pick either zero, and either operand if one is NaN.
        "maximumf" | "minimumf" | "maxnumf" | "minnumf" => {
            vec![Real::new(place, left).extremum(op.name(), Real::new(place, right)).value]
        }
        "remf" => vec![gpu::in_double(place, &operands, |x| gpu::remainder(x[0], x[1]))],
        "ceildivui" | "ceildivsi" | "floordivsi" => {
            let quotient = place.binary(
                if name == "ceildivui" { "arith.divui" } else { "arith.divsi" },
                left,
                right,
            );
            let is_inexact =
                place.compare(place.multiply(quotient, right), Compare::NotEqual, left);
            let is_negative =
                || place.compare(place.binary("arith.xori", left, right), Compare::Less, zero());
            let (wrong_way, step) = match name {
                "ceildivui" => (None, "arith.addi"),
                "ceildivsi" => (Some(place.not(is_negative())), "arith.addi"),
                _ => (Some(is_negative()), "arith.subi"),
            };
            vec![place.select(
                place.all(wrong_way.into_iter().chain([is_inexact]))?,
                place.binary(step, quotient, one()),
                quotient,
            )]
        }
        // Upstream's goes by absolute values, and drivers differ on the least integer's.
        "remsi" => vec![
            place.subtract(left, place.multiply(place.binary("arith.divsi", left, right), right)),
        ],
        "addui_extended" => {
            let sum = place.add(left, right);
            vec![sum, place.compare(sum, Compare::UnsignedLess, left)]
        }
        "mului_extended" => vec![place.multiply(left, right), high_product(place, left, right)],
        "mulsi_extended" => {
            let excess = |sign, other| {
                place.select(place.compare(sign, Compare::Less, zero()), other, zero())
            };
            let excess = place.add(excess(left, right), excess(right, left));
            vec![
                place.multiply(left, right),
                place.subtract(high_product(place, left, right), excess),
            ]
        }
        _ => return None,
    })
}

/// SPIR-V's booleans are no integers.
fn on_wider_integers<'c>(op: Op<'c>, place: Builder<'c>) -> Vec<Value<'c>> {
    let int = op.context().int_type(32);
    let predicate = op.attribute("predicate").and_then(|number| number.as_integer());
    let is_signed = op.name().contains("si")
        || predicate.is_some_and(|number| Compare::NAMES[number as usize].starts_with('s'));
    let operands = op
        .operands()
        .into_iter()
        .map(|value| if is_bit(value.ty()) { place.resize(value, int, is_signed) } else { value });
    let old = types_of(&op.results());
    let wide = Vec::from_iter(
        old.iter().map(|ty| if is_bit(*ty) && predicate.is_none() { int } else { *ty }),
    );
    let new = place
        .op(op.name())
        .attributes_from(op, &["predicate"])
        .operands(&Vec::from_iter(operands))
        .results(&wide)
        .build();
    new.results().into_iter().zip(old).map(|(value, ty)| place.resize(value, ty, false)).collect()
}
