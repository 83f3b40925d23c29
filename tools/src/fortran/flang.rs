//! Running flang's programs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use pragmata_backend::Scratch;
use pragmata_targets::Target;

use super::messages;
use crate::{Diagnostic, Error, Options, Source};

const LIBRARY: &str = include_str!("openacc.f90");

/// The value of `_OPENACC`, which is that for version 3.3.
const VERSION: &str = "202211";

const GENERIC_FORM: [&str; 2] = ["--mlir-print-op-generic", "--mlir-print-debuginfo"];

/// Flang would make a directive of each plain DO loop in a construct, and stop at one with an EXIT.
/// It would also rename some of the uses of a variable in a clause.
const AS_WRITTEN: [&str; 2] =
    ["--openacc-do-loop-to-acc-loop=false", "--openacc-remap-symbols=false"];

/// Flang's way from FIR to the LLVM dialect. `tco` knows it, but would print no locations.
const LOWERING: &[&str] = &[
    "cse,func.func(array-value-copy),any(character-conversion)",
    CLEAN_UP,
    "simplify-intrinsics,flang-algebraic-simplification,func.func(loop-versioning),cse",
    "fir-polymorphic-op,fir-assumed-rank-op,func.func(optimize-array-repacking),lower-repack-arrays",
    "simplify-fir-operations,any(stack-reclaim,cfg-conversion{set-nsw=true})",
    CLEAN_UP,
    "convert-complex-pow,cse,func.func(set-runtime-call-attrs),mif-convert,boxed-procedure",
    "fir-add-alias-tags,any(abstract-result),cg-rewrite,external-name-interop,target-rewrite",
    "compiler-generated-names,func.func(function-attr{set-nocapture=true set-noalias=true})",
    "fir-to-llvm-ir{apply-tbaa=true type-descriptors-renamed-for-assembly=true}",
];

const CLEAN_UP: &str = "canonicalize{region-simplify=disabled},simplify-region-lite";

/// The folder with `flang` and `fir-opt`.
fn programs() -> PathBuf {
    env::var_os("PRAGMATA_FLANG_PREFIX")
        .map_or(env!("PRAGMATA_LLVM_PREFIX").into(), PathBuf::from)
        .join("bin")
}

/// Flang's runtime library for `target`, if that is installed.
pub fn runtime(target: &Target) -> Option<PathBuf> {
    let folders = fs::read_dir(programs().join("../lib/clang/22/lib")).ok()?.flatten();
    let architecture = target.triple().split('-').next()?;
    let mut folders =
        folders.filter(|folder| folder.file_name().to_string_lossy().starts_with(architecture));
    folders.find_map(|folder| folder.path().join("libflang_rt.runtime.a").canonicalize().ok())
}

pub struct Flang<'a> {
    target: &'a Target,
    options: &'a Options,
    folder: Scratch,
}

fn io_failure(error: std::io::Error) -> Error {
    Error::Flang(format!("its temporary files cannot be written: {error}"))
}

impl<'a> Flang<'a> {
    pub fn find(target: &'a Target, options: &'a Options) -> Result<Self, Error> {
        let mut needed = ["flang", "fir-opt"].map(|name| programs().join(name)).into_iter();
        match needed.find(|program| !program.exists()) {
            Some(missing) => Err(Error::NoFlang(missing)),
            None => Ok(Self { target, options, folder: Scratch::new().map_err(io_failure)? }),
        }
    }

