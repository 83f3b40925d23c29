//! `--pragmata-fuse-linalg`: fuses the outer loops of `linalg` operations that pass buffers to each other.
//!
//! ```text
//! %sum = memref.alloc : memref<?xf32>          for i
//! for i, j: sum[i] += a[i][j]           =>       %sum = memref.alloca : memref<f32>
//! for i, j: b[i][j] = a[i][j] / sum[i]           for j: sum += a[i][j]
//!                                                for j: b[i][j] = a[i][j] / sum
//! ```
//!
//! A row then stays in the cache from its producer to its consumers, and a temporary shrinks to one row.
//! Passes over a row become one if each has vectors. Each element still gets the same operations in the
//! same order.

use std::ops::Range;

use pragmata_dialects::prelude::*;

use crate::analysis::alias::{are_disjoint, root};
use crate::analysis::dataflow::inputs;
use crate::analysis::for_loop::For;
use crate::analysis::recurrence::is_inexact;
use crate::analysis::structured::{Operand, Structured};
use crate::math::approximate::calls_library;
use crate::rewrite::builder::Builder;
use crate::rewrite::linalg::to_loops;
use crate::support::layout::{dense_memref, is_injective_layout};

/// The most operations in one nest. The scheduler's time grows faster than their number.
const MAX_MEMBERS: usize = 12;

/// The trips of a batch that leave each thread whole products.
pub const MIN_BATCH: i64 = 8;

/// The operations by which a vector loop reduces.
const REDUCTIONS: [Opcode; 9] = [
    arith::AddFOp,
    arith::MulFOp,
    arith::MaximumFOp,
    arith::MinimumFOp,
    arith::MaxNumFOp,
    arith::MinNumFOp,
    arith::AddIOp,
    arith::MaxSIOp,
    arith::MinSIOp,
];

/// An operation, and what it does to each buffer.
struct Member<'c> {
    structured: Structured<'c>,
    buffers: Vec<Operand<'c>>,
}

/// Some consecutive members whose loops at one depth become one.
struct Fusion {
    members: Range<usize>,
    /// The fusions one loop further in.
    inner: Vec<Fusion>,
}

pub fn fuse_all(root: Op<'_>) -> Result<(), Reported> {
    let has_candidates = |it: &Block| it.ops().into_iter().filter_map(Structured::of).count() > 1;
    for block in Vec::from_iter(root.visit().flat_map(Op::blocks).filter(has_candidates)) {
        for mut group in groups_in(block).into_iter().filter(|it| is_worth_fusing(it, 0)) {
            gather(&mut group);
            let fusion = Fusion::plan(&group, 0, 0);
            let nests = group.iter().map(|it| to_loops(it.structured));
            fusion.apply(&nests.collect::<Result<Vec<_>, _>>()?, 0);
        }
    }
    Ok(())
}

impl<'c> Member<'c> {
    fn of(op: Op<'c>) -> Option<Self> {
        let structured = Structured::of(op)?;
        let is_closed = op.body().statements().iter().all(|it| it.is_effect_free());
        let mut buffers = structured.operands();
        buffers.retain(|it| it.value.ty().is_mem_ref());
        (is_closed && op.results().is_empty()).then_some(Self { structured, buffers })
    }

    /// Whether one iteration of the loop at `depth` is as good a unit of work as the whole loop. It is not
    /// if the iterations share a matrix, as the rows of a product do.
    fn may_give_up(&self, depth: usize) -> bool {
        let Structured { rank, .. } = self.structured;
        let is_shared_matrix = |it: &Operand, dimension: usize| {
            !it.varies_with(dimension)
                && (dimension..rank).filter(|at| it.varies_with(*at)).count() > 1
        };
        let is_reused = |dimension| self.buffers.iter().any(|it| is_shared_matrix(it, dimension));
        let is_batch = || self.structured.constant_trips(depth) >= Some(MIN_BATCH);
        depth < rank && !is_reused(depth) && (!(depth..rank).any(is_reused) || is_batch())
    }

    /// Whether the loops at `depth` can be one. They have the same trips if they index the same buffer.
    fn may_join(&self, group: &[Self], depth: usize) -> bool {
        let earlier = || group.iter().flat_map(|it| &it.buffers);
        let pairs = || earlier().flat_map(|one| self.buffers.iter().map(move |other| [one, other]));
        let is_aligned = |[one, other]: [&Operand; 2]| {
            one.value == other.value
                && is_injective_layout(one.value.ty())
                && one.axis_of(depth).is_some_and(|it| other.axis_of(depth) == Some(it))
        };
        group.len() < MAX_MEMBERS
            && group.iter().chain([self]).all(|it| it.may_give_up(depth))
            && pairs().all(|pair| is_aligned(pair) || is_harmless(pair))
            && (pairs().any(is_aligned) || self.has_trips_of(&group[0], depth))
    }

