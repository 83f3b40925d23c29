//! Upstream's passes on tensors, with the options that we give them.

use pragmata_dialects::prelude::*;

/// Runs some passes on a function or on the module.
pub type Runner<'a> = &'a dyn Fn(Op<'_>, &[&str]) -> Result<(), Reported>;

/// The pattern that is left out assumes that a carried tensor keeps its first sizes.
pub const CANONICALIZE: &str =
    r#"canonicalize{disable-patterns="(anonymous namespace)::ForOpTensorCastFolder"}"#;

pub const CLEAN_UP: &[&str] = &[CANONICALIZE, "cse", CANONICALIZE];

/// Upstream's `tosa-to-linalg-pipeline` without the limits of a profile, and what it leaves to its users.
pub const FROM_TOSA: &[&str] = &[
    "tosa-to-scf",
    "tosa-optional-decompositions",
    CANONICALIZE,
    "tosa-infer-shapes",
    "tosa-make-broadcastable",
    "tosa-to-linalg-named{prefer-conv2d-kernel-layout-hwcf}",
    CANONICALIZE,
    "tosa-layerwise-constant-fold",
    "tosa-make-broadcastable",
    "tosa-to-linalg",
    "tosa-to-arith{include-apply-rescale}",
    "tosa-to-tensor",
    CANONICALIZE,
];

pub const BUFFERIZE: &str = "\
    one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops \
    function-boundary-type-conversion=identity-layout-map}";
