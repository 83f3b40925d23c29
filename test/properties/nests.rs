//! Random legal OpenACC nests print what their serial selves print.

use crate::compare::{check, check_on};
use crate::program::{ARRAY, LENGTH, Writer};

const SCALAR: &str = "memref<i64>";
const SMALL: &str = "memref<?xi64>";

/// Each operator with the operation that applies it.
pub const OPERATORS: [(&str, &str); 9] = [
    ("add", "addi"),
    ("mul", "muli"),
    ("max", "maxsi"),
    ("min", "minsi"),
    ("umax", "maxui"),
    ("umin", "minui"),
    ("and", "andi"),
    ("or", "ori"),
    ("xor", "xori"),
];

struct Bounds {
    ty: &'static str,
    from: String,
    to: String,
    step: String,
}

/// Bounds for at most 16 trips, perhaps hard by an end of their type.
fn bounds(writer: &mut Writer) -> Bounds {
    let ty = writer.pick(&["index", "index", "i32", "i64"]);
    let (trips, step) = (writer.pick(&[0, 1, 2, 5, 7, 13, 16, 16]), writer.pick(&[1, 1, 2, 7]));
    let limit = if ty == "i32" { i64::from(i32::MAX) } else { i64::MAX };
    let from = writer.pick(&[0, 0, 3, -9, 1 - limit, limit - trips * step]);
    let to =
        from + trips * step - writer.random.i64(0..step).min(if trips == 0 { 1 } else { step });
    let [from, to, step] = [from, to, step].map(|value| writer.number(value, ty));
    Bounds { ty, from, to, step }
}

/// The variables of one case.
struct Data {
    output: String,
    scalar: String,
    bins: String,
    private: String,
    first_private: String,
    atomic: String,
    operator: (&'static str, &'static str),
    /// Whether `scalar` and `bins` are reduced.
    reduces: bool,
    carries: bool,
}

fn data(writer: &mut Writer) -> Data {
    let four = writer.number(4, "index");
    let seven = writer.constant(7, "i64");
    let mut filled = |allocation: &str, ty: &str| {
        let memory = writer.value(format!("memref.{allocation} : {ty}"));
        writer.line(format!("linalg.fill ins({seven} : i64) outs({memory} : {ty})"));
        memory
    };
    let [scalar, first_private, atomic] = [(); 3].map(|()| filled("alloca()", SCALAR));
    let [bins, private] = [(); 2].map(|()| filled(&format!("alloc({four})"), SMALL));
    let (operator, carries) = (writer.pick(&OPERATORS), writer.random.bool());
    Data {
        output: writer.array(),
        scalar,
        bins,
        private,
        first_private,
        atomic,
        operator,
        reduces: true,
        carries,
    }
}

/// The clauses of a compute construct.
fn compute_clauses(writer: &mut Writer, kind: &str, data: &Data) -> Vec<String> {
    let mut clauses = Vec::new();
    for (name, sizes) in
        [("num_gangs", [1, 3, 40]), ("num_workers", [1, 2, 4]), ("vector_length", [4, 6, 128])]
    {
        if kind != "serial" && writer.one_in(2) {
            let size = writer.pick(&sizes);
            clauses.push(format!("{name}({})", writer.number(size, "index")));
        }
    }
    if kind == "parallel" && writer.one_in(4) {
        clauses = vec!["num_gangs(1), num_workers(3)".to_owned()];
    }
    if writer.one_in(4) {
        let flag = writer.random.i64(0..2);
        let flag = writer.number(flag, "i32");
        clauses.push(format!("if({flag} : i32)"));
    }
    if writer.one_in(3) {
        clauses.push(format!("{}({} : {ARRAY})", writer.pick(&["copy", "present"]), data.output));
        clauses.push(writer.pick(&["async(1)", "wait", "default(present)"]).to_owned());
    }
    if kind != "kernels" {
        clauses.push(format!("firstprivate({} : {SCALAR})", data.first_private));
    }
    clauses
}

/// The clauses of a directive on `loops` loops, which may use `levels` and removes those it passes.
fn loop_clauses(
    writer: &mut Writer,
    loops: usize,
    levels: &mut Vec<&'static str>,
    data: &Data,
) -> Vec<String> {
    let mut clauses = vec![
        format!("private({} : {SMALL})", data.private),
        format!(
            "reduction({}: {} : {SCALAR}, {} : {SMALL})",
            data.operator.0, data.scalar, data.bins
        ),
    ];
    // The outermost loop must be shared out, or else every gang would run all of it.
    let is_outermost = levels.first() == Some(&"gang");
    let mut named =
        Vec::from_iter(levels.drain(..writer.random.usize(is_outermost.into()..=levels.len())));
    if named == ["gang"] && writer.one_in(3) {
        named.clear();
    }
    named.retain(|level| *level == "gang" || !writer.one_in(4));
    for level in &named {
        let chunked = ["gang(static: 1)", "gang(static: 3)", "gang(static: *)"];
        clauses.push(
            if *level == "gang" && writer.one_in(2) { writer.pick(&chunked) } else { level }
                .to_owned(),
        );
    }
    let seq = if named.is_empty() && !is_outermost { "seq" } else { "independent" };
    clauses.extend(
        writer.pick(&[None, Some("independent"), Some("auto"), Some(seq)]).map(str::to_owned),
    );
    if writer.one_in(4) {
        clauses.extend(["device_type(nvidia)", "tile(2)", "device_type(*)"].map(str::to_owned));
    }
    let sizes = Vec::from_iter((0..loops).map(|_| writer.pick(&["1", "2", "3", "8", "*"])));
    clauses.push(match writer.random.usize(..3) {
        0 => format!("tile({})", sizes.join(", ")),
        1 => format!("collapse(force: {loops})"),
        _ => format!("collapse({loops})"),
    });
    clauses
}

