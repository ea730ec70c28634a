//! Filters of volumes.
//!
//! A task follows one tile through the slices. It filters the tile of each slice as an image's, into a ring of planes,
//! and sums down the ring to make each slice of the output. A tile is small enough for its ring to stay in the cache.

use super::{
    lines::{self, Ahead, LineBuffer, LineTerm, PADDING, SimdSum, WeightedSum},
    method::CpuFilterMethod,
    samples,
    task::{FilterTask, Pixels},
    tiles::{CACHE_BYTES, FilterTile, MOST_CHANNELS, TileGrid},
};
use crate::{
    error::Result,
    exec::Band,
    ops::filter::{
        spec::{tuning::TAP_SEGMENT, zeros},
        volume::VolumeFilter,
        weights::FilterWeights,
    },
    runtime::Cpu,
    spec::number::DType,
};
use pulp::{Simd, WithSimd};
use std::marker::PhantomData;

/// The fewest samples in a row of a tile. Shorter rows cost more than a ring that spills from the cache.
const SHORTEST_ROW: usize = 256;
/// The most bytes of a ring, unless a single row of a tile makes it larger.
const RING_BYTES: usize = 32 << 20;
/// The samples that are summed down the ring and stored together, so that they stay in the first-level cache.
const PIECE: usize = 1024;

pub struct Slices {
    volume: VolumeFilter,
    method: CpuFilterMethod,
    cpu: Cpu,
}

impl Slices {
    pub fn new(volume: VolumeFilter, cpu: &Cpu) -> Self {
        Self { method: CpuFilterMethod::new(&volume.slices, cpu.arch), volume, cpu: cpu.clone() }
    }

    pub fn tiles(&self) -> TileGrid {
        let (shape, stack) = (self.volume.slices.shape, &self.volume.stack);
        let bytes_a_sample = stack.window.y.taps * stack.shape.sample.size();
        let row_len = shape.width * shape.channels.min(MOST_CHANNELS);
        // A tile filters the rows that it reaches along themselves, as its neighbours do too.
        let fewest_rows = (4 * self.volume.slices.window.y.taps).min(shape.height);
        let samples = (CACHE_BYTES / (bytes_a_sample * fewest_rows)).max(SHORTEST_ROW).min(row_len);
        let rows_in = |bytes: usize| bytes / (bytes_a_sample * samples);
        let rows = rows_in(CACHE_BYTES).max(fewest_rows).min(rows_in(RING_BYTES)).max(1);
        TileGrid::new(shape, shape.height.div_ceil(rows), row_len.div_ceil(samples))
    }

    /// # Safety
    ///
    /// The band's rows are idle slices of this volume's shape, and `tile` of its output is the caller's alone.
    pub unsafe fn run(&self, band: &Band<1>, tile: &FilterTile) -> Result<()> {
        match self.volume.stack.shape.sample {
            DType::F32 => {
                self.cpu.arch.dispatch(SliceRing::<f32> { slices: self, band, tile, sum: PhantomData })
            }
            _ => self.cpu.arch.dispatch(SliceRing::<f64> { slices: self, band, tile, sum: PhantomData }),
        }
    }
}

/// One tile on its way through a band, with a ring of `A`.
struct SliceRing<'a, A> {
    slices: &'a Slices,
    band: &'a Band<1>,
    tile: &'a FilterTile,
    sum: PhantomData<A>,
}

