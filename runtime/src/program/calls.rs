//! The functions that compiled directives call. [`pragmata_interface::calls`] describes them.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::slice::from_raw_parts;

use pragmata_interface::Image;

use super::exports::exports;
use super::runtime::Global;
use super::thread::Thread;
use crate::api::{Error, Result};
use crate::data::Variable;
use crate::lock::Lock;

/// `create` gives a declared variable of up to this size its initial value too, as other compilers do.
const MAX_INITIALIZED_BYTES: usize = 4096;

unsafe fn text(pointer: *const c_char) -> &'static str {
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap_or("")
}

unsafe fn register(thread: &Thread, image: usize) -> Result<()> {
    let length = unsafe { (image as *const u64).read_unaligned() };
    let bytes = unsafe { from_raw_parts((image + size_of::<u64>()) as *const u8, length as usize) };
    let foreign =
        || Error::Request("another version of Pragmata has built part of the program".to_owned());
    Image::decode(bytes).map(|own| thread.runtime.register(image, own)).ok_or_else(foreign)
}

impl Thread {
    fn variable(&mut self) -> &mut Variable {
        self.stack.innermost().variables.last_mut().expect("a variable has been named")
    }
}

exports! { thread;
    fn pragmata_open(site: *const c_char, words: *const c_char, condition: i64, queue: i64) -> usize {
        unsafe { thread.push(text(site), text(words), condition != 0, queue)? }
    }

    fn pragmata_await(queue: i64) {
        if let Some((queue, port)) = thread.queue(queue).zip(thread.stack.innermost().port.as_ref()) {
            port.device.queues.wait(Some(queue), port.queue)?;
        }
    }

    fn pragmata_variable(words: *const c_char, name: *const c_char, base: usize, bytes: isize, pointer: usize, pointer_bytes: usize) {
        let mut variable = unsafe { Variable::new(text(words), text(name), base, bytes.max(0) as usize) };
        variable.pointer = (pointer != 0).then_some(pointer..pointer + pointer_bytes);
        thread.stack.innermost().variables.push(variable);
    }

    fn pragmata_axis(first: isize, count: isize, stride: isize) {
        thread.variable().add_axis(first, count, stride)
    }

    fn pragmata_rows() {
        thread.variable().add_rows()
    }

    fn pragmata_begin() {
        thread.stack.begin()?
    }

    fn pragmata_close(depth: usize) {
        thread.stack.close(depth)?
    }

    fn pragmata_close_at(depth: *const usize) {
        thread.stack.close(unsafe { *depth })?
    }

    // The compiler cannot see through it, and so takes a member of a COMMON block for an object of its own.
    fn pragmata_member(address: usize) -> usize {
        address
    }

    fn pragmata_use_device(base: usize) -> u64 {
        thread.stack.use_device(base)?
    }

    fn pragmata_read(variable: usize, copy: usize, bytes: usize) {
        thread.stack.read(variable, copy, bytes)?
    }

    fn pragmata_write(variable: usize, copy: usize, bytes: usize) {
        thread.stack.write(variable, copy, bytes)?
    }

    fn pragmata_peek(address: usize, bytes: usize, is_pointer: i64) -> u64 {
        thread.stack.peek(address, bytes, is_pointer != 0)?
    }

    fn pragmata_declare(site: *const c_char, words: *const c_char, name: *const c_char, address: usize, bytes: usize) {
        let has_value = unsafe { text(words) } == "copyin" || bytes <= MAX_INITIALIZED_BYTES;
        let initial = has_value.then(|| unsafe { from_raw_parts(address as *const u8, bytes) }.to_vec());
        let (site, name) = unsafe { (text(site), text(name)) };
        let mut all = thread.runtime.globals.locked();
        // Each file that has a COMMON block declares it.
        if all.iter().all(|other| other.variable.base != address) {
            all.push(Global { site, variable: Variable::new("create", name, address, bytes), initial });
        }
    }

    fn pragmata_register(image: usize) {
        unsafe { register(thread, image)? }
    }

    fn pragmata_select(image: usize) -> i64 {
        // Another module's constructor may run first.
        if !thread.runtime.is_registered(image) {
            unsafe { register(thread, image)? };
        }
        let device = match thread.stack.construct() {
            Some(construct) => construct.port.as_ref().map(|port| port.device.clone()),
            None => thread.device()?,
        };
        device.map(|it| thread.runtime.kernels(&it, image)).transpose()?.map_or(-1, |it| it.number as i64)
    }

    fn pragmata_is_offloaded() -> i64 {
        thread.stack.construct().is_some_and(|it| it.port.is_some()).into()
    }

    fn pragmata_launch(image: usize, kernel: usize, gangs: usize, words: *const u64, count: usize) {
        let device = &thread.stack.innermost().port.as_ref().expect("a device was selected").device.clone();
        let kernel = thread.runtime.kernels(device, image)?.get(kernel, &*device.heap.driver)?;
        thread.stack.launch(kernel, gangs, unsafe { from_raw_parts(words, count) })?
    }
}
