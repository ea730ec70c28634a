//! How long a piece of work will take on each device, from its size alone.
//!
//! Each operation's declaration has its own rates. The CPU's are those of the Xeon beside the H100 of docs/performance.md.
//! The GPU's are those of a modest card on PCIe 3, since nothing is known of the card before CUDA has started.

use std::{iter::Sum, ops::Add};

/// Bytes a second over the bus, and through one thread's copy to or from pinned memory.
const BUS_RATE: f64 = 12e9;
const STAGING_RATE: f64 = 5e9;
/// The seconds of one call's launches and waits.
const GPU_CALL: f64 = 1e-4;
/// The seconds on the CPU that no user notices.
const SHORT_CALL: f64 = 0.01;
/// How many times as fast as one CPU thread a GPU's kernels are, for an operation that gives no rate of its own.
const GPU_SPEEDUP: f64 = 1e3;
/// The seconds of one CPU thread for one element of one pass over memory.
const CPU_PASS: f64 = 0.18e-9;
/// How many times as long a thread takes in a batch, where every thread is busy throughout and they share cores and caches.
const BATCH_SLOWDOWN: f64 = 1.3;

/// An estimate of the time for work on data in ordinary host memory. Every interface chooses its device by it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// The seconds of one CPU thread, for work that threads can share.
    pub on_cpu: f64,
    /// The seconds that each further thread adds, by filtering the halo of its band again.
    pub repeated: f64,
    /// The seconds that threads cannot share, though they may spend them on other files.
    pub serial: f64,
    /// The seconds of the kernels.
    pub on_gpu: f64,
    /// The seconds in which a stream waits, however small the work is. Other streams can use the GPU meanwhile.
    pub latency: f64,
    /// The bytes that cross the bus, in both directions.
    pub bytes: f64,
}

impl Cost {
    /// The seconds to start CUDA, load a cached kernel, pin the staging memory, and end it all again.
    pub const GPU_START: f64 = 0.4;
    /// How many streams a batch keeps busy. That is enough to overlap copies with kernels. With a stream for each of 16
    /// threads, they contend in the driver, and each allocates memory of its own.
    pub const GPU_STREAMS: usize = 4;

    /// Of moving `bytes` to or from a GPU.
    pub fn of_transfer(bytes: usize) -> Self {
        Self { bytes: bytes as f64, ..Self::default() }
    }

    /// Of work that takes one CPU thread `seconds` for each of `count` items.
    pub fn by_count(seconds: f64, count: usize) -> Self {
        let on_cpu = seconds * count as f64;
        Self { on_cpu, on_gpu: on_cpu / GPU_SPEEDUP, ..Self::default() }
    }

    /// Of `passes` over so many `elements`, each of which does little more than read or write them.
    pub fn of_passes(passes: usize, elements: usize) -> Self {
        Self::by_count(CPU_PASS * passes as f64, elements)
    }

    /// Of `factor` times as much work.
    pub fn times(self, factor: f64) -> Self {
        self.zip(self, |own, _| own * factor)
    }

    fn zip(self, other: Self, join: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            on_cpu: join(self.on_cpu, other.on_cpu),
            repeated: join(self.repeated, other.repeated),
            serial: join(self.serial, other.serial),
            on_gpu: join(self.on_gpu, other.on_gpu),
            latency: join(self.latency, other.latency),
            bytes: join(self.bytes, other.bytes),
        }
    }

    /// The seconds that it takes `threads` threads, which have `at_once` such pieces of work in progress.
    pub fn cpu_seconds(&self, threads: usize, at_once: usize) -> f64 {
        let slowdown = if at_once > 1 { BATCH_SLOWDOWN } else { 1.0 };
        slowdown * (self.on_cpu / threads as f64 + self.repeated + self.serial / at_once as f64)
    }

    /// The seconds that it takes a GPU that is running, with the transfers that `threads` threads feed. The latencies
    /// of the pieces that are in progress `at_once` overlap.
    pub fn gpu_seconds(&self, threads: usize, at_once: usize) -> f64 {
        let latency = (GPU_CALL + self.latency) / at_once.min(Self::GPU_STREAMS) as f64;
        latency + self.bytes / BUS_RATE.min(threads as f64 * STAGING_RATE) + self.on_gpu
    }

    /// Whether a process that may make many such calls should give this one to a GPU. Short calls never start CUDA.
    pub fn favours_gpu(&self, threads: usize) -> bool {
        self.cpu_seconds(threads, 1) > SHORT_CALL && self.saving(threads, 1) > 0.0
    }

    /// The seconds by which a GPU that is running beats the CPU. It is negative if the CPU is the faster.
    pub fn saving(&self, threads: usize, at_once: usize) -> f64 {
        self.cpu_seconds(threads, at_once) - self.gpu_seconds(threads, at_once)
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, f64::add)
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Self::add)
    }
}
