//! Histograms on the CPU. Each thread counts its share of the input in private tables, and then adds those to the
//! output.

use crate::{
    error::Result,
    exec::{Band, CpuPlan, Split},
    runtime::{Cpu, PARALLEL_BYTES, zeroed},
    spec::number::DType,
    tensor::{Bin, Form},
};
use std::{
    slice,
    sync::atomic::{AtomicU64, Ordering},
};

pub struct HistogramCpuPlan {
    dtype: DType,
    share: usize,
}

impl HistogramCpuPlan {
    pub fn new(input: Form, cpu: &Cpu) -> Self {
        // The upper limit keeps a task's counts within 32 bits, and bounds the wait for an interrupt.
        let share = input.shape.elements().div_ceil(cpu.threads()).clamp(PARALLEL_BYTES, 1 << 26);
        Self { dtype: input.dtype, share }
    }
}

impl CpuPlan<1> for HistogramCpuPlan {
    fn split(&self) -> Split {
        Split { rows: self.share, is_parallel: true }
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        // SAFETY: the band is of this plan's job.
        unsafe { if self.dtype == DType::U8 { count::<u8, 4>(band) } else { count::<u16, 1>(band) } }
    }
}

/// Adjacent elements count in different ones of `TABLES` tables, so that equal values do not form one chain of
/// dependent increments.
///
/// # Safety
///
/// The band's rows are elements of type `T`, and its totals are a `u64` for each value, which others change only atomically.
unsafe fn count<T: Bin, const TABLES: usize>(band: &Band<1>) -> Result<()> {
    let [start] = band.input_starts();
    // SAFETY: as the caller says.
    let (values, totals) = unsafe {
        (
            slice::from_raw_parts(start.cast::<T>(), band.rows.len()),
            slice::from_raw_parts(band.totals().cast::<AtomicU64>(), T::BINS),
        )
    };
    let mut counts = zeroed::<u32>(TABLES * T::BINS)?;
    let mut add = |(i, value): (usize, &T)| counts[i % TABLES * T::BINS + value.to_word() as usize] += 1;
    let (groups, rest) = values.as_chunks::<4>();
    groups.iter().for_each(|group| group.iter().enumerate().for_each(&mut add));
    rest.iter().enumerate().for_each(add);

    for (value, total) in totals.iter().enumerate() {
        let count: u64 = (0..TABLES).map(|table| u64::from(counts[table * T::BINS + value])).sum();
        if count != 0 {
            total.fetch_add(count, Ordering::Relaxed);
        }
    }
    Ok(())
}
