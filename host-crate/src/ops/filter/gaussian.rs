//! Gaussian weights, by our rules or a peer's.

use super::description::Filter;
use crate::ops::border::Border;
use crate::{
    error::{Result, ensure},
    spec::number::DType,
    tensor::Sample,
};

/// Another library, whose radius and border a [`Gaussian`] can follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Like {
    /// `imgaussfilt`: a radius of `ceil(2 * sigma)` and [`Border::Replicate`].
    Matlab,
    /// `GaussianBlur`: `round(6 * sigma + 1)` taps for `u8` and `round(8 * sigma + 1)` otherwise,
    /// made odd, and [`Border::Reflect101`].
    OpenCv,
    /// `gaussian_filter`: a radius of `floor(4 * sigma + 0.5)` and [`Border::Symmetric`].
    SciPy,
}

/// The settings of a Gaussian blur. The weights are the sampled Gaussian, scaled to sum to one.
///
/// ```
/// use ironwarp::{Gaussian, Like};
///
/// assert_eq!(Gaussian::per_axis(4.0, 0.0).build::<u8>()?.size(), (25, 1));
/// assert_eq!(Gaussian::new(2.0).like(Like::OpenCv).build::<f32>()?.size(), (17, 17));
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaussian {
    sigmas: [f64; 2],
    radii: Option<[usize; 2]>,
    like: Option<Like>,
}

impl Gaussian {
    /// The same `sigma`, in pixels, on both axes.
    pub fn new(sigma: f64) -> Self {
        Self::per_axis(sigma, sigma)
    }

    /// A sigma along the rows and one down the columns. A sigma of 0 leaves that axis alone.
    pub fn per_axis(sigma_x: f64, sigma_y: f64) -> Self {
        Self { sigmas: [sigma_x, sigma_y], radii: None, like: None }
    }

    /// Sets the radii, which are otherwise `ceil(3 * sigma)`.
    pub fn with_radii(self, radius_x: usize, radius_y: usize) -> Self {
        Self { radii: Some([radius_x, radius_y]), ..self }
    }

    /// Takes the border, and the radii unless they are set, from another library.
    pub fn like(self, peer: Like) -> Self {
        Self { like: Some(peer), ..self }
    }

    /// The filter for samples of type `T`. Only OpenCV's radius depends on the type.
    ///
    /// # Errors
    ///
    /// A sigma that is negative, infinite or NaN, or a radius past [`Filter::MAX_RADIUS`].
    pub fn build<T: Sample>(&self) -> Result<Filter> {
        let border = match self.like {
            None | Some(Like::Matlab) => Border::Replicate,
            Some(Like::OpenCv) => Border::Reflect101,
            Some(Like::SciPy) => Border::Symmetric,
        };
        Ok(Filter::separable(&self.taps(0, T::TYPE)?, &self.taps(1, T::TYPE)?)?.with_border(border))
    }

    fn taps(&self, axis: usize, sample: DType) -> Result<Vec<f64>> {
        let sigma = self.sigmas[axis];
        ensure!(
            sigma >= 0.0 && sigma.is_finite(),
            InvalidArgument,
            "sigma must be a finite number of 0 or more, not {sigma}"
        );
        let radius = match (self.radii, self.like) {
            (Some(radii), _) => radii[axis] as f64,
            (None, None) => (3.0 * sigma).ceil(),
            (None, Some(Like::Matlab)) => (2.0 * sigma).ceil(),
            (None, Some(Like::OpenCv)) => {
                ((if sample == DType::U8 { 6.0 } else { 8.0 } * sigma + 1.0).round_ties_even() / 2.0).floor()
            }
            (None, Some(Like::SciPy)) => (4.0 * sigma + 0.5).floor(),
        };
        let limit = Filter::MAX_RADIUS;
        ensure!(
            radius <= limit as f64,
            TooLarge,
            "a radius of {radius:.0} is past the limit of {limit}; use a smaller sigma or radius"
        );
        if sigma == 0.0 {
            return Ok(vec![1.0]);
        }
        // No tap underflows to 0, since weighted alpha takes colour from wherever there is some.
        let bell = |offset: i32| (-0.5 * (f64::from(offset) / sigma).powi(2)).exp().max(1e-290);
        let offsets = -(radius as i32)..=radius as i32;
        let total: f64 = offsets.clone().map(bell).sum();
        Ok(offsets.map(|offset| bell(offset) / total).collect())
    }
}

impl Filter {
    /// A Gaussian blur with a radius of `ceil(3 * sigma)`. [`Gaussian`] has more settings.
    pub fn gaussian(sigma: f64) -> Result<Self> {
        Gaussian::new(sigma).build::<f32>()
    }
}
