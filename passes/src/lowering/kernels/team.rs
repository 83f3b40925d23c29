//! Invocations that run the same code with the same values: a gang, a worker, or one alone.

use melior::ir::Type;
use melior::ir::r#type::MemRefType;
use pragmata_dialects::ir::Value;
use pragmata_dialects::oacc::Role;

use super::memory;
use crate::directives::oacc::variable::Variable;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::share::Share;

/// The teams of one size divide their workgroup, and each is a stretch of consecutive invocations.
#[derive(Clone, Copy)]
pub struct Team<'c> {
    pub size: i64,
    pub workgroup_size: i64,
    /// The number of this invocation in its workgroup.
    pub thread: Value<'c>,
    /// Where this is false the team has no iteration. It touches nothing, but meets every barrier.
    pub is_active: Option<Value<'c>>,
}

impl<'c> Team<'c> {
    /// The teams of `size` within this one.
    pub fn split(self, size: i64) -> Self {
        Self { size: size.min(self.size), ..self }
    }

    /// The same team, active only if `condition` holds too.
    pub fn provided(self, place: Builder<'c>, condition: Option<Value<'c>>) -> Self {
        Self { is_active: place.all(self.is_active.into_iter().chain(condition)), ..self }
    }

    /// Which team of its size it is in the workgroup.
    pub fn number(self, place: Builder<'c>) -> Value<'c> {
        place.divide(self.thread, place.index(self.size))
    }

    /// The place of the smaller team `part` among those that make up this one.
    pub fn share(self, place: Builder<'c>, part: Self) -> Share<'c> {
        let count = place.index(self.size / part.size);
        let position = match self.size == self.workgroup_size {
            true => part.number(place),
            false => place.remainder(part.number(place), count),
        };
        Share { position, count, chunk: None }
    }

    /// Builds `body` for the first invocation of an active team.
    pub fn lead(self, place: Builder<'c>, body: impl FnOnce(Builder<'c>)) {
        let is_first = (self.size > 1).then(|| self.share(place, self.split(1)).is_first(place));
        place.when(self.provided(place, is_first).is_active, body);
    }

    /// Builds `body`, which goes through the elements of `variable`, so that each is visited once.
    pub fn work_on(
        self,
        place: Builder<'c>,
        mut variable: Variable<'c>,
        body: impl FnOnce(Builder<'c>, Variable<'c>),
    ) {
        if self.size == 1
            || variable.shape.is_scalar()
            || matches!(variable.role, Role::Recipe { .. })
        {
            return self.lead(place, |place| body(place, variable));
        }
        variable.shape.part = Some(self.share(place, self.split(1)));
        place.when(self.is_active, |place| body(place, variable));
    }

    /// Memory for values of type `element`, of which each team has its own.
    pub fn allocate(self, place: Builder<'c>, element: Type<'c>, shape: &[i64]) -> Value<'c> {
        let ty = MemRefType::new(element, shape, None, None);
        self.own(place.op("memref.alloca").segments(&[&[], &[]]).value(ty.into()))
    }

    /// Makes the allocation `buffer` one of which each team has its own.
    pub fn own(self, buffer: Value<'c>) -> Value<'c> {
        if self.size > 1 {
            buffer.definition().inspect(|op| memory::assign(*op, self.size, true));
        }
        buffer
    }
}
