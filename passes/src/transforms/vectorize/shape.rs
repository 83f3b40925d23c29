//! Chooses the vector width and the interleave count, and says which loops LLVM vectorizes as well.

use pragmata_dialects::hint::Lanes;
use pragmata_dialects::prelude::*;
use pragmata_targets::{Costs, Registers};

use super::divergence::Divergence;
use super::transpose;
use crate::analysis::accesses::element_access;
use crate::analysis::calls::reachable;
use crate::analysis::for_loop::For;
use crate::analysis::loops::Loop;
use crate::analysis::recurrence;
use crate::math::approximate;
use crate::support::layout::byte_size;
use crate::support::loop_attrs::{LoopFlag, NONTEMPORAL};
use crate::transforms::utils::promotion::promotion_scope;

/// The most lanes of one vector, and the most vectors of one value.
const MAX_WIDTH: u32 = 64;
const MAX_PARTS: u32 = 16;

/// The longest block of a split that is done in one step, with no loop left.
const MAX_BLOCK: i64 = 256;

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
        || !transpose::find(the_loop, transpose::LEAST_SIDE).is_empty()
}

pub fn block_length(the_loop: For<'_>) -> Option<i64> {
    let is_block = LoopFlag::IN_BLOCK.is_on(the_loop.op) || promotion_scope(the_loop).is_some();
    the_loop
        .constant_trips()
        .or(the_loop.block_size())
        .filter(|length| is_block && (1..=MAX_BLOCK).contains(length))
}

/// Whether an innermost loop could have lanes, and would need fewer gathers than `the_loop`.
pub fn has_better_inner_loop(the_loop: For<'_>) -> bool {
    For::all_in(the_loop.op).into_iter().skip(1).any(|inner| {
        let places = Vec::from_iter(
            inner
                .op
                .walk()
                .into_iter()
                .filter_map(element_access)
                .filter_map(|access| access.affine_subscripts()),
        );
        let scattered = |iv| {
            places
                .iter()
                .filter(|b| {
                    b.iter().rev().enumerate().any(|(axis, expr)| {
                        expr.coefficient(iv) != 0 && (axis > 0 || expr.coefficient(iv) != 1)
                    })
                })
                .count()
        };
        let is_long = inner.constant_trips().is_none_or(|trips| trips >= 16);
        is_long
            && inner.as_loop().is_innermost()
            && recurrence::first_strict(inner.as_loop()).is_none()
            && scattered(inner.iv()) < scattered(the_loop.iv())
    })
}

/// The lanes of a vector, and the parts of a value.
pub fn choose_shape<'c>(
    the_loop: For<'c>,
    divergence: &Divergence<'c>,
    registers: Registers,
    costs: &Costs,
    request: Request,
    block: Option<i64>,
) -> (i64, i64) {
    let data = the_loop.walk().into_iter().filter_map(|op| match element_access(op) {
        Some(access) => op
            .operands()
            .into_iter()
            .any(|operand| divergence.varies(operand))
            .then(|| access.memory.ty().element_or_self()),
        None => op
            .results()
            .pop()
            .filter(|result| divergence.varies(*result) && result.ty().is_float())
            .map(Value::ty),
    });
    let (floats, integers): (Vec<_>, Vec<_>) = data.partition(|ty| ty.is_float());
    let bytes = if floats.is_empty() { integers } else { floats }
        .into_iter()
        .filter_map(byte_size)
        .max()
        .unwrap_or(4);
    let lanes_in = |bits: u32| (i64::from(bits) / 8 / bytes).clamp(2, MAX_WIDTH.into());
    let native = lanes_in(registers.bits);
    let asked = request
        .lanes
        .width
        .filter(|width| width.count_ones() == 1 && *width <= MAX_WIDTH)
        .map(i64::from);
    let width = if request.is_implied {
        let most = if waits_for_divider(the_loop, divergence, costs) {
            lanes_in(registers.llvm_bits)
        } else {
            native
        };
        asked.map_or(most, |asked| asked.clamp(2, most))
    } else {
        asked.unwrap_or(native)
    };

    let trips = block.or(the_loop.constant_trips());
    let width = trips
        .filter(|_| asked.is_none())
        .map_or(width, |trips| width.min((trips.max(2) as u64).next_power_of_two() as i64));
    let needed = trips.map(|trips| (trips.max(1) as u64).div_ceil(width as u64) as i64);
    if block.is_some() {
        return (width, needed.unwrap_or(1));
    }
    // Independent chains of operations hide latency, if the registers can hold them.
    let inner = the_loop.walk().into_iter().skip(1).filter_map(Loop::of);
    let chains = inner
        .map(|inner| {
            inner
                .op
                .body()
                .arguments()
                .into_iter()
                .filter(|value| divergence.varies(*value))
                .count()
        })
        .max();
    let room = i64::from(registers.count) * native
        / width
        / chains.map_or(12, |chains| 4 * chains.max(1) as i64);
    let room = if transpose::find(the_loop, width).is_empty() { room } else { 1 };
    let least = if chains.is_none() { least_parts(the_loop, width, costs) } else { 1 };
    let chosen =
        1 << room.max(least).clamp(1, costs.chains).min(needed.unwrap_or(i64::MAX)).ilog2();
    (width, request.interleave.map_or(chosen, |asked| asked.min(MAX_PARTS).into()))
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

/// The parts that an innermost loop needs, however few the registers are.
fn least_parts(the_loop: For<'_>, width: i64, costs: &Costs) -> i64 {
    let needs = |op: Op<'_>| match op.has_attribute(NONTEMPORAL) {
        // A line that is half streamed and half stored by the remainder goes to memory twice.
        true => byte_size(op.cast::<LoadOrStoreOp>().value().ty())
            .map(|bytes| costs.cache_line / (width * bytes)),
        // A series is too long a chain for the processor to see the next iteration's beyond it.
        false => approximate::applies_to(op).then_some(2),
    };
    the_loop.walk().into_iter().filter_map(needs).max().unwrap_or(1)
}
