//! `--oacc-to-openmp`: OpenACC on a CPU.
//!
//! Gangs are dealt out to the threads of LLVM's OpenMP runtime. A gang has one worker, and its
//! lanes are those of a vectorized loop. Host and device share memory, so no data moves.
//!
//! `schedule` decides what each loop gets; the other modules only rewrite.

mod auto;
mod combine;
mod copies;
mod explain;
mod fork;
mod launch;
mod nest;
mod outline;
mod schedule;
mod space;
mod storage;
mod terms;
mod threads;

use pragmata_dialects::diagnostic::{Reported, emit_all};
use pragmata_dialects::ir::Op;
use pragmata_dialects::oacc::{Directive, ROUTINE};

use self::schedule::Schedules;
use crate::builder::Builder;
use crate::report::{Report, Status};

/// The device types to which a CPU answers, best first.
const CPU: &[&str] = &["multicore", "host", "default"];

pub fn lower_for_cpu(root: Op<'_>) -> Result<(), Reported> {
    if root.walk().iter().all(|op| op.dialect() != "oacc") {
        return Ok(());
    }
    emit_all(
        root.walk().into_iter().filter_map(Directive::of).flat_map(|d| launch::unsupported(&d)),
    )?;
    let mut report = Report::of(root);
    for data in root.find_all("oacc.data") {
        report.record(
            data,
            "",
            Status::Applied,
            "the CPU shares the host's memory, so nothing moves",
        );
        data.replace_with(&Builder::before(data).splice(data.region(0), &[], "oacc.yield"));
    }

    let schedules = Schedules::decide(root, &mut report);
    let mut outliner = outline::Outliner::new(root);
    for op in root.find_all("oacc.launch") {
        launch::lower(op, &schedules, &mut outliner, &mut report);
    }
    // What is left is orphaned, and called from the host or from within one gang.
    for op in root.find_all("oacc.nest") {
        nest::lower(op, schedules.of(op), None);
    }
    root.walk().into_iter().for_each(|op| op.remove_attribute(ROUTINE));
    report.store(root);
    Ok(())
}
