//! `--pragmata-expand-arithmetic`: expands operations that a GPU lacks, or would get subtly wrong.

use pragmata_dialects::prelude::*;
use pragmata_targets::Family;

use super::flattener::unsupported;
use crate::math::gpu;
use crate::math::real::Real;
use crate::rewrite::builder::Builder;
use crate::rewrite::builder::arithmetic::mul_high;
use crate::rewrite::dead_code::remove_dead_code;

pub fn expand(root: Op<'_>, family: Family) -> Result<(), Reported> {
    let is_spirv = family.is_spirv_dialect() || family == Family::Spirv64;
    // An expansion may use operations that need one themselves.
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for op in root.select(|op| matches!(op.dialect(), "arith" | "math")) {
            let b = Builder::before(op);
            let error = || unsupported(op, format!("run {}", op.name()));
            let results = match op.dialect() {
                "math" if gpu::is_native(op, family) => None,
                "math" => Some(gpu::expand(op, b).ok_or_else(error)?),
                _ if is_spirv || needs_expansion_everywhere(op) => expand_arith(op, b),
                _ => None,
            };
            if let Some(results) = results {
                op.replace_with(&results);
                has_changed = true;
            }
        }
    }
    remove_dead_code(root);
    Ok(())
}

fn is_bit(ty: Type<'_>) -> bool {
    ty.integer_width() == Some(1)
}

fn needs_expansion_everywhere(op: Op<'_>) -> bool {
    matches!(
        op.opcode(),
        arith::RemFOp
            | arith::DivSIOp
            | arith::DivUIOp
            | arith::CeilDivSIOp
            | arith::CeilDivUIOp
            | arith::FloorDivSIOp
    )
}

fn expand_arith<'c>(op: Op<'c>, b: Builder<'c>) -> Option<Vec<Value<'c>>> {
    let (opcode, takes_bits) = (op.opcode(), types_of(&op.operands()).into_iter().any(is_bit));
    match opcode {
        arith::AndIOp | arith::OrIOp | arith::XOrIOp | arith::SelectOp => return None,
        arith::ExtUIOp | arith::ExtSIOp | arith::TruncIOp => return None,
        arith::AddUIExtendedOp | arith::MulUIExtendedOp | arith::MulSIExtendedOp => {}
        arith::FPToSIOp | arith::FPToUIOp if is_bit(op.result(0).ty()) => {
            return Some(widen_bits(op, b));
        }
        _ if takes_bits => return Some(widen_bits(op, b)),
        _ => {}
    }
    // With `i1` operands, only the `_extended` operations get this far.
    let [left, right] = op.dyn_cast::<BinaryOp>()?.pair();
    if takes_bits {
        // The sum's low bit is an exclusive or. A product of two bits, signed or not, has no high bit.
        let both = b.binary(arith::AndIOp, left, right);
        return Some(match opcode {
            arith::AddUIExtendedOp => vec![b.binary(arith::XOrIOp, left, right), both],
            _ => vec![both, b.integer(left.ty(), 0)],
        });
    }
    let [zero, one] = [0, 1].map(|number| move || b.integer(left.ty(), number));
    Some(match opcode {
        // A device's own maximum may pick either zero, and either operand if one is NaN.
        arith::MaximumFOp | arith::MinimumFOp | arith::MaxNumFOp | arith::MinNumFOp => {
            vec![Real::new(b, left).extremum(opcode, Real::new(b, right)).value]
        }
        arith::RemFOp => vec![gpu::in_double(b, [left, right], |[x, y]| gpu::remainder(x, y))],
        arith::CeilDivUIOp | arith::CeilDivSIOp | arith::FloorDivSIOp => {
            let quotient = b.binary(
                if opcode == arith::CeilDivUIOp { arith::DivUIOp } else { arith::DivSIOp },
                left,
                right,
            );
            let is_inexact = b.compare(b.multiply(quotient, right), CmpI::Ne, left);
            let is_negative = || b.compare(b.binary(arith::XOrIOp, left, right), CmpI::Slt, zero());
            let (wrong_way, step) = match opcode {
                arith::CeilDivUIOp => (None, arith::AddIOp),
                arith::CeilDivSIOp => (Some(b.not(is_negative())), arith::AddIOp),
                _ => (Some(is_negative()), arith::SubIOp),
            };
            let must_step = b.all(wrong_way.into_iter().chain([is_inexact]))?;
            vec![b.select(must_step, b.binary(step, quotient, one()), quotient)]
        }
        // Upstream's lowering uses absolute values, and drivers differ on that of `INT_MIN`.
        arith::RemSIOp => {
            vec![b.subtract(left, b.multiply(b.binary(arith::DivSIOp, left, right), right))]
        }
        arith::AddUIExtendedOp => {
            let sum = b.add(left, right);
            vec![sum, b.compare(sum, CmpI::Ult, left)]
        }
        arith::MulUIExtendedOp => vec![b.multiply(left, right), mul_high(b, left, right)],
        arith::MulSIExtendedOp => {
            let excess = |sign, other| b.select(b.compare(sign, CmpI::Slt, zero()), other, zero());
            let excess = b.add(excess(left, right), excess(right, left));
            vec![b.multiply(left, right), b.subtract(mul_high(b, left, right), excess)]
        }
        _ => return None,
    })
}

/// Computes an operation on `i1` in `i32`, since SPIR-V's booleans are not integers.
fn widen_bits<'c>(op: Op<'c>, b: Builder<'c>) -> Vec<Value<'c>> {
    let (int, predicate) = (op.context().int_type(32), CmpI::of(op, "predicate"));
    let is_signed = match op.opcode() {
        arith::DivSIOp | arith::CeilDivSIOp | arith::FloorDivSIOp | arith::RemSIOp => true,
        arith::MaxSIOp | arith::MinSIOp | arith::ShRSIOp | arith::SIToFPOp => true,
        _ => matches!(predicate, Some(CmpI::Slt | CmpI::Sle | CmpI::Sgt | CmpI::Sge)),
    };
    let widen = |x: Value<'c>| if is_bit(x.ty()) { b.resize(x, int, is_signed) } else { x };
    let operands = Vec::from_iter(op.operands().into_iter().map(widen));
    let old = types_of(&op.results());
    let wide = old.iter().map(|ty| if is_bit(*ty) && predicate.is_none() { int } else { *ty });
    let draft = b.op(op.opcode()).attributes_from(op, &["predicate"]).operands(&operands);
    let new = draft.results(&Vec::from_iter(wide)).build();
    new.results().into_iter().zip(old).map(|(value, ty)| b.resize(value, ty, false)).collect()
}
