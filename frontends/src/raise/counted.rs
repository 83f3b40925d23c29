//! Makes an `scf.for` of each `scf.while` whose trip count is known on entry.
//!
//! ```text
//! scf.while (%i = %a, %p = %q) {              scf.for %k = %a to %b step %c1 {
//!   scf.condition(%i < %b)                      %i = arith.index_cast %k
//! } do {                               =>       %p = llvm.getelementptr %q[(%k - %a) * 8]
//!   ... scf.yield %i + 1, %p + 8                ...
//! ```

use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::calls::is_call;
use pragmata_passes::analysis::dataflow::is_invariant;
use pragmata_passes::analysis::designator::INERT;
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::rewrite::hoist::hoist;
use pragmata_passes::rewrite::mapping::IrMapping;
use pragmata_passes::support::marks::WRAPS;

use super::marker::Marker;
use super::polynomial::{Extension, byte_offset, widen};

/// Marks the last value of a second counter of a loop that has an OpenACC directive.
pub const ACCUMULATED: &str = "accumulated";

/// A carried value to which each iteration adds the same step.
#[derive(Clone, Copy)]
struct Induction<'c> {
    position: usize,
    step: Value<'c>,
    is_subtracted: bool,
    /// How it extends to 64 bits with that same step, if it is known not to wrap.
    extension: Option<Extension>,
}

/// A loop goes on while `tested` compares to `bound` in some way.
struct Test<'c> {
    induction: Induction<'c>,
    /// The induction variable, perhaps plus an invariant and then extended.
    tested: Value<'c>,
    bound: Value<'c>,
    ascends: bool,
    includes_bound: bool,
    /// How the two are compared. With none, `!=` compares numbers that wrap around.
    order: Option<Extension>,
}

pub fn count_loops(unit: Op<'_>) {
    for op in unit.all::<scf::WhileOp>() {
        if op.body().statements().iter().all(|op| op.is_effect_free() && op.regions().is_empty()) {
            let op = forward_arguments(op);
            let inductions = inductions_of(op);
            Test::of(op, &inductions).inspect(|test| make_for(op, test, inductions));
        }
    }
}

/// Recomputes in the body, and after the loop, what the test computes on its way.
fn forward_arguments<'c>(old: scf::WhileOp<'c>) -> scf::WhileOp<'c> {
    let (b, before) = (Builder::before(*old), old.body());
    let (arguments, end) = (before.arguments(), before.terminator().cast::<scf::ConditionOp>());
    let types = types_of(&arguments);
    let new = b.op(scf::WhileOp::with(&old.inits())).results(&types).regions(2).build();
    let recompute = |b: Builder<'c>, values: &[Value<'c>]| {
        let mut mapping = IrMapping::default();
        mapping.set_all(&arguments, values);
        before.statements().into_iter().for_each(|op| _ = mapping.copy(b, op));
        mapping.get_all(&end.args())
    };
    let (body, values) = b.enter(new.region(1), &types);
    body.scf_yield(&body.splice(old.after(), &recompute(body, &values), scf::YieldOp));
    old.replace_uses(&recompute(b, &new.results()));
    end.set_args(&arguments);
    new.region(0).take_blocks(old.region(0));
    old.erase();
    new.cast()
}

fn extension_of(op: Op<'_>) -> Option<Extension> {
    match op.opcode() {
        arith::ExtSIOp => Some(Extension::Sign),
        arith::ExtUIOp => Some(Extension::Zero),
        _ => None,
    }
}

/// `value` without an extension, and that extension.
fn unextended(value: Value<'_>) -> (Value<'_>, Option<Extension>) {
    match value.definition().and_then(|op| Some((op, extension_of(op)?))) {
        Some((op, extension)) => (op.cast::<UnaryOp>().input(), Some(extension)),
        None => (value, None),
    }
}

/// If `sum` is something plus or minus an invariant of `scope`: those two, and whether it is minus.
fn addends<'c>(sum: Op<'c>, scope: Op<'c>) -> Option<(Value<'c>, Value<'c>, bool)> {
    let (lhs, rhs) = match sum.opcode() {
        arith::AddIOp | arith::SubIOp => sum.cast::<BinaryOp>().pair().into(),
        llvm::GEPOp => (sum.cast::<llvm::GEPOp>().base(), byte_offset(sum.cast())?),
        _ => return None,
    };
    match (is_invariant(lhs, scope), is_invariant(rhs, scope)) {
        (false, true) => Some((lhs, rhs, sum.is(arith::SubIOp))),
        (true, false) if sum.is(arith::AddIOp) => Some((rhs, lhs, false)),
        _ => None,
    }
}

