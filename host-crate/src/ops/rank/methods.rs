//! The methods of [`Device`] and [`Tensor`] that pick ranks.

use super::{description::RankFilter, footprint::Footprint};
use crate::{
    error::Result,
    exec,
    runtime::Device,
    tensor::{IntoView, IntoViewMut, Tensor, View, ViewMut},
};

/// # Rank filters
impl Device {
    /// Filters `src` into `dst`, wherever they lie: images, views, or slices with a shape. The axes are as for
    /// [`Tensor::rank_filter`].
    pub fn rank_filter<'a>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'a>,
        filter: &RankFilter,
    ) -> Result<()> {
        filter.run(self, src.into_view()?, dst.into_view_mut()?)
    }
}

/// # Rank filters
///
/// The elements are `u8`, `u16`, `i16`, `f32` or `f64`. For a flat window, the axes are those of [`Tensor::filter`], with any
/// number of channels. For one with a depth, three axes are a grey volume. With more, the last four are slices, rows,
/// columns and channels, and any others count volumes.
impl Tensor {
    /// The median of a box of `[height, width]` or `[depth, height, width]`.
    pub fn median_filter(&self, size: impl AsRef<[usize]>) -> Result<Self> {
        self.rank_filter(&RankFilter::median(Footprint::full(size)?))
    }

    /// The dilation by such a box.
    pub fn dilate(&self, size: impl AsRef<[usize]>) -> Result<Self> {
        self.rank_filter(&RankFilter::dilation(Footprint::full(size)?))
    }

    /// The erosion by such a box.
    pub fn erode(&self, size: impl AsRef<[usize]>) -> Result<Self> {
        self.rank_filter(&RankFilter::erosion(Footprint::full(size)?))
    }

    /// Any rank, footprint and border, or an opening or a closing.
    pub fn rank_filter(&self, filter: &RankFilter) -> Result<Self> {
        exec::produce(self.device(), filter, [self.view()])
    }

    /// As [`rank_filter`](Self::rank_filter), into `out`.
    pub fn rank_filter_into<'a>(&self, filter: &RankFilter, out: impl IntoViewMut<'a>) -> Result<()> {
        filter.run(self.device(), self.view(), out.into_view_mut()?)
    }
}

impl RankFilter {
    /// Not generic, so that the executor is compiled here and not in every crate that filters.
    fn run(&self, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        exec::run(device, self, [src], dst)
    }
}
