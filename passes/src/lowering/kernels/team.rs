//! A team is invocations that run the same code with uniform values: a gang, a worker, or one lane.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::oacc::Role;
use pragmata_dialects::prelude::*;

use super::address_spaces;
use crate::directives::oacc::variable::Variable;
use crate::rewrite::builder::Builder;
use crate::rewrite::share::Share;

/// The teams of one size partition their workgroup into ranges of consecutive invocations.
#[derive(Clone, Copy)]
pub struct Team<'c> {
    pub size: i64,
    pub workgroup_size: i64,
    /// The number of this invocation in its workgroup.
    pub thread: Value<'c>,
    /// Where this is false the team has no iteration. It accesses nothing, but joins every barrier.
    pub is_active: Option<Value<'c>>,
}

impl<'c> Team<'c> {
    /// The teams of `size` within this one.
    pub fn split(self, size: i64) -> Self {
        Self { size: size.min(self.size), ..self }
    }

    /// The same team, active only if `condition` holds too.
    pub fn guarded(self, b: Builder<'c>, condition: Option<Value<'c>>) -> Self {
        Self { is_active: b.all(self.is_active.into_iter().chain(condition)), ..self }
    }

    /// Which team of its size it is in the workgroup.
    pub fn number(self, b: Builder<'c>) -> Value<'c> {
        b.divide(self.thread, b.index(self.size))
    }

    /// The position of the smaller team `part` among those that make up this one.
    pub fn share(self, b: Builder<'c>, part: Self) -> Share<'c> {
        let count = b.index(self.size / part.size);
        let position = match self.size == self.workgroup_size {
            true => part.number(b),
            false => b.remainder(part.number(b), count),
        };
        Share { position, count, chunk: None, spreads: false }
    }

    /// Builds `body` for the leader: the first invocation of an active team.
    pub fn on_leader(self, b: Builder<'c>, body: impl FnOnce(Builder<'c>)) {
        let is_first = (self.size > 1).then(|| self.share(b, self.split(1)).is_first(b));
        b.when(self.guarded(b, is_first).is_active, body);
    }

    /// Builds `body`, which goes through the elements of `variable`, so that each is visited once.
    pub fn distribute(
        self,
        b: Builder<'c>,
        mut variable: Variable<'c>,
        body: impl FnOnce(Builder<'c>, Variable<'c>),
    ) {
        let has_recipe = matches!(variable.role, Role::Recipe { .. });
        if self.size == 1 || variable.shape.is_scalar() || has_recipe {
            return self.on_leader(b, |b| body(b, variable));
        }
        variable.shape.part = Some(self.share(b, self.split(1)));
        b.when(self.is_active, |b| body(b, variable));
    }

    /// Memory for values of type `element`, of which each team has its own.
    pub fn allocate(self, b: Builder<'c>, element: Type<'c>, shape: &[i64]) -> Value<'c> {
        let ty = MemRefType::new(element, shape, None, None);
        self.mark_shared(b.op(memref::AllocaOp::with(&[], &[])).value(ty.into()))
    }

    /// Marks the allocation `buffer` as shared within each team.
    pub fn mark_shared(self, buffer: Value<'c>) -> Value<'c> {
        if self.size > 1 {
            buffer.definition().inspect(|op| address_spaces::set_team(*op, self.size, true));
        }
        buffer
    }
}
