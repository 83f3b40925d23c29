//! How long compiling takes: against stock tools, and as programs grow.

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::contenders::{CLANG, Contender, PRAGMATA, PRAGMATA_CC, STOCK};
use crate::fortran::Compiler;
use crate::measure::median;
use crate::{Result, run};

const ROUNDS: usize = 5;
const PRAGMATA_OPT: &str = env!("CARGO_BIN_EXE_pragmata-opt");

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

/// `functions` functions in C, each with a nest. Its directives are OpenACC's or OpenMP's, or none.
fn c_program(functions: usize, [outer, inner]: [&str; 2]) -> String {
    let function = |number| {
        format!(
            "double f{number}(int n, double *restrict b, const double *restrict a) {{
  double error = 0;
{outer}
  for (int i = 1; i < n - 1; i++)
{inner}
    for (int j = 1; j < n - 1; j++) {{
      b[i * n + j] = {number}.5 * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1]);
      error += fabs(b[i * n + j] - a[i * n + j]);
    }}
  return error;
}}\n"
        )
    };
    "#include <math.h>\n#include <stdio.h>\n".to_owned()
        + &String::from_iter((0..functions).map(function))
}

pub fn against_clang(folder: &Path) -> Result<()> {
    const OPENACC: [&str; 2] = [
        "#pragma acc parallel loop gang reduction(+ : error)",
        "#pragma acc loop vector reduction(+ : error)",
    ];
    const OPENMP: [&str; 2] =
        ["#pragma omp parallel for reduction(+ : error)", "#pragma omp simd reduction(+ : error)"];
    println!(
        "\n| Functions | Directives | `pragmata-cc` (s) | clang (s) | Time against clang's |\n|--:|---|--:|--:|--:|"
    );
    let [ours, theirs, object] = ["ours.c", "theirs.c", "c.o"].map(|name| folder.join(name));
    for (has_directives, functions) in [(false, 10), (false, 100), (true, 10), (true, 100)] {
        let [own, peer] = if has_directives { [OPENACC, OPENMP] } else { [[""; 2]; 2] };
        std::fs::write(&ours, c_program(functions, own))?;
        std::fs::write(&theirs, c_program(functions, peer))?;
        let compile = |command: &mut Command, source| {
            seconds(command.args(["-O3", "-march=native", "-c", "-o"]).args([&object, source]))
        };
        let round = |_| {
            Ok([
                compile(&mut Command::new(PRAGMATA_CC), &ours)?,
                compile(Command::new(CLANG).args(has_directives.then_some("-fopenmp")), &theirs)?,
            ])
        };
        print_row(functions, has_directives, &(0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

/// A module of `procedures` procedures, each with a stencil on assumed-shape arrays and a sweep down columns.
fn fortran_program(procedures: usize) -> String {
    let procedure = |number| {
        format!(
            "subroutine s{number}(n, new, old, flux, error)
  integer :: n, i, j
  real(8) :: new(:, :), old(:, :), flux(n, n), error
  !$acc parallel loop gang reduction(+: error)
  do j = 2, n - 1
    !$acc loop vector reduction(+: error)
    do i = 2, n - 1
      new(i, j) = {number}.5d0*(old(i - 1, j) + old(i + 1, j) + old(i, j - 1))
      error = error + abs(new(i, j) - old(i, j))
    end do
  end do
  !$acc parallel loop gang vector
  do i = 1, n
    do j = 2, n
      flux(i, j) = flux(i, j) + {number}.5d0*flux(i, j - 1)
    end do
  end do
end subroutine\n"
        )
    };
    format!(
        "module all\ncontains\n{}end module\n",
        String::from_iter((0..procedures).map(procedure))
    )
}

pub fn against_flang(folder: &Path) -> Result<()> {
    println!(
        "\n| Procedures | Directives | `pragmata-fc` (s) | flang (s) | Time against flang's |\n|--:|---|--:|--:|--:|"
    );
    let source = folder.join("all.f90");
    for (has_directives, procedures) in [(false, 10), (false, 100), (true, 10), (true, 100)] {
        let text = fortran_program(procedures);
        let lines = text.split_inclusive('\n').filter(|it| has_directives || !it.contains("!$acc"));
        std::fs::write(&source, String::from_iter(lines))?;
        let compile = |contender| {
            let compiler = Compiler::of(contender).expect("a compiler of Fortran");
            let mut command = compiler.command(&source, folder)?;
            seconds(command.arg("-c").args((!has_directives).then_some("-fno-openmp")))
        };
        let round = |_| Ok([compile(Contender::PragmataFc)?, compile(Contender::FlangSimd)?]);
        print_row(procedures, has_directives, &(0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

fn print_row(size: usize, has_directives: bool, rounds: &[[f64; 2]]) {
    let [own, peer] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])));
    let ratio = median(rounds.iter().map(|[own, peer]| own / peer));
    let kind = if has_directives { "yes" } else { "no" };
    println!("| {size} | {kind} | {own:.2} | {peer:.2} | {ratio:.2} |");
}

/// What lowering to the LLVM dialect takes: the seconds in our own passes, the seconds in all, and
/// the kilobytes.
fn lowering(source: &Path, folder: &Path) -> Result<[f64; 3]> {
    let (usage, timing) = (folder.join("usage"), folder.join("timing"));
    let whole = seconds(
        Command::new("time")
            .args(["-f", "%M", "-o"])
            .arg(&usage)
            .args([PRAGMATA_OPT, "--pragmata-to-llvm", "--mlir-disable-threading"])
            // MLIR would count its verifier as part of each pass. `build` does not run it either.
            .arg("--verify-each=false")
            .args(["--mlir-timing", "--mlir-timing-display=list", "-o"])
            .args([&folder.join("lowered.mlir"), source])
            .stderr(File::create(&timing)?),
    )?;
    // A line is like `0.8087 (  7.3%)  hint-reshape`. Upstream's passes go by their C++ names.
    let seconds_in = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace());
        words.first()?.parse::<f64>().ok().filter(|_| words[words.len() - 1].contains('-'))
    };
    let ours = std::fs::read_to_string(timing)?.lines().filter_map(seconds_in).sum();
    Ok([ours, whole, std::fs::read_to_string(usage)?.trim().parse()?])
}

pub fn as_programs_grow(folder: &Path) -> Result<()> {
    println!(
        "\n| From 100 to 1000 | Our passes (s) | Their growth | Growth with upstream's | Growth of memory |\n|---|--:|--:|--:|--:|"
    );
    let sources = ["small.mlir", "large.mlir"].map(|name| folder.join(name));
    for (what, shapes) in
        [("functions", [(100, 1), (1000, 1)]), ("nests in a function", [(1, 100), (1, 1000)])]
    {
        for (source, (functions, nests)) in sources.iter().zip(shapes) {
            std::fs::write(source, program(functions, nests, true))?;
        }
        let round = |_| Ok([lowering(&sources[0], folder)?, lowering(&sources[1], folder)?]);
        let rounds = (0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?;
        let [small, large] = [0, 1].map(|size| median(rounds.iter().map(|round| round[size][0])));
        let [ours, whole, memory] = [0, 1, 2].map(|figure| {
            median(rounds.iter().map(|[small, large]| large[figure] / small[figure]))
        });
        println!("| {what} | {small:.2} to {large:.2} | {ours:.1} | {whole:.1} | {memory:.1} |");
    }
    Ok(())
}
