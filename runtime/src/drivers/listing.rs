//! What a device has, and which kernels it can run.

use pragmata_interface::{Limits, Variant};

use super::spirv::{Capability, uses_subgroups};
use crate::api::{Api, Error, Result};

/// A device as its driver presents it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    pub name: String,
    pub vendor: String,
    pub limits: Limits,
    /// Its features and extensions, as feature predicates name them, and the words of its name.
    pub traits: Vec<String>,
    /// Its compute capability under CUDA, as in 80.
    pub generation: u32,
    /// Whether it has memory of its own, unlike a GPU that is part of a processor.
    pub is_discrete: bool,
    /// The bytes of its memory, and the most of them in one allocation.
    pub memory: u64,
    pub max_allocation: u64,
    /// Why it cannot run our kernels, if it cannot.
    pub obstacle: Option<&'static str>,
}

impl Listing {
    /// The types that it lacks, as feature predicates name them.
    pub fn lacks(&self) -> impl Iterator<Item = &'static str> {
        let features = Capability::ALL.into_iter().map(Capability::feature);
        features.filter(|feature| !self.traits.iter().any(|known| known == feature))
    }

    /// Fails unless it has the types and the sizes of workgroups that `kernels` use.
    pub fn check(&self, kernels: &Variant) -> Result<()> {
        let lacks = |feature, advice| Error::Lacks { device: self.name.clone(), feature, advice };
        let mut sizes = kernels.description.kernels.iter().map(|kernel| kernel.workgroup_size);
        if sizes.any(|size| size > self.limits.workgroup_size) {
            return Err(lacks("such large workgroups", "lower vector_length and num_workers"));
        } else if kernels.generation > self.generation {
            return Err(lacks("such a high compute capability", "build them for a lower one"));
        } else if !self.limits.has_subgroups && uses_subgroups(&kernels.code) {
            return Err(lacks(
                "arithmetic in subgroups",
                "use 'pragmata run --device', which does without",
            ));
        }
        let mut declared = Capability::declared_in(&kernels.code);
        match declared.find(|each| self.lacks().any(|name| name == each.feature())) {
            None => Ok(()),
            Some(Capability::Float16) => Err(lacks("f16", "use f32")),
            Some(Capability::Float64) => {
                Err(lacks("f64", "use f32, and allow its math functions to be approximated"))
            }
            Some(Capability::Int64Atomics) => Err(lacks("64-bit atomics", "use 32-bit ones")),
            Some(Capability::Int16) => Err(lacks("i16", "use i32")),
            Some(Capability::Int8) => Err(lacks("i8", "use i32, also for arrays of i1")),
        }
    }

    /// The positions of those among `all` that can run kernels, from the fastest kind to the slowest.
    pub fn ranking(all: &[Self]) -> Vec<usize> {
        let mut usable = Vec::from_iter((0..all.len()).filter(|at| all[*at].obstacle.is_none()));
        usable.sort_by_key(|at| (all[*at].limits.is_emulated, !all[*at].is_discrete));
        usable
    }
}

/// The [`Listing::traits`] of a device of `api` that has these `names`.
pub fn traits(
    api: Api,
    limits: Limits,
    names: &str,
    has: impl Fn(Capability) -> bool,
    extensions: impl Iterator<Item = String>,
) -> Vec<String> {
    let features = Capability::ALL.into_iter().filter(|each| has(*each)).map(Capability::feature);
    let words = format!("{api} {names}").to_lowercase();
    let words =
        words.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let features = features.chain(limits.is_emulated.then_some("emulated"));
    words.map(str::to_owned).chain(features.map(str::to_owned)).chain(extensions).collect()
}
