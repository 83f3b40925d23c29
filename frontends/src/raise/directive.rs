//! Directives as a front end describes them, in JSON.

use pragmata_dialects::clause;
use pragmata_dialects::prelude::*;
use pragmata_passes::rewrite::builder::{Builder, Draft};
use pragmata_passes::support::report::SOURCE_TEXT;
use serde::Deserialize;

use super::locations::with_position;

/// The place and the text of a directive, which together identify its row.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Source {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub text: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Directive {
    #[serde(flatten)]
    pub source: Source,
    /// `parallel`, `serial`, `kernels` or `loop` for OpenACC, and else the name of a loop pragma.
    pub name: String,
    pub clauses: Vec<Clause>,
    /// Why it must run on one thread.
    pub in_order: Option<String>,
    /// `host` for a compute construct that the front end has made of plain code, which no device may run.
    pub place: Option<String>,
    /// Whether it lists a private variable that all iterations keep in the same memory.
    #[serde(default)]
    pub shares_storage: bool,
    /// Whether what its loops allocate on the stack is dead by the next iteration, unlike C's `alloca`.
    #[serde(default)]
    pub has_scoped_allocas: bool,
    /// The shared scalars that its loop reads, and whose addresses it takes for writing.
    #[serde(default)]
    pub exposed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Clause {
    pub name: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Argument {
    pub tag: Option<String>,
    pub value: Term,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum Term {
    Integer(i64),
    Word(String),
    /// An operand of the marker.
    Operand {
        operand: usize,
    },
}

impl Source {
    /// The builder for the directive's operations, which `b` places.
    pub fn locate<'c>(&self, b: Builder<'c>) -> Builder<'c> {
        b.located(with_position(b.context(), b.location, (&self.file, self.line, self.column)))
    }

    /// Gives an operation the row of this directive.
    pub fn label<'a, 'c>(&self, b: Builder<'c>, draft: Draft<'a, 'c>) -> Draft<'a, 'c> {
        draft.attribute(SOURCE_TEXT, b.context().string(&self.text))
    }
}

impl Directive {
    /// How many nested loops it governs on any device.
    pub fn depth(&self) -> usize {
        let claimed = |clause: &Clause| match (&clause.name[..], &clause.terms()[..]) {
            ("collapse", [Term::Integer(count)]) => *count as usize,
            ("tile", sizes) => sizes.len(),
            _ => 1,
        };
        self.clauses.iter().map(claimed).fold(1, usize::max)
    }

    /// Whether the code between the loops that it collapses may be repeated.
    pub fn is_forced(&self) -> bool {
        let arguments = self.clauses.iter().flat_map(|clause| &clause.arguments);
        arguments.filter_map(|argument| argument.tag.as_deref()).any(|tag| tag == "force")
    }

    pub fn has(&self, name: &str) -> bool {
        self.clauses.iter().any(|clause| clause.name == name)
    }
}

impl Clause {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), arguments: Vec::new() }
    }

    pub fn with(mut self, tag: Option<&str>, value: Term) -> Self {
        self.arguments.push(Argument { tag: tag.map(str::to_owned), value });
        self
    }

    pub fn terms(&self) -> Vec<&Term> {
        self.arguments.iter().map(|argument| &argument.value).collect()
    }

    /// In the form that operations hold. `operand` gives the value of each operand.
    pub fn build<'c>(
        &self,
        b: Builder<'c>,
        operand: impl Fn(usize) -> Value<'c>,
    ) -> clause::Clause<'c> {
        let intern = |text: &str| b.context().string(text).as_str().unwrap_or_default();
        self.arguments.iter().fold(clause::Clause::new(intern(&self.name)), |built, argument| {
            let term = match &argument.value {
                Term::Integer(integer) => clause::Term::Integer(*integer),
                Term::Word(word) if word == "*" => clause::Term::Star,
                Term::Word(word) => clause::Term::Word(intern(word)),
                Term::Operand { operand: index } => clause::Term::Value(operand(*index)),
            };
            built.with(argument.tag.as_deref().map(intern), term)
        })
    }
}
