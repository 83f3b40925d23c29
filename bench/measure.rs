//! Times several builds of a kernel, and checks that they agree.
//!
//! They take turns on the same arrays in one process, since where an array happens to lie in memory
//! can matter more than the code does.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::Result;
use crate::arrays::Array;
use crate::contenders::Contender;
use crate::kernels::{Fill, Kernel};
use crate::pinning::Pinned;

/// A close contest goes on past the fewest rounds, until its speed is known to that share.
const FEWEST_ROUNDS: usize = 9;
const MOST_ROUNDS: usize = 21;
const PRECISION: f64 = 0.015;

/// How long one turn lasts, and the least that calls are timed together.
const TURN: Duration = Duration::from_millis(30);
const BATCH: Duration = Duration::from_millis(2);

/// Long enough for the idle threads of either OpenMP runtime to stop spinning, given `KMP_BLOCKTIME`.
const REST: Duration = Duration::from_millis(25);

/// A peer that is this much slower than another gets only two turns.
const HOPELESS: f64 = 2.0;

/// How far results in `f64` and in `f32` may differ. Sums run in different orders.
pub const TOLERANCE: f64 = 1e-10;
const SINGLE_TOLERANCE: f64 = 1e-4;

pub struct Comparison {
    /// The median time of a call for each build.
    pub seconds: Vec<f64>,
    /// The median, over the rounds, of the best peer's time divided by ours.
    pub speed: f64,
}

/// The seconds for one call, in the fastest batch of a turn.
fn time(call: &dyn Fn()) -> f64 {
    sleep(REST);
    let (began, mut best) = (Instant::now(), f64::INFINITY);
    while began.elapsed() < TURN {
        let (batch, mut calls) = (Instant::now(), 0);
        // Reading the clock takes as long as a tiny kernel, so that is done ever more seldom.
        while batch.elapsed() < BATCH {
            let more = 1 + calls / 8;
            (0..more).for_each(|_| call());
            calls += more;
        }
        best = best.min(batch.elapsed().as_secs_f64() / f64::from(calls));
    }
    best
}

fn fastest(mut calls: Vec<Box<dyn Fn()>>) -> Option<Box<dyn Fn()>> {
    if calls.len() == 1 {
        return calls.pop();
    }
    let timed = calls.into_iter().map(|call| (time(&call).min(time(&call)), call));
    timed.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, call)| call)
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2].midpoint(values[(values.len() - 1) / 2])
}

/// `contenders` are our build, and then its peers.
pub fn compare(
    kernel: &Kernel,
    size: usize,
    is_static: bool,
    contenders: &[Contender],
    folder: &Path,
) -> Result<Comparison> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut arrays = Vec::from_iter(
        (kernel.arrays)(size).into_iter().map(|(fill, shape)| Array::new(fill, shape, &mut random)),
    );
    let tolerance = if arrays[0].fill == Fill::Single { SINGLE_TOLERANCE } else { TOLERANCE };
    let (mut builds, mut expected) = (Vec::new(), None);
    for contender in contenders {
        let mut load = |tuning: &&[&str]| {
            let library = contender.build(kernel, is_static.then_some(size), tuning, folder)?;
            let call = contender.load(kernel, &library, size, &mut arrays)?;
            arrays[0].bytes().fill(0);
            call();
            let theirs = arrays[0].numbers();
            let ours = expected.get_or_insert_with(|| theirs.clone());
            let agree =
                |(ours, theirs): (&f64, &f64)| (ours - theirs).abs() <= tolerance * theirs.abs();
            if !ours.iter().zip(&theirs).all(agree) || ours.iter().all(|value| *value == 0.0) {
                let (peer, name) = (contender.name(), kernel.name);
                return Err(format!("at n = {size}, {peer} gives another result for {name}").into());
            }
            Ok(call)
        };
        builds.push(contender.tunings().iter().map(&mut load).collect::<Result<Vec<_>>>()?);
    }
    let _pinned = Pinned::all_threads()?;
    let calls = Vec::from_iter(builds.into_iter().filter_map(fastest));

    let mut times = vec![Vec::new(); calls.len()];
    let least = |times: &[f64]| times.iter().copied().fold(f64::INFINITY, f64::min);
    for round in 0..MOST_ROUNDS {
        if round >= FEWEST_ROUNDS && is_settled(ratios(&times)) {
            break;
        }
        let bar = HOPELESS * least(&times[1..].concat());
        for (index, call) in calls.iter().enumerate() {
            if round < 2 || index == 0 || least(&times[index]) < bar {
                times[index].push(time(call));
            }
        }
    }
    Ok(Comparison {
        speed: median(ratios(&times).into_iter()),
        seconds: times.into_iter().map(|own| median(own.into_iter())).collect(),
    })
}

/// For each round, the best peer's time divided by ours.
fn ratios(times: &[Vec<f64>]) -> Vec<f64> {
    let typical = |own: &[f64]| median(own.iter().copied());
    let peers = times[1..].iter().filter(|theirs| theirs.len() == times[0].len());
    let best = peers.min_by(|one, other| typical(one).total_cmp(&typical(other)));
    let best = best.expect("the fastest peer has had every turn");
    best.iter().zip(&times[0]).map(|(theirs, ours)| theirs / ours).collect()
}

/// Whether the contest is lopsided, or the standard error of the median is small. That error spans
/// half the root of the count, in ranks.
fn is_settled(mut ratios: Vec<f64>) -> bool {
    ratios.sort_by(f64::total_cmp);
    let (middle, reach) = (ratios.len() / 2, ratios.len().isqrt().div_ceil(2));
    let error = (ratios[middle + reach] - ratios[middle - reach]) / 2.0;
    ratios[middle] > HOPELESS || error < PRECISION * ratios[middle]
}
