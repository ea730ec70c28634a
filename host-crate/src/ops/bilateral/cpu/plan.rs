//! Cuts a band into tiles, and converts each to planes of floats and back.

use super::runs::{self, CpuWeight, Neighbour, RUN, to_sample};
use crate::{
    error::Result,
    exec::{Band, CpuPlan, Split},
    ops::{bilateral::description::Bilateral, image::ImageShape},
    runtime::{Cpu, zeroed},
    spec::number::{DType, Number},
};
use pulp::{Simd, WithSimd};
use std::{marker::PhantomData, ops::Range, slice};

/// The width of a tile in pixels. The rows of one window then stay in the L1 cache.
const TILE_WIDTH: usize = 256;
const TILE_ROWS: usize = 64;
/// Below this many neighbours, waking the threads costs more than they save.
const PARALLEL_WORK: usize = 1 << 18;

pub struct BilateralCpuPlan {
    blur: Bilateral,
    shape: ImageShape,
    split: Split,
    cpu: Cpu,
}

impl BilateralCpuPlan {
    pub fn new(blur: Bilateral, shape: ImageShape, images: usize, cpu: &Cpu) -> Self {
        let is_parallel =
            (images * shape.height * shape.width).saturating_mul(3 * blur.radius.pow(2)) >= PARALLEL_WORK;
        let rows = (images * shape.height).div_ceil(2 * cpu.threads()).clamp(4, TILE_ROWS);
        Self { blur, shape, split: Split { rows, is_parallel }, cpu: cpu.clone() }
    }

    /// # Safety
    ///
    /// As for [`CpuPlan::compute`], with samples of `T`.
    unsafe fn run<T: Number, R: CpuWeight>(&self, band: &Band<1>) -> Result<()> {
        let radius = self.blur.radius;
        let pitch = TILE_WIDTH.min(self.shape.width).next_multiple_of(RUN) + 2 * radius;
        let mut planes = zeroed::<R>(self.shape.channels * pitch * (band.rows.len() + 2 * radius))?;
        let [space, range] = self.blur.factors(R::TYPE == DType::F64);
        let neighbour = |[y, x]: [isize; 2]| Neighbour {
            offset: y * pitch as isize + x,
            by_distance: R::of(space * (y * y + x * x) as f64),
        };
        let neighbours: Vec<Neighbour<R>> = self.blur.neighbours().map(neighbour).collect();
        for left in (0..self.shape.width).step_by(TILE_WIDTH) {
            self.cpu.check_interrupt()?;
            let columns = left..self.shape.width.min(left + TILE_WIDTH);
            let (planes, range) = (&mut planes[..], R::of(range));
            self.cpu.arch.dispatch(BilateralTask::<T, R> {
                plan: self,
                band,
                columns,
                planes,
                pitch,
                neighbours: &neighbours,
                range,
                sample: PhantomData,
            });
        }
        Ok(())
    }
}

impl CpuPlan<1> for BilateralCpuPlan {
    fn split(&self) -> Split {
        self.split
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        // SAFETY: as the caller says.
        unsafe {
            match self.shape.sample {
                DType::U8 => self.run::<u8, f32>(band),
                DType::U16 => self.run::<u16, f32>(band),
                DType::I16 => self.run::<i16, f32>(band),
                DType::F32 => self.run::<f32, f32>(band),
                _ => self.run::<f64, f64>(band),
            }
        }
    }
}

/// Blurs one tile, under the safety conditions of [`BilateralCpuPlan::run`]. pulp compiles it for each instruction set.
struct BilateralTask<'a, T, R> {
    plan: &'a BilateralCpuPlan,
    band: &'a Band<1>,
    columns: Range<usize>,
    /// The planes have room for whole runs, and for their halo.
    planes: &'a mut [R],
    pitch: usize,
    neighbours: &'a [Neighbour<R>],
    range: R,
    sample: PhantomData<T>,
}

impl<T: Number, R: CpuWeight> WithSimd for BilateralTask<'_, T, R> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        match self.plan.shape.channels {
            1 => self.blur::<S, 1>(),
            2 => self.blur::<S, 2>(),
            3 => self.blur::<S, 3>(),
            _ => self.blur::<S, 4>(),
        }
    }
}

impl<T: Number, R: CpuWeight> BilateralTask<'_, T, R> {
    #[inline(always)]
    fn blur<S: Simd, const C: usize>(mut self) {
        self.read::<C>();
        let (band, radius, plane) = (self.band, self.plan.blur.radius, self.planes.len() / C);
        for (index, y) in band.rows.clone().enumerate() {
            // SAFETY: the band has this row.
            let row = unsafe {
                slice::from_raw_parts_mut(
                    band.outputs[0].row(band.images.start, y).cast::<[T; C]>(),
                    self.plan.shape.width,
                )
            };
            for (run, pixels) in row[self.columns.clone()].chunks_mut(RUN).enumerate() {
                let first = self.planes[(index + radius) * self.pitch + radius + run * RUN..].as_ptr();
                // SAFETY: the planes have room for the run and its neighbours.
                let means = unsafe {
                    match T::TYPE {
                        DType::U8 => runs::blur::<S, R, C, true>(first, plane, self.neighbours, self.range),
                        _ => runs::blur::<S, R, C, false>(first, plane, self.neighbours, self.range),
                    }
                };
                for (i, pixel) in pixels.iter_mut().enumerate().take(RUN) {
                    (0..C).for_each(|channel| pixel[channel] = to_sample(means[channel][i]));
                }
            }
        }
    }

    /// Fills the planes from the source, applying the border rule.
    #[inline(always)]
    fn read<const C: usize>(&mut self) {
        let (Bilateral { radius, border, .. }, shape) = (self.plan.blur, self.plan.shape);
        // A position counts from the corner of the image's first window, so it is never negative.
        let source = |position: usize, len: usize| {
            let (axis, position) = (border.axis(len, 1, 0), position as i32 - radius as i32);
            (axis.contains(position) || border.fill().is_none()).then(|| axis.far_source(position) as usize)
        };
        let fill = [T::from_word(shape.nearest_sample(border.fill().unwrap_or(0.0))); C];
        let (left, end) = (self.columns.start, self.columns.end + 2 * radius);
        let inside = left.max(radius)..end.min(shape.width + radius);
        let plane = self.planes.len() / C;
        for index in 0..plane / self.pitch {
            let y = source(self.band.rows.start + index, shape.height);
            // SAFETY: the source has this row.
            let row = y.map(|y| unsafe {
                slice::from_raw_parts(
                    self.band.inputs[0].row(self.band.images.start, y).cast::<[T; C]>(),
                    shape.width,
                )
            });
            for channel in 0..C {
                let values = &mut self.planes[channel * plane + index * self.pitch..][..end - left];
                let value = |pixel: &[T; C]| R::from_value(pixel[channel].to_value(), false);
                let Some(row) = row else {
                    values.fill(value(&fill));
                    continue;
                };
                for (to, pixel) in values[inside.start - left..inside.end - left]
                    .iter_mut()
                    .zip(&row[inside.start - radius..])
                {
                    *to = value(pixel);
                }
                for x in (left..inside.start).chain(inside.end..end) {
                    values[x - left] = value(source(x, shape.width).map_or(&fill, |x| &row[x]));
                }
            }
        }
    }
}
