//! Turns constant tensors, and the variables of `tosa` and `ml_program`, into `memref.global`.

use std::collections::HashMap;

use melior::ir::AttributeLike;
use melior::ir::attribute::TypeAttribute;
use pragmata_dialects::prelude::*;

use crate::rewrite::builder::Builder;
use crate::rewrite::symbols::fresh_names;
use crate::support::layout::dense_memref;

/// Upstream would put a constant in any global that starts with its value, though the program may change that.
/// It also numbers them in an order that differs from run to run.
pub fn lower_constants(root: Op<'_>) {
    let (context, mut globals) = (root.context(), HashMap::new());
    let (unit, mut names) = (Attribute::unit(context), fresh_names(root, "__constant_"));
    for constant in root.all::<arith::ConstantOp>() {
        let (tensor, value) =
            (constant.result(0).ty(), constant.attribute("value").unwrap_or(unit));
        let Some(shape) = tensor.shape().filter(|_| tensor.is_tensor()) else { continue };
        let ty = dense_memref(tensor.element_or_self(), &shape);
        let name = globals.entry(value.to_raw().ptr).or_insert_with(|| {
            let name = names();
            (Builder::at_start(root.body(), constant.location()).op(memref::GlobalOp))
                .attribute("sym_name", context.string(&name))
                .attribute("sym_visibility", context.string("private"))
                .attribute("type", TypeAttribute::new(ty).into())
                .attribute("initial_value", value)
                .attribute("constant", unit)
                .attribute("alignment", context.integer(64))
                .build();
            context.symbol(&name)
        });
        let b = Builder::before(*constant);
        let memory = b.op(memref::GetGlobalOp).attribute("name", *name).value(ty);
        constant.replace_with(&[b.to_tensor(memory).value(tensor)]);
    }
}

/// Upstream's bufferization lets a store change a tensor that was loaded earlier, and may store a buffer
/// that it never filled.
pub fn lower_variables(root: Op<'_>) -> Result<(), Reported> {
    let unit = Attribute::unit(root.context());
    for global in root.all::<ml_program::GlobalOp>() {
        let tensor = global.attribute("type").and_then(|it| it.as_type());
        let shape = tensor.filter(Type::is_tensor).and_then(|it| it.shape());
        let Some((tensor, shape)) = tensor.zip(shape.filter(|it| !it.contains(&None))) else {
            return Err(global
                .error("unsupported", "a variable must be a tensor of static sizes")
                .into());
        };
        let (name, ty) = (global.symbol_name(), dense_memref(tensor.element_or_self(), &shape));
        let is_access = |op: Op| op.attribute("global").and_then(|it| it.as_symbol()) == name;
        for access in root.select(|op| op.dialect() == "ml_program" && is_access(op)) {
            let b = Builder::before(access);
            let symbol = root.context().symbol(name.unwrap_or_default());
            let mut memory = b.op(memref::GetGlobalOp).attribute("name", symbol).value(ty);
            if let Some(store) = access.dyn_cast::<ml_program::GlobalStoreOp>() {
                let spec = bufferization::MaterializeInDestinationOp::with(store.value(), memory);
                b.op(spec).attribute("writable", unit).build();
                access.erase();
            } else if matches!(
                access.opcode(),
                ml_program::GlobalLoadOp | ml_program::GlobalLoadConstOp
            ) {
                if global.has_attribute("is_mutable") {
                    let copy = b.op(memref::AllocOp::with(&[], &[])).value(ty);
                    b.op(memref::CopyOp::with(memory, copy)).build();
                    memory = copy;
                }
                access.replace_with(&[b.to_tensor(memory).value(tensor)]);
            } else {
                return Err(access
                    .error("unsupported", format!("{} cannot be compiled", access.name()))
                    .into());
            }
        }
        (Builder::before(*global).op(memref::GlobalOp))
            .attributes_from(*global, &["sym_name", "sym_visibility"])
            .attribute("type", TypeAttribute::new(ty).into())
            .attribute("initial_value", global.attribute("value").unwrap_or(unit))
            .build();
        global.erase();
    }
    Ok(())
}
