//! Takes a band through both passes. Converts the samples' type and premultiplies by alpha where that is needed.

use super::passes::{LANES, SampleRows, Transposed, down};
use crate::{
    error::Result,
    exec::{self, Band, CpuPlan, Split},
    ops::resize::{fit::FittedResize, mapping::AxisWeights, spec::sum::ResizeSum},
    runtime::{Cpu, PARALLEL_BYTES, room},
    spec::number::{DType, Number},
};
use bytemuck::Pod;
use pulp::{Simd, WithSimd};
use std::{marker::PhantomData, ops::Range};

/// The target height of a band, in source rows or output rows, whichever are more.
const BAND_ROWS: f64 = 256.0;

/// The horizontal pass's weights, which all bands share.
enum HorizontalWeights {
    Fixed(AxisWeights<i32>),
    Single(AxisWeights<f32>),
    Double(AxisWeights<f64>),
}

pub struct ResizeCpuPlan {
    fitted: FittedResize,
    /// If computing the weights failed, every band returns that error before it writes anything.
    across: Result<HorizontalWeights>,
    split: Split,
    cpu: Cpu,
}

impl ResizeCpuPlan {
    pub fn new(mut fitted: FittedResize, images: usize, cpu: &Cpu) -> Self {
        let (x, y) = (fitted.x, fitted.y);
        let across = match fitted.sum_type() {
            DType::I32 => x.taps(0..x.outputs, cpu).map(HorizontalWeights::Fixed),
            DType::F32 => x.taps(0..x.outputs, cpu).map(HorizontalWeights::Single),
            _ => x.taps(0..x.outputs, cpu).map(HorizontalWeights::Double),
        };
        if fitted.source.sample != DType::U8 {
            // Only `u8` must follow Pillow's order. The horizontal pass costs more, so it runs on whichever has fewer
            // rows.
            fitted.is_down_first = y.scale > 1.0;
        }
        let pixels = (x.len * y.len).max(x.outputs * y.outputs);
        let is_parallel = images * pixels * fitted.source.channels >= PARALLEL_BYTES / 8;
        // A thinner band would be mostly halo. It is used only to give every thread work.
        let usual = BAND_ROWS.max(8.0 * y.most_taps() as f64) / y.scale.max(1.0);
        let for_threads = (images * y.outputs).div_ceil(if is_parallel { 2 * cpu.threads() } else { 1 });
        let rows = (usual as usize).next_multiple_of(LANES).min(for_threads).max(1);
        Self { fitted, across, split: Split { rows, is_parallel }, cpu: cpu.clone() }
    }

    /// # Safety
    ///
    /// As for [`CpuPlan::compute`], with samples of `T`. The passes see them as `M`.
    unsafe fn run<T: Number, M: Number + Pod + Default, S: ResizeSum + Pod>(
        &self,
        band: &Band<1>,
        across: &AxisWeights<S>,
    ) -> Result<()> {
        let (cpu, fitted, image) = (&self.cpu, &self.fitted, band.images.start);
        let rows_of = |rows: &exec::PitchedRows, width: usize| SampleRows::<T> {
            start: rows.image(image).cast(),
            first: 0,
            stride: rows.row_stride / size_of::<T>(),
            len: width * fitted.source.channels,
        };
        let (source, output) =
            (rows_of(&band.inputs[0], fitted.x.len), rows_of(&band.outputs[0], fitted.x.outputs));
        let taps: AxisWeights<S> = fitted.y.taps(band.rows.clone(), cpu)?;
        let passes = |source: SampleRows<M>, output: SampleRows<M>| {
            cpu.arch.dispatch(BandPasses {
                cpu,
                fitted,
                across,
                down: &taps,
                source,
                output,
                rows: band.rows.clone(),
            })
        };
        if T::TYPE == M::TYPE && !fitted.is_weighted {
            return passes(source.cast(), output.cast());
        }
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let reach = taps.reach(0..band.rows.len());
        let (before, after) =
            (packed(&mut before, &reach, source.len)?, packed(&mut after, &band.rows, output.len)?);
        cpu.arch.dispatch(ConvertRows::<T, M, S, true> {
            cpu,
            fitted,
            from: source,
            to: before,
            rows: reach,
            sum: PhantomData,
        })?;
        passes(before, after)?;
        cpu.arch.dispatch(ConvertRows::<M, T, S, false> {
            cpu,
            fitted,
            from: after,
            to: output,
            rows: band.rows.clone(),
            sum: PhantomData,
        })
    }
}

impl CpuPlan<1> for ResizeCpuPlan {
    fn split(&self) -> Split {
        self.split
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        // SAFETY: as the caller says.
        unsafe {
            match (self.across.as_ref().map_err(Clone::clone)?, self.fitted.source.sample) {
                (HorizontalWeights::Fixed(taps), _) => self.run::<u8, u8, i32>(band, taps),
                (HorizontalWeights::Single(taps), DType::U16) => self.run::<u16, f32, f32>(band, taps),
                (HorizontalWeights::Single(taps), DType::I16) => self.run::<i16, f32, f32>(band, taps),
                (HorizontalWeights::Single(taps), _) => self.run::<f32, f32, f32>(band, taps),
                (HorizontalWeights::Double(taps), DType::U16) => self.run::<u16, f64, f64>(band, taps),
                (HorizontalWeights::Double(taps), DType::I16) => self.run::<i16, f64, f64>(band, taps),
                (HorizontalWeights::Double(taps), DType::F32) => self.run::<f32, f64, f64>(band, taps),
                (HorizontalWeights::Double(taps), _) => self.run::<f64, f64, f64>(band, taps),
            }
        }
    }
}

