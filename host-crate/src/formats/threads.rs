//! Shares frames and strips among a device's CPU threads.

use super::guard::guarded;
use crate::runtime::Device;
use anyhow::Result;
use parking_lot::Mutex;

/// Less than this is decoded or compressed in about the time that waking the threads takes.
const LEAST_PARALLEL_BYTES: usize = 256 << 10;

/// The results of `task` for each of the `items`, in order. Together they are `bytes` of samples.
///
/// `None` does all on the calling thread. With a device, no task starts after an interrupt.
pub fn map<T: Send, R: Send>(
    threads: Option<&Device>,
    items: impl Iterator<Item = T>,
    bytes: usize,
    task: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let Some(cpu) = threads.map(Device::cpu_side) else {
        return items.map(|item| guarded(|| task(item))).collect();
    };
    let items: Vec<Mutex<Option<T>>> = items.map(|item| Mutex::new(Some(item))).collect();
    let run = |index: usize| {
        cpu.check_interrupt()?;
        let item = items[index].lock().take().expect("each task runs once");
        guarded(|| task(item))
    };
    cpu.tasks(items.len(), bytes >= LEAST_PARALLEL_BYTES, &run).into_iter().collect()
}

/// Runs `work` so that whatever it does in parallel uses the CPU threads of `device`, and not rayon's global pool.
pub fn on_threads_of<R: Send>(device: &Device, work: impl FnOnce() -> R + Send) -> R {
    device.cpu_side().install(work)
}
