//! A batch with a filter for each image, as separate launches for each image. It takes any filters.

use super::{
    candidate::{Candidate, build_cheapest},
    job::{ImageJob, LaunchContext},
    method::{BuiltMethod, FilterMethod, NestedMethod},
    part::FilterPart,
};
use crate::{error::Result, exec::BandSize, ops::filter::fit::FittedFilter, runtime::Launcher};

struct PerImage(Vec<NestedMethod>);

/// `candidates` lists those of one image. The estimate, and the name, are those of the filter with the most taps.
pub fn candidate(job: &ImageJob, candidates: fn(&ImageJob) -> Vec<Candidate>) -> Candidate {
    let context = LaunchContext { images: 1, ..job.context };
    let plan =
        move |fitted: &FittedFilter| build_cheapest(candidates(&ImageJob::new(fitted.clone(), context)));
    let longest = job.filters.iter().max_by_key(|fitted| fitted.taps()).expect("a job has a filter");
    let launches: Vec<_> = plan(longest).0.into_iter().map(|cost| cost.repeated(job.filters.len())).collect();
    let filters = job.filters.clone();
    Candidate::new(launches, move || {
        let mut constants: Vec<u8> = Vec::new();
        let methods = filters.iter().map(|fitted| plan(fitted).1.nest(&mut constants)).collect();
        Some(BuiltMethod::new(PerImage(methods), constants))
    })
}

impl FilterMethod for PerImage {
    fn largest_launch(&self, _rows: usize) -> BandSize {
        BandSize::ANY
    }

    fn temporary_bytes(&self, size: BandSize) -> usize {
        self.0.iter().map(|method| method.temporary_bytes(BandSize { images: 1, ..size })).max().unwrap_or(0)
    }

    unsafe fn launch(&self, gpu: Launcher, constants: u64, part: &FilterPart) -> Result<()> {
        self.0[part.images.clone()].iter().enumerate().try_for_each(|(image, method)| {
            // SAFETY: as the caller says.
            unsafe { method.run(gpu, constants, &part.subpart(image..image + 1, 0..part.rows)) }
        })
    }
}
