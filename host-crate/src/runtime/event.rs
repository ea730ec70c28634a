//! CUDA events, which mark points in a stream's work.

use super::driver::Driver;
use crate::error::{Result, error};
use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};

/// An owned `CUevent`.
pub struct RawEvent {
    driver: Arc<dyn Driver>,
    handle: usize,
}

impl RawEvent {
    pub fn new(driver: &Arc<dyn Driver>, timed: bool) -> Result<Self> {
        Ok(Self { handle: driver.create_event(timed)?, driver: driver.clone() })
    }

    pub fn driver(&self) -> &Arc<dyn Driver> {
        &self.driver
    }

    pub fn synchronize(&self) -> Result<()> {
        self.driver.await_event(self.handle)
    }

    fn is_done(&self) -> Result<bool> {
        self.driver.has_passed(self.handle)
    }

    fn since(&self, start: &Self) -> Result<Duration> {
        start.synchronize().and(self.synchronize())?;
        let seconds = f64::from(self.driver.milliseconds(start.handle, self.handle)?) / 1e3;
        Ok(Duration::try_from_secs_f64(seconds).unwrap_or_default())
    }

    pub fn record(&self, stream: usize) -> Result<()> {
        self.driver.record(self.handle, stream)
    }

    /// Makes later work on `stream` wait for this event (`cuStreamWaitEvent`). An event that was never recorded is complete.
    pub fn make_wait(&self, stream: usize) -> Result<()> {
        self.driver.wait(stream, self.handle)
    }

    /// Makes later work on the stream `follower` wait for the work so far on `leader`.
    pub fn order(&self, leader: usize, follower: usize) -> Result<()> {
        self.record(leader)?;
        self.make_wait(follower)
    }
}

impl Drop for RawEvent {
    fn drop(&mut self) {
        self.driver.destroy_event(self.handle)
    }
}

/// Like an `Instant`, but for a point in a stream's work. From [`Device::record`](crate::Device::record).
pub struct Event(pub(super) Mark);

pub(super) enum Mark {
    Cpu(Instant),
    /// With the GPU's number.
    Gpu(usize, RawEvent),
}

impl Event {
    /// Waits until the stream reaches this point.
    pub fn synchronize(&self) -> Result<()> {
        match &self.0 {
            Mark::Cpu(_) => Ok(()),
            Mark::Gpu(_, event) => event.synchronize(),
        }
    }

    /// Whether the stream has reached this point. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        match &self.0 {
            Mark::Cpu(_) => Ok(true),
            Mark::Gpu(_, event) => event.is_done(),
        }
    }

    /// Waits for both events, and returns the time from `earlier` to this one, or zero if that is negative.
    pub fn since(&self, earlier: &Event) -> Result<Duration> {
        match (&self.0, &earlier.0) {
            (Mark::Cpu(end), Mark::Cpu(start)) => Ok(end.saturating_duration_since(*start)),
            (Mark::Gpu(a, end), Mark::Gpu(b, start)) if a == b => end.since(start),
            _ => Err(error!(WrongDevice, "the two events belong to different devices")),
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}
