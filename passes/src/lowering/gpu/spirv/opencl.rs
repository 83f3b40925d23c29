//! SPIR-V for OpenCL. A buffer is a pointer to bytes.

use melior::ir::r#type::FunctionType;
use pragmata_dialects::ops::arith::AtomicRMWKind;
use pragmata_dialects::ops::view::OpSpec;
use pragmata_dialects::prelude::*;
use pragmata_interface::{Kernel, Predicate};

use super::common::{self, aligned, pointer_type};
use crate::lowering::gpu::machine::{
    CallArgument, Machine, Slot, Space, is_declared, scalar_type, vector_of,
};
use crate::rewrite::builder::Builder;
use crate::support::cache_policy::{self, Policy};

/// OpenCL C's `prefetch(const global char *, size_t)`.
pub const PREFETCH: &str = "_Z8prefetchPU3AS1Kcm";

const GLOBAL: &str = "CrossWorkgroup";

/// The dialect's names for the cache controls of loads and of stores, by their numbers.
const CONTROLS: [&[&str]; 2] = [
    &["Uncached", "Cached", "Streaming", "InvalidateAfterR", "ConstCached"],
    &["Uncached", "WriteThrough", "WriteBack", "Streaming"],
];

/// OpenCL wants a vector aligned to its whole size, which no memref promises. But a cache control may
/// hold for only one read of a line, so an access with one stays whole.
pub fn widest_access(b: Builder<'_>) -> usize {
    if cache_policy::policies(b.location).is_empty() { 1 } else { 4 }
}

pub struct OpenCl<'c> {
    module: Op<'c>,
    /// The variable of this kernel that is read after each barrier.
    dummy: Option<Value<'c>>,
}

impl<'c> OpenCl<'c> {
    pub fn new(module: Op<'c>) -> Self {
        Self { module, dummy: None }
    }

    fn bytes_type(&self) -> Type<'c> {
        let b = Builder::at_end(self.module.body(), self.module.location());
        pointer_type(b, b.context().int_type(8), GLOBAL)
    }

    /// A new pointer to a `pointee` at `slot`, decorated with the cache policies that pass
    /// `applies`.
    fn pointer_at(
        &self,
        b: Builder<'c>,
        slot: Slot<'c>,
        pointee: Type<'c>,
        applies: impl Fn(&Policy) -> bool,
    ) -> Value<'c> {
        if slot.space != Space::Global {
            return common::element(b, slot, slot.index);
        }
        let step = |pointer: Value<'c>, ty, index| {
            let ty = pointer_type(b, ty, GLOBAL);
            let cast = || b.op(spirv::BitcastOp::with(pointer)).value(ty);
            let typed = if pointer.ty() == ty { pointer } else { cast() };
            b.op(spirv::InBoundsPtrAccessChainOp::with(typed, index, &[])).value(ty)
        };
        let mut pointer = step(slot.pointer, slot.ty, slot.index);
        if pointee != slot.ty {
            pointer = step(pointer, pointee, b.i64(0));
        }
        let policies =
            Vec::from_iter(cache_policy::policies(b.location).into_iter().filter(applies));
        for (writes, kind) in [(false, "load"), (true, "store")] {
            let spell = |policy: &Policy| {
                let (level, control) =
                    (policy.level, CONTROLS[usize::from(writes)][policy.number as usize]);
                let text = format!(
                    "#spirv.cache_control_{kind}_intel<cache_level = {level}, {kind}_cache_control = {control}>"
                );
                Attribute::parse(b.context(), &text).expect("a well-formed attribute")
            };
            let controls =
                Vec::from_iter(policies.iter().filter(|policy| policy.writes == writes).map(spell));
            if let (Some(chain), false) = (pointer.definition(), controls.is_empty()) {
                let name = format!("cache_control_{kind}_intel");
                chain.set_attribute(&name, b.context().array(controls));
            }
        }
        pointer
    }

    fn call_external(
        &self,
        b: Builder<'c>,
        name: &str,
        arguments: &[Value<'c>],
        result: Option<Type<'c>>,
    ) -> Vec<Value<'c>> {
        let context = b.context();
        if !is_declared(self.module, spirv::FuncOp, name) {
            let linkage = format!(
                "#spirv.linkage_attributes<linkage_name = {}, linkage_type = <Import>>",
                context.string(name)
            );
            let ty = FunctionType::new(context, &types_of(arguments), result.as_slice());
            common::function(self.module, name, ty, self.module.location())
                .parsed("linkage_attributes", &linkage)
                .build();
        }
        let call = b.op(spirv::FunctionCallOp::with(arguments)).results(result.as_slice());
        call.attribute("callee", context.symbol(name)).build().results()
    }
}

