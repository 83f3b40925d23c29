//! The scalars that the host reads and writes on behalf of a construct, such as the bounds of its loops.

use std::sync::Arc;

use super::block::trace;
use super::host_memory;
use super::implicit::Scopes;
use super::port::Port;
use super::ranges::Ranges;
use crate::api::Result;

impl Scopes<'_> {
    /// Its bytes on the device, unless the host's are as good.
    pub fn read(
        &self,
        port: &Port,
        site: &str,
        address: usize,
        bytes: usize,
    ) -> Result<Option<Vec<u8>>> {
        let scalar = address..address.saturating_add(bytes);
        let Some((table, entry)) = self.tables().find_map(|it| Some((it, it.holder(address)?)))
        else {
            return port
                .queue
                .map_or(Ok(()), |it| port.device.queues.wait_for_downloads(it))
                .map(|()| None);
        };
        let mut copies = self.open.iter().flat_map(|each| &each.returns);
        let copy = copies.find(|it| Arc::ptr_eq(&it.block, &entry.block));
        if let Some(attachment) =
            table.attachments.get(&address).filter(|_| bytes == size_of::<usize>())
        {
            return Ok(Some(attachment.on_host.to_ne_bytes().to_vec()));
        } else if copy.is_some_and(|it| it.written.within(&scalar).next().is_none())
            || table.holder(scalar.end - 1).is_none()
        {
            return Ok(None);
        }
        let fetch = || {
            trace(site, "to the host", &scalar.clone().into());
            let mut value = vec![0; bytes];
            port.now(|lane| lane.read_at(entry.block.translate(address), &mut value))
                .map(|()| value)
        };
        entry.block.cached(scalar.clone(), fetch).map(Some)
    }

    pub fn write(
        &mut self,
        port: &Port,
        site: &'static str,
        address: usize,
        new: &[u8],
    ) -> Result<()> {
        let Some(block) =
            self.tables().find_map(|it| it.holder(address)).map(|it| it.block.clone())
        else {
            port.queue.map_or(Ok(()), |it| port.device.queues.wait_for_downloads(it))?;
            host_memory::store(address, new);
            return Ok(());
        };
        let scalar = Ranges::from(address..address + new.len());
        trace(site, "to the device", &scalar);
        self.note_writes(&block, |entry| scalar.and(&entry.bytes));
        port.patch(site, &block, vec![(address, new.to_vec())])
    }
}
