//! Array statements under `kernels`, whose two sides may overlap in any way.

use super::expressions::{INPUTS, OUTPUTS};
use super::nest::Writer;

/// For each axis, ranges of one extent.
const RANGES: [[&str; 5]; 2] = [
    ["1:m", "1:m", "2:m + 1", "0:m - 1", "m:1:-1"],
    ["1:n", "1:n", "3:n + 2", "n:1:-1", "places(1:n)"],
];

impl Writer<'_> {
    pub fn array_construct(&mut self) -> String {
        let count = self.choices.usize(1..4);
        let mut body = String::from_iter((0..count).map(|_| self.array_statement() + "\n"));
        if self.choices.chance(4) {
            body = format!("do k = 1, 2\n{body}end do\n");
        }
        format!("!$acc kernels {}\n{body}!$acc end kernels\n", self.construct_clauses("kernels"))
    }

    /// Few arrays are written, so that the same ones meet.
    fn section(&mut self, forms: &[&str]) -> String {
        let ranges = RANGES.map(|all| self.choices.pick(&all));
        let among = self.choices.pick(&[2, 5, forms.len()]);
        self.choices.pick(&forms[..among]).replace('@', &ranges.join(", "))
    }

    fn array_value(&mut self, depth: usize) -> String {
        let kind = self.choices.usize(..if depth == 0 { 3 } else { 9 });
        let mut pair = || (self.array_value(depth - 1), self.array_value(depth - 1));
        let (one, other) = if kind < 3 { Default::default() } else { pair() };
        match kind {
            0 => format!("int({})", self.section(&INPUTS)),
            1 | 2 => format!("iand(int({}), 255)", self.section(&OUTPUTS)),
            3 => format!("({one} + {other})"),
            4 => format!("mix({one}, {other})"),
            5 => format!("merge({one}, t0, {other} > 50)"),
            6 => format!(
                "({one} + {})",
                self.choices.pick(&["a(1, 1)", "int(x(2, 1))", "p(2, 2)", "t1"])
            ),
            7 => format!("cshift({one}, 1, {})", self.choices.usize(1..3)),
            _ => format!("({one} + mod(sum({other}), 9))"),
        }
    }

    fn assignment(&mut self) -> String {
        format!("{} = mod({}, 101)", self.section(&OUTPUTS), self.array_value(2))
    }

    fn mask(&mut self) -> String {
        format!("mod({}, 3) /= 0", self.array_value(1))
    }

    fn array_statement(&mut self) -> String {
        match self.choices.usize(..11) {
            0..3 => self.assignment(),
            3 => format!("where ({}) {}", self.mask(), self.assignment()),
            4 => format!(
                "where ({})\n{}\n{}\nelsewhere ({})\n{}\nelsewhere\n{}\nend where",
                self.mask(),
                self.assignment(),
                self.assignment(),
                self.mask(),
                self.assignment(),
                self.assignment()
            ),
            5 => format!("spare = {}", self.array_value(1)),
            6 => {
                let whole =
                    ["heap", "grid", "a", "p", "legacy", "records%x", "q", "b", "transpose(grid)"];
                let [one, other] = [(); 2].map(|()| self.choices.pick(&whole));
                format!("{} = mod({one} + 2*{other}, 101)", self.choices.pick(&whole[..6]))
            }
            7 => {
                self.counters = vec!["j", "i"];
                let mask = self.choices.pick(&["", ", b(i, j) > 9", ", a(j, i) > 9"]);
                let target = self.choices.pick(&OUTPUTS).replace('@', "i, j");
                let [one, other] = [(); 2].map(|()| self.value(0));
                self.counters.clear();
                format!("forall (j = 1:n, i = 1:m{mask}) {target} = mod({one} + {other}, 101)")
            }
            _ => self.intrinsic_reduction(),
        }
    }

    fn intrinsic_reduction(&mut self) -> String {
        let (value, mask) = (self.array_value(1), self.mask());
        let masked = if self.choices.chance(3) { format!(", mask={mask}") } else { String::new() };
        match self.choices.usize(..10) {
            0 => format!("r0 = r0 + sum({value}{masked})"),
            1 => format!("real8 = sum(dble({value}){masked})"),
            2 => format!("most = max(0, maxval({value}{masked}))"),
            3 => format!("least = min(900d0, minval(dble({value}){masked}))"),
            4 => format!("t0 = count({mask})"),
            5 => format!("every = {}({value} > 3)", self.choices.pick(&["any", "all"])),
            6 => "real8 = real8 + dot_product(x(1:m, 2), y(3, 1:m))".to_owned(),
            7 => format!("t1 = iparity({value}{masked})"),
            8 => format!("scratch0(1:2) = maxloc({value}{masked})"),
            _ => format!("grid(1:n, 44) = mod(sum({value}, dim=1{masked}), 101)"),
        }
    }
}
