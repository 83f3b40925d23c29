//! The interface to a target: everything that differs between kinds of GPU.

use melior::Context;
use pragmata_dialects::ops::arith::AtomicRMWKind;
use pragmata_dialects::prelude::*;
use pragmata_interface::{Argument, Kernel, Kind, Predicate};

use crate::rewrite::builder::Builder;
use crate::support::layout::byte_size;
use crate::support::subgroups::Reduction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The device's memory. Only here can a pointer be cast to an integer or to another type.
    Global,
    Workgroup,
    Private,
}

/// The address of one scalar: `index` scalars of type `ty` from `pointer`.
#[derive(Clone, Copy)]
pub struct Slot<'c> {
    pub pointer: Value<'c>,
    pub space: Space,
    pub ty: Type<'c>,
    pub index: Value<'c>,
}

impl Slot<'_> {
    pub fn bytes(self) -> i64 {
        byte_size(self.ty).expect("a number has a size")
    }
}

/// An argument of a call.
#[derive(Clone, Copy)]
pub enum CallArgument<'c> {
    Scalar(Value<'c>),
    /// The first element of the memref that is this operand of the call.
    Memory(usize, Slot<'c>),
}

/// A target. An access finds its cache controls among the marks on the location of its builder.
pub trait Machine<'c> {
    /// Starts a kernel. Returns its body, and there the ids of the workgroup and of the invocation,
    /// followed by the arguments.
    fn begin(&mut self, kernel: &Kernel, location: Location<'c>) -> (Builder<'c>, Vec<Value<'c>>);
    fn end(&mut self, b: Builder<'c>);
    /// A pointer to `count` new scalars in private or workgroup memory.
    fn variable(&mut self, b: Builder<'c>, space: Space, ty: Type<'c>, count: i64) -> Value<'c>;
    fn barrier(&mut self, b: Builder<'c>);
    /// The value of `gpu.subgroup_id`, `gpu.num_subgroups` or `gpu.lane_id`, if there are subgroups.
    fn subgroup_number(&mut self, _: Builder<'c>, _: Opcode<'_>) -> Option<Value<'c>> {
        None
    }
    fn subgroup_reduce(&mut self, _: Builder<'c>, _: Reduction, _: Value<'c>) -> Option<Value<'c>> {
        None
    }

    fn advance(&self, b: Builder<'c>, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c>;
    fn address_of(&self, b: Builder<'c>, pointer: Value<'c>) -> Value<'c>;
    fn pointer_to(&self, b: Builder<'c>, address: Value<'c>) -> Value<'c>;

    /// The most consecutive scalars in global memory that can be one access, a power of two.
    fn widest_access(&self, b: Builder<'c>) -> usize;
    fn load(&mut self, b: Builder<'c>, slot: Slot<'c>, count: usize) -> Vec<Value<'c>>;
    fn store(&mut self, b: Builder<'c>, slot: Slot<'c>, values: &[Value<'c>]);
    fn prefetch(&mut self, b: Builder<'c>, slot: Slot<'c>, locality: i64);
    /// Applies an atomic update and returns the old value, if there is an instruction for that.
    /// There always is for `Ori` on 32 and 64 bits.
    fn atomic_rmw(
        &mut self,
        b: Builder<'c>,
        slot: Slot<'c>,
        kind: AtomicRMWKind,
        value: Value<'c>,
    ) -> Option<Value<'c>>;
    /// Returns the old value of an integer of 32 or 64 bits.
    fn compare_exchange(
        &mut self,
        b: Builder<'c>,
        slot: Slot<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c>;

    /// The value of a specialization constant. Only SPIR-V leaves a predicate to the driver.
    fn predicate(&mut self, b: Builder<'c>, predicate: &Predicate) -> Value<'c>;

    /// Calls a function of another module, if modules can be linked.
    fn call(
        &mut self,
        b: Builder<'c>,
        name: &str,
        arguments: &[CallArgument<'c>],
        result: Option<Type<'c>>,
    ) -> Option<Vec<Value<'c>>>;
}

/// The type of an argument, unless it is a buffer.
pub fn scalar_type<'c>(context: &'c Context, argument: &Argument) -> Option<Type<'c>> {
    matches!(argument.kind, Kind::FirstGang | Kind::Start | Kind::Scalar).then(|| {
        match &argument.ty[..] {
            "f32" => Type::float32(context),
            "f64" => Type::float64(context),
            _ => context.int_type(8 * argument.bytes() as u32),
        }
    })
}

/// Whether `module` has an `opcode` called `name`. The source may still have another symbol so
/// named.
pub fn is_declared(module: Op<'_>, opcode: Opcode<'_>, name: &str) -> bool {
    module.body().ops().into_iter().any(|op| op.is(opcode) && op.symbol_name() == Some(name))
}

/// The type of `count` scalars of type `ty` in one access.
pub fn vector_of(count: usize, ty: Type<'_>) -> Type<'_> {
    if count == 1 { ty } else { Type::vector(&[count as u64], ty) }
}
