//! Makes `oacc` of what flang has lowered, and uses up the notes.

use std::collections::HashSet;

use melior::dialect::llvm::r#type::{array, r#struct};
use melior::ir::attribute::{DenseI64ArrayAttribute, StridedLayoutAttribute};
use melior::ir::r#type::MemRefType;
use melior::ir::{Attribute, Location, Type, TypeLike};
use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Value, types_of};
use pragmata_passes::analysis::calls::{callee, has_body, is_call_of};
use pragmata_passes::analysis::designator::{ALIASED, INERT, PATH, VAGUE};
use pragmata_passes::directives::oacc::marks;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::rewrite::descriptor::address;
use pragmata_passes::rewrite::directives::add_clause;
use pragmata_passes::support::layout::DYNAMIC;
use pragmata_passes::support::marks::SCOPED;
use pragmata_passes::support::report::Report;

use super::constructs::is_construct;
use super::copies::{CLAUSE, INITIALIZED, NAME, OPERATOR, STRIDED, UNIT};
use super::counters;
use super::note::Note;

/// `report` is what `prepare` returned.
pub fn complete<'c>(root: Op<'c>, report: &Report<'c>) -> Result<(), Reported> {
    root.find_all("llvm.alloca").into_iter().for_each(sink);
    Note::Variable.all_in(root).into_iter().for_each(Op::erase);
    counters::widen(root);
    root.walk().into_iter().filter(|op| is_inert(*op)).for_each(|op| {
        op.set_attribute(INERT, Attribute::unit(root.context()));
    });
    pragmata_passes::directives::oacc::import::import(root)?;
    Note::Element.all_in(root).into_iter().for_each(name_element);
    Note::Copy.all_in(root).into_iter().for_each(add_copy);
    report.store(root);
    Ok(())
}

/// Moves storage of a fixed size into the closest construct around all its uses.
fn sink(alloca: Op<'_>) {
    alloca.set_attribute(SCOPED, Attribute::unit(alloca.context()));
    let Some(count) = alloca.operand(0).constant() else { return };
    let users = Vec::from_iter(alloca.result(0).users());
    let is_home = |op: &Op| is_construct(*op) && users.iter().all(|u| u != op && op.contains(*u));
    let home = users.first().and_then(|user| user.ancestors().find(is_home));
    if let Some(home) = home.filter(|home| !home.contains(alloca)) {
        let head = Builder::at_start(home.body(), alloca.location());
        alloca.set_operand(0, head.i64(count));
        head.move_here(alloca);
    }
}

/// Whether `op` seems to touch memory, and touches none that the program can write.
fn is_inert(op: Op<'_>) -> bool {
    let is_descriptor = |ty: Type| {
        let widths =
            |members: Vec<Type>| Vec::from_iter(members.iter().take(7).map(Type::integer_width));
        ty.as_llvm_struct().map(widths).is_some_and(|widths| {
            widths == [None, Some(64), Some(32), Some(8), Some(8), Some(8), Some(8)]
        })
    };
    match op.name() {
        // A descriptor that may change is copied before its fields are read.
        "llvm.load" => (op.operand(0).defined_by("llvm.getelementptr"))
            .and_then(|field| field.attribute("elem_type")?.as_type())
            .is_some_and(is_descriptor),
        "llvm.intr.stacksave" | "llvm.intr.stackrestore" => true,
        "llvm.call" if is_call_of(op, "malloc") || is_call_of(op, "free") => true,
        // A function of the mathematical library. The program's own all say what they were called.
        "llvm.call" => callee(op).is_some_and(|function| {
            let is_own = function.symbol_name().is_none_or(|name| name.starts_with("_Q"))
                || ["fir.internal_name", "fir.bindc_name"]
                    .iter()
                    .any(|n| function.has_attribute(n))
                    && !function.has_attribute("fir.runtime");
            let types = types_of(&op.operands());
            !has_body(function)
                && !is_own
                && types.iter().any(Type::is_float)
                && !types.iter().any(Type::refers_to_memory)
        }),
        _ => false,
    }
}

