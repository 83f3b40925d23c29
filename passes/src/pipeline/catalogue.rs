//! Every pass and pipeline that can be asked for by name.

use pragmata_dialects::prelude::{Op, Reported};
use pragmata_interface::Limits;
use pragmata_targets::{Family, Target, TargetRequest};

use self::Action::{Compose, Lower, Offload, Pipeline, Run};
use super::checks;
use super::order::Lowering;
use crate::lowering::tensors::upstream::Runner;
use crate::{directives, lowering, math, rewrite, schedule, support, transforms};

pub struct Definition {
    pub name: &'static str,
    pub summary: &'static str,
    pub options: &'static [PassOption],
    pub(crate) action: Action,
}

pub struct PassOption {
    pub name: &'static str,
    pub summary: &'static str,
    pub(crate) is_flag: bool,
}

type PassFn = fn(Op<'_>, &Args) -> Result<(), Reported>;

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// A pass with no dependent dialects.
    Run(PassFn),
    /// A pass that may create operations of other dialects.
    Lower(PassFn),
    /// One that needs the GPU dialects too, which take a while to load.
    Offload(PassFn),
    /// One that runs upstream's passes on tensors, as it finds that it needs them.
    Compose(fn(Op<'_>, &Args, Runner<'_>) -> Result<(), Reported>),
    /// Gives the text of the passes to run.
    Pipeline(fn(&Args) -> String),
}

