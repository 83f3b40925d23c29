//! `--pragmata-guard-reshapes`: upstream's `expand-strided-metadata` crashes on a `memref.expand_shape` that
//! splits one axis into several of dynamic size, as in going from tokens back to a batch of sequences.

use pragmata_dialects::prelude::*;

use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::{Descriptor, reinterpret};

pub fn guard_reshapes(root: Op<'_>) -> Result<(), Reported> {
    root.all().into_iter().for_each(expand);
    Ok(())
}

fn expand(op: memref::ExpandShapeOp<'_>) {
    let (b, ty) = (Builder::before(*op), op.result(0).ty());
    let shape = ty.shape().unwrap_or_default();
    let groups = op.attribute("reassociation").and_then(|it| it.as_array()).unwrap_or_default();
    let mut axes = 0..;
    let axes_of = |group: &Attribute| group.as_array().map_or(0, |it| it.len());
    let groups = groups.iter().map(|it| Vec::from_iter(axes.by_ref().take(axes_of(it))));
    let groups = Vec::from_iter(groups);
    if groups.iter().all(|group| group.iter().filter(|at| shape[**at].is_none()).count() < 2) {
        return;
    }

    let mut given = op.output_shape().into_iter();
    let sizes = shape.iter().filter_map(|it| it.map(|it| b.index(it)).or_else(|| given.next()));
    let (sizes, source) = (Vec::from_iter(sizes), Descriptor::of(b, op.src()));
    let mut strides = sizes.clone();
    for (group, mut stride) in groups.into_iter().zip(source.strides) {
        for axis in group.into_iter().rev() {
            strides[axis] = stride;
            stride = b.multiply(stride, sizes[axis]);
        }
    }
    op.replace_with(&[reinterpret(b, op.src(), ty, source.offset, &sizes, &strides)]);
}
