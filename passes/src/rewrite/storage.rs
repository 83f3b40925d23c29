//! Memory for copies of a variable, which is a memref of any strided layout or a typed pointer.

use melior::ir::attribute::{DenseI32ArrayAttribute, TypeAttribute};
use melior::ir::r#type::MemRefType;
use melior::ir::{Location, Type, TypeLike};
use pragmata_dialects::ir::{ContextExt, Op, TypeExt, Value};

use super::builder::insertion::Builder;
use super::builder::loops::LoopNestBuilder;
use super::memref::{self, address};
use super::share::Share;
use crate::support::layout::{DYNAMIC, MAX_STACK_BYTES, byte_size};

/// The size of a cache line. Buffers and the slices of gangs begin on one.
const LINE: i64 = 64;

/// What a copy must look like.
#[derive(Clone, Copy, Debug)]
pub struct Shape<'c> {
    pub original: Value<'c>,
    /// The type that the variable points to, if it is a pointer.
    pub pointee: Option<Type<'c>>,
    /// Where several work on one copy, the part of each row that falls to this one.
    pub part: Option<Share<'c>>,
}

/// One number within a variable.
pub struct Element<'c> {
    memory: Value<'c>,
    indices: Vec<Value<'c>>,
    pub ty: Type<'c>,
}

impl<'c> Element<'c> {
    pub fn load(&self, place: Builder<'c>) -> Value<'c> {
        match self.memory.ty().is_llvm_pointer_type() {
            true => place.op("llvm.load").operands(&[self.memory]).value(self.ty),
            false => place.load(self.memory, &self.indices),
        }
    }

    pub fn store(&self, place: Builder<'c>, value: Value<'c>) {
        match self.memory.ty().is_llvm_pointer_type() {
            true => _ = place.op("llvm.store").operands(&[value, self.memory]).build(),
            false => place.store(value, self.memory, &self.indices),
        }
    }
}

/// `count` elements on the heap.
pub fn allocate<'c>(place: Builder<'c>, element: Type<'c>, count: Value<'c>) -> Value<'c> {
    let draft = place.op("memref.alloc").segments(&[&[count], &[]]);
    draft.attribute("alignment", place.context().integer(LINE)).value(flat_type(element))
}

pub fn free<'c>(place: Builder<'c>, buffer: Value<'c>) {
    place.op("memref.dealloc").operands(&[buffer]).build();
}

