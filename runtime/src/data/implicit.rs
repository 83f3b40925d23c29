//! Finds on the device each variable that a kernel takes, and copies there those that are absent.

use std::ops::Range;
use std::sync::Arc;

use super::attach::Patches;
use super::block::{Block, trace};
use super::directive::{Argument, Directive, Return};
use super::host_memory;
use super::port::Port;
use super::present::{Entry, Table};
use super::ranges::{Ranges, View};
use super::usage::Usage;
use super::variable::{Variable, of_kind};
use crate::api::{Error, Result};
use crate::drivers::Address;

/// The directives that a thread has open, and the device's own table.
pub struct Scopes<'a> {
    pub open: &'a mut [Directive],
    pub shared: &'a mut Table,
}

impl Scopes<'_> {
    /// Innermost first.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.open.iter().rev().map(|each| &each.implicit).chain([&*self.shared])
    }

    /// The variables of the construct's clauses, and those of the data regions around it.
    fn listed(&self) -> impl Iterator<Item = &Variable> {
        self.open.iter().rev().flat_map(|each| &each.variables)
    }

    fn innermost(&self) -> &Directive {
        self.open.last().expect("a directive is open")
    }

    fn find(&self, usage: &Usage) -> Result<Option<Arc<Block>>> {
        let reach = usage.reach();
        for table in self.tables() {
            let entry = match usage.is_exact() {
                true => {
                    let all = usage.uses.iter().map(|it| self.innermost().entries_of(table, it));
                    all.collect::<Result<Vec<_>>>()?.concat().first().map(|id| &table.entries[id])
                }
                false => table
                    .target_of(usage.base, reach.as_ref())
                    .or_else(|| table.first_in(&usage.whole()?)),
            };
            // A pointer that is only compared may be one past the end.
            let is_compared = reach.is_none() && !usage.has("unbounded");
            if let Some(entry) =
                entry.or_else(|| table.holder(usage.base - 1).filter(|_| is_compared))
            {
                return Ok(Some(entry.block.clone()));
            }
        }
        Ok(None)
    }

    pub fn is_on_device(&self, port: &Port, base: usize) -> bool {
        self.is_listed("deviceptr", base) || port.device.heap.contains(base as Address)
    }

    fn is_listed(&self, kind: &str, base: usize) -> bool {
        self.listed().any(|it| it.words.kind() == kind && (it.base == base || it.holds(base)))
    }

    /// Gives the innermost directive its arguments.
    pub fn map_arguments(&mut self, port: &Port) -> Result<()> {
        let constructs = self.open.iter().filter(|it| it.computes());
        let introduced = constructs.flat_map(|it| &it.variables);
        let introduced = introduced.filter(|it| matches!(it.words.kind(), "known" | "member"));
        let (introduced, own) =
            (Vec::from_iter(introduced.cloned()), self.innermost().variables.clone());
        let usages = Usage::all(&own, &introduced);
        self.end_overlapping_copies(port, &usages)?;
        self.complete_structs(port, &introduced, &usages)?;
        for usage in &usages {
            let is_certain = usage.is_exact() || usage.whole().is_some();
            if let Some(reach) = usage.reach()
                && self.shared.gather(port, &reach, &Ranges::default(), is_certain)?
                && is_certain
            {
                return Err(self.apart(usage));
            }
        }
        let mut absent = Vec::new();
        for usage in &usages {
            let stays =
                self.is_on_device(port, usage.base) || self.is_listed("uncreated", usage.base);
            if self.find(usage)?.is_none() && !stays {
                absent.extend(self.to_copy(usage)?.into_iter().map(|variable| (usage, variable)));
            }
        }
        self.copy_in(port, &absent)?;
        let temporaries = Vec::from_iter(of_kind(&own, "temporary"));
        let last = self.open.len() - 1;
        for entry in Entry::allocate(&port.device.heap, &temporaries)? {
            self.open[last].implicit.insert(entry);
        }

        for usage in &usages {
            let block = self.find(usage)?;
            if let Some(block) = block.as_ref().filter(|_| usage.has("written")) {
                block.invalidate();
                self.note_writes(block, |entry| usage.written(entry));
            }
            self.open[last].arguments.push(Argument { base: usage.base, block });
        }
        Ok(())
    }

    pub(super) fn apart(&self, usage: &Usage) -> Error {
        self.innermost().error(format!(
            "the parts of {} are apart on the device; name all of it in the first clause [acc_error_partly_present]",
            usage.named().quoted()
        ))
    }

    /// Has what `written` gives for each entry come back, if `block` is an implicit copy.
    pub fn note_writes(&mut self, block: &Arc<Block>, written: impl Fn(&Entry) -> Ranges) {
        for Directive { implicit, returns, .. } in self.open.iter_mut() {
            if let Some(own) = returns.iter_mut().find(|it| Arc::ptr_eq(&it.block, block)) {
                let entries = implicit.entries.values().filter(|it| Arc::ptr_eq(&it.block, block));
                entries.for_each(|entry| own.written.add(&written(entry)));
            }
        }
    }

    /// The position of the `kernels` construct around, whose kernels share their copies of whole variables.
    fn kernels_construct(&self) -> Option<usize> {
        self.open.iter().rposition(|each| each.words.kind() == "kernels")
    }

    /// A copy that an earlier kernel has left is of no use if it has only a part of another variable.
    fn end_overlapping_copies(&mut self, port: &Port, usages: &[Usage]) -> Result<()> {
        let Some(at) = self.kernels_construct() else { return Ok(()) };
        let is_partial = |span: Range<usize>| {
            self.open[at].implicit.within(&span).next().is_some_and(|(part, _)| part != span)
        };
        if usages.iter().filter_map(|it| it.whole().or_else(|| it.reach())).any(is_partial) {
            self.open[at].end_implicit(port)?;
        }
        Ok(())
    }

    /// What to copy for an absent variable, unless the kernel does not access it.
    fn to_copy(&self, usage: &Usage) -> Result<Vec<Variable>> {
        let (directive, named) = (self.innermost(), usage.named());
        if usage.is_exact() && !named.words.has("required") {
            return Ok(usage
                .uses
                .iter()
                .filter(|it| it.span().is_some())
                .map(|it| (*it).clone())
                .collect());
        }
        let Some(reach) = usage.reach() else {
            let message = format!(
                "{} is not on the device, and the size that a copy would need is not known; name its \
                 section in a data clause [acc_error_not_present]",
                named.quoted()
            );
            return if usage.has("unbounded") {
                Err(directive.error(message))
            } else {
                Ok(Vec::new())
            };
        };
        let has_attached = || {
            self.listed().filter_map(|it| it.pointer.as_ref()).any(|it| reach.contains(&it.start))
        };
        if named.words.has("required") {
            return Err(directive.absent(named));
        } else if usage.has("pointers") && !has_attached() {
            return Err(directive.error(format!(
                "{} is not on the device, and the kernel follows the pointers in it; name it and their \
                 targets in data clauses [acc_error_not_present]",
                named.quoted()
            )));
        }
        let span = usage.lasting().filter(|_| self.kernels_construct().is_some()).unwrap_or(reach);
        let mut variable = Variable::new("estimated", "", usage.base, 0);
        variable.view =
            View { first: span.start, element_bytes: span.len(), dimensions: Vec::new() };
        Ok(Vec::from_iter(variable.span().map(|_| variable)))
    }

    fn copy_in(&mut self, port: &Port, absent: &[(&Usage, Variable)]) -> Result<()> {
        let variables = Vec::from_iter(absent.iter().map(|(_, variable)| variable));
        let mut entries = Entry::allocate(&port.device.heap, &variables)?.into_iter().peekable();
        while let Some(first) = entries.next() {
            let block = first.block.clone();
            let others =
                std::iter::from_fn(|| entries.next_if(|it| Arc::ptr_eq(&it.block, &block)));
            let own = Vec::from_iter([first].into_iter().chain(others));
            let span = bytes_of(&own).span().expect("an entry has bytes");
            let members =
                Vec::from_iter(absent.iter().filter(|(_, it)| span.contains(&it.view.first)));

            let is_estimate = members.iter().any(|(usage, _)| !usage.is_exact());
            let is_whole = |(usage, it): &&(&Usage, Variable)| {
                usage.lasting() == it.span() && !usage.is_exact()
            };
            let has_room = |at: &usize| self.open[*at].implicit.first_in(&span).is_none();
            let owner =
                self.kernels_construct().filter(has_room).filter(|_| members.iter().all(is_whole));
            self.upload(port, owner.unwrap_or(self.open.len() - 1), own, is_estimate)?;
        }
        Ok(())
    }

    /// Fills `entries`, which share a block, and gives them to the directive at `owner`. That is done at
    /// once, since the host's memory may not outlast the construct.
    pub(super) fn upload(
        &mut self,
        port: &Port,
        owner: usize,
        entries: Vec<Entry>,
        is_estimate: bool,
    ) -> Result<()> {
        let (block, bytes) = (entries[0].block.clone(), bytes_of(&entries));
        let span = bytes.span().expect("an entry has bytes");
        trace(self.innermost().site, "to the device", &bytes);
        block.invalidate();
        let snapshot = port.now(|lane| {
            if !is_estimate {
                return block.upload(lane, &bytes, host_memory::bytes).map(|()| None);
            }
            let mut old = vec![0; span.len()];
            host_memory::read_what_exists(span.start, &mut old);
            block.upload(lane, &bytes, |it| &old[it.start - span.start..it.end - span.start])?;
            Ok(Some((span.start, old)))
        })?;
        entries.into_iter().for_each(|entry| _ = self.open[owner].implicit.insert(entry));
        self.open[owner].returns.push(Return { block, written: Ranges::default(), snapshot });
        self.attach_within(port, owner, &span)
    }

    /// Attaches the pointers that clauses have named within a new copy.
    fn attach_within(&mut self, port: &Port, owner: usize, span: &Range<usize>) -> Result<()> {
        let pointers =
            self.listed().filter_map(|it| it.pointer.clone()).filter(|it| span.contains(&it.start));
        let mut patches = Patches::default();
        for pointer in Vec::from_iter(pointers) {
            if let Some(target) =
                self.shared.target_of(host_memory::pointer_at(pointer.start), None)
            {
                patches.attach(&mut self.open[owner].implicit, &pointer, &target.block);
            }
        }
        patches.apply(port, self.innermost().site)
    }
}

fn bytes_of(entries: &[Entry]) -> Ranges {
    entries.iter().flat_map(|it| it.bytes.as_slice().to_vec()).collect()
}

impl Directive {
    /// Copies back what kernels may have written of its implicit copies, and frees those.
    pub(super) fn end_implicit(&mut self, port: &Port) -> Result<()> {
        for Return { block, written, snapshot } in
            self.returns.drain(..).filter(|it| !it.written.is_empty())
        {
            let written = self.implicit.movable(written);
            trace(self.site, "to the host", &written);
            let store = |at: usize, new: &[u8]| match &snapshot {
                Some((start, old)) => {
                    host_memory::store_changes(at, &old[at - start..][..new.len()], new)
                }
                None => host_memory::store(at, new),
            };
            port.now(|lane| block.download(lane, &written, store))?;
        }
        let mut entries = std::mem::take(&mut self.implicit).entries.into_values();
        entries.try_for_each(|entry| port.release(self.site, entry.block))
    }
}
