//! Builders for the SPIR-V that OpenCL and Vulkan have in common.

use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use pragmata_dialects::ops::arith::AtomicRMWKind;
use pragmata_dialects::ops::view::OpSpec;
use pragmata_dialects::prelude::*;
use pragmata_interface::Predicate;

use crate::lowering::gpu::machine::{Slot, Space, is_declared};
use crate::rewrite::builder::{Builder, Draft};
use crate::rewrite::symbols::fresh_name;

/// The atomic updates that have an instruction without extensions.
const UPDATES: [(AtomicRMWKind, Opcode); 9] = [
    (AtomicRMWKind::Assign, spirv::AtomicExchangeOp),
    (AtomicRMWKind::Addi, spirv::AtomicIAddOp),
    (AtomicRMWKind::Andi, spirv::AtomicAndOp),
    (AtomicRMWKind::Ori, spirv::AtomicOrOp),
    (AtomicRMWKind::Xori, spirv::AtomicXorOp),
    (AtomicRMWKind::Maxs, spirv::AtomicSMaxOp),
    (AtomicRMWKind::Mins, spirv::AtomicSMinOp),
    (AtomicRMWKind::Maxu, spirv::AtomicUMaxOp),
    (AtomicRMWKind::Minu, spirv::AtomicUMinOp),
];

/// OpenACC's atomics order nothing.
const RELAXED: &str = "#spirv.memory_semantics<None>";

/// A type of the SPIR-V dialect. MLIR's C API has no constructors for them.
pub fn named_type<'c>(b: Builder<'c>, text: &str) -> Type<'c> {
    Type::parse(b.context(), text).expect("a well-formed type")
}

pub fn pointer_type<'c>(b: Builder<'c>, pointee: Type<'c>, class: &str) -> Type<'c> {
    named_type(b, &format!("!spirv.ptr<{pointee}, {class}>"))
}

pub fn function<'a, 'c>(
    module: Op<'c>,
    name: &str,
    ty: FunctionType<'c>,
    location: Location<'c>,
) -> Draft<'a, 'c> {
    (Builder::at_end(module.body(), location).op(spirv::FuncOp).regions(1))
        .attribute("sym_name", module.context().string(name))
        .attribute("function_type", TypeAttribute::new(ty.into()).into())
        .parsed("function_control", "#spirv.function_control<None>")
}

/// The address of the variable `name` of `module`, which is declared if it is new.
pub fn global<'c>(
    module: Op<'c>,
    b: Builder<'c>,
    name: &str,
    ty: Type<'c>,
    built_in: Option<&str>,
) -> Value<'c> {
    let context = module.context();
    if !is_declared(module, spirv::GlobalVariableOp, name) {
        let start = Builder::at_start(module.body(), module.location());
        let variable = start
            .op(spirv::GlobalVariableOp)
            .attribute("sym_name", context.string(name))
            .attribute("type", TypeAttribute::new(ty).into())
            .build();
        built_in.inspect(|which| variable.set_attribute("built_in", context.string(which)));
    }
    b.op(spirv::AddressOfOp).attribute("variable", context.symbol(name)).value(ty)
}

pub fn component<'c>(b: Builder<'c>, vector: Value<'c>, index: usize, ty: Type<'c>) -> Value<'c> {
    let context = b.context();
    let indices = context.array([context.integer_of(context.int_type(32), index as i64)]);
    b.op(spirv::CompositeExtractOp::with(vector)).attribute("indices", indices).value(ty)
}

pub fn built_in<'c>(module: Op<'c>, b: Builder<'c>, which: &str, ty: Type<'c>) -> Value<'c> {
    let name = format!("__spirv_BuiltIn{which}");
    let variable = global(module, b, &name, pointer_type(b, ty, "Input"), Some(which));
    b.op(spirv::LoadOp::with(variable)).value(ty)
}

/// The ids of the workgroup and of the invocation, from built-in vectors of `ty`.
pub fn coordinates<'c>(module: Op<'c>, b: Builder<'c>, ty: Type<'c>) -> [Value<'c>; 2] {
    ["WorkgroupId", "LocalInvocationId"].map(|which| {
        let all = built_in(module, b, which, Type::vector(&[3], ty));
        b.resize(component(b, all, 0, ty), b.context().int_type(64), false)
    })
}

