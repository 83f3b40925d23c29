//! Times several builds of a kernel, and checks that they agree.
//!
//! They take turns on the same arrays in one process, since where an array happens to lie in memory
//! can matter more than the code does.
#![allow(unsafe_code)]

use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use libloading::Library;

use crate::Result;
use crate::kernels::Kernel;

const ROUNDS: usize = 21;

/// How long one turn lasts, and the least that calls are timed together.
const TURN: Duration = Duration::from_millis(80);
const BATCH: Duration = Duration::from_millis(2);

/// Long enough for the idle threads of either OpenMP runtime to stop spinning.
const REST: Duration = Duration::from_millis(220);

/// How far results may differ. Reductions run in different orders.
pub const TOLERANCE: f64 = 1e-10;

pub struct Comparison {
    /// The median time of a call for each build.
    pub seconds: Vec<f64>,
    /// The median, over the rounds, of the best peer's time divided by ours.
    pub speed: f64,
}

/// An array that starts on a cache line.
struct Array {
    storage: Vec<f64>,
    size: usize,
    rank: u32,
}

impl Array {
    fn new(size: usize, rank: u32, random: &mut fastrand::Rng) -> Self {
        Self { storage: (0..size.pow(rank) + 8).map(|_| random.f64()).collect(), size, rank }
    }

    fn elements(&mut self) -> &mut [f64] {
        let start = self.storage.as_ptr().align_offset(64);
        &mut self.storage[start..][..self.size.pow(self.rank)]
    }

    /// MLIR's descriptor: two pointers, an offset, the sizes and the strides.
    fn descriptor(&mut self) -> Vec<usize> {
        let (address, size) = (self.elements().as_mut_ptr() as usize, self.size);
        let sizes = (0..self.rank).map(|_| size);
        let strides = (0..self.rank).rev().map(|dimension| size.pow(dimension));
        [address, address, 0].into_iter().chain(sizes).chain(strides).collect()
    }
}

/// The kernel in `library`, applied to `arrays`, which must outlive it.
fn load(library: &Path, arrays: &mut [Array; 3]) -> Result<Box<dyn Fn()>> {
    type Twin = unsafe extern "C" fn(usize, *mut f64, *mut f64, *mut f64);
    type Ours = unsafe extern "C" fn(*const usize, *const usize, *const usize);
    let size = arrays[0].size;
    let [a, b, c] = arrays.each_mut().map(|array| array.elements().as_mut_ptr());
    let [x, y, z] = arrays.each_mut().map(Array::descriptor);

    // SAFETY: the library was built from `kernels/`, where functions have these types. It is never
    // unloaded, since its threads outlive the calls.
    let library = Box::leak(Box::new(unsafe { Library::new(library) }?));
    Ok(match unsafe { library.get::<Ours>(b"_mlir_ciface_kernel") } {
        Ok(ours) => Box::new(move || unsafe { ours(x.as_ptr(), y.as_ptr(), z.as_ptr()) }),
        Err(_) => {
            let twin = unsafe { library.get::<Twin>(b"kernel") }?;
            Box::new(move || unsafe { twin(size, a, b, c) })
        }
    })
}

/// The seconds for one call, in the fastest batch of a turn.
fn time(call: &dyn Fn()) -> f64 {
    sleep(REST);
    let (began, mut best) = (Instant::now(), f64::INFINITY);
    while began.elapsed() < TURN {
        let (batch, mut calls) = (Instant::now(), 0.0);
        while batch.elapsed() < BATCH {
            call();
            calls += 1.0;
        }
        best = best.min(batch.elapsed().as_secs_f64() / calls);
    }
    best
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// `libraries` are our build, and then its peers.
pub fn compare(kernel: &Kernel, size: usize, libraries: &[PathBuf]) -> Result<Comparison> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut arrays = kernel.ranks.map(|rank| Array::new(size, rank, &mut random));
    let mut calls = Vec::new();
    let mut ours = None;
    for library in libraries {
        let call = load(library, &mut arrays)?;
        arrays[0].elements().fill(0.0);
        call();
        let ours = ours.get_or_insert_with(|| arrays[0].elements().to_vec());
        let agree =
            |(ours, theirs): (&f64, &mut f64)| (ours - *theirs).abs() <= TOLERANCE * theirs.abs();
        if !ours.iter().zip(arrays[0].elements()).all(agree)
            || ours.iter().all(|value| *value == 0.0)
        {
            return Err(format!("at n = {size}, {} gives another result", library.display()).into());
        }
        calls.push(call);
    }

    let rounds =
        Vec::from_iter((0..ROUNDS).map(|_| Vec::from_iter(calls.iter().map(|call| time(call)))));
    let seconds = Vec::from_iter(
        (0..calls.len()).map(|index| median(rounds.iter().map(|round| round[index]))),
    );
    let best = (1..calls.len())
        .min_by(|one, other| seconds[*one].total_cmp(&seconds[*other]))
        .ok_or("no peer")?;
    Ok(Comparison { seconds, speed: median(rounds.iter().map(|round| round[best] / round[0])) })
}
