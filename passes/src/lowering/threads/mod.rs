//! `--oacc-to-openmp`: OpenACC on a CPU.
//!
//! Gangs are distributed over the threads of LLVM's OpenMP runtime. A gang has one worker, and its
//! lanes are those of a vectorized loop. Host and device share memory, so no data moves.
//!
//! `lowering::oacc::scheduler` decides what each loop gets; these modules only rewrite.

pub mod fork;
pub mod launch;
pub mod nest;
pub mod openmp;
pub mod reduction_canonicalization;
mod team;
pub mod work;

use pragmata_dialects::oacc::ROUTINE;
use pragmata_dialects::prelude::*;
use pragmata_targets::Family;

use self::launch::Launcher;
use super::oacc::schedule::Schedules;
use super::oacc::{check, dissolve_data};
use crate::rewrite::outline::Outliner;
use crate::support::report::{Report, Status};

/// Unless it should `always_fork`, a launch with little to do runs its gangs on the calling thread.
pub fn lower_for_cpu(root: Op<'_>, always_fork: bool) -> Result<(), Reported> {
    if root.visit().all(|op| op.dialect() != "oacc") {
        return Ok(());
    }
    check(root, Family::Cpu)?;
    let mut report = Report::of(root);
    dissolve_data(root, &mut report, |op| match op.opcode() {
        oacc::WaitOp => (Status::Applied, "every construct has ended before the program goes on"),
        _ => (Status::Applied, "the CPU shares the host's memory, so nothing moves"),
    });

    let schedules =
        Schedules::decide(root, &root.body().ops(), Family::Cpu, always_fork, &mut report);
    let outliner = Outliner::new(root);
    let mut launcher =
        Launcher { always_fork, schedules: &schedules, outliner, report: &mut report };
    root.find_all(oacc::LaunchOp).into_iter().for_each(|op| launcher.lower(op));
    if !root.find_all(omp::ParallelOp).is_empty() {
        openmp::check_names(root)?;
    }
    // What is left is orphaned, and called from the host or from within one gang.
    for op in root.find_all(oacc::NestOp) {
        nest::lower(op, schedules.of(op), None);
    }
    root.visit().for_each(|op| op.remove_attribute(ROUTINE));
    report.store(root);
    Ok(())
}
