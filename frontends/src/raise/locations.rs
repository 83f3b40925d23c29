//! Source locations. The plugin sends a number in place of each line, and wants the numbers back.
//! Meanwhile a location is the true position, fused with that number.

use melior::Context;
use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::designator::INERT;
use pragmata_passes::rewrite::builder::Builder;
use serde::Deserialize;

/// The file whose lines are the numbers.
const NUMBERS: &str = "numbers";

/// Marks an `llvm.freeze` that stands for a variable's getting a value, for a debugger to see.
pub const VARIABLE: &str = "variable";

#[derive(Clone, Debug, Deserialize)]
pub struct Place {
    file: String,
    line: usize,
    column: usize,
    is_variable: bool,
}

fn number_of(location: Location<'_>) -> Option<usize> {
    if location.is_fused() {
        (0..location.fused_num_locations()).find_map(|at| number_of(location.fused_location(at)))
    } else if location.is_call_site() {
        number_of(location.call_site_callee())
    } else {
        location.position().filter(|(file, ..)| file == NUMBERS).map(|(_, line, _)| line)
    }
}

/// A location that has the number of `old` and is shown as `position`.
pub fn with_position<'c>(
    context: &'c Context,
    old: Location<'c>,
    (file, line, column): (&str, usize, usize),
) -> Location<'c> {
    let number = Location::new(context, NUMBERS, number_of(old).unwrap_or(0), 0);
    let parts = [Location::new(context, file, line, column), number];
    Location::fused(context, &parts, Attribute::unit(context))
}

pub fn resolve(root: Op<'_>, places: &[Place]) {
    let context = root.context();
    for op in root.visit() {
        let place = number_of(op.location()).and_then(|number| places.get(number.checked_sub(1)?));
        op.set_location(match place.filter(|place| place.line > 0 || place.is_variable) {
            Some(it) => with_position(context, op.location(), (&it.file, it.line, it.column)),
            None => Location::unknown(context),
        });
        if op.is(llvm::FreezeOp) && place.is_some_and(|place| place.is_variable) {
            op.set_attribute(VARIABLE, Attribute::unit(context));
        }
    }
}

/// Makes the values of variables outlast dead code elimination.
pub fn keep_variables(unit: Op<'_>) {
    for op in unit.select(|op| op.has_attribute(VARIABLE)) {
        // A branch that only chooses a value may be a reduction's, and must stay free of effects.
        let (owner, is_free) =
            (op.block().owner(), |it: Op| it.is_effect_free() || it.has_attribute(VARIABLE));
        if owner.is(scf::IfOp) && owner.visit().filter(|it| it.regions().is_empty()).all(is_free) {
            op.erase();
            continue;
        }
        let (context, values) = (unit.context(), op.operands());
        (Builder::before(op).op(llvm::CallIntrinsicOp::with(&values, &[])))
            .attribute("intrin", context.string("llvm.fake.use"))
            .parsed("op_bundle_sizes", "array<i32>")
            .attribute(INERT, Attribute::unit(context))
            .build();
        op.erase();
    }
}

/// Leaves only the numbers, as lines.
pub fn number_lines(root: Op<'_>) {
    for op in root.visit() {
        let number = number_of(op.location()).unwrap_or(0);
        op.relocate(Location::new(root.context(), NUMBERS, number, 0));
    }
}
