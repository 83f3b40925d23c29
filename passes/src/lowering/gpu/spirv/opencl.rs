//! SPIR-V for OpenCL. A buffer is a pointer to bytes.

use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, Location, Type};
use pragmata_dialects::ir::{ContextExt, Op, Value, types_of};
use pragmata_interface::{Kernel, Predicate};

use super::words::{self, aligned, pointer_type};
use crate::lowering::gpu::machine::{Machine, Passed, Slot, Space, is_declared, number_type};
use crate::rewrite::builder::insertion::Builder;
use crate::support::cache_policy::{self, Policy};

/// OpenCL C's `prefetch(const global char *, size_t)`.
pub const PREFETCH: &str = "_Z8prefetchPU3AS1Kcm";

const GLOBAL: &str = "CrossWorkgroup";

/// The dialect's names for the cache controls of loads and of stores, by their numbers.
const CONTROLS: [&[&str]; 2] = [
    &["Uncached", "Cached", "Streaming", "InvalidateAfterR", "ConstCached"],
    &["Uncached", "WriteThrough", "WriteBack", "Streaming"],
];

pub struct OpenCl<'c> {
    module: Op<'c>,
    /// The variable of this kernel that is read after each barrier.
    spacer: Option<Value<'c>>,
}

impl<'c> OpenCl<'c> {
    pub fn new(module: Op<'c>) -> Self {
        Self { module, spacer: None }
    }

    fn bytes_type(&self) -> Type<'c> {
        pointer_type(
            Builder::at_end(self.module.body(), self.module.location()),
            self.module.context().int_type(8),
            GLOBAL,
        )
    }

    /// A new pointer to a `pointee` at `slot`, decorated with the policies that `is_meant` picks.
    fn locate(
        &self,
        place: Builder<'c>,
        slot: Slot<'c>,
        pointee: Type<'c>,
        is_meant: impl Fn(&Policy) -> bool,
    ) -> Value<'c> {
        if slot.space != Space::Global {
            return words::element(place, slot, slot.index);
        }
        let step = |pointer: Value<'c>, ty, index| {
            let ty = pointer_type(place, ty, GLOBAL);
            let typed = if pointer.ty() == ty {
                pointer
            } else {
                place.op("spirv.Bitcast").operands(&[pointer]).value(ty)
            };
            place.op("spirv.InBoundsPtrAccessChain").operands(&[typed, index]).value(ty)
        };
        let mut pointer = step(slot.pointer, slot.ty, slot.index);
        if pointee != slot.ty {
            pointer = step(pointer, pointee, place.wide(0));
        }
        let policies =
            Vec::from_iter(cache_policy::policies(place.location).into_iter().filter(is_meant));
        for (writes, kind) in [(false, "load"), (true, "store")] {
            let spell = |policy: &Policy| {
                let (level, control) =
                    (policy.level, CONTROLS[usize::from(writes)][policy.number as usize]);
                let text = format!(
                    "#spirv.cache_control_{kind}_intel<cache_level = {level}, {kind}_cache_control = {control}>"
                );
                Attribute::parse(place.context(), &text).expect("a well-formed attribute")
            };
            let controls =
                Vec::from_iter(policies.iter().filter(|policy| policy.writes == writes).map(spell));
            if let (Some(chain), false) = (pointer.definition(), controls.is_empty()) {
                chain.set_attribute(
                    &format!("cache_control_{kind}_intel"),
                    place.context().array(controls),
                );
            }
        }
        pointer
    }

    fn invoke(
        &self,
        place: Builder<'c>,
        name: &str,
        arguments: &[Value<'c>],
        result: Option<Type<'c>>,
    ) -> Vec<Value<'c>> {
        let context = place.context();
        if !is_declared(self.module, "spirv.func", name) {
            let linkage = format!(
                "#spirv.linkage_attributes<linkage_name = {}, linkage_type = <Import>>",
                context.string(name)
            );
            let ty = FunctionType::new(context, &types_of(arguments), result.as_slice());
            words::function(self.module, name, ty, self.module.location())
                .spelt("linkage_attributes", &linkage)
                .build();
        }
        place
            .op("spirv.FunctionCall")
            .attribute("callee", context.symbol(name))
            .operands(arguments)
            .results(result.as_slice())
            .build()
            .results()
    }
}

