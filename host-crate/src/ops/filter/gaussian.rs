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
    orders: [usize; 2],
    radii: Option<[usize; 2]>,
    like: Option<Like>,
}

impl Gaussian {
    /// The highest derivative.
    pub const MAX_ORDER: usize = 16;

    /// The same `sigma`, in pixels, on both axes.
    pub fn new(sigma: f64) -> Self {
        Self::per_axis(sigma, sigma)
    }

    /// A sigma along the rows and one down the columns. A sigma of 0 leaves that axis alone.
    pub fn per_axis(sigma_x: f64, sigma_y: f64) -> Self {
        Self { sigmas: [sigma_x, sigma_y], orders: [0; 2], radii: None, like: None }
    }

    /// Takes these derivatives of the blur along the rows and down the columns, as SciPy's `gaussian_filter` does.
    /// A first derivative is positive where samples rise to the right, or downwards. Unsigned samples lose the rest.
    ///
    /// If either order is above 0, the radii are by default SciPy's, since derivatives fall off more slowly.
    pub fn with_orders(self, order_x: usize, order_y: usize) -> Self {
        Self { orders: [order_x, order_y], ..self }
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
    /// A sigma that is negative, infinite or NaN, a radius past [`Filter::MAX_RADIUS`], or an order that is past
    /// [`MAX_ORDER`](Self::MAX_ORDER) or has a sigma of 0.
    pub fn build<T: Sample>(&self) -> Result<Filter> {
        let border = match self.like {
            None | Some(Like::Matlab) => Border::Replicate,
            Some(Like::OpenCv) => Border::Reflect101,
            Some(Like::SciPy) => Border::Symmetric,
        };
        Ok(Filter::separable(&self.taps(0, T::TYPE)?, &self.taps(1, T::TYPE)?)?.with_border(border))
    }

    /// In the order of a correlation.
    fn taps(&self, axis: usize, sample: DType) -> Result<Vec<f64>> {
        let (sigma, order, limit) = (self.sigmas[axis], self.orders[axis], Self::MAX_ORDER);
        ensure!(
            sigma >= 0.0 && sigma.is_finite(),
            InvalidArgument,
            "sigma must be a finite number of 0 or more, not {sigma}"
        );
        ensure!(order <= limit, TooLarge, "an order of {order} is past the limit of {limit}");
        ensure!(
            order == 0 || sigma > 0.0,
            InvalidArgument,
            "a derivative needs a sigma above 0 along its axis"
        );
        let radius = self.radius(axis, sample)?;
        if sigma == 0.0 {
            return Ok(vec![1.0]);
        }
        // No tap of a blur underflows to 0, since weighted alpha takes colour from wherever there is some.
        let least = if order == 0 { 1e-290 } else { 0.0 };
        let bell = |offset: f64| (-0.5 * (offset / sigma).powi(2)).exp().max(least);
        let offsets = (-radius..=radius).map(f64::from);
        let total: f64 = offsets.clone().map(bell).sum();
        Ok(offsets.map(|offset| derivative(bell(offset) / total, -offset, sigma, order)).collect())
    }

    fn radius(&self, axis: usize, sample: DType) -> Result<i32> {
        let sigma = self.sigmas[axis];
        let radius = match (self.radii, self.like) {
            (Some(radii), _) => radii[axis] as f64,
            (None, None) if self.orders == [0; 2] => (3.0 * sigma).ceil(),
            (None, Some(Like::Matlab)) => (2.0 * sigma).ceil(),
            (None, Some(Like::OpenCv)) => {
                ((if sample == DType::U8 { 6.0 } else { 8.0 } * sigma + 1.0).round_ties_even() / 2.0).floor()
            }
            (None, None | Some(Like::SciPy)) => (4.0 * sigma + 0.5).floor(),
        };
        let limit = Filter::MAX_RADIUS;
        ensure!(
            radius <= limit as f64,
            TooLarge,
            "a radius of {radius:.0} is past the limit of {limit}; use a smaller sigma or radius"
        );
        Ok(radius as i32)
    }
}

/// A derivative of the Gaussian that has this `value` at `x`, by the recurrence of Hermite's polynomials.
fn derivative(value: f64, x: f64, sigma: f64, order: usize) -> f64 {
    let next = |(lower, this): (f64, f64), n: usize| (this, -(x * this + n as f64 * lower) / sigma.powi(2));
    (0..order).fold((0.0, value), next).1
}

impl Filter {
    /// A Gaussian blur with a radius of `ceil(3 * sigma)`. [`Gaussian`] has more settings.
    pub fn gaussian(sigma: f64) -> Result<Self> {
        Gaussian::new(sigma).build::<f32>()
    }
}
