//! `--oacc-to-openmp`: OpenACC on a CPU.
//!
//! Gangs are dealt out to the threads of LLVM's OpenMP runtime. A gang has one worker, and its
//! lanes are those of a vectorized loop. Host and device share memory, so no data moves.
//!
//! `lowering/schedule.rs` decides what each loop gets; these modules only rewrite.

pub mod fork;
pub mod launch;
pub mod nest;
pub mod openmp;
pub mod terms;
pub mod work;

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::Op;
use pragmata_dialects::oacc::ROUTINE;
use pragmata_targets::Family;

use super::oacc;
use super::oacc::schedule::Schedules;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::outline::Outliner;
use crate::support::report::{Report, Status};

/// Unless it should `always_fork`, a launch with little to do runs its gangs on the calling thread.
pub fn lower_for_cpu(root: Op<'_>, always_fork: bool) -> Result<(), Reported> {
    if root.visit().all(|op| op.dialect() != "oacc") {
        return Ok(());
    }
    oacc::check(root, Family::Cpu)?;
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

    let schedules = Schedules::decide(root, &root.body().ops(), Family::Cpu, &mut report);
    let mut outliner = Outliner::new(root);
    for op in root.find_all("oacc.launch") {
        launch::lower(op, always_fork, &schedules, &mut outliner, &mut report);
    }
    if !root.find_all("omp.parallel").is_empty() {
        openmp::check_names(root)?;
    }
    // What is left is orphaned, and called from the host or from within one gang.
    for op in root.find_all("oacc.nest") {
        nest::lower(op, schedules.of(op), None);
    }
    root.visit().for_each(|op| op.remove_attribute(ROUTINE));
    report.store(root);
    Ok(())
}