    fn write(&self, name: &Path, bytes: &[u8]) -> Result<PathBuf, Error> {
        let path = self.folder.path().join(name);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, bytes))
            .map_err(io_failure)?;
        Ok(path)
    }

    /// Its front end, up to FIR. The level of `-O` is for LLVM alone, so that no report depends on it.
    fn front_end(&self, module_folder: &Path) -> Command {
        let mut command = Command::new(programs().join("flang"));
        command.args(["-fc1", "-emit-fir", "-O3", "-o", "-", "-triple", self.target.triple()]);
        command.args(GENERIC_FORM.into_iter().flat_map(|flag| ["-mmlir", flag]));
        command
            .arg("-ffp-contract=off")
            .args(&self.options.fortran.flags)
            .arg("-module-dir")
            .arg(module_folder);
        command
    }

    /// Makes `openacc.mod`, and returns the FIR of its procedures.
    pub fn compile_library(&self) -> Result<Vec<u8>, Error> {
        let (name, folder) = (Path::new("openacc.f90"), self.folder.path());
        self.write(name, LIBRARY.as_bytes())?;
        let mut command = self.front_end(folder);
        run(command.args(["-ffree-form", "-w"]).arg(name).current_dir(folder), "openacc.f90", &[])
            .map(|(fir, _)| replace(&fir, &format!("loc(\"{}/", folder.display()), "loc(\""))
    }

    /// Where modules and included files are looked for.
    pub fn folders(&self, source: &Source) -> Vec<PathBuf> {
        let (name, options) = (Path::new(source.name()), &self.options.fortran);
        let beside = Path::new(".").join(name.parent().unwrap_or(name));
        let named = options.include_folders.iter().chain(&options.module_folder).cloned();
        named.chain([beside, ".".into(), self.folder.path().to_owned()]).collect()
    }

    /// The FIR of `source`, and flang's warnings.
    pub fn compile(&self, source: &Source) -> Result<(Vec<u8>, Vec<Diagnostic>), Error> {
        let (name, options) = (Path::new(source.name()), &self.options.fortran);
        let mut command =
            self.front_end(options.module_folder.as_deref().unwrap_or(self.folder.path()));
        command.arg("-fopenacc").args(AS_WRITTEN.into_iter().flat_map(|flag| ["-mllvm", flag]));
        let defines_version =
            |definition: &String| definition.split('=').next() == Some("_OPENACC");
        command.args(
            (!options.definitions.iter().any(defines_version))
                .then(|| format!("-D_OPENACC={VERSION}")),
        );
        command.args(options.definitions.iter().map(|definition| format!("-D{definition}")));

        let is_saved =
            fs::read(name).is_ok_and(|saved| Source::new("", saved).bytes() == source.bytes());
        let path = match is_saved {
            true => Path::new(".").join(name),
            false => self.write(
                &Path::new("source").join(name.file_name().unwrap_or_default()),
                &[format!("#line 1 {:?}\n", source.name()).as_bytes(), source.bytes()].concat(),
            )?,
        };
        let folders = self.folders(source).into_iter();
        command
            .args(folders.map(|folder| OsString::from_iter(["-I".as_ref(), folder.as_os_str()])));

        // Flang names files by their whole paths, and the user wants them as they were given.
        let whole = path.canonicalize().unwrap_or(path.clone());
        let here =
            env::current_dir().map(|here| format!("{}/", here.display())).unwrap_or_default();
        let spellings = [std::path::absolute(&path).unwrap_or_default(), whole, path.clone()];
        let spellings = spellings.map(|spelling| spelling.display().to_string());
        let (mut fir, warnings) = run(command.arg(&path), source.name(), &spellings)?;
        let located = |file: &str| format!("loc(\"{}", escape(file));
        for spelling in &spellings {
            fir = replace(&fir, &(located(spelling) + "\""), &(located(source.name()) + "\""));
        }
        if Path::new(source.name()).is_relative() && here.len() > 2 {
            fir = replace(&fir, &located(&here), &located(""));
        }
        Ok((fir, warnings))
    }

    /// `fir` in the LLVM dialect, apart from its `acc` operations.
    pub fn lower(&self, fir: &str, source: &Source) -> Result<Vec<u8>, Error> {
        let mut command = Command::new(programs().join("fir-opt"));
        command.arg(self.write(Path::new("prepared.fir"), fir.as_bytes())?).args(GENERIC_FORM);
        tracing::trace!("{fir}");
        command.arg(format!("--pass-pipeline=builtin.module({})", LOWERING.join(",")));
        Ok(run(&mut command, source.name(), &[])?.0)
    }
}

/// `text` as MLIR writes it within a string.
fn escape(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\\' => "\\\\".to_owned(),
        b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

fn replace(text: &[u8], old: &str, new: &str) -> Vec<u8> {
    String::from_utf8_lossy(text).replace(old, new).into_bytes()
}

/// What `command` prints, and its warnings. It may call `file` by any of `spellings`.
fn run(
    command: &mut Command,
    file: &str,
    spellings: &[String],
) -> Result<(Vec<u8>, Vec<Diagnostic>), Error> {
    let _span = tracing::debug_span!("flang", ?command).entered();
    let output = command.stdin(Stdio::null()).output();
    let output = output
        .map_err(|error| Error::Flang(format!("{}: {error}", command.get_program().display())))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let diagnostics = messages::parse(&complaint, |name| {
        if spellings.iter().any(|spelling| Path::new(spelling) == Path::new(name)) {
            file
        } else {
            name
        }
        .to_owned()
    });
    match output.status.success() {
        true => Ok((output.stdout, diagnostics)),
        false if messages::has_error(&diagnostics) => Err(Error::Input(diagnostics)),
        false => {
            let cause = complaint.lines().find(|line| !line.trim().is_empty());
            Err(Error::Flang(format!(
                "{file}: {}",
                cause.map_or(output.status.to_string(), str::to_owned)
            )))
        }
    }
}
