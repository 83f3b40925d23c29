//! Temporary directories that another thread can remove when the process must exit.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs, io};

/// A directory that is removed when it is dropped.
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
        // Drop the path from the error: it never existed.
        let path = made.map_err(|error| io::Error::from(error.kind()))?.keep();
        live.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Runs `work`, which [`Scratch::remove_all`] cannot interrupt.
    pub fn atomically<T>(work: impl FnOnce() -> T) -> T {
        let _live = live();
        work()
    }

    /// For use before exiting: a thread that then creates or drops one blocks forever.
    pub fn remove_all() {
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
