//! The processors that Pragmata compiles for. This crate knows LLVM's tables, and nothing of MLIR.

mod llvm;

pub use llvm::Machine;

/// A target as the user names it. Whatever is left out has a default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetRequest {
    /// An LLVM triple, `spirv-opencl` or `spirv-vulkan`; by default this machine's triple.
    pub triple: Option<String>,
    /// A processor or `native`; by default the target's baseline.
    pub cpu: Option<String>,
    /// Features to add or remove, as in `+avx2,-fma`.
    pub features: Option<String>,
    /// The processor to tune for.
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
    #[error("{0} has no processors or features to choose from")]
    Portable(String),
    #[error("'native' means this machine, which is not {0}; name a processor")]
    NotNative(String),
    #[error("unknown {kind} '{name}' for {triple}{}", suggest(.nearest))]
    Unknown { kind: &'static str, name: String, triple: String, nearest: Option<String> },
    #[error("'{0}' with these features cannot run 64-bit code")]
    Not64Bit(String),
}

fn suggest(nearest: &Option<String>) -> String {
    nearest.as_ref().map(|name| format!("; did you mean '{name}'?")).unwrap_or_default()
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
    family: Family,
    cpu: String,
    features: String,
    tune: Option<String>,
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
        if baseline_cpu.is_empty() {
            let (cpu, features) = Default::default();
            return match [&request.cpu, &request.features, &request.tune] {
                [None, None, None] => Ok(Self { triple, family, cpu, features, tune: None }),
                _ => Err(TargetError::Portable(triple)),
            };
        }

        let known =
            |kind, name: &str, names: &[String]| match names.iter().any(|known| known == name) {
                true => Ok(name.to_owned()),
                false => {
                    let distances =
                        names.iter().map(|known| (strsim::damerau_levenshtein(name, known), known));
                    let nearest =
                        distances.min().filter(|(distance, _)| *distance <= name.len().div_ceil(3));
                    let (name, triple) = (name.to_owned(), triple.clone());
                    Err(TargetError::Unknown {
                        kind,
                        name,
                        triple,
                        nearest: nearest.map(|(_, n)| n.clone()),
                    })
                }
            };
        let processor = |name: &str| match name {
            "native" if is_host(&triple) => Ok(llvm::host_cpu()),
            "native" => Err(TargetError::NotNative(triple.clone())),
            name => known("processor", name, &llvm::processors(&triple)),
        };

        let cpu = processor(request.cpu.as_deref().unwrap_or(baseline_cpu))?;
        let tune = request.tune.as_deref().map(processor).transpose()?;
        let mut features = vec![match request.cpu.as_deref() {
            Some("native") => llvm::host_features(),
            _ => baseline_features.to_owned(),
        }];
        for feature in
            request.features.iter().flat_map(|list| list.split(',')).filter(|f| !f.is_empty())
        {
            let sign = if feature.starts_with('-') { '-' } else { '+' };
            let name = feature.strip_prefix(sign).unwrap_or(feature);
            features.push(format!("{sign}{}", known("feature", name, &llvm::features(&triple))?));
        }
        features.retain(|list| !list.is_empty());
        let features = features.join(",");
        if matches!(architecture(&triple), "x86_64" | "riscv64")
            && !llvm::has_features(&triple, &cpu, &features, "+64bit")
        {
            return Err(TargetError::Not64Bit(cpu));
        }
        Ok(Self { triple, family, cpu, features, tune })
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

    pub fn data_layout(&self) -> String {
        Machine::new(self, 0).data_layout()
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
