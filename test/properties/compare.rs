//! Gives generated programs to a command that compares their results, and shrinks one that fails.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::choices::{Choices, shrink};
use crate::program::{Case, Generator, file_of};
use crate::{campaign, shell};

/// The longest that one failure is shrunk.
const SHRINKING: Duration = Duration::from_secs(120);

/// Checks that random programs print what they print without directives, and returns the reports.
pub fn check(seeds: u64, cases: u64, generator: Generator) -> String {
    check_each(
        "same-as-plain case.mlir && pragmata explain case.mlir 2>&1",
        seeds,
        cases,
        generator,
    )
}

/// Checks that they print on `device` what they print on the CPU, and returns the reports.
pub fn check_on(device: &str, seeds: u64, cases: u64, generator: Generator) -> String {
    let way = format!(
        "source use-device {device}; same-on-device case.mlir {device} && pragmata explain case.mlir --device {device} 2>&1"
    );
    check_each(&way, seeds, cases, generator)
}

/// For each seed, puts `cases` programs in one file, for which the command `way` must succeed.
/// Returns what that prints.
pub fn check_each(way: &str, seeds: u64, cases: u64, generator: Generator) -> String {
    let mut reports = String::new();
    campaign::run(seeds, |seed| {
        let case = |number| Case::write(number, Choices::seeded(seed * cases + number), generator);
        let (cases, folder) = (Vec::from_iter((0..cases).map(case)), tempfile::tempdir().unwrap());
        let report = attempt(way, &file_of(&cases), folder.path());
        reports += &report.map_err(|_| explain(way, &cases, generator, &folder.keep()))?;
        Ok(())
    });
    reports
}

fn attempt(way: &str, text: &str, folder: &Path) -> Result<String, String> {
    std::fs::write(folder.join("case.mlir"), text).expect("room for a file");
    shell::run(way, folder)
}

/// Leaves in `folder` the smallest file that is found to fail, and tells how it does.
fn explain(way: &str, cases: &[Case], generator: Generator, folder: &Path) -> String {
    let kept = folder.join("failing.mlir");
    // Whoever interrupts this has the best so far.
    let fails =
        |text: &str| attempt(way, text, folder).is_err() && std::fs::write(&kept, text).is_ok();
    let text = match cases.iter().find(|case| fails(&file_of([*case]))) {
        Some(case) => smallest(case, generator, fails),
        None => file_of(cases),
    };
    std::fs::write(&kept, &text).expect("room for a file");
    let failure = attempt(way, &text, folder).err().unwrap_or("it fails only at times".to_owned());
    format!("see {}\n{failure}", kept.display())
}

fn smallest(case: &Case, generator: Generator, fails: impl Fn(&str) -> bool) -> String {
    let (mut best, mut seen) = (file_of([case]), HashSet::new());
    let deadline = Instant::now() + SHRINKING;
    shrink(case.choices.clone(), |choices| {
        (Instant::now() < deadline).then_some(())?;
        let case = Case::write(case.number, Choices::replaying(choices), generator);
        let text = file_of([&case]);
        (text.len() < best.len() && seen.insert(text.clone()) && fails(&text)).then(|| {
            best = text;
            case.choices
        })
    });
    Some(without_dead_values(&best)).filter(|text| fails(text)).unwrap_or(best)
}

fn without_dead_values(text: &str) -> String {
    let (mut used, mut kept) = (HashSet::new(), Vec::new());
    for line in text.lines().rev() {
        let is_dead = line.trim().split_once(" = ").is_some_and(|(name, operation)| {
            !used.contains(name)
                && ["arith.", "affine.apply"].iter().any(|it| operation.starts_with(it))
        });
        if !is_dead {
            used.extend(line.split(|character: char| {
                !character.is_alphanumeric() && !"%_".contains(character)
            }));
            kept.push(line);
        }
    }
    String::from_iter(kept.into_iter().rev().flat_map(|line| [line, "\n"]))
}

pub fn a_failure_shrinks_to_its_cause() {
    let is_guilty = |text: &str| text.contains("cache.store") && text.contains("oacc.serial");
    let cases = (0..).map(|seed| Case::write(0, Choices::seeded(seed), crate::mixed::case));
    let large = cases.filter(|case| {
        let text = file_of([case]);
        text.len() > 9000 && is_guilty(&text)
    });
    let shrunk =
        Vec::from_iter(large.take(5).map(|case| smallest(&case, crate::mixed::case, is_guilty)));
    for small in &shrunk {
        assert!(is_guilty(small) && small.len() < 6000, "{small}");
    }
    // The search is greedy, and may stop short of the plainest program.
    let is_plainest = |small: &&String| {
        small.matches("scf.for").count() == 1
            && !small.contains("hint.")
            && !small.contains("feature.")
    };
    assert!(shrunk.iter().filter(is_plainest).count() >= 3, "{}", shrunk.concat());
}
