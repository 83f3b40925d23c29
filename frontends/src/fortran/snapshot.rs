//! `private` and `firstprivate` in a construct that runs in order, for a variable of any kind.
//!
//! Flang's runtime makes a deep copy on the heap, from the variable's descriptor.

use pragmata_dialects::ir::{ContextExt, Op, Value};
use pragmata_passes::rewrite::builder::Builder;

use super::fir;
use super::form::{Form, Holder};
use super::sections::Section;
use crate::fortran::fir::build::FirBuilder;

/// Has `construct` work on a copy of `variable`, which is declared.
pub fn substitute<'c>(construct: Op<'c>, variable: Value<'c>) {
    let (place, declaration) = (Builder::before(construct), variable.definition());
    let plain = Form::of(variable).filter(|form| form.holder != Some(Holder::Pointer));
    let (Some(form), Some(declaration)) = (plain, declaration.filter(|op| op.is("fir.declare")))
    else {
        return restore_after(construct, variable, None);
    };
    fir::gather_views(variable, construct);
    let Some(snapshot) = Snapshot::take(place, variable, None) else { return };
    let copy = match form.holder {
        Some(_) => snapshot.holder,
        None if form.descriptor.is_some() => place.read(snapshot.holder),
        None => place.to_pointer(place.read(snapshot.holder)),
    };
    let copy = place.convert(copy, variable.ty());
    let copy = [snapshot.presence.map_or(copy, |is| place.select(is, copy, variable))];
    let [shape, length] = [1, 2].map(|group| declaration.segment(group));
    let draft = place.op("fir.declare").segments(&[&copy, &shape, &length, &[], &[]]);
    let own =
        draft.attributes_from(declaration, &["uniq_name", "fortran_attrs"]).value(variable.ty());
    variable.replace_within(construct, own);
    Builder::after(construct).fir_if(snapshot.presence, |place| release(place, snapshot.holder));
}

/// Undoes what `construct` does to `view`, which is a variable or any part of one, or to a `section` of it.
pub fn restore_after<'c>(construct: Op<'c>, view: Value<'c>, section: Option<&Section<'c>>) {
    let Some(Snapshot { holder, original, presence, form }) =
        Snapshot::take(Builder::before(construct), view, section)
    else {
        return;
    };
    Builder::after(construct).fir_if(presence, |place| {
        let [saved, before] = [holder, original].map(|each| place.read(each));
        if form.holder == Some(Holder::Allocatable) {
            release(place, view);
            return place.write(saved, view);
        }
        if form.holder == Some(Holder::Pointer) {
            place.write(before, view);
        }
        place.fir_if(Some(place.has_data(saved)), |place| {
            let [to, from] = [before, saved].map(|each| erase_type(place, each));
            place.call_runtime("_FortranADestroyWithoutFinalization", &[to]);
            place.call_runtime("_FortranAShallowCopyDirect", &with_no_place(place, to, from));
            free(place, saved);
        });
    });
}

struct Snapshot<'c> {
    /// An allocatable with the copy, which is unallocated if the variable has no data.
    holder: Value<'c>,
    /// Storage with the variable's own descriptor, as it was.
    original: Value<'c>,
    /// Whether the variable is present, if it is optional. Else the other two hold nothing.
    presence: Option<Value<'c>>,
    form: Form,
}

impl<'c> Snapshot<'c> {
    /// `None` if the size of `view` is not known.
    fn take(place: Builder<'c>, view: Value<'c>, section: Option<&Section<'c>>) -> Option<Self> {
        let steady = view.ty().to_string().replace(", volatile>", ">");
        let whole = Form::parse(&steady)?;
        let form =
            section.map_or(Some(whole.clone()), |it| Form::parse(&it.descriptor_type(&whole)))?;
        if section.is_none() && form.descriptor.is_none() {
            fir::extents(view, &form)?;
        }
        let kind = if form.is_polymorphic() { "class" } else { "box" };
        let described = form.descriptor.clone().unwrap_or(format!("!fir.box<{}>", form.data));
        let allocatable = format!("!fir.{kind}<!fir.heap<{}>>", form.data);
        let [original, holder] = [&described, &allocatable].map(|ty| place.local(ty));

        let selector = view.defined_by("fir.declare").map(|op| fir::whole_of(op.operand(0)));
        let presence =
            [fir::whole_of(view)].into_iter().chain(selector).find_map(|it| place.presence(it));
        place.fir_if(presence, |place| {
            let reference = place.convert(view, place.fir_type(&steady));
            let descriptor = place.describe_as(view, reference).expect("its shape is declared");
            let descriptor =
                section.map_or(descriptor, |it| it.narrow(place, descriptor, &described));
            place.write(descriptor, original);
            // The first word of a descriptor is the address of its data.
            let draft = place.op("fir.rebox").segments(&[&[descriptor], &[], &[]]);
            place.write(draft.value(place.fir_type(&allocatable)), holder);
            place.write(place.i64(0), place.convert(holder, place.fir_type("!fir.ref<i64>")));
            place.fir_if(Some(place.has_data(descriptor)), |place| {
                let to = place.convert(holder, place.fir_type("!fir.ref<!fir.box<none>>"));
                let arguments = with_no_place(place, to, erase_type(place, descriptor));
                place.call_runtime("_FortranAAssignTemporary", &arguments);
            });
        });
        Some(Self { holder, original, presence, form })
    }
}

fn erase_type<'c>(place: Builder<'c>, descriptor: Value<'c>) -> Value<'c> {
    place.convert(descriptor, place.fir_type("!fir.box<none>"))
}

/// The runtime takes a file and a line, for its messages.
fn with_no_place<'c>(place: Builder<'c>, to: Value<'c>, from: Value<'c>) -> [Value<'c>; 4] {
    let file = place.op("fir.zero_bits").value(place.fir_type("!fir.ref<i8>"));
    [to, from, file, place.integer(place.context().int_type(32), 0)]
}

/// Deallocates `allocatable` if need be, and finalizes nothing.
fn release<'c>(place: Builder<'c>, allocatable: Value<'c>) {
    let descriptor = place.read(allocatable);
    place.fir_if(Some(place.has_data(descriptor)), |place| {
        place.call_runtime("_FortranADestroyWithoutFinalization", &[erase_type(place, descriptor)]);
        free(place, descriptor);
    });
}

fn free<'c>(place: Builder<'c>, descriptor: Value<'c>) {
    let bytes = place.convert(place.to_pointer(descriptor), place.fir_type("!fir.heap<i8>"));
    place.op("fir.freemem").operands(&[bytes]).build();
}
