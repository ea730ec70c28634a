//! What a sigma of 0 means to OpenCV's `GaussianBlur`. To the library it always means no blur.

use super::options::Pair;
use ironwarp::{Border, Filter, Gaussian, Like, Sample};

/// OpenCV's weights for up to nine taps when it is given only a size, in 256ths.
const TABLES: [&[u16]; 5] = [
    &[256],
    &[64, 128, 64],
    &[16, 64, 96, 64, 16],
    &[8, 28, 56, 72, 56, 28, 8],
    &[4, 13, 30, 51, 60, 51, 30, 13, 4],
];

pub fn gaussian<T: Sample>(Pair(x, y): Pair<f64>, radii: Option<Pair<usize>>) -> ironwarp::Result<Filter> {
    let sigmas = [x, if y == 0.0 { x } else { y }];
    let Some(Pair(radius_x, radius_y)) = radii else {
        return Gaussian::per_axis(sigmas[0], sigmas[1]).like(Like::OpenCv).build::<T>();
    };
    let given = Gaussian::per_axis(sigmas[0], sigmas[1])
        .with_radii(radius_x, radius_y)
        .like(Like::OpenCv)
        .build::<T>()?;
    if x != 0.0 {
        return Ok(given);
    }
    Ok(Filter::separable(&taps(sigmas[0], radius_x), &taps(sigmas[1], radius_y))?
        .with_border(Border::Reflect101))
}

fn taps(sigma: f64, radius: usize) -> Vec<f64> {
    let weights: Vec<f64> = match TABLES.get(radius).filter(|_| sigma == 0.0) {
        Some(table) => table.iter().map(|&tap| tap.into()).collect(),
        None => {
            let sigma = if sigma == 0.0 { 0.3 * (radius as f64 - 1.0) + 0.8 } else { sigma };
            (0..=2 * radius).map(|i| (-0.5 * (i.abs_diff(radius) as f64 / sigma).powi(2)).exp()).collect()
        }
    };
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}
