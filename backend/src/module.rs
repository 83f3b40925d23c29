//! An LLVM module, from translation to emission.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::{Once, OnceLock};

use llvm_sys::analysis::{LLVMVerifierFailureAction::LLVMReturnStatusAction, LLVMVerifyModule};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMGetSubprogram;
use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::target_machine::{
    LLVMCodeGenFileType, LLVMTargetMachineEmitToMemoryBuffer, LLVMTargetMachineRef,
};
use llvm_sys::{LLVMLinkage, LLVMTypeKind, LLVMVisibility};
use pragmata_targets::{Family, MAX_TRIPS, Machine, Target};

use crate::error::Error;
use crate::lists::{functions, linked_list};
use crate::loop_ids;
use crate::remarks::{Log, Remark, listen};

/// Sets what LLVM has only as options of the whole process.
fn set_options() {
    static ONCE: Once = Once::new();
    let max_trips = format!("-pragma-unroll-full-max-iterations={MAX_TRIPS}\0");
    let options = [
        c"pragmata".as_ptr(),
        // Only fast-math flags permit reordering, whatever a loop's metadata says.
        c"-hints-allow-reordering=false".as_ptr(),
        max_trips.as_ptr().cast(),
        // Only a module that uses it declares it.
        c"-spirv-ext=+SPV_INTEL_cache_controls".as_ptr(),
    ];
    ONCE.call_once(|| unsafe {
        LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr())
    });
}

unsafe extern "C" {
    fn pragmataOptimize(
        module: LLVMModuleRef,
        machine: LLVMTargetMachineRef,
        level: u32,
        max_trips: u32,
    );
    fn pragmataAbortWithErrnoWithoutMemory();
    fn pragmataAttachDecorations(module: LLVMModuleRef);
    fn pragmataDecoratePointers(module: LLVMModuleRef);
    fn pragmataPrepareForSelection(module: LLVMModuleRef);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ir,
    Assembly,
    Object,
}

pub struct LlvmModule {
    context: LLVMContextRef,
    raw: LLVMModuleRef,
    machine: Machine,
    level: u8,
    log: Box<RefCell<Log>>,
}

/// Has LLVM call `handler` where it would abort. The handler must end the process. Where memory runs
/// out, LLVM still aborts, but quietly and with `ENOMEM` in `errno`.
pub fn on_fatal_error(handler: fn(&str) -> !) {
    static HANDLER: OnceLock<fn(&str) -> !> = OnceLock::new();
    extern "C" fn forward(reason: *const c_char) {
        if let Some(handler) = HANDLER.get() {
            handler(&unsafe { CStr::from_ptr(reason) }.to_string_lossy());
        }
    }
    if HANDLER.set(handler).is_ok() {
        unsafe {
            LLVMInstallFatalErrorHandler(Some(forward));
            pragmataAbortWithErrnoWithoutMemory();
        }
    }
}

/// Copies and frees a string that LLVM has allocated.
unsafe fn take(message: *mut c_char) -> Vec<u8> {
    let bytes = unsafe { CStr::from_ptr(message) }.to_bytes().to_vec();
    unsafe { LLVMDisposeMessage(message) };
    bytes
}

unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    unsafe {
        let (start, size) = (LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
        let bytes = std::slice::from_raw_parts(start.cast(), size).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

unsafe fn text(message: *mut c_char) -> String {
    String::from_utf8_lossy(&unsafe { take(message) }).trim().to_owned()
}

/// Parses text or bitcode.
unsafe fn parse(context: LLVMContextRef, source: &[u8]) -> Result<LLVMModuleRef, String> {
    let (mut module, mut message) = (null_mut(), null_mut());
    unsafe {
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
            source.as_ptr().cast(),
            source.len(),
            c"".as_ptr(),
        );
        let failed = LLVMParseIRInContext2(context, buffer, &mut module, &mut message);
        LLVMDisposeMemoryBuffer(buffer);
        if failed == 0 { Ok(module) } else { Err(text(message)) }
    }
}

unsafe fn name_of(value: LLVMValueRef) -> String {
    let mut length = 0;
    let name = unsafe { LLVMGetValueName2(value, &mut length) };
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(name.cast(), length) }).into_owned()
}

