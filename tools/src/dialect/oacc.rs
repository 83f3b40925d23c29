//! OpenACC. A construct wraps what it applies to.

use melior::Context;
use melior::ir::{Location, Operation, Region, Type, Value};
use pragmata_dialects::clause::{self, Term};
use pragmata_dialects::ir::{self, ContextExt};
pub use pragmata_dialects::oacc::Operator;
use pragmata_dialects::oacc::names::{DATA, MOTIONS};
use pragmata_dialects::ops::oacc as ops;

use super::parts::Parts;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Construct {
    Parallel,
    Serial,
    Kernels,
    Loop,
    ParallelLoop,
    SerialLoop,
    KernelsLoop,
    Data,
    HostData,
}

/// A directive that has no region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standalone {
    EnterData,
    ExitData,
    Update,
    Wait,
}

/// A count, a length or a chunk size.
#[derive(Clone, Copy, Debug)]
pub enum Size<'c, 'a> {
    /// `*`: the compiler chooses.
    Any,
    Constant(u32),
    Value(Value<'c, 'a>),
}

/// The arguments of `gang`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gang<'c, 'a> {
    pub num: Option<Size<'c, 'a>>,
    pub dim: Option<u8>,
    /// The argument `static`.
    pub chunk: Option<Size<'c, 'a>>,
}

/// A data clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Data {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    NoCreate,
    Present,
    DevicePtr,
    Attach,
    Delete,
    Detach,
    Host,
    Device,
    UseDevice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceType {
    /// `*`.
    Any,
    Default,
    Host,
    Multicore,
    Nvidia,
    Radeon,
}

/// A variable is a memref.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Clause<'c, 'a> {
    Gang(Gang<'c, 'a>),
    Worker(Option<Size<'c, 'a>>),
    Vector(Option<Size<'c, 'a>>),
    Seq,
    Independent,
    Auto,
    Collapse {
        count: u32,
        force: bool,
    },
    /// The first size is the innermost loop's.
    Tile(Vec<Size<'c, 'a>>),
    NumGangs(Vec<Size<'c, 'a>>),
    NumWorkers(Size<'c, 'a>),
    VectorLength(Size<'c, 'a>),
    Private(Value<'c, 'a>),
    FirstPrivate(Value<'c, 'a>),
    Reduction(Operator, Value<'c, 'a>),
    Data(Data, Value<'c, 'a>),
    Finalize,
    IfPresent,
    DefaultNone,
    DefaultPresent,
    If(Value<'c, 'a>),
    /// `self`, with its condition if it has one.
    OnHost(Option<Value<'c, 'a>>),
    Async(Option<Size<'c, 'a>>),
    Wait(Vec<Size<'c, 'a>>),
    /// The clauses that follow are for these devices.
    DeviceType(Vec<DeviceType>),
}

impl<'c, 'a> Clause<'c, 'a> {
    /// `gang` with no arguments.
    pub const GANG: Self = Self::Gang(Gang { num: None, dim: None, chunk: None });