fn inductions_of<'c>(op: scf::WhileOp<'c>) -> Vec<Induction<'c>> {
    let body = op.after().entry().expect("a loop has a body");
    let induction = |(position, next): (usize, Value<'c>)| {
        // C adds to a `char` or a `short` in `int`.
        let narrowing = next.defining_op::<arith::TruncIOp>();
        let sum = narrowing.map_or(next, |it| it.input()).definition()?;
        let (old, step, is_subtracted) = addends(sum, *op)?;
        let old = if narrowing.is_some() { unextended(old).0 } else { old };
        let cannot_wrap = narrowing.is_none() && (sum.has_no_signed_wrap() || sum.is(llvm::GEPOp));
        let extension = cannot_wrap.then_some(Extension::Sign);
        (old == body.argument(position) && step.ty().integer_width() <= Some(64))
            .then_some(Induction { position, step, is_subtracted, extension })
    };
    body.terminator().operands().into_iter().enumerate().filter_map(induction).collect()
}

/// The operands and the predicate of a comparison, or of its negation.
fn comparison(condition: Value<'_>) -> Option<([Value<'_>; 2], CmpI)> {
    use CmpI::*;
    let op = condition.definition()?;
    if let Some(not) = op.dyn_cast::<arith::XOrIOp>().filter(|it| it.rhs().constant() == Some(-1)) {
        let (pair, predicate) = comparison(not.lhs())?;
        let opposites = [(Eq, Ne), (Slt, Sge), (Sgt, Sle), (Ult, Uge), (Ugt, Ule)];
        return Some((pair, partner(&opposites, predicate)));
    }
    let is_comparison = matches!(op.opcode(), arith::CmpIOp | llvm::ICmpOp);
    is_comparison.then(|| Some((op.operands().try_into().ok()?, CmpI::of(op, "predicate")?)))?
}

fn partner(pairs: &[(CmpI, CmpI)], one: CmpI) -> CmpI {
    let mut both_ways = pairs.iter().flat_map(|(a, b)| [(*a, *b), (*b, *a)]);
    both_ways.find(|(known, _)| *known == one).map_or(one, |(_, other)| other)
}

impl<'c> Test<'c> {
    fn of(op: scf::WhileOp<'c>, inductions: &[Induction<'c>]) -> Option<Self> {
        use CmpI::*;
        let condition = op.body().terminator().cast::<scf::ConditionOp>().condition();
        let ([mut tested, mut bound], mut predicate) = comparison(condition)?;
        if is_invariant(tested, *op) {
            (tested, bound) = (bound, tested);
            predicate = partner(&[(Slt, Sgt), (Sle, Sge), (Ult, Ugt), (Ule, Uge)], predicate);
        }
        let (narrow, extension) = unextended(tested);
        let sum = narrow.definition();
        let variable = sum.map_or(Some(narrow), |sum| Some(addends(sum, *op)?.0))?;
        let mut induction =
            *inductions.iter().find(|it| op.body().argument(it.position) == variable)?;
        let step = induction.step.constant().filter(|step| step.unsigned_abs() < 1 << 40);
        let step = step.map(|step| if induction.is_subtracted { -step } else { step });
        let is_signed = induction.extension.is_some();
        let (ascends, order) = match predicate {
            Slt | Sle => (true, Some(Extension::Sign)),
            Sgt | Sge => (false, Some(Extension::Sign)),
            Ult | Ule => (true, Some(Extension::Zero)),
            Ugt | Uge => (false, Some(Extension::Zero)),
            Ne => (step? > 0, extension.or(induction.extension.filter(|_| sum.is_none()))),
            Eq => return None,
        };
        let includes_bound = matches!(predicate, Sle | Sge | Ule | Uge);

        // OpenACC's loops promise a trip count.
        let is_only_loop =
            |inner: &Op| inner.block().ops().into_iter().filter_map(Loop::of).count() == 1;
        let outer =
            |inner: &Op<'c>| inner.parent().filter(|it| it.is(scf::ForOp) && is_only_loop(inner));
        let is_promised = std::iter::successors(Some(*op), outer).enumerate().any(|(level, it)| {
            Marker::of_loop(it)
                .and_then(Marker::loop_directive)
                .is_some_and(|it| it.depth() > level)
        });
        let is_unit = step.is_some_and(|step| step.abs() == 1);
        let never_overflows = is_signed
            && extension != Some(Extension::Zero)
            && sum.is_none_or(|sum| sum.has_no_signed_wrap() || sum.is(llvm::GEPOp))
            && (is_unit
                || order == Some(Extension::Sign)
                || tested.ty().integer_width() != Some(32));
        let meets_bound = is_unit && extension.is_none() && !includes_bound;
        // If it wrapped, it would never end, which only a call could make a meaningful program of.
        let is_finite = is_unit
            && (predicate != Ne || extension.is_none())
            && !(extension == Some(Extension::Sign) && order == Some(Extension::Zero))
            && op
                .visit()
                .all(|op| !is_call(op) || op.has_attribute(INERT) || Marker::of(op).is_some());
        let heads_for_bound = step.map_or(is_promised, |step| step != 0 && (step > 0) == ascends);
        let is_counted = heads_for_bound
            && (is_promised || never_overflows || meets_bound || is_finite)
            && (order.is_some() || is_unit)
            && is_invariant(bound, *op)
            && tested.ty().integer_width() <= Some(64);
        if sum.is_none() {
            induction.extension = induction.extension.or(extension).or(order);
        }
        is_counted.then_some(Self { induction, tested, bound, ascends, includes_bound, order })
    }
}

