//! The directives of a nest.

use super::nest::{Promise, Writer};

const HINTS: [&str; 14] = [
    "dir$ unroll 2",
    "dir$ vector always",
    "$pragmata loop vectorize",
    "$pragmata loop jam(2)",
    "$pragmata loop vectorize(width: 4), interleave(2)",
    "dir$ unroll_and_jam 3",
    "GCC$ unroll 3",
    "GCC$ vector",
    "$pragmata loop distribute vectorize",
    "$pragmata loop simd",
    "$pragmata loop split(4, o#, p#) on(p#) unroll(full)",
    "$pragmata loop split(8, o#, p#) on(p#) vectorize",
    "$omp simd safelen(1)",
    "dir$ novector",
];

/// For the outermost of at least two loops.
const SCHEDULES: [&str; 5] = [
    "$pragmata loop auto",
    "$omp interchange",
    "$omp tile sizes(4, 8)",
    "$pragmata loop jam(4)",
    "$pragmata loop auto reassociate",
];

impl Writer<'_> {
    /// The compute construct, without the clauses of a loop.
    pub fn construct(&mut self) -> &'static str {
        let name = match self.promise {
            Promise::Iterations => {
                self.choices.pick(&["parallel", "parallel", "kernels", "serial"])
            }
            _ => self.choices.pick(&["kernels", "kernels", "parallel"]),
        };
        self.is_parallel = name == "parallel";
        self.declares_all |= name == "serial";
        name
    }

    pub fn construct_clauses(&mut self, construct: &str) -> &'static str {
        let clauses = [
            "",
            "num_gangs(3)",
            "num_gangs(step + 1)",
            "vector_length(8)",
            "if(m > 3)",
            "firstprivate(step, places, b, bias)",
            "copy(a, x) copyin(b(:, 0:m)) async(1)",
        ];
        match self.choices.pick(&clauses) {
            clause if clause.starts_with("first") && construct == "kernels" => "",
            clause if clause.starts_with(['n', 'v']) && construct == "serial" => "",
            clause => clause,
        }
    }

    /// The clauses of the OpenACC loop at `level`, if it has a directive.
    pub fn loop_clauses(&mut self, level: usize, is_perfect: bool) -> Option<String> {
        if level > 0 && (self.is_collapsed || level > 1 || self.choices.chance(4)) {
            return None;
        }
        let mut clauses = match (level, self.promise) {
            (0, Promise::Iterations) => {
                let all = ["gang", "", "gang vector", "gang(static: 2)", "gang worker"];
                let levels = self.choices.pick(&all);
                self.has_lanes = levels.ends_with("vector");
                format!("{levels} independent")
            }
            (0, _) => self.choices.pick(&["auto", "auto gang"]).to_owned(),
            (_, _) if self.has_lanes => "seq".to_owned(),
            (_, Promise::Iterations) => {
                self.choices.pick(&["vector", "", "seq", "vector independent"]).to_owned()
            }
            _ => self.choices.pick(&["auto vector", "seq"]).to_owned(),
        };
        if level == 0 && is_perfect && self.choices.chance(2) {
            self.is_collapsed = true;
            let all = [" collapse(2)", " collapse(force: 2)", " tile(4, 8)", " tile(*, *)"];
            clauses += self.choices.pick(&all);
        }
        if self.promise == Promise::Iterations {
            clauses += " private(scratch1, word, work, mine)";
            clauses += if level == 0 { " private(scratch0)" } else { "" };
            if self.choices.chance(2) {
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
                    || !matches!(reduction, "+:r0" | "+:real8" | "max:most" | "ieor:total")
            }
        }
    }

    /// A hint for the loop at `level`, or nothing.
    pub fn hint(&mut self, level: usize, depth: usize) -> String {
        let text = match self.promise {
            Promise::Lanes if level + 1 == depth.min(2) => {
                let listed = self.reductions.iter().map(|it| format!(" reduction({it})"));
                let simd = format!("$omp simd{}", String::from_iter(listed));
                let is_in_memory =
                    |it: &&str| ["bins", "seen", "%"].iter().any(|part| it.contains(part));
                match self.reductions.iter().any(is_in_memory) || self.choices.chance(2) {
                    true => simd,
                    false => {
                        let promise = self.choices.pick(&["dir$ ivdep", "GCC$ ivdep"]);
                        format!("{promise}\n!{}", self.choices.pick(&HINTS[1..5]))
                    }
                }
            }
            _ if self.is_collapsed && level < 2 || self.choices.chance(3) => return String::new(),
            _ if self.has_openacc && !self.choices.chance(3) => return String::new(),
            _ if level == 0 && depth > 1 && self.choices.chance(2) => {
                self.choices.pick(&SCHEDULES).to_owned()
            }
            _ => self.choices.pick(&HINTS).replace('#', &level.to_string()),
        };
        format!("!{text}\n")
    }
}
