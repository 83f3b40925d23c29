//! OpenACC's routines for devices and queues. The constants are those of `openacc.h`.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int};
use std::ptr::null;
use std::time::Duration;

use pragmata_interface::calls::{DEFAULT_QUEUE, DEVICE_HOST, DEVICE_NOT_HOST, SYNC, device_type};

use super::exports::exports;
use super::runtime::{Choice, no_gpu};
use super::thread::Thread;
use crate::api::{Api, Error, Result};
use crate::drivers::Listing;
use crate::lock::Lock;

const DEVICE_CURRENT: c_int = -1;
const DEVICE_NONE: c_int = 0;
const DEVICE_DEFAULT: c_int = 1;

const ASYNC_DEFAULT: c_int = -3;

const PROPERTY_MEMORY: c_int = 1;
const PROPERTY_FREE_MEMORY: c_int = 2;
const PROPERTY_SHARED_MEMORY: c_int = 3;
const PROPERTY_NAME: c_int = 0x10001;
const PROPERTY_VENDOR: c_int = 0x10002;
const PROPERTY_DRIVER: c_int = 0x10003;

fn type_of(api: Option<Api>) -> c_int {
    api.and_then(|it| device_type(it.triple())).unwrap_or(DEVICE_HOST) as c_int
}

impl Thread {
    /// The API that `kind` stands for, or None for the host.
    fn api_of(&self, kind: c_int) -> Result<Option<Api>> {
        let api = |choice: Choice| choice.map(|(api, _)| api);
        match kind {
            DEVICE_CURRENT | DEVICE_NONE => self.current().map(api),
            DEVICE_DEFAULT => self.runtime.initial_choice().map(api),
            _ if i64::from(kind) == DEVICE_HOST => Ok(None),
            _ if i64::from(kind) == DEVICE_NOT_HOST => api(self.current()?)
                .or_else(|| self.runtime.accelerator())
                .map(Some)
                .ok_or_else(no_gpu),
            _ => Api::ALL.into_iter().map(Some).find(|it| type_of(*it) == kind).ok_or_else(|| {
                Error::Request(format!(
                    "no device has the type {kind} [acc_error_device_type_unavailable]"
                ))
            }),
        }
    }

    /// A device of `kind`. For a negative `number` it is the current one, or else the best.
    pub(super) fn device_of(&self, kind: c_int, number: c_int) -> Result<Choice> {
        let Some(api) = self.api_of(kind)? else { return Ok(None) };
        let current =
            self.current().ok().flatten().filter(|(own, _)| *own == api).map(|(_, at)| at);
        let is_named = kind != DEVICE_CURRENT || current.is_none();
        self.runtime
            .device_of(api, usize::try_from(number).ok().filter(|_| is_named).or(current))
            .map(Some)
    }

    /// One of the current type.
    pub(super) fn numbered(&self, number: c_int) -> Result<Choice> {
        self.device_of(DEVICE_NONE, number)
    }

    fn choose(&mut self, kind: c_int, number: c_int) -> Result<()> {
        self.choice = Some(self.device_of(kind, number)?);
        *self.runtime.default.locked() = self.choice;
        Ok(())
    }

    fn shut_down(&self, kind: c_int, number: Option<c_int>) -> Result<()> {
        let api = self.api_of(kind)?;
        self.runtime.drain()?;
        let is_meant =
            |(own, at): (Api, usize)| Some(own) == api && number.is_none_or(|it| it as usize == at);
        self.runtime.devices.locked().retain(|key, _| !is_meant(*key));
        Ok(())
    }

    fn listing(&self, number: c_int, kind: c_int) -> Option<Option<&Listing>> {
        match self.device_of(kind, number).ok()? {
            None => (number == 0 || kind == DEVICE_CURRENT).then_some(None),
            Some((api, at)) => Some(self.runtime.listings(api).ok()?.get(at)),
        }
    }

    /// Has `waiter` wait for `only` one queue, or else for all.
    fn wait(&self, only: Option<c_int>, waiter: c_int, number: c_int) -> Result<()> {
        let (only, Some(device)) =
            (only.map(|it| self.queue(it.into())), self.open(self.numbered(number)?)?)
        else {
            return Ok(());
        };
        if only == Some(None) {
            Ok(())
        } else {
            device.queues.wait(only.flatten(), self.queue(waiter.into()))
        }
    }

    fn is_idle(&self, only: Option<c_int>, number: c_int) -> Result<c_int> {
        match (only.map(|it| self.queue(it.into())), self.open(self.numbered(number)?)?) {
            (Some(None), _) | (_, None) => Ok(1),
            (only, Some(device)) => device.queues.is_idle(only.flatten()).map(c_int::from),
        }
    }

    unsafe fn wait_for_any(
        &self,
        count: c_int,
        queues: *const c_int,
        number: c_int,
    ) -> Result<c_int> {
        let all = (0..count).map(|at| (at, unsafe { *queues.add(at as usize) }));
        let all = Vec::from_iter(all.filter(|(_, queue)| i64::from(*queue) != SYNC));
        while !all.is_empty() {
            for (at, queue) in &all {
                if self.is_idle(Some(*queue), number)? != 0 {
                    return Ok(*at);
                }
            }
            std::thread::sleep(Duration::from_micros(20));
        }
        Ok(-1)
    }
}

