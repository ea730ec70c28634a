//! The methods of [`Device`] and [`Tensor`] that take histograms.

use super::operation::Histogram;
use crate::{
    error::{Result, ensure},
    exec::{self, Operation},
    runtime::Device,
    tensor::{Bin, IntoViewMut, Slice, SliceMut, Tensor, View, ViewMut},
};

/// # Histograms
impl Device {
    /// How often each of the type's [`BINS`](Bin::BINS) values occurs.
    pub fn histogram<'a, T: Bin>(&self, x: impl Into<Slice<'a, T>>) -> Result<Vec<u64>> {
        let mut counts = vec![0; T::BINS];
        let x: Slice<T> = x.into();
        self.histogram_into(x, &mut counts)?;
        Ok(counts)
    }

    /// As [`histogram`](Self::histogram), into `out`, which has a count for each value.
    pub fn histogram_into<'a, T: Bin>(
        &self,
        x: impl Into<Slice<'a, T>>,
        out: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let (x, out): (View, SliceMut<u64>) = (x.into().into(), out.into());
        let (bins, len) = (T::BINS, out.len());
        ensure!(len == bins, Mismatch, "the histogram has {bins} counts, but the output has {len} elements");
        run(self, x, ViewMut::contiguous(out.region, Histogram.result(&[x])?))
    }
}

/// # Histograms
impl Tensor {
    /// How often each value of `u8` or `u16` occurs: 256 or 65,536 counts of type `i64`.
    pub fn histogram(&self) -> Result<Self> {
        exec::produce(self.device(), &Histogram, [self.view()])
    }

    /// As [`histogram`](Self::histogram), into `out`.
    pub fn histogram_into<'a>(&self, out: impl IntoViewMut<'a>) -> Result<()> {
        run(self.device(), self.view(), out.into_view_mut()?)
    }
}

/// Not generic, so that the executor is compiled here and not in every crate that calls it.
fn run(device: &Device, x: View, counts: ViewMut) -> Result<()> {
    exec::run(device, &Histogram, [x], counts)
}
