//! `convolve`: any two-dimensional kernel on images.

use super::{
    super::description::Filter,
    images::{self, HOLDING_TYPE, Purpose, WEIGHTED_ALPHA},
};
use crate::{
    error::{Result, ensure, error},
    ops::declare::{
        AXES, AlphaMode, BORDER, CHANNEL_AXIS, CONSTANT, Declaration, Invocation, Kind, MISSING, OPACITY,
        Outcome, Parameter,
    },
};

pub static CONVOLVE: Declaration = Declaration {
    name: "convolve",
    summary: "Convolve images or arrays with any kernel",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "kernel",
            Kind::Array,
            "The weights: rows with semicolons between them. The command also takes a text or .npy file, or sobel-x, \
            sobel-y, laplace, box:N or disk:N",
        )
        .required()
        .option("ROWS|FILE|NAME"),
        Parameter::new("normalize", Kind::Flag, "Scale the kernel to sum to one").option(""),
        Parameter::new("correlate", Kind::Flag, "Do not flip the kernel. A named one never is").option(""),
        BORDER.default("replicate"),
        CONSTANT,
        WEIGHTED_ALPHA,
        OPACITY,
        AXES,
        CHANNEL_AXIS,
        HOLDING_TYPE,
        MISSING,
    ],
    command: Some("ironwarp convolve photo.png --kernel \"0 -1 0; -1 5 -1; 0 -1 0\" -o sharp.png"),
    expand,
};

/// How far from 1 the sum of a blur's weights may be.
const SUM_OF_BLUR: f64 = 1e-6;

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let (shape, weights) = call.array("kernel").unwrap_or_default();
    let [height, width] = match *shape {
        [] => [1, 1],
        [width] => [1, width],
        [height, width] | [height, width, 1] => [height, width],
        _ => return Err(error!(InvalidArgument, "a kernel has two dimensions, not the shape {shape:?}")),
    };
    let mut weights = weights.to_vec();
    // The filter's own check names a weight that is not finite.
    if call.flag("normalize") && weights.iter().all(|weight| weight.is_finite()) {
        normalize(&mut weights)?;
    }
    let build = if call.flag("correlate") { Filter::correlation } else { Filter::convolution };
    let filter = build(width, height, &weights)?;
    let purpose = if filter.is_blur() && (filter.sum() - 1.0).abs() < SUM_OF_BLUR {
        Purpose::Blur
    } else if filter.is_difference() {
        Purpose::Difference
    } else {
        Purpose::Other
    };
    // Any kernel but a blur would change the opacity of a picture that has none to lose: an edge filter, to nothing.
    images::expand(
        call,
        filter,
        purpose,
        if purpose == Purpose::Blur { AlphaMode::Weighted } else { AlphaMode::Keep },
    )
}

fn normalize(weights: &mut [f64]) -> Result<()> {
    // Dividing by a power of two is exact, and keeps the sums finite.
    if weights.iter().any(|weight| weight.abs() > 1e300) {
        weights.iter_mut().for_each(|weight| *weight /= f64::from(1 << 30));
    }
    let sum: f64 = weights.iter().sum();
    let magnitude: f64 = weights.iter().map(|weight| weight.abs()).sum();
    ensure!(
        sum.abs() > 1e-12 * magnitude,
        InvalidArgument,
        "the kernel sums to 0, so it cannot be normalized; leave out `normalize`"
    );
    weights.iter_mut().for_each(|weight| *weight /= sum);
    Ok(())
}
