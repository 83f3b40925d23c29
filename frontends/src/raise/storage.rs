//! Variables in memory: those that a unit declares, and those of which a directive makes copies.
//!
//! Each becomes one memref, through which all of its accesses go that have its element type. Sealing
//! and the checks of data flow know a variable by that memref.

use std::collections::HashMap;

use melior::ir::r#type::MemRefType;
use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::alias::uses_through_views;
use pragmata_passes::directives::oacc::marks::STRAY;
use pragmata_passes::rewrite::builder::{Builder, LoopNestBuilder};
use pragmata_passes::rewrite::descriptor::{address, view};
use pragmata_passes::support::layout::byte_size;
use serde::Deserialize;

use super::accesses::Access;
use super::marker::{Kind, Marker};
use super::polynomial::{Emitter, Expander, Extension, base_of, widen};
use super::views::extreme;

/// What the variables of each directive add to it, by the marker that begins its region.
pub type Copies<'c> = HashMap<Op<'c>, Additions<'c>>;

#[derive(Clone, Default)]
pub struct Additions<'c> {
    /// `private`, `firstprivate` and `reduction`.
    pub clauses: Vec<Clause<'c>>,
    /// Whether some accesses may be outside the section that a clause names.
    pub is_partial: bool,
    /// Why it must run on one thread.
    pub in_order: Option<String>,
    /// How its iterations would conflict, if it promises that they do not.
    pub race: Option<String>,
}

/// What a `Copy` marker holds.
#[derive(Deserialize)]
struct Copy {
    name: String,
    clause: String,
    operator: Option<String>,
    /// The type of its elements, and their size.
    element: String,
    size: i64,
    /// Whether the array may have other elements, which stay shared.
    is_section: bool,
    /// Whether code that is not raised may use those.
    #[serde(default)]
    callees_may_stray: bool,
}

/// The memref that holds the elements at a pointer from `first` on.
#[derive(Clone, Copy)]
struct Variable<'c> {
    memref: Value<'c>,
    first: Value<'c>,
    count: Value<'c>,
}

pub fn allocate(unit: Op<'_>) -> Copies<'_> {
    Marker::find_all(unit, Kind::Share).into_iter().for_each(|marker| marker.op.erase());
    let (mut variables, mut order) = (HashMap::new(), Vec::new());
    for alloca in unit.all::<llvm::AllocaOp>() {
        if let Some(variable) = declare(alloca) {
            variables.insert(alloca.result(0), variable);
            order.push(alloca.result(0));
        }
    }
    let mut copies = Copies::new();
    for marker in Marker::find_all(unit, Kind::Copy) {
        let Some(begin) = marker.begin() else {
            marker.op.replace_with(&marker.op.operands()[..1]);
            continue;
        };
        let (fields, pointer) = (marker.fields::<Copy>(), marker.op.result(0));
        let variable = original(marker, begin.op, &fields, &mut variables);
        if fields.callees_may_stray && is_passed_on(pointer) {
            let (name, construct) = (&fields.name, Marker::construct_around(begin.op));
            let why = format!(
                "no copy can be made of '{name}': elements outside that section may be used too"
            );
            copies.entry(construct.unwrap_or(begin).op).or_default().in_order = Some(why);
            if construct.is_some() && fields.operator.is_none() {
                preserve(variable, begin);
            }
            marker.op.replace_with(&marker.op.operands()[..1]);
            continue;
        }
        variables.insert(pointer, variable);
        order.push(pointer);
        let intern = |text: &str| unit.context().string(text).as_str().unwrap_or_default();
        let clause = Clause::new(intern(&fields.clause))
            .with(fields.operator.as_deref().map(intern), Term::Value(variable.memref));
        let clauses = &mut copies.entry(begin.op).or_default().clauses;
        // A loop with two versions has two markers.
        clauses.extend(Some(clause).filter(|clause| !clauses.contains(clause)));
    }
    for pointer in order.into_iter().rev() {
        let marker = pointer.definition().and_then(Marker::of);
        let section = marker.filter(|it| it.fields::<Copy>().is_section).and_then(Marker::begin);
        let is_partial = variables[&pointer].replace(pointer, section.map(|begin| begin.op));
        section.inspect(|begin| copies.entry(begin.op).or_default().is_partial |= is_partial);
    }
    copies
}

fn is_passed_on(pointer: Value<'_>) -> bool {
    uses_through_views(pointer).into_iter().any(|Use { user, index }| {
        Marker::of(user).is_none()
            && Access::of(user).is_none_or(|it| it.address != user.operand(index))
    })
}

/// Gives a variable its old elements back at the end of the region from `begin` on.
fn preserve<'c>(Variable { memref, count, .. }: Variable<'c>, begin: Marker<'c>) {
    let Some(end) = begin.region().last().and_then(|last| last.next()) else { return };
    let (b, ty) = (Builder::before(begin.op), memref.ty());
    let is_dynamic = ty.shape().is_some_and(|shape| shape.contains(&None));
    let sizes = Vec::from_iter(is_dynamic.then(|| b.binary(arith::MaxSIOp, count, b.index(0))));
    let saved = b.op(memref::AllocOp::with(&sizes, &[])).value(ty);
    b.op(memref::CopyOp::with(memref, saved)).build();
    let b = if Marker::of(end).is_some() { Builder::after(end) } else { Builder::before(end) };
    b.op(memref::CopyOp::with(saved, memref)).build();
    b.op(memref::DeallocOp::with(saved)).build();
}

