//! OpenACC's present table. Presence is tracked by byte, so views may interleave.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::block::Block;
use super::ranges::{Ranges, View};
use super::variable::Variable;
use crate::api::Result;
use crate::device::Heap;
use crate::drivers::Address;

/// An entry is known by its lowest byte.
pub type Id = usize;

pub struct Entry {
    pub bytes: Ranges,
    /// The bases of the variables that it was made for.
    bases: Vec<usize>,
    pub block: Arc<Block>,
    /// The two reference counts.
    pub structured: usize,
    pub dynamic: usize,
    /// Whether `acc_map_data` has made it.
    pub is_mapped: bool,
    /// The clock of the queues when it was made.
    pub born: u64,
}

/// A pointer on the device that points to the device's copy of its target.
#[derive(Clone, Copy)]
pub struct Attachment {
    pub count: usize,
    /// The size of the pointer, or of the descriptor that starts with it.
    pub bytes: usize,
    pub on_host: usize,
    pub on_device: Address,
}

pub enum Presence {
    Absent,
    /// So many of its bytes are present, but not all in one block.
    Partly(usize),
    Present(Vec<Id>),
}

#[derive(Default)]
pub struct Table {
    pub entries: BTreeMap<Id, Entry>,
    /// The end and the entry of each range of bytes, by its start.
    ranges: BTreeMap<usize, (usize, Id)>,
    by_base: HashMap<usize, Vec<Id>>,
    pub attachments: BTreeMap<usize, Attachment>,
}

impl Entry {
    pub fn new(bytes: Ranges, base: usize, block: Arc<Block>) -> Self {
        Self {
            bytes,
            bases: vec![base],
            block,
            structured: 0,
            dynamic: 0,
            is_mapped: false,
            born: 0,
        }
    }

    /// The entries for `variables`, with both counts at 0. Variables that have a byte in common share an
    /// entry. They share a block if their spans overlap, or if they are parts of one array that touch.
    pub fn allocate(heap: &Arc<Heap>, variables: &[&Variable]) -> Result<Vec<Self>> {
        let mut sorted = Vec::from_iter(variables.iter().filter_map(|it| Some((it.span()?, *it))));
        sorted.sort_by_key(|(span, _)| span.start);
        let mut groups = Vec::<(Range<usize>, Vec<&Variable>)>::new();
        for (span, variable) in sorted {
            let joins = |(whole, members): &&mut (Range<usize>, Vec<&Variable>)| {
                let is_kin = || members.iter().any(|other| other.base == variable.base);
                span.start < whole.end || span.start == whole.end && is_kin()
            };
            match groups.last_mut().filter(joins) {
                Some((whole, members)) => {
                    whole.end = whole.end.max(span.end);
                    members.push(variable);
                }
                None => groups.push((span, vec![variable])),
            }
        }
        let mut all = Vec::new();
        for (span, members) in groups {
            let (block, mut entries) = (Block::allocate(heap, &span)?, Vec::<Self>::new());
            for variable in members {
                let mut entry = Self::new(variable.view.bytes(), variable.base, block.clone());
                for other in
                    Vec::from_iter(entries.extract_if(.., |it| it.bytes.overlaps(&entry.bytes)))
                {
                    entry.bytes.add(&other.bytes);
                    entry.bases.extend(other.bases);
                }
                entries.push(entry);
            }
            all.extend(entries);
        }
        Ok(all)
    }
}

impl Table {
    /// None of its bytes may be present.
    pub fn insert(&mut self, entry: Entry) -> Id {
        let id = entry.bytes.as_slice()[0].start;
        self.ranges.extend(entry.bytes.as_slice().iter().map(|it| (it.start, (it.end, id))));
        entry.bases.iter().for_each(|base| self.by_base.entry(*base).or_default().push(id));
        self.entries.insert(id, entry);
        id
    }

    pub fn remove(&mut self, id: Id) -> Option<Entry> {
        let entry = self.entries.remove(&id)?;
        for range in entry.bytes.as_slice() {
            self.ranges.remove(&range.start);
            self.attachments.extract_if(range.clone(), |_, _| true).for_each(drop);
        }
        for base in &entry.bases {
            let mut others = self.by_base.remove(base).unwrap_or_default();
            others.retain(|other| *other != id);
            self.by_base.extend((!others.is_empty()).then_some((*base, others)));
        }
        Some(entry)
    }

    /// The present parts of `range`, each with its entry.
    pub(super) fn within(&self, range: &Range<usize>) -> impl Iterator<Item = (Range<usize>, Id)> {
        let Range { start, end } = *range;
        let first = self.ranges.range(..=start).next_back().map_or(start, |(own, _)| *own);
        let all = self.ranges.range(first..end.max(first));
        all.map(move |(from, (to, id))| (start.max(*from)..end.min(*to), *id))
            .filter(|(it, _)| !it.is_empty())
    }

    pub fn holder(&self, address: usize) -> Option<&Entry> {
        self.first_in(&(address..address.saturating_add(1)))
    }

    pub fn first_in(&self, range: &Range<usize>) -> Option<&Entry> {
        self.within(range).next().map(|(_, id)| &self.entries[&id])
    }

    pub fn find(&self, view: &View) -> Presence {
        let Some(span) = view.span() else { return Presence::Absent };
        match self.within(&span).next() {
            None => return Presence::Absent,
            Some((whole, id)) if whole == span => return Presence::Present(vec![id]),
            Some(_) => {}
        }
        let bytes = view.bytes();
        let parts = Vec::from_iter(bytes.as_slice().iter().flat_map(|range| self.within(range)));
        let ids = Vec::from_iter(BTreeSet::from_iter(parts.iter().map(|(_, id)| *id)));
        let in_one_block = ids
            .windows(2)
            .all(|it| Arc::ptr_eq(&self.entries[&it[0]].block, &self.entries[&it[1]].block));
        match parts.iter().map(|(range, _)| range.len()).sum() {
            0 => Presence::Absent,
            count if count == bytes.bytes() && in_one_block => Presence::Present(ids),
            count => Presence::Partly(count),
        }
    }

    /// The entry of the array that a pointer with the value `base` is used for. Its accesses are at most to
    /// `reach`, if that is known, but an estimate may stray into another variable.
    pub fn target_of(&self, base: usize, reach: Option<&Range<usize>>) -> Option<&Entry> {
        let overlap =
            |entry: &&Entry| reach.map_or(1, |it| entry.bytes.within(it).map(|it| it.len()).sum());
        let own = self.by_base.get(&base).into_iter().flatten().map(|id| &self.entries[id]);
        let holds_most = || {
            let reach = reach?;
            self.holder(reach.start + reach.len() / 2)
                .filter(|it| overlap(it) >= reach.len() / 5 * 4)
        };
        let mut candidates = [own.max_by_key(overlap), self.holder(base)].into_iter().flatten();
        candidates.find(|entry| overlap(entry) > 0).or_else(holds_most)
    }

    /// `bytes` without the attached pointers, which no copy may overwrite on either side.
    pub fn movable(&self, bytes: Ranges) -> Ranges {
        let attached = bytes.span().into_iter().flat_map(|span| self.attachments.range(span));
        bytes.without(&attached.map(|(at, it)| *at..at + it.bytes).collect())
    }
}
