//! The raiser: turns LLVM IR with marker calls into loops, memrefs and directives.
//!
//! ```text
//! llvm.call @"pragmata.loop.1 {}"()               oacc.loop [gang] {
//! llvm.br ^header(%zero)                            scf.for %i = %c0 to %n step %c1 {
//! ...                                        =>       %x = memref.load %a[%i]
//! %x = llvm.load %address                             ...
//! ```
//!
//! It raises only what it has proved. The rest stays in the LLVM dialect, within its directive.
//! Nothing here knows the source language. The plugin in `frontends/launcher` has outlined each
//! marked region into a function, a *unit*, and has put it in a canonical form.

mod accesses;
mod arithmetic;
mod batches;
mod carried;
mod collapse;
mod constructs;
mod control;
mod counted;
mod dead_values;
mod directive;
mod hints;
mod import;
mod invariants;
mod lifetimes;
mod locations;
mod marker;
mod polynomial;
mod queries;
mod remainders;
mod rows;
mod spelling;
mod storage;
mod strides;
mod updates;
mod versioning;
mod views;

use std::collections::BTreeMap;

use pragmata_dialects::prelude::*;
use pragmata_passes::Status;
use serde::Deserialize;

pub use self::batches::Batch;
pub use self::directive::{Argument, Clause, Directive, Source, Term};
pub use self::hints::Translation;
pub use self::import::import;
pub use self::locations::{Place, number_lines};
use self::marker::Kind;
pub use self::queries::Query;
pub use self::rows::{Listed, Rows};

/// The upstream passes that run between [`prepare`] and [`raise`].
pub const STRUCTURING: &str = "lift-cf-to-scf";

/// What the plugin sends beside the bitcode.
#[derive(Deserialize)]
pub struct Description {
    /// What the line numbers in the bitcode stand for, from 1 on.
    locations: Vec<Place>,
    /// The clauses of each routine as JSON, or nothing for a routine with no directive.
    routines: BTreeMap<String, String>,
    refusals: Vec<Refusal>,
}

/// A marker that the plugin has removed.
#[derive(Deserialize)]
struct Refusal {
    marker: String,
    why: String,
    /// Whether its code is only compiled later.
    #[serde(default)]
    is_deferred: bool,
}

impl Description {
    /// The compute constructs that could not be raised, and why.
    pub fn lost_constructs(&self) -> Vec<(Source, &str)> {
        let is_lost =
            |it: &&Refusal| !it.is_deferred && marker::kind_of(&it.marker) == Some(Kind::Construct);
        let lost = self.refusals.iter().filter(is_lost);
        let all =
            lost.filter_map(|it| Some((marker::fields_of::<Directive>(&it.marker)?, &it.why[..])));
        all.filter(|(it, _)| it.place.is_none()).map(|(it, why)| (it.source, why)).collect()
    }
}

/// Leaves functions, arithmetic and the loops with one exit in upstream's dialects.
pub fn prepare(root: Op<'_>, description: &Description, rows: &mut Rows) {
    for Refusal { marker, why, is_deferred } in &description.refusals {
        let status = if *is_deferred { Status::Adjusted } else { Status::Refused };
        marker::sources_in(marker).iter().for_each(|source| rows.note(source, status, why));
    }
    locations::resolve(root, &description.locations);
    for function in import::convert_functions(root, &description.routines) {
        arithmetic::convert(function);
        control::structure(function);
    }
}

/// Leaves no marker.
pub fn raise(root: Op<'_>, translate: Translation, rows: &mut Rows) -> Result<(), Reported> {
    for unit in root.find_all(func::FuncOp) {
        strides::convert_markers(unit);
        views::mark_distinct(unit);
        control::flatten(unit);
        counted::count_loops(unit);
        control::fill_poison(unit);
        dead_values::remove(unit);
        carried::resolve_last_values(unit);
        dead_values::remove(unit);
        carried::store_last_values(unit);
        dead_values::remove(unit);
        lifetimes::place_variables(unit);
        invariants::hoist(unit);
        remainders::simplify(unit);
        versioning::version_nests(unit);
        strides::drop_expectations(unit);
        queries::attach_policies(unit, rows)?;
        updates::mark_shared_scalars(unit);
        let mut copies = storage::allocate(unit);
        updates::infer_reductions(unit, &mut copies, rows);
        updates::find_out_arguments(unit, &mut copies);
        views::raise_accesses(unit);
        hints::build(unit, translate, rows)?;
        constructs::build(unit, copies, rows);
        queries::expand(unit);
        dead_values::remove(unit);
        locations::keep_variables(unit);
    }
    for declaration in root.body().ops() {
        match declaration.symbol_name().and_then(marker::kind_of) {
            Some(Kind::Query) => queries::define(declaration),
            Some(_) => declaration.erase(),
            None => {}
        }
    }
    Ok(())
}
