//! Rank filters of data with missing samples.

use super::description::RankFilter;
use crate::{
    error::Result,
    exec::Operation,
    ops::missing::{self, ImageOperation, Missing, Scratch, is_number},
    runtime::Device,
    spec::number::DType,
    tensor::{Form, IntoView, IntoViewMut, View, ViewMut},
};

/// # Missing samples
impl Device {
    /// [`rank_filter`](Self::rank_filter) of data with [`Missing`] samples. A result is missing if its own sample is, or
    /// any in its window.
    pub fn rank_filter_valid<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        filter: &RankFilter,
        missing: impl Into<Option<Missing>>,
    ) -> Result<()> {
        missing::run(filter, self, src.into_view()?, dst.into_view_mut()?, missing.into())
    }
}

impl ImageOperation for RankFilter {
    fn result(&self, src: View, _: DType) -> Result<Form> {
        Operation::result(self, &[src])
    }

    fn plain(&self, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        device.rank_filter(src, dst, self)
    }

    fn on_floats(&self, Scratch { device, .. }: &Scratch, src: View, mut dst: ViewMut) -> Result<()> {
        device.rank_filter(src, &mut dst, self)?;
        // A footprint need not hold its anchor.
        is_number(&device.expr(src)).choose(device.expr(dst.alias()), f64::NAN).eval_into(dst)
    }
}
