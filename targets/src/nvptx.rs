//! NVIDIA's generations. LLVM's tables do not say that each has the features of the earlier ones.

use crate::formula::Fact;
use crate::question::Question;
use crate::tables::{Architecture, Features};

/// The compute capability that kernels are built for by default.
pub const BASELINE: u32 = 70;

/// The number in a name such as `sm_80` or `ptx70`. One with a suffix, as `sm_90a`, has no successors.
fn number_in(name: &str, prefix: &str) -> Option<u32> {
    name.strip_prefix(prefix)?.parse().ok()
}

/// The compute capabilities that LLVM knows.
pub fn generations() -> impl Iterator<Item = u32> {
    Architecture::Nvptx.table().processors.keys().filter_map(|name| number_in(name, "sm_"))
}

/// The compute capabilities from which on `question` may have another answer.
pub fn turning_points(question: Question<'_>) -> Vec<u32> {
    let formula = question.on(Architecture::Nvptx);
    let numbers = formula
        .facts()
        .into_iter()
        .filter_map(|(Fact::Has(name) | Fact::Is(name))| number_in(name, "sm_"));
    let Some(first) = numbers.min() else { return Vec::new() };
    let next = generations()
        .filter(|it| *it > first && matches!(question, Question::ProcessorIs(_)))
        .min();
    [first].into_iter().chain(next).collect()
}

/// Adds the generations and the versions of PTX that come before those in `features`.
pub(crate) fn add_earlier(features: &mut Features) {
    for prefix in ["sm_", "ptx"] {
        let numbers =
            features.iter().filter_map(|it| number_in(it.trim_end_matches(['a', 'f']), prefix));
        let (latest, known) = (numbers.max(), Architecture::Nvptx.table().features.keys());
        features.extend(
            known.filter(|it| number_in(it, prefix).is_some_and(|own| Some(own) <= latest)),
        );
    }
}
