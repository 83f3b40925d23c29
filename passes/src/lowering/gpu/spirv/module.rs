//! Gathers the converted kernels into a `spirv.module`, and says what that needs of a device.

use std::collections::BTreeSet;

use melior::ir::{Attribute, Type, TypeLike};
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{
    AttributeExt, ContextExt, FastMath, LocationExt, Op, TypeExt, UpstreamExt, Value,
};
use pragmata_interface::Kernel;
use pragmata_targets::Family;

use super::control::structure;
use crate::analysis::calls::has_body;
use crate::lowering::kernels::parts::description;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::motion::remove_dead_code;

/// The attribute of a `spirv.module` that holds the number of each `PartialCount` in it, in order.
pub const PARTIAL_COUNTS: &str = "pragmata.partial_counts";

const ENVIRONMENT: &str = "spirv.target_env";

/// The mark of an operation that may be fused with another.
const CONTRACTS: &str = "contracts";

/// `--pragmata-spirv-environment`: readies `root` for upstream's conversions, which may use any type.
pub fn set_environment(root: Op<'_>, family: Family) -> Result<(), Reported> {
    let context = root.context();
    let has_bfloat =
        |op: &Op| op.results().iter().any(|result| result.ty() == Type::bfloat16(context));
    if let Some(op) = root.visit().find(has_bfloat) {
        return Err(op
            .error("device", "a kernel in SPIR-V cannot hold a bf16")
            .help("use f16 or f32")
            .into());
    }
    let (capabilities, extensions) = match family {
        Family::Vulkan => (
            "Shader, PhysicalStorageBufferAddresses, VulkanMemoryModel",
            "SPV_KHR_physical_storage_buffer, SPV_KHR_vulkan_memory_model",
        ),
        _ => ("Kernel, Addresses, Linkage", ""),
    };
    let types = "Int8, Int16, Int64, Int64Atomics, Float16, Float64";
    let text = format!(
        "#spirv.target_env<#spirv.vce<v1.5, [{capabilities}, {types}], [{extensions}]>, #spirv.resource_limits<>>"
    );
    root.set_attribute(
        ENVIRONMENT,
        Attribute::parse(context, &text).expect("a well-formed attribute"),
    );
    for op in root.walk().into_iter().filter(|op| op.allows(FastMath::CONTRACT)) {
        op.set_location(op.location().with_mark(context, CONTRACTS, Attribute::unit(context)));
    }
    Ok(())
}

/// `--pragmata-assemble-spirv`.
pub fn assemble(root: Op<'_>, family: Family) -> Result<(), Reported> {
    let (context, kernels) = (root.context(), description(root).kernels);
    root.remove_attribute(ENVIRONMENT);
    if kernels.is_empty() {
        return Ok(());
    }
    remove_dead_code(root);
    let mut parts = root.body().ops();
    // Variables come before functions, and declarations before definitions.
    parts.sort_by_key(|op| op.is("spirv.func").then(|| has_body(*op)));
    let counts = Vec::from_iter(parts.iter().flat_map(|op| structure(*op)));
    if let Some(left) = root.walk().into_iter().skip(1).find(|op| op.dialect() != "spirv") {
        return Err(left
            .error("device", format!("{} has no counterpart in SPIR-V", left.name()))
            .into());
    }

    let (models, version) = match family {
        Family::Vulkan => (["PhysicalStorageBuffer64", "Vulkan"], 5),
        _ => (["Physical64", "OpenCL"], if counts.is_empty() { 2 } else { 4 }),
    };
    let capabilities = capabilities(root, family);
    let extensions =
        if capabilities.contains("CacheControlsINTEL") { "SPV_INTEL_cache_controls" } else { "" };
    let needs = format!(
        "#spirv.vce<v1.{version}, [{}], [{extensions}]>",
        Vec::from_iter(capabilities.iter().copied()).join(", ")
    );
    let place = Builder::at_end(root.body(), root.location());
    let module = (place.op("spirv.module").regions(1).spelt("vce_triple", &needs))
        .spelt("addressing_model", &format!("#spirv.addressing_model<{}>", models[0]))
        .spelt("memory_model", &format!("#spirv.memory_model<{}>", models[1]))
        .build();
    if !counts.is_empty() {
        module.set_attribute(
            PARTIAL_COUNTS,
            context.array(counts.into_iter().map(|count| context.integer(count))),
        );
    }
    let (inside, _) = place.enter(module.region(0), &[]);
    parts.iter().for_each(|op| inside.take(*op));
    for kernel in &kernels {
        let function = parts
            .iter()
            .find(|op| op.symbol_name() == Some(&kernel.name))
            .expect("a kernel is a function");
        declare_entry(inside, *function, kernel, family, version);
    }
    for op in module.walk() {
        op.set_location(op.location().without_marks());
        // These would need an extension.
        ["no_signed_wrap", "no_unsigned_wrap"]
            .into_iter()
            .for_each(|name| op.remove_attribute(name));
    }
    Ok(())
}

