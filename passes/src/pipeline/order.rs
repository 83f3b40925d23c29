//! The order of passes from source to the LLVM dialect, or to the SPIR-V dialect.

use pragmata_interface::Limits;
use pragmata_targets::{Family, Target, TargetRequest};

/// How to lower a module. For a GPU, only its kernels are left.
#[derive(Clone, Debug, Default)]
pub struct Lowering {
    pub target: TargetRequest,
    pub fast_math: bool,
    /// Whether each nest that has no directive gets `oacc.kernels`.
    pub auto: bool,
    /// Whether the code will run on just that CPU, so that every predicate can be answered.
    pub is_exact: bool,
    /// Whether even a construct with little to do gets threads.
    pub always_fork: bool,
    /// Whether Pragmata's own back end takes the result further. Else it must be safe with stock tools.
    pub for_own_backend: bool,
    /// Whether the module comes from the raiser.
    pub is_raised: bool,
    /// The processors that get versions of their own, as in `x86-64-v3,x86-64-v4`.
    pub clones: String,
}

/// How to lower the compute constructs of a module for a device that its host code drives.
#[derive(Clone, Debug)]
pub struct Offloading {
    pub device: TargetRequest,
    pub limits: Limits,
    /// The position of its kernels in the image, if the CPU has versions of the constructs too.
    pub variant: Option<usize>,
}

/// Leaves only `scf.for` and `scf.while` as loops, and only plain accesses.
///
/// No pipeline canonicalizes: that would fold hinted loops away, and merge accesses that differ only
/// in their marks. LLVM and the drivers do the rest better.
const LOOPS: &[&str] = &[
    "pragmata-guard-math",
    "hint-resolve",
    "pragmata-linalg-to-loops",
    // It finds no linalg any more, but it folds constants and erases dead code, and does nothing else.
    "convert-linalg-to-loops",
    "lower-affine",
    "pragmata-parallel-to-for",
    "cache-to-marks",
];

/// All that creates accesses or temporaries runs before `hint-to-metadata` forms access groups.
const EXPANSIONS: &[&str] = &[
    "pragmata-expand-atomics",
    "func.func(lower-vector-mask,lower-vector-multi-reduction)",
    "convert-vector-to-scf",
    "pragmata-expand-extrema",
    "expand-realloc",
    "memref-expand",
];

/// `convert-vector-to-llvm` simplifies control flow, so it runs while loops are still structured.
const CONVERSIONS: &[&str] = &[
    "pragmata-place-allocas",
    "pragmata-mark-functions",
    "pragmata-guard-reshapes",
    "expand-strided-metadata",
    "lower-affine",
    "pragmata-mark-strides",
    "convert-complex-to-standard",
    "pragmata-guard-math",
    "pragmata-expand-math",
    "pragmata-narrow-switches",
    "convert-math-to-funcs{min-width-of-fpowi-exponent=33}",
    "convert-vector-to-llvm",
    "convert-scf-to-cf",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
    "pragmata-fold-descriptors",
    "pragmata-reclaim-stack",
];

/// The raiser makes nothing for these to lower, and even an idle pass takes time.
const IDLE_IF_RAISED: &[&str] = &[
    "pragmata-bufferize",
    "pragmata-fuse-linalg",
    "pragmata-guard-reshapes",
    "pragmata-linalg-to-loops",
    "convert-linalg-to-loops",
    "func.func(lower-vector-mask,lower-vector-multi-reduction)",
    "convert-vector-to-scf",
    "expand-realloc",
];

/// Leaves a kernel with only the operations that flattening knows.
const SIMPLIFICATIONS: &[&str] = &[
    "func.func(lower-vector-mask,lower-vector-multi-reduction)",
    "pragmata-guard-reshapes",
    "expand-strided-metadata",
    "lower-affine",
    "convert-complex-to-standard",
    "pragmata-guard-math",
];

const KERNELS_TO_LLVM: &[&str] = &[
    "convert-scf-to-cf",
    "convert-math-to-llvm",
    "convert-arith-to-llvm",
    "convert-cf-to-llvm",
    "reconcile-unrealized-casts",
];

const KERNELS_TO_SPIRV: &[&str] =
    &["convert-math-to-spirv", "convert-arith-to-spirv", "reconcile-unrealized-casts"];

/// A list of passes, some of which must know the target.
struct Passes<'a> {
    target: &'a TargetRequest,
    all: Vec<String>,
}

impl<'a> Passes<'a> {
    fn new(target: &'a TargetRequest) -> Self {
        Self { target, all: Vec::new() }
    }

    fn add(mut self, names: &[&str]) -> Self {
        self.all.extend(names.iter().map(|name| (*name).to_owned()));
        self
    }

    fn targeted(self, name: &str) -> Self {
        self.targeted_with(name, "")
    }

    fn targeted_with(mut self, name: &str, more: &str) -> Self {
        let TargetRequest { triple, cpu, features, tune } = self.target;
        let options = [("target", triple), ("cpu", cpu), ("features", features), ("tune", tune)]
            .map(|(name, value)| value.as_ref().map(|value| format!("{name}=\"{value}\" ")));
        let options = options.into_iter().flatten().collect::<String>() + more;
        self.all.push(format!("{name}{{{}}}", options.trim_end()));
        self
    }

    fn family(&self) -> Family {
        Target::resolve(self.target).map_or(Family::Cpu, |target| target.family())
    }

