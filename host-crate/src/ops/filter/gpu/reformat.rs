//! Runs a method on a copy of the images in a format that its kernels take, and copies its result back.

use super::{
    candidate::Candidate,
    cost::LaunchCost,
    job::{ImageJob, LaunchContext},
    method::{BuiltMethod, FilterMethod, INTERMEDIATE_BYTES, NestedMethod, band_within},
    part::{DeviceImages, FilterPart, VerticalHalo},
};
use crate::{
    error::Result,
    exec::BandSize,
    ops::{
        filter::{
            fit::{FittedFilter, ResultTarget},
            spec::{
                args::{ReformatArgs, SampleLayout},
                kernels::{REFORMAT, ReformatCall},
                tuning::{REFORMAT_ROWS, REFORMAT_THREADS},
            },
        },
        image::ImageShape,
    },
    runtime::{Allocation, BuiltinKernel, Dims, GRID_LIMIT, Launcher},
    spec::number::DType,
};

/// The types and layout in which a method is to read and write.
#[derive(Clone, Copy)]
pub struct WorkingFormat {
    pub sample: DType,
    pub result: DType,
    /// Whether each channel is an image of its own.
    pub is_planar: bool,
    /// Whether to copy the source, and the result, even if their type and layout stay. A copy's rows are aligned and padded.
    pub always_copies: [bool; 2],
}

struct Reformatted {
    inner: NestedMethod,
    format: WorkingFormat,
    /// Of the source.
    shape: ImageShape,
    result: DType,
    halo: VerticalHalo,
}

/// The candidates that `inner` lists for `job` in another `format`, each with the copies to and from that format.
pub fn around(
    job: &ImageJob,
    format: WorkingFormat,
    inner: impl FnOnce(&ImageJob) -> Vec<Candidate>,
) -> Vec<Candidate> {
    let (shape, result, outer) = (job.filter().shape, job.filter().target.dtype, &job.context);
    let [before, after] = format.copies(shape.sample, result);
    if !before && !after {
        return inner(job);
    }
    let planes = if format.is_planar { shape.channels } else { 1 };
    let reformatted = |fitted: &FittedFilter| FittedFilter {
        shape: ImageShape { sample: format.sample, channels: shape.channels / planes, ..shape },
        target: ResultTarget { dtype: format.result, ..fitted.target },
        ..fitted.clone()
    };
    let alignment = |is_copy: bool, own: usize| if is_copy { 0 } else { own };
    let context = LaunchContext {
        images: outer.images * planes,
        is_padded: after,
        is_in_levels: outer.is_in_levels && format.sample == shape.sample,
        ..outer.aligned(alignment(before, outer.alignment.src), alignment(after, outer.alignment.dst))
    };
    let candidates = inner(&ImageJob { filters: job.filters.iter().map(reformatted).collect(), context });

    let copy_cost = |from: DType, to: DType| {
        LaunchCost::new(kernel(from, to).name, outer, ImageShape { sample: from, ..shape }, to, 0)
            .tiled(shape.row_len(), REFORMAT_THREADS)
            // Accesses to planes are not coalesced across channels.
            .unaligned(format.is_planar, false)
    };
    let halo = VerticalHalo::of(&job.filters);
    let wrap = |Candidate { mut launches, build }: Candidate| {
        launches.splice(..0, before.then(|| copy_cost(shape.sample, format.sample)));
        launches.extend(after.then(|| copy_cost(format.result, result)));
        Candidate::new(launches, move || {
            let mut constants: Vec<u8> = Vec::new();
            let inner = build()?.nest(&mut constants);
            Some(BuiltMethod::new(Reformatted { inner, format, shape, result, halo }, constants))
        })
    };
    candidates.into_iter().map(wrap).collect()
}

/// Samples pass through `f32`, unless one side is `f64`.
fn kernel(from: DType, to: DType) -> &'static BuiltinKernel<ReformatCall> {
    REFORMAT.get(if [from, to].contains(&DType::F64) { DType::F64 } else { DType::F32 })
}

impl WorkingFormat {
    /// With one type on both sides.
    pub fn of(dtype: DType, is_planar: bool) -> Self {
        Self { sample: dtype, result: dtype, is_planar, always_copies: [false; 2] }
    }

    /// Whether a `sample` needs a copy before the method, and a `result` one after it.
    fn copies(&self, sample: DType, result: DType) -> [bool; 2] {
        [
            self.is_planar || self.always_copies[0] || self.sample != sample,
            self.is_planar || self.always_copies[1] || self.result != result,
        ]
    }
}

/// The source or the destination of a copy.
#[derive(Clone, Copy)]
struct CopyOperand {
    /// If they are planar, these are the planes.
    images: DeviceImages,
    dtype: DType,
    is_planar: bool,
}

impl Reformatted {
    /// The images that the inner method gets for each of ours.
    fn planes(&self) -> usize {
        if self.format.is_planar { self.shape.channels } else { 1 }
    }