/// Links modules of bitcode. Only the functions whose names start with `prefix` are left for objects to use.
pub fn link_bitcode(parts: &[&[u8]], prefix: &str) -> Result<Vec<u8>, Error> {
    let log = Box::<RefCell<Log>>::default();
    unsafe {
        let context = LLVMContextCreate();
        listen(context, &log, false);
        let link = || {
            let whole = parse(context, parts[0]).map_err(Error::Llvm)?;
            for part in &parts[1..] {
                if LLVMLinkModules2(whole, parse(context, part).map_err(Error::Llvm)?) != 0 {
                    return Err(Error::Llvm(log.borrow().errors.join("; ")));
                }
            }
            for function in functions(whole).filter(|it| LLVMIsDeclaration(*it) == 0) {
                match name_of(function).starts_with(prefix) {
                    true => LLVMSetVisibility(function, LLVMVisibility::LLVMHiddenVisibility),
                    false => LLVMSetLinkage(function, LLVMLinkage::LLVMInternalLinkage),
                }
            }
            Ok(take_buffer(LLVMWriteBitcodeToMemoryBuffer(whole)))
        };
        let outcome = link();
        LLVMContextDispose(context);
        outcome
    }
}

impl LlvmModule {
    /// Translates a module in the `llvm` and `omp` dialects. `level` is that of `-O`.
    pub fn translate(
        module: &melior::ir::Module<'_>,
        target: &Target,
        level: u8,
    ) -> Result<Self, Error> {
        let _span = tracing::debug_span!("translate").entered();
        set_options();
        unsafe {
            let context = LLVMContextCreate();
            let source = module.as_operation().to_raw();
            let raw = mlir_sys::mlirTranslateModuleToLLVMIR(source, context.cast()).cast();
            let codegen_level = match target.family() {
                // The SPIR-V back end would fold decorated pointers away.
                Family::Spirv64 => 0,
                // At 0 it cannot select a narrow division with its remainder.
                Family::Amdgpu => level.max(1),
                _ => level,
            };
            let machine = Machine::new(target, codegen_level);
            let this = Self { context, raw, machine, level, log: Box::default() };
            if raw.is_null() {
                return Err(Error::Translation);
            }
            listen(context, &this.log, loop_ids::prepare(raw));
            if target.family() == Family::Cpu {
                this.link_support();
                this.wrap_void_main();
            } else {
                pragmataAttachDecorations(raw);
            }
            let (action, mut message) = (LLVMReturnStatusAction, null_mut());
            if LLVMVerifyModule(raw, action, &mut message) != 0 {
                return Err(Error::Invalid(text(message)));
            }
            LLVMDisposeMessage(message);
            this.check().map(|()| this)
        }
    }

    /// Reads a module that another process has optimized.
    pub fn from_bitcode(bitcode: &[u8], target: &Target, level: u8) -> Result<Self, Error> {
        set_options();
        unsafe {
            let (context, machine) = (LLVMContextCreate(), Machine::new(target, level));
            let mut this = Self { context, raw: null_mut(), machine, level, log: Box::default() };
            listen(context, &this.log, false);
            this.raw = parse(context, bitcode).map_err(Error::Invalid)?;
            Ok(this)
        }
    }

    pub fn has_main(&self) -> bool {
        unsafe { !LLVMGetNamedFunction(self.raw, c"main".as_ptr()).is_null() }
    }

    fn check(&self) -> Result<(), Error> {
        match self.log.borrow().errors.first() {
            Some(error) => Err(Error::Llvm(error.trim().to_owned())),
            None => Ok(()),
        }
    }

    unsafe fn link_support(&self) {
        unsafe {
            let support = parse(self.context, include_bytes!("support.ll")).expect("it is valid");
            LLVMSetTarget(support, LLVMGetTarget(self.raw));
            LLVMSetDataLayout(support, LLVMGetDataLayoutStr(self.raw));
            LLVMLinkModules2(self.raw, support);
        }
    }

    /// Wraps a `main` that returns nothing in one that returns 0, as C's start-up code expects.
    unsafe fn wrap_void_main(&self) {
        unsafe {
            let body = LLVMGetNamedFunction(self.raw, c"main".as_ptr());
            if body.is_null() || LLVMIsDeclaration(body) != 0 || LLVMCountParams(body) != 0 {
                return;
            }
            let ty = LLVMGlobalGetValueType(body);
            if LLVMGetTypeKind(LLVMGetReturnType(ty)) != LLVMTypeKind::LLVMVoidTypeKind {
                return;
            }
            let name = c"main.body";
            LLVMSetValueName2(body, name.as_ptr(), name.count_bytes());
            LLVMSetLinkage(body, LLVMLinkage::LLVMInternalLinkage);
            let int = LLVMInt32TypeInContext(self.context);
            let signature = LLVMFunctionType(int, null_mut(), 0, 0);
            let main = LLVMAddFunction(self.raw, c"main".as_ptr(), signature);

            let mut attributes =
                vec![null_mut(); LLVMGetAttributeCountAtIndex(body, u32::MAX) as usize];
            LLVMGetAttributesAtIndex(body, u32::MAX, attributes.as_mut_ptr());
            attributes.into_iter().for_each(|each| LLVMAddAttributeAtIndex(main, u32::MAX, each));
            // Inlined into a function that has no line information, the body would lose its own.
            if !LLVMGetSubprogram(body).is_null() {
                let kind = LLVMGetEnumAttributeKindForName(c"noinline".as_ptr(), 8);
                let noinline = LLVMCreateEnumAttribute(self.context, kind, 0);
                LLVMAddAttributeAtIndex(body, u32::MAX, noinline);
            }
            let builder = LLVMCreateBuilderInContext(self.context);
            let entry = LLVMAppendBasicBlockInContext(self.context, main, c"".as_ptr());
            LLVMPositionBuilderAtEnd(builder, entry);
            LLVMBuildCall2(builder, ty, body, null_mut(), 0, c"".as_ptr());
            LLVMBuildRet(builder, LLVMConstInt(int, 0, 0));
            LLVMDisposeBuilder(builder);
        }
    }

