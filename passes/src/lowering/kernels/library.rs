//! Replaces the calls and the intrinsics that front ends emit by operations that a kernel can run.

use melior::ir::attribute::DenseI64ArrayAttribute;
use pragmata_dialects::prelude::*;
use pragmata_interface::calls::{DEVICE_NOT_HOST, device_type};

use super::offload::Offload;
use crate::analysis::calls::{callee, has_body};
use crate::math::gpu::{by_squaring, magnitude};
use crate::math::real::Real;
use crate::rewrite::builder::Builder;

/// By their names in C and in LLVM.
const FUNCTIONS: &[(&[&str], Opcode)] = &[
    (&["abs", "labs", "llabs"], math::AbsIOp),
    (&["acos"], math::AcosOp),
    (&["acosh"], math::AcoshOp),
    (&["asin"], math::AsinOp),
    (&["asinh"], math::AsinhOp),
    (&["atan"], math::AtanOp),
    (&["atan2"], math::Atan2Op),
    (&["atanh"], math::AtanhOp),
    (&["cbrt"], math::CbrtOp),
    (&["ceil"], math::CeilOp),
    (&["copysign"], math::CopySignOp),
    (&["cos"], math::CosOp),
    (&["cosh"], math::CoshOp),
    (&["erf"], math::ErfOp),
    (&["erfc"], math::ErfcOp),
    (&["exp"], math::ExpOp),
    (&["exp2"], math::Exp2Op),
    (&["expm1"], math::ExpM1Op),
    (&["fabs"], math::AbsFOp),
    (&["floor"], math::FloorOp),
    (&["fma"], math::FmaOp),
    (&["fmax", "maximumnum"], arith::MaxNumFOp),
    (&["fmin", "minimumnum"], arith::MinNumFOp),
    (&["fmod"], arith::RemFOp),
    (&["log"], math::LogOp),
    (&["log10"], math::Log10Op),
    (&["log1p"], math::Log1pOp),
    (&["log2"], math::Log2Op),
    (&["pow"], math::PowFOp),
    (
        &["powi", "_FortranAFPow4i", "_FortranAFPow8i", "_FortranAFPow4k", "_FortranAFPow8k"],
        math::FPowIOp,
    ),
    (&["rint", "nearbyint", "roundeven"], math::RoundEvenOp),
    (&["round"], math::RoundOp),
    (&["sin"], math::SinOp),
    (&["sinh"], math::SinhOp),
    (&["sqrt"], math::SqrtOp),
    (&["tan"], math::TanOp),
    (&["tanh"], math::TanhOp),
    (&["trunc"], math::TruncOp),
];

/// Those that end the program, and what then has happened.
const FAILURES: &[(&[&str], &str)] = &[
    (&["__assert_fail", "_ZSt21__glibcxx_assert_failPKciS0_S0_"], "an assertion has failed"),
    (
        &["abort", "exit", "trap", "_ZSt9terminatev", "_FortranAAbort"],
        "the kernel has ended the program",
    ),
    (
        &["_FortranAStopStatement", "_FortranAStopStatementText"],
        "the kernel has run a STOP statement",
    ),
    (
        &["_FortranAReportFatalUserError"],
        "the kernel has broken a rule of Fortran, or would have to allocate an array",
    ),
];

const NEEDLESS: [&str; 8] = [
    "fake.use",
    "assume",
    "prefetch",
    "stackrestore",
    "dbg.value",
    "dbg.declare",
    "lifetime.start",
    "lifetime.end",
];

/// The name of the external function or the intrinsic that `op` calls.
pub fn name_of(op: Op<'_>) -> Option<&str> {
    match op.opcode() {
        llvm::CallOp => callee(op).filter(|it| !has_body(*it))?.symbol_name(),
        llvm::CallIntrinsicOp => op.attribute("intrin")?.as_str()?.strip_prefix("llvm."),
        llvm::FreezeOp => Some("freeze"),
        _ => op.name().strip_prefix("llvm.intr."),
    }
}