    /// Whether `depth` is its innermost loop, and that has vectors whatever else is in it. A sum that keeps
    /// its order, or an access across rows, would cost the others their lanes.
    fn is_vector_loop(&self, depth: usize) -> bool {
        let Structured { op, rank } = self.structured;
        let is_along_row = |it: &Operand| it.axis_of(depth).is_some_and(|at| at + 1 == it.rank());
        let is_reduction = |position: usize| {
            let old = op.body().argument(position);
            let step = old.users().next().filter(|_| old.uses().len() == 1);
            step.is_some_and(|step| {
                step.results() == op.body().terminator().operands()
                    && REDUCTIONS.contains(&step.opcode())
                    && (!is_inexact(step) || step.allows(FastMath::REASSOCIATE))
            })
        };
        let is_regular = |(position, it): (usize, &Operand)| match it.varies_with(depth) {
            true => is_along_row(it),
            false => !it.is_output || is_reduction(position),
        };
        let is_vector = |it: &Op| it.regions().is_empty() && !calls_library(*it);
        depth + 1 == rank
            && self.structured.operands().iter().enumerate().all(is_regular)
            && op.body().statements().iter().all(is_vector)
    }

    /// Whether it starts a reduction along the rows of `earlier`, and may do so ahead of that.
    fn may_overtake(&self, earlier: &Self) -> bool {
        let is_apart = |own| earlier.buffers.iter().all(|other| is_harmless([own, other]));
        self.structured.only_copies()
            && self.structured.rank + 1 == earlier.structured.rank
            && earlier.is_vector_loop(self.structured.rank)
            && self.buffers.iter().all(is_apart)
    }

    fn has_trips_of(&self, other: &Self, depth: usize) -> bool {
        let trips = |it: &Self| {
            it.buffers
                .iter()
                .filter_map(|it| Some(size_of(it.value, it.axis_of(depth)?)))
                .collect::<Vec<_>>()
        };
        trips(self).iter().any(|it| trips(other).contains(it))
    }
}

/// Whether the order of two accesses cannot matter.
fn is_harmless<'c>([one, other]: [&Operand<'c>; 2]) -> bool {
    let roots = [one.value, other.value].map(root);
    !one.is_output && !other.is_output || roots[0] != roots[1] && are_disjoint(roots[0], roots[1])
}

