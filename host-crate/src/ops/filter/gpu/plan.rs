//! Chooses a job's method, and presents it to the executor.

use super::{
    candidate::{Candidate, build_cheapest, sorted_by_cost},
    choose,
    cost::LaunchCost,
    job::{Alignment, ImageJob, LaunchContext},
    method::{BuiltMethod, FilterMethod},
    part::{FilterPart, VerticalHalo},
};
use crate::{
    error::{Result, error},
    exec::{self, Band, BandSize, GpuPlan, Job, Prepared},
    ops::{
        filter::{
            description::Filter,
            fit::{FittedFilter, ResultTarget},
            request::{FilterCandidate, FilterRequest, KernelChoice},
            volume::VolumeFilter,
        },
        image::ImageShape,
    },
    runtime::{Launcher, fallible},
    spec::number::DType,
};
use std::{ops::Range, slice, sync::Arc};

/// All that a plan depends on. The executor caches plans by this key.
#[derive(PartialEq)]
struct FilterPlanKey {
    /// Kept apart from the others, so that a call with one filter allocates nothing.
    first: Filter,
    others: Vec<Filter>,
    /// The bits of a constant border, since -0 equals 0.
    fill: Option<u64>,
    shape: ImageShape,
    /// The executor's rows, which for a volume are its slices.
    rows: usize,
    /// Rounded up to a power of two, so that batches of about one size share a plan.
    images: usize,
    target: ResultTarget,
    alignment: Alignment,
    forced: Option<String>,
}

struct ChosenMethod {
    method: Box<dyn FilterMethod>,
    halo: VerticalHalo,
}

pub struct GpuFilterPlan(Arc<Prepared<FilterPlanKey, ChosenMethod>>);

pub fn plan(gpu: Launcher, request: &FilterRequest, job: &Job<1>) -> Result<GpuFilterPlan> {
    let (first, others) = request.filters.split_first().expect("a job has an image, and so a filter");
    let (input, output) = (&job.inputs[0], &job.outputs[0]);
    let (shape, rows, target) = (request.shape(job.form), output.height, request.target);
    let images = if others.is_empty() { output.images.next_power_of_two() } else { output.images };
    let alignment = Alignment::new(input.alignment_on_gpu(), output.alignment_on_gpu());
    let candidates = || -> Result<(Vec<Candidate>, VerticalHalo)> {
        fallible::probe(planning_bytes(request.filters, shape.sample))?;
        let context = LaunchContext {
            facts: *gpu.facts(),
            memory: gpu.gpu.info.memory,
            has_tensor_cores: gpu.gpu.mma_keeps_subnormals,
            images,
            alignment,
            is_padded: false,
            is_in_levels: !target.dtype.is_float(),
        };
        Ok(if let Some(z) = &first.depth {
            let volume = VolumeFilter::new(first, z, shape, rows, target);
            (choose::for_volume(&volume, &context), VerticalHalo::of(slice::from_ref(&volume.stack)))
        } else {
            let filters =
                request.filters.iter().map(|filter| FittedFilter::new(filter, shape, target)).collect();
            let job = ImageJob { filters, context };
            (choose::for_images(&job), VerticalHalo::of(&job.filters))
        })
    };
    let forced = match request.choice {
        KernelChoice::Cheapest => None,
        KernelChoice::Named(name) => Some(name),
        KernelChoice::List(list) => {
            let described = describe(candidates()?.0);
            list.get_or_init(|| described);
            return Err(error!(Interrupted, "the candidates were only to be listed"));
        }
    };
    let make = || {
        let (candidates, halo) = candidates()?;
        let built = match forced {
            None => build_cheapest(candidates).1,
            Some(name) => build_named(candidates, name)?,
        };
        Ok((ChosenMethod { method: built.method, halo }, built.constants))
    };
    let key = FilterPlanKey {
        first: first.clone(),
        others: fallible::collect(others.iter().cloned())?,
        fill: first.border().fill().map(f64::to_bits),
        shape,
        rows,
        images,
        target,
        alignment,
        forced: forced.map(String::from),
    };
    exec::prepare(gpu, key, make).map(GpuFilterPlan)
}

/// The candidates that keep the error bound, cheapest first.
fn describe(candidates: Vec<Candidate>) -> Vec<FilterCandidate> {
    let describe = |candidate: Candidate| {
        let cost_terms = candidate.launches.iter().map(LaunchCost::terms).collect();
        let description =
            FilterCandidate { name: candidate.name(), microseconds: candidate.microseconds(), cost_terms };
        (candidate.build)().map(|_| description)
    };
    sorted_by_cost(candidates).into_iter().filter_map(describe).collect()
}

fn build_named(candidates: Vec<Candidate>, name: &str) -> Result<BuiltMethod> {
    let named = candidates.into_iter().find(|candidate| candidate.name() == name);
    named
        .and_then(|candidate| (candidate.build)())
        .ok_or_else(|| error!(InvalidArgument, "`{name}` is not a candidate for this filter on this GPU"))
}

/// An upper estimate of the host memory that planning takes. Each filter of a batch is padded to the widest.
fn planning_bytes(filters: &[Filter], sample: DType) -> usize {
    const BYTES_A_WEIGHT: usize = 192;
    // The tensor cores' tables are padded to whole fragments, whose entries grow with the samples up to `f32`.
    let padding = 4096 * sample.size().min(size_of::<f32>());
    let widest = filters.iter().map(|filter| filter.window.weights.count()).max().unwrap_or(0);
    (filters.len() - 1).saturating_mul(padding + widest * BYTES_A_WEIGHT)
}

impl GpuPlan<1> for GpuFilterPlan {
    fn source_rows(&self, _input: usize, rows: Range<usize>) -> Range<i64> {
        let radius = self.0.plan.halo.radius as i64;
        rows.start as i64 - radius..rows.end as i64 + radius
    }

    fn wraps(&self) -> bool {
        self.0.plan.halo.wraps
    }

    fn largest_launch(&self, rows: usize) -> BandSize {
        self.0.plan.method.largest_launch(rows)
    }

    fn temporary_bytes(&self, size: BandSize) -> usize {
        self.0.plan.method.temporary_bytes(size)
    }

    unsafe fn launch(&self, gpu: Launcher, band: &Band<1>) -> Result<()> {
        // SAFETY: the caller vouches for the band, and the constants are the method's.
        unsafe { self.0.plan.method.launch(gpu, self.0.constants(gpu)?, &FilterPart::of_band(band)) }
    }
}
