//! The meaning of each `feature` predicate, and its evaluation at compile time.

use crate::formula::{Fact, Formula};
use crate::tables::{Architecture, Features, Table, nearest, suggest};
use crate::target::{Family, Target};
use crate::{intrinsics, nvptx, probe};

/// The features that a system can switch off in a processor that has them.
const NEED_OS_SUPPORT: [&str; 6] = ["avx", "avx2", "avx512f", "sve", "sme", "v"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question<'a> {
    /// A feature, or all that can be tested of a processor or a level such as `x86-64-v3`.
    Supports(&'a str),
    ProcessorIs(&'a str),
    Invocable(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no target has the {kind} '{name}'{}", suggest(.nearest))]
pub struct UnknownName {
    kind: &'static str,
    name: String,
    nearest: Option<String>,
}

/// Whether `name` is of an extension of OpenCL or Vulkan. There is no closed list of those.
fn is_extension(name: &str) -> bool {
    name.starts_with("cl_") || name.starts_with("VK_")
}

impl<'a> Question<'a> {
    /// The one that asks for the fact with this [`Fact::name`].
    pub fn named(name: &'a str) -> Option<Self> {
        name.strip_prefix("supports.")
            .map(Self::Supports)
            .or(name.strip_prefix("processor_is.").map(Self::ProcessorIs))
    }

    pub fn check(self) -> Result<(), UnknownName> {
        let tables = || Architecture::ALL.into_iter().map(Architecture::table);
        let processors = || tables().flat_map(|table| table.processors.keys().copied());
        let (kind, name, known) = match self {
            Self::Supports(name) if is_extension(name) => return Ok(()),
            Self::Invocable(name) if intrinsics::exists(name) => return Ok(()),
            Self::Supports(name) => {
                let features = tables().flat_map(|table| table.features.keys().copied());
                ("feature", name, features.chain(processors()).collect())
            }
            Self::ProcessorIs(name) => ("processor", name, processors().collect()),
            Self::Invocable(name) => ("intrinsic", name, Vec::new()),
        };
        match known.contains(&name) {
            true => Ok(()),
            false => {
                Err(UnknownName { kind, name: name.to_owned(), nearest: nearest(name, known) })
            }
        }
    }

    /// Its formula on `architecture`. A name of another architecture is false.
    pub fn on(self, architecture: Architecture) -> Formula {
        let table = architecture.table();
        let is_cpu =
            matches!(architecture, Architecture::X86 | Architecture::Aarch64 | Architecture::Riscv);
        match self {
            Self::Invocable(name) => intrinsics::needs(name, architecture),
            // SPIR-V may later be compiled for an AMD GPU.
            Self::Supports(name) | Self::ProcessorIs(name)
                if architecture == Architecture::Spirv =>
            {
                let is_known = |table: &Table| {
                    table.processors.contains_key(name)
                        || self == Self::Supports(name) && table.features.contains_key(name)
                };
                match self {
                    _ if !is_known(table)
                        && !is_known(Architecture::Amdgpu.table())
                        && !is_extension(name) =>
                    {
                        Formula::constant(false)
                    }
                    Self::Supports(_) => Formula::has(name),
                    _ => Formula::Fact(Fact::Is(name.to_owned())),
                }
            }
            Self::Supports(name) => match table.processors.get(name) {
                Some(processor) => {
                    let can_be_tested = |feature: &&str| {
                        !is_cpu || probe::of_feature(architecture, feature).is_some()
                    };
                    let features = processor.features.iter().copied().filter(can_be_tested);
                    Formula::All(features.map(Formula::has).collect())
                }
                None if table.features.contains_key(name) => Formula::has(name),
                None => Formula::constant(false),
            },
            Self::ProcessorIs(name) => {
                table.processors.get(name).map_or(Formula::constant(false), |processor| {
                    let usable = NEED_OS_SUPPORT
                        .into_iter()
                        .filter(|feature| processor.features.contains(feature))
                        .map(Formula::has);
                    let fact = Fact::Is(probe::usual_name(architecture, name).to_owned());
                    Formula::All([Formula::Fact(fact)].into_iter().chain(usable).collect())
                })
            }
        }
    }

    /// The traits of a SPIR-V device, which are its features and the words of its name, that make it true.
    pub fn traits(self) -> Vec<String> {
        let (Self::Supports(name) | Self::ProcessorIs(name)) = self else { return Vec::new() };
        let (formula, is_own) = (
            self.on(Architecture::Amdgpu),
            Architecture::Spirv.table().features.contains_key(name),
        );
        let amd = Architecture::Amdgpu.table().processors.iter().filter(|(own, processor)| {
            let has = |fact: &Fact| {
                Some(matches!(fact, Fact::Has(it) if processor.features.contains(it.as_str())))
            };
            !is_own && own.starts_with("gfx") && formula.given(&has).value() == Some(true)
        });
        [name].into_iter().chain(amd.map(|(own, _)| *own)).map(str::to_owned).collect()
    }

    /// NVIDIA's compute capabilities from which on it may have another answer.
    pub fn turning_points(self) -> Vec<u32> {
        let formula = self.on(Architecture::Nvptx);
        let numbers = formula
            .facts()
            .into_iter()
            .filter_map(|(Fact::Has(name) | Fact::Is(name))| nvptx::number_in(name, "sm_"));
        let Some(first) = numbers.min() else { return Vec::new() };
        let next = nvptx::generations()
            .filter(|it| *it > first && matches!(self, Self::ProcessorIs(_)))
            .min();
        [first].into_iter().chain(next).collect()
    }
}

impl Target {
    /// Whether `fact` holds, if that is certain where code may use `granted`. A CPU is only a
    /// minimum unless it `is_exact`, and a SPIR-V device is not known at all.
    pub fn knows(&self, fact: &Fact, granted: &Features, is_exact: bool) -> Option<bool> {
        let is_exact = is_exact && self.family == Family::Cpu
            || matches!(self.family, Family::Amdgpu | Family::Nvptx);
        match fact {
            Fact::Has(feature) if granted.contains(feature.as_str()) => Some(true),
            Fact::Is(name) if is_exact => {
                Some(name == probe::usual_name(self.architecture, &self.cpu))
            }
            Fact::Is(name) if self.architecture == Architecture::Spirv && !self.cpu.is_empty() => {
                Some(*name == self.cpu)
            }
            Fact::Has(feature) if self.architecture == Architecture::Spirv => self
                .features
                .split(',')
                .any(|entry| entry.strip_prefix('-') == Some(feature))
                .then_some(false),
            // LLVM does not look for every feature that a program can test.
            Fact::Has(feature)
                if self.is_native
                    && !self.features.split(',').any(|entry| entry.get(1..) == Some(feature))
                    && probe::of_feature(self.architecture, feature).is_some() =>
            {
                None
            }
            _ => is_exact.then_some(false),
        }
    }
}
