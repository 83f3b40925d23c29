//! Every pass and pipeline that can be asked for by name.

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::Op;
use pragmata_targets::TargetRequest;

use crate::pipeline::Lowering;
use crate::{atomic, hint, llvm, oacc, prepare, report, seal};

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
}

const fn text(name: &'static str, summary: &'static str) -> PassOption {
    PassOption { name, summary, is_flag: false }
}

const fn flag(name: &'static str, summary: &'static str) -> PassOption {
    PassOption { name, summary, is_flag: true }
}

const TARGET: PassOption = text("target", "An LLVM triple; by default this machine's");
const CPU: PassOption = text("cpu", "A processor or `native`; by default the target's baseline");
const FEATURES: PassOption = text("features", "Features to add or remove, as in +avx2,-fma");
const TUNE: PassOption = text("tune", "The processor to tune for");
const FAST_MATH: PassOption = flag("fast-math", "Allow contraction, reordering and approximation");
const STRICT: PassOption = flag("strict", "Make a refused directive an error");

const fn pass(name: &'static str, summary: &'static str, action: Action) -> Definition {
    Definition { name, summary, options: &[], action }
}

/// The pipeline, then its passes in the order in which it runs them.
pub static CATALOGUE: &[Definition] = &[
    Definition {
        name: "pragmata-to-llvm",
        summary: "Compile for a CPU, down to the llvm and omp dialects",
        options: &[TARGET, CPU, FEATURES, TUNE, FAST_MATH, STRICT],
        action: Action::Pipeline(|given| {
            let lowering = Lowering { target: given.target(), fast_math: given.flag(&FAST_MATH) };
            format!("{},pragmata-report{{strict={}}}", lowering.passes(), given.flag(&STRICT))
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
    pass(
        "pragmata-check-input",
        "Refuse operations and types that cannot be compiled",
        Action::Run(|op, _| prepare::check_input(op)),
    ),
    pass(
        "pragmata-fast-math",
        "Allow contraction, reordering and approximation everywhere",
        Action::Run(|op, _| prepare::allow_fast_math(op)),
    ),
    pass(
        "hint-resolve",
        "Refuse hints whose loop is gone or changed, and those that reshape a nest",
        Action::Run(|op, _| hint::resolve(op)),
    ),
    pass(
        "pragmata-parallel-to-for",
        "Turn scf.parallel and scf.forall into nests of scf.for",
        Action::Run(|op, _| prepare::parallel_to_for(op)),
    ),
    pass(
        "oacc-to-openmp",
        "Make threads of gangs, and hinted loops of vector loops",
        Action::Lower(|op, _| oacc::lower_for_cpu(op)),
    ),
    pass(
        "pragmata-expand-atomics",
        "Make compare-and-swap loops of the atomics that upstream cannot lower",
        Action::Lower(|op, _| atomic::expand(op)),
    ),
    pass(
        "hint-to-metadata",
        "Turn hints into LLVM loop annotations",
        Action::Lower(|op, _| hint::to_metadata(op)),
    ),
    pass(
        "pragmata-place-allocas",
        "Move small stack variables to their function's entry, and large ones to the heap",
        Action::Run(|op, _| llvm::place_allocas(op)),
    ),
    pass(
        "pragmata-mark-functions",
        "Record the linkage and the noalias arguments that conversion would lose",
        Action::Lower(|op, _| llvm::mark_functions(op)),
    ),
    pass(
        "pragmata-apply-marks",
        "Attach to LLVM operations what was recorded before conversion",
        Action::Lower(|op, _| llvm::apply_marks(op)),
    ),
    Definition {
        name: "pragmata-set-target",
        summary: "Name the target on the module and its functions",
        options: &[TARGET, CPU, FEATURES, TUNE],
        action: Action::Lower(|op, given| llvm::set_target(op, &given.target())),
    },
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
];
