//! Turns the `linalg` operations whose loops a directive names into those loops.
//!
//! ```text
//! %i, %j = hint.loops                  scf.for %i ... {
//! hint.order %j, %i             =>       scf.for %j ... {
//! linalg.copy ins(...) outs(...)           hint.order %j, %i
//! ```

use pragmata_dialects::hint::Hint;
use pragmata_dialects::oacc::Directive;
use pragmata_dialects::prelude::*;

use crate::analysis::hint_binding::loop_operands;
use crate::analysis::loops::Loop;
use crate::analysis::structured::Structured;
use crate::rewrite::builder::Builder;
use crate::rewrite::linalg::to_loops;

/// The operation whose loops the `hint.loops` at `names` stands for.
pub fn named_by(names: Op<'_>) -> Result<Structured<'_>, Reported> {
    let mut later = std::iter::successors(names.next(), |op| op.next());
    let next = later.find(|op| op.dialect() == "linalg" || op.is(hint::LoopsOp));
    let Some(structured) = next.and_then(Structured::of) else {
        let error = names.error("hint-needs-loop", "no structured operation follows these names");
        return Err(error
            .help("put them right ahead of a linalg operation that is one nest of loops")
            .into());
    };
    let (given, Structured { op, rank }) = (names.results().len(), structured);
    if given != rank {
        let what = format!("these are {given} names, and {} has {rank} loops", op.name());
        return Err(names.error("hint-needs-loop", what).note(op.location(), "it is here").into());
    }
    Ok(structured)
}

/// The hints that use `names`, or the loops that splits make of those, in written order.
pub fn hints_on(names: Op<'_>) -> Vec<Op<'_>> {
    let mut found = vec![names];
    for op in names.block().ops().into_iter().flat_map(Op::visit) {
        let is_named = |it: &Value| it.definition().is_some_and(|it| found.contains(&it));
        if op.operands().iter().any(is_named) {
            found.push(op);
        }
    }
    found.split_off(1)
}

/// Gives the hints in the body of an operation the form that any operation takes: ahead of it, after a
/// `hint.loops`.
pub fn lift_hints(scope: Op<'_>) {
    for Structured { op, rank } in Vec::from_iter(scope.visit().filter_map(Structured::of)) {
        let (b, mut names, mut lifted) = (Builder::before(op), None, Vec::new());
        let owner = |hint: Op<'_>| {
            hint.ancestors().take_while(|it| *it != op).all(|it| Loop::of(it).is_none())
        };
        for hint in op.select(|it| it.dialect() == "hint" && rank > 0) {
            let is_own = |it: &Value| {
                it.definition().is_some_and(|it| it.is(linalg::IndexOp) || lifted.contains(&it))
            };
            let is_unnamed = hint.is(hint::LoopOp) && hint.operands().is_empty() && owner(hint);
            if !is_unnamed && !loop_operands(hint).iter().any(is_own) {
                continue;
            }
            let types = vec![op.context().index_type(); rank];
            let names = *names.get_or_insert_with(|| b.op(hint::LoopsOp).results(&types).build());
            let name = |value: Value<'_>| {
                Some(names.result(
                    value.defined_by(linalg::IndexOp)?.attribute("dim")?.as_integer()? as usize,
                ))
            };
            let operands =
                Vec::from_iter(hint.operands().into_iter().map(|it| name(it).unwrap_or(it)));
            hint.set_operands(&if is_unnamed { vec![default_loop(hint, names)] } else { operands });
            if hint.operands().iter().all(|it| !it.is_within(op)) {
                b.move_here(hint);
                lifted.push(hint);
            }
        }
    }
}

/// `auto` is for the whole nest, and any other hint for its innermost loop.
fn default_loop<'c>(hint: Op<'c>, names: Op<'c>) -> Value<'c> {
    let is_auto = hint::read(hint).is_ok_and(|all| all.iter().any(|it| it.hint == Hint::Auto));
    names.result(if is_auto { 0 } else { names.results().len() - 1 })
}

/// The rules of an OpenACC loop need to see each access within it.
pub fn expose_accesses(root: Op<'_>) -> Result<(), Reported> {
    let is_unsealed_loop = |op| Directive::of(op).is_some_and(|it| it.is_loop() && !it.is_sealed());
    let all = root.walk().into_iter().rev().filter_map(Structured::of);
    all.filter(|it| it.op.ancestors().any(is_unsealed_loop))
        .try_for_each(|it| to_loops(it).map(drop))
}

/// For a `scope` that has no tensors.
pub fn expose_loops(scope: Op<'_>) -> Result<(), Reported> {
    lift_hints(scope);
    for names in scope.find_all(hint::LoopsOp) {
        let (hints, loops) = (hints_on(names), to_loops(named_by(names)?)?);
        let Some(innermost) = loops.last() else {
            names.erase();
            continue;
        };
        let head = Builder::at_start(innermost.body(), names.location());
        let is_later = |it: &Value| {
            let mut later = std::iter::successors(Some(loops[0].op), |op| op.next());
            it.definition().is_some_and(|op| !hints.contains(&op) && later.any(|it| it == op))
        };
        if let Some(stray) = hints.iter().find(|it| it.operands().iter().any(is_later)) {
            let error = stray
                .error("hint-needs-loop", "this hint uses a value that is made after its loops");
            return Err(error.help("move it ahead of the operation").into());
        }
        hints.iter().for_each(|hint| head.move_here(*hint));
        names.replace_with(&Vec::from_iter(loops.iter().map(|it| it.iv())));
    }
    for directive in Vec::from_iter(scope.visit().filter_map(Directive::of)) {
        if directive.is_loop()
            && !directive.is_sealed()
            && let statements = directive.op.body().ops()
            && statements.iter().all(|op| Loop::of(*op).is_none())
        {
            statements.into_iter().find_map(Structured::of).map(to_loops).transpose()?;
        }
    }
    Ok(())
}
