//! What the loops of a kernel do. Every operation has one right result on every device.

use super::directives::{guarded, policy, predicate};
use super::{Scope, View};
use crate::program::Writer;

const ON_INTEGERS: [&str; 9] =
    ["addi", "subi", "muli", "xori", "andi", "maxsi", "minsi", "maxui", "minui"];
const ON_FLOATS: [&str; 6] = ["addf", "addf", "subf", "mulf", "maximumf", "minimumf"];

/// An element of a view.
struct Place(View, String);

fn subscript(writer: &mut Writer, scope: &Scope) -> String {
    let [one, other] = [(); 2].map(|()| writer.pick(&scope.counters).position);
    let formulas =
        ["i", "i", "i", "i + 1", "i + 2", "1", "31 - i", "(i + j) floordiv 2", "(2 * i) mod 32"];
    match writer.pick(&formulas) {
        "i" => one,
        formula => {
            writer.value(format!("affine.apply affine_map<(i, j) -> ({formula})>({one}, {other})"))
        }
    }
}

fn anywhere(writer: &mut Writer, scope: &Scope, views: &[View]) -> Place {
    Place(writer.pick(views), [(); 2].map(|()| subscript(writer, scope)).join(", "))
}

/// An element that may be written. Mostly it is one that no other iteration of the two outer loops has.
fn output(writer: &mut Writer, scope: &Scope) -> Place {
    if !scope.is_independent && writer.one_in(3) {
        return anywhere(writer, scope, &scope.views);
    }
    let column = match scope.counters.get(1) {
        Some(counter) => counter.position.clone(),
        None => writer.constant(0, "index"),
    };
    Place(scope.views[0].clone(), format!("{}, {column}", scope.counters[0].position))
}

fn load(writer: &mut Writer, Place(View { name, ty }, at): &Place) -> String {
    if !writer.one_in(5) {
        return writer.value(format!("memref.load {name}[{at}] : {ty}"));
    }
    let policy = policy(writer, true);
    if writer.one_in(4) {
        writer.line(format!("cache.prefetch {name}[{at}] {policy} : {ty}"));
    }
    writer.value(format!("cache.load {name}[{at}] {policy} : {ty}"))
}

fn store(writer: &mut Writer, value: &str, Place(View { name, ty }, at): &Place) {
    let line = match writer.one_in(5) {
        true => format!("cache.store {value}, {name}[{at}] {} : {ty}", policy(writer, false)),
        false => format!("memref.store {value}, {name}[{at}] : {ty}"),
    };
    writer.line(line);
}

fn input(writer: &mut Writer, scope: &Scope) -> String {
    let reads_output = !scope.is_independent && writer.one_in(4);
    let place = anywhere(writer, scope, &scope.views[usize::from(!reads_output)..]);
    load(writer, &place)
}

fn combine(writer: &mut Writer, scope: &Scope, left: &str, right: &str) -> String {
    let operation = writer.pick(if scope.is_float() { &ON_FLOATS[..] } else { &ON_INTEGERS });
    writer.value(format!("arith.{operation} {left}, {right} : {}", scope.element))
}

fn compare(writer: &mut Writer, scope: &Scope, left: &str, right: &str) -> String {
    let comparisons = match scope.is_float() {
        true => ["cmpf olt", "cmpf ogt", "cmpf ule", "cmpf une"],
        false => ["cmpi slt", "cmpi sgt", "cmpi ule", "cmpi ne"],
    };
    let comparison = writer.pick(&comparisons);
    writer.value(format!("arith.{comparison}, {left}, {right} : {}", scope.element))
}

fn term(writer: &mut Writer, scope: &Scope) -> String {
    let (element, value) = (scope.element, input(writer, scope));
    let kind = writer.random.usize(..10);
    if kind < 3 {
        return value;
    }
    let other = match scope.values.is_empty() || writer.one_in(3) {
        true => input(writer, scope),
        false => writer.pick(&scope.values),
    };
    match kind {
        9 => {
            let (predicate, result) = (predicate(writer), writer.name());
            writer.both_ways(format!("{result} = feature.if {predicate} -> {element}"), |writer| {
                let value = combine(writer, scope, &value, &other);
                writer.line(format!("feature.yield {value} : {element}"));
            });
            result
        }
        8 => {
            let condition = compare(writer, scope, &value, &other);
            writer.value(format!("arith.select {condition}, {value}, {other} : {element}"))
        }
        7 => {
            let position = writer.pick(&scope.counters).position;
            let mut number = writer.convert(&position, "index", &element.replace('f', "i"));
            if scope.is_float() {
                number = writer.value(format!(
                    "arith.sitofp {number} : {} to {element}",
                    element.replace('f', "i")
                ));
            }
            combine(writer, scope, &other, &number)
        }
        _ => combine(writer, scope, &value, &other),
    }
}

/// The next of a carried value. It reads only the inputs, since its loop has no output of its own.
pub fn carry(writer: &mut Writer, scope: &Scope, old: &str) -> String {
    let term = term(writer, scope);
    if writer.one_in(5) {
        let condition = compare(writer, scope, &term, old);
        return writer
            .value(format!("arith.select {condition}, {term}, {old} : {}", scope.element));
    }
    combine(writer, scope, old, &term)
}

pub fn statement(writer: &mut Writer, scope: &mut Scope) {
    let value = term(writer, scope);
    scope.values.push(value.clone());
    if writer.one_in(5) {
        let other = input(writer, scope);
        let condition = compare(writer, scope, &value, &other);
        writer.open(format!("scf.if {condition}"));
        statement(writer, &mut scope.clone());
        return writer.close();
    }
    guarded(writer, |writer| {
        let (place, mut new) = (output(writer, scope), value.clone());
        if writer.random.bool() {
            let old = load(writer, &place);
            new = combine(writer, scope, &old, &value);
        }
        store(writer, &new, &place);
        if let Some((_, operation)) = scope.reduction {
            reduce(writer, scope, operation, value);
        }
        if scope.counts {
            let one = writer.constant(1, "i32");
            writer.value(format!(
                "memref.atomic_rmw addi {one}, %count[] : (i32, memref<i32>) -> i32"
            ));
        }
    });
}

fn reduce(writer: &mut Writer, scope: &Scope, operation: &str, mut term: String) {
    let (element, scalar) = (scope.element, scope.scalar());
    if operation == "addf" {
        // A sum of these is exact in any order, and may still be a negative zero.
        let [one, zero] =
            ["1.0", "-0.0"].map(|it| writer.value(format!("arith.constant {it} : {element}")));
        let condition = compare(writer, scope, &term, &one);
        term = writer.value(format!("arith.select {condition}, {one}, {zero} : {element}"));
    }
    let old = writer.value(format!("memref.load %total[] : {scalar}"));
    let new = writer.value(format!("arith.{operation} {old}, {term} : {element}"));
    writer.line(format!("memref.store {new}, %total[] : {scalar}"));
}
