//! The processors that Pragmata compiles for. This crate knows LLVM's tables, and nothing of MLIR.

mod llvm;

pub use llvm::Machine;

/// A target as the user names it. Whatever is left out has a default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetRequest {
    /// An LLVM triple; by default this machine's.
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
    #[error("cannot compile for '{0}'; give the triple of an x86_64, aarch64 or riscv64 system")]
    Triple(String),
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

/// An architecture, with the processor and the features that every system of it has.
const BASELINES: [(&str, &str, &str); 3] = [
    ("x86_64", "x86-64", ""),
    ("aarch64", "generic", "+neon"),
    ("riscv64", "generic-rv64", "+m,+a,+f,+d,+c"),
];

/// A target whose every name LLVM knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    triple: String,
    cpu: String,
    features: String,
    tune: Option<String>,
}

impl Target {
    pub fn resolve(request: &TargetRequest) -> Result<Self, TargetError> {
        let written = request.triple.clone().unwrap_or_else(llvm::host_triple);
        let triple = llvm::normalize(&written);
        let baseline = BASELINES.iter().find(|(name, ..)| *name == architecture(&triple));
        let &(_, baseline_cpu, baseline_features) = baseline.ok_or(TargetError::Triple(written))?;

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
        if architecture(&triple) != "aarch64"
            && !llvm::has_features(&triple, &cpu, &features, "+64bit")
        {
            return Err(TargetError::Not64Bit(cpu));
        }
        Ok(Self { triple, cpu, features, tune })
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
