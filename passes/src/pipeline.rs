//! The order of passes from source to the LLVM dialect.

use pragmata_targets::TargetRequest;

/// How to lower a module for a CPU.
#[derive(Clone, Debug, Default)]
pub struct Lowering {
    pub target: TargetRequest,
    pub fast_math: bool,
}

/// Leaves only `scf.for` and `scf.while` as loops, then lowers the directives on them.
///
/// There is no canonicalization: it would fold hinted loops away, and LLVM does the rest better.
/// Everything that makes accesses or temporaries runs before `hint-to-metadata` tags accesses.
const DIRECTIVES: &[&str] = &[
    "hint-resolve",
    "convert-linalg-to-loops",
    "lower-affine",
    "pragmata-parallel-to-for",
    "oacc-to-openmp",
    "pragmata-expand-atomics",
    "func.func(lower-vector-mask,lower-vector-multi-reduction)",
    "convert-vector-to-scf",
    "expand-realloc",
    "memref-expand",
    "hint-to-metadata",
    "pragmata-place-allocas",
    "pragmata-mark-functions",
];

/// `convert-vector-to-llvm` simplifies control flow, so it runs while loops are still structured.
const CONVERSIONS: &[&str] = &[
    "expand-strided-metadata",
    "lower-affine",
    "convert-complex-to-standard",
    "convert-math-to-funcs{min-width-of-fpowi-exponent=33}",
    "convert-vector-to-llvm",
    "convert-math-to-llvm",
    "convert-math-to-libm",
    "convert-vector-to-llvm",
    "convert-scf-to-cf",
    "convert-complex-to-llvm",
    "finalize-memref-to-llvm",
    "convert-func-to-llvm",
    "convert-arith-to-llvm",
    "convert-index-to-llvm",
    "convert-cf-to-llvm",
    "convert-ub-to-llvm",
    "convert-openmp-to-llvm",
    "reconcile-unrealized-casts",
    "pragmata-apply-marks",
];

impl Lowering {
    /// The passes, as text. They leave the report in the module.
    pub fn passes(&self) -> String {
        let TargetRequest { triple, cpu, features, tune } = &self.target;
        let options = [("target", triple), ("cpu", cpu), ("features", features), ("tune", tune)]
            .map(|(name, value)| value.as_ref().map(|value| format!("{name}=\"{value}\"")));
        let options = Vec::from_iter(options.into_iter().flatten()).join(" ");
        let set_target = format!("pragmata-set-target{{{options}}}");

        let mut passes = vec!["oacc-import", "pragmata-check-input"];
        passes.extend(self.fast_math.then_some("pragmata-fast-math"));
        passes.extend([DIRECTIVES, CONVERSIONS].concat());
        passes.extend([&set_target, "pragmata-check-output"]);
        passes.join(",")
    }
}
