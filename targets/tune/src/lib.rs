//! Tune strings: a processor, then optionally a colon and directives that adjust its tuning.
//!
//! Each directive adds or removes one of LLVM's tuning features. This crate does not need LLVM.
//!
//! ```
//! use pragmata_tune::{RISCV, split};
//!
//! let (processor, list) = split("sifive-x280:full-vec-fp64");
//! let tuning = RISCV.parse(list, Some(&RISCV.opted_in(processor, |_| false)))?;
//! assert_eq!(tuning.features(), ["-single-element-vec-fp64"]);
//! # Ok::<(), pragmata_tune::Error>(())
//! ```

mod catalogues;

use std::collections::BTreeSet;

pub use catalogues::{AARCH64, Catalogue, Directive, RISCV, X86};

/// The features that one processor lets directives change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptIn {
    pub processor: String,
    pub features: Vec<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tuning {
    pub added: BTreeSet<&'static str>,
    pub removed: BTreeSet<&'static str>,
    /// The words that are no directives. They were skipped.
    pub unknown: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("'{processor}' takes no tune directives")]
    NotConfigurable { processor: String },
    #[error("the tune directive '{0}' is repeated")]
    Duplicate(String),
    #[error("'{processor}' does not take the tune directive '{directive}'")]
    NotAllowed { processor: String, directive: String },
    #[error("tune directives both add and remove {}", .0.join(", "))]
    Both(Vec<&'static str>),
    #[error("with what they imply, tune directives both add and remove {}", .0.join(", "))]
    ImpliedBoth(Vec<&'static str>),
}

/// The processor and the directives of a tune string. Either may be empty.
pub fn split(text: &str) -> (&str, &str) {
    text.split_once(':').unwrap_or((text, ""))
}

impl Catalogue {
    /// For an architecture with no directives.
    pub const EMPTY: Self = Self { directives: &[], opt_ins: None };

    /// What `processor` has opted in to, and whatever its own model `turns_on`.
    pub fn opted_in(&self, processor: &str, turns_on: impl Fn(&str) -> bool) -> OptIn {
        let is_listed =
            |feature| self.opt_ins.is_none_or(|all| all.contains(&(processor, feature)));
        let features = self.directives.iter().map(|directive| directive.feature);
        OptIn {
            processor: processor.to_owned(),
            features: features.filter(|each| is_listed(*each) || turns_on(each)).collect(),
        }
    }

    /// Reads a list of directives. Without a processor's `opt_in`, all are allowed.
    pub fn parse(&self, list: &str, opt_in: Option<&OptIn>) -> Result<Tuning, Error> {
        let (mut tuning, words) =
            (Tuning::default(), Vec::from_iter(list.trim().split_terminator(',')));
        if let (Some(OptIn { processor, features }), [_, ..]) = (opt_in, &words[..])
            && features.is_empty()
        {
            return Err(Error::NotConfigurable { processor: processor.clone() });
        }
        for word in words {
            let Some(directive) =
                self.directives.iter().find(|each| [each.feature, each.negative].contains(&word))
            else {
                tuning.unknown.push(word.to_owned());
                continue;
            };
            let side =
                if word == directive.feature { &mut tuning.added } else { &mut tuning.removed };
            if !side.insert(directive.feature) {
                return Err(Error::Duplicate(word.to_owned()));
            }
            if let Some(opt_in) =
                opt_in.filter(|opt_in| !opt_in.features.contains(&directive.feature))
            {
                return Err(Error::NotAllowed {
                    processor: opt_in.processor.clone(),
                    directive: word.to_owned(),
                });
            }
        }
        tuning.check(Error::Both)?;

        let (added, removed) = (tuning.added.clone(), tuning.removed.clone());
        for (feature, implied) in
            self.directives.iter().filter_map(|each| Some((each.feature, each.implies?)))
        {
            tuning.added.extend(added.contains(feature).then_some(implied));
            tuning.removed.extend(removed.contains(implied).then_some(feature));
        }
        tuning.check(Error::ImpliedBoth).map(|()| tuning)
    }
}

impl Tuning {
    /// As LLVM lists features.
    pub fn features(&self) -> Vec<String> {
        let added = self.added.iter().map(|feature| format!("+{feature}"));
        added.chain(self.removed.iter().map(|feature| format!("-{feature}"))).collect()
    }

    fn check(&self, clash: fn(Vec<&'static str>) -> Error) -> Result<(), Error> {
        let both = Vec::from_iter(self.added.intersection(&self.removed).copied());
        if both.is_empty() { Ok(()) } else { Err(clash(both)) }
    }
}
