//! Lists and forces the GPU planner's candidates, for tests and benchmarks. See docs/internals/linear-filters.md.

use super::{
    description::Filter,
    operation::check_each,
    request::{FilterCandidate, FilterRequest, KernelChoice},
};
use crate::{
    error::Result,
    exec,
    runtime::Device,
    tensor::{View, ViewMut},
};
use std::sync::OnceLock;

#[doc(hidden)]
impl Device {
    /// Every way in which this GPU can filter `src` into `dst` within the error bound, with one filter or one for each
    /// image. The first is the planner's pick, and the others follow by estimated time. The CPU has none. `dst` is not written.
    pub fn filter_candidates(
        &self,
        src: View,
        dst: ViewMut,
        filters: &[Filter],
    ) -> Result<Vec<FilterCandidate>> {
        let list = OnceLock::new();
        // Only the executor knows the alignment that the kernels would get. The planner ends the call once it has the list.
        let outcome =
            self.gpu_side().map_or(Ok(()), |_| run(self, src, dst, filters, KernelChoice::List(&list)));
        list.into_inner().map_or(outcome.map(|()| Vec::new()), Ok)
    }

    /// Filters `src` into `dst` with the candidate of this `name`. A GPU refuses a name that it does not list for the job.
    pub fn filter_with_candidate(
        &self,
        src: View,
        dst: ViewMut,
        filters: &[Filter],
        name: &str,
    ) -> Result<()> {
        self.needs_gpu()?;
        run(self, src, dst, filters, KernelChoice::Named(name))
    }
}

fn run(device: &Device, src: View, dst: ViewMut, filters: &[Filter], choice: KernelChoice) -> Result<()> {
    if filters.len() != 1 {
        check_each(filters, src.shape())?;
    }
    let request = FilterRequest { choice, ..FilterRequest::new(filters, src.dtype(), dst.dtype()) };
    exec::run(device, &request, [src], dst)
}
