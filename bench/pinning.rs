//! Keeps the threads of this process apart while they are timed.
//!
//! After a pause, Linux can leave a worker on the core of the thread that woke it for seconds on end, though
//! another is idle. `OMP_PROC_BIND` would not reach OpenBLAS, and would bind the compilers that we start.
#![allow(unsafe_code)]

use libc::{CPU_ISSET, CPU_SET, cpu_set_t, pid_t};

use crate::Result;

/// The main thread has the first core, and the workers of each pool take the others in turn.
pub struct Pinned {
    threads: Vec<pid_t>,
    allowed: cpu_set_t,
}

impl Pinned {
    pub fn all_threads() -> Result<Self> {
        let mut threads = Vec::new();
        for entry in std::fs::read_dir("/proc/self/task")? {
            threads.push(entry?.file_name().to_string_lossy().parse()?);
        }
        // Ids wrap around, so the main thread need not have the least.
        threads.sort_by_key(|it: &pid_t| (it.unsigned_abs() != std::process::id(), *it));
        let mut allowed = empty_set();
        // SAFETY: the set has the size that is given, and each core is within it.
        let cores = unsafe {
            libc::sched_getaffinity(0, size_of::<cpu_set_t>(), &mut allowed);
            Vec::from_iter((0..libc::CPU_SETSIZE as usize).filter(|it| CPU_ISSET(*it, &allowed)))
        };
        let turns = cores.iter().take(1).chain(cores.iter().skip(1).cycle());
        for (thread, core) in threads.iter().zip(turns) {
            let mut own = empty_set();
            // SAFETY: as above.
            unsafe { CPU_SET(*core, &mut own) };
            bind(*thread, &own);
        }
        Ok(Self { threads, allowed })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.threads.iter().for_each(|thread| bind(*thread, &self.allowed));
    }
}

fn empty_set() -> cpu_set_t {
    // SAFETY: it is an array of integers.
    unsafe { std::mem::zeroed() }
}

fn bind(thread: pid_t, cores: &cpu_set_t) {
    // SAFETY: the set has the size that is given.
    unsafe { libc::sched_setaffinity(thread, size_of::<cpu_set_t>(), cores) };
}
