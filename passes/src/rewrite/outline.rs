//! Outlines the code of one gang, or the code under a feature guard, into a function.
//!
//! OpenMP would outline a gang too, but would pass everything through a struct, where LLVM loses
//! sight of constants, of strides, and of which arrays cannot overlap.

use std::collections::{HashMap, HashSet};

use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use pragmata_dialects::prelude::*;

use super::builder::Builder;
use crate::analysis::alias::{Origin, escapes, origin, source_of};
use crate::analysis::calls::{function_around, has_body, is_call, is_function, reachable};
use crate::analysis::dataflow::captures;
use crate::analysis::hint_binding::is_handle;
use crate::support::function_target;

pub struct Outliner<'c> {
    pub module: Op<'c>,
    names: HashSet<String>,
    /// The number in the next name.
    next: usize,
}

impl<'c> Outliner<'c> {
    pub fn new(module: Op<'c>) -> Self {
        let names = module.body().ops().into_iter().filter_map(Op::symbol_name).map(str::to_owned);
        Self { module, names: names.collect(), next: 0 }
    }

    /// A function with no blocks, named after the one around `op` and for the same processor. Until
    /// it is closed, its body may use values from around `op`.
    pub fn open(&mut self, op: Op<'c>, purpose: &str) -> Op<'c> {
        let context = op.context();
        let host = function_around(op).unwrap_or(op);
        let stem = format!("{}.{purpose}", host.symbol_name().unwrap_or(""));
        let is_free = |number: &usize| !self.names.contains(&format!("{stem}{number}"));
        let number = (self.next..).find(is_free).expect("names do not run out");
        self.next = number + 1;
        let b = Builder::after(host).located(op.location());
        let function = b.function(&format!("{stem}{number}"), FunctionType::new(context, &[], &[]));
        function_target::inherit(function, host);
        function
    }
}

/// Gives `function` an argument for each value that it still takes from outside, and returns those.
pub fn close<'c>(function: Op<'c>, results: &[Type<'c>]) -> Vec<Value<'c>> {
    let (context, body) = (function.context(), function.body());
    let head = Builder::at_start(body, function.location());
    let mut remade = HashMap::new();
    for value in captures(function) {
        value.replace_within(function, rematerialize(head, value, &mut remade));
    }

    let captured = captures(function);
    let distinct = distinct_memories(function, &captured);
    let mut attributes = vec![context.dictionary([]); body.arguments().len()];
    for value in &captured {
        let noalias = distinct.contains(value).then(|| ("llvm.noalias", Attribute::unit(context)));
        attributes.push(context.dictionary(noalias));
        value.replace_within(function, body.add_argument(value.ty(), function.location()));
    }
    let ty = FunctionType::new(context, &types_of(&body.arguments()), results);
    function.set_attribute("function_type", TypeAttribute::new(ty.into()).into());
    function.set_attribute("arg_attrs", context.array(attributes));
    captured
}

/// Rematerializes constants, anchors and views at `head`, so that only their sources are passed.
/// The handle of a loop outside becomes an unbound one.
fn rematerialize<'c>(
    head: Builder<'c>,
    value: Value<'c>,
    remade: &mut HashMap<Op<'c>, Op<'c>>,
) -> Value<'c> {
    if is_handle(value) {
        return head.op(hint::AnchorOp).value(value.ty());
    }
    let is_cheap = |op: &Op| {
        op.is_constant()
            || matches!(op.opcode(), memref::GetGlobalOp | hint::AnchorOp)
            || source_of(value).is_some() && op.is_effect_free()
    };
    let Some(op) = value.definition().filter(is_cheap) else { return value };
    if !remade.contains_key(&op) {
        let operands = op.operands().into_iter().map(|it| rematerialize(head, it, remade));
        let operands = Vec::from_iter(operands);
        let copy = head.copy(op);
        copy.set_operands(&operands);
        remade.insert(op, copy);
    }
    remade[&op].result(value.position())
}

/// Those of `captured` whose memory `function` can reach in no other way.
fn distinct_memories<'c>(function: Op<'c>, captured: &[Value<'c>]) -> Vec<Value<'c>> {
    let memories =
        Vec::from_iter(captured.iter().copied().filter(|value| value.ty().refers_to_memory()));
    let finds_memory = |op: Op<'c>| {
        let is_opaque =
            is_call(op) && !op.has_attribute("callee") || is_function(op) && !has_body(op);
        is_opaque
            || op.results().into_iter().any(|result| {
                result.ty().refers_to_memory()
                    && source_of(result).is_none()
                    && !op.is(hint::ScratchOp)
                    && origin(result) == Origin::Unknown
            })
    };
    let hides_pointer = |value: &Value| value.ty().as_llvm_struct().is_some();
    let has_other_ways = memories.iter().any(|memory| origin(*memory) == Origin::Unknown)
        || captured.iter().any(hides_pointer)
        || reachable(function).into_iter().any(finds_memory);
    let is_distinct = |memory: &Value<'c>| {
        matches!(origin(*memory), Origin::Allocation | Origin::Argument { noalias: true })
            && !(has_other_ways && escapes(*memory))
    };
    memories.into_iter().filter(is_distinct).collect()
}
