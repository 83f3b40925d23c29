//! `ivdep`: marks the accesses of a loop as members of an access group.
//!
//! A variable that is declared in the body, or is private, is distinct in each iteration as
//! written and one buffer once compiled. Marking its accesses would be a false promise, so they
//! are left out. LLVM then either keeps the variable in a register, and the rest of the promise
//! stands, or falls back on its own analysis.

use std::collections::HashSet;

use pragmata_dialects::prelude::*;

use crate::analysis::accesses::{MemoryAccess, element_access, is_local, is_scratch};
use crate::analysis::alias::{Origin, escapes, origin, root};
use crate::analysis::calls::{function_around, is_call, reachable};
use crate::analysis::loops::Loop;
use crate::analysis::race::find_race;
use crate::support::marks::ACCESS_GROUP;
use crate::support::report::line_of;

/// The functions in which private storage may be reached other than through its views.
pub fn with_escaping_scratch(root: Op<'_>) -> HashSet<Op<'_>> {
    let scratch = root.visit().flat_map(Op::results).filter(|it| is_scratch(*it) && escapes(*it));
    scratch.filter_map(|it| function_around(it.definition()?)).collect()
}

/// A description of a certain race that contradicts the `ivdep`, if there is one.
pub fn race(the_loop: Loop<'_>) -> Option<String> {
    let is_shared =
        |access: &MemoryAccess| !access.is_of_scratch() && !is_local(access.root(), the_loop.op);
    let accesses = the_loop.op.walk().into_iter().filter_map(element_access).filter(is_shared);
    let (write, other) = find_race(the_loop, &Vec::from_iter(accesses))?;
    let [write, other] = [write, other].map(|op| line_of(op.location()));
    Some(format!("what one iteration writes{write}, another certainly touches{other}"))
}

/// Marks what the loop's promise covers, and says whether that was every access.
pub fn mark_accesses<'c>(
    the_loop: Loop<'c>,
    group: Attribute<'c>,
    escaping: &HashSet<Op<'c>>,
) -> bool {
    let scope = the_loop.op;
    let is_shared_by_iterations = |storage: Value| {
        is_scratch(storage) || origin(storage) == Origin::Allocation && storage.is_within(scope)
    };
    let mut storage = scope.visit().flat_map(Op::results).filter(|it| is_shared_by_iterations(*it));
    let has_escaped = function_around(scope).is_some_and(|function| escaping.contains(&function))
        || storage.any(escapes);
    let is_covered = |memory: Value| match root(memory) {
        root if is_shared_by_iterations(root) => false,
        root => origin(root) != Origin::Unknown || !has_escaped,
    };

    let mut covers_all = true;
    for op in scope.walk() {
        // An operation with regions lowers to branches around accesses that are marked themselves.
        let is_control_flow = Loop::of(op).is_some() || op.is(scf::IfOp);
        if op.dialect() == "hint" || op.is_effect_free() || is_control_flow {
            continue;
        }
        let mut memories = op.operands().into_iter().filter(|value| value.ty().refers_to_memory());
        if memories.all(is_covered) && !(is_call(op) && may_bring_variables(op)) {
            op.set_location(op.location().with_mark(op.context(), ACCESS_GROUP, group));
        } else {
            covers_all = false;
        }
    }
    covers_all
}

/// LLVM hands the groups of a call on to all that it inlines, the callee's own variables included.
fn may_bring_variables(call: Op<'_>) -> bool {
    reachable(call).into_iter().any(|op| {
        let is_indirect = is_call(op) && !op.has_attribute("callee");
        is_indirect || op.results().into_iter().any(|result| origin(result) == Origin::Allocation)
    })
}