impl<A: SimdSum> SliceRing<'_, A> {
    /// Fills `plane` with the filtered tile of the slice that stands for slice `z`.
    fn enter(&self, z: i32, plane: &mut [A], scratch: &mut LineBuffer) -> Result<()> {
        let VolumeFilter { slices: fitted, stack } = &self.slices.volume;
        let axis = stack.y_axis(stack.shape.height);
        if let Some(fill) = stack.fill().filter(|_| !axis.contains(z)) {
            plane.fill(A::from_f64(fill));
            return Ok(());
        }
        let (shape, channels) = (fitted.shape, self.tile.channels.len());
        let slice = self.band.inputs[0].row(self.band.images.start, axis.source(z) as usize);
        let source = Pixels::new(slice, shape.sample, shape.row_bytes(), shape.channels);
        let row_bytes = self.tile.columns.len() * channels * size_of::<A>();
        let output = Pixels::new(plane.as_mut_ptr().cast(), A::TYPE, row_bytes, channels);
        // SAFETY: the axis gives a slice of the band's volume, and a plane holds a tile.
        self.slices
            .method
            .run(unsafe { FilterTask::new(&self.slices.cpu, fitted, self.tile, source, output) }, scratch)
    }

    /// Writes the tile of slice `z` from the `terms` of the `ring`.
    ///
    /// # Safety
    ///
    /// The ring has a tile and a padding at each term.
    #[inline(always)]
    unsafe fn emit<S: Simd>(&self, simd: S, z: usize, ring: &[A], terms: &[LineTerm<A>], line: &mut [A]) {
        let (VolumeFilter { slices, stack }, tile) = (&self.slices.volume, self.tile);
        let (shape, dtype, channels) = (slices.shape, stack.target.dtype, tile.channels.len());
        let slice = self.band.outputs[0].row(self.band.images.start, z);
        let output =
            Pixels::new(slice, dtype, shape.row_len() * dtype.size(), shape.channels).at_corner_of(tile);
        // Whole rows follow one another in a slice, and so make one long row.
        let (rows, width) = match (tile.rows.len(), tile.columns.len()) {
            (rows, width) if width == shape.width => (1, rows * width),
            sides => sides,
        };
        for y in 0..rows {
            for x in (0..width).step_by(PIECE / channels) {
                let len = (width - x).min(PIECE / channels) * channels;
                let (planes, to) = (&ring[(y * width + x) * channels..], output.at(y, x).along_row(channels));
                let sums = &mut line[..len.next_multiple_of(PADDING)];
                let ahead = if y + 1 < rows {
                    output.at(y + 1, x).along_row(channels).ahead(len)
                } else {
                    Ahead::NONE
                };
                // SAFETY: the caller vouches for the ring, and these pixels are of the tile.
                unsafe {
                    lines::weighted_sum(simd, planes, WeightedSum::last(terms, stack), sums, ahead);
                    samples::store(simd, stack, &mut sums[..len], to);
                }
            }
        }
    }
}

impl<A: SimdSum> WithSimd for SliceRing<'_, A> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let (window, tile) = (&self.slices.volume.stack.window, self.tile);
        let FilterWeights::Separable { x, y } = &window.weights else {
            unreachable!("a depth is one line of taps")
        };
        let weights: Vec<A> = y.iter().map(|tap| zeros::rounded(tap * x[0])).collect();
        let slots = weights.len();
        let pitch = lines::pitch::<A>(tile.rows.len() * tile.columns.len() * tile.channels.len() + PADDING);
        let (mut own, mut of_slices) = (LineBuffer::default(), LineBuffer::default());
        let [ring, line] = own.lines::<A, 2>([slots * pitch, PIECE])?;
        let mut terms: Vec<LineTerm<A>> = Vec::new();

        let first = self.band.rows.start;
        for input in 0..self.band.rows.len() + slots - 1 {
            self.slices.cpu.check_interrupt()?;
            let plane = &mut ring[input % slots * pitch..][..pitch];
            self.enter((first + input) as i32 - window.y.lead as i32, plane, &mut of_slices)?;
            if let Some(step) = (input + 1).checked_sub(slots) {
                terms.clear();
                terms.extend((step..).zip(&weights).map(|(input, &weight)| (input % slots * pitch, weight)));
                lines::put_zeros_last(&mut terms, TAP_SEGMENT);
                // SAFETY: that is the pitch.
                unsafe { self.emit(simd, first + step, ring, &terms, line) };
            }
        }
        Ok(())
    }
}
