//! Random schedules, legal or not, on random nests change nothing, and most of them are applied.

use crate::compare::{check, check_on};
use crate::program::{ARRAY, Writer};

const GRID: &str = "memref<64x64xi64>";

/// The share of the steps that must be applied, in per cent.
const APPLIED: usize = 45;

/// What the code at some depth can use.
#[derive(Clone, Default)]
struct Scope {
    grids: Vec<String>,
    /// Each as an index, and as a hint names it.
    counters: Vec<(String, String)>,
    /// Values of type `i64`.
    values: Vec<String>,
    /// Whether each grid but the first is only read, and the first has one subscript for each loop.
    is_tame: bool,
    is_kernel: bool,
    /// A zero that the compiler cannot know.
    hidden_zero: String,
}

fn subscript(writer: &mut Writer, scope: &Scope) -> String {
    let offset = writer.random.i64(0..3);
    let [(one, _), (other, _)] = [(); 2].map(|()| writer.pick(&scope.counters));
    let formula = match writer.random.usize(..12) {
        0 => format!("{offset}"),
        1 => "(i + j) floordiv 2".to_owned(),
        2 => "40 - i".to_owned(),
        3 => "2 * i".to_owned(),
        4 => "i + j".to_owned(),
        5 if !scope.values.is_empty() => {
            let (value, mask) = (writer.pick(&scope.values), writer.constant(31, "i64"));
            let masked = writer.binary("andi", &value, &mask);
            return writer.convert(&masked, "i64", "index");
        }
        _ => format!("i + {offset}"),
    };
    writer.value(format!("affine.apply affine_map<(i, j) -> ({formula})>({one}, {other})"))
}

fn element(writer: &mut Writer, scope: &Scope, writes: bool) -> String {
    if scope.is_tame && (writes || writer.one_in(3)) {
        let (row, column) =
            (&scope.counters[0].0, &scope.counters[1.min(scope.counters.len() - 1)].0);
        let column =
            if scope.counters.len() == 1 { writer.constant(63, "index") } else { column.clone() };
        return format!("{}[{row}, {column}] : {GRID}", scope.grids[0]);
    }
    let grid = writer.pick(&scope.grids[usize::from(scope.is_tame)..]);
    let [row, column] = [(); 2].map(|()| subscript(writer, scope));
    format!("{grid}[{row}, {column}] : {GRID}")
}

fn term(writer: &mut Writer, scope: &mut Scope) -> String {
    let place = element(writer, scope, false);
    let mut value = writer.value(format!("memref.load {place}"));
    if !scope.values.is_empty() && writer.random.bool() {
        let (operation, other) =
            (writer.pick(&["addi", "muli", "xori", "subi"]), writer.pick(&scope.values));
        value = writer.binary(operation, &value, &other);
    }
    scope.values.push(value.clone());
    value
}

fn statement(writer: &mut Writer, scope: &mut Scope) {
    let mut value = term(writer, scope);
    match writer.random.usize(..12) {
        10 | 11 => {
            let limit = writer.constant(3, "i64");
            let low = writer.binary("andi", &value, &limit);
            let condition = writer.value(format!("arith.cmpi ne, {low}, {limit} : i64"));
            writer.open(format!("scf.if {condition}"));
            statement(writer, &mut scope.clone());
            return writer.close();
        }
        2 => {
            let variable = writer.value("memref.alloca() : memref<i64>");
            writer.line(format!("memref.store {value}, {variable}[] : memref<i64>"));
            value = writer.value(format!("memref.load {variable}[] : memref<i64>"));
        }
        3 => value = halve_until_small(writer, &value),
        4 if !scope.is_kernel && writer.one_in(4) => {
            writer.line(format!("vector.print {value} : i64"))
        }
        _ => {}
    }
    let place = element(writer, scope, true);
    if writer.random.bool() {
        let (old, operation) = (
            writer.value(format!("memref.load {place}")),
            writer.pick(&["addi", "addi", "subi", "xori"]),
        );
        value = writer.binary(operation, &old, &value);
    }
    writer.line(format!("memref.store {value}, {place}"));
}

fn halve_until_small(writer: &mut Writer, value: &str) -> String {
    let [one, mask, small] = [1, 255, 9].map(|number| writer.constant(number, "i64"));
    let first = writer.binary("andi", value, &mask);
    let [result, now, kept] = [(); 3].map(|()| writer.name());
    writer.open(format!("{result} = scf.while ({now} = {first}) : (i64) -> i64"));
    let goes_on = writer.value(format!("arith.cmpi sgt, {now}, {small} : i64"));
    writer.line(format!("scf.condition({goes_on}) {now} : i64"));
    writer.line(format!("}} do {{ ^bb0({kept}: i64):"));
    let half = writer.binary("shrui", &kept, &one);
    writer.line(format!("scf.yield {half} : i64"));
    writer.close();
    result
}

