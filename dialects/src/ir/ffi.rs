//! The functions of `cpp/`, where they are documented.

use std::ffi::c_void;

use mlir_sys::{
    MlirAttribute, MlirBlock, MlirContext, MlirLocation, MlirOperation, MlirStringRef, MlirType,
    MlirValue,
};

#[repr(C)]
pub struct Note {
    pub location: MlirLocation,
    pub message: MlirStringRef,
}

pub type EffectCallback = unsafe extern "C" fn(u8, MlirValue, *mut c_void);

pub type WordCallback = unsafe extern "C" fn(*const u32, usize, *mut c_void);

unsafe extern "C" {
    pub fn pragmataEmit(is_error: bool, head: Note, notes: *const Note, count: usize);
    pub fn pragmataIsMemoryEffectFree(op: MlirOperation) -> bool;
    pub fn pragmataIsSpeculatable(op: MlirOperation) -> bool;
    pub fn pragmataGetEffects(op: MlirOperation, each: EffectCallback, data: *mut c_void) -> bool;
    pub fn pragmataGetViewSource(value: MlirValue) -> MlirValue;
    pub fn pragmataHasNoSignedWrap(op: MlirOperation) -> bool;
    pub fn pragmataIsConstant(op: MlirOperation) -> bool;
    pub fn pragmataGetConstantInteger(value: MlirValue, result: *mut i64) -> bool;
    pub fn pragmataLookupSymbol(from: MlirOperation, name: MlirStringRef) -> MlirOperation;
    pub fn pragmataGetLastOperation(block: MlirBlock) -> MlirOperation;
    pub fn pragmataGetNextWithin(op: MlirOperation, root: MlirOperation) -> MlirOperation;
    pub fn pragmataMoveToEnd(op: MlirOperation, block: MlirBlock);
    pub fn pragmataAllowWrap(op: MlirOperation);
    pub fn pragmataAllowUnsignedWrap(op: MlirOperation);
    pub fn pragmataIsStrided(ty: MlirType) -> bool;
    pub fn pragmataGetArrayLength(ty: MlirType) -> i64;
    pub fn pragmataTypeIsAPredicate(ty: MlirType) -> bool;

    pub fn pragmataLoopAnnotationGet(fields: MlirAttribute) -> MlirAttribute;
    pub fn pragmataAccessGroupGet(context: MlirContext) -> MlirAttribute;
    pub fn pragmataTakesAccessGroups(op: MlirOperation) -> bool;
    pub fn pragmataGetFastMath(op: MlirOperation) -> i32;
    pub fn pragmataSetFastMath(op: MlirOperation, bits: i32);
    pub fn pragmataNoSignedWrapGet(context: MlirContext) -> MlirAttribute;
    pub fn pragmataTargetFeaturesGet(context: MlirContext, list: MlirStringRef) -> MlirAttribute;
    pub fn pragmataSignedLimitGet(ty: MlirType, greatest: bool) -> MlirAttribute;
    pub fn pragmataSerializeSpirv(op: MlirOperation, take: WordCallback, data: *mut c_void)
    -> bool;
    pub fn pragmataIntegerGet(ty: MlirType, value: i64) -> MlirAttribute;
}

/// The bytes of a string from C. melior's own reading fails on an empty one, which may be null.
///
/// # Safety
///
/// `raw` stays valid for `'a`.
pub unsafe fn bytes_of<'a>(raw: MlirStringRef) -> &'a [u8] {
    if raw.length == 0 {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(raw.data.cast(), raw.length) }
    }
}

pub unsafe fn text_of<'a>(raw: MlirStringRef) -> Option<&'a str> {
    str::from_utf8(unsafe { bytes_of(raw) }).ok()
}

/// An `MlirStringCallback`.
///
/// # Safety
///
/// `buffer` points to a `Vec<u8>`.
pub unsafe extern "C" fn append(part: MlirStringRef, buffer: *mut c_void) {
    unsafe { (*buffer.cast::<Vec<u8>>()).extend(bytes_of(part)) }
}
