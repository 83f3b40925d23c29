//! CUDA's driver API, which compiles PTX for the device at hand.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::fmt::{self, Display};
use std::ptr::{null, null_mut};
use std::sync::{Arc, LazyLock, Mutex};

use libloading::Library;
use pragmata_interface::Limits;

use super::listing::{Listing, traits};
use super::rows::Rows;
use super::traits::{Address, Dispatch, Driver, Handle, Stream};
use crate::api::{Api, Error, Result, failed_to};
use crate::lock::Lock;

/// The compute capability that our PTX needs at least.
const MIN_GENERATION: u32 = 70;

const MAX_THREADS_PER_BLOCK: c_int = 1;
const MAX_SHARED_MEMORY_PER_BLOCK: c_int = 8;
const INTEGRATED: c_int = 18;
const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];

const JIT_ERROR_LOG_AND_ITS_SIZE: [c_int; 2] = [5, 6];
const STREAM_NON_BLOCKING: c_uint = 1;
const MEMORY_OF_HOST: c_uint = 1;
const MEMORY_OF_DEVICE: c_uint = 2;

/// The most bytes between two rows of one copy.
const MAX_PITCH: usize = i32::MAX as usize;

/// One end of a `CUDA_MEMCPY2D`.
#[derive(Default)]
#[repr(C)]
struct Side {
    origin: [usize; 2],
    kind: c_uint,
    host: usize,
    device: Address,
    array: usize,
    pitch: usize,
}

#[repr(C)]
struct Copy2d {
    from: Side,
    into: Side,
    size: [usize; 2],
}

static LIBRARY: LazyLock<Option<Library>> =
    LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.ok());

const OUT_OF_MEMORY: c_int = 2;
const NOT_FOUND: c_int = 500;

/// A `CUresult` other than success.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Status(c_int);

type Outcome<T = ()> = std::result::Result<T, Status>;

/// Declares functions of the driver. Each is found on its first use.
macro_rules! functions {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        #[allow(non_snake_case, clippy::too_many_arguments)]
        unsafe fn $name($($argument: $ty),*) -> Outcome {
            type Function = unsafe extern "C" fn($($ty),*) -> c_int;
            static FOUND: LazyLock<Option<Function>> = LazyLock::new(|| find(stringify!($name)));
            let status = FOUND.map_or(NOT_FOUND, |function| unsafe { function($($argument),*) });
            if status == 0 { Ok(()) } else { Err(Status(status)) }
        }
    )*};
}

functions! {
    cuInit(flags: c_uint);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut c_int, number: c_int);
    cuDeviceGetName(name: *mut u8, room: c_int, device: c_int);
    cuDeviceGetAttribute(value: *mut c_int, key: c_int, device: c_int);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: c_int);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxSetCurrent(context: Handle);
    cuModuleLoadDataEx(module: *mut Handle, text: *const c_char, count: c_uint, keys: *const c_int, values: *mut usize);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(kernel: *mut Handle, module: Handle, name: *const c_char);
    cuMemAlloc_v2(address: *mut Address, bytes: usize);
    cuMemFree_v2(address: Address);
    cuMemcpyHtoDAsync_v2(into: Address, from: usize, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(into: usize, from: Address, bytes: usize, stream: Handle);
    cuMemcpyDtoDAsync_v2(into: Address, from: Address, bytes: usize, stream: Handle);
    cuMemcpy2DAsync_v2(copy: *const Copy2d, stream: Handle);
    cuLaunchKernel(kernel: Handle, x: c_uint, y: c_uint, z: c_uint, width: c_uint, height: c_uint, depth: c_uint,
        shared: c_uint, stream: Handle, arguments: *const *const u64, extra: *mut c_void);
    cuStreamCreate(stream: *mut Handle, flags: c_uint);
    cuStreamSynchronize(stream: Handle);
    cuStreamDestroy_v2(stream: Handle);
}

fn find<Function: Copy>(name: &str) -> Option<Function> {
    unsafe { LIBRARY.as_ref()?.get(name.as_bytes()) }.ok().map(|symbol| *symbol)
}

impl Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        type Describe = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;
        let mut text = null();
        if let Some(describe) = find::<Describe>("cuGetErrorString") {
            unsafe { describe(self.0, &mut text) };
        }
        let text = if text.is_null() { c"a failure" } else { unsafe { CStr::from_ptr(text) } };
        write!(formatter, "{} (CUDA error {})", text.to_string_lossy(), self.0)
    }
}

