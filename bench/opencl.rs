//! Times kernels under `pragmata run --device opencl` against their twins in OpenCL C.
#![allow(unsafe_code)]

use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::time::Instant;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, get_all_devices};
use opencl3::kernel::{Kernel, create_program_kernels};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::measure::{TOLERANCE, median};
use crate::{Result, run, source_of};

const ROUNDS: usize = 15;
const CALLS: usize = 30;

/// The twin runs with whichever of these is fastest.
const WORKGROUP_SIZES: [usize; 5] = [8, 32, 128, 512, 1024];
const REDUCING_WORKGROUPS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Line,
    /// All but the edges of a square.
    Interior,
    /// A line that is reduced to one number.
    Sum,
}

pub const KERNELS: [(&str, Shape, [usize; 2]); 3] = [
    ("triad", Shape::Line, [1_000_000, 16_000_000]),
    ("jacobi", Shape::Interior, [1000, 4000]),
    ("dot", Shape::Sum, [1_000_000, 16_000_000]),
];

/// The best time of a call, and the sum of the output.
type Turn = (f64, f64);

/// The median times of Pragmata's kernel and of its twin, and the median ratio of their speeds.
pub fn compare(name: &str, shape: Shape, size: usize, folder: &Path) -> Result<[f64; 3]> {
    let count = if shape == Shape::Interior { size * size } else { size };
    let program = folder.join("device.mlir");
    std::fs::write(&program, ours(name, shape, size, count)?)?;
    let twin = Twin::new(name, shape, size, count)?;
    let mut trials = WORKGROUP_SIZES
        .map(|width| (twin.turn(width).map_or(f64::INFINITY, |(time, _)| time), width));
    trials.sort_by(|one, other| one.0.total_cmp(&other.0));

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let printed = run(Command::new(env!("CARGO_BIN_EXE_pragmata"))
            .args(["run", "--strict", "--device", "opencl:0"])
            .arg(&program))?;
        let (time, bits) =
            printed.trim().split_once('\n').ok_or("the program has not printed two lines")?;
        let (ours, theirs): (Turn, _) =
            ((time.parse()?, f64::from_bits(bits.parse()?)), twin.turn(trials[0].1)?);
        if ours.1 == 0.0 || (ours.1 - theirs.1).abs() > TOLERANCE * theirs.1 {
            return Err(format!(
                "at n = {size}, {name} gives {} and its twin {}",
                ours.1, theirs.1
            )
            .into());
        }
        rounds.push([ours.0, theirs.0, theirs.0 / ours.0]);
    }
    Ok([0, 1, 2].map(|column| median(rounds.iter().map(|round| round[column]))))
}

fn ours(name: &str, shape: Shape, size: usize, count: usize) -> Result<String> {
    let (ty, layout) = match shape {
        Shape::Interior => ("?x?", "offset: [0], sizes: [%n, %n], strides: [%n, 1]"),
        _ => ("?", "offset: [0], sizes: [%n], strides: [1]"),
    };
    let harness = include_str!("device.mlir")
        .replace("SIZE", &size.to_string())
        .replace("COUNT", &count.to_string())
        .replace("CALLS", &CALLS.to_string())
        .replace("LAYOUT", layout)
        .replace("OUTPUT", if shape == Shape::Sum { "" } else { ", copy(%out : !array)" });
    let kernel = std::fs::read_to_string(source_of(name).with_extension("mlir"))?;
    Ok(format!("!array = memref<{ty}xf64>\n{harness}{kernel}"))
}

struct Twin {
    queue: CommandQueue,
    kernel: Kernel,
    /// The output first.
    arrays: Vec<Buffer<f64>>,
    shape: Shape,
    size: usize,
    count: usize,
}

impl Twin {
    fn new(name: &str, shape: Shape, size: usize, count: usize) -> Result<Self> {
        let device =
            *get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("there is no OpenCL device")?;
        let context = Context::from_device(&device.into())?;
        let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
        let source = std::fs::read_to_string(source_of(name).with_extension("cl"))?;
        let program = Program::create_and_build_from_source(&context, &source, "")?;
        let kernel = create_program_kernels(&program)?.pop().ok_or("the twin has no kernel")?;
        let mut arrays = Vec::new();
        unsafe { kernel.set_arg(0, &size) }?;
        for (position, factor) in [(1, 0), (2, 3), (3, 7)] {
            let elements = Vec::from_iter((0..count).map(|index| (index * factor % 1000) as f64));
            let mut array =
                unsafe { Buffer::create(&context, CL_MEM_READ_WRITE, count, null_mut()) }?;
            unsafe { queue.enqueue_write_buffer(&mut array, CL_BLOCKING, 0, &elements, &[]) }?;
            unsafe { kernel.set_arg(position, &array.get()) }?;
            arrays.push(array);
        }
        Ok(Self { queue, kernel, arrays, shape, size, count })
    }

    fn sum_of_output(&self, count: usize) -> Result<f64> {
        let mut elements = vec![0.0; count];
        unsafe {
            self.queue.enqueue_read_buffer(&self.arrays[0], CL_BLOCKING, 0, &mut elements, &[])
        }?;
        Ok(elements.iter().sum())
    }

    fn turn(&self, width: usize) -> Result<Turn> {
        let global = match self.shape {
            Shape::Line => [self.size.next_multiple_of(width), 1],
            Shape::Interior => [(self.size - 2).next_multiple_of(width), self.size - 2],
            Shape::Sum => [REDUCING_WORKGROUPS * width, 1],
        };
        let (mut best, mut total) = (f64::INFINITY, None);
        for _ in 0..CALLS {
            let start = Instant::now();
            unsafe {
                self.queue.enqueue_nd_range_kernel(
                    self.kernel.get(),
                    2,
                    null(),
                    global.as_ptr(),
                    [width, 1].as_ptr(),
                    &[],
                )
            }?;
            match self.shape {
                Shape::Sum => total = Some(self.sum_of_output(REDUCING_WORKGROUPS)?),
                _ => self.queue.finish()?,
            }
            best = best.min(start.elapsed().as_secs_f64());
        }
        Ok((best, total.map_or_else(|| self.sum_of_output(self.count), Ok)?))
    }
}
