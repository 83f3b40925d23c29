//! C and C++ under `pragmata run`, `build` and `explain`, which turn their options into clang's.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use pragmata_backend::Scratch;
use pragmata_launcher::Language;
use pragmata_passes::Row;
use pragmata_targets::Family;

use super::arguments::Kind;
use super::files::temp_dir;
use super::messages::Failure;
use crate::options::Options;

#[derive(Clone)]
pub struct CSource {
    pub path: PathBuf,
    pub language: Language,
}

impl CSource {
    pub fn at(path: &Path) -> Option<Self> {
        let language = match path.extension()?.to_str()? {
            "c" => Language::C,
            "cpp" | "cc" | "cxx" | "c++" | "C" => Language::Cxx,
            _ => return None,
        };
        Some(Self { path: path.to_owned(), language })
    }

    pub fn compile(&self, options: &Options, kind: Kind) -> Result<Vec<u8>, Failure> {
        let flags: &[_] = match kind {
            Kind::Obj => &["-c"],
            Kind::Asm => &["-S"],
            Kind::LlvmIr => &["-S", "-emit-llvm"],
            _ => {
                return Err(Failure::usage(
                    "of C and C++, the kinds are llvm-ir, asm, obj, shared and exe",
                ));
            }
        };
        let scratch = self.run(options, |_| flags.iter().map(OsString::from).collect())?;
        fs::read(scratch.path().join("output")).map_err(Failure::input)
    }

    pub fn explain(&self, options: &Options) -> Result<Vec<Row>, Failure> {
        let flags = |scratch: &Path| {
            let report =
                OsString::from_iter(["--report=".as_ref(), scratch.join("report").as_os_str()]);
            vec!["-c".into(), "-Wno-pass-failed".into(), report]
        };
        let report = fs::read(self.run(options, flags)?.path().join("report"));
        serde_json::from_slice(&report.map_err(Failure::input)?).map_err(Failure::input)
    }

    /// Returns the directory in which clang has written `output`.
    fn run(
        &self,
        options: &Options,
        more: impl Fn(&Path) -> Vec<OsString>,
    ) -> Result<Scratch, Failure> {
        let scratch = temp_dir()?;
        let files = ["-o".into(), scratch.path().join("output").into(), self.path.clone().into()];
        let arguments = [flags_for(options)?, more(scratch.path()), files.into()].concat();
        let mut clang =
            pragmata_launcher::command(self.language, arguments).map_err(Failure::input)?;
        let status =
            clang.status().map_err(|error| Failure::input(format!("cannot run clang: {error}")))?;
        if status.success() { Ok(scratch) } else { Err(Failure::input("")) }
    }
}

fn flags_for(options: &Options) -> Result<Vec<OsString>, Failure> {
    let target = options.resolve().map_err(Failure::usage)?;
    if target.family() != Family::Cpu || options.device.is_some() {
        return Err(Failure::usage(
            "the target of C and C++ is a CPU; --offload adds kernels for GPUs",
        ));
    } else if !options.clones.is_empty() {
        return Err(Failure::usage("C and C++ take no --clones; use the attribute target_clones"));
    }
    let strict = options.strict.then(|| "--strict".into());
    Ok(options.driver_flags(&target, Language::C).into_iter().chain(strict).collect())
}