/// The value of each option. It is empty for one that was not given.
pub(crate) struct Args(pub Vec<(&'static str, String)>);

impl Args {
    fn text(&self, option: &PassOption) -> Option<String> {
        let (_, value) = self.0.iter().find(|(name, _)| *name == option.name)?;
        (!value.is_empty()).then(|| value.clone())
    }

    fn flag(&self, option: &PassOption) -> bool {
        self.text(option).is_some()
    }

    fn request(&self) -> TargetRequest {
        TargetRequest {
            triple: self.text(&TARGET),
            cpu: self.text(&CPU),
            features: self.text(&FEATURES),
            tune: self.text(&TUNE),
        }
    }

    /// The target, or an error at `root`.
    fn target(&self, root: Op<'_>) -> Result<Target, Reported> {
        Ok(Target::resolve(&self.request()).map_err(|error| root.error("target", error))?)
    }

    fn family(&self, root: Op<'_>) -> Result<Family, Reported> {
        self.target(root).map(|target| target.family())
    }

    fn gpu(&self, root: Op<'_>) -> Result<Target, Reported> {
        let target = self.target(root)?;
        if target.family() != Family::Cpu {
            return Ok(target);
        }
        let message = format!("{} has no kernels; name a GPU as the target", target.triple());
        Err(root.error("target", message).into())
    }

    fn device(&self) -> Option<Limits> {
        let [workgroup_size, shared_bytes] =
            [WORKGROUP_SIZE, SHARED_BYTES].map(|option| self.text(&option)?.parse::<u32>().ok());
        Some(Limits {
            workgroup_size: workgroup_size?.max(1),
            shared_bytes: shared_bytes.unwrap_or(0),
            has_subgroups: self.flag(&SUBGROUPS),
            is_emulated: self.flag(&EMULATED),
        })
    }

    /// A whole pipeline. It serves either the targets of the SPIR-V dialect or all the others.
    fn pipeline(&self, is_for_spirv: bool) -> String {
        let mut target = self.request();
        if is_for_spirv {
            target.triple.get_or_insert_with(|| "spirv-opencl".to_owned());
        }
        let check = format!(
            "pragmata-check-target{{target=\"{}\" spirv={is_for_spirv}}}",
            target.triple.as_deref().unwrap_or("")
        );
        let lowering = Lowering {
            target,
            fast_math: self.flag(&FAST_MATH),
            auto: self.flag(&AUTO),
            is_exact: self.flag(&EXACT),
            always_fork: self.flag(&ALWAYS_FORK),
            for_own_backend: false,
            is_raised: false,
            clones: self.text(&CLONES).unwrap_or_default(),
        };
        format!("{check},{},pragmata-report{{strict={}}}", lowering.passes(), self.flag(&STRICT))
    }
}

const fn text(name: &'static str, summary: &'static str) -> PassOption {
    PassOption { name, summary, is_flag: false }
}

const fn flag(name: &'static str, summary: &'static str) -> PassOption {
    PassOption { name, summary, is_flag: true }
}

const TARGET: PassOption = text("target", "An LLVM triple, spirv-opencl or spirv-vulkan");
const CPU: PassOption = text("cpu", "A processor or `native`; by default the target's baseline");
const FEATURES: PassOption = text("features", "Features to add or remove, as in +avx2,-fma");
const TUNE: PassOption = text("tune", "The processor to tune for, and directives after a colon");
const FAST_MATH: PassOption = flag("fast-math", "Allow contraction, reordering and approximation");
const AUTO: PassOption = flag("auto", "Schedule and parallelize each nest that has no directive");
const STRICT: PassOption = flag("strict", "Make a refused directive an error");

const EXACT: PassOption =
    flag("exact", "The code will run on just this CPU, and not on its successors");
const CLONES: PassOption = text("clones", "Processors or features that get versions of their own");
const ALWAYS_FORK: PassOption =
    flag("always-fork", "Start threads even for a construct with little work");
const OWN_BACKEND: PassOption = flag(
    "own-backend",
    "The result is for Pragmata's back end, which works around upstream's bugs",
);
const OFFLOAD: PassOption = flag("offload", "The nests may run on a device");
const ONLY_LAUNCHES: PassOption =
    flag("only-launches", "The target applies only to compute constructs");
const SPIRV: PassOption =
    flag("spirv", "Demand a target of the SPIR-V dialect, and not one of LLVM");
const WORKGROUP_SIZE: PassOption = text(
    "workgroup-size",
    "The most invocations in a workgroup of the device that the host code will drive",
);
const SHARED_BYTES: PassOption =
    text("shared-bytes", "The memory that a workgroup can share there");
const SUBGROUPS: PassOption = flag("subgroups", "That device can reduce within subgroups");
const EMULATED: PassOption = flag("emulated", "A CPU emulates that device");
const PORTABLE: PassOption = flag("portable", "Those limits stand for any device of the target");
const VARIANT: PassOption =
    text("variant", "The position of the device's kernels in the module's image");

const fn targeted(name: &'static str, summary: &'static str, action: Action) -> Definition {
    Definition { name, summary, options: &[TARGET, CPU, FEATURES, TUNE], action }
}

const fn pass(name: &'static str, summary: &'static str, action: Action) -> Definition {
    Definition { name, summary, options: &[], action }
}

/// The pipelines, then the passes for CPUs in the order in which they run, then those for GPUs.
pub static CATALOGUE: &[Definition] = &[
    Definition {
        name: "pragmata-to-llvm",
        summary: "Compile a program for a CPU, or its kernels for a GPU, down to the llvm and omp dialects",
        options: &[
            TARGET,
            CPU,
            FEATURES,
            TUNE,
            CLONES,
            EXACT,
            ALWAYS_FORK,
            FAST_MATH,
            AUTO,
            STRICT,
        ],
        action: Pipeline(|args| args.pipeline(false)),
    },
    Definition {
        name: "pragmata-to-spirv",
        summary: "Compile the kernels of a program to the spirv dialect, by default for OpenCL",
        options: &[TARGET, CPU, FEATURES, TUNE, FAST_MATH, AUTO, STRICT],
        action: Pipeline(|args| args.pipeline(true)),
    },
    Definition {
        name: "pragmata-check-target",
        summary: "Refuse a target that the other pipeline serves",
        options: &[TARGET, SPIRV],
        action: Run(|op, args| checks::check_target(op, &args.target(op)?, args.flag(&SPIRV))),
    },
    pass("oacc-check", "Check OpenACC's rules", Lower(|op, _| directives::seal::check(op))),
    pass(
        "oacc-import",
        "Turn upstream's acc dialect into oacc, then seal",
        Lower(|op, _| directives::seal::import_and_run(op)),
    ),
    pass(
        "pragmata-seal",
        "Check directives and put them in a form that other passes cannot misread",
        Run(|op, _| directives::seal::run(op)),
    ),
    Definition {
        name: "feature-resolve",
        summary: "Fold the predicates that the target decides, and refuse unguarded intrinsics",
        options: &[TARGET, CPU, FEATURES, TUNE, EXACT, ONLY_LAUNCHES],
        action: Lower(|op, args| {
            use directives::feature::resolve::{Resolution, resolve};
            let (is_exact, only_launches) = (args.flag(&EXACT), args.flag(&ONLY_LAUNCHES));
            resolve(op, &Resolution { target: args.target(op)?, is_exact, only_launches })
        }),
    },
    pass(
        "pragmata-check-input",
        "Refuse operations and types that cannot be compiled",
        Run(|op, _| checks::check_input(op)),
    ),
    Definition {
        name: "pragmata-bufferize",
        summary: "Lower tosa and tensors to linalg on buffers, and pass results as buffers",
        options: &[FAST_MATH],
        action: Compose(|op, args, run| {
            lowering::tensors::bufferize(op, args.flag(&FAST_MATH), run)
        }),
    },
    pass(
        "pragmata-fuse-linalg",
        "Fuse the outer loops of linalg operations on buffers, and shrink their temporaries",
        Lower(|op, _| transforms::fuse_linalg::fuse_all(op)),
    ),
    Definition {
        name: "pragmata-auto",
        summary: "Put each nest that has no directive under oacc.kernels",
        options: &[OFFLOAD],
        action: Lower(|op, args| directives::oacc::automatic::add_kernels(op, args.flag(&OFFLOAD))),
    },
    pass(
        "pragmata-fast-math",
        "Allow contraction, reordering and approximation everywhere",
        Run(|op, _| rewrite::fast_math::allow_all(op)),
    ),
    pass(
        "hint-resolve",
        "Refuse hints whose loop is gone or changed",
        Run(|op, _| directives::hint::resolve::resolve(op)),
    ),
    pass(
        "pragmata-linalg-to-loops",
        "Turn linalg operations on buffers into nests of scf.for, which the report can name",
        Lower(|op, _| rewrite::linalg::all_to_loops(op)),
    ),
    pass(
        "pragmata-parallel-to-for",
        "Turn scf.parallel and scf.forall into nests of scf.for",
        Run(|op, _| rewrite::serialize::parallel_to_for(op)),
    ),
    pass(
        "cache-to-marks",
        "Lower cache operations to plain accesses, with their policies on their locations",
        Lower(|op, _| directives::cache::marks::to_marks(op)),
    ),
    targeted(
        "cache-report",
        "Report how the target treats each cache policy",
        Run(|op, args| lowering::cache::report(op, args.family(op)?)),
    ),
    Definition {
        name: "oacc-to-openmp",
        summary: "Lower gangs to OpenMP threads, and vector loops to hinted loops",
        options: &[ALWAYS_FORK],
        action: Lower(|op, args| lowering::threads::lower_for_cpu(op, args.flag(&ALWAYS_FORK))),
    },
    Definition {
        name: "feature-clone",
        summary: "Multiversion each entry point for several processors",
        options: &[TARGET, CPU, FEATURES, TUNE, CLONES],
        action: Lower(|op, args| {
            let clones = args.text(&CLONES).unwrap_or_default();
            lowering::feature::clones::clone_entries(op, &args.target(op)?, &clones)
        }),
    },
    targeted(
        "feature-outline-guards",
        "Outline the code under each guard into a function with more target features",
        Lower(|op, args| lowering::feature::guards::outline_guards(op, &args.target(op)?)),
    ),
    targeted(
        "feature-to-probes",
        "Test the processor at run time for the predicates that are left",
        Lower(|op, args| lowering::feature::probes::to_probes(op, &args.target(op)?)),
    ),
    targeted(
        "hint-reshape",
        "Split, order, pack, distribute, jam, unroll and vectorize loops, where that is legal",
        Lower(|op, args| schedule::apply_hints(op, &args.target(op)?)),
    ),
    targeted(
        "loop-transform",
        "Apply to each scf.for the one transformation that its attribute asks for; no pipeline runs this",
        Lower(|op, args| transforms::pass::transform_loops(op, &args.target(op)?)),
    ),
    pass(
        "pragmata-expand-atomics",
        "Expand the atomics that upstream cannot lower into compare-and-swap loops",
        Lower(|op, _| lowering::llvm::atomics::expand(op)),
    ),
    pass(
        "pragmata-expand-extrema",
        "Expand maxima and minima of floats wider than f64 into comparisons",
        Lower(|op, _| math::extrema::expand_extrema(op)),
    ),
    Definition {
        name: "hint-to-metadata",
        summary: "Turn hints into LLVM loop annotations",
        options: &[OWN_BACKEND],
        action: Lower(|op, args| lowering::hint::lower::to_metadata(op, args.flag(&OWN_BACKEND))),
    },
    pass(
        "pragmata-place-allocas",
        "Move small stack variables to their function's entry, and large ones to the heap",
        Run(|op, _| lowering::llvm::allocas::place_allocas(op)),
    ),
    pass(
        "pragmata-mark-functions",
        "Record the linkage and the noalias arguments that conversion would lose",
        Lower(|op, _| lowering::llvm::marks::mark_functions(op)),
    ),
    pass(
        "pragmata-mark-strides",
        "Record the accesses whose strides may be negative, which conversion would rule out",
        Run(|op, _| lowering::llvm::marks::mark_strides(op)),
    ),
    pass(
        "pragmata-guard-math",
        "Rewrite the math and complex operations that upstream would fold or expand wrongly",
        Run(|op, _| math::guard::guard_math(op)),
    ),
    pass(
        "pragmata-expand-math",
        "Expand the math operations that upstream's conversions lack or would get wrong",
        Lower(|op, _| math::cpu::expand_math(op)),
    ),
    pass(
        "pragmata-guard-reshapes",
        "Replace each memref.expand_shape that upstream's lowering would crash on",
        Lower(|op, _| lowering::reshapes::guard_reshapes(op)),
    ),
    pass(
        "pragmata-narrow-switches",
        "Give each scf.index_switch a selector and cases that fit 32 bits",
        Lower(|op, _| lowering::llvm::switches::narrow_switches(op)),
    ),
    pass(
        "pragmata-fold-descriptors",
        "Take the fields of memref descriptors from where they were put in",
        Run(|op, _| lowering::llvm::descriptors::fold_descriptors(op)),
    ),
    pass(
        "pragmata-share-forks",
        "Start the gangs of all launches through one function",
        Lower(|op, _| lowering::llvm::forks::share_forks(op)),
    ),
    pass(
        "pragmata-reclaim-stack",
        "Restore the stack pointer in loops that allocate temporaries on the stack",
        Lower(|op, _| lowering::llvm::stack::reclaim_stack(op)),
    ),
    targeted(
        "cache-to-nontemporal",
        "Make streaming and uncached accesses non-temporal",
        Run(|op, args| lowering::cache::make_nontemporal(op, args.family(op)?)),
    ),
    targeted(
        "pragmata-guard-selection",
        "Work around bugs in stock LLVM's instruction selection",
        Lower(|op, args| lowering::llvm::selection::guard_selection(op, &args.target(op)?)),
    ),
    pass(
        "pragmata-apply-marks",
        "Attach to LLVM operations what was recorded before conversion",
        Lower(|op, _| lowering::llvm::marks::apply_marks(op)),
    ),
    targeted(
        "pragmata-set-target",
        "Set the target on the module and its functions",
        Lower(|op, args| lowering::llvm::target::set_target(op, &args.target(op)?)),
    ),
    pass(
        "pragmata-check-output",
        "Refuse whatever did not reach the llvm and omp dialects",
        Run(|op, _| lowering::llvm::check_output(op)),
    ),
    Definition {
        name: "pragmata-report",
        summary: "Warn of each refused directive, and remove the report from the module",
        options: &[STRICT],
        action: Run(|op, args| support::report::close(op, args.flag(&STRICT))),
    },
    pass(
        "pragmata-enrol",
        "Register cache accesses and feature queries in the report, before dead code is deleted",
        Run(|op, _| support::report::register_deletable(op)),
    ),
    targeted(
        "pragmata-mark-lowered",
        "Mark the module as ready for LLVM's back end",
        Run(|op, args| support::report::mark_lowered(op, args.target(op)?.triple())),
    ),
    pass(
        "pragmata-check-branches",
        "Refuse the branches that cannot be made into structured control flow",
        Run(|op, _| lowering::kernels::check::check_branches(op)),
    ),
    pass(
        "oacc-to-runtime",
        "Turn data directives, data clauses and queues into calls of the runtime",
        Lower(|op, _| lowering::offload::data::lower_data(op)),
    ),
    Definition {
        name: "oacc-version",
        summary: "Give each compute construct a version for one more device, beside that for the CPU",
        options: &[VARIANT],
        action: Lower(|op, args| {
            let variant = args.text(&VARIANT).and_then(|it| it.parse().ok());
            lowering::offload::versions::add_versions(op, variant.unwrap_or(0))
        }),
    },
    Definition {
        name: "oacc-to-kernels",
        summary: "Outline compute constructs into kernels, with calls for data transfers and launches",
        options: &[
            TARGET,
            CPU,
            FEATURES,
            TUNE,
            WORKGROUP_SIZE,
            SHARED_BYTES,
            SUBGROUPS,
            EMULATED,
            PORTABLE,
        ],
        action: Offload(|op, args| {
            let (target, device, is_portable) =
                (args.gpu(op)?, args.device(), args.flag(&PORTABLE));
            lowering::kernels::lower_for_device(
                op,
                &lowering::kernels::offload::Offload { target, device, is_portable },
            )
        }),
    },
    pass(
        "oacc-keep-host",
        "Erase the kernels",
        Run(|op, _| lowering::kernels::partition::keep_host(op)),
    ),
    pass(
        "oacc-keep-kernels",
        "Erase the host code",
        Run(|op, _| lowering::kernels::partition::keep_kernels(op)),
    ),
    Definition {
        name: "hint-to-loop-controls",
        summary: "Turn hints into SPIR-V's loop controls",
        options: &[OWN_BACKEND],
        action: Lower(|op, args| {
            lowering::hint::loop_controls::to_loop_controls(op, args.flag(&OWN_BACKEND))
        }),
    },
    targeted(
        "pragmata-flatten-kernels",
        "Scalarize the values of kernels, and lower their accesses to the target's",
        Offload(|op, args| lowering::gpu::flatten_kernels(op, args.gpu(op)?.family())),
    ),
    targeted(
        "pragmata-expand-arithmetic",
        "Expand the arith and math operations that a GPU lacks",
        Offload(|op, args| lowering::gpu::arithmetic::expand(op, args.gpu(op)?.family())),
    ),
    targeted(
        "pragmata-spirv-environment",
        "Set the SPIR-V target environment for upstream's conversions",
        Offload(|op, args| {
            lowering::gpu::spirv::module::set_environment(op, args.gpu(op)?.family())
        }),
    ),
    targeted(
        "pragmata-assemble-spirv",
        "Convert control flow, and gather the kernels into a spirv.module",
        Offload(|op, args| lowering::gpu::spirv::module::assemble(op, args.gpu(op)?.family())),
    ),
    pass(
        "pragmata-refuse-host-code",
        "Refuse the directives that are in no kernel",
        Run(|op, _| support::report::refuse_host_code(op)),
    ),
];
