//! Random affine regions under `auto`, with sibling, imperfect and triangular nests, keep every bit.

mod stencils;
mod triangles;

use crate::choices::Choices;
use crate::sources::{Build, Generator, c_file};

const COUNTERS: [&str; 3] = ["i", "j", "k"];

const FLAGS: [&str; 4] = ["-O2 -march=native", "-O0 -march=native", "-O1", "-O3 -march=native -g"];

const AUTO: &str = "#pragma pragmata loop auto\n";

struct Writer<'a> {
    choices: &'a mut Choices,
    /// The counters of the enclosing loops, each from 0 to 41.
    counters: Vec<&'static str>,
    /// Whether a sum is in scope.
    has_sum: bool,
    /// Whether its loops get hints of their own.
    is_hinted: bool,
    /// Whether an inner loop's hints have named the outer one, which only one may.
    has_named_outer: bool,
}

impl Writer<'_> {
    fn region(choices: &mut Choices) -> String {
        let depth = choices.pick(&[2, 3, 3]);
        let mut writer = Writer {
            choices,
            counters: Vec::new(),
            has_sum: false,
            is_hinted: false,
            has_named_outer: false,
        };
        format!("{AUTO}{}", writer.nest(depth))
    }

    /// Two nests that may be fused, of loops that may be skewed, jammed and interchanged.
    fn hinted(choices: &mut Choices) -> String {
        let mut writer = Writer {
            choices,
            counters: Vec::new(),
            has_sum: false,
            is_hinted: true,
            has_named_outer: false,
        };
        let [first, second] =
            [(); 2].map(|()| writer.choices.pick(&[1, 2, 2])).map(|it| writer.nest(it));
        let around = "#pragma pragmata loop unroll(off)\nfor (long t = 0; t < 2; t++)";
        format!("{around} {{\n{first}#pragma pragmata loop fuse\n{second}}}\n")
    }

    fn pragma(&mut self, name: &str) -> String {
        let Some(outer) = self.counters.last().filter(|_| self.is_hinted) else {
            return String::new();
        };
        let skew = format!("skew({})", self.choices.usize(1..4));
        let clauses = match self.choices.usize(..5) {
            0 => "fuse".to_owned(),
            1 => format!("{skew} vectorize"),
            _ if std::mem::replace(&mut self.has_named_outer, true) => "fuse".to_owned(),
            2 => format!("{skew} order({name}, {outer})"),
            _ => format!("{skew} on({outer}) jam(3)"),
        };
        format!("#pragma pragmata loop {clauses}\n")
    }

    fn nest(&mut self, depth: usize) -> String {
        let (name, size) = (COUNTERS[self.counters.len()], self.choices.pick(&["n", "m"]));
        let outer = (!self.counters.is_empty()).then(|| self.choices.pick(&self.counters));
        let (from, to) = match (outer, self.choices.usize(..8)) {
            (Some(outer), 0 | 1) => ("0".to_owned(), outer.to_owned()),
            (Some(outer), 2) => ("0".to_owned(), format!("{outer} + 1")),
            (Some(outer), 3) => (format!("{outer} + {}", self.choices.usize(..2)), size.to_owned()),
            _ => ("0".to_owned(), size.to_owned()),
        };
        let head = match self.choices.usize(..8) {
            7 => format!("{to} - 1; {name} >= {from}; {name}--"),
            _ => format!("{from}; {name} < {to}; {name}++"),
        };
        let pragma = self.pragma(name);
        self.counters.push(name);
        let body = if depth == 1 { self.statements() } else { self.around_loops(depth - 1) };
        self.counters.pop();
        format!("{pragma}for (long {name} = {head}) {{\n{body}}}\n")
    }

    fn around_loops(&mut self, depth: usize) -> String {
        let had_sum = self.has_sum;
        let declares = !had_sum && self.choices.chance(3);
        self.has_sum |= declares;
        let mut body = if declares { "double sum = 0;\n".to_owned() } else { String::new() };
        body.extend(self.choices.chance(4).then(|| self.statement()));
        body += &self.nest(depth);
        if self.choices.chance(3) {
            let depth = self.choices.usize(1..depth + 1);
            body += &self.nest(depth);
        }
        body.extend(self.choices.chance(4).then(|| self.statement()));
        body.extend(declares.then(|| format!("{} = sum / 64;\n", self.output())));
        self.has_sum = had_sum;
        body
    }

    fn statements(&mut self) -> String {
        (0..self.choices.pick(&[1, 1, 2])).map(|_| self.statement()).collect()
    }

    /// None of them lets a number grow much.
    fn statement(&mut self) -> String {
        let (target, [one, other]) = (self.output(), [(); 2].map(|()| self.input()));
        match self.choices.usize(..6) {
            0..3 if self.has_sum => format!("sum += {one} * {other} / 64;\n"),
            0..4 => format!("{target} -= {one} * {other} * 0x1p-16;\n"),
            4 => format!("{target} = ({target} + {one}) / 3;\n"),
            _ => format!("{target} = {one} / 3 + {other} / 2;\n"),
        }
    }

    fn output(&mut self) -> String {
        let array = self.choices.pick(&["a", "a", "a", "x"]);
        self.element(array)
    }

    fn input(&mut self) -> String {
        let array = self.choices.pick(&["b", "c", "b", "y", "a", "x"]);
        self.element(array)
    }

    fn element(&mut self, array: &str) -> String {
        let first = self.choices.usize(..self.counters.len());
        let second = (first + self.choices.pick(&[1, 2, 1, 2, 1, 0])) % self.counters.len();
        let [row, column] = [first, second].map(|at| {
            format!(
                "{}{}",
                self.counters[at],
                self.choices.pick(&["", "", "", "", "", "", " + 1", " + 2"])
            )
        });
        if array >= "x" { format!("{array}[{row}]") } else { format!("{array}[{row}][{column}]") }
    }
}

