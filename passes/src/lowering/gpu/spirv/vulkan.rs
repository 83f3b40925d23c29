//! SPIR-V for Vulkan. A buffer is its address, so views may alias and no descriptor is needed.
//!
//! Its arguments are always packed, and the one push constant is their address.

use melior::ir::attribute::FloatAttribute;
use melior::ir::r#type::FunctionType;
use pragmata_dialects::ops::arith::AtomicRMWKind;
use pragmata_dialects::ops::view::OpSpec;
use pragmata_dialects::prelude::*;
use pragmata_interface::{Kernel, Predicate};

use super::common::{self, aligned, pointer_type};
use crate::lowering::gpu::machine::{CallArgument, Machine, Slot, Space};
use crate::rewrite::builder::Builder;
use crate::support::subgroups::Reduction;

/// The memory scope of atomics.
const SCOPE: &str = "QueueFamily";

pub struct Vulkan<'c> {
    module: Op<'c>,
    /// The address of the arguments of the kernel that is being built.
    arguments: Option<Value<'c>>,
}

impl<'c> Vulkan<'c> {
    pub fn new(module: Op<'c>) -> Self {
        Self { module, arguments: None }
    }
}

fn pointer_at<'c>(b: Builder<'c>, slot: Slot<'c>) -> Value<'c> {
    if slot.space != Space::Global {
        return common::element(b, slot, b.resize(slot.index, b.context().int_type(32), false));
    }
    let address = b.add(slot.pointer, b.multiply(slot.index, b.i64(slot.bytes())));
    let ty = pointer_type(b, slot.ty, "PhysicalStorageBuffer");
    b.op(spirv::ConvertUToPtrOp::with(address)).value(ty)
}

/// Mesa 22 confuses +0 and -0 where it sees a constant, as in `x + 0.0`, whatever the module
/// requests. So a kernel computes its zeros from the lowest bit of an `address` that is even.
fn hide_zeros(address: Value<'_>) {
    for constant in address.block().owner().find_all(arith::ConstantOp) {
        let (b, zero) = (Builder::before(constant), constant.result(0));
        let number = constant.attribute("value").and_then(|it| FloatAttribute::try_from(it).ok());
        let Some(number) = number.map(|it| it.value()).filter(|number| *number == 0.0) else {
            continue;
        };
        let bit = b.binary(arith::AndIOp, address, b.i64(1));
        let bit = b.resize(bit, b.context().int_type(32), false);
        let mut hidden = b.op(arith::UIToFPOp::with(bit)).value(zero.ty());
        if number.is_sign_negative() {
            hidden = b.op(arith::NegFOp::with(hidden)).value(zero.ty());
        }
        constant.replace_with(&[hidden]);
    }
}

/// Mesa 22 is wrong in comparing a sign-extended `i32` with a constant, so none is shown to it.
fn hide_sign_extensions(function: Op<'_>) {
    for extension in function.find_all(arith::ExtSIOp) {
        let (narrow, wide) = (extension.cast::<UnaryOp>().input(), extension.result(0).ty());
        if [narrow.ty(), wide].map(|ty| ty.integer_width()) == [Some(32), Some(64)] {
            let (b, least) = (Builder::before(extension), i32::MIN.into());
            let biased = b.binary(arith::XOrIOp, narrow, b.integer(narrow.ty(), least));
            extension.replace_with(&[b.add(b.resize(biased, wide, false), b.i64(least))]);
        }
    }
}

