//! Temporary folders that can be removed from another thread, when the process must end at once.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs, io};

/// A folder that is removed when it is dropped.
pub struct Scratch(PathBuf);

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::within(&env::temp_dir())
    }

    pub fn within(parent: &Path) -> io::Result<Self> {
        let mut live = live();
        let made = tempfile::Builder::new().prefix(".pragmata-").tempdir_in(parent);
        // The name of a folder that never was would only puzzle.
        let path = made.map_err(|error| io::Error::from(error.kind()))?.keep();
        live.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Does `work` as one step, which [`Scratch::remove_all_for_good`] does not cut short.
    pub fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
        let _live = live();
        work()
    }

    /// Removes every one. A thread that then makes or drops one waits for the process to end.
    pub fn remove_all_for_good() {
        let live = live();
        for path in live.iter() {
            // Something may still be writing in it.
            _ = (0..100).find(|_| fs::remove_dir_all(path).is_ok() || !path.exists());
        }
        std::mem::forget(live);
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = live();
        _ = fs::remove_dir_all(&self.0);
        live.retain(|path| *path != self.0);
    }
}
