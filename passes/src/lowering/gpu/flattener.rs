//! The state of flattening, which rebuilds a kernel with only scalars as values.
//!
//! An index or an `!llvm.ptr` becomes an `i64`, an aggregate or a complex number its elements, and a
//! memref a pointer with an offset, sizes and strides.

use std::collections::HashMap;

use pragmata_dialects::prelude::*;
use pragmata_interface::{Kernel, Predicate};

use super::machine::{Machine, Space};
use crate::rewrite::builder::Builder;
use crate::support::members::members_of;

pub type Outcome<'c, T = ()> = Result<T, Diagnostic<'c>>;

/// The most elements in one vector.
const MAX_LANES: i64 = 4096;

pub struct Flattener<'a, 'c> {
    pub machine: &'a mut dyn Machine<'c>,
    pub description: &'a Kernel,
    /// The id of the invocation in its workgroup.
    pub thread: Option<Value<'c>>,
    pub predicates: Vec<Predicate>,
    scalars: HashMap<Value<'c>, Vec<Value<'c>>>,
    pub memrefs: HashMap<Value<'c>, MemRef<'c>>,
    /// A number for each private or shared variable whose address is compared.
    pub variables: HashMap<Value<'c>, i64>,
}

pub fn unsupported<'c>(op: Op<'c>, what: impl std::fmt::Display) -> Diagnostic<'c> {
    op.error("device", format!("a kernel cannot {what}"))
}

/// The scalars that make up a `ty` in `op`. Those of a memref start with its address.
pub fn scalar_types<'c>(op: Op<'c>, ty: Type<'c>) -> Outcome<'c, Vec<Type<'c>>> {
    let wide = op.context().int_type(64);
    if let (true, Some(shape)) = (ty.is_mem_ref() && ty.is_strided(), ty.shape()) {
        return Ok(vec![wide; 2 + 2 * shape.len()]);
    }
    if ty.is_llvm_pointer_type() {
        return Ok(vec![wide]);
    } else if let Some(members) = members_of(ty) {
        let all = members.into_iter().map(|member| scalar_types(op, member));
        return Ok(all.collect::<Outcome<Vec<_>>>()?.concat());
    }
    let count = ty.shape().map(|shape| shape.into_iter().flatten().fold(1, i64::saturating_mul));
    let is_fixed_vector = ty.is_vector() && !ty.is_scalable_vector();
    let is_float = ty.is_f16() || ty == Type::bfloat16(op.context()) || ty.is_f32() || ty.is_f64();
    let fix = "use i1, i8, i16, i32, i64, index, f16, f32 or f64, or complex numbers, vectors or \
        strided memrefs of them";
    match (count, ty.as_complex(), ty.integer_width()) {
        (Some(count @ ..=MAX_LANES), ..) if is_fixed_vector => {
            Ok(scalar_types(op, ty.element_or_self())?.repeat(count as usize))
        }
        (_, Some(half), _) => Ok(scalar_types(op, half)?.repeat(2)),
        (.., Some(width @ (1 | 8 | 16 | 32 | 64))) => Ok(vec![op.context().int_type(width)]),
        _ if is_float => Ok(vec![ty]),
        _ => Err(unsupported(op, format!("hold a {ty}")).help(fix)),
    }
}

/// Every position in a vector of `shape`, with the last dimension running fastest.
pub fn positions(shape: &[i64]) -> Vec<Vec<i64>> {
    let extend = |all: Vec<Vec<i64>>, size: &i64| {
        all.iter().flat_map(|start| (0..*size).map(|last| [start, &[last][..]].concat())).collect()
    };
    shape.iter().fold(vec![Vec::new()], extend)
}

pub fn shape_of(ty: Type<'_>) -> Vec<i64> {
    ty.shape().into_iter().flatten().flatten().collect()
}

impl<'a, 'c> Flattener<'a, 'c> {
    pub fn new(machine: &'a mut dyn Machine<'c>, description: &'a Kernel) -> Self {
        let (predicates, scalars, memrefs, variables) = Default::default();
        Self { machine, description, thread: None, predicates, scalars, memrefs, variables }
    }

    pub fn scalars(&self, value: Value<'c>) -> &[Value<'c>] {
        &self.scalars[&value]
    }

    pub fn scalar(&self, value: Value<'c>) -> Value<'c> {
        self.scalars(value)[0]
    }

    pub fn indices(&self, values: &[Value<'c>]) -> Vec<Value<'c>> {
        values.iter().map(|value| self.scalar(*value)).collect()
    }

    pub fn define(&mut self, value: Value<'c>, scalars: Vec<Value<'c>>) {
        self.scalars.insert(value, scalars);
    }

    /// The scalars of all `values`, which `op` uses.
    pub fn pack(
        &self,
        op: Op<'c>,
        b: Builder<'c>,
        values: &[Value<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let mut all = Vec::new();
        for value in values {
            let Some(memory) = self.memrefs.get(value) else {
                all.extend(self.scalars(*value));
                continue;
            };
            all.extend([self.machine.address_of(b, memory.global_pointer(op)?), memory.offset]);
            all.extend(memory.sizes.iter().chain(&memory.strides));
        }
        Ok(all)
    }

    /// Defines `values` by the scalars that [`Self::pack`] would give.
    pub fn unpack(
        &mut self,
        op: Op<'c>,
        b: Builder<'c>,
        values: &[Value<'c>],
        mut all: &[Value<'c>],
    ) -> Outcome<'c> {
        for value in values {
            let own;
            (own, all) = all.split_at(scalar_types(op, value.ty())?.len());
            match value.ty().is_mem_ref() {
                true => _ = self.memrefs.insert(*value, MemRef::unpack(b, own, self.machine)),
                false => self.define(*value, own.to_vec()),
            }
        }
        Ok(())
    }
}

/// A flattened memref.
#[derive(Clone)]
pub struct MemRef<'c> {
    pub pointer: Value<'c>,
    pub space: Space,
    /// The elements from the pointer to the base, where each team has its own part of one variable.
    pub bias: Value<'c>,
    pub offset: Value<'c>,
    pub sizes: Vec<Value<'c>>,
    pub strides: Vec<Value<'c>>,
}

impl<'c> MemRef<'c> {
    /// A memref with the default layout.
    pub fn dense(b: Builder<'c>, pointer: Value<'c>, space: Space, sizes: Vec<Value<'c>>) -> Self {
        let (zero, one) = (b.i64(0), b.i64(1));
        let stride =
            |next| sizes[next..].iter().fold(one, |product, size| b.multiply(product, *size));
        let strides = (1..=sizes.len()).map(stride).collect();
        Self { pointer, space, bias: zero, offset: zero, sizes, strides }
    }

    pub fn global_pointer(&self, op: Op<'c>) -> Outcome<'c, Value<'c>> {
        match self.space {
            Space::Global => Ok(self.pointer),
            _ => Err(unsupported(op, "take the address of a private or shared variable")),
        }
    }

    fn unpack(b: Builder<'c>, scalars: &[Value<'c>], machine: &dyn Machine<'c>) -> Self {
        let (sizes, strides) = scalars[2..].split_at(scalars.len() / 2 - 1);
        let (pointer, sizes, strides) =
            (machine.pointer_to(b, scalars[0]), sizes.to_vec(), strides.to_vec());
        Self { pointer, space: Space::Global, bias: b.i64(0), offset: scalars[1], sizes, strides }
    }
}
