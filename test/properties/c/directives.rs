//! The directives of a nest.

use super::nest::{Promise, Writer};

const HINTS: [&str; 16] = [
    "unroll 2",
    "clang loop vectorize(enable)",
    "pragmata loop vectorize",
    "pragmata loop jam(2)",
    "pragmata loop vectorize(width: 4), interleave(2)",
    "unroll_and_jam(3)",
    "GCC unroll 3",
    "clang loop distribute(enable)",
    "pragmata loop distribute vectorize",
    "pragmata loop simd",
    "clang loop vectorize_width(8) vectorize_predicate(enable)",
    "omp unroll partial(4)",
    "pragmata loop split(4, o#, p#) on(p#) unroll(full)",
    "pragmata loop split(8, o#, p#) on(p#) vectorize",
    "omp simd safelen(1)",
    "GCC novector",
];

/// For the outermost of at least two loops.
const SCHEDULES: [&str; 6] = [
    "pragmata loop auto",
    "omp interchange",
    "omp tile sizes(4, 8)",
    "pragmata loop pack(b)",
    "pragmata loop jam(4)",
    "pragmata loop auto reassociate",
];

impl Writer<'_> {
    /// The compute construct, without the clauses of a loop.
    pub fn construct(&mut self) -> String {
        let name = match self.promise {
            Promise::Iterations => self.pick(&["parallel", "parallel", "kernels", "serial"]),
            _ => self.pick(&["kernels", "kernels", "parallel"]),
        };
        self.is_parallel = name == "parallel";
        self.declares_all |= name == "serial";
        name.to_owned()
    }

    pub fn construct_clauses(&mut self, construct: &str) -> &'static str {
        let clauses = [
            "",
            "num_gangs(3)",
            "num_gangs(step + 1)",
            "vector_length(8)",
            "if(m > 3)",
            "firstprivate(step, places[step : m], shorts)",
        ];
        match self.pick(&clauses) {
            clause if clause.starts_with("first") && construct == "kernels" => "",
            clause if clause.starts_with(['n', 'v']) && construct == "serial" => "",
            clause => clause,
        }
    }

    /// The clauses of the OpenACC loop at `level`, if it has a directive.
    pub fn loop_clauses(&mut self, level: usize, is_perfect: bool) -> Option<String> {
        if level > 0 && (self.is_collapsed || level > 1 || self.chance(4)) {
            return None;
        }
        let mut clauses = match (level, self.promise) {
            (0, Promise::Iterations) => {
                let levels =
                    self.pick(&["gang", "", "gang vector", "gang(static: 2)", "gang worker"]);
                self.has_lanes = levels.ends_with("vector");
                format!("{levels} independent")
            }
            (0, _) => self.pick(&["auto", "auto gang"]).to_owned(),
            (_, _) if self.has_lanes => "seq".to_owned(),
            (_, Promise::Iterations) => {
                self.pick(&["vector", "", "seq", "vector independent"]).to_owned()
            }
            _ => self.pick(&["auto vector", "seq"]).to_owned(),
        };
        if level == 0 && is_perfect && self.chance(2) {
            self.is_collapsed = true;
            clauses += self.pick(&[" collapse(2)", " tile(4, 8)", " tile(*, *)"]);
        }
        if self.promise == Promise::Iterations {
            clauses += &format!(" private(scratch1{})", if level == 0 { ", scratch0" } else { "" });
            if self.chance(2) {
                clauses += &format!(" private(t{level})");
            }
        }
        for reduction in self.reductions.iter().filter(|it| self.declares(it)) {
            clauses += &format!(" reduction({reduction})");
        }
        Some(clauses)
    }

    /// Whether `reduction` has a clause. Some are inferred, and a proof needs none.
    fn declares(&self, reduction: &str) -> bool {
        match self.promise {
            Promise::None => self.is_parallel,
            _ => {
                self.declares_all
                    || !matches!(reduction, "+:r0" | "+:real" | "max:most" | "^:total")
            }
        }
    }

    /// A loop pragma for the loop at `level`, or nothing.
    pub fn hint(&mut self, level: usize, depth: usize) -> String {
        let promise = self.promise;
        let text = match promise {
            Promise::Lanes if level + 1 == depth.min(2) => {
                let listed = self.reductions.iter().map(|it| format!(" reduction({it})"));
                let simd = format!("omp simd{}", String::from_iter(listed));
                let is_simd =
                    self.reductions.iter().any(|it| it.contains("bins")) || self.chance(2);
                if is_simd {
                    simd
                } else {
                    format!("GCC ivdep\n#pragma {}", self.pick(&HINTS[1..5]))
                }
            }
            _ if self.is_collapsed && level < 2 || self.chance(3) => return String::new(),
            _ if self.has_openacc && !self.chance(3) => return String::new(),
            _ if level == 0 && depth > 1 && self.chance(2) => self.pick(&SCHEDULES).to_owned(),
            _ => self
                .pick(&HINTS)
                .replace("o#", &format!("o{level}"))
                .replace("p#", &format!("p{level}")),
        };
        format!("#pragma {text}\n")
    }
}
