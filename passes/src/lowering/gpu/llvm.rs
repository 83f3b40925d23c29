//! The [`Machine`] for the GPUs that LLVM compiles for: NVPTX, AMDGPU and its own SPIR-V back end.

use melior::dialect::llvm::attributes::{Linkage, linkage};
use melior::dialect::llvm::r#type::{array, function, pointer, r#struct, void};
use melior::ir::attribute::{DenseI32ArrayAttribute, DenseI64ArrayAttribute, TypeAttribute};
use pragmata_dialects::ops::arith::AtomicRMWKind;
use pragmata_dialects::ops::llvm::{AtomicBinOp, AtomicOrdering};
use pragmata_dialects::prelude::*;
use pragmata_interface::{Kernel, Predicate};
use pragmata_targets::Family;

use super::flattener::shape_of;
use super::machine::{CallArgument, Machine, Slot, Space, is_declared, scalar_type, vector_of};
use super::spirv::opencl;
use crate::rewrite::builder::{Builder, Draft};
use crate::rewrite::symbols::fresh_name;
use crate::support::atomics::MONOTONIC;
use crate::support::cache_policy::{self, Policy};
use crate::support::subgroups::{Reduction, WARP_SIZE};

/// The atomic updates that have an instruction.
const UPDATES: [(AtomicRMWKind, AtomicBinOp); 10] = [
    (AtomicRMWKind::Assign, AtomicBinOp::Xchg),
    (AtomicRMWKind::Addi, AtomicBinOp::Add),
    (AtomicRMWKind::Andi, AtomicBinOp::And),
    (AtomicRMWKind::Ori, AtomicBinOp::Or),
    (AtomicRMWKind::Xori, AtomicBinOp::Xor),
    (AtomicRMWKind::Maxs, AtomicBinOp::Max),
    (AtomicRMWKind::Mins, AtomicBinOp::Min),
    (AtomicRMWKind::Maxu, AtomicBinOp::Umax),
    (AtomicRMWKind::Minu, AtomicBinOp::Umin),
    (AtomicRMWKind::Addf, AtomicBinOp::Fadd),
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
        (Builder::at_end(self.module.body(), location).op(llvm::LLVMFuncOp).regions(1))
            .attribute("sym_name", context.string(name))
            .attribute("function_type", TypeAttribute::new(ty).into())
    }

    /// Calls an intrinsic or a function of another module.
    fn call_external(
        &self,
        b: Builder<'c>,
        name: &str,
        arguments: &[Value<'c>],
        result: Option<Type<'c>>,
    ) -> Vec<Value<'c>> {
        let context = b.context();
        let is_spirv = self.family == Family::Spirv64;
        let convention = if is_spirv { "#llvm.cconv<spir_funccc>" } else { "#llvm.cconv<ccc>" };
        if !is_declared(self.module, llvm::LLVMFuncOp, name) {
            let draft = self.function(name, &types_of(arguments), result, self.module.location());
            draft
                .parsed("CConv", convention)
                .attribute("convergent", Attribute::unit(context))
                .build();
        }
        (b.op(llvm::CallOp::with(arguments, &[])).parsed("CConv", convention))
            .attribute("callee", context.symbol(name))
            .attribute("op_bundle_sizes", DenseI32ArrayAttribute::new(context, &[]).into())
            .results(result.as_slice())
            .build()
            .results()
    }

    /// A pointer to `slot`. For SPIR-V it is decorated with the cache policies that pass `applies`.
    fn pointer_at(
        &self,
        b: Builder<'c>,
        slot: Slot<'c>,
        applies: impl Fn(&Policy) -> bool,
    ) -> Value<'c> {
        let plain = gep(b, slot.pointer, slot.ty, slot.index);
        let policies =
            Vec::from_iter(cache_policy::policies(b.location).into_iter().filter(applies));
        let b = b.located(b.location.without_marks());
        match self.family {
            Family::Spirv64 if !policies.is_empty() => self.decorate(b, plain, policies),
            // LLVM would merge the access with a plain neighbour, and drop its policy.
            Family::Amdgpu if policies.iter().any(cache_policy::bypasses) => b
                .op(llvm::InlineAsmOp::with(&[plain]))
                .attribute("asm_string", b.context().string(""))
                .attribute("constraints", b.context().string("=v,0"))
                .value(plain.ty()),
            _ => plain,
        }
    }

    /// Annotates `pointer` with SPIR-V decorations, each a number and its operands, in the form
    /// that both translators to SPIR-V read: `{6442:"0,1"}`.
    fn decorate(&self, b: Builder<'c>, pointer: Value<'c>, policies: Vec<Policy>) -> Value<'c> {
        let context = b.context();
        let spell =
            |[number, first, second]: [u32; 3]| format!("{{{number}:\"{first},{second}\"}}");
        let text =
            String::from_iter(policies.into_iter().map(Policy::decoration).map(spell)) + "\0";
        let ty = array(context.int_type(8), text.len() as u32);
        let text = self.global(b, "decorations", ty, Space::Global, |draft| {
            draft
                .attribute("value", context.string(&text))
                .attribute("constant", Attribute::unit(context))
                .attribute("section", context.string("llvm.metadata"))
        });
        let nothing = b.op(llvm::ZeroOp).value(text.ty());
        let line = b.zero(context.int_type(32));
        b.op(llvm::PtrAnnotation::with(pointer, text, nothing, line, nothing)).value(pointer.ty())
    }

    fn global(
        &self,
        b: Builder<'c>,
        stem: &str,
        ty: Type<'c>,
        space: Space,
        finish: impl FnOnce(Draft<'static, 'c>) -> Draft<'static, 'c>,
    ) -> Value<'c> {
        let (context, name) = (b.context(), fresh_name(self.module, stem));
        let number = if space == Space::Global { 1 } else { 3 };
        let draft = (Builder::at_end(self.module.body(), b.location).op(llvm::GlobalOp).regions(1))
            .attribute("sym_name", context.string(&name))
            .attribute("global_type", TypeAttribute::new(ty).into())
            .attribute("linkage", linkage(context, Linkage::Internal))
            .attribute("addr_space", context.integer_of(context.int_type(32), number));
        finish(draft).build();
        b.op(llvm::AddressOfOp)
            .attribute("global_name", context.symbol(&name))
            .value(self.pointer_type(space))
    }

    /// The `value` of the lane of this warp whose number differs in the bits of `mask`.
    fn exchange(&self, b: Builder<'c>, value: Value<'c>, mask: i64) -> Value<'c> {
        let width = value.ty().integer_width().unwrap_or_else(|| value.ty().float_width());
        let (int, whole) = (b.context().int_type(32), b.context().int_type(width));
        let cast = |it: Value<'c>, ty| {
            if it.ty() == ty { it } else { b.op(arith::BitcastOp::with(it)).value(ty) }
        };
        let [all, mask, last] = [-1, mask, WARP_SIZE - 1].map(|it| b.integer(int, it));
        let words = (0..width).step_by(32).map(|shift| {
            let shift = b.integer(whole, shift.into());
            let own = b.resize(b.binary(arith::ShRUIOp, cast(value, whole), shift), int, false);
            let other = self.call_external(
                b,
                "llvm.nvvm.shfl.sync.bfly.i32",
                &[all, own, mask, last],
                Some(int),
            );
            b.binary(arith::ShLIOp, b.resize(other[0], whole, false), shift)
        });
        cast(
            words.reduce(|low, high| b.binary(arith::OrIOp, low, high)).expect("a word"),
            value.ty(),
        )
    }

    /// Gives an atomic the scope of this device, since no other takes part.
    fn with_device_scope<'a>(&self, draft: Draft<'a, 'c>) -> Draft<'a, 'c> {
        let scope = if self.family == Family::Amdgpu { "agent" } else { "device" };
        draft.attribute("syncscope", self.module.context().string(scope))
    }
}

