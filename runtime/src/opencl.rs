//! OpenCL, on any device that takes SPIR-V.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::env;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::Once;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{
    self, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::memory::{self, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use opencl3::{kernel, platform};
use pragmata_interface::{Kernel, Limits};

use crate::api::{Api, Error, Result};
use crate::driver::{Buffer, Capability, Device, Driver, Listing, Operand, failed_to, traits};
use crate::rows::Rows;

/// The most bytes that it is cheaper to put in a new buffer than to send through the queue.
const SMALL_BYTES: usize = 4096;

struct OpenCl {
    /// Each with the size of its workgroups.
    kernels: Vec<(kernel::Kernel, usize)>,
    buffers: HashMap<Buffer, memory::Buffer<u8>>,
    /// The count so far, which numbers the next buffer.
    allocations: usize,
    queue: CommandQueue,
    context: Context,
    device: device::Device,
    listing: Listing,
}

/// PoCL 7.1's defaults miscompile barriers in nested branches and loops in a workgroup of one, and
/// repeat loads. These settings avoid that, unless the user has set them.
fn configure_pocl() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for (name, value) in [
            ("POCL_WORK_GROUP_METHOD", "cbs"),
            ("POCL_FORCE_PARALLEL_OUTER_LOOP", "0"),
            ("POCL_PREGION_VALUE_REMAT", "0"),
        ] {
            if env::var_os(name).is_none() {
                // SAFETY: no driver has been loaded, so none of its threads reads the environment.
                unsafe { env::set_var(name, value) };
            }
        }
    });
}

fn devices() -> Result<Vec<device::Device>> {
    configure_pocl();
    let platforms = platform::get_platforms().map_err(|ClError(code)| match code {
        DLOPEN_RUNTIME_LOAD_FAILED => Api::OpenCl.no_device("libOpenCL cannot be loaded"),
        _ => Api::OpenCl.no_device("no driver is installed"),
    })?;
    let ids =
        platforms.iter().flat_map(|each| each.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    Ok(ids.map(device::Device::new).collect())
}

fn describe(device: &device::Device) -> Listing {
    let across = device.max_work_item_sizes().ok().and_then(|sizes| sizes.first().copied());
    let limits = Limits {
        workgroup_size: device.max_work_group_size().unwrap_or(1).min(across.unwrap_or(1)) as u32,
        shared_bytes: device.local_mem_size().unwrap_or(0).min(u32::MAX.into()) as u32,
        is_emulated: device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_CPU != 0),
    };
    let obstacle = match device.il_version().is_ok_and(|list| list.contains("SPIR-V")) {
        true => (device.address_bits().ok() != Some(64)).then_some("has no 64-bit addresses"),
        false => Some("takes no SPIR-V"),
    };
    let [name, version, extensions] =
        [device.name(), device.version(), device.extensions()].map(|text| text.unwrap_or_default());
    let has = |capability| match capability {
        Capability::Float16 => extensions.contains("cl_khr_fp16"),
        Capability::Float64 => extensions.contains("cl_khr_fp64"),
        Capability::Int64Atomics => extensions.contains("cl_khr_int64_base_atomics"),
        Capability::Int16 | Capability::Int8 => true,
    };
    let extensions = extensions.split_whitespace().map(str::to_owned);
    let traits = traits(Api::OpenCl, limits, &format!("{name} {version}"), has, extensions);
    let is_discrete = device.host_unified_memory().is_ok_and(|is_unified| !is_unified);
    let max_allocation = device.max_mem_alloc_size().unwrap_or(u64::MAX);
    Listing { name, limits, traits, is_discrete, max_allocation, obstacle }
}

pub fn list() -> Result<Vec<Listing>> {
    Ok(devices()?.iter().map(describe).collect())
}

pub fn open(choose: impl FnOnce(&[Listing]) -> Result<usize>) -> Result<Device> {
    let all = devices()?;
    let device = all[choose(&Vec::from_iter(all.iter().map(describe)))?];
    let context = Context::from_device(&device).map_err(failed_to("open the device"))?;
    let queue = CommandQueue::create_default_with_properties(&context, 0, 0)
        .map_err(failed_to("make a queue"))?;
    let (kernels, buffers) = Default::default();
    let listing = describe(&device);
    let driver = OpenCl { kernels, buffers, allocations: 0, queue, context, device, listing };
    Ok(Device { listing: driver.listing.clone(), driver: Box::new(driver) })
}

/// The origins in the buffer and on the host, and the size, as OpenCL takes them.
fn rectangle(rows: Rows) -> [[usize; 3]; 3] {
    [[rows.offset, 0, 0], [0; 3], [rows.length, rows.count, 1]]
}

