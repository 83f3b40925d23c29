//! Vulkan 1.2 or later. Kernels reach all memory by address, so there are no descriptors.
#![allow(unsafe_code)]

mod adapter;
mod commands;
mod memory;

use std::ffi::CString;
use std::ops::Range;

use ash::vk;
use pragmata_interface::Kernel;

use self::adapter::{Adapter, Instance};
use self::commands::Commands;
use self::memory::Heap;
use crate::api::Result;
use crate::driver::{Buffer, Device, Driver, Listing, Operand, failed_to};
use crate::rows::Rows;

/// The most bytes that a command can carry itself, and so the most for a kernel's arguments.
const INLINE_BYTES: usize = 65536;

struct Vulkan {
    device: ash::Device,
    adapter: Adapter,
    commands: Commands,
    heap: Heap,
    /// Its push constant is the address of the arguments.
    layout: vk::PipelineLayout,
    pipelines: Vec<vk::Pipeline>,
    arguments: Buffer,
    _instance: Instance,
}

// SAFETY: the pointers within are the driver's, and one thread at a time may use them.
unsafe impl Send for Vulkan {}

pub fn list() -> Result<Vec<Listing>> {
    Ok(Instance::new()?.adapters().into_iter().map(|adapter| adapter.listing).collect())
}

pub fn open(choose: impl FnOnce(&[Listing]) -> Result<usize>) -> Result<Device> {
    let instance = Instance::new()?;
    let mut all = instance.adapters();
    let adapter =
        all.swap_remove(choose(&Vec::from_iter(all.iter().map(|each| each.listing.clone())))?);
    let device = instance.open(&adapter)?;
    let commands =
        Commands::new(&device, adapter.queue_family).map_err(failed_to("make a queue"))?;
    let mut heap = Heap::new(&device, adapter.memory);
    let arguments = heap.allocate(INLINE_BYTES)?;
    let constants =
        [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(8)];
    let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants);
    let layout = unsafe { device.create_pipeline_layout(&layout, None) }
        .map_err(failed_to("lay out arguments"))?;
    let (listing, pipelines) = (adapter.listing.clone(), Vec::new());
    let driver = Vulkan {
        device,
        adapter,
        commands,
        heap,
        layout,
        pipelines,
        arguments,
        _instance: instance,
    };
    Ok(Device { listing, driver: Box::new(driver) })
}

impl Vulkan {
    fn record_copy(
        &mut self,
        from: vk::Buffer,
        into: vk::Buffer,
        regions: &[vk::BufferCopy],
    ) -> Result<()> {
        self.commands
            .record(|device, list| unsafe { device.cmd_copy_buffer(list, from, into, regions) })
    }
}

fn region(from: usize, into: usize, bytes: usize) -> vk::BufferCopy {
    vk::BufferCopy { src_offset: from as u64, dst_offset: into as u64, size: bytes as u64 }
}

/// Each range of `parts`, with its offset in the staging buffer.
fn staged(parts: &[Rows]) -> impl Iterator<Item = (Range<usize>, usize)> {
    parts.iter().flat_map(|rows| rows.ranges()).scan(0, |end, range| {
        let start = std::mem::replace(end, *end + range.len());
        Some((range, start))
    })
}

