//! The options of a compilation, and the kinds of output.

use std::ffi::OsString;
use std::path::PathBuf;

use pragmata_launcher::Language;
use pragmata_passes::Lowering;
use pragmata_runtime::Api;
use pragmata_targets::{Architecture, Target, TargetRequest};

use crate::error::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Artifact {
    /// The IR after LLVM's optimizer.
    LlvmIr,
    Assembly,
    Object,
    SharedLibrary,
    Executable,
    /// A SPIR-V binary.
    Spirv,
}

/// A device on which a program is to run its compute constructs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceRequest {
    pub api: Api,
    /// Its place among [`Api::devices`]; by default the best that can run the kernels.
    pub index: Option<usize>,
}

/// What only Fortran sources need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FortranOptions {
    /// Where to look for modules and for `INCLUDE` files, as by `-I`.
    pub include_folders: Vec<PathBuf>,
    /// `NAME` or `NAME=VALUE` for the preprocessor, as by `-D`.
    pub definitions: Vec<String>,
    /// Where `.mod` files are written, as by `-J`. Without it none is kept.
    pub module_folder: Option<PathBuf>,
    /// More of flang's own flags, such as `-fdefault-real-8`.
    pub flags: Vec<String>,
}

/// The counterparts of the commands' flags. Start from the default, and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub target: TargetRequest,
    /// With a device, the target is that of the host code, and the program can only be run.
    pub device: Option<DeviceRequest>,
    /// The APIs for which the output holds kernels, beside the code for the CPU.
    pub offload: Vec<Api>,
    /// Whether the code will run on just the target's CPU. Otherwise that is a minimum, and feature
    /// predicates that it does not imply are tested at run time.
    pub is_exact: bool,
    /// Processors, levels or features that get versions of their own, among which the code chooses.
    pub clones: Vec<String>,
    /// From 0 to 3, as in `-O`. More counts as 3.
    pub optimization: u8,
    /// Allow contraction, reordering and approximation everywhere.
    pub fast_math: bool,
    /// Schedule and parallelize each nest that has no directive.
    pub auto: bool,
    /// Make a refused directive an error.
    pub strict: bool,
    /// Give the code line information.
    pub debug_lines: bool,
    pub fortran: FortranOptions,
    /// Whether the module comes from the raiser.
    pub(crate) is_raised: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: TargetRequest::default(),
            device: None,
            offload: Vec::new(),
            is_exact: false,
            clones: Vec::new(),
            optimization: 3,
            fast_math: false,
            auto: false,
            strict: false,
            debug_lines: false,
            fortran: FortranOptions::default(),
            is_raised: false,
        }
    }
}

/// What `--fast-math` permits: contraction, reordering and approximation.
pub(crate) fn fast_math_flags(language: Language) -> impl Iterator<Item = &'static str> {
    let only_of_c = ["-fno-trapping-math", "-fno-math-errno"].into_iter();
    (["-ffp-contract=fast", "-fassociative-math", "-fno-signed-zeros", "-fapprox-func"].into_iter())
        .chain(only_of_c.filter(move |_| language != Language::Fortran))
}

impl Options {
    /// The same options, as the flags of clang or flang.
    pub(crate) fn driver_flags(&self, target: &Target, language: Language) -> Vec<OsString> {
        let (request, shared, is_fortran) =
            (&self.target, &self.fortran, language == Language::Fortran);
        let mut flags = vec![format!("-O{}", self.optimization.min(3)), "-fPIC".to_owned()];
        flags.extend(is_fortran.then(|| "-ffp-contract=off".to_owned()));
        let names_cpu = if target.architecture() == Architecture::X86 { "-march" } else { "-mcpu" };
        flags.extend(request.triple.as_ref().map(|_| format!("--target={}", target.triple())));
        flags.extend(request.cpu.as_ref().map(|cpu| format!("{names_cpu}={cpu}")));
        flags.extend(request.tune.as_ref().map(|tune| format!("-mtune={tune}")));
        let forward = if is_fortran { "-Xflang" } else { "-Xclang" };
        for feature in request.features.iter().flat_map(|list| list.split(',')) {
            flags.extend([forward, "-target-feature", forward, feature].map(str::to_owned));
        }
        flags.extend(fast_math_flags(language).filter(|_| self.fast_math).map(str::to_owned));
        flags.extend(self.auto.then(|| "--auto".to_owned()));
        let apis = Vec::from_iter(self.offload.iter().map(|api| api.name()));
        flags.extend((!apis.is_empty()).then(|| format!("--offload={}", apis.join(","))));
        flags.extend(self.debug_lines.then(|| "-g".to_owned()));
        flags.extend(shared.definitions.iter().map(|definition| format!("-D{definition}")));
        flags.extend(shared.flags.iter().filter(|flag| is_fortran || *flag != "-cpp").cloned());
        let includes = shared.include_folders.iter().flat_map(|path| ["-I".into(), path.into()]);
        flags.into_iter().map(OsString::from).chain(includes).collect()
    }

    /// The target, if it and the clones exist.
    pub(crate) fn resolve(&self) -> Result<Target, Error> {
        let target = Target::resolve(&self.target)?;
        if !self.offload.is_empty() && (self.device.is_some() || !target.is_host()) {
            return Err(Error::OffloadTarget);
        }
        self.clones.iter().try_for_each(|name| target.clone_name(name).map(drop))?;
        Ok(target)
    }

    pub(crate) fn lowering(&self, for_own_backend: bool) -> Lowering {
        let Self { target, fast_math, auto, is_exact, clones, optimization, is_raised, .. } =
            self.clone();
        let (always_fork, clones) = (optimization == 0, clones.join(","));
        Lowering {
            target,
            fast_math,
            auto,
            is_exact,
            always_fork,
            for_own_backend,
            is_raised,
            clones,
        }
    }

    /// The whole pipeline, for a program with no device. `is_compiled` says whether our back end comes next.
    pub(crate) fn passes(&self, target: &Target, is_compiled: bool) -> String {
        // Below `-O2`, LLVM IR leaves work for another optimizer.
        let is_final = self.optimization > 1 || target.family().is_spirv_dialect();
        self.with_lines(self.lowering(is_compiled && is_final).passes(), target)
    }

    pub(crate) fn with_lines(&self, passes: String, target: &Target) -> String {
        let has_lines = self.debug_lines && !target.family().is_spirv_dialect();
        passes + if has_lines { ",ensure-debug-info-scope-on-llvm-func" } else { "" }
    }
}
