//! Tries seed after seed: a few fixed ones in a test, and as many as there is time for in a hunt.

use std::env;
use std::ops::Range;
use std::time::{Duration, Instant};

/// A campaign ends early after this many faults, since they are then likely to be one.
const MOST_FAULTS: usize = 12;

/// `PRAGMATA_SEEDS=A..B` picks other seeds than the first `usual`. With `PRAGMATA_MINUTES`, time ends
/// the campaign, unless `B` comes first. A fault is told at once, and fails the campaign at its end.
pub fn run(usual: u64, mut attempt: impl FnMut(u64) -> Result<(), String>) {
    let minutes =
        env::var("PRAGMATA_MINUTES").ok().map(|text| text.parse::<f64>().expect("minutes"));
    let deadline = minutes.map(|minutes| Instant::now() + Duration::from_secs_f64(60.0 * minutes));
    let seeds = chosen_seeds().unwrap_or(0..deadline.map_or(usual, |_| u64::MAX));
    let (first, mut tried, mut faults) = (seeds.start, 0, 0);
    for seed in seeds {
        if faults == MOST_FAULTS || deadline.is_some_and(|deadline| Instant::now() > deadline) {
            break;
        }
        tried += 1;
        if let Err(fault) = attempt(seed) {
            eprintln!("seed {seed}: {fault}");
            faults += 1;
        }
    }
    let summary = format!("{faults} faults in the seeds {first}..{}", first + tried);
    assert!(faults == 0, "{summary}");
    deadline.inspect(|_| eprintln!("{summary}"));
}

fn chosen_seeds() -> Option<Range<u64>> {
    let range = env::var("PRAGMATA_SEEDS").ok()?;
    let (start, end) = range.split_once("..").expect("PRAGMATA_SEEDS is like 0..100 or 100..");
    let number = |text: &str| text.parse().expect("a seed is a number");
    Some(number(start)..if end.is_empty() { u64::MAX } else { number(end) })
}
