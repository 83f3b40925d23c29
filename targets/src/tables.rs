//! The processors and features of each architecture, and what implies what.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use pragmata_tune::Catalogue;

use crate::llvm;

pub type Features = BTreeSet<&'static str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    X86,
    Aarch64,
    Riscv,
    Amdgpu,
    Nvptx,
    Spirv,
}

/// What a SPIR-V device may lack. Its extensions count as features too.
const DEVICE_FEATURES: [(&str, &str); 8] = [
    ("emulated", "A CPU plays the device"),
    ("fp16", "16-bit floats"),
    ("fp64", "64-bit floats"),
    ("int16", "16-bit integers"),
    ("int64-atomics", "Atomics on 64 bits"),
    ("int8", "8-bit integers"),
    ("opencl", "The device is driven through OpenCL"),
    ("vulkan", "The device is driven through Vulkan"),
];
const DEVICES: [&str; 2] = ["llvmpipe", "pocl"];

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Feature {
    pub summary: &'static str,
    /// Itself, and all that comes with it.
    pub closure: Features,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Processor {
    pub features: Features,
    /// What its model turns on when code is tuned for it.
    pub tuning: Features,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Table {
    pub features: BTreeMap<&'static str, Feature>,
    pub processors: BTreeMap<&'static str, Processor>,
}

impl Architecture {
    pub const ALL: [Self; 6] =
        [Self::X86, Self::Aarch64, Self::Riscv, Self::Amdgpu, Self::Nvptx, Self::Spirv];

    /// What its triples start with, and the names of its intrinsics after `llvm.`.
    pub fn names(self) -> (&'static str, &'static str) {
        [
            ("x86_64", "x86"),
            ("aarch64", "aarch64"),
            ("riscv64", "riscv"),
            ("amdgcn", "amdgcn"),
            ("nvptx64", "nvvm"),
            ("spirv", "spv"),
        ][self as usize]
    }

    pub fn table(self) -> &'static Table {
        static TABLES: [OnceLock<Table>; Architecture::ALL.len()] = [const { OnceLock::new() }; _];
        TABLES[self as usize].get_or_init(|| match self {
            Self::Spirv => Table {
                features: DEVICE_FEATURES
                    .map(|(name, summary)| (name, Feature { summary, closure: [name].into() }))
                    .into(),
                processors: DEVICES.map(|name| (name, Processor::default())).into(),
            },
            _ => Table::read(self),
        })
    }

    pub fn tune_directives(self) -> Catalogue {
        match self {
            Self::X86 => pragmata_tune::X86,
            Self::Aarch64 => pragmata_tune::AARCH64,
            Self::Riscv => pragmata_tune::RISCV,
            _ => Catalogue::EMPTY,
        }
    }
}

impl Table {
    fn read(architecture: Architecture) -> Self {
        let (triple, mut table) = (architecture.names().0, Self::default());
        let rows = llvm::rows(triple, true);
        let direct = BTreeMap::from_iter(rows.iter().map(|row| (row.name, row)));
        for row in &rows {
            let (mut closure, mut pending) = (Features::new(), vec![row]);
            while let Some(next) = pending.pop() {
                if closure.insert(next.name) {
                    pending.extend(next.implied.split_terminator(',').map(|name| direct[name]));
                }
            }
            table.features.insert(row.name, Feature { summary: row.summary, closure });
        }
        for row in llvm::rows(triple, false) {
            let [mut features, tuning] =
                [row.implied, row.tuning].map(|list| table.close(list.split_terminator(',')));
            // LLVM adds this only when it creates a subtarget.
            if architecture == Architecture::Amdgpu && !features.contains("wavefrontsize64") {
                features.insert("wavefrontsize32");
            }
            table.processors.insert(row.name, Processor { features, tuning });
        }
        table
    }

    /// Whether `name` is of a feature or of a processor.
    pub fn has_name(&self, name: &str) -> bool {
        self.features.contains_key(name) || self.processors.contains_key(name)
    }

    pub(crate) fn features_of(&self, processor: &str) -> Features {
        self.processors.get(processor).map(|known| known.features.clone()).unwrap_or_default()
    }

    /// Those of `names` that are features, and all that they imply.
    pub fn close<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Features {
        let features = names.into_iter().filter_map(|name| self.features.get(name));
        features.flat_map(|feature| &feature.closure).copied().collect()
    }

    /// Applies a list such as `+avx2,-fma`. A feature goes with all that imply it.
    pub fn apply(&self, features: &mut Features, list: &str) {
        for entry in list.split(',') {
            match entry.strip_prefix('-') {
                Some(gone) if !features.contains(gone) => {}
                Some(gone) => features.retain(|kept| !self.features[kept].closure.contains(gone)),
                None => features.extend(self.close([entry.trim_start_matches('+')])),
            }
        }
    }
}

/// The name in `known` of which `name` is probably a typo.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let distances = known
        .into_iter()
        .map(|known| (strsim::damerau_levenshtein(&name.to_lowercase(), known), known));
    distances
        .min()
        .filter(|(distance, _)| *distance <= name.len().div_ceil(3))
        .map(|(_, known)| known.to_owned())
}

pub(crate) fn suggest(nearest: &Option<String>) -> String {
    nearest.as_ref().map(|name| format!("; did you mean '{name}'?")).unwrap_or_default()
}
