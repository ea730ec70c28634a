//! A forked child inherits handles to threads that it lacks, and to a driver that refuses it.

use crate::failure::{Result, ensure, failure};
use pyo3::pyfunction;
use std::{
    mem::ManuallyDrop,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

const ADVICE: &str = "a GPU cannot be used in a forked process once its parent has started CUDA; use the CPU there, \
    or start the process with multiprocessing's \"spawn\" or \"forkserver\"";

/// How many forks lie between the process that imported the module and this one.
static FORKS: AtomicUsize = AtomicUsize::new(0);
/// That count in the process that started CUDA.
static STARTED_CUDA_AT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Is called in each child.
#[pyfunction]
pub fn note_fork() {
    FORKS.fetch_add(1, Relaxed);
}

/// Makes a call that may start CUDA.
pub fn starting_cuda<T>(call: impl FnOnce() -> ironwarp::Result<T>) -> Result<T> {
    let forks = FORKS.load(Relaxed);
    ensure!(STARTED_CUDA_AT.load(Relaxed) >= forks, PyRuntimeError, "{ADVICE}");
    let value = match call() {
        // Another library may have started it in the parent.
        Err(why) if forks > 0 && why.kind() == ironwarp::ErrorKind::Driver => {
            return Err(failure!(PyRuntimeError, "{why}; {ADVICE}"));
        }
        outcome => outcome?,
    };
    STARTED_CUDA_AT.store(forks, Relaxed);
    Ok(value)
}

/// A value that only the process which made it may use, or drop.
pub struct ProcessBound<T> {
    value: ManuallyDrop<T>,
    forks: usize,
}

impl<T> ProcessBound<T> {
    pub fn new(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), forks: FORKS.load(Relaxed) }
    }

    /// For a value that any process may use, though only its maker may drop what it holds of a GPU.
    pub fn get_anywhere(&self) -> &T {
        &self.value
    }

    pub fn get(&self) -> Result<&T> {
        ensure!(self.forks == FORKS.load(Relaxed), PyRuntimeError, "{ADVICE}");
        Ok(&self.value)
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.forks == FORKS.load(Relaxed) {
            // SAFETY: nothing uses it after this.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}
