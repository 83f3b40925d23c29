//! OpenACC in Fortran, on either side of flang's own lowering.
//!
//! ```text
//! FIR and acc ── prepare ── flang lowers FIR ── complete ──▶ the llvm and oacc dialects
//! ```
//!
//! FIR knows what a variable is: its shape, its scope and what it may overlap. The LLVM dialect does
//! not. So [`prepare`] settles all that depends on Fortran's rules, and leaves what it found in
//! [notes](note) that flang passes through. [`complete`] imports the constructs, and makes clauses
//! and facts of the notes. From there on the program is like any other.
//!
//! FIR is not among our dialects. Its operations are read in their generic form, by [`fir`], and its
//! types as text, by [`form`].

mod atomics;
mod cell;
mod collapse;
mod complete;
mod copies;
mod counters;
mod data;
mod descriptors;
mod designator;
mod fir;
mod form;
mod library;
mod loops;
mod note;
mod scalars;
mod symbols;

use pragmata_dialects::diagnostic::{Reported, emit_all};
use pragmata_dialects::ir::Op;

pub use self::complete::complete;
pub use self::form::Form;
pub use self::library::{link_library, uses_library};
pub use self::symbols::{declare_gang_routine, declare_module_variables};
use crate::report::Report;

/// Leaves compute constructs, loops, routines and atomics as the only `acc` operations of `root`,
/// with no type of FIR's on any. Returns the rows of the directives that are gone.
pub fn prepare(root: Op<'_>) -> Result<Report<'_>, Reported> {
    let (mut report, mut warnings) = (Report::default(), Vec::new());
    let shared = data::remove_directives(root, &mut report);
    for function in root.body().ops().into_iter().filter(|op| op.is("func.func")) {
        atomics::prepare(function, &mut report);
        if outermost_constructs(function).is_empty() {
            continue;
        }
        function.find_all("acc.loop").into_iter().for_each(collapse::undo_force);
        let counters = loops::restore(function);
        function.find_all("acc.loop").into_iter().for_each(|op| collapse::fit(op, &mut report));
        let constructs = function.select(is_construct);
        constructs.into_iter().for_each(copies::make_listed);
        warnings.extend(scalars::settle(function, &counters, &shared));
        for scope in outermost_constructs(function) {
            designator::note_accesses(scope);
            descriptors::count_in_elements(scope);
            descriptors::read_once(scope);
        }
        note::keep_variables(function);
    }
    for recipe in root.body().ops().into_iter().filter(|op| op.name().ends_with(".recipe")) {
        recipe.erase();
    }
    emit_all(warnings).map(|()| report)
}

fn is_launch(op: Op<'_>) -> bool {
    matches!(op.name(), "acc.parallel" | "acc.serial" | "acc.kernels")
}

fn is_construct(op: Op<'_>) -> bool {
    is_launch(op) || op.is("acc.loop")
}

/// The compute constructs of `function`, and its orphaned loops.
fn outermost_constructs(function: Op<'_>) -> Vec<Op<'_>> {
    let is_outermost = |op: &Op| is_construct(*op) && !op.ancestors().any(is_construct);
    function.walk().into_iter().filter(is_outermost).collect()
}
