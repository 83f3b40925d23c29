//! Compiles the units that the plugin for LLVM sends: bitcode with markers in, and plain bitcode out.

use melior::ir::Module;
use pragmata_backend::{LlvmModule, Remark};
use pragmata_dialects::ir::{AttributeExt, ContextExt};
use pragmata_frontends::pragmas;
use pragmata_frontends::raise::{self, Batch, Description, Rows};
use pragmata_passes::analysis::calls::{has_body, is_function};
use pragmata_passes::support::function_target::TUNE;
use pragmata_passes::support::report::LOOP_NUMBER;
use pragmata_passes::{Report, Row, Status};

use crate::error::Error;
use crate::frontend::Frontend;
use crate::remarks::record_remarks;

pub struct Units<'c> {
    frontend: &'c Frontend<'c>,
    module: Module<'c>,
    batch: Batch,
}

impl<'c> Units<'c> {
    pub fn import(frontend: &'c Frontend<'c>, batch: Batch) -> Result<Self, Error> {
        let module = raise::import(&frontend.context, frontend.source.bytes());
        let module = module.ok_or(()).map_err(frontend.refusal())?;
        batch.select(frontend.root(&module));
        Ok(Self { frontend, module, batch })
    }

    /// Gives every function a tune string.
    pub fn tune(&self, text: &str) {
        let root = self.frontend.root(&self.module);
        for function in root.body().ops().into_iter().filter(|op| is_function(*op) && has_body(*op))
        {
            function.set_attribute(TUNE, root.context().string(text));
        }
    }

    pub fn raise(&mut self, description: &Description, rows: &mut Rows) -> Result<(), Error> {
        let _span = tracing::debug_span!("raise").entered();
        let frontend = self.frontend;
        raise::prepare(frontend.root(&self.module), description, rows);
        frontend.run(&mut self.module, raise::STRUCTURING)?;
        let root = frontend.root(&self.module);
        raise::raise(root, pragmas::translate, rows).map_err(frontend.refusal())?;
        tracing::trace!("raised:\n{root}");
        frontend.verify(&self.module)
    }

    /// `is_final` says whether the optimizer that comes next has our passes, and no other follows.
    pub fn lower(&mut self, is_final: bool) -> Result<Vec<u8>, Error> {
        let frontend = self.frontend;
        frontend.lower(&mut self.module, is_final)?;
        for op in frontend.root(&self.module).visit() {
            if let Some(own) = op.attribute(LOOP_NUMBER).and_then(|it| it.as_integer()) {
                op.set_attribute(LOOP_NUMBER, op.context().integer(self.batch.in_file(own)));
            }
        }
        raise::number_lines(frontend.root(&self.module));
        frontend.run(&mut self.module, "ensure-debug-info-scope-on-llvm-func")?;
        let level = frontend.options.optimization;
        Ok(LlvmModule::translate(&self.module, &frontend.target, level)?.to_bitcode())
    }

    /// There are no `remarks` if the loops are optimized only when they are linked.
    pub fn rows(&self, remarks: Option<Vec<Remark>>) -> Vec<Row> {
        let mut report = Report::of(self.frontend.root(&self.module));
        match remarks {
            Some(all) => {
                let own = |it: Remark| {
                    Some(Remark { loop_number: self.batch.own(it.loop_number)?, ..it })
                };
                let remarks = all.into_iter().filter_map(own).collect();
                record_remarks(&mut report, remarks, self.frontend.options.optimization)
            }
            None => {
                for outcome in report.outcomes_mut().filter(|it| it.request.is_some()) {
                    outcome.status = Status::Adjusted;
                    outcome.detail = "it is passed on to the link-time optimizer".to_owned();
                }
            }
        }
        report.rows()
    }
}
