//! How tensors cross the boundary of the module.
//!
//! A tensor is passed as a dense, row-major memref, which the callee does not change. A function that returns
//! tensors takes a buffer for each after its arguments.

use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use pragmata_dialects::prelude::*;

use super::buffers::copy_of;
use crate::analysis::alias::{are_disjoint, root};
use crate::analysis::calls::{C_INTERFACE, Signature, calls_of, has_body, is_public};
use crate::rewrite::builder::Builder;
use crate::rewrite::symbols::{fresh_name, private_copy};
use crate::support::layout::dense_memref;

const ACCESS: &str = "bufferization.access";
const NOALIAS: &str = "llvm.noalias";

fn with_tensors(root: Op<'_>) -> Vec<Op<'_>> {
    let functions = root.body().ops().into_iter().filter(|op| op.is(func::FuncOp));
    functions.filter(|it| Signature::of(*it).has_tensors()).collect()
}

/// Gives the callers of a public function a private copy, which can allocate results of any size.
pub fn separate_callers(root: Op<'_>) {
    for function in with_tensors(root).into_iter().filter(|it| is_public(*it)) {
        if !calls_of(function).is_empty() {
            let stem = format!("{}.local", function.symbol_name().unwrap_or_default());
            let name = fresh_name(root, &stem);
            private_copy(function, &name);
            let callee = root.context().symbol(&name);
            calls_of(function).into_iter().for_each(|call| call.set_attribute("callee", callee));
        }
    }
}

/// Returns the buffers for the results of each function that has a body.
pub fn pass_results_as_buffers(root: Op<'_>) -> Result<Vec<Vec<Value<'_>>>, Reported> {
    let (context, mut all) = (root.context(), Vec::new());
    for function in with_tensors(root) {
        let Signature { mut inputs, results } = Signature::of(function);
        let is_defined = has_body(function);
        let is_boundary = is_public(function) || !is_defined || function.has_attribute(C_INTERFACE);
        for (position, ty) in inputs.iter().enumerate().filter(|(_, ty)| ty.is_tensor()) {
            let set = |name, value| set_default(function, inputs.len(), position, name, value);
            match (is_defined, is_boundary) {
                (false, _) => set(ACCESS, context.string("read")),
                (_, true) => set("bufferization.writable", context.boolean(false)),
                _ => {}
            }
            if is_defined && ty.is_ranked_tensor() {
                set(NOALIAS, Attribute::unit(context));
            }
        }
        if !is_boundary {
            continue;
        }
        let (tensors, others): (Vec<_>, Vec<_>) = results.into_iter().partition(Type::is_tensor);
        let buffers = tensors.iter().map(|ty| buffer_for(function, *ty));
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        let count = inputs.len();
        inputs.extend(&buffers);
        let ty = FunctionType::new(context, &inputs, &others);
        function.set_attribute("function_type", TypeAttribute::new(ty.into()).into());
        if !buffers.is_empty() {
            function.remove_attribute("res_attrs");
        }
        for position in count..inputs.len() {
            let (name, value) = match is_defined {
                true => (NOALIAS, Attribute::unit(context)),
                false => (ACCESS, context.string("write")),
            };
            set_default(function, inputs.len(), position, name, value);
        }
        if is_defined {
            function.set_attribute(C_INTERFACE, Attribute::unit(context));
            all.push(store_results(function, &buffers));
        } else {
            calls_of(function).into_iter().for_each(|call| supply_buffers(call, &buffers));
        }
    }
    Ok(all)
}

/// Bufferization leaves these on declarations, and the translation to LLVM would warn of them.
pub fn forget_accesses(root: Op<'_>) {
    let context = root.context();
    for function in root.body().ops() {
        let Some(all) = function.attribute("arg_attrs").and_then(|it| it.as_array()) else {
            continue;
        };
        let kept = all.into_iter().map(|it| {
            context
                .dictionary(it.fields().into_iter().flatten().filter(|(name, _)| *name != ACCESS))
        });
        function.set_attribute("arg_attrs", context.array(kept));
    }
}

/// Gives one of `count` arguments an attribute, unless it has that.
fn set_default<'c>(
    function: Op<'c>,
    count: usize,
    position: usize,
    name: &'c str,
    value: Attribute<'c>,
) {
    let context = function.context();
    let mut all = function.attribute("arg_attrs").and_then(|it| it.as_array()).unwrap_or_default();
    all.resize(count, context.dictionary([]));
    let mut fields = all[position].fields().unwrap_or_default();
    fields.extend(all[position].field(name).is_none().then_some((name, value)));
    all[position] = context.dictionary(fields);
    function.set_attribute("arg_attrs", context.array(all));
}

/// The type of the buffer for a result of `function`.
fn buffer_for<'c>(function: Op<'c>, tensor: Type<'c>) -> Result<Type<'c>, Reported> {
    let sizes = tensor.shape().filter(|all| has_body(function) || !all.contains(&None));
    let Some(sizes) = sizes else {
        let what = format!("a caller could not know which buffer to pass for {tensor}");
        let help = if has_body(function) { "give it a rank" } else { "give it static sizes" };
        return Err(function.error("unsupported", what).help(help).into());
    };
    Ok(dense_memref(tensor.element_or_self(), &sizes))
}

fn store_results<'c>(function: Op<'c>, types: &[Type<'c>]) -> Vec<Value<'c>> {
    let buffers = Vec::from_iter(
        types.iter().map(|ty| function.body().add_argument(*ty, function.location())),
    );
    let unit = Attribute::unit(function.context());
    for end in function.blocks().into_iter().map(Block::terminator).filter(|it| it.is_return()) {
        let (tensors, others): (Vec<_>, Vec<_>) =
            end.operands().into_iter().partition(|it| it.ty().is_tensor());
        for (tensor, buffer) in tensors.into_iter().zip(&buffers) {
            let spec = bufferization::MaterializeInDestinationOp::with(tensor, *buffer);
            Builder::before(end)
                .op(spec)
                .attribute("restrict", unit)
                .attribute("writable", unit)
                .build();
        }
        end.set_operands(&others);
    }
    buffers
}

/// Makes the copies into the result `buffers` of a function act at once. Bufferization may compute one result
/// in the buffer of an earlier one, and does not see that the copy into that overwrites it.
pub fn order_result_copies<'c>(buffers: &[Value<'c>]) {
    let Some(function) = buffers.first().map(|it| it.block().owner()) else { return };
    for end in function.blocks().into_iter().map(Block::terminator).filter(|it| it.is_return()) {
        let ops = end.block().ops();
        let last_into = |buffer: &Value<'c>| {
            let mut copies = ops.iter().rev().filter_map(|op| op.dyn_cast::<memref::CopyOp>());
            copies.find(|it| it.target() == *buffer)
        };
        let copies = Vec::from_iter(buffers.iter().filter_map(last_into));
        copies.iter().for_each(|copy| copy.move_before(end));
        for (position, copy) in copies.iter().enumerate() {
            let source = copy.source();
            let overwrites = |earlier: &memref::CopyOp<'c>| {
                let (target, own) = (earlier.target(), root(source));
                earlier.source() != target && (own == target || !are_disjoint(own, target))
            };
            if copies[..position].iter().any(overwrites) {
                copy.set_source(copy_of(Builder::before(*copies[0]), source));
            }
        }
    }
}

fn supply_buffers<'c>(call: Op<'c>, types: &[Type<'c>]) {
    let (b, unit) = (Builder::before(call), Attribute::unit(call.context()));
    let buffers =
        Vec::from_iter(types.iter().map(|ty| b.op(memref::AllocOp::with(&[], &[])).value(*ty)));
    let others = Vec::from_iter(types_of(&call.results()).into_iter().filter(|it| !it.is_tensor()));
    let spec = func::CallOp::with(&[call.operands(), buffers.clone()].concat());
    let new = b.op(spec).attributes_from(call, &["callee"]).results(&others).build();
    let (mut buffers, mut others) = (buffers.into_iter(), new.results().into_iter());
    let result = |old: Value<'c>| match old.ty().is_tensor() {
        true => buffers
            .next()
            .map(|buffer| b.to_tensor(buffer).attribute("writable", unit).value(old.ty())),
        false => others.next(),
    };
    call.replace_with(&Vec::from_iter(call.results().into_iter().filter_map(result)));
}
