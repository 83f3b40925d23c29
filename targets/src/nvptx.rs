//! NVIDIA's generations. LLVM's tables do not say that each has the features of the earlier ones.

use crate::tables::{Architecture, Features};

/// The compute capability that kernels are built for by default.
pub const BASELINE: u32 = 70;

/// The number in a name such as `sm_80` or `ptx70`. One with a suffix, as `sm_90a`, has no successors.
pub(crate) fn number_in(name: &str, prefix: &str) -> Option<u32> {
    name.strip_prefix(prefix)?.parse().ok()
}

/// The compute capabilities that LLVM knows.
pub fn generations() -> impl Iterator<Item = u32> {
    Architecture::Nvptx.table().processors.keys().filter_map(|name| number_in(name, "sm_"))
}

/// The version of PTX that LLVM emits for `processor`, unless a later one is asked for.
fn least_ptx(processor: &str) -> u32 {
    match processor.trim_start_matches("sm_") {
        "72" => 61,
        "75" => 63,
        "80" => 70,
        "86" => 71,
        "87" => 74,
        "89" | "90" => 78,
        "90a" => 80,
        "100" | "100a" | "101" | "101a" => 86,
        "120" | "120a" => 87,
        "88" | "110" | "110a" | "110f" => 90,
        later if later.starts_with('1') => 88,
        _ => 60,
    }
}

/// Adds the generations and the versions of PTX that come before those of `processor` and in `features`.
pub(crate) fn add_earlier(processor: &str, features: &mut Features) {
    let version = format!("ptx{}", least_ptx(processor));
    features.extend(Architecture::Nvptx.table().features.keys().filter(|it| **it == version));
    for prefix in ["sm_", "ptx"] {
        let numbers =
            features.iter().filter_map(|it| number_in(it.trim_end_matches(['a', 'f']), prefix));
        let (latest, known) = (numbers.max(), Architecture::Nvptx.table().features.keys());
        features.extend(
            known.filter(|it| number_in(it, prefix).is_some_and(|own| Some(own) <= latest)),
        );
    }
}
