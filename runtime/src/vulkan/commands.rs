//! A command buffer with a memory barrier after each command.

use ash::prelude::VkResult;
use ash::vk;

use crate::api::Result;
use crate::driver::failed_to;

pub struct Commands {
    device: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    list: vk::CommandBuffer,
    is_recording: bool,
}

impl Commands {
    pub fn new(device: &ash::Device, family: u32) -> VkResult<Self> {
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&info, None)?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let (list, queue) =
                (device.allocate_command_buffers(&info)?[0], device.get_device_queue(family, 0));
            Ok(Self { device: device.clone(), queue, pool, list, is_recording: false })
        }
    }

    pub fn record(&mut self, command: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<()> {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        if !std::mem::replace(&mut self.is_recording, true) {
            let info = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            unsafe { self.device.begin_command_buffer(self.list, &info) }
                .map_err(failed_to("record a command"))?;
        }
        command(&self.device, self.list);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        let (list, flags) = (self.list, Default::default());
        unsafe {
            self.device.cmd_pipeline_barrier(list, before, after, flags, &[barrier], &[], &[])
        };
        Ok(())
    }

    /// Runs what has been recorded, to its end.
    pub fn submit(&mut self) -> VkResult<()> {
        if !std::mem::take(&mut self.is_recording) {
            return Ok(());
        }
        let lists = [self.list];
        unsafe {
            self.device.end_command_buffer(self.list)?;
            let info = vk::SubmitInfo::default().command_buffers(&lists);
            self.device.queue_submit(self.queue, &[info], vk::Fence::null())?;
            self.device.queue_wait_idle(self.queue)?;
            self.device.reset_command_pool(self.pool, Default::default())
        }
    }

    /// # Safety
    ///
    /// Nothing is running, and this is its last use.
    pub unsafe fn destroy(&mut self) {
        unsafe { self.device.destroy_command_pool(self.pool, None) }
    }
}