/// Allocates `rows` of `len` samples in `buffer`.
fn packed<M: Pod>(buffer: &mut Vec<M>, rows: &Range<usize>, len: usize) -> Result<SampleRows<M>> {
    // A stride of an odd number of cache lines keeps a column's rows from mapping to one cache set.
    let stride = ((len * size_of::<M>()).div_ceil(64) | 1) * 64 / size_of::<M>();
    Ok(SampleRows { start: room(buffer, rows.len() * stride)?.as_mut_ptr(), first: rows.start, stride, len })
}

/// Both passes for `rows` of the output. The source has all the rows that those need, and the output's rows are this
/// thread's.
struct BandPasses<'a, M, S> {
    cpu: &'a Cpu,
    fitted: &'a FittedResize,
    across: &'a AxisWeights<S>,
    down: &'a AxisWeights<S>,
    source: SampleRows<M>,
    output: SampleRows<M>,
    rows: Range<usize>,
}

impl<M: Number + Pod + Default, S: ResizeSum> WithSimd for BandPasses<'_, M, S> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<V: Simd>(self, _: V) -> Result<()> {
        let Self { cpu, fitted, source, output, rows, .. } = self;
        let (mut transposed, mut buffer) = (Transposed::<M>::default(), Vec::new());
        // Each iteration takes up to `LANES` rows through the horizontal pass. If that pass is first, the iteration
        // then computes every output row whose window is complete.
        let turns = if fitted.is_down_first { rows.clone() } else { self.down.reach(0..rows.len()) };
        let mut done = rows.start;
        for y in turns.clone().step_by(LANES) {
            let count = LANES.min(turns.end - y);
            let (intermediate, ends) = if fitted.is_down_first {
                let intermediate = packed(&mut buffer, &(y..y + LANES), source.len)?;
                for y in y..y + count {
                    // SAFETY: the source has the rows that the band needs, and the buffer has these.
                    unsafe { down(cpu, &source, self.down, y - rows.start, intermediate.row_mut(y))? }
                }
                (intermediate, [intermediate, output])
            } else {
                let intermediate = packed(&mut buffer, &turns, output.len)?;
                (intermediate, [source, intermediate])
            };
            // SAFETY: both ends have these rows.
            unsafe {
                transposed.across(cpu, ends.each_ref(), (y, count), self.across, fitted.source.channels)?
            };
            while !fitted.is_down_first
                && done < rows.end
                && self.down.windows[done - rows.start].end <= y + count
            {
                // SAFETY: the rows of this window have been made.
                unsafe { down(cpu, &intermediate, self.down, done - rows.start, output.row_mut(done))? };
                done += 1;
            }
        }
        Ok(())
    }
}

/// Converts the type of `rows`. If `IN`, it premultiplies by alpha, and otherwise it divides. Both operands have these
/// rows, and those of `to` are this thread's.
struct ConvertRows<'a, A, B, S, const IN: bool> {
    cpu: &'a Cpu,
    fitted: &'a FittedResize,
    from: SampleRows<A>,
    to: SampleRows<B>,
    rows: Range<usize>,
    sum: PhantomData<S>,
}

impl<A: Number, B: Number, S: ResizeSum, const IN: bool> WithSimd for ConvertRows<'_, A, B, S, IN> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<V: Simd>(self, _: V) -> Result<()> {
        for y in self.rows.clone() {
            self.cpu.check_interrupt()?;
            // SAFETY: as the type says.
            let (from, to) = unsafe { (self.from.row(y), self.to.row_mut(y)) };
            match self.fitted.source.channels {
                2 if self.fitted.is_weighted => Self::with_alpha::<2>(from, to),
                4 if self.fitted.is_weighted => Self::with_alpha::<4>(from, to),
                _ => to.iter_mut().zip(from).for_each(|(to, &from)| *to = S::of(from).to()),
            }
        }
        Ok(())
    }
}

impl<A: Number, B: Number, S: ResizeSum, const IN: bool> ConvertRows<'_, A, B, S, IN> {
    #[inline(always)]
    fn with_alpha<const CHANNELS: usize>(from: &[A], to: &mut [B]) {
        for (to, from) in to.as_chunks_mut::<CHANNELS>().0.iter_mut().zip(from.as_chunks::<CHANNELS>().0) {
            let alpha = S::of(from[CHANNELS - 1]);
            for channel in 0..CHANNELS - 1 {
                let colour = S::of(from[channel]);
                to[channel] = if IN { colour.weigh(alpha) } else { colour.unweigh(alpha, B::TYPE) }.to();
            }
            to[CHANNELS - 1] = alpha.to();
        }
    }
}
