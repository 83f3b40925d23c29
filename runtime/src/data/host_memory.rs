//! The program's own memory. The C interface has been promised that its addresses are valid.
#![allow(unsafe_code)]

use std::ops::Range;

/// No page is smaller.
const PAGE: usize = 4096;

pub fn bytes<'a>(range: Range<usize>) -> &'a [u8] {
    unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) }
}

pub fn pointer_at(address: usize) -> usize {
    unsafe { (address as *const usize).read_unaligned() }
}

/// Memory that keeps its value may be constant, and so is not written.
pub fn store(address: usize, new: &[u8]) {
    if bytes(address..address + new.len()) != new {
        unsafe { new.as_ptr().copy_to_nonoverlapping(address as *mut u8, new.len()) }
    }
}

/// Stores the words in which `new` differs from `old`. The others may be another variable's.
pub fn store_changes(address: usize, old: &[u8], new: &[u8]) {
    let ((old_words, old_rest), (new_words, new_rest)) =
        (old.as_chunks::<4>(), new.as_chunks::<4>());
    for (at, (old, new)) in old_words.iter().zip(new_words).enumerate() {
        if old != new {
            unsafe { (address as *mut [u8; 4]).add(at).write_volatile(*new) }
        }
    }
    if old_rest != new_rest {
        store(address + new.len() - new_rest.len(), new_rest);
    }
}

/// Copies those pages at `address` that can be read, and leaves the rest of `into` alone.
pub fn read_what_exists(address: usize, into: &mut [u8]) {
    let mut done = 0;
    while let Some(rest) = into.get_mut(done..).filter(|rest| !rest.is_empty()) {
        let from = address.wrapping_add(done);
        let [own, other] = [rest.as_mut_ptr() as usize, from]
            .map(|start| libc::iovec { iov_base: start as _, iov_len: rest.len() });
        done += match unsafe { libc::process_vm_readv(libc::getpid(), &own, 1, &other, 1, 0) } {
            count @ 1.. => count as usize,
            _ if std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT) => {
                PAGE - from % PAGE
            }
            // A sandbox forbids the call.
            _ => return rest.copy_from_slice(bytes(from..from + rest.len())),
        };
    }
}
