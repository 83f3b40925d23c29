//! The files on a command line, which are compiled in their order and linked together.

use std::mem::take;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use pragmata_backend::Scratch;
use pragmata_launcher::Language;

use super::arguments::{Device, Input, Kind, Linking};
use super::clang::CSource;
use super::files::temp_dir;
use super::messages::Failure;
use super::{abort, files, render};
use crate::compile::Program;
use crate::error::Error;
use crate::options::{Artifact, DeviceRequest, Options};
use crate::source::Source;

#[derive(Clone)]
pub struct Job {
    pub sources: Vec<Source>,
    pub c_sources: Vec<CSource>,
    /// Objects and libraries.
    pub objects: Vec<PathBuf>,
    pub options: Options,
    /// Where the modules of a run go.
    _modules: Option<Rc<Scratch>>,
}

/// Shows the diagnostics of an error against `source`.
pub fn failure(source: &Source) -> impl Fn(Error) -> Failure {
    |error| match error {
        Error::Internal(cause) => abort::internal_error(&cause),
        Error::Input(diagnostics) => {
            render::show(&diagnostics, source);
            Failure::input("")
        }
        Error::Target(_)
        | Error::ForeignTarget(_)
        | Error::Artifact { .. }
        | Error::OffloadTarget
        | Error::FortranOnGpu => Failure::usage(error),
        _ => Failure::input(error),
    }
}

fn is_for_linker(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".o", ".a", ".so"].iter().any(|extension| name.ends_with(extension)) || name.contains(".so.")
}

impl Job {
    /// A job that `is_native` targets this processor, and keeps no file.
    pub fn new(input: &Input, device: &Device, is_native: bool) -> Result<Self, Failure> {
        let (objects, sources): (Vec<_>, Vec<_>) =
            input.files.iter().cloned().partition(|path| is_for_linker(path));
        let c_sources = sources.iter().filter_map(|path| CSource::at(path)).collect();
        let others = sources.iter().filter(|path| CSource::at(path).is_none());
        let sources = others.map(|path| files::read(path)).collect::<Result<Vec<_>, _>>()?;
        let mut options = Options { device: device.request, ..input.options(is_native) };
        let needs_dir = is_native && sources.iter().any(Source::is_fortran);
        let modules = needs_dir.then(temp_dir).transpose()?.map(Rc::new);
        let default = modules.as_ref().map_or(Path::new("."), |dir| dir.path());
        options.fortran.module_folder.get_or_insert_with(|| default.to_owned());
        Ok(Self { sources, c_sources, objects, options, _modules: modules })
    }

    /// Whether it is one file of MLIR.
    pub fn is_one_module(&self) -> bool {
        matches!(&self.sources[..], [source] if !source.is_fortran())
            && self.c_sources.is_empty()
            && self.objects.is_empty()
    }

    /// Has it build kernels for any device of the API that it names, and returns what it named.
    pub fn make_portable(&mut self) -> Option<DeviceRequest> {
        self.options.device.take().inspect(|device| self.options.offload.push(device.api))
    }

    /// A job for each source, and the name of its object.
    pub fn split(mut self) -> impl Iterator<Item = (Self, PathBuf)> {
        let object =
            |path: &Path| Path::new(path.file_name().unwrap_or_default()).with_extension("o");
        let (sources, c_sources) = (take(&mut self.sources), take(&mut self.c_sources));
        let mut jobs = Vec::new();
        for source in sources {
            let name = object(source.name().as_ref());
            jobs.push((Self { sources: vec![source], ..self.clone() }, name));
        }
        for source in c_sources {
            let name = object(&source.path);
            jobs.push((Self { c_sources: vec![source], ..self.clone() }, name));
        }
        jobs.into_iter()
    }

    pub fn compile(&self, source: &Source) -> Result<Program, Failure> {
        let program = Program::compile(source, &self.options).map_err(failure(source))?;
        render::show(program.warnings(), source);
        Ok(program)
    }

    pub fn link(&self, artifact: Artifact, linking: &Linking) -> Result<Vec<u8>, Failure> {
        let others = &self.sources[..self.sources.len().saturating_sub(1)];
        let own = others.iter().map(|source| {
            self.compile(source)?.emit(Artifact::Object, &[]).map_err(failure(source))
        });
        let by_clang = self.c_sources.iter().map(|source| source.compile(&self.options, Kind::Obj));
        let (dir, mut objects) = (temp_dir()?, Vec::new());
        for (number, code) in by_clang.chain(own).enumerate() {
            objects.push(dir.path().join(format!("{number}.o")));
            files::write(&objects[number], &code?, false)?;
        }
        let mut link = linking.after([objects, self.objects.clone()].concat());
        let has_cxx = self.c_sources.iter().any(|source| source.language == Language::Cxx);
        link.flags.extend(has_cxx.then(|| "-lstdc++".into()));
        if !self.c_sources.is_empty() {
            link.flags.extend(["-Wl,--as-needed".into(), "-latomic".into()]);
        }
        match self.sources.last() {
            Some(last) => self.compile(last)?.link(artifact, &link).map_err(failure(last)),
            None => link.emit(artifact, &self.options.target).map_err(Failure::input),
        }
    }
}
