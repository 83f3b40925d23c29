//! The directives of each architecture. `docs/targets.md` says what they do.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directive {
    /// LLVM's name for the feature, which is also the spelling that adds it.
    pub feature: &'static str,
    /// The spelling that removes it. `no-` is no operator: some lack it, and some features have it.
    pub negative: &'static str,
    /// A feature that comes with this one, and without which it cannot be.
    pub implies: Option<&'static str>,
}

/// The directives of one architecture.
#[derive(Clone, Copy, Debug)]
pub struct Catalogue {
    pub directives: &'static [Directive],
    /// The processors that opt in, each with a feature. `None` if all take every directive.
    pub(crate) opt_ins: Option<&'static [(&'static str, &'static str)]>,
}

const fn pair(feature: &'static str, negative: &'static str) -> Directive {
    Directive { feature, negative, implies: None }
}

const fn branch(feature: &'static str, negative: &'static str) -> Directive {
    Directive { feature, negative, implies: Some("short-forward-branch-ialu") }
}

/// Those of LLVM's own `-mtune` syntax, which came after LLVM 22.
pub const RISCV: Catalogue = Catalogue {
    directives: &[
        pair("conditional-cmv-fusion", "no-conditional-cmv-fusion"),
        pair("disable-latency-sched-heuristic", "enable-latency-sched-heuristic"),
        pair("disable-misched-load-clustering", "enable-misched-load-clustering"),
        pair("disable-misched-store-clustering", "enable-misched-store-clustering"),
        pair("disable-postmisched-load-clustering", "enable-postmisched-load-clustering"),
        pair("disable-postmisched-store-clustering", "enable-postmisched-store-clustering"),
        pair("no-default-unroll", "enable-default-unroll"),
        pair("no-sink-splat-operands", "sink-splat-operands"),
        pair("predictable-select-expensive", "no-predictable-select-expensive"),
        pair("prefer-ascending-load-store", "no-prefer-ascending-load-store"),
        pair("prefer-vsetvli-over-read-vlenb", "no-prefer-vsetvli-over-read-vlenb"),
        pair("prefer-w-inst", "no-prefer-w-inst"),
        pair("short-forward-branch-ialu", "no-short-forward-branch-ialu"),
        branch("short-forward-branch-iload", "no-short-forward-branch-iload"),
        branch("short-forward-branch-iminmax", "no-short-forward-branch-iminmax"),
        branch("short-forward-branch-imul", "no-short-forward-branch-imul"),
        pair("single-element-vec-fp64", "full-vec-fp64"),
        pair("use-postra-scheduler", "no-use-postra-scheduler"),
        pair("vl-dependent-latency", "no-vl-dependent-latency"),
        pair("vxrm-pipeline-flush", "no-vxrm-pipeline-flush"),
    ],
    opt_ins: Some(&[
        ("sifive-x180", "single-element-vec-fp64"),
        ("sifive-x280", "single-element-vec-fp64"),
        ("sifive-x390", "single-element-vec-fp64"),
    ]),
};

pub const X86: Catalogue = Catalogue {
    directives: &[
        pair("idivq-to-divl", "no-idivq-to-divl"),
        pair("prefer-128-bit", "no-prefer-128-bit"),
        pair("prefer-256-bit", "no-prefer-256-bit"),
        pair("prefer-no-gather", "prefer-gather"),
        pair("slow-3ops-lea", "no-slow-3ops-lea"),
        pair("slow-incdec", "no-slow-incdec"),
    ],
    opt_ins: None,
};

pub const AARCH64: Catalogue = Catalogue {
    directives: &[
        pair("disable-ldp", "enable-ldp"),
        pair("disable-stp", "enable-stp"),
        pair("slow-misaligned-128store", "no-slow-misaligned-128store"),
        pair("slow-paired-128", "no-slow-paired-128"),
        pair("use-fixed-over-scalable-if-equal-cost", "no-use-fixed-over-scalable-if-equal-cost"),
    ],
    opt_ins: None,
};
