//! Tune strings, checked against LLVM's models of processors.

use pragmata_tune::{OptIn, split};

use crate::{Target, TargetError};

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
}
