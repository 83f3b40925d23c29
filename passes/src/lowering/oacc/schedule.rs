//! How each loop runs: who shares its iterations, and with how many lanes.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::oacc::{Directive, Mode, Operator, Role, Settings, Size};
use pragmata_dialects::prelude::*;
use pragmata_targets::Costs;

use crate::analysis::calls::is_call;
use crate::analysis::loops::Loop;
use crate::analysis::reduction::{self, Accumulation};
use crate::directives::oacc::structure::nests;
use crate::directives::oacc::variable::{Variable, variables};
use crate::rewrite::builder::Builder;
use crate::support::layout::byte_size;

/// The most lanes that LLVM can be asked for: 16 vectors of 64.
const MAX_LANES: i64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Every gang that meets the loop runs all of it.
    Whole,
    /// The gangs along a dimension share it, if the loop's own `if` allows.
    Gangs(u8),
    /// It was meant for the gangs along a dimension but must run in order, so the first takes it.
    FirstGang(u8),
    /// The workers of the only gang share it. They run as the gangs of a launch of its own.
    Workers,
}

/// A request for vector lanes.
#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    /// The lanes to run at once, if the program names a constant.
    pub count: Option<i64>,
    /// Whether that is what the program names, or it names nothing.
    pub is_as_asked: bool,
    /// Whether LLVM may take the iterations for independent without looking.
    pub is_promised: bool,
    /// Whether no clause asks for them.
    pub is_implicit: bool,
}

impl Lanes {
    pub(super) fn new(length: Option<Size<'_>>, is_promised: bool) -> Self {
        let asked = length.and_then(Size::constant);
        let count = asked.map(|asked| 1 << asked.clamp(1, MAX_LANES).ilog2());
        let is_as_asked = length.is_none() || asked.is_some() && count == asked;
        Self { count, is_as_asked, is_promised, is_implicit: false }
    }

    pub(super) fn implicit(is_promised: bool) -> Self {
        Self { is_implicit: true, ..Self::new(None, is_promised) }
    }
}

/// How one loop runs. It holds no values, since lowering other constructs replaces them.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub sharing: Sharing,
    pub lanes: Option<Lanes>,
    pub mode: Mode,
    /// Whether iterations may run at once, if the loop's own `if` allows.
    pub is_parallel: bool,
    /// Whether the iterations may run in another order, as tiling makes them.
    pub may_reorder: bool,
    /// Whether every gang meets the loop, and so may reduce into the same variable.
    pub meets_all_gangs: bool,
    /// Whether the gangs share no other loop. A program may rely on two loops being shared out alike.
    pub is_only_shared: bool,
}

impl Schedule {
    /// How the results of those who share `nest` are to be combined, for each carried value. In a
    /// loop that runs in order, or for a value that never changes, the first one's is the result.
    pub fn accumulations(self, nest: Op<'_>) -> Vec<Accumulation> {
        let the_loop = Loop { op: nest };
        let of = |carried| match self.is_parallel {
            true => reduction::of_iter_arg(the_loop, carried)
                .expect("only loops that reduce are parallel"),
            false => Accumulation::Unchanged,
        };
        the_loop.iter_args().iter().map(of).collect()
    }

    /// Whether the loop may be shared out, where that is not simply so.
    pub fn may_share<'c>(self, b: Builder<'c>, settings: &Settings<'c>) -> Option<Value<'c>> {
        match self.sharing {
            Sharing::FirstGang(_) => Some(b.integer(b.context().int_type(1), 0)),
            _ => settings.condition,
        }
    }
}

impl Sharing {
    pub fn dimension(self) -> Option<u8> {
        match self {
            Self::Whole => None,
            Self::Workers => Some(1),
            Self::Gangs(dimension) | Self::FirstGang(dimension) => Some(dimension),
        }
    }
}

#[derive(Default)]
pub struct Schedules<'c> {
    pub(super) loops: HashMap<Op<'c>, Schedule>,
    /// The launches that must run with one gang, and why.
    pub(super) single: HashMap<Op<'c>, &'c str>,
    /// The launches whose gangs take [slices](super::slices).
    pub sliced: HashSet<Op<'c>>,
}

impl<'c> Schedules<'c> {
    pub fn of(&self, nest: Op<'c>) -> Schedule {
        self.loops[&nest]
    }

