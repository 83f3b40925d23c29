//! A section in `private`, `firstprivate` or `reduction`. The rest of its array stays shared.
//!
//! The construct gets a copy of the whole array, and an access that may lie outside the section
//! chooses between the two:
//!
//! ```text
//! reduction(+: h(0:0))          if (i in 0:0) then  copy(i) = x
//! ... h(i) = x            =>    else                h(i) = x
//! ```

use pragmata_dialects::ir::{Op, Value};
use pragmata_dialects::prelude::CmpI;
use pragmata_passes::analysis::calls::function_around;
use pragmata_passes::rewrite::builder::Builder;

use super::cell::Cell;
use super::form::Form;
use super::{designator, fir};
use crate::fortran::fir::build::FirBuilder;

/// The first and the last subscript on each axis, counted from 0.
pub struct Section<'c>(Vec<[Value<'c>; 2]>);

impl<'c> Section<'c> {
    /// The section that `entry` names, unless that is certainly all of `variable`.
    pub fn of(entry: Op<'c>, variable: Option<Value<'c>>) -> Option<Self> {
        let bounds = entry.segment(2).into_iter().filter_map(Value::definition);
        let axes = Vec::from_iter(bounds.map(|axis| [axis.operand(0), axis.operand(1)]));
        let extents = variable.and_then(|variable| fir::extents(variable, &Form::of(variable)?));
        let is_whole = |(axis, [first, last]): (usize, &[Value<'c>; 2])| {
            let count =
                last.defined_by("arith.subi").filter(|op| op.operand(1).constant() == Some(1));
            let count = count.map(|op| op.operand(0));
            first.constant() == Some(0)
                && match extents.as_ref().and_then(|extents| extents.get(axis).copied()) {
                    Some(Ok(extent)) => last.constant() == Some(extent - 1),
                    Some(Err(extent)) => count.is_some_and(|count| are_equal(count, extent)),
                    // Flang asks the descriptor where the program names no end.
                    None => count.is_some_and(|count| is_own_extent(count, entry, axis)),
                }
        };
        (!axes.iter().enumerate().all(is_whole)).then_some(Self(axes))
    }

    /// The type of a descriptor of this section of an array like `form`.
    pub fn descriptor_type(&self, form: &Form) -> String {
        let kind = if form.is_polymorphic() { "class" } else { "box" };
        format!("!fir.{kind}<!fir.array<{}{}>>", "?x".repeat(self.0.len()), form.element)
    }

    /// A descriptor of type `ty` for this section of what `whole` describes.
    pub fn narrow(&self, place: Builder<'c>, whole: Value<'c>, ty: &str) -> Value<'c> {
        let one = place.index(1);
        let triples = self.0.iter().flat_map(|ends| {
            let [first, last] = ends.map(|end| place.add(place.convert(end, one.ty()), one));
            [first, last, one]
        });
        let slice = (place.op("fir.slice").segments(&[&Vec::from_iter(triples), &[], &[]]))
            .value(place.fir_type(&format!("!fir.slice<{}>", self.0.len())));
        place.op("fir.rebox").segments(&[&[whole], &[], &[slice]]).value(place.fir_type(ty))
    }

    /// The loads and stores of `array` within `construct`, unless it has uses that cannot choose.
    pub fn accesses(&self, array: Value<'c>, construct: Op<'c>) -> Option<Vec<Op<'c>>> {
        let element = Form::of(array)?.element;
        let is_element = |access: Op<'c>, part: Value<'c>| {
            Form::of(part).is_some_and(|form| form.element == element && form.extents.is_empty())
                && designator::subscripts(Builder::before(access), part)
                    .is_some_and(|all| all.len() == self.0.len())
        };
        let mut found = Vec::new();
        for op in construct.walk().into_iter().skip(1) {
            let is_part = |each: &Value<'c>| fir::is_part_of(*each, array);
            let Some(part) = op.operands().into_iter().find(is_part) else { continue };
            match op.name() {
                "fir.load" if fir::is_descriptor(op.result(0)) => {}
                "fir.load" | "fir.store" if is_element(op, part) => found.push(op),
                "acc.private" | "acc.firstprivate" | "acc.reduction" | "fir.box_dims" => {}
                _ if op.results().first().is_some_and(|view| fir::source_of(*view).is_some()) => {}
                _ => return None,
            }
        }
        Some(found)
    }

    /// Has `access` go to the array that `original` describes where it lies outside this section.
    pub fn confine(&self, access: Op<'c>, original: Value<'c>) {
        let (place, position) = (Builder::before(access), usize::from(access.is("fir.store")));
        let address = access.operand(position);
        let subscripts = designator::subscripts(place, address).expect("it is an element");
        let tests = subscripts.iter().zip(&self.0).flat_map(|(subscript, ends)| {
            let [first, last] = ends.map(|end| place.to_wide(end));
            [(first, *subscript), (*subscript, last)]
                .map(|(left, right)| place.compare(left, CmpI::Sle, right))
        });
        let is_inside = place.all(Vec::from_iter(tests)).expect("an array has an axis");
        let types = Vec::from_iter(access.results().iter().map(|result| result.ty()));
        let branch = place.op("fir.if").operands(&[is_inside]).results(&types).regions(2).build();
        for side in 0..2 {
            let (inside, _) = place.enter(branch.region(side), &[]);
            let indices = subscripts.iter().map(|each| inside.add(*each, inside.i64(1)));
            let shared = (side == 1).then(|| {
                let groups: [&[Value]; 5] = [&[original], &[], &[], &Vec::from_iter(indices), &[]];
                inside.op("fir.array_coor").segments(&groups).value(address.ty())
            });
            let copy = inside.copy(access);
            copy.set_operand(position, shared.unwrap_or(address));
            inside.op("fir.result").operands(&copy.results()).build();
        }
        access.replace_with(&branch.results());
    }
}

fn is_own_extent<'c>(count: Value<'c>, entry: Op<'c>, axis: usize) -> bool {
    count.defined_by("fir.box_dims").is_some_and(|op| {
        count.position() == 1
            && op.operand(1).constant() == Some(axis as i64)
            && fir::is_part_of(op.operand(0), entry.operand(0))
    })
}

/// Whether `count` is the `extent` of an explicit shape, in which flang has made 0 of anything less.
fn are_equal<'c>(count: Value<'c>, extent: Value<'c>) -> bool {
    let variable = |value: Value<'c>| {
        let value = value.defined_by("arith.select").map_or(value, |clamp| clamp.operand(1));
        let load = fir::unconverted(value).defined_by("fir.load")?;
        let is_steady = !Cell::of(load.operand(0))?.may_change_in(function_around(load)?);
        (is_steady || fir::is_declared(load.operand(0), &["intent_in"])).then(|| load.operand(0))
    };
    count == extent
        || count.defined_by("arith.select").is_none()
            && variable(count).is_some_and(|one| variable(extent) == Some(one))
}