/// Updates everything once for the iteration whose counters are `counters`, and returns the term
/// that it adds to a carried value.
fn body(writer: &mut Writer, counters: &[(String, &Bounds)], data: &Data) -> String {
    let (mut number, sixteen) = (writer.constant(0, "i64"), writer.constant(16, "i64"));
    for (counter, Bounds { ty, from, step, .. }) in counters {
        let [counter, from, step] =
            [counter, from, step].map(|value| writer.convert(value, ty, "i64"));
        let distance = writer.binary("subi", &counter, &from);
        let (trip, shifted) =
            (writer.binary("divui", &distance, &step), writer.binary("muli", &number, &sixteen));
        number = writer.binary("addi", &shifted, &trip);
    }
    assert!(16i64.pow(counters.len() as u32) <= LENGTH);
    let [three, odd] = [3, 1].map(|value| writer.constant(value, "i64"));
    let bin = writer.binary("andi", &number, &three);
    let [at, bin] = [&number, &bin].map(|value| writer.convert(value, "i64", "index"));

    let base = writer.value(format!("memref.load {}[] : {SCALAR}", data.first_private));
    let mixed = writer.binary("muli", &number, &base);
    writer.line(format!("linalg.fill ins({number} : i64) outs({} : {SMALL})", data.private));
    writer.line(format!("memref.store {mixed}, {}[{bin}] : {SMALL}", data.private));
    let zero = writer.constant(0, "index");
    let kept = writer.value(format!("memref.load {}[{zero}] : {SMALL}", data.private));
    let term = writer.binary("ori", &kept, &odd);

    let updates = [
        ("addi", &data.output, &at[..], ARRAY),
        (data.operator.1, &data.scalar, "", SCALAR),
        (data.operator.1, &data.bins, &bin, SMALL),
    ];
    for (operation, memory, index, ty) in updates.into_iter().take(if data.reduces { 3 } else { 1 })
    {
        let old = writer.value(format!("memref.load {memory}[{index}] : {ty}"));
        let new = writer.binary(operation, &old, &term);
        writer.line(format!("memref.store {new}, {memory}[{index}] : {ty}"));
    }
    if writer.one_in(4) {
        writer.value(format!(
            "memref.atomic_rmw addi {term}, {}[] : (i64, {SCALAR}) -> i64",
            data.atomic
        ));
    }
    term
}

/// What an open region yields, and the name of its result.
struct Open {
    yields: &'static str,
    result: String,
}

fn open(writer: &mut Writer, data: &Data, head: String, yields: &'static str) -> Open {
    let result = writer.name();
    writer.open(if data.carries { format!("{result} = {head}") } else { head });
    Open { yields, result }
}

