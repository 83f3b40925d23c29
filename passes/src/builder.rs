//! The one way in which passes make operations.

use melior::Context;
use melior::ir::attribute::{DenseI32ArrayAttribute, FloatAttribute, TypeAttribute};
use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, Location, Type, TypeLike};
use pragmata_dialects::clause::{self, CLAUSES, Clause};
use pragmata_dialects::ir::{
    Block, ContextExt, Op, OpState, Region, TypeExt, UpstreamExt, Value, types_of,
};

use crate::analysis::calls::{function_around, is_function};

/// A place for new operations, and the location that they get.
#[derive(Clone, Copy)]
pub struct Builder<'c> {
    block: Block<'c>,
    before: Option<Op<'c>>,
    pub location: Location<'c>,
}

/// An operation that is being described.
#[must_use]
pub struct Draft<'a, 'c> {
    builder: Builder<'c>,
    state: OpState<'a, 'c>,
}

/// The predicates of `arith.cmpi`, in its own numbering.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compare {
    Equal = 0,
    NotEqual = 1,
    Less = 2,
    LessOrEqual = 3,
    UnsignedLess = 6,
}

impl Compare {
    pub const NAMES: [&str; 10] =
        ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
}

/// `element`, or a vector of those if `like` is one.
pub fn shaped_like<'c>(like: Type<'c>, element: Type<'c>) -> Type<'c> {
    match like.shape().filter(|_| like.is_vector()) {
        Some(shape) => Type::vector(
            &Vec::from_iter(shape.into_iter().flatten().map(|size| size as u64)),
            element,
        ),
        None => element,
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
        self.operands(&groups.concat()).attribute("operandSegmentSizes", sizes.into())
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

    /// An attribute that has no constructor in MLIR's C API, such as the case of an enumeration.
    pub fn spelt(self, name: &'a str, text: &str) -> Self {
        let value =
            Attribute::parse(self.builder.context(), text).expect("a well-formed attribute");
        self.attribute(name, value)
    }

    /// All the attributes of `source`.
    pub fn like(mut self, source: Op<'c>) -> Self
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

/// Places.
impl<'c> Builder<'c> {
    pub fn before(op: Op<'c>) -> Self {
        Self { block: op.block(), before: Some(op), location: op.location() }
    }

    pub fn after(op: Op<'c>) -> Self {
        Self { before: op.next(), ..Self::before(op) }
    }

    pub fn at_start(block: Block<'c>, location: Location<'c>) -> Self {
        Self { block, before: block.first(), location }
    }

    pub fn at_end(block: Block<'c>, location: Location<'c>) -> Self {
        Self { block, before: None, location }
    }

    pub fn block(self) -> Block<'c> {
        self.block
    }

    /// The start of the function that this place is in.
    pub fn function_entry(self) -> Self {
        let owner = self.block.owner();
        let function = if is_function(owner) { Some(owner) } else { function_around(owner) };
        function.map_or(self, |function| Self::at_start(function.body(), self.location))
    }

    /// The same place with another location.
    pub fn located(self, location: Location<'c>) -> Self {
        Self { location, ..self }
    }

    /// Adds a block to `region`, and returns its end and its arguments.
    pub fn enter(self, region: Region<'c>, arguments: &[Type<'c>]) -> (Self, Vec<Value<'c>>) {
        let block = region.add_block(arguments, self.location);
        (Self { block, before: None, ..self }, block.arguments())
    }

    pub fn context(self) -> &'c Context {
        self.block.context()
    }

    pub fn op(self, name: &str) -> Draft<'_, 'c> {
        let (operands, results, attributes, regions, successors) = Default::default();
        let state = OpState {
            name,
            location: self.location,
            operands,
            results,
            attributes,
            regions,
            successors,
        };
        Draft { builder: self, state }
    }

    /// Makes a deep copy of `op` here.
    pub fn copy(self, op: Op<'c>) -> Op<'c> {
        op.copy_to(self.block, self.before)
    }

    /// Moves `op` here.
    pub fn take(self, op: Op<'c>) {
        match self.before {
            Some(next) => op.move_before(next),
            None => op.move_to_end(self.block),
        }
    }

    /// Moves the code of `region` here, with `arguments` for its own, and returns what it hands
    /// to the terminators called `exit`. Several blocks go into an `scf.execute_region`.
    pub fn splice(self, region: Region<'c>, arguments: &[Value<'c>], exit: &str) -> Vec<Value<'c>> {
        let blocks = region.blocks();
        blocks[0].replace_arguments(arguments);
        let exits = Vec::from_iter(blocks.iter().map(|b| b.terminator()).filter(|op| op.is(exit)));
        if let ([block], [end]) = (&blocks[..], &exits[..]) {
            block.statements().into_iter().for_each(|op| self.take(op));
            return end.operands();
        }
        let types = exits.first().map(|end| types_of(&end.operands())).unwrap_or_default();
        for end in exits {
            Self::before(end).op("scf.yield").operands(&end.operands()).build();
            end.erase();
        }
        let wrapper = self.op("scf.execute_region").results(&types).regions(1).build();
        wrapper.region(0).take_blocks(region);
        wrapper.results()
    }
}

