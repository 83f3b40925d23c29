//! Memory, branches and calls.

use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use pragmata_dialects::prelude::*;

use super::draft::Draft;
use super::insertion::Builder;

impl<'c> Builder<'c> {
    pub fn load(self, memref: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
        let element = memref.ty().element_or_self();
        self.op(memref::LoadOp::with(memref, indices)).value(element)
    }

    pub fn store(self, value: Value<'c>, memref: Value<'c>, indices: &[Value<'c>]) {
        self.op(memref::StoreOp::with(value, memref, indices)).build();
    }

    /// A `bufferization.to_tensor` of `memref`, of which there must be no other.
    pub fn to_tensor(self, memref: Value<'c>) -> Draft<'static, 'c> {
        let draft = self.op(bufferization::ToTensorOp::with(memref));
        draft.attribute("restrict", Attribute::unit(self.context()))
    }

    /// A `memref.prefetch` of data at `address`: a memref and its subscripts.
    pub fn prefetch(
        self,
        address: &[Value<'c>],
        for_writing: bool,
        locality: i64,
    ) -> Draft<'static, 'c> {
        let context = self.context();
        self.op(memref::PrefetchOp::with(address[0], &address[1..]))
            .attribute("isWrite", context.boolean(for_writing))
            .attribute("isDataCache", context.boolean(true))
            .attribute("localityHint", context.integer_of(context.int_type(32), locality))
    }

    /// Brings the line at `address`, a memref and its subscripts, into the first cache for writing.
    pub fn prefetch_for_store(self, address: &[Value<'c>]) {
        const CLOSEST: i64 = 3;
        self.prefetch(address, true, CLOSEST).build();
    }

    /// An `scf.if` with two empty blocks, and their ends.
    pub fn branch(self, condition: Value<'c>, results: &[Type<'c>]) -> (Op<'c>, [Self; 2]) {
        let op = self.op(scf::IfOp::with(condition)).results(results).regions(2).build();
        (op, [0, 1].map(|index| self.enter(op.region(index), &[]).0))
    }

    /// The results of `body` where `condition` holds or is absent, and else `otherwise`.
    pub fn guarded(
        self,
        condition: Option<Value<'c>>,
        otherwise: &[Value<'c>],
        body: impl FnOnce(Self) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let Some(condition) = condition else { return body(self) };
        let (op, [yes, no]) = self.branch(condition, &types_of(otherwise));
        yes.scf_yield(&body(yes));
        no.scf_yield(otherwise);
        op.results()
    }

    /// Builds `body` where it runs if `condition` holds or is absent.
    pub fn when(self, condition: Option<Value<'c>>, body: impl FnOnce(Self)) {
        self.guarded(condition, &[], |b| {
            body(b);
            Vec::new()
        });
    }

    /// A do-while loop, whose `step` returns whether to go on, and the next values.
    pub fn do_while(
        self,
        first: &[Value<'c>],
        step: impl FnOnce(Self, &[Value<'c>]) -> (Value<'c>, Vec<Value<'c>>),
    ) -> Vec<Value<'c>> {
        let types = types_of(first);
        let op = self.op(scf::WhileOp::with(first)).results(&types).regions(2).build();
        let (inside, values) = self.enter(op.region(0), &types);
        let (again, next) = step(inside, &values);
        inside.op(scf::ConditionOp::with(again, &next)).build();
        let (back, values) = self.enter(op.region(1), &types);
        back.scf_yield(&values);
        op.results()
    }

    /// Inlines `region` here, with `arguments` for its own, and returns the operands of its `exit`
    /// terminator. Several blocks go into an `scf.execute_region`.
    pub fn splice<'a>(
        self,
        region: Region<'c>,
        arguments: &[Value<'c>],
        exit: impl Into<Opcode<'a>> + Copy,
    ) -> Vec<Value<'c>> {
        let blocks = region.blocks();
        blocks[0].replace_arguments(arguments);
        let exits =
            Vec::from_iter(blocks.iter().map(|each| each.terminator()).filter(|op| op.is(exit)));
        if let ([block], [end]) = (&blocks[..], &exits[..]) {
            block.statements().into_iter().for_each(|op| self.move_here(op));
            return end.operands();
        }
        let types = exits.first().map(|end| types_of(&end.operands())).unwrap_or_default();
        for end in exits {
            Self::before(end).scf_yield(&end.operands());
            end.erase();
        }
        let wrapper = self.op(scf::ExecuteRegionOp).results(&types).regions(1).build();
        wrapper.region(0).take_blocks(region);
        wrapper.results()
    }

    pub fn scf_yield(self, values: &[Value<'c>]) {
        self.op(scf::YieldOp::with(values)).build();
    }

    /// Some value of type `ty`, where any will do.
    pub fn any_value(self, ty: Type<'c>) -> Value<'c> {
        let number = ty.element_or_self();
        let is_number = number.is_float() || number.integer_width().is_some();
        if is_number { self.zero(ty) } else { self.poison(ty) }
    }

    pub fn poison(self, ty: Type<'c>) -> Value<'c> {
        self.op(ub::PoisonOp).value(ty)
    }

    /// A private function with no body yet.
    pub fn function(self, name: &str, ty: FunctionType<'c>) -> Op<'c> {
        (self.op(func::FuncOp).regions(1))
            .attribute("sym_name", self.context().string(name))
            .attribute("sym_visibility", self.context().string("private"))
            .attribute("function_type", TypeAttribute::new(ty.into()).into())
            .build()
    }

    pub fn call(self, callee: &str, arguments: &[Value<'c>], results: &[Type<'c>]) -> Op<'c> {
        let draft = self.op(func::CallOp::with(arguments)).results(results);
        draft.attribute("callee", self.context().symbol(callee)).build()
    }
}
