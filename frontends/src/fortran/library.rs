//! The procedures of `use openacc`. Each object gets a copy, and the linker keeps one.

use melior::ir::Attribute;
use pragmata_dialects::ir::{ContextExt, Op, Value};
use pragmata_passes::rewrite::builder::Builder;

use crate::fortran::fir::build::FirBuilder;

fn is_defined(symbol: Op<'_>) -> bool {
    !symbol.blocks().is_empty()
}

fn is_of_library(symbol: Op<'_>) -> bool {
    let name = symbol.symbol_name().and_then(|name| name.strip_prefix("_QMopenacc"));
    name.is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// Whether `root` needs anything that the module `openacc` defines.
pub fn uses_library(root: Op<'_>) -> bool {
    root.body().ops().into_iter().any(|symbol| is_of_library(symbol) && !is_defined(symbol))
        || root.visit().any(|op| default_queue(op).is_some())
}

fn default_queue(op: Op<'_>) -> Option<Value<'_>> {
    op.is("acc.set").then(|| op.segment(0).pop())?
}

/// Calls the library ahead of `op`, if that is a `set default_async`.
pub(super) fn set_default_queue(op: Op<'_>) {
    let Some(queue) = default_queue(op) else { return };
    let (argument, callee) = (Builder::before(op).local("i32"), "_QMopenaccPacc_set_default_async");
    Builder::before(op).fir_if(op.segment(2).pop(), |place| {
        place.write(place.convert(queue, place.fir_type("i32")), argument);
        let draft = place.op("fir.call").operands(&[argument]);
        draft.attribute("callee", place.context().symbol(callee)).build();
    });
}

/// Copies into `root` what `library` has and it lacks.
pub fn link_library<'c>(root: Op<'c>, library: Op<'c>) {
    let (context, end) = (root.context(), Builder::at_end(root.body(), root.location()));
    for symbol in library.body().ops() {
        match symbol.symbol_name().and_then(|name| root.lookup(name)) {
            Some(own) if is_defined(own) || !is_defined(symbol) => continue,
            Some(declared) => declared.erase(),
            None => {}
        }
        let copy = end.copy(symbol);
        match copy.name() {
            _ if !is_of_library(copy) => {}
            "fir.global" => copy.set_attribute("linkName", context.string("linkonce_odr")),
            _ => {
                let linkage = Attribute::parse(context, "#llvm.linkage<linkonce_odr>");
                copy.set_attribute("llvm.linkage", linkage.expect("a well-formed attribute"));
            }
        }
    }
}
