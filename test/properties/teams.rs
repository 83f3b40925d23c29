//! Random imperfect nests: code between the levels that reads what other lanes have written.

use crate::compare::check_on;
use crate::program::{ARRAY, Writer};

/// The trips of a loop, and the elements of a private row.
const WIDTH: i64 = 16;
const ROW: &str = "memref<16xi64>";
const SCALAR: &str = "memref<i64>";

/// What the code at one level may use.
#[derive(Clone)]
struct Scope {
    output: String,
    /// The first of the output's elements that are this iteration's, and how many are.
    start: String,
    span: i64,
    /// Variables that this iteration has for itself.
    row: String,
    cell: String,
    /// The finer levels.
    levels: &'static [&'static str],
}

fn index(writer: &mut Writer, operation: &str, left: &str, right: &str) -> String {
    writer.value(format!("arith.{operation} {left}, {right} : index"))
}

/// Some element below `limit`, which depends on `state`.
fn somewhere(writer: &mut Writer, state: &str, limit: i64) -> String {
    let (wide, limit) = (writer.convert(state, "i64", "index"), writer.constant(limit, "index"));
    index(writer, "remui", &wide, &limit)
}

fn mix(writer: &mut Writer, state: &str, value: &str) -> String {
    let factor = writer.random.i64(1..50) * 2 + 1;
    let factor = writer.constant(factor, "i64");
    let scaled = writer.binary("muli", state, &factor);
    writer.binary("addi", &scaled, value)
}

/// Opens a loop of at most `most` trips, which may depend on `state`, and returns its counter.
fn open_loop(writer: &mut Writer, state: &str, most: i64, carry: &str, result: &str) -> String {
    let [zero, one] = [0, 1].map(|number| writer.constant(number, "index"));
    let trips = writer.pick(&[0, 1, most / 2 + 1, most, most]);
    let end = if writer.one_in(3) {
        somewhere(writer, state, most + 1)
    } else {
        writer.constant(trips, "index")
    };
    let counter = writer.name();
    writer.open(format!("{result}scf.for {counter} = {zero} to {end} step {one}{carry}"));
    counter
}

/// Writes a few statements that mix into `state`, and returns its new value.
fn statements(writer: &mut Writer, scope: &Scope, mut state: String, depth: u32) -> String {
    for _ in 0..writer.random.usize(1..=4) {
        let own = somewhere(writer, &state, scope.span);
        let own =
            format!("{}[{}] : {ARRAY}", scope.output, index(writer, "addi", &scope.start, &own));
        let in_row = format!("{}[{}] : {ROW}", scope.row, somewhere(writer, &state, WIDTH));
        let place = writer.pick(&[own, in_row, format!("{}[] : {SCALAR}", scope.cell)]);
        state = match writer.random.usize(..8) {
            0..=2 if !scope.levels.is_empty() => shared_loop(writer, scope, &state, depth),
            3 if depth > 0 => control_flow(writer, scope, &state, depth - 1),
            choice => {
                let loaded = writer.value(format!("memref.load {place}"));
                let next = mix(writer, &state, &loaded);
                if choice % 2 == 0 {
                    writer.line(format!("memref.store {next}, {place}"));
                }
                next
            }
        };
    }
    state
}

fn control_flow(writer: &mut Writer, scope: &Scope, state: &str, depth: u32) -> String {
    let (result, incoming) = (writer.name(), writer.name());
    if writer.random.bool() {
        open_loop(
            writer,
            state,
            2,
            &format!(" iter_args({incoming} = {state}) -> (i64)"),
            &format!("{result} = "),
        );
        let next = statements(writer, scope, incoming, depth);
        writer.line(format!("scf.yield {next} : i64"));
        writer.close();
        return result;
    }
    let is_odd = writer.value(format!("arith.trunci {state} : i64 to i1"));
    writer.open(format!("{result} = scf.if {is_odd} -> i64"));
    for is_first in [true, false] {
        let next = statements(writer, scope, state.to_owned(), depth);
        writer.line(format!("scf.yield {next} : i64"));
        writer.close();
        is_first.then(|| writer.open("else"));
    }
    result
}

