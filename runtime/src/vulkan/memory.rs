//! Device-local buffers, and the staging buffer.

use std::collections::HashMap;

use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags as Usage, Handle, MemoryPropertyFlags as Kind};

use crate::api::{Error, Result};
use crate::driver::{Buffer, failed_to};

/// Allocating is slow, so this many small buffers are kept for the next construct.
const SPARES: usize = 32;
const MAX_SPARE_BYTES: usize = 1 << 20;

struct Allocation {
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    bytes: usize,
}

pub struct Heap {
    device: ash::Device,
    kinds: vk::PhysicalDeviceMemoryProperties,
    live: HashMap<Buffer, Allocation>,
    spare: Vec<Allocation>,
    /// With the address at which the host sees it.
    staging: Option<(Allocation, *mut u8)>,
}

impl Heap {
    pub fn new(device: &ash::Device, kinds: vk::PhysicalDeviceMemoryProperties) -> Self {
        let (live, spare) = Default::default();
        Self { device: device.clone(), kinds, live, spare, staging: None }
    }

    pub fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        let allocation = match self.spare.iter().position(|spare| spare.bytes == bytes) {
            Some(position) => self.spare.remove(position),
            None => self
                .make(bytes, &[Kind::DEVICE_LOCAL, Kind::empty()])
                .map_err(|_| Error::OutOfMemory(bytes))?,
        };
        let buffer = Buffer(allocation.buffer.as_raw() as usize);
        self.live.insert(buffer, allocation);
        Ok(buffer)
    }

    /// No command that uses `buffer` may be waiting.
    pub fn free(&mut self, buffer: Buffer) {
        let allocation = self.live.remove(&buffer).expect("a live buffer");
        if allocation.bytes > MAX_SPARE_BYTES {
            return self.release(&allocation);
        }
        self.spare.push(allocation);
        if self.spare.len() > SPARES {
            let oldest = self.spare.remove(0);
            self.release(&oldest);
        }
    }

    pub fn handle(&self, buffer: Buffer) -> vk::Buffer {
        self.live[&buffer].buffer
    }

    pub fn address(&self, buffer: Buffer) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.handle(buffer));
        unsafe { self.device.get_buffer_device_address(&info) }
    }

    /// The staging buffer, and its first `bytes`. No command that uses it may be waiting.
    pub fn staging(&mut self, bytes: usize) -> Result<(vk::Buffer, &mut [u8])> {
        if let Some((small, _)) = self.staging.take_if(|(staging, _)| staging.bytes < bytes) {
            self.release(&small);
        }
        if self.staging.is_none() {
            let visible = Kind::HOST_VISIBLE | Kind::HOST_COHERENT;
            let made = self
                .make(bytes, &[visible | Kind::HOST_CACHED, visible])
                .map_err(|_| Error::OutOfMemory(bytes))?;
            let mapped = unsafe {
                self.device.map_memory(made.memory, 0, vk::WHOLE_SIZE, Default::default())
            };
            self.staging = Some((made, mapped.map_err(failed_to("map memory"))?.cast()));
        }
        let (staging, mapped) = self.staging.as_ref().expect("it was just made");
        Ok((staging.buffer, unsafe { std::slice::from_raw_parts_mut(*mapped, bytes) }))
    }

    /// A buffer in memory of the first kind in `kinds` that the device has.
    fn make(&self, bytes: usize, kinds: &[Kind]) -> VkResult<Allocation> {
        let usage = Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::STORAGE_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS;
        let info = vk::BufferCreateInfo::default().size(bytes as u64).usage(usage);
        let buffer = unsafe { self.device.create_buffer(&info, None) }?;
        let needs = unsafe { self.device.get_buffer_memory_requirements(buffer) };
        let suits = |wanted: &Kind| {
            (0..).zip(self.kinds.memory_types_as_slice()).find(|(index, kind)| {
                let fits = needs.size <= self.kinds.memory_heaps[kind.heap_index as usize].size;
                fits && needs.memory_type_bits >> index & 1 == 1
                    && kind.property_flags.contains(*wanted)
            })
        };
        let (index, _): (u32, _) =
            kinds.iter().find_map(suits).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let memory = unsafe { self.device.allocate_memory(&info.push_next(&mut flags), None) }?;
        unsafe { self.device.bind_buffer_memory(buffer, memory, 0) }?;
        Ok(Allocation { buffer, memory, bytes })
    }

    fn release(&self, allocation: &Allocation) {
        unsafe {
            self.device.destroy_buffer(allocation.buffer, None);
            self.device.free_memory(allocation.memory, None);
        }
    }

    /// # Safety
    ///
    /// Nothing is running, and this is its last use.
    pub unsafe fn destroy(&mut self) {
        let staging = self.staging.as_ref().map(|(staging, _)| staging);
        self.live.values().chain(&self.spare).chain(staging).for_each(|each| self.release(each));
    }
}
