//! The device that kernels are compiled for.

use pragmata_interface::Limits;
use pragmata_targets::{Family, Target};

use crate::lowering::oacc::device_types::device_types;

/// Where kernels are to run.
#[derive(Clone, Debug)]
pub struct Offload {
    pub target: Target,
    /// The limits of the device, if Pragmata's own runtime will launch the kernels.
    pub device: Option<Limits>,
    /// Whether those are only what any device has, and the CPU has a version of each construct too.
    pub is_portable: bool,
}

impl Offload {
    pub fn limits(&self) -> Limits {
        self.device.unwrap_or_default()
    }

    pub fn device_types(&self) -> &'static [&'static str] {
        device_types(self.target.family())
    }

    /// Whether the invocations of a workgroup run one after another, as PoCL runs them.
    pub fn serializes_lanes(&self) -> bool {
        self.limits().is_emulated && self.target.family() == Family::OpenCl
    }
}