fn vector_of(count: usize, ty: Type<'_>) -> Type<'_> {
    if count == 1 { ty } else { Type::vector(&[count as u64], ty) }
}

impl<'c> Machine<'c> for OpenCl<'c> {
    fn begin(&mut self, kernel: &Kernel, location: Location<'c>) -> (Builder<'c>, Vec<Value<'c>>) {
        let context = self.module.context();
        let types = Vec::from_iter(
            kernel
                .arguments
                .iter()
                .map(|each| number_type(context, each).unwrap_or(self.bytes_type())),
        );
        let function = words::function(
            self.module,
            &kernel.name,
            FunctionType::new(context, &types, &[]),
            location,
        )
        .build();
        let (place, arguments) = Builder::before(function).enter(function.region(0), &types);
        (
            place,
            [&words::coordinates(self.module, place, context.int_type(64))[..], &arguments]
                .concat(),
        )
    }

    fn end(&mut self, place: Builder<'c>) {
        self.spacer = None;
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
        words::barrier(place, "SequentiallyConsistent|WorkgroupMemory|CrossWorkgroupMemory");
        // Where a branch directly follows a barrier, PoCL 7.1 sends all invocations the way of the
        // last. Its optimizer may move everything else from between them, but not this.
        let int = place.context().int_type(32);
        let cell = self.spacer.get_or_insert_with(|| {
            words::variable(self.module, words::function_entry(place), Space::Workgroup, int, 1)
        });
        let cell = words::element(
            place,
            Slot { pointer: *cell, space: Space::Workgroup, ty: int, index: place.wide(0) },
            place.wide(0),
        );
        place
            .op("spirv.Load")
            .operands(&[cell])
            .spelt("memory_access", "#spirv.memory_access<Volatile>")
            .value(int);
    }

    fn advance(&self, place: Builder<'c>, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        place.op("spirv.PtrAccessChain").operands(&[pointer, bytes]).value(pointer.ty())
    }

    fn address_of(&self, place: Builder<'c>, pointer: Value<'c>) -> Value<'c> {
        place.op("spirv.ConvertPtrToU").operands(&[pointer]).value(place.context().int_type(64))
    }

    fn pointer_to(&self, place: Builder<'c>, address: Value<'c>) -> Value<'c> {
        place.op("spirv.ConvertUToPtr").operands(&[address]).value(self.bytes_type())
    }

    fn widest_access(&self) -> usize {
        4
    }

    fn load(&mut self, place: Builder<'c>, slot: Slot<'c>, count: usize) -> Vec<Value<'c>> {
        let ty = vector_of(count, slot.ty);
        let pointer = self.locate(place, slot, ty, |policy| !policy.writes);
        let all = aligned(place.op("spirv.Load").operands(&[pointer]), slot, "Aligned").value(ty);
        (0..count)
            .map(|lane| if count == 1 { all } else { words::component(place, all, lane, slot.ty) })
            .collect()
    }

    fn store(&mut self, place: Builder<'c>, slot: Slot<'c>, values: &[Value<'c>]) {
        let ty = vector_of(values.len(), slot.ty);
        let all = if let [one] = values {
            *one
        } else {
            place.op("spirv.CompositeConstruct").operands(values).value(ty)
        };
        let pointer = self.locate(place, slot, ty, |policy| policy.writes);
        aligned(place.op("spirv.Store").operands(&[pointer, all]), slot, "Aligned").build();
    }

    fn prefetch(&mut self, place: Builder<'c>, slot: Slot<'c>, _: i64) {
        let pointer = self.locate(place, slot, place.context().int_type(8), |_| true);
        self.invoke(place, PREFETCH, &[pointer, place.wide(slot.bytes())], None);
    }

    fn update(
        &mut self,
        place: Builder<'c>,
        slot: Slot<'c>,
        kind: &str,
        value: Value<'c>,
    ) -> Option<Value<'c>> {
        let name = words::update_for(slot, kind)?;
        Some(words::atomic(
            place,
            name,
            "Device",
            &[self.locate(place, slot, slot.ty, |policy| policy.writes), value],
        ))
    }

    fn compare_exchange(
        &mut self,
        place: Builder<'c>,
        slot: Slot<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c> {
        let pointer = self.locate(place, slot, slot.ty, |policy| policy.writes);
        words::atomic(place, "spirv.AtomicCompareExchange", "Device", &[pointer, new, expected])
    }

    fn predicate(&mut self, place: Builder<'c>, predicate: &Predicate) -> Value<'c> {
        words::specialization(self.module, place, predicate)
    }

    fn call(
        &mut self,
        place: Builder<'c>,
        name: &str,
        arguments: &[Passed<'c>],
        result: Option<Type<'c>>,
    ) -> Option<Vec<Value<'c>>> {
        let arguments = Vec::from_iter(arguments.iter().map(|argument| match *argument {
            Passed::Number(value) => value,
            Passed::Memory(operand, slot) => {
                self.locate(place, slot, slot.ty, |policy| policy.operand == operand)
            }
        }));
        Some(self.invoke(place, name, &arguments, result))
    }
}