pub fn lower_calls(scope: Op<'_>, offload: &Offload) {
    for op in scope.walk() {
        let Some(name) = name_of(op) else { continue };
        let b = Builder::before(op);
        if let Some((_, what)) = FAILURES.iter().find(|(names, _)| names.contains(&name)) {
            let line = op.location().position().map(|(_, line, _)| format!(" at line {line}"));
            let message = b.context().string(&format!("{what}{}", line.unwrap_or_default()));
            b.op(cf::AssertOp::with(b.integer(b.context().int_type(1), 0)))
                .attribute("msg", message)
                .build();
            op.replace_with(&Vec::from_iter(
                op.results().into_iter().map(|it| b.any_value(it.ty())),
            ));
        } else if NEEDLESS.contains(&name) {
            op.erase();
        } else if let Some(test) = op.dyn_cast::<llvm::IsFPClass>() {
            let classes = op.attribute("bit").and_then(|it| it.as_integer()).unwrap_or(0);
            op.replace_with(&[is_of_class(Real::new(b, test.operands()[0]), classes)]);
        } else if let [result] = op.results()[..] {
            // The version for `float` has a suffix.
            let stems = [name]
                .into_iter()
                .chain(name.strip_suffix('f'))
                .chain(name.split_once('.').map(|it| it.0));
            let mut values =
                stems.filter_map(|stem| expand(b, stem, &op.operands(), result.ty(), offload));
            let Some(value) = values.next() else { continue };
            let flags = op.attribute("fastmathFlags").map(|it| it.to_string()).unwrap_or_default();
            if let Some(new) =
                value.definition().filter(|it| it.dialect() == "math" && result.ty().is_float())
            {
                (flags.contains("afn") || flags.contains("<fast>"))
                    .then(|| new.allow(FastMath::APPROXIMATE));
            }
            op.replace_with(&[value]);
        }
    }
}