/// Whether an index or a 64-bit integer is below 2⁶³, as far as a program that ends can tell.
fn is_natural(value: Value<'_>) -> bool {
    let Some(op) = value.definition() else {
        let around = Loop::of_induction_var(value).map(|it| it.range().from);
        return around.is_some_and(is_natural);
    };
    match op.opcode() {
        arith::AddIOp | arith::MulIOp | arith::IndexCastOp | arith::ExtSIOp => {
            !op.has_attribute(WRAPS) && op.operands().into_iter().all(is_natural)
        }
        arith::ExtUIOp => true,
        arith::IndexCastUIOp => op.cast::<UnaryOp>().input().ty().integer_width() < Some(64),
        _ => value.constant() >= Some(0),
    }
}

/// How far the tested value is from the first one that fails the test, which may be negative. The second
/// result is the same, but 0 where that difference has overflowed.
fn distance<'c>(b: Builder<'c>, test: &Test<'c>, first: Value<'c>) -> [Value<'c>; 2] {
    let (from, to) = if test.ascends { (first, test.bound) } else { (test.bound, first) };
    let Some(order) = test.order else {
        let difference = b.op(arith::SubIOp::with(to, from));
        let difference = difference.attribute(WRAPS, Attribute::unit(b.context()));
        return [widen(difference.value(from.ty()), Extension::Zero); 2];
    };
    let [low, high] = [from, to].map(|value| widen(value, order));
    let gap = b.add(b.subtract(high, low), b.index(test.includes_bound.into()));
    let is_narrow = from.ty().integer_width().is_none_or(|width| width < 64);
    // A signed difference overflows where an empty range runs from the greatest to the least.
    let is_exact = match order {
        Extension::Sign => low.constant() == Some(0) || is_natural(low) && is_natural(high),
        Extension::Zero => is_natural(low),
    };
    if is_narrow || is_exact {
        return [gap; 2];
    }
    let predicate = if order == Extension::Sign { CmpI::Sle } else { CmpI::Ule };
    [gap, b.select(b.compare(low, predicate, high), gap, b.index(0))]
}