impl<'c> Machine<'c> for Llvm<'c> {
    fn begin(&mut self, kernel: &Kernel, location: Location<'c>) -> (Builder<'c>, Vec<Value<'c>>) {
        let (context, size) = (self.module.context(), kernel.workgroup_size);
        let buffer = self.pointer_type(Space::Global);
        let types = Vec::from_iter(
            kernel.arguments.iter().map(|it| scalar_type(context, it).unwrap_or(buffer)),
        );
        let pass = |name, value: String| {
            let pair = context.array([context.string(name), context.string(&value)]);
            ("passthrough", context.array([pair]))
        };
        let required = DenseI32ArrayAttribute::new(context, &[size as i32, 1, 1]);
        let (convention, (key, sizes), registers) = match self.family {
            Family::Amdgpu => (
                "#llvm.cconv<amdgpu_kernelcc>",
                pass("amdgpu-flat-work-group-size", format!("{size},{size}")),
                ["llvm.amdgcn.workgroup.id.x", "llvm.amdgcn.workitem.id.x"],
            ),
            Family::Nvptx => (
                "#llvm.cconv<ptx_kernelcc>",
                pass("nvvm.reqntid", size.to_string()),
                ["llvm.nvvm.read.ptx.sreg.ctaid.x", "llvm.nvvm.read.ptx.sreg.tid.x"],
            ),
            _ => (
                "#llvm.cconv<spir_kernelcc>",
                ("reqd_work_group_size", required.into()),
                ["_Z12get_group_idj", "_Z12get_local_idj"],
            ),
        };
        let draft = self.function(&kernel.name, &types, None, location).parsed("CConv", convention);
        let function =
            draft.attribute("convergent", Attribute::unit(context)).attribute(key, sizes).build();
        let (b, arguments) = Builder::before(function).enter(function.region(0), &types);
        let (int, wide) = (context.int_type(32), context.int_type(64));
        let scalars = registers.map(|name| match self.family {
            Family::Spirv64 => self.call_external(b, name, &[b.zero(int)], Some(wide))[0],
            _ => b.resize(self.call_external(b, name, &[], Some(int))[0], wide, false),
        });
        (b, [&scalars[..], &arguments].concat())
    }

    fn end(&mut self, b: Builder<'c>) {
        b.op(llvm::ReturnOp).build();
    }

    fn variable(&mut self, b: Builder<'c>, space: Space, ty: Type<'c>, count: i64) -> Value<'c> {
        let ty = array(ty, count as u32);
        if space == Space::Workgroup {
            return self.global(b, "shared", ty, space, |draft| draft);
        }
        let b = b.function_entry();
        b.op(llvm::AllocaOp::with(b.i64(1)))
            .attribute("elem_type", TypeAttribute::new(ty).into())
            .value(self.pointer_type(space))
    }

    fn barrier(&mut self, b: Builder<'c>) {
        /// OpenCL's `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`.
        const BOTH_FENCES: i64 = 3;
        let (context, int) = (b.context(), b.context().int_type(32));
        let fence = |ordering: AtomicOrdering| {
            b.op(llvm::FenceOp)
                .attribute("ordering", context.integer(ordering as i64))
                .attribute("syncscope", context.string("workgroup"))
                .build()
        };
        match self.family {
            Family::Amdgpu => {
                fence(AtomicOrdering::Release);
                self.call_external(b, "llvm.amdgcn.s.barrier", &[], None);
                fence(AtomicOrdering::Acquire);
            }
            Family::Nvptx => {
                _ = self.call_external(
                    b,
                    "llvm.nvvm.barrier.cta.sync.aligned.all",
                    &[b.zero(int)],
                    None,
                )
            }
            _ => _ = self.call_external(b, "_Z7barrierj", &[b.integer(int, BOTH_FENCES)], None),
        }
    }

    fn subgroup_number(&mut self, b: Builder<'c>, which: Opcode<'_>) -> Option<Value<'c>> {
        let register = if which == gpu::NumSubgroupsOp { "ntid" } else { "tid" };
        let (name, int) =
            (format!("llvm.nvvm.read.ptx.sreg.{register}.x"), b.context().int_type(32));
        let value = (self.family == Family::Nvptx)
            .then(|| self.call_external(b, &name, &[], Some(int))[0])?;
        let opcode = if which == gpu::LaneIdOp { arith::RemUIOp } else { arith::DivUIOp };
        Some(b.resize(
            b.binary(opcode, value, b.integer(int, WARP_SIZE)),
            b.context().int_type(64),
            false,
        ))
    }

    fn subgroup_reduce(
        &mut self,
        b: Builder<'c>,
        reduction: Reduction,
        value: Value<'c>,
    ) -> Option<Value<'c>> {
        let round =
            |sum, step: u32| b.binary(reduction.combiner, sum, self.exchange(b, sum, 1 << step));
        (self.family == Family::Nvptx).then(|| (0..WARP_SIZE.ilog2()).fold(value, round))
    }

    fn advance(&self, b: Builder<'c>, pointer: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        gep(b, pointer, b.context().int_type(8), bytes)
    }

    fn address_of(&self, b: Builder<'c>, pointer: Value<'c>) -> Value<'c> {
        b.op(llvm::PtrToIntOp::with(pointer)).value(b.context().int_type(64))
    }

    fn pointer_to(&self, b: Builder<'c>, address: Value<'c>) -> Value<'c> {
        b.op(llvm::IntToPtrOp::with(address)).value(self.pointer_type(Space::Global))
    }

    fn widest_access(&self, b: Builder<'c>) -> usize {
        if self.family == Family::Spirv64 { opencl::widest_access(b) } else { 4 }
    }

    fn load(&mut self, b: Builder<'c>, slot: Slot<'c>, count: usize) -> Vec<Value<'c>> {
        let draft = b.op(llvm::LoadOp::with(self.pointer_at(b, slot, |policy| !policy.writes)));
        let draft = draft.attribute("alignment", b.context().integer(slot.bytes()));
        extract_elements(b, draft.value(vector_of(count, slot.ty)))
    }

    fn store(&mut self, b: Builder<'c>, slot: Slot<'c>, values: &[Value<'c>]) {
        let value = if let [one] = values { *one } else { build_vector(b, values) };
        let draft =
            b.op(llvm::StoreOp::with(value, self.pointer_at(b, slot, |policy| policy.writes)));
        draft.attribute("alignment", b.context().integer(slot.bytes())).build();
    }

    fn prefetch(&mut self, b: Builder<'c>, slot: Slot<'c>, locality: i64) {
        let (pointer, context) = (self.pointer_at(b, slot, |_| true), b.context());
        let number = |value| context.integer_of(context.int_type(32), value);
        match self.family {
            Family::Spirv64 => {
                _ = self.call_external(b, opencl::PREFETCH, &[pointer, b.i64(slot.bytes())], None)
            }
            Family::Amdgpu => {
                let draft = b.op(llvm::Prefetch::with(pointer)).attribute("rw", number(0));
                draft.attribute("hint", number(locality)).attribute("cache", number(1)).build();
            }
            _ => {}
        }
    }

    fn atomic_rmw(
        &mut self,
        b: Builder<'c>,
        slot: Slot<'c>,
        kind: AtomicRMWKind,
        value: Value<'c>,
    ) -> Option<Value<'c>> {
        let (_, operation) = UPDATES.into_iter().find(|(known, _)| *known == kind)?;
        // In SPIR-V the rest would need extensions.
        if self.family == Family::Spirv64 && (slot.ty.is_float() || slot.bytes() < 4) {
            return None;
        }
        let pointer = self.pointer_at(b, slot, |policy| policy.writes);
        let draft = self.with_device_scope(b.op(llvm::AtomicRMWOp::with(pointer, value)));
        let draft = draft.attribute("bin_op", b.context().integer(operation as i64));
        Some(draft.attribute("ordering", b.context().integer(MONOTONIC)).value(slot.ty))
    }

    fn compare_exchange(
        &mut self,
        b: Builder<'c>,
        slot: Slot<'c>,
        expected: Value<'c>,
        new: Value<'c>,
    ) -> Value<'c> {
        let (context, pointer) = (b.context(), self.pointer_at(b, slot, |policy| policy.writes));
        let outcome = self
            .with_device_scope(b.op(llvm::AtomicCmpXchgOp::with(pointer, expected, new)))
            .attribute("success_ordering", context.integer(MONOTONIC))
            .attribute("failure_ordering", context.integer(MONOTONIC))
            .value(r#struct(context, &[slot.ty, context.int_type(1)], false));
        b.op(llvm::ExtractValueOp::with(outcome))
            .attribute("position", DenseI64ArrayAttribute::new(context, &[0]).into())
            .value(slot.ty)
    }

    fn predicate(&mut self, b: Builder<'c>, predicate: &Predicate) -> Value<'c> {
        let (int, flag) = (b.context().int_type(32), b.context().int_type(1));
        // Each call makes a constant of its own, and no two may have one id.
        let name = format!("feature.{}", predicate.name);
        if !is_declared(self.module, llvm::LLVMFuncOp, &name) {
            let function = (self.function(&name, &[], Some(flag), b.location))
                .parsed("CConv", "#llvm.cconv<spir_funccc>")
                .attribute("linkage", linkage(b.context(), Linkage::Internal))
                .attribute("no_inline", Attribute::unit(b.context()))
                .build();
            let (inside, _) = b.enter(function.region(0), &[]);
            let arguments = [inside.integer(int, predicate.id.into()), inside.zero(flag)];
            let value =
                self.call_external(inside, "_Z20__spirv_SpecConstantib", &arguments, Some(flag));
            inside.op(llvm::ReturnOp::with(Some(value[0]))).build();
        }
        self.call_external(b, &name, &[], Some(flag))[0]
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
                self.pointer_at(b, slot, |policy| policy.operand == operand)
            }
        }));
        Some(self.call_external(b, name, &arguments, result))
    }
}