/// The memref for a variable that has one type of element.
fn declare(alloca: llvm::AllocaOp<'_>) -> Option<Variable<'_>> {
    let bytes = byte_size(alloca.attribute("elem_type")?.as_type()?)?;
    let element = element_of(alloca.result(0), bytes)
        .filter(|_| alloca.array_size().constant() == Some(1))?;
    let (b, count) = (Builder::before(*alloca), bytes / byte_size(element)?);
    let shape = if count == 1 { vec![] } else { vec![count] };
    let memref = (b.op(memref::AllocaOp::with(&[], &[])).attributes_from(*alloca, &["alignment"]))
        .value(MemRefType::new(element, &shape, None, None).into());
    Some(Variable { memref, first: b.index(0), count: b.index(count) })
}

/// Whether `op` fills the `bytes` at `pointer` with zeros.
fn clears<'c>(op: Op<'c>, pointer: Value<'c>, bytes: i64) -> bool {
    op.dyn_cast::<llvm::MemsetOp>().is_some_and(|fill| {
        (fill.dst(), fill.val().constant(), fill.len().constant())
            == (pointer, Some(0), Some(bytes))
    })
}

/// The type that all uses of the `bytes` at `pointer` access, if they only access it.
fn element_of<'c>(pointer: Value<'c>, bytes: i64) -> Option<Type<'c>> {
    let mut types = Vec::new();
    for Use { user, index } in uses_through_views(pointer) {
        match Marker::of(user).filter(|marker| marker.kind == Kind::Copy) {
            Some(marker) => {
                types.push(Type::parse(pointer.context(), &marker.fields::<Copy>().element)?)
            }
            None if clears(user, pointer, bytes) => {}
            None => {
                types.push(Access::of(user).filter(|it| it.address == user.operand(index))?.element)
            }
        }
    }
    let element = *types.first()?;
    (types.iter().all(|ty| *ty == element)
        && !element.is_vector()
        && bytes % byte_size(element)? == 0)
        .then_some(element)
}

/// The variable that a `Copy` marker names, as a memref that is defined ahead of `begin`.
fn original<'c>(
    marker: Marker<'c>,
    begin: Op<'c>,
    fields: &Copy,
    variables: &mut HashMap<Value<'c>, Variable<'c>>,
) -> Variable<'c> {
    let context = begin.context();
    let [pointer, first, count] = marker.op.operands()[..] else { unreachable!("it has three") };
    let [first, count] = [first, count].map(|it| widen(it, Extension::Sign));
    let element = Type::parse(context, &fields.element).expect("the plugin writes MLIR's types");
    let are_same = |a: Value<'c>, b: Value<'c>| {
        a == b || a.constant().is_some_and(|it| Some(it) == b.constant())
    };
    if let Some(known) = variables.get(&pointer).filter(|known| {
        known.memref.ty().element_or_self() == element
            && are_same(known.first, first)
            && are_same(known.count, count)
    }) {
        return *known;
    }
    let location = Location::name(context, &fields.name, begin.location());
    if (first.constant(), count.constant()) != (Some(0), Some(1)) {
        let b = Builder::before(begin).located(location);
        let start = b.offset_by(pointer, b.multiply(first, b.index(fields.size)));
        let size = b.binary(arith::MaxSIOp, count, b.index(0));
        let size = if count.constant() > Some(0) { count } else { size };
        return Variable { memref: view(b, start, element, &[size], &[b.index(1)]), first, count };
    }
    // The checks must see what else the unit does with a scalar.
    let b = pointer.definition().map_or(Builder::before(begin).function_entry(), Builder::after);
    let is_entry = pointer.definition().is_some() || pointer.block().owner().is(func::FuncOp);
    let b =
        if is_entry { b } else { Builder::at_start(pointer.block(), location) }.located(location);
    let variable = Variable { memref: view(b, pointer, element, &[], &[]), first, count };
    if let std::collections::hash_map::Entry::Vacant(entry) = variables.entry(pointer) {
        let accesses = Vec::from_iter(pointer.users().filter_map(Access::of));
        let own = accesses.into_iter().filter(|it| it.address == pointer && it.element == element);
        own.for_each(|access| access.redirect(variable.memref, &[]));
        entry.insert(variable);
    }
    variable
}

