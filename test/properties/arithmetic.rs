//! Each operation of `arith` and `math` gives on a device, and in approximating vectors, what it
//! gives on the CPU, on awkward numbers and on random ones.

use std::fmt::Write;

use crate::shell;

const RANDOM_SAMPLES: usize = 1500;

/// Makes an `i32` called `%n` of `%y`, from small ones up to millions.
pub const EXPONENT: &str = "%far = arith.constant 1.0e7 : T\n%near = arith.constant -1.0e7 : T
    %below = arith.minnumf %y, %far : T\n%within = arith.maxnumf %below, %near : T
    %n = arith.fptosi %within : T to i32\n";

/// An operation on `%x`, `%y` and `%z` of type `T` whose result is `%r`, and the type of that.
pub struct Case {
    ty: &'static str,
    code: String,
    result: &'static str,
    /// How many units in the last place the result may be off.
    bound: u64,
}

pub fn case(ty: &'static str, code: impl AsRef<str>, result: &'static str, bound: u64) -> Case {
    Case { ty, code: code.as_ref().replace('T', ty), result, bound }
}

fn width(ty: &str) -> u32 {
    ty[1..].parse().expect("a width")
}

/// The bits of three operands for each trial.
fn samples(ty: &str) -> Vec<[u64; 3]> {
    let mut random = fastrand::Rng::with_seed(7);
    let floats = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.0,
        2.5,
        3.0,
        27.0,
        0.5 - f64::EPSILON / 4.0,
        1.0 - f64::EPSILON / 2.0,
        1.0 + f64::EPSILON,
        std::f64::consts::FRAC_PI_2,
        88.7,
        4503599627370497.0,
        1e-10,
        1e-30,
        1e22,
        709.5,
        745.0,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ];
    let bits = |x: f64| if ty == "f32" { (x as f32).to_bits().into() } else { x.to_bits() };
    let awkward: Vec<u64> = match ty.starts_with('f') {
        true => floats.into_iter().flat_map(|x| [bits(x), bits(-x)]).collect(),
        false => {
            [0, 1, 2, 7, 1 << (width(ty) - 1)].into_iter().flat_map(|n: u64| [n, !n]).collect()
        }
    };
    let mut any = || match (ty.starts_with('f'), random.u8(..4)) {
        (true, 0) => bits(
            (random.f64() - 0.5) * 2f64.powi(random.i32(-60..if ty == "f32" { 120 } else { 1000 })),
        ),
        (true, scale) => bits((random.f64() - 0.5) * [2.0, 12.0, 50.0][usize::from(scale) - 1]),
        (false, shift) => random.u64(..) >> (shift * 20),
    };
    let pairs = awkward.iter().flat_map(|x| awkward.iter().map(move |y| [*x, *y, *x]));
    pairs.chain((0..RANDOM_SAMPLES).map(|_| [any(), any(), any()])).collect()
}

