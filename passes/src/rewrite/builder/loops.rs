//! Nests of `scf.for`.

use pragmata_dialects::prelude::*;

use super::insertion::Builder;

/// Builds a nest from the outside in, threading the carried values through every loop.
pub struct LoopNestBuilder<'c> {
    /// The end of the innermost body.
    pub inside: Builder<'c>,
    /// The carried values as that body receives them.
    pub carried: Vec<Value<'c>>,
    outermost: Option<Op<'c>>,
}

impl<'c> LoopNestBuilder<'c> {
    pub fn new(b: Builder<'c>, init_args: &[Value<'c>]) -> Self {
        Self { inside: b, carried: init_args.to_vec(), outermost: None }
    }

    /// Opens a loop within the innermost one, and returns its induction variable.
    pub fn open(&mut self, from: Value<'c>, to: Value<'c>, step: Value<'c>) -> Value<'c> {
        let types = types_of(&self.carried);
        let draft = self.inside.op(scf::ForOp::with(from, to, step, &self.carried));
        let op = draft.results(&types).regions(1).build();
        self.attach(op);
        let arguments;
        (self.inside, arguments) =
            self.inside.enter(op.region(0), &[&[from.ty()], &types[..]].concat());
        self.carried = arguments[1..].to_vec();
        arguments[0]
    }

    /// Opens an `scf.if` on `condition`, if there is one.
    pub fn guard(&mut self, condition: Option<Value<'c>>) {
        let Some(condition) = condition else { return };
        let (op, [yes, no]) = self.inside.branch(condition, &types_of(&self.carried));
        no.scf_yield(&self.carried);
        self.attach(op);
        self.inside = yes;
    }

    fn attach(&mut self, inner: Op<'c>) {
        match self.outermost {
            Some(_) => self.inside.scf_yield(&inner.results()),
            None => self.outermost = Some(inner),
        }
    }

    /// Opens a loop over the indices from `from` up to `to`.
    pub fn open_range(&mut self, from: Value<'c>, to: Value<'c>) -> Value<'c> {
        self.open(from, to, self.inside.index(1))
    }

    /// Ends the innermost body with `values`, and returns the results of the nest.
    pub fn close(self, values: &[Value<'c>]) -> Vec<Value<'c>> {
        let Some(outermost) = self.outermost else { return values.to_vec() };
        self.inside.scf_yield(values);
        outermost.results()
    }
}
