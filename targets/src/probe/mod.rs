//! Run-time detection of the processor and its features.
//!
//! LLVM has this only as code, and the C library may be older than the processor. So the numbers
//! are from the vendors' manuals and from Linux's headers.

mod aarch64;
mod riscv;
mod words;
mod x86;

pub use self::words::{HWCAP, Probe, Test, Word};
use crate::formula::Fact;
use crate::tables::Architecture;

pub fn of(architecture: Architecture, fact: &Fact) -> Option<Probe> {
    match fact {
        Fact::Has(feature) => of_feature(architecture, feature),
        Fact::Is(processor) => of_processor(architecture, processor),
    }
}

pub(crate) fn of_feature(architecture: Architecture, feature: &str) -> Option<Probe> {
    let features = &architecture.table().features;
    let own = match architecture {
        // A hypervisor may hide any one flag, so all that the feature brings along is tested.
        Architecture::X86 => {
            x86::feature(feature)?;
            let implied = features[feature].closure.iter().flat_map(|each| x86::feature(each));
            return Some(vec![implied.flatten().collect()]);
        }
        Architecture::Aarch64 => aarch64::feature,
        Architecture::Riscv => riscv::feature,
        _ => return None,
    };
    // An old kernel may not name a feature, and yet name one that implies it.
    let implying = features.iter().filter(|(_, each)| each.closure.contains(feature));
    Some(Vec::from_iter(implying.flat_map(|(name, _)| own(name)).map(|test| vec![test])))
        .filter(|probe| !probe.is_empty())
}

fn of_processor(architecture: Architecture, name: &str) -> Option<Probe> {
    match architecture {
        Architecture::X86 => x86::processor(name),
        Architecture::Aarch64 => aarch64::processor(name),
        Architecture::Riscv => riscv::processor(name),
        _ => None,
    }
}

/// The name under which a processor can be recognised, such as `haswell` for `core-avx2`.
pub(crate) fn usual_name(architecture: Architecture, name: &str) -> &str {
    let (processors, is_known) =
        (&architecture.table().processors, |name: &str| of_processor(architecture, name).is_some());
    let mut alike = processors.iter().filter(|(other, model)| {
        !is_known(name) && processors.get(name) == Some(model) && is_known(other)
    });
    alike.next().map_or(name, |(other, _)| other)
}
