//! One compilation: parse, lower, optimize, and then emit or run.

use std::collections::HashMap;
use std::path::PathBuf;

use ::pragmata_runtime as runtime;
use melior::Context;
use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use pragmata_backend::{self as backend, Format, LlvmModule};
use pragmata_dialects::ir::Op;
use pragmata_frontends::raise;
use pragmata_interface::Description;
use pragmata_passes::{LOWERED, Report, Row, check_entry};
use pragmata_targets::{Family, Target};

use crate::diagnostic::{Diagnostic, Position};
use crate::error::Error;
use crate::frontend::Frontend;
use crate::link::{self, Link};
use crate::offload::Device;
use crate::options::{Artifact, DeviceRequest, Options};
use crate::remarks::record_remarks;
use crate::source::Source;
use crate::{fortran, limits, pass, value_names};

/// A source in MLIR's `llvm` and `omp` dialects, with its hints as loop annotations; or for
/// `spirv-opencl` and `spirv-vulkan`, its kernels in the `spirv` dialect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoweredModule {
    pub text: String,
    pub warnings: Vec<Diagnostic>,
}

const NO_MAIN: &str = "there is no main program; -c makes an object of this file";

enum Code {
    Llvm(LlvmModule),
    Spirv(Vec<u32>),
    Offloaded { host: LlvmModule, kernels: Vec<u8>, api: runtime::Api, index: usize },
}

/// An optimized program, or for a GPU its kernels.
pub struct Program {
    code: Code,
    description: Option<Description>,
    target: Target,
    /// Whether it needs a runtime that can only be linked.
    needs_process: bool,
    report: Vec<Row>,
    warnings: Vec<Diagnostic>,
    /// Why it cannot start, if it cannot.
    entry_errors: Vec<Diagnostic>,
    /// Where each symbol is declared.
    symbols: HashMap<String, Position>,
}

impl LoweredModule {
    pub fn compile(source: &Source, options: &Options) -> Result<Self, Error> {
        limits::with_deep_stack(|| Self::lower(source, options))
    }

    fn lower(source: &Source, options: &Options) -> Result<Self, Error> {
        let frontend = Frontend::new(source, options)?;
        limits::check(source)?;
        let module = if source.is_fortran() {
            let compiled = fortran::compile(source, options, &frontend.target)?;
            let module = raise::import(&frontend.context, &compiled.bitcode);
            let module = module.ok_or(()).map_err(frontend.refusal())?;
            // The importer warns of loop metadata that has had its effect already.
            frontend.diagnostics.take();
            frontend.diagnostics.extend(compiled.warnings);
            module
        } else {
            let mut module = parse(&frontend)?;
            frontend.lower(&mut module, false)?;
            module
        };
        let root = frontend.root(&module);
        Report::of(root).announce(options.strict).map_err(frontend.refusal())?;
        Report::remove_from(root);
        let flags = OperationPrintingFlags::new().enable_debug_info(options.debug_lines, false);
        let text = module.as_operation().to_string_with_flags(flags);
        let text = text.map_err(|error| Error::Backend(error.to_string()))?;
        Ok(Self { text, warnings: frontend.diagnostics.take() })
    }
}

fn parse<'c>(frontend: &'c Frontend<'_>) -> Result<Module<'c>, Error> {
    let _span = tracing::debug_span!("parse").entered();
    frontend.source.parse(&frontend.context).ok_or(()).map_err(frontend.refusal())
}

/// Has LLVM optimize `module`, and records in `report` what it did with each hint.
fn optimize(
    frontend: &Frontend<'_>,
    module: &Module<'_>,
    level: u8,
    report: &mut Report<'_>,
) -> Result<LlvmModule, Error> {
    let mut llvm = frontend.translate(module, &frontend.target, level)?;
    record_remarks(report, llvm.optimize()?, level);
    Ok(llvm)
}

/// Why the program `root` cannot start, if it cannot.
fn entry_errors(frontend: &Frontend<'_>, root: Op<'_>) -> Vec<Diagnostic> {
    let earlier = frontend.diagnostics.take();
    if !root.has_attribute(LOWERED) {
        _ = check_entry(root);
    } else if root.lookup("main").is_none() {
        root.error("no-main", NO_MAIN).emit();
    }
    let errors = frontend.diagnostics.take();
    frontend.diagnostics.extend(earlier);
    errors
}

