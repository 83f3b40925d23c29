//! Collects LLVM's errors and optimization remarks.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};

use llvm_sys::prelude::LLVMContextRef;
use serde::Deserialize;

/// An optimization remark on a numbered loop, or on a loop derived from one.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Remark {
    pub loop_number: i64,
    pub is_analysis: bool,
    pub pass: String,
    pub name: String,
    pub message: String,
    pub arguments: Vec<(String, String)>,
}

impl Remark {
    /// Our own remark, that the optimized code still has the loop.
    pub(crate) fn survived(loop_number: i64) -> Self {
        let (pass, name) = ("pragmata".to_owned(), "Survived".to_owned());
        Self { loop_number, pass, name, ..Self::default() }
    }
}

#[derive(Default)]
pub struct Log {
    pub remarks: Vec<Remark>,
    pub errors: Vec<String>,
    /// Analysis remarks on a block within a loop. The next remark names its header.
    unplaced: Vec<Remark>,
}

impl Log {
    fn record(&mut self, remark: Remark) {
        let loop_number = remark.loop_number;
        tracing::trace!(loop_number, remark.pass, remark.name, remark.message);
        if loop_number < 0 && remark.is_analysis {
            return self.unplaced.push(remark);
        }
        let reasons =
            std::mem::take(&mut self.unplaced).into_iter().filter(|each| each.pass == remark.pass);
        if loop_number >= 0 {
            self.remarks.extend(reasons.map(|each| Remark { loop_number, ..each }));
            self.remarks.push(remark);
        }
    }
}

/// The remarks on numbered loops, of `all` that another process has heard from its optimizer.
pub fn place_remarks(all: Vec<Remark>, survivors: Vec<i64>) -> Vec<Remark> {
    let mut log = Log::default();
    all.into_iter().for_each(|remark| log.record(remark));
    log.remarks.into_iter().chain(survivors.into_iter().map(Remark::survived)).collect()
}

#[repr(C)]
struct RawRemark {
    loop_number: i64,
    is_analysis: bool,
    pass: *const c_char,
    name: *const c_char,
    message: *const c_char,
    arguments: *const *const c_char,
    argument_count: usize,
}

#[repr(C)]
struct Listener {
    remark: unsafe extern "C" fn(&RawRemark, &RefCell<Log>),
    error: unsafe extern "C" fn(*const c_char, &RefCell<Log>),
    data: *const c_void,
    wants_remarks: bool,
}

unsafe extern "C" {
    fn pragmataListen(context: LLVMContextRef, listener: Listener);
}

/// Sends errors, and remarks if they are wanted, to `log`.
///
/// # Safety
///
/// `log` outlives `context` and does not move.
pub unsafe fn listen(context: LLVMContextRef, log: &RefCell<Log>, wants_remarks: bool) {
    let data = std::ptr::from_ref(log).cast();
    unsafe { pragmataListen(context, Listener { remark, error, data, wants_remarks }) }
}

unsafe fn text(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

unsafe extern "C" fn error(message: *const c_char, log: &RefCell<Log>) {
    log.borrow_mut().errors.push(unsafe { text(message) });
}

unsafe extern "C" fn remark(raw: &RawRemark, log: &RefCell<Log>) {
    let argument = |index| unsafe { text(*raw.arguments.add(index)) };
    let [pass, name, message] = [raw.pass, raw.name, raw.message].map(|part| unsafe { text(part) });
    let arguments =
        (0..raw.argument_count).step_by(2).map(|i| (argument(i), argument(i + 1))).collect();
    let RawRemark { loop_number, is_analysis, .. } = *raw;
    log.borrow_mut().record(Remark { loop_number, is_analysis, pass, name, message, arguments });
}
