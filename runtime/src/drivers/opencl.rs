//! OpenCL, on any device that takes SPIR-V. All memory is coarse-grained SVM, which has addresses.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::env;
use std::ffi::{CStr, c_void};
use std::ptr::null;
use std::sync::{Arc, Mutex, Once};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{
    self, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::kernel::{self, CL_KERNEL_EXEC_INFO_SVM_PTRS};
use opencl3::memory::{self, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR};
use opencl3::platform;
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use pragmata_interface::Limits;

use super::listing::{Listing, traits};
use super::rows::Rows;
use super::spirv::{self, Capability};
use super::traits::{Address, Dispatch, Driver, Handle, Operand, Stream};
use crate::api::{Api, Error, Result, failed_to};
use crate::lock::Lock;

/// The most bytes of which a write keeps a copy, so that it need not wait.
const SMALL_BYTES: usize = 4096;

/// A query of `cl_khr_spirv_queries`.
const CL_DEVICE_SPIRV_EXTENSIONS_KHR: u32 = 0x12ba;

struct OpenCl {
    /// Its lock also keeps threads from setting a kernel's arguments at once.
    kernels: Mutex<Vec<kernel::Kernel>>,
    programs: Mutex<Vec<Program>>,
    allocations: Mutex<BTreeSet<Address>>,
    context: Context,
    device: device::Device,
}

struct Queue {
    queue: CommandQueue,
    /// The data of the writes that may be waiting.
    pending: Vec<Vec<u8>>,
    driver: Arc<OpenCl>,
}

// SAFETY: OpenCL's calls are safe from any thread, apart from those that set arguments.
unsafe impl Sync for OpenCl {}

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

/// The `x` of the latest SPIR-V 1.x that it takes.
fn spirv_minor(device: &device::Device) -> Option<u32> {
    let list = device.il_version().ok()?;
    list.split_whitespace().filter_map(|it| it.strip_prefix("SPIR-V_1.")?.parse().ok()).max()
}

fn has_cache_controls(device: &device::Device) -> bool {
    let can_ask = device.extensions().is_ok_and(|all| all.contains("cl_khr_spirv_queries"));
    let list = can_ask.then(|| device.get_data(CL_DEVICE_SPIRV_EXTENSIONS_KHR).unwrap_or_default());
    list.unwrap_or_default().as_chunks().0.iter().any(|name| {
        // SAFETY: the answer is an array of strings.
        unsafe { CStr::from_ptr(usize::from_ne_bytes(*name) as _) == c"SPV_INTEL_cache_controls" }
    })
}

fn describe(device: &device::Device) -> Listing {
    let across = device.max_work_item_sizes().ok().and_then(|sizes| sizes.first().copied());
    let limits = Limits {
        workgroup_size: device.max_work_group_size().unwrap_or(1).min(across.unwrap_or(1)) as u32,
        shared_bytes: device.local_mem_size().unwrap_or(0).min(u32::MAX.into()) as u32,
        has_subgroups: false,
        is_emulated: device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_CPU != 0),
    };
    let needs = [
        (spirv_minor(device).is_some(), "takes no SPIR-V"),
        (device.address_bits().ok() == Some(64), "has no 64-bit addresses"),
        (device.svm_mem_capability() != 0, "has no shared virtual memory"),
    ];
    let [name, version, extensions] =
        [device.name(), device.version(), device.extensions()].map(|text| text.unwrap_or_default());
    let has = |capability| match capability {
        Capability::Float16 => extensions.contains("cl_khr_fp16"),
        Capability::Float64 => extensions.contains("cl_khr_fp64"),
        Capability::Int64Atomics => extensions.contains("cl_khr_int64_base_atomics"),
        Capability::Int16 | Capability::Int8 => true,
    };
    let extensions = extensions.split_whitespace().map(str::to_owned);
    Listing {
        traits: traits(Api::OpenCl, limits, &format!("{name} {version}"), has, extensions),
        name,
        vendor: device.vendor().unwrap_or_default(),
        limits,
        generation: 0,
        is_discrete: device.host_unified_memory().is_ok_and(|is_unified| !is_unified),
        memory: device.global_mem_size().unwrap_or(0),
        max_allocation: device.max_mem_alloc_size().unwrap_or(u64::MAX),
        obstacle: needs.into_iter().find(|(is_met, _)| !is_met).map(|(_, obstacle)| obstacle),
    }
}

