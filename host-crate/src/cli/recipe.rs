//! The filter that `blur` or `convolve` asks for, and its use on a series.

use super::{
    cost::Cost,
    options::{AlphaMode, Filtering},
    step::{Pass, Step, Subject, likely_size},
};
use crate::formats;
use anyhow::Result;
use ironwarp::{Alpha, DType, Device, Filter, IntoViewMut, View, ViewMut};

pub struct Recipe {
    /// OpenCV's radius depends on the type, and may be within the limit only for `u8`.
    pub for_u8: Filter,
    for_others: ironwarp::Result<Filter>,
    alpha: Option<AlphaMode>,
    purpose: Purpose,
    /// For an image with alpha, where the user names no mode.
    usual_alpha: AlphaMode,
}

/// What a filter's weights do to a flat area.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// None is negative, and they sum to 1.
    Blur,
    /// They cancel.
    Difference,
    Other,
}

impl Purpose {
    pub fn of(weights: &[f64]) -> Self {
        let sum: f64 = weights.iter().sum();
        let magnitude: f64 = weights.iter().map(|weight| weight.abs()).sum();
        if sum == magnitude && (sum - 1.0).abs() < 1e-6 {
            Self::Blur
        } else if sum.abs() < 1e-3 * magnitude {
            Self::Difference
        } else {
            Self::Other
        }
    }
}

impl Recipe {
    pub fn new(
        for_u8: Filter,
        for_others: ironwarp::Result<Filter>,
        purpose: Purpose,
        common: &Filtering,
    ) -> Self {
        let bordered = |filter: Filter| common.border.into_iter().fold(filter, Filter::with_border);
        Self {
            for_u8: bordered(for_u8),
            for_others: for_others.map(bordered),
            alpha: common.alpha,
            purpose,
            // Any other kernel would change the opacity of a picture that has none to lose: an edge filter, to nothing.
            usual_alpha: if purpose == Purpose::Blur { AlphaMode::Weighted } else { AlphaMode::Keep },
        }
    }

    /// Alpha is one more channel, as in other libraries, unless the user says otherwise.
    pub fn with_plain_alpha(self) -> Self {
        Self { usual_alpha: AlphaMode::Independent, ..self }
    }

    fn alpha_mode(&self, last_channel: formats::Alpha) -> AlphaMode {
        self.alpha.unwrap_or(match (last_channel, self.usual_alpha) {
            (formats::Alpha::Not, _) | (formats::Alpha::Premultiplied, AlphaMode::Weighted) => {
                AlphaMode::Independent
            }
            (_, usual) => usual,
        })
    }
}

impl Step for Recipe {
    fn guess_cost(&self, pixels: u64) -> Cost {
        Cost::of_filter(&self.for_u8, likely_size(pixels), size_of::<u8>())
    }

    fn plan(&self, subject: &mut Subject) -> Result<Pass<'_>> {
        let (size, gives) = (subject.series.size()?, subject.filtered_type());
        let works_in = if gives == subject.sample_type() { gives } else { DType::F64 };
        let alpha =
            self.alpha_mode(if subject.is_image { subject.series.alpha } else { formats::Alpha::Not });
        let filter = if works_in == DType::U8 { self.for_u8.clone() } else { self.for_others.clone()? };
        let filter = filter.with_alpha(if alpha == AlphaMode::Weighted {
            Alpha::Weighted
        } else {
            Alpha::Independent
        });
        let (cost, reach) = (Cost::of_filter(&filter, size, works_in.size()), filter.size().into());
        let pass =
            Pass::new(subject, cost, move |space, from, to| filter_channels(space.device, from, to, &filter));
        let (keeps_alpha, is_difference) = (alpha == AlphaMode::Keep, self.purpose == Purpose::Difference);
        Ok(Pass { works_in, gives, keeps_alpha, is_difference, reach, ..pass })
    }
}

/// The kernels take up to four channels, so more go one at a time.
pub fn filter_channels(device: &Device, from: View, mut to: ViewMut, filter: &Filter) -> Result<()> {
    let channels = from.shape()[3];
    let at_once = if channels <= 4 { channels } else { 1 };
    for first in (0..channels).step_by(at_once) {
        let some = first..first + at_once;
        device.filter_view(
            from.slice(3, some.clone())?,
            (&mut to).into_view_mut()?.slice(3, some)?,
            filter,
        )?;
    }
    Ok(())
}
