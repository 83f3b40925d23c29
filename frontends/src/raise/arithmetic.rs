//! Converts the LLVM dialect's arithmetic on scalars, and calls of the C library, to `arith` and
//! `math`. A multiply-add stays, since only it leaves to the target whether to fuse.

use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::designator::INERT;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::marks::WRAPS;

const COUNTERPARTS: &[(Opcode, Opcode)] = &[
    (llvm::AddOp, arith::AddIOp),
    (llvm::SubOp, arith::SubIOp),
    (llvm::MulOp, arith::MulIOp),
    (llvm::SDivOp, arith::DivSIOp),
    (llvm::UDivOp, arith::DivUIOp),
    (llvm::SRemOp, arith::RemSIOp),
    (llvm::URemOp, arith::RemUIOp),
    (llvm::AndOp, arith::AndIOp),
    (llvm::OrOp, arith::OrIOp),
    (llvm::XOrOp, arith::XOrIOp),
    (llvm::ShlOp, arith::ShLIOp),
    (llvm::LShrOp, arith::ShRUIOp),
    (llvm::AShrOp, arith::ShRSIOp),
    (llvm::SMaxOp, arith::MaxSIOp),
    (llvm::SMinOp, arith::MinSIOp),
    (llvm::UMaxOp, arith::MaxUIOp),
    (llvm::UMinOp, arith::MinUIOp),
    (llvm::AbsOp, math::AbsIOp),
    (llvm::CtPopOp, math::CtPopOp),
    (llvm::CountLeadingZerosOp, math::CountLeadingZerosOp),
    (llvm::CountTrailingZerosOp, math::CountTrailingZerosOp),
    (llvm::FAddOp, arith::AddFOp),
    (llvm::FSubOp, arith::SubFOp),
    (llvm::FMulOp, arith::MulFOp),
    (llvm::FDivOp, arith::DivFOp),
    (llvm::FRemOp, arith::RemFOp),
    (llvm::FNegOp, arith::NegFOp),
    (llvm::MaxNumOp, arith::MaxNumFOp),
    (llvm::MinNumOp, arith::MinNumFOp),
    (llvm::MaximumOp, arith::MaximumFOp),
    (llvm::MinimumOp, arith::MinimumFOp),
    (llvm::ICmpOp, arith::CmpIOp),
    (llvm::FCmpOp, arith::CmpFOp),
    (llvm::SelectOp, arith::SelectOp),
    (llvm::SExtOp, arith::ExtSIOp),
    (llvm::ZExtOp, arith::ExtUIOp),
    (llvm::TruncOp, arith::TruncIOp),
    (llvm::FPExtOp, arith::ExtFOp),
    (llvm::FPTruncOp, arith::TruncFOp),
    (llvm::SIToFPOp, arith::SIToFPOp),
    (llvm::UIToFPOp, arith::UIToFPOp),
    (llvm::FPToSIOp, arith::FPToSIOp),
    (llvm::FPToUIOp, arith::FPToUIOp),
    (llvm::BitcastOp, arith::BitcastOp),
    (llvm::FAbsOp, math::AbsFOp),
    (llvm::CopySignOp, math::CopySignOp),
    (llvm::FCeilOp, math::CeilOp),
    (llvm::FFloorOp, math::FloorOp),
    (llvm::FTruncOp, math::TruncOp),
    (llvm::RoundOp, math::RoundOp),
    (llvm::FMAOp, math::FmaOp),
    (llvm::SqrtOp, math::SqrtOp),
    (llvm::ExpOp, math::ExpOp),
    (llvm::Exp2Op, math::Exp2Op),
    (llvm::LogOp, math::LogOp),
    (llvm::Log2Op, math::Log2Op),
    (llvm::Log10Op, math::Log10Op),
    (llvm::SinOp, math::SinOp),
    (llvm::CosOp, math::CosOp),
    (llvm::TanhOp, math::TanhOp),
];

