//! A program: one nest of loops in the many ways that C can write them.

use crate::choices::Choices;

/// What the directives claim, which the statements must then keep to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Promise {
    /// Arrays overlap, and iterations depend on one another.
    None,
    /// OpenACC's `independent`, for the two outer loops.
    Iterations,
    /// `omp simd` or `ivdep`, for the inner one of those.
    Lanes,
}

const REDUCTIONS: [&str; 8] =
    ["+:r0", "^:total", "+:real", "max:most", "min:least", "+:small", "&&:all", "+:bins[0:8]"];

const VARIABLES: &str = "\
int i0 = 0; unsigned i1 = 0; long i2 = 0;
unsigned t0 = 1, t1 = 2, scratch0[4] = {0}, scratch1[4] = {0};
U r0 = 3; double real = 4, least = 900; int most = 5, all = 1; unsigned char small = 6;
";

pub struct Writer<'a> {
    pub choices: &'a mut Choices,
    pub promise: Promise,
    pub has_openacc: bool,
    pub is_parallel: bool,
    pub is_collapsed: bool,
    pub has_lanes: bool,
    pub declares_all: bool,
    pub outputs: Vec<&'static str>,
    pub reductions: Vec<&'static str>,
    /// The counters of the enclosing loops, from 0 to 41.
    pub counters: Vec<String>,
    /// The temporaries that have a value.
    pub defined: Vec<String>,
}

impl Writer<'_> {
    pub fn program(choices: &mut Choices) -> String {
        let (promise, has_openacc) = match choices.usize(..8) {
            0..3 => (Promise::Iterations, true),
            3 | 4 => (Promise::None, true),
            5 | 6 => (Promise::None, false),
            _ => (Promise::Lanes, false),
        };
        let mut writer = Writer {
            declares_all: choices.bool(),
            choices,
            promise,
            has_openacc,
            is_parallel: false,
            is_collapsed: false,
            has_lanes: false,
            outputs: Vec::new(),
            reductions: Vec::new(),
            counters: Vec::new(),
            defined: Vec::new(),
        };
        writer.outputs = writer.distinct_outputs();
        writer.reductions = vec![writer.pick(&REDUCTIONS), writer.pick(&REDUCTIONS)];
        writer.reductions.dedup();
        writer.body()
    }

    fn body(&mut self) -> String {
        let depth = self.pick(&[2, 1, 2, 3]);
        let nest = match self.has_openacc.then(|| self.construct()) {
            Some(construct) => {
                let clauses = self.construct_clauses(&construct);
                let is_plain =
                    construct == "kernels" && self.promise == Promise::None && self.chance(2);
                let nest = self.nest(0, depth, !is_plain);
                match nest.strip_prefix("#pragma acc loop").filter(|_| self.choices.bool()) {
                    Some(rest) => format!("#pragma acc {construct} loop {clauses}{rest}"),
                    None => format!("#pragma acc {construct} {clauses}\n{{\n{nest}}}\n"),
                }
            }
            None => self.nest(0, depth, false),
        };
        let guard = if self.promise == Promise::None { "" } else { "if (overlap) return 0;\n" };
        let mut results =
            "r0 + (U)real * 7 + (U)least * 11 + most * 13 + all * 17 + small".to_owned();
        // What is private has no value to compare.
        if !self.has_openacc {
            results += " + i0 * 19 + i1 * 23 + i2 * 29 + gi";
        }
        if self.promise == Promise::None && !self.is_parallel {
            results += " + t0 * 31 + t1 * 37 + gt + scratch0[1] + scratch1[2]";
        }
        format!("{guard}{VARIABLES}{nest}return {results};\n")
    }

    /// The head of a loop, and its counter.
    fn head(&mut self, level: usize, is_rectangular: bool) -> (String, String) {
        let ty =
            self.pick(&["int", "int", "long", "unsigned", "size_t", "short", "unsigned char", ""]);
        let name = match ty {
            "" if level == 0
                && self.promise == Promise::None
                && !self.has_openacc
                && self.chance(2) =>
            {
                "gi".to_owned()
            }
            "" => format!("i{level}"),
            _ => ["i", "j", "k"][level].to_owned(),
        };
        let is_signed = matches!(ty, "int" | "long" | "short");
        let bound = match level {
            0 => self.pick(&["m", "h->m", "gm", "(size_t)m", "32"]),
            1 => self.pick(&["n", "h->n", "gn", "(unsigned)n", "16"]),
            _ => self.pick(&["3", "step", "n / 4"]),
        };
        let start = match self.counters.last().cloned() {
            Some(outer) if !is_rectangular && self.chance(4) => outer,
            _ => self.pick(&["0", "0", "1"]).to_owned(),
        };
        let head = match self.choices.usize(..10) {
            0..4 => format!("{start}; {name} < {bound}; {name}++"),
            4 => format!("{start}; {name} <= {bound}; ++{name}"),
            5 => format!("0; {name} != {bound}; {name}++"),
            6 => format!("{start}; {bound} > {name}; {name} += {}", self.pick(&["2", "3", "step"])),
            7 if is_signed => format!(
                "(int){bound} - 1; {name} >= (int){start}; {name} -= {}",
                self.pick(&["1", "2"])
            ),
            7 | 8 => format!("{bound}; {name} > {start}; {name}--"),
            // Clang's OpenACC takes no such increment of a narrow type.
            _ if matches!(ty, "short" | "unsigned char") => {
                format!("0; {name} < {bound}; {name} += 1")
            }
            _ => format!("{start}; {name} < {bound}; {name} = {name} + 1"),
        };
        (format!("for ({ty} {name} = {head})"), name)
    }

    fn nest(&mut self, level: usize, depth: usize, has_directives: bool) -> String {
        let is_innermost = level + 1 == depth;
        let is_perfect = !is_innermost && !self.chance(3);
        let clauses = has_directives.then(|| self.loop_clauses(level, is_perfect)).flatten();
        let directive = clauses.map(|it| format!("#pragma acc loop {it}\n")).unwrap_or_default();
        let hint = self.hint(level, depth);
        let (head, counter) = self.head(level, self.is_collapsed && level == 1);
        self.counters.push(counter);
        let (defined, mut body) = (self.defined.len(), Vec::new());
        if !is_perfect {
            body.extend((0..self.choices.usize(1..4)).map(|_| self.statement(2) + "\n"));
        }
        if !is_innermost {
            body.push(self.nest(level + 1, depth, has_directives));
            body.extend((!is_perfect && self.chance(2)).then(|| self.statement(1) + "\n"));
        }
        if hint.contains("pack(b)") {
            body.push("(void)b[0];\n".to_owned());
        }
        self.defined.truncate(defined);
        self.counters.pop();
        format!("{directive}{hint}{head} {{\n{}}}\n", body.concat())
    }
}
