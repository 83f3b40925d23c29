//! Compiles each batch of a file's units on a thread and in a context of its own.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Scope, ScopedJoinHandle};

use pragmata_backend::Remark;
use pragmata_frontends::raise::{Batch, Description, Rows};

use crate::diagnostic::Diagnostic;
use crate::error::Error;
use crate::frontend::Frontend;
use crate::limits::with_deep_stack;
use crate::options::Options;
use crate::source::Source;
use crate::units::Units;

/// What all batches of a file have in common.
pub struct Job {
    pub source: Source,
    pub options: Options,
    pub description: Description,
    pub tune: Option<String>,
    /// Whether the optimizer that comes next has our passes, and no other follows.
    pub is_final: bool,
}

/// What LLVM has made of the units.
#[derive(Clone)]
pub struct Feedback {
    /// There are none if the loops are optimized only when they are linked.
    pub remarks: Option<Vec<Remark>>,
    /// What a hint begins with in the source's language.
    pub sentinel: String,
}

type Lowered = Result<(Vec<u8>, Vec<Diagnostic>), Error>;

pub struct Worker<'scope> {
    lowered: Receiver<Lowered>,
    feedback: Sender<Feedback>,
    thread: ScopedJoinHandle<'scope, Rows>,
}

impl<'scope> Worker<'scope> {
    pub fn start(scope: &'scope Scope<'scope, '_>, job: &'scope Job, batch: Batch) -> Self {
        let ((deliver, lowered), (feedback, heard)) = (channel(), channel());
        let work = move || {
            let outcome = with_deep_stack(|| job.compile(batch, &deliver, &heard));
            outcome.map_err(|error| deliver.send(Err(error))).unwrap_or_default()
        };
        Self { lowered, feedback, thread: scope.spawn(work) }
    }

    /// Waits for its bitcode and its warnings.
    pub fn lowered(&self) -> Lowered {
        self.lowered.recv().expect("a worker answers")
    }

    /// The rows of all `workers`.
    pub fn finish(workers: Vec<Self>, feedback: &Feedback) -> Rows {
        workers.iter().for_each(|it| _ = it.feedback.send(feedback.clone()));
        workers.into_iter().map(|it| it.thread.join().expect("a worker ends")).collect()
    }
}

impl Job {
    fn compile(
        &self,
        batch: Batch,
        deliver: &Sender<Lowered>,
        heard: &Receiver<Feedback>,
    ) -> Result<Rows, Error> {
        let (frontend, mut rows) = (Frontend::new(&self.source, &self.options)?, Rows::default());
        let mut units = Units::import(&frontend, batch)?;
        self.tune.as_ref().inspect(|text| units.tune(text));
        units.raise(&self.description, &mut rows)?;
        _ = deliver.send(Ok((units.lower(self.is_final)?, frontend.diagnostics.take())));
        if let Ok(Feedback { remarks, sentinel }) = heard.recv() {
            rows.add_lowered(units.rows(remarks), &sentinel);
        }
        Ok(rows)
    }
}
