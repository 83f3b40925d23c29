//! Bindings to LLVM's tables of processors, features and intrinsics.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Once;

use llvm_sys::core::LLVMDisposeMessage;
use llvm_sys::target_machine::*;

type Text = *const c_char;
type NameCallback = unsafe extern "C" fn(Text, Text, Text, Text, *mut c_void);

unsafe extern "C" {
    safe fn pragmataInitializeTargets();
    fn pragmataListNames(triple: Text, features: bool, each: NameCallback, data: *mut c_void);
    fn pragmataGetRiscvIds(processor: Text, ids: *mut u64) -> bool;
    fn pragmataLookUpIntrinsic(name: Text, needs: *mut Text) -> i32;
}

pub fn initialize() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| pragmataInitializeTargets());
}

/// A name with a NUL becomes the empty name, which matches nothing either.
pub fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

/// # Safety
///
/// `message` is a string that LLVM has allocated for its caller.
pub unsafe fn take(message: *mut c_char) -> String {
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { LLVMDisposeMessage(message) };
    text
}

pub fn host_triple() -> String {
    unsafe { take(LLVMGetDefaultTargetTriple()) }
}

pub fn host_cpu() -> String {
    unsafe { take(LLVMGetHostCPUName()) }
}

pub fn host_features() -> String {
    unsafe { take(LLVMGetHostCPUFeatures()) }
}

pub fn normalize(triple: &str) -> String {
    unsafe { take(LLVMNormalizeTargetTriple(c_string(triple).as_ptr())) }
}

/// A feature or a processor, with the features that it names itself.
pub struct Row {
    pub name: &'static str,
    pub summary: &'static str,
    pub implied: String,
    pub tuning: String,
}

/// The features of `triple`, or else its processors.
pub fn rows(triple: &str, features: bool) -> Vec<Row> {
    unsafe extern "C" fn collect(
        name: Text,
        summary: Text,
        implied: Text,
        tuning: Text,
        rows: *mut c_void,
    ) {
        let [name, summary, implied, tuning] = [name, summary, implied, tuning]
            .map(|text| unsafe { CStr::from_ptr(text) }.to_str().unwrap_or(""));
        let row = Row { name, summary, implied: implied.to_owned(), tuning: tuning.to_owned() };
        unsafe { &mut *rows.cast::<Vec<Row>>() }.push(row);
    }
    initialize();
    let mut rows: Vec<Row> = Vec::new();
    unsafe {
        pragmataListNames(c_string(triple).as_ptr(), features, collect, (&raw mut rows).cast())
    };
    rows
}

pub fn riscv_ids(processor: &str) -> Option<[u64; 3]> {
    let mut ids = [0; 3];
    unsafe { pragmataGetRiscvIds(c_string(processor).as_ptr(), ids.as_mut_ptr()) }.then_some(ids)
}

pub enum Intrinsic {
    /// Every target has it.
    Common,
    /// One target has it. Clang may know its needs, as in `avx512vl,avx512vnni|avxvnni`.
    Special(Option<&'static str>),
}

pub fn intrinsic(name: &str) -> Option<Intrinsic> {
    let mut needs = std::ptr::null();
    match unsafe { pragmataLookUpIntrinsic(c_string(name).as_ptr(), &mut needs) } {
        0 => None,
        1 => Some(Intrinsic::Common),
        _ => Some(Intrinsic::Special(
            (!needs.is_null()).then(|| unsafe { CStr::from_ptr(needs) }.to_str().unwrap_or("")),
        )),
    }
}
