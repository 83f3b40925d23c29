//! What we need to know of flang's operations.

use melior::dialect::llvm::r#type::pointer;
use melior::ir::attribute::{DenseI32ArrayAttribute, TypeAttribute};
use melior::ir::{Type, TypeLike};
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, Value};

use super::form::{Form, peel};
use crate::analysis::flow::captures;
use crate::builder::Builder;

pub fn is_descriptor(value: Value<'_>) -> bool {
    let text = value.ty().to_string();
    peel(&text, "box").or(peel(&text, "class")).is_some()
}

/// Whether the `fir.declare` that made `variable` gives it one of `attributes`, such as `target`.
pub fn is_declared(variable: Value<'_>, attributes: &[&str]) -> bool {
    let list = variable.defined_by("fir.declare").and_then(|op| op.attribute("fortran_attrs"));
    let list = list.map(|list| list.to_string()).unwrap_or_default();
    list.split(['<', '>', ',', ' ']).any(|word| attributes.contains(&word))
}

/// The name of `variable` in the program, for messages.
pub fn name_of(variable: Value<'_>) -> &str {
    let unique = variable.definition().and_then(|op| op.attribute("uniq_name")?.as_str());
    // Flang's own parts of a unique name are in capitals.
    unique.and_then(|name| name.rsplit(char::is_uppercase).next()).unwrap_or("a variable")
}

/// The value of which `value` is another view, or a part. No memory is read on the way.
pub fn source_of(value: Value<'_>) -> Option<Value<'_>> {
    let is_view = |op: &Op| match op.name() {
        "fir.embox" | "fir.rebox" | "fir.box_addr" | "fir.array_coor" | "fir.coordinate_of" => true,
        "fir.emboxchar" | "fir.unboxchar" => value.position() == 0,
        "fir.convert" => [value, op.operand(0)].into_iter().all(is_address),
        _ => false,
    };
    Some(value.definition().filter(is_view)?.operand(0))
}

/// The `fir.global` that `variable` is, or is a part of.
pub fn global_behind(variable: Value<'_>) -> Option<Op<'_>> {
    let storage = variable.defined_by("fir.declare").map_or(variable, |op| op.operand(0));
    let address = std::iter::successors(Some(storage), |view| source_of(*view))
        .last()?
        .defined_by("fir.address_of")?;
    address.lookup(address.attribute("symbol")?.as_symbol()?)
}

pub fn is_address(value: Value<'_>) -> bool {
    let text = value.ty().to_string();
    let kinds = ["ref", "heap", "ptr", "box", "class", "boxchar"];
    value.ty().is_llvm_pointer_type() || kinds.iter().any(|kind| peel(&text, kind).is_some())
}

/// Whether `op` calls a procedure that is not of flang's own runtime.
pub fn calls_procedure(op: Op<'_>) -> bool {
    let callee = || op.lookup(op.attribute("callee")?.as_symbol()?);
    op.is("fir.dispatch")
        || op.is("fir.call") && callee().is_none_or(|callee| !callee.has_attribute("fir.runtime"))
}

/// Whether two values are computed in the same way from the same things.
pub fn are_alike<'c>(one: Value<'c>, other: Value<'c>) -> bool {
    let is_alike = |(left, right): (Op<'c>, Op<'c>)| {
        let is_pure = left.is_effect_free() || source_of(one).is_some() || is_inquiry(left);
        let mut operands = left.operands().into_iter().zip(right.operands());
        (is_pure || left.is("fir.load"))
            && (left.name(), one.position(), one.ty())
                == (right.name(), other.position(), other.ty())
            && ["value", "predicate", "field_indices"]
                .iter()
                .all(|name| left.attribute(name) == right.attribute(name))
            && left.operands().len() == right.operands().len()
            && operands.all(|(one, other)| are_alike(one, other))
    };
    one == other || one.definition().zip(other.definition()).is_some_and(is_alike)
}

fn is_inquiry(op: Op<'_>) -> bool {
    let name = op.name().strip_prefix("fir.").unwrap_or("");
    ["convert", "box_dims", "shape", "shape_shift", "shift", "slice", "undefined"].contains(&name)
}

/// Makes again within `scope` the views of `variable` that it takes from outside.
pub fn gather_views<'c>(variable: Value<'c>, scope: Op<'c>) {
    fn remake<'c>(head: Builder<'c>, value: Value<'c>, variable: Value<'c>) -> Option<Value<'c>> {
        if value == variable {
            return Some(value);
        }
        let source = remake(head, source_of(value)?, variable)?;
        let copy = head.copy(value.definition()?);
        copy.set_operand(0, source);
        Some(copy.result(0))
    }
    let head = Builder::at_start(scope.body(), scope.location());
    for view in captures(scope).into_iter().filter(|value| *value != variable) {
        remake(head, view, variable).inspect(|own| view.replace_within(scope, *own));
    }
}