impl Program {
    /// Compiles a copy of `module`, which may be as written, [sealed](crate::pass::add_sealing) or
    /// [lowered](crate::pass::add_lowering). Operations of your own dialects must be gone.
    pub fn from_module(
        context: &Context,
        module: &Module<'_>,
        options: &Options,
    ) -> Result<Self, Error> {
        pass::verify(context, module)?;
        Self::compile(&Source::new("", Op::from_module(context, module).to_bytecode()), options)
    }

    /// Parses, lowers and optimizes `source`.
    pub fn compile(source: &Source, options: &Options) -> Result<Self, Error> {
        limits::check(source)?;
        let make = if source.is_fortran() { Self::make_of_fortran } else { Self::make };
        limits::with_deep_stack(|| make(source, options))
    }

    fn make_of_fortran(source: &Source, options: &Options) -> Result<Self, Error> {
        let target = options.resolve()?;
        let fortran::Compiled { bitcode, report, warnings } =
            fortran::compile(source, options, &target)?;
        let module = LlvmModule::from_bitcode(&bitcode, &target, options.optimization.min(3))?;
        let whole = Position { file: source.name().to_owned(), ..Position::default() };
        let no_main = || Diagnostic::error(whole.clone(), format!("{NO_MAIN} [no-main]"));
        Ok(Self {
            entry_errors: Vec::from_iter((!module.has_main()).then(no_main)),
            symbols: module.externals().into_iter().map(|name| (name, whole.clone())).collect(),
            code: Code::Llvm(module),
            description: None,
            needs_process: true,
            target,
            report,
            warnings,
        })
    }

    fn make(source: &Source, options: &Options) -> Result<Self, Error> {
        let frontend = Frontend::new(source, options)?;
        let mut module = parse(&frontend)?;
        let entry_errors = entry_errors(&frontend, frontend.root(&module));
        let (description, offloaded) = match options.device {
            Some(_) if !frontend.target.is_host() => {
                return Err(Error::ForeignTarget(frontend.target.triple().to_owned()));
            }
            Some(_) if frontend.root(&module).has_attribute(LOWERED) => {
                return Err(Error::LoweredForDevice);
            }
            Some(DeviceRequest { api, index }) => {
                let all = api.devices()?;
                let index =
                    api.choose(&all, index.or_else(|| frontend.best_device(&module, api, &all)))?;
                let variant =
                    frontend.offload_to(&mut module, &Device::listed(api, &all[index]))?;
                (Some(variant.description), Some((variant.code, api, index)))
            }
            None => (frontend.lower(&mut module, true)?, None),
        };

        let root = frontend.root(&module);
        let mut report = Report::of(root);
        let mut optimized = || optimize(&frontend, &module, options.optimization, &mut report);
        let code = match offloaded {
            Some((kernels, api, index)) => {
                Code::Offloaded { host: optimized()?, kernels, api, index }
            }
            None if frontend.target.family().is_spirv_dialect() => {
                Code::Spirv(frontend.serialize(&module)?)
            }
            None => Code::Llvm(optimized()?),
        };
        report.announce(options.strict).map_err(frontend.refusal())?;

        let place = |op: Op| {
            Some((op.symbol_name()?.to_owned(), Position::of(op.location(), source.name())))
        };
        Ok(Self {
            code,
            needs_process: !options.offload.is_empty(),
            description,
            target: frontend.target.clone(),
            report: value_names::restore(report.rows(), source),
            warnings: frontend.diagnostics.take(),
            entry_errors,
            symbols: root.body().ops().into_iter().filter_map(place).collect(),
        })
    }

    /// What became of each directive, in written order.
    pub fn report(&self) -> &[Row] {
        &self.report
    }

    /// The warnings, one for each refusal among them.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The entry points, arguments and launch shapes of its kernels, unless it is for a CPU alone.
    pub fn description(&self) -> Option<&Description> {
        self.description.as_ref()
    }

