//! Where flang cannot lower a valid directive, its compute construct runs as plain Fortran.

use super::flang::Flang;
use super::messages::UNSUPPORTED;
use super::text::{self, Written};
use crate::{Diagnostic, Error, Severity, Source};

/// A directive that was left out, and why.
pub struct Dropped {
    pub directive: Written,
    pub reason: String,
}

/// What flang makes of `source`, less the constructs that it fails on.
pub fn compile(
    flang: &Flang<'_>,
    source: &Source,
) -> Result<(Vec<u8>, Vec<Diagnostic>, Vec<Dropped>), Error> {
    let (mut current, mut dropped) = (source.clone(), Vec::new());
    loop {
        let faults = match flang.compile(&current) {
            Ok((fir, warnings)) => return Ok((fir, warnings, dropped)),
            Err(Error::Input(faults)) => faults,
            Err(error) => return Err(error),
        };
        let mut lines = current.lines_of(source.name());
        let all = text::directives(&lines);
        let found =
            faults.iter().find(|fault| fault.severity == Severity::Error).and_then(|fault| {
                let cause = fault
                    .message
                    .strip_suffix(UNSUPPORTED)
                    .filter(|_| fault.position.file == source.name())?;
                Some((text::construct_at(&all, fault.position.line)?, cause))
            });
        let Some((construct, cause)) = found else { return Err(Error::Input(faults)) };
        for directive in construct {
            directive.lines.clone().for_each(|line| lines[line - 1].clear());
            let reason = format!("its construct runs in order, since {cause}");
            dropped.extend(
                (!directive.is(&["end"])).then(|| Dropped { directive: directive.clone(), reason }),
            );
        }
        current = Source::new(source.name(), lines.join("\n") + "\n");
    }
}
