//! `oacc.routine`: finds the level of parallelism that a function declares or uses.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::oacc::{Directive, Level, Mode};
use pragmata_dialects::prelude::*;

use super::structure::within_same_construct;
use crate::analysis::calls::{addressed, callee, has_body, is_call, is_function};

/// The function to which an `oacc.routine` belongs, if it stands where it should.
pub fn function_of(routine: Op<'_>) -> Option<Op<'_>> {
    let function = match routine.attribute("function") {
        Some(name) => routine.lookup(name.as_symbol()?)?,
        None => routine.parent().filter(|parent| parent.body() == routine.block())?,
    };
    is_function(function).then_some(function)
}

/// The `oacc.routine` of each function that has one, written or sealed.
pub struct Routines<'c> {
    declared: HashMap<Op<'c>, Directive<'c>>,
    /// The functions that an indirect call may reach.
    addressed: Vec<Op<'c>>,
}

impl<'c> Routines<'c> {
    pub fn of(root: Op<'c>) -> Self {
        let mut routines = HashMap::new();
        for op in root.walk() {
            let found = match op.opcode() {
                oacc::RoutineOp => function_of(op).zip(Directive::of(op)),
                _ if is_function(op) => Some(op).zip(Directive::of_function(op)),
                _ => None,
            };
            if let Some((function, directive)) = found {
                routines.entry(function).or_insert(directive);
            }
        }
        Self { declared: routines, addressed: addressed(root) }
    }

    pub fn get(&self, function: Op<'c>) -> Option<&Directive<'c>> {
        self.declared.get(&function)
    }

    /// The coarsest level that calling `function` may use on a device, or `None` for `seq`.
    /// An implicit routine has the level that its loops and calls name.
    pub fn level(&self, function: Op<'c>, device: &[&str]) -> Option<Level> {
        self.level_once(function, device, &mut HashSet::new())
    }

    /// The coarsest level that the loops and calls within `op` name.
    pub fn level_within(&self, op: Op<'c>, device: &[&str]) -> Option<Level> {
        self.named_within(op, device, &mut HashSet::new())
    }

    /// A function that `call` may call, and that has a loop which the caller's gangs could share.
    pub fn gang_callee(&self, call: Op<'c>, device: &[&str]) -> Option<Op<'c>> {
        self.gang_callee_once(call, device, &mut HashSet::new())
    }

    fn gang_callee_once(
        &self,
        call: Op<'c>,
        device: &[&str],
        seen: &mut HashSet<Op<'c>>,
    ) -> Option<Op<'c>> {
        let candidates =
            callee(call).map_or_else(|| self.addressed.clone(), |function| vec![function]);
        candidates.into_iter().find(|function| {
            let is_declared = self.get(*function).is_some();
            if is_declared && self.level(*function, device) < Some(Level::Gang(1))
                || !seen.insert(*function)
            {
                return false;
            }
            let takes_gangs = |op| match Directive::of(op).map(|nest| nest.settings(device)) {
                Some(nest) => {
                    nest.gang.is_some() || nest.levels().is_empty() && nest.mode != Some(Mode::Seq)
                }
                None => is_call(op) && self.gang_callee_once(op, device, seen).is_some(),
            };
            is_declared && !has_body(*function)
                || within_same_construct(*function).into_iter().any(takes_gangs)
        })
    }

    fn level_once(
        &self,
        function: Op<'c>,
        device: &[&str],
        seen: &mut HashSet<Op<'c>>,
    ) -> Option<Level> {
        match self.get(function) {
            Some(routine) => routine.settings(device).levels().first().copied(),
            None => seen.insert(function).then(|| self.named_within(function, device, seen))?,
        }
    }

    fn named_within(
        &self,
        op: Op<'c>,
        device: &[&str],
        seen: &mut HashSet<Op<'c>>,
    ) -> Option<Level> {
        let level = |inner| match (Directive::of(inner).filter(Directive::is_loop), callee(inner)) {
            (Some(directive), _) => directive.settings(device).levels().first().copied(),
            (_, function) => self.level_once(function?, device, seen),
        };
        within_same_construct(op).into_iter().filter_map(level).max()
    }
}
