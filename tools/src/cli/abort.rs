//! Ends a command that is interrupted, runs out of memory or meets an internal error. Temporary
//! files are removed, and an internal error writes a reproducer.
//!
//! Little is safe in a signal handler, so ours only passes the signal to a thread that waits for it.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::{mem, panic, ptr, thread};

use libc::{
    SIG_DFL, SIG_IGN, SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGSEGV, SIGTERM, SIGTRAP,
};
use pragmata_backend::Scratch;

use super::messages::say;
use super::reproducer;

/// The exit status after an internal error: `EX_SOFTWARE` of `sysexits.h`.
const INTERNAL: c_int = 70;

const INTERRUPTS: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];
const CRASHES: [c_int; 6] = [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP];

/// Sent in place of a signal, for an abort that follows a failed allocation.
const OUT_OF_MEMORY: u8 = 0;

static PIPE: AtomicI32 = AtomicI32::new(-1);

/// The signals that have our handler.
static HANDLED: Mutex<Vec<c_int>> = Mutex::new(Vec::new());

pub fn install_handlers() {
    // Rust ignores it, but neither LLVM's output nor a program under `run` expects that.
    set_action(libc::SIGPIPE, SIG_DFL);
    pragmata_backend::on_fatal_error(on_llvm_error);
    panic::set_hook(Box::new(|panic| internal_error(&panic.to_string().replace('\n', " "))));

    let Ok((mut reader, writer)) = io::pipe() else { return };
    let watcher = thread::Builder::new().spawn(move || {
        block(&CRASHES);
        let mut signal = [0];
        _ = reader.read_exact(&mut signal).map(|()| respond(signal[0]));
    });
    if watcher.is_ok() {
        PIPE.store(writer.into_raw_fd(), Relaxed);
        for signal in INTERRUPTS.into_iter().chain(CRASHES).chain([libc::SIGXFSZ]) {
            match set_action(signal, forward as extern "C" fn(c_int) as usize) {
                // As under `nohup`.
                SIG_IGN => _ = set_action(signal, SIG_IGN),
                _ => HANDLED.lock().unwrap_or_else(PoisonError::into_inner).push(signal),
            }
        }
    }
}

/// Restores the default actions, so that the user's program crashes as usual.
pub fn remove_handlers() {
    for signal in HANDLED.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
        set_action(signal, SIG_DFL);
    }
}

/// Instruction selection may be the first to find that an intrinsic lacks a feature.
fn on_llvm_error(reason: &str) -> ! {
    let Some(intrinsic) = reason.trim().strip_prefix("Cannot select: intrinsic %") else {
        internal_error(&format!("LLVM gave up: {}", reason.trim()))
    };
    Scratch::remove_all();
    say(format_args!(
        "error: {intrinsic} needs a feature that neither the target nor a guard provides"
    ));
    exit(1)
}

pub fn internal_error(cause: &str) -> ! {
    Scratch::remove_all();
    say(format_args!("internal error: {cause}"));
    tracing::debug!("{}", std::backtrace::Backtrace::force_capture());
    let advice = match reproducer::write() {
        Ok(script) => format!("please report it with the directory of {}", script.display()),
        Err(error) => format!("no reproducer could be written: {error}"),
    };
    say(format_args!("note: this is a bug in Pragmata; {advice}"));
    exit(INTERNAL)
}

/// Runs no destructor, since another thread may be at work, or what they would free may be broken.
fn exit(status: c_int) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(status) }
}

/// Returns the action that `signal` had.
fn set_action(signal: c_int, handler: usize) -> usize {
    // SAFETY: zeros are a valid `sigaction`, and our one handler makes only calls that a handler may.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = mem::zeroed();
        // Rust has set a stack aside, on which even an overflow can be handled.
        (new.sa_sigaction, new.sa_flags) = (handler, libc::SA_ONSTACK | libc::SA_RESTART);
        libc::sigaction(signal, &new, &mut old);
        old.sa_sigaction
    }
}

/// Keeps `signals` from this thread. One that is sent to the process may go to any, and the watcher
/// cannot respond from within the handler.
fn block(signals: &[c_int]) {
    // SAFETY: the set is initialized before it is used.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        signals.iter().for_each(|signal| _ = libc::sigaddset(&mut set, *signal));
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
    }
}

extern "C" fn forward(signal: c_int) {
    // The write that passed the limit on file sizes then fails, as on a full disk.
    if signal == libc::SIGXFSZ {
        return;
    }
    let has_no_memory = io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM);
    let byte = if signal == SIGABRT && has_no_memory { OUT_OF_MEMORY } else { signal as u8 };
    // SAFETY: a handler may call these, and the byte outlives the write.
    unsafe {
        libc::write(PIPE.load(Relaxed), ptr::from_ref(&byte).cast(), 1);
        if CRASHES.contains(&signal) {
            // The watcher ends the process, unless it needs a lock that this thread holds.
            (0..10).for_each(|_| _ = libc::sleep(1));
            exit(INTERNAL);
        }
    }
}

fn respond(byte: u8) -> ! {
    let signal = c_int::from(byte);
    if CRASHES.contains(&signal) {
        internal_error(&format!("the compiler crashed with signal {signal}"));
    }
    Scratch::remove_all();
    if byte == OUT_OF_MEMORY {
        say(format_args!("error: there is not enough memory to compile this"));
    } else {
        set_action(signal, SIG_DFL);
        // SAFETY: it has no precondition.
        unsafe { libc::raise(signal) };
    }
    exit(1)
}
