//! What OpenCL's SPIR-V and Vulkan's say alike.

use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use melior::ir::{Location, Type, TypeLike};
use pragmata_dialects::ir::{ContextExt, Op, UpstreamExt, Value};
use pragmata_interface::Predicate;

use crate::lowering::gpu::machine::{Slot, Space, is_declared};
use crate::rewrite::builder::draft::Draft;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::symbols::fresh_name;

const UPDATES: [(&str, &str); 9] = [
    ("assign", "spirv.AtomicExchange"),
    ("arith.addi", "spirv.AtomicIAdd"),
    ("arith.andi", "spirv.AtomicAnd"),
    ("arith.ori", "spirv.AtomicOr"),
    ("arith.xori", "spirv.AtomicXor"),
    ("arith.maxsi", "spirv.AtomicSMax"),
    ("arith.minsi", "spirv.AtomicSMin"),
    ("arith.maxui", "spirv.AtomicUMax"),
    ("arith.minui", "spirv.AtomicUMin"),
];

/// OpenACC's atomics order nothing.
const RELAXED: &str = "#spirv.memory_semantics<None>";

/// A type of the SPIR-V dialect. MLIR's C API has no constructors for them.
pub fn named_type<'c>(place: Builder<'c>, text: &str) -> Type<'c> {
    Type::parse(place.context(), text).expect("a well-formed type")
}

pub fn pointer_type<'c>(place: Builder<'c>, pointee: Type<'c>, class: &str) -> Type<'c> {
    named_type(place, &format!("!spirv.ptr<{pointee}, {class}>"))
}

pub fn function<'a, 'c>(
    module: Op<'c>,
    name: &str,
    ty: FunctionType<'c>,
    location: Location<'c>,
) -> Draft<'a, 'c> {
    (Builder::at_end(module.body(), location).op("spirv.func").regions(1))
        .attribute("sym_name", module.context().string(name))
        .attribute("function_type", TypeAttribute::new(ty.into()).into())
        .spelt("function_control", "#spirv.function_control<None>")
}

/// The address of the variable `name` of `module`, which is declared if it is new.
pub fn global<'c>(
    module: Op<'c>,
    place: Builder<'c>,
    name: &str,
    ty: Type<'c>,
    built_in: Option<&str>,
) -> Value<'c> {
    let context = module.context();
    if !is_declared(module, "spirv.GlobalVariable", name) {
        let variable = (Builder::at_start(module.body(), module.location())
            .op("spirv.GlobalVariable"))
        .attribute("sym_name", context.string(name))
        .attribute("type", TypeAttribute::new(ty).into())
        .build();
        built_in.inspect(|which| variable.set_attribute("built_in", context.string(which)));
    }
    place.op("spirv.mlir.addressof").attribute("variable", context.symbol(name)).value(ty)
}

pub fn component<'c>(
    place: Builder<'c>,
    vector: Value<'c>,
    index: usize,
    ty: Type<'c>,
) -> Value<'c> {
    let context = place.context();
    let indices = context.array([context.integer_of(context.int_type(32), index as i64)]);
    place.op("spirv.CompositeExtract").operands(&[vector]).attribute("indices", indices).value(ty)
}

/// The numbers of the workgroup and of the invocation, from built-in vectors of `ty`.
pub fn coordinates<'c>(module: Op<'c>, place: Builder<'c>, ty: Type<'c>) -> [Value<'c>; 2] {
    ["WorkgroupId", "LocalInvocationId"].map(|which| {
        let vector = Type::vector(&[3], ty);
        let variable = global(
            module,
            place,
            &format!("__spirv_BuiltIn{which}"),
            pointer_type(place, vector, "Input"),
            Some(which),
        );
        let all = place.op("spirv.Load").operands(&[variable]).value(vector);
        place.resize(component(place, all, 0, ty), place.context().int_type(64), false)
    })
}

