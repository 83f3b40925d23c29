//! One OpenACC directive, in either form, and the clauses that hold on a given device.

use super::clauses::{Compute, Counter, Gang, Level, Mode, OaccClause, Size, Variable};
use super::reader::Reader;
use crate::clause::{self, Clause};
use crate::diagnostic::Diagnostic;
use crate::ir::{Op, Value};
use crate::ops::oacc;

/// The attribute of a function that holds the clauses of its sealed `oacc.routine`.
pub const ROUTINE: &str = "oacc.routine";

#[derive(Clone, Debug)]
pub struct Directive<'c> {
    pub op: Op<'c>,
    /// Each clause that could be understood, as written and as meant.
    pub clauses: Vec<(Clause<'c>, OaccClause<'c>)>,
    /// What is wrong with the arguments of its clauses.
    pub errors: Vec<Diagnostic<'c>>,
}

/// The clauses from one `device_type` to the next. The defaults are a group with no devices.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a, 'c> {
    pub devices: &'a [&'c str],
    pub clauses: &'a [(Clause<'c>, OaccClause<'c>)],
}

/// The clauses that hold on one device.
#[derive(Clone, Debug, Default)]
pub struct Settings<'c> {
    pub gang: Option<Gang<'c>>,
    pub worker: Option<Option<Size<'c>>>,
    pub vector: Option<Option<Size<'c>>>,
    pub mode: Option<Mode>,
    pub collapse: Option<usize>,
    pub tile: Vec<Size<'c>>,
    pub num_gangs: Vec<Size<'c>>,
    pub num_workers: Option<Size<'c>>,
    pub vector_length: Option<Size<'c>>,
    pub condition: Option<Value<'c>>,
    pub on_host: Option<Option<Value<'c>>>,
}

impl<'c> Directive<'c> {
    /// Reads an `oacc` operation that has clauses.
    pub fn of(op: Op<'c>) -> Option<Self> {
        let is_directive = op.dialect() == "oacc" && !op.is(oacc::YieldOp);
        Some(Self::new(op, is_directive.then(|| clause::read(op).ok())??))
    }

    /// Reads the sealed `oacc.routine` of a function.
    pub fn of_function(function: Op<'c>) -> Option<Self> {
        Some(Self::new(function, clause::decode(function.attribute(ROUTINE)?, Vec::new())?))
    }

    fn new(op: Op<'c>, written: Vec<Clause<'c>>) -> Self {
        let (mut clauses, mut errors) = (Vec::new(), Vec::new());
        for clause in written {
            let meaning = Reader { op, clause: &clause, errors: &mut errors }.read();
            clauses.extend(meaning.map(|meaning| (clause, meaning)));
        }
        Self { op, clauses, errors }
    }

