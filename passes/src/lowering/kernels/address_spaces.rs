//! Assigns an address space to each allocation in a kernel.
//!
//! Small private data goes in private memory, and small shared data in workgroup memory. The rest
//! goes in *scratch*, a global buffer in which the host reserves equally many bytes for each gang.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;
use pragmata_targets::gpu::MAX_PRIVATE_BYTES;

use crate::analysis::alias::{escapes, root, uses_through_views, views};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::directives::oacc::variable::scratch;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::{self, reinterpret};
use crate::rewrite::hoist::hoist;
use crate::rewrite::storage::{Shape, whole_lines};
use crate::support::cache_policy;
use crate::support::layout::byte_size;
use crate::support::marks::{IN_WORKGROUP, SCOPED};

/// The attribute of an allocation that says how many invocations there are for each instance of it.
const TEAM: &str = "oacc.team";
/// Marks an allocation that more than one invocation accesses.
const SHARED: &str = "oacc.shared";

/// Gives each team of `size` invocations one instance of `allocation`, unless it has a team
/// already.
pub fn set_team(allocation: Op<'_>, size: i64, is_shared: bool) {
    if !allocation.has_attribute(TEAM) {
        allocation.set_attribute(TEAM, allocation.context().integer(size));
        is_shared.then(|| allocation.set_attribute(SHARED, Attribute::unit(allocation.context())));
    }
}

/// The address-space assignment of one kernel, which is still nested in the host's code.
pub struct AddressSpaces<'c> {
    pub kernel: Op<'c>,
    pub thread: Value<'c>,
    pub workgroup_size: i64,
    /// The bytes of workgroup memory that are still free.
    pub shared_bytes: i64,
}

/// An allocation that goes in scratch.
pub struct InScratch<'c> {
    allocation: Op<'c>,
    /// The offset of its first copy in a gang's scratch, and the size of each. Both are host
    /// values.
    start: Value<'c>,
    bytes: Value<'c>,
}

impl<'c> AddressSpaces<'c> {
    /// Places what fits in private or workgroup memory. Returns the rest, and its bytes for a gang.
    pub fn assign(&mut self) -> Result<(Vec<InScratch<'c>>, Value<'c>), Diagnostic<'c>> {
        for free in self.kernel.all::<memref::DeallocOp>() {
            if !root(free.memref()).is_within(self.kernel) {
                let error = free.error("device", "a kernel cannot free the host's memory");
                return Err(error.help("free it after the construct"));
            }
            free.erase();
        }
        let host = Builder::before(self.kernel);
        let (mut in_scratch, mut total) = (Vec::new(), host.index(0));
        for allocation in self.kernel.select(Op::is_allocation) {
            self.check(allocation)?;
            if !self.place_on_chip(allocation) {
                let bytes = self.hoist_size(allocation)?;
                in_scratch.push(InScratch { allocation, start: total, bytes });
                let copies = host.index(self.workgroup_size / team_of(allocation));
                total = host.add(total, host.multiply(bytes, copies));
            }
        }
        Ok((in_scratch, total))
    }

    fn check(&self, allocation: Op<'c>) -> Result<(), Diagnostic<'c>> {
        let memory = allocation.result(0);
        let loops = allocation.ancestors().take_while(|op| *op != self.kernel).filter_map(Loop::of);
        let mut carried = loops.flat_map(|each| [each.init_args(), each.op.results()].concat());
        if !allocation.has_attribute(SCOPED)
            && escapes(memory)
            && carried.any(|value| value.ty().refers_to_memory())
        {
            let what = "a kernel has no heap, and this memory may outlive its iteration";
            return Err(allocation.error("device", what).help("allocate it ahead of the loop"));
        }
        if !memory.ty().is_dense() {
            let what = format!("a kernel cannot allocate a {}", memory.ty());
            return Err(allocation.error("device", what).help("leave out the layout"));
        }
        Ok(())
    }

    /// The bytes of one copy, computed on the host.
    fn hoist_size(&self, allocation: Op<'c>) -> Result<Value<'c>, Diagnostic<'c>> {
        let b = Builder::before(allocation);
        let bytes = whole_lines(b, Shape::of(allocation.result(0)).bytes(b));
        if !is_invariant(bytes, self.kernel) {
            let what =
                "a kernel has no heap, and the size of this memory is not known at its launch";
            let fix = "compute the largest size ahead of the construct, and take a subview here";
            return Err(allocation.error("device", what).help(fix));
        }
        hoist(bytes, self.kernel);
        Ok(bytes)
    }

    /// Puts `allocation` in private or workgroup memory, if it can. Those have no addresses to pass
    /// around, and lack some kinds of atomics and cache controls.
    fn place_on_chip(&mut self, allocation: Op<'c>) -> bool {
        let (memory, b) = (allocation.result(0), Builder::before(allocation));
        let (ty, element) = (memory.ty(), memory.ty().element_or_self());
        let mut given = allocation.operands().into_iter().map(Value::constant);
        let mut sizes =
            ty.shape().into_iter().flatten().map(|size| size.or_else(|| given.next()?));
        let count = sizes.try_fold(1i64, |count, size| count.checked_mul(size?));
        let bytes = count.and_then(|count| byte_size(element)?.checked_mul(count));
        let (Some(count @ 1..), Some(bytes)) = (count, bytes) else { return false };
        if !has_plain_uses(memory) {
            return false;
        }

        let (team, is_shared) = (team_of(allocation), allocation.has_attribute(SHARED));
        let copies = if is_shared { self.workgroup_size / team } else { 1 };
        if bytes > if is_shared { self.shared_bytes / copies } else { MAX_PRIVATE_BYTES } {
            return false;
        }
        let space = ty.as_memref().and_then(|ty| ty.memory_space());
        let flat = MemRefType::new(element, &[count], None, space);
        let storage = b.op(memref::AllocaOp::with(&[], &[])).results(&[flat.into()]).build();
        if is_shared {
            self.shared_bytes -= (bytes * copies + 15) / 16 * 16;
            storage.set_attribute(IN_WORKGROUP, b.context().integer(team));
        }
        replace(allocation, storage.result(0));
        true
    }

    /// Puts `entry` in the scratch of this gang, which starts `start` bytes into `buffer`.
    pub fn place_in_scratch(&self, entry: &InScratch<'c>, buffer: Value<'c>, start: Value<'c>) {
        let (allocation, b) = (entry.allocation, Builder::before(entry.allocation));
        let which = b.divide(self.thread, b.index(team_of(allocation)));
        let start = b.add(b.add(start, entry.start), b.multiply(which, entry.bytes));
        replace(allocation, element_at(b, buffer, start, allocation.result(0)));
    }
}