fn make_for<'c>(old: scf::WhileOp<'c>, test: &Test<'c>, mut inductions: Vec<Induction<'c>>) {
    // One that nothing reads is a sum, and stays a reduction.
    let body = old.after().entry().expect("a loop has a body");
    let is_read = |position| {
        let next = body.terminator().operand(position);
        body.argument(position).uses().len() > 1 || next.uses().len() > 1
    };
    inductions.retain(|each| each.position != test.induction.position && is_read(each.position));
    inductions.push(test.induction);
    inductions.iter().map(|each| each.step).chain([test.bound]).for_each(|it| hoist(it, *old));
    let (b, inits, arguments) = (Builder::before(*old), old.inits(), old.body().arguments());
    let mut mapping = IrMapping::default();
    mapping.set_all(&arguments, &inits);
    let first = first_value(b, test.tested, *old, &mut mapping);
    let step_of = |induction: &Induction<'c>| {
        let step = widen(induction.step, Extension::Sign);
        if induction.is_subtracted { b.subtract(b.index(0), step) } else { step }
    };
    let (counter, step) = (inits[test.induction.position], step_of(&test.induction));
    let magnitude = b.at_least_one(if test.ascends { step } else { b.subtract(b.index(0), step) });
    let [difference, gap] = distance(b, test, first);
    let trips = b.ceil_div(b.binary(arith::MaxSIOp, gap, b.index(0)), magnitude);

    // If it can, the loop counts as the program does, which keeps subscripts and reports plain.
    let is_unit = magnitude.constant() == Some(1);
    let own = test.induction.extension.filter(|_| {
        test.ascends
            && counter.ty().integer_width().is_some()
            && (is_unit || step.constant().is_some() && inductions.len() == 1)
    });
    let (from, to, stride) = match own.map(|extension| widen(counter, extension)) {
        // The loop's own comparison is signed too.
        Some(from) if test.order == Some(Extension::Sign) => {
            (from, end_of(b, from, difference), step)
        }
        Some(from) => (from, end_of(b, from, gap), step),
        None => (b.index(0), if is_unit { gap } else { trips }, b.index(1)),
    };

    let is_carried = |position: &usize| inductions.iter().all(|each| each.position != *position);
    let carried = Vec::from_iter((0..inits.len()).filter(is_carried));
    let pick = |values: &[Value<'c>]| Vec::from_iter(carried.iter().map(|at| values[*at]));
    let draft = b.op(scf::ForOp::with(from, to, stride, &pick(&inits)));
    let new = draft.results(&types_of(&pick(&inits))).regions(1).build();
    let (inside, ivs) = b.enter(new.region(0), &[from.ty()]);
    let (mut values, mut results) = (inits.clone(), inits.clone());
    for (position, result) in carried.iter().zip(new.results()) {
        let argument = arguments[*position];
        values[*position] = new.body().add_argument(argument.ty(), argument.location());
        results[*position] = result;
    }
    let ahead = Builder::before(new);
    let is_shared =
        Marker::of_loop(*old).and_then(Marker::loop_directive).is_some_and(|it| !it.has("seq"));
    for induction in &inductions {
        let (position, init) = (induction.position, inits[induction.position]);
        let step = match widen(induction.step, Extension::Sign) {
            step if induction.is_subtracted => ahead.subtract(ahead.index(0), step),
            step => step,
        };
        values[position] = match own.filter(|_| position == test.induction.position) {
            Some(extension) => inside.resize(ivs[0], init.ty(), extension == Extension::Sign),
            None => {
                let number = inside.subtract(ivs[0], from);
                advance(inside, induction, init, inside.multiply(number, step))
            }
        };
        results[position] = advance(b, induction, init, b.multiply(trips, step));
        if let Some(last) = results[position].definition().filter(|_| results[position] != init)
            && position != test.induction.position
            && is_shared
        {
            last.set_attribute(ACCUMULATED, Attribute::unit(b.context()));
        }
    }
    inside.scf_yield(&pick(&inside.splice(old.after(), &values, scf::YieldOp)));
    old.replace_with(&results);
}

/// `from + gap`, without the detour if `gap` was measured from there.
fn end_of<'c>(b: Builder<'c>, from: Value<'c>, gap: Value<'c>) -> Value<'c> {
    let is_start =
        |it: Value<'c>| it == from || it.constant().is_some() && it.constant() == from.constant();
    match gap.defining_op::<arith::SubIOp>() {
        Some(difference) if is_start(difference.rhs()) => difference.lhs(),
        _ => b.add(from, gap),
    }
}

/// What `value` of the test is in the first iteration.
fn first_value<'c>(
    b: Builder<'c>,
    value: Value<'c>,
    scope: Op<'c>,
    mapping: &mut IrMapping<'c>,
) -> Value<'c> {
    if let Some(op) = value.definition().filter(|_| value.is_within(scope)) {
        op.operands().into_iter().for_each(|operand| _ = first_value(b, operand, scope, mapping));
        mapping.copy(b, op);
    }
    mapping.get(value)
}

/// `init` plus the index `amount`.
fn advance<'c>(
    b: Builder<'c>,
    induction: &Induction<'c>,
    init: Value<'c>,
    amount: Value<'c>,
) -> Value<'c> {
    let ty = init.ty();
    match induction.extension.or((ty.integer_width() == Some(64)).then_some(Extension::Sign)) {
        _ if ty.is_llvm_pointer_type() => b.offset_by(init, amount),
        Some(extension) => {
            b.resize(b.add(widen(init, extension), amount), ty, extension == Extension::Sign)
        }
        None => {
            let amount = b.resize(b.resize(amount, b.context().int_type(64), true), ty, true);
            let sum = b.op(arith::AddIOp::with(init, amount));
            sum.attribute(WRAPS, Attribute::unit(b.context())).value(ty)
        }
    }
}