    /// The row stride of a copy, in whole 32-byte sectors.
    fn pitch(&self, dtype: DType) -> usize {
        (self.shape.row_len() / self.planes() * dtype.size()).next_multiple_of(32)
    }

    /// The bytes that each row of an image takes in the copy before, and in the one after.
    fn row_bytes(&self) -> [usize; 2] {
        let [before, after] = self.format.copies(self.shape.sample, self.result);
        [(before, self.format.sample), (after, self.format.result)]
            .map(|(is_made, dtype)| usize::from(is_made) * self.planes() * self.pitch(dtype))
    }

    /// A temporary buffer for `rows` rows of each image of `part`.
    fn buffer(
        &self,
        gpu: Launcher,
        dtype: DType,
        rows: usize,
        part: &FilterPart,
    ) -> Result<(Allocation, CopyOperand)> {
        let buffer = gpu.temporary(part.images.len() * self.planes() * rows * self.pitch(dtype))?;
        let images = DeviceImages::stacked(buffer.address(), self.pitch(dtype), rows);
        Ok((buffer, CopyOperand { images, dtype, is_planar: self.format.is_planar }))
    }

    /// # Safety
    ///
    /// Both sides have `rows` rows of each image of `part`, in memory that `gpu`'s stream may use.
    unsafe fn copy(
        &self,
        gpu: Launcher,
        from: CopyOperand,
        to: CopyOperand,
        rows: usize,
        part: &FilterPart,
    ) -> Result<()> {
        let channels = self.shape.channels as i64;
        let arrangement = |CopyOperand { images, dtype, is_planar }: CopyOperand| {
            let (mut strides, size) = (images.strides(), dtype.size() as i64);
            let (pixel, channel) = if is_planar { (size, strides.image) } else { (channels * size, size) };
            strides.image *= if is_planar { channels } else { 1 };
            SampleLayout { strides, pixel, channel, dtype }
        };
        let samples = self.shape.row_len();
        let args = ReformatArgs {
            src: arrangement(from),
            dst: arrangement(to),
            samples: samples as u32,
            rows: rows as i32,
            channels: channels as u32,
        };
        let grid = [samples.div_ceil(REFORMAT_THREADS), rows.div_ceil(REFORMAT_ROWS), part.images.len()];
        let call = ReformatCall { src: from.images.address, dst: to.images.address, args };
        // SAFETY: as the caller says.
        unsafe { gpu.launch(kernel(from.dtype, to.dtype), Dims::new(grid, REFORMAT_THREADS), &call) }
    }
}

impl FilterMethod for Reformatted {
    fn largest_launch(&self, rows: usize) -> BandSize {
        let affordable = 2 * INTERMEDIATE_BYTES / self.row_bytes().iter().sum::<usize>();
        band_within(affordable, (4 * self.halo.radius).max(16), rows.min(GRID_LIMIT / 2 * REFORMAT_ROWS))
    }

    fn temporary_bytes(&self, size: BandSize) -> usize {
        let [before, after] = self.row_bytes();
        let inner = self.inner.temporary_bytes(BandSize { images: size.images * self.planes(), ..size });
        size.images * (before * (size.rows + 2 * self.halo.radius) + after * size.rows) + inner
    }

    unsafe fn launch(&self, gpu: Launcher, constants: u64, part: &FilterPart) -> Result<()> {
        let [before, after] = self.format.copies(self.shape.sample, self.result);
        let excerpt = self.halo.excerpt(part);
        let source =
            before.then(|| self.buffer(gpu, self.format.sample, excerpt.height(), part)).transpose()?;
        let result = after.then(|| self.buffer(gpu, self.format.result, part.rows, part)).transpose()?;
        let images = part.images.start * self.planes()..part.images.end * self.planes();
        let mut inner = FilterPart { images, ..part.clone() };

        // SAFETY: the caller vouches for the part, and the buffers hold its excerpt and its output.
        unsafe {
            if let Some((_, copy)) = &source {
                for (place, run) in excerpt.runs() {
                    let from = CopyOperand {
                        images: part.src.from(0, run.start),
                        dtype: self.shape.sample,
                        is_planar: false,
                    };
                    self.copy(
                        gpu,
                        from,
                        CopyOperand { images: copy.images.from(0, place), ..*copy },
                        run.len(),
                        part,
                    )?;
                }
                (inner.src, inner.height, inner.top) = (copy.images, excerpt.height(), excerpt.top);
            }
            let Some((_, copy)) = &result else { return self.inner.run(gpu, constants, &inner) };
            self.inner.run(gpu, constants, &FilterPart { dst: copy.images, ..inner })?;
            self.copy(
                gpu,
                *copy,
                CopyOperand { images: part.dst, dtype: self.result, is_planar: false },
                part.rows,
                part,
            )
        }
    }
}
