//! Moves the converted kernels into a `spirv.module`, and declares the capabilities that it needs.

use std::collections::BTreeSet;

use pragmata_dialects::prelude::*;
use pragmata_interface::Kernel;
use pragmata_targets::Family;

use super::common::is_atomic;
use super::control::lower_control_flow;
use crate::analysis::calls::has_body;
use crate::directives::feature::check::intrinsic;
use crate::lowering::kernels::partition::description;
use crate::rewrite::builder::Builder;
use crate::rewrite::dead_code::remove_dead_code;

/// The attribute of a `spirv.module` that holds the number of each `PartialCount` in it, in order.
pub const PARTIAL_COUNTS: &str = "pragmata.partial_counts";

const ENVIRONMENT: &str = "spirv.target_env";

/// The mark of an operation that may be fused with another.
const CONTRACTS: &str = "contracts";

/// `--pragmata-spirv-environment`: sets a target environment in which upstream may use any type.
pub fn set_environment(root: Op<'_>, family: Family) -> Result<(), Reported> {
    let context = root.context();
    let has_bfloat =
        |op: &Op| op.results().iter().any(|result| result.ty() == Type::bfloat16(context));
    if let Some(op) = root.visit().find(has_bfloat) {
        let error = op.error("device", "a kernel in SPIR-V cannot hold a bf16");
        return Err(error.help("use f16 or f32").into());
    }
    let (capabilities, extensions) = match family {
        Family::Vulkan => (
            "Shader, PhysicalStorageBufferAddresses, VulkanMemoryModel, GroupNonUniformArithmetic",
            "SPV_KHR_physical_storage_buffer, SPV_KHR_vulkan_memory_model",
        ),
        _ => ("Kernel, Addresses, Linkage", ""),
    };
    let types = "Int8, Int16, Int64, Int64Atomics, Float16, Float64";
    let text = format!(
        "#spirv.target_env<#spirv.vce<v1.5, [{capabilities}, {types}], [{extensions}]>, #spirv.resource_limits<>>"
    );
    let environment = Attribute::parse(context, &text).expect("a well-formed attribute");
    root.set_attribute(ENVIRONMENT, environment);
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
    parts.sort_by_key(|op| op.is(spirv::FuncOp).then(|| has_body(*op)));
    let counts = Vec::from_iter(parts.iter().flat_map(|op| lower_control_flow(*op)));
    if let Some(left) = root.walk().into_iter().skip(1).find(|op| op.dialect() != "spirv") {
        let what =
            format!("{} has no counterpart in SPIR-V", intrinsic(left).unwrap_or(left.name()));
        return Err(left.error("device", what).into());
    }

    let (models, version) = match family {
        Family::Vulkan => (["PhysicalStorageBuffer64", "Vulkan"], 5),
        _ => (["Physical64", "OpenCL"], if counts.is_empty() { 2 } else { 4 }),
    };
    let capabilities = capabilities(root, family);
    let extensions =
        if capabilities.contains("CacheControlsINTEL") { "SPV_INTEL_cache_controls" } else { "" };
    let list = Vec::from_iter(capabilities).join(", ");
    let needs = format!("#spirv.vce<v1.{version}, [{list}], [{extensions}]>");
    let b = Builder::at_end(root.body(), root.location());
    let module = (b.op(spirv::ModuleOp).regions(1).parsed("vce_triple", &needs))
        .parsed("addressing_model", &format!("#spirv.addressing_model<{}>", models[0]))
        .parsed("memory_model", &format!("#spirv.memory_model<{}>", models[1]))
        .build();
    if !counts.is_empty() {
        let counts = counts.into_iter().map(|count| context.integer(count));
        module.set_attribute(PARTIAL_COUNTS, context.array(counts));
    }
    let (inside, _) = b.enter(module.region(0), &[]);
    parts.iter().for_each(|op| inside.move_here(*op));
    for kernel in &kernels {
        let function = parts.iter().find(|op| op.symbol_name() == Some(&kernel.name));
        declare_entry(inside, *function.expect("a kernel is a function"), kernel, family, version);
    }
    for op in module.walk() {
        op.set_location(op.location().without_marks());
        // These would need an extension.
        op.remove_attribute("no_signed_wrap");
        op.remove_attribute("no_unsigned_wrap");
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
        let width =
            if number.is_float() { Some(number.float_width()) } else { number.integer_width() };
        let (needed, storage) = match (number.is_float(), width) {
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
        all.extend((is_atomic(op) && is_wide()).then_some("Int64Atomics"));
        all.extend(op.has_attribute("group_operation").then_some("GroupNonUniformArithmetic"));
        all.extend(op.has_attribute("linkage_attributes").then_some("Linkage"));
        let controls = ["cache_control_load_intel", "cache_control_store_intel"];
        all.extend(controls.iter().any(|it| op.has_attribute(it)).then_some("CacheControlsINTEL"));
    }
    all
}

fn declare_entry<'c>(
    b: Builder<'c>,
    function: Op<'c>,
    kernel: &Kernel,
    family: Family,
    version: u32,
) {
    let (context, name) = (b.context(), b.context().symbol(&kernel.name));
    // Before version 1.4, the interface is only the built-in variables.
    let addresses = function.find_all(spirv::AddressOfOp).into_iter();
    let used = addresses.filter_map(|op| op.attribute("variable")?.as_symbol());
    let is_listed = |variable: &&str| {
        version >= 4 || function.lookup(variable).is_some_and(|op| op.has_attribute("built_in"))
    };
    let interface = BTreeSet::from_iter(used.filter(is_listed));
    let model = if family == Family::Vulkan { "GLCompute" } else { "Kernel" };
    b.op(spirv::EntryPointOp)
        .parsed("execution_model", &format!("#spirv.execution_model<{model}>"))
        .attribute("fn", name)
        .attribute("interface", context.array(interface.iter().map(|it| context.symbol(it))))
        .build();
    let set_mode = |mode: &str, numbers: &[u32]| {
        let numbers =
            numbers.iter().map(|number| context.integer_of(context.int_type(32), (*number).into()));
        let draft = b
            .op(spirv::ExecutionModeOp)
            .parsed("execution_mode", &format!("#spirv.execution_mode<{mode}>"));
        draft.attribute("fn", name).attribute("values", context.array(numbers)).build();
    };
    set_mode("LocalSize", &[kernel.workgroup_size, 1, 1]);

    // Unless told otherwise, a driver may fuse, reorder, and assume that there is no NaN.
    let strict = function.select(|op| {
        matches!(op.opcode(), spirv::FAddOp | spirv::FSubOp | spirv::FMulOp | spirv::FDivOp)
            && op.location().marks(CONTRACTS).is_empty()
    });
    if family == Family::Vulkan {
        strict.iter().for_each(|op| op.set_attribute("no_contraction", Attribute::unit(context)));
        let widths =
            values(function).map(Value::ty).filter(|ty| ty.is_float()).map(|ty| ty.float_width());
        for width in BTreeSet::from_iter(widths) {
            set_mode("SignedZeroInfNanPreserve", &[width]);
        }
    } else if !strict.is_empty() {
        set_mode("ContractionOff", &[]);
    }
}