impl Driver for Vulkan {
    fn load(&mut self, module: &[u32], kernels: &[Kernel], set: &[u32]) -> Result<()> {
        let refused = failed_to("compile the kernels");
        let code = vk::ShaderModuleCreateInfo::default().code(module);
        let shader = unsafe { self.device.create_shader_module(&code, None) }.map_err(&refused)?;
        let names = Vec::from_iter(
            kernels.iter().map(|kernel| CString::new(&*kernel.name).unwrap_or_default()),
        );
        let yes = vk::TRUE.to_ne_bytes();
        let entries = Vec::from_iter(set.iter().map(|id| vk::SpecializationMapEntry {
            constant_id: *id,
            offset: 0,
            size: yes.len(),
        }));
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&yes);
        let infos = Vec::from_iter(names.iter().map(|name| {
            let stage =
                vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            vk::ComputePipelineCreateInfo::default()
                .stage(stage.module(shader).name(name).specialization_info(&constants))
                .layout(self.layout)
        }));
        let made = unsafe {
            self.device.create_compute_pipelines(vk::PipelineCache::null(), &infos, None)
        };
        unsafe { self.device.destroy_shader_module(shader, None) };
        self.pipelines = made.map_err(|(_, cause)| refused(cause))?;
        Ok(())
    }

    fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        self.adapter.listing.check_allocation(bytes)?;
        self.heap.allocate(bytes)
    }

    fn free(&mut self, buffer: Buffer) -> Result<()> {
        self.finish().map(|()| self.heap.free(buffer))
    }

    fn write(&mut self, buffer: Buffer, parts: &[Rows], data: &[u8]) -> Result<()> {
        let into = self.heap.handle(buffer);
        if let [Rows { offset, count: 1, .. }] = *parts
            && data.len() <= INLINE_BYTES
            && (offset | data.len()).is_multiple_of(4)
        {
            return self.commands.record(|device, list| unsafe {
                device.cmd_update_buffer(list, into, offset as u64, data)
            });
        }
        let (staging, mapped) = self.heap.staging(data.len())?;
        mapped.copy_from_slice(data);
        let regions = staged(parts).map(|(own, start)| region(start, own.start, own.len()));
        self.record_copy(staging, into, &Vec::from_iter(regions))?;
        self.finish()
    }

    fn read(&mut self, buffer: Buffer, parts: &[Rows], data: &mut [u8]) -> Result<()> {
        let (staging, _) = self.heap.staging(data.len())?;
        let regions = staged(parts).map(|(own, start)| region(own.start, start, own.len()));
        self.record_copy(self.heap.handle(buffer), staging, &Vec::from_iter(regions))?;
        self.finish()?;
        data.copy_from_slice(self.heap.staging(data.len())?.1);
        Ok(())
    }

    fn copy(
        &mut self,
        from: Buffer,
        bytes: Range<usize>,
        into: Buffer,
        offset: usize,
    ) -> Result<()> {
        let region = region(bytes.start, offset, bytes.len());
        self.record_copy(self.heap.handle(from), self.heap.handle(into), &[region])
    }

    fn max_workgroups(&self) -> usize {
        self.adapter.max_workgroups
    }

    fn dispatch(&mut self, kernel: usize, workgroups: usize, operands: &[Operand]) -> Result<()> {
        let words = operands.iter().map(|operand| match *operand {
            Operand::Buffer(buffer) => self.heap.address(buffer),
            Operand::Number { bits, .. } => bits as u64,
        });
        let bytes = Vec::from_iter(words.flat_map(u64::to_le_bytes));
        self.write(self.arguments, &[Rows::one(0..bytes.len())], &bytes)?;
        let address = self.heap.address(self.arguments).to_le_bytes();
        self.commands.record(|device, list| unsafe {
            device.cmd_bind_pipeline(list, vk::PipelineBindPoint::COMPUTE, self.pipelines[kernel]);
            let stage = vk::ShaderStageFlags::COMPUTE;
            device.cmd_push_constants(list, self.layout, stage, 0, &address);
            device.cmd_dispatch(list, workgroups as u32, 1, 1);
        })?;
        // A watchdog times each submission, and the device need not wait for the host to record more.
        self.commands.submit().map_err(failed_to("start a kernel"))
    }

    fn finish(&mut self) -> Result<()> {
        self.commands.finish().map_err(failed_to("run a kernel or a copy"))
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        unsafe {
            _ = self.device.device_wait_idle();
            self.pipelines.iter().for_each(|each| self.device.destroy_pipeline(*each, None));
            self.device.destroy_pipeline_layout(self.layout, None);
            self.commands.destroy();
            self.heap.destroy();
            self.device.destroy_device(None);
        }
    }
}
