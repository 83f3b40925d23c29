//! Chooses the vector width and the interleave count, and says which loops LLVM vectorizes as well.

use pragmata_dialects::hint::Lanes;
use pragmata_dialects::prelude::*;
use pragmata_targets::{Costs, Registers};

use super::divergence::Divergence;
use super::transpose;
use crate::analysis::accesses::{element_access, element_accesses};
use crate::analysis::affine::AffineExpr;
use crate::analysis::calls::reachable;
use crate::analysis::for_loop::For;
use crate::analysis::loops::Loop;
use crate::analysis::recurrence;
use crate::math::approximate;
use crate::support::layout::byte_size;
use crate::support::loop_attrs::{LoopFlag, NONTEMPORAL};
use crate::transforms::utils::promotion::promotion_scope;

/// The greatest vector width and interleave count.
const MAX_WIDTH: u32 = 64;
const MAX_INTERLEAVE: u32 = 16;

/// The longest block of a split that is done in one step, with no loop left.
const MAX_BLOCK: i64 = 256;

/// LLVM unrolls an inner loop of so few trips, which is then no chain from one to the next.
const FEW_TRIPS: i64 = 8;

#[derive(Clone, Copy, Default)]
pub struct Request {
    pub lanes: Lanes,
    pub interleave: Option<u32>,
    /// Whether it is OpenACC's, which leaves the numbers to the compiler and names only a limit.
    pub is_implied: bool,
}

/// Whether LLVM would leave a loop scalar, waste half its lanes, or keep a block out of registers.
pub fn is_beyond_llvm(the_loop: For<'_>) -> bool {
    let all = reachable(the_loop.op);
    all.iter().skip(1).any(|op| {
        Loop::of(*op).is_some() || approximate::applies_to(*op) || op.has_attribute(NONTEMPORAL)
    }) || LoopFlag::FULL_WIDTH.is_on(the_loop.op)
        || block_length(the_loop).is_some()
        || !transpose::find(the_loop, transpose::MIN_SIDE).is_empty()
}

pub fn block_length(the_loop: For<'_>) -> Option<i64> {
    let is_block = LoopFlag::IN_BLOCK.is_on(the_loop.op) || promotion_scope(the_loop).is_some();
    let length = the_loop.constant_trips().or(the_loop.block_size());
    length.filter(|length| is_block && (1..=MAX_BLOCK).contains(length))
}

/// Whether an innermost loop could be vectorized, and would need fewer gathers than `the_loop`.
pub fn has_better_inner_loop(the_loop: For<'_>) -> bool {
    For::all_in(the_loop.op).into_iter().skip(1).any(|inner| {
        let accesses = || element_accesses(inner.op).filter_map(|it| it.affine_subscripts());
        let gathers = |iv| accesses().filter(|subscripts| needs_gather(subscripts, iv)).count();
        inner.constant_trips().is_none_or(|trips| trips >= 16)
            && inner.as_loop().is_innermost()
            && recurrence::strict_fp_op(inner.as_loop()).is_none()
            && gathers(inner.iv()) < gathers(the_loop.iv())
    })
}

fn needs_gather<'c>(subscripts: &[AffineExpr<'c>], iv: Value<'c>) -> bool {
    let mut strides = subscripts.iter().rev().map(|expr| expr.coefficient(iv));
    !matches!(strides.next(), None | Some(0 | 1)) || strides.any(|stride| stride != 0)
}

/// The vector width and the interleave count.
pub fn choose_shape<'c>(
    the_loop: For<'c>,
    divergence: &Divergence<'c>,
    registers: Registers,
    costs: &Costs,
    request: Request,
    block: Option<i64>,
) -> (i64, i64) {
    let bytes = widest_element(the_loop, divergence);
    let lanes_in = |bits: u32| (i64::from(bits) / 8 / bytes).clamp(2, MAX_WIDTH.into());
    let is_narrow = request.is_implied && waits_for_divider(the_loop, divergence, costs);
    let preferred = lanes_in(if is_narrow { registers.llvm_bits } else { registers.bits });
    let trips = block.or(the_loop.constant_trips());
    let width = vector_width(request, preferred, trips);
    let needed = trips.map_or(i64::MAX, |it| (it.max(1) as u64).div_ceil(width as u64) as i64);
    let interleave = match (block, request.interleave) {
        (Some(_), _) => needed,
        (_, Some(asked)) => asked.min(MAX_INTERLEAVE).into(),
        _ => {
            let vectors = i64::from(registers.count) * lanes_in(registers.bits) / width;
            1 << interleave_count(the_loop, divergence, width, vectors, costs).min(needed).ilog2()
        }
    };
    (width, interleave)
}

