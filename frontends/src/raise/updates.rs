//! Scalars in memory that a loop updates, such as globals, members and references.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::prelude::*;
use pragmata_passes::Status;
use pragmata_passes::analysis::calls::is_call;
use pragmata_passes::analysis::reduction::{Accumulation, in_memory};
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::report::line_of;

use super::accesses::Access;
use super::directive::Directive;
use super::marker::{Kind, Marker};
use super::polynomial::{Expander, Polynomial, base_of};
use super::rows::Rows;
use super::storage::Copies;
use pragmata_passes::rewrite::descriptor::view;

/// An address that is invariant in some scope.
#[derive(Clone, PartialEq)]
struct Scalar<'c> {
    base: Value<'c>,
    offset: Polynomial<'c>,
    element: Type<'c>,
}

/// The accesses within `scope` whose addresses it does not change.
fn scalars(scope: Op<'_>) -> Vec<(Scalar<'_>, Vec<Access<'_>>)> {
    let (mut expander, mut all) = (Expander::new(scope), Vec::<(Scalar, Vec<Access>)>::new());
    for access in Access::all_in(scope) {
        let (base, offset) = (base_of(access.address), expander.offset(access.address));
        let is_outside = !base.is_within(scope) || base.defined_by(llvm::AddressOfOp).is_some();
        if !is_outside || offset.symbols().any(|it| expander.varies(&it)) {
            continue;
        }
        let scalar = Scalar { base, offset, element: access.element };
        match all.iter_mut().find(|(known, _)| *known == scalar) {
            Some((_, accesses)) => accesses.push(access),
            None => all.push((scalar, vec![access])),
        }
    }
    all
}

/// The OpenACC directive of the loop that `iteration` starts, if it promises independence.
fn promise(iteration: Marker<'_>) -> Option<Directive> {
    let directive = iteration.loop_directive()?;
    let Directive { name: construct, in_order, .. } =
        Marker::construct_around(iteration.op)?.fields();
    let is_promised = directive.has("independent") && construct != "serial"
        || construct == "parallel" && !directive.has("seq") && !directive.has("auto");
    (is_promised && in_order.is_none() && directive.in_order.is_none()).then_some(directive)
}

impl<'c> Scalar<'c> {
    /// Its offset, if it is memory that can be read and written even where the program never does.
    fn certain_offset(&self, bytes: i64) -> Option<i64> {
        let offset = self.offset.as_constant().filter(|offset| *offset >= 0)?;
        let function = self.base.block().owner();
        let extent = || {
            let all = function.attribute("arg_attrs")?.as_array()?;
            all.get(self.base.position())?.field("llvm.dereferenceable")?.as_integer()
        };
        let exists = match self.base.definition() {
            Some(op) => op.is(llvm::AddressOfOp),
            None => function.is(func::FuncOp) && extent() >= Some(offset + bytes),
        };
        exists.then_some(offset)
    }
}

/// Marks the `Iteration` of a loop that reads and writes one scalar in memory. Its `ivdep` speaks of
/// arrays, as it does to other compilers, which keep such a scalar in a register.
pub const SHARES_SCALAR: &str = "shares_scalar";

pub fn mark_shared_scalars(unit: Op<'_>) {
    for marker in Marker::find_all(unit, Kind::Iteration) {
        let is_shared = |(_, all): (_, Vec<Access>)| {
            [llvm::LoadOp, llvm::StoreOp]
                .into_iter()
                .all(|opcode| all.iter().any(|it| it.op.is(opcode)))
        };
        if marker.own_loop().is_some_and(|it| scalars(it.op).into_iter().any(is_shared)) {
            marker.op.set_attribute(SHARES_SCALAR, Attribute::unit(unit.context()));
        }
    }
}

/// Keeps in order the loops in which a callee may return a value in a shared scalar.
pub fn find_out_arguments<'c>(unit: Op<'c>, copies: &mut Copies<'c>) {
    for marker in Marker::find_all(unit, Kind::Iteration) {
        let directive = marker.loop_directive().filter(|it| !it.exposed.is_empty());
        let Some(Directive { exposed, .. }) = directive else { continue };
        let (Some(the_loop), Some(begin)) = (marker.own_loop(), marker.begin()) else { continue };
        let is_own_call =
            |op: &Op<'c>| is_call(*op) && Marker::of(*op).is_none() && the_loop.op.contains(*op);
        let call_with = |(scalar, _): (Scalar<'c>, _)| scalar.base.users().find(is_own_call);
        if let Some(call) = scalars(the_loop.op).into_iter().find_map(call_with) {
            let (at, names) = (line_of(call.location()), exposed.join("' or '"));
            copies.entry(begin.op).or_default().race =
                Some(format!("the call{at} may write '{names}', which all iterations share"));
        }
    }
}

pub fn infer_reductions<'c>(unit: Op<'c>, copies: &mut Copies<'c>, rows: &mut Rows) {
    let promised = |scope| {
        let iterations = Marker::find_all(scope, Kind::Iteration).into_iter();
        Vec::from_iter(
            iterations.filter_map(|it| Some((it.own_loop()?.op, it.begin()?.op, promise(it)?))),
        )
    };
    for (the_loop, begin, directive) in promised(unit) {
        for (scalar, accesses) in scalars(the_loop) {
            let plain = accesses
                .iter()
                .map(|it| LoadOrStoreOp::unmasked(it.op))
                .collect::<Option<Vec<_>>>();
            let accumulation = plain.and_then(|all| in_memory(&all, the_loop));
            let Some(combiner) = accumulation.and_then(Accumulation::combiner) else { continue };
            let at = line_of(accesses[0].op.location());
            let Some(offset) =
                scalar.certain_offset(accesses[0].bytes()).filter(|_| combiner.latch.is_none())
            else {
                let why = format!("iterations update one element{at}, and no clause reduces it");
                copies.entry(begin).or_default().in_order.get_or_insert(why);
                continue;
            };
            let b = scalar
                .base
                .definition()
                .map_or(Builder::before(begin).function_entry(), Builder::after);
            let memref =
                view(b, b.offset_by(scalar.base, b.index(offset)), scalar.element, &[], &[]);
            let operator = combiner.operator.name();
            let updates = |inner: Op<'c>| accesses.iter().any(|it| inner.contains(it.op));
            for (_, begin, _) in
                promised(the_loop).into_iter().filter(|(inner, ..)| updates(*inner))
            {
                let clause = Clause::new("reduction").with(operator, Term::Value(memref));
                copies.entry(begin).or_default().clauses.push(clause);
            }
            // The checks must see what else the unit does with it.
            let is_same = |it: &Access<'c>| {
                (base_of(it.address), it.element) == (scalar.base, scalar.element)
                    && Expander::new(it.op).offset(it.address) == scalar.offset
            };
            let all = Vec::from_iter(Access::all_in(unit).into_iter().filter(is_same));
            all.into_iter().for_each(|access| access.redirect(memref, &[]));
            let detail = format!("a reduction by '{operator}' of the variable{at} is inferred");
            rows.note(&directive.source, Status::Applied, detail);
        }
    }
}
