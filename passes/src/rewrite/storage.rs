//! Allocates private copies of a variable, which is a strided memref or a typed pointer.

use melior::ir::attribute::{DenseI32ArrayAttribute, TypeAttribute};
use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;
use pragmata_targets::Costs;

use super::builder::{Builder, LoopNestBuilder};
use super::descriptor::{address, reinterpret, sizes_of};
use super::share::Share;
use crate::support::layout::{DYNAMIC, MAX_STACK_BYTES, byte_size};

/// The type and the sizes that a copy must have.
#[derive(Clone, Copy, Debug)]
pub struct Shape<'c> {
    pub original: Value<'c>,
    /// The type that the variable points to, if it is a pointer.
    pub pointee: Option<Type<'c>>,
    /// Where several threads work on one copy, the part of each row that this one takes.
    pub part: Option<Share<'c>>,
}

/// One number within a variable.
pub struct Element<'c> {
    memory: Value<'c>,
    indices: Vec<Value<'c>>,
    pub ty: Type<'c>,
}

impl<'c> Element<'c> {
    pub fn load(&self, b: Builder<'c>) -> Value<'c> {
        match self.memory.ty().is_llvm_pointer_type() {
            true => b.op(llvm::LoadOp::with(self.memory)).value(self.ty),
            false => b.load(self.memory, &self.indices),
        }
    }

    pub fn store(&self, b: Builder<'c>, value: Value<'c>) {
        match self.memory.ty().is_llvm_pointer_type() {
            true => _ = b.op(llvm::StoreOp::with(value, self.memory)).build(),
            false => b.store(value, self.memory, &self.indices),
        }
    }
}

/// `count` elements on the heap, from the start of a cache line.
pub fn allocate<'c>(b: Builder<'c>, element: Type<'c>, count: Value<'c>) -> Value<'c> {
    let line = b.context().integer(Costs::GENERIC.cache_line);
    b.op(memref::AllocOp::with(&[count], &[]))
        .attribute("alignment", line)
        .value(flat_type(element))
}

pub fn free<'c>(b: Builder<'c>, buffer: Value<'c>) {
    b.op(memref::DeallocOp::with(buffer)).build();
}

/// Rounds `bytes` up to cache lines.
pub fn whole_lines<'c>(b: Builder<'c>, bytes: Value<'c>) -> Value<'c> {
    let line = || b.index(Costs::GENERIC.cache_line);
    b.multiply(b.ceil_div(bytes, line()), line())
}

pub fn flat_type(element: Type<'_>) -> Type<'_> {
    MemRefType::new(element, &[DYNAMIC], None, None).into()
}

/// The strides of a copy of a memref, and how many elements they span.
struct Layout<'c> {
    sizes: Vec<Value<'c>>,
    strides: Vec<Value<'c>>,
    offset: i64,
    span: Value<'c>,
}

impl<'c> Shape<'c> {
    pub fn of(memref: Value<'c>) -> Self {
        Self { original: memref, pointee: None, part: None }
    }

