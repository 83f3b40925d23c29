//! Notes that pass through flang's lowering, from `prepare` to `complete`.
//!
//! A note is an empty piece of inline assembly. Flang leaves one in its place with its attributes,
//! and lowers its operands like any others.

use melior::ir::Attribute;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, Value};
use pragmata_passes::rewrite::builder::{Builder, Draft};

const KIND: &str = "note";

/// Marks the descriptor of a copy.
pub const REBUILT: &str = "rebuilt";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Note {
    /// On a variable, so that it stays in the scope that declares it.
    Variable,
    /// At the head of a construct, with the address of a variable and what gives its size. The result
    /// is the address of the construct's copy.
    Copy,
    /// Ahead of an access, with its address, that of its variable, and its subscripts.
    Element,
}

impl Note {
    pub fn write<'c>(self, place: Builder<'c>, operands: &[Value<'c>]) -> Draft<'c, 'c> {
        let context = place.context();
        (place.op("llvm.inline_asm").operands(operands))
            .attribute("asm_string", context.string(""))
            .attribute("constraints", context.string(""))
            .attribute("has_side_effects", Attribute::unit(context))
            .attribute(KIND, context.integer(self as i64))
    }

    pub fn is(self, op: Op<'_>) -> bool {
        op.is("llvm.inline_asm")
            && op.attribute(KIND).and_then(|kind| kind.as_integer()) == Some(self as i64)
    }

    pub fn all_in(self, scope: Op<'_>) -> Vec<Op<'_>> {
        scope.select(|op| self.is(op))
    }
}

/// The note whose copy `variable` is.
pub fn note_of(variable: Value<'_>) -> Option<Op<'_>> {
    variable.defined_by("fir.convert")?.operand(0).definition().filter(|op| Note::Copy.is(*op))
}

/// Whether `value` is a copy, or the descriptor of one.
pub fn is_copy(value: Value<'_>) -> bool {
    note_of(value).is_some() || value.definition().is_some_and(|op| op.has_attribute(REBUILT))
}
