//! Puts a floating-point reduction into the one shape that LLVM vectorizes.
//!
//! It knows `s = s + x`, but not a conditional update, a multiply-add, or a maximum that is spelt
//! as a comparison. So the body starts from the identity and computes only its own *term*, which
//! one plain operation then combines with the rest:
//!
//! ```text
//! if (x > m) m = x      =>      t = -inf;  if (x > t) t = x;  m = maximum(m, t)
//! ```

use melior::ir::TypeLike;
use pragmata_dialects::ir::{ContextExt, FastMath, Op, TypeExt, Value};
use pragmata_dialects::oacc::{Operator, Role};

use crate::analysis::calls::is_call;
use crate::analysis::loops::Loop;
use crate::analysis::reduction::{self, Accumulation, Combiner};
use crate::directives::oacc::variable::{Variable, fresh_scratch};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::reduction::{combine, identity};
use crate::rewrite::storage::Shape;

/// The reductions of one loop whose terms are computed apart.
#[derive(Default)]
pub struct Terms<'c> {
    /// Each one's place among the block arguments of the loop, how it combines, and its memory.
    separated: Vec<(usize, Combiner, Option<Shape<'c>>)>,
    /// Each one's running total: a value, or the memory that holds it.
    totals: Vec<Value<'c>>,
}

impl<'c> Terms<'c> {
    pub fn choose(nest: Op<'c>, variables: &[Variable<'c>]) -> Self {
        let the_loop = Loop { op: nest };
        let is_tangled = |op: &Op| {
            matches!(
                op.name(),
                "scf.if"
                    | "arith.select"
                    | "math.fma"
                    | "llvm.cond_br"
                    | "llvm.select"
                    | "llvm.intr.fma"
            )
        };
        if !the_loop.is_innermost() || !nest.walk().iter().any(is_tangled) {
            return Self::default();
        }
        let carried =
            the_loop.carried().into_iter().filter_map(|each| {
                match reduction::of_carried(the_loop, &each)? {
                    Accumulation::By(combiner) => Some((each.incoming, combiner, None)),
                    Accumulation::Unchanged => None,
                }
            });
        // A copy starts as a number. So unless the program itself hands NaNs on, they are dropped.
        let keeps_nans = |op: &Op| {
            op.name().contains("maximum") || op.name().contains("minimum") || is_call(*op)
        };
        let drops_nans = !nest.walk().iter().any(keeps_nans);
        let in_memory = variables.iter().filter_map(|each| match each.role {
            Role::Reduction(operator) if each.shape.is_scalar() => {
                let ignores_nan = drops_nans || each.combiner(operator).ignores_nan;
                Some((each.inside, Combiner { ignores_nan, ..operator.into() }, Some(each.shape)))
            }
            _ => None,
        });
        let floats = carried.chain(in_memory).filter(|(argument, _, shape)| {
            shape
                .and_then(|shape| shape.pointee)
                .unwrap_or(argument.ty().element_or_self())
                .is_float()
        });
        let separated = floats
            .map(|(argument, combiner, shape)| (argument.position(), combiner, shape))
            .collect();
        Self { separated, totals: Vec::new() }
    }

    /// Replaces the totals among the body's `arguments` by terms that start afresh.
    pub fn begin(&mut self, place: Builder<'c>, arguments: &mut [Value<'c>]) {
        for (position, combiner, shape) in &self.separated {
            let total = arguments[*position];
            arguments[*position] = match shape {
                Some(shape) => {
                    let term = shape.on_stack(place).expect("a scalar fits the stack");
                    shape.for_each(place, [term], &|place, [term]| {
                        let first = identity(place.function_entry(), combiner.operator, term.ty);
                        term.store(
                            place,
                            if is_extreme(*combiner) { disguise(first) } else { first },
                        );
                    });
                    fresh_scratch(place, term)
                }
                None => identity(place, combiner.operator, total.ty()),
            };
            self.totals.push(total);
        }
    }

    /// Combines each term with its total. `yielded` holds the carried values, which come after
    /// `counters` among the `arguments`.
    pub fn end(
        self,
        place: Builder<'c>,
        arguments: &[Value<'c>],
        counters: usize,
        yielded: &mut [Value<'c>],
    ) {
        for ((position, combiner, shape), total) in self.separated.into_iter().zip(self.totals) {
            let add = |total, mut term: Value<'c>| {
                // With NaNs out of the term, a maximum is one instruction.
                let is_clean = shape.is_some() && combiner.ignores_nan && is_extreme(combiner);
                if is_clean {
                    term = combine(
                        place,
                        combiner,
                        term,
                        identity(place, combiner.operator, term.ty()),
                    );
                }
                let sum = combine(place, combiner, total, term);
                let leave = if is_clean {
                    FastMath::NO_NANS | FastMath::NO_SIGNED_ZEROS
                } else {
                    FastMath::REASSOCIATE
                };
                sum.definition().inspect(|op| op.allow(leave));
                sum
            };
            match shape {
                Some(shape) => {
                    shape.for_each(place, [total, arguments[position]], &|place, [total, term]| {
                        total.store(place, add(total.load(place), term.load(place)));
                    })
                }
                None => yielded[position - counters] = add(total, yielded[position - counters]),
            }
        }
    }
}

fn is_extreme(combiner: Combiner) -> bool {
    matches!(combiner.operator, Operator::Max | Operator::Min)
}

/// `constant`, such that LLVM cannot tell. It would fold the term back into a conditional update.
fn disguise(constant: Value<'_>) -> Value<'_> {
    let (Some(op), bits @ (32 | 64)) = (constant.definition(), constant.ty().float_width()) else {
        return constant;
    };
    let (place, context) = (Builder::after(op), op.context());
    let same =
        (place.op("llvm.inline_asm").operands(&[place.bitcast(constant, context.int_type(bits))]))
            .attribute("asm_string", context.string(""))
            .attribute("constraints", context.string("=r,0"))
            .value(context.int_type(bits));
    place.bitcast(same, constant.ty())
}