    /// Why `launch` must run with one gang, if it must.
    pub fn needs_single_gang(&self, launch: Op<'c>) -> Option<&'c str> {
        self.single.get(&launch).copied()
    }

    /// The loops of `launch` that are distributed along a dimension and stand in no other such.
    pub fn outermost_gang_nests(&self, launch: Op<'c>) -> Vec<Op<'c>> {
        let mut all = nests(launch);
        all.retain(|nest| self.of(*nest).sharing.dimension().is_some());
        let is_outermost = |nest: &Op<'c>| !nest.ancestors().any(|outer| all.contains(&outer));
        all.iter().copied().filter(is_outermost).collect()
    }

    /// Where the gangs of `launch` go if it names no number. There must be one dimension for all
    /// the outermost gang loops, or else some gangs would only repeat the work of others.
    pub fn dimension_to_fill(&self, launch: Op<'c>) -> Option<u8> {
        let has_work =
            nests(launch).iter().any(|nest| matches!(self.of(*nest).sharing, Sharing::Gangs(_)));
        let outermost = self.outermost_gang_nests(launch);
        let mut dimensions = outermost.iter().map(|nest| self.of(*nest).sharing.dimension());
        dimensions.next().filter(|first| has_work && dimensions.all(|other| other == *first))?
    }

    /// Whether the number of gangs must not follow that of the threads, since a floating-point scalar is
    /// rounded differently with each number. Many gangs cannot all have copies of an array, repeat much
    /// work, or wait for each other.
    pub fn has_fixed_gangs(&self, launch: Op<'c>) -> bool {
        let shared = self.outermost_gang_nests(launch);
        let directives = [launch].into_iter().chain(shared.clone()).filter_map(Directive::of);
        let all = Vec::from_iter(directives.flat_map(|it| variables(&it)));
        let rounds = |ty: Type| ty.is_float() || ty.is_complex();
        let is_sum = |it: &Variable| match it.role {
            Role::Reduction(operator) => {
                matches!(operator, Operator::Add | Operator::Mul)
                    && rounds(it.shape.pointee.unwrap_or(it.shape.original.ty().element_or_self()))
            }
            role => role.is_reduction(),
        };
        let carries_sum = |nest: &Op<'c>| {
            let mut results = nest.results().into_iter().zip(self.of(*nest).accumulations(*nest));
            results.any(|(result, how)| {
                let operator = how.combiner().map(|it| it.operator);
                rounds(result.ty()) && matches!(operator, Some(Operator::Add | Operator::Mul))
            })
        };
        // A complex number or a struct may come as a short array.
        let is_small = |it: &Variable| {
            let bytes = byte_size(it.shape.pointee.unwrap_or(it.shape.original.ty()));
            it.shape.is_scalar() || bytes.is_some_and(|it| it <= Costs::GENERIC.cache_line)
        };
        let is_repeated_work = |op: Op<'c>| {
            (Loop::of(op).is_some() || is_call(op)) && !shared.iter().any(|nest| nest.contains(op))
        };
        (all.iter().any(is_sum) || shared.iter().any(carries_sum))
            && all.iter().all(|it| it.role == Role::Private || is_small(it))
            && !launch.visit().any(is_repeated_work)
            && self.exchanging_nests(launch).is_empty()
    }

    /// How the gangs' own versions of `value`, which their launch yields, make its result. The
    /// results of `exchanging` loops are the same in all of them.
    pub fn across_gangs(&self, value: Value<'c>, exchanging: &[Op<'c>]) -> Accumulation {
        let is_partial =
            |nest: &Op<'c>| self.of(*nest).sharing != Sharing::Whole && !exchanging.contains(nest);
        let nest = value.defined_by(oacc::NestOp).filter(is_partial);
        nest.map_or(Accumulation::Unchanged, |nest| {
            self.of(nest).accumulations(nest)[value.position()]
        })
    }

    /// The gang loops whose results are used within `launch`, so that gangs must exchange them.
    pub fn exchanging_nests(&self, launch: Op<'c>) -> Vec<Op<'c>> {
        let only_leaves = |user: Op| user.is(oacc::YieldOp) && user.block() == launch.body();
        let exchanges = |nest: &Op<'c>| {
            self.of(*nest).sharing != Sharing::Whole
                && !nest.results().into_iter().flat_map(Value::users).all(only_leaves)
        };
        nests(launch).into_iter().filter(exchanges).collect()
    }
}
