//! The GPUs that LLVM compiles for.

use melior::dialect::llvm::attributes::{Linkage, linkage};
use melior::dialect::llvm::r#type::r#struct;
use melior::dialect::llvm::r#type::{array, function, pointer, void};
use melior::ir::attribute::{DenseI32ArrayAttribute, DenseI64ArrayAttribute, TypeAttribute};
use melior::ir::{Attribute, Location, Type, TypeLike};
use pragmata_dialects::ir::{ContextExt, LocationExt, Op, TypeExt, UpstreamExt, Value, types_of};
use pragmata_interface::{Kernel, Predicate};
use pragmata_targets::Family;

use super::flatten::shape_of;
use super::machine::{Machine, Passed, Slot, Space, is_declared, number_type};
use super::spirv::opencl;
use crate::rewrite::builder::draft::Draft;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::symbols::fresh_name;
use crate::support::atomics::MONOTONIC;
use crate::support::cache_policy;

/// The kinds of `llvm.atomicrmw` by their numbers.
const UPDATES: [(&str, i64); 10] = [
    ("assign", 0),
    ("arith.addi", 1),
    ("arith.andi", 3),
    ("arith.ori", 5),
    ("arith.xori", 6),
    ("arith.maxsi", 7),
    ("arith.minsi", 8),
    ("arith.maxui", 9),
    ("arith.minui", 10),
    ("arith.addf", 11),
];

pub struct Llvm<'c> {
    module: Op<'c>,
    family: Family,
}

impl<'c> Llvm<'c> {
    pub fn new(module: Op<'c>, family: Family) -> Self {
        Self { module, family }
    }

