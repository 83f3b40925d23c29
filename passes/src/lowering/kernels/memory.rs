//! Finds a home for all that a kernel allocates.
//!
//! Small private data stays with its invocation, and small shared data with its workgroup. The
//! rest lies in *scratch*, a buffer in which the host sets aside as many bytes for each gang.

use melior::ir::Attribute;
use melior::ir::r#type::MemRefType;
use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Value};

use crate::analysis::alias::{escapes, root, uses_through_views, views};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::directives::oacc::variable::scratch;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::memref::{self, reshape};
use crate::rewrite::motion::hoist;
use crate::rewrite::storage::{Shape, whole_lines};
use crate::support::cache_policy;
use crate::support::layout::byte_size;
use crate::support::marks::IN_WORKGROUP;

/// The attribute of an allocation that says how many invocations get one between them.
const TEAM: &str = "oacc.team";
/// Marks an allocation that more than one of them uses.
const SHARED: &str = "oacc.shared";

/// The most bytes of one variable that an invocation keeps for itself.
const PRIVATE_BYTES: i64 = 256;

pub fn is_allocation(op: Op<'_>) -> bool {
    matches!(op.name(), "memref.alloc" | "memref.alloca")
}

/// Says that each team of `size` invocations has one of `allocation`, unless that is settled.
pub fn assign(allocation: Op<'_>, size: i64, is_shared: bool) {
    if !allocation.has_attribute(TEAM) {
        allocation.set_attribute(TEAM, allocation.context().integer(size));
        is_shared.then(|| allocation.set_attribute(SHARED, Attribute::unit(allocation.context())));
    }
}

/// The memory of one kernel, which still stands where the host launches it.
pub struct Homes<'c> {
    pub kernel: Op<'c>,
    pub thread: Value<'c>,
    pub workgroup_size: i64,
    /// The bytes that the workgroup has left.
    pub shared_bytes: i64,
}

/// An allocation that goes in scratch.
pub struct Lodger<'c> {
    allocation: Op<'c>,
    /// Where its first copy starts in a gang's scratch, and the bytes of each, as the host knows.
    start: Value<'c>,
    bytes: Value<'c>,
}

