//! `--oacc-to-kernels`: lowers OpenACC for a GPU.
//!
//! A gang is a workgroup (CUDA's block), and its workers and lanes are the invocations (threads).
//! Each compute construct becomes kernels in `scf`, `arith` and `memref`, and calls by which the
//! host moves data and launches them. Nothing here depends on the kind of GPU.

pub mod address_spaces;
pub mod check;
pub mod data;
pub mod footprints;
pub mod formula;
pub mod gang;
pub mod gang_reduction;
pub mod grid;
pub mod host;
pub mod intervals;
pub mod iterations;
pub mod kernel;
pub mod launch;
pub mod library;
pub mod nest;
pub mod offload;
pub mod partition;
pub mod peeks;
pub mod plan;
pub mod pointers;
pub mod prepare;
pub mod raw_memory;
pub mod segments;
pub mod split;
pub mod team;
pub mod tree_reduction;
pub mod unswitch;

use pragmata_dialects::oacc::{Compute, Directive};
use pragmata_dialects::prelude::*;

use self::host::Host;
use self::offload::Offload;
use super::oacc::dissolve_data;
use super::oacc::schedule::Schedules;
use super::offload::data::{check as check_data, lower_data};
use crate::support::report::{Report, Status};
use crate::support::sides::device_launches;

pub fn lower_for_device(root: Op<'_>, offload: &Offload) -> Result<(), Reported> {
    let family = offload.target.family();
    super::oacc::check(root, family)?;
    if offload.device.is_some() {
        lower_data(root)?;
    } else {
        check_data(root)?;
        prepare::offload_whole_functions(root);
    }
    prepare::devirtualize_calls(root);
    let mut launches = device_launches(root);
    let (mut host, routines) =
        (Host::new(root, offload, Report::of(root)), prepare::routines_of(&launches));
    dissolve_data(root, &mut host.report, |op| match op.operands().is_empty() {
        true => (Status::Applied, "nothing moves"),
        false => (Status::Adjusted, "moving data is left to the host of the kernels"),
    });
    check::check_inlining(&launches)?;
    launches.iter().for_each(|launch| prepare::branch_on_condition(*launch, &mut host));
    launches.iter().for_each(|launch| normalize(*launch, offload));
    launches = launches.into_iter().flat_map(unswitch::unswitch).collect();
    check::check(root, &launches, offload)?;

    let schedules = Schedules::decide(root, &launches, family, false, &mut host.report);
    for launch in launches {
        prepare::simplify(launch);
        normalize(launch, offload);
        let pieces = match Directive::of(launch).and_then(|directive| directive.compute()) {
            Some(Compute::Kernels) => split::split_kernels(launch, &schedules, &mut host),
            _ => vec![launch],
        };
        for piece in pieces {
            normalize(piece, offload);
            launch::lower(piece, &schedules, &mut host)?;
        }
    }
    prepare::erase_unused(root, routines);
    host.close();
    Ok(())
}

/// Brings code from a front end closer to what is written in MLIR.
fn normalize(launch: Op<'_>, offload: &Offload) {
    if launch.visit().any(|op| op.dialect() == "llvm") {
        library::lower_calls(launch, offload);
        raw_memory::lower_accesses(launch);
        offload.device.inspect(|_| peeks::hoist_loads(launch));
        pointers::hoist_objects(launch);
    }
}