/// Under Vulkan's memory model, a barrier orders only the accesses that ask for it.
fn flags(slot: Slot<'_>) -> &'static str {
    if slot.space == Space::Private { "Aligned" } else { "Aligned|NonPrivatePointer" }
}

impl<'c> Machine<'c> for Vulkan<'c> {
    fn begin(&mut self, kernel: &Kernel, location: Location<'c>) -> (Builder<'c>, Vec<Value<'c>>) {
        let context = self.module.context();
        let (int, wide) = (context.int_type(32), context.int_type(64));
        let ty = FunctionType::new(context, &[], &[]);
        let function = common::function(self.module, &kernel.name, ty, location).build();
        let (b, _) = Builder::before(function).enter(function.region(0), &[]);
        let block =
            common::named_type(b, "!spirv.ptr<!spirv.struct<(i64 [0]), Block>, PushConstant>");
        let block = common::global(self.module, b, "__pragmata_arguments", block, None);
        let first =
            b.op(spirv::ConstantOp).attribute("value", context.integer_of(int, 0)).value(int);
        let member = b.op(spirv::AccessChainOp::with(block, &[first]));
        let member = member.value(pointer_type(b, wide, "PushConstant"));
        let start = b.op(spirv::LoadOp::with(member)).value(wide);

        self.arguments = Some(start);
        let mut values = common::coordinates(self.module, b, int).to_vec();
        values.push(start);
        (b, values)
    }

    fn end(&mut self, b: Builder<'c>) {
        self.arguments.take().into_iter().for_each(hide_zeros);
        hide_sign_extensions(b.block().owner());
        b.op(spirv::ReturnOp).build();
    }

    fn variable(&mut self, b: Builder<'c>, space: Space, ty: Type<'c>, count: i64) -> Value<'c> {
        common::variable(self.module, b, space, ty, count)
    }

    fn barrier(&mut self, b: Builder<'c>) {
        common::barrier(
            b,
            "AcquireRelease|UniformMemory|WorkgroupMemory|MakeAvailable|MakeVisible",
        );
    }

    fn subgroup_number(&mut self, b: Builder<'c>, which: Opcode<'_>) -> Option<Value<'c>> {
        let name = match which {
            gpu::SubgroupIdOp => "SubgroupId",
            gpu::NumSubgroupsOp => "NumSubgroups",
            _ => "SubgroupLocalInvocationId",
        };
        let value = common::built_in(self.module, b, name, b.context().int_type(32));
        Some(b.resize(value, b.context().int_type(64), false))
    }

    fn subgroup_reduce(
        &mut self,
        b: Builder<'c>,
        reduction: Reduction,
        value: Value<'c>,
    ) -> Option<Value<'c>> {
        let draft = b
            .op(reduction.instruction?)
            .operands(&[value])
            .parsed("execution_scope", "#spirv.scope<Subgroup>");
        Some(draft.parsed("group_operation", "#spirv.group_operation<Reduce>").value(value.ty()))
    }

    fn advance(&self, b: Builder<'c>, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        b.add(pointer, bytes)
    }

    fn address_of(&self, _: Builder<'c>, pointer: Value<'c>) -> Value<'c> {
        pointer
    }

    fn pointer_to(&self, _: Builder<'c>, address: Value<'c>) -> Value<'c> {
        address
    }

    fn widest_access(&self, _: Builder<'c>) -> usize {
        1
    }

    fn load(&mut self, b: Builder<'c>, slot: Slot<'c>, _: usize) -> Vec<Value<'c>> {
        vec![
            aligned(b.op(spirv::LoadOp::with(pointer_at(b, slot))), slot, flags(slot))
                .value(slot.ty),
        ]
    }

    fn store(&mut self, b: Builder<'c>, slot: Slot<'c>, values: &[Value<'c>]) {
        aligned(b.op(spirv::StoreOp::with(pointer_at(b, slot), values[0])), slot, flags(slot))
            .build();
    }

    fn prefetch(&mut self, _: Builder<'c>, _: Slot<'c>, _: i64) {}

    fn atomic_rmw(
        &mut self,
        b: Builder<'c>,
        slot: Slot<'c>,
        kind: AtomicRMWKind,
        value: Value<'c>,
    ) -> Option<Value<'c>> {
        let opcode = common::rmw_opcode(slot, kind)?;
        let update = OpSpec { opcode, operands: vec![pointer_at(b, slot), value], segments: None };
        Some(common::atomic(b, update, SCOPE, value.ty()))
    }

    fn compare_exchange(
        &mut self,
        b: Builder<'c>,
        slot: Slot<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c> {
        let exchange = spirv::AtomicCompareExchangeOp::with(pointer_at(b, slot), new, expected);
        common::atomic(b, exchange, SCOPE, new.ty())
    }

    fn predicate(&mut self, b: Builder<'c>, predicate: &Predicate) -> Value<'c> {
        common::spec_constant(self.module, b, predicate)
    }

    fn call(
        &mut self,
        _: Builder<'c>,
        _: &str,
        _: &[CallArgument<'c>],
        _: Option<Type<'c>>,
    ) -> Option<Vec<Value<'c>>> {
        None
    }
}