pub fn list() -> Result<Vec<Listing>> {
    Ok(devices()?.iter().map(describe).collect())
}

pub fn open(index: usize) -> Result<Arc<dyn Driver>> {
    let device = devices()?[index];
    let context = Context::from_device(&device).map_err(failed_to("open the device"))?;
    let (kernels, programs, allocations) = Default::default();
    Ok(Arc::new(OpenCl { kernels, programs, allocations, context, device }))
}

impl Driver for OpenCl {
    fn allocate(&self, bytes: usize) -> Result<Address> {
        let pointer = unsafe { memory::svm_alloc(self.context.get(), CL_MEM_READ_WRITE, bytes, 0) };
        let address = pointer.map_err(|_| Error::OutOfMemory(bytes))? as Address;
        self.allocations.locked().insert(address);
        Ok(address)
    }

    fn free(&self, address: Address) {
        // A dispatch that names all allocations holds this lock until it is in its queue.
        let mut all = self.allocations.locked();
        all.remove(&address);
        _ = unsafe { memory::svm_free(self.context.get(), address as _) };
    }

    fn load(&self, code: &[u8], set: &[u32]) -> Result<Handle> {
        let config = self.device.single_fp_config();
        let rounds = config.is_ok_and(|all| all & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0);
        let options = if rounds { "-cl-fp32-correctly-rounded-divide-sqrt" } else { "" };
        let minor = spirv_minor(&self.device).unwrap_or(0);
        let module = spirv::adapt(&spirv::words(code), minor, has_cache_controls(&self.device));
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
        let mut all = self.programs.locked();
        all.push(program);
        Ok(all.len() as Handle - 1)
    }

    fn kernel(&self, module: Handle, name: &str) -> Result<Handle> {
        let kernel = kernel::Kernel::create(&self.programs.locked()[module as usize], name);
        let mut all = self.kernels.locked();
        all.push(kernel.map_err(failed_to("find a kernel"))?);
        Ok(all.len() as Handle - 1)
    }

    /// OpenCL states no limit. This one keeps the invocations of a dispatch within 32 bits.
    fn max_workgroups(&self) -> usize {
        1 << 19
    }

    fn stream(self: Arc<Self>) -> Result<Box<dyn Stream>> {
        let queue = CommandQueue::create_default_with_properties(&self.context, 0, 0)
            .map_err(failed_to("make a queue"))?;
        Ok(Box::new(Queue { queue, pending: Vec::new(), driver: self }))
    }
}

