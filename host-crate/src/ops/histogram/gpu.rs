//! Histograms on a GPU.

use super::spec::{BYTES, HistogramArgs, HistogramCall, WORDS};
use crate::{
    error::Result,
    exec::{Band, BandSize, GpuPlan},
    runtime::{Dims, Facts, Launcher},
    spec::{
        number::DType,
        traversal::{self, THREADS},
    },
};

/// The most blocks for each multiprocessor.
const BLOCKS: usize = 4;

pub struct HistogramGpuPlan {
    pub dtype: DType,
    pub facts: Facts,
}

impl GpuPlan<1> for HistogramGpuPlan {
    fn largest_launch(&self, _: usize) -> BandSize {
        // In the worst case, every `u16` is an atomic addition to the same few bins, and those complete one in each
        // clock.
        let rows = if self.dtype == DType::U16 {
            self.facts.clocks_a_launch().next_multiple_of(4096)
        } else {
            usize::MAX
        };
        BandSize { images: 1, rows }
    }

    unsafe fn launch(&self, gpu: Launcher, band: &Band<1>) -> Result<()> {
        let (len, [x]) = (band.rows.len(), band.input_starts());
        let kernel = if self.dtype == DType::U8 { BYTES.get(()) } else { WORDS.get(()) };
        // There must be enough blocks that each one's 32-bit counts cannot overflow.
        let blocks =
            traversal::blocks(len * self.dtype.size(), BLOCKS * self.facts.multiprocessors).max(len >> 30);
        let call = HistogramCall {
            x: x as u64,
            counts: band.totals() as u64,
            args: HistogramArgs { len: len as u64 },
        };
        // SAFETY: the band's rows are `len` elements of this type, and the output has a count for each value.
        unsafe { gpu.launch(kernel, Dims::new([blocks, 1, 1], THREADS), &call) }
    }
}
