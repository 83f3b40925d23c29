//! Vulkan 1.2 or later. Kernels reach all memory by address, so there are no descriptors.
#![allow(unsafe_code)]

mod adapter;
mod commands;
mod memory;

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle as _, MemoryPropertyFlags as Kind};

use self::adapter::{Adapter, Instance};
use self::commands::Commands;
use self::memory::Buffer;
use super::listing::Listing;
use super::rows::Rows;
use super::spirv;
use super::traits::{Address, Dispatch, Driver, Handle, Stream};
use crate::api::{Error, Result, failed_to};
use crate::lock::Lock;

/// The most bytes that a command can carry itself.
const INLINE_BYTES: usize = 65536;

struct Vulkan {
    device: ash::Device,
    adapter: Adapter,
    queues: Vec<Arc<Mutex<vk::Queue>>>,
    /// How many have been made. They take the queues in turn.
    streams: AtomicUsize,
    buffers: Mutex<BTreeMap<Address, Buffer>>,
    /// Its push constant is the address of the arguments.
    layout: vk::PipelineLayout,
    /// Each with the specialization constants that are set.
    modules: Mutex<Vec<(vk::ShaderModule, Vec<u32>)>>,
    pipelines: Mutex<Vec<vk::Pipeline>>,
    _instance: Instance,
}

struct Recorder {
    commands: Commands,
    /// With the address at which the host sees it.
    staging: Option<(Buffer, usize)>,
    driver: Arc<Vulkan>,
}

pub fn list() -> Result<Vec<Listing>> {
    Ok(Instance::new()?.adapters().into_iter().map(|adapter| adapter.listing).collect())
}

pub fn open(index: usize) -> Result<Arc<dyn Driver>> {
    let instance = Instance::new()?;
    let adapter = instance.adapters().swap_remove(index);
    let device = instance.open(&adapter)?;
    let constants =
        [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(8)];
    let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants);
    let layout = unsafe { device.create_pipeline_layout(&layout, None) }
        .map_err(failed_to("lay out arguments"))?;
    let queue = |at| Arc::new(unsafe { device.get_device_queue(adapter.queue_family, at) }.into());
    let queues = (0..adapter.queue_count).map(queue).collect();
    let (streams, buffers, modules, pipelines) = Default::default();
    let _instance = instance;
    Ok(Arc::new(Vulkan {
        device,
        adapter,
        queues,
        streams,
        buffers,
        layout,
        modules,
        pipelines,
        _instance,
    }))
}

impl Vulkan {
    /// The buffer that holds `bytes` at `address`, and their offset in it.
    fn locate(&self, address: Address, bytes: usize) -> Result<(vk::Buffer, usize)> {
        let buffers = self.buffers.locked();
        let found = buffers.range(..=address).next_back();
        let found = found.map(|(start, buffer)| (buffer, (address - start) as usize));
        let found = found.filter(|(buffer, offset)| offset.saturating_add(bytes) <= buffer.bytes);
        let stray =
            || Error::Request(format!("{bytes} bytes at {address:#x} are no device memory"));
        found.map(|(buffer, offset)| (buffer.raw, offset)).ok_or_else(stray)
    }
}

impl Driver for Vulkan {
    fn allocate(&self, bytes: usize) -> Result<Address> {
        let wanted = [Kind::DEVICE_LOCAL, Kind::empty()];
        let buffer = Buffer::new(&self.device, &self.adapter.memory, bytes, &wanted)
            .map_err(|_| Error::OutOfMemory(bytes))?;
        let address = buffer.address();
        self.buffers.locked().insert(address, buffer);
        Ok(address)
    }

    fn free(&self, address: Address) {
        self.buffers.locked().remove(&address);
    }

    fn load(&self, code: &[u8], set: &[u32]) -> Result<Handle> {
        let words = spirv::words(code);
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        let shader = unsafe { self.device.create_shader_module(&info, None) };
        let mut all = self.modules.locked();
        all.push((shader.map_err(failed_to("read the kernels"))?, set.to_vec()));
        Ok(all.len() as Handle - 1)
    }

    fn kernel(&self, module: Handle, name: &str) -> Result<Handle> {
        let (shader, set) = self.modules.locked()[module as usize].clone();
        let (name, yes) = (CString::new(name).unwrap_or_default(), vk::TRUE.to_ne_bytes());
        let entry =
            |constant_id| vk::SpecializationMapEntry { constant_id, offset: 0, size: yes.len() };
        let entries = Vec::from_iter(set.into_iter().map(entry));
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&yes);
        let stage =
            vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage.module(shader).name(&name).specialization_info(&constants))
            .layout(self.layout);
        let made =
            unsafe { self.device.create_compute_pipelines(Default::default(), &[info], None) };
        let pipeline = made.map_err(|(_, cause)| failed_to("compile a kernel")(cause))?[0];
        self.pipelines.locked().push(pipeline);
        Ok(pipeline.as_raw())
    }

    fn max_workgroups(&self) -> usize {
        self.adapter.max_workgroups
    }

    fn stream(self: Arc<Self>) -> Result<Box<dyn Stream>> {
        let turn = self.streams.fetch_add(1, Ordering::Relaxed) % self.queues.len();
        let commands =
            Commands::new(&self.device, self.adapter.queue_family, self.queues[turn].clone());
        let commands = commands.map_err(failed_to("make a queue"))?;
        Ok(Box::new(Recorder { commands, staging: None, driver: self }))
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        self.buffers.locked().clear();
        let device = &self.device;
        unsafe {
            self.pipelines.locked().iter().for_each(|each| device.destroy_pipeline(*each, None));
            self.modules
                .locked()
                .iter()
                .for_each(|(each, _)| device.destroy_shader_module(*each, None));
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_device(None);
        }
    }
}

