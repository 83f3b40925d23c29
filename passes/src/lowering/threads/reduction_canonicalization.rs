//! Canonicalizes a floating-point reduction to the one form that LLVM vectorizes.
//!
//! LLVM recognizes `s = s + x`, but not a conditional update, a multiply-add, or a maximum written
//! as a comparison. So each iteration starts from the identity and computes only its own partial
//! result, which one plain operation then combines with the running total:
//!
//! ```text
//! if (x > m) m = x      =>      t = -inf;  if (x > t) t = x;  m = maximum(m, t)
//! ```

use pragmata_dialects::oacc::{Operator, Role};
use pragmata_dialects::prelude::*;

use crate::analysis::calls::is_call;
use crate::analysis::loops::Loop;
use crate::analysis::reduction::{self, Accumulation, Combiner};
use crate::directives::oacc::variable::{Variable, fresh_scratch};
use crate::rewrite::builder::Builder;
use crate::rewrite::reduction::{combine, identity};
use crate::rewrite::storage::Shape;

const PROPAGATES_NAN: [Opcode; 6] = [
    arith::MaximumFOp,
    arith::MinimumFOp,
    llvm::MaximumOp,
    llvm::MinimumOp,
    llvm::vector_reduce_fmaximum,
    llvm::vector_reduce_fminimum,
];

/// The reductions of one loop that are being canonicalized.
#[derive(Default)]
pub struct Canonicalizer<'c> {
    /// Each one's position among the block arguments of the loop, how it combines, and its memory.
    reductions: Vec<(usize, Combiner, Option<Shape<'c>>)>,
    /// Each one's running total: a value, or the memory that holds it.
    totals: Vec<Value<'c>>,
}

impl<'c> Canonicalizer<'c> {
    pub fn new(nest: Op<'c>, variables: &[Variable<'c>]) -> Self {
        let the_loop = Loop { op: nest };
        let hides_reduction = |op: Op| {
            matches!(op.opcode(), scf::IfOp | arith::SelectOp | math::FmaOp)
                || matches!(op.opcode(), llvm::CondBrOp | llvm::SelectOp | llvm::FMAOp)
        };
        if !the_loop.is_innermost() || !nest.visit().any(hides_reduction) {
            return Self::default();
        }
        let carried = the_loop.iter_args().into_iter().filter_map(|each| {
            let Accumulation::By(by) = reduction::of_iter_arg(the_loop, &each)? else {
                return None;
            };
            Some((each.incoming, by, None))
        });
        // A copy starts as a number. So unless the program propagates NaNs, they are dropped.
        let drops_nans =
            !nest.visit().any(|op| PROPAGATES_NAN.contains(&op.opcode()) || is_call(op));
        let in_memory = variables.iter().filter_map(|each| match each.role {
            Role::Reduction(operator) if each.shape.is_scalar() => {
                let ignores_nan = drops_nans || each.combiner(operator).ignores_nan;
                Some((each.inside, Combiner { ignores_nan, ..operator.into() }, Some(each.shape)))
            }
            _ => None,
        });
        let floats = carried.chain(in_memory).filter(|(argument, _, shape)| {
            let pointee = shape.and_then(|shape| shape.pointee);
            pointee.unwrap_or(argument.ty().element_or_self()).is_float()
        });
        let reductions = floats.map(|(argument, by, shape)| (argument.position(), by, shape));
        Self { reductions: reductions.collect(), totals: Vec::new() }
    }

    /// Replaces the totals among the body's `arguments` by partial results set to the identity.
    pub fn begin(&mut self, b: Builder<'c>, arguments: &mut [Value<'c>]) {
        for (position, combiner, shape) in &self.reductions {
            let total = arguments[*position];
            arguments[*position] = match shape {
                Some(shape) => {
                    let partial = shape.on_stack(b).expect("a scalar fits the stack");
                    shape.for_each(b, [partial], &|b, [partial]| {
                        let first = identity(b.function_entry(), combiner.operator, partial.ty);
                        let first = if is_min_or_max(*combiner) { opaque(first) } else { first };
                        partial.store(b, first);
                    });
                    fresh_scratch(b, partial)
                }
                None => identity(b, combiner.operator, total.ty()),
            };
            self.totals.push(total);
        }
    }

    /// Combines each partial result with its total. `yielded` holds the carried values, which come
    /// after `ivs` induction variables among the `arguments`.
    pub fn end(
        self,
        b: Builder<'c>,
        arguments: &[Value<'c>],
        ivs: usize,
        yielded: &mut [Value<'c>],
    ) {
        for ((position, combiner, shape), total) in self.reductions.into_iter().zip(self.totals) {
            let add = |total, mut partial: Value<'c>| {
                // With NaNs out of the partial result, a maximum is one instruction.
                let is_clean = shape.is_some() && combiner.ignores_nan && is_min_or_max(combiner);
                if is_clean {
                    partial =
                        combine(b, combiner, partial, identity(b, combiner.operator, partial.ty()));
                }
                let sum = combine(b, combiner, total, partial);
                let no_nans = FastMath::NO_NANS | FastMath::NO_SIGNED_ZEROS;
                let flags = if is_clean { no_nans } else { FastMath::REASSOCIATE };
                sum.definition().inspect(|op| op.allow(flags));
                sum
            };
            match shape {
                Some(shape) => {
                    shape.for_each(b, [total, arguments[position]], &|b, [total, partial]| {
                        total.store(b, add(total.load(b), partial.load(b)));
                    })
                }
                None => yielded[position - ivs] = add(total, yielded[position - ivs]),
            }
        }
    }
}

fn is_min_or_max(combiner: Combiner) -> bool {
    matches!(combiner.operator, Operator::Max | Operator::Min)
}

/// Hides `constant` from LLVM, which would otherwise fold the code back into a conditional update.
fn opaque(constant: Value<'_>) -> Value<'_> {
    let (Some(op), bits @ (32 | 64)) = (constant.definition(), constant.ty().float_width()) else {
        return constant;
    };
    let (b, context) = (Builder::after(op), op.context());
    let same = (b.op(llvm::InlineAsmOp::with(&[b.bitcast(constant, context.int_type(bits))])))
        .attribute("asm_string", context.string(""))
        .attribute("constraints", context.string("=r,0"))
        .value(context.int_type(bits));
    b.bitcast(same, constant.ty())
}
