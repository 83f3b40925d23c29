//! A target: as the user requests it, and as resolved against LLVM's tables.

use crate::tables::{self, Architecture, Features, suggest};
use crate::{llvm, probe};

/// A target as the user names it. Whatever is left out has a default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetRequest {
    /// An LLVM triple, `spirv-opencl` or `spirv-vulkan`; by default this machine's triple.
    pub triple: Option<String>,
    /// A processor or `native`; by default the target's baseline.
    pub cpu: Option<String>,
    /// Features to add or remove, as in `+avx2,-fma`.
    pub features: Option<String>,
    /// The processor to tune for, and perhaps directives, as in `znver4:prefer-256-bit`.
    pub tune: Option<String>,
}

impl TargetRequest {
    /// Whether it names this machine's architecture and operating system.
    pub fn is_host(&self) -> bool {
        self.triple.as_ref().is_none_or(|triple| is_host(&llvm::normalize(triple)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    #[error("cannot compile for '{0}'; the targets are {all}", all = Vec::from_iter(Target::names()).join(", "))]
    Triple(String),
    #[error("{0} cannot be tuned: its driver does that")]
    Portable(String),
    #[error("'native' means this machine, which is not {0}; name a processor")]
    NotNative(String),
    #[error("unknown {kind} '{name}' for {triple}{}", suggest(.nearest))]
    Unknown { kind: &'static str, name: String, triple: String, nearest: Option<String> },
    #[error("'{0}' with these features cannot run 64-bit code")]
    Not64Bit(String),
    #[error("{0}; 'pragmata targets TARGET CPU' lists the directives")]
    Tune(#[from] pragmata_tune::Error),
    #[error("LLVM 22 lacks the tuning feature '{0}'")]
    TooNew(String),
    #[error("only a CPU can choose among clones, and {0} is none")]
    NoClones(String),
}

/// The kinds of target that need different code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    Cpu,
    Amdgpu,
    Nvptx,
    /// SPIR-V for OpenCL, by way of LLVM.
    Spirv64,
    OpenCl,
    Vulkan,
}

impl Family {
    /// Whether its code is made in the SPIR-V dialect, and never meets LLVM.
    pub fn is_spirv_dialect(self) -> bool {
        matches!(self, Self::OpenCl | Self::Vulkan)
    }
}

/// A target for each architecture, with the processor and the features that are assumed of it.
const BASELINES: [(&str, Family, &str, &str); 8] = [
    ("x86_64-unknown-linux-gnu", Family::Cpu, "x86-64", ""),
    ("aarch64-unknown-linux-gnu", Family::Cpu, "generic", "+neon"),
    ("riscv64-unknown-linux-gnu", Family::Cpu, "generic-rv64", "+m,+a,+f,+d,+c"),
    ("amdgcn-amd-amdhsa", Family::Amdgpu, "gfx900", ""),
    ("nvptx64-nvidia-cuda", Family::Nvptx, "sm_70", ""),
    ("spirv64-unknown-unknown", Family::Spirv64, "", ""),
    ("spirv-opencl", Family::OpenCl, "", ""),
    ("spirv-vulkan", Family::Vulkan, "", ""),
];

/// A target whose every name LLVM knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    triple: String,
    pub(crate) family: Family,
    pub(crate) architecture: Architecture,
    pub(crate) cpu: String,
    pub(crate) features: String,
    pub(crate) tune: Option<String>,
    /// Whether the features are those that LLVM finds on this machine.
    pub(crate) is_native: bool,
}

impl Target {
    /// A triple for each architecture. Those of CPUs may name other systems.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BASELINES.iter().map(|(name, ..)| *name)
    }

    pub fn resolve(request: &TargetRequest) -> Result<Self, TargetError> {
        let written = request.triple.clone().unwrap_or_else(llvm::host_triple);
        let normal = llvm::normalize(&written);
        let is_meant = |name: &str| match name.starts_with("spirv-") {
            true => name == written,
            false => architecture(name) == architecture(&normal),
        };
        let baseline = BASELINES.iter().find(|(name, ..)| is_meant(name));
        let &(name, family, baseline_cpu, baseline_features) =
            baseline.ok_or(TargetError::Triple(written))?;
        let triple = if family == Family::Cpu { normal } else { name.to_owned() };
        let starts = |each: &Architecture| name.starts_with(each.names().0);
        let architecture =
            Architecture::ALL.into_iter().find(starts).expect("a known architecture");
        if architecture == Architecture::Spirv && request.tune.is_some() {
            return Err(TargetError::Portable(triple));
        }
        let (cpu, features) = (baseline_cpu.to_owned(), baseline_features.to_owned());
        let mut target =
            Self { triple, family, architecture, cpu, features, tune: None, is_native: false };
        if let Some(name) = &request.cpu {
            target.cpu = target.processor(name)?;
            if name == "native" {
                (target.features, target.is_native) = (llvm::host_features(), true);
            }
        }
        let target = target.with_features(request.features.as_deref().unwrap_or(""))?;
        if !target.can_run_64_bits() {
            return Err(TargetError::Not64Bit(target.cpu));
        }
        request.tune.as_deref().map_or(Ok(target.clone()), |text| target.tuned(text))
    }

    pub(crate) fn unknown<'a>(
        &self,
        kind: &'static str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> TargetError {
        let (nearest, triple) = (tables::nearest(name, known), self.triple.clone());
        TargetError::Unknown { kind, nearest, name: name.to_owned(), triple }
    }

    /// LLVM's name for the processor `name`, which may be `native`.
    pub fn processor(&self, name: &str) -> Result<String, TargetError> {
        let processors = &self.architecture.table().processors;
        match name {
            "native" if self.is_host() => Ok(llvm::host_cpu()),
            "native" => Err(TargetError::NotNative(self.triple.clone())),
            // Plain `generic` cannot address a kernel's memory.
            "generic" if self.family == Family::Amdgpu => Ok("generic-hsa".to_owned()),
            _ if processors.contains_key(name) => Ok(name.to_owned()),
            _ => Err(self.unknown("processor", name, processors.keys().copied())),
        }
    }

    /// The processor, level or feature that `name` means as one of several versions of the code.
    pub fn clone_name(&self, name: &str) -> Result<String, TargetError> {
        match self.family {
            Family::Cpu if probe::of_feature(self.architecture, name).is_some() => {
                Ok(name.to_owned())
            }
            Family::Cpu => self.processor(name),
            _ => Err(TargetError::NoClones(self.triple.clone())),
        }
    }

    /// The same for another processor.
    pub fn with_cpu(self, name: &str) -> Result<Self, TargetError> {
        let target = Self { cpu: self.processor(name)?, ..self };
        if target.can_run_64_bits() { Ok(target) } else { Err(TargetError::Not64Bit(target.cpu)) }
    }

    /// The same with a list such as `+avx2,-fma` applied.
    pub fn with_features(mut self, list: &str) -> Result<Self, TargetError> {
        let features = &self.architecture.table().features;
        for entry in list.split(',').filter(|entry| !entry.is_empty()) {
            let sign = if entry.starts_with('-') { "-" } else { "+" };
            let name = entry.strip_prefix(sign).unwrap_or(entry);
            if !features.contains_key(name) {
                return Err(self.unknown("feature", name, features.keys().copied()));
            }
            self.features.extend([if self.features.is_empty() { "" } else { "," }, sign, name]);
        }
        Ok(self)
    }

    pub fn can_run_64_bits(&self) -> bool {
        !matches!(self.architecture, Architecture::X86 | Architecture::Riscv)
            || self.all_features().contains("64bit")
    }

    /// Every feature that its code may use.
    pub fn all_features(&self) -> Features {
        let table = self.architecture.table();
        let mut all = table.features_of(&self.cpu);
        table.apply(&mut all, &self.features);
        if self.family == Family::Nvptx {
            crate::nvptx::add_earlier(&self.cpu, &mut all);
        }
        all
    }

    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    pub fn family(&self) -> Family {
        self.family
    }

    pub fn triple(&self) -> &str {
        &self.triple
    }

    pub fn cpu(&self) -> &str {
        &self.cpu
    }

    /// What is added to or removed from the processor's own features.
    pub fn features(&self) -> &str {
        &self.features
    }

    pub fn tune(&self) -> Option<&str> {
        self.tune.as_deref()
    }

    /// Whether it has this machine's architecture and operating system.
    pub fn is_host(&self) -> bool {
        is_host(&self.triple)
    }
}

fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or("")
}

fn is_host(triple: &str) -> bool {
    let host = llvm::host_triple();
    let system = |triple: &str| triple.split('-').nth(2).map(str::to_owned);
    architecture(triple) == architecture(&host) && system(triple) == system(&host)
}