const NOW: c_int = SYNC as c_int;
const CURRENT: c_int = -1;

exports! { thread;
    fn acc_on_device(kind: c_int) -> c_int { (i64::from(kind) == DEVICE_HOST).into() }

    fn acc_get_num_devices(kind: c_int) -> c_int {
        match thread.api_of(kind).ok().filter(|_| kind != DEVICE_NONE) {
            Some(Some(api)) => thread.runtime.listings(api).map_or(0, |all| Listing::ranking(all).len() as c_int),
            other => other.is_some().into(),
        }
    }

    fn acc_get_device_type() -> c_int { type_of(thread.api_of(DEVICE_CURRENT)?) }

    fn acc_get_device_num(kind: c_int) -> c_int {
        thread.device_of(kind, CURRENT).map_or(-1, |choice| choice.map_or(0, |(_, at)| at as c_int))
    }

    fn acc_set_device_type(kind: c_int) { thread.choose(kind, CURRENT)? }
    fn acc_set_device_num(number: c_int, kind: c_int) { thread.choose(kind, number)? }

    fn acc_init(kind: c_int) {
        thread.choose(kind, CURRENT)?;
        thread.device()?;
    }

    fn acc_init_device(number: c_int, kind: c_int) { thread.open(thread.device_of(kind, number)?)?; }
    fn acc_shutdown(kind: c_int) { thread.shut_down(kind, None)? }
    fn acc_shutdown_device(number: c_int, kind: c_int) { thread.shut_down(kind, Some(number))? }

    fn acc_get_property(number: c_int, kind: c_int, property: c_int) -> usize {
        match (thread.listing(number, kind), property) {
            (Some(None), PROPERTY_SHARED_MEMORY) => 1,
            (Some(Some(device)), PROPERTY_MEMORY) => device.memory as usize,
            (Some(Some(device)), PROPERTY_FREE_MEMORY) => {
                let used = thread.open(thread.device_of(kind, number)?)?.map_or(0, |it| it.heap.used());
                (device.memory as usize).saturating_sub(used)
            }
            _ => 0,
        }
    }

    fn acc_get_property_string(number: c_int, kind: c_int, property: c_int) -> *const c_char {
        let api = thread.api_of(kind).ok().flatten();
        let text = match (thread.listing(number, kind), property) {
            (Some(device), PROPERTY_NAME) => Some(device.map_or("host".to_owned(), |it| it.name.clone())),
            (Some(device), PROPERTY_VENDOR) => Some(device.map_or("Pragmata".to_owned(), |it| it.vendor.clone())),
            (Some(_), PROPERTY_DRIVER) => Some(api.map_or("Pragmata".to_owned(), |it| it.to_string())),
            _ => None,
        };
        text.and_then(|it| CString::new(it).ok()).map_or(null(), |it| it.into_raw().cast_const())
    }

    fn acc_get_default_async() -> c_int { thread.default_queue as c_int }

    fn acc_set_default_async(queue: c_int) {
        thread.default_queue = if queue == ASYNC_DEFAULT { DEFAULT_QUEUE } else { queue.into() };
    }

    fn acc_async_test(queue: c_int) -> c_int { thread.is_idle(Some(queue), CURRENT)? }
    fn acc_async_test_device(queue: c_int, number: c_int) -> c_int { thread.is_idle(Some(queue), number)? }
    fn acc_async_test_all() -> c_int { thread.is_idle(None, CURRENT)? }
    fn acc_async_test_all_device(number: c_int) -> c_int { thread.is_idle(None, number)? }

    fn acc_wait(queue: c_int) { thread.wait(Some(queue), NOW, CURRENT)? }
    fn acc_async_wait(queue: c_int) { thread.wait(Some(queue), NOW, CURRENT)? }
    fn acc_wait_device(queue: c_int, number: c_int) { thread.wait(Some(queue), NOW, number)? }
    fn acc_wait_async(queue: c_int, waiter: c_int) { thread.wait(Some(queue), waiter, CURRENT)? }
    fn acc_wait_device_async(queue: c_int, waiter: c_int, number: c_int) { thread.wait(Some(queue), waiter, number)? }
    fn acc_wait_all() { thread.wait(None, NOW, CURRENT)? }
    fn acc_async_wait_all() { thread.wait(None, NOW, CURRENT)? }
    fn acc_wait_all_device(number: c_int) { thread.wait(None, NOW, number)? }
    fn acc_wait_all_async(waiter: c_int) { thread.wait(None, waiter, CURRENT)? }
    fn acc_wait_all_device_async(waiter: c_int, number: c_int) { thread.wait(None, waiter, number)? }

    fn acc_wait_any(count: c_int, queues: *const c_int) -> c_int {
        unsafe { thread.wait_for_any(count, queues, CURRENT)? }
    }

    fn acc_wait_any_device(count: c_int, queues: *const c_int, number: c_int) -> c_int {
        unsafe { thread.wait_for_any(count, queues, number)? }
    }
}
