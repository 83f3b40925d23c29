//! Parses a generic clause into an `OaccClause`, and checks its arguments.

use std::fmt::Display;

use melior::ir::{Type, TypeLike};

use super::clauses::{
    Comparison, Compute, Counter, DEVICE_TYPES, Gang, Mode, OaccClause, Role, Size, Variable,
};

use super::operator::Operator;
use crate::clause::{Argument, Clause, Term};
use crate::diagnostic::{Diagnostic, unknown};
use crate::ir::{Op, TypeExt, Value};
use crate::ops::{memref, oacc};

/// Reads one clause. The valid part of a malformed one is kept, so that checking goes on.
pub(super) struct Reader<'a, 'c> {
    pub op: Op<'c>,
    pub clause: &'a Clause<'c>,
    pub errors: &'a mut Vec<Diagnostic<'c>>,
}

impl<'c> Reader<'_, 'c> {
    pub fn read(&mut self) -> Option<OaccClause<'c>> {
        use OaccClause as C;
        let arguments = &self.clause.arguments[..];
        Some(match self.clause.name {
            "gang" => C::Gang(self.gang()),
            "worker" => C::Worker(self.optional_size("num")),
            "vector" => C::Vector(self.optional_size("length")),
            "seq" => self.bare(C::Mode(Mode::Seq)),
            "independent" => self.bare(C::Mode(Mode::Independent)),
            "auto" => self.bare(C::Mode(Mode::Auto)),
            "collapse" => self.collapse()?,
            "tile" => C::Tile(self.each("tile(SIZE, ...)", Self::tile_size)?),
            "device_type" => C::DeviceType(self.each("device_type(NAME, ...)", Self::device)?),
            "num_gangs" => C::NumGangs(self.each("num_gangs(N, ...)", Self::size)?),
            "num_workers" => C::NumWorkers(self.one_size()?),
            "vector_length" => C::VectorLength(self.one_size()?),
            "if" => C::If(self.condition()?),
            "self" if self.op.is(oacc::UpdateOp) => self.data()?,
            "finalize" | "if_present" => self.bare(C::Flag),
            "self" if arguments.is_empty() => C::OnHost(None),
            "self" => C::OnHost(Some(self.condition()?)),
            "default" => match arguments {
                [Argument { tag: None, term: Term::Word(word @ ("none" | "present")) }] => {
                    C::Default(word)
                }
                _ => self.malformed("default(none) or default(present)")?,
            },
            "async" | "wait" => self.queue(),
            "private" => self.copies(Role::Private)?,
            "firstprivate" => self.copies(Role::FirstPrivate)?,
            "reduction" => self.reduction()?,
            "parallel" => self.bare(C::Compute(Compute::Parallel)),
            "serial" => self.bare(C::Compute(Compute::Serial)),
            "kernels" => self.bare(C::Compute(Compute::Kernels)),
            "counter" => C::Counter(self.counter()?),
            "carry" => match arguments {
                [Argument { tag: None, term: Term::Value(first) }] => C::Carry(*first),
                _ => self.malformed("carry(%first : type)")?,
            },
            _ => self.data()?,
        })
    }

    fn error<T>(
        &mut self,
        rule: &'static str,
        what: impl Display,
        help: impl Display,
    ) -> Option<T> {
        self.errors.push(self.op.error(rule, what).help(help));
        None
    }

    fn malformed<T>(&mut self, form: &str) -> Option<T> {
        let clause = self.clause;
        self.error("clause-argument", format!("'{clause}' is malformed"), format!("write {form}"))
    }

    fn condition(&mut self) -> Option<Value<'c>> {
        match self.clause.arguments[..] {
            [Argument { tag: None, term: Term::Value(flag) }]
                if flag.ty().integer_width().is_some() =>
            {
                Some(flag)
            }
            _ => self.malformed(&format!("{}(%condition : i1)", self.clause.name)),
        }
    }

    fn bare(&mut self, meaning: OaccClause<'c>) -> OaccClause<'c> {
        if !self.clause.arguments.is_empty() {
            self.malformed::<()>(&format!("{} with no arguments", self.clause.name));
        }
        meaning
    }

    /// Reads one or more untagged arguments.
    fn each<T>(
        &mut self,
        form: &str,
        read: fn(&mut Self, Term<'c>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let arguments = &self.clause.arguments;
        if arguments.is_empty() || arguments.iter().any(|argument| argument.tag.is_some()) {
            return self.malformed(form);
        }
        let all: Vec<_> = arguments.iter().map(|argument| read(self, argument.term)).collect();
        all.into_iter().collect()
    }

    fn size(&mut self, term: Term<'c>) -> Option<Size<'c>> {
        let name = self.clause.name;
        let size = match term {
            Term::Integer(size) => Size::Constant(size),
            Term::Value(value) if value.ty().integer_width().is_some() => Size::Value(value),
            _ => {
                let what = format!("the argument of '{name}' is not an integer");
                return self.error(
                    "int-argument",
                    what,
                    "give a number, or an integer or index value",
                );
            }
        };
        // Once a directive is sealed, folding may make a constant of what was a run-time value.
        let was_folded = self.op.has_attribute("id") && matches!(size, Size::Value(_));
        if size.constant().is_some_and(|size| size <= 0) && !was_folded {
            let what = format!("the argument of '{name}' is not above zero");
            self.error::<()>("size-positive", what, "give 1 or more, or leave it to the compiler");
        }
        Some(size)
    }

    fn one_size(&mut self) -> Option<Size<'c>> {
        match self.clause.arguments[..] {
            [Argument { tag: None, term }] => self.size(term),
            _ => self.malformed(&format!("{}(N)", self.clause.name)),
        }
    }

    fn optional_size(&mut self, name: &str) -> Option<Size<'c>> {
        match self.clause.arguments[..] {
            [] => None,
            [Argument { tag, term }] if tag.is_none_or(|tag| tag == name) => self.size(term),
            _ => self.malformed(&format!("{0}, {0}(N) or {0}({name}: N)", self.clause.name)),
        }
    }

    fn gang(&mut self) -> Gang<'c> {
        let (mut gang, mut seen) = (Gang::default(), Vec::new());
        for Argument { tag, term } in &self.clause.arguments {
            let tag = tag.unwrap_or("num");
            if seen.contains(&tag) {
                let what = format!("'gang' gives '{tag}' twice");
                self.error::<()>(
                    "gang-arg-repeated",
                    what,
                    "keep one; a value with no tag is 'num'",
                );
            }
            seen.push(tag);
            match (tag, constant(*term)) {
                ("num", _) => gang.num = self.size(*term),
                ("static", _) if *term == Term::Star => gang.chunk = Some(Size::Any),
                ("static", _) => gang.chunk = self.size(*term),
                ("dim", Some(dim @ 1..=3)) => gang.dim = Some(dim as u8),
                ("dim", _) => {
                    let what = "the 'dim' of a gang is not the constant 1, 2 or 3";
                    self.error::<()>("gang-dim-value", what, "write dim: 1, dim: 2 or dim: 3");
                }
                _ => _ = self.malformed::<()>("gang with any of (num: N, static: N, dim: N)"),
            }
        }
        gang
    }

    fn collapse(&mut self) -> Option<OaccClause<'c>> {
        let [Argument { tag: tag @ (None | Some("force")), term }] = self.clause.arguments[..]
        else {
            return self.malformed("collapse(N) or collapse(force: N)");
        };
        match constant(term) {
            Some(count @ 1..) => {
                Some(OaccClause::Collapse { count: count as usize, force: tag.is_some() })
            }
            _ => self.error(
                "collapse-count",
                "the count of 'collapse' is not a constant of 1 or more",
                "write the number of nested loops to join, as in collapse(2)",
            ),
        }
    }

    fn tile_size(&mut self, term: Term<'c>) -> Option<Size<'c>> {
        match constant(term) {
            Some(size @ 1..) => Some(Size::Constant(size)),
            _ if term == Term::Star => Some(Size::Any),
            _ => self.error(
                "tile-size",
                "a size in 'tile' is not '*' or a constant of 1 or more",
                "write a number, or '*' to leave it to the compiler",
            ),
        }
    }

    fn device(&mut self, term: Term<'c>) -> Option<&'c str> {
        let help = format!("the device types are {}", DEVICE_TYPES.join(", "));
        match term {
            Term::Star => Some("*"),
            Term::Word("acc_device_nvidia") => Some("nvidia"),
            Term::Word(name) if DEVICE_TYPES.contains(&name) => Some(name),
            Term::Word(name) => {
                self.error("device-type-name", unknown("device type", name, &DEVICE_TYPES), help)
            }
            _ => self.error("device-type-name", "a device type is a word or '*'", help),
        }
    }

    fn queue(&mut self) -> OaccClause<'c> {
        let is_queue = |argument: &Argument| match argument.term {
            Term::Value(value) => value.ty().integer_width().is_some(),
            term => matches!(term, Term::Integer(_)),
        };
        if self.clause.name == "async" && self.clause.arguments.len() > 1 {
            self.malformed::<()>("async or async(N)");
        } else if !self.clause.arguments.iter().all(is_queue) {
            let what = format!("the queue in '{}' is not an integer", self.clause.name);
            self.error::<()>("int-argument", what, "give a number, or an integer or index value");
        }
        OaccClause::Queue
    }

    fn variable(&mut self, term: Term<'c>) -> Option<Value<'c>> {
        match term {
            Term::Value(value) if value.ty().refers_to_memory() => Some(value),
            _ => self.error(
                "var-reference",
                format!("'{}' lists something that is not a variable", self.clause.name),
                "a variable is a memref, given with its type: %x : memref<f32>; \
                 SSA values are private already",
            ),
        }
    }

    fn data(&mut self) -> Option<OaccClause<'c>> {
        let name = self.clause.name;
        let modifier = match name {
            "copyin" => Some("readonly"),
            "copyout" | "create" => Some("zero"),
            _ => None,
        };
        let arguments = &self.clause.arguments;
        if arguments.is_empty() || arguments.iter().any(|a| a.tag.is_some() && a.tag != modifier) {
            return self.malformed(&format!("{name}(%variable : memref<...>, ...)"));
        }
        if self.op.is(oacc::DeclareOp) {
            let all = self.each(&format!("{name}(@global, ...)"), Self::global);
            return all.map(|_| OaccClause::Data(Vec::new()));
        }
        Some(OaccClause::Data(arguments.iter().filter_map(|a| self.variable(a.term)).collect()))
    }

    fn global(&mut self, term: Term<'c>) -> Option<()> {
        match term {
            Term::Symbol(name)
                if self.op.lookup(name).is_some_and(|it| it.is(memref::GlobalOp)) =>
            {
                Some(())
            }
            _ => self.error(
                "var-reference",
                format!("'{}' lists something that is no memref.global", self.clause.name),
                "name a global as in @table; other variables take oacc.data",
            ),
        }
    }

    fn copies(&mut self, role: Role<'c>) -> Option<OaccClause<'c>> {
        let form = format!("{}(%variable : memref<...>, ...)", self.clause.name);
        let values = self.each(&form, Self::variable)?;
        Some(OaccClause::Copies(values.into_iter().map(|value| Variable { value, role }).collect()))
    }

    fn reduction(&mut self) -> Option<OaccClause<'c>> {
        const FORM: &str = "reduction(OPERATOR: %variable : memref<...>, ...)";
        let (mut role, mut arguments) = (None, &self.clause.arguments[..]);
        if let [
            Argument { tag: Some("init"), term: Term::Symbol(init) },
            Argument { tag: Some("combine"), term: Term::Symbol(combine) },
            rest @ ..,
        ] = arguments
        {
            (role, arguments) = (Some(Role::Recipe { init, combine }), rest);
        }
        let mut variables = Vec::new();
        for argument in arguments {
            if let Some(name) = argument.tag {
                role = Some(Role::Reduction(self.operator(name)?));
            }
            let role = role.or_else(|| self.malformed(FORM))?;
            let Some(value) = self.variable(argument.term) else { continue };
            if let (Role::Reduction(operator), false) = (role, value.ty().is_llvm_pointer_type()) {
                self.check_reducible(operator, value.ty());
            }
            variables.push(Variable { value, role });
        }
        match arguments {
            [] => self.malformed(FORM),
            _ => Some(OaccClause::Copies(variables)),
        }
    }

    fn operator(&mut self, name: &str) -> Option<Operator> {
        let names = Operator::NAMES.map(|(name, _)| name);
        Operator::from_name(name).or_else(|| {
            let help = format!("the operators are {}", names.join(", "));
            self.error("reduction-op-type", unknown("reduction operator", name, &names), help)
        })
    }

    fn check_reducible(&mut self, operator: Operator, variable: Type<'c>) -> Option<()> {
        let element = variable.element_or_self();
        let number = if element.is_vector() { element.element_or_self() } else { element };
        if !Operator::Add.suits(number) {
            let what = format!("{variable} holds no numbers to reduce");
            self.error("reduction-type", what, "reduce a memref of signless integers or floats")
        } else if !operator.suits(number) || operator.is_logical() && element.is_vector() {
            let what = format!("'{}' cannot combine values of type {element}", operator.name());
            self.error("reduction-op-type", what, "use add or mul, or on floats also max or min")
        } else {
            Some(())
        }
    }

    fn counter(&mut self) -> Option<Counter<'c>> {
        if let [
            Argument { tag: Some("from"), term: Term::Value(from) },
            Argument { tag: Some(tag), term: Term::Value(bound) },
            Argument { tag: Some("step"), term: Term::Value(step) },
        ] = self.clause.arguments[..]
            && let Some(&(_, comparison)) = Comparison::TAGS.iter().find(|(name, _)| *name == tag)
            && from.ty().integer_width().is_some()
            && [bound.ty(), step.ty()] == [from.ty(); 2]
        {
            return Some(Counter { from, comparison, bound, step });
        }
        self.malformed("counter(from: %a, to: %b, step: %c) with integers of one type")
    }
}

fn constant(term: Term) -> Option<i64> {
    match term {
        Term::Integer(integer) => Some(integer),
        Term::Value(value) => value.constant(),
        _ => None,
    }
}
