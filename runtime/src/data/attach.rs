//! Attaching the pointers within data on a device to their targets there, and detaching them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::block::Block;
use super::host_memory;
use super::port::Port;
use super::present::{Attachment, Table};
use crate::api::Result;
use crate::drivers::Address;

/// New bytes, by their address on the host.
type Writes = BTreeMap<usize, Vec<u8>>;

/// The pointers that a directive changes. Those of one block are written together.
#[derive(Default)]
pub struct Patches(HashMap<Address, (Arc<Block>, Writes)>);

impl Patches {
    /// Points `pointer` to `target` on the device, if it is present in `table`. The rest of a descriptor is
    /// copied too, since the array may have been allocated after its record was.
    pub fn attach(&mut self, table: &mut Table, pointer: &Range<usize>, target: &Block) {
        let Some(holder) = table.holder(pointer.start).map(|entry| entry.block.clone()) else {
            return;
        };
        let on_host = host_memory::pointer_at(pointer.start);
        let new = Attachment {
            count: 1,
            bytes: pointer.len(),
            on_host,
            on_device: target.expose(on_host),
        };
        match table.attachments.get_mut(&pointer.start) {
            Some(old) if (old.on_host, old.on_device) == (on_host, new.on_device) => old.count += 1,
            _ => {
                table.attachments.insert(pointer.start, new);
                self.set(holder, pointer, new.on_device);
            }
        }
    }

    /// The last detachment gives it the host's value.
    pub fn detach(&mut self, table: &mut Table, pointer: &Range<usize>, is_final: bool) {
        let Some(attachment) = table.attachments.get_mut(&pointer.start) else { return };
        attachment.count = if is_final { 0 } else { attachment.count - 1 };
        if let (0, Some(holder)) = (attachment.count, table.holder(pointer.start)) {
            self.set(
                holder.block.clone(),
                pointer,
                host_memory::pointer_at(pointer.start) as Address,
            );
            table.attachments.remove(&pointer.start);
        }
    }

    fn set(&mut self, holder: Arc<Block>, pointer: &Range<usize>, value: Address) {
        let rest = host_memory::bytes(pointer.start + size_of::<Address>()..pointer.end);
        let (_, all) = self.0.entry(holder.address).or_insert((holder, BTreeMap::new()));
        all.insert(pointer.start, [&value.to_ne_bytes(), rest].concat());
    }

    pub fn apply(self, port: &Port, site: &'static str) -> Result<()> {
        let mut all = self.0.into_values();
        all.try_for_each(|(block, own)| port.patch(site, &block, own.into_iter().collect()))
    }
}
