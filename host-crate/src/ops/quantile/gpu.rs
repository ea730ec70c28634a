//! The radix histogram on a GPU: each block counts in shared memory, and then adds to the global counts.

use super::spec::{RADIX_HISTOGRAM, RadixHistogramArgs, RadixHistogramCall, RadixPass};
use crate::{
    error::Result,
    exec::{Band, GpuPlan},
    runtime::{Dims, Launcher},
    spec::{
        number::DType,
        traversal::{self, THREADS},
    },
};

/// Blocks for each multiprocessor, at most. Each ends with thousands of atomic additions.
const BLOCKS: usize = 2;

pub struct QuantileGpuPlan {
    pub dtype: DType,
    pub pass: RadixPass,
}

impl GpuPlan<1> for QuantileGpuPlan {
    unsafe fn launch(&self, gpu: Launcher, band: &Band<1>) -> Result<()> {
        let (len, [x]) = (band.rows.len(), band.input_starts());
        // A block's counts in shared memory are 32-bit, so no block gets more than 2^31 elements.
        let blocks =
            traversal::blocks(len * self.dtype.size(), BLOCKS * gpu.facts().multiprocessors).max(len >> 30);
        let args = RadixHistogramArgs { len: len as u64, pass: self.pass };
        let call = RadixHistogramCall { x: x as u64, counts: band.totals() as u64, args };
        // SAFETY: the band's rows are `len` elements of this type, and the output has all the counts.
        unsafe { gpu.launch(RADIX_HISTOGRAM.get(self.dtype), Dims::new([blocks, 1, 1], THREADS), &call) }
    }
}
