//! An operation under construction, like MLIR's `OperationState`.

use melior::ir::attribute::DenseI32ArrayAttribute;
use pragmata_dialects::clause::{self, CLAUSES, Clause};
use pragmata_dialects::ir::OpState;
use pragmata_dialects::ops::view::{OpSpec, SEGMENT_SIZES};
use pragmata_dialects::prelude::*;

use super::insertion::Builder;

#[must_use]
pub struct Draft<'a, 'c> {
    builder: Builder<'c>,
    state: OpState<'a, 'c>,
}

impl<'c> Builder<'c> {
    /// Starts an operation from its opcode, or from what the `with` of a view returns.
    pub fn op<'a>(self, spec: impl Into<OpSpec<'a, 'c>>) -> Draft<'a, 'c> {
        let OpSpec { opcode, operands, segments } = spec.into();
        let (results, mut attributes, regions, successors) = <(_, Vec<_>, _, _)>::default();
        attributes.extend(segments.map(|sizes| {
            (SEGMENT_SIZES, DenseI32ArrayAttribute::new(self.context(), &sizes).into())
        }));
        let location = self.location;
        let state =
            OpState { opcode, location, operands, results, attributes, regions, successors };
        Draft { builder: self, state }
    }
}

impl<'a, 'c> Draft<'a, 'c> {
    pub fn operands(mut self, values: &[Value<'c>]) -> Self {
        self.state.operands.extend(values);
        self
    }

    /// Operands in groups, for an operation with `operandSegmentSizes`.
    pub fn segments(self, groups: &[&[Value<'c>]]) -> Self {
        let sizes = Vec::from_iter(groups.iter().map(|group| group.len() as i32));
        let sizes = DenseI32ArrayAttribute::new(self.builder.context(), &sizes);
        self.operands(&groups.concat()).attribute(SEGMENT_SIZES, sizes.into())
    }

    /// A clause list, and the operands that it names.
    pub fn clauses(self, clauses: &[Clause<'c>]) -> Self {
        let (list, values) = clause::encode(self.builder.context(), clauses);
        self.operands(&values).attribute(CLAUSES, list)
    }

    pub fn results(mut self, types: &[Type<'c>]) -> Self {
        self.state.results.extend(types);
        self
    }

    pub fn attribute(mut self, name: &'a str, value: Attribute<'c>) -> Self {
        self.state.attributes.push((name, value));
        self
    }

    /// Those of the attributes `names` that `source` has.
    pub fn attributes_from(mut self, source: Op<'c>, names: &[&'a str]) -> Self {
        let found = names.iter().filter_map(|name| Some((*name, source.attribute(name)?)));
        self.state.attributes.extend(found);
        self
    }

    /// An attribute from its text, where MLIR's C API has no constructor, as for an enumeration.
    pub fn parsed(self, name: &'a str, text: &str) -> Self {
        let value = Attribute::parse(self.builder.context(), text);
        self.attribute(name, value.expect("a well-formed attribute"))
    }

    pub fn attributes_of(mut self, source: Op<'c>) -> Self
    where
        'c: 'a,
    {
        self.state.attributes.extend(source.attributes());
        self
    }

    pub fn successors(mut self, blocks: &[Block<'c>]) -> Self {
        self.state.successors.extend(blocks);
        self
    }

    /// Empty regions.
    pub fn regions(mut self, count: usize) -> Self {
        self.state.regions = count;
        self
    }

    pub fn build(self) -> Op<'c> {
        Op::create(self.state, self.builder.block, self.builder.before)
    }

    /// Builds it with one result, and returns that.
    pub fn value(self, ty: Type<'c>) -> Value<'c> {
        self.results(&[ty]).build().result(0)
    }
}
