//! The quantiles of [`Tensor`] and [`Device`].

use super::search::select;
use crate::{
    error::{Result, ensure},
    runtime::Device,
    tensor::{IntoView, Tensor, View},
};

/// # Quantiles
impl Tensor {
    /// The value below which the fraction `q` of all the elements lies: 0.5 gives the median. It waits for the GPU.
    ///
    /// It is exact, and between two elements it interpolates linearly, as NumPy does. Any NaN gives NaN.
    ///
    /// ```
    /// let x = ironwarp::Device::auto()?.tensor(&[7_u8, 1, 2, 100])?;
    /// assert_eq!(x.quantile(0.5)?, 4.5);
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    pub fn quantile(&self, q: f64) -> Result<f64> {
        self.device().quantile(self, q)
    }
}

/// # Quantiles
impl Device {
    /// [`Tensor::quantile`], of data that lies anywhere.
    pub fn quantile<'a>(&self, x: impl IntoView<'a>, q: f64) -> Result<f64> {
        quantile(self, x.into_view()?, q)
    }
}

fn quantile(device: &Device, x: View, q: f64) -> Result<f64> {
    ensure!((0.0..=1.0).contains(&q), InvalidArgument, "a quantile is from 0 to 1, not {q}");
    ensure!(!x.is_empty(), Empty, "the input has no elements");
    quantile_of_least(device, x, x.len(), q)
}

/// The quantile of the `count` least elements of `x`.
pub fn quantile_of_least(device: &Device, x: View, count: usize, q: f64) -> Result<f64> {
    let position = q * (count - 1) as f64;
    let indices = [position.floor(), position.ceil()].map(|index| (index as usize).min(count - 1));
    select(device, x, indices).map(|[low, high]| interpolate(low, high, position.fract()))
}

/// Linear interpolation from the nearer end, as NumPy's.
fn interpolate(low: f64, high: f64, fraction: f64) -> f64 {
    match high - low {
        _ if low == high => low,
        gap if !gap.is_finite() => low * (1.0 - fraction) + high * fraction,
        gap if fraction < 0.5 => low + gap * fraction,
        gap => high - gap * (1.0 - fraction),
    }
}
