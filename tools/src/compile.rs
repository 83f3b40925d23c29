//! One compilation: parse, lower, optimize, and then emit or run.

use std::collections::HashMap;
use std::path::PathBuf;

use melior::Context;
use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::pass::PassManager;
use melior::utility::{parse_pass_pipeline, register_all_llvm_translations};
use pragmata_backend::{self as backend, Format, Linkage, LlvmModule};
use pragmata_dialects::ir::Op;
use pragmata_passes::{Lowering, Optimization, Remark, Report, Row, check_entry, settle};
use pragmata_targets::{Target, TargetRequest};

use crate::diagnostic::Collector;
use crate::{Diagnostic, Error, Position, Severity, Source};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub target: TargetRequest,
    /// From 0 to 3, as in `-O`.
    pub optimization: u8,
    /// Allow contraction, reordering and approximation everywhere.
    pub fast_math: bool,
    /// Make a refused directive an error.
    pub strict: bool,
    /// Give the code line information.
    pub debug_lines: bool,
}

impl Default for Options {
    fn default() -> Self {
        let target = TargetRequest::default();
        Self { target, optimization: 3, fast_math: false, strict: false, debug_lines: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Artifact {
    /// The IR after LLVM's optimizer.
    LlvmIr,
    Assembly,
    Object,
    SharedLibrary,
    Executable,
}

/// A source in MLIR's `llvm` and `omp` dialects, with its hints as loop annotations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoweredModule {
    pub text: String,
    pub warnings: Vec<Diagnostic>,
}

/// An optimized program.
pub struct Program {
    module: LlvmModule,
    target: Target,
    report: Vec<Row>,
    warnings: Vec<Diagnostic>,
    /// Why it cannot start, if it cannot.
    entry_faults: Vec<Diagnostic>,
    /// Where each symbol is declared.
    symbols: HashMap<String, Position>,
}

/// What MLIR needs for one source.
struct Frontend<'a> {
    context: Context,
    diagnostics: Collector,
    source: &'a Source,
    options: &'a Options,
    target: Target,
}

impl<'a> Frontend<'a> {
    fn new(source: &'a Source, options: &'a Options) -> Result<Self, Error> {
        let target = Target::resolve(&options.target)?;
        pragmata_passes::register_passes();
        let context = Context::new_with_registry(&pragmata_dialects::registry(), false);
        register_all_llvm_translations(&context);
        let diagnostics = Collector::attach(&context, source.name());
        Ok(Self { context, diagnostics, source, options, target })
    }

    fn refusal<Cause>(&self) -> impl Fn(Cause) -> Error {
        |_| Error::Input(self.diagnostics.take())
    }

    fn parse(&self) -> Result<Module<'_>, Error> {
        let _span = tracing::debug_span!("parse").entered();
        self.source.parse(&self.context).ok_or(()).map_err(self.refusal())
    }

    /// Lowers `module` to the LLVM dialect, leaving the report in it.
    fn lower(&self, module: &mut Module<'_>) -> Result<(), Error> {
        let _span = tracing::debug_span!("lower").entered();
        let lowering =
            Lowering { target: self.options.target.clone(), fast_math: self.options.fast_math };
        let lines =
            if self.options.debug_lines { ",ensure-debug-info-scope-on-llvm-func" } else { "" };
        let manager = PassManager::new(&self.context);
        let pipeline = format!("builtin.module({}{lines})", lowering.passes());
        parse_pass_pipeline(manager.as_operation_pass_manager(), &pipeline)
            .map_err(|error| Error::Backend(error.to_string()))?;
        manager.run(module).map_err(self.refusal())
    }
}

impl LoweredModule {
    pub fn compile(source: &Source, options: &Options) -> Result<Self, Error> {
        let frontend = Frontend::new(source, options)?;
        let mut module = frontend.parse()?;
        frontend.lower(&mut module)?;
        let root = Op::from_module(&frontend.context, &module);
        Report::of(root).announce(options.strict).map_err(frontend.refusal())?;
        Report::remove_from(root);
        let flags = OperationPrintingFlags::new().enable_debug_info(options.debug_lines, false);
        let text = module.as_operation().to_string_with_flags(flags);
        let text = text.map_err(|error| Error::Backend(error.to_string()))?;
        Ok(Self { text, warnings: frontend.diagnostics.take() })
    }
}

