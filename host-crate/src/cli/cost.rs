//! How long a piece of work will take on each device, from its size alone.
//!
//! The CPU's figures are those of the Xeon beside the H100 of docs/performance.md. The GPU's are those of a modest card
//! on PCIe 3, since nothing is known of it before CUDA has started.

use ironwarp::{Filter, Layout};

/// The seconds to start CUDA, load a cached kernel, pin the staging memory, and end it all again.
pub const GPU_START: f64 = 0.45;

/// Bytes a second over the bus, and through one thread's copy to or from pinned memory.
const BUS: f64 = 12e9;
const STAGING: f64 = 5e9;
/// Multiply-adds a second, of one CPU thread and of the GPU: in `f32` or narrower, and in `f64`.
const CPU_RATES: [f64; 2] = [20e9, 10e9];
const GPU_RATES: [f64; 2] = [2e12, 1e11];
/// The seconds of one call's launches and waits.
const GPU_CALL: f64 = 1e-4;

/// Work on data in ordinary memory.
#[derive(Clone, Copy)]
pub struct Cost {
    pub multiply_adds: f64,
    pub is_f64: bool,
    /// To the GPU and back.
    pub bytes: f64,
}

impl Cost {
    /// Arithmetic or a reduction. The CPU has done that by the time it could have staged the data, whatever the size.
    pub const ONE_PASS: Self = Self { multiply_adds: 0.0, is_f64: false, bytes: 0.0 };

    pub fn of_filter(filter: &Filter, layout: Layout, sample_bytes: usize) -> Self {
        // Taps that reach further than the image is long are merged with nearer ones.
        let across = filter.size().0.min(2 * layout.width() + 1);
        let down = filter.size().1.min(2 * layout.height() + 1);
        let taps = if filter.is_separable() { across + down } else { across * down };
        let samples = layout.samples() as f64;
        Self {
            multiply_adds: samples * taps as f64,
            is_f64: sample_bytes == 8,
            bytes: 2.0 * samples * sample_bytes as f64,
        }
    }

    /// The seconds by which a GPU that is running beats `threads` threads. It is negative if they beat it.
    pub fn saving(&self, threads: usize) -> f64 {
        let (threads, kind) = (threads as f64, usize::from(self.is_f64));
        let on_cpu = self.multiply_adds / (threads * CPU_RATES[kind]);
        let transfers = self.bytes / BUS.min(threads * STAGING);
        on_cpu - (GPU_CALL + transfers + self.multiply_adds / GPU_RATES[kind])
    }
}

#[test]
fn only_heavy_work_pays_for_starting_the_gpu() {
    let photo = Layout::new(3840, 2160, 3);
    let saving = |filter: ironwarp::Result<Filter>, layout, threads| {
        Cost::of_filter(&filter.unwrap(), layout, 1).saving(threads)
    };
    let disc: Vec<f64> = (0..101 * 101)
        .map(|i| f64::from((i / 101 - 50_i32).pow(2) + (i % 101 - 50_i32).pow(2) < 2500))
        .collect();
    for threads in [1, 2, 16] {
        assert!(saving(Filter::gaussian(4.0), photo, threads) < GPU_START);
        assert!(saving(Filter::correlation(101, 101, &disc), photo, threads) > GPU_START);
        assert!(saving(Filter::gaussian(1000.0), Layout::new(100, 100, 3), threads) < 0.01);
        assert!(Cost::ONE_PASS.saving(threads) < 0.0);
    }
}
