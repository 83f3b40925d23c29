//! A kernel reaches all of an object from one address, but its members may have come to the device one by
//! one. They can still move together, for as long as the program has not seen their addresses.

use std::collections::BTreeSet;
use std::ops::Range;

use super::block::Block;
use super::port::Port;
use super::present::{Entry, Table};
use super::ranges::Ranges;
use crate::api::Result;

/// The most bytes between entries that may be of different objects, beyond their own size.
const MAX_GAPS: usize = 1 << 20;

impl Table {
    /// Moves the entries within `reach` to one block, which also has room for `more`. Returns whether
    /// they stay apart instead. `is_certain` says that `reach` lies within one object.
    pub fn gather(
        &mut self,
        port: &Port,
        reach: &Range<usize>,
        more: &Ranges,
        is_certain: bool,
    ) -> Result<bool> {
        let reached = self.within(reach).map(|(_, id)| self.entries[&id].block.address);
        let blocks = BTreeSet::from_iter(reached);
        if blocks.is_empty() || blocks.len() == 1 && more.is_empty() {
            return Ok(false);
        }
        let is_moved = |it: &&mut Entry| blocks.contains(&it.block.address);
        let mut all = Vec::from_iter(self.entries.values_mut().filter(is_moved));
        let mut bytes = more.clone();
        all.iter().for_each(|it| bytes.add(&it.bytes));
        let span = bytes.span().expect("an entry has bytes");
        let roomy = all.iter().find(|it| it.block.covers(&span)).map(|it| it.block.clone());
        all.retain(|it| roomy.as_ref().is_none_or(|block| block.address != it.block.address));
        let is_sparse = span.len() > MAX_GAPS + 2 * bytes.bytes();
        if all.iter().any(|it| it.block.is_exposed()) || is_sparse && !is_certain {
            return Ok(true);
        } else if all.is_empty() {
            return Ok(false);
        }
        let block = roomy.map_or_else(|| Block::allocate(&port.device.heap, &span), Ok)?;
        block.invalidate();
        port.device.queues.wait(None, None)?;
        port.now(|lane| {
            for entry in &mut all {
                let old = std::mem::replace(&mut entry.block, block.clone());
                lane.retain(old.clone());
                for range in entry.bytes.as_slice() {
                    lane.copy(
                        old.translate(range.start),
                        block.translate(range.start),
                        range.len(),
                    )?;
                }
            }
            Ok(false)
        })
    }
}
