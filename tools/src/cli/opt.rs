//! `pragmata-opt`. MLIR's own driver parses the flags and runs the passes, so all of `mlir-opt`
//! works as it does there. The files, the help and the exit status are ours.
#![allow(unsafe_code)]

use std::ffi::{OsStr, c_char, c_int, c_void};
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use melior::StringRef;
use mlir_sys::{MlirDialectRegistry, MlirStringRef};
use pragmata_dialects::ir::{append, bytes_of};
use pragmata_passes::CATALOGUE;

use super::files;
use super::job::failure;
use super::messages::Failure;
use super::start::{answers_version, c_arguments, has_flag, start};
use crate::limits;
use crate::source::Source;

const USAGE: &str = "\
Runs passes on MLIR with the hint, oacc, cache and feature dialects.

Usage: pragmata-opt [FILE] [--PASS[=OPTIONS]]... [-o OUT]

Passes run in the order written, after --pragmata-seal. With none, the input is printed as read.
";

#[repr(C)]
struct Request {
    input: MlirStringRef,
    output: MlirStringRef,
    only_lists: bool,
}

type Append = unsafe extern "C" fn(MlirStringRef, *mut c_void);

unsafe extern "C" {
    fn pragmataOptParse(
        count: c_int,
        arguments: *const *const c_char,
        registry: MlirDialectRegistry,
        request: *mut Request,
        on_error: Append,
        message: *mut c_void,
    ) -> bool;
    fn pragmataOptRun(
        registry: MlirDialectRegistry,
        name: MlirStringRef,
        source: MlirStringRef,
        first_pass: MlirStringRef,
        write: Append,
        output: *mut c_void,
    ) -> c_int;
}

pub fn main() -> ExitCode {
    start("pragmata-opt", || {
        if answers_version("pragmata-opt")? {
            return Ok(0);
        }
        if has_flag(&["--help", "-help", "-h"]) {
            // LLVM's parser then adds upstream's flags and passes, and exits.
            files::write(Path::new("-"), help().as_bytes(), false)?;
        }
        pragmata_passes::register_passes();
        let registry = pragmata_dialects::registry();
        let (input, output) = parse_flags(registry.to_raw())?;
        let source = input.map_or(Ok(Source::new("", "")), |input| files::read(&input))?;
        limits::check(&source).map_err(failure(&source))?;

        let mut result = Vec::new();
        let [name, seal] =
            [source.name(), "pragmata-seal"].map(|text| StringRef::new(text).to_raw());
        // SAFETY: the glue copies the strings, and `append` gets the vector that it expects.
        let status = unsafe {
            let data = (&raw mut result).cast();
            pragmataOptRun(registry.to_raw(), name, source.raw_bytes(), seal, append, data)
        };
        // Under --split-input-file, the parts that passed are still worth reading.
        if status == 0 || files::is_stream(&output) {
            files::write(&output, &result, false)?;
        }
        Ok(status as u8)
    })
}

/// The input, if one is needed, and the output.
fn parse_flags(registry: MlirDialectRegistry) -> Result<(Option<PathBuf>, PathBuf), Failure> {
    let pointers = c_arguments();
    let (mut request, mut message) = (std::mem::MaybeUninit::uninit(), Vec::<u8>::new());
    // SAFETY: the glue fills `request` in, with strings that last as long as the process.
    unsafe {
        let (count, data) = (pointers.len() as c_int, (&raw mut message).cast());
        if !pragmataOptParse(count, pointers.as_ptr(), registry, request.as_mut_ptr(), append, data)
        {
            let message = String::from_utf8_lossy(&message);
            let lines =
                message.lines().map(|line| line.split_once(": ").map_or(line, |(_, rest)| rest));
            return Err(Failure::usage(Vec::from_iter(lines).join(" ")));
        }
        let Request { input, output, only_lists } = request.assume_init();
        let [input, output] =
            [input, output].map(|path| PathBuf::from(OsStr::from_bytes(bytes_of(path))));
        Ok(((!only_lists).then_some(input), output))
    }
}

fn help() -> String {
    let mut text = format!("{USAGE}\nPragmata's pipeline and passes:\n");
    for pass in CATALOGUE {
        _ = writeln!(text, "  --{:<27}{}", pass.name, pass.summary);
        for option in pass.options {
            _ = writeln!(text, "      {:<27}{}", option.name, option.summary);
        }
    }
    text + "\nEverything that mlir-opt takes follows.\n\n"
}
