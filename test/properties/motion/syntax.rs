//! How C and Fortran write the same steps.

use std::ops::Range;

/// Indices from 0 in both languages.
pub type Span = Range<usize>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Fortran,
}

use Language::{C, Fortran};

const C_START: &str = "\
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
static int fixed[48];
static void show(const int *all) { for (int i = 0; i < 48; i++) printf(\"%d \", all[i]); }
";

const C_PROGRAM: &str = "\
static void programNUMBER(int *given, int n) {
int own[n], sum = 0;
struct { int *data; } held = {malloc(sizeof own)};
for (int i = 0; i < n; i++) fixed[i] = i, given[i] = 2 * i, own[i] = 90 - i, held.data[i] = i % 7;
STEPS
show(fixed), show(given), show(own), show(held.data), printf(\"%d\\n\", sum);
free(held.data);
}
";

const FORTRAN_START: &str = "\
module programs
use openacc
implicit none
type holder
integer, allocatable :: data(:)
end type
integer :: fixed(0:47)
contains
";

const FORTRAN_PROGRAM: &str = "\
subroutine programNUMBER(given, n)
integer :: given(0:), n, sum, i
integer, allocatable :: own(:)
type(holder) :: held
allocate(own(0:n - 1), held%data(0:n - 1))
sum = 0
do i = 0, n - 1
fixed(i) = i; given(i) = 2*i; own(i) = 90 - i; held%data(i) = mod(i, 7)
end do
STEPS
print '(*(i0, 1x))', fixed, given, own, held%data, sum
end subroutine
";

impl Language {
    pub fn file_of(self, programs: &[String]) -> String {
        let frame = if self == C { C_PROGRAM } else { FORTRAN_PROGRAM };
        let (mut all, mut calls) = (String::new(), String::new());
        for (number, steps) in programs.iter().enumerate() {
            all += &frame.replace("NUMBER", &number.to_string()).replace("STEPS\n", steps);
            calls += &self.call(&format!("program{number}"), "given, 48");
        }
        match self {
            C => format!("{C_START}{all}int main(void) {{\nint given[48];\n{calls}}}\n"),
            Fortran => format!(
                "{FORTRAN_START}{all}end module\nuse programs\ninteger :: given(48)\n{calls}end\n"
            ),
        }
    }

    pub fn name(self, array: usize) -> &'static str {
        ["fixed", "given", "own", if self == C { "held.data" } else { "held%data" }][array]
    }

    pub fn element(self, array: usize) -> String {
        format!("{}{}", self.name(array), if self == C { "[i]" } else { "(i)" })
    }

    pub fn section(self, array: usize, span: &Span) -> String {
        match self {
            C => format!("{}[{}:{}]", self.name(array), span.start, span.len()),
            Fortran => format!("{}({}:{})", self.name(array), span.start, span.end - 1),
        }
    }

    /// A section as the arguments of a routine.
    pub fn arguments(self, array: usize, span: &Span) -> String {
        match self {
            C => format!("{} + {}, {}", self.name(array), span.start, 4 * span.len()),
            Fortran => self.section(array, span),
        }
    }

    pub fn call(self, routine: &str, arguments: &str) -> String {
        match self {
            C => format!("{routine}({arguments});\n"),
            Fortran => format!("call {routine}({arguments})\n"),
        }
    }

    pub fn directive(self, text: &str) -> String {
        format!("{} {text}\n", if self == C { "#pragma acc" } else { "!$acc" })
    }

    pub fn construct(self, name: &str, clauses: &str, body: &str) -> String {
        let head = self.directive(&format!("{name} {clauses}"));
        match self {
            C => format!("{head}{{\n{body}}}\n"),
            Fortran => format!("{head}{body}!$acc end {name}\n"),
        }
    }

    /// A loop that gives `target` the remainder of `value`, which stays small that way.
    pub fn update(self, span: &Span, target: &str, value: &str, sums: bool) -> String {
        let (first, end) = (span.start, span.end);
        let sum = if sums { format!("sum = sum + {target};") } else { String::new() };
        match self {
            C => format!(
                "for (int i = {first}; i < {end}; i++) {{ {target} = ({value}) % 1009; {sum} }}\n"
            ),
            Fortran => format!(
                "do i = {first}, {}\n{target} = mod({value}, 1009); {sum}\nend do\n",
                end - 1
            ),
        }
    }
}
