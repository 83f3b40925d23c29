//! Tune strings, checked against LLVM's models of processors, and the vectors that tuning leads to.

use pragmata_tune::{OptIn, split};

use crate::{Architecture, Target, TargetError};

/// Intel's fix for the flaw called Downfall makes the gathers of these families slower than scalar
/// loads. LLVM's models are of the processors without it.
const SLOW_TO_GATHER: [&str; 8] = [
    "skylake",
    "skx",
    "cascadelake",
    "cooperlake",
    "cannonlake",
    "icelake",
    "tigerlake",
    "rocketlake",
];

impl Target {
    /// The tuning features that directives may change for `processor`.
    pub fn opted_in(&self, processor: &str) -> OptIn {
        let model = self.architecture.table().processors.get(processor);
        self.architecture.tune_directives().opted_in(processor, |feature| {
            model.is_some_and(|model| model.tuning.contains(feature))
        })
    }

    /// The same, tuned as `CPU[:directive,...]` says. With no processor, any directive is allowed.
    pub fn tuned(mut self, text: &str) -> Result<Self, TargetError> {
        let ((name, list), catalogue) = (split(text), self.architecture.tune_directives());
        let processor = (!name.is_empty()).then(|| self.processor(name)).transpose()?;
        let tuning =
            catalogue.parse(list, processor.as_deref().map(|name| self.opted_in(name)).as_ref())?;
        if let Some(word) = tuning.unknown.first() {
            let spellings =
                catalogue.directives.iter().flat_map(|each| [each.feature, each.negative]);
            self.known("tune directive", word, spellings)?;
        }
        let features = &self.architecture.table().features;
        if let Some(missing) =
            tuning.added.union(&tuning.removed).find(|feature| !features.contains_key(*feature))
        {
            return Err(TargetError::TooNew((*missing).to_owned()));
        }
        self.tune = processor.or(self.tune);
        self.with_features(&tuning.features().join(","))
    }

    /// Its [`features`](Self::features), and what we tune otherwise than LLVM does.
    pub fn tuned_features(&self) -> String {
        let avoids_gathers = SLOW_TO_GATHER.iter().any(|name| self.tuned_for().starts_with(name))
            && self.written("prefer-no-gather").is_none();
        let all = self.features.split_terminator(',');
        Vec::from_iter(all.chain(avoids_gathers.then_some("+prefer-no-gather"))).join(",")
    }

    fn tuned_for(&self) -> &str {
        self.tune().unwrap_or(&self.cpu)
    }

    /// Whether `feature` was last added or removed, if it was named at all.
    fn written(&self, feature: &str) -> Option<bool> {
        let entry = self.features.rsplit(',').find(|entry| entry.get(1..) == Some(feature))?;
        Some(entry.starts_with('+'))
    }
}

/// The vector registers of a CPU, as code should use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registers {
    /// Where the length is not fixed, the least that it can be.
    pub bits: u32,
    /// Those of the vectors that LLVM makes. Its models of Intel's processors prefer half a register,
    /// as the clock slows for a whole one. The dense loops that we vectorize gain far more than that.
    pub llvm_bits: u32,
    pub count: u32,
}

/// The bytes of cache that one core can count on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Caches {
    pub second: i64,
    /// Of the largest that delivers vectors as fast as a block of sums uses them. Up to Zen 4,
    /// whose units take 256 bits at a time, that is the third.
    pub feeding: i64,
}

impl Target {
    /// `None` for a GPU, and for a CPU without vectors.
    pub fn vector_registers(&self) -> Option<Registers> {
        let (table, features) = (self.architecture.table(), self.all_features());
        let model = table.processors.get(self.tuned_for());
        let has = |feature: &str| features.contains(feature);
        let (widest, count) = match self.architecture {
            Architecture::X86 if has("avx512f") => (512, 32),
            Architecture::X86 if has("avx") => (256, 16),
            Architecture::X86 if has("sse2") => (128, 16),
            Architecture::Aarch64 => (128, 32),
            Architecture::Riscv if has("v") => (if has("zvl256b") { 256 } else { 128 }, 32),
            _ => return None,
        };
        let narrowed = |heeds_model: bool| {
            let in_model = |name| heeds_model && model.is_some_and(|it| it.tuning.contains(name));
            let prefers = |name| self.written(name).unwrap_or_else(|| in_model(name));
            let limits = [("prefer-128-bit", 128), ("prefer-256-bit", 256)].into_iter();
            limits.filter(|(name, _)| prefers(*name)).fold(widest, |bits, (_, most)| bits.min(most))
        };
        Some(Registers { bits: narrowed(false), llvm_bits: narrowed(true), count })
    }

    /// LLVM does not know them, so this goes by the processor's kind.
    pub fn caches(&self) -> Caches {
        let is_zen = self.tuned_for().starts_with("znver");
        let (second, feeding) = match self.architecture {
            Architecture::X86 if self.tuned_for() == "znver4" => (1024, 4096),
            Architecture::X86 if self.all_features().contains("avx512f") => (1024, 1024),
            Architecture::X86 if is_zen => (512, 4096),
            Architecture::X86 => (256, 256),
            _ => (512, 512),
        };
        Caches { second: second << 10, feeding: feeding << 10 }
    }
}
