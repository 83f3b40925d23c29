//! How a construct uses the memrefs that it takes from the host.

use pragmata_dialects::ir::Effect;
use pragmata_dialects::oacc::{Directive, Role};
use pragmata_dialects::prelude::*;

use crate::analysis::alias::uses_through_views;
use crate::analysis::dataflow::{Slice, inputs};

/// The memrefs that `scope` needs on the device.
pub fn accessed(scope: Op<'_>) -> Vec<Value<'_>> {
    let is_accessed = |memref: &Value<'_>| {
        memref.ty().is_mem_ref()
            && uses_within(*memref, scope).any(|each| role(each) != Some(Role::Private))
    };
    inputs(scope).into_iter().filter(is_accessed).collect()
}

pub fn is_written<'c>(memref: Value<'c>, scope: Op<'c>) -> bool {
    let is_read = |effect: &Effect| matches!(effect, Effect::Read(_));
    let becomes_pointer = |op: Op<'c>| {
        Slice::forward(&op.results(), scope).values().any(|it| it.ty().refers_to_memory())
    };
    let only_reads = |each: Use<'c>| match role(each) {
        Some(role) => !role.is_reduction(),
        None if each.user.is(memref::ExtractAlignedPointerAsIndexOp) => !becomes_pointer(each.user),
        None if each.user.results().iter().any(|result| result.ty().refers_to_memory()) => false,
        None if each.user.next().is_none() => false,
        None if each.user.is(memref::PrefetchOp) => true,
        None => each.user.effects().is_some_and(|all| all.iter().all(is_read)),
    };
    !uses_within(memref, scope).all(only_reads)
}

fn uses_within<'c>(memref: Value<'c>, scope: Op<'c>) -> impl Iterator<Item = Use<'c>> {
    uses_through_views(memref).into_iter().filter(move |each| scope.contains(each.user))
}

/// The role that a directive gives to one of its operands.
fn role(each: Use<'_>) -> Option<Role<'_>> {
    let variables = Directive::of(each.user)?.variables().into_iter();
    let roles = variables.filter(|variable| variable.value == each.user.operand(each.index));
    roles.map(|variable| variable.role).max_by_key(|role| role.is_reduction())
}
