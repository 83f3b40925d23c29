//! Functions and the calls between them.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::prelude::*;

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
