//! Accesses, values and statements. Arithmetic is unsigned, so none is undefined.

use super::nest::{Promise, Writer};

/// Each way to name an element, with `@` for a flat subscript, and `I` and `J` for a row and a column.
const OUTPUTS: [&str; 11] = [
    "a[@]",
    "x[@]",
    "grid[I][J]",
    "bytes[@]",
    "wides[@]",
    "records[@].y",
    "records[@].x",
    "(*(a + @))",
    "h->p[@]",
    "rows[I][J]",
    "((double (*)[SIDE])x)[I][J]",
];
const INPUTS: [&str; 7] =
    ["b[@]", "y[@]", "fixed[I][J]", "shorts[@]", "records[@].z", "records[@].tag", "h->q[@]"];

impl Writer<'_> {
    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        self.choices.pick(options)
    }

    pub fn chance(&mut self, one_in: usize) -> bool {
        self.choices.chance(one_in)
    }

    /// The outputs of a program in which no two may overlap.
    pub fn distinct_outputs(&mut self) -> Vec<&'static str> {
        let words = self.pick(&["a[@]", "h->p[@]", "rows[I][J]", "(*(a + @))"]);
        let reals = self.pick(&["x[@]", "((double (*)[SIDE])x)[I][J]"]);
        [&[words, reals], &OUTPUTS[2..7]].concat()
    }

    fn subscript(&mut self) -> String {
        let counter = self.counters[self.choices.usize(..self.counters.len())].clone();
        match self.choices.usize(..12) {
            0..6 => counter,
            6..9 => format!("{counter} + {}", self.choices.i64(1..4)),
            9 => format!("41 - {counter}"),
            10 => format!("places[{counter}] + 3"),
            _ => self.choices.i64(0..3).to_string(),
        }
    }

    fn element(&mut self, form: &str, [row, column]: [String; 2]) -> String {
        let flat = match self.choices.usize(..4) {
            0 | 1 => format!("({row}) * w + {column}"),
            2 => format!("{column} + w * ({row})"),
            _ => format!("({row} + 1) * w + {column} - w"),
        };
        let form = form.replace("SIDE", "side").replace('I', &row).replace('J', &column);
        form.replace("side", "SIDE").replace('@', &flat)
    }

    fn any_element(&mut self, forms: &[&str]) -> String {
        let (form, subscripts) = (self.pick(forms), [self.subscript(), self.subscript()]);
        self.element(form, subscripts)
    }

    /// An element that the iteration may write.
    fn output(&mut self) -> String {
        let is_free = self.promise == Promise::None && self.chance(3);
        if is_free {
            return self.any_element(&OUTPUTS);
        }
        let (form, column) = (self.pick(&self.outputs.clone()), self.counters.get(1));
        self.element(
            form,
            [self.counters[0].clone(), column.map_or("43".to_owned(), String::clone)],
        )
    }

    pub fn value(&mut self, depth: usize) -> String {
        let kind = self.choices.usize(..if depth == 0 { 6 } else { 15 });
        match kind {
            0 | 1 => format!("(U)(long){}", self.any_element(&INPUTS)),
            2 => format!("(U){}", self.output()),
            3 | 4 if !self.defined.is_empty() => {
                format!("(U){}", self.defined[self.choices.usize(..self.defined.len())])
            }
            3..6 => format!("(U)({})", self.subscript()),
            6 | 7 => format!("({} + {})", self.value(depth - 1), self.value(depth - 1)),
            8 => format!("({} * {})", self.value(depth - 1), self.value(depth - 1)),
            9 => format!(
                "(U)((unsigned){} - (unsigned){})",
                self.value(depth - 1),
                self.value(depth - 1)
            ),
            10 => format!("({} & 2 ? {} : 7)", self.value(depth - 1), self.value(depth - 1)),
            11 => format!("({} / ({} % 5 + 1))", self.value(depth - 1), self.value(depth - 1)),
            12 => format!("mix({}, {})", self.value(depth - 1), self.value(depth - 1)),
            13 => format!(
                "(U)(long)((double)({} % 9) * 3.0 + (double)({} % 7))",
                self.value(depth - 1),
                self.value(depth - 1)
            ),
            _ => format!("far({})", self.value(depth - 1)),
        }
    }

    pub fn condition(&mut self) -> String {
        match self.choices.usize(..4) {
            0 => format!("{} % 3 == 0", self.value(0)),
            1 => format!("{} > {}", self.subscript(), self.subscript()),
            2 => format!("{} & 1 && {} & 2", self.value(0), self.value(0)),
            _ => format!("{} % 5 == 1 || {} < 4", self.value(1), self.subscript()),
        }
    }

    pub fn statement(&mut self, depth: usize) -> String {
        let (value, defined) = (self.value(2), self.defined.len());
        let text = match self.choices.usize(..if depth == 0 { 9 } else { 16 }) {
            0..3 => return format!("{} = {value} % 251;", self.output()),
            3 => return format!("{} += {value} % 4;", self.output()),
            4 | 5 => return self.reduction(&value),
            6 => return self.temporary(&value),
            7 if self.has_openacc => return self.atomic(&value),
            7 | 8 if self.promise == Promise::None => {
                let name = self.pick(&["t0", "gt", "t1"]);
                self.defined.push(name.to_owned());
                return format!("{name} = {name} / 2 + {value};");
            }
            7..11 => format!(
                "if ({}) {{\n{}\n}}",
                self.condition(),
                self.statement(depth - depth.min(1))
            ),
            11 => {
                let (condition, yes) = (self.condition(), self.statement(0));
                self.defined.truncate(defined);
                format!("if ({condition}) {{\n{yes}\n}} else {{\n{}\n}}", self.statement(0))
            }
            12 => {
                let first = self.statement(0);
                self.defined.truncate(defined);
                let second = self.statement(0);
                format!(
                    "switch ({value} % 4) {{\ncase 0: {{\n{first}\n}}\ncase 2: {{\n{second}\n}} break;\n}}"
                )
            }
            13 => {
                let (limit, output) = (self.value(0), self.output());
                format!(
                    "{{ U v = {value} % 64; int c = 0;\nwhile (v > 1) {{ v = v & 1 ? v + 3 : v / 2; \
                     if (++c > (int)({limit} % 9)) break; }}\n{output} = c; }}"
                )
            }
            14 => self.private_array(&value),
            _ => {
                let exit = self.pick(&["continue", "break", "return r0"]);
                let exit = if self.has_openacc || self.promise != Promise::None {
                    "continue"
                } else {
                    exit
                };
                format!("if ({value} % 23 == 0) {exit};")
            }
        };
        self.defined.truncate(defined);
        text
    }

    /// Each level of the nest has its own, so that no loop hands a value to the next iteration.
    fn temporary(&mut self, value: &str) -> String {
        let name = format!("t{}", self.counters.len().min(2) - 1);
        if self.counters.len() > 2 || self.promise != Promise::None && self.defined.contains(&name)
        {
            return format!("{} = {value} % 100;", self.output());
        }
        self.defined.push(name.clone());
        match self.choices.usize(..5) {
            0 => format!("split({value}, &{name});"),
            1 if self.promise != Promise::Lanes => format!("put({value}, &{name});"),
            _ => format!("{name} = {value};"),
        }
    }

    fn private_array(&mut self, value: &str) -> String {
        let is_listed =
            self.counters.len() <= 2 && self.promise != Promise::Lanes && self.chance(2);
        let (name, declaration) = match is_listed {
            true => (format!("scratch{}", self.counters.len() - 1), ""),
            false => (
                "own".to_owned(),
                self.pick(&[
                    "unsigned own[4];",
                    "unsigned own[5] = {0};",
                    "unsigned own[step + 3];",
                ]),
            ),
        };
        format!(
            "{{ {declaration} for (int e = 0; e < 4; e++) {name}[e] = {value} + e;\n{} = {name}[{} % 4] % 251; }}",
            self.output(),
            self.value(0)
        )
    }

    fn reduction(&mut self, value: &str) -> String {
        match self.pick(&self.reductions.clone()) {
            "+:r0" => format!("r0 {} {value};", self.pick(&["+=", "= r0 +", "-="])),
            "^:total" => format!("total ^= {value};"),
            "+:real" => format!("real += (double)({value} % 50) * 2.0;"),
            "max:most" => format!("{{ int v = {value} % 9999; if (v > most) most = v; }}"),
            "min:least" => {
                format!("{{ double v = {value} % 999; least = v < least ? v : least; }}")
            }
            "+:small" => format!("small += {value};"),
            "&&:all" => format!("all = all && {value} % 700 != 0;"),
            _ => format!("bins[{value} % 8] += {};", self.value(0)),
        }
    }

    fn atomic(&mut self, value: &str) -> String {
        let (kind, update) = match self.choices.usize(..5) {
            0 => ("update", format!("counts[{value} % 4]++;")),
            1 => ("", format!("mass += (double)({value} % 5);")),
            2 => ("", format!("counts[5] = counts[5] * ((unsigned){value} | 1);")),
            3 => ("update", format!("counts[6] ^= {value};")),
            _ => ("capture", "seen = counts[7]++;".to_owned()),
        };
        format!("{{ unsigned seen;\n#pragma acc atomic {kind}\n{update} }}")
    }
}