/// A program with a kernel for each case, which prints the bits of every result.
pub fn program(cases: &[Case]) -> String {
    let (mut globals, mut main) = (String::new(), String::new());
    let mut types = Vec::from_iter(cases.iter().map(|case| case.ty));
    types.sort_unstable();
    types.dedup();
    for ty in types {
        let all = samples(ty);
        let (n, rows) = (
            all.len(),
            Vec::from_iter(all.iter().map(|row| format!("{:?}", row.map(|bits| bits as i64)))),
        );
        _ = writeln!(
            globals,
            "memref.global constant @{ty} : memref<{n}x3xi64> = dense<[{}]>",
            rows.join(", ")
        );
    }
    for Case { ty, code, result, .. } in cases {
        let (n, [from, into]) = (samples(ty).len(), [ty, result].map(|ty| width(ty)));
        let resize = |name, from, into| if from == into { "bitcast" } else { name };
        let operand = |(column, name)| {
            format!(
                "%w{name} = affine.load %in[%i, {column}] : memref<{n}x3xi64>
                     %b{name} = arith.{} %w{name} : i64 to i{from}
                     %{name} = arith.bitcast %b{name} : i{from} to {ty}\n",
                resize("trunci", 64, from)
            )
        };
        let operands: String = ["x", "y", "z"].into_iter().enumerate().map(operand).collect();
        _ = writeln!(
            main,
            "scf.execute_region {{
            %in = memref.get_global @{ty} : memref<{n}x3xi64>
            %out = memref.alloc() : memref<{n}xi64>
            oacc.parallel_loop [gang, vector] {{
              affine.for %i = 0 to {n} {{
                {operands}{code}
                %bits = arith.bitcast %r : {result} to i{into}
                %wide = arith.{} %bits : i{into} to i64
                affine.store %wide, %out[%i] : memref<{n}xi64>
              }}
            }}
            affine.for %i = 0 to {n} {{
              %each = affine.load %out[%i] : memref<{n}xi64>
              vector.print %each : i64
            }}
            scf.yield
          }}",
            resize("extui", into, 64)
        );
    }
    format!("{globals}func.func @main() {{\n{main}return\n}}")
}

/// How many numbers of type `ty` lie between two. All NaNs are one, and so are the numbers too
/// small to be normal, which a device may flush.
fn distance(ty: &str, [one, other]: [u64; 2]) -> u64 {
    let kind = |bits| match ty {
        "f32" => {
            Some((f32::from_bits(bits as u32).is_nan(), f32::from_bits(bits as u32).is_subnormal()))
        }
        "f64" => Some((f64::from_bits(bits).is_nan(), f64::from_bits(bits).is_subnormal())),
        _ => None,
    };
    match (kind(one), kind(other)) {
        (Some((true, _)), Some((true, _))) => 0,
        (Some((_, true)), _) if other << (65 - width(ty)) == 0 => 0,
        _ => one.abs_diff(other),
    }
}

fn check(device: &str, cases: &[Case]) {
    let validate = format!(
        "source use-device {device}
         test {device} = cuda || {{ pragmata build case.mlir --target spirv-{device} -o case.spv; valid-spirv case.spv {device}; }}"
    );
    compare(
        [
            "pragmata run case.mlir".to_owned(),
            format!("{validate}; pragmata run case.mlir --device {device}"),
        ],
        cases,
    );
}

