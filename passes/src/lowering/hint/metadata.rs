//! Translates a list of hints to an `#llvm.loop_annotation`.
//!
//! Transformations share one annotation wherever LLVM's pass order already sequences them. Then one
//! that fails does not cancel the later ones, and stock `mlir-translate` writes metadata that LLVM
//! obeys. A follow-up is used only where it must be: LLVM unrolls fully before anything else.

use melior::Context;
use pragmata_dialects::hint::{Factor, Hint, Lanes};
use pragmata_dialects::prelude::*;

use crate::support::hint_stages::Stage;

/// The annotation for `hints`, which are in an order that LLVM can follow. The accesses in
/// `group` do not depend on each other.
pub fn annotation<'c>(
    context: &'c Context,
    hints: &[Hint],
    group: Option<Attribute<'c>>,
) -> Attribute<'c> {
    context.loop_annotation(Fields { context, entries: Vec::new() }.describe(hints, group, false))
}

/// The fields of an annotation: the part that each belongs to, its name and its value.
struct Fields<'c> {
    context: &'c Context,
    entries: Vec<(&'static str, &'static str, Attribute<'c>)>,
}

impl<'c> Fields<'c> {
    fn describe(
        mut self,
        hints: &[Hint],
        group: Option<Attribute<'c>>,
        is_vectorized: bool,
    ) -> Attribute<'c> {
        let context = self.context;
        let (steps, switches): (Vec<Hint>, Vec<Hint>) =
            hints.iter().partition(|hint| Stage::of(**hint).is_some());
        let must_follow =
            |pair: &[Hint]| matches!(pair, [_, Hint::Unroll(Factor::Full | Factor::Any)]);
        let (now, later) =
            steps.split_at(steps.windows(2).position(must_follow).map_or(steps.len(), |i| i + 1));
        now.iter().chain(&switches).for_each(|hint| self.add(*hint));

        if !later.is_empty() {
            let inner = Self { context, entries: Vec::new() };
            let followup = inner.describe(&[later, &switches].concat(), group, true);
            self.entries.push(("vectorize", "followupAll", followup));
        }

        self.entries.sort_by_key(|(part, ..)| *part);
        let parts = self.entries.chunk_by(|a, b| a.0 == b.0).map(|fields| {
            (fields[0].0, context.dictionary(fields.iter().map(|(_, name, value)| (*name, *value))))
        });
        let group = group.map(|group| ("parallelAccesses", group));
        let is_vectorized = is_vectorized.then(|| ("isVectorized", context.boolean(true)));
        context.dictionary(parts.chain(group).chain(is_vectorized))
    }

    fn add(&mut self, hint: Hint) {
        match hint {
            Hint::Unroll(factor) => self.factor("unroll", factor),
            Hint::Jam(factor) => self.factor("unrollAndJam", factor),
            Hint::Simd => self.add(Hint::Vectorize(Lanes::default())),
            Hint::Vectorize(Lanes { width, scalable, predicate }) => {
                self.flag("vectorize", "disable", false);
                if let Some(width) = width {
                    self.number("vectorize", "width", width);
                }
                if width.is_some() || scalable {
                    self.flag("vectorize", "scalableEnable", scalable);
                }
                if predicate {
                    self.flag("vectorize", "predicateEnable", true);
                }
            }
            // Disabling the vectorizer would forbid interleaving as well.
            Hint::VectorizeOff => self.number("vectorize", "width", 1),
            Hint::Interleave(count) => self.number("interleave", "count", count),
            Hint::DistributeOff => self.flag("distribute", "disable", true),
            Hint::LicmOff => self.flag("licm", "disable", true),
            Hint::Pipeline { interval } => self.number("pipeline", "initiationinterval", interval),
            Hint::PipelineOff => self.flag("pipeline", "disable", true),
            Hint::Fuse
            | Hint::Skew(_)
            | Hint::Distribute
            | Hint::Ivdep
            | Hint::Reassociate
            | Hint::Auto => {}
        }
    }

    fn factor(&mut self, part: &'static str, factor: Factor) {
        match factor {
            Factor::Off => self.flag(part, "disable", true),
            Factor::Any => self.flag(part, "disable", false),
            Factor::Count(count) => self.number(part, "count", count),
            Factor::Full => self.flag(part, "full", true),
        }
    }

    fn flag(&mut self, part: &'static str, name: &'static str, value: bool) {
        self.entries.push((part, name, self.context.boolean(value)));
    }

    fn number(&mut self, part: &'static str, name: &'static str, value: u32) {
        let value = self.context.integer_of(self.context.int_type(32), value.into());
        self.entries.push((part, name, value));
    }
}
