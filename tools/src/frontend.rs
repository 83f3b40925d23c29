//! The part of a compilation that happens in MLIR.

use melior::Context;
use melior::ir::Module;
use melior::ir::operation::OperationLike;
use melior::pass::PassManager;
use melior::utility::register_all_llvm_translations;
use pragmata_backend::LlvmModule;
use pragmata_dialects::ir::{AttributeExt, Op};
use pragmata_interface::Description;
use pragmata_passes::{LOWERED, description, serialize_spirv};
use pragmata_targets::{Family, Target};

use crate::diagnostic::{Collector, Diagnostic};
use crate::error::Error;
use crate::options::Options;
use crate::pass;
use crate::source::Source;

pub struct Frontend<'a> {
    pub context: Context,
    pub diagnostics: Collector,
    pub target: Target,
    pub source: &'a Source,
    pub options: &'a Options,
}

impl<'a> Frontend<'a> {
    pub fn new(source: &'a Source, options: &'a Options) -> Result<Self, Error> {
        let target = options.resolve()?;
        let context = Context::new_with_registry(&pragmata_dialects::registry(), false);
        register_all_llvm_translations(&context);
        // It numbers loops for the back end, even in a module that came here lowered.
        context.get_or_load_dialect("hint");
        let diagnostics = Collector::attach(&context, source.name());
        Ok(Self { context, diagnostics, source, options, target })
    }

    pub fn refusal<Cause>(&self) -> impl Fn(Cause) -> Error {
        |_| Error::Input(self.diagnostics.take())
    }

    pub fn root<'m>(&'m self, module: &'m Module<'_>) -> Op<'m> {
        Op::from_module(&self.context, module)
    }

    /// Lowers `module` to the target's dialect, leaving the report in it. For a GPU, that leaves
    /// only the kernels, which are described. `is_compiled` says whether our back end comes next.
    pub fn lower(
        &self,
        module: &mut Module<'_>,
        is_compiled: bool,
    ) -> Result<Option<Description>, Error> {
        let wanted = self.target.triple();
        match self.root(module).attribute(LOWERED) {
            None if !self.options.offload.is_empty() => self.offload_to_any(
                module,
                &self.options.lowering(is_compiled && self.options.optimization > 1),
            )?,
            Some(_) if !self.options.offload.is_empty() => return Err(Error::LoweredForDevice),
            None => self.run(module, &self.options.passes(&self.target, is_compiled))?,
            Some(triple) if triple.as_str() == Some(wanted) => {}
            Some(triple) => {
                let message =
                    format!("it was lowered for {triple}, and the target is \"{wanted}\"");
                return Err(self.refusal()(self.root(module).error("target", message).emit()));
            }
        }
        if self.target.family() == Family::Cpu {
            return Ok(None);
        }
        let description = description(self.root(module));
        if description.kernels.is_empty() {
            let message = "there is no compute construct or public function to make a kernel of";
            return Err(self.refusal()(self.root(module).error("device", message).emit()));
        }
        Ok(Some(description))
    }

    pub fn translate(
        &self,
        module: &Module<'_>,
        target: &Target,
        level: u8,
    ) -> Result<LlvmModule, Error> {
        LlvmModule::translate(module, target, level).map_err(|error| match error {
            pragmata_backend::Error::Translation => self.refusal()(()),
            other => other.into(),
        })
    }

    /// For a module that was not parsed. Only a failure that names a rule is the input's.
    pub fn verify(&self, module: &Module<'_>) -> Result<(), Error> {
        if module.as_operation().verify() {
            return Ok(());
        }
        match self.diagnostics.take() {
            emitted if emitted.last().is_some_and(Diagnostic::names_rule) => {
                Err(Error::Input(emitted))
            }
            emitted => {
                Err(Error::Internal(format!("the raiser has failed: {}", Error::Input(emitted))))
            }
        }
    }

    pub fn serialize(&self, module: &Module<'_>) -> Result<Vec<u32>, Error> {
        serialize_spirv(self.root(module)).map_err(self.refusal())
    }

    pub fn run(&self, module: &mut Module<'_>, passes: &str) -> Result<(), Error> {
        let _span = tracing::debug_span!("lower").entered();
        let manager = PassManager::new(&self.context);
        pass::add(&manager, passes)?;
        // Verifying after every pass takes a third of the time, and only finds our own bugs.
        manager.enable_verifier(cfg!(debug_assertions));
        let outcome = manager.run(module);
        let emitted = self.diagnostics.take();
        let has_panicked = emitted.iter().any(|each| each.message.ends_with("[internal]"));
        // A pass that refuses the input names a rule, and may leave the module in any state.
        let is_refused = outcome.is_err() && emitted.last().is_some_and(Diagnostic::names_rule);
        if has_panicked || !is_refused && !module.as_operation().verify() {
            let cause = self.diagnostics.take().into_iter().chain(emitted.last().cloned()).next();
            let cause =
                cause.map_or(String::new(), |it| format!("{}: {}", it.position, it.message));
            return Err(Error::Internal(format!("a pass has failed: {cause}")));
        }
        self.diagnostics.extend(emitted);
        outcome.map_err(self.refusal())
    }
}
