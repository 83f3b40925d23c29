//! The `hint` dialect: what its clauses mean, and its verifier.
//!
//! The verifier checks what no pass can make false: the spelling and the arguments of clauses,
//! and that names of loops reach hints alone. Whether a hint names a loop is checked when it is
//! sealed, since folding that loop away must leave valid IR.

use melior::ir::TypeLike;

use crate::clause::{self, Argument, Clause, Term};
use crate::diagnostic::{Diagnostic, unknown};
use crate::ir::{AttributeExt, Op, TypeExt, types_of};
use crate::ops::hint;
pub use crate::ops::hint::*;

/// One clause of `hint.loop`. Each meaning has one form: `unroll(1)` is `Unroll(Off)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Unroll(Factor),
    Jam(Factor),
    Vectorize(Lanes),
    VectorizeOff,
    Interleave(u32),
    Distribute,
    DistributeOff,
    LicmOff,
    Pipeline {
        interval: u32,
    },
    PipelineOff,
    Ivdep,
    Reassociate,
    Simd,
    Auto,
    /// With the loop ahead of it.
    Fuse,
    /// By so many iterations for each one of the loop around it.
    Skew(u32),
}

/// How many copies of a loop's body to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    Off,
    /// As many as the compiler likes.
    Any,
    /// Two or more.
    Count(u32),
    Full,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes {
    pub width: Option<u32>,
    pub scalable: bool,
    pub predicate: bool,
}

/// Each clause, with the ways to write it.
const FORMS: [(&str, &str); 13] = [
    ("unroll", "unroll, unroll(N), unroll(full) or unroll(off)"),
    ("jam", "jam, jam(N) or jam(off)"),
    ("vectorize", "vectorize(off), or any of vectorize(width: N, scalable, predicate)"),
    ("interleave", "interleave(N)"),
    ("distribute", "distribute or distribute(off)"),
    ("fuse", "fuse"),
    ("skew", "skew(N)"),
    ("licm", "licm(off)"),
    ("pipeline", "pipeline(interval: N) or pipeline(off)"),
    ("ivdep", "ivdep"),
    ("reassociate", "reassociate"),
    ("simd", "simd"),
    ("auto", "auto"),
];

/// What other compilers call our clauses.
const SYNONYMS: [(&str, &str); 10] = [
    ("nounroll", "unroll(off)"),
    ("unroll_count", "unroll(N)"),
    ("unroll_and_jam", "jam"),
    ("nounroll_and_jam", "jam(off)"),
    ("novector", "vectorize(off)"),
    ("vector", "vectorize"),
    ("vectorize_width", "vectorize(width: N)"),
    ("vectorize_predicate", "vectorize(predicate)"),
    ("interleave_count", "interleave(N)"),
    ("pipeline_initiation_interval", "pipeline(interval: N)"),
];

/// The largest count that LLVM's metadata can hold.
const MAX_COUNT: i64 = i32::MAX as i64;