impl<'c> Variable<'c> {
    /// Whether `access`, which stands in the region from `begin` on, is certainly to one of its elements.
    fn holds(self, access: Access<'c>, begin: Op<'c>) -> bool {
        let mut around = [access.op].into_iter().chain(access.op.ancestors());
        let Some(scope) = around.find(|op| op.block() == begin.block()) else { return false };
        let mut expander = Expander::new(scope);
        let [first, count] =
            [self.first, self.count].map(|it| expander.expand(it, Extension::Sign));
        let index = expander.offset(access.address).divide(access.bytes()).0.plus(-1, &first);
        let least = extreme(&mut expander, &index, false).and_then(|it| it.as_constant());
        let room =
            extreme(&mut expander, &index, true).and_then(|it| count.plus(-1, &it).as_constant());
        least >= Some(0) && room > Some(0)
    }

    /// Makes `access` go to `elsewhere` unless `index` is that of one of its elements.
    fn guard(self, access: Access<'c>, index: Value<'c>, elsewhere: Value<'c>) {
        let (op, b) = (access.op, Builder::before(access.op));
        let is_within = b.compare(index, CmpI::Ult, self.count);
        let expected = llvm::ExpectOp::with(is_within, b.integer(is_within.ty(), 1));
        let is_within = b.op(expected).value(is_within.ty());
        let (branch, [yes, no]) = b.branch(is_within, &types_of(&op.results()));
        op.replace_uses(&branch.results());
        let shared = no.copy(op);
        // Otherwise LLVM merges the two accesses, and the usual one pays for choosing an address.
        shared.set_attribute("volatile_", Attribute::unit(b.context()));
        shared.set_attribute(STRAY, Attribute::unit(b.context()));
        access.address.replace_within(branch, elsewhere);
        no.scf_yield(&shared.results());
        yes.move_here(op);
        yes.scf_yield(&op.results());
    }

    /// Removes the allocation or the marker that makes `pointer`. For a section, `begin` starts its
    /// region. Returns whether an access may be outside it.
    fn replace(self, pointer: Value<'c>, begin: Option<Op<'c>>) -> bool {
        let mut is_partial = false;
        let (source, ty) = (pointer.definition().expect("an operation made it"), self.memref.ty());
        let (element, is_scalar) =
            (ty.element_or_self(), ty.shape().is_some_and(|it| it.is_empty()));
        let size = byte_size(element).unwrap_or(1);
        for Use { user, .. } in uses_through_views(pointer) {
            let b = Builder::before(user);
            if byte_size(ty).is_some_and(|bytes| clears(user, pointer, bytes))
                && self.first.constant() == Some(0)
                && !element.is_vector()
            {
                let mut nest = LoopNestBuilder::new(b, &[]);
                let index = (!is_scalar).then(|| {
                    nest.open_range(b.index(0), b.index(byte_size(ty).unwrap_or(0) / size))
                });
                nest.inside.store(nest.inside.zero(element), self.memref, index.as_slice());
                nest.close(&[]);
                user.erase();
            } else if let Some(access) = Access::of(user)
                && access.element == element
                && base_of(access.address) == pointer
                && let (offset, skew) = Expander::new(user).offset(access.address).divide(size)
                && skew.terms.is_empty()
            {
                let is_guarded = begin.is_some_and(|begin| !self.holds(access, begin));
                let offset = Emitter::new(user).emit(b, &offset);
                let offset =
                    is_guarded.then(|| convert_wide(b, offset)).flatten().unwrap_or(offset);
                let index = b.subtract(offset, self.first);
                if is_guarded {
                    let original = source.operands()[0];
                    let elsewhere = b.offset_by(original, b.multiply(offset, b.index(size)));
                    self.guard(access, index, elsewhere);
                    is_partial = true;
                }
                access.redirect(self.memref, (!is_scalar).then_some(index).as_slice());
            }
        }
        erase_unused_offsets(pointer);
        if !pointer.is_unused() {
            let b = Builder::before(source);
            let back = b.multiply(self.first, b.index(-size));
            pointer.replace_with(b.offset_by(address(b, self.memref, &[]), back));
        }
        source.erase();
        is_partial
    }
}

/// If `index` is a float that was converted to a narrow integer, converts that float in one step.
/// In a histogram, the saved extension pays for the guard.
fn convert_wide<'c>(b: Builder<'c>, index: Value<'c>) -> Option<Value<'c>> {
    let narrow = index.defined_by(arith::IndexCastOp)?.cast::<UnaryOp>().input();
    let float = narrow.defined_by(arith::FPToSIOp)?.cast::<UnaryOp>().input();
    let wide = b.op(arith::FPToSIOp::with(float)).value(b.context().int_type(64));
    Some(b.resize(wide, index.ty(), true))
}

fn erase_unused_offsets(pointer: Value<'_>) {
    for gep in Vec::from_iter(pointer.users().filter(|user| user.is(llvm::GEPOp))) {
        erase_unused_offsets(gep.result(0));
        if gep.is_unused() {
            gep.erase();
        }
    }
}
