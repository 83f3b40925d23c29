//! The constant that holds a module's kernels, and the constructors that announce it and other globals.

use melior::dialect::llvm::attributes::{Linkage, linkage};
use melior::dialect::llvm::r#type::{function, void};
use melior::ir::attribute::TypeAttribute;
use pragmata_dialects::prelude::*;
use pragmata_interface::{Image, calls};

use super::runtime::Runtime;
use crate::rewrite::builder::Builder;
use crate::rewrite::symbols::fresh_name;

const NAME: &str = "pragmata_image";

/// The first that a program may have, so that its own constructors can use devices.
const PRIORITY: i64 = 101;

fn define(runtime: Runtime<'_>, image: &Image) {
    let bytes = image.encode();
    let digits = String::from_iter(bytes.iter().map(|byte| format!("{byte:02X}")));
    let value = Attribute::parse(
        runtime.0.context(),
        &format!("dense<\"0x{digits}\"> : tensor<{}xi8>", bytes.len()),
    );
    runtime.define(NAME, bytes.len(), value.expect("a well-formed attribute"));
}

/// The address of the image, which is empty until it is [embedded](embed).
pub fn address(runtime: Runtime<'_>) -> Value<'_> {
    if runtime.0.block().owner().lookup(NAME).is_none() {
        define(runtime, &Image::default());
    }
    runtime.0.address_of(NAME)
}

/// Makes `image` that of `root`, unless no code there launches a kernel.
pub fn embed(root: Op<'_>, image: &Image) {
    let Some(empty) = root.lookup(NAME) else { return };
    empty.erase();
    let runtime = Runtime(Builder::at_start(root.body(), root.location()));
    define(runtime, image);
    let b = constructor(runtime.0);
    Runtime(b).call(calls::REGISTER, &[b.address_of(NAME)], None);
}

/// Returns the inside of a new function that runs before the program starts.
pub fn constructor(b: Builder<'_>) -> Builder<'_> {
    let (context, name) = (b.context(), fresh_name(b.block().owner(), "pragmata_start"));
    let op = (b.op(llvm::LLVMFuncOp).regions(1))
        .attribute("sym_name", context.string(&name))
        .attribute("function_type", TypeAttribute::new(function(void(context), &[], false)).into())
        .attribute("linkage", linkage(context, Linkage::Internal))
        .build();
    (b.op(llvm::GlobalCtorsOp))
        .attribute("ctors", context.array([context.symbol(&name)]))
        .attribute(
            "priorities",
            context.array([context.integer_of(context.int_type(32), PRIORITY)]),
        )
        .parsed("data", "[#llvm.zero]")
        .build();
    Builder::before(b.enter(op.region(0), &[]).0.op(llvm::ReturnOp).build())
}