/// The functions of the C library that the vectorizer has a way with. `f` ends those for `f32`.
const LIBRARY: &[(&str, Opcode)] = &[
    ("floor", math::FloorOp),
    ("ceil", math::CeilOp),
    ("sqrt", math::SqrtOp),
    ("exp", math::ExpOp),
    ("exp2", math::Exp2Op),
    ("log", math::LogOp),
    ("log2", math::Log2Op),
    ("log10", math::Log10Op),
    ("sin", math::SinOp),
    ("cos", math::CosOp),
    ("tanh", math::TanhOp),
    ("erf", math::ErfOp),
];

/// Whether `ty` is a number that vectors and memrefs can hold.
pub fn is_number(ty: Type<'_>) -> bool {
    match ty.integer_width() {
        Some(width) => matches!(width, 1 | 8 | 16 | 32 | 64),
        None => ty.is_float() && ty.float_width() <= 64,
    }
}

pub fn convert(function: Op<'_>) {
    for op in function.walk() {
        let b = Builder::before(op);
        if is_pure_call(op) {
            op.set_attribute(INERT, Attribute::unit(op.context()));
        }
        let [result] = op.results()[..] else { continue };
        if !op.operands().iter().chain([&result]).all(|value| is_number(value.ty())) {
            continue;
        }
        let new = match op.opcode() {
            llvm::ConstantOp => op.attribute("value").map(|value| b.constant(result.ty(), value)),
            llvm::UndefOp | llvm::PoisonOp | llvm::ZeroOp => Some(b.zero(result.ty())),
            _ => counterpart(op).map(|opcode| rebuild(b, op, opcode)),
        };
        new.inspect(|new| op.replace_with(&[*new]));
    }
}

fn is_pure_call(op: Op<'_>) -> bool {
    // An `#llvm.memory_effects` can be read only as text.
    let effects = op.attribute("memory_effects").map(|effects| effects.to_string());
    op.is(llvm::CallOp)
        && op.has_attribute("will_return")
        && effects.is_some_and(|text| !text.contains("read") && !text.contains("write"))
}

fn counterpart(op: Op<'_>) -> Option<Opcode<'static>> {
    if !op.has_attribute(INERT) {
        return COUNTERPARTS.iter().find(|(old, _)| op.is(*old)).map(|(_, new)| *new);
    }
    let (name, ty) = (op.attribute("callee")?.as_symbol()?, op.result(0).ty());
    let name = if ty.is_f32() { name.strip_suffix('f')? } else { name };
    let found = LIBRARY.iter().find(|(known, _)| *known == name);
    found.filter(|_| ty.is_float() && types_of(&op.operands()) == [ty]).map(|(_, new)| *new)
}

fn rebuild<'c>(b: Builder<'c>, old: Op<'c>, opcode: Opcode<'static>) -> Value<'c> {
    let (context, ty) = (b.context(), old.result(0).ty());
    // The two dialects number their predicates alike, and spell their flags alike.
    let mut draft = b.op(opcode).operands(&old.operands()).attributes_from(old, &["predicate"]);
    if let Some(flags) = old.attribute("fastmathFlags").filter(|_| opcode != arith::SelectOp) {
        draft = draft.parsed("fastmath", &flags.to_string().replace("#llvm.", "#arith."));
    }
    if matches!(opcode, arith::AddIOp | arith::SubIOp | arith::MulIOp | arith::ShLIOp) {
        if old.has_no_signed_wrap() {
            draft = draft.attribute("overflowFlags", context.no_signed_wrap());
        } else if ty.integer_width() < Some(64) {
            draft = draft.attribute(WRAPS, Attribute::unit(context));
        }
    }
    if opcode == arith::TruncIOp && old.has_no_signed_wrap() {
        draft = draft.attribute("overflowFlags", context.no_signed_wrap());
    }
    draft.value(ty)
}