impl Queue {
    /// Moves `rows` between `start` and the dense bytes at `host`. Only a buffer object takes a pitch.
    unsafe fn move_rows(
        &self,
        start: Address,
        rows: Rows,
        host: *mut c_void,
        is_write: bool,
    ) -> opencl3::Result<()> {
        let first = start + rows.offset as Address;
        let owner = self.driver.allocations.locked().range(..=first).next_back().copied();
        let owner = owner.unwrap_or(first);
        let origin = [(first - owner) as usize, 0, 0];
        let (bytes, flags) = (origin[0] + rows.reach(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR);
        let (queue, zero, size) = (&self.queue, [0; 3], [rows.length, rows.count, 1]);
        let [origin, zero, size] = [&origin, &zero, &size].map(|triple| triple.as_ptr());
        let (wait, pitch) = (CL_BLOCKING, rows.pitch);
        unsafe {
            let mut all =
                memory::Buffer::<u8>::create(&self.driver.context, flags, bytes, owner as _)?;
            match is_write {
                true => queue.enqueue_write_buffer_rect(
                    &mut all,
                    wait,
                    origin,
                    zero,
                    size,
                    pitch,
                    0,
                    0,
                    0,
                    host,
                    &[],
                ),
                false => queue.enqueue_read_buffer_rect(
                    &all,
                    wait,
                    origin,
                    zero,
                    size,
                    pitch,
                    0,
                    0,
                    0,
                    host,
                    &[],
                ),
            }
            .map(drop)
        }
    }
}

impl Stream for Queue {
    fn write(&mut self, start: Address, parts: &[Rows], data: &[u8]) -> Result<()> {
        let is_small = data.len() <= SMALL_BYTES;
        let mut from = if is_small { self.pending.push_mut(data.to_vec()) } else { data }.as_ptr();
        let wait = if is_small { CL_NON_BLOCKING } else { CL_BLOCKING };
        for rows in parts {
            let into = (start + rows.offset as Address) as *mut c_void;
            unsafe {
                match rows.count {
                    1 => self
                        .queue
                        .enqueue_svm_mem_cpy(wait, into, from.cast(), rows.length, &[])
                        .map(drop),
                    _ => self.move_rows(start, *rows, from.cast_mut().cast(), true),
                }
                .map_err(failed_to("copy to the device"))?;
                from = from.add(rows.bytes());
            }
        }
        Ok(())
    }

    fn read(&mut self, start: Address, parts: &[Rows], mut data: &mut [u8]) -> Result<()> {
        for rows in parts {
            let into = data.split_off_mut(..rows.bytes()).expect("room").as_mut_ptr().cast();
            let from = (start + rows.offset as Address) as *const c_void;
            unsafe {
                match rows.count {
                    1 => self
                        .queue
                        .enqueue_svm_mem_cpy(CL_BLOCKING, into, from, rows.length, &[])
                        .map(drop),
                    _ => self.move_rows(start, *rows, into, false),
                }
            }
            .map_err(failed_to("copy from the device"))?;
        }
        Ok(())
    }

    fn copy(&mut self, from: Address, into: Address, bytes: usize) -> Result<()> {
        let done = unsafe {
            self.queue.enqueue_svm_mem_cpy(CL_NON_BLOCKING, into as _, from as _, bytes, &[])
        };
        done.map(drop).map_err(failed_to("copy on the device"))
    }

    fn dispatch(&mut self, dispatch: Dispatch<'_>) -> Result<()> {
        let kernels = self.driver.kernels.locked();
        let kernel = &kernels[dispatch.kernel as usize];
        for (position, operand) in (0..).zip(dispatch.operands) {
            unsafe {
                match *operand {
                    Operand::Buffer(address) => kernel.set_arg_svm_pointer(position, address as _),
                    Operand::Number { bits, bytes: 4 } => kernel.set_arg(position, &(bits as u32)),
                    Operand::Number { bits, .. } => kernel.set_arg(position, &bits),
                }
            }
            .map_err(failed_to("pass an argument"))?;
        }
        let allocations = self.driver.allocations.locked();
        if dispatch.follows_pointers {
            let all = Vec::from_iter(allocations.iter().copied());
            let (key, bytes) = (CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(&all[..]));
            unsafe { kernel::set_kernel_exec_info(kernel.get(), key, bytes, all.as_ptr().cast()) }
                .map_err(|code| failed_to("pass the allocations")(ClError(code)))?;
        }
        let (size, total) =
            (dispatch.workgroup_size, dispatch.workgroups * dispatch.workgroup_size);
        unsafe { self.queue.enqueue_nd_range_kernel(kernel.get(), 1, null(), &total, &size, &[]) }
            .and_then(|_| self.queue.flush())
            .map_err(failed_to("launch a kernel"))
    }

    fn finish(&mut self) -> Result<()> {
        self.queue.finish().map(|()| self.pending.clear()).map_err(failed_to("run a kernel"))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
