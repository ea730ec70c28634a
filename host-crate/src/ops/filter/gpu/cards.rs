//! The planner's choices that differ between GPU architectures. To tune for another card, add a row to [`CARDS`].

use crate::{ops::filter::spec::tuning::REGTILE_THREADS, runtime::Facts};

#[derive(Debug)]
pub struct FilterTuning {
    /// How far ahead of its own rows a thread block of an FMA kernel prefetches into L2.
    pub prefetch_bytes: usize,
    /// The block size of `separable_fma_regtile`, as pairs of the widest horizontal halo in samples, and the threads.
    /// Past the last, so much of each tile would be halo that two launches are faster.
    regtile_threads: [(usize, usize); 3],
    /// The `f64` FMAs of a multiprocessor in a clock, from the CUDA programming guide.
    pub f64_per_clock: usize,
    /// The time of an MMA relative to the same card's `f32` FMAs, scaled to be 1 on an H100. From the data sheets.
    pub mma_slowdown: f64,
}

/// Measured on an H100 80GB HBM3, on 3840x2160 grey `f32`.
const H100: FilterTuning = FilterTuning {
    // 13 taps: 32.0 us with 4 MiB, 30.5 with 8 and 31.6 with 16.
    prefetch_bytes: 8 << 20,
    // 13 taps: 30.4 us with 128 threads, against 31.8 with 256. At 49 taps, 70.0 against 66.6.
    regtile_threads: [(24, 128), (96, 256), (384, REGTILE_THREADS)],
    f64_per_clock: 64,
    mma_slowdown: 1.0,
};

/// Each row applies from its architecture on.
const CARDS: [(u32, FilterTuning); 5] = [
    (75, FilterTuning { f64_per_clock: 2, ..H100 }),
    (80, FilterTuning { f64_per_clock: 32, mma_slowdown: 0.7, ..H100 }),
    (86, FilterTuning { f64_per_clock: 2, mma_slowdown: 5.5, ..H100 }),
    (90, H100),
    (101, FilterTuning { f64_per_clock: 2, mma_slowdown: 5.5, ..H100 }),
];

impl FilterTuning {
    pub fn of(facts: &Facts) -> &'static Self {
        facts.tuning(&CARDS)
    }

    /// The time of an `f64` FMA, relative to an H100's.
    pub fn f64_slowdown(&self) -> f64 {
        H100.f64_per_clock as f64 / self.f64_per_clock as f64
    }

    /// The block size of `separable_fma_regtile` for a horizontal halo of so many samples, if a tile can hold it.
    pub fn regtile_threads(&self, halo: usize) -> Option<usize> {
        self.regtile_threads.iter().find(|(most, _)| halo <= *most).map(|&(_, threads)| threads)
    }
}
