//! LLVM's `TargetMachine`.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use llvm_sys::target::{LLVMCopyStringRepOfTargetData, LLVMDisposeTargetData};
use llvm_sys::target_machine::*;

use crate::llvm::{c_string, initialize, take};
use crate::target::{Family, Target};

/// LLVM's code generator for one target. It makes position-independent code.
pub struct Machine(LLVMTargetMachineRef);

impl Machine {
    /// `level` is that of `-O`.
    pub fn new(target: &Target, level: u8) -> Self {
        use LLVMCodeGenOptLevel::*;
        initialize();
        // The processors and features of SPIR-V are ours, and unknown to LLVM.
        let own = |text| if target.family() == Family::Spirv64 { "" } else { text };
        let [triple, cpu, features] =
            [target.triple(), own(target.cpu()), own(target.features())].map(c_string);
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
}

impl Target {
    pub fn data_layout(&self) -> String {
        let machine = Machine::new(self, 0);
        unsafe {
            let layout = LLVMCreateTargetDataLayout(machine.0);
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
