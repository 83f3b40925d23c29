//! The files on a command line, which are compiled in their order and linked together.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use pragmata_backend::Scratch;

use super::arguments::{Device, Input, Linking};
use super::messages::Failure;
use super::{abort, files, render};
use crate::compile::Program;
use crate::error::Error;
use crate::options::{Artifact, Options};
use crate::source::Source;

#[derive(Clone)]
pub struct Job {
    pub sources: Vec<Source>,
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
        | Error::FortranOnGpu => Failure::usage(error),
        _ => Failure::input(error),
    }
}

fn is_for_linker(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".o", ".a", ".so"].iter().any(|extension| name.ends_with(extension)) || name.contains(".so.")
}

fn temp_dir() -> Result<Scratch, Failure> {
    Scratch::new()
        .map_err(|error| Failure::input(format!("cannot make a temporary directory: {error}")))
}

impl Job {
    /// A job that `is_native` targets this processor, and keeps no file.
    pub fn new(input: &Input, device: &Device, is_native: bool) -> Result<Self, Failure> {
        let (objects, sources): (Vec<_>, Vec<_>) =
            input.files.iter().cloned().partition(|path| is_for_linker(path));
        let sources =
            sources.iter().map(|path| files::read(path)).collect::<Result<Vec<_>, _>>()?;
        let mut options = Options { device: device.request, ..input.options(is_native) };
        let needs_dir = is_native && sources.iter().any(Source::is_fortran);
        let modules = needs_dir.then(temp_dir).transpose()?.map(Rc::new);
        let default = modules.as_ref().map_or(Path::new("."), |dir| dir.path());
        options.fortran.module_folder.get_or_insert_with(|| default.to_owned());
        Ok(Self { sources, objects, options, _modules: modules })
    }

    /// A job for each source, and the name of its object.
    pub fn split(mut self) -> impl Iterator<Item = (Self, PathBuf)> {
        std::mem::take(&mut self.sources).into_iter().map(move |source| {
            let name = Path::new(Path::new(source.name()).file_name().unwrap_or_default())
                .with_extension("o");
            (Self { sources: vec![source], ..self.clone() }, name)
        })
    }

    pub fn compile(&self, source: &Source) -> Result<Program, Failure> {
        let program = Program::compile(source, &self.options).map_err(failure(source))?;
        render::show(program.warnings(), source);
        Ok(program)
    }

    pub fn link(&self, artifact: Artifact, linking: &Linking) -> Result<Vec<u8>, Failure> {
        let Some((last, others)) = self.sources.split_last() else {
            let link = linking.after(self.objects.clone());
            return link.emit(artifact, &self.options.target).map_err(Failure::input);
        };
        let (dir, mut objects) = (temp_dir()?, Vec::new());
        for (number, source) in others.iter().enumerate() {
            let code =
                self.compile(source)?.emit(Artifact::Object, &[]).map_err(failure(source))?;
            objects.push(dir.path().join(format!("{number}.o")));
            files::write(&objects[number], &code, false)?;
        }
        objects.extend(self.objects.clone());
        self.compile(last)?.link(artifact, &linking.after(objects)).map_err(failure(last))
    }
}
