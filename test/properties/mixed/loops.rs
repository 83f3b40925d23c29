//! A kernel's constructs and loops, whose bounds may be empty, or at the ends of their types.

use super::directives::{compute_clauses, guarded, loop_clauses};
use super::statements::{carry, statement};
use super::{SIDE, Scope};
use crate::hints::hints;
use crate::program::{Writer, greatest};
use crate::schedules::schedule;

/// Subscripts add up to 2 to a position.
const MOST_TRIPS: i64 = SIDE - 3;

#[derive(Clone)]
pub struct Counter {
    /// As a hint names it.
    name: String,
    /// An index below [`MOST_TRIPS`] that differs from one iteration to the next.
    pub position: String,
}

struct Bounds {
    ty: &'static str,
    from: String,
    to: String,
    step: String,
    /// Whether the counter is small enough to be its own position.
    is_small: bool,
}

fn bounds(writer: &mut Writer, scope: &Scope) -> Bounds {
    let ty = writer.pick(&["index", "index", "index", "index", "i32", "i64", "i16", "i8"]);
    let (trips, limit) = (writer.pick(&[2, 1, 4, 7, 8, 13, 16, 17, 26, MOST_TRIPS]), greatest(ty));
    let (from, step) = (writer.pick(&[0, 0, 0, 1, 3]), writer.pick(&[1, 1, 1, 1, 2, 3]));
    let (kind, stride) = (writer.random.usize(..20), limit / MOST_TRIPS * 2);
    let numbers = match kind {
        19 => {
            writer.pick(&[[0, 0], [5, 3], [limit, !limit], [1, !limit], [limit, limit]]).map(Some)
        }
        18 => [Some(limit - trips * step), Some(limit - step + 1)],
        17 => [Some(!limit), Some(!limit + trips * step)],
        16 => [Some(!limit), Some(trips.wrapping_mul(stride).wrapping_add(!limit))],
        15 => [Some(-9), Some(trips * step - 9)],
        14 => [Some(from), None],
        13 => [None, Some(trips)],
        _ => [Some(from), Some(trips)],
    };
    let step = if kind == 16 { stride } else { step };
    // A missing bound is an outer loop's position, which makes a triangle.
    let [from, to] = numbers.map(|number| match (number, scope.counters.last()) {
        (None, Some(outer)) => writer.convert(&outer.position, "index", ty),
        _ => writer.number_from("%zero", number.unwrap_or(2), ty),
    });
    let step =
        if step == 1 { writer.constant(1, ty) } else { writer.number_from("%zero", step, ty) };
    Bounds { ty, from, to, step, is_small: kind < 15 }
}

/// Opens a loop, which has the `iter_args` of `carry`, if any. Returns its counter.
fn open(writer: &mut Writer, bounds: &Bounds, result: &str, carry: &str) -> String {
    let (counter, Bounds { ty, from, to, step, .. }) = (writer.name(), bounds);
    writer.open(format!("{result}scf.for {counter} = {from} to {to} step {step}{carry} : {ty}"));
    counter
}

fn counter(writer: &mut Writer, name: &str, bounds: &Bounds) -> Counter {
    let (Bounds { ty, from, step, .. }, mut position) = (bounds, name.to_owned());
    if !bounds.is_small {
        let distance = writer.value(format!("arith.subi {name}, {from} : {ty}"));
        position = writer.value(format!("arith.divui {distance}, {step} : {ty}"));
    }
    let name = if *ty == "index" { name.to_owned() } else { format!("{name} : {ty}") };
    Counter { name, position: writer.convert(&position, ty, "index") }
}

/// How a nest is hinted: loop by loop, or as a whole.
#[derive(Clone, Copy, PartialEq)]
enum Hinting {
    Not,
    EachLoop,
    Schedule,
}