/// The bounds and the step of a loop. No counter passes 29.
fn range(writer: &mut Writer, scope: &Scope, ty: &str) -> String {
    let bound = |writer: &mut Writer, choices: &[i64]| match scope
        .counters
        .last()
        .filter(|_| writer.one_in(6))
    {
        Some((outer, _)) => writer.convert(outer, "index", ty),
        None => {
            let number = writer.pick(choices);
            writer.number_from(&scope.hidden_zero, number, ty)
        }
    };
    let (from, to) = (bound(writer, &[0, 0, 0, 1, 3]), bound(writer, &[0, 1, 4, 7, 8, 13, 16, 29]));
    let step = writer.pick(&[2, 3]);
    let step = if writer.one_in(4) {
        writer.number_from(&scope.hidden_zero, step, ty)
    } else {
        writer.constant(1, ty)
    };
    format!("{from} to {to} step {step}")
}

/// Writes `depth` loops, and returns what the outermost has made of `start`, if it carries that.
fn nest(
    writer: &mut Writer,
    scope: &Scope,
    depth: usize,
    start: Option<&str>,
    is_hinted: bool,
) -> Option<String> {
    let (mut scope, ty) = (scope.clone(), writer.pick(&["index", "index", "index", "i32"]));
    let range = range(writer, &scope, ty);
    let [result, counter, incoming] = [(); 3].map(|()| writer.name());
    writer.open(match start {
        Some(start) => format!(
            "{result} = scf.for {counter} = {range} iter_args({incoming} = {start}) -> i64 : {ty}"
        ),
        None => format!("scf.for {counter} = {range} : {ty}"),
    });
    let index = writer.convert(&counter, ty, "index");
    scope.counters.push((index, if ty == "index" { counter } else { format!("{counter} : {ty}") }));
    let mut carried = start.map(|_| incoming);

    if depth == 1 && is_hinted {
        let counters = Vec::from_iter(scope.counters.iter().map(|(_, name)| name.clone()));
        let grids = Vec::from_iter(scope.grids.iter().map(|grid| (grid.clone(), GRID.to_owned())));
        schedule(writer, &counters, &grids, !scope.is_kernel);
    }
    if depth == 1 || writer.one_in(3) {
        (0..writer.random.usize(1..=2)).for_each(|_| statement(writer, &mut scope));
    }
    if depth > 1 {
        let own = writer.one_in(3).then(|| term(writer, &mut scope));
        let is_chained = own.is_none() && carried.is_some() && writer.random.bool();
        let made = nest(
            writer,
            &scope,
            depth - 1,
            if is_chained { carried.as_deref() } else { own.as_deref() },
            is_hinted,
        );
        if is_chained {
            carried = made
        } else {
            scope.values.extend(made)
        }
        if writer.one_in(8) {
            nest(writer, &scope, 1, None, false);
        }
        if own.is_some() || writer.one_in(4) {
            statement(writer, &mut scope);
        }
    }
    if let Some(old) = carried {
        let new =
            if depth == 1 || writer.one_in(3) { accumulate(writer, &mut scope, &old) } else { old };
        writer.line(format!("scf.yield {new} : i64"));
    }
    writer.close();
    start.map(|_| result)
}

/// Mostly a reduction, and otherwise something whose order shows.
fn accumulate(writer: &mut Writer, scope: &mut Scope, old: &str) -> String {
    let (term, five) = (term(writer, scope), writer.constant(5, "i64"));
    let old = if writer.one_in(5) { writer.binary("muli", old, &five) } else { old.to_owned() };
    let operation = writer.pick(&["addi", "addi", "addi", "maxsi", "xori"]);
    let new = writer.binary(operation, &old, &term);
    if writer.one_in(6) {
        scope.values.push(new.clone());
        statement(writer, scope);
    }
    new
}

