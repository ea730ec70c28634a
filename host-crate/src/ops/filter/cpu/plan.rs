//! Shares a request among the threads: the executor cuts bands, and each band is cut into tiles.

use super::{
    lines::LineBuffer,
    method::CpuFilterMethod,
    slices::Slices,
    task::{FilterTask, Pixels},
    tiles::TileGrid,
};
use crate::{
    error::Result,
    exec::{Band, CpuPlan, Job, Split},
    ops::{
        filter::{fit::FittedFilter, request::FilterRequest, volume::VolumeFilter},
        image::ImageShape,
    },
    runtime::Cpu,
};

/// Below this many multiply-adds, waking the threads costs more than they save.
const PARALLEL_WORK: usize = 1 << 21;
/// The fewest samples of a row that are worth a thread of their own.
const SHARE_OF_ROW: usize = 4096;

enum CpuFilterWork {
    Images(FittedFilter, CpuFilterMethod),
    /// Each image's filter is fitted by the thread that takes it.
    EachImage,
    Volumes(Box<Slices>),
}

pub struct CpuFilterPlan<'a> {
    request: &'a FilterRequest<'a>,
    shape: ImageShape,
    work: CpuFilterWork,
    split: Split,
    tiles: TileGrid,
    cpu: Cpu,
}

impl<'a> CpuFilterPlan<'a> {
    pub fn new(request: &'a FilterRequest, job: &Job<1>, cpu: &Cpu) -> Self {
        let (shape, images) = (request.shape(job.form), job.outputs[0].images);
        let threads_for = |taps: usize| {
            let is_large = job.form.shape.elements().saturating_mul(taps + 8) >= PARALLEL_WORK;
            if is_large { cpu.threads() } else { 1 }
        };
        let longest = request.filters.iter().max_by_key(|filter| filter.size().0 + filter.size().1);
        let filter = longest.expect("a job has an image, and so a filter");

        let (work, (split, tiles)) = if let Some(z) = &filter.depth {
            let volume = VolumeFilter::new(filter, z, shape, job.outputs[0].height, request.target);
            let taps = volume.slices.taps() + volume.stack.taps();
            let slices = Slices::new(volume, cpu);
            let cut = cut_volumes(slices.tiles(), job.outputs[0].height, images, threads_for(taps));
            (CpuFilterWork::Volumes(Box::new(slices)), cut)
        } else {
            let fitted = FittedFilter::new(filter, shape, request.target);
            let cut = cut_images(&fitted, images, threads_for(fitted.taps()));
            let method = (request.filters.len() == 1).then(|| CpuFilterMethod::new(&fitted, cpu.arch));
            (method.map_or(CpuFilterWork::EachImage, |method| CpuFilterWork::Images(fitted, method)), cut)
        };
        Self { request, shape, work, split, tiles, cpu: cpu.clone() }
    }

    fn each_tile(&self, work: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
        self.cpu.try_tasks(self.tiles.count(), self.split.is_parallel, work).map(drop)
    }

    /// # Safety
    ///
    /// As for [`CpuPlan::compute`].
    unsafe fn filter_rows(
        &self,
        fitted: &FittedFilter,
        method: &CpuFilterMethod,
        band: &Band<1>,
    ) -> Result<()> {
        self.each_tile(&|index| {
            let tile = self.tiles.nth(index, &band.rows);
            let [source, output] =
                [(band.inputs[0], self.shape.sample), (band.outputs[0], fitted.target.dtype)].map(
                    |(rows, dtype)| {
                        Pixels::new(
                            rows.image(band.images.start),
                            dtype,
                            rows.row_stride,
                            self.shape.channels,
                        )
                    },
                );
            // SAFETY: the caller vouches for the band, and its tiles do not overlap.
            let task =
                unsafe { FilterTask::new(&self.cpu, fitted, &tile, source, output.at_corner_of(&tile)) };
            method.run(task, &mut LineBuffer::default())
        })
    }
}

fn cut_images(fitted: &FittedFilter, images: usize, threads: usize) -> (Split, TileGrid) {
    let (shape, is_parallel) = (fitted.shape, threads > 1);
    // More bands than threads even out their speeds, but each band filters its neighbours' edges again.
    let rounds =
        if is_parallel { (shape.height / (32 * fitted.window.y.taps * threads)).clamp(1, 4) } else { 1 };
    let shares = (threads * rounds).div_ceil(images);
    let is_low = shape.height < 4 * fitted.window.y.taps * shares;
    if is_low && shape.row_len() >= SHARE_OF_ROW * shares {
        (Split { rows: shape.height, is_parallel }, TileGrid::new(shape, 1, shares))
    } else {
        (Split { rows: shape.height.div_ceil(shares), is_parallel }, TileGrid::new(shape, 1, 1))
    }
}

/// A band filters its neighbours' slices again, so there are several only where the tiles are too few.
fn cut_volumes(tiles: TileGrid, depth: usize, volumes: usize, threads: usize) -> (Split, TileGrid) {
    let bands = threads.div_ceil(tiles.count() * volumes);
    (Split { rows: depth.div_ceil(bands), is_parallel: threads > 1 }, tiles)
}

impl CpuPlan<1> for CpuFilterPlan<'_> {
    fn split(&self) -> Split {
        self.split
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        // SAFETY: the band is of this plan's job, and its tiles do not overlap.
        unsafe {
            match &self.work {
                CpuFilterWork::Images(fitted, method) => self.filter_rows(fitted, method, band),
                CpuFilterWork::EachImage => {
                    let filter = &self.request.filters[band.images.start];
                    let fitted = FittedFilter::new(filter, self.shape, self.request.target);
                    self.filter_rows(&fitted, &CpuFilterMethod::new(&fitted, self.cpu.arch), band)
                }
                CpuFilterWork::Volumes(slices) => {
                    self.each_tile(&|index| slices.run(band, &self.tiles.nth(index, &(0..self.shape.height))))
                }
            }
        }
    }
}