/// A size, in a form that is equal to others only if the sizes are.
#[derive(PartialEq)]
enum Size<'c> {
    Constant(i64),
    Computed(Value<'c>),
    Of(Value<'c>, usize),
}

fn size_of(buffer: Value<'_>, axis: usize) -> Size<'_> {
    let shape = buffer.ty().shape().unwrap_or_default();
    match (shape[axis], buffer.definition().filter(|op| op.is_allocation())) {
        (Some(size), _) => Size::Constant(size),
        (None, None) => Size::Of(buffer, axis),
        (None, Some(alloc)) => {
            let size = alloc.operand(shape[..axis].iter().filter(|it| it.is_none()).count());
            let of = |it: memref::DimOp<'_>| it.index().constant();
            match size.defining_op::<memref::DimOp>() {
                Some(dim)
                    if let Some(axis) = of(dim)
                        && dim.source().ty().is_mem_ref() =>
                {
                    size_of(dim.source(), axis as usize)
                }
                _ => Size::Computed(size),
            }
        }
    }
}

/// What may stand between two members.
fn is_passable(op: Op<'_>) -> bool {
    op.regions().is_empty()
        && (op.is_effect_free() || op.is_allocation() || op.is(memref::DeallocOp))
}

fn groups_in(block: Block<'_>) -> Vec<Vec<Member<'_>>> {
    let mut groups = vec![Vec::<Member>::new()];
    for op in block.statements().into_iter().filter(|op| !is_passable(*op)) {
        match (Member::of(op), groups.last_mut()) {
            (Some(member), Some(group)) if !group.is_empty() && member.may_join(group, 0) => {
                group.push(member)
            }
            (member, _) => groups.push(Vec::from_iter(member)),
        }
    }
    groups
}

fn is_worth_fusing(group: &[Member<'_>], depth: usize) -> bool {
    let is_one_pass = depth > 0 && group.iter().all(|it| it.is_vector_loop(depth));
    let least_rank = if is_one_pass { depth + 1 } else { depth + 2 };
    let passes_on = |at: usize| {
        let later = || group[at + 1..].iter().flat_map(|it| &it.buffers);
        group[at]
            .buffers
            .iter()
            .any(|one| one.rank() >= least_rank && later().any(|other| one.value == other.value))
    };
    (0..group.len()).any(passes_on)
}

/// Makes the members consecutive. The start of a reduction then stands between no two passes over a row.
fn gather(group: &mut [Member<'_>]) {
    let [first, last] = [0, group.len() - 1].map(|at| group[at].structured.op);
    let between = std::iter::successors(first.next(), |op| op.next()).take_while(|op| *op != last);
    let behind = Builder::after(last);
    for op in Vec::from_iter(between.filter(|op| is_passable(*op))) {
        if op.is(memref::DeallocOp) { behind.move_here(op) } else { op.move_before(first) }
    }
    for at in 1..group.len() {
        if group[at].may_overtake(&group[at - 1]) {
            group[at].structured.op.move_before(group[at - 1].structured.op);
            group.swap(at - 1, at);
        }
    }
}

impl Fusion {
    /// For a `group` that starts at position `first`.
    fn plan(group: &[Member<'_>], first: usize, depth: usize) -> Self {
        let (mut inner, mut start) = (Vec::new(), 0);
        for end in 1..=group.len() {
            let run = &group[start..end];
            if group.get(end).is_none_or(|next| !next.may_join(run, depth + 1)) {
                let is_due = is_worth_fusing(run, depth + 1);
                inner.extend(is_due.then(|| Self::plan(run, first + start, depth + 1)));
                start = end;
            }
        }
        Self { members: first..first + group.len(), inner }
    }

    fn apply(&self, nests: &[Vec<For<'_>>], depth: usize) {
        merge(&Vec::from_iter(nests[self.members.clone()].iter().map(|it| it[depth])));
        self.inner.iter().for_each(|it| it.apply(nests, depth + 1));
    }
}

/// Moves the bodies of consecutive `loops` into the first.
fn merge(loops: &[For<'_>]) {
    let fused = loops[0];
    for the_loop in &loops[1..] {
        let end = Builder::before(fused.body().terminator());
        the_loop.iv().replace_with(fused.iv());
        let between =
            std::iter::successors(fused.next(), |op| op.next()).take_while(|op| *op != the_loop.op);
        Vec::from_iter(between).into_iter().for_each(|op| op.move_before(fused.op));
        the_loop.body().statements().into_iter().for_each(|op| end.move_here(op));
        the_loop.erase();
    }
    let allocations = fused.visit().flat_map(inputs).filter_map(Value::definition);
    let mut temporaries = Vec::new();
    for alloc in allocations.filter(|op| op.is_allocation() && !fused.contains(*op)) {
        temporaries.extend((!temporaries.contains(&alloc)).then_some(alloc));
    }
    temporaries.into_iter().for_each(|it| contract(it, fused));
}

/// Gives each iteration a buffer for its own part of `alloc`, if nothing else uses that.
fn contract<'c>(alloc: Op<'c>, fused: For<'c>) {
    let (old, ty) = (alloc.result(0), alloc.result(0).ty());
    let (frees, users): (Vec<_>, Vec<_>) = old.users().partition(|op| op.is(memref::DeallocOp));
    let access = |op: Op<'c>| {
        LoadOrStoreOp::unmasked(op).filter(|it| fused.contains(op) && it.memory() == old)
    };
    let Some(accesses) = users.into_iter().map(access).collect::<Option<Vec<_>>>() else { return };
    let mut shape = ty.shape().unwrap_or_default();
    let is_own = |axis: &usize| accesses.iter().all(|it| it.indices()[*axis] == fused.iv());
    let Some(axis) =
        (0..shape.len()).find(is_own).filter(|_| ty.is_dense() && alloc.block() == fused.block())
    else {
        return;
    };

    let mut sizes = alloc.operands();
    if shape.remove(axis).is_none() {
        sizes.remove(shape[..axis].iter().filter(|it| it.is_none()).count());
    }
    let draft =
        Builder::at_start(fused.body(), alloc.location()).op(memref::AllocaOp::with(&sizes, &[]));
    let draft = draft.attributes_from(alloc, if shape.is_empty() { &[] } else { &["alignment"] });
    let new = draft.value(dense_memref(ty.element_or_self(), &shape));
    for access in accesses {
        let mut indices = access.indices();
        indices.remove(axis);
        access.set_address(new, &indices);
    }
    frees.into_iter().chain([alloc]).for_each(Op::erase);
}
