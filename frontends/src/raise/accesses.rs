//! The loads, stores and atomic updates that a memref can do.

use pragmata_dialects::clause::CLAUSES;
use pragmata_dialects::ops::arith::AtomicRMWKind;
use pragmata_dialects::ops::llvm::{AtomicBinOp, AtomicOrdering};
use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::layout::byte_size;
use pragmata_passes::support::report::SOURCE_TEXT;

use super::arithmetic::is_number;
use super::directive::Directive;
use super::marker::{Iteration, Kind, Marker};

#[derive(Clone, Copy, Debug)]
pub struct Access<'c> {
    pub op: Op<'c>,
    pub address: Value<'c>,
    pub element: Type<'c>,
}

fn atomic_kind(op: Op<'_>) -> Option<AtomicRMWKind> {
    Some(match AtomicBinOp::of(op, "bin_op")? {
        AtomicBinOp::Add | AtomicBinOp::Sub => AtomicRMWKind::Addi,
        AtomicBinOp::Fadd | AtomicBinOp::Fsub => AtomicRMWKind::Addf,
        AtomicBinOp::And => AtomicRMWKind::Andi,
        AtomicBinOp::Or => AtomicRMWKind::Ori,
        _ => return None,
    })
}

impl<'c> Access<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        let ordering =
            AtomicOrdering::of(op, "ordering").filter(|it| *it != AtomicOrdering::NotAtomic);
        let (address, element) = match (op.opcode(), ordering) {
            (llvm::LoadOp, None) => (op.cast::<llvm::LoadOp>().addr(), op.result(0).ty()),
            (llvm::StoreOp, None) => {
                let store = op.cast::<llvm::StoreOp>();
                (store.addr(), store.value().ty())
            }
            (llvm::AtomicRMWOp, Some(AtomicOrdering::Monotonic)) if atomic_kind(op).is_some() => {
                (op.cast::<llvm::AtomicRMWOp>().ptr(), op.result(0).ty())
            }
            (llvm::Prefetch, _) if op.has_attribute(CLAUSES) => {
                let address = op.cast::<llvm::Prefetch>().addr();
                return Some(Self { op, address, element: op.context().int_type(8) });
            }
            _ => return None,
        };
        let alignment = op.attribute("alignment").and_then(|it| it.as_integer());
        let is_plain = !op.has_attribute("volatile_")
            && !op.has_attribute("nontemporal")
            && address.ty() == melior::dialect::llvm::r#type::pointer(op.context(), 0)
            && (element.is_float() || is_number(element) && element.integer_width() > Some(1))
            && alignment >= byte_size(element);
        is_plain.then_some(Self { op, address, element })
    }

    pub fn all_in(scope: Op<'c>) -> Vec<Self> {
        scope.visit().filter_map(Self::of).collect()
    }

    pub fn bytes(self) -> i64 {
        byte_size(self.element).unwrap_or(1)
    }

    pub fn set_address(self, address: Value<'c>) {
        let position = self.op.operands().into_iter().position(|it| it == self.address);
        self.op.set_operand(position.expect("it has its address"), address);
    }

    /// The outermost loop around it in which `base` is invariant, within the nest of a directive.
    pub fn scope(self, base: Value<'c>, nests: &[Op<'c>]) -> Option<Op<'c>> {
        let loops = self.op.ancestors().take_while(|op| !base.is_within(*op)).filter_map(Loop::of);
        loops.map(|it| it.op).filter(|op| nests.iter().any(|nest| nest.contains(*op))).last()
    }

    /// Replaces it by the same access to an element of `memref`.
    pub fn redirect(self, memref: Value<'c>, indices: &[Value<'c>]) {
        let (op, b) = (self.op, Builder::before(self.op));
        let has_policy = op.has_attribute(CLAUSES);
        let draft = match op.opcode() {
            llvm::LoadOp if has_policy => b.op(cache::LoadOp::with(memref, indices)),
            llvm::LoadOp => b.op(memref::LoadOp::with(memref, indices)),
            llvm::Prefetch => b.op(cache::PrefetchOp::with(memref, indices)),
            llvm::StoreOp => match op.cast::<llvm::StoreOp>().value() {
                value if has_policy => b.op(cache::StoreOp::with(value, memref, indices)),
                value => b.op(memref::StoreOp::with(value, memref, indices)),
            },
            _ => {
                let value = op.cast::<llvm::AtomicRMWOp>().val();
                let value = match AtomicBinOp::of(op, "bin_op") {
                    Some(AtomicBinOp::Sub) => b.subtract(b.zero(value.ty()), value),
                    Some(AtomicBinOp::Fsub) => b.op(arith::NegFOp::with(value)).value(value.ty()),
                    _ => value,
                };
                let kind = b.context().integer(atomic_kind(op).map_or(0, |kind| kind as i64));
                b.op(memref::AtomicRMWOp::with(value, memref, indices)).attribute("kind", kind)
            }
        };
        let draft = draft.attributes_from(op, &[CLAUSES, SOURCE_TEXT]);
        op.replace_with(&draft.results(&types_of(&op.results())).build().results());
    }
}

/// The outermost loops whose directives gain from memrefs. Pointers keep more for LLVM to go by, such
/// as their types, so they stay in a loop that is only unrolled.
pub fn nests(unit: Op<'_>) -> Vec<Op<'_>> {
    let only_unrolls = |marker: &Marker| {
        let directives = marker.fields::<Iteration>().directives;
        let mut clauses = directives.iter().flat_map(|each| &each.clauses);
        directives.iter().all(|each| each.name != "loop" && !each.clauses.is_empty())
            && clauses
                .all(|clause| matches!(&clause.name[..], "unroll" | "nounroll" | "unroll_count"))
    };
    let marked = Marker::find_all(unit, Kind::Iteration).into_iter().filter(|it| !only_unrolls(it));
    let mut all = Vec::from_iter(marked.filter_map(Marker::own_loop).map(|it| it.op));
    // Two loops can be fused only if they access the same memrefs.
    let fuses =
        |it: &Marker| it.fields::<Iteration>().directives.iter().any(|each| each.has("fuse"));
    let fused = Marker::find_all(unit, Kind::Iteration)
        .into_iter()
        .filter(fuses)
        .filter_map(Marker::own_loop);
    all.extend(fused.filter_map(|it| Some(Loop::around(it.op)?.op)));
    for construct in Marker::find_all(unit, Kind::Construct) {
        if construct.fields::<Directive>().name == "kernels" {
            let inner = construct.region().into_iter().flat_map(Op::walk);
            all.extend(inner.filter(|op| Loop::of(*op).is_some()));
        }
    }
    let loops = std::collections::HashSet::<_>::from_iter(all);
    unit.select(|op| loops.contains(&op) && !op.ancestors().any(|outer| loops.contains(&outer)))
}
