//! `--oacc-to-kernels`: OpenACC on a GPU.
//!
//! A gang is a workgroup, and its workers and lanes are the invocations. Each compute construct
//! becomes functions in `scf`, `arith` and `memref` that one invocation runs, and calls by which
//! the host moves data and launches them. Nothing here depends on the kind of GPU.

pub mod check;
pub mod data;
pub mod finish;
pub mod formula;
pub mod gang;
pub mod grid;
pub mod host;
pub mod iterations;
pub mod kernel;
pub mod kernels;
pub mod launch;
pub mod memory;
pub mod nest;
pub mod offload;
pub mod parts;
pub mod plan;
pub mod prepare;
pub mod runs;
pub mod team;
pub mod tree;

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::Op;
use pragmata_dialects::oacc::{Compute, Directive};

use self::host::Host;
use self::offload::Offload;
use super::oacc;
use super::oacc::schedule::Schedules;
use crate::support::report::Report;

pub fn lower_for_device(root: Op<'_>, offload: &Offload) -> Result<(), Reported> {
    let family = offload.target.family();
    oacc::check(root, family)?;
    if offload.device.is_none() {
        prepare::offload_whole_functions(root);
    }
    prepare::call_directly(root);
    check::check(root, offload)?;

    let mut host = Host::new(root, offload, Report::of(root));
    let launches = root.find_all("oacc.launch");
    let routines = prepare::routines_of(&launches);
    root.find_all("oacc.data").into_iter().for_each(|op| data::lower_construct(op, &mut host));
    for launch in &launches {
        prepare::branch_on_condition(*launch, &mut host);
        host.wait_after(*launch);
        data::honour_clauses(*launch, &mut host);
    }
    let schedules = Schedules::decide(root, &launches, family, &mut host.report);
    for launch in launches {
        prepare::simplify(launch);
        let pieces = match Directive::of(launch).and_then(|directive| directive.compute()) {
            Some(Compute::Kernels) => kernels::split(launch, &schedules, &mut host),
            _ => vec![launch],
        };
        pieces.into_iter().try_for_each(|piece| launch::lower(piece, &schedules, &mut host))?;
    }
    prepare::erase_unused(root, routines);
    host.close();
    Ok(())
}
