//! New functions, and declarations of library functions.

use std::collections::HashSet;

use melior::ir::r#type::FunctionType;
use pragmata_dialects::prelude::*;

use super::builder::Builder;
use crate::analysis::calls::C_INTERFACE;

/// Makes names that start with `stem`, end in a number, and belong to no symbol that `module` has now.
pub fn fresh_names(module: Op<'_>, stem: &str) -> impl FnMut() -> String {
    let taken: HashSet<_> = module.body().ops().into_iter().filter_map(Op::symbol_name).collect();
    let mut names = (0..).map(move |number| format!("{stem}{number}"));
    move || names.find(|name| !taken.contains(name.as_str())).expect("names do not run out")
}

pub fn fresh_name(module: Op<'_>, stem: &str) -> String {
    fresh_names(module, stem)()
}

/// A copy of `function` called `name`, which only this module can call.
pub fn private_copy<'c>(function: Op<'c>, name: &str) -> Op<'c> {
    let (copy, context) = (Builder::after(function).copy(function), function.context());
    copy.set_attribute("sym_name", context.string(name));
    copy.set_attribute("sym_visibility", context.string("private"));
    copy.remove_attribute(C_INTERFACE);
    copy.remove_attribute("llvm.linkage");
    copy
}

/// Calls a function of a C library, declaring it in `module` unless the program has.
pub fn call_library<'c>(
    b: Builder<'c>,
    module: Op<'c>,
    name: &str,
    arguments: &[Value<'c>],
    result: Type<'c>,
) -> Value<'c> {
    let context = b.context();
    let declared = module.lookup(name).unwrap_or_else(|| {
        Builder::at_start(module.body(), module.location())
            .function(name, FunctionType::new(context, &types_of(arguments), &[result]))
    });
    match declared.opcode() {
        llvm::LLVMFuncOp => b.call_llvm(name, arguments, &[result]).result(0),
        _ => b.call(name, arguments, &[result]).result(0),
    }
}