/// Leads the access that follows `note` through a `hint.element`.
fn name_element(note: Op<'_>) {
    let (address, place) = (note.operand(0), Builder::before(note));
    let mut later = std::iter::successors(note.next(), |op| op.next());
    let is_access = |op: &Op| {
        !op.is_effect_free()
            && !op.is("llvm.inline_asm")
            && op.dialect() == "llvm"
            && op.operands().contains(&address)
    };
    if let Some(access) = later.find(is_access) {
        let draft = place.op("hint.element").operands(&note.operands());
        let element = draft.attributes_from(note, &[PATH, ALIASED, VAGUE]).value(address.ty());
        let uses = address.uses().into_iter().filter(|each| each.user == access);
        uses.for_each(|each| access.set_operand(each.index, element));
    }
    note.erase();
}

/// Gives the construct around `note` the clause that it stands for.
fn add_copy(note: Op<'_>) {
    let (context, operands) = (note.context(), note.operands());
    let construct = note.ancestors().find(|op| op.dialect() == "oacc").expect("a construct");
    let text = |name| note.attribute(name).and_then(|text| text.as_str());
    let variable = match note.attribute(UNIT).and_then(|unit| unit.as_type()) {
        Some(unit) => view(Builder::before(construct), operands[0], unit, &operands[1..]),
        None => {
            let mut pointees =
                construct.attribute("pointees").and_then(|all| all.as_array()).unwrap_or_default();
            pointees.extend(
                operands[1].definition().and_then(|storage| storage.attribute("elem_type")),
            );
            construct.set_attribute("pointees", context.array(pointees));
            operands[0]
        }
    };
    if note.has_attribute(STRIDED) {
        construct.set_attribute(marks::PACKED, Attribute::unit(context));
    }
    let is_initialized = note.has_attribute(INITIALIZED);
    let clause = Clause::new(text(CLAUSE).filter(|_| !is_initialized).unwrap_or("firstprivate"));
    add_clause(construct, clause.with(text(OPERATOR), Term::Value(variable)));
    let location = Location::name(context, text(NAME).unwrap_or(""), construct.location());
    let mut copy = construct.body().add_argument(variable.ty(), location);
    if copy.ty().is_mem_ref() {
        let owned = note.result(0).uses().into_iter();
        let owned = HashSet::<_>::from_iter(
            owned.filter(|u| u.user.is("hint.element") && u.index == 1).map(|u| u.user),
        );
        owned.into_iter().for_each(|element| element.set_operand(1, copy));
        copy = address(Builder::before(note), copy, &[]);
    }
    note.replace_with(&[copy]);
}

/// A memref at `pointer`, with a size and a stride for each axis in `layout`.
fn view<'c>(
    place: Builder<'c>,
    pointer: Value<'c>,
    element: Type<'c>,
    layout: &[Value<'c>],
) -> Value<'c> {
    let (context, rank) = (place.context(), layout.len() / 2);
    let wide = context.int_type(64);
    let mut members = vec![pointer.ty(), pointer.ty(), wide];
    members.extend([array(wide, rank as u32); 2].into_iter().filter(|_| rank > 0));
    let ty = r#struct(context, &members, false);
    let head =
        [pointer, pointer, place.i64(0)].into_iter().zip(0..).map(|(value, at)| (value, vec![at]));
    let axes = layout.iter().zip(0..).map(|(value, at)| (*value, vec![3 + at % 2, at / 2]));
    let descriptor =
        head.chain(axes).fold(place.op("llvm.mlir.poison").value(ty), |whole, (value, at)| {
            (place.op("llvm.insertvalue").operands(&[whole, value]))
                .attribute("position", DenseI64ArrayAttribute::new(context, &at).into())
                .value(ty)
        });
    let unknown = vec![DYNAMIC; rank];
    let strides = (rank > 0).then(|| StridedLayoutAttribute::new(context, 0, &unknown).into());
    let memref = MemRefType::new(element, &unknown, strides, None);
    place.op("builtin.unrealized_conversion_cast").operands(&[descriptor]).value(memref.into())
}
