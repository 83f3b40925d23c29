//! OpenACC's routines for data. Most are a directive with one clause.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use pragmata_interface::calls::SYNC;

use super::exports::exports;
use super::thread::Thread;
use crate::api::{Error, Result};
use crate::data::{Block, Device, Entry, Port, Presence, Variable, View};
use crate::device::Lane;
use crate::drivers::Address;
use crate::lock::Lock;

const NOW: c_int = SYNC as c_int;

/// A routine by its name, its directive and its clause.
pub type Routine = [&'static str; 3];

pub const COPYIN: Routine = ["acc_copyin", "enter", "copyin"];
pub const CREATE: Routine = ["acc_create", "enter", "create"];
pub const COPYOUT: Routine = ["acc_copyout", "exit", "copyout"];
pub const COPYOUT_FINALIZE: Routine = ["acc_copyout_finalize", "exit finalize", "copyout"];
pub const DELETE: Routine = ["acc_delete", "exit", "delete"];
pub const DELETE_FINALIZE: Routine = ["acc_delete_finalize", "exit finalize", "delete"];
pub const UPDATE_DEVICE: Routine = ["acc_update_device", "update", "device"];
pub const UPDATE_SELF: Routine = ["acc_update_self", "update", "self"];
const ATTACH: Routine = ["acc_attach", "enter", "attach"];
const DETACH: Routine = ["acc_detach", "exit", "detach"];
const DETACH_FINALIZE: Routine = ["acc_detach_finalize", "exit finalize", "detach"];

fn error(site: &str, message: &str) -> Error {
    Error::Program { site: site.to_owned(), message: message.to_owned() }
}

fn view(first: usize, bytes: usize) -> View {
    View { first, element_bytes: bytes.max(1), dimensions: Vec::new() }
}

fn address_on(device: &Device, host: usize) -> Address {
    device.table.locked().holder(host).map_or(0, |entry| entry.block.expose(host))
}

fn host_of(device: &Device, address: Address) -> usize {
    let table = device.table.locked();
    let mut all = table.entries.values().map(|entry| (entry, entry.block.translate_back(address)));
    let holds = |(entry, host): &(&Entry, usize)| {
        entry.bytes.within(&(*host..host.saturating_add(1))).next().is_some()
    };
    all.find(holds).map_or(0, |it| it.1)
}

impl Thread {
    pub fn perform(
        &mut self,
        [site, words, _]: Routine,
        variable: Variable,
        queue: c_int,
    ) -> Result<()> {
        let depth = self.push(site, words, true, queue.into())?;
        self.stack.innermost().variables.push(variable);
        self.stack.begin().and_then(|()| self.stack.close(depth))
    }

    fn on_bytes(
        &mut self,
        routine: Routine,
        data: usize,
        bytes: usize,
        queue: c_int,
    ) -> Result<()> {
        self.perform(routine, Variable::new(routine[2], "the argument", data, bytes), queue)
    }

    fn on_pointer(
        &mut self,
        routine: Routine,
        pointer: usize,
        bytes: usize,
        queue: c_int,
    ) -> Result<()> {
        let mut variable = Variable::new(routine[2], "the argument", 0, 0);
        variable.pointer = (pointer != 0).then_some(pointer..pointer + bytes);
        self.perform(routine, variable, queue)
    }

    fn address_of(&self, host: usize) -> Result<Address> {
        Ok(self.device()?.map_or(host as Address, |device| address_on(&device, host)))
    }

    fn enter(&mut self, routine: Routine, data: usize, bytes: usize) -> Result<Address> {
        self.on_bytes(routine, data, bytes, NOW).and_then(|()| self.address_of(data))
    }

    /// Runs `task` on a device, or else copies on the host.
    unsafe fn copy(
        &self,
        site: &'static str,
        [into, from, bytes]: [usize; 3],
        queue: c_int,
        task: impl FnOnce(&mut Lane) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        match self.port(queue.into())? {
            _ if bytes == 0 => Ok(()),
            _ if into == 0 || from == 0 => {
                Err(error(site, "a pointer is null [acc_error_invalid_null_pointer]"))
            }
            Some(port) => {
                tracing::info!("{site}: {bytes} bytes from {from:#x} to {into:#x}");
                port.submit(site, true, task).and_then(|()| port.settle()).map_err(|it| it.at(site))
            }
            None => {
                unsafe { (from as *const u8).copy_to(into as *mut u8, bytes) };
                Ok(())
            }
        }
    }

    unsafe fn copy_to_device(
        &self,
        all @ [into, from, bytes]: [usize; 3],
        queue: c_int,
    ) -> Result<()> {
        let write = move |lane: &mut Lane| {
            lane.write_at(into as _, unsafe { from_raw_parts(from as _, bytes) })
        };
        unsafe { self.copy("acc_memcpy_to_device", all, queue, write) }
    }

    unsafe fn copy_from_device(
        &self,
        all @ [into, from, bytes]: [usize; 3],
        queue: c_int,
    ) -> Result<()> {
        let read = move |lane: &mut Lane| {
            lane.read_at(from as _, unsafe { from_raw_parts_mut(into as _, bytes) })
        };
        unsafe { self.copy("acc_memcpy_from_device", all, queue, read) }
    }

    unsafe fn copy_on_device(
        &self,
        all @ [into, from, bytes]: [usize; 3],
        queue: c_int,
    ) -> Result<()> {
        let copy = move |lane: &mut Lane| {
            if from == into { Ok(()) } else { lane.copy(from as _, into as _, bytes) }
        };
        unsafe { self.copy("acc_memcpy_device", all, queue, copy) }
    }

    /// Copies between the mirrors of two addresses on two devices, by way of the host.
    unsafe fn copy_between(
        &self,
        [into, from, bytes]: [usize; 3],
        numbers: [c_int; 2],
        queue: c_int,
    ) -> Result<()> {
        const SITE: &str = "acc_memcpy_d2d";
        let [target, source] = numbers.map(|number| self.open(self.numbered(number)?));
        let Some((target, source)) = target?.zip(source?).filter(|_| bytes > 0) else {
            return unsafe { self.copy_on_device([into, from, bytes], queue) };
        };
        let [into, from] = [(&target, into), (&source, from)].map(|(device, host)| {
            let is_present =
                matches!(device.table.locked().find(&view(host, bytes)), Presence::Present(_));
            let absent = || error(SITE, "an argument is not on its device [acc_error_not_present]");
            is_present.then(|| address_on(device, host)).ok_or_else(absent)
        });
        let (into, from, mut data) = (into?, from?, vec![0; bytes]);
        let (source, target) =
            (Port::new(source, self.queue(queue.into())), Port::new(target, None));
        source.now(|lane| lane.read_at(from, &mut data)).and_then(|()| source.settle())?;
        target.now(|lane| lane.write_at(into, &data)).and_then(|()| target.settle())
    }
}

exports! { thread;
    fn acc_malloc(bytes: usize) -> Address {
        match thread.device()? {
            _ if bytes == 0 => 0,
            None => unsafe { libc::malloc(bytes) as Address },
            Some(device) => device.heap.allocate(bytes).map_or(0, |memory| {
                let address = memory.address;
                device.allocations.locked().insert(address, memory);
                address
            }),
        }
    }

    fn acc_free(address: Address) {
        match thread.device()? {
            None => unsafe { libc::free(address as _) },
            Some(_) if address == 0 => {}
            Some(device) => {
                device.queues.wait(None, None)?;
                if host_of(&device, address) != 0 || device.allocations.locked().remove(&address).is_none() {
                    Err(error("acc_free", "the memory is still mapped, or not from acc_malloc [acc_error_invalid_argument]"))?;
                }
            }
        }
    }

    fn acc_copyin(data: usize, bytes: usize) -> Address { thread.enter(COPYIN, data, bytes)? }
    fn acc_pcopyin(data: usize, bytes: usize) -> Address { thread.enter(COPYIN, data, bytes)? }
    fn acc_present_or_copyin(data: usize, bytes: usize) -> Address { thread.enter(COPYIN, data, bytes)? }
    fn acc_create(data: usize, bytes: usize) -> Address { thread.enter(CREATE, data, bytes)? }
    fn acc_pcreate(data: usize, bytes: usize) -> Address { thread.enter(CREATE, data, bytes)? }
    fn acc_present_or_create(data: usize, bytes: usize) -> Address { thread.enter(CREATE, data, bytes)? }
    fn acc_copyout(data: usize, bytes: usize) { thread.on_bytes(COPYOUT, data, bytes, NOW)? }
    fn acc_copyout_finalize(data: usize, bytes: usize) { thread.on_bytes(COPYOUT_FINALIZE, data, bytes, NOW)? }
    fn acc_delete(data: usize, bytes: usize) { thread.on_bytes(DELETE, data, bytes, NOW)? }
    fn acc_delete_finalize(data: usize, bytes: usize) { thread.on_bytes(DELETE_FINALIZE, data, bytes, NOW)? }
    fn acc_update_device(data: usize, bytes: usize) { thread.on_bytes(UPDATE_DEVICE, data, bytes, NOW)? }
    fn acc_update_self(data: usize, bytes: usize) { thread.on_bytes(UPDATE_SELF, data, bytes, NOW)? }

    fn acc_copyin_async(data: usize, bytes: usize, queue: c_int) { thread.on_bytes(COPYIN, data, bytes, queue)? }
    fn acc_create_async(data: usize, bytes: usize, queue: c_int) { thread.on_bytes(CREATE, data, bytes, queue)? }
    fn acc_copyout_async(data: usize, bytes: usize, queue: c_int) { thread.on_bytes(COPYOUT, data, bytes, queue)? }
    fn acc_delete_async(data: usize, bytes: usize, queue: c_int) { thread.on_bytes(DELETE, data, bytes, queue)? }
    fn acc_copyout_finalize_async(data: usize, bytes: usize, queue: c_int) {
        thread.on_bytes(COPYOUT_FINALIZE, data, bytes, queue)?
    }
    fn acc_delete_finalize_async(data: usize, bytes: usize, queue: c_int) {
        thread.on_bytes(DELETE_FINALIZE, data, bytes, queue)?
    }
    fn acc_update_device_async(data: usize, bytes: usize, queue: c_int) {
        thread.on_bytes(UPDATE_DEVICE, data, bytes, queue)?
    }
    fn acc_update_self_async(data: usize, bytes: usize, queue: c_int) {
        thread.on_bytes(UPDATE_SELF, data, bytes, queue)?
    }

    fn acc_attach(pointer: usize) { thread.on_pointer(ATTACH, pointer, 8, NOW)? }
    fn acc_detach(pointer: usize) { thread.on_pointer(DETACH, pointer, 8, NOW)? }
    fn acc_detach_finalize(pointer: usize) { thread.on_pointer(DETACH_FINALIZE, pointer, 8, NOW)? }
    fn acc_attach_async(pointer: usize, queue: c_int) { thread.on_pointer(ATTACH, pointer, 8, queue)? }
    fn acc_detach_async(pointer: usize, queue: c_int) { thread.on_pointer(DETACH, pointer, 8, queue)? }
    fn acc_detach_finalize_async(pointer: usize, queue: c_int) { thread.on_pointer(DETACH_FINALIZE, pointer, 8, queue)? }

    fn acc_deviceptr(host: usize) -> Address { thread.address_of(host)? }

    fn acc_hostptr(address: Address) -> usize {
        thread.device()?.map_or(address as usize, |device| host_of(&device, address))
    }

    fn acc_is_present(data: usize, bytes: usize) -> c_int {
        let holds = |device: &Device| matches!(device.table.locked().find(&view(data, bytes)), Presence::Present(_));
        thread.device()?.as_deref().is_none_or(holds).into()
    }

    fn acc_map_data(data: usize, address: Address, bytes: usize) {
        if let Some(device) = thread.device()? {
            let (is_mapped, mut table) = (host_of(&device, address) != 0, device.table.locked());
            if data == 0 || address == 0 || bytes == 0 {
                Err(error("acc_map_data", "a pointer is null, or there are no bytes [acc_error_invalid_argument]"))?;
            } else if is_mapped || table.first_in(&(data..data + bytes)).is_some() {
                Err(error("acc_map_data", "the data is present already [acc_error_present]"))?;
            }
            let mut entry = Entry::new((data..data + bytes).into(), data, Block::borrow(data, address));
            entry.is_mapped = true;
            table.insert(entry);
        }
    }

    fn acc_unmap_data(data: usize) {
        if let Some(device) = thread.device()? {
            let mut table = device.table.locked();
            match table.entries.get(&data).filter(|entry| entry.is_mapped).map(|entry| entry.structured) {
                Some(0) => _ = table.remove(data),
                Some(_) => Err(error("acc_unmap_data", "a data region still holds the data [acc_error_invalid_argument]"))?,
                None => Err(error("acc_unmap_data", "acc_map_data has not mapped this address [acc_error_invalid_argument]"))?,
            }
        }
    }

    fn acc_memcpy_to_device(into: usize, from: usize, bytes: usize) {
        unsafe { thread.copy_to_device([into, from, bytes], NOW)? }
    }
    fn acc_memcpy_from_device(into: usize, from: usize, bytes: usize) {
        unsafe { thread.copy_from_device([into, from, bytes], NOW)? }
    }
    fn acc_memcpy_device(into: usize, from: usize, bytes: usize) {
        unsafe { thread.copy_on_device([into, from, bytes], NOW)? }
    }
    fn acc_memcpy_d2d(into: usize, from: usize, bytes: usize, target: c_int, source: c_int) {
        unsafe { thread.copy_between([into, from, bytes], [target, source], NOW)? }
    }
    fn acc_memcpy_to_device_async(into: usize, from: usize, bytes: usize, queue: c_int) {
        unsafe { thread.copy_to_device([into, from, bytes], queue)? }
    }
    fn acc_memcpy_from_device_async(into: usize, from: usize, bytes: usize, queue: c_int) {
        unsafe { thread.copy_from_device([into, from, bytes], queue)? }
    }
    fn acc_memcpy_device_async(into: usize, from: usize, bytes: usize, queue: c_int) {
        unsafe { thread.copy_on_device([into, from, bytes], queue)? }
    }
    fn acc_memcpy_d2d_async(into: usize, from: usize, bytes: usize, target: c_int, source: c_int, queue: c_int) {
        unsafe { thread.copy_between([into, from, bytes], [target, source], queue)? }
    }
}
