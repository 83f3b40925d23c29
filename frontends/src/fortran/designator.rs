//! Notes which variable, component and element each access is of, as in `grid%cells(i, j)%mass`.
//!
//! Fortran lets two names mean one object only through pointers, targets and EQUIVALENCE. So these
//! tell the dependence analysis more than any address could.

use std::collections::HashMap;

use melior::ir::Attribute;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, Value};
use pragmata_passes::analysis::designator::{ALIASED, PATH, VAGUE};
use pragmata_passes::rewrite::builder::Builder;

use super::descriptors::{self, lower_bounds};
use super::fir;
use super::form::{Form, Holder};
use super::note::{self, Note};
use crate::fortran::fir::build::FirBuilder;

/// The last parts of a path for the descriptor of an allocatable or a pointer, and for its data.
const DESCRIPTOR: i64 = -1;
const DATA: i64 = -2;

/// What is known of an address or a descriptor.
#[derive(Clone)]
struct Designator<'c> {
    /// The storage that owns it, unless a pointer leads to it.
    owner: Option<Value<'c>>,
    /// The variable, and then each component.
    path: Vec<i64>,
    /// From 0, for each array on the path.
    subscripts: Vec<Value<'c>>,
    /// How many of those belong to the last array.
    rank: usize,
    /// The section of the array that it is: for each axis a first subscript and, unless the axis is
    /// dropped, a step.
    section: Option<Vec<(Value<'c>, Option<Value<'c>>)>>,
    /// Whether it may reach anywhere within what the path and the subscripts name.
    is_vague: bool,
    is_aliased: bool,
}

#[derive(Default)]
struct Reader<'c> {
    second_names: HashMap<Value<'c>, bool>,
    /// The number of each variable, by its unique name if it has one.
    numbers: HashMap<Result<&'c str, Value<'c>>, i64>,
    /// Whether every pointer keeps its target throughout the construct.
    has_steady_pointers: bool,
}

pub fn note_accesses(scope: Op<'_>) {
    let has_steady_pointers = descriptors::are_steady(scope);
    let mut reader = Reader { has_steady_pointers, ..Reader::default() };
    for op in scope.walk() {
        let addresses = match op.name() {
            "fir.load" => vec![op.operand(0)],
            "fir.store" => vec![op.operand(1)],
            "fir.copy" | "fir.call" => op.operands(),
            _ => continue,
        };
        let is_reference = |each: &Value| {
            fir::is_address(*each) && Form::of(*each).is_some() && !fir::is_descriptor(*each)
        };
        for address in addresses.into_iter().filter(is_reference) {
            reader.note(op, address);
        }
    }
}

/// The subscripts of the element at `address`, counted from 0 and computed at `place`.
pub fn subscripts<'c>(place: Builder<'c>, address: Value<'c>) -> Option<Vec<Value<'c>>> {
    let mut reader = Reader { has_steady_pointers: true, ..Reader::default() };
    reader.read(place, address).filter(|found| !found.is_vague).map(|found| found.subscripts)
}

impl<'c> Reader<'c> {
    fn note(&mut self, access: Op<'c>, address: Value<'c>) {
        let (place, context) = (Builder::before(access), access.context());
        let Some(mut found) = self.read(place, address) else { return };
        // A procedure may go on from the element that it is given.
        if access.is("fir.call") {
            found.subscripts.clear();
            found.path.truncate(1);
        } else if !found.is_vague && Form::of(address).is_some_and(|form| form.holder.is_some()) {
            found.path.push(DESCRIPTOR);
        }
        let operands = [address, found.owner.unwrap_or(address)].map(|each| place.to_pointer(each));
        let path = context.array(found.path.iter().map(|part| context.integer(*part)));
        let note = Note::Element.write(place, &[&operands, &found.subscripts[..]].concat());
        let note = note.attribute(PATH, path).build();
        for (flag, _) in [(ALIASED, found.is_aliased), (VAGUE, found.is_vague)]
            .iter()
            .filter(|(_, is_set)| *is_set)
        {
            note.set_attribute(flag, Attribute::unit(context));
        }
    }