    fn pointer_type(&self, space: Space) -> Type<'c> {
        let number = match space {
            Space::Global => 1,
            Space::Workgroup => 3,
            Space::Private if self.family == Family::Amdgpu => 5,
            Space::Private => 0,
        };
        pointer(self.module.context(), number)
    }

    fn function<'a>(
        &self,
        name: &str,
        inputs: &[Type<'c>],
        result: Option<Type<'c>>,
        location: Location<'c>,
    ) -> Draft<'a, 'c> {
        let context = self.module.context();
        let ty = function(result.unwrap_or(void(context)), inputs, false);
        (Builder::at_end(self.module.body(), location).op("llvm.func").regions(1))
            .attribute("sym_name", context.string(name))
            .attribute("function_type", TypeAttribute::new(ty).into())
    }

    /// Calls an intrinsic or a function of another module.
    fn invoke(
        &self,
        place: Builder<'c>,
        name: &str,
        arguments: &[Value<'c>],
        result: Option<Type<'c>>,
    ) -> Vec<Value<'c>> {
        let context = place.context();
        let convention = if self.family == Family::Spirv64 {
            "#llvm.cconv<spir_funccc>"
        } else {
            "#llvm.cconv<ccc>"
        };
        if !is_declared(self.module, "llvm.func", name) {
            let draft = self
                .function(name, &types_of(arguments), result, self.module.location())
                .spelt("CConv", convention);
            draft.attribute("convergent", Attribute::unit(context)).build();
        }
        (place.op("llvm.call").segments(&[arguments, &[]]).spelt("CConv", convention))
            .attribute("callee", context.symbol(name))
            .attribute("op_bundle_sizes", DenseI32ArrayAttribute::new(context, &[]).into())
            .results(result.as_slice())
            .build()
            .results()
    }

    fn step(
        &self,
        place: Builder<'c>,
        pointer: Value<'c>,
        ty: Type<'c>,
        index: Value<'c>,
    ) -> Value<'c> {
        (place.op("llvm.getelementptr").operands(&[pointer, index]))
            .attribute("elem_type", TypeAttribute::new(ty).into())
            .attribute(
                "rawConstantIndices",
                DenseI32ArrayAttribute::new(place.context(), &[i32::MIN]).into(),
            )
            .value(pointer.ty())
    }

    /// A pointer to `slot`. For SPIR-V it is decorated with the policies that `is_meant` picks.
    fn locate(
        &self,
        place: Builder<'c>,
        slot: Slot<'c>,
        is_meant: impl Fn(&cache_policy::Policy) -> bool,
    ) -> Value<'c> {
        let plain = self.step(place, slot.pointer, slot.ty, slot.index);
        let policies =
            Vec::from_iter(cache_policy::policies(place.location).into_iter().filter(is_meant));
        let place = place.located(place.location.without_marks());
        match self.family {
            Family::Spirv64 if !policies.is_empty() => self.decorate(
                place,
                plain,
                &Vec::from_iter(policies.into_iter().map(cache_policy::Policy::decoration)),
            ),
            // LLVM would join the access with a plain neighbour, and drop its policy.
            Family::Amdgpu if policies.iter().any(cache_policy::bypasses) => {
                (place.op("llvm.inline_asm").operands(&[plain]))
                    .attribute("asm_string", place.context().string(""))
                    .attribute("constraints", place.context().string("=v,0"))
                    .value(plain.ty())
            }
            _ => plain,
        }
    }

    /// Annotates `pointer` with SPIR-V decorations, each a number and its operands, in the form
    /// that both translators to SPIR-V read: `{6442:"0,1"}`.
    fn decorate(
        &self,
        place: Builder<'c>,
        pointer: Value<'c>,
        decorations: &[[u32; 3]],
    ) -> Value<'c> {
        let context = place.context();
        let spell =
            |[number, first, second]: &[u32; 3]| format!("{{{number}:\"{first},{second}\"}}");
        let text = decorations.iter().map(spell).collect::<String>() + "\0";
        let ty = array(context.int_type(8), text.len() as u32);
        let text = self.global(place, "decorations", ty, Space::Global, |draft| {
            draft
                .attribute("value", context.string(&text))
                .attribute("constant", Attribute::unit(context))
                .attribute("section", context.string("llvm.metadata"))
        });
        let nothing = place.op("llvm.mlir.zero").value(text.ty());
        place
            .op("llvm.intr.ptr.annotation")
            .operands(&[pointer, text, nothing, place.zero(context.int_type(32)), nothing])
            .value(pointer.ty())
    }

    fn global(
        &self,
        place: Builder<'c>,
        stem: &str,
        ty: Type<'c>,
        space: Space,
        finish: impl FnOnce(Draft<'static, 'c>) -> Draft<'static, 'c>,
    ) -> Value<'c> {
        let (context, name) = (place.context(), fresh_name(self.module, stem));
        let number = if space == Space::Global { 1 } else { 3 };
        let draft =
            (Builder::at_end(self.module.body(), place.location).op("llvm.mlir.global").regions(1))
                .attribute("sym_name", context.string(&name))
                .attribute("global_type", TypeAttribute::new(ty).into())
                .attribute("linkage", linkage(context, Linkage::Internal))
                .attribute("addr_space", context.integer_of(context.int_type(32), number));
        finish(draft).build();
        place
            .op("llvm.mlir.addressof")
            .attribute("global_name", context.symbol(&name))
            .value(self.pointer_type(space))
    }

    /// What an atomic needs: OpenACC orders nothing, and only this device takes part.
    fn on_device<'a>(&self, draft: Draft<'a, 'c>) -> Draft<'a, 'c> {
        draft.attribute(
            "syncscope",
            self.module.context().string(if self.family == Family::Amdgpu {
                "agent"
            } else {
                "device"
            }),
        )
    }
}

