//! Loads one build of a kernel and times it.
#![allow(unsafe_code)]

use std::path::Path;
use std::time::{Duration, Instant};

use libloading::Library;

use crate::Result;
use crate::kernels::Kernel;

const DURATION: Duration = Duration::from_millis(150);

/// Calls are timed in batches of at least this long.
const BATCH: Duration = Duration::from_millis(2);

/// An array that starts on a cache line.
struct Array {
    storage: Vec<f64>,
    start: usize,
    length: usize,
    rank: u32,
}

impl Array {
    fn new(size: usize, rank: u32, mut value: impl FnMut() -> f64) -> Self {
        let length = size.pow(rank);
        let mut storage = vec![0.0; length + 8];
        let start = storage.as_ptr().align_offset(64);
        storage[start..][..length].fill_with(&mut value);
        Self { storage, start, length, rank }
    }

    fn pointer(&mut self) -> *mut f64 {
        self.storage[self.start..].as_mut_ptr()
    }

    /// MLIR's descriptor: two pointers, an offset, the sizes and the strides.
    fn descriptor(&mut self, size: usize) -> Vec<usize> {
        let address = self.pointer() as usize;
        let strides = (0..self.rank).rev().map(|dimension| size.pow(dimension));
        [address, address, 0]
            .into_iter()
            .chain((0..self.rank).map(|_| size))
            .chain(strides)
            .collect()
    }
}

/// The seconds for one call, in the fastest batch. The output array is written to `results`.
pub fn best_time(kernel: &Kernel, size: usize, library: &Path, results: &Path) -> Result<f64> {
    type Twin = unsafe extern "C" fn(usize, *mut f64, *mut f64, *mut f64);
    type Ours = unsafe extern "C" fn(*const usize, *const usize, *const usize);

    let mut random = fastrand::Rng::with_seed(1);
    let [output, first, second] = kernel.ranks;
    let mut arrays = [
        Array::new(size, output, || 0.0),
        Array::new(size, first, || random.f64()),
        Array::new(size, second, || random.f64()),
    ];
    let [a, b, c] = arrays.each_mut().map(Array::pointer);
    let [x, y, z] = arrays.each_mut().map(|array| array.descriptor(size));

    // SAFETY: the library was built from `kernels/`, where functions have these types. It is never
    // unloaded, since its threads outlive the calls.
    let library = Box::leak(Box::new(unsafe { Library::new(library) }?));
    let call: Box<dyn Fn()> = match unsafe { library.get::<Ours>(b"_mlir_ciface_kernel") } {
        Ok(ours) => Box::new(move || unsafe { ours(x.as_ptr(), y.as_ptr(), z.as_ptr()) }),
        Err(_) => {
            let twin = unsafe { library.get::<Twin>(b"kernel") }?;
            Box::new(move || unsafe { twin(size, a, b, c) })
        }
    };

    call();
    let (began, mut best) = (Instant::now(), f64::INFINITY);
    while began.elapsed() < DURATION {
        let (batch, mut calls) = (Instant::now(), 0.0);
        while batch.elapsed() < BATCH {
            call();
            calls += 1.0;
        }
        best = best.min(batch.elapsed().as_secs_f64() / calls);
    }

    let Array { storage, start, length, .. } = &arrays[0];
    std::fs::write(
        results,
        Vec::from_iter(storage[*start..][..*length].iter().flat_map(|v| v.to_ne_bytes())),
    )?;
    Ok(best)
}
