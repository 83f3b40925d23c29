//! Running flang's programs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use pragmata_backend::Scratch;
use pragmata_targets::Target;

use super::listing::Listing;
use super::messages;
use crate::diagnostic::Diagnostic;
use crate::error::Error;
use crate::options::Options;
use crate::source::Source;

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

/// What one of flang's programs prints, and its warnings.
pub type Output = (Vec<u8>, Vec<Diagnostic>);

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

    /// Its front end. The level of `-O` is for LLVM alone, so that no report depends on it.
    fn front_end(&self, action: &str, module_folder: &Path) -> Command {
        let mut command = Command::new(programs().join("flang"));
        command.args(["-fc1", action, "-O3", "-o", "-", "-triple", self.target.triple()]);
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
        let mut command = self.front_end("-emit-fir", folder);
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

    /// The command that does `action` to `source`, and the names by which flang may call that.
    fn read(&self, action: &str, source: &Source) -> Result<(Command, Vec<String>), Error> {
        let (name, options) = (Path::new(source.name()), &self.options.fortran);
        let mut command =
            self.front_end(action, options.module_folder.as_deref().unwrap_or(self.folder.path()));
        command.arg("-fopenacc").args(AS_WRITTEN.into_iter().flat_map(|flag| ["-mllvm", flag]));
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
        command.arg(&path);

        let absolute = [&path, name].map(|path| std::path::absolute(path).unwrap_or_default());
        let spellings = absolute.into_iter().chain(path.canonicalize()).chain([path.clone()]);
        Ok((command, spellings.map(|spelling| spelling.display().to_string()).collect()))
    }

    fn macros(&self) -> impl Iterator<Item = String> {
        let definitions = &self.options.fortran.definitions;
        let has_version = definitions.iter().any(|each| each.split('=').next() == Some("_OPENACC"));
        let version = (!has_version).then(|| format!("_OPENACC={VERSION}"));
        version.into_iter().chain(definitions.clone()).map(|definition| format!("-D{definition}"))
    }

    pub fn preprocess(&self, source: &Source) -> Result<Listing, Error> {
        let (mut command, spellings) = self.read("-E", source)?;
        command.arg("-fpreprocess-include-lines").args(self.macros());
        let (output, _) = run(&mut command, source.name(), &spellings)?;
        Ok(Listing::parse(&output, |file| {
            let whole = std::path::absolute(file).unwrap_or_default().display().to_string();
            match spellings.contains(&whole) {
                true => source.name().to_owned(),
                false => whole.strip_prefix(&omitted_prefix(source)).unwrap_or(&whole).to_owned(),
            }
        }))
    }

    /// The FIR of `source`, and flang's warnings.
    pub fn compile(&self, source: &Source) -> Result<Output, Error> {
        let (mut command, spellings) = self.read("-emit-fir", source)?;
        emit_fir(command.args(self.macros()), source, &spellings)
    }

    /// The same for a `listing` of `source`, whose lines may be of any length.
    pub fn compile_listing(&self, listing: &Listing, source: &Source) -> Result<Output, Error> {
        let edited = Source::new(source.name(), listing.to_source());
        let (mut command, spellings) = self.read("-emit-fir", &edited)?;
        emit_fir(command.arg("-ffixed-line-length=none"), source, &spellings)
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

/// Flang names files by their whole paths, and the user wants them as they were given: without this.
fn omitted_prefix(source: &Source) -> String {
    let here = env::current_dir().ok().filter(|here| here.parent().is_some());
    let here = here.filter(|_| Path::new(source.name()).is_relative());
    here.map(|here| format!("{}/", here.display())).unwrap_or_default()
}

fn emit_fir(command: &mut Command, source: &Source, spellings: &[String]) -> Result<Output, Error> {
    let (mut fir, warnings) = run(command, source.name(), spellings)?;
    let located = |file: &str| format!("loc(\"{}", escape(file));
    for spelling in spellings {
        fir = replace(&fir, &(located(spelling) + "\""), &(located(source.name()) + "\""));
    }
    Ok((replace(&fir, &located(&omitted_prefix(source)), &located("")), warnings))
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

/// `command` may call `file` by any of `spellings`.
fn run(command: &mut Command, file: &str, spellings: &[String]) -> Result<Output, Error> {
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
