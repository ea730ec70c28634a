//! Quantiles that skip missing samples.

use super::methods::quantile_of_least;
use crate::{
    error::{Result, ensure},
    ops::{missing::Missing, temporaries::Temporaries},
    runtime::Device,
    spec::number::DType,
    tensor::{IntoView, View},
};

/// # Missing samples
impl Device {
    /// The [`quantile`](Self::quantile) of the valid samples of `src`, or NaN if all are [`Missing`].
    pub fn quantile_valid<'a>(
        &self,
        src: impl IntoView<'a>,
        q: f64,
        missing: impl Into<Option<Missing>>,
    ) -> Result<f64> {
        quantile(self, src.into_view()?, q, missing.into())
    }
}

/// Missing samples become infinite, so that they sort after the valid ones.
fn quantile(device: &Device, src: View, q: f64, missing: Option<Missing>) -> Result<f64> {
    let missing = match missing {
        Some(missing) if missing.occurs_in(device, src)? => missing,
        _ => return device.quantile(src, q),
    };
    ensure!((0.0..=1.0).contains(&q), InvalidArgument, "a quantile is from 0 to 1, not {q}");
    let (is_valid, mut count, mut result) = (missing.is_valid(device, src), [0_i64], f64::NAN);
    is_valid.clone().cast(DType::F64).sum_into(.., &mut count)?;
    if count[0] > 0 {
        Temporaries::with(device, |temporaries| {
            let mut keys = temporaries.take(src.shape(), Missing::float_for(src.dtype()))?;
            is_valid.clone().choose(device.expr(src), f64::INFINITY).eval_into(keys.view_mut())?;
            quantile_of_least(device, keys.view(), count[0] as usize, q).map(|value| result = value)
        })?;
    }
    Ok(result)
}