/// Gives `op` new operands in group `index`.
pub fn set_segment<'c>(op: Op<'c>, index: usize, values: &[Value<'c>]) {
    const SIZES: &str = "operandSegmentSizes";
    let count =
        op.attribute(SIZES).and_then(|sizes| sizes.as_integers()).map_or(0, |all| all.len());
    let mut groups = Vec::from_iter((0..count).map(|group| op.segment(group)));
    groups[index] = values.to_vec();
    let sizes = Vec::from_iter(groups.iter().map(|group| group.len() as i32));
    op.set_operands(&groups.concat());
    op.set_attribute(SIZES, DenseI32ArrayAttribute::new(op.context(), &sizes).into());
}

/// The lower bound, the extent, and the stride in bytes of one dimension.
pub type Dimension<'c> = [Value<'c>; 3];

/// Operations of FIR.
impl<'c> Builder<'c> {
    pub(super) fn fir_type(self, text: &str) -> Type<'c> {
        Type::parse(self.context(), text).expect("a type that flang wrote, or one around it")
    }

    pub(super) fn convert(self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty { value } else { self.op("fir.convert").operands(&[value]).value(ty) }
    }

    pub(super) fn to_wide(self, integer: Value<'c>) -> Value<'c> {
        self.convert(integer, self.context().int_type(64))
    }

    /// The address of a reference's data, or of a descriptor's, as LLVM's pointer.
    pub(super) fn to_pointer(self, variable: Value<'c>) -> Value<'c> {
        let data = Form::of(variable).filter(|_| is_descriptor(variable)).map(|form| {
            let ty = self.fir_type(&format!("!fir.ref<{}>", form.data));
            self.op("fir.box_addr").operands(&[variable]).value(ty)
        });
        self.convert(data.unwrap_or(variable), pointer(self.context(), 0))
    }

    pub(super) fn local(self, ty: &str) -> Value<'c> {
        (self.op("fir.alloca").segments(&[&[], &[]]))
            .attribute("in_type", TypeAttribute::new(self.fir_type(ty)).into())
            .value(self.fir_type(&format!("!fir.ref<{ty}>")))
    }

    /// What `reference` holds, which is a descriptor if it has one.
    pub(super) fn read(self, reference: Value<'c>) -> Value<'c> {
        let form = Form::of(reference).expect("a reference");
        let ty = self.fir_type(&form.descriptor.unwrap_or(form.data));
        self.op("fir.load").operands(&[reference]).value(ty)
    }

    pub(super) fn dimensions(self, descriptor: Value<'c>, rank: usize) -> Vec<Dimension<'c>> {
        let dimension = |axis| {
            let draft = self.op("fir.box_dims").operands(&[descriptor, self.index(axis as i64)]);
            let op = draft.results(&[self.context().index_type(); 3]).build();
            [0, 1, 2].map(|index| op.result(index))
        };
        (0..rank).map(dimension).collect()
    }

    /// A descriptor of type `ty` for contiguous `data`, with a lower bound and an extent on each axis.
    pub(super) fn describe(self, data: Value<'c>, axes: &[[Value<'c>; 2]], ty: &str) -> Value<'c> {
        let shape = (!axes.is_empty()).then(|| {
            let ty = self.fir_type(&format!("!fir.shapeshift<{}>", axes.len()));
            self.op("fir.shape_shift").operands(axes.as_flattened()).value(ty)
        });
        let draft = self.op("fir.embox").segments(&[&[data], shape.as_slice(), &[], &[], &[]]);
        draft.value(self.fir_type(ty))
    }
}