/// Arithmetic. Adding 0 and multiplying by 1 make no operation, which keeps plain loops plain, and
/// sizes that are constants stay constants.
impl<'c> Builder<'c> {
    pub fn constant(self, ty: Type<'c>, value: Attribute<'c>) -> Value<'c> {
        self.op("arith.constant").attribute("value", value).value(ty)
    }

    pub fn integer(self, ty: Type<'c>, value: i64) -> Value<'c> {
        let number = ty.element_or_self();
        self.splat(self.constant(number, self.context().integer_of(number, value)), ty)
    }

    pub fn float(self, ty: Type<'c>, value: f64) -> Value<'c> {
        let number = ty.element_or_self();
        self.splat(
            self.constant(number, FloatAttribute::new(self.context(), number, value).into()),
            ty,
        )
    }

    /// `value` in every lane of `ty`, if that is a vector.
    pub fn splat(self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty {
            value
        } else {
            self.op("vector.broadcast").operands(&[value]).value(ty)
        }
    }

    pub fn zero(self, ty: Type<'c>) -> Value<'c> {
        if ty.element_or_self().is_float() { self.float(ty, 0.0) } else { self.integer(ty, 0) }
    }

    /// An `i64`, which is what an index is in a kernel.
    pub fn wide(self, value: i64) -> Value<'c> {
        self.integer(self.context().int_type(64), value)
    }

    /// The bits of an integer or a float, as another of the same width.
    pub fn bitcast(self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty { value } else { self.op("arith.bitcast").operands(&[value]).value(ty) }
    }

    pub fn index(self, value: i64) -> Value<'c> {
        self.integer(self.context().index_type(), value)
    }

    /// An operation whose operands and result have one type.
    pub fn binary(self, name: &str, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.op(name).operands(&[left, right]).value(left.ty())
    }

    pub fn add(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (Some(0), _) => right,
            (_, Some(0)) => left,
            (Some(a), Some(b)) if let Some(sum) = a.checked_add(b) => self.integer(left.ty(), sum),
            _ => self.binary("arith.addi", left, right),
        }
    }

    pub fn subtract(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (_, Some(0)) => left,
            (Some(a), Some(b)) if let Some(rest) = a.checked_sub(b) => {
                self.integer(left.ty(), rest)
            }
            _ => self.binary("arith.subi", left, right),
        }
    }

    pub fn multiply(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (Some(1), _) => right,
            (_, Some(1)) => left,
            (Some(a), Some(b)) if let Some(product) = a.checked_mul(b) => {
                self.integer(left.ty(), product)
            }
            _ => self.binary("arith.muli", left, right),
        }
    }

    /// The product of some indices.
    pub fn product(self, factors: &[Value<'c>]) -> Value<'c> {
        factors.iter().fold(self.index(1), |product, factor| self.multiply(product, *factor))
    }

    /// Unsigned, as are [`Self::remainder`], [`Self::divide_up`] and [`Self::least`].
    pub fn divide(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        if right.constant() == Some(1) { left } else { self.binary("arith.divui", left, right) }
    }

    pub fn remainder(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.binary("arith.remui", left, right)
    }

    pub fn divide_up(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (_, Some(1)) => left,
            (Some(a @ 0..), Some(b @ 1..)) => {
                self.integer(left.ty(), (a as u64).div_ceil(b as u64) as i64)
            }
            _ => self.binary("arith.ceildivui", left, right),
        }
    }

    pub fn divide_up_signed(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (_, Some(1)) | (Some(0..), Some(1..)) => self.divide_up(left, right),
            _ => self.binary("arith.ceildivsi", left, right),
        }
    }

    pub fn least(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.binary("arith.minui", left, right)
    }

    /// `value`, or 1 if it is less than that as a signed number.
    pub fn at_least_one(self, value: Value<'c>) -> Value<'c> {
        match value.constant() {
            Some(1..) => value,
            _ => self.binary("arith.maxsi", value, self.integer(value.ty(), 1)),
        }
    }

    pub fn compare(self, left: Value<'c>, how: Compare, right: Value<'c>) -> Value<'c> {
        let predicate = self.context().integer(how as i64);
        let draft =
            self.op("arith.cmpi").operands(&[left, right]).attribute("predicate", predicate);
        draft.value(shaped_like(left.ty(), self.context().int_type(1)))
    }

    /// Whether all of `conditions` hold, unless there are none.
    pub fn all(self, conditions: impl IntoIterator<Item = Value<'c>>) -> Option<Value<'c>> {
        conditions.into_iter().reduce(|one, other| self.binary("arith.andi", one, other))
    }

    pub fn not(self, condition: Value<'c>) -> Value<'c> {
        self.binary("arith.xori", condition, self.integer(condition.ty(), 1))
    }

    /// Whether an integer of any width is not zero.
    pub fn truth(self, flag: Value<'c>) -> Value<'c> {
        self.compare(flag, Compare::NotEqual, self.integer(flag.ty(), 0))
    }

    pub fn select(self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        self.op("arith.select").operands(&[condition, yes, no]).value(yes.ty())
    }

    /// Converts between integer and index types, extending by sign or by zeros.
    pub fn resize(self, value: Value<'c>, ty: Type<'c>, signed: bool) -> Value<'c> {
        let from = value.ty();
        let name = match (from.is_index() || ty.is_index(), signed) {
            _ if from == ty => return value,
            (true, true) => "arith.index_cast",
            (true, false) => "arith.index_castui",
            _ if ty.integer_width() < from.integer_width() => "arith.trunci",
            (false, true) => "arith.extsi",
            (false, false) => "arith.extui",
        };
        self.op(name).operands(&[value]).value(ty)
    }
}

/// Memory, calls and loops.
impl<'c> Builder<'c> {
    pub fn load(self, memref: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
        let element = memref.ty().element_or_self();
        self.op("memref.load").operands(&[memref]).operands(indices).value(element)
    }

    pub fn store(self, value: Value<'c>, memref: Value<'c>, indices: &[Value<'c>]) {
        self.op("memref.store").operands(&[value, memref]).operands(indices).build();
    }

    /// An `scf.if` with two empty blocks, and their ends.
    pub fn branch(self, condition: Value<'c>, results: &[Type<'c>]) -> (Op<'c>, [Self; 2]) {
        let op = self.op("scf.if").operands(&[condition]).results(results).regions(2).build();
        (op, [0, 1].map(|index| self.enter(op.region(index), &[]).0))
    }

    /// What `body` makes if `condition` holds or is absent, and else `otherwise`.
    pub fn provided(
        self,
        condition: Option<Value<'c>>,
        otherwise: &[Value<'c>],
        body: impl FnOnce(Self) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let Some(condition) = condition else { return body(self) };
        let (op, [yes, no]) = self.branch(condition, &types_of(otherwise));
        yes.finish(&body(yes));
        no.finish(otherwise);
        op.results()
    }

    /// Builds `body` where it runs if `condition` holds or is absent.
    pub fn when(self, condition: Option<Value<'c>>, body: impl FnOnce(Self)) {
        self.provided(condition, &[], |place| {
            body(place);
            Vec::new()
        });
    }

    /// An `scf.while` whose `step` makes the next values and says whether to go round again.
    pub fn repeat(
        self,
        first: &[Value<'c>],
        step: impl FnOnce(Self, &[Value<'c>]) -> (Value<'c>, Vec<Value<'c>>),
    ) -> Vec<Value<'c>> {
        let types = types_of(first);
        let op = self.op("scf.while").operands(first).results(&types).regions(2).build();
        let (inside, values) = self.enter(op.region(0), &types);
        let (again, next) = step(inside, &values);
        inside.op("scf.condition").operands(&[again]).operands(&next).build();
        let (back, values) = self.enter(op.region(1), &types);
        back.finish(&values);
        op.results()
    }

    /// Ends a block of `scf`.
    pub fn finish(self, values: &[Value<'c>]) {
        self.op("scf.yield").operands(values).build();
    }

    /// Some value of type `ty`, where any will do.
    pub fn unknown(self, ty: Type<'c>) -> Value<'c> {
        let number = ty.element_or_self();
        if number.is_float() || number.integer_width().is_some() {
            self.zero(ty)
        } else {
            self.poison(ty)
        }
    }

    /// A value of which nothing is known.
    pub fn poison(self, ty: Type<'c>) -> Value<'c> {
        self.op("ub.poison").value(ty)
    }

    /// A private function with no body yet.
    pub fn function(self, name: &str, ty: FunctionType<'c>) -> Op<'c> {
        (self.op("func.func").regions(1))
            .attribute("sym_name", self.context().string(name))
            .attribute("sym_visibility", self.context().string("private"))
            .attribute("function_type", TypeAttribute::new(ty.into()).into())
            .build()
    }

    pub fn call(self, callee: &str, arguments: &[Value<'c>], results: &[Type<'c>]) -> Op<'c> {
        let callee = self.context().symbol(callee);
        self.op("func.call")
            .attribute("callee", callee)
            .operands(arguments)
            .results(results)
            .build()
    }
}

/// Builds a nest of `scf.for` from the outside in. Every loop hands the carried values on.
pub struct LoopStack<'c> {
    /// The end of the innermost body.
    pub inside: Builder<'c>,
    /// The carried values as that body receives them.
    pub carried: Vec<Value<'c>>,
    outermost: Option<Op<'c>>,
}

impl<'c> LoopStack<'c> {
    pub fn new(place: Builder<'c>, first_values: &[Value<'c>]) -> Self {
        Self { inside: place, carried: first_values.to_vec(), outermost: None }
    }

    /// Opens a loop within the innermost one, and returns its counter.
    pub fn open(&mut self, from: Value<'c>, to: Value<'c>, step: Value<'c>) -> Value<'c> {
        let types = types_of(&self.carried);
        let draft = self.inside.op("scf.for").operands(&[from, to, step]).operands(&self.carried);
        let op = draft.results(&types).regions(1).build();
        self.hand_on(op);
        let arguments;
        (self.inside, arguments) =
            self.inside.enter(op.region(0), &[&[from.ty()], &types[..]].concat());
        self.carried = arguments[1..].to_vec();
        arguments[0]
    }

    /// Goes on only where `condition` holds or is absent.
    pub fn guard(&mut self, condition: Option<Value<'c>>) {
        let Some(condition) = condition else { return };
        let (op, [yes, no]) = self.inside.branch(condition, &types_of(&self.carried));
        no.finish(&self.carried);
        self.hand_on(op);
        self.inside = yes;
    }

    fn hand_on(&mut self, inner: Op<'c>) {
        match self.outermost {
            Some(_) => self.inside.finish(&inner.results()),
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
        self.inside.op("scf.yield").operands(values).build();
        outermost.results()
    }
}
