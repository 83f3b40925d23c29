//! Wraps the code between markers in `oacc` operations.

use std::collections::HashSet;

use melior::dialect::llvm::r#type::pointer;
use melior::ir::attribute::TypeAttribute;
use pragmata_dialects::clause::Clause;
use pragmata_dialects::oacc::names::belongs_to_loop;
use pragmata_dialects::oacc::{self, Mode};
use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::directives::oacc::marks::{PARTIAL, is_in_order, keep_in_order};
use pragmata_passes::directives::oacc::structure::{on_some_device, outer, parent};
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::loop_attrs::LoopFlag;
use pragmata_passes::support::sides::NEVER_OFFLOADED;

use super::carried::privatize;
use super::collapse::{fit_to_nest, forget_variables_between, perfect_depth, sink_loads};
use super::directive::{self, Directive};
use super::marker::{Kind, Marker};
use super::polynomial::{Extension, widen};
use super::rows::Rows;
use super::storage::{Additions, Copies};

const UNCOUNTED: &str = "the number of iterations is not known when the loop starts";

pub fn build<'c>(unit: Op<'c>, copies: Copies<'c>, rows: &mut Rows) {
    let copies_at = |begin: Marker<'c>| copies.get(&begin.op).cloned().unwrap_or_default();
    let why_in_order =
        |begin: Marker<'c>| begin.fields::<Directive>().in_order.or(copies_at(begin).in_order);
    let (mut loops, mut wrapped) = (Vec::new(), HashSet::new());
    for marker in Marker::find_all(unit, Kind::Iteration) {
        if let Some((mut directive, begin)) = marker.loop_directive().zip(marker.begin()) {
            // A variable that lacks its copies is shared by all loops of the construct.
            let construct = Marker::construct_around(marker.op);
            directive.in_order = directive.in_order.or(construct.and_then(why_in_order));
            let counted =
                marker.own_loop().filter(|it| marker.op.block() == it.op.body() && !it.is_while());
            // One wrapper serves all versions of a loop.
            if counted.is_none() && !wrapped.insert(begin.op) {
                continue;
            }
            let op = counted.map_or_else(|| run_once(begin), |it| it.op);
            loops.push((op, counted.is_some(), directive, marker.op.operands(), copies_at(begin)));
        }
    }
    for begin in Marker::find_all(unit, Kind::Construct) {
        let directive = begin.reported(begin.fields());
        let opcode = match &directive.name[..] {
            "parallel" => oacc::ParallelOp,
            "serial" => oacc::SerialOp,
            _ => oacc::KernelsOp,
        };
        let b = directive.source.locate(Builder::before(begin.op));
        let own = clauses(b, &directive, &begin.op.operands(), false);
        store_pointers(begin);
        let op = wrap(b, opcode, &directive, own, copies_at(begin), &begin.region());
        directive
            .place
            .inspect(|_| op.set_attribute(NEVER_OFFLOADED, Attribute::unit(b.context())));
        why_in_order(begin).inspect(|why| keep_in_order(op, why));
    }
    Marker::all_in(unit)
        .into_iter()
        .filter(|it| it.kind != Kind::Query)
        .for_each(|it| it.op.erase());

    let mut built = Vec::new();
    for (the_loop, is_counted, mut directive, operands, copies) in loops.into_iter().rev() {
        if is_counted && directive.is_forced() {
            sink_loads(the_loop, directive.depth());
        }
        let depth = if is_counted { perfect_depth(the_loop) } else { 1 };
        fit_to_nest(&mut directive, depth, rows);
        forget_variables_between(the_loop, directive.depth().min(depth));
        let is_orphan = !the_loop.ancestors().any(|op| oacc::Directive::of(op).is_some());
        let has_address = !the_loop.results().into_iter().all(can_cross_threads);
        let obstacle = match the_loop.results() {
            _ if has_address => Some("it passes an address from one iteration to the next"),
            all if !all.is_empty() && is_orphan && directive.has("gang") => {
                Some("it accumulates a value, and has no construct to finish a reduction")
            }
            _ => None,
        };
        if let Some(why) = obstacle.filter(|_| !directive.has("seq")) {
            directive.clauses.retain(|clause| clause.name != "gang" || !has_address);
            directive.in_order.get_or_insert(why.to_owned());
        }
        let b = directive.source.locate(Builder::before(the_loop));
        let own = clauses(b, &directive, &operands, true);
        directive.in_order = directive.in_order.or(copies.in_order.clone());
        let race = copies.race.clone();
        let op = wrap(b, oacc::LoopOp, &directive, own, copies, &[the_loop]);
        if LoopFlag::REMAINDER.is_on(the_loop) {
            LoopFlag::REMAINDER.set(op);
        }
        built.push((op, the_loop, is_counted, directive, race));
    }
    for (op, the_loop, is_counted, directive, race) in built {
        let own = oacc::Directive::of(op).expect("a loop construct");
        let is_independent = on_some_device(&own, |_, mode| mode == Mode::Independent);
        let why = match directive.in_order {
            _ if !on_some_device(&own, |_, mode| mode != Mode::Seq) => None,
            None if !is_counted => Some(UNCOUNTED.to_owned()),
            None if is_independent => race
                .or_else(|| privatize(Loop { op: the_loop }, &directive.source, rows))
                .inspect(|why| {
                    let what = format!("this loop runs in order, since {why}");
                    let help =
                        "use 'private', 'reduction' or an atomic for it, or mark the loop 'seq'";
                    op.warning("independent-race", what).help(help).emit();
                }),
            ref given => given.clone(),
        };
        let Some(why) = why else { continue };
        keep_in_order(op, &why);
        // Other gangs would go on without its results.
        let is_shared = |it: &oacc::Directive| {
            it.is_loop() && on_some_device(it, |_, mode| mode == Mode::Independent)
        };
        if let Some(construct) = parent(&own).filter(|_| !outer(&own).iter().any(is_shared))
            && construct.op.is(oacc::ParallelOp)
            && !is_in_order(construct.op)
        {
            keep_in_order(construct.op, "one of its loops runs in order");
        }
    }
}

