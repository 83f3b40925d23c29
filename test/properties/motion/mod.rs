//! Random programs that move data. A model of the present table adds just the updates and waits that keep
//! each program right, so a device must print what the CPU prints.

mod syntax;

use self::syntax::{Language, Span};
use crate::choices::Choices;
use crate::sources::Generator;

/// Each array has three parts of this length, which move as wholes.
const PART: usize = 16;
const WHOLE: Span = 0..3 * PART;
const ARRAYS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Host,
    Device,
}

type Queue = Option<usize>;

#[derive(Clone, Default)]
struct Array {
    present: Option<Span>,
    structured: usize,
    dynamic: usize,
    /// For each part, whether the host's copy is stale, and whether the device's is current.
    is_stale: [bool; 3],
    is_there: [bool; 3],
    /// Where the last work on it may still be waiting.
    queue: Queue,
}

fn parts(span: &Span) -> Span {
    span.start / PART..span.end / PART
}

fn async_clause(queue: Queue) -> String {
    queue.map_or(String::new(), |it| format!(" async({it})"))
}

struct Writer<'a> {
    choices: &'a mut Choices,
    language: Language,
    arrays: [Array; ARRAYS],
    text: String,
}

impl Writer<'_> {
    fn program(choices: &mut Choices, language: Language) -> String {
        let mut writer =
            Writer { choices, language, arrays: Default::default(), text: String::new() };
        writer.steps(0);
        for array in 0..ARRAYS {
            while writer.arrays[array].dynamic > 0 {
                writer.exit(array);
            }
        }
        writer.text + &language.directive("wait")
    }

    fn steps(&mut self, depth: usize) {
        for _ in 0..self.choices.usize(2..12 / (depth + 1)) {
            let array = self.choices.usize(..ARRAYS);
            match self.choices.usize(..10) {
                0..4 => self.compute(array, Side::Device),
                4 | 5 => self.compute(array, Side::Host),
                6 | 7 if depth < 3 => self.region(array, depth),
                8 if self.arrays[array].dynamic > 0 => self.exit(array),
                _ => self.enter(array),
            }
        }
    }

    fn span_in(&mut self, whole: &Span) -> Span {
        let Span { start, end } = parts(whole);
        let first = if self.choices.chance(2) { self.choices.usize(start..end) } else { start };
        first * PART..(end - self.choices.usize(..end - first)) * PART
    }

    /// A span that is not partly present.
    fn span_of(&mut self, array: usize) -> Span {
        self.span_in(&self.arrays[array].present.clone().unwrap_or(WHOLE))
    }

    fn queue(&mut self) -> Queue {
        self.choices.pick(&[None, None, Some(1), Some(2)])
    }

    /// Orders the work on `array` that comes next, on `queue`, after the earlier work.
    fn order(&mut self, array: usize, queue: Queue) {
        if let Some(earlier) =
            std::mem::replace(&mut self.arrays[array].queue, queue).filter(|it| Some(*it) != queue)
        {
            self.text +=
                &self.language.directive(&format!("wait({earlier}){}", async_clause(queue)));
        }
    }

    /// Writes a directive with one clause, or the routine that does the same.
    fn perform(
        &mut self,
        directive: &str,
        clause: &str,
        is_final: bool,
        array: usize,
        span: &Span,
    ) {
        let (queue, language) = (self.queue(), self.language);
        self.order(array, queue);
        let [word, suffix] = if is_final { [" finalize", "_finalize"] } else { [""; 2] };
        self.text += &if self.choices.chance(3) {
            let prefix = if directive == "update" { "update_" } else { "" };
            let (ending, more) =
                queue.map_or(("", String::new()), |it| ("_async", format!(", {it}")));
            language.call(
                &format!("acc_{prefix}{clause}{suffix}{ending}"),
                &(language.arguments(array, span) + &more),
            )
        } else {
            let section = language.section(array, span);
            language
                .directive(&format!("{directive} {clause}({section}){word}{}", async_clause(queue)))
        };
    }

    fn refresh(&mut self, array: usize, span: &Span, side: Side) {
        for part in parts(span) {
            let Array { is_stale, is_there, .. } = &mut self.arrays[array];
            if if side == Side::Host { is_stale[part] } else { !is_there[part] } {
                (is_stale[part], is_there[part]) = (false, true);
                let clause = if side == Side::Host { "self" } else { "device" };
                self.perform("update", clause, false, array, &(part * PART..(part + 1) * PART));
            }
        }
    }

    fn map(&mut self, array: usize, span: &Span, clause: &str) {
        let own = &mut self.arrays[array];
        if own.present.is_none() {
            own.present = Some(span.clone());
            own.is_there[parts(span)].fill(matches!(clause, "copy" | "copyin"));
        }
    }

    /// Comes before the exit of `clause`, whose count is already lowered.
    fn unmap(&mut self, array: usize, span: &Span, clause: &str) {
        let own = &self.arrays[array];
        let Some(present) = own.present.clone().filter(|_| own.structured + own.dynamic == 0)
        else {
            return;
        };
        let copies = matches!(clause, "copy" | "copyout");
        if copies {
            self.refresh(array, &present, Side::Device);
        }
        if !copies || *span != present {
            self.refresh(array, &present, Side::Host);
        }
        self.arrays[array] = Array { queue: self.arrays[array].queue, ..Array::default() };
    }

    fn enter(&mut self, array: usize) {
        let (span, clause) = (self.span_of(array), self.choices.pick(&["copyin", "create"]));
        self.map(array, &span, clause);
        self.arrays[array].dynamic += 1;
        self.perform("enter data", clause, false, array, &span);
    }

    fn exit(&mut self, array: usize) {
        let (span, clause) = (self.span_of(array), self.choices.pick(&["copyout", "delete"]));
        let is_final = self.choices.chance(3);
        let count = &mut self.arrays[array].dynamic;
        *count = if is_final { 0 } else { *count - 1 };
        self.unmap(array, &span, clause);
        self.perform("exit data", clause, is_final, array, &span);
    }

    fn region(&mut self, array: usize, depth: usize) {
        let clauses = ["copy", "copyin", "copyout", "create", "present"];
        let clause =
            self.choices.pick(&clauses[..4 + usize::from(self.arrays[array].present.is_some())]);
        let (span, queue) = (self.span_of(array), self.queue());
        self.order(array, queue);
        self.map(array, &span, clause);
        self.arrays[array].structured += 1;
        let before = std::mem::take(&mut self.text);
        self.steps(depth + 1);
        self.arrays[array].structured -= 1;
        self.unmap(array, &span, clause);
        self.order(array, queue);
        let clauses =
            format!("{clause}({}){}", self.language.section(array, &span), async_clause(queue));
        self.text = before + &self.language.construct("data", &clauses, &self.text);
    }

    /// The clause for an array of a compute construct, if it gets one.
    fn clause(&mut self, array: usize, span: &Span, is_written: bool) -> String {
        let is_present = self.arrays[array].present.is_some();
        let clause = match is_present {
            true => self.choices.pick(&[
                "present",
                "",
                "",
                "copy",
                "copyin",
                "copyout",
                "create",
                "no_create",
            ]),
            false => self.choices.pick(&["copy", "", if is_written { "copy" } else { "copyin" }]),
        };
        if is_present {
            self.refresh(array, span, Side::Device);
        }
        if clause.is_empty() {
            String::new()
        } else {
            format!(" {clause}({})", self.language.section(array, span))
        }
    }

    fn compute(&mut self, target: usize, side: Side) {
        let span = if side == Side::Host { self.span_in(&WHOLE) } else { self.span_of(target) };
        let covers = |it: &Span| it.start <= span.start && span.end <= it.end;
        let source = Some((target + self.choices.usize(1..ARRAYS)) % ARRAYS).filter(|it| {
            side == Side::Host || self.arrays[*it].present.as_ref().is_none_or(covers)
        });
        let queue = if side == Side::Host { None } else { self.queue() };
        let mut clauses = async_clause(queue);
        for array in source.into_iter().chain([target]) {
            match side {
                Side::Host => self.refresh(array, &span, side),
                Side::Device => clauses += &self.clause(array, &span, array == target),
            }
            self.order(array, queue);
        }
        let own = &mut self.arrays[target];
        let is_kept_there = side == Side::Device && own.present.is_some();
        own.is_stale[parts(&span)].fill(is_kept_there);
        own.is_there[parts(&span)].fill(is_kept_there);

        let (language, sums) = (self.language, queue.is_none() && self.choices.bool());
        let (element, other) =
            (language.element(target), source.map_or("i".to_owned(), |it| language.element(it)));
        let nest = language.update(&span, &element, &format!("3 * {element} + {other} + 1"), sums);
        let reduction = if sums { " reduction(+:sum)" } else { "" };
        self.text += &match self.choices.pick(&[
            "parallel loop",
            "kernels",
            "kernels loop independent",
            "serial loop",
        ]) {
            _ if side == Side::Host => nest,
            "kernels" => language.construct("kernels", &clauses, &nest),
            name => language.directive(&format!("{name}{clauses}{reduction}")) + &nest,
        };
    }
}

pub fn c_programs_agree_with_the_cpu(device: &str) {
    let program = |choices: &mut _| Writer::program(choices, Language::C);
    Generator::for_device(device, "case.c", |it| Language::C.file_of(it), program)
        .compare(2, &["on a device"]);
}

pub fn fortran_programs_agree_with_the_cpu(device: &str) {
    let program = |choices: &mut _| Writer::program(choices, Language::Fortran);
    Generator::for_device(device, "case.f90", |it| Language::Fortran.file_of(it), program)
        .compare(2, &["on a device"]);
}
