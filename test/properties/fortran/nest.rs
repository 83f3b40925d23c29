//! A program: one nest of loops in the many ways that Fortran can write them, or else array statements.

use crate::choices::Choices;

/// What the directives claim, which the statements must then keep to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Promise {
    /// Pointers overlap, and iterations depend on one another.
    None,
    /// OpenACC's `independent`, for the two outer loops.
    Iterations,
    /// The same of a DO CONCURRENT, whose procedures must be pure.
    Concurrent,
    /// `omp simd` or `ivdep`, for the inner one of those.
    Lanes,
}

/// A DO CONCURRENT can have those up to `+:bins`.
const REDUCTIONS: [&str; 12] = [
    "+:r0",
    "ieor:total",
    "+:real8",
    "max:most",
    "min:least",
    ".and.:every",
    "+:wave",
    "+:bins",
    "+:bins(0:3)",
    ".or.:seen",
    "+:h%sum",
    "*:turn",
];

const VARIABLES: &str = "\
integer :: i, j, e, t0, t1, scratch0(0:3), scratch1(0:3), most, cursor, legacy(0:last, 0:last), mine
integer(8) :: il, jl, r0
integer(2) :: k
integer, external :: far
integer, allocatable :: work(:)
common /old/ cursor, legacy
real(8) :: real8, least
complex(8) :: wave, turn
character(4) :: word
logical :: every
i = 0; j = 0; k = 0; il = 0; jl = 0; t0 = 1; t1 = 2; scratch0 = 0; scratch1 = 0; work = [0, 0, 0, 0]
r0 = 3; real8 = 4; least = 900; most = 5; every = .true.; wave = 6; turn = 1; word = 'word'; result = 0
";

pub struct Writer<'a> {
    pub choices: &'a mut Choices,
    pub promise: Promise,
    pub has_openacc: bool,
    pub is_parallel: bool,
    pub is_collapsed: bool,
    pub has_lanes: bool,
    pub declares_all: bool,
    pub reductions: Vec<&'static str>,
    /// The counters of the enclosing loops, from 0 to 41.
    pub counters: Vec<&'static str>,
    /// The temporaries that have a value.
    pub defined: Vec<String>,
    /// The label at the end of the innermost loop, if it has one.
    pub end_label: Option<usize>,
    labels: usize,
}

