//! Which loop a sealed hint names.

use pragmata_dialects::ir::{Op, Value};

use super::loops::Loop;

/// The hints under `root` that a user may write, in written order.
pub fn directives(root: Op<'_>) -> Vec<Op<'_>> {
    let is_hint =
        |op: &Op| matches!(op.name(), "hint.loop" | "hint.split" | "hint.order" | "hint.pack");
    root.walk().into_iter().filter(is_hint).collect()
}

/// The operands of a hint that name loops.
pub fn names(hint: Op<'_>) -> Vec<Value<'_>> {
    hint.operands().split_off(usize::from(hint.is("hint.pack")))
}

/// Whether a hint has made `name`, which then stands for a loop and has no value.
pub fn is_name(name: Value<'_>) -> bool {
    name.definition().is_some_and(|op| matches!(op.name(), "hint.split" | "hint.bind"))
}

pub const GONE: &str = "its loop is gone: an earlier pass folded or replaced it";

pub const CHANGED: &str = "an earlier pass changed its loop";

/// The loop to which the operand of a sealed hint is still tied.
pub fn loop_named(handle: Value<'_>) -> Result<Loop<'_>, &'static str> {
    let name = handle.definition().ok_or(GONE)?;
    let (anchor, the_loop) = match name.operands()[..] {
        _ if !name.is("hint.bind") => return Err(GONE),
        [anchor, iv] => (anchor, Loop::of_induction_var(iv)),
        ref operands => (operands[0], Loop::around(name).filter(|around| around.is_while())),
    };
    if anchor.defined_by("hint.anchor").is_none() || anchor.uses().len() > 1 {
        return Err(CHANGED);
    }
    the_loop.filter(|the_loop| !anchor.is_within(the_loop.op)).ok_or(GONE)
}
