//! The input of a compilation.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::sync::Arc;

use melior::ir::Module;
use melior::{Context, StringRef};
use mlir_sys::{MlirContext, MlirModule, MlirStringRef};
use pragmata_launcher::FORTRAN_ENDINGS;

unsafe extern "C" {
    fn pragmataParse(
        context: MlirContext,
        name: MlirStringRef,
        bytes: MlirStringRef,
        verifies: bool,
    ) -> MlirModule;
}

/// MLIR text or bytecode, or Fortran, with the name that diagnostics call it by.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    bytes: Arc<Vec<u8>>,
}

impl Source {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        Self { name: name.into(), bytes: bytes.into() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether its name ends as those of Fortran files do.
    pub fn is_fortran(&self) -> bool {
        let extension = self.name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        extension.is_some_and(|extension| FORTRAN_ENDINGS.contains(&extension.as_str()))
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The lines of `file`, which is this source or one that it includes. An empty source stands
    /// for one that clang has read.
    pub(crate) fn lines_of(&self, file: &str) -> Vec<String> {
        let includes = self.is_fortran() || self.bytes.is_empty();
        let included = || includes.then(|| std::fs::read(file).ok()).flatten();
        let bytes = if file == self.name && !self.bytes.is_empty() {
            Some(self.bytes.to_vec())
        } else {
            included()
        };
        let text = String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned();
        text.lines().map(|line| line.trim_end().to_owned()).collect()
    }

    pub(crate) fn raw_bytes(&self) -> MlirStringRef {
        MlirStringRef { data: self.bytes.as_ptr().cast(), length: self.bytes.len() }
    }

    pub(crate) fn is_bytecode(&self) -> bool {
        self.bytes.starts_with(b"ML\xefR")
    }

    /// Line `number`, counted from 1. Bytecode has no lines.
    pub fn line(&self, number: usize) -> Option<String> {
        let text = Some(&self.bytes).filter(|_| !self.is_bytecode())?;
        let line = text.split(|byte| *byte == b'\n').nth(number.checked_sub(1)?)?;
        Some(String::from_utf8_lossy(line).trim_end().to_owned())
    }

    pub(crate) fn text(&self) -> Option<Cow<'_, str>> {
        (!self.is_bytecode()).then(|| String::from_utf8_lossy(&self.bytes))
    }

    /// Parses and verifies it. On failure, `context` has been told why.
    pub(crate) fn parse<'c>(&self, context: &'c Context) -> Option<Module<'c>> {
        self.read(context, true)
    }

    pub(crate) fn parse_unchecked<'c>(&self, context: &'c Context) -> Option<Module<'c>> {
        self.read(context, false)
    }

    fn read<'c>(&self, context: &'c Context, verifies: bool) -> Option<Module<'c>> {
        let name = StringRef::new(&self.name).to_raw();
        // SAFETY: the glue copies the bytes, and the caller owns the module that it returns.
        unsafe {
            let raw = pragmataParse(context.to_raw(), name, self.raw_bytes(), verifies);
            Module::from_option_raw(raw)
        }
    }
}
