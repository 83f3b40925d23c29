//! The input of a compilation.
#![allow(unsafe_code)]

use melior::ir::Module;
use melior::{Context, StringRef};
use mlir_sys::{MlirContext, MlirModule, MlirStringRef};

unsafe extern "C" {
    fn pragmataParse(context: MlirContext, name: MlirStringRef, bytes: MlirStringRef)
    -> MlirModule;
}

/// MLIR text or bytecode, with the name that diagnostics call it by.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
}

impl Source {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        Self { name: name.into(), bytes }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn raw_bytes(&self) -> MlirStringRef {
        MlirStringRef { data: self.bytes.as_ptr().cast(), length: self.bytes.len() }
    }

    /// Line `number`, counted from 1. Bytecode has no lines.
    pub fn line(&self, number: usize) -> Option<String> {
        let text = Some(&self.bytes).filter(|bytes| !bytes.starts_with(b"ML\xefR"))?;
        let line = text.split(|byte| *byte == b'\n').nth(number.checked_sub(1)?)?;
        Some(String::from_utf8_lossy(line).trim_end().to_owned())
    }

    /// Parses and verifies it. On failure, `context` has been told why.
    pub(crate) fn parse<'c>(&self, context: &'c Context) -> Option<Module<'c>> {
        let name = StringRef::new(&self.name).to_raw();
        // SAFETY: the glue copies the bytes, and the caller owns the module that it returns.
        unsafe { Module::from_option_raw(pragmataParse(context.to_raw(), name, self.raw_bytes())) }
    }
}