/// A rule that a clause breaks, and how.
pub type Violation = (&'static str, String);

impl Hint {
    #[doc(hidden)]
    pub fn to_clause<'c>(self) -> Clause<'c> {
        let word = |name, word| Clause::new(name).with(None, Term::Word(word));
        let copies = |name, factor| match factor {
            Factor::Off => word(name, "off"),
            Factor::Any => Clause::new(name),
            Factor::Count(count) => Clause::new(name).with(None, Term::Integer(count.into())),
            Factor::Full => word(name, "full"),
        };
        match self {
            Self::Unroll(factor) => copies("unroll", factor),
            Self::Jam(factor) => copies("jam", factor),
            Self::Vectorize(Lanes { width, scalable, predicate }) => {
                let arguments = [
                    width.map(|width| (Some("width"), Term::Integer(width.into()))),
                    scalable.then_some((None, Term::Word("scalable"))),
                    predicate.then_some((None, Term::Word("predicate"))),
                ];
                let given = arguments.into_iter().flatten();
                given.fold(Clause::new("vectorize"), |clause, (tag, term)| clause.with(tag, term))
            }
            Self::Interleave(count) => copies("interleave", Factor::Count(count)),
            Self::Pipeline { interval } => {
                Clause::new("pipeline").with("interval", Term::Integer(interval.into()))
            }
            Self::VectorizeOff => word("vectorize", "off"),
            Self::DistributeOff => word("distribute", "off"),
            Self::LicmOff => word("licm", "off"),
            Self::PipelineOff => word("pipeline", "off"),
            Self::Distribute => Clause::new("distribute"),
            Self::Ivdep => Clause::new("ivdep"),
            Self::Reassociate => Clause::new("reassociate"),
            Self::Simd => Clause::new("simd"),
            Self::Auto => Clause::new("auto"),
            Self::Fuse => Clause::new("fuse"),
            Self::Skew(factor) => copies("skew", Factor::Count(factor)),
        }
    }

    #[doc(hidden)]
    pub fn parse(clause: &Clause) -> Result<Self, Violation> {
        let name = clause.name;
        let Some((_, forms)) = FORMS.iter().find(|(known, _)| *known == name) else {
            let message = match SYNONYMS.iter().find(|(theirs, _)| *theirs == name) {
                Some((_, ours)) => format!("unknown clause '{name}'; did you mean '{ours}'?"),
                None => unknown("clause", name, &FORMS.map(|(name, _)| name)),
            };
            return Err(("clause-unknown", message));
        };
        let malformed = || ("clause-argument", format!("'{clause}' is not a hint; write {forms}"));
        let count = |value: i64, least: i64| match (least..=MAX_COUNT).contains(&value) {
            true => Ok(value as u32),
            false => Err((
                "clause-argument",
                format!("the count in '{clause}' must be from {least} to {MAX_COUNT}"),
            )),
        };
        let factor = |value| match count(value, 0)? {
            0 | 1 => Ok::<_, Violation>(Factor::Off),
            count => Ok(Factor::Count(count)),
        };
        let arguments: Vec<_> = clause.arguments.iter().map(|a| (a.tag, a.term)).collect();
        Ok(match (name, &arguments[..]) {
            ("unroll", []) => Self::Unroll(Factor::Any),
            ("unroll", [(None, Term::Integer(n))]) => Self::Unroll(factor(*n)?),
            ("unroll", [(None, Term::Word("full"))]) => Self::Unroll(Factor::Full),
            ("unroll", [(None, Term::Word("off"))]) => Self::Unroll(Factor::Off),
            ("jam", []) => Self::Jam(Factor::Any),
            ("jam", [(None, Term::Integer(n))]) => Self::Jam(factor(*n)?),
            ("jam", [(None, Term::Word("off"))]) => Self::Jam(Factor::Off),
            ("vectorize", [(None, Term::Word("off"))]) => Self::VectorizeOff,
            ("vectorize", _) => {
                let mut lanes = Lanes::default();
                for Argument { tag, term } in &clause.arguments {
                    match (tag, term) {
                        (Some("width"), Term::Integer(n)) if lanes.width.is_none() => {
                            lanes.width = Some(count(*n, 1)?);
                        }
                        (None, Term::Word("scalable")) if !lanes.scalable => lanes.scalable = true,
                        (None, Term::Word("predicate")) if !lanes.predicate => {
                            lanes.predicate = true;
                        }
                        _ => return Err(malformed()),
                    }
                }
                match (lanes.width, lanes.scalable) {
                    (Some(1), false) => Self::VectorizeOff,
                    _ => Self::Vectorize(lanes),
                }
            }
            ("interleave", [(None, Term::Integer(n))]) => Self::Interleave(count(*n, 1)?),
            ("distribute", []) => Self::Distribute,
            ("distribute", [(None, Term::Word("off"))]) => Self::DistributeOff,
            ("licm", [(None, Term::Word("off"))]) => Self::LicmOff,
            ("pipeline", [(Some("interval"), Term::Integer(n))]) => {
                Self::Pipeline { interval: count(*n, 1)? }
            }
            ("pipeline", [(None, Term::Word("off"))]) => Self::PipelineOff,
            ("ivdep", []) => Self::Ivdep,
            ("reassociate", []) => Self::Reassociate,
            ("simd", []) => Self::Simd,
            ("auto", []) => Self::Auto,
            ("fuse", []) => Self::Fuse,
            ("skew", [(None, Term::Integer(n))]) => Self::Skew(count(*n, 1)?),
            _ => return Err(malformed()),
        })
    }
}

/// A clause of a `hint.loop`, as written and as understood.
#[derive(Clone, Debug)]
pub struct Written<'c> {
    pub op: Op<'c>,
    pub clause: Clause<'c>,
    pub hint: Hint,
}

