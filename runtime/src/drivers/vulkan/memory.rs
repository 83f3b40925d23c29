//! Buffers, each with memory of its own.

use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Kind};

use crate::drivers::traits::Address;

pub struct Buffer {
    device: ash::Device,
    pub raw: vk::Buffer,
    memory: vk::DeviceMemory,
    pub bytes: usize,
}

impl Buffer {
    /// A buffer in memory of the first kind in `wanted` that the device has.
    pub fn new(
        device: &ash::Device,
        kinds: &vk::PhysicalDeviceMemoryProperties,
        bytes: usize,
        wanted: &[Kind],
    ) -> VkResult<Self> {
        let usage = Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::STORAGE_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS;
        let info = vk::BufferCreateInfo::default().size(bytes as u64).usage(usage);
        let raw = unsafe { device.create_buffer(&info, None) }?;
        let mut buffer = Self { device: device.clone(), raw, memory: Default::default(), bytes };
        let needs = unsafe { device.get_buffer_memory_requirements(raw) };
        let suits = |wanted: &Kind| {
            (0..).zip(kinds.memory_types_as_slice()).find(|(index, kind)| {
                let fits = needs.size <= kinds.memory_heaps[kind.heap_index as usize].size;
                fits && needs.memory_type_bits >> index & 1 == 1
                    && kind.property_flags.contains(*wanted)
            })
        };
        let (index, _): (u32, _) =
            wanted.iter().find_map(suits).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        buffer.memory = unsafe { device.allocate_memory(&info.push_next(&mut flags), None) }?;
        unsafe { device.bind_buffer_memory(raw, buffer.memory, 0) }?;
        Ok(buffer)
    }

    pub fn address(&self) -> Address {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.raw);
        unsafe { self.device.get_buffer_device_address(&info) }
    }

    /// The address at which the host sees it from now on.
    pub fn map(&self) -> VkResult<usize> {
        let mapped =
            unsafe { self.device.map_memory(self.memory, 0, vk::WHOLE_SIZE, Default::default()) };
        mapped.map(|pointer| pointer as usize)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        unsafe {
            self.device.destroy_buffer(self.raw, None);
            self.device.free_memory(self.memory, None);
        }
    }
}
