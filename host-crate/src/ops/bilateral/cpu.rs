//! A bilateral blur on the CPU. A thread copies a tile into a plane of floats for each channel, and then each neighbour
//! is one loop along a row.

use super::description::Bilateral;
use crate::{
    error::Result,
    exec::{Band, CpuPlan, Split},
    ops::image::ImageShape,
    runtime::{Cpu, zeroed},
    spec::{
        number::{DType, Number, Value},
        real::Real,
    },
};
use bytemuck::Pod;
use pulp::{Arch, Simd, WithSimd};
use std::{array, f64::consts::LN_2, ops::Range, slice};

/// The pixels of a tile's row, whose sums stay in the first-level cache.
const TILE_WIDTH: usize = 256;
const TILE_ROWS: usize = 64;
/// Below this many neighbours, waking the threads costs more than they save.
const PARALLEL_WORK: usize = 1 << 18;

/// The type of the sums.
trait Weight: Real + Pod {
    /// 2 to the power `self`, which is not above 0. NaN gives anything.
    fn exp2(self) -> Self;
}

impl Weight for f32 {
    /// Within 3e-7, by a series about the nearest whole number.
    #[inline(always)]
    fn exp2(self) -> Self {
        const ROUNDER: f32 = 1.5 / f32::EPSILON;
        // Far smaller weights would make products subnormal, which are slow.
        const LEAST: f32 = -64.0;
        let rounded = self + ROUNDER;
        let x = (self - (rounded - ROUNDER)) * LN_2 as f32;
        let series = 1.0
            + x * (1.0
                + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0))))));
        if self > LEAST {
            f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
        } else {
            0.0
        }
    }
}

impl Weight for f64 {
    #[inline(always)]
    fn exp2(self) -> Self {
        Real::exp(self * LN_2)
    }
}

fn real<R: Number>(value: f64) -> R {
    R::from_value(Value::Double(value), false)
}

pub struct Plan {
    blur: Bilateral,
    shape: ImageShape,
    split: Split,
    arch: Arch,
}

impl Plan {
    pub fn new(blur: Bilateral, shape: ImageShape, images: usize, cpu: &Cpu) -> Self {
        let is_parallel =
            (images * shape.height * shape.width).saturating_mul(3 * blur.radius.pow(2)) >= PARALLEL_WORK;
        let rows = (images * shape.height).div_ceil(2 * cpu.threads()).clamp(4, TILE_ROWS);
        Self { blur, shape, split: Split { rows, is_parallel }, arch: cpu.arch }
    }

    /// # Safety
    ///
    /// As for [`CpuPlan::compute`], with samples of `T`.
    unsafe fn run<T: Number, R: Weight>(&self, band: &Band<1>) -> Result<()> {
        let (radius, channels) = (self.blur.radius, self.shape.channels);
        let pitch = TILE_WIDTH.min(self.shape.width) + 2 * radius;
        let plane = pitch * (band.rows.len() + 2 * radius);
        let mut planes = zeroed::<R>(channels * plane)?;
        let mut results = [[R::ZERO; TILE_WIDTH]; 4];
        for left in (0..self.shape.width).step_by(TILE_WIDTH) {
            let columns = left..self.shape.width.min(left + TILE_WIDTH);
            // SAFETY: as the caller says.
            unsafe { self.read::<T, R>(band, &columns, &mut planes, pitch) };
            for (index, y) in band.rows.clone().enumerate() {
                let centre = (index + radius) * pitch + radius;
                let row = Row {
                    blur: &self.blur,
                    planes: &planes,
                    plane,
                    pitch,
                    centre,
                    len: columns.len(),
                    results: &mut results,
                };
                self.arch.dispatch(row);
                // SAFETY: the band has this row.
                let pixels = unsafe {
                    slice::from_raw_parts_mut(
                        band.output.row(band.images.start, y).cast::<T>().add(left * channels),
                        columns.len() * channels,
                    )
                };
                for (channel, results) in results.iter().enumerate().take(channels) {
                    for (sample, result) in pixels[channel..].iter_mut().step_by(channels).zip(results) {
                        *sample = T::from_value(result.to_value(), true);
                    }
                }
            }
        }
        Ok(())
    }