fn values(scope: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    scope.walk().into_iter().flat_map(|op| {
        [op.results(), op.blocks().first().map(|block| block.arguments()).unwrap_or_default()]
            .concat()
    })
}

/// Upstream's own inference would leave out the cache controls.
fn capabilities(root: Op<'_>, family: Family) -> BTreeSet<&'static str> {
    let is_vulkan = family == Family::Vulkan;
    let mut all = BTreeSet::from_iter(match is_vulkan {
        true => ["Shader", "Int64", "PhysicalStorageBufferAddresses", "VulkanMemoryModel"],
        false => ["Kernel", "Int64", "Addresses", "Int8"],
    });
    for ty in values(root).map(Value::ty) {
        let number = ty.element_or_self();
        let (needed, storage) = match (
            number.is_float(),
            if number.is_float() { Some(number.float_width()) } else { number.integer_width() },
        ) {
            (true, Some(16)) => (Some("Float16"), Some("StorageBuffer16BitAccess")),
            (true, Some(64)) => (Some("Float64"), None),
            (false, Some(16)) => (Some("Int16"), Some("StorageBuffer16BitAccess")),
            (false, Some(8)) => (Some("Int8"), Some("StorageBuffer8BitAccess")),
            _ => (None, None),
        };
        all.extend(needed.into_iter().chain(storage.filter(|_| is_vulkan)));
        all.extend((is_vulkan && number.is_float()).then_some("SignedZeroInfNanPreserve"));
    }
    for op in root.walk() {
        let is_wide = || op.result(0).ty().integer_width() == Some(64);
        all.extend((op.name().starts_with("spirv.Atomic") && is_wide()).then_some("Int64Atomics"));
        all.extend(op.has_attribute("linkage_attributes").then_some("Linkage"));
        all.extend(
            op.attributes()
                .iter()
                .any(|(name, _)| name.starts_with("cache_control_"))
                .then_some("CacheControlsINTEL"),
        );
    }
    all
}

fn declare_entry<'c>(
    place: Builder<'c>,
    function: Op<'c>,
    kernel: &Kernel,
    family: Family,
    version: u32,
) {
    let (context, name) = (place.context(), place.context().symbol(&kernel.name));
    // Before version 1.4, the interface is only the built-in variables.
    let used = function
        .find_all("spirv.mlir.addressof")
        .into_iter()
        .filter_map(|op| op.attribute("variable")?.as_symbol());
    let is_listed = |variable: &&str| {
        version >= 4 || function.lookup(variable).is_some_and(|op| op.has_attribute("built_in"))
    };
    let interface = BTreeSet::from_iter(used.filter(is_listed))
        .into_iter()
        .map(|variable| context.symbol(variable));
    let model = if family == Family::Vulkan { "GLCompute" } else { "Kernel" };
    (place
        .op("spirv.EntryPoint")
        .spelt("execution_model", &format!("#spirv.execution_model<{model}>")))
    .attribute("fn", name)
    .attribute("interface", context.array(interface))
    .build();
    let set_mode = |mode: &str, numbers: &[u32]| {
        let numbers =
            numbers.iter().map(|number| context.integer_of(context.int_type(32), (*number).into()));
        let draft = place
            .op("spirv.ExecutionMode")
            .spelt("execution_mode", &format!("#spirv.execution_mode<{mode}>"));
        draft.attribute("fn", name).attribute("values", context.array(numbers)).build();
    };
    set_mode("LocalSize", &[kernel.workgroup_size, 1, 1]);

    // Unless told otherwise, a driver may fuse, reorder, and assume that there is no NaN.
    let rounds =
        |op: &Op| matches!(op.name(), "spirv.FAdd" | "spirv.FSub" | "spirv.FMul" | "spirv.FDiv");
    let strict = Vec::from_iter(
        function
            .walk()
            .into_iter()
            .filter(rounds)
            .filter(|op| op.location().marks(CONTRACTS).is_empty()),
    );
    if family == Family::Vulkan {
        strict.iter().for_each(|op| op.set_attribute("no_contraction", Attribute::unit(context)));
        let widths =
            values(function).map(Value::ty).filter(|ty| ty.is_float()).map(|ty| ty.float_width());
        BTreeSet::from_iter(widths)
            .into_iter()
            .for_each(|width| set_mode("SignedZeroInfNanPreserve", &[width]));
    } else if !strict.is_empty() {
        set_mode("ContractionOff", &[]);
    }
}
