//! Random hints on random nests with dependences and strict floating point change nothing.

use crate::compare::check;
use crate::program::{ARRAY, Writer};

/// `ivdep`, `reassociate` and `simd` are promises and leave, which these nests could not give.
const FAMILIES: [&[&str]; 7] = [
    &["distribute", "distribute(off)"],
    &["vectorize", "vectorize(width: 4)", "vectorize(width: 16, predicate)", "vectorize(off)"],
    &["interleave(1)", "interleave(2)", "interleave(4)"],
    &["jam", "jam(2)", "jam(3)", "jam(off)"],
    &["unroll", "unroll(2)", "unroll(5)", "unroll(full)", "unroll(off)"],
    &["pipeline(interval: 2)", "pipeline(off)"],
    &["licm(off)"],
];

pub fn hints(writer: &mut Writer) -> String {
    let mut clauses = Vec::new();
    for family in FAMILIES {
        if writer.one_in(3) {
            clauses.push(writer.pick(family));
        }
    }
    writer.keep_affordable(&mut clauses);
    if writer.one_in(4) {
        writer.random.shuffle(&mut clauses);
    }
    clauses.join(", ")
}

/// The element of a 64 by 64 array that is near the counters.
fn near(writer: &mut Writer, counters: &[String]) -> String {
    let offset = 64 * writer.random.i64(0..3) + writer.random.i64(0..3);
    let (row, column) = (&counters[0], &counters[counters.len() - 1]);
    writer.value(format!(
        "affine.apply affine_map<(i, j) -> (64 * i + j + {offset})>({row}, {column})"
    ))
}

fn case(writer: &mut Writer) {
    let arrays = [writer.array(), writer.array()];
    let mut sum = writer.value("arith.constant 0.1 : f32");
    let carries = writer.random.bool();
    let trips = Vec::from_iter((0..writer.random.usize(1..=2)).map(|_| {
        let trips = writer.pick(&[0, 1, 4, 7, 16, 33]);
        writer.number(trips, "index")
    }));

    let (mut counters, mut results) = (Vec::new(), Vec::new());
    for trips in &trips {
        let [result, counter, incoming] = [(); 3].map(|()| writer.name());
        writer.open(format!(
            "{result} = affine.for {counter} = 0 to {trips} iter_args({incoming} = {sum}) -> f32"
        ));
        sum = incoming;
        counters.push(counter);
        results.push(result);
    }
    for counter in &counters {
        let hints = hints(writer);
        writer.line(format!("hint.loop {counter} [{hints}]"));
    }
    for _ in 0..writer.random.usize(1..=2) {
        let [from, to] = [(); 2].map(|()| (writer.pick(&arrays), near(writer, &counters)));
        let loaded = writer.value(format!("memref.load {}[{}] : {ARRAY}", from.0, from.1));
        let three = writer.constant(3, "i64");
        let stored = writer.binary("addi", &loaded, &three);
        writer.line(format!("memref.store {stored}, {}[{}] : {ARRAY}", to.0, to.1));
        if carries {
            let term = writer.value(format!("arith.sitofp {loaded} : i64 to f32"));
            sum = writer.value(format!("arith.addf {sum}, {term} : f32"));
        }
    }
    while let Some(result) = results.pop() {
        writer.line(format!("affine.yield {sum} : f32"));
        writer.close();
        sum = result;
    }
    let bits = writer.value(format!("arith.bitcast {sum} : f32 to i32"));
    writer.line(format!("vector.print {bits} : i32"));
    arrays.iter().for_each(|array| writer.show(array));
}

pub fn no_hint_changes_a_result() {
    let reports = check(4, 25, case);
    for done in ["vectorized with", "unrolled by", "unrolled fully", "it would reorder"] {
        assert!(reports.contains(done), "no report says '{done}'");
    }
}
