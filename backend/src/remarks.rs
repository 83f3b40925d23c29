//! Collects what LLVM says while it works.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};

use llvm_sys::prelude::LLVMContextRef;

/// Something that a pass said about a numbered loop, or about a loop that it made of one.
#[derive(Clone, Debug)]
pub struct Remark {
    pub loop_number: i64,
    pub pass: String,
    pub name: String,
    pub message: String,
    pub arguments: Vec<(String, String)>,
}

impl Remark {
    /// Our own remark, that the optimized code still has the loop.
    pub(crate) fn survived(loop_number: i64) -> Self {
        let (pass, name) = ("pragmata".to_owned(), "Survived".to_owned());
        Self { loop_number, pass, name, message: String::new(), arguments: Vec::new() }
    }
}

#[derive(Default)]
pub struct Heard {
    pub remarks: Vec<Remark>,
    pub errors: Vec<String>,
    /// Reasons that name some block within a loop. The verdict that follows names its header.
    unplaced: Vec<Remark>,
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
    remark: unsafe extern "C" fn(&RawRemark, &RefCell<Heard>),
    error: unsafe extern "C" fn(*const c_char, &RefCell<Heard>),
    data: *const c_void,
    wants_remarks: bool,
}

unsafe extern "C" {
    fn pragmataListen(context: LLVMContextRef, listener: Listener);
}

/// Sends errors, and remarks if they are wanted, to `heard`.
///
/// # Safety
///
/// `heard` outlives `context` and does not move.
pub unsafe fn listen(context: LLVMContextRef, heard: &RefCell<Heard>, wants_remarks: bool) {
    let data = std::ptr::from_ref(heard).cast();
    unsafe { pragmataListen(context, Listener { remark, error, data, wants_remarks }) }
}

unsafe fn text(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

unsafe extern "C" fn error(message: *const c_char, heard: &RefCell<Heard>) {
    heard.borrow_mut().errors.push(unsafe { text(message) });
}

unsafe extern "C" fn remark(raw: &RawRemark, heard: &RefCell<Heard>) {
    let argument = |index| unsafe { text(*raw.arguments.add(index)) };
    let [pass, name, message] = [raw.pass, raw.name, raw.message].map(|part| unsafe { text(part) });
    let arguments =
        (0..raw.argument_count).step_by(2).map(|i| (argument(i), argument(i + 1))).collect();
    let remark = Remark { loop_number: raw.loop_number, pass, name, message, arguments };
    tracing::trace!(loop_number = remark.loop_number, remark.pass, remark.name, remark.message);

    let heard = &mut *heard.borrow_mut();
    if raw.loop_number < 0 && raw.is_analysis {
        return heard.unplaced.push(remark);
    }
    let reasons =
        std::mem::take(&mut heard.unplaced).into_iter().filter(|each| each.pass == remark.pass);
    if raw.loop_number >= 0 {
        heard
            .remarks
            .extend(reasons.map(|reason| Remark { loop_number: raw.loop_number, ..reason }));
        heard.remarks.push(remark);
    }
}
