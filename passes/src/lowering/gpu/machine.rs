//! All that differs between GPUs.

use melior::Context;
use melior::ir::{Location, Type};
use pragmata_dialects::ir::{ContextExt, Op, Value};
use pragmata_interface::{Argument, Kernel, Kind, Predicate};

use crate::rewrite::builder::insertion::Builder;
use crate::support::layout::byte_size;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The device's memory. Only here does a pointer have an address, or point to any type.
    Global,
    Workgroup,
    Private,
}

/// Where one number lies: `index` numbers of its type from `pointer`.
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

/// What a call hands over.
#[derive(Clone, Copy)]
pub enum Passed<'c> {
    Number(Value<'c>),
    /// The first element of the memref that is this operand of the call.
    Memory(usize, Slot<'c>),
}

/// An access finds its cache controls among the marks on the location of its place.
pub trait Machine<'c> {
    /// Starts a kernel. Returns its body, and there the numbers of the workgroup and of the
    /// invocation, followed by the arguments.
    fn begin(&mut self, kernel: &Kernel, location: Location<'c>) -> (Builder<'c>, Vec<Value<'c>>);
    fn end(&mut self, place: Builder<'c>);
    /// A pointer to `count` new numbers outside global memory.
    fn variable(&mut self, place: Builder<'c>, space: Space, ty: Type<'c>, count: i64)
    -> Value<'c>;
    fn barrier(&mut self, place: Builder<'c>);

    fn advance(&self, place: Builder<'c>, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c>;
    fn address_of(&self, place: Builder<'c>, pointer: Value<'c>) -> Value<'c>;
    fn pointer_to(&self, place: Builder<'c>, address: Value<'c>) -> Value<'c>;

    /// The most consecutive numbers in global memory that can be one access, a power of two.
    fn widest_access(&self) -> usize;
    fn load(&mut self, place: Builder<'c>, slot: Slot<'c>, count: usize) -> Vec<Value<'c>>;
    fn store(&mut self, place: Builder<'c>, slot: Slot<'c>, values: &[Value<'c>]);
    fn prefetch(&mut self, place: Builder<'c>, slot: Slot<'c>, locality: i64);
    /// Applies one of [`crate::atomic::KINDS`] and returns the old value, if there is an instruction
    /// for that. There is for `arith.ori` on 32 and 64 bits.
    fn update(
        &mut self,
        place: Builder<'c>,
        slot: Slot<'c>,
        kind: &str,
        value: Value<'c>,
    ) -> Option<Value<'c>>;
    /// Returns the old value of an integer of 32 or 64 bits.
    fn compare_exchange(
        &mut self,
        place: Builder<'c>,
        slot: Slot<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c>;

    /// The value of a specialization constant. Only SPIR-V leaves a predicate open.
    fn predicate(&mut self, place: Builder<'c>, predicate: &Predicate) -> Value<'c>;

    /// Calls a function of another module, if modules can be linked.
    fn call(
        &mut self,
        place: Builder<'c>,
        name: &str,
        arguments: &[Passed<'c>],
        result: Option<Type<'c>>,
    ) -> Option<Vec<Value<'c>>>;
}

/// The type of an argument, unless it is a buffer.
pub fn number_type<'c>(context: &'c Context, argument: &Argument) -> Option<Type<'c>> {
    matches!(argument.kind, Kind::FirstGang | Kind::Start | Kind::Scalar).then(|| {
        match &argument.ty[..] {
            "f32" => Type::float32(context),
            "f64" => Type::float64(context),
            _ => context.int_type(8 * argument.bytes() as u32),
        }
    })
}

/// Whether `module` has an operation of `kind` called `name`. The source may still have another.
pub fn is_declared(module: Op<'_>, kind: &str, name: &str) -> bool {
    module.body().ops().into_iter().any(|op| op.is(kind) && op.symbol_name() == Some(name))
}