pub fn kernel(writer: &mut Writer, mut scope: Scope) {
    let depth = writer.pick(&[1, 2, 2, 2, 3]);
    let hinting = writer.pick(&[Hinting::Not, Hinting::EachLoop, Hinting::Schedule]);
    let kind = writer.pick(&[
        "", "serial", "kernels", "kernels", "parallel", "parallel", "parallel", "parallel",
    ]);
    guarded(writer, |writer| {
        if kind.is_empty() {
            return nest(writer, scope, depth, hinting);
        }
        let clauses = compute_clauses(writer, &scope, kind).join(", ");
        writer.open(format!("oacc.{kind} [{clauses}]"));
        if kind == "parallel" || writer.random.bool() {
            scope.levels = Some(&["gang", "worker", "vector"]);
        }
        guarded(writer, |writer| nest(writer, scope, depth, hinting));
        writer.close();
    });
}

/// Writes the last `depth` loops of a nest.
fn nest(writer: &mut Writer, mut scope: Scope, depth: usize, hinting: Hinting) {
    let is_directed = scope.levels.is_some() && (scope.counters.is_empty() || !writer.one_in(3));
    let loops = if is_directed { writer.random.usize(1..=depth) } else { 1 };
    let all_bounds = Vec::from_iter((0..loops).map(|_| bounds(writer, &scope)));
    if is_directed {
        let clauses = loop_clauses(writer, &mut scope, loops).join(", ");
        writer.open(format!("oacc.loop [{clauses}]"));
    }
    let names = Vec::from_iter(all_bounds.iter().map(|bounds| open(writer, bounds, "", "")));
    for (name, bounds) in names.iter().zip(&all_bounds) {
        let counter = counter(writer, name, bounds);
        let is_promised =
            scope.is_independent && scope.counters.len() < 2 && scope.reduction.is_none();
        if hinting == Hinting::EachLoop {
            let clauses = [
                hints(writer),
                if is_promised && writer.one_in(3) { "ivdep" } else { "" }.to_owned(),
            ];
            writer.line(format!(
                "hint.loop {} [{}]",
                counter.name,
                clauses.join(", ").trim_matches([',', ' '])
            ));
        }
        scope.counters.push(counter);
    }

    if depth == loops && hinting == Hinting::Schedule {
        let counters = Vec::from_iter(scope.counters.iter().map(|counter| counter.name.clone()));
        schedule(writer, &counters, &scope.views.clone().map(|view| (view.name, view.ty)), true);
    }
    if writer.one_in(5) {
        sum(writer, &mut scope);
    }
    if depth == loops || writer.one_in(4) {
        (0..writer.random.usize(1..=2)).for_each(|_| statement(writer, &mut scope));
    }
    if depth > loops {
        let inner = |writer: &mut Writer| nest(writer, scope.clone(), depth - loops, hinting);
        // A schedule in both branches would name the outer loops twice.
        if hinting == Hinting::Schedule {
            inner(writer)
        } else {
            guarded(writer, inner)
        }
        if writer.one_in(5) {
            statement(writer, &mut scope);
        }
    }
    (0..loops + usize::from(is_directed)).for_each(|_| writer.close());
}

/// A loop that only reads, and hands on what it makes of that.
fn sum(writer: &mut Writer, scope: &mut Scope) {
    let (bounds, element) = (bounds(writer, scope), scope.element);
    let start = writer.pick(if scope.is_float() { &["0.0", "-0.0"] } else { &["0", "-1"] });
    let start = writer.value(format!("arith.constant {start} : {element}"));
    let (result, incoming) = (writer.name(), writer.name());
    let arguments = format!(" iter_args({incoming} = {start}) -> ({element})");
    let name = open(writer, &bounds, &format!("{result} = "), &arguments);
    let mut inner = scope.clone();
    inner.counters.insert(0, counter(writer, &name, &bounds));
    if writer.random.bool() {
        let hints = hints(writer);
        writer.line(format!("hint.loop [{hints}]"));
    }
    let next = carry(writer, &inner, &incoming);
    writer.line(format!("scf.yield {next} : {element}"));
    writer.close();
    scope.values.push(result);
}
