//! What the generators share: writing MLIR, and checking it against its plain self.

use std::fmt::Display;

use crate::shell;

/// The length of an [`ARRAY`].
pub const LENGTH: i64 = 4096;

pub const ARRAY: &str = "memref<4096xi64>";

/// Functions that every program may call. `@opaque` hides a number from the optimizer.
const PRELUDE: &str = r#"
func.func private @getpid() -> i32
func.func private @opaque(%x: i64) -> i64 {
  %zero = arith.constant 0 : i32
  %other = arith.constant 1 : i64
  %id = func.call @getpid() : () -> i32
  %is_positive = arith.cmpi sgt, %id, %zero : i32
  %y = arith.select %is_positive, %x, %other : i64
  return %y : i64
}
func.func private @array(%seed: i64) -> memref<4096xi64> {
  %a = memref.alloc() : memref<4096xi64>
  affine.for %i = 0 to 4096 {
    %x = arith.index_cast %i : index to i64
    %y = arith.muli %x, %seed : i64
    affine.store %y, %a[%i] : memref<4096xi64>
  }
  return %a : memref<4096xi64>
}
func.func private @show(%a: memref<4096xi64>) {
  %zero = arith.constant 0 : i64
  %prime = arith.constant 1000003 : i64
  %hash = affine.for %i = 0 to 4096 iter_args(%h = %zero) -> i64 {
    %x = affine.load %a[%i] : memref<4096xi64>
    %y = arith.muli %h, %prime : i64
    %z = arith.addi %x, %y : i64
    affine.yield %z : i64
  }
  vector.print %hash : i64
  memref.dealloc %a : memref<4096xi64>
  return
}
"#;

/// The text of a program, indented as `strip-directives` needs it.
pub struct Writer {
    pub random: fastrand::Rng,
    text: String,
    depth: usize,
    names: usize,
}

impl Writer {
    pub fn line(&mut self, line: impl Display) {
        self.text += &format!("{:1$}{line}\n", "", 2 * self.depth);
    }

    pub fn open(&mut self, line: impl Display) {
        self.line(format!("{line} {{"));
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    /// Writes an operation with one result, and returns that.
    pub fn value(&mut self, operation: impl Display) -> String {
        let name = self.name();
        self.line(format!("{name} = {operation}"));
        name
    }

    pub fn constant(&mut self, value: i64, ty: &str) -> String {
        self.value(format!("arith.constant {value} : {ty}"))
    }

    /// `value`, which the compiler may or may not know.
    pub fn number(&mut self, value: i64, ty: &str) -> String {
        if self.random.bool() {
            return self.constant(value, ty);
        }
        let known = self.constant(value, "i64");
        let hidden = self.value(format!("func.call @opaque({known}) : (i64) -> i64"));
        self.convert(&hidden, "i64", ty)
    }

    /// Converts among `index`, `i32` and `i64`.
    pub fn convert(&mut self, value: &str, from: &str, to: &str) -> String {
        let cast = match (from, to) {
            _ if from == to => return value.to_owned(),
            ("index", _) | (_, "index") => "index_cast",
            ("i64", _) => "trunci",
            _ => "extsi",
        };
        self.value(format!("arith.{cast} {value} : {from} to {to}"))
    }

    pub fn binary(&mut self, operation: &str, left: &str, right: &str) -> String {
        self.value(format!("arith.{operation} {left}, {right} : i64"))
    }

    pub fn array(&mut self) -> String {
        let seed = self.random.i64(1..1000);
        let seed = self.constant(seed, "i64");
        self.value(format!("func.call @array({seed}) : (i64) -> {ARRAY}"))
    }

    /// Prints a hash of `array`, and frees it.
    pub fn show(&mut self, array: &str) {
        self.line(format!("func.call @show({array}) : ({ARRAY}) -> ()"));
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// True once in `n` times.
    pub fn one_in(&mut self, n: u32) -> bool {
        self.random.u32(..n) == 0
    }
}

/// Checks that random programs print what they print without directives, and returns the reports.
pub fn check(seeds: u64, cases: usize, case: fn(&mut Writer)) -> String {
    try_each("same-as-plain case.mlir && pragmata explain case.mlir 2>&1", seeds, cases, case)
}

/// Checks that they print on `device` what they print on the CPU, and returns the reports.
pub fn check_on(device: &str, seeds: u64, cases: usize, case: fn(&mut Writer)) -> String {
    let command = format!(
        "same-on-device case.mlir {device} && pragmata explain case.mlir --device {device} 2>&1"
    );
    try_each(&command, seeds, cases, case)
}

/// For each seed, has `case` write `cases` function bodies, and runs `command` on the program.
/// `PRAGMATA_SEEDS=A..B` picks other seeds.
fn try_each(command: &str, seeds: u64, cases: usize, case: fn(&mut Writer)) -> String {
    let chosen = std::env::var("PRAGMATA_SEEDS").ok().map(|range| {
        let (start, end) = range.split_once("..").expect("PRAGMATA_SEEDS is like 0..100");
        start.parse().expect("a number")..end.parse().expect("a number")
    });
    let mut reports = String::new();
    for seed in chosen.unwrap_or(0..seeds) {
        let random = fastrand::Rng::with_seed(seed);
        let mut writer = Writer { random, text: PRELUDE.to_owned(), depth: 0, names: 0 };
        for index in 0..cases {
            writer.open(format!("func.func @case{index}() attributes {{no_inline}}"));
            case(&mut writer);
            writer.line("return");
            writer.close();
        }
        writer.open("func.func @main()");
        (0..cases).for_each(|index| writer.line(format!("func.call @case{index}() : () -> ()")));
        writer.line("return");
        writer.close();

        let folder = tempfile::tempdir().expect("a temporary folder");
        std::fs::write(folder.path().join("case.mlir"), writer.text).expect("room for a file");
        match shell::run(command, folder.path()) {
            Ok(report) => reports += &report,
            Err(failure) => panic!("seed {seed}, kept in {}:\n{failure}", folder.keep().display()),
        }
    }
    reports
}