impl<'c> Machine<'c> for Llvm<'c> {
    fn begin(&mut self, kernel: &Kernel, location: Location<'c>) -> (Builder<'c>, Vec<Value<'c>>) {
        let (context, size) = (self.module.context(), kernel.workgroup_size);
        let types =
            Vec::from_iter(kernel.arguments.iter().map(|each| {
                number_type(context, each).unwrap_or(self.pointer_type(Space::Global))
            }));
        let draft = self
            .function(&kernel.name, &types, None, location)
            .attribute("convergent", Attribute::unit(context));
        let pass = |name, value: String| {
            context.array([context.array([context.string(name), context.string(&value)])])
        };
        let (draft, registers) = match self.family {
            Family::Amdgpu => (
                draft.spelt("CConv", "#llvm.cconv<amdgpu_kernelcc>").attribute(
                    "passthrough",
                    pass("amdgpu-flat-work-group-size", format!("{size},{size}")),
                ),
                ["llvm.amdgcn.workgroup.id.x", "llvm.amdgcn.workitem.id.x"],
            ),
            Family::Nvptx => (
                draft
                    .spelt("CConv", "#llvm.cconv<ptx_kernelcc>")
                    .attribute("passthrough", pass("nvvm.reqntid", size.to_string())),
                ["llvm.nvvm.read.ptx.sreg.ctaid.x", "llvm.nvvm.read.ptx.sreg.tid.x"],
            ),
            _ => (
                draft.spelt("CConv", "#llvm.cconv<spir_kernelcc>").attribute(
                    "reqd_work_group_size",
                    DenseI32ArrayAttribute::new(context, &[size as i32, 1, 1]).into(),
                ),
                ["_Z12get_group_idj", "_Z12get_local_idj"],
            ),
        };
        let function = draft.build();
        let (place, arguments) = Builder::before(function).enter(function.region(0), &types);
        let (int, wide) = (context.int_type(32), context.int_type(64));
        let numbers = registers.map(|name| match self.family {
            Family::Spirv64 => self.invoke(place, name, &[place.zero(int)], Some(wide))[0],
            _ => place.resize(self.invoke(place, name, &[], Some(int))[0], wide, false),
        });
        (place, [&numbers[..], &arguments].concat())
    }

    fn end(&mut self, place: Builder<'c>) {
        place.op("llvm.return").build();
    }

    fn variable(
        &mut self,
        place: Builder<'c>,
        space: Space,
        ty: Type<'c>,
        count: i64,
    ) -> Value<'c> {
        let ty = array(ty, count as u32);
        if space == Space::Workgroup {
            return self.global(place, "shared", ty, space, |draft| draft);
        }
        let place = place.function_entry();
        place
            .op("llvm.alloca")
            .operands(&[place.wide(1)])
            .attribute("elem_type", TypeAttribute::new(ty).into())
            .value(self.pointer_type(space))
    }

    fn barrier(&mut self, place: Builder<'c>) {
        /// LLVM's orderings, and OpenCL's flags for local and global memory.
        const ACQUIRE: i64 = 4;
        const RELEASE: i64 = 5;
        const BOTH_FENCES: i64 = 3;
        let (context, int) = (place.context(), place.context().int_type(32));
        let fence = |ordering| {
            place
                .op("llvm.fence")
                .attribute("ordering", context.integer(ordering))
                .attribute("syncscope", context.string("workgroup"))
                .build()
        };
        match self.family {
            Family::Amdgpu => {
                fence(RELEASE);
                self.invoke(place, "llvm.amdgcn.s.barrier", &[], None);
                fence(ACQUIRE);
            }
            Family::Nvptx => {
                _ = self.invoke(
                    place,
                    "llvm.nvvm.barrier.cta.sync.aligned.all",
                    &[place.zero(int)],
                    None,
                )
            }
            _ => _ = self.invoke(place, "_Z7barrierj", &[place.integer(int, BOTH_FENCES)], None),
        }
    }

    fn advance(&self, place: Builder<'c>, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        self.step(place, pointer, place.context().int_type(8), bytes)
    }

    fn address_of(&self, place: Builder<'c>, pointer: Value<'c>) -> Value<'c> {
        place.op("llvm.ptrtoint").operands(&[pointer]).value(place.context().int_type(64))
    }

    fn pointer_to(&self, place: Builder<'c>, address: Value<'c>) -> Value<'c> {
        place.op("llvm.inttoptr").operands(&[address]).value(self.pointer_type(Space::Global))
    }

    fn widest_access(&self) -> usize {
        4
    }

    fn load(&mut self, place: Builder<'c>, slot: Slot<'c>, count: usize) -> Vec<Value<'c>> {
        let draft =
            place.op("llvm.load").operands(&[self.locate(place, slot, |policy| !policy.writes)]);
        let draft = draft.attribute("alignment", place.context().integer(slot.bytes()));
        lanes(
            place,
            draft.value(if count == 1 { slot.ty } else { Type::vector(&[count as u64], slot.ty) }),
        )
    }

    fn store(&mut self, place: Builder<'c>, slot: Slot<'c>, values: &[Value<'c>]) {
        let value = if let [one] = values { *one } else { join(place, values) };
        let draft = place
            .op("llvm.store")
            .operands(&[value, self.locate(place, slot, |policy| policy.writes)]);
        draft.attribute("alignment", place.context().integer(slot.bytes())).build();
    }

    fn prefetch(&mut self, place: Builder<'c>, slot: Slot<'c>, locality: i64) {
        let (pointer, context) = (self.locate(place, slot, |_| true), place.context());
        let number = |value| context.integer_of(context.int_type(32), value);
        match self.family {
            Family::Spirv64 => {
                _ = self.invoke(place, opencl::PREFETCH, &[pointer, place.wide(slot.bytes())], None)
            }
            Family::Amdgpu => {
                _ = place
                    .op("llvm.intr.prefetch")
                    .operands(&[pointer])
                    .attribute("rw", number(0))
                    .attribute("hint", number(locality))
                    .attribute("cache", number(1))
                    .build()
            }
            _ => {}
        }
    }

    fn update(
        &mut self,
        place: Builder<'c>,
        slot: Slot<'c>,
        kind: &str,
        value: Value<'c>,
    ) -> Option<Value<'c>> {
        let (context, (_, number)) =
            (place.context(), UPDATES.into_iter().find(|(name, _)| *name == kind)?);
        // In SPIR-V the rest would need extensions.
        if self.family == Family::Spirv64 && (slot.ty.is_float() || slot.bytes() < 4) {
            return None;
        }
        let draft = place
            .op("llvm.atomicrmw")
            .operands(&[self.locate(place, slot, |policy| policy.writes), value]);
        Some(
            self.on_device(draft)
                .attribute("bin_op", context.integer(number))
                .attribute("ordering", context.integer(MONOTONIC))
                .value(slot.ty),
        )
    }

    fn compare_exchange(
        &mut self,
        place: Builder<'c>,
        slot: Slot<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c> {
        let context = place.context();
        let outcome = self
            .on_device(place.op("llvm.cmpxchg").operands(&[
                self.locate(place, slot, |policy| policy.writes),
                expected,
                new,
            ]))
            .attribute("success_ordering", context.integer(MONOTONIC))
            .attribute("failure_ordering", context.integer(MONOTONIC))
            .value(r#struct(context, &[slot.ty, context.int_type(1)], false));
        place
            .op("llvm.extractvalue")
            .operands(&[outcome])
            .attribute("position", DenseI64ArrayAttribute::new(context, &[0]).into())
            .value(slot.ty)
    }

    fn predicate(&mut self, place: Builder<'c>, predicate: &Predicate) -> Value<'c> {
        let (int, flag) = (place.context().int_type(32), place.context().int_type(1));
        // Each call makes a constant of its own, and no two may have one id.
        let name = format!("feature.{}", predicate.name);
        if !is_declared(self.module, "llvm.func", &name) {
            let draft = self
                .function(&name, &[], Some(flag), place.location)
                .spelt("CConv", "#llvm.cconv<spir_funccc>");
            let function = draft
                .attribute("linkage", linkage(place.context(), Linkage::Internal))
                .attribute("no_inline", Attribute::unit(place.context()))
                .build();
            let (inside, _) = place.enter(function.region(0), &[]);
            let arguments = [inside.integer(int, predicate.id.into()), inside.zero(flag)];
            inside
                .op("llvm.return")
                .operands(&self.invoke(
                    inside,
                    "_Z20__spirv_SpecConstantib",
                    &arguments,
                    Some(flag),
                ))
                .build();
        }
        self.invoke(place, &name, &[], Some(flag))[0]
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
                self.locate(place, slot, |policy| policy.operand == operand)
            }
        }));
        Some(self.invoke(place, name, &arguments, result))
    }
}

/// A vector of `numbers`.
pub fn join<'c>(place: Builder<'c>, numbers: &[Value<'c>]) -> Value<'c> {
    let ty = Type::vector(&[numbers.len() as u64], numbers[0].ty());
    (0..).zip(numbers).fold(place.op("llvm.mlir.poison").value(ty), |vector, (lane, number)| {
        place.op("llvm.insertelement").operands(&[vector, *number, place.wide(lane)]).value(ty)
    })
}

/// The numbers of a vector, or else `value` itself.
pub fn lanes<'c>(place: Builder<'c>, value: Value<'c>) -> Vec<Value<'c>> {
    let lane = |lane| {
        place
            .op("llvm.extractelement")
            .operands(&[value, place.wide(lane)])
            .value(value.ty().element_or_self())
    };
    shape_of(value.ty()).first().map_or(vec![value], |count| (0..*count).map(lane).collect())
}
