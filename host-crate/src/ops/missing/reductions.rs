//! Reductions that skip missing samples.

use super::marker::{Missing, is_number, zero_filled};
use crate::{
    error::{Result, ensure},
    ops::{
        filter::Temporaries,
        quantile::quantile_of_least,
        reduce::{Axes, Statistic},
    },
    runtime::Device,
    spec::number::DType,
    tensor::{IntoView, IntoViewMut, View, ViewMut},
};

/// # Missing samples
impl Device {
    /// Reduces the valid samples of `src` along `axes` into `dst`, which may have any type that holds the [`Missing`] value.
    ///
    /// A result with no valid sample is missing. An index counts the missing samples too. Sums of integers are exact up
    /// to 2^53.
    pub fn reduce_valid<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        statistic: Statistic,
        axes: impl Into<Axes>,
        missing: impl Into<Option<Missing>>,
    ) -> Result<()> {
        reduce(self, src.into_view()?, dst.into_view_mut()?, statistic, axes.into(), missing.into())
    }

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

fn reduce(
    device: &Device,
    src: View,
    mut dst: ViewMut,
    statistic: Statistic,
    axes: Axes,
    missing: Option<Missing>,
) -> Result<()> {
    let Some(missing) = missing else { return device.expr(src).reduce_into(statistic, axes, dst) };
    missing.marker_for(dst.dtype())?;
    if !missing.occurs_in(device, src)? {
        device.expr(src).reduce_into(statistic, axes, &mut dst)?;
        return missing.avoid(device, dst);
    }
    let samples = missing.decode(device, src).cast(DType::F64);
    let reduced = axes.among(src.shape())?;
    let with_ones: Vec<usize> = src
        .shape()
        .iter()
        .enumerate()
        .map(|(axis, &len)| if reduced.contains(&axis) { 1 } else { len })
        .collect();

    Temporaries::with(device, |temporaries| {
        let take = || temporaries.take(dst.shape(), DType::F64);
        let (mut counts, mut totals) = (take()?, take()?);
        is_number(&samples).sum_into(axes, counts.view_mut())?;
        let counts = device.expr(counts.view());
        let (terms, fold) = match statistic {
            Statistic::Min | Statistic::ArgMin => {
                (is_number(&samples).choose(&samples, f64::INFINITY), statistic)
            }
            Statistic::Max | Statistic::ArgMax => {
                (is_number(&samples).choose(&samples, -f64::INFINITY), statistic)
            }
            _ => (zero_filled(&samples), Statistic::Sum),
        };
        terms.reduce_into(fold, axes, totals.view_mut())?;
        if matches!(statistic, Statistic::Var | Statistic::Std) {
            let mut means = take()?;
            (device.expr(totals.view()) / &counts).eval_into(means.view_mut())?;
            let squares = (&samples - device.expr(means.view().reshape(&with_ones)?)).pow(2.0);
            is_number(&samples).choose(squares, 0.0).sum_into(axes, totals.view_mut())?;
        }
        let totals = device.expr(totals.view());
        let results = match statistic {
            Statistic::Mean | Statistic::Var => totals / &counts,
            Statistic::Std => (totals / &counts).sqrt(),
            _ => totals,
        };
        missing.encode(counts.choose(results, f64::NAN), &mut dst)
    })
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
