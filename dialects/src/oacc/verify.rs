//! The verifier of the `oacc` dialect.

use melior::ir::TypeLike;

use super::clauses::Role;
use super::directive::Directive;
use super::names;
use crate::clause;
use crate::diagnostic::{Diagnostic, unknown};
use crate::ir::{AttributeExt, Op, types_of};
use crate::ops::{func, oacc};

pub(crate) fn verify(op: Op<'_>) -> Result<(), Diagnostic<'_>> {
    if op.is(oacc::YieldOp) {
        return verify_yield(op);
    }
    let is_sealed = matches!(op.opcode(), oacc::LaunchOp | oacc::NestOp);
    let sealed = if is_sealed { &names::SEALED[..] } else { &[] };
    let known = [&names::written(), sealed].concat();
    for clause in clause::read(op)? {
        if !known.contains(&clause.name) {
            return Err(op.error("clause-unknown", unknown("clause", clause.name, &known)));
        }
    }
    match Directive::of(op) {
        Some(directive) if is_sealed => verify_sealed(directive),
        _ => Ok(()),
    }
}

fn verify_yield(op: Op<'_>) -> Result<(), Diagnostic<'_>> {
    let construct = op.block().owner();
    let (given, wanted) = (types_of(&op.operands()), types_of(&construct.results()));
    if given == wanted {
        return Ok(());
    }
    let list = |types: &[_]| Vec::from_iter(types.iter().map(ToString::to_string)).join(", ");
    let (name, given, wanted) = (construct.name(), list(&given), list(&wanted));
    Err(op.error("oacc-yield", format!("this yields ({given}), but {name} returns ({wanted})")))
}

fn verify_sealed(mut directive: Directive<'_>) -> Result<(), Diagnostic<'_>> {
    let op = directive.op;
    let require = |holds: bool, what: &str| match holds {
        true => Ok(()),
        false => Err(op.error("sealed-form", format!("{} needs {what}", op.name()))),
    };
    if op.has_attribute("id") && !directive.errors.is_empty() {
        return Err(directive.errors.swap_remove(0));
    }
    let (counters, carried) = (directive.counters(), directive.carried());
    if op.is(oacc::NestOp) {
        require(!counters.is_empty() && directive.compute().is_none(), "a counter and no kind")?;
        require(types_of(&carried) == types_of(&op.results()), "a result for each 'carry'")?;
    } else {
        let has_no_loop = counters.is_empty() && carried.is_empty();
        require(directive.compute().is_some() && has_no_loop, "a kind, and no counter or carry")?;
    }

    let variables = directive.variables();
    let inputs: Vec<_> = (counters.iter().map(|counter| counter.from))
        .chain(carried)
        .chain(variables.iter().map(|variable| variable.value))
        .collect();
    require(
        types_of(&inputs) == types_of(&op.body().arguments()) || !directive.errors.is_empty(),
        "a block argument of the same type for each counter, carry and variable",
    )?;

    let pointers = variables.iter().filter(|each| each.value.ty().is_llvm_pointer_type()).count();
    let pointees = op.attribute("pointees").and_then(|list| list.as_array()).unwrap_or_default();
    require(
        pointees.len() == pointers && pointees.iter().all(|pointee| pointee.as_type().is_some()),
        "a type in 'pointees' for each variable that is a pointer",
    )?;
    for variable in variables {
        if let Role::Recipe { init, combine } = variable.role {
            let is_function = |name| op.lookup(name).is_some_and(|symbol| symbol.is(func::FuncOp));
            require(is_function(init) && is_function(combine), "a func.func for each recipe")?;
        }
    }
    let ends_well = |end: Op| end.is(oacc::YieldOp) || !end.successors().is_empty();
    let mut ends = op.blocks().into_iter().filter_map(|block| block.ops().pop());
    require(ends.all(ends_well), "a branch or an oacc.yield at the end of each block")
}
