//! SPIR-V for Vulkan. A buffer is its address, so views may alias and no descriptor is needed.
//!
//! The one push constant is the address of the arguments, each of which has eight bytes.

use melior::ir::attribute::FloatAttribute;
use melior::ir::r#type::FunctionType;
use melior::ir::{Location, Type};
use pragmata_dialects::ir::{ContextExt, Op, UpstreamExt, Value};
use pragmata_interface::{Kernel, Predicate};

use super::words::{self, aligned, pointer_type};
use crate::lowering::gpu::machine::{Machine, Passed, Slot, Space, number_type};
use crate::rewrite::builder::insertion::Builder;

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

fn locate<'c>(place: Builder<'c>, slot: Slot<'c>) -> Value<'c> {
    if slot.space != Space::Global {
        return words::element(
            place,
            slot,
            place.resize(slot.index, place.context().int_type(32), false),
        );
    }
    let address = place.add(slot.pointer, place.multiply(slot.index, place.wide(slot.bytes())));
    place.op("spirv.ConvertUToPtr").operands(&[address]).value(pointer_type(
        place,
        slot.ty,
        "PhysicalStorageBuffer",
    ))
}

/// Mesa 22 takes either zero for the other where it sees a constant, as in `x + 0.0`, whatever the
/// module asks for. So a kernel makes its zeros from the lowest bit of an `address` that is even.
fn hide_zeros(address: Value<'_>) {
    for constant in address.block().owner().find_all("arith.constant") {
        let (place, zero) = (Builder::before(constant), constant.result(0));
        let number = constant.attribute("value").and_then(|it| FloatAttribute::try_from(it).ok());
        let Some(number) = number.map(|it| it.value()).filter(|number| *number == 0.0) else {
            continue;
        };
        let bit = place.binary("arith.andi", address, place.wide(1));
        let bit = place.resize(bit, place.context().int_type(32), false);
        let mut hidden = place.op("arith.uitofp").operands(&[bit]).value(zero.ty());
        if number.is_sign_negative() {
            hidden = place.op("arith.negf").operands(&[hidden]).value(zero.ty());
        }
        constant.replace_with(&[hidden]);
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
        let function = words::function(
            self.module,
            &kernel.name,
            FunctionType::new(context, &[], &[]),
            location,
        )
        .build();
        let (place, _) = Builder::before(function).enter(function.region(0), &[]);
        let block =
            words::named_type(place, "!spirv.ptr<!spirv.struct<(i64 [0]), Block>, PushConstant>");
        let block = words::global(self.module, place, "__pragmata_arguments", block, None);
        let first =
            place.op("spirv.Constant").attribute("value", context.integer_of(int, 0)).value(int);
        let member = place.op("spirv.AccessChain").operands(&[block, first]).value(pointer_type(
            place,
            wide,
            "PushConstant",
        ));
        let start = place.op("spirv.Load").operands(&[member]).value(wide);

        self.arguments = Some(start);
        let mut values = words::coordinates(self.module, place, int).to_vec();
        for (position, argument) in (0..).zip(&kernel.arguments) {
            let ty = number_type(context, argument).unwrap_or(wide);
            let slot = Slot {
                pointer: place.add(start, place.wide(8 * position)),
                space: Space::Global,
                ty,
                index: place.wide(0),
            };
            values.push(
                aligned(place.op("spirv.Load").operands(&[locate(place, slot)]), slot, "Aligned")
                    .value(ty),
            );
        }
        (place, values)
    }

    fn end(&mut self, place: Builder<'c>) {
        self.arguments.take().into_iter().for_each(hide_zeros);
        place.op("spirv.Return").build();
    }

    fn variable(
        &mut self,
        place: Builder<'c>,
        space: Space,
        ty: Type<'c>,
        count: i64,
    ) -> Value<'c> {
        words::variable(self.module, place, space, ty, count)
    }

    fn barrier(&mut self, place: Builder<'c>) {
        words::barrier(
            place,
            "AcquireRelease|UniformMemory|WorkgroupMemory|MakeAvailable|MakeVisible",
        );
    }

    fn advance(&self, place: Builder<'c>, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        place.add(pointer, bytes)
    }

    fn address_of(&self, _: Builder<'c>, pointer: Value<'c>) -> Value<'c> {
        pointer
    }

    fn pointer_to(&self, _: Builder<'c>, address: Value<'c>) -> Value<'c> {
        address
    }

    fn widest_access(&self) -> usize {
        1
    }

    fn load(&mut self, place: Builder<'c>, slot: Slot<'c>, _: usize) -> Vec<Value<'c>> {
        vec![
            aligned(place.op("spirv.Load").operands(&[locate(place, slot)]), slot, flags(slot))
                .value(slot.ty),
        ]
    }

    fn store(&mut self, place: Builder<'c>, slot: Slot<'c>, values: &[Value<'c>]) {
        aligned(
            place.op("spirv.Store").operands(&[locate(place, slot), values[0]]),
            slot,
            flags(slot),
        )
        .build();
    }

    fn prefetch(&mut self, _: Builder<'c>, _: Slot<'c>, _: i64) {}

    fn update(
        &mut self,
        place: Builder<'c>,
        slot: Slot<'c>,
        kind: &str,
        value: Value<'c>,
    ) -> Option<Value<'c>> {
        Some(words::atomic(
            place,
            words::update_for(slot, kind)?,
            "QueueFamily",
            &[locate(place, slot), value],
        ))
    }

    fn compare_exchange(
        &mut self,
        place: Builder<'c>,
        slot: Slot<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c> {
        words::atomic(
            place,
            "spirv.AtomicCompareExchange",
            "QueueFamily",
            &[locate(place, slot), new, expected],
        )
    }

    fn predicate(&mut self, place: Builder<'c>, predicate: &Predicate) -> Value<'c> {
        words::specialization(self.module, place, predicate)
    }

    fn call(
        &mut self,
        _: Builder<'c>,
        _: &str,
        _: &[Passed<'c>],
        _: Option<Type<'c>>,
    ) -> Option<Vec<Value<'c>>> {
        None
    }
}
