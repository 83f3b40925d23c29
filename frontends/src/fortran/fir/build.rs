//! Making operations of FIR.

use melior::dialect::llvm::r#type::pointer;
use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, Type};
use pragmata_dialects::ir::{ContextExt, Value, types_of};
use pragmata_passes::rewrite::builder::Builder;

use super::operations::{is_descriptor, set_segment};
use super::variables::{Extent, declared_extents, is_declared};
use crate::fortran::form::Form;

/// The lower bound, the extent, and the stride in bytes of one dimension.
pub type Dimension<'c> = [Value<'c>; 3];

/// The operations of FIR that we build.
pub trait FirBuilder<'c>: Sized {
    fn fir_type(self, text: &str) -> Type<'c>;
    fn convert(self, value: Value<'c>, ty: Type<'c>) -> Value<'c>;
    fn to_wide(self, integer: Value<'c>) -> Value<'c>;
    /// The address of a reference's data, or of a descriptor's, as LLVM's pointer.
    fn to_pointer(self, variable: Value<'c>) -> Value<'c>;
    fn local(self, ty: &str) -> Value<'c>;
    /// What `reference` holds, which is a descriptor if it has one.
    fn read(self, reference: Value<'c>) -> Value<'c>;
    fn dimensions(self, descriptor: Value<'c>, rank: usize) -> Vec<Dimension<'c>>;
    /// A descriptor of type `ty` for contiguous `data`, with a lower bound and an extent on each axis.
    fn describe(self, data: Value<'c>, axes: &[[Value<'c>; 2]], ty: &str) -> Value<'c>;
    /// A descriptor of `data`, which has the shape and the length that `variable` is declared with.
    fn describe_as(self, variable: Value<'c>, data: Value<'c>) -> Option<Value<'c>>;
    /// A descriptor of `variable`. That of an array of assumed size has no last extent.
    fn descriptor_of(self, variable: Value<'c>) -> Option<Value<'c>>;
    /// The same, which is taken for no view of `variable` and so outlasts the making of a copy.
    fn alias_of(self, variable: Value<'c>) -> Option<Value<'c>>;
    fn write(self, value: Value<'c>, reference: Value<'c>);
    /// Whether a descriptor is allocated or associated.
    fn has_data(self, descriptor: Value<'c>) -> Value<'c>;
    /// Whether `variable` is present, if it is optional.
    fn presence(self, variable: Value<'c>) -> Option<Value<'c>>;
    /// Builds `body` where it runs if `condition` holds or is absent.
    fn fir_if(self, condition: Option<Value<'c>>, body: impl FnOnce(Self));
    /// Calls a function with no result that flang's or OpenMP's runtime defines.
    fn call_runtime(self, name: &str, arguments: &[Value<'c>]);
}

impl<'c> FirBuilder<'c> for Builder<'c> {
    fn fir_type(self, text: &str) -> Type<'c> {
        Type::parse(self.context(), text).expect("a type that flang wrote, or one around it")
    }

    fn convert(self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty { value } else { self.op("fir.convert").operands(&[value]).value(ty) }
    }

    fn to_wide(self, integer: Value<'c>) -> Value<'c> {
        self.convert(integer, self.context().int_type(64))
    }

    fn to_pointer(self, variable: Value<'c>) -> Value<'c> {
        let data = Form::of(variable).filter(|_| is_descriptor(variable)).map(|form| {
            let ty = self.fir_type(&format!("!fir.ref<{}>", form.data));
            self.op("fir.box_addr").operands(&[variable]).value(ty)
        });
        self.convert(data.unwrap_or(variable), pointer(self.context(), 0))
    }

    fn local(self, ty: &str) -> Value<'c> {
        (self.op("fir.alloca").segments(&[&[], &[]]))
            .attribute("in_type", TypeAttribute::new(self.fir_type(ty)).into())
            .value(self.fir_type(&format!("!fir.ref<{ty}>")))
    }

    fn read(self, reference: Value<'c>) -> Value<'c> {
        let form = Form::of(reference).expect("a reference");
        let ty = self.fir_type(&form.descriptor.unwrap_or(form.data));
        self.op("fir.load").operands(&[reference]).value(ty)
    }

    fn dimensions(self, descriptor: Value<'c>, rank: usize) -> Vec<Dimension<'c>> {
        let dimension = |axis| {
            let draft = self.op("fir.box_dims").operands(&[descriptor, self.index(axis as i64)]);
            let op = draft.results(&[self.context().index_type(); 3]).build();
            [0, 1, 2].map(|index| op.result(index))
        };
        (0..rank).map(dimension).collect()
    }

    fn describe(self, data: Value<'c>, axes: &[[Value<'c>; 2]], ty: &str) -> Value<'c> {
        let shape = (!axes.is_empty()).then(|| {
            let ty = self.fir_type(&format!("!fir.shapeshift<{}>", axes.len()));
            self.op("fir.shape_shift").operands(axes.as_flattened()).value(ty)
        });
        let draft = self.op("fir.embox").segments(&[&[data], shape.as_slice(), &[], &[], &[]]);
        draft.value(self.fir_type(ty))
    }

    fn describe_as(self, variable: Value<'c>, data: Value<'c>) -> Option<Value<'c>> {
        let form = Form::of(data)?;
        if form.descriptor.is_some() {
            return Some(if is_descriptor(data) { data } else { self.read(data) });
        }
        let axis =
            |extent: Extent<'c>| [self.index(1), extent.map_or_else(|v| v, |n| self.index(n))];
        let axes = Vec::from_iter(declared_extents(variable, &form)?.into_iter().map(axis));
        let descriptor = self.describe(data, &axes, &format!("!fir.box<{}>", form.data));
        if let Some(declaration) =
            variable.defined_by("fir.declare").filter(|_| form.has_dynamic_length())
        {
            set_segment(descriptor.definition()?, 3, &declaration.segment(2));
        }
        Some(descriptor)
    }

    fn descriptor_of(self, variable: Value<'c>) -> Option<Value<'c>> {
        self.describe_as(variable, variable)
    }

    fn alias_of(self, variable: Value<'c>) -> Option<Value<'c>> {
        let descriptor = self.descriptor_of(variable)?;
        let storage = self.local(&descriptor.ty().to_string());
        self.write(descriptor, storage);
        Some(self.read(storage))
    }

    fn write(self, value: Value<'c>, reference: Value<'c>) {
        self.op("fir.store").operands(&[value, reference]).build();
    }

    fn has_data(self, descriptor: Value<'c>) -> Value<'c> {
        self.nonzero(self.convert(self.to_pointer(descriptor), self.context().index_type()))
    }

    fn presence(self, variable: Value<'c>) -> Option<Value<'c>> {
        let draft = is_declared(variable, &["optional"]).then(|| self.op("fir.is_present"))?;
        Some(draft.operands(&[variable]).value(self.context().int_type(1)))
    }

    fn fir_if(self, condition: Option<Value<'c>>, body: impl FnOnce(Self)) {
        body(condition.map_or(self, |condition| {
            let branch = self.op("fir.if").operands(&[condition]).regions(2).build();
            Builder::before(self.enter(branch.region(0), &[]).0.op("fir.result").build())
        }));
    }

    fn call_runtime(self, name: &str, arguments: &[Value<'c>]) {
        let (context, function) = (self.context(), self.function_entry().block().owner());
        if function.lookup(name).is_none() {
            let ty = FunctionType::new(context, &types_of(arguments), &[]);
            let declared = Builder::before(function).function(name, ty);
            declared.set_attribute("fir.runtime", Attribute::unit(context));
        }
        self.op("fir.call").operands(arguments).attribute("callee", context.symbol(name)).build();
    }
}
