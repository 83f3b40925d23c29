//! Accesses with cache policies. A policy is paired with its level, 0 being the closest.

use melior::Context;
use melior::ir::{Location, Operation, Type, Value, ValueLike};
use pragmata_dialects::cache::{FLOAT_ATOMICS, INTEGER_ATOMICS, policies_for};
use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::ir::{ContextExt, TypeExt};
use pragmata_dialects::ops::cache as ops;

use super::parts::Parts;

/// A policy for reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Load {
    Uncached,
    Cached,
    Streaming,
    InvalidateAfterRead,
    ConstCached,
}

/// A policy for writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Store {
    Uncached,
    WriteThrough,
    WriteBack,
    Streaming,
}

/// The kinds of `memref.atomic_rmw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Atomic {
    AddF,
    MulF,
    MaximumF,
    MinimumF,
    MaxNumF,
    MinNumF,
    AddI,
    MulI,
    AndI,
    OrI,
    XorI,
    MaxS,
    MaxU,
    MinS,
    MinU,
    Assign,
}

/// What a callee does through the operand with that number.
#[derive(Clone, Copy, Debug)]
pub enum Use<'a> {
    Reads(u32, &'a [(u32, Load)]),
    Writes(u32, &'a [(u32, Store)]),
}

fn level<'c>(level: u32, policy: &'c str) -> Clause<'c> {
    Clause::new("level").with(None, Term::Integer(level.into())).with(None, Term::Word(policy))
}

fn reading<'c>(policies: &[(u32, Load)]) -> Vec<Clause<'c>> {
    policies.iter().map(|(at, policy)| level(*at, policies_for(false)[*policy as usize])).collect()
}

fn writing<'c>(policies: &[(u32, Store)]) -> Vec<Clause<'c>> {
    policies.iter().map(|(at, policy)| level(*at, policies_for(true)[*policy as usize])).collect()
}

/// `cache.load` where `ty` is that of an element, and else `cache.vector_load`.
pub fn load<'c, 'a>(
    context: &'c Context,
    ty: Type<'c>,
    memref: Value<'c, 'a>,
    indices: &[Value<'c, 'a>],
    policies: &[(u32, Load)],
    location: Location<'c>,
) -> Operation<'c> {
    let opcode =
        if ty == memref.r#type().element_or_self() { ops::LoadOp } else { ops::VectorLoadOp };
    let parts = Parts::of(&[&[memref], indices].concat()).giving(&[ty]);
    parts.clauses(context, reading(policies)).build(context, opcode, location)
}

/// `cache.store` where `value` is an element, and else `cache.vector_store`.
pub fn store<'c, 'a>(
    context: &'c Context,
    value: Value<'c, 'a>,
    memref: Value<'c, 'a>,
    indices: &[Value<'c, 'a>],
    policies: &[(u32, Store)],
    location: Location<'c>,
) -> Operation<'c> {
    let is_element = value.r#type() == memref.r#type().element_or_self();
    let parts =
        Parts::of(&[&[value, memref], indices].concat()).clauses(context, writing(policies));
    parts.build(context, if is_element { ops::StoreOp } else { ops::VectorStoreOp }, location)
}

/// `cache.atomic_rmw`.
pub fn atomic_rmw<'c, 'a>(
    context: &'c Context,
    kind: Atomic,
    value: Value<'c, 'a>,
    memref: Value<'c, 'a>,
    indices: &[Value<'c, 'a>],
    policies: &[(u32, Store)],
    location: Location<'c>,
) -> Operation<'c> {
    let kind =
        FLOAT_ATOMICS.into_iter().chain(INTEGER_ATOMICS).nth(kind as usize).unwrap_or("assign");
    (Parts::of(&[&[value, memref], indices].concat()).giving(&[value.r#type()]))
        .with("kind", context.string(kind))
        .clauses(context, writing(policies))
        .build(context, ops::AtomicRmwOp, location)
}

/// `cache.prefetch`.
pub fn prefetch<'c, 'a>(
    context: &'c Context,
    memref: Value<'c, 'a>,
    indices: &[Value<'c, 'a>],
    policies: &[(u32, Load)],
    location: Location<'c>,
) -> Operation<'c> {
    let parts = Parts::of(&[&[memref], indices].concat()).clauses(context, reading(policies));
    parts.build(context, ops::PrefetchOp, location)
}

/// `cache.copy`.
pub fn copy<'c, 'a>(
    context: &'c Context,
    (source, reads): (Value<'c, 'a>, &[(u32, Load)]),
    (target, writes): (Value<'c, 'a>, &[(u32, Store)]),
    location: Location<'c>,
) -> Operation<'c> {
    let clauses =
        [vec![Clause::new("source")], reading(reads), vec![Clause::new("target")], writing(writes)];
    let parts = Parts::of(&[source, target]).clauses(context, clauses.concat());
    parts.build(context, ops::CopyOp, location)
}

/// `cache.call`.
pub fn call<'c>(
    context: &'c Context,
    callee: &str,
    arguments: &[Value<'c, '_>],
    results: &[Type<'c>],
    uses: &[Use<'_>],
    location: Location<'c>,
) -> Operation<'c> {
    let clauses = uses.iter().flat_map(|each| {
        let (name, operand, levels) = match *each {
            Use::Reads(operand, policies) => ("reads", operand, reading(policies)),
            Use::Writes(operand, policies) => ("writes", operand, writing(policies)),
        };
        [Clause::new(name).with(None, Term::Integer(operand.into()))].into_iter().chain(levels)
    });
    let parts = Parts::of(arguments).giving(results).with("callee", context.symbol(callee));
    parts.clauses(context, clauses).build(context, ops::CallOp, location)
}
