//! Where flang cannot lower a construct, or would lower it wrongly, that construct runs in order.

use std::ops::RangeInclusive;

use melior::ir::Module;
use pragmata_dialects::ir::{LocationExt, Op};
use pragmata_frontends::fortran::joined_nests;

use super::flang::Flang;
use super::listing::{Control, Kind, Listing};
use super::messages::UNSUPPORTED;
use crate::diagnostic::{Diagnostic, Severity};
use crate::error::Error;
use crate::frontend::Frontend;

pub struct Compiled<'c> {
    pub fir: Module<'c>,
    pub warnings: Vec<Diagnostic>,
    pub listing: Listing,
    /// The statements of the listing that are refused directives, and why.
    pub refused: Vec<(usize, String)>,
}

/// A compute construct, or an orphaned loop.
struct Construct {
    statements: RangeInclusive<usize>,
    /// Why it runs in order, if it does.
    cause: Option<String>,
    /// Whether flang fails even on its data clauses or its atomics.
    is_bare: bool,
}

/// `read` parses FIR.
pub fn compile<'c>(
    frontend: &'c Frontend<'_>,
    flang: &Flang<'_>,
    read: impl Fn(Vec<u8>) -> Result<Module<'c>, Error>,
) -> Result<Compiled<'c>, Error> {
    let source = frontend.source;
    let mut listing = flang.preprocess(source)?;
    let mut outcome = if listing.repair() {
        flang.compile_listing(&listing, source)
    } else {
        flang.compile(source)
    };
    let construct = |statements| Construct { statements, cause: None, is_bare: false };
    let mut constructs = Vec::from_iter(listing.constructs().into_iter().map(construct));
    let compile_first = |count: usize, constructs: &[Construct]| {
        flang.compile_listing(&edited(&listing, constructs, count), source)
    };

    loop {
        match outcome {
            Ok((fir, warnings)) => {
                let fir = read(fir)?;
                if !refuse_invalid_nests(frontend.root(&fir), &listing, &mut constructs) {
                    let refused = constructs.iter().flat_map(|it| it.refusals(&listing)).collect();
                    return Ok(Compiled { fir, warnings, listing, refused });
                }
            }
            Err(error) => {
                let Some(mut cause) = own_failure(&error) else { return Err(error) };
                // Flang does not always say where, nor meet its faults in written order.
                let sound = Vec::from_iter(0..constructs.len()).partition_point(|count| {
                    let failure = compile_first(*count, &constructs).err();
                    if let Some(earlier) = failure.as_ref().and_then(own_failure) {
                        cause = earlier;
                    }
                    failure.is_none()
                });
                match sound.checked_sub(1).map(|index| &mut constructs[index]) {
                    Some(culprit) if culprit.cause.is_none() => culprit.cause = Some(cause),
                    Some(culprit) if !culprit.is_bare => culprit.is_bare = true,
                    _ => return Err(error),
                }
            }
        }
        outcome = compile_first(constructs.len(), &constructs);
    }
}

/// `listing` with the first `count` of its constructs as they are to run, and without the others.
fn edited(listing: &Listing, constructs: &[Construct], count: usize) -> Listing {
    let (mut listing, (kept, dropped)) = (listing.clone(), constructs.split_at(count));
    for construct in kept.iter().filter(|each| each.cause.is_some()) {
        listing.serialize(construct.statements.clone(), construct.is_bare);
    }
    dropped.iter().for_each(|each| listing.remove_directives(each.statements.clone()));
    listing
}

/// What went wrong, unless the program is at fault.
fn own_failure(error: &Error) -> Option<String> {
    match error {
        Error::Flang(_) => Some("flang 22 crashes on it".to_owned()),
        Error::Input(faults) => {
            let first = faults.iter().find(|fault| fault.severity == Severity::Error)?;
            first.message.strip_suffix(UNSUPPORTED).map(str::to_owned)
        }
        _ => None,
    }
}

/// Flang joins loops without asking whether it may. Says whether any construct has had to be refused.
fn refuse_invalid_nests(fir: Op<'_>, listing: &Listing, constructs: &mut [Construct]) -> bool {
    let mut has_refused = false;
    for nest in joined_nests(fir) {
        let Some((file, line, _)) = nest.location.position() else { continue };
        for construct in constructs.iter_mut().filter(|each| each.cause.is_none()) {
            let is_its_directive = |index: &usize| {
                let statement = &listing.statements[*index];
                (statement.line, &statement.file) == (line, &file)
                    && matches!(listing.loop_after(*index), Some((_, Control::Counted)))
            };
            let Some(directive) = construct.statements.clone().find(is_its_directive) else {
                continue;
            };
            let cause = if !nest.is_rectangular {
                "the bounds of one loop that it joins depend on another"
            } else if listing.tight_nest(directive).len() < nest.depth {
                "a statement stands between the loops that it joins, which needs collapse(force:)"
            } else {
                continue;
            };
            (construct.cause, has_refused) = (Some(cause.to_owned()), true);
        }
    }
    has_refused
}

impl Construct {
    fn refusals(&self, listing: &Listing) -> Vec<(usize, String)> {
        let Some(cause) = &self.cause else { return Vec::new() };
        let is_refused = |index: &usize| {
            let statement = &listing.statements[*index];
            statement.kind == Kind::Directive
                && !statement.is("end")
                && (!statement.is("atomic") || self.is_bare)
        };
        let reason = format!("its construct runs in order, since {cause}");
        self.statements.clone().filter(is_refused).map(|index| (index, reason.clone())).collect()
    }
}