/// Checks what the second command prints against the first.
pub fn compare(commands: [String; 2], cases: &[Case]) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    std::fs::write(folder.path().join("case.mlir"), program(cases)).expect("room for a file");
    let run = |command: String| {
        shell::run(&command, folder.path()).unwrap_or_else(|failure| panic!("{failure}"))
    };
    let outputs = commands.map(run);
    let [mut wanted, mut got] = outputs
        .each_ref()
        .map(|text| text.lines().map(|line| line.parse::<i64>().expect("a number") as u64));
    let mut faults = Vec::new();
    for Case { ty, code, result, bound } in cases {
        let trials = samples(ty).into_iter().map(|operands| {
            (operands, [&mut wanted, &mut got].map(|all| all.next().expect("a result")))
        });
        let (operands, pair) =
            trials.max_by_key(|(_, pair)| distance(result, *pair)).expect("a trial");
        if distance(result, pair) > *bound {
            faults.push(format!("{code}: {operands:x?} gives {:x}, not {:x}", pair[1], pair[0]));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

pub fn exact_operations_give_the_same_bits(device: &str) {
    let mut cases = Vec::new();
    for ty in ["f32", "f64"] {
        let binary = ["arith.remf", "arith.maximumf", "arith.minimumf", "math.copysign"];
        cases.extend(binary.map(|name| case(ty, format!("%r = {name} %x, %y : T"), ty, 0)));
        cases.extend(
            ["ceil", "floor", "round", "roundeven", "trunc"]
                .map(|name| case(ty, format!("%r = math.{name} %x : T"), ty, 0)),
        );
        cases.push(case(ty, "%r = math.fma %x, %y, %z : T", ty, 0));
        cases.push(case(ty, "%p = arith.mulf %x, %y : T\n%r = arith.addf %p, %z : T", ty, 0));
        let tests = ["ole", "one", "ueq", "ugt", "ord"]
            .map(|how| format!("%{how} = arith.cmpf {how}, %x, %y : T\n"))
            .concat();
        let packed = "%v = vector.from_elements %ole, %one, %ueq, %ugt, %ord : vector<5xi1>
                      %w = arith.extui %v : vector<5xi1> to vector<5xi32>
                      %k = arith.constant dense<[1, 2, 4, 8, 16]> : vector<5xi32>
                      %m = arith.muli %w, %k : vector<5xi32>
                      %r = vector.reduction <add>, %m : vector<5xi32> into i32";
        cases.push(case(ty, tests + packed, "i32", 0));
    }
    for ty in ["i8", "i64"] {
        // The divisor is odd and at least 3 away from zero.
        let safe = "%three = arith.constant 3 : T\n%keep = arith.constant -5 : T\n%o = arith.ori %y, %three : T\n%d = arith.andi %o, %keep : T\n";
        let divisions = ["remsi", "ceildivsi", "ceildivui", "floordivsi"];
        cases.extend(
            divisions.map(|name| case(ty, format!("{safe}%r = arith.{name} %x, %d : T"), ty, 0)),
        );
        cases.extend(
            ["mulsi", "mului"].map(|name| {
                case(ty, format!("%low, %r = arith.{name}_extended %x, %y : T"), ty, 0)
            }),
        );
        cases.extend(
            ["absi", "ctlz", "cttz", "ctpop"]
                .map(|name| case(ty, format!("%r = math.{name} %x : T"), ty, 0)),
        );
    }
    cases.extend(
        ["addi", "maxsi"].map(|name| case("i1", format!("%r = arith.{name} %x, %y : T"), "i1", 0)),
    );
    cases.extend([
        case("i1", "%r = arith.cmpi slt, %x, %y : T", "i1", 0),
        case("i1", "%r = arith.sitofp %x : T to f32", "f32", 0),
    ]);
    check(device, &cases);
}

pub fn functions_are_within_their_bounds(device: &str) {
    let unary = "exp exp2 expm1 log log1p log2 log10 cbrt rsqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc";
    let mut cases = Vec::from_iter(unary.split(' ').map(|name| {
        case("f64", format!("%r = math.{name} %x : T"), "f64", if name == "erfc" { 8 } else { 4 })
    }));
    cases.extend(
        ["powf", "atan2"].map(|name| case("f64", format!("%r = math.{name} %x, %y : T"), "f64", 4)),
    );
    cases.extend(
        ["f32", "f64"]
            .map(|ty| case(ty, format!("{EXPONENT}%r = math.fpowi %x, %n : T, i32"), ty, 4)),
    );
    cases.extend(
        ["exp", "expm1", "log1p", "log2", "sin", "erf"]
            .map(|name| case("f32", format!("%r = math.{name} %x : T"), "f32", 4)),
    );
    check(device, &cases);
}

pub fn vector_functions_are_within_their_bounds() {
    let names = ["exp", "exp2", "log", "log2", "log10", "sin", "cos", "tanh", "erf"];
    let cases = ["f32", "f64"].map(|ty| {
        names.map(|name| case(ty, format!("%r = math.{name} %x fastmath<afn> : T"), ty, 4))
    });
    // With fused multiplications and without.
    for cpu in ["--cpu native", ""] {
        let approximate = format!(
            "pragmata build case.mlir {cpu} --emit llvm-ir -o - | not grep -E 'declare.*[@.](exp|exp2|log|log2|log10|tanh|erf)f?[.(]' && pragmata build case.mlir {cpu} -o case && ./case"
        );
        compare(
            ["sed 's/fastmath<afn>//' case.mlir | pragmata run -".to_owned(), approximate],
            cases.as_flattened(),
        );
    }
}