fn team_of(allocation: Op<'_>) -> i64 {
    allocation.attribute(TEAM).and_then(|size| size.as_integer()).unwrap_or(1)
}

/// Whether `memory` is only loaded and stored, with its own element type and no cache controls.
fn has_plain_uses(memory: Value<'_>) -> bool {
    let is_retyped = views(memory).iter().any(|view| view.defined_by(memref::ViewOp).is_some());
    !is_retyped
        && uses_through_views(memory).into_iter().all(|each| match each.user.opcode() {
            hint::ScratchOp => has_plain_uses(each.user.result(0)),
            memref::LoadOp | memref::StoreOp | memref::DimOp => {
                !cache_policy::is_controlled(each.user)
            }
            _ => each.user.dialect() == "vector" && !cache_policy::is_controlled(each.user),
        })
}

/// A memref of rank 0 with the elements of `like`, at byte `start` of `buffer`.
pub fn element_at<'c>(
    b: Builder<'c>,
    buffer: Value<'c>,
    start: Value<'c>,
    like: Value<'c>,
) -> Value<'c> {
    let ty = |space| MemRefType::new(like.ty().element_or_self(), &[], None, space).into();
    let view = b.op(memref::ViewOp::with(buffer, start, &[])).value(ty(None));
    match like.ty().as_memref().and_then(|ty| ty.memory_space()) {
        None => view,
        space => b.op(memref::MemorySpaceCastOp::with(view)).value(ty(space)),
    }
}

/// Gives the users of `allocation` the elements of `storage`.
fn replace<'c>(allocation: Op<'c>, storage: Value<'c>) {
    let (memory, b) = (allocation.result(0), Builder::before(allocation));
    let rank = memory.ty().shape().map_or(0, |shape| shape.len());
    let sizes = Vec::from_iter((0..rank).map(|dimension| descriptor::size(b, memory, dimension)));
    let strides = Vec::from_iter((1..=rank).map(|next| b.product(&sizes[next..])));
    let shaped = reinterpret(b, storage, memory.ty(), b.index(0), &sizes, &strides);
    allocation.replace_with(&[scratch(b, shaped)]);
}
