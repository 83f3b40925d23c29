//! Tune strings, checked against LLVM's models of processors, and the vectors that tuning leads to.

use pragmata_tune::{OptIn, split};

use crate::costs::{Costs, PROCESSORS, VECTOR_REGISTERS};
use crate::target::{Target, TargetError};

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
            return Err(self.unknown("tune directive", word, spellings));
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
        let avoids_gathers =
            self.costs().has_slow_gathers && self.written("prefer-no-gather").is_none();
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

impl Target {
    /// `None` for a GPU, and for a CPU without vectors.
    pub fn vector_registers(&self) -> Option<Registers> {
        let (table, features) = (self.architecture.table(), self.all_features());
        let model = table.processors.get(self.tuned_for());
        let &(.., widest, count) = VECTOR_REGISTERS.iter().find(|(architecture, needs, ..)| {
            *architecture == self.architecture && needs.iter().all(|name| features.contains(*name))
        })?;
        let narrowed = |heeds_model: bool| {
            let in_model = |name| heeds_model && model.is_some_and(|it| it.tuning.contains(name));
            let prefers = |name| self.written(name).unwrap_or_else(|| in_model(name));
            let limits = [("prefer-128-bit", 128), ("prefer-256-bit", 256)].into_iter();
            limits.filter(|(name, _)| prefers(*name)).fold(widest, |bits, (_, most)| bits.min(most))
        };
        Some(Registers { bits: narrowed(false), llvm_bits: narrowed(true), count })
    }

    /// Those of the processor that it is tuned for.
    pub fn costs(&self) -> &'static Costs {
        let row = PROCESSORS.iter().find(|(architecture, names, feature, _)| {
            *architecture == self.architecture
                && names.iter().any(|name| self.tuned_for().starts_with(name))
                && feature.is_none_or(|feature| self.all_features().contains(feature))
        });
        row.map_or(&Costs::GENERIC, |(.., costs)| costs)
    }
}
