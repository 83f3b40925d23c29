//! OpenACC's routines as `openacc_lib.h` declares them, which take their arguments by reference.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};

use pragmata_interface::calls::SYNC;

use super::data_routines::*;
use super::device_routines::*;
use super::thread::with;
use crate::data::{Presence, Variable};
use crate::drivers::Address;
use crate::lock::Lock;

const NOW: c_int = SYNC as c_int;

/// The start of a `CFI_cdesc_t`. A lower bound, an extent and a stride in bytes follow for each axis.
#[repr(C)]
struct Descriptor {
    base: usize,
    element_bytes: usize,
    version: c_int,
    rank: u8,
}

/// All of an array, or else so many `bytes` from its start.
unsafe fn variable(
    clause: &'static str,
    data: *const Descriptor,
    bytes: Option<usize>,
) -> Variable {
    let Descriptor { base, element_bytes, rank, .. } = unsafe { data.read() };
    let mut variable = Variable::new(clause, "the argument", base, bytes.unwrap_or(element_bytes));
    let axes = unsafe { std::slice::from_raw_parts(data.add(1).cast::<[isize; 3]>(), rank.into()) };
    for [_, extent, stride] in axes.iter().rev().filter(|_| bytes.is_none()) {
        variable.add_axis(0, *extent, *stride);
    }
    variable
}

macro_rules! entries {
    ($($name:expr => |$($argument:ident: $ty:ty),*| $(-> $result:ty)? $body:block)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!($name, "_"))]
            unsafe extern "C" fn entry($($argument: $ty),*) $(-> $result)? {
                unsafe { $body }
            }
        };
    )*};
}

/// Those that take only integers, as C's do.
macro_rules! plain {
    ($($name:ident($($argument:ident),*) $(-> $result:ty)?;)*) => {
        entries! { $(stringify!($name) => |$($argument: &c_int),*| $(-> $result)? { $name($(*$argument),*) })* }
    };
}

plain! {
    acc_get_num_devices(kind) -> c_int;
    acc_get_device_type() -> c_int;
    acc_get_device_num(kind) -> c_int;
    acc_set_device_type(kind);
    acc_set_device_num(number, kind);
    acc_get_property(number, kind, property) -> usize;
    acc_init(kind);
    acc_init_device(number, kind);
    acc_shutdown(kind);
    acc_shutdown_device(number, kind);
    acc_on_device(kind) -> c_int;
    acc_async_test(queue) -> c_int;
    acc_async_test_device(queue, number) -> c_int;
    acc_async_test_all() -> c_int;
    acc_async_test_all_device(number) -> c_int;
    acc_wait(queue);
    acc_async_wait(queue);
    acc_wait_device(queue, number);
    acc_wait_async(queue, waiter);
    acc_wait_device_async(queue, waiter, number);
    acc_wait_all();
    acc_async_wait_all();
    acc_wait_all_device(number);
    acc_wait_all_async(waiter);
    acc_wait_all_device_async(waiter, number);
    acc_get_default_async() -> c_int;
    acc_set_default_async(queue);
}

fn from_one(position: c_int) -> c_int {
    if position < 0 { position } else { position + 1 }
}

unsafe fn perform(routine: Routine, data: *const Descriptor, bytes: Option<usize>, queue: c_int) {
    with(|thread| thread.perform(routine, unsafe { variable(routine[2], data, bytes) }, queue))
}

unsafe fn is_present(data: *const Descriptor, bytes: Option<usize>) -> c_int {
    let view = unsafe { variable("present", data, bytes.map(|it| it.max(1))) }.view;
    let device = with(|thread| thread.device());
    device.is_none_or(|it| matches!(it.table.locked().find(&view), Presence::Present(_))).into()
}

entries! {
    "acc_wait_any" => |count: &c_int, queues: *const c_int| -> c_int { from_one(acc_wait_any(*count, queues)) }
    "acc_wait_any_device" => |count: &c_int, queues: *const c_int, number: &c_int| -> c_int {
        from_one(acc_wait_any_device(*count, queues, *number))
    }
    "acc_get_property_string" => |number: &c_int, kind: &c_int, property: &c_int, into: *mut u8, length: usize| {
        let text = acc_get_property_string(*number, *kind, *property).as_ref().map(|it| CStr::from_ptr(it).to_bytes());
        let padded = text.unwrap_or_default().iter().copied().chain(std::iter::repeat(b' '));
        std::slice::from_raw_parts_mut(into, length).iter_mut().zip(padded).for_each(|(place, byte)| *place = byte);
    }
    "acc_deviceptr" => |data: &Descriptor| -> Address { acc_deviceptr(data.base) }
    "acc_hostptr" => |address: &Address| -> usize { acc_hostptr(*address) }
    "acc_free" => |address: &Address| { acc_free(*address) }
    "acc_unmap_data" => |data: &Descriptor| { acc_unmap_data(data.base) }
    "pragmata_is_present" => |data: *const Descriptor| -> c_int { is_present(data, None) }
}