/// The clauses of the `hint.loop` `op`.
pub fn read(op: Op<'_>) -> Result<Vec<Written<'_>>, Diagnostic<'_>> {
    let understand = |clause| match Hint::parse(&clause) {
        Ok(hint) => Ok(Written { op, clause, hint }),
        Err((rule, message)) => Err(op.error(rule, message)),
    };
    clause::read(op)?.into_iter().map(understand).collect()
}

/// Checks that the clauses of one loop say each thing once.
pub fn check_agreement<'c>(clauses: &[Written<'c>]) -> Result<(), Diagnostic<'c>> {
    for (index, second) in clauses.iter().enumerate() {
        for first in &clauses[..index] {
            let (a, b) = (&first.clause, &second.clause);
            let error = match (a.name, b.name) {
                _ if first.hint == second.hint => {
                    second.op.error("clause-repeated", format!("'{b}' is repeated; remove one"))
                }
                _ if a.name == b.name => (second.op)
                    .error("clause-conflict", format!("'{b}' conflicts with '{a}'; keep one")),
                ("simd", "vectorize" | "reassociate") | ("vectorize" | "reassociate", "simd") => {
                    let message = format!(
                        "'{b}' conflicts with '{a}'; \
                         'simd' means 'vectorize, reassociate', so write those instead"
                    );
                    second.op.error("clause-conflict", message)
                }
                _ => continue,
            };
            return Err(match first.op == second.op {
                true => error,
                false => error.note(first.op.location(), format!("the loop has '{a}' here")),
            });
        }
    }
    Ok(())
}

/// The block size of a `hint.split`.
pub fn split_size(op: Op<'_>) -> Option<i64> {
    op.dyn_cast::<SplitOp>()?.attribute("size")?.as_integer()
}

pub(crate) fn verify(op: Op<'_>) -> Result<(), Diagnostic<'_>> {
    match op.opcode() {
        hint::LoopOp => check_agreement(&read(op)?)?,
        hint::SplitOp if !split_size(op).is_some_and(|size| (1..=MAX_COUNT).contains(&size)) => {
            let message = format!("the size of a split must be from 1 to {MAX_COUNT}");
            return Err(op.error("clause-argument", message));
        }
        hint::OrderOp if op.operand_count() < 2 => {
            return Err(op.error("hint-order", "an order needs two loops or more"));
        }
        hint::ViewOp => {
            let (view, rank) = (op.cast::<ViewOp>(), op.result(0).ty().shape().map(|it| it.len()));
            let fits = view.address().ty().is_llvm_pointer_type()
                && op.operand_count() % 2 == 1
                && rank == Some(view.sizes().len());
            let message = "a view takes a pointer, and a size and a stride for each dimension";
            return if fits { Ok(()) } else { Err(op.error("sealed-form", message)) };
        }
        hint::DeferredOp if !op.has_attribute("opcode") => {
            let is_identity = types_of(&op.operands()) == types_of(&op.results());
            let error = op.error("sealed-form", "with no name, it must return its operands");
            return if is_identity { Ok(()) } else { Err(error) };
        }
        hint::ScratchOp | hint::ElementOp | hint::DeferredOp => return Ok(()),
        _ => {}
    }
    let mut users = op.results().into_iter().flat_map(|name| name.users());
    match users.find(|user| user.dialect() != "hint") {
        Some(user) => Err(user
            .error("hint-name-used", "only hints may use the name of a loop, which has no value")
            .note(op.location(), "the name is made here")),
        None => Ok(()),
    }
}
