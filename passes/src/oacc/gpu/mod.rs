//! `--oacc-to-kernels`: OpenACC on a GPU.
//!
//! A gang is a workgroup, and its workers and lanes are the invocations. Each compute construct
//! becomes functions in `scf`, `arith` and `memref` that one invocation runs, and calls by which
//! the host moves data and launches them. Nothing here depends on the kind of GPU.

mod check;
mod data;
mod finish;
mod formula;
mod gang;
mod grid;
mod host;
mod iterations;
mod kernel;
mod kernels;
mod launch;
mod memory;
mod nest;
mod parts;
mod plan;
mod prepare;
mod runs;
mod team;
mod tree;

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::Op;
use pragmata_dialects::oacc::{Compute, Directive};
use pragmata_interface::Limits;
use pragmata_targets::{Family, Target};

pub use self::check::check_branches;
use self::host::Host;
pub use self::memory::IN_WORKGROUP;
pub use self::parts::{describe, description, keep_host, keep_kernels};
use super::lowering::schedule::Schedules;
use super::lowering::{self, device_types};
use crate::report::Report;

/// Where kernels are to run.
#[derive(Clone, Debug)]
pub struct Offload {
    pub target: Target,
    /// Those of a device that Pragmata itself will drive.
    pub device: Option<Limits>,
}

impl Offload {
    fn limits(&self) -> Limits {
        self.device.unwrap_or_default()
    }

    fn device_types(&self) -> &'static [&'static str] {
        device_types(self.target.family())
    }

    /// Whether the invocations of a workgroup run one after another, as PoCL runs them.
    fn runs_lanes_in_turn(&self) -> bool {
        self.limits().is_emulated && self.target.family() == Family::OpenCl
    }
}

pub fn lower_for_device(root: Op<'_>, offload: &Offload) -> Result<(), Reported> {
    let family = offload.target.family();
    lowering::check(root, family)?;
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
