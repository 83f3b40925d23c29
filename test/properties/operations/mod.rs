//! Each operation of `linalg` and `tosa` gives the bits that it gives under stock `mlir-runner`.

use std::fmt::Write;
use std::path::Path;

use crate::shell;

const LINALG: &str = include_str!("linalg.txt");
const TOSA: &str = include_str!("tosa.txt");
const OTHERS: &str = include_str!("others.txt");

/// `-O0` starts threads however small the operation is.
const WAYS: &str = "'run -O1' 'run --auto -O0' 'run --auto -O2'";

/// Besides these, MLIR 22 converts none of the operations that compute a shape.
const UNCONVERTED: [&str; 4] =
    ["cast_from_block_scaled", "cast_to_block_scaled", "custom", "matmul_t_block_scaled"];

/// Each operation that computes a `!tosa.shape<1>`, with its operands.
const ON_SHAPES: [(&str, &str); 5] = [
    (
        "add_shape sub_shape mul_shape div_ceil_shape div_floor_shape mod_shape max_shape min_shape",
        "%s, %s : (!tosa.shape<1>, !tosa.shape<1>)",
    ),
    ("exp2_shape log2_ceil_shape log2_floor_shape", "%s : (!tosa.shape<1>)"),
    ("concat_shape", "%s : (!tosa.shape<1>)"),
    ("slice_shape", "%s, %zero, %one : (!tosa.shape<1>, tensor<1xi32>, tensor<1xi32>)"),
    ("dim", "%t {axis = 0 : i32} : (tensor<2x2xf32>)"),
];

/// A function, whose `body` has the inputs `%0`, `%1` and so on.
struct Case<'a> {
    inputs: Vec<&'a str>,
    results: Vec<&'a str>,
    body: String,
}

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().filter(|it| !it.starts_with('#')).map(|it| it.split(" | ").collect())
}

/// With `is_dynamic`, none of its sizes is known.
fn type_of(short: &str, is_dynamic: bool) -> String {
    let short = short.trim_start_matches('+');
    let Some((sizes, element)) = short.rsplit_once('x') else { return short.to_owned() };
    let sizes = sizes.split('x').filter(|it| !it.is_empty());
    let sizes = sizes.map(|size| format!("{}x", if is_dynamic { "?" } else { size }));
    format!("tensor<{}{element}>", String::from_iter(sizes))
}

fn list(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn linalg_case<'a>(row: &[&'a str]) -> Case<'a> {
    let inputs = Vec::from_iter(row[1].split(", ").chain([row[2]]));
    let last = inputs.len() - 1;
    let [values, types] = ['%', '$'].map(|sign| list((0..last).map(|at| format!("{sign}{at}"))));
    let end = row.get(3).unwrap_or(if row[0].starts_with("map") { &"" } else { &"-> $r" });
    let body = format!("%r = linalg.{} ins({values} : {types}) outs(%{last} : $r) {end}", row[0]);
    Case { inputs, results: vec![row[2]], body }
}

fn tosa_case<'a>(row: &[&'a str]) -> Case<'a> {
    let (mut inputs, mut body, mut operands) = (Vec::new(), String::new(), Vec::new());
    for (at, operand) in row[1].split(", ").enumerate() {
        operands.push(if let Some((short, value)) = operand.split_once('=') {
            let ty = type_of(short, false);
            body += &format!("%c{at} = \"tosa.const\"() {{values = dense<{value}> : {ty}}} : () -> {ty};");
            (format!("%c{at}"), ty)
        } else if operand.starts_with('[') {
            let (rank, values) = (operand.split(' ').count(), operand.replace(' ', ", "));
            let ty = format!("!tosa.shape<{rank}>");
            body += &format!("%c{at} = tosa.const_shape {{values = dense<{values}> : tensor<{rank}xindex>}} : () -> {ty};");
            (format!("%c{at}"), ty)
        } else {
            inputs.push(operand);
            (format!("%{}", inputs.len() - 1), type_of(operand, false))
        });
    }
    let results = Vec::from_iter(row[2].split(", "));
    let (values, types): (Vec<_>, Vec<_>) = operands.into_iter().unzip();
    body += &format!(
        "%r:{} = tosa.{} {} {{{}}} : ({}) -> ({})",
        results.len(),
        row[0],
        values.join(", "),
        row.get(3).unwrap_or(&""),
        types.join(", "),
        list(results.iter().map(|it| type_of(it, false)))
    );
    Case { inputs, results, body }
}

