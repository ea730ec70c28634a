//! Reductions that skip missing samples.

use super::{axes::Axes, statistic::Statistic};
use crate::{
    error::Result,
    ops::{
        missing::{Missing, is_number, zero_filled},
        temporaries::Temporaries,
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