    /// The bytes of `artifact`. What is linked is linked with `libraries` too. Of a program for a
    /// device, only the SPIR-V or the PTX of its kernels can be had.
    pub fn emit(self, artifact: Artifact, libraries: &[PathBuf]) -> Result<Vec<u8>, Error> {
        let family = self.target.family();
        if family == Family::Cpu
            && matches!(artifact, Artifact::SharedLibrary | Artifact::Executable)
        {
            return self.link(artifact, &Link { files: libraries.to_vec(), ..Link::default() });
        }
        let result = match (self.code, artifact, family) {
            (Code::Offloaded { kernels, api: runtime::Api::Cuda, .. }, Artifact::Assembly, _) => {
                Ok(kernels)
            }
            (Code::Offloaded { kernels, api, .. }, Artifact::Spirv, _)
                if api != runtime::Api::Cuda =>
            {
                Ok(kernels)
            }
            (Code::Spirv(words), Artifact::Spirv, _) => {
                Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
            }
            (Code::Llvm(module), Artifact::LlvmIr, _) => module.emit(Format::Ir),
            (Code::Llvm(module), Artifact::Assembly, _) => module.emit(Format::Assembly),
            (Code::Llvm(module), Artifact::Object, Family::Cpu | Family::Amdgpu)
            | (Code::Llvm(module), Artifact::Object | Artifact::Spirv, Family::Spirv64) => {
                module.emit(Format::Object)
            }
            _ => return Err(Error::artifact(&self.target)),
        };
        result.map_err(|error| locate(error, &self.symbols))
    }

    /// The bytes of an executable or a shared library, of this program and all that `with` names.
    pub fn link(self, artifact: Artifact, with: &Link) -> Result<Vec<u8>, Error> {
        if artifact == Artifact::Executable && !with.may_have_main() {
            self.check_startable()?;
        }
        let Code::Llvm(module) = self.code else { return Err(Error::artifact(&self.target)) };
        let linkage = link::linkage(artifact, &self.target)?;
        with.complete(Some(module), &self.target, linkage)
            .map_err(|error| locate(error, &self.symbols))
    }

    /// Runs `@main` in this process, with the shared `libraries`, and returns its status. A Fortran
    /// program and one with [`offload`](Options::offload) run in a process of their own.
    pub fn run(self, libraries: &[PathBuf]) -> Result<i32, Error> {
        self.run_after(libraries, || ())
    }

    /// The same, with a call of `prepare` when its code is in memory and has yet to start.
    pub(crate) fn run_after(self, libraries: &[PathBuf], prepare: fn()) -> Result<i32, Error> {
        if !self.target.is_host() {
            return Err(Error::ForeignTarget(self.target.triple().to_owned()));
        }
        self.check_startable()?;
        if self.needs_process {
            return link::execute(&self.emit(Artifact::Executable, libraries)?, &[], None);
        }
        let load = |module, symbols: &[_]| {
            let loaded = backend::load(module, libraries, symbols);
            loaded.inspect(|_| prepare()).map_err(|error| locate(error, &self.symbols))
        };
        match self.code {
            Code::Llvm(module) => Ok(load(module, &[])?.run()),
            Code::Offloaded { host, api, index, .. } => {
                let host = load(host, &runtime::symbols())?;
                Ok(runtime::host(api, index, || host.run())?)
            }
            Code::Spirv(_) => unreachable!("SPIR-V is no host's target"),
        }
    }

    fn check_startable(&self) -> Result<(), Error> {
        if self.entry_errors.is_empty() {
            Ok(())
        } else {
            Err(Error::Input(self.entry_errors.clone()))
        }
    }
}

/// Reports each undefined symbol at its declaration.
fn locate(error: backend::Error, symbols: &HashMap<String, Position>) -> Error {
    let located = |name: &String| {
        let position = symbols.get(name)?.clone();
        let what = match Source::new(&position.file, []).is_fortran() {
            true => format!("{name}; name its source, object or library too"),
            false => format!("@{name}; give it a body, or --link its library"),
        };
        Some(Diagnostic::error(position, format!("nothing defines {what} [undefined]")))
    };
    match &error {
        backend::Error::Undefined(names) => {
            names.iter().map(located).collect::<Option<_>>().map(Error::Input)
        }
        _ => None,
    }
    .unwrap_or_else(|| error.into())
}