fn expand<'c>(
    b: Builder<'c>,
    name: &str,
    operands: &[Value<'c>],
    ty: Type<'c>,
    offload: &Offload,
) -> Option<Value<'c>> {
    let unary = |opcode, x: Value<'c>| b.op(opcode).operands(&[x]).value(x.ty());
    if let Some((_, opcode)) = FUNCTIONS.iter().find(|(names, _)| names.contains(&name)) {
        let is_fit = operands.first()?.ty() == ty && ty.is_float() != (*opcode == math::AbsIOp);
        return is_fit.then(|| b.op(*opcode).operands(operands).value(ty));
    }
    Some(match (name, operands) {
        ("freeze" | "expect", [x, ..]) => *x,
        ("stacksave", []) => b.null(),
        ("acc_on_device", [kind]) => {
            let own =
                [Some(DEVICE_NOT_HOST), device_type(offload.target.triple())].into_iter().flatten();
            let tests = own.map(|it| b.compare(*kind, CmpI::Eq, b.integer(kind.ty(), it)));
            b.resize(tests.reduce(|one, other| b.binary(arith::OrIOp, one, other))?, ty, false)
        }
        ("fmuladd", [x, y, z]) => {
            let product = b.binary(arith::MulFOp, *x, *y);
            let sum = b.binary(arith::AddFOp, product, *z);
            [product, sum]
                .iter()
                .filter_map(|it| it.definition())
                .for_each(|op| op.allow(FastMath::CONTRACT));
            sum
        }
        ("lround" | "llround", [x]) => {
            b.op(arith::FPToSIOp::with(unary(math::RoundOp, *x))).value(ty)
        }
        ("lrint" | "llrint", [x]) => {
            b.op(arith::FPToSIOp::with(unary(math::RoundEvenOp, *x))).value(ty)
        }
        ("fptosi", [x]) => saturated(b, *x, ty)?,
        (
            "_FortranAcpowi" | "_FortranAzpowi" | "_FortranAcpowk" | "_FortranAzpowk",
            [base @ .., power],
        ) => unpair(b, complex_power(b, *pairs(b, base)?.first()?, *power), ty),
        ("modf", [x]) => {
            let (x, whole) = (Real::new(b, *x), Real::new(b, unary(math::TruncOp, *x)));
            aggregate(
                b,
                &[
                    (x - whole).unless(x.abs().equals(f64::INFINITY), 0.0).with_sign_of(x).value,
                    whole.value,
                ],
                ty,
            )
        }
        ("carg", _) => b.op(complex::AngleOp::with(pairs(b, operands)?[0])).value(ty),
        ("exp10", [x]) => b.binary(math::PowFOp, b.float(ty, 10.0), *x),
        ("ldexp" | "scalbn", [x, power]) => {
            let power = b.op(arith::SIToFPOp::with(*power)).value(ty);
            b.binary(arith::MulFOp, *x, unary(math::Exp2Op, power))
        }
        ("fdim", [x, y]) => {
            b.binary(arith::MaximumFOp, b.binary(arith::SubFOp, *x, *y), b.zero(ty))
        }
        ("_FortranAModReal4" | "_FortranAModReal8", [x, y, ..]) => b.binary(arith::RemFOp, *x, *y),
        ("_FortranAModuloReal4" | "_FortranAModuloReal8", [x, y, ..]) => {
            let rest = b.binary(arith::RemFOp, *x, *y);
            let signs =
                b.binary(arith::MulFOp, rest, b.binary(math::CopySignOp, b.float(ty, 1.0), *y));
            let draft = b.op(arith::CmpFOp::with(signs, b.zero(ty)));
            let differ = draft.attribute("predicate", b.context().integer(CmpF::Olt as i64));
            b.select(differ.value(b.context().int_type(1)), b.binary(arith::AddFOp, rest, *y), rest)
        }
        ("fshl" | "fshr", [high, low, by]) => {
            let width = b.integer(ty, ty.integer_width()?.into());
            let by = b.remainder(*by, width);
            let (left, same) =
                if name == "fshl" { (by, high) } else { (b.subtract(width, by), low) };
            let [high, low] =
                [(arith::ShLIOp, high, left), (arith::ShRUIOp, low, b.subtract(width, left))]
                    .map(|(opcode, x, by)| b.binary(opcode, *x, by));
            b.select(b.nonzero(by), b.binary(arith::OrIOp, high, low), *same)
        }
        ("hypot" | "cabs", _) => b.op(complex::AbsOp::with(pairs(b, operands)?[0])).value(ty),
        _ => unpair(
            b,
            on_complex(b, name, &pairs(b, operands).filter(|_| is_complex_function(name))?)?,
            ty,
        ),
    })
}

/// `classes` has a bit for each kind of NaN, and then one for each class from -infinity up to infinity.
fn is_of_class(x: Real<'_>, classes: i64) -> Value<'_> {
    let (b, size) = (x.builder, x.abs());
    let is_normal = b.op(math::IsNormalOp::with(x.value)).value(x.is_nan().ty());
    let is_subnormal = x.both(size.above(0.0), x.both(size.below(1.0), b.not(is_normal)));
    let is_negative = b.compare(x.bits(), CmpI::Slt, b.zero(x.bits().ty()));
    let flag = |bit: i64| b.integer(is_normal.ty(), classes >> bit & 1);
    let tests = (0..).zip([size.equals(0.0), is_subnormal, is_normal, size.equals(f64::INFINITY)]);
    tests.fold(x.both(x.is_nan(), flag(1)), |any, (step, test)| {
        x.either(any, x.both(test, b.select(is_negative, flag(5 - step), flag(6 + step))))
    })
}

/// The integer of type `ty` that is nearest to `x` once that is truncated, or 0 for a NaN.
fn saturated<'c>(b: Builder<'c>, x: Value<'c>, ty: Type<'c>) -> Option<Value<'c>> {
    let least = i64::MIN >> 64u32.checked_sub(ty.integer_width()?)?;
    let (real, limit) = (Real::new(b, x), -(least as f64));
    let outside = b.select(real.below(0.0), b.integer(ty, least), b.integer(ty, !least));
    let outside = b.select(real.is_nan(), b.zero(ty), outside);
    Some(b.select(real.abs().below(limit), b.op(arith::FPToSIOp::with(x)).value(ty), outside))
}