impl<'c> Homes<'c> {
    /// Settles what fits the invocations and the workgroup. Returns the rest, and its bytes for a gang.
    pub fn settle(&mut self) -> Result<(Vec<Lodger<'c>>, Value<'c>), Diagnostic<'c>> {
        for free in self.kernel.find_all("memref.dealloc") {
            if !root(free.operand(0)).is_within(self.kernel) {
                return Err(free
                    .error("device", "a kernel cannot free the host's memory")
                    .help("free it after the construct"));
            }
            free.erase();
        }
        let host = Builder::before(self.kernel);
        let (mut lodgers, mut total) = (Vec::new(), host.index(0));
        for allocation in self.kernel.walk().into_iter().filter(|op| is_allocation(*op)) {
            self.check(allocation)?;
            if !self.keep_close(allocation) {
                let bytes = self.bytes(allocation)?;
                lodgers.push(Lodger { allocation, start: total, bytes });
                let copies = host.index(self.workgroup_size / team_of(allocation));
                total = host.add(total, host.multiply(bytes, copies));
            }
        }
        Ok((lodgers, total))
    }

    fn check(&self, allocation: Op<'c>) -> Result<(), Diagnostic<'c>> {
        let memory = allocation.result(0);
        let loops = allocation.ancestors().take_while(|op| *op != self.kernel).filter_map(Loop::of);
        let mut carried = loops.flat_map(|each| [each.init_args(), each.op.results()].concat());
        if escapes(memory) && carried.any(|value| value.ty().refers_to_memory()) {
            let fault = allocation
                .error("device", "a kernel has no heap, and this memory may outlive its iteration");
            return Err(fault.help("allocate it ahead of the loop"));
        }
        match memory.ty().is_dense() {
            true => Ok(()),
            false => Err(allocation
                .error("device", format!("a kernel cannot allocate a {}", memory.ty()))
                .help("leave out the layout")),
        }
    }

    /// The bytes of one copy, computed on the host.
    fn bytes(&self, allocation: Op<'c>) -> Result<Value<'c>, Diagnostic<'c>> {
        let place = Builder::before(allocation);
        let bytes = whole_lines(place, Shape::of(allocation.result(0)).bytes(place));
        if !is_invariant(bytes, self.kernel) {
            let fault = allocation.error(
                "device",
                "a kernel has no heap, and the size of this memory is not known at its launch",
            );
            return Err(fault
                .help("compute the largest size ahead of the construct, and take a subview here"));
        }
        hoist(bytes, self.kernel);
        Ok(bytes)
    }

    /// Puts `allocation` in the invocation's or the workgroup's memory, if it can be there. Those
    /// have no addresses to pass around, and neither atomics nor cache controls of every kind.
    fn keep_close(&mut self, allocation: Op<'c>) -> bool {
        let (memory, place) = (allocation.result(0), Builder::before(allocation));
        let (ty, element) = (memory.ty(), memory.ty().element_or_self());
        let mut given = allocation.operands().into_iter().map(Value::constant);
        let sizes = ty.shape().into_iter().flatten().map(|size| size.or_else(|| given.next()?));
        let Some(sizes) = sizes.collect::<Option<Vec<_>>>() else { return false };
        let count = sizes
            .iter()
            .try_fold(1i64, |count, size| count.checked_mul(*size))
            .filter(|count| *count > 0);
        let Some((count, bytes)) =
            count.and_then(|count| Some((count, byte_size(element)?.checked_mul(count)?)))
        else {
            return false;
        };
        if !is_used_plainly(memory) {
            return false;
        }

        let (team, is_shared) = (team_of(allocation), allocation.has_attribute(SHARED));
        let copies = if is_shared { self.workgroup_size / team } else { 1 };
        if bytes > if is_shared { self.shared_bytes / copies } else { PRIVATE_BYTES } {
            return false;
        }
        let space = ty.as_memref().and_then(|ty| ty.memory_space());
        let flat = MemRefType::new(element, &[count], None, space);
        let storage =
            place.op("memref.alloca").segments(&[&[], &[]]).results(&[flat.into()]).build();
        if is_shared {
            self.shared_bytes -= (bytes * copies + 15) / 16 * 16;
            storage.set_attribute(IN_WORKGROUP, place.context().integer(team));
        }
        replace(allocation, storage.result(0));
        true
    }

    /// Puts `lodger` in the scratch of this gang, which starts `start` bytes into `buffer`.
    pub fn lodge(&self, lodger: &Lodger<'c>, buffer: Value<'c>, start: Value<'c>) {
        let (allocation, place) = (lodger.allocation, Builder::before(lodger.allocation));
        let which = place.divide(self.thread, place.index(team_of(allocation)));
        let start = place.add(place.add(start, lodger.start), place.multiply(which, lodger.bytes));
        replace(allocation, element_at(place, buffer, start, allocation.result(0)));
    }
}

fn team_of(allocation: Op<'_>) -> i64 {
    allocation.attribute(TEAM).and_then(|size| size.as_integer()).unwrap_or(1)
}

fn is_used_plainly(memory: Value<'_>) -> bool {
    let is_retyped = views(memory).iter().any(|view| view.defined_by("memref.view").is_some());
    !is_retyped
        && uses_through_views(memory).into_iter().all(|each| match each.user.name() {
            "hint.scratch" => is_used_plainly(each.user.result(0)),
            "memref.load" | "memref.store" | "memref.dim" => {
                !cache_policy::is_controlled(each.user)
            }
            _ => each.user.dialect() == "vector" && !cache_policy::is_controlled(each.user),
        })
}

/// A memref of rank 0 with the elements of `like`, at byte `start` of `buffer`.
pub fn element_at<'c>(
    place: Builder<'c>,
    buffer: Value<'c>,
    start: Value<'c>,
    like: Value<'c>,
) -> Value<'c> {
    let (element, space) =
        (like.ty().element_or_self(), like.ty().as_memref().and_then(|ty| ty.memory_space()));
    let view = place
        .op("memref.view")
        .operands(&[buffer, start])
        .value(MemRefType::new(element, &[], None, None).into());
    match space {
        Some(_) => place
            .op("memref.memory_space_cast")
            .operands(&[view])
            .value(MemRefType::new(element, &[], None, space).into()),
        None => view,
    }
}

/// Gives the users of `allocation` the elements of `storage`.
fn replace<'c>(allocation: Op<'c>, storage: Value<'c>) {
    let (memory, place) = (allocation.result(0), Builder::before(allocation));
    let rank = memory.ty().shape().map_or(0, |shape| shape.len());
    let sizes = Vec::from_iter((0..rank).map(|dimension| memref::size(place, memory, dimension)));
    let strides = Vec::from_iter((1..=rank).map(|next| place.product(&sizes[next..])));
    let shaped = reshape(place, storage, memory.ty(), place.index(0), &sizes, &strides);
    allocation.replace_with(&[scratch(place, shaped)]);
}
