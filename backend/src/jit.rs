//! Runs a program in this process. The code is the object that `build` would have written.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;

use crate::error::Error;
use crate::libraries;
use crate::module::{Format, LlvmModule};

unsafe extern "C" {
    fn fflush(stream: *mut c_void) -> c_int;
}

type Main = extern "C" fn(c_int, *const *const c_char) -> c_int;

/// A program that is ready to start, on any thread.
pub struct Loaded {
    _jit: Jit,
    constructors: Vec<usize>,
    main: usize,
    destructors: Vec<usize>,
}

/// Loads `module` with the shared libraries `extra`, and with `symbols` at the given addresses.
pub fn load(
    module: LlvmModule,
    extra: &[PathBuf],
    symbols: &[(&str, usize)],
) -> Result<Loaded, Error> {
    let mut wanted = module.externals();
    wanted.retain(|name| symbols.iter().all(|(known, _)| known != name));
    load_libraries(wanted, extra)?;
    let lists = [c"llvm.global_ctors", c"llvm.global_dtors"].map(|list| module.export_list(list));
    let jit = Jit::new(&module.emit(Format::Object)?)?;
    symbols.iter().try_for_each(|(name, address)| jit.define(name, *address))?;
    let [constructors, destructors] =
        lists.map(|names| names.iter().map(|name| jit.find(name)).collect::<Result<_, _>>());
    Ok(Loaded {
        main: jit.find("main")?,
        constructors: constructors?,
        destructors: destructors?,
        _jit: jit,
    })
}

impl Loaded {
    /// Runs its `main`, and returns the status.
    pub fn run(self) -> i32 {
        let _span = tracing::debug_span!("run").entered();
        let call =
            |address: &usize| unsafe { std::mem::transmute::<usize, extern "C" fn()>(*address)() };
        self.constructors.iter().for_each(call);
        let arguments = [c"main".as_ptr(), null()];
        // SAFETY: `main` has C's signature or no parameters. The user answers for its behavior.
        let main = unsafe { std::mem::transmute::<usize, Main>(self.main) };
        let status = main(1, arguments.as_ptr());
        self.destructors.iter().rev().for_each(call);
        unsafe { fflush(null_mut()) };
        status
    }
}

/// Loads libraries, which stay loaded, until the process defines all of `wanted`.
fn load_libraries(mut wanted: Vec<String>, extra: &[PathBuf]) -> Result<(), Error> {
    let load = |path: &Path| {
        unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) }
            .map(Library::into_raw)
            .map_err(|error| Error::library(path, error))
    };
    for path in extra {
        // A bare name would be looked for in the system's directories alone.
        load(&path.canonicalize().unwrap_or_else(|_| path.clone()))?;
    }
    let process = Library::this();
    let is_missing =
        |name: &String| unsafe { process.get::<*const c_void>(name.as_bytes()) }.is_err();
    for path in libraries::installed() {
        wanted.retain(is_missing);
        // Code generation may add calls to float conversions, which are not declared.
        if !wanted.is_empty() || path.ends_with("libmlir_float16_utils.so") {
            load(&path)?;
        }
    }
    wanted.retain(is_missing);
    if wanted.is_empty() { Ok(()) } else { Err(libraries::undefined(wanted)) }
}

struct Jit(LLVMOrcLLJITRef);

// SAFETY: ORC is not tied to a thread.
unsafe impl Send for Jit {}

fn check(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    let message = unsafe { LLVMGetErrorMessage(error) };
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { LLVMDisposeErrorMessage(message) };
    Err(Error::Llvm(text))
}

impl Jit {
    /// The object finds whatever it does not define among the symbols of the process.
    fn new(object: &[u8]) -> Result<Self, Error> {
        let mut raw = null_mut();
        check(unsafe { LLVMOrcCreateLLJIT(&mut raw, null_mut()) })?;
        let jit = Self(raw);
        unsafe {
            let (start, name) = (object.as_ptr().cast(), c"program".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, object.len(), name);
            check(LLVMOrcLLJITAddObjectFile(raw, LLVMOrcLLJITGetMainJITDylib(raw), buffer))?;
        }
        Ok(jit)
    }

    fn define(&self, name: &str, address: usize) -> Result<(), Error> {
        let name = CString::new(name).unwrap_or_default();
        let flags = LLVMJITSymbolFlags {
            GenericFlags: LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8,
            TargetFlags: 0,
        };
        unsafe {
            let mut symbol = LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(self.0, name.as_ptr()),
                Sym: LLVMJITEvaluatedSymbol { Address: address as u64, Flags: flags },
            };
            let unit = LLVMOrcAbsoluteSymbols(&mut symbol, 1);
            check(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(self.0), unit))
        }
    }

    fn find(&self, name: &str) -> Result<usize, Error> {
        let (name, mut address) = (CString::new(name).unwrap_or_default(), 0);
        check(unsafe { LLVMOrcLLJITLookup(self.0, &mut address, name.as_ptr()) })?;
        Ok(address as usize)
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        _ = check(unsafe { LLVMOrcDisposeLLJIT(self.0) });
    }
}
