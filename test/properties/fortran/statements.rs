//! The statements of a loop's body.

use super::nest::{Promise, Writer};

impl Writer<'_> {
    pub fn statement(&mut self, depth: usize) -> String {
        let (value, defined) = (self.value(2), self.defined.len());
        let is_concurrent = self.promise == Promise::Concurrent;
        let text = match self.choices.usize(..if depth == 0 { 9 } else { 19 }) {
            0..3 => return format!("{} = mod({value}, 101)", self.output()),
            3 => return format!("{0} = iand(int({0}) + {value}, 63)", self.output()),
            4 | 5 => return self.reduction(&value),
            6 => return self.temporary(&value),
            7 if self.has_openacc && !is_concurrent => return self.atomic(&value),
            7 | 8 if self.promise == Promise::None => {
                let name = self.choices.pick(&["t0", "gt", "t1", "cursor"]);
                self.defined.push(name.to_owned());
                return format!("{name} = mod({name}/2 + {value}, 999)");
            }
            7..11 => {
                let condition = self.condition();
                format!("if ({condition}) then\n{}\nend if", self.statement(depth - depth.min(1)))
            }
            11 => {
                let (condition, [yes, no]) = (self.condition(), self.alternatives());
                format!("if ({condition}) then\n{yes}\nelse\n{no}\nend if")
            }
            12 => {
                let [first, second] = self.alternatives();
                format!(
                    "select case (mod({value}, 5))\ncase (0)\n{first}\ncase (2:3)\n{second}\nend select"
                )
            }
            13 => format!(
                "block\ninteger :: v, c\nv = mod({value}, 64); c = 0\ndo while (v > 1)\n\
                 v = merge(v + 3, v/2, btest(v, 0)); c = c + 1\nif (c > mod({}, 9)) exit\nend do\n\
                 {} = c\nend block",
                self.value(0),
                self.output()
            ),
            14 => self.private_array(&value),
            15 => format!(
                "associate (cell => {}, amount => {value})\ncell = mod(int(cell) + amount, 97)\nend associate",
                self.output()
            ),
            16 => format!("if (present(extra)) extra({}) = {value} + bias", self.own_subscripts()),
            17 if self.has_copies() => format!(
                "word = repeat(achar(65 + mod({value}, 26)), 2) // 'ab'\n{} = index(word, 'a') + \
                 iachar(word(2:2))",
                self.output()
            ),
            _ => format!("if (mod({value}, 23) == 0) {}", self.jump()),
        };
        self.defined.truncate(defined);
        text
    }

    fn alternatives(&mut self) -> [String; 2] {
        let defined = self.defined.len();
        [(); 2].map(|()| {
            self.defined.truncate(defined);
            self.statement(0)
        })
    }

    fn jump(&mut self) -> String {
        let may_leave = !self.has_openacc && self.promise == Promise::None;
        match (self.choices.usize(..4), self.end_label) {
            (0 | 1, Some(label)) => format!("goto {label}"),
            (2, _) if may_leave => "exit".to_owned(),
            (3, _) if may_leave => "return".to_owned(),
            _ => "cycle".to_owned(),
        }
    }

    /// Whether the arrays and strings that the directives list may be used here.
    fn has_copies(&self) -> bool {
        self.counters.len() <= 2 && self.promise != Promise::Lanes
    }

    /// Each level of the nest has its own, so that no loop hands a value to the next iteration.
    fn temporary(&mut self, value: &str) -> String {
        let name = format!("t{}", self.counters.len().min(2) - 1);
        if self.counters.len() > 2 || self.promise != Promise::None && self.defined.contains(&name)
        {
            return format!("{} = mod({value}, 100)", self.output());
        }
        self.defined.push(name.clone());
        match (self.choices.usize(..6), self.promise) {
            (0, _) => format!("call put(mod({value}, 999), {name})"),
            (1, _) => format!("call put(mod({value}, 999), {name}, bias)"),
            (2, Promise::None | Promise::Iterations) => {
                format!("call split(mod({value}, 999), {name})")
            }
            _ => format!("{name} = mod({value}, 999)"),
        }
    }

    fn private_array(&mut self, value: &str) -> String {
        let listed = format!("scratch{}", self.counters.len() - 1);
        let (name, declaration, first) = match self.choices.usize(..5) {
            0 | 1 if self.has_copies() => (&listed[..], "", 0),
            2 if self.has_copies() && self.promise != Promise::Concurrent => ("work", "", 1),
            3 => ("own", "integer :: own(step + 3)\n", 1),
            _ => ("own", "integer :: own(0:3)\n", 0),
        };
        let fill = match self.choices.bool() {
            true => format!("{name}({first}:{first} + 3) = {value} + [0, 1, 2, 3]"),
            false => format!("do f = {first}, {first} + 3\n{name}(f) = {value} + f\nend do"),
        };
        format!(
            "block\ninteger :: f\n{declaration}{fill}\n{} = mod({name}({first} + mod({}, 4)), 101)\nend block",
            self.output(),
            self.value(0)
        )
    }

    fn reduction(&mut self, value: &str) -> String {
        match self.choices.pick(&self.reductions) {
            "+:r0" => format!("r0 = r0 {} {value}", self.choices.pick(&["+", "-"])),
            "ieor:total" => format!("total = ieor(total, {value})"),
            "+:real8" => format!("real8 = real8 + mod({value}, 50)*2d0"),
            "max:most" if self.choices.bool() => format!("most = max(most, {value})"),
            "max:most" => format!("if ({value} > most) most = {value}"),
            "min:least" => format!("least = min(dble({value}), least)"),
            ".and.:every" => format!("every = every .and. mod({value}, 300) /= 7"),
            "+:wave" => format!("wave = wave + cmplx({value}, 1, 8)"),
            "*:turn" => format!("if (btest({value}, 0)) turn = turn*(0d0, 1d0)"),
            "+:h%sum" => format!("h%sum = h%sum + mod({value}, 9)"),
            ".or.:seen" => {
                format!("seen({0}) = seen({0}) .or. {value} > 200", self.bin())
            }
            _ => format!("bins({0}) = bins({0}) + mod({value}, 9)", self.bin()),
        }
    }

    fn bin(&mut self) -> String {
        format!("mod({}, 4)", self.value(0))
    }

    fn atomic(&mut self, value: &str) -> String {
        match self.choices.usize(..4) {
            0 => format!("!$acc atomic update\ncounts({0}) = counts({0}) + 1", self.bin()),
            1 => format!("!$acc atomic\nmass = mass + mod({value}, 5)"),
            2 => format!("!$acc atomic update\ncounts(6) = ieor(counts(6), {value})"),
            _ => "!$acc atomic capture\nmine = counts(7)\ncounts(7) = counts(7) + 1\n!$acc end atomic"
                .to_owned(),
        }
    }
}
