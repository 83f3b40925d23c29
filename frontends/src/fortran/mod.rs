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
mod callees;
mod cell;
mod clauses;
mod collapse;
mod complete;
mod concurrent;
mod constructs;
mod copies;
mod counters;
mod data;
mod descriptors;
mod designator;
mod fir;
mod form;
mod forward;
mod independence;
mod library;
mod loops;
mod markers;
mod note;
mod scalars;
mod sections;
mod snapshot;
mod symbols;
mod updates;

use pragmata_dialects::diagnostic::{Reported, emit_all};
use pragmata_dialects::ir::Op;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::report::Report;

pub use self::collapse::{JoinedNest, joined_nests};
pub use self::complete::complete;
use self::constructs::{is_construct, outermost_constructs};
use self::fir::build::FirBuilder;
pub use self::form::Form;
pub use self::library::{link_library, uses_library};
pub use self::markers::Marker;
use self::note::Note;
pub use self::symbols::{declare_gang_routine, declare_module_variables};

/// Leaves compute constructs, loops, routines and atomics as the only `acc` operations of `root`,
/// with no type of FIR's on any. Returns the rows of the directives that are gone.
pub fn prepare(root: Op<'_>) -> Result<Report<'_>, Reported> {
    let (mut report, mut warnings) = (Report::default(), Vec::new());
    root.find_all("fir.declare").into_iter().for_each(fir::dissolve_association);
    let mut shared = data::remove_directives(root, &mut report);
    let mut functions = root.find_all("func.func");
    functions.iter().for_each(|function| atomics::prepare(*function, &mut report));
    functions.retain(|function| function.visit().any(is_construct));
    for function in functions.iter().copied() {
        markers::apply(function, &mut shared);
        function.find_all("acc.loop").into_iter().for_each(collapse::undo_force);
        outermost_constructs(function).into_iter().for_each(concurrent::restore);
        let counters = loops::restore(function);
        let all_loops = function.find_all("acc.loop");
        all_loops.iter().for_each(|op| collapse::fit(*op, &mut report));
        function.select(is_construct).into_iter().for_each(clauses::make_copies);
        warnings.extend(scalars::settle(function, &counters, &shared));
        all_loops.iter().for_each(|op| independence::check_variables(*op, &mut report));
    }
    // The steps above look into callees, which these would obscure.
    for function in functions {
        for scope in outermost_constructs(function) {
            forward::forward_stores(scope);
            scope.find_all("acc.loop").into_iter().for_each(independence::check_parts);
            designator::note_accesses(scope);
            descriptors::count_in_elements(scope);
            descriptors::read_once(scope);
        }
        keep_variables(function);
    }
    for recipe in root.body().ops().into_iter().filter(|op| op.name().ends_with(".recipe")) {
        recipe.erase();
    }
    emit_all(warnings).map(|()| report)
}

/// Flang moves all storage to the entry of its function, and `complete` moves it back to the closest
/// construct around its uses. This makes the declaration of a variable one of those.
fn keep_variables(function: Op<'_>) {
    for declaration in function.find_all("fir.declare") {
        if declaration.operand(0).defined_by("fir.alloca").is_some() {
            let place = Builder::after(declaration);
            Note::Variable.write(place, &[place.to_pointer(declaration.result(0))]).build();
        }
    }
}
