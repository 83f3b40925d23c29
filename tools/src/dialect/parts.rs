//! What the builders share.

use melior::Context;
use melior::ir::operation::OperationBuilder;
use melior::ir::{Attribute, Identifier, Location, Operation, Region, Type, Value};
use pragmata_dialects::clause::{self, CLAUSES, Clause};
use pragmata_dialects::ir::Opcode;

/// What an operation is made of, apart from its opcode and location.
#[derive(Default)]
pub struct Parts<'c, 'a> {
    operands: Vec<Value<'c, 'a>>,
    results: Vec<Type<'c>>,
    pub attributes: Vec<(&'static str, Attribute<'c>)>,
    regions: Vec<Region<'c>>,
}

impl<'c, 'a> Parts<'c, 'a> {
    pub fn of(operands: &[Value<'c, 'a>]) -> Self {
        Self { operands: operands.to_vec(), ..Self::default() }
    }

    pub fn giving(self, results: &[Type<'c>]) -> Self {
        Self { results: results.to_vec(), ..self }
    }

    pub fn with(mut self, name: &'static str, attribute: Attribute<'c>) -> Self {
        self.attributes.push((name, attribute));
        self
    }

    pub fn around(self, regions: impl Into<Vec<Region<'c>>>) -> Self {
        Self { regions: regions.into(), ..self }
    }

    pub fn clauses(
        mut self,
        context: &'c Context,
        clauses: impl IntoIterator<Item = Clause<'c>>,
    ) -> Self {
        let (list, values) = clause::encode(context, &Vec::from_iter(clauses));
        self.operands.extend(values.into_iter().map(|value| value.to_melior()));
        self.with(CLAUSES, list)
    }

    pub fn build(
        self,
        context: &'c Context,
        opcode: Opcode,
        location: Location<'c>,
    ) -> Operation<'c> {
        let named = |(name, attribute)| (Identifier::new(context, name), attribute);
        (OperationBuilder::new(&opcode.to_string(), location).add_operands(&self.operands))
            .add_results(&self.results)
            .add_attributes(&Vec::from_iter(self.attributes.into_iter().map(named)))
            .add_regions_vec(self.regions)
            .build()
            .expect("no type is left to be inferred")
    }
}
