//! How the generators write MLIR.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::choices::Choices;

/// The length of an [`ARRAY`].
pub const LENGTH: i64 = 4096;

pub const ARRAY: &str = "memref<4096xi64>";

/// Hides a number from the optimizer.
const OPAQUE: &str = "
func.func private @getpid() -> i32
func.func private @opaque(%x: i64) -> i64 {
  %zero = arith.constant 0 : i32
  %other = arith.constant 1 : i64
  %id = func.call @getpid() : () -> i32
  %is_positive = arith.cmpi sgt, %id, %zero : i32
  %y = arith.select %is_positive, %x, %other : i64
  return %y : i64
}
";

/// Makes and prints arrays of `$T`. The lower the seed, the more elements are among the `$ODD` ones.
const ARRAYS: &str = "
func.func private @array_$T(%seed: i64) -> memref<4096x$T> attributes {no_inline} {
  %a = memref.alloc() : memref<4096x$T>
  %odd = arith.constant dense<[$ODD]> : vector<5x$T>
  %four = arith.constant 4 : i64
  affine.for %i = 0 to 4096 {
    %number = arith.index_cast %i : index to i64
    %x = arith.muli %number, %seed : i64
    $MAKE
    %shifted = arith.addi %number, %four : i64
    %rest = arith.remui %shifted, %seed : i64
    %is_odd = arith.cmpi ule, %rest, %four : i64
    %which = arith.minui %rest, %four : i64
    %lane = arith.index_cast %which : i64 to index
    %other = vector.extract %odd[%lane] : $T from vector<5x$T>
    %z = arith.select %is_odd, %other, %y : $T
    affine.store %z, %a[%i] : memref<4096x$T>
  }
  return %a : memref<4096x$T>
}
func.func private @show_$T(%a: memref<4096x$T>) attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %prime = arith.constant 1000003 : i64
  %half = arith.constant 29 : i64
  %hash = affine.for %i = 0 to 4096 iter_args(%h = %zero) -> i64 {
    %x = affine.load %a[%i] : memref<4096x$T>
    $BITS
    %sum = arith.addi %h, %bits : i64
    %high = arith.shrui %sum, %half : i64
    %mixed = arith.xori %sum, %high : i64
    %next = arith.muli %mixed, %prime : i64
    affine.yield %next : i64
  }
  vector.print %hash : i64
  memref.dealloc %a : memref<4096x$T>
  return
}
";

const MAKE_FLOAT: &str = "%byte = arith.trunci %x : i64 to i8
    %whole = arith.sitofp %byte : i8 to $T
    %scale = arith.constant 1.3 : $T
    %y = arith.mulf %whole, %scale : $T";

/// All NaNs count as one, since their bits are the processor's choice.
const BITS_OF_FLOAT: &str = "%is_nan = arith.cmpf uno, %x, %x : $T
    %stand_in = arith.constant 0.123 : $T
    %number = arith.select %is_nan, %stand_in, %x : $T
    %raw = arith.bitcast %number : $T to $I
    %place = arith.index_cast %raw : $I to index
    %bits = arith.index_cast %place : index to i64";

fn arrays_of(ty: &str) -> String {
    let limit = greatest(ty);
    let (odd, make, bits) = match ty {
        "f32" => {
            ("0x7FC00000, 0x7F800000, 0xFF800000, 0.0, -0.0".to_owned(), MAKE_FLOAT, BITS_OF_FLOAT)
        }
        "f64" => (
            "0x7FF8000000000000, 0x7FF0000000000000, 0xFFF0000000000000, 0.0, -0.0".to_owned(),
            MAKE_FLOAT,
            BITS_OF_FLOAT,
        ),
        _ => (
            format!("{limit}, {}, -1, 0, 1", !limit),
            "%wide = arith.index_cast %x : i64 to index\n    %y = arith.index_cast %wide : index to $T",
            "%wide = arith.index_cast %x : $T to index\n    %bits = arith.index_cast %wide : index to i64",
        ),
    };
    let text = ARRAYS.replace("$ODD", &odd).replace("$MAKE", make).replace("$BITS", bits);
    text.replace("$T", ty).replace("$I", &ty.replace('f', "i"))
}

fn width(ty: &str) -> u32 {
    ty[1..].parse().unwrap_or(64)
}

/// The greatest signed integer that is as wide as `ty`.
pub fn greatest(ty: &str) -> i64 {
    i64::MAX >> (64 - width(ty))
}

/// Writes the body of a function that takes nothing and prints something.
pub type Generator = fn(&mut Writer);

/// One generated program. Several share a file, so that the tools start less often.
pub struct Case {
    pub number: u64,
    pub choices: Vec<u64>,
    functions: BTreeSet<String>,
}

