//! The bilateral blur of data with missing samples.

use super::description::Bilateral;
use crate::{
    error::Result,
    exec::Operation,
    ops::missing::{self, ImageOperation, Missing, Scratch, is_number},
    runtime::Device,
    spec::number::DType,
    tensor::{Form, IntoView, IntoViewMut, View, ViewMut},
};

/// A neighbour this many standard deviations from the centre has the weight `exp(-800)`, which is 0 even in `f64`.
const OUT_OF_RANGE: f64 = 40.0;

/// # Missing samples
impl Device {
    /// [`bilateral`](Self::bilateral) of data with [`Missing`] samples, which have no weight and stay missing.
    pub fn bilateral_valid<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        blur: &Bilateral,
        missing: impl Into<Option<Missing>>,
    ) -> Result<()> {
        missing::run(blur, self, src.into_view()?, dst.into_view_mut()?, missing.into())
    }
}

impl ImageOperation for Bilateral {
    fn result(&self, src: View, _: DType) -> Result<Form> {
        Operation::result(self, &[src])
    }

    fn plain(&self, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        device.bilateral(src, dst, self)
    }

    /// Fills the holes with a value so far above the valid samples that the blur itself gives them no weight.
    fn on_floats(&self, scratch: &Scratch, src: View, dst: ViewMut) -> Result<()> {
        let Scratch { device, temporaries } = *scratch;
        let (samples, mut largest) = (device.expr(src), [0.0_f64]);
        let sizes = samples.clone().abs();
        sizes.clone().lt(f64::INFINITY).choose(sizes, 0.0).max_into(.., &mut largest)?;
        let filler = (2.0 * largest[0] + OUT_OF_RANGE * self.range()).min(f64::MAX);
        let real = if filler < f32::MAX.into() { src.dtype() } else { DType::F64 };

        let (mut filled, mut blurred) =
            (temporaries.take(src.shape(), real)?, temporaries.take(src.shape(), real)?);
        is_number(&samples).choose(&samples, filler).eval_into(filled.view_mut())?;
        device.bilateral(filled.view(), blurred.view_mut(), self)?;
        is_number(&samples).choose(device.expr(blurred.view()), f64::NAN).eval_into(dst)
    }
}
