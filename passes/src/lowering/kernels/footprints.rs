//! What a construct may do to the memory at each pointer that it takes from the host.
//!
//! A pointer has no size. Where its target is not present, the runtime copies the bytes that the
//! subscripts can reach by the bounds of their loops.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::oacc::{Directive, Role};
use pragmata_dialects::prelude::*;

use super::intervals::{Interval, Intervals, alternatives};
use super::raw_memory::allocated_by;
use crate::analysis::alias::{is_stored, root, source_of};
use crate::analysis::dataflow::{Slice, inputs, successors};
use crate::directives::oacc::marks::STRAY;
use crate::lowering::offload::runtime::Runtime;
use crate::rewrite::builder::Builder;
use crate::support::layout::is_unbounded;
use crate::support::members::{offset_terms, size_of};

/// Beyond every offset, and far from overflow.
const FAR: i64 = 1 << 60;

#[derive(Clone, Copy)]
pub struct Footprint<'c> {
    /// The offsets of its first and its last byte.
    range: [Value<'c>; 2],
    /// Whether some access may be anywhere.
    is_unbounded: Value<'c>,
    pub is_written: bool,
    /// Whether pointers are loaded from it.
    has_pointers: bool,
}

pub type Footprints<'c> = HashMap<Value<'c>, Footprint<'c>>;

