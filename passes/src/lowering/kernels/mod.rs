//! `--oacc-to-kernels`: lowers OpenACC for a GPU.
//!
//! A gang is a workgroup (CUDA's block), and its workers and lanes are the invocations (threads).
//! Each compute construct becomes kernels in `scf`, `arith` and `memref`, and calls by which the
//! host moves data and launches them. Nothing here depends on the kind of GPU.

pub mod address_spaces;
pub mod check;
pub mod data;
pub mod formula;
pub mod gang;
pub mod gang_reduction;
pub mod grid;
pub mod host;
pub mod iterations;
pub mod kernel;
pub mod launch;
pub mod nest;
pub mod offload;
pub mod partition;
pub mod plan;
pub mod prepare;
pub mod segments;
pub mod split;
pub mod team;
pub mod tree_reduction;

use pragmata_dialects::oacc::{Compute, Directive};
use pragmata_dialects::prelude::*;

use self::host::Host;
use self::offload::Offload;
use super::oacc::schedule::Schedules;
use crate::support::report::Report;

pub fn lower_for_device(root: Op<'_>, offload: &Offload) -> Result<(), Reported> {
    let family = offload.target.family();
    super::oacc::check(root, family)?;
    if offload.device.is_none() {
        prepare::offload_whole_functions(root);
    }
    prepare::devirtualize_calls(root);
    check::check(root, offload)?;

    let mut host = Host::new(root, offload, Report::of(root));
    let launches = root.find_all(oacc::LaunchOp);
    let routines = prepare::routines_of(&launches);
    root.find_all(oacc::DataOp).into_iter().for_each(|op| data::lower_construct(op, &mut host));
    for launch in &launches {
        prepare::branch_on_condition(*launch, &mut host);
        host.wait_after(*launch);
        data::lower_clauses(*launch, &mut host);
    }
    let schedules = Schedules::decide(root, &launches, family, &mut host.report);
    for launch in launches {
        prepare::simplify(launch);
        let pieces = match Directive::of(launch).and_then(|directive| directive.compute()) {
            Some(Compute::Kernels) => split::split_kernels(launch, &schedules, &mut host),
            _ => vec![launch],
        };
        pieces.into_iter().try_for_each(|piece| launch::lower(piece, &schedules, &mut host))?;
    }
    prepare::erase_unused(root, routines);
    host.close();
    Ok(())
}