    /// Runs LLVM's optimizer, and returns its remarks on numbered loops.
    pub fn optimize(&mut self) -> Result<Vec<Remark>, Error> {
        let _span = tracing::debug_span!("optimize", level = self.level).entered();
        unsafe {
            pragmataOptimize(self.raw, self.machine.as_raw(), self.level.into(), MAX_TRIPS as u32);
            let survivors = loop_ids::finish(self.raw).into_iter().map(Remark::survived);
            self.log.borrow_mut().remarks.extend(survivors);
            listen(self.context, &self.log, false);
        }
        self.check().map(|()| self.log.take().remarks)
    }

    /// Its bitcode, for another process to optimize.
    pub fn to_bitcode(&self) -> Vec<u8> {
        unsafe { take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.raw)) }
    }

    /// The functions and variables that it uses and does not define.
    pub fn externals(&self) -> Vec<String> {
        unsafe {
            let globals = linked_list(LLVMGetFirstGlobal(self.raw), LLVMGetNextGlobal);
            let is_external = |value: &LLVMValueRef| {
                LLVMIsDeclaration(*value) != 0
                    && !LLVMGetFirstUse(*value).is_null()
                    && LLVMGetLinkage(*value) != LLVMLinkage::LLVMExternalWeakLinkage
            };
            let names =
                functions(self.raw).chain(globals).filter(is_external).map(|value| name_of(value));
            names.filter(|name| !name.starts_with("llvm.")).collect()
        }
    }

    /// Makes the functions listed in `llvm.global_ctors` or `llvm.global_dtors` visible to a JIT,
    /// and returns their names by rising priority.
    pub(crate) fn export_list(&self, list: &CStr) -> Vec<String> {
        unsafe {
            let global = LLVMGetNamedGlobal(self.raw, list.as_ptr());
            let entries = if global.is_null() { null_mut() } else { LLVMGetInitializer(global) };
            let count = if entries.is_null() { 0 } else { LLVMGetNumOperands(entries) as u32 };
            let mut entries =
                Vec::from_iter((0..count).map(|index| LLVMGetOperand(entries, index)));
            entries.sort_by_key(|entry| LLVMConstIntGetZExtValue(LLVMGetOperand(*entry, 0)));
            let export = |entry| {
                let function = LLVMGetOperand(entry, 1);
                LLVMSetLinkage(function, LLVMLinkage::LLVMExternalLinkage);
                name_of(function)
            };
            entries.into_iter().map(export).collect()
        }
    }

    /// Consumes the module, since code generation alters it.
    pub fn emit(self, format: Format) -> Result<Vec<u8>, Error> {
        let _span = tracing::debug_span!("emit", ?format).entered();
        unsafe { pragmataPrepareForSelection(self.raw) };
        let kind = match format {
            Format::Ir => return Ok(unsafe { take(LLVMPrintModuleToString(self.raw)) }),
            Format::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
            Format::Object => LLVMCodeGenFileType::LLVMObjectFile,
        };
        let (mut message, mut buffer) = (null_mut(), null_mut());
        unsafe {
            pragmataDecoratePointers(self.raw);
            let (machine, raw) = (self.machine.as_raw(), self.raw);
            if LLVMTargetMachineEmitToMemoryBuffer(machine, raw, kind, &mut message, &mut buffer)
                != 0
            {
                return Err(Error::Llvm(text(message)));
            }
            let bytes = take_buffer(buffer);
            self.check().map(|()| bytes)
        }
    }
}

impl Drop for LlvmModule {
    fn drop(&mut self) {
        // The context owns the module.
        unsafe { LLVMContextDispose(self.context) }
    }
}