    /// A device needs the parallelism of inner loops, which fusing the outer ones would hide.
    fn nests(self, Lowering { auto, fast_math, .. }: &Lowering, is_for_cpu: bool) -> Self {
        let kernels = format!("pragmata-auto{{offload={}}}", !is_for_cpu);
        (self.add(&[if *fast_math {
            "pragmata-bufferize{fast-math=true}"
        } else {
            "pragmata-bufferize"
        }]))
        .add(fast_math.then_some("pragmata-fast-math").as_slice())
        .add(is_for_cpu.then_some("pragmata-fuse-linalg").as_slice())
        .add(auto.then_some(&kernels[..]).as_slice())
    }

    /// `resolution` is the options of `feature-resolve`, unless that comes later.
    fn front(self, resolution: Option<&str>) -> Self {
        let passes = self.add(&["oacc-import", "pragmata-enrol"]);
        (resolution
            .into_iter()
            .fold(passes, |passes, it| passes.targeted_with("feature-resolve", it)))
        .add(&["pragmata-check-input"])
        .add(LOOPS)
    }

    /// `device` is the options of `oacc-to-kernels`.
    fn outline(self, device: &str) -> Self {
        self.add(&["pragmata-check-branches", "lift-cf-to-scf"])
            .targeted_with("oacc-to-kernels", device)
    }

    fn cpu(self, Lowering { clones, always_fork, for_own_backend, .. }: &Lowering) -> Self {
        let threads = format!("oacc-to-openmp{{always-fork={always_fork}}}");
        let metadata = format!("hint-to-metadata{{own-backend={for_own_backend}}}");
        let passes = self
            .targeted("cache-report")
            .add(&[&threads])
            .targeted_with("feature-clone", &format!("clones=\"{clones}\""))
            .targeted("feature-outline-guards")
            .targeted("feature-to-probes")
            .targeted("hint-reshape");
        let passes = passes.add(EXPANSIONS).add(&[&metadata]).add(CONVERSIONS).finish_llvm();
        if *for_own_backend { passes } else { passes.targeted("pragmata-guard-selection") }
    }

    fn kernels(self, for_own_backend: bool) -> Self {
        let is_spirv = self.family().is_spirv_dialect();
        let hints = if is_spirv { "hint-to-loop-controls" } else { "hint-to-metadata" };
        let passes = self
            .add(&["oacc-keep-kernels"])
            .targeted("feature-resolve")
            .targeted("cache-report")
            .targeted("hint-reshape")
            .add(&[&format!("{hints}{{own-backend={for_own_backend}}}")])
            .add(SIMPLIFICATIONS)
            .targeted("pragmata-flatten-kernels")
            .targeted("pragmata-expand-arithmetic");
        match is_spirv {
            true => passes
                .targeted("pragmata-spirv-environment")
                .add(KERNELS_TO_SPIRV)
                .targeted("pragmata-assemble-spirv"),
            false => passes.add(KERNELS_TO_LLVM).finish_llvm(),
        }
    }

    fn finish_llvm(self) -> Self {
        self.targeted("cache-to-nontemporal")
            .add(&["pragmata-apply-marks", "pragmata-share-forks"])
            .targeted("pragmata-set-target")
            .add(&["pragmata-check-output"])
    }

    fn text(self) -> String {
        self.all.join(",")
    }
}

impl Lowering {
    fn resolution(&self) -> String {
        format!("exact={}", self.is_exact)
    }

    fn text_of(&self, mut passes: Passes<'_>) -> String {
        let is_idle = |pass: &String| IDLE_IF_RAISED.iter().any(|name| pass.starts_with(name));
        passes.all.retain(|pass| !self.is_raised || !is_idle(pass));
        passes.text()
    }

    /// The passes, as text. They leave the report in the module.
    pub fn passes(&self) -> String {
        let passes = Passes::new(&self.target);
        let is_for_cpu = passes.family() == Family::Cpu;
        let passes = passes.nests(self, is_for_cpu).front(Some(&self.resolution()));
        self.text_of(match passes.family() {
            Family::Cpu => passes.cpu(self),
            _ => {
                passes.outline("").kernels(self.for_own_backend).add(&["pragmata-refuse-host-code"])
            }
        })
    }

    /// The passes that come before those of any [`Offloading`]. There may be `only` one device.
    pub fn before_devices(&self, only: Option<&TargetRequest>) -> String {
        let passes = Passes::new(only.unwrap_or(&self.target)).nests(self, false);
        self.text_of(passes.front(only.map(|_| ONLY_LAUNCHES)).add(&["oacc-to-runtime"]))
    }

    /// The passes that come after them, and leave the host code in the LLVM dialect.
    pub fn after_devices(&self) -> String {
        self.text_of(
            Passes::new(&self.target)
                .targeted_with("feature-resolve", &self.resolution())
                .cpu(self),
        )
    }
}

const ONLY_LAUNCHES: &str = "only-launches=true";

impl Offloading {
    /// The passes that leave both host code and kernels in the module.
    pub fn outline(&self) -> String {
        let Limits { workgroup_size, shared_bytes, has_subgroups, is_emulated } = self.limits;
        let device = format!(
            "workgroup-size={workgroup_size} shared-bytes={shared_bytes} subgroups={has_subgroups} \
             emulated={is_emulated} portable={}",
            self.variant.is_some()
        );
        let passes = self.variant.into_iter().fold(Passes::new(&self.device), |passes, variant| {
            passes
                .add(&[&format!("oacc-version{{variant={variant}}}")])
                .targeted_with("feature-resolve", ONLY_LAUNCHES)
        });
        passes.outline(&device).text()
    }

    /// The passes for a copy of that module, which leave its kernels in the target's dialect.
    pub fn kernels(&self) -> String {
        Passes::new(&self.device).kernels(true).text()
    }
}
