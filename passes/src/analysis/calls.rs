//! Functions and the calls between them.

use std::collections::{HashMap, HashSet};

use melior::ir::r#type::FunctionType;
use pragmata_dialects::prelude::*;

/// The attribute that gives a function a wrapper, which takes pointers to descriptors.
pub const C_INTERFACE: &str = "llvm.emit_c_interface";

/// The type of a `func.func`.
pub struct Signature<'c> {
    pub inputs: Vec<Type<'c>>,
    pub results: Vec<Type<'c>>,
}

impl<'c> Signature<'c> {
    pub fn of(function: Op<'c>) -> Self {
        let ty = function.attribute("function_type").and_then(|it| it.as_type());
        let ty = ty.and_then(|it| FunctionType::try_from(it).ok()).expect("a func.func");
        Self {
            inputs: (0..ty.input_count()).filter_map(|at| ty.input(at).ok()).collect(),
            results: (0..ty.result_count()).filter_map(|at| ty.result(at).ok()).collect(),
        }
    }

    pub fn has_tensors(&self) -> bool {
        self.inputs.iter().chain(&self.results).any(Type::is_tensor)
    }
}

pub fn is_function(op: Op<'_>) -> bool {
    matches!(op.opcode(), func::FuncOp | llvm::LLVMFuncOp)
}

pub fn function_around(op: Op<'_>) -> Option<Op<'_>> {
    op.ancestors().find(|ancestor| is_function(*ancestor))
}

pub fn has_body(function: Op<'_>) -> bool {
    function.region(0).entry().is_some()
}

pub fn is_call(op: Op<'_>) -> bool {
    matches!(op.opcode(), func::CallOp | func::CallIndirectOp | llvm::CallOp | cache::CallOp)
}

/// The function that `op` calls by name.
pub fn callee(op: Op<'_>) -> Option<Op<'_>> {
    let name = is_call(op).then(|| op.attribute("callee"))??;
    op.lookup(name.as_symbol()?).filter(|symbol| is_function(*symbol))
}

/// The functions under `root` whose address is taken.
pub fn addressed<'c>(root: Op<'c>) -> Vec<Op<'c>> {
    let name = |op: Op<'c>| match op.opcode() {
        func::ConstantOp => op.attribute("value"),
        llvm::AddressOfOp => op.attribute("global_name"),
        _ => None,
    };
    let symbols = root.visit().filter_map(|op| op.lookup(name(op)?.as_symbol()?));
    symbols.filter(|symbol| is_function(*symbol)).collect()
}

/// The operations within `op`, and those of every function that they may come to call by name.
pub fn reachable(op: Op<'_>) -> Vec<Op<'_>> {
    let (mut found, mut entered) = (op.walk(), HashSet::from([op]));
    let mut next = 0;
    while let Some(current) = found.get(next) {
        if let Some(function) = callee(*current).filter(|function| entered.insert(*function)) {
            found.extend(function.walk());
        }
        next += 1;
    }
    found
}

/// The most operations that inlining may add to a nest or a construct.
pub const MAX_INLINED: usize = 100_000;

/// Whether inlining all calls within `scope`, transitively, would exceed that.
pub fn is_too_much_to_inline(scope: Op<'_>) -> bool {
    fn growth<'c>(scope: Op<'c>, sizes: &mut HashMap<Op<'c>, usize>) -> usize {
        let size = |function: Op<'c>| {
            if !sizes.contains_key(&function) {
                // A recursive call stays a call.
                sizes.insert(function, 0);
                let size = growth(function, sizes).saturating_add(function.walk().len());
                sizes.insert(function, size);
            }
            sizes[&function]
        };
        scope.visit().filter_map(callee).map(size).fold(0, usize::saturating_add)
    }
    growth(scope, &mut HashMap::new()) > MAX_INLINED
}

pub fn is_call_of(op: Op<'_>, name: &str) -> bool {
    is_call(op) && op.attribute("callee").and_then(|callee| callee.as_symbol()) == Some(name)
}

/// The direct calls of `function`.
pub fn calls_of(function: Op<'_>) -> Vec<Op<'_>> {
    let (module, name) = (function.block().owner(), function.symbol_name().unwrap_or_default());
    module.select(|op| is_call_of(op, name))
}

/// Whether it has a body that other modules can call.
pub fn is_public(function: Op<'_>) -> bool {
    has_body(function)
        && function.attribute("sym_visibility").and_then(|it| it.as_str()) != Some("private")
}

/// Whether code outside the module may call it by name.
pub fn is_exported(function: Op<'_>) -> bool {
    is_public(function)
        || function.has_attribute(C_INTERFACE)
        || function.symbol_name() == Some("main")
}