    /// Fills the `planes` with the band's `columns` and all that their windows reach.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    unsafe fn read<T: Number, R: Weight>(
        &self,
        band: &Band<1>,
        columns: &Range<usize>,
        planes: &mut [R],
        pitch: usize,
    ) {
        let (Bilateral { radius, border, .. }, ImageShape { width, height, channels, .. }) =
            (self.blur, self.shape);
        let source = |position: usize, len: usize| {
            let (axis, position) = (border.axis(len, 1, 0), position as i32 - radius as i32);
            (axis.contains(position) || border.fill().is_none()).then(|| axis.far_source(position) as usize)
        };
        let fill: R = real(border.fill().unwrap_or(0.0));
        let sources: Vec<Option<usize>> =
            (columns.start..columns.end + 2 * radius).map(|x| source(x, width)).collect();
        let rows = band.rows.len() + 2 * radius;
        for (index, row) in planes.chunks_exact_mut(pitch).enumerate() {
            let Some(y) = source(band.rows.start + index % rows, height) else {
                row.fill(fill);
                continue;
            };
            // SAFETY: the source has this row.
            let samples = unsafe {
                slice::from_raw_parts(band.inputs[0].row(band.images.start, y).cast::<T>(), width * channels)
            };
            let samples = &samples[index / rows..];
            for (value, x) in row.iter_mut().zip(&sources) {
                *value = x.map_or(fill, |x| R::from_value(samples[x * channels].to_value(), false));
            }
        }
    }
}

impl CpuPlan<1> for Plan {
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

/// Blurs `len` pixels from `centre` on, in planes that are `plane` apart. pulp compiles it for each instruction set.
struct Row<'a, R> {
    blur: &'a Bilateral,
    planes: &'a [R],
    plane: usize,
    pitch: usize,
    centre: usize,
    len: usize,
    results: &'a mut [[R; TILE_WIDTH]; 4],
}

impl<R: Weight> WithSimd for Row<'_, R> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        match self.planes.len() / self.plane {
            1 => self.blur::<1>(),
            2 => self.blur::<2>(),
            3 => self.blur::<3>(),
            _ => self.blur::<4>(),
        }
    }
}

impl<R: Weight> Row<'_, R> {
    #[inline(always)]
    fn blur<const C: usize>(self) {
        let [space, range] = self.blur.factors(R::TYPE == DType::F64);
        let (len, range): (usize, R) = (self.len.min(TILE_WIDTH), real(range));
        let rows = |first: usize| -> [&[R]; C] {
            array::from_fn(|channel| &self.planes[channel * self.plane + first..][..len])
        };
        let centres = rows(self.centre);
        let (mut sums, mut totals) = ([[R::ZERO; TILE_WIDTH]; C], [R::ONE; TILE_WIDTH]);
        for [y, x] in self.blur.neighbours() {
            let neighbours = rows(self.centre.wrapping_add_signed(y * self.pitch as isize + x));
            let by_distance: R = real(space * (y * y + x * x) as f64);
            for i in 0..len {
                let mut differences = [R::ZERO; C];
                let mut apart = -R::ZERO;
                for channel in 0..C {
                    // SAFETY: each row has `len` samples.
                    differences[channel] =
                        unsafe { *neighbours[channel].get_unchecked(i) - *centres[channel].get_unchecked(i) };
                    apart = apart + differences[channel].abs();
                }
                let weight = (by_distance - (range * apart) * (range * apart)).exp2();
                // A difference that is NaN or infinite spoils every channel.
                totals[i] = totals[i] + (weight + apart * R::ZERO);
                for channel in 0..C {
                    sums[channel][i] = sums[channel][i] + weight * differences[channel];
                }
            }
        }
        for channel in 0..C {
            for i in 0..len {
                self.results[channel][i] = centres[channel][i] + sums[channel][i] / totals[i];
            }
        }
    }
}