impl Case {
    pub fn write(number: u64, random: Choices, generator: Generator) -> Self {
        let (functions, text) = Default::default();
        let mut writer = Writer { random, number, functions, text, depth: 0, names: 0, room: 32 };
        writer.function(&format!("@case{number}() attributes {{no_inline}}"), generator);
        Self { number, choices: writer.random.into_tape(), functions: writer.functions }
    }
}

/// A module whose `@main` runs `cases` in turn.
pub fn file_of<'a>(cases: impl IntoIterator<Item = &'a Case>) -> String {
    let (mut functions, mut calls) = (BTreeSet::new(), String::new());
    for case in cases {
        functions.extend(case.functions.iter().map(String::as_str));
        calls += &format!("  func.call @case{}() : () -> ()\n", case.number);
    }
    format!("{}func.func @main() {{\n{calls}  return\n}}\n", String::from_iter(functions))
}

/// The text of a program, indented as `strip-directives` needs it.
pub struct Writer {
    pub random: Choices,
    /// Tells this program's functions from those of others in its file.
    pub number: u64,
    functions: BTreeSet<String>,
    text: String,
    depth: usize,
    names: usize,
    /// How many times over hints may still multiply the code.
    pub room: usize,
}

impl Writer {
    /// Writes a function with no results, apart from the one that is being written.
    pub fn function(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        let outer = (std::mem::take(&mut self.text), std::mem::take(&mut self.depth));
        self.open(format!("func.func {head}"));
        body(self);
        self.line("return");
        self.close();
        self.functions.insert(std::mem::take(&mut self.text));
        (self.text, self.depth) = outer;
    }

    /// Writes `head`, and the same `body` in both of its branches.
    pub fn both_ways(&mut self, head: impl Display, body: impl FnOnce(&mut Self)) {
        self.open(head);
        let start = self.text.len();
        body(self);
        self.close();
        let branch = self.text[start..].to_owned();
        self.text.pop();
        self.text += &format!(" else {{\n{branch}");
    }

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
        if !self.random.bool() {
            return self.constant(value, ty);
        }
        let hidden = self.hidden(value);
        self.convert(&hidden, "i64", ty)
    }

    /// An `i64` that the compiler cannot know.
    pub fn hidden(&mut self, value: i64) -> String {
        self.functions.insert(OPAQUE.to_owned());
        let known = self.constant(value, "i64");
        self.value(format!("func.call @opaque({known}) : (i64) -> i64"))
    }

    /// `value`, which the compiler may or may not know, where no call may stand.
    pub fn number_from(&mut self, hidden_zero: &str, value: i64, ty: &str) -> String {
        if !self.random.bool() {
            return self.constant(value, ty);
        }
        let known = self.constant(value, "i64");
        let hidden = self.binary("addi", &known, hidden_zero);
        self.convert(&hidden, "i64", ty)
    }

    /// Converts among `index` and the integers, as signed numbers.
    pub fn convert(&mut self, value: &str, from: &str, to: &str) -> String {
        let cast = match (from, to) {
            _ if from == to => return value.to_owned(),
            ("index", _) | (_, "index") => "index_cast",
            _ if width(from) > width(to) => "trunci",
            _ => "extsi",
        };
        self.value(format!("arith.{cast} {value} : {from} to {to}"))
    }

    pub fn binary(&mut self, operation: &str, left: &str, right: &str) -> String {
        self.value(format!("arith.{operation} {left}, {right} : i64"))
    }

    pub fn array(&mut self) -> String {
        self.array_of("i64")
    }

    pub fn array_of(&mut self, ty: &str) -> String {
        self.functions.insert(arrays_of(ty));
        let seed = self.pick(&[100_003, 4099, 997, 331, 61, 7]);
        let seed = self.constant(seed, "i64");
        self.value(format!("func.call @array_{ty}({seed}) : (i64) -> memref<{LENGTH}x{ty}>"))
    }

    /// Prints a hash of `array`, and frees it.
    pub fn show(&mut self, array: &str) {
        self.show_of(array, "i64");
    }

    pub fn show_of(&mut self, array: &str, ty: &str) {
        self.line(format!("func.call @show_{ty}({array}) : (memref<{LENGTH}x{ty}>) -> ()"));
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Drops those of `hints` with which this program would be slow to compile.
    pub fn keep_affordable(&mut self, hints: &mut Vec<&str>) {
        hints.retain(|hint| {
            let copies = match hint.split_once('(').unwrap_or((hint, "4)")) {
                (_, "full)") => 4,
                ("unroll" | "jam" | "interleave" | "vector" | "vectorize", count) => {
                    count[..1].parse().unwrap_or(2)
                }
                _ => 1,
            };
            let is_affordable = copies <= self.room;
            self.room /= if is_affordable { copies } else { 1 };
            is_affordable
        });
    }

    /// True once in `n` times.
    pub fn one_in(&mut self, n: usize) -> bool {
        self.random.usize(1..=n) == n
    }
}