/// The clauses of `directive` that are a loop's, or those that are a compute construct's.
fn clauses<'c>(
    b: Builder<'c>,
    directive: &Directive,
    operands: &[Value<'c>],
    of_loop: bool,
) -> Vec<Clause<'c>> {
    let is_own = |name: &str| name == "device_type" || belongs_to_loop(name) == of_loop;
    let own = directive.clauses.iter().filter(|clause| is_own(&clause.name));
    let build = |clause: &directive::Clause| {
        clause.build(b, |index| match clause.name == "if" {
            true => b.nonzero(operands[index]),
            false => widen(operands[index], Extension::Sign),
        })
    };
    own.map(build).collect()
}

/// The results of `ops` that other operations use.
fn escaping<'c>(ops: &[Op<'c>]) -> Vec<Value<'c>> {
    let own = HashSet::<_>::from_iter(ops.iter().copied());
    let is_outside =
        |user: Op<'c>| !own.contains(&user) && !user.ancestors().any(|op| own.contains(&op));
    ops.iter().flat_map(|op| op.results()).filter(|it| it.users().any(is_outside)).collect()
}

/// Moves `ops` to `inside`, which is in `wrapper`, and gives other users its results for `values`.
fn enclose<'c>(wrapper: Op<'c>, inside: Builder<'c>, ops: &[Op<'c>], values: &[Value<'c>]) {
    ops.iter().for_each(|op| inside.move_here(*op));
    for (value, result) in values.iter().zip(wrapper.results()) {
        let outside = value.uses().into_iter().filter(|each| !wrapper.contains(each.user));
        outside.for_each(|each| each.user.set_operand(each.index, result));
    }
}

fn wrap<'c>(
    b: Builder<'c>,
    opcode: Opcode,
    directive: &Directive,
    own: Vec<Clause<'c>>,
    Additions { clauses, is_partial, .. }: Additions<'c>,
    ops: &[Op<'c>],
) -> Op<'c> {
    // What follows a `device_type` would hold only for that device.
    let clauses = &[clauses, own].concat();
    let values = escaping(ops);
    let draft = b.op(opcode).clauses(clauses).results(&types_of(&values)).regions(1);
    let op = directive.source.label(b, draft).build();
    if is_partial {
        op.set_attribute(PARTIAL, Attribute::unit(b.context()));
    }
    let (inside, _) = b.enter(op.region(0), &[]);
    enclose(op, inside, ops, &values);
    inside.op(oacc::YieldOp::with(&values)).build();
    op
}

fn can_cross_threads(value: Value<'_>) -> bool {
    value.ty().is_float() || value.ty().integer_width().is_some()
}

/// Gangs return only numbers, so any other result of a construct goes through memory.
fn store_pointers(begin: Marker<'_>) {
    let (region, head) = (begin.region(), Builder::before(begin.op).function_entry());
    let end = region.last().and_then(|last| last.next());
    let Some(end) = end.filter(|end| Marker::of(*end).is_some()) else { return };
    for value in escaping(&region).into_iter().filter(|value| !can_cross_threads(*value)) {
        let pointee = TypeAttribute::new(value.ty()).into();
        let slot = head.op(llvm::AllocaOp::with(head.i64(1))).attribute("elem_type", pointee);
        let slot = slot.value(pointer(head.context(), 0));
        let loaded = Builder::after(end).op(llvm::LoadOp::with(slot)).value(value.ty());
        let later =
            value.uses().into_iter().filter(|it| !region.iter().any(|op| op.contains(it.user)));
        later.for_each(|each| each.user.set_operand(each.index, loaded));
        Builder::before(end).op(llvm::StoreOp::with(value, slot)).build();
    }
}

/// Puts a loop of one iteration around a region, for a directive to apply to.
fn run_once(begin: Marker<'_>) -> Op<'_> {
    let (b, ops) = (Builder::after(begin.op), begin.region());
    let values = escaping(&ops);
    let inits = Vec::from_iter(values.iter().map(|value| b.any_value(value.ty())));
    let spec = scf::ForOp::with(b.index(0), b.index(1), b.index(1), &inits);
    let op = b.op(spec).results(&types_of(&values)).regions(1).build();
    let (inside, _) =
        b.enter(op.region(0), &[vec![b.context().index_type()], types_of(&values)].concat());
    enclose(op, inside, &ops, &values);
    inside.scf_yield(&values);
    op
}
