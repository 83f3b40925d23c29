//! Where flang cannot lower a compute construct, that runs as plain Fortran.

use super::flang::Flang;
use super::messages::UNSUPPORTED;
use super::text::{self, Written};
use crate::{Diagnostic, Error, Severity, Source};

/// What flang makes of a source, less the constructs that it fails on.
pub struct Compiled {
    pub fir: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
    /// The directives that were left out, and why.
    pub dropped: Vec<(Written, String)>,
}

pub fn compile(flang: &Flang<'_>, source: &Source) -> Result<Compiled, Error> {
    let lines = source.lines_of(source.name());
    let all = text::directives(&lines);
    let (mut kept, mut causes) = (text::constructs(&all), Vec::new());
    // Flang would leave that statement out.
    let is_loose = |construct: &mut &[Written]| {
        construct.iter().any(|each| text::joins_loose_nest(each, &lines))
    };
    let loose = "a statement stands between the loops that it joins, which needs collapse(force:)";
    causes.extend(kept.extract_if(.., is_loose).map(|construct| (construct, loose.to_owned())));

    loop {
        let without = |more: &[&[Written]]| {
            let constructs = causes.iter().map(|(construct, _)| construct).chain(more);
            let blanked = Vec::from_iter(
                constructs.flat_map(|each| *each).flat_map(|each| each.lines.clone()),
            );
            flang.compile(&source.without_lines(&blanked))
        };
        let error = match without(&[]) {
            Ok((fir, warnings)) => {
                return Ok(Compiled { fir, warnings, dropped: reasons(&causes) });
            }
            Err(error) => error,
        };
        let Some(cause) =
            own_failure(&error).filter(|_| !kept.is_empty() && without(&kept).is_ok())
        else {
            return Err(error);
        };
        // Flang does not always say where.
        let first_failing =
            Vec::from_iter(1..kept.len()).partition_point(|count| without(&kept[*count..]).is_ok());
        causes.push((kept.remove(first_failing), cause));
    }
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

fn reasons(causes: &[(&[Written], String)]) -> Vec<(Written, String)> {
    let all = causes
        .iter()
        .flat_map(|(construct, cause)| construct.iter().map(move |each| (each, cause)));
    all.filter(|(directive, _)| !directive.is(&["end"]))
        .map(|(directive, cause)| {
            (directive.clone(), format!("its construct runs in order, since {cause}"))
        })
        .collect()
}