/// Rounds `bytes` up to cache lines.
pub fn whole_lines<'c>(place: Builder<'c>, bytes: Value<'c>) -> Value<'c> {
    place.multiply(place.divide_up(bytes, place.index(LINE)), place.index(LINE))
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
    pub fn obstacle(self) -> Option<&'static str> {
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
    pub fn on_stack(self, place: Builder<'c>) -> Option<Value<'c>> {
        // Within a loop it would grow the stack on every trip.
        let place = place.function_entry();
        byte_size(self.pointee.unwrap_or(self.ty())).filter(|bytes| *bytes <= MAX_STACK_BYTES)?;
        if let Some(pointee) = self.pointee {
            let draft =
                place.op("llvm.alloca").operands(&[place.integer(place.context().int_type(64), 1)]);
            return Some(
                draft.attribute("elem_type", TypeAttribute::new(pointee).into()).value(self.ty()),
            );
        }
        let sizes = Vec::from_iter(self.ty().shape()?.into_iter().flatten());
        let dense = MemRefType::new(self.ty().element_or_self(), &sizes, None, None);
        let ((wanted, offset), (strides, _)) =
            (self.ty().as_memref()?.strides_and_offset(), dense.strides_and_offset());
        let fits = |wanted: i64, actual: i64| wanted == DYNAMIC || wanted == actual;
        (fits(offset, 0) && wanted.into_iter().zip(strides).all(|(w, s)| fits(w, s))).then(|| {
            let copy = place.op("memref.alloca").segments(&[&[], &[]]).value(dense.into());
            if copy.ty() == self.ty() {
                copy
            } else {
                place.op("memref.cast").operands(&[copy]).value(self.ty())
            }
        })
    }

    /// A copy on the heap, and the buffer to free.
    pub fn on_heap(self, place: Builder<'c>) -> (Value<'c>, Value<'c>) {
        if self.pointee.is_some() {
            let buffer = allocate(place, place.context().int_type(8), self.slice_bytes(place));
            return (self.slice(place, buffer, place.index(0)), buffer);
        }
        let layout = self.layout(place);
        let buffer = allocate(place, self.ty().element_or_self(), layout.span);
        (self.reshape(place, buffer, &layout), buffer)
    }

    /// The bytes between one copy and the next in a buffer that several threads write.
    pub fn slice_bytes(self, place: Builder<'c>) -> Value<'c> {
        whole_lines(place, self.bytes(place))
    }

    pub fn bytes(self, place: Builder<'c>) -> Value<'c> {
        let (count, element) = match self.pointee {
            Some(pointee) => (place.index(1), pointee),
            None => (self.layout(place).span, self.ty().element_or_self()),
        };
        place.multiply(count, place.index(byte_size(element).unwrap_or(LINE)))
    }

    /// The copy that begins `start` bytes into `buffer`.
    pub fn slice(self, place: Builder<'c>, buffer: Value<'c>, start: Value<'c>) -> Value<'c> {
        if self.pointee.is_some() {
            return address(place, buffer, &[start]);
        }
        let layout = self.layout(place);
        let draft = place.op("memref.view").operands(&[buffer, start, layout.span]);
        self.reshape(place, draft.value(flat_type(self.ty().element_or_self())), &layout)
    }

    fn sizes(self, place: Builder<'c>) -> Vec<Value<'c>> {
        (0..self.ty().shape().map_or(0, |shape| shape.len()))
            .map(|d| memref::size(place, self.original, d))
            .collect()
    }

    /// Keeps the strides that the type fixes, and makes the others as dense as those allow.
    fn layout(self, place: Builder<'c>) -> Layout<'c> {
        let (fixed, offset) = self.ty().as_memref().expect("a ranked memref").strides_and_offset();
        let (sizes, offset) = (self.sizes(place), offset.max(0));
        let one = place.index(1);
        let (mut strides, mut span) = (vec![one; sizes.len()], one);
        let mut dimensions = Vec::from_iter((0..sizes.len()).rev());
        dimensions.sort_by_key(|dimension| fixed[*dimension] == DYNAMIC);
        for d in dimensions {
            strides[d] = if fixed[d] == DYNAMIC { span } else { place.index(fixed[d]) };
            let last = place.subtract(place.at_least_one(sizes[d]), one);
            span = place.add(span, place.multiply(last, strides[d]));
        }
        Layout { sizes, strides, offset, span: place.add(span, place.index(offset)) }
    }

    fn reshape(self, place: Builder<'c>, flat: Value<'c>, layout: &Layout<'c>) -> Value<'c> {
        memref::reshape(
            place,
            flat,
            self.ty(),
            place.index(layout.offset),
            &layout.sizes,
            &layout.strides,
        )
    }

    /// Builds `body` once for each element, with that element of each of `variables`.
    pub fn for_each<const N: usize>(
        self,
        place: Builder<'c>,
        variables: [Value<'c>; N],
        body: &dyn Fn(Builder<'c>, [Element<'c>; N]),
    ) {
        if let Some(pointee) = self.pointee {
            return for_each_member(place, pointee, variables, body);
        }
        let mut stack = LoopNestBuilder::new(place, &[]);
        let (zero, ty) = (place.index(0), self.ty().element_or_self());
        let mut sizes = self.sizes(place);
        let row = self.part.and_then(|part| Some((part, sizes.pop()?)));
        let mut indices =
            Vec::from_iter(sizes.into_iter().map(|size| stack.open_range(zero, size)));
        indices.extend(row.map(|(part, length)| stack.open(part.position, length, part.count)));
        body(
            stack.inside,
            variables.map(|memory| Element { memory, indices: indices.clone(), ty }),
        );
        stack.close(&[]);
    }
}

fn for_each_member<'c, const N: usize>(
    place: Builder<'c>,
    ty: Type<'c>,
    pointers: [Value<'c>; N],
    body: &dyn Fn(Builder<'c>, [Element<'c>; N]),
) {
    let within = |place: Builder<'c>, member: i32, index: &[Value<'c>]| {
        pointers.map(|pointer| {
            (place.op("llvm.getelementptr").operands(&[pointer]).operands(index))
                .attribute("elem_type", TypeAttribute::new(ty).into())
                .attribute(
                    "rawConstantIndices",
                    DenseI32ArrayAttribute::new(place.context(), &[0, member]).into(),
                )
                .value(pointer.ty())
        })
    };
    if let Some((element, length)) = ty.as_llvm_array() {
        let mut stack = LoopNestBuilder::new(place, &[]);
        let [zero, end, one] =
            [0, length, 1].map(|n| place.integer(place.context().int_type(64), n));
        let index = stack.open(zero, end, one);
        for_each_member(stack.inside, element, within(stack.inside, i32::MIN, &[index]), body);
        stack.close(&[]);
    } else if let Some(members) = ty.as_llvm_struct() {
        for (position, member) in members.into_iter().enumerate() {
            for_each_member(place, member, within(place, position as i32, &[]), body);
        }
    } else {
        body(place, pointers.map(|memory| Element { memory, indices: Vec::new(), ty }));
    }
}

/// Replaces a copy between ranked memrefs by loops, whose loads and stores get the locations `at`.
pub fn copy_by_loops<'c>(copy: Op<'c>, at: [Location<'c>; 2]) {
    let memrefs = [copy.operand(0), copy.operand(1)];
    Shape::of(memrefs[0]).for_each(Builder::before(copy), memrefs, &|place, [from, into]| {
        into.store(place.located(at[1]), from.load(place.located(at[0])));
    });
    copy.erase();
}
