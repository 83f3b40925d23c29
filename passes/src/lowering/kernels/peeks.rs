//! Has the host load a construct's invariant integers and pointers, as the device would see them.
//!
//! With the bounds of its loops the host can size the grid. With a pointer from a struct it can find the
//! array on the device, or copy it there, whether or not the struct is present.

use pragmata_dialects::ir::Effect;
use pragmata_dialects::oacc::Directive;
use pragmata_dialects::ops::llvm::AtomicOrdering;
use pragmata_dialects::prelude::*;
use pragmata_interface::calls;

use crate::analysis::accesses::copied_variable;
use crate::analysis::alias::{Origin, are_disjoint, origin, root};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::lowering::offload::runtime::Runtime;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::support::layout::byte_size;

/// What an operation may write.
struct Write<'c> {
    op: Op<'c>,
    /// The underlying object and the type of its elements, where those are known.
    object: Option<Value<'c>>,
    ty: Option<Type<'c>>,
}

pub fn can_peek(op: Op<'_>) -> bool {
    let fits =
        |ty: Type| ty.is_llvm_pointer_type() || ty.integer_width().is_some_and(|it| it <= 64);
    op.is(llvm::LoadOp)
        && fits(op.result(0).ty())
        && !op.has_attribute("volatile_")
        && AtomicOrdering::of(op, "ordering").is_none_or(|it| it == AtomicOrdering::NotAtomic)
}

/// Replaces `load` by a call at `b`, which cannot fault, and returns the new value.
pub fn peek<'c>(load: Op<'c>, b: Builder<'c>) -> Value<'c> {
    let (ty, address) = (load.result(0).ty(), load.cast::<llvm::LoadOp>().addr());
    let [bytes, is_pointer] =
        [byte_size(ty).unwrap_or(1), ty.is_llvm_pointer_type().into()].map(|it| b.i64(it));
    let bits = Runtime(b).ask(calls::PEEK, &[address, bytes, is_pointer]);
    let value =
        if ty.is_llvm_pointer_type() { b.to_pointer(bits) } else { b.resize(bits, ty, false) };
    load.replace_with(&[value]);
    value
}

pub fn hoist_loads(launch: Op<'_>) {
    let mut writes = Vec::from_iter(launch.visit().skip(1).flat_map(|op| writes_of(op, launch)));
    let mut passed = 0;
    for op in launch.walk() {
        passed += writes[passed..].iter().take_while(|write| write.op == op).count();
        let Some(address) = can_peek(op).then(|| op.cast::<llvm::LoadOp>().addr()) else {
            continue;
        };
        let repeated = op
            .ancestors()
            .take_while(|it| *it != launch)
            .filter(|it| Loop::of(*it).is_some())
            .last();
        let later = writes[passed..]
            .iter()
            .filter(|write| repeated.is_some_and(|it| it.contains(write.op)));
        if is_invariant(address, launch)
            && !writes[..passed].iter().chain(later).any(|it| it.may_change(op))
        {
            hoist(address, launch);
            let old = Some(op.result(0));
            let through = Vec::from_iter(writes.iter_mut().filter(|it| it.object == old));
            let new = peek(op, Builder::before(launch).located(op.location()));
            through.into_iter().for_each(|it| it.object = Some(new));
        }
    }
}

/// Variables of the construct's own are out of any invariant address's reach.
fn writes_of<'c>(op: Op<'c>, launch: Op<'c>) -> Vec<Write<'c>> {
    let targets = match (Directive::of(op), op.effects()) {
        (Some(nest), _) => {
            let reduced = nest.variables().into_iter().filter(|it| it.role.is_reduction());
            reduced.map(|it| Some(it.value)).collect()
        }
        _ if op.dialect() == "hint" || op.is(cf::AssertOp) => Vec::new(),
        _ if op.dialect() == "scf" => Vec::new(),
        (_, None) => vec![None],
        (_, Some(all)) => {
            let written =
                |effect| if let Effect::Write(target) = effect { Some(target) } else { None };
            all.into_iter().filter_map(written).collect()
        }
    };
    let is_own = |object: Value<'c>| {
        object.is_within(launch)
            && (origin(object) == Origin::Allocation || copied_variable(object).is_some())
    };
    let write = |target: Option<Value<'c>>| {
        let stored = op.dyn_cast::<llvm::StoreOp>().map(|store| store.value().ty());
        let element = target.map(Value::ty).filter(Type::is_mem_ref).map(|it| it.element_or_self());
        Write { op, object: target.map(root), ty: stored.or(element) }
    };
    targets.into_iter().map(write).filter(|it| !it.object.is_some_and(is_own)).collect()
}

impl<'c> Write<'c> {
    fn may_change(&self, load: Op<'c>) -> bool {
        let (own, ty) = (root(load.cast::<llvm::LoadOp>().addr()), load.result(0).ty());
        let has_other_type = self.ty.is_some_and(|stored| match ty.is_llvm_pointer_type() {
            true => {
                stored.is_float() || stored.integer_width().is_some() && self.object != Some(own)
            }
            false => stored.is_float() && load.has_attribute("tbaa"),
        });
        !has_other_type && !self.object.is_some_and(|it| it != own && are_disjoint(it, own))
    }
}