/// The bytes of the widest float that varies, or else of the widest integer that the lanes access.
fn widest_element<'c>(the_loop: For<'c>, divergence: &Divergence<'c>) -> i64 {
    let varies = |value: &Value<'c>| divergence.varies(*value);
    let types = the_loop.visit().filter_map(|op| match element_access(op) {
        Some(it) => op.operands().iter().any(varies).then(|| it.memory.ty().element_or_self()),
        None => op.results().pop().filter(varies).map(Value::ty).filter(|ty| ty.is_float()),
    });
    let (floats, integers): (Vec<_>, Vec<_>) = types.partition(|ty| ty.is_float());
    let types = if floats.is_empty() { integers } else { floats };
    types.into_iter().filter_map(byte_size).max().unwrap_or(4)
}

/// The requested width if it is possible, and else no more lanes than the loop can fill.
fn vector_width(request: Request, preferred: i64, trips: Option<i64>) -> i64 {
    let asked = request.lanes.width.filter(|it| it.is_power_of_two() && *it <= MAX_WIDTH);
    match (asked.map(i64::from), trips) {
        (Some(asked), _) if request.is_implied => asked.clamp(2, preferred),
        (Some(asked), _) => asked,
        (None, Some(trips)) => preferred.min((trips.max(2) as u64).next_power_of_two() as i64),
        (None, None) => preferred,
    }
}

/// Independent chains of operations hide latency, as far as so many `vectors` can hold them.
fn interleave_count<'c>(
    the_loop: For<'c>,
    divergence: &Divergence<'c>,
    width: i64,
    vectors: i64,
    costs: &Costs,
) -> i64 {
    let carried =
        |op: Op<'c>| op.body().arguments().iter().filter(|it| divergence.varies(**it)).count();
    let is_unrolled =
        |op| For::of(op).and_then(For::constant_trips).is_some_and(|it| it <= FEW_TRIPS);
    let inner = the_loop.visit().skip(1).filter(|op| Loop::of(*op).is_some() && !is_unrolled(*op));
    let chains = inner.map(carried).max();
    let fitting = vectors / chains.map_or(12, |chains| 4 * chains.max(1) as i64);
    let fitting = if transpose::find(the_loop, width).is_empty() { fitting } else { 1 };
    let min = if chains.is_none() { min_interleave(the_loop, width, costs) } else { 1 };
    fitting.max(min).clamp(1, costs.chains)
}

/// Whether quotients and roots set the pace of all its inner loops. The divider takes a whole register
/// in halves, so where whole ones slow the clock they only lose.
fn waits_for_divider<'c>(the_loop: For<'c>, divergence: &Divergence<'c>, costs: &Costs) -> bool {
    let waits = |inner: &Loop<'c>| {
        let work = inner.op.select(|op| op.results().into_iter().any(|it| divergence.varies(it)));
        let slow =
            work.iter().filter(|op| matches!(op.opcode(), arith::DivFOp | math::SqrtOp)).count();
        !work.iter().any(|op| approximate::applies_to(*op))
            && work.len() <= slow * costs.division as usize
    };
    let inner = the_loop.visit().skip(1).filter_map(Loop::of);
    let innermost = Vec::from_iter(inner.filter(|inner| inner.is_innermost()));
    !innermost.is_empty() && innermost.iter().all(waits)
}

/// The interleave count that an innermost loop needs, however few the registers are.
fn min_interleave(the_loop: For<'_>, width: i64, costs: &Costs) -> i64 {
    let needs = |op: Op<'_>| match op.has_attribute(NONTEMPORAL) {
        // A line that is half non-temporal and half stored by the remainder goes to memory twice.
        true => byte_size(op.cast::<LoadOrStoreOp>().value().ty())
            .map(|bytes| costs.cache_line / (width * bytes)),
        // A polynomial is too long a chain for the processor to overlap with the next iteration.
        false => approximate::applies_to(op).then_some(costs.polynomial_chains),
    };
    the_loop.visit().filter_map(needs).max().unwrap_or(1)
}
