//! What data clauses do, by sections 2.6.7 to 2.7 of OpenACC 3.3. Counts change at once, and data
//! moves in the directive's queue.

use std::collections::BTreeSet;

use super::attach::Patches;
use super::directive::Directive;
use super::host_memory;
use super::port::Port;
use super::present::{Entry, Id, Presence, Table};
use super::variable::Variable;
use crate::api::Result;

const ALLOCATING: [&str; 4] = ["copy", "copyin", "copyout", "create"];
const COUNTING: [&str; 7] =
    ["copy", "copyin", "copyout", "create", "present", "no_create", "delete"];

impl Directive {
    /// The entries of `variable`, of which an absent one has none.
    pub(super) fn entries_of(&self, table: &Table, variable: &Variable) -> Result<Vec<Id>> {
        match variable.span().map_or(Presence::Absent, |_| table.find(&variable.view)) {
            Presence::Absent => Ok(Vec::new()),
            Presence::Partly(count) => Err(self.partly_present(variable, count)),
            Presence::Present(ids) => Ok(ids),
        }
    }

    fn count_of<'a>(&self, entry: &'a mut Entry) -> &'a mut usize {
        match self.words.kind() {
            "enter" | "exit" => &mut entry.dynamic,
            _ => &mut entry.structured,
        }
    }

    fn with_kind(&self, kinds: &[&str]) -> Vec<&Variable> {
        self.variables.iter().filter(|it| kinds.contains(&it.words.kind())).collect()
    }

    pub(super) fn has_data(&self) -> bool {
        !self.with_kind(&COUNTING).is_empty()
    }

    pub(super) fn enter(&mut self, port: &Port, table: &mut Table) -> Result<()> {
        let mut absent = Vec::new();
        for variable in self.with_kind(&ALLOCATING) {
            match self.entries_of(table, variable)?.first() {
                None => absent.extend(variable.span().map(|_| variable)),
                Some(id) if variable.words.has("alwaysin") => port.copy_in(
                    self.site,
                    &table.entries[id].block,
                    table.movable(variable.view.bytes()),
                )?,
                Some(_) => {}
            }
        }
        for mut entry in Entry::allocate(&port.device.heap, &absent)? {
            entry.born = port.device.queues.clock();
            table.insert(entry);
        }
        let block_of =
            |it: &Variable| table.holder(it.view.first).expect("it is present").block.clone();
        for variable in absent.iter().filter(|it| it.words.has("zero")) {
            let (block, bytes) = (block_of(variable), variable.view.bytes());
            port.submit(self.site, false, move |lane| block.zero(lane, &bytes))?;
        }
        for variable in absent.iter().filter(|it| matches!(it.words.kind(), "copy" | "copyin")) {
            port.copy_in(self.site, &block_of(variable), variable.view.bytes())?;
        }

        let (mut counted, mut patches) = (BTreeSet::new(), Patches::default());
        for at in 0..self.variables.len() {
            let variable = &self.variables[at];
            let kind = variable.words.kind();
            let ids = if COUNTING.contains(&kind) {
                self.entries_of(table, variable)?
            } else {
                Vec::new()
            };
            if kind == "present" && ids.is_empty() && variable.span().is_some() {
                return Err(self.absent(variable));
            }
            if let Some(pointer) =
                variable.pointer.as_ref().filter(|_| kind == "attach" || COUNTING.contains(&kind))
            {
                let own = ids.first().map(|id| &table.entries[id]);
                let target =
                    own.or_else(|| table.target_of(host_memory::pointer_at(pointer.start), None));
                match target.map(|entry| entry.block.clone()) {
                    Some(block) => patches.attach(table, pointer, &block),
                    None => self.variables[at].pointer = None,
                }
            }
            if kind == "no_create" && ids.is_empty() {
                self.variables[at].words.0 = "uncreated";
            }
            counted.extend(ids);
        }
        for id in counted {
            table.entries.entry(id).and_modify(|entry| *self.count_of(entry) += 1);
        }
        patches.apply(port, self.site)
    }

    pub(super) fn exit(&self, port: &Port, table: &mut Table) -> Result<()> {
        let (is_final, mut patches) = (self.words.has("finalize"), Patches::default());
        for variable in self.with_kind(&[&COUNTING[..], &["attach", "detach"]].concat()) {
            variable.pointer.iter().for_each(|pointer| patches.detach(table, pointer, is_final));
        }
        patches.apply(port, self.site)?;

        let variables = self.with_kind(&COUNTING);
        let ids =
            variables.iter().map(|it| self.entries_of(table, it)).collect::<Result<Vec<_>>>()?;
        let mut ending = BTreeSet::from_iter(ids.iter().flatten().copied());
        ending.retain(|id| {
            let entry = table.entries.get_mut(id).expect("it is present");
            let count = self.count_of(entry);
            *count = if is_final { 0 } else { count.saturating_sub(1) };
            entry.structured + entry.dynamic == 0 && !entry.is_mapped
        });
        // A kernel in any queue may still use it, if the program has forgotten to wait.
        let queues = &port.device.queues;
        if port.queue.is_none() && ending.iter().any(|id| table.entries[id].born < queues.clock()) {
            queues.wait(None, None)?;
        }
        for (variable, ids) in variables.into_iter().zip(ids) {
            let copies_out =
                matches!(variable.words.kind(), "copy" | "copyout") && !variable.is_table;
            let leaves =
                |id: &Id| copies_out && (ending.contains(id) || variable.words.has("alwaysout"));
            for entry in ids.into_iter().filter(leaves).map(|id| &table.entries[&id]) {
                port.copy_out(
                    self.site,
                    &entry.block,
                    table.movable(variable.view.bytes().and(&entry.bytes)),
                )?;
            }
        }
        let mut ended = ending.into_iter().filter_map(|id| table.remove(id));
        ended.try_for_each(|entry| port.release(self.site, entry.block))
    }

    pub(super) fn update(&self, port: &Port, table: &Table) -> Result<()> {
        for variable in self.variables.iter().filter(|it| !it.is_table && it.span().is_some()) {
            let bytes = table.movable(variable.view.bytes());
            match self.entries_of(table, variable)?.first().map(|id| &table.entries[id].block) {
                Some(block) if variable.words.kind() == "device" => {
                    port.copy_in(self.site, block, bytes)?
                }
                Some(block) => port.copy_out(self.site, block, bytes)?,
                None if self.words.has("if_present") => {}
                None => return Err(self.absent(variable)),
            }
        }
        Ok(())
    }
}
