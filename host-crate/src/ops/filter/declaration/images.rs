//! What the linear filters of images and volumes share.

use super::{super::description::Filter, cost::cost};
use crate::{
    error::Result,
    ops::{
        border::Border,
        declare::{
            AlphaMode, Arithmetic, Halo, ImageAxes, ImageWork, Invocation, Kind, Outcome, Parameter, TYPE,
        },
        image::Alpha,
        range::ValueRange,
    },
    spec::number::DType,
};

pub const WEIGHTED_ALPHA: Parameter = Parameter::new(
    "alpha",
    Kind::Choice(&[
        ("weighted", "An invisible pixel lends no colour to its neighbours"),
        ("independent", "Alpha is one more channel"),
        ("keep", "Only the colours are filtered"),
    ]),
    "[default: for images, weighted in a blur and otherwise keep; for arrays and with `like`, independent]",
)
.option("ALPHA");
pub const HOLDING_TYPE: Parameter = TYPE.help(
    "The result's type. Values are not rescaled; integers round and saturate [default: the input's, or for an edge \
    filter one that holds its results]",
);

/// How far from 1 the sum of a kernel's weights may be, for its results to have the samples' units.
const SAME_UNITS: f64 = 1e-3;

/// What a filter's weights do to a flat area.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// None is negative, and they sum to 1.
    Blur,
    /// They cancel.
    Difference,
    Other,
}

/// Each of the `axes`, with the taps of `filter` along it.
pub fn window(filter: &Filter, axes: &ImageAxes) -> Vec<(usize, usize)> {
    let (width, height) = filter.size();
    axes.spatial.iter().copied().zip(filter.depth().into_iter().chain([height, width])).collect()
}

/// For a filter whose anchor is within half a tap of its centre.
pub fn work(filter: &Filter, axes: ImageAxes, border: Border, alpha: AlphaMode, gives: DType) -> ImageWork {
    let windows =
        window(filter, &axes).into_iter().map(|(axis, taps)| (axis, Halo::new(taps / 2, border), border));
    ImageWork {
        alpha,
        windows: windows.collect(),
        // A volume's slices are filtered to floats first.
        copies: usize::from(filter.depth().is_some()),
        ..ImageWork::new(Arithmetic::Linear, Some(axes), gives)
    }
}

/// `usual_alpha` is for an image with alpha, where the call names no mode.
pub fn expand(
    call: &mut Invocation,
    filter: Filter,
    purpose: Purpose,
    usual_alpha: AlphaMode,
) -> Result<Outcome> {
    let (input, border) = (call.inputs[0], call.border().unwrap_or(filter.border()));
    let axes = ImageAxes::of(call, 2 + usize::from(filter.depth().is_some()))?;
    let alpha = call.alpha_mode(&axes, usual_alpha);
    let filter = filter
        .with_border(ImageWork::kernel_border(Arithmetic::Linear, border))
        .with_alpha(if alpha == AlphaMode::Weighted { Alpha::Weighted } else { Alpha::Independent });
    let gives = call.parsed("type").unwrap_or_else(|| match purpose {
        Purpose::Difference => filter.range(ValueRange::of(input.dtype())).dtype(input.dtype()),
        _ => input.dtype(),
    });

    let (window, is_separable) = (window(&filter, &axes), filter.is_separable());
    let mut work = work(&filter, axes, border, alpha, gives);
    work.effect.is_difference = purpose == Purpose::Difference;
    work.effect.changes_units = (filter.sum() - 1.0).abs() > SAME_UNITS;
    work.expand(
        call,
        input,
        |form| cost(form, &window, is_separable),
        move |device, src, dst, missing| device.filter_valid(src, dst, &filter, missing),
    )
}
