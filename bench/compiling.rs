//! How long compiling takes: against stock tools, and as programs grow.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::contenders::{CLANG, PRAGMATA, STOCK};
use crate::measure::median;
use crate::{Result, run};

const ROUNDS: usize = 5;
const GROWTH_ROUNDS: usize = 3;

/// `functions` functions of `nests` loop nests each.
fn program(functions: usize, nests: usize, has_directives: bool) -> String {
    let [open, hint, close] = if has_directives {
        ["oacc.parallel_loop [gang] {", "hint.loop %i [jam(2)]", "}"]
    } else {
        [""; 3]
    };
    let nest = |number: usize| {
        format!(
            "  {open}
    affine.for %i = 0 to %n {{
      {hint}
      affine.for %j = 0 to %n {{
        %x = affine.load %a[%i, %j + {number}] : memref<?x?xf32>
        %y = arith.mulf %x, %x : f32
        affine.store %y, %b[%i, %j] : memref<?x?xf32>
      }}
    }}
  {close}\n"
        )
    };
    let body = String::from_iter((0..nests).map(nest));
    (0..functions).map(|number| format!("func.func @f{number}(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %n: index) {{\n{body}  return\n}}\n")).collect()
}

fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    run(command)?;
    Ok(start.elapsed().as_secs_f64())
}

pub fn against_stock_tools(folder: &Path) -> Result<()> {
    println!(
        "\n| Functions | Nests in each | `pragmata build` (s) | Stock tools (s) | Time against theirs |\n|--:|--:|--:|--:|--:|"
    );
    let (source, object) = (folder.join("plain.mlir"), folder.join("plain.o"));
    for (functions, nests) in [(1, 1), (100, 1), (1, 100)] {
        std::fs::write(&source, program(functions, nests, false))?;
        let stock = format!("{STOCK} | '{CLANG}' -O3 -w -c -x ir - -o \"$2\"");
        let round = |_| {
            Ok([
                seconds(Command::new(PRAGMATA).arg("build").arg(&source).arg("-o").arg(&object))?,
                seconds(
                    Command::new("bash").args(["-c", &stock, "stock"]).args([&source, &object]),
                )?,
            ])
        };
        let rounds = (0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?;
        let [ours, theirs] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])));
        println!(
            "| {functions} | {nests} | {ours:.2} | {theirs:.2} | {:.2} |",
            median(rounds.iter().map(|[ours, theirs]| ours / theirs))
        );
    }
    Ok(())
}

/// The seconds and the kilobytes that lowering to the LLVM dialect takes.
fn lowering(functions: usize, nests: usize, folder: &Path) -> Result<[f64; 2]> {
    let (source, usage) = (folder.join("grown.mlir"), folder.join("usage"));
    std::fs::write(&source, program(functions, nests, true))?;
    let mut command = Command::new("time");
    command
        .args(["-f", "%M", "-o"])
        .arg(&usage)
        .args([PRAGMATA, "build", "-o"])
        .args([&folder.join("lowered.mlir"), &source]);
    let rounds = (0..GROWTH_ROUNDS).map(|_| seconds(&mut command)).collect::<Result<Vec<_>>>()?;
    Ok([median(rounds.into_iter()), std::fs::read_to_string(usage)?.trim().parse()?])
}

pub fn as_programs_grow(folder: &Path) -> Result<()> {
    println!(
        "\n| Ten times as many | Time (s) | Growth of time | Growth of memory |\n|---|--:|--:|--:|"
    );
    let shapes = [("functions", [1, 0]), ("nests in a function", [0, 1])];
    // Only the smallest of these fits the caches.
    for (least, (what, [functions, nests])) in
        [100, 400].into_iter().flat_map(|least| shapes.map(|shape| (least, shape)))
    {
        let [small, large] = [least, 10 * least]
            .map(|count| lowering((functions * count).max(1), (nests * count).max(1), folder));
        let (small, large) = (small?, large?);
        println!(
            "| {what}, from {least} | {:.2} to {:.2} | {:.1} | {:.1} |",
            small[0],
            large[0],
            large[0] / small[0],
            large[1] / small[1]
        );
    }
    Ok(())
}
