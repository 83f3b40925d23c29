//! What a kernel does with each address that it takes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::present::Entry;
use super::ranges::Ranges;
use super::variable::{Variable, of_kind};

/// All that a kernel does through one address.
pub struct Usage<'a> {
    pub base: usize,
    pub uses: Vec<&'a Variable>,
    /// The variable of the source that it lies in.
    known: Option<&'a Variable>,
}

impl<'a> Usage<'a> {
    /// Groups the `used` variables of a kernel, given those that its construct has `introduced`.
    pub fn all(used: &'a [Variable], introduced: &'a [Variable]) -> Vec<Self> {
        let mut usages = BTreeMap::<usize, Self>::new();
        for each in of_kind(used, "used").filter(|it| it.base != 0) {
            let base = each.base;
            let new = || {
                let own = of_kind(introduced, "known")
                    .filter(|it| it.base == base)
                    .max_by_key(|it| (it.span().map(|span| span.len()), !it.words.has("local")));
                let known = own
                    .filter(|it| it.span().is_some())
                    .or_else(|| of_kind(introduced, "known").find(|it| it.holds(base)))
                    .or(own);
                Self { base, uses: Vec::new(), known }
            };
            usages.entry(base).or_insert_with(new).uses.push(each);
        }
        usages.into_values().collect()
    }

    pub fn has(&self, word: &str) -> bool {
        self.uses.iter().any(|it| it.words.has(word))
    }

    pub fn is_exact(&self) -> bool {
        !self.has("estimated") && !self.has("unbounded")
    }

    pub fn whole(&self) -> Option<Range<usize>> {
        self.known?.span()
    }

    /// The same, unless the variable may be gone before the construct ends.
    pub fn lasting(&self) -> Option<Range<usize>> {
        self.known.filter(|it| !it.words.has("local"))?.span()
    }

    /// The bytes that it may access at most.
    pub fn reach(&self) -> Option<Range<usize>> {
        let spans = self.uses.iter().filter_map(|it| it.span());
        let own = spans.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
        match (own.filter(|_| !self.has("unbounded")), self.whole()) {
            (Some(own), Some(whole)) => Some(own.start.max(whole.start)..own.end.min(whole.end)),
            (own, whole) => own.or(whole.filter(|_| self.has("unbounded"))),
        }
    }

    pub fn named(&self) -> &Variable {
        self.known.filter(|it| !it.name.is_empty()).unwrap_or(self.uses[0])
    }

    /// What it may write, within `entry`.
    pub fn written(&self, entry: &Entry) -> Ranges {
        let mut all = Ranges::default();
        for each in self.uses.iter().filter(|it| it.words.has("written")) {
            all.add(&if each.words.has("unbounded") {
                entry.bytes.clone()
            } else {
                each.view.bytes()
            });
        }
        all.and(&entry.bytes)
    }
}