    fn spell(&self, context: &'c Context) -> clause::Clause<'c> {
        let value = |value| Term::Value(ir::Value::from_melior(context, value));
        let size = |size| match size {
            Size::Any => Term::Star,
            Size::Constant(number) => Term::Integer(number.into()),
            Size::Value(number) => value(number),
        };
        let list = |name, terms: Vec<Term<'c>>| {
            terms.into_iter().fold(clause::Clause::new(name), |all, term| all.with(None, term))
        };
        let sizes =
            |name, sizes: &[Size<'c, 'a>]| list(name, sizes.iter().copied().map(size).collect());
        match self {
            Self::Gang(Gang { num, dim, chunk }) => {
                let dim = dim.map(|dim| Size::Constant(dim.into()));
                let given = [("num", *num), ("dim", dim), ("static", *chunk)].into_iter();
                (given.filter_map(|(tag, each)| Some((tag, size(each?)))))
                    .fold(clause::Clause::new("gang"), |clause, (tag, term)| clause.with(tag, term))
            }
            Self::Worker(count) => sizes("worker", count.as_slice()),
            Self::Vector(length) => sizes("vector", length.as_slice()),
            Self::Seq => sizes("seq", &[]),
            Self::Independent => sizes("independent", &[]),
            Self::Auto => sizes("auto", &[]),
            Self::Collapse { count, force } => clause::Clause::new("collapse")
                .with(force.then_some("force"), Term::Integer((*count).into())),
            Self::Tile(all) => sizes("tile", all),
            Self::NumGangs(all) => sizes("num_gangs", all),
            Self::NumWorkers(count) => sizes("num_workers", &[*count]),
            Self::VectorLength(length) => sizes("vector_length", &[*length]),
            Self::Private(variable) => list("private", vec![value(*variable)]),
            Self::FirstPrivate(variable) => list("firstprivate", vec![value(*variable)]),
            Self::Reduction(operator, variable) => {
                clause::Clause::new("reduction").with(operator.name(), value(*variable))
            }
            Self::Data(kind, variable) => {
                list([&DATA[..], &MOTIONS].concat()[*kind as usize], vec![value(*variable)])
            }
            Self::Finalize => sizes("finalize", &[]),
            Self::IfPresent => sizes("if_present", &[]),
            Self::DefaultNone => list("default", vec![Term::Word("none")]),
            Self::DefaultPresent => list("default", vec![Term::Word("present")]),
            Self::If(condition) => list("if", vec![value(*condition)]),
            Self::OnHost(condition) => list("self", condition.map(value).into_iter().collect()),
            Self::Async(queue) => sizes("async", queue.as_slice()),
            Self::Wait(queues) => sizes("wait", queues),
            Self::DeviceType(devices) => {
                list("device_type", devices.iter().map(|device| device.spell()).collect())
            }
        }
    }
}

impl DeviceType {
    fn spell<'c>(self) -> Term<'c> {
        Term::Word(match self {
            Self::Any => return Term::Star,
            Self::Default => "default",
            Self::Host => "host",
            Self::Multicore => "multicore",
            Self::Nvidia => "nvidia",
            Self::Radeon => "radeon",
        })
    }
}

fn with_clauses<'c, 'a>(context: &'c Context, clauses: &[Clause<'c, '_>]) -> Parts<'c, 'a> {
    Parts::default().clauses(context, clauses.iter().map(|clause| clause.spell(context)))
}

/// The one block of `body` has no arguments, and ends in [`yield`](r#yield).
pub fn construct<'c>(
    context: &'c Context,
    kind: Construct,
    clauses: &[Clause<'c, '_>],
    results: &[Type<'c>],
    body: Region<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    let opcode = match kind {
        Construct::Parallel => ops::ParallelOp,
        Construct::Serial => ops::SerialOp,
        Construct::Kernels => ops::KernelsOp,
        Construct::Loop => ops::LoopOp,
        Construct::ParallelLoop => ops::ParallelLoopOp,
        Construct::SerialLoop => ops::SerialLoopOp,
        Construct::KernelsLoop => ops::KernelsLoopOp,
        Construct::Data => ops::DataOp,
        Construct::HostData => ops::HostDataOp,
    };
    with_clauses(context, clauses).giving(results).around([body]).build(context, opcode, location)
}

/// The directive `kind`, which acts where it stands.
pub fn standalone<'c>(
    context: &'c Context,
    kind: Standalone,
    clauses: &[Clause<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    let opcode = match kind {
        Standalone::EnterData => ops::EnterDataOp,
        Standalone::ExitData => ops::ExitDataOp,
        Standalone::Update => ops::UpdateOp,
        Standalone::Wait => ops::WaitOp,
    };
    with_clauses(context, clauses).build(context, opcode, location)
}

/// `oacc.routine`, for the entry block of a function, or with a name for beside that function.
pub fn routine<'c>(
    context: &'c Context,
    function: Option<&str>,
    clauses: &[Clause<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    let mut parts = with_clauses(context, clauses);
    parts.attributes.extend(function.map(|name| ("function", context.symbol(name))));
    parts.build(context, ops::RoutineOp, location)
}

/// `oacc.yield`.
pub fn r#yield<'c>(
    context: &'c Context,
    values: &[Value<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    Parts::of(values).build(context, ops::YieldOp, location)
}
