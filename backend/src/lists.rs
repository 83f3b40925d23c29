//! Iterators over LLVM's intrusive lists.
#![allow(unsafe_code)]

use llvm_sys::core::{LLVMGetFirstFunction, LLVMGetNextFunction};
use llvm_sys::prelude::*;

pub unsafe fn linked_list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let some = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(some(first), move |item| some(unsafe { next(*item) }))
}

pub unsafe fn functions(module: LLVMModuleRef) -> impl Iterator<Item = LLVMValueRef> {
    unsafe { linked_list(LLVMGetFirstFunction(module), LLVMGetNextFunction) }
}
