//! Attributes of upstream dialects that melior cannot build.

use std::ffi::c_void;
use std::ops::BitOr;

use melior::ir::{Attribute, AttributeLike, Type, TypeLike};
use melior::{Context, StringRef};

use super::attribute::TypeExt;
use super::ffi;
use super::handles::Op;

/// The fast-math flags of a floating-point operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FastMath(i32);

impl FastMath {
    pub const REASSOCIATE: Self = Self(1 << 0);
    pub const NO_NANS: Self = Self(1 << 1);
    pub const NO_SIGNED_ZEROS: Self = Self(1 << 3);
    pub const RECIPROCAL: Self = Self(1 << 4);
    pub const CONTRACT: Self = Self(1 << 5);
    pub const APPROXIMATE: Self = Self(1 << 6);
}

impl BitOr for FastMath {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Op<'_> {
    fn fast_math(self) -> Option<i32> {
        Some(unsafe { ffi::pragmataGetFastMath(self.raw) }).filter(|bits| *bits >= 0)
    }

    pub fn allows(self, flags: FastMath) -> bool {
        self.fast_math().is_some_and(|bits| bits & flags.0 == flags.0)
    }

    /// Adds `flags` to its fast-math flags, if it takes any.
    pub fn allow(self, flags: FastMath) {
        if let Some(bits) = self.fast_math() {
            unsafe { ffi::pragmataSetFastMath(self.raw, bits | flags.0) }
        }
    }

    /// Takes `flags` from its fast-math flags.
    pub fn forbid(self, flags: FastMath) {
        if let Some(bits) = self.fast_math() {
            unsafe { ffi::pragmataSetFastMath(self.raw, bits & !flags.0) }
        }
    }

    /// The binary form of a `spirv.module`. On failure, the context has been told why.
    pub fn serialize_spirv(self) -> Option<Vec<u32>> {
        unsafe extern "C" fn collect(words: *const u32, count: usize, all: *mut c_void) {
            unsafe { (*all.cast::<Vec<u32>>()).extend(std::slice::from_raw_parts(words, count)) }
        }
        assert!(self.is("spirv.module"));
        let mut words = Vec::new();
        unsafe { ffi::pragmataSerializeSpirv(self.raw, collect, (&raw mut words).cast()) }
            .then_some(words)
    }

    /// Takes `nsw` and `nuw` off an integer operation that has them.
    pub fn allow_wrap(self) {
        unsafe { ffi::pragmataAllowWrap(self.raw) }
    }

    /// Takes `nuw` off an LLVM operation that has it.
    pub fn allow_unsigned_wrap(self) {
        unsafe { ffi::pragmataAllowUnsignedWrap(self.raw) }
    }

    /// Whether it is an LLVM operation that can belong to access groups.
    pub fn takes_access_groups(self) -> bool {
        unsafe { ffi::pragmataTakesAccessGroups(self.raw) }
    }
}

pub trait UpstreamExt {
    /// The `#llvm.loop_annotation` whose fields are the like-named entries of a dictionary.
    fn loop_annotation<'c>(&'c self, fields: Attribute<'c>) -> Attribute<'c>;
    /// A new `#llvm.access_group`.
    fn access_group(&self) -> Attribute<'_>;
    /// `#arith.overflow<nsw>`.
    fn no_signed_wrap(&self) -> Attribute<'_>;
    /// The `#llvm.target_features` of a list like `+avx2,-fma`.
    fn target_features(&self, list: &str) -> Attribute<'_>;
    /// `value`, sign-extended or cut to the integer or index type `ty`.
    fn integer_of<'c>(&'c self, ty: Type<'c>, value: i64) -> Attribute<'c>;
    /// The greatest or the least signed value of the integer or index type `ty`.
    fn signed_limit<'c>(&'c self, ty: Type<'c>, greatest: bool) -> Attribute<'c>;
}

impl UpstreamExt for Context {
    fn loop_annotation<'c>(&'c self, fields: Attribute<'c>) -> Attribute<'c> {
        assert!(fields.is_dictionary());
        unsafe { Attribute::from_raw(ffi::pragmataLoopAnnotationGet(fields.to_raw())) }
    }

    fn access_group(&self) -> Attribute<'_> {
        unsafe { Attribute::from_raw(ffi::pragmataAccessGroupGet(self.to_raw())) }
    }

    fn no_signed_wrap(&self) -> Attribute<'_> {
        unsafe { Attribute::from_raw(ffi::pragmataNoSignedWrapGet(self.to_raw())) }
    }

    fn target_features(&self, list: &str) -> Attribute<'_> {
        let list = StringRef::new(list).to_raw();
        unsafe { Attribute::from_raw(ffi::pragmataTargetFeaturesGet(self.to_raw(), list)) }
    }

    fn integer_of<'c>(&'c self, ty: Type<'c>, value: i64) -> Attribute<'c> {
        assert!(ty.integer_width().is_some());
        unsafe { Attribute::from_raw(ffi::pragmataIntegerGet(ty.to_raw(), value)) }
    }

    fn signed_limit<'c>(&'c self, ty: Type<'c>, greatest: bool) -> Attribute<'c> {
        assert!(ty.integer_width().is_some());
        unsafe { Attribute::from_raw(ffi::pragmataSignedLimitGet(ty.to_raw(), greatest)) }
    }
}