impl Program {
    pub fn compile(source: &Source, options: &Options) -> Result<Self, Error> {
        let frontend = Frontend::new(source, options)?;
        let mut module = frontend.parse()?;
        let root = Op::from_module(&frontend.context, &module);
        let entry_faults =
            check_entry(root).map_or_else(|_| frontend.diagnostics.take(), |()| Vec::new());
        frontend.lower(&mut module)?;

        let root = Op::from_module(&frontend.context, &module);
        let mut llvm = LlvmModule::translate(&module, &frontend.target, options.optimization)
            .map_err(|error| match error {
                backend::Error::Translation => frontend.refusal()(()),
                other => Error::Backend(other.to_string()),
            })?;
        let remarks = llvm.optimize().map_err(|error| Error::Backend(error.to_string()))?;
        let remarks = Vec::from_iter(remarks.into_iter().map(|remark| {
            let backend::Remark { loop_number, pass, name, message, arguments } = remark;
            Remark { loop_number, pass, name, message, arguments }
        }));
        let mut report = Report::of(root);
        settle(
            &mut report,
            if options.optimization == 0 {
                Optimization::None
            } else {
                Optimization::Remarks(&remarks)
            },
        );
        report.announce(options.strict).map_err(frontend.refusal())?;

        let place = |op: Op| {
            Some((op.symbol_name()?.to_owned(), Position::of(op.location(), source.name())))
        };
        Ok(Self {
            module: llvm,
            target: frontend.target.clone(),
            report: report.rows(),
            warnings: frontend.diagnostics.take(),
            entry_faults,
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

    /// The bytes of `artifact`. What is linked is linked with `libraries` too.
    pub fn emit(self, artifact: Artifact, libraries: &[PathBuf]) -> Result<Vec<u8>, Error> {
        match artifact {
            Artifact::Executable => self.check_startable()?,
            Artifact::SharedLibrary => self.check_host()?,
            _ => {}
        }
        let result = match artifact {
            Artifact::LlvmIr => self.module.emit(Format::Ir),
            Artifact::Assembly => self.module.emit(Format::Assembly),
            Artifact::Object => self.module.emit(Format::Object),
            Artifact::SharedLibrary => backend::link(self.module, Linkage::Shared, libraries),
            Artifact::Executable => backend::link(self.module, Linkage::Executable, libraries),
        };
        result.map_err(|error| locate(error, &self.symbols))
    }

    /// Runs `@main` in this process, with the shared `libraries`, and returns its status.
    pub fn run(self, libraries: &[PathBuf]) -> Result<i32, Error> {
        self.check_startable()?;
        backend::run(self.module, libraries).map_err(|error| locate(error, &self.symbols))
    }

    fn check_host(&self) -> Result<(), Error> {
        if self.target.is_host() {
            Ok(())
        } else {
            Err(Error::ForeignTarget(self.target.triple().to_owned()))
        }
    }

    fn check_startable(&self) -> Result<(), Error> {
        if self.entry_faults.is_empty() {
            self.check_host()
        } else {
            Err(Error::Input(self.entry_faults.clone()))
        }
    }
}

/// Puts each undefined symbol down to its declaration.
fn locate(error: backend::Error, symbols: &HashMap<String, Position>) -> Error {
    let located = |name: &String| {
        Some(Diagnostic {
            severity: Severity::Error,
            position: symbols.get(name)?.clone(),
            message: format!(
                "nothing defines @{name}; give it a body, or --link its library [undefined]"
            ),
            notes: Vec::new(),
        })
    };
    match &error {
        backend::Error::Undefined(names) => {
            names.iter().map(located).collect::<Option<_>>().map(Error::Input)
        }
        _ => None,
    }
    .unwrap_or_else(|| Error::Backend(error.to_string()))
}
