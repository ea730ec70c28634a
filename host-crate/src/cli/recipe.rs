//! The filter that `blur` or `convolve` asks for, and its use on a series.

use super::{
    cost::Cost,
    options::{AlphaMode, Filtering},
    step::{Origin, Pass, Step, Subject, likely_size, linear_type},
};
use crate::formats;
use anyhow::Result;
use ironwarp::{Alpha, DType, Filter, ValueRange};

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
    pub fn of(filter: &Filter) -> Self {
        if filter.is_blur() && (filter.sum() - 1.0).abs() < 1e-6 {
            Self::Blur
        } else if filter.is_difference() {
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

    fn alpha_mode(&self, last_channel: formats::AlphaKind) -> AlphaMode {
        self.alpha.unwrap_or(match (last_channel, self.usual_alpha) {
            (formats::AlphaKind::Not, _) | (formats::AlphaKind::Premultiplied, AlphaMode::Weighted) => {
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
        let depth_axis = self.for_u8.depth().map(|_| subject.series.find_depth()).transpose()?;
        let takes = linear_type(subject.dtype);
        let mode =
            self.alpha_mode(if subject.is_image { subject.series.alpha } else { formats::AlphaKind::Not });
        let alpha = if mode == AlphaMode::Weighted { Alpha::Weighted } else { Alpha::Independent };
        let filter = if takes == DType::U8 { self.for_u8.clone() } else { self.for_others.clone()? };
        let filter = filter.with_alpha(alpha);
        if (filter.sum() - 1.0).abs() > 1e-3 {
            subject.series.forget_units();
        }
        let (is_difference, wanted) = (self.purpose == Purpose::Difference, subject.wanted);
        if is_difference && wanted.is_none() && subject.holds_any_type {
            let holding = filter.range(ValueRange::of(subject.dtype)).dtype(subject.dtype);
            subject.series.metadata.retype(subject.dtype, holding, subject.notes);
            subject.wanted = Some(holding);
        }
        let cost = Cost::of_filter(&filter, subject.series.size()?, subject.filtered_bytes());
        let (reach, missing) = (filter.size().into(), subject.missing);
        let pass = Pass::linear(subject, cost, move |space, from, to| {
            Ok(space.device.filter_valid(from, to, &filter, missing)?)
        });
        subject.wanted = wanted;
        Ok(Pass { keeps_alpha: mode == AlphaMode::Keep, is_difference, depth_axis, reach, ..pass })
    }

    fn origin(&self) -> Origin {
        Origin::Computed
    }
}
