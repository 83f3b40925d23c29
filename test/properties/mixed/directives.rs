//! Random clauses, guards and cache policies that keep to the rules.

use super::Scope;
use crate::nests::OPERATORS;
use crate::program::Writer;

/// Some hold here and some do not, some only on a device, and some are for other targets.
const QUESTIONS: [&str; 9] = [
    r#"supports "avx2""#,
    r#"supports "avx512f""#,
    r#"supports "x86-64-v3""#,
    r#"supports "xop""#,
    r#"supports "sve""#,
    r#"supports "fp64""#,
    r#"processor_is "znver4""#,
    r#"processor_is "gfx942""#,
    r#"invocable "llvm.x86.bmi.pdep.32""#,
];

pub fn predicate(writer: &mut Writer) -> String {
    let operation = match writer.random.usize(..8) {
        7 => format!("not {}", predicate(writer)),
        6 => {
            format!("{} {}, {}", writer.pick(&["all", "any"]), predicate(writer), predicate(writer))
        }
        _ => writer.pick(&QUESTIONS).to_owned(),
    };
    writer.value(format!("feature.{operation}"))
}

/// Writes `body`, now and then in both branches of a guard.
pub fn guarded(writer: &mut Writer, body: impl FnOnce(&mut Writer)) {
    if writer.one_in(8) {
        let predicate = predicate(writer);
        writer.both_ways(format!("feature.if {predicate}"), body);
    } else {
        body(writer);
    }
}

/// None is a promise, which these programs could not keep.
pub fn policy(writer: &mut Writer, is_load: bool) -> String {
    let policies: &[_] = if is_load {
        &["cached", "uncached", "streaming"]
    } else {
        &["write_back", "uncached", "streaming", "write_through"]
    };
    let levels = writer.random.usize(1..=2);
    let clauses = (0..levels).map(|level| format!("level({level}, {})", writer.pick(policies)));
    format!("[{}]", Vec::from_iter(clauses).join(", "))
}

pub fn operator(writer: &mut Writer, element: &str) -> (&'static str, &'static str) {
    match element.starts_with('f') {
        true => writer.pick(&[("add", "addf"), ("max", "maximumf"), ("min", "minimumf")]),
        false => writer.pick(&OPERATORS),
    }
}

fn reduction(scope: &Scope) -> Option<String> {
    scope
        .reduction
        .map(|(operator, _)| format!("reduction({operator}: %total : {})", scope.scalar()))
}

pub fn compute_clauses(writer: &mut Writer, scope: &Scope, kind: &str) -> Vec<String> {
    let mut clauses = Vec::new();
    let all_sizes =
        [("num_gangs", [1, 3, 40]), ("num_workers", [1, 2, 4]), ("vector_length", [4, 6, 32])];
    for (name, sizes) in all_sizes {
        if kind != "serial" && writer.one_in(4) {
            clauses.push(format!("{name}({})", writer.pick(&sizes)));
        }
    }
    if writer.one_in(12) {
        let flag = writer.random.i64(0..2);
        clauses.push(format!("if({} : i32)", writer.number_from("%zero", flag, "i32")));
    }
    if scope.is_independent && writer.one_in(3) {
        // The inputs may overlap, so one alone would leave the other partly present.
        let [out, a, b] = scope.views.each_ref().map(|it| format!("{} : {}", it.name, it.ty));
        clauses.push(format!("copy({out}), copyin({a}), copyin({b})"));
    }
    clauses
}

/// For a directive on the next `loops` loops. Takes from `scope` the levels that it passes.
pub fn loop_clauses(writer: &mut Writer, scope: &mut Scope, loops: usize) -> Vec<String> {
    let (mut clauses, levels) = (Vec::new(), scope.levels.unwrap_or_default());
    // The outermost loop must be shared out, or else every gang would run all of it.
    let least = usize::from(levels.first() == Some(&"gang"));
    let (passed, left) = levels.split_at(writer.random.usize(least..=levels.len()));
    let mut named =
        Vec::from_iter(passed.iter().copied().filter(|it| *it == "gang" || !writer.one_in(4)));
    writer.keep_affordable(&mut named);
    for level in named {
        clauses.push(
            if level == "gang" && writer.one_in(3) { "gang(static: 3)" } else { level }.to_owned(),
        );
    }
    // The third loop comes back to the same element of the output.
    let is_promised = scope.is_independent && scope.counters.len() + loops <= 2;
    clauses.push(if is_promised && !writer.one_in(4) { "independent" } else { "auto" }.to_owned());
    if writer.one_in(4) {
        let sizes = Vec::from_iter((0..loops).map(|_| writer.pick(&["2", "3", "8", "*"])));
        clauses.push(format!("tile({})", sizes.join(", ")));
    } else if loops > 1 {
        clauses.push(format!("collapse({loops})"));
    }
    clauses.extend(reduction(scope));
    scope.levels = Some(left);
    clauses
}