fn region(from: usize, into: usize, bytes: usize) -> vk::BufferCopy {
    vk::BufferCopy { src_offset: from as u64, dst_offset: into as u64, size: bytes as u64 }
}

impl Recorder {
    /// The staging buffer, and its first `bytes`. No command that uses it may be waiting.
    fn staging(&mut self, bytes: usize) -> Result<(vk::Buffer, &mut [u8])> {
        let (staging, mapped) = match self.staging.take().filter(|(own, _)| own.bytes >= bytes) {
            Some(kept) => self.staging.insert(kept),
            None => {
                let visible = Kind::HOST_VISIBLE | Kind::HOST_COHERENT;
                let (driver, wanted) = (&self.driver, [visible | Kind::HOST_CACHED, visible]);
                let made = Buffer::new(&driver.device, &driver.adapter.memory, bytes, &wanted)
                    .map_err(|_| Error::OutOfMemory(bytes))?;
                let mapped = made.map().map_err(failed_to("map memory"))?;
                self.staging.insert((made, mapped))
            }
        };
        Ok((staging.raw, unsafe { std::slice::from_raw_parts_mut(*mapped as *mut u8, bytes) }))
    }

    /// The buffer of `parts`, and the copies from there into the staging buffer.
    fn gather(&self, start: Address, parts: &[Rows]) -> Result<(vk::Buffer, Vec<vk::BufferCopy>)> {
        let end = parts.last().map_or(0, |last| last.offset + last.reach());
        let (buffer, offset) = self.driver.locate(start, end)?;
        let regions = parts.iter().flat_map(|rows| rows.ranges()).scan(0, |end, range| {
            let staged = std::mem::replace(end, *end + range.len());
            Some(region(offset + range.start, staged, range.len()))
        });
        Ok((buffer, regions.collect()))
    }

    fn record_copy(
        &mut self,
        from: vk::Buffer,
        into: vk::Buffer,
        all: &[vk::BufferCopy],
    ) -> Result<()> {
        self.commands
            .record(|device, list| unsafe { device.cmd_copy_buffer(list, from, into, all) })
    }
}

impl Stream for Recorder {
    fn write(&mut self, start: Address, parts: &[Rows], data: &[u8]) -> Result<()> {
        let (into, mut regions) = self.gather(start, parts)?;
        if let [vk::BufferCopy { src_offset: offset, size, .. }] = regions[..]
            && data.len() <= INLINE_BYTES
            && (offset | size).is_multiple_of(4)
        {
            let update = |device: &ash::Device, list| unsafe {
                device.cmd_update_buffer(list, into, offset, data)
            };
            return self.commands.record(update);
        }
        let (staging, mapped) = self.staging(data.len())?;
        mapped.copy_from_slice(data);
        regions.iter_mut().for_each(|it| std::mem::swap(&mut it.src_offset, &mut it.dst_offset));
        self.record_copy(staging, into, &regions)?;
        self.finish()
    }

    fn read(&mut self, start: Address, parts: &[Rows], data: &mut [u8]) -> Result<()> {
        let ((from, regions), (staging, _)) =
            (self.gather(start, parts)?, self.staging(data.len())?);
        self.record_copy(from, staging, &regions)?;
        self.finish()?;
        data.copy_from_slice(self.staging(data.len())?.1);
        Ok(())
    }

    fn copy(&mut self, from: Address, into: Address, bytes: usize) -> Result<()> {
        let (from, into) = (self.driver.locate(from, bytes)?, self.driver.locate(into, bytes)?);
        self.record_copy(from.0, into.0, &[region(from.1, into.1, bytes)])
    }

    fn dispatch(&mut self, dispatch: Dispatch<'_>) -> Result<()> {
        let (address, layout) = (dispatch.operands[0].bits().to_le_bytes(), self.driver.layout);
        self.commands.record(|device, list| unsafe {
            let pipeline = vk::Pipeline::from_raw(dispatch.kernel);
            device.cmd_bind_pipeline(list, vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_push_constants(list, layout, vk::ShaderStageFlags::COMPUTE, 0, &address);
            device.cmd_dispatch(list, dispatch.workgroups as u32, 1, 1);
        })?;
        // A watchdog times each submission, and the device need not wait for the host to record more.
        self.commands.submit().map_err(failed_to("start a kernel"))
    }

    fn finish(&mut self) -> Result<()> {
        self.commands.finish().map_err(failed_to("run a kernel or a copy"))
    }
}