/// By repeated squaring.
fn complex_power<'c>(b: Builder<'c>, base: Value<'c>, power: Value<'c>) -> Value<'c> {
    let half = base.ty().as_complex().expect("a complex number");
    let unit = b.op(complex::CreateOp::with(b.float(half, 1.0), b.zero(half))).value(base.ty());
    let product = by_squaring(b, complex::MulOp, unit, base, magnitude(b, power));
    b.select(
        b.compare(power, CmpI::Slt, b.zero(power.ty())),
        b.binary(complex::DivOp, unit, product),
        product,
    )
}

const ON_COMPLEX: [(&[&str], Opcode); 9] = [
    (&["__muldc3", "__mulsc3"], complex::MulOp),
    (&["__divdc3", "__divsc3"], complex::DivOp),
    (&["cpow"], complex::PowOp),
    (&["cexp"], complex::ExpOp),
    (&["clog"], complex::LogOp),
    (&["csqrt"], complex::SqrtOp),
    (&["csin"], complex::SinOp),
    (&["ccos"], complex::CosOp),
    (&["ctanh"], complex::TanhOp),
];

fn is_complex_function(name: &str) -> bool {
    ON_COMPLEX.iter().any(|(names, _)| names.contains(&name))
}

fn on_complex<'c>(b: Builder<'c>, name: &str, operands: &[Value<'c>]) -> Option<Value<'c>> {
    let (_, opcode) = ON_COMPLEX.iter().find(|(names, _)| names.contains(&name))?;
    Some(b.op(*opcode).operands(operands).value(operands[0].ty()))
}

/// The complex numbers that an ABI passes as their parts, or as vectors or arrays of those.
fn pairs<'c>(b: Builder<'c>, operands: &[Value<'c>]) -> Option<Vec<Value<'c>>> {
    let mut parts = Vec::new();
    for value in operands {
        let ty = value.ty();
        let part = |at| match ty.as_llvm_array() {
            Some((part, _)) => b
                .op(llvm::ExtractValueOp::with(*value))
                .attribute("position", position(b, at))
                .value(part),
            None => {
                b.op(llvm::ExtractElementOp::with(*value, b.i64(at))).value(ty.element_or_self())
            }
        };
        match ty.is_vector() || ty.as_llvm_array().is_some() {
            true => parts.extend([0, 1].map(part)),
            false => parts.push(Some(*value).filter(|_| ty.is_float())?),
        }
    }
    let ty = Type::parse(b.context(), &format!("complex<{}>", parts.first()?.ty()))?;
    let (all, []) = parts.as_chunks() else { return None };
    Some(all.iter().map(|[re, im]| b.op(complex::CreateOp::with(*re, *im)).value(ty)).collect())
}

/// A complex `number` as the vector or the struct `ty`.
fn unpair<'c>(b: Builder<'c>, number: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let half = number.ty().as_complex().expect("a complex number");
    let parts =
        [complex::ReOp::with(number), complex::ImOp::with(number)].map(|it| b.op(it).value(half));
    match ty.is_vector() {
        true => b.op(vector::FromElementsOp::with(&parts)).value(ty),
        false => aggregate(b, &parts, ty),
    }
}

fn position<'c>(b: Builder<'c>, at: i64) -> Attribute<'c> {
    DenseI64ArrayAttribute::new(b.context(), &[at]).into()
}

/// A struct of `members`.
pub fn aggregate<'c>(b: Builder<'c>, members: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
    (0..).zip(members).fold(b.op(llvm::PoisonOp).value(ty), |whole, (at, member)| {
        b.op(llvm::InsertValueOp::with(whole, *member))
            .attribute("position", position(b, at))
            .value(ty)
    })
}