    pub fn meanings(&self) -> impl Iterator<Item = &OaccClause<'c>> {
        self.clauses.iter().map(|(_, meaning)| meaning)
    }

    /// The compute construct that it is or includes.
    pub fn compute(&self) -> Option<Compute> {
        match self.op.opcode() {
            oacc::ParallelOp | oacc::ParallelLoopOp => Some(Compute::Parallel),
            oacc::SerialOp | oacc::SerialLoopOp => Some(Compute::Serial),
            oacc::KernelsOp | oacc::KernelsLoopOp => Some(Compute::Kernels),
            _ => self.meanings().find_map(|meaning| match meaning {
                OaccClause::Compute(compute) => Some(*compute),
                _ => None,
            }),
        }
    }

    /// Whether it is or includes a loop construct.
    pub fn is_loop(&self) -> bool {
        let combined = [oacc::ParallelLoopOp, oacc::SerialLoopOp, oacc::KernelsLoopOp];
        self.op.is(oacc::LoopOp) || self.op.is(oacc::NestOp) || combined.contains(&self.op.opcode())
    }

    /// Whether it only moves data or waits, and so means nothing where memory is shared.
    pub fn is_data(&self) -> bool {
        self.op.dialect() == "oacc"
            && !self.op.is(oacc::RoutineOp)
            && !self.is_loop()
            && self.compute().is_none()
    }

    pub fn is_sealed(&self) -> bool {
        matches!(self.op.opcode(), oacc::LaunchOp | oacc::NestOp)
    }

    /// Whether it has the clause `name` on any device.
    pub fn has(&self, name: &str) -> bool {
        self.clauses.iter().any(|(clause, _)| clause.name == name)
    }

    pub fn variables(&self) -> Vec<Variable<'c>> {
        let copies = self.meanings().filter_map(|meaning| match meaning {
            OaccClause::Copies(variables) => Some(variables),
            _ => None,
        });
        copies.flatten().copied().collect()
    }

    pub fn counters(&self) -> Vec<Counter<'c>> {
        let counter = |meaning: &OaccClause<'c>| match meaning {
            OaccClause::Counter(counter) => Some(*counter),
            _ => None,
        };
        self.meanings().filter_map(counter).collect()
    }

    /// The first value of each thing that a sealed loop carries.
    pub fn carried(&self) -> Vec<Value<'c>> {
        let first = |meaning: &OaccClause<'c>| match meaning {
            OaccClause::Carry(first) => Some(*first),
            _ => None,
        };
        self.meanings().filter_map(first).collect()
    }

    /// Each variable with what stands for it in the body: in the sealed form, a block argument.
    pub fn copies(&self) -> Vec<(Variable<'c>, Value<'c>)> {
        let variables = self.variables();
        let inside = match self.is_sealed() {
            true => {
                let arguments = self.op.body().arguments();
                arguments[arguments.len().saturating_sub(variables.len())..].to_vec()
            }
            false => variables.iter().map(|variable| variable.value).collect(),
        };
        variables.into_iter().zip(inside).collect()
    }

    /// The defaults, then each `device_type` group.
    pub fn groups(&self) -> Vec<Group<'_, 'c>> {
        let devices = self.meanings().filter_map(|meaning| match meaning {
            OaccClause::DeviceType(devices) => Some(&devices[..]),
            _ => None,
        });
        let runs = self.clauses.split(|(_, meaning)| matches!(meaning, OaccClause::DeviceType(_)));
        let all_devices = std::iter::once(&[][..]).chain(devices);
        all_devices.zip(runs).map(|(devices, clauses)| Group { devices, clauses }).collect()
    }

    /// The groups, the defaults apart, for the first of a device's `names` that has any.
    pub fn groups_for(&self, names: &[&str]) -> Vec<Group<'_, 'c>> {
        let groups = self.groups();
        let naming =
            |name| Vec::from_iter(groups.iter().copied().filter(|g| g.devices.contains(name)));
        names.iter().chain(&["*"]).map(naming).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// What holds on a device which answers to `names`.
    pub fn settings(&self, names: &[&str]) -> Settings<'c> {
        let mut settings = Settings::default();
        for group in self.groups().into_iter().take(1).chain(self.groups_for(names)) {
            for (_, meaning) in group.clauses {
                settings.apply(meaning);
            }
        }
        settings
    }
}

impl<'c> Settings<'c> {
    /// A later clause overrides an earlier one of its kind.
    fn apply(&mut self, clause: &OaccClause<'c>) {
        match clause {
            OaccClause::Gang(gang) => self.gang = Some(*gang),
            OaccClause::Worker(count) => self.worker = Some(*count),
            OaccClause::Vector(length) => self.vector = Some(*length),
            OaccClause::Mode(mode) => self.mode = Some(*mode),
            OaccClause::Collapse { count, .. } => self.collapse = Some(*count),
            OaccClause::Tile(sizes) => self.tile.clone_from(sizes),
            OaccClause::NumGangs(sizes) => self.num_gangs.clone_from(sizes),
            OaccClause::NumWorkers(count) => self.num_workers = Some(*count),
            OaccClause::VectorLength(length) => self.vector_length = Some(*length),
            OaccClause::OnHost(condition) => self.on_host = Some(*condition),
            OaccClause::If(condition) => self.condition = Some(*condition),
            _ => {}
        }
    }

    /// The levels that are named, coarsest first.
    pub fn levels(&self) -> Vec<Level> {
        let worker = self.worker.map(|_| Level::Worker);
        let vector = self.vector.map(|_| Level::Vector);
        [self.gang.map(Gang::level), worker, vector].into_iter().flatten().collect()
    }

    /// How many nested loops the directive governs.
    pub fn depth(&self) -> usize {
        self.collapse.unwrap_or(1).max(self.tile.len())
    }
}