/// What `call` writes to the pointer that it is given.
fn answer<T: Default>(call: impl FnOnce(*mut T) -> Outcome) -> Outcome<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

fn text_in(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().trim().to_owned()
}

fn describe(number: c_int) -> Outcome<Listing> {
    let device = answer(|out| unsafe { cuDeviceGet(out, number) })?;
    let get =
        |key| answer(|out| unsafe { cuDeviceGetAttribute(out, key, device) }).map(|it| it as u32);
    let mut name = [0; 256];
    unsafe { cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int - 1, device) }?;
    let (name, generation) =
        (text_in(&name), 10 * get(COMPUTE_CAPABILITY[0])? + get(COMPUTE_CAPABILITY[1])?);
    let limits = Limits {
        workgroup_size: get(MAX_THREADS_PER_BLOCK)?,
        shared_bytes: get(MAX_SHARED_MEMORY_PER_BLOCK)?,
        has_subgroups: true,
        is_emulated: false,
    };
    Ok(Listing {
        traits: traits(Api::Cuda, limits, &name, |_| true, std::iter::empty()),
        name,
        vendor: "NVIDIA".to_owned(),
        limits,
        generation,
        is_discrete: get(INTEGRATED)? == 0,
        memory: answer(|out| unsafe { cuDeviceTotalMem_v2(out, device) })? as u64,
        max_allocation: u64::MAX,
        obstacle: (generation < MIN_GENERATION).then_some("is older than sm_70"),
    })
}

pub fn list() -> Result<Vec<Listing>> {
    LIBRARY.as_ref().ok_or_else(|| Api::Cuda.no_device("libcuda cannot be loaded"))?;
    let count = unsafe { cuInit(0) }.and_then(|()| answer(|out| unsafe { cuDeviceGetCount(out) }));
    let all = count.and_then(|count| (0..count).map(describe).collect());
    all.map_err(|cause| Api::Cuda.no_device(format!("its driver would not start: {cause}")))
}

struct Cuda {
    device: c_int,
    /// The primary one, which NVIDIA's libraries use too.
    context: Handle,
    modules: Mutex<Vec<Handle>>,
}

struct Queue {
    raw: Handle,
    driver: Arc<Cuda>,
}

pub fn open(index: usize) -> Result<Arc<dyn Driver>> {
    let failed = failed_to("open the device");
    let device = answer(|out| unsafe { cuDeviceGet(out, index as c_int) }).map_err(&failed)?;
    let context = answer(|out| unsafe { cuDevicePrimaryCtxRetain(out, device) }).map_err(failed)?;
    Ok(Arc::new(Cuda { device, context, modules: Mutex::default() }))
}

impl Cuda {
    /// Makes `call` with the context current on this thread.
    fn enter<T: Default>(&self, call: impl FnOnce(*mut T) -> Outcome) -> Outcome<T> {
        unsafe { cuCtxSetCurrent(self.context) }.and_then(|()| answer(call))
    }

    fn within<T: Default>(
        &self,
        task: &'static str,
        call: impl FnOnce(*mut T) -> Outcome,
    ) -> Result<T> {
        self.enter(call).map_err(failed_to(task))
    }
}

impl Driver for Cuda {
    fn allocate(&self, bytes: usize) -> Result<Address> {
        self.enter(|out| unsafe { cuMemAlloc_v2(out, bytes) }).map_err(|status| match status {
            Status(OUT_OF_MEMORY) => Error::OutOfMemory(bytes),
            _ => failed_to("allocate memory")(status),
        })
    }

    fn free(&self, address: Address) {
        _ = self.enter::<()>(|_| unsafe { cuMemFree_v2(address) });
    }

    fn load(&self, code: &[u8], _: &[u32]) -> Result<Handle> {
        let (text, mut log) = (CString::new(code).unwrap_or_default(), [0u8; 2048]);
        let (keys, mut values) =
            (JIT_ERROR_LOG_AND_ITS_SIZE, [log.as_mut_ptr() as usize, log.len() - 1]);
        let module = self
            .enter(|out| unsafe {
                cuModuleLoadDataEx(out, text.as_ptr(), 2, keys.as_ptr(), values.as_mut_ptr())
            })
            .map_err(|status| {
                failed_to("compile the kernels")(format!("{status} {}", text_in(&log)))
            })?;
        self.modules.locked().push(module);
        Ok(module)
    }

