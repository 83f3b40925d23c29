//! The state of one of the program's threads, and the end of a program that has failed.
//!
//! Compiled code cannot be unwound. An executable exits. But a library must not exit the process, so a
//! program in a JIT runs on its own thread, which is parked forever after an error.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, LazyLock, Once};
use std::thread;

use pragmata_interface::calls::{DEFAULT_QUEUE, SYNC};
use tracing::level_filters::LevelFilter;

use super::runtime::{Choice, Runtime};
use crate::api::{Api, Error, Result, failed_to};
use crate::data::{Device, Directive, Port, Stack};
use crate::lock::Lock;

/// Eight times what a main thread usually has.
const STACK_BYTES: usize = 64 << 20;

pub struct Thread {
    pub stack: Stack,
    pub runtime: Arc<Runtime>,
    /// What it has asked for.
    pub choice: Option<Choice>,
    pub default_queue: i64,
    /// Where the outcome of a program in a JIT goes.
    outcome: Option<Sender<Result<i32>>>,
}

thread_local! {
    /// It has no destructor, since the program's own may still use directives.
    static THREAD: RefCell<ManuallyDrop<Option<Thread>>> = const { RefCell::new(ManuallyDrop::new(None)) };
}

/// That of an executable and its libraries.
static RUNTIME: LazyLock<Arc<Runtime>> = LazyLock::new(|| {
    if let Some(level) =
        std::env::var("PRAGMATA_LOG").ok().and_then(|it| it.parse::<LevelFilter>().ok())
    {
        _ = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).try_init();
    }
    Arc::default()
});

static HAS_FAILED: AtomicBool = AtomicBool::new(false);

impl Thread {
    fn new(runtime: Arc<Runtime>, outcome: Option<Sender<Result<i32>>>) -> Self {
        Self {
            stack: Stack::default(),
            runtime,
            choice: None,
            default_queue: DEFAULT_QUEUE,
            outcome,
        }
    }

    pub fn current(&self) -> Result<Choice> {
        self.choice.map_or_else(|| self.runtime.default_choice(), Ok)
    }

    pub fn open(&self, choice: Choice) -> Result<Option<Arc<Device>>> {
        static AT_EXIT: Once = Once::new();
        let device = choice.map(|which| self.runtime.device(which)).transpose()?;
        if device.is_some() && self.outcome.is_none() {
            // It then runs ahead of the handlers of the driver.
            AT_EXIT.call_once(|| _ = unsafe { libc::atexit(drain) });
        }
        Ok(device)
    }

    /// The current one, unless that is the host.
    pub fn device(&self) -> Result<Option<Arc<Device>>> {
        self.open(self.current()?)
    }

    /// The queue that an argument of `async` or `wait` names, unless it is the synchronous one.
    pub fn queue(&self, number: i64) -> Option<i64> {
        Some(if number == DEFAULT_QUEUE { self.default_queue } else { number })
            .filter(|it| *it != SYNC)
    }

    pub fn port(&self, queue: i64) -> Result<Option<Rc<Port>>> {
        Ok(self.device()?.map(|device| Rc::new(Port::new(device, self.queue(queue)))))
    }

    /// Opens a directive, and returns its depth.
    pub fn push(
        &mut self,
        site: &'static str,
        words: &'static str,
        is_on: bool,
        queue: i64,
    ) -> Result<usize> {
        let port = match self.stack.construct() {
            _ if !is_on => None,
            Some(construct) if words == "launch" => construct.port.clone(),
            _ => self.port(queue)?,
        };
        self.stack.0.push(Directive::new(site, words, port));
        Ok(self.stack.0.len() - 1)
    }
}

extern "C" fn drain() {
    if !HAS_FAILED.load(Ordering::Relaxed)
        && let Err(error) = RUNTIME.drain()
    {
        report(&error);
        unsafe { libc::_exit(1) };
    }
}

fn flush() {
    // SAFETY: this flushes all of C's streams, for what the program has printed so far.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

fn report(error: &Error) {
    flush();
    eprintln!("error: {error}");
}

/// Does `work` for the calling thread, or else ends the program.
pub fn with<T>(work: impl FnOnce(&mut Thread) -> Result<T>) -> T {
    let new = || Thread::new(RUNTIME.clone(), None);
    let error = match THREAD.with_borrow_mut(|own| work(own.get_or_insert_with(new))) {
        Ok(result) => return result,
        Err(error) => error,
    };
    match THREAD.with_borrow_mut(|own| own.take_if(|it| it.outcome.is_some())) {
        Some(thread) => end(thread, Err(error)),
        None if !HAS_FAILED.swap(true, Ordering::Relaxed) => {
            report(&error);
            _ = RUNTIME.drain();
            std::process::exit(1);
        }
        None => {}
    }
    loop {
        thread::park();
    }
}

fn end(mut thread: Thread, outcome: Result<i32>) {
    flush();
    let (sender, drained) = (thread.outcome.take(), thread.runtime.drain());
    drop(thread);
    sender.map(|sender| sender.send(outcome.and_then(|status| drained.map(|()| status))));
}

/// Runs `program`, whose calls of [`symbols`](super::symbols) go to the device of `api` at `index`.
pub fn host(api: Api, index: usize, program: impl FnOnce() -> i32 + Send + 'static) -> Result<i32> {
    let (sender, outcome) = channel();
    let run = move || {
        let runtime = Runtime::default();
        *runtime.default.locked() = Some(Some((api, index)));
        THREAD.with_borrow_mut(|own| own.replace(Thread::new(runtime.into(), Some(sender))));
        let status = program();
        THREAD.with_borrow_mut(|own| own.take()).into_iter().for_each(|it| end(it, Ok(status)));
    };
    thread::Builder::new().stack_size(STACK_BYTES).spawn(run).map_err(failed_to("get a thread"))?;
    outcome.recv().map_err(failed_to("finish the program"))?
}
