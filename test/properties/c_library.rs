//! On a CPU, each operation of `math` gives what the C library does, on awkward numbers and on random ones.

use crate::arithmetic::{EXPONENT, case, compare, program};

/// Each operation, and the function that it stands for.
const UNARY: &str = "absf:fabs acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 \
    floor log log10 log1p log2 round roundeven sin sinh sqrt tan tanh trunc";
const BINARY: &str = "atan2 copysign powf:pow";

/// An operation as `math` spells it, the same by other means, and by how many units they may differ.
type Pair = (String, String, u64);

fn pairs(suffix: &str, declarations: &mut String) -> Vec<Pair> {
    let mut call = |function: &str, operands: &str| {
        let types = operands.split(',').map(|_| "T").collect::<Vec<_>>().join(", ");
        let declaration = format!("func.func private @{function}{suffix}({types}) -> T\n");
        if !declarations.contains(&declaration) {
            *declarations += &declaration;
        }
        format!("%r = func.call @{function}{suffix}({operands}) : ({types}) -> T")
    };
    let mut all = Vec::new();
    for (names, operands) in [(UNARY, "%x"), (BINARY, "%x, %y"), ("fma", "%x, %y, %z")] {
        for name in names.split_whitespace() {
            let (operation, function) = name.split_once(':').unwrap_or((name, name));
            all.push((
                format!("%r = math.{operation} {operands} : T"),
                call(function, operands),
                0,
            ));
        }
    }
    all.push(("%r, %c = math.sincos %x : T".to_owned(), call("sin", "%x"), 0));
    all.push(("%s, %r = math.sincos %x : T".to_owned(), call("cos", "%x"), 0));
    let power =
        format!("{EXPONENT}%real = arith.sitofp %n : i32 to T\n{}", call("pow", "%x, %real"));
    all.push((format!("{EXPONENT}%r = math.fpowi %x, %n : T, i32"), power, 1));
    let root = call("sqrt", "%x").replace("%r", "%root") + "\n%one = arith.constant 1.0 : T";
    all.push(("%r = math.rsqrt %x : T".to_owned(), root + "\n%r = arith.divf %one, %root : T", 0));

    let bounds = "%least = arith.constant -1.5 : T\n%most = arith.constant 2.0 : T\n";
    all.push((
        format!("{bounds}%r = math.clampf %x to [%least, %most] : T"),
        format!(
            "{bounds}%low = arith.minimumf %x, %most : T\n%r = arith.maximumf %low, %least : T"
        ),
        0,
    ));
    // The answers of `fpclassify` in the GNU C library, from NaN to normal.
    *declarations += &format!("func.func private @__fpclassify{suffix}(T) -> i32\n");
    let number = "\n%r = arith.uitofp %is : i1 to T";
    for (name, how, class) in
        [("isnan", "eq", 0), ("isinf", "eq", 1), ("isfinite", "sgt", 1), ("isnormal", "eq", 4)]
    {
        let by_class = format!(
            "%class = func.call @__fpclassify{suffix}(%x) : (T) -> i32
            %wanted = arith.constant {class} : i32
            %is = arith.cmpi {how}, %class, %wanted : i32{number}"
        );
        all.push((format!("%is = math.{name} %x : T{number}"), by_class, 0));
    }
    all
}

pub fn math_agrees_with_it() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (ty, suffix) in [("f32", "f"), ("f64", "")] {
        let mut declarations = String::new();
        let all = pairs(suffix, &mut declarations);
        let ours = Vec::from_iter(all.iter().map(|(code, _, bound)| case(ty, code, ty, *bound)));
        let theirs = Vec::from_iter(all.iter().map(|(_, code, bound)| case(ty, code, ty, *bound)));
        let calls = folder.path().join("calls.mlir");
        std::fs::write(&calls, declarations.replace('T', ty) + &program(&theirs))
            .expect("room for a file");
        for flags in ["-O0", "-O3"] {
            let reference = format!("pragmata run -O0 {}", calls.display());
            compare([reference, format!("pragmata run {flags} case.mlir")], &ours);
        }
    }
}