    fn ty(self) -> Type<'c> {
        self.original.ty()
    }

    /// Why no copy can be made, if none can.
    pub fn unsupported(self) -> Option<&'static str> {
        match (self.pointee, self.ty().as_memref()) {
            (Some(_), _) => None,
            (_, None) if self.ty().is_llvm_pointer_type() => Some("what it points to is not known"),
            (_, None) => Some("its rank is not known"),
            _ if !self.ty().is_strided() => Some("its layout is not a matter of strides"),
            (_, Some(memref)) if memref.memory_space().is_some() => {
                Some("it is not in the default memory space")
            }
            (_, Some(memref)) => {
                let (strides, offset) = memref.strides_and_offset();
                let is_negative =
                    strides.into_iter().chain([offset]).any(|n| n < 0 && n != DYNAMIC);
                is_negative.then_some("its type has a negative stride")
            }
        }
    }

    /// Whether it is one number, which LLVM can keep in a register.
    pub fn is_scalar(self) -> bool {
        match self.pointee {
            Some(pointee) => pointee.as_llvm_array().is_none(),
            None => self.ty().shape().is_some_and(|shape| shape.is_empty()),
        }
    }

    /// A copy on the stack, if it is small enough.
    pub fn on_stack(self, b: Builder<'c>) -> Option<Value<'c>> {
        // Within a loop it would grow the stack on every trip.
        let b = b.function_entry();
        byte_size(self.pointee.unwrap_or(self.ty())).filter(|bytes| *bytes <= MAX_STACK_BYTES)?;
        if let Some(pointee) = self.pointee {
            let draft = b.op(llvm::AllocaOp::with(b.integer(b.context().int_type(64), 1)));
            let element = TypeAttribute::new(pointee).into();
            return Some(draft.attribute("elem_type", element).value(self.ty()));
        }
        let sizes = Vec::from_iter(self.ty().shape()?.into_iter().flatten());
        let dense = MemRefType::new(self.ty().element_or_self(), &sizes, None, None);
        let ((wanted, offset), (strides, _)) =
            (self.ty().as_memref()?.strides_and_offset(), dense.strides_and_offset());
        let fits = |wanted: i64, actual: i64| wanted == DYNAMIC || wanted == actual;
        (fits(offset, 0) && wanted.into_iter().zip(strides).all(|(w, s)| fits(w, s)))
            .then_some(())?;
        let (copy, ty) = (b.op(memref::AllocaOp::with(&[], &[])).value(dense.into()), self.ty());
        Some(if copy.ty() == ty { copy } else { b.op(memref::CastOp::with(copy)).value(ty) })
    }

    /// A copy on the heap, and the buffer to free.
    pub fn on_heap(self, b: Builder<'c>) -> (Value<'c>, Value<'c>) {
        if self.pointee.is_some() {
            let buffer = allocate(b, b.context().int_type(8), self.slice_bytes(b));
            return (self.slice(b, buffer, b.index(0)), buffer);
        }
        let layout = self.layout(b);
        let buffer = allocate(b, self.ty().element_or_self(), layout.span);
        (self.view(b, buffer, &layout), buffer)
    }

    /// The bytes between one copy and the next in a buffer that several threads write.
    pub fn slice_bytes(self, b: Builder<'c>) -> Value<'c> {
        whole_lines(b, self.bytes(b))
    }

    pub fn bytes(self, b: Builder<'c>) -> Value<'c> {
        let (count, element) = match self.pointee {
            Some(pointee) => (b.index(1), pointee),
            None => (self.layout(b).span, self.ty().element_or_self()),
        };
        b.multiply(count, b.index(byte_size(element).unwrap_or(Costs::GENERIC.cache_line)))
    }

    /// The copy that begins `start` bytes into `buffer`.
    pub fn slice(self, b: Builder<'c>, buffer: Value<'c>, start: Value<'c>) -> Value<'c> {
        if self.pointee.is_some() {
            return address(b, buffer, &[start]);
        }
        let layout = self.layout(b);
        let draft = b.op(memref::ViewOp::with(buffer, start, &[layout.span]));
        self.view(b, draft.value(flat_type(self.ty().element_or_self())), &layout)
    }

    /// Keeps the strides that the type fixes, and makes the others as dense as those allow.
    fn layout(self, b: Builder<'c>) -> Layout<'c> {
        let (fixed, offset) = self.ty().as_memref().expect("a ranked memref").strides_and_offset();
        let (sizes, offset) = (sizes_of(b, self.original), offset.max(0));
        let one = b.index(1);
        let (mut strides, mut span) = (vec![one; sizes.len()], one);
        let mut dimensions = Vec::from_iter((0..sizes.len()).rev());
        dimensions.sort_by_key(|dimension| fixed[*dimension] == DYNAMIC);
        for d in dimensions {
            strides[d] = if fixed[d] == DYNAMIC { span } else { b.index(fixed[d]) };
            let last = b.subtract(b.at_least_one(sizes[d]), one);
            span = b.add(span, b.multiply(last, strides[d]));
        }
        Layout { sizes, strides, offset, span: b.add(span, b.index(offset)) }
    }

    fn view(self, b: Builder<'c>, flat: Value<'c>, layout: &Layout<'c>) -> Value<'c> {
        reinterpret(b, flat, self.ty(), b.index(layout.offset), &layout.sizes, &layout.strides)
    }

    /// Builds `body` once for each element, with that element of each of `variables`.
    pub fn for_each<const N: usize>(
        self,
        b: Builder<'c>,
        variables: [Value<'c>; N],
        body: &dyn Fn(Builder<'c>, [Element<'c>; N]),
    ) {
        if let Some(pointee) = self.pointee {
            return for_each_member(b, pointee, variables, body);
        }
        let mut loops = LoopNestBuilder::new(b, &[]);
        let (zero, ty) = (b.index(0), self.ty().element_or_self());
        let mut sizes = sizes_of(b, self.original);
        let row = self.part.and_then(|part| Some((part, sizes.pop()?)));
        let mut indices =
            Vec::from_iter(sizes.into_iter().map(|size| loops.open_range(zero, size)));
        indices.extend(row.map(|(part, length)| loops.open(part.position, length, part.count)));
        let element = |memory| Element { memory, indices: indices.clone(), ty };
        body(loops.inside, variables.map(element));
        loops.close(&[]);
    }
}

fn for_each_member<'c, const N: usize>(
    b: Builder<'c>,
    ty: Type<'c>,
    pointers: [Value<'c>; N],
    body: &dyn Fn(Builder<'c>, [Element<'c>; N]),
) {
    let within = |b: Builder<'c>, member: i32, index: &[Value<'c>]| {
        let indices = DenseI32ArrayAttribute::new(b.context(), &[0, member]);
        pointers.map(|pointer| {
            (b.op(llvm::GEPOp::with(pointer, index)))
                .attribute("elem_type", TypeAttribute::new(ty).into())
                .attribute("rawConstantIndices", indices.into())
                .value(pointer.ty())
        })
    };
    if let Some((element, length)) = ty.as_llvm_array() {
        let mut loops = LoopNestBuilder::new(b, &[]);
        let [zero, end, one] = [0, length, 1].map(|n| b.integer(b.context().int_type(64), n));
        let index = loops.open(zero, end, one);
        for_each_member(loops.inside, element, within(loops.inside, i32::MIN, &[index]), body);
        loops.close(&[]);
    } else if let Some(members) = ty.as_llvm_struct() {
        for (position, member) in members.into_iter().enumerate() {
            for_each_member(b, member, within(b, position as i32, &[]), body);
        }
    } else {
        body(b, pointers.map(|memory| Element { memory, indices: Vec::new(), ty }));
    }
}

/// Replaces a copy between ranked memrefs by loops, whose loads and stores get the locations `at`.
pub fn copy_by_loops<'c>(copy: Op<'c>, at: [Location<'c>; 2]) {
    let memrefs = copy.cast::<BinaryOp>().pair();
    Shape::of(memrefs[0]).for_each(Builder::before(copy), memrefs, &|b, [from, into]| {
        into.store(b.located(at[1]), from.load(b.located(at[0])));
    });
    copy.erase();
}