/// Writes hints for the loops of `counters`, which may pack `arrays`. Each of those comes with its type.
pub fn schedule(
    writer: &mut Writer,
    counters: &[String],
    arrays: &[(String, String)],
    may_vectorize: bool,
) {
    if writer.one_in(6) {
        return writer.line(format!("hint.loop {} [auto]", counters[0]));
    }
    let mut names = Vec::from_iter(counters.iter().map(|name| (name.clone(), false)));
    for _ in 0..writer.random.usize(..3) {
        let (position, size) = (writer.random.usize(..names.len()), writer.pick(&[1, 2, 3, 4, 8]));
        let [outer, inner] = [(); 2].map(|()| writer.name());
        writer.line(format!("{outer}, {inner} = hint.split {} by {size}", names[position].0));
        names.splice(position..=position, [(outer, false), (inner, true)]);
    }
    let mut lines = Vec::new();
    if names.len() > 1 && writer.random.bool() {
        let mut order = Vec::from_iter(names.iter().map(|(name, _)| &name[..]));
        writer.random.shuffle(&mut order);
        order.truncate(writer.random.usize(2..=order.len()));
        lines.push(format!("hint.order {}", order.join(", ")));
    }
    if let Some((name, _)) =
        Some(writer.pick(&names)).filter(|(name, _)| !name.contains(':') && writer.one_in(3))
    {
        let (array, ty) = writer.pick(arrays);
        lines.push(format!("hint.pack {array} at {name} : {ty}"));
    }
    for (position, (name, is_block)) in names.iter().enumerate() {
        let mut clauses = Vec::new();
        clauses.extend(writer.one_in(8).then_some("distribute"));
        clauses.extend(
            (position + 1 < names.len() && writer.one_in(4))
                .then(|| writer.pick(&["jam", "jam(2)", "jam(3)"])),
        );
        clauses.extend((may_vectorize && writer.one_in(4)).then(|| {
            writer.pick(&[
                "vectorize",
                "vectorize(width: 2), interleave(2)",
                "vectorize(width: 4), interleave(1)",
            ])
        }));
        clauses.extend(writer.one_in(4).then_some(if *is_block {
            "unroll(full)"
        } else {
            "unroll(2)"
        }));
        writer.keep_affordable(&mut clauses);
        if writer.one_in(5) {
            writer.random.shuffle(&mut clauses);
        }
        lines.extend(
            (!clauses.is_empty()).then(|| format!("hint.loop {name} [{}]", clauses.join(", "))),
        );
    }
    if writer.one_in(3) {
        writer.random.shuffle(&mut lines);
    }
    lines.into_iter().for_each(|line| writer.line(line));
}

fn case(writer: &mut Writer, is_kernel: bool) {
    let arrays = [(); 3].map(|()| writer.array());
    let hidden_zero = writer.hidden(0);
    let mut scope =
        Scope { is_tame: !writer.one_in(3), is_kernel, hidden_zero, ..Scope::default() };
    for array in &arrays {
        // Now and then two grids are one, and only a test at run time can tell.
        let is_twin = i64::from(writer.one_in(8));
        let hidden = writer.hidden(is_twin);
        let flag = writer.value(format!("arith.trunci {hidden} : i64 to i1"));
        let chosen = writer.value(format!("arith.select {flag}, {}, {array} : {ARRAY}", arrays[0]));
        scope.grids.push(writer.value(format!(
            "memref.expand_shape {chosen} [[0, 1]] output_shape [64, 64] : {ARRAY} into {GRID}"
        )));
    }
    let (depth, start, last) =
        (writer.pick(&[1, 2, 2, 3, 3]), writer.constant(7, "i64"), writer.constant(4095, "index"));
    let construct =
        if is_kernel { Some("oacc.serial") } else { writer.one_in(4).then_some("oacc.kernels") };
    construct.inspect(|construct| writer.open(construct));
    let start = writer.one_in(3).then_some(&start[..]);
    if let Some(result) = nest(writer, &scope, depth, start, true) {
        writer.line(format!("memref.store {result}, {}[{last}] : {ARRAY}", arrays[0]));
    }
    construct.inspect(|_| writer.close());
    arrays.iter().for_each(|array| writer.show(array));
}

/// Checks that enough hints are applied, and that the reports tell of all `kinds` of outcome.
fn check_shares(reports: &str, kinds: &[&str]) {
    let count = |status: &str| {
        reports.lines().filter(|line| line.contains(&format!(": {status}: hint."))).count()
    };
    let (applied, all) =
        (count("applied"), count("applied") + count("adjusted") + count("refused"));
    assert!(100 * applied >= APPLIED * all, "only {applied} of {all} hints are applied");
    for kind in kinds {
        assert!(reports.contains(kind), "no report says '{kind}'");
    }
}

pub fn schedules_change_no_result() {
    let kinds = [
        "blocks of",
        "reordered",
        "copied into",
        "distributed into",
        "jammed by",
        "unrolled fully",
        "vectorized with",
        "tested at run time",
        "reverse a dependence",
    ];
    check_shares(&check(3, 20, |writer| case(writer, false)), &kinds);
}

pub fn schedules_change_no_result_on_a_device(device: &str) {
    check_shares(
        &check_on(device, 1, 20, |writer| case(writer, true)),
        &["blocks of", "reordered", "jammed by"],
    );
}