fn other_case<'a>(row: &[&'a str]) -> Case<'a> {
    Case { inputs: row[0].split(", ").collect(), results: vec![row[1]], body: row[2].to_owned() }
}

/// Random elements. Positive integers are small, and so serve as subscripts and shifts.
fn constant(short: &str, random: &mut fastrand::Rng) -> String {
    let (is_positive, mut parts) =
        (short.starts_with('+'), Vec::from_iter(short.trim_start_matches('+').split('x')));
    let element = parts.pop().unwrap_or_default();
    let mut number = || match (element, is_positive) {
        ("i1", _) => random.bool().to_string(),
        ("f32" | "f64", true) => format!("{:.3}", 0.1 + random.f32() * 4.0),
        ("f32" | "f64", false) => format!("{:.3}", random.f32() * 6.0 - 3.0),
        (_, true) => random.i32(1..20).to_string(),
        (_, false) => random.i8(..).to_string(),
    };
    fn nested(sizes: &[usize], number: &mut dyn FnMut() -> String) -> String {
        let Some((first, rest)) = sizes.split_first() else { return number() };
        format!("[{}]", list((0..*first).map(|_| nested(rest, number))))
    }
    let text = nested(&Vec::from_iter(parts.iter().filter_map(|it| it.parse().ok())), &mut number);
    format!(
        "{} : {}",
        if parts.is_empty() { text } else { format!("dense<{text}>") },
        type_of(short, false)
    )
}

/// Prints a hash of the bits of `value`, in which each element's position counts.
fn print_hash(value: &str, short: &str) -> String {
    let (ty, element) = (type_of(short, false), short.rsplit('x').next().unwrap_or_default());
    let (mut open, mut close, mut subscripts) = (String::new(), String::new(), Vec::new());
    for (axis, size) in short.split('x').filter_map(|it| it.parse::<usize>().ok()).enumerate() {
        open += &format!("affine.for %i{axis} = 0 to {size} {{\n");
        close += "}\n";
        subscripts.push(format!("%i{axis}"));
    }
    let bits = element.replace('f', "i");
    format!(
        "scf.execute_region {{
         {open}%element = tensor.extract {value}[{}] : {ty}
         %bits = arith.bitcast %element : {element} to {bits}
         %wide = arith.extui %bits : {bits} to i64
         func.call @mix(%wide) : (i64) -> ()
         {close}func.call @show() : () -> ()
         scf.yield
         }}\n",
        subscripts.join(", ")
    )
}

