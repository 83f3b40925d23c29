//! Every pass and pipeline that can be asked for by name.

use pragmata_dialects::prelude::*;
use pragmata_interface::Limits;
use pragmata_targets::{Family, Target, TargetRequest};

use super::input;
use super::order::Lowering;
use crate::directives::cache::marks;
use crate::directives::feature::resolve;
use crate::directives::{hint, seal};
use crate::lowering::feature::{clones, guards, probes};
use crate::lowering::gpu::arithmetic;
use crate::lowering::gpu::spirv::module;
use crate::lowering::hint::{loop_controls, lower};
use crate::lowering::kernels::{self, check, offload, partition};
use crate::lowering::llvm::{self, allocas, atomics, selection, stack, switches, target};
use crate::lowering::{cache, threads};
use crate::math::{cpu, extrema, guard};
use crate::rewrite::loops;
use crate::schedule;
use crate::support::report;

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

type Run = fn(Op<'_>, &Given) -> Result<(), Reported>;

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// A pass that needs no dialects but those in its input.
    Run(Run),
    /// A pass that may bring in others.
    Lower(Run),
    /// One that may bring in those of GPUs too, which take a while to load.
    Offload(Run),
    /// Gives the text of the passes to run.
    Pipeline(fn(&Given) -> String),
}

