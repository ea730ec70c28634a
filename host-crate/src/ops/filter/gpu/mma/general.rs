//! `general_mma`: any matrix of weights on `u8`, as the sum of a vertical band-matrix product for each of its columns.

use super::{
    WINDOWS_OFFERED,
    halves::{self, RoundingError, TapPlacement},
};
use crate::{
    error::Result,
    exec::BandSize,
    ops::filter::{
        accuracy::in_range,
        gpu::{
            arguments::filter_args,
            candidate::Candidate,
            cost::LaunchCost,
            job::ImageJob,
            method::{BuiltMethod, FilterMethod, band_within},
            part::FilterPart,
        },
        spec::{
            args::{GeneralMmaArgs, ResultFormat},
            kernels::{GENERAL_MMA, GeneralMmaCall},
            tuning::{self, GENERAL_COLUMNS, GENERAL_ROWS},
        },
    },
    runtime::{BuiltinKernel, Dims, GRID_LIMIT, Launcher},
    spec::number::DType,
};

/// The bound is 0.75 levels, of which the final rounding takes 0.5. The weights and the sums may use this much of the rest.
const ALLOWED_ERROR: f64 = 0.24;
/// The relative error of one MMA, which truncates: a bit of each of its 17 terms, and the last of the result.
const MMA_ERROR: f64 = 19.0 / (1 << 24) as f64;
/// The multiply-adds of the slowest tensor cores, per multiprocessor and clock.
const MMA_PER_CLOCK: usize = 512;

struct GeneralMma {
    job: ImageJob,
    kernel: &'static BuiltinKernel<GeneralMmaCall>,
    /// The 4-byte words in a row of the tile, halo included.
    words: usize,
    shared_bytes: usize,
    results: ResultFormat,
}

/// For a job whose weights are a full matrix.
pub fn candidates(job: &ImageJob) -> Vec<Candidate> {
    let (fitted, context) = (job.filter(), &job.context);
    let (window, shape) = (&fitted.window, fitted.shape);
    let halo = (window.x.lead * shape.channels).next_multiple_of(4) + window.x.trail() * shape.channels;
    let words = (GENERAL_COLUMNS + halo).div_ceil(4);
    let suits = context.has_tensor_cores
        && [shape.sample, fitted.target.dtype] == [DType::U8; 2]
        && !fitted.weighted
        && fitted.fill_is_a_sample()
        && words <= GENERAL_COLUMNS;
    let store_width = context.store_width(shape.row_bytes());
    let candidate = |&(blocks, ref kernel): &'static (usize, BuiltinKernel<GeneralMmaCall>)| {
        let shared_bytes = 8 * tuning::general_pitch(words) * (GENERAL_ROWS / 4 + 4 * (blocks - 1));
        let fits =
            blocks >= tuning::window(0, window.y.taps - 1) && shared_bytes <= context.facts.shared_per_block;
        let job = (suits && fits).then(|| job.clone())?;
        let cost = LaunchCost::new(kernel.name, context, shape, DType::U8, window.x.taps * blocks)
            .tiled(shape.row_len(), GENERAL_COLUMNS)
            .tiled(shape.height, GENERAL_ROWS)
            .unaligned(context.alignment.src < 4, store_width < 8);
        Some(Candidate::new([cost], move || {
            let (tables, scale) = lay_out(&job, blocks)?;
            let results = ResultFormat::new(DType::U8, f64::from(1 << 24) / scale, store_width);
            Some(BuiltMethod::new(GeneralMma { job, kernel, words, shared_bytes, results }, tables))
        }))
    };
    GENERAL_MMA.0.iter().filter_map(candidate).take(WINDOWS_OFFERED).collect()
}

/// A table of `f16` weights for each column of the matrix, and their scale. `None` if they miss the bound.
fn lay_out(job: &ImageJob, blocks: usize) -> Option<(Vec<u8>, f64)> {
    let window = &job.filter().window;
    let gain = Some(window.weights.gain()).filter(|&gain| in_range(gain))?;
    let (weights, scale) = (window.weights.dense(), halves::scale_for(gain));
    let rounded = halves::round(&weights, scale);
    let rounding = RoundingError::of(&weights, &rounded, scale);
    let error = rounding.error + 255.0 * gain * (window.x.taps * blocks) as f64 * MMA_ERROR;
    if error > ALLOWED_ERROR || rounding.bias > RoundingError::ALLOWED_BIAS {
        return None;
    }
    let mut tables: Vec<u8> = Vec::new();
    for column in 0..window.x.taps {
        let taps = rounded[column..].iter().step_by(window.x.taps).copied();
        TapPlacement { blocks, first: 0, step: 1 }.push_halves(taps, &mut tables);
    }
    Some((tables, scale))
}

impl FilterMethod for GeneralMma {
    fn largest_launch(&self, rows: usize) -> BandSize {
        let fitted = self.job.filter();
        // The MMAs also multiply up to 31 zeros outside the band of each column.
        let work = fitted.window.x.taps * (fitted.window.y.taps + 31);
        let affordable = self.job.context.samples_per_launch(work, MMA_PER_CLOCK) / fitted.shape.row_len();
        band_within(affordable, GENERAL_ROWS, rows.min(GRID_LIMIT * GENERAL_ROWS))
    }

    unsafe fn launch(&self, gpu: Launcher, weights: u64, part: &FilterPart) -> Result<()> {
        let filter = filter_args(&self.job, part);
        let args = GeneralMmaArgs { filter, words: self.words as i32, results: self.results };
        let grid = [
            self.job.filter().shape.row_len().div_ceil(GENERAL_COLUMNS),
            part.rows.div_ceil(GENERAL_ROWS),
            part.images.len(),
        ];
        let dims = Dims::new(grid, GENERAL_COLUMNS).with_shared(self.shared_bytes);
        let call = GeneralMmaCall { src: part.src.address, weights, dst: part.dst.address, args };
        // SAFETY: as the caller says.
        unsafe { gpu.launch(self.kernel, dims, &call) }
    }
}
