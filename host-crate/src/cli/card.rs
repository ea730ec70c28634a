//! A GPU that is opened when it is first wanted, or in the background before that.

use super::{lanes::Lanes, options::DeviceChoice};
use ironwarp::{Device, Error};
use std::{
    sync::{Arc, Once, OnceLock},
    thread,
};

pub struct Card {
    choice: DeviceChoice,
    threads: Option<usize>,
    /// Shared with the thread that wakes it.
    device: Arc<OnceLock<Result<Device, Error>>>,
    wake: Once,
    lanes: Lanes,
}

impl Card {
    pub fn new(choice: DeviceChoice, threads: Option<usize>) -> Self {
        Self { choice, threads, device: Arc::default(), wake: Once::new(), lanes: Lanes::default() }
    }

    pub fn wake(&self) {
        self.wake.call_once(|| {
            let (device, choice, threads) = (self.device.clone(), self.choice, self.threads);
            // If the thread cannot start, whoever needs the GPU opens it.
            let _ = thread::Builder::new().spawn(move || {
                device.get_or_init(|| open(choice, threads));
            });
        });
    }

    /// Whether a thread is in the middle of starting it.
    pub fn is_waking(&self) -> bool {
        Arc::strong_count(&self.device) > 1 && !self.is_ready()
    }

    /// Whether [`get`](Self::get) would not wait.
    pub fn is_ready(&self) -> bool {
        self.device.get().is_some()
    }

    /// The first caller opens it, while others wait.
    pub fn get(&self) -> Result<&Device, &Error> {
        self.device.get_or_init(|| open(self.choice, self.threads)).as_ref()
    }

    /// Runs `work`, which is one of several pieces in progress, on a stream to itself.
    pub fn share<T>(&self, work: impl FnOnce(&Device) -> anyhow::Result<T>) -> anyhow::Result<T> {
        self.lanes.run(self.get().map_err(Error::clone)?, work)
    }

    /// Opens it, but not before `first` has run.
    #[cfg(test)]
    pub fn open_after(&self, first: impl FnOnce()) {
        self.device.get_or_init(|| {
            first();
            open(self.choice, self.threads)
        });
    }
}

/// The CPU for [`DeviceChoice::Cpu`], and otherwise a GPU.
pub fn open(choice: DeviceChoice, threads: Option<usize>) -> Result<Device, Error> {
    let device = match choice {
        DeviceChoice::Cpu => Device::cpu(),
        DeviceChoice::Gpu(Some(index)) => Device::gpu(index)?,
        DeviceChoice::Gpu(None) | DeviceChoice::Auto => Device::auto()?,
    };
    match (device.fallback_reason(), threads) {
        (Some(why), _) => Err(why.clone()),
        (None, Some(threads)) => device.with_threads(threads),
        (None, None) => Ok(device),
    }
}