/// The value of each option. It is empty for one that was not given.
pub(crate) struct Given(pub Vec<(&'static str, String)>);

impl Given {
    fn text(&self, option: &PassOption) -> Option<String> {
        let (_, value) = self.0.iter().find(|(name, _)| *name == option.name)?;
        (!value.is_empty()).then(|| value.clone())
    }

    fn flag(&self, option: &PassOption) -> bool {
        self.text(option).is_some()
    }

    fn target(&self) -> TargetRequest {
        TargetRequest {
            triple: self.text(&TARGET),
            cpu: self.text(&CPU),
            features: self.text(&FEATURES),
            tune: self.text(&TUNE),
        }
    }

    /// The target, or an error at `root`.
    fn resolved(&self, root: Op<'_>) -> Result<Target, Reported> {
        Ok(Target::resolve(&self.target()).map_err(|error| root.error("target", error))?)
    }

    fn family(&self, root: Op<'_>) -> Result<Family, Reported> {
        self.resolved(root).map(|target| target.family())
    }

    fn gpu(&self, root: Op<'_>) -> Result<Target, Reported> {
        match self.resolved(root)? {
            target if target.family() != Family::Cpu => Ok(target),
            target => Err(root
                .error(
                    "target",
                    format!("{} has no kernels; name a GPU as the target", target.triple()),
                )
                .into()),
        }
    }

    fn device(&self) -> Option<Limits> {
        let [workgroup_size, shared_bytes] =
            [WORKGROUP_SIZE, SHARED_BYTES].map(|option| self.text(&option)?.parse::<u32>().ok());
        Some(Limits {
            workgroup_size: workgroup_size?.max(1),
            shared_bytes: shared_bytes.unwrap_or(0),
            is_emulated: self.flag(&EMULATED),
        })
    }

    /// A whole pipeline. It serves either the targets of the SPIR-V dialect or all the others.
    fn pipeline(&self, is_for_spirv: bool) -> String {
        let mut target = self.target();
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
            is_exact: self.flag(&EXACT),
            always_fork: self.flag(&ALWAYS_FORK),
            for_own_backend: false,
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
const STRICT: PassOption = flag("strict", "Make a refused directive an error");

const EXACT: PassOption =
    flag("exact", "The code will run on just this CPU, and not on its successors");
const CLONES: PassOption = text("clones", "Processors or features that get versions of their own");
const ALWAYS_FORK: PassOption =
    flag("always-fork", "Give threads even to a construct with little to do");
const OWN_BACKEND: PassOption = flag(
    "own-backend",
    "Pragmata itself takes the result further, and guards against upstream's faults",
);
const ONLY_LAUNCHES: PassOption =
    flag("only-launches", "The target is that of compute constructs alone");
const SPIRV: PassOption =
    flag("spirv", "Demand a target of the SPIR-V dialect, and not one of LLVM");
const WORKGROUP_SIZE: PassOption = text(
    "workgroup-size",
    "The most invocations in a workgroup of the device that the host code will drive",
);
const SHARED_BYTES: PassOption =
    text("shared-bytes", "The memory that a workgroup can share there");
const EMULATED: PassOption = flag("emulated", "A CPU plays that device");

const fn aimed(name: &'static str, summary: &'static str, action: Action) -> Definition {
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
        options: &[TARGET, CPU, FEATURES, TUNE, CLONES, EXACT, ALWAYS_FORK, FAST_MATH, STRICT],
        action: Action::Pipeline(|given| given.pipeline(false)),
    },
    Definition {
        name: "pragmata-to-spirv",
        summary: "Compile the kernels of a program to the spirv dialect, by default for OpenCL",
        options: &[TARGET, CPU, FEATURES, TUNE, FAST_MATH, STRICT],
        action: Action::Pipeline(|given| given.pipeline(true)),
    },
    Definition {
        name: "pragmata-check-target",
        summary: "Refuse a target that the other pipeline serves",
        options: &[TARGET, SPIRV],
        action: Action::Run(|op, given| {
            input::check_target(op, &given.resolved(op)?, given.flag(&SPIRV))
        }),
    },
    pass("oacc-check", "Check OpenACC's rules", Action::Lower(|op, _| seal::check(op))),
    pass(
        "oacc-import",
        "Turn upstream's acc dialect into oacc, then seal",
        Action::Lower(|op, _| seal::import_and_run(op)),
    ),
    pass(
        "pragmata-seal",
        "Check directives and put them in a form that other passes cannot misread",
        Action::Run(|op, _| seal::run(op)),
    ),
    Definition {
        name: "feature-resolve",
        summary: "Answer the predicates that the target settles, and refuse unguarded intrinsics",
        options: &[TARGET, CPU, FEATURES, TUNE, EXACT, ONLY_LAUNCHES],
        action: Action::Lower(|op, given| {
            let (is_exact, only_launches) = (given.flag(&EXACT), given.flag(&ONLY_LAUNCHES));
            resolve::resolve(
                op,
                &resolve::Resolution { target: given.resolved(op)?, is_exact, only_launches },
            )
        }),
    },
    pass(
        "pragmata-check-input",
        "Refuse operations and types that cannot be compiled",
        Action::Run(|op, _| input::check_input(op)),
    ),
    pass(
        "pragmata-fast-math",
        "Allow contraction, reordering and approximation everywhere",
        Action::Run(|op, _| input::allow_fast_math(op)),
    ),
    pass(
        "hint-resolve",
        "Refuse hints whose loop is gone or changed",
        Action::Run(|op, _| hint::resolve::resolve(op)),
    ),
    pass(
        "pragmata-parallel-to-for",
        "Turn scf.parallel and scf.forall into nests of scf.for",
        Action::Run(|op, _| loops::parallel_to_for(op)),
    ),
    pass(
        "cache-to-marks",
        "Make plain accesses of cache operations, with their policies on their locations",
        Action::Lower(|op, _| marks::to_marks(op)),
    ),
    aimed(
        "cache-report",
        "Record what the target makes of each cache policy",
        Action::Run(|op, given| cache::report(op, given.family(op)?)),
    ),
    Definition {
        name: "oacc-to-openmp",
        summary: "Make threads of gangs, and hinted loops of vector loops",
        options: &[ALWAYS_FORK],
        action: Action::Lower(|op, given| threads::lower_for_cpu(op, given.flag(&ALWAYS_FORK))),
    },
    Definition {
        name: "feature-clone",
        summary: "Have each entry to the module choose among versions for several processors",
        options: &[TARGET, CPU, FEATURES, TUNE, CLONES],
        action: Action::Lower(|op, given| {
            clones::clone_entries(
                op,
                &given.resolved(op)?,
                &given.text(&CLONES).unwrap_or_default(),
            )
        }),
    },
    aimed(
        "feature-outline-guards",
        "Make a function with more features of the code under each guard",
        Action::Lower(|op, given| guards::outline_guards(op, &given.resolved(op)?)),
    ),
    aimed(
        "feature-to-probes",
        "Test the processor at run time for the predicates that are left",
        Action::Lower(|op, given| probes::to_probes(op, &given.resolved(op)?)),
    ),
    aimed(
        "hint-reshape",
        "Split, order, pack, distribute, jam, unroll and vectorize loops, where that is legal",
        Action::Lower(|op, given| schedule::apply_hints(op, &given.resolved(op)?)),
    ),
    aimed(
        "loop-transform",
        "Apply to each scf.for the one transformation that its attribute asks for; no pipeline runs this",
        Action::Lower(|op, given| {
            crate::transforms::pass::transform_loops(op, &given.resolved(op)?)
        }),
    ),
    pass(
        "pragmata-expand-atomics",
        "Make compare-and-swap loops of the atomics that upstream cannot lower",
        Action::Lower(|op, _| atomics::expand(op)),
    ),
    pass(
        "pragmata-expand-extrema",
        "Make comparisons of the maxima and minima of floats wider than f64",
        Action::Lower(|op, _| extrema::expand_extrema(op)),
    ),
    Definition {
        name: "hint-to-metadata",
        summary: "Turn hints into LLVM loop annotations",
        options: &[OWN_BACKEND],
        action: Action::Lower(|op, given| lower::to_metadata(op, given.flag(&OWN_BACKEND))),
    },
    pass(
        "pragmata-place-allocas",
        "Move small stack variables to their function's entry, and large ones to the heap",
        Action::Run(|op, _| allocas::place_allocas(op)),
    ),
    pass(
        "pragmata-mark-functions",
        "Record the linkage and the noalias arguments that conversion would lose",
        Action::Lower(|op, _| llvm::marks::mark_functions(op)),
    ),
    pass(
        "pragmata-mark-strides",
        "Record the accesses whose strides may be negative, which conversion would rule out",
        Action::Run(|op, _| llvm::marks::mark_strides(op)),
    ),
    pass(
        "pragmata-guard-math",
        "Rewrite the math and complex operations that upstream would fold or expand wrongly",
        Action::Run(|op, _| guard::guard_math(op)),
    ),
    pass(
        "pragmata-expand-math",
        "Spell out the math operations that upstream's conversions lack or would get wrong",
        Action::Lower(|op, _| cpu::expand_math(op)),
    ),
    pass(
        "pragmata-narrow-switches",
        "Give each scf.index_switch a selector and cases that fit 32 bits",
        Action::Lower(|op, _| switches::narrow_switches(op)),
    ),
    pass(
        "pragmata-reclaim-stack",
        "Free in each iteration of a loop the temporaries that the last one put on the stack",
        Action::Lower(|op, _| stack::reclaim_stack(op)),
    ),
    aimed(
        "cache-to-nontemporal",
        "Make streaming and uncached accesses non-temporal",
        Action::Run(|op, given| cache::make_nontemporal(op, given.family(op)?)),
    ),
    aimed(
        "pragmata-guard-selection",
        "Keep from stock LLVM's instruction selector what it would get wrong",
        Action::Lower(|op, given| selection::guard_selection(op, &given.resolved(op)?)),
    ),
    pass(
        "pragmata-apply-marks",
        "Attach to LLVM operations what was recorded before conversion",
        Action::Lower(|op, _| llvm::marks::apply_marks(op)),
    ),
    aimed(
        "pragmata-set-target",
        "Name the target on the module and its functions",
        Action::Lower(|op, given| target::set_target(op, &given.resolved(op)?)),
    ),
    pass(
        "pragmata-check-output",
        "Refuse whatever did not reach the llvm and omp dialects",
        Action::Run(|op, _| llvm::check_output(op)),
    ),
    Definition {
        name: "pragmata-report",
        summary: "Warn of each refused directive, and remove the report from the module",
        options: &[STRICT],
        action: Action::Run(|op, given| report::close(op, given.flag(&STRICT))),
    },
    pass(
        "pragmata-enrol",
        "Give each access and each question a row in the report, ahead of passes that delete dead code",
        Action::Run(|op, _| report::register_deletable(op)),
    ),
    aimed(
        "pragmata-mark-lowered",
        "Tell the library that only LLVM's work is left",
        Action::Run(|op, given| input::mark_lowered(op, &given.resolved(op)?)),
    ),
    pass(
        "pragmata-check-branches",
        "Refuse the branches that cannot be made into structured control flow",
        Action::Run(|op, _| check::check_branches(op)),
    ),
    Definition {
        name: "oacc-to-kernels",
        summary: "Make kernels of compute constructs, and calls that move their data and launch them",
        options: &[TARGET, CPU, FEATURES, TUNE, WORKGROUP_SIZE, SHARED_BYTES, EMULATED],
        action: Action::Offload(|op, given| {
            kernels::lower_for_device(
                op,
                &offload::Offload { target: given.gpu(op)?, device: given.device() },
            )
        }),
    },
    pass("oacc-keep-host", "Erase the kernels", Action::Run(|op, _| partition::keep_host(op))),
    pass(
        "oacc-keep-kernels",
        "Erase the host code",
        Action::Run(|op, _| partition::keep_kernels(op)),
    ),
    Definition {
        name: "hint-to-loop-controls",
        summary: "Turn hints into SPIR-V's loop controls",
        options: &[OWN_BACKEND],
        action: Action::Lower(|op, given| {
            loop_controls::to_loop_controls(op, given.flag(&OWN_BACKEND))
        }),
    },
    aimed(
        "pragmata-flatten-kernels",
        "Break the values of kernels into plain numbers, and their accesses into the target's",
        Action::Offload(|op, given| {
            crate::lowering::gpu::flatten_kernels(op, given.gpu(op)?.family())
        }),
    ),
    aimed(
        "pragmata-expand-arithmetic",
        "Spell out the arith and math operations that a GPU lacks",
        Action::Offload(|op, given| arithmetic::expand(op, given.gpu(op)?.family())),
    ),
    aimed(
        "pragmata-spirv-environment",
        "Tell upstream's conversions which kind of SPIR-V to make",
        Action::Offload(|op, given| module::set_environment(op, given.gpu(op)?.family())),
    ),
    aimed(
        "pragmata-assemble-spirv",
        "Convert control flow, and gather the kernels into a spirv.module",
        Action::Offload(|op, given| module::assemble(op, given.gpu(op)?.family())),
    ),
    pass(
        "pragmata-refuse-host-code",
        "Refuse the directives that are in no kernel",
        Action::Run(|op, _| report::refuse_host_code(op)),
    ),
];
