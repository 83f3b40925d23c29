//! From bitcode to `func.func`.
#![allow(unsafe_code)]

use std::collections::BTreeMap;

use melior::Context;
use melior::ir::Module;
use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use mlir_sys::{MlirContext, MlirModule, MlirStringRef};
use pragmata_dialects::clause::encode;
use pragmata_dialects::oacc::ROUTINE;
use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::calls::{callee, has_body};
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::function_target;

use super::directive::Clause;

unsafe extern "C" {
    fn pragmataImportBitcode(context: MlirContext, bitcode: MlirStringRef) -> MlirModule;
}

/// On failure, `context` has been told why.
pub fn import<'c>(context: &'c Context, bitcode: &[u8]) -> Option<Module<'c>> {
    for dialect in ["arith", "cache", "cf", "feature", "func", "math", "memref", "oacc", "ub"] {
        context.get_or_load_dialect(dialect);
    }
    let bitcode = MlirStringRef { data: bitcode.as_ptr().cast(), length: bitcode.len() };
    // SAFETY: the glue only reads the bytes, and the caller owns the module that it returns.
    unsafe { Module::from_option_raw(pragmataImportBitcode(context.to_raw(), bitcode)) }
}

/// Makes a `func.func` of each function with a body, and returns those.
pub fn convert_functions<'c>(root: Op<'c>, routines: &BTreeMap<String, String>) -> Vec<Op<'c>> {
    root.find_all(llvm::ModuleFlagsOp).into_iter().for_each(Op::erase);
    let defined = root.select(|op| op.is(llvm::LLVMFuncOp) && has_body(op));
    let functions = Vec::from_iter(defined.into_iter().map(convert_function));
    for call in root.find_all(llvm::CallOp) {
        if let Some(name) = callee(call).filter(|it| it.is(func::FuncOp)).and_then(Op::symbol_name)
        {
            let results = types_of(&call.results());
            call.replace_with(
                &Builder::before(call).call(name, &call.operands(), &results).results(),
            );
        }
    }
    for (name, clauses) in routines {
        root.lookup(name).inspect(|function| declare_routine(*function, clauses));
    }
    functions
}

fn convert_function(old: Op<'_>) -> Op<'_> {
    let context = old.context();
    let results = old.find_all(llvm::ReturnOp).first().map(|end| types_of(&end.operands()));
    let results = results.unwrap_or_else(|| result_types(old));
    let ty = FunctionType::new(context, &types_of(&old.body().arguments()), &results);
    let new = (Builder::before(old).op(func::FuncOp).regions(1))
        .attribute("function_type", TypeAttribute::new(ty.into()).into())
        .attributes_from(old, &["sym_name", "arg_attrs"])
        .build();
    function_target::inherit(new, old);
    new.region(0).take_blocks(old.region(0));
    old.erase();
    for end in new.select(|op| matches!(op.opcode(), llvm::ReturnOp | llvm::UnreachableOp)) {
        let b = Builder::before(end);
        let values = match end.is(llvm::ReturnOp) {
            true => end.operands(),
            false => results.iter().map(|ty| b.any_value(*ty)).collect(),
        };
        b.op(func::ReturnOp::with(&values)).build();
        end.erase();
    }
    new
}

fn result_types(function: Op<'_>) -> Vec<Type<'_>> {
    let ty = function.attribute("function_type").and_then(|ty| ty.as_type());
    // SAFETY: an `llvm.func` has the type of an LLVM function.
    let result = ty.map(|ty| unsafe {
        Type::from_raw(mlir_sys::mlirLLVMFunctionTypeGetReturnType(ty.to_raw()))
    });
    Vec::from_iter(
        result.filter(|ty| *ty != melior::dialect::llvm::r#type::void(function.context())),
    )
}

/// One that has orphaned loops out of sight, and no directive, may have gang loops.
fn declare_routine(function: Op<'_>, clauses: &str) {
    let clauses = match serde_json::from_str::<Vec<Clause>>(clauses) {
        Ok(clauses) => clauses,
        Err(_) if has_body(function) => return,
        Err(_) => vec![Clause::new("gang")],
    };
    let b = Builder::before(function);
    let built = clauses.iter().map(|clause| clause.build(b, |_| unreachable!("all are constant")));
    function.set_attribute(ROUTINE, encode(b.context(), &Vec::from_iter(built)).0);
}
