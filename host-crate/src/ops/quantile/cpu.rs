//! The radix histogram on the CPU: each band counts on its own stack, and then adds to the shared counts.

use super::spec::{COUNTS, RadixPass};
use crate::{
    error::Result,
    exec::{Band, CpuPlan, Split},
    spec::number::{DType, with_type},
};
use std::{
    slice,
    sync::atomic::{AtomicU64, Ordering},
};

pub struct QuantileCpuPlan {
    pub dtype: DType,
    pub pass: RadixPass,
    pub split: Split,
}

impl CpuPlan<1> for QuantileCpuPlan {
    fn split(&self) -> Split {
        self.split
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        let mut counts = [0_u32; COUNTS];
        with_type!(self.dtype, T => {
            // SAFETY: the band's rows are elements of this type.
            let elements = unsafe { slice::from_raw_parts(band.input_starts()[0].cast::<T>(), band.rows.len()) };
            elements.iter().filter_map(|&element| self.pass.bin_of(element)).for_each(|index| counts[index as usize] += 1);
        });
        // SAFETY: the output has all the counts, and every band reaches them only as atomics.
        let totals = unsafe { slice::from_raw_parts(band.totals().cast::<AtomicU64>(), COUNTS) };
        for (total, count) in totals.iter().zip(counts).filter(|&(_, count)| count != 0) {
            total.fetch_add(count.into(), Ordering::Relaxed);
        }
        Ok(())
    }
}