impl<'c> Machine<'c> for OpenCl<'c> {
    fn begin(&mut self, kernel: &Kernel, location: Location<'c>) -> (Builder<'c>, Vec<Value<'c>>) {
        let context = self.module.context();
        let type_of = |argument| scalar_type(context, argument).unwrap_or(self.bytes_type());
        let types = Vec::from_iter(kernel.arguments.iter().map(type_of));
        let ty = FunctionType::new(context, &types, &[]);
        let function = common::function(self.module, &kernel.name, ty, location).build();
        let (b, arguments) = Builder::before(function).enter(function.region(0), &types);
        (b, [&common::coordinates(self.module, b, context.int_type(64))[..], &arguments].concat())
    }

    fn end(&mut self, b: Builder<'c>) {
        self.dummy = None;
        b.op(spirv::ReturnOp).build();
    }

    fn variable(&mut self, b: Builder<'c>, space: Space, ty: Type<'c>, count: i64) -> Value<'c> {
        common::variable(self.module, b, space, ty, count)
    }

    fn barrier(&mut self, b: Builder<'c>) {
        common::barrier(b, "SequentiallyConsistent|WorkgroupMemory|CrossWorkgroupMemory");
        // Where a branch directly follows a barrier, PoCL 7.1 makes all invocations branch like the
        // last. A volatile load is what its optimizer cannot move from between the two.
        let int = b.context().int_type(32);
        let pointer = *self.dummy.get_or_insert_with(|| {
            common::variable(self.module, common::function_entry(b), Space::Workgroup, int, 1)
        });
        let slot = Slot { pointer, space: Space::Workgroup, ty: int, index: b.i64(0) };
        b.op(spirv::LoadOp::with(common::element(b, slot, b.i64(0))))
            .parsed("memory_access", "#spirv.memory_access<Volatile>")
            .value(int);
    }

    fn advance(&self, b: Builder<'c>, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        b.op(spirv::PtrAccessChainOp::with(pointer, bytes, &[])).value(pointer.ty())
    }

    fn address_of(&self, b: Builder<'c>, pointer: Value<'c>) -> Value<'c> {
        b.op(spirv::ConvertPtrToUOp::with(pointer)).value(b.context().int_type(64))
    }

    fn pointer_to(&self, b: Builder<'c>, address: Value<'c>) -> Value<'c> {
        b.op(spirv::ConvertUToPtrOp::with(address)).value(self.bytes_type())
    }

    fn widest_access(&self, b: Builder<'c>) -> usize {
        widest_access(b)
    }

    fn load(&mut self, b: Builder<'c>, slot: Slot<'c>, count: usize) -> Vec<Value<'c>> {
        let ty = vector_of(count, slot.ty);
        let pointer = self.pointer_at(b, slot, ty, |policy| !policy.writes);
        let all = aligned(b.op(spirv::LoadOp::with(pointer)), slot, "Aligned").value(ty);
        let extract = |lane| common::component(b, all, lane, slot.ty);
        if count == 1 { vec![all] } else { (0..count).map(extract).collect() }
    }

    fn store(&mut self, b: Builder<'c>, slot: Slot<'c>, values: &[Value<'c>]) {
        let ty = vector_of(values.len(), slot.ty);
        let construct = || b.op(spirv::CompositeConstructOp::with(values)).value(ty);
        let all = if let [one] = values { *one } else { construct() };
        let pointer = self.pointer_at(b, slot, ty, |policy| policy.writes);
        aligned(b.op(spirv::StoreOp::with(pointer, all)), slot, "Aligned").build();
    }

    fn prefetch(&mut self, b: Builder<'c>, slot: Slot<'c>, _: i64) {
        let pointer = self.pointer_at(b, slot, b.context().int_type(8), |_| true);
        self.call_external(b, PREFETCH, &[pointer, b.i64(slot.bytes())], None);
    }

    fn atomic_rmw(
        &mut self,
        b: Builder<'c>,
        slot: Slot<'c>,
        kind: AtomicRMWKind,
        value: Value<'c>,
    ) -> Option<Value<'c>> {
        let opcode = common::rmw_opcode(slot, kind)?;
        let operands = vec![self.pointer_at(b, slot, slot.ty, |policy| policy.writes), value];
        Some(common::atomic(b, OpSpec { opcode, operands, segments: None }, "Device", value.ty()))
    }

    fn compare_exchange(
        &mut self,
        b: Builder<'c>,
        slot: Slot<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c> {
        let pointer = self.pointer_at(b, slot, slot.ty, |policy| policy.writes);
        let exchange = spirv::AtomicCompareExchangeOp::with(pointer, new, expected);
        common::atomic(b, exchange, "Device", new.ty())
    }

    fn predicate(&mut self, b: Builder<'c>, predicate: &Predicate) -> Value<'c> {
        common::spec_constant(self.module, b, predicate)
    }

    fn call(
        &mut self,
        b: Builder<'c>,
        name: &str,
        arguments: &[CallArgument<'c>],
        result: Option<Type<'c>>,
    ) -> Option<Vec<Value<'c>>> {
        let arguments = Vec::from_iter(arguments.iter().map(|argument| match *argument {
            CallArgument::Scalar(value) => value,
            CallArgument::Memory(operand, slot) => {
                self.pointer_at(b, slot, slot.ty, |policy| policy.operand == operand)
            }
        }));
        Some(self.call_external(b, name, &arguments, result))
    }
}
