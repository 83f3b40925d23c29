//! Rewrites `!llvm.loop` into the form that LLVM reads, and keeps each loop's number in it.
//!
//! MLIR wraps the properties of a follow-up in a loop ID of their own, where LLVM does not look
//! for them. They are spliced into the follow-up itself, as Clang writes them.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use llvm_sys::prelude::*;

use crate::lists::{functions, linked_list};

/// The metadata in which translation leaves a loop's number, and the property that then holds it.
const NUMBER: &str = "pragmata.loop";

/// Prepares every loop for the optimizer, and says whether any has a number.
pub unsafe fn prepare(module: LLVMModuleRef) -> bool {
    let editor = Editor(unsafe { LLVMGetModuleContext(module) });
    let mut has_numbers = false;
    for latch in unsafe { editor.latches(module) } {
        unsafe {
            let number = LLVMGetMetadata(latch, editor.kind(NUMBER));
            let property = (!number.is_null())
                .then(|| editor.node(&[editor.string(NUMBER), operands(number)[0]]));
            has_numbers |= property.is_some();
            LLVMSetMetadata(latch, editor.kind(NUMBER), null_mut());
            editor.rewrite(latch, property);
        }
    }
    has_numbers
}

/// Removes the numbers again, and returns those that were still there.
pub unsafe fn finish(module: LLVMModuleRef) -> Vec<i64> {
    let mut survivors = Vec::new();
    let editor = Editor(unsafe { LLVMGetModuleContext(module) });
    for latch in unsafe { editor.latches(module) } {
        unsafe {
            let properties =
                operands(LLVMGetMetadata(latch, editor.kind("llvm.loop"))).split_off(1);
            let number = properties.into_iter().find(|each| name_of(*each) == NUMBER.as_bytes());
            survivors.extend(number.map(|number| LLVMConstIntGetSExtValue(operands(number)[1])));
            editor.rewrite(latch, None);
        }
    }
    survivors
}

/// The C API reads metadata only when it is wrapped in values.
struct Editor(LLVMContextRef);

unsafe fn operands(node: LLVMValueRef) -> Vec<LLVMValueRef> {
    let mut operands = vec![null_mut(); unsafe { LLVMGetMDNodeNumOperands(node) } as usize];
    unsafe { LLVMGetMDNodeOperands(node, operands.as_mut_ptr()) };
    operands
}

/// The name of a loop property. A source location has none.
unsafe fn name_of<'a>(property: LLVMValueRef) -> &'a [u8] {
    let Some(first) =
        unsafe { operands(property) }.into_iter().next().filter(|first| !first.is_null())
    else {
        return &[];
    };
    let mut length = 0;
    let text = unsafe { LLVMGetMDString(first, &mut length) };
    if text.is_null() {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(text.cast(), length as usize) }
    }
}

impl Editor {
    unsafe fn kind(&self, name: &str) -> u32 {
        unsafe { LLVMGetMDKindIDInContext(self.0, name.as_ptr().cast(), name.len() as u32) }
    }

    unsafe fn string(&self, text: &str) -> LLVMValueRef {
        let string = unsafe { LLVMMDStringInContext2(self.0, text.as_ptr().cast(), text.len()) };
        unsafe { LLVMMetadataAsValue(self.0, string) }
    }

    unsafe fn node(&self, operands: &[LLVMValueRef]) -> LLVMValueRef {
        let mut operands =
            Vec::from_iter(operands.iter().map(|each| unsafe { LLVMValueAsMetadata(*each) }));
        let node = unsafe { LLVMMDNodeInContext2(self.0, operands.as_mut_ptr(), operands.len()) };
        unsafe { LLVMMetadataAsValue(self.0, node) }
    }

    unsafe fn latches(&self, module: LLVMModuleRef) -> Vec<LLVMValueRef> {
        unsafe {
            let blocks =
                |function| linked_list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock);
            let ends =
                functions(module).flat_map(blocks).map(|block| LLVMGetBasicBlockTerminator(block));
            ends.filter(|end| !LLVMGetMetadata(*end, self.kind("llvm.loop")).is_null()).collect()
        }
    }

    /// Gives `latch` a new loop ID, with flat follow-ups and with `number` in place of any other.
    unsafe fn rewrite(&self, latch: LLVMValueRef, number: Option<LLVMValueRef>) {
        unsafe {
            let old = operands(LLVMGetMetadata(latch, self.kind("llvm.loop")));
            let new = self.flatten(&old[1..], number);
            if new == old[1..] {
                return;
            }
            // A loop ID is its own first operand.
            let itself = LLVMTemporaryMDNode(self.0, null_mut(), 0);
            let properties = new.into_iter().map(|property| LLVMValueAsMetadata(property));
            let mut all = Vec::from_iter([itself].into_iter().chain(properties));
            let id = LLVMMDNodeInContext2(self.0, all.as_mut_ptr(), all.len());
            LLVMMetadataReplaceAllUsesWith(itself, id);
            LLVMSetMetadata(latch, self.kind("llvm.loop"), LLVMMetadataAsValue(self.0, id));
        }
    }

    unsafe fn flatten(
        &self,
        properties: &[LLVMValueRef],
        number: Option<LLVMValueRef>,
    ) -> Vec<LLVMValueRef> {
        let flatten = |property: &LLVMValueRef| unsafe {
            let name = name_of(*property);
            if !name.windows(9).any(|part| part == b".followup") {
                return (name != NUMBER.as_bytes()).then_some(*property);
            }
            let parts = operands(*property);
            let inner = match parts[1..] {
                [id] if operands(id).first() == Some(&id) => operands(id).split_off(1),
                _ => parts[1..].to_vec(),
            };
            Some(self.node(&[&parts[..1], &self.flatten(&inner, number)].concat()))
        };
        properties.iter().filter_map(flatten).chain(number).collect()
    }
}