/// A loop at a finer level. Each iteration updates its element of the row, and adds to two sums.
fn shared_loop(writer: &mut Writer, scope: &Scope, state: &str, depth: u32) -> String {
    let skipped = writer.random.usize(..scope.levels.len());
    let (level, levels) = (scope.levels[skipped], &scope.levels[skipped + 1..]);
    let [result, sum, incoming] = [(); 3].map(|()| writer.name());
    writer.open(format!(
        "{result} = oacc.loop [{level}, reduction(add: {} : {SCALAR})] -> i64",
        scope.cell
    ));
    let counter = open_loop(
        writer,
        state,
        WIDTH,
        &format!(" iter_args({incoming} = {state}) -> (i64)"),
        &format!("{sum} = "),
    );
    let in_row = format!("{}[{counter}] : {ROW}", scope.row);
    let seed = writer.value(format!("memref.load {in_row}"));
    let term = iteration(writer, &Scope { levels, ..scope.clone() }, &counter, &seed, depth);
    writer.line(format!("memref.store {term}, {in_row}"));
    let old = writer.value(format!("memref.load {}[] : {SCALAR}", scope.cell));
    let new = writer.binary("addi", &old, &term);
    writer.line(format!("memref.store {new}, {}[] : {SCALAR}", scope.cell));
    let next = writer.binary("xori", &incoming, &term);
    writer.line(format!("scf.yield {next} : i64"));
    writer.close();
    writer.line(format!("oacc.yield {sum} : i64"));
    writer.close();
    result
}

/// The body of iteration `counter` of a loop within `outer`. Returns what it has computed.
fn iteration(writer: &mut Writer, outer: &Scope, counter: &str, seed: &str, depth: u32) -> String {
    let span = outer.span / WIDTH;
    let stride = writer.constant(span, "index");
    let offset = index(writer, "muli", counter, &stride);
    let start = index(writer, "addi", &outer.start, &offset);
    let number = writer.convert(&start, "index", "i64");
    let state = mix(writer, seed, &number);
    let [row, cell] = [ROW, SCALAR].map(|ty| {
        let memory = writer.value(format!("memref.alloca() : {ty}"));
        writer.line(format!("linalg.fill ins({state} : i64) outs({memory} : {ty})"));
        memory
    });
    let scope = Scope { start, span, row, cell, ..outer.clone() };
    let state = statements(writer, &scope, state, depth);
    let last = writer.value(format!("memref.load {}[] : {SCALAR}", scope.cell));
    mix(writer, &state, &last)
}

fn case(writer: &mut Writer) {
    let (output, start, seed) =
        (writer.array(), writer.constant(0, "index"), writer.constant(WIDTH, "i64"));
    let sizes = [("num_gangs", [2, 5]), ("num_workers", [3, 4]), ("vector_length", [5, 8])];
    let sizes = String::from_iter(sizes.map(|(name, sizes)| match writer.random.bool() {
        true => format!(", {name}({})", writer.pick(&sizes)),
        false => String::new(),
    }));
    writer.open(format!("oacc.parallel_loop [gang{sizes}]"));
    let counter = writer.name();
    writer.open(format!("affine.for {counter} = 0 to {WIDTH}"));
    let scope = Scope {
        output: output.clone(),
        start,
        span: WIDTH.pow(3),
        row: String::new(),
        cell: String::new(),
        levels: &["worker", "vector"],
    };
    let state = iteration(writer, &scope, &counter, &seed, 2);
    writer.line(format!("affine.store {state}, {output}[{counter} * {}] : {ARRAY}", WIDTH.pow(2)));
    writer.close();
    writer.close();
    writer.show(&output);
}

pub fn code_between_levels_runs_once_and_in_order(device: &str) {
    let reports = check_on(device, 1, 12, case);
    assert!(reports.contains("workers share") && reports.contains("invocations share"));
}