/// The start of the function that `b` is in.
pub fn function_entry(b: Builder<'_>) -> Builder<'_> {
    let owner = b.block().owner();
    let function = std::iter::once(owner).chain(owner.ancestors()).find(|op| op.is(spirv::FuncOp));
    Builder::at_start(function.expect("a function").body(), b.location)
}

/// A variable of the function that `b` is in.
pub fn local<'c>(b: Builder<'c>, ty: Type<'c>) -> Value<'c> {
    function_entry(b)
        .op(spirv::VariableOp)
        .parsed("storage_class", "#spirv.storage_class<Function>")
        .value(pointer_type(b, ty, "Function"))
}

pub fn variable<'c>(
    module: Op<'c>,
    b: Builder<'c>,
    space: Space,
    ty: Type<'c>,
    count: i64,
) -> Value<'c> {
    let array = named_type(b, &format!("!spirv.array<{count} x {ty}>"));
    if space == Space::Private {
        return local(b, array);
    }
    global(module, b, &fresh_name(module, "shared"), pointer_type(b, array, "Workgroup"), None)
}

/// A pointer to a scalar in a [`variable`].
pub fn element<'c>(b: Builder<'c>, slot: Slot<'c>, index: Value<'c>) -> Value<'c> {
    let class = if slot.space == Space::Private { "Function" } else { "Workgroup" };
    b.op(spirv::AccessChainOp::with(slot.pointer, &[index])).value(pointer_type(b, slot.ty, class))
}

/// Gives a load or a store the memory operands `flags`, of which one is `Aligned`.
pub fn aligned<'a, 'c>(draft: Draft<'a, 'c>, slot: Slot<'c>, flags: &str) -> Draft<'a, 'c> {
    let context = slot.pointer.context();
    draft
        .parsed("memory_access", &format!("#spirv.memory_access<{flags}>"))
        .attribute("alignment", context.integer_of(context.int_type(32), slot.bytes()))
}

pub fn barrier(b: Builder<'_>, semantics: &str) {
    (b.op(spirv::ControlBarrierOp))
        .parsed("execution_scope", "#spirv.scope<Workgroup>")
        .parsed("memory_scope", "#spirv.scope<Workgroup>")
        .parsed("memory_semantics", &format!("#spirv.memory_semantics<{semantics}>"))
        .build();
}

/// The instruction for an atomic update of `slot`, if there is one without extensions.
pub fn rmw_opcode(slot: Slot<'_>, kind: AtomicRMWKind) -> Option<Opcode<'static>> {
    let (_, opcode) = UPDATES.into_iter().find(|(known, _)| *known == kind)?;
    (!slot.ty.is_float() && slot.bytes() >= 4).then_some(opcode)
}

/// Whether `op` is one of the atomics that we emit.
pub fn is_atomic(op: Op<'_>) -> bool {
    op.is(spirv::AtomicCompareExchangeOp) || UPDATES.iter().any(|(_, opcode)| op.is(*opcode))
}

/// Builds an atomic update or compare-and-swap of a `ty`, with relaxed ordering within `scope`.
pub fn atomic<'c>(b: Builder<'c>, spec: OpSpec<'_, 'c>, scope: &str, ty: Type<'c>) -> Value<'c> {
    let draft = match spec.opcode {
        spirv::AtomicCompareExchangeOp => {
            b.op(spec).parsed("equal_semantics", RELAXED).parsed("unequal_semantics", RELAXED)
        }
        _ => b.op(spec).parsed("semantics", RELAXED),
    };
    draft.parsed("memory_scope", &format!("#spirv.scope<{scope}>")).value(ty)
}

pub fn spec_constant<'c>(
    module: Op<'c>,
    b: Builder<'c>,
    Predicate { name, id }: &Predicate,
) -> Value<'c> {
    let context = module.context();
    if !is_declared(module, spirv::SpecConstantOp, name) {
        (Builder::at_start(module.body(), module.location()).op(spirv::SpecConstantOp))
            .attribute("sym_name", context.string(name))
            .attribute("default_value", context.boolean(false))
            .attribute("spec_id", context.integer_of(context.int_type(32), (*id).into()))
            .build();
    }
    b.op(spirv::ReferenceOfOp)
        .attribute("spec_const", context.symbol(name))
        .value(context.int_type(1))
}
