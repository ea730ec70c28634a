//! How long a piece of work will take on each device, from its size alone.
//!
//! The CPU's figures are those of the Xeon beside the H100 of docs/performance.md. The GPU's are those of a modest card
//! on PCIe 3, since nothing is known of it before CUDA has started.

use crate::formats::Size;
use ironwarp::{Filter, Layout};

/// The seconds to start CUDA, load a cached kernel, pin the staging memory, and end it all again.
pub const GPU_START: f64 = 0.4;

/// Bytes a second over the bus, and through one thread's copy to or from pinned memory.
const BUS: f64 = 12e9;
const STAGING: f64 = 5e9;
/// The multiply-adds a second of one CPU thread: in a separable filter of up to `SHORT_TAPS` taps in all, and in any other.
const CPU_SHORT: f64 = 20e9;
const CPU_LONG: f64 = 8e9;
const SHORT_TAPS: usize = 128;
/// The same for the GPU.
const GPU_F32: f64 = 2e12;
const GPU_F64: f64 = 1e11;
/// The seconds of one CPU thread for a byte: in or out of a resize, in a pass of an extreme, and for a place of a median.
const CPU_RESIZE: f64 = 0.5e-9;
const CPU_EXTREME: f64 = 0.05e-9;
const CPU_SMALL_MEDIAN: f64 = 0.04e-9;
const CPU_MEDIAN: f64 = 0.06e-9;
/// The same for a neighbour in a bilateral blur.
const CPU_NEIGHBOUR: f64 = 0.5e-9;
/// The seconds of one call's launches and waits.
const GPU_CALL: f64 = 1e-4;

/// Work on data in ordinary memory.
#[derive(Clone, Copy)]
pub struct Cost {
    /// The seconds of one CPU thread, and what each further thread adds to them by repeating its neighbours' rows.
    pub on_cpu: f64,
    pub repeated: f64,
    /// The seconds of the kernels.
    pub on_gpu: f64,
    /// To the GPU and back.
    pub bytes: f64,
}

impl Cost {
    /// Arithmetic or a reduction. The CPU has done that by the time it could have staged the data, whatever the size.
    pub const ONE_PASS: Self = Self { on_cpu: 0.0, repeated: 0.0, on_gpu: 0.0, bytes: 0.0 };

    pub fn of_filter(filter: &Filter, layout: Layout, sample_bytes: usize) -> Self {
        // Taps that reach further than the image is long are merged with nearer ones.
        let across = filter.size().0.min(2 * layout.width() + 1);
        let down = filter.size().1.min(2 * layout.height() + 1);
        let taps = if filter.is_separable() { across + down } else { across * down };
        let cpu_rate = if filter.is_separable() && taps <= SHORT_TAPS { CPU_SHORT } else { CPU_LONG };
        let (cpu_rate, gpu_rate) =
            if sample_bytes == 8 { (cpu_rate / 2.0, GPU_F64) } else { (cpu_rate, GPU_F32) };

        let samples = layout.samples() as f64;
        let shared_samples = if filter.is_separable() { (down - 1) * layout.row_stride() } else { 0 };
        Self {
            on_cpu: samples * taps as f64 / cpu_rate,
            repeated: shared_samples as f64 * across as f64 / cpu_rate,
            on_gpu: samples * taps as f64 / gpu_rate,
            bytes: 2.0 * samples * sample_bytes as f64,
        }
    }

    /// For work in which a GPU's kernels are a thousand times as fast as a thread, which takes `seconds` for each sample.
    fn by_sample(seconds: f64, samples: usize, bytes: usize) -> Self {
        let on_cpu = seconds * samples as f64;
        Self { on_cpu, repeated: 0.0, on_gpu: on_cpu / 1e3, bytes: bytes as f64 }
    }

    /// Of one frame of each size.
    pub fn of_resize([from, to]: [Size; 2], sample_bytes: usize) -> Self {
        let samples = from.frame_len() + to.frame_len();
        Self::by_sample(CPU_RESIZE * sample_bytes as f64, samples, samples * sample_bytes)
    }

    /// Of the extreme of each window of `count` places, for so many samples.
    pub fn of_extreme(count: usize, is_box: bool, samples: usize, sample_bytes: usize) -> Self {
        let passes = if is_box { (count as f64).log(4.0) } else { (count as f64).sqrt() };
        Self::by_sample(
            CPU_EXTREME * (2.0 + passes) * sample_bytes as f64,
            samples,
            2 * samples * sample_bytes,
        )
    }

    /// The same for the median. Squares of up to 7x7 have a faster method.
    pub fn of_median(count: usize, is_box: bool, samples: usize, sample_bytes: usize) -> Self {
        let is_small = is_box && matches!(count, 9 | 25 | 49);
        let by_byte =
            if is_small { CPU_SMALL_MEDIAN * count as f64 } else { CPU_MEDIAN * (count + 200) as f64 };
        Self::by_sample(by_byte * sample_bytes as f64, samples, 2 * samples * sample_bytes)
    }

    /// Of one frame.
    pub fn of_bilateral(radius: usize, size: Size, sample_bytes: usize) -> Self {
        let seconds = CPU_NEIGHBOUR * (3 * radius * radius + 4) as f64;
        Self::by_sample(seconds, size.width * size.height, 2 * size.frame_len() * sample_bytes)
    }

    /// The seconds by which a GPU that is running beats `threads` threads. It is negative if they beat it.
    pub fn saving(&self, threads: usize) -> f64 {
        let threads = threads as f64;
        let transfers = self.bytes / BUS.min(threads * STAGING);
        (self.on_cpu / threads + self.repeated) - (GPU_CALL + transfers + self.on_gpu)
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
        assert!(saving(Filter::gaussian(100.0), photo, threads) > GPU_START);
        assert!(saving(Filter::correlation(101, 101, &disc), photo, threads) > GPU_START);
        assert!(saving(Filter::gaussian(1000.0), Layout::new(100, 100, 3), threads) < 0.01);
        assert!(Cost::ONE_PASS.saving(threads) < 0.0);
    }
}