    fn variable(&mut self, root: Value<'c>) -> Designator<'c> {
        let next = self.numbers.len() as i64;
        let name = root.definition().and_then(|op| op.attribute("uniq_name")?.as_str());
        let key = name.filter(|name| name.starts_with("_Q")).ok_or(root);
        Designator {
            owner: Form::of(root).map(|_| root),
            path: vec![*self.numbers.entry(key).or_insert(next)],
            subscripts: Vec::new(),
            rank: 0,
            section: None,
            is_vague: false,
            // The variables of an EQUIVALENCE are declared as pointers.
            is_aliased: fir::is_declared(root, &["target", "cray_pointee"])
                || *self.second_names.entry(root).or_insert_with(|| fir::has_second_name(root))
                || root.defined_by("fir.declare").is_some()
                    && root.ty().to_string().starts_with("!fir.ptr"),
        }
    }

    /// Builds at `place` what the subscripts need.
    fn read(&mut self, place: Builder<'c>, value: Value<'c>) -> Option<Designator<'c>> {
        if note::note_of(value).is_some() {
            // LLVM is to keep a scalar in a register, and the analysis knows it by its address.
            let is_scalar = Form::of(value)?.is_scalar(place.context());
            return (!is_scalar).then(|| self.variable(value));
        }
        let op = value.definition()?;
        if op.is("fir.declare") {
            // An associate name stands for another variable.
            return Some(self.read(place, op.operand(0)).unwrap_or_else(|| self.variable(value)));
        }
        let source = fir::source_of(value).or(op.is("fir.load").then(|| op.operand(0)))?;
        let mut found = self.read(place, source)?;
        if matches!(op.name(), "fir.load" | "fir.coordinate_of") {
            found.rank = 0;
        }
        match op.name() {
            "fir.load" => {
                let holder = Form::of(value).filter(|_| fir::is_descriptor(value))?.holder?;
                found.path.extend((!found.is_vague).then_some(DATA));
                if holder == Holder::Pointer {
                    found.is_vague |= !self.has_steady_pointers || !found.subscripts.is_empty();
                    (found.owner, found.is_aliased) = (None, true);
                    found.subscripts.clear();
                }
            }
            _ if found.is_vague => {}
            "fir.array_coor" => found.index(place, op),
            "fir.embox" | "fir.rebox" => found.slice(place, op),
            "fir.coordinate_of" => {
                let fields = op.attribute("field_indices").and_then(|all| all.as_integers());
                match fields.filter(|_| op.operands().len() == 1) {
                    Some(fields) => found.path.extend(fields),
                    None => found.is_vague = true,
                }
            }
            "fir.box_addr" => {}
            _ => found.convert(place, Form::of(source).zip(Form::of(value))),
        }
        Some(found)
    }
}

fn offset<'c>(place: Builder<'c>, subscript: Value<'c>, lower: Value<'c>) -> Value<'c> {
    place.subtract(place.to_wide(subscript), lower)
}

impl<'c> Designator<'c> {
    fn convert(&mut self, place: Builder<'c>, forms: Option<(Form, Form)>) {
        let ranks = forms.filter(|(from, to)| from.element == to.element);
        match ranks.map(|(from, to)| (from.extents.len(), to.extents.len())) {
            Some((from, to)) if from == to => {}
            // A contiguous section is known by its first element.
            Some((0, kept)) if kept <= self.rank => {
                let first = self.subscripts.split_off(self.subscripts.len() - self.rank);
                let axis = |(axis, first)| (first, (axis < kept).then(|| place.i64(1)));
                self.section = Some(first.into_iter().enumerate().map(axis).collect());
            }
            _ => {
                self.subscripts.truncate(self.subscripts.len() - self.rank);
                self.is_vague = true;
            }
        }
        self.rank = 0;
    }

    /// Follows an `embox` or a `rebox`.
    fn slice(&mut self, place: Builder<'c>, op: Op<'c>) {
        let [from, to] =
            [op.operand(0), op.result(0)].map(|each| Form::of(each).map(|form| form.extents.len()));
        let Some(slice) = op.segment(2).first().and_then(|slice| slice.definition()) else {
            self.is_vague = from != to;
            return;
        };
        let triples = slice.segment(0);
        self.is_vague = self.section.is_some() || triples.len() != slice.operands().len();
        let axis = |(triple, lower): (&[Value<'c>], Value<'c>)| {
            let is_kept = triple[1].defined_by("fir.undefined").is_none();
            (offset(place, triple[0], lower), is_kept.then(|| place.to_wide(triple[2])))
        };
        let bounds = lower_bounds(place, op, triples.len() / 3);
        self.section = Some(triples.chunks(3).zip(bounds).map(axis).collect());
    }

    /// Follows an `array_coor`.
    fn index(&mut self, place: Builder<'c>, op: Op<'c>) {
        let indices = op.segment(3);
        let bounds = lower_bounds(place, op, indices.len());
        let offsets = indices.iter().zip(bounds).map(|(index, lower)| offset(place, *index, lower));
        let mut offsets = Vec::from_iter(offsets).into_iter();
        let is_sliced = !op.segment(2).is_empty();
        if is_sliced {
            self.slice(place, op);
        }
        let before = self.subscripts.len();
        match self.section.take() {
            _ if self.is_vague => {}
            None => self.subscripts.extend(offsets),
            Some(section) => {
                for (first, step) in section {
                    // With a slice of its own, it has an index for a dropped axis too.
                    let own = (step.is_some() || is_sliced).then(|| offsets.next()).flatten();
                    self.subscripts.push(match (own, step) {
                        (Some(own), Some(step)) => place.add(first, place.multiply(own, step)),
                        _ => own.unwrap_or(first),
                    });
                }
            }
        }
        self.rank = self.subscripts.len() - before;
    }
}