pub fn footprints_of(launch: Op<'_>) -> Footprints<'_> {
    let (mut intervals, mut all) = (Intervals::new(launch), Footprints::new());
    for object in inputs(launch).into_iter().map(root).filter(|it| it.ty().is_llvm_pointer_type()) {
        all.entry(object)
            .or_insert_with(|| Tracer::new(object, launch, &mut intervals).footprint());
    }
    all
}

impl<'c> Footprint<'c> {
    /// Adds `object` to the open directive.
    pub fn announce(self, runtime: Runtime<'c>, object: Value<'c>) {
        let (b, [first, last]) = (runtime.0, self.range);
        if let Some(bytes) = size_of_object(b, object) {
            runtime.variable(runtime.text("known local"), "", object, bytes);
        }
        let flags = [(self.is_written, " written"), (self.has_pointers, " pointers")];
        let flags =
            String::from_iter(flags.into_iter().filter_map(|(holds, word)| holds.then_some(word)));
        let [unbounded, bounded] =
            ["unbounded", "estimated"].map(|it| runtime.text(&format!("used {it}{flags}")));
        let words = b.select(self.is_unbounded, unbounded, bounded);
        runtime.variable(words, "", object, b.add(b.subtract(last, first), b.i64(1)));
        runtime.axis(first, b.i64(1), b.i64(1));
    }
}

fn size_of_object<'c>(b: Builder<'c>, object: Value<'c>) -> Option<Value<'c>> {
    let op = object.definition()?;
    if let Some((count, size)) = allocated_by(op) {
        return Some(b.multiply(b.resize(count, b.context().int_type(64), false), b.i64(size)));
    }
    let global = op.lookup(op.attribute("global_name")?.as_symbol()?)?;
    size_of(global.attribute("global_type")?.as_type()?).filter(|it| *it > 0).map(|it| b.i64(it))
}

/// Follows one object through a construct.
struct Tracer<'a, 'c> {
    object: Value<'c>,
    launch: Op<'c>,
    intervals: &'a mut Intervals<'c>,
    /// The pointers and the memrefs that may refer to it, and the operands that do more than pass those on.
    derived: HashSet<Value<'c>>,
    uses: Vec<Use<'c>>,
    offsets: HashMap<Value<'c>, Interval<'c>>,
}

impl<'a, 'c> Tracer<'a, 'c> {
    fn new(object: Value<'c>, launch: Op<'c>, intervals: &'a mut Intervals<'c>) -> Self {
        let (mut derived, mut pending, mut uses) =
            (HashSet::from([object]), vec![object], Vec::new());
        while let Some(value) = pending.pop() {
            for each @ Use { user, .. } in value.uses() {
                let mut next = user.results();
                next.retain(|it| source_of(*it) == Some(value));
                let is_variable = Directive::of(user)
                    .is_some_and(|it| it.variables().iter().any(|it| it.value == value));
                let passes_on = matches!(user.dialect(), "scf" | "oacc") && !is_variable
                    || matches!(user.opcode(), arith::SelectOp | llvm::SelectOp | hint::ScratchOp);
                if launch.contains(user) && passes_on {
                    next = successors(each);
                    next.retain(|it| it.ty() == value.ty() && it.is_within(launch));
                } else if launch.contains(user) && next.is_empty() {
                    uses.push(each);
                }
                pending.extend(next.into_iter().filter(|it| derived.insert(*it)));
            }
        }
        Self { object, launch, intervals, derived, uses, offsets: HashMap::new() }
    }

    fn footprint(mut self) -> Footprint<'c> {
        let (b, flag) = (self.intervals.b, self.launch.context().int_type(1));
        let (nothing, mut is_unbounded) = ([b.i64(FAR), b.i64(-FAR)], b.integer(flag, 0));
        let (mut range, mut is_written, mut has_pointers) = (nothing, false, false);
        let mut seen = HashSet::new();
        for each @ Use { user, index } in std::mem::take(&mut self.uses) {
            let Some((bytes, writes)) = self.access(each).filter(|_| !user.has_attribute(STRAY))
            else {
                continue;
            };
            is_written |= writes;
            has_pointers |= user.is(llvm::LoadOp) && user.result(0).ty().is_llvm_pointer_type();
            let conditions = self.conditions_of(user);
            let is_whole_view =
                user.operand(index).ty().is_mem_ref() && !is_unbounded_view(user.operand(index));
            if is_whole_view && !seen.insert((user.operand(index), conditions.clone())) {
                continue;
            }
            let runs =
                b.all(conditions.into_iter().map(|(it, holds)| if holds { it } else { b.not(it) }));
            let [Some(first), Some(last)] = bytes else {
                is_unbounded =
                    b.binary(arith::OrIOp, is_unbounded, runs.unwrap_or(b.integer(flag, 1)));
                continue;
            };
            for (end, own) in [first, last].into_iter().enumerate() {
                let own = runs.map_or(own, |runs| b.select(runs, own, nothing[end]));
                range[end] = b.binary([arith::MinSIOp, arith::MaxSIOp][end], range[end], own);
            }
        }
        Footprint { range, is_unbounded, is_written, has_pointers }
    }

    /// The invariant conditions of the branches around `op`, and whether each must hold.
    fn conditions_of(&self, op: Op<'c>) -> Vec<(Value<'c>, bool)> {
        let steps = [op].into_iter().chain(op.ancestors()).zip(op.ancestors());
        let branches =
            steps.take_while(|(inner, _)| *inner != self.launch).filter_map(|(inner, outer)| {
                let condition =
                    self.intervals.invariant(outer.dyn_cast::<scf::IfOp>()?.condition())?;
                Some((condition, inner.block() == outer.body()))
            });
        branches.collect()
    }

    /// The bytes that an operand gives access to, and whether they may be written.
    fn access(&mut self, each @ Use { user, index }: Use<'c>) -> Option<(Interval<'c>, bool)> {
        let (memory, anywhere) = (user.operand(index), Some((Interval::default(), true)));
        let variables = Directive::of(user).map(|it| it.variables()).unwrap_or_default();
        let writes = match (user.opcode(), variables.iter().find(|it| it.value == memory)) {
            (_, Some(it))
                if it.role == Role::Private
                    || it.role == Role::FirstPrivate && user == self.launch =>
            {
                return None;
            }
            (_, Some(it)) => it.role.is_reduction(),
            (llvm::PtrToIntOp | memref::ExtractAlignedPointerAsIndexOp, _) => {
                let slice = Slice::forward(&user.results(), self.launch);
                return anywhere.filter(|_| {
                    slice.values().any(|it| it.defined_by(llvm::IntToPtrOp).is_some())
                });
            }
            (
                llvm::ICmpOp
                | memref::DimOp
                | memref::ExtractStridedMetadataOp
                | memref::PrefetchOp,
                _,
            ) => return None,
            _ if is_stored(each) || user.dialect() != "hint" && user.effects().is_none() => {
                return anywhere;
            }
            _ => !user.is_load() && user.dialect() != "hint",
        };
        let start = self.offset(memory);
        let extent = match (memory.ty().is_mem_ref(), LoadOrStoreOp::unmasked(user)) {
            (true, _) => self.extent_of(memory, user),
            (_, Some(access)) => self.extent(&[], size_of(access.value().ty())),
            _ => return anywhere,
        };
        Some((self.intervals.add(start, extent), writes))
    }

    /// The bytes of elements of `size`, with these subscripts and strides.
    fn extent(&mut self, axes: &[(Interval<'c>, Value<'c>)], size: Option<i64>) -> Interval<'c> {
        let (Some(size), mut elements) = (size, self.intervals.point(0)) else {
            return Interval::default();
        };
        for (subscripts, stride) in axes {
            let stride = self.intervals.of(*stride);
            elements = self.intervals.add(elements, self.intervals.multiply(*subscripts, stride));
        }
        let one = [0, size - 1].map(|it| Some(self.intervals.b.i64(it)));
        self.intervals.add(self.intervals.multiply(elements, self.intervals.point(size)), one)
    }

    fn extent_of(&mut self, memref: Value<'c>, user: Op<'c>) -> Interval<'c> {
        let Some(view) = memref.defining_op::<hint::ViewOp>() else { return Interval::default() };
        let mut axes = Vec::new();
        for (size, stride) in view.sizes().into_iter().zip(view.strides()) {
            let subscripts = match is_unbounded_view(memref) {
                // Every kind of access ends in its subscripts.
                true => user.operands().pop().map(|it| self.intervals.of(it)).unwrap_or_default(),
                false => {
                    let size = self.intervals.of(size);
                    [
                        self.intervals.point(0)[0],
                        self.intervals.add(size, self.intervals.point(-1))[1],
                    ]
                }
            };
            axes.push((subscripts, stride));
        }
        self.extent(&axes, size_of(memref.ty().element_or_self()))
    }

    /// How many bytes from the object `value` may start.
    fn offset(&mut self, value: Value<'c>) -> Interval<'c> {
        if let Some(known) = self.offsets.get(&value) {
            return *known;
        }
        let found = if value == self.object {
            self.intervals.point(0)
        } else if let Some(view) = value.defining_op::<hint::ViewOp>() {
            self.offset(view.address())
        } else if let Some((gep, (bytes, terms))) =
            value.defining_op::<llvm::GEPOp>().and_then(|it| Some((it, offset_terms(it)?)))
        {
            let base = self.offset(gep.base());
            terms.into_iter().fold(
                self.intervals.add(base, self.intervals.point(bytes)),
                |sum, (index, stride)| {
                    let index = self.intervals.of(index);
                    self.intervals
                        .add(sum, self.intervals.multiply(index, self.intervals.point(stride)))
                },
            )
        } else {
            let mut all = alternatives(value).unwrap_or_default();
            all.retain(|it| self.derived.contains(it));
            let all = Vec::from_iter(all.into_iter().map(|it| self.offset(it)));
            all.into_iter()
                .reduce(|one, other| self.intervals.union(one, other))
                .unwrap_or_default()
        };
        *self.offsets.entry(value).or_insert(found)
    }
}

fn is_unbounded_view(memref: Value<'_>) -> bool {
    is_unbounded(memref.ty())
}