/// The start of the function that `place` is in.
pub fn function_entry(place: Builder<'_>) -> Builder<'_> {
    let owner = place.block().owner();
    let function = std::iter::once(owner).chain(owner.ancestors()).find(|op| op.is("spirv.func"));
    Builder::at_start(function.expect("a function").body(), place.location)
}

/// A variable of the function that `place` is in.
pub fn local<'c>(place: Builder<'c>, ty: Type<'c>) -> Value<'c> {
    function_entry(place)
        .op("spirv.Variable")
        .spelt("storage_class", "#spirv.storage_class<Function>")
        .value(pointer_type(place, ty, "Function"))
}

pub fn variable<'c>(
    module: Op<'c>,
    place: Builder<'c>,
    space: Space,
    ty: Type<'c>,
    count: i64,
) -> Value<'c> {
    let array = named_type(place, &format!("!spirv.array<{count} x {ty}>"));
    match space {
        Space::Private => local(place, array),
        _ => global(
            module,
            place,
            &fresh_name(module, "shared"),
            pointer_type(place, array, "Workgroup"),
            None,
        ),
    }
}

/// A pointer to a number in a [`variable`].
pub fn element<'c>(place: Builder<'c>, slot: Slot<'c>, index: Value<'c>) -> Value<'c> {
    let class = if slot.space == Space::Private { "Function" } else { "Workgroup" };
    place
        .op("spirv.AccessChain")
        .operands(&[slot.pointer, index])
        .value(pointer_type(place, slot.ty, class))
}

/// Gives a load or a store the memory operands `flags`, of which one is `Aligned`.
pub fn aligned<'a, 'c>(draft: Draft<'a, 'c>, slot: Slot<'c>, flags: &str) -> Draft<'a, 'c> {
    let context = slot.pointer.context();
    draft
        .spelt("memory_access", &format!("#spirv.memory_access<{flags}>"))
        .attribute("alignment", context.integer_of(context.int_type(32), slot.bytes()))
}

pub fn barrier(place: Builder<'_>, semantics: &str) {
    (place.op("spirv.ControlBarrier"))
        .spelt("execution_scope", "#spirv.scope<Workgroup>")
        .spelt("memory_scope", "#spirv.scope<Workgroup>")
        .spelt("memory_semantics", &format!("#spirv.memory_semantics<{semantics}>"))
        .build();
}

/// The instruction for an atomic update of `slot`, if there is one without extensions.
pub fn update_for(slot: Slot<'_>, kind: &str) -> Option<&'static str> {
    let (_, name) = UPDATES.into_iter().find(|(known, _)| *known == kind)?;
    (!slot.ty.is_float() && slot.bytes() >= 4).then_some(name)
}

/// `operands` are the pointer and the value, and then for a compare-and-swap what is expected.
pub fn atomic<'c>(
    place: Builder<'c>,
    name: &str,
    scope: &str,
    operands: &[Value<'c>],
) -> Value<'c> {
    let draft =
        place.op(name).operands(operands).spelt("memory_scope", &format!("#spirv.scope<{scope}>"));
    let draft = match operands.len() {
        2 => draft.spelt("semantics", RELAXED),
        _ => draft.spelt("equal_semantics", RELAXED).spelt("unequal_semantics", RELAXED),
    };
    draft.value(operands[1].ty())
}

pub fn specialization<'c>(
    module: Op<'c>,
    place: Builder<'c>,
    Predicate { name, id }: &Predicate,
) -> Value<'c> {
    let context = module.context();
    if !is_declared(module, "spirv.SpecConstant", name) {
        (Builder::at_start(module.body(), module.location()).op("spirv.SpecConstant"))
            .attribute("sym_name", context.string(name))
            .attribute("default_value", context.boolean(false))
            .attribute("spec_id", context.integer_of(context.int_type(32), (*id).into()))
            .build();
    }
    place
        .op("spirv.mlir.referenceof")
        .attribute("spec_const", context.symbol(name))
        .value(context.int_type(1))
}
