//! A kernel may use members of a struct of which only others are present. Those are copied for it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::implicit::Scopes;
use super::port::Port;
use super::present::Entry;
use super::ranges::Ranges;
use super::usage::Usage;
use super::variable::{Variable, of_kind};
use crate::api::Result;

/// As much of a struct as is known, and what a construct names of it.
struct Struct<'a> {
    span: Range<usize>,
    members: Vec<&'a Variable>,
}

impl<'a> Struct<'a> {
    fn all(introduced: &'a [Variable]) -> impl Iterator<Item = Self> {
        let mut all = BTreeMap::<usize, Self>::new();
        for (member, own) in of_kind(introduced, "member").filter_map(|it| Some((it, it.span()?))) {
            let known = of_kind(introduced, "known")
                .find(|it| it.holds(member.base))
                .and_then(Variable::span);
            let span = known.unwrap_or(member.base..own.end);
            let whole = all.entry(span.start).or_insert(Self { span, members: Vec::new() });
            whole.span.end = whole.span.end.max(own.end);
            whole.members.push(member);
        }
        all.into_values()
    }

    /// If a section of an array is `present`, a kernel uses that alone.
    fn absent(&self, present: &Ranges) -> Ranges {
        let mut absent = Ranges::default();
        for member in &self.members {
            let bytes = member.view.bytes();
            if member.words.has("whole") || !bytes.overlaps(present) {
                absent.add(&bytes.without(present));
            }
        }
        absent
    }
}

impl Scopes<'_> {
    pub(super) fn complete_structs(
        &mut self,
        port: &Port,
        introduced: &[Variable],
        usages: &[Usage],
    ) -> Result<()> {
        for each in Struct::all(introduced) {
            let span = &each.span;
            let present = Ranges::from_iter(self.shared.within(span).map(|(range, _)| range));
            let own = Vec::from_iter(usages.iter().filter(|it| span.contains(&it.base)));
            if own.is_empty() || present.is_empty() || present.bytes() == span.len() {
                continue;
            }
            let mut reach = Ranges::default();
            own.iter().for_each(|it| reach.add(&it.reach().unwrap_or(span.clone()).into()));
            let absent = each.absent(&present).and(&reach);
            let is_apart = self.shared.gather(port, span, &absent, true)?;
            if is_apart && (!absent.is_empty() || own.iter().any(|it| it.has("unbounded"))) {
                return Err(self.apart(own[0]));
            }
            if let Some(sibling) = self.shared.first_in(span).filter(|_| !absent.is_empty()) {
                let entry = Entry::new(absent, span.start, sibling.block.clone());
                self.upload(port, self.open.len() - 1, vec![entry], true)?;
            }
        }
        Ok(())
    }
}
