//! Command buffers with a memory barrier after each command.

use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::vk;

use crate::api::{Result, failed_to};
use crate::lock::Lock;

pub struct Commands {
    device: ash::Device,
    /// Other streams may share it.
    queue: Arc<Mutex<vk::Queue>>,
    fence: vk::Fence,
    pool: vk::CommandPool,
    lists: Vec<vk::CommandBuffer>,
    /// How many of them the device may be running. The next is the one to record in.
    submitted: usize,
    is_recording: bool,
}

impl Commands {
    pub fn new(device: &ash::Device, family: u32, queue: Arc<Mutex<vk::Queue>>) -> VkResult<Self> {
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&info, None)?;
            let fence = device.create_fence(&Default::default(), None)?;
            Ok(Self {
                device: device.clone(),
                queue,
                fence,
                pool,
                lists: Vec::new(),
                submitted: 0,
                is_recording: false,
            })
        }
    }

    /// The list that is being recorded.
    fn open(&mut self) -> VkResult<vk::CommandBuffer> {
        if self.submitted == self.lists.len() {
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            self.lists.extend(unsafe { self.device.allocate_command_buffers(&info) }?);
        }
        let list = self.lists[self.submitted];
        if !std::mem::replace(&mut self.is_recording, true) {
            let info = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            unsafe { self.device.begin_command_buffer(list, &info) }?;
        }
        Ok(list)
    }

    pub fn record(&mut self, command: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<()> {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let list = self.open().map_err(failed_to("record a command"))?;
        command(&self.device, list);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        let flags = Default::default();
        unsafe {
            self.device.cmd_pipeline_barrier(list, before, after, flags, &[barrier], &[], &[])
        };
        Ok(())
    }

    /// Starts what has been recorded.
    pub fn submit(&mut self) -> VkResult<()> {
        if !std::mem::take(&mut self.is_recording) {
            return Ok(());
        }
        let lists = [self.lists[self.submitted]];
        self.submitted += 1;
        unsafe {
            self.device.end_command_buffer(lists[0])?;
            let info = vk::SubmitInfo::default().command_buffers(&lists);
            self.device.queue_submit(*self.queue.locked(), &[info], vk::Fence::null())
        }
    }

    /// Runs what has been recorded, to its end.
    pub fn finish(&mut self) -> VkResult<()> {
        self.submit()?;
        if std::mem::take(&mut self.submitted) == 0 {
            return Ok(());
        }
        unsafe {
            self.device.queue_submit(*self.queue.locked(), &[], self.fence)?;
            self.device.wait_for_fences(&[self.fence], true, u64::MAX)?;
            self.device.reset_fences(&[self.fence])?;
            self.device.reset_command_pool(self.pool, Default::default())
        }
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        _ = self.finish();
        unsafe {
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_fence(self.fence, None);
        }
    }
}