impl Driver for OpenCl {
    fn load(&mut self, module: &[u32], kernels: &[Kernel], set: &[u32]) -> Result<()> {
        let config = self.device.single_fp_config();
        let rounds = config.is_ok_and(|all| all & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0);
        let options = if rounds { "-cl-fp32-correctly-rounded-divide-sqrt" } else { "" };
        let bytes = Vec::from_iter(module.iter().flat_map(|word| word.to_ne_bytes()));
        let mut program = Program::create_from_il(&self.context, &bytes)
            .map_err(failed_to("read the kernels"))?;
        for id in set {
            let yes = 1u8;
            unsafe { program.set_specialization_constant(*id, 1, (&raw const yes).cast()) }
                .map_err(failed_to("set a predicate"))?;
        }
        program.build(&[self.device.id()], options).map_err(|cause| {
            let log = program.get_build_log(self.device.id()).unwrap_or_default();
            failed_to("compile the kernels")(format!("{cause}: {}", log.trim()))
        })?;
        for Kernel { name, workgroup_size, .. } in kernels {
            let kernel =
                kernel::Kernel::create(&program, name).map_err(failed_to("find a kernel"))?;
            self.kernels.push((kernel, *workgroup_size as usize));
        }
        Ok(())
    }

    fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        self.listing.check_allocation(bytes)?;
        let memory =
            unsafe { memory::Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, null_mut()) };
        let memory = memory.map_err(|_| Error::OutOfMemory(bytes))?;
        self.allocations += 1;
        let buffer = Buffer(self.allocations);
        self.buffers.insert(buffer, memory);
        Ok(buffer)
    }

    fn free(&mut self, buffer: Buffer) -> Result<()> {
        self.buffers.remove(&buffer);
        Ok(())
    }

    fn write(&mut self, buffer: Buffer, parts: &[Rows], mut data: &[u8]) -> Result<()> {
        let failed = failed_to("copy to the device");
        let memory = self.buffers.get_mut(&buffer).expect("a live buffer");
        if data.len() <= SMALL_BYTES && memory.size().is_ok_and(|whole| whole == data.len()) {
            // Commands that are still queued keep the old one alive.
            let (flags, source) =
                (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, data.as_ptr().cast_mut());
            let new =
                unsafe { memory::Buffer::create(&self.context, flags, data.len(), source.cast()) };
            return new.map(|new| *memory = new).map_err(failed);
        }
        for rows in parts {
            let own;
            (own, data) = data.split_at(rows.bytes());
            let [origin, zero, size] = rectangle(*rows);
            unsafe {
                self.queue.enqueue_write_buffer_rect(
                    memory,
                    CL_BLOCKING,
                    origin.as_ptr(),
                    zero.as_ptr(),
                    size.as_ptr(),
                    rows.pitch,
                    0,
                    0,
                    0,
                    own.as_ptr().cast_mut().cast(),
                    &[],
                )
            }
            .map_err(&failed)?;
        }
        Ok(())
    }

    fn read(&mut self, buffer: Buffer, parts: &[Rows], mut data: &mut [u8]) -> Result<()> {
        for rows in parts {
            let own;
            (own, data) = data.split_at_mut(rows.bytes());
            let [origin, zero, size] = rectangle(*rows);
            unsafe {
                self.queue.enqueue_read_buffer_rect(
                    &self.buffers[&buffer],
                    CL_BLOCKING,
                    origin.as_ptr(),
                    zero.as_ptr(),
                    size.as_ptr(),
                    rows.pitch,
                    0,
                    0,
                    0,
                    own.as_mut_ptr().cast(),
                    &[],
                )
            }
            .map_err(failed_to("copy from the device"))?;
        }
        Ok(())
    }

    fn copy(
        &mut self,
        from: Buffer,
        bytes: Range<usize>,
        into: Buffer,
        offset: usize,
    ) -> Result<()> {
        let [from, into] =
            self.buffers.get_disjoint_mut([&from, &into]).map(|each| each.expect("a live buffer"));
        let done = unsafe {
            self.queue.enqueue_copy_buffer(from, into, bytes.start, offset, bytes.len(), &[])
        };
        done.map(drop).map_err(failed_to("copy on the device"))
    }

    /// OpenCL states no limit. This one keeps the invocations of a dispatch within 32 bits.
    fn max_workgroups(&self) -> usize {
        1 << 19
    }

    fn dispatch(&mut self, kernel: usize, workgroups: usize, operands: &[Operand]) -> Result<()> {
        let (kernel, size) = &self.kernels[kernel];
        for (position, operand) in (0..).zip(operands) {
            match *operand {
                Operand::Buffer(buffer) => unsafe {
                    kernel.set_arg(position, &self.buffers[&buffer].get())
                },
                Operand::Number { bits, bytes: 4 } => unsafe {
                    kernel.set_arg(position, &(bits as i32))
                },
                Operand::Number { bits, .. } => unsafe { kernel.set_arg(position, &bits) },
            }
            .map_err(failed_to("pass an argument"))?;
        }
        let (kernel, total) = (kernel.get(), workgroups * size);
        let done =
            unsafe { self.queue.enqueue_nd_range_kernel(kernel, 1, null(), &total, size, &[]) };
        done.map(drop).map_err(failed_to("launch a kernel"))
    }

    fn finish(&mut self) -> Result<()> {
        self.queue.finish().map_err(failed_to("run a kernel"))
    }
}

impl Drop for OpenCl {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
