//! What LLVM knows about targets.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::core::LLVMDisposeMessage;
use llvm_sys::target::{LLVMCopyStringRepOfTargetData, LLVMDisposeTargetData};
use llvm_sys::target_machine::*;

use crate::Target;

type NameCallback = unsafe extern "C" fn(*const c_char, *mut c_void);

unsafe extern "C" {
    safe fn pragmataInitializeTargets();
    fn pragmataListNames(
        triple: *const c_char,
        features: bool,
        each: NameCallback,
        data: *mut c_void,
    );
    fn pragmataHasFeatures(
        triple: *const c_char,
        cpu: *const c_char,
        features: *const c_char,
        wanted: *const c_char,
    ) -> bool;
}

fn initialize() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| pragmataInitializeTargets());
}

/// A name with a NUL in it names nothing, and nor does the empty one that stands in for it.
fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

/// # Safety
///
/// `message` is a string that LLVM has allocated for its caller.
unsafe fn take(message: *mut c_char) -> String {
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

pub fn processors(triple: &str) -> Vec<String> {
    names(triple, false)
}

pub fn features(triple: &str) -> Vec<String> {
    names(triple, true)
}

fn names(triple: &str, features: bool) -> Vec<String> {
    unsafe extern "C" fn collect(name: *const c_char, names: *mut c_void) {
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
        unsafe { &mut *names.cast::<Vec<String>>() }.push(name);
    }
    initialize();
    let mut names: Vec<String> = Vec::new();
    unsafe {
        pragmataListNames(c_string(triple).as_ptr(), features, collect, (&raw mut names).cast())
    };
    names
}

pub fn has_features(triple: &str, cpu: &str, features: &str, wanted: &str) -> bool {
    initialize();
    let [triple, cpu, features, wanted] = [triple, cpu, features, wanted].map(c_string);
    unsafe {
        pragmataHasFeatures(triple.as_ptr(), cpu.as_ptr(), features.as_ptr(), wanted.as_ptr())
    }
}

/// LLVM's code generator for one target. It makes position-independent code.
pub struct Machine(LLVMTargetMachineRef);

impl Machine {
    /// `level` is that of `-O`.
    pub fn new(target: &Target, level: u8) -> Self {
        use LLVMCodeGenOptLevel::*;
        initialize();
        let [triple, cpu, features] =
            [target.triple(), target.cpu(), target.features()].map(c_string);
        let level = match level {
            0 => LLVMCodeGenLevelNone,
            1 => LLVMCodeGenLevelLess,
            2 => LLVMCodeGenLevelDefault,
            _ => LLVMCodeGenLevelAggressive,
        };
        let (reloc, model) = (LLVMRelocMode::LLVMRelocPIC, LLVMCodeModel::LLVMCodeModelDefault);
        let (mut backend, mut error) = (null_mut(), null_mut());
        unsafe {
            let failed = LLVMGetTargetFromTriple(triple.as_ptr(), &mut backend, &mut error);
            assert!(failed == 0, "a resolved target has a back end: {}", take(error));
            let (triple, cpu, features) = (triple.as_ptr(), cpu.as_ptr(), features.as_ptr());
            Self(LLVMCreateTargetMachine(backend, triple, cpu, features, level, reloc, model))
        }
    }

    pub fn as_raw(&self) -> LLVMTargetMachineRef {
        self.0
    }

    pub fn data_layout(&self) -> String {
        unsafe {
            let layout = LLVMCreateTargetDataLayout(self.0);
            let text = take(LLVMCopyStringRepOfTargetData(layout));
            LLVMDisposeTargetData(layout);
            text
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        unsafe { LLVMDisposeTargetMachine(self.0) }
    }
}