fn file_of(regions: &[String]) -> String {
    c_file(include_str!("prelude.h"), regions)
}

fn without_pragmas(regions: &[String]) -> String {
    file_of(regions).replace(AUTO, "")
}

/// The arrays are `scale` times their usual size.
fn build(flags: &str, scale: u32) -> Build {
    let is_threaded = flags.contains("--auto");
    Build {
        name: "case.c",
        text: if is_threaded { without_pragmas } else { file_of },
        plain: format!("clang -O1 -ffp-contract=off -DSCALE={scale}"),
        ours: format!("pragmata-cc -ffp-contract=off -DSCALE={scale} {flags}"),
        is_threaded,
    }
}

pub fn schedules_keep_every_bit() {
    Generator { program: Writer::region, builds: FLAGS.map(|it| build(it, 2)).into() }
        .compare(6, &["order(", " jam(", "interleave(", "if it is large enough"]);
}

pub fn threads_keep_every_bit() {
    let builds = vec![build("--auto -O2 -march=native", 2), build("--auto -O0", 1)];
    Generator { program: Writer::region, builds }
        .compare(4, &["gangs share it", "takes a slice", "one team", "scheduled as if"]);
}

pub fn stencils_keep_every_bit() {
    let builds = ["-O2 -march=native", "--auto -O2", "-O1"].map(|it| build(it, 7)).into();
    Generator { program: stencils::region, builds }
        .compare(3, &["tiled in time", " fuse", " skew(", "one team"]);
}

pub fn triangles_keep_every_bit() {
    let builds = ["-O2 -march=native", "--auto -O1 -march=native", "-O1"].map(|it| build(it, 3));
    Generator { program: triangles::region, builds: builds.into() }
        .compare(3, &["apart from its diagonal", " pack(b)", " jam("]);
}

pub fn fusion_and_skewing_keep_every_bit() {
    Generator { program: Writer::hinted, builds: FLAGS.map(|it| build(it, 1)).into() }
        .compare(4, &["fused with", "may depend on", "jammed by", "reordered"]);
}