impl Writer<'_> {
    pub fn program(choices: &mut Choices) -> String {
        let kind = choices.usize(..12);
        let (promise, has_openacc) = match kind {
            0..4 => (Promise::Iterations, true),
            4 | 5 | 10 | 11 => (Promise::None, true),
            6 | 7 => (Promise::None, false),
            8 => (Promise::Lanes, false),
            _ => (Promise::Concurrent, true),
        };
        let known = &REDUCTIONS[..if promise == Promise::Concurrent { 8 } else { 12 }];
        let mut reductions = vec![choices.pick(known), choices.pick(known)];
        reductions
            .dedup_by(|one, other| one == other || one.contains("bins") && other.contains("bins"));
        let mut writer = Writer {
            declares_all: choices.bool(),
            choices,
            promise,
            has_openacc,
            is_parallel: false,
            is_collapsed: false,
            has_lanes: false,
            reductions,
            counters: Vec::new(),
            defined: Vec::new(),
            end_label: None,
            labels: 0,
        };
        let code = match promise {
            _ if kind >= 10 => writer.array_construct(),
            Promise::Concurrent => writer.concurrent(),
            _ => writer.construct_or_nest(),
        };
        writer.enclose(&code)
    }

    fn enclose(&self, code: &str) -> String {
        let guard = if self.promise == Promise::None { "" } else { "if (overlap) return\n" };
        let mut results = "r0 + int(real8, 8)*7 + int(least)*11 + most*13 + merge(17, 0, every) + \
            int(real(wave) + 3*aimag(wave) + 5*real(turn) + 9*aimag(turn), 8)"
            .to_owned();
        // What is private has no value to compare.
        if !self.has_openacc {
            results += " + i*19 + j*23 + k*29 + il*41 + jl*43";
        }
        if self.promise == Promise::None && !self.is_parallel {
            results +=
                " + t0*31 + t1*37 + gt + cursor + scratch0(1) + scratch1(2) + ichar(word(1:1))";
        }
        format!(
            "{VARIABLES}{guard}associate (alias => h%field)\n{code}end associate\nresult = {results}\n"
        )
    }

    fn construct_or_nest(&mut self) -> String {
        let depth = self.choices.pick(&[2, 1, 2, 3]);
        if !self.has_openacc {
            return self.nest(0, depth, false);
        }
        let construct = self.construct();
        let clauses = self.construct_clauses(construct);
        let is_plain =
            construct == "kernels" && self.promise == Promise::None && self.choices.chance(2);
        let nest = self.nest(0, depth, !is_plain);
        match nest.strip_prefix("!$acc loop").filter(|_| self.choices.bool()) {
            Some(rest) => format!("!$acc {construct} loop {clauses}{rest}"),
            None => format!("!$acc {construct} {clauses}\n{nest}!$acc end {construct}\n"),
        }
    }

    fn bound(&mut self, level: usize) -> &'static str {
        match level {
            0 => self.choices.pick(&["m", "h%m", "gm", "int(m, 8)", "32"]),
            1 => self.choices.pick(&["n", "h%n", "gn", "min(n, size(a, 1))", "16"]),
            _ => self.choices.pick(&["3", "step", "n/4"]),
        }
    }

    /// The control of a loop, and its counter.
    fn control(&mut self, level: usize, is_rectangular: bool) -> (String, &'static str) {
        let names: [&[_]; 3] = [&["j", "j", "jl"], &["i", "i", "il"], &["k"]];
        let (name, bound) = (self.choices.pick(names[level]), self.bound(level));
        let start = match self.counters.last() {
            Some(outer) if !is_rectangular && self.choices.chance(4) => outer,
            _ => self.choices.pick(&["1", "1", "0"]),
        };
        let range = match self.choices.usize(..8) {
            0..5 => format!("{start}, {bound}"),
            5 => format!("{start}, {bound}, {}", self.choices.pick(&["2", "3", "step"])),
            _ => format!("{bound}, {start}, {}", self.choices.pick(&["-1", "-2", "-step"])),
        };
        (format!("{name} = {range}"), name)
    }

    fn statements(&mut self) -> String {
        (0..self.choices.usize(1..4)).map(|_| self.statement(2) + "\n").collect()
    }

    fn nest(&mut self, level: usize, depth: usize, has_directives: bool) -> String {
        let is_innermost = level + 1 == depth;
        let is_perfect = !is_innermost && !self.choices.chance(3);
        let clauses = has_directives.then(|| self.loop_clauses(level, is_perfect)).flatten();
        let directive = clauses.map(|it| format!("!$acc loop {it}\n")).unwrap_or_default();
        let hint = self.hint(level, depth);
        let (control, counter) = self.control(level, self.is_collapsed && level == 1);
        self.labels += 10;
        let label = self.choices.chance(4).then_some(self.labels);
        self.counters.push(counter);
        let (defined, mut body) = (self.defined.len(), String::new());
        if !is_perfect {
            self.end_label = label;
            body += &self.statements();
        }
        if !is_innermost {
            body += &self.nest(level + 1, depth, has_directives);
            self.end_label = label;
            if !is_perfect && self.choices.chance(2) {
                body += &(self.statement(1) + "\n");
            }
        }
        self.defined.truncate(defined);
        self.counters.pop();
        match label {
            Some(label) => {
                format!("{directive}{hint}do {label} {control}\n{body}{label} continue\n")
            }
            None => format!("{directive}{hint}do {control}\n{body}end do\n"),
        }
    }

    fn concurrent(&mut self) -> String {
        let mut header = format!("j = 1:{}", self.bound(0));
        self.counters.push("j");
        if self.choices.bool() {
            header +=
                &format!(", i = 0:{}{}", self.bound(1), self.choices.pick(&["", ":2", ":step"]));
            self.counters.push("i");
        }
        if self.choices.chance(3) {
            header += self.choices.pick(&[", b(j, 2) > 40", ", mod(j, 3) /= 1"]);
        }
        let reductions =
            String::from_iter(self.reductions.iter().map(|it| format!(" reduce({it})")));
        let locals = self.choices.pick(&["local(t0, t1, e,", "local_init(t0, t1) local(e,"]);
        let body = self.statements();
        let all = format!(
            "do concurrent ({header}) {locals} scratch0, scratch1, word){reductions}\n{body}end do\n"
        );
        match self.choices.pick(&[
            "kernels",
            "parallel",
            "parallel loop",
            "kernels loop",
            "serial",
            "",
        ]) {
            "" => all,
            combined if combined.ends_with("loop") => format!("!$acc {combined}\n{all}"),
            name => format!("!$acc {name}\n{all}!$acc end {name}\n"),
        }
    }
}
