//! Lists every candidate for a job: each kernel family, on the images as they are and on reformatted copies.

use super::{
    candidate::Candidate,
    fft, fma,
    job::{ImageJob, LaunchContext},
    mma, per_image,
    reformat::{self, WorkingFormat},
    volume,
};
use crate::{
    ops::filter::{spec::tuning::TAP_SEGMENT, volume::VolumeFilter},
    spec::number::DType,
};

/// The most channels that the kernels take interleaved. Only `separable_mma_warp` and `general_mma` take more.
const MOST_CHANNELS: usize = 4;

pub fn for_volume(filter: &VolumeFilter, context: &LaunchContext) -> Vec<Candidate> {
    let mut candidates = vec![volume::candidate(filter, context, for_images)];
    candidates.extend(fma::volume::candidate(filter, context));
    candidates
}

pub fn for_images(job: &ImageJob) -> Vec<Candidate> {
    let mut candidates = by_block_mma(job);
    candidates.extend(by_warp_mma(job));
    if job.filters.len() > 1 {
        candidates.push(per_image::candidate(job, for_images));
    } else {
        candidates.extend(by_fma(job));
        candidates.extend(job.as_general().iter().flat_map(mma::general::candidates));
        candidates.extend(by_fft(job));
    }
    candidates
}

/// The FMA kernels give the type that they take. They run on the source's type if the result has that too, and on
/// copies in any wider float type that keeps the bound.
fn by_fma(job: &ImageJob) -> Vec<Candidate> {
    let fitted = job.filter();
    let own = fitted.shape.sample;
    let is_native = own == fitted.target.dtype && !matches!(own, DType::I16 | DType::F16);
    // Weighted colours are divided by alpha as it is stored, so an alpha that may saturate needs a kernel of its own type.
    let alpha_may_saturate = fitted.weighted && !own.is_float() && !fitted.window.weights.is_blur();
    let may_widen = !(is_native && alpha_may_saturate);
    let mut types = vec![own; usize::from(is_native)];
    types.extend((may_widen && fitted.sum_type(TAP_SEGMENT) == DType::F32).then_some(DType::F32));
    types.extend(may_widen.then_some(DType::F64));
    types.dedup();

    let families = |job: &ImageJob| {
        let mut candidates = fma::vector::candidates(job);
        candidates.extend(fma::regtile::separable(job));
        candidates.extend(fma::column::separable(job));
        candidates.extend(fma::column::two_pass(job));
        if let Some(general) = job.as_general() {
            candidates.extend(fma::regtile::general(&general));
            candidates.push(fma::column::general(&general));
        }
        candidates
    };
    // Sums of whole numbers that are exact in `f32` stay exact when the samples are stored as floats.
    let mut exact = job.clone();
    if fitted.sums_are_exact() {
        let mut fitted = fitted.clone();
        fitted.target.tolerance = f64::INFINITY;
        exact = ImageJob::new(fitted, job.context);
    }
    let is_planar = fitted.shape.channels > MOST_CHANNELS;
    let in_type = |dtype: DType| reformat::around(&exact, WorkingFormat::of(dtype, is_planar), families);
    types.into_iter().flat_map(in_type).collect()
}

/// The tensor-core kernels for blurs of `u8`.
fn by_block_mma(job: &ImageJob) -> Vec<Candidate> {
    let (fitted, channels) = (job.filter(), job.filter().shape.channels);
    let is_planar = channels > MOST_CHANNELS;
    let suits = job.context.has_tensor_cores
        && !(is_planar && job.filters.len() > 1)
        && job.filters.iter().all(|own| own.is_blur_of_bytes() && own.weighted == fitted.weighted);
    if !suits {
        return Vec::new();
    }
    // These kernels load a pixel of four channels as one aligned word.
    let copies_source = channels == 4 && job.context.alignment.src < 4;
    let format =
        WorkingFormat { always_copies: [copies_source, false], ..WorkingFormat::of(DType::U8, is_planar) };
    reformat::around(job, format, |job| {
        let mut candidates = mma::separable_block::candidates(job);
        candidates.extend((job.filters.len() == 1).then(|| mma::two_pass::candidate(job)));
        candidates
    })
}

/// `separable_mma_warp` gives any type but `f64`. A copy before it can align the rows, or widen the samples to a type
/// whose products are exact enough. A copy after it lets it store whole vectors, where the destination's rows would not.
fn by_warp_mma(job: &ImageJob) -> Vec<Candidate> {
    let (shape, result) = (job.filter().shape, job.filter().target.dtype);
    let samples: &[DType] = match shape.sample {
        _ if !job.context.has_tensor_cores || result == DType::F64 => &[],
        _ if !job.filters.iter().all(|fitted| fitted.is_separable() && !fitted.weighted) => &[],
        DType::U8 => &[DType::U8, DType::U16, DType::F16],
        DType::U16 => &[DType::U16, DType::F32],
        DType::I16 => &[DType::I16, DType::F32],
        DType::F16 => &[DType::F16],
        DType::F32 => &[DType::F32],
        _ => &[],
    };
    let is_ragged = job.context.store_width(shape.row_len() * result.size()) < 4 * result.size();
    let mut candidates = Vec::new();
    for &sample in samples {
        for copies_result in [false].into_iter().chain(is_ragged.then_some(true)) {
            let always_copies = [job.context.alignment.src < 4, copies_result];
            let format = WorkingFormat { sample, result, is_planar: false, always_copies };
            candidates.extend(reformat::around(job, format, mma::separable_warp::candidates));
        }
    }
    candidates
}

/// The FFT takes grey floats.
fn by_fft(job: &ImageJob) -> Vec<Candidate> {
    let Some(dtype) = fft::sum_type(job.filter()) else { return Vec::new() };
    let format = WorkingFormat::of(dtype, job.filter().shape.channels > 1);
    reformat::around(job, format, |job| fft::candidate(job).into_iter().collect())
}