fn program(cases: &[Case<'_>], is_dynamic: bool) -> String {
    let (mut text, mut main) = (include_str!("prelude.inc").to_owned(), String::new());
    let random = &mut fastrand::Rng::with_seed(1);
    for (number, Case { inputs, results, body }) in cases.iter().enumerate() {
        let own = |short: &&str| type_of(short, is_dynamic);
        let body = inputs.iter().enumerate().fold(body.replace(';', "\n"), |body, (at, it)| {
            body.replace(&format!("${at}"), &own(it))
        });
        let parameters =
            list(inputs.iter().enumerate().map(|(at, it)| format!("%{at}: {}", own(it))));
        let [from, to] = [inputs, results].map(|all| list(all.iter().map(own)));
        let returned = list((0..results.len()).map(|at| format!("%r#{at}")));
        _ = writeln!(
            text,
            "func.func private @case{number}({parameters}) -> ({to}) attributes {{no_inline}} {{\n{}\nreturn {returned} : {to}\n}}",
            body.replace("$r", &own(&results[0]))
        );

        _ = writeln!(text, "func.func private @try{number}() {{");
        let cast = |value: &str, short: &str, [from, to]: [bool; 2]| {
            let opcode = if short.contains('x') { "tensor.cast" } else { "arith.bitcast" };
            format!("{opcode} {value} : {} to {}", type_of(short, from), type_of(short, to))
        };
        for (at, short) in inputs.iter().enumerate() {
            _ = writeln!(text, "%given{at} = arith.constant {}", constant(short, random));
            _ = writeln!(
                text,
                "%{at} = {}",
                cast(&format!("%given{at}"), short, [false, is_dynamic])
            );
        }
        let arguments = list((0..inputs.len()).map(|at| format!("%{at}")));
        _ = writeln!(
            text,
            "%r:{} = func.call @case{number}({arguments}) : ({from}) -> ({to})",
            results.len()
        );
        for (at, short) in results.iter().enumerate() {
            _ = writeln!(
                text,
                "%result{at} = {}",
                cast(&format!("%r#{at}"), short, [is_dynamic, false])
            );
            text += &print_hash(&format!("%result{at}"), short);
        }
        text += "return\n}\n";
        _ = writeln!(main, "func.call @try{number}() : () -> ()");
    }
    format!("{text}func.func @main() {{\n{main}return\n}}\n")
}

fn compare(program: &str, ways: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cases.mlir"), program).unwrap();
    if let Err(failure) = shell::run(&format!("agrees cases.mlir {ways}"), folder.path()) {
        panic!("in {}:\n{failure}", folder.keep().display());
    }
}

pub fn each_of_linalg_agrees() {
    compare(&program(&Vec::from_iter(rows(LINALG).map(|it| linalg_case(&it))), false), WAYS);
}

pub fn each_of_linalg_agrees_at_dynamic_sizes() {
    compare(
        &program(&Vec::from_iter(rows(LINALG).map(|it| linalg_case(&it))), true),
        "'run --auto -O0'",
    );
}

pub fn each_of_tosa_agrees() {
    let cases = rows(TOSA).map(|it| tosa_case(&it)).chain(rows(OTHERS).map(|it| other_case(&it)));
    compare(&program(&Vec::from_iter(cases), false), WAYS);
}

fn on_shapes() -> impl Iterator<Item = (&'static str, &'static str)> {
    ON_SHAPES
        .into_iter()
        .flat_map(|(names, operands)| names.split(' ').map(move |it| (it, operands)))
}

pub fn shape_arithmetic_is_refused_as_by_stock_tools() {
    let folder = tempfile::tempdir().unwrap();
    for (name, operands) in on_shapes() {
        let text = format!(
            "func.func @f(%t: tensor<2x2xf32>) -> tensor<4xf32> {{
             %s = tosa.const_shape {{values = dense<2> : tensor<1xindex>}} : () -> !tosa.shape<1>
             %zero = \"tosa.const\"() {{values = dense<0> : tensor<1xi32>}} : () -> tensor<1xi32>
             %one = \"tosa.const\"() {{values = dense<1> : tensor<1xi32>}} : () -> tensor<1xi32>
             %shape = tosa.{name} {operands} -> !tosa.shape<1>
             %r = tosa.reshape %t, %shape : (tensor<2x2xf32>, !tosa.shape<1>) -> tensor<4xf32>
             return %r : tensor<4xf32>
             }}"
        );
        std::fs::write(folder.path().join("case.mlir"), text).unwrap();
        for tool in ["bufferize-plain <", "pragmata build -o case.o"] {
            let error = format!(":5:.*failed to legalize operation 'tosa.{name}'");
            let command = format!("exits 1 {tool} case.mlir 2>&1 | grep \"{error}\"");
            shell::run(&command, folder.path()).unwrap();
        }
    }
}

pub fn the_tables_leave_none_out() {
    let headers = Path::new(env!("PRAGMATA_LLVM_PREFIX")).join("include/mlir/Dialect");
    let tables = [
        (
            "linalg",
            LINALG,
            &[
                "Linalg/IR/LinalgOps",
                "Linalg/IR/LinalgStructuredOps",
                "Linalg/IR/LinalgRelayoutOps",
            ][..],
        ),
        ("tosa", TOSA, &["Tosa/IR/TosaOps"]),
    ];
    for (dialect, table, files) in tables {
        let read = |file| std::fs::read_to_string(headers.join(format!("{file}.h.inc"))).unwrap();
        let (text, start) =
            (String::from_iter(files.iter().map(read)), format!("StringLiteral(\"{dialect}."));
        let names =
            Vec::from_iter(text.split(&start).skip(1).filter_map(|it| it.split('"').next()));
        let is_tried = |name: &str| {
            rows(table).any(|row| row[0].split(' ').next() == Some(name))
                || OTHERS.contains(&format!("{dialect}.{name}"))
        };
        // Stock tools get variables wrong, so `test/tensors/variables.mlir` has their values.
        let is_due = |name: &str| {
            on_shapes().all(|(it, _)| it != name)
                && name != "const_shape"
                && !name.starts_with("variable")
                && !UNCONVERTED.contains(&name)
        };
        let missing = Vec::from_iter(names.iter().filter(|it| is_due(it) && !is_tried(it)));
        assert!(names.len() > 70 && missing.is_empty(), "no case has {dialect}'s {missing:?}");
    }
}
