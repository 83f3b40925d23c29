//! The functions that the host part of a program calls, and the thread on which it runs.
//!
//! Compiled code cannot be unwound, and a library must not exit the process. So a program runs on
//! its own thread, which is parked forever after an error.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use pragmata_interface::{Description, calls};

use crate::api::Result;
use crate::driver::{Device, failed_to};
use crate::session::Session;

/// Eight times what a main thread usually has.
const STACK_BYTES: usize = 64 << 20;

thread_local! {
    static RUN: RefCell<Option<(Session, Sender<Result<i32>>)>> = const { RefCell::new(None) };
}

/// The name and the address of each function.
pub fn symbols() -> [(&'static str, usize); 4] {
    [
        (calls::ENTER, enter as *const ()),
        (calls::EXIT, exit as *const ()),
        (calls::LAUNCH, launch as *const ()),
        (calls::WAIT, wait as *const ()),
    ]
    .map(|(name, address)| (name, address as usize))
}

/// Runs `program`, whose calls of [`symbols`] go to the kernels of `module` on `device`. `set`
/// has the ids of the predicates that hold there.
pub fn host(
    device: Device,
    module: &[u32],
    description: Description,
    set: &[u32],
    program: impl FnOnce() -> i32 + Send + 'static,
) -> Result<i32> {
    let session = Session::new(device, module, description, set)?;
    let (sender, outcome) = channel();
    let run = move || {
        RUN.set(Some((session, sender.clone())));
        let status = program();
        drop(RUN.take());
        _ = sender.send(Ok(status));
    };
    thread::Builder::new().stack_size(STACK_BYTES).spawn(run).map_err(failed_to("get a thread"))?;
    outcome.recv().map_err(failed_to("finish the program"))?
}

fn with_session(work: impl FnOnce(&mut Session) -> Result<()>) {
    let outcome = RUN.with_borrow_mut(|run| run.as_mut().map(|(session, _)| work(session)));
    let Err(error) = outcome.expect("the compiler refuses programs that start threads") else {
        return;
    };
    // SAFETY: this flushes all of C's streams, for what the program has printed so far.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    if let Some((session, sender)) = RUN.take() {
        drop(session);
        _ = sender.send(Err(error));
    }
    loop {
        thread::park();
    }
}

unsafe extern "C" fn enter(site: usize, words: *const i64, count: usize) {
    with_session(|session| unsafe { session.enter(site, std::slice::from_raw_parts(words, count)) })
}

extern "C" fn exit() {
    with_session(Session::exit)
}

unsafe extern "C" fn launch(kernel: usize, gangs: usize, words: *const i64, count: usize) {
    with_session(|session| {
        session.launch(kernel, gangs, unsafe { std::slice::from_raw_parts(words, count) })
    })
}

extern "C" fn wait() {
    with_session(Session::wait)
}