fn gep<'c>(b: Builder<'c>, pointer: Value<'c>, ty: Type<'c>, index: Value<'c>) -> Value<'c> {
    let one_dynamic_index = DenseI32ArrayAttribute::new(b.context(), &[i32::MIN]);
    (b.op(llvm::GEPOp::with(pointer, &[index])))
        .attribute("elem_type", TypeAttribute::new(ty).into())
        .attribute("rawConstantIndices", one_dynamic_index.into())
        .value(pointer.ty())
}

/// A vector of `scalars`.
pub fn build_vector<'c>(b: Builder<'c>, scalars: &[Value<'c>]) -> Value<'c> {
    let ty = Type::vector(&[scalars.len() as u64], scalars[0].ty());
    (0..).zip(scalars).fold(b.op(llvm::PoisonOp).value(ty), |vector, (lane, number)| {
        b.op(llvm::InsertElementOp::with(vector, *number, b.i64(lane))).value(ty)
    })
}

/// The elements of a vector, or else `value` itself.
pub fn extract_elements<'c>(b: Builder<'c>, value: Value<'c>) -> Vec<Value<'c>> {
    let lane = |lane| {
        b.op(llvm::ExtractElementOp::with(value, b.i64(lane))).value(value.ty().element_or_self())
    };
    shape_of(value.ty()).first().map_or(vec![value], |count| (0..*count).map(lane).collect())
}