/// For each routine with one clause: the versions for a whole array, and for each kind of size.
macro_rules! clauses {
    ($($name:literal $routine:ident)*) => {$(
        entries! {
            concat!("pragmata_", $name) => |data: *const Descriptor| { perform($routine, data, None, NOW) }
            concat!("pragmata_q", $name) => |data: *const Descriptor, queue: &c_int| {
                perform($routine, data, None, *queue)
            }
        }
        clauses!(@sized $name $routine "4" i32);
        clauses!(@sized $name $routine "8" i64);
    )*};
    (@sized $name:literal $routine:ident $kind:literal $size:ty) => {
        entries! {
            concat!("pragmata_", $name, $kind) => |data: *const Descriptor, bytes: &$size| {
                perform($routine, data, Some(*bytes as usize), NOW)
            }
            concat!("pragmata_q", $name, $kind) => |data: *const Descriptor, bytes: &$size, queue: &c_int| {
                perform($routine, data, Some(*bytes as usize), *queue)
            }
        }
    };
}

clauses! {
    "copyin" COPYIN "create" CREATE "copyout" COPYOUT "copyout_finalize" COPYOUT_FINALIZE
    "delete" DELETE "delete_finalize" DELETE_FINALIZE "update_device" UPDATE_DEVICE "update_self" UPDATE_SELF
}

/// The other routines that take a size.
macro_rules! sized {
    ($($kind:literal $size:ty),*) => {$(entries! {
        concat!("pragmata_is_present", $kind) => |data: *const Descriptor, bytes: &$size| -> c_int {
            is_present(data, Some(*bytes as usize))
        }
        concat!("pragmata_malloc", $kind) => |bytes: &$size| -> Address { acc_malloc(*bytes as usize) }
        concat!("pragmata_map", $kind) => |data: &Descriptor, address: &Address, bytes: &$size| {
            acc_map_data(data.base, *address, *bytes as usize)
        }
        concat!("pragmata_to", $kind) => |into: &usize, from: &Descriptor, bytes: &$size| {
            acc_memcpy_to_device(*into, from.base, *bytes as usize)
        }
        concat!("pragmata_qto", $kind) => |into: &usize, from: &Descriptor, bytes: &$size, queue: &c_int| {
            acc_memcpy_to_device_async(*into, from.base, *bytes as usize, *queue)
        }
        concat!("pragmata_from", $kind) => |into: &Descriptor, from: &usize, bytes: &$size| {
            acc_memcpy_from_device(into.base, *from, *bytes as usize)
        }
        concat!("pragmata_qfrom", $kind) => |into: &Descriptor, from: &usize, bytes: &$size, queue: &c_int| {
            acc_memcpy_from_device_async(into.base, *from, *bytes as usize, *queue)
        }
        concat!("pragmata_on", $kind) => |into: &usize, from: &usize, bytes: &$size| {
            acc_memcpy_device(*into, *from, *bytes as usize)
        }
        concat!("pragmata_qon", $kind) => |into: &usize, from: &usize, bytes: &$size, queue: &c_int| {
            acc_memcpy_device_async(*into, *from, *bytes as usize, *queue)
        }
        concat!("pragmata_d2d", $kind) => |into: &Descriptor, from: &Descriptor, bytes: &$size, target: &c_int, source: &c_int| {
            acc_memcpy_d2d(into.base, from.base, *bytes as usize, *target, *source)
        }
        concat!("pragmata_qd2d", $kind) => |into: &Descriptor, from: &Descriptor, bytes: &$size, target: &c_int, source: &c_int, queue: &c_int| {
            acc_memcpy_d2d_async(into.base, from.base, *bytes as usize, *target, *source, *queue)
        }
    })*};
}

sized!("4" i32, "8" i64);
