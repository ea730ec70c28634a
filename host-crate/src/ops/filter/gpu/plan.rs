//! The chosen method, as the executor calls it.

use super::{
    choose,
    method::{Alignment, Method, Setting},
    part::{Part, Reach},
};
use crate::{
    error::Result,
    exec::{self, Band, BandSize, GpuPlan, Job, Prepared},
    ops::{
        filter::{
            description::Filter,
            fit::{Fitted, Target},
            request::Request,
            volume::Volume,
        },
        image::ImageShape,
    },
    runtime::{Launcher, fallible},
    spec::number::DType,
};
use std::{ops::Range, slice, sync::Arc};

/// All that a plan depends on.
#[derive(PartialEq)]
struct Key {
    /// Apart, so that a call with one filter allocates nothing.
    first: Filter,
    others: Vec<Filter>,
    /// The bits of a constant border, since -0 equals 0.
    fill: Option<u64>,
    shape: ImageShape,
    /// The executor's, which for a volume are its slices.
    rows: usize,
    target: Target,
    alignment: Alignment,
}

struct Chosen {
    method: Box<dyn Method>,
    reach: Reach,
}

pub struct Plan(Arc<Prepared<Key, Chosen>>);

pub fn plan(gpu: Launcher, request: &Request, job: &Job<1>) -> Result<Plan> {
    let (first, others) = request.filters.split_first().expect("a job has an image, and so a filter");
    let (shape, rows, target) = (request.shape(job.form), job.outputs[0].height, request.target);
    let alignment = Alignment::new(job.inputs[0].alignment_on_gpu(), job.outputs[0].alignment_on_gpu());
    let make = || {
        fallible::probe(planning_bytes(request.filters, shape.sample))?;
        let setting = Setting {
            facts: *gpu.facts(),
            memory: gpu.gpu.info.memory,
            has_tensor_cores: gpu.gpu.mma_keeps_subnormals,
            alignment,
            is_padded: false,
            is_in_levels: !target.dtype.is_float(),
        };
        let (offer, reach) = if let Some(z) = &first.depth {
            let volume = Volume::new(first, z, shape, rows, target);
            (choose::for_volume(&volume, &setting), Reach::of(slice::from_ref(&volume.stack)))
        } else {
            let filters: Vec<Fitted> =
                request.filters.iter().map(|filter| Fitted::new(filter, shape, target)).collect();
            (choose::for_batch(&filters, &setting), Reach::of(&filters))
        };
        Ok((Chosen { method: offer.method, reach }, offer.constants))
    };
    let fill = first.border().fill().map(f64::to_bits);
    let key = Key {
        first: first.clone(),
        others: fallible::collect(others.iter().cloned())?,
        fill,
        shape,
        rows,
        target,
        alignment,
    };
    exec::prepare(gpu, key, make).map(Plan)
}

/// An upper estimate of the host memory that planning takes. Each filter of a batch is padded to the widest, and the
/// methods that are compared each make their own tables.
fn planning_bytes(filters: &[Filter], sample: DType) -> usize {
    const BYTES_A_WEIGHT: usize = 192;
    // The tensor cores' tables are padded to whole fragments, whose entries grow with the samples up to `f32`.
    let padding = 4096 * sample.size().min(size_of::<f32>());
    let widest = filters.iter().map(|filter| filter.window.weights.count()).max().unwrap_or(0);
    (filters.len() - 1).saturating_mul(padding + widest * BYTES_A_WEIGHT)
}

impl GpuPlan<1> for Plan {
    fn source_rows(&self, _input: usize, rows: Range<usize>) -> Range<i64> {
        let radius = self.0.plan.reach.radius as i64;
        rows.start as i64 - radius..rows.end as i64 + radius
    }

    fn wraps(&self) -> bool {
        self.0.plan.reach.wraps
    }

    fn largest_launch(&self, rows: usize) -> BandSize {
        self.0.plan.method.largest_launch(rows)
    }

    fn temporary_bytes(&self, size: BandSize) -> usize {
        self.0.plan.method.temporary_bytes(size)
    }

    unsafe fn launch(&self, gpu: Launcher, band: &Band<1>) -> Result<()> {
        // SAFETY: the caller vouches for the band, and the constants are the method's.
        unsafe { self.0.plan.method.launch(gpu, self.0.constants(gpu)?, &Part::of_band(band)) }
    }
}