    fn kernel(&self, module: Handle, name: &str) -> Result<Handle> {
        let name = CString::new(name).unwrap_or_default();
        self.within("find a kernel", |out| unsafe {
            cuModuleGetFunction(out, module, name.as_ptr())
        })
    }

    fn max_workgroups(&self) -> usize {
        i32::MAX as usize
    }

    fn stream(self: Arc<Self>) -> Result<Box<dyn Stream>> {
        let raw =
            self.within("make a queue", |out| unsafe { cuStreamCreate(out, STREAM_NON_BLOCKING) })?;
        Ok(Box::new(Queue { raw, driver: self }))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        _ = self.enter::<()>(|_| unsafe {
            self.modules.locked().iter().try_for_each(|module| cuModuleUnload(*module))?;
            cuDevicePrimaryCtxRelease_v2(self.device)
        });
    }
}

impl Queue {
    /// Moves `parts` between `start` and the dense bytes at `host`.
    unsafe fn transfer(
        &self,
        start: Address,
        parts: &[Rows],
        mut host: usize,
        is_write: bool,
    ) -> Outcome {
        let fits = |rows: Rows| match rows.pitch <= MAX_PITCH {
            true => vec![rows],
            false => rows.ranges().map(Rows::one).collect(),
        };
        for rows in parts.iter().copied().flat_map(fits) {
            let (device, size) = (start + rows.offset as Address, [rows.length, rows.count]);
            let here = Side { kind: MEMORY_OF_HOST, host, pitch: rows.length, ..Side::default() };
            let there =
                Side { kind: MEMORY_OF_DEVICE, device, pitch: rows.pitch, ..Side::default() };
            unsafe {
                match (rows.count, is_write) {
                    (1, true) => cuMemcpyHtoDAsync_v2(device, host, rows.length, self.raw),
                    (1, false) => cuMemcpyDtoHAsync_v2(host, device, rows.length, self.raw),
                    (_, true) => {
                        cuMemcpy2DAsync_v2(&Copy2d { from: here, into: there, size }, self.raw)
                    }
                    (_, false) => {
                        cuMemcpy2DAsync_v2(&Copy2d { from: there, into: here, size }, self.raw)
                    }
                }?;
            }
            host += rows.bytes();
        }
        Ok(())
    }
}

impl Stream for Queue {
    /// The driver has read pageable memory by the time that it returns.
    fn write(&mut self, start: Address, parts: &[Rows], data: &[u8]) -> Result<()> {
        let host = data.as_ptr() as usize;
        self.driver
            .within("copy to the device", |_| unsafe { self.transfer(start, parts, host, true) })
    }

    fn read(&mut self, start: Address, parts: &[Rows], data: &mut [u8]) -> Result<()> {
        self.driver.within("copy from the device", |_| unsafe {
            self.transfer(start, parts, data.as_mut_ptr() as usize, false)?;
            cuStreamSynchronize(self.raw)
        })
    }

    fn copy(&mut self, from: Address, into: Address, bytes: usize) -> Result<()> {
        self.driver.within("copy on the device", |_| unsafe {
            cuMemcpyDtoDAsync_v2(into, from, bytes, self.raw)
        })
    }

    fn dispatch(&mut self, dispatch: Dispatch<'_>) -> Result<()> {
        let values = Vec::from_iter(dispatch.operands.iter().map(|operand| operand.bits()));
        let arguments = Vec::from_iter(values.iter().map(std::ptr::from_ref));
        let [count, size] = [dispatch.workgroups, dispatch.workgroup_size].map(|it| it as c_uint);
        self.driver.within("launch a kernel", |_| unsafe {
            cuLaunchKernel(
                dispatch.kernel,
                count,
                1,
                1,
                size,
                1,
                1,
                0,
                self.raw,
                arguments.as_ptr(),
                null_mut(),
            )
        })
    }

    fn finish(&mut self) -> Result<()> {
        self.driver.within("run a kernel or a copy", |_| unsafe { cuStreamSynchronize(self.raw) })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        _ = self.finish();
        _ = unsafe { cuStreamDestroy_v2(self.raw) };
    }
}