fn case(writer: &mut Writer) {
    let data = data(writer);
    let arrow = if data.carries { " -> i64" } else { "" };
    let all_bounds = Vec::from_iter((0..writer.random.usize(1..=3)).map(|_| bounds(writer)));
    let kind = writer.pick(&["parallel", "parallel", "parallel", "kernels", "serial"]);
    let mut carried = writer.constant(5, "i64");
    let mut pending = compute_clauses(writer, kind, &data);
    let (mut regions, mut name) = (Vec::new(), format!("oacc.{kind}_loop"));
    if pending.iter().any(|clause| clause.starts_with("present")) {
        let condition = pending.iter().filter(|clause| clause.starts_with("if")).cloned();
        let clauses = Vec::from_iter(condition.chain([format!("copy({} : {ARRAY})", data.output)]))
            .join(", ");
        regions.push(open(writer, &data, format!("oacc.data [{clauses}]{arrow}"), "oacc.yield"));
    }
    if writer.random.bool() {
        let clauses = std::mem::take(&mut pending).join(", ");
        regions.push(open(writer, &data, format!("oacc.{kind} [{clauses}]{arrow}"), "oacc.yield"));
        name = "oacc.loop".to_owned();
    }

    let (mut levels, mut counters, mut claimed) = (vec!["gang", "worker", "vector"], Vec::new(), 0);
    for (depth, bounds) in all_bounds.iter().enumerate() {
        if claimed == 0 && (depth == 0 || !writer.one_in(4)) {
            claimed = writer.random.usize(1..=all_bounds.len() - depth);
            pending.extend(loop_clauses(writer, claimed, &mut levels, &data));
            let clauses = std::mem::take(&mut pending).join(", ");
            regions.push(open(writer, &data, format!("{name} [{clauses}]{arrow}"), "oacc.yield"));
            name = "oacc.loop".to_owned();
        }
        claimed = claimed.saturating_sub(1);
        let ([counter, incoming], Bounds { ty, from, to, step }) =
            ([(); 2].map(|()| writer.name()), bounds);
        let carry = if data.carries {
            format!(" iter_args({incoming} = {carried}) -> (i64)")
        } else {
            String::new()
        };
        let head = format!("scf.for {counter} = {from} to {to} step {step}{carry} : {ty}");
        regions.push(open(writer, &data, head, "scf.yield"));
        if writer.one_in(5) {
            let hint = writer.pick(&["unroll(2)", "vectorize(width: 4)", "interleave(2)"]);
            writer.line(format!("hint.loop [{hint}]"));
        }
        carried = incoming;
        counters.push((counter, bounds));
    }
    let term = body(writer, &counters, &data);
    if data.carries {
        carried = writer.binary(data.operator.1, &carried, &term);
    }
    while let Some(Open { yields, result }) = regions.pop() {
        if data.carries {
            writer.line(format!("{yields} {} : i64", std::mem::replace(&mut carried, result)));
        }
        writer.close();
    }
    writer.line("oacc.wait".to_owned());

    let mut shown = Vec::from_iter(data.carries.then_some(carried));
    shown.extend(
        [&data.scalar, &data.atomic]
            .map(|cell| writer.value(format!("memref.load {cell}[] : {SCALAR}"))),
    );
    for bin in 0..4 {
        let bin = writer.constant(bin, "index");
        shown.push(writer.value(format!("memref.load {}[{bin}] : {SMALL}", data.bins)));
    }
    shown.iter().for_each(|value| writer.line(format!("vector.print {value} : i64")));
    writer.show(&data.output);
}

/// A loop for each dimension of a grid of gangs, or for each level under `kernels` with its own size.
fn sized_case(writer: &mut Writer) {
    let data = Data { reduces: false, carries: false, ..data(writer) };
    let all_bounds = Vec::from_iter((0..writer.random.usize(1..=3)).map(|_| bounds(writer)));
    let sizes = Vec::from_iter(all_bounds.iter().map(|_| {
        let size = writer.random.i64(1..5);
        writer.number(size, "index")
    }));
    let is_grid = writer.random.bool();
    writer.open(if is_grid {
        format!("oacc.parallel [num_gangs({})]", sizes.join(", "))
    } else {
        "oacc.kernels".to_owned()
    });
    let mut counters = Vec::new();
    for (depth, bounds) in all_bounds.iter().enumerate() {
        let level = match is_grid {
            true => {
                format!("gang(dim: {}{})", sizes.len() - depth, writer.pick(&["", ", static: 2"]))
            }
            false => {
                format!("{}: {})", ["gang(num", "worker(num", "vector(length"][depth], sizes[depth])
            }
        };
        writer
            .open(format!("oacc.loop [{level}, independent, private({} : {SMALL})]", data.private));
        let (counter, Bounds { ty, from, to, step }) = (writer.name(), bounds);
        writer.open(format!("scf.for {counter} = {from} to {to} step {step} : {ty}"));
        counters.push((counter, bounds));
    }
    body(writer, &counters, &data);
    (0..=2 * counters.len()).for_each(|_| writer.close());
    let count = writer.value(format!("memref.load {}[] : {SCALAR}", data.atomic));
    writer.line(format!("vector.print {count} : i64"));
    writer.show(&data.output);
}

pub fn grids_and_sized_levels_run_each_iteration_once() {
    let reports = check(2, 20, sized_case);
    assert!(reports.contains("gang(dim: 3") && reports.contains("vector(length"));
}

pub fn nests_print_what_their_serial_selves_print() {
    let reports = check(3, 20, case);
    for done in [
        "the gangs share",
        "implied",
        "tile: covers",
        "collapse: covers 2",
        "runs in order",
        "the workers share",
    ] {
        assert!(reports.contains(done), "no report says '{done}'");
    }
    let is_about_rule = |line: &&str| line.contains("warning: ");
    assert_eq!(reports.lines().find(is_about_rule), None, "correct programs get no warning");
}

pub fn nests_print_the_same_on_a_device(device: &str) {
    let reports = check_on(device, 1, 20, case) + &check_on(device, 1, 20, sized_case);
    for done in [
        "invocations share",
        "workers share",
        "tile: covers",
        "collapse: covers 2",
        "runs in order",
        "gang(dim: 3",
    ] {
        assert!(reports.contains(done), "no report says '{done}'");
    }
}
