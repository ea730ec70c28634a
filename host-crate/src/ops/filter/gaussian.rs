//! Gaussian weights, by our rules or a peer's.

use super::{
    description::{Filter, line_of},
    weights::FilterWindow,
};
use crate::ops::border::Border;
use crate::{
    error::{Result, ensure},
    runtime::fallible,
    spec::number::DType,
    tensor::Sample,
};
use std::iter;

/// Another library, whose radius and border a [`Gaussian`] can follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Like {
    /// `imgaussfilt` and `imgaussfilt3`: a radius of `ceil(2 * sigma)` and [`Border::Replicate`].
    Matlab,
    /// `GaussianBlur`: `round(6 * sigma + 1)` taps for `u8` and `round(8 * sigma + 1)` otherwise,
    /// made odd, and [`Border::Reflect101`]. See also [`Gaussian::with_opencv_zeros`].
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
/// assert_eq!(Gaussian::volume(2.0, 2.0, 0.5).build::<u16>()?.depth(), Some(5));
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaussian {
    /// Along x, y and z.
    axes: [GaussianAxis; 3],
    is_volume: bool,
    like: Option<Like>,
    has_opencv_zeros: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct GaussianAxis {
    sigma: f64,
    order: usize,
    radius: Option<usize>,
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
        Self { is_volume: false, ..Self::volume(sigma_x, sigma_y, 0.0) }
    }

    /// The same for volumes, with a sigma across the slices too. The filter has a [depth](Filter::with_depth).
    pub fn volume(sigma_x: f64, sigma_y: f64, sigma_z: f64) -> Self {
        let axes = [sigma_x, sigma_y, sigma_z].map(|sigma| GaussianAxis { sigma, ..GaussianAxis::default() });
        Self { axes, is_volume: true, like: None, has_opencv_zeros: false }
    }

    /// Takes these derivatives of the blur along the rows and down the columns, as SciPy's `gaussian_filter` does.
    /// A first derivative is positive where samples rise to the right, or downwards. Unsigned samples lose the rest.
    ///
    /// If any order is above 0, the radii are by default SciPy's, since derivatives fall off more slowly.
    pub fn with_orders(mut self, order_x: usize, order_y: usize) -> Self {
        (self.axes[0].order, self.axes[1].order) = (order_x, order_y);
        self
    }

    /// The same across the slices of a [volume](Self::volume).
    pub fn with_depth_order(mut self, order_z: usize) -> Self {
        self.axes[2].order = order_z;
        self
    }

    /// Sets the radii, which are otherwise `ceil(3 * sigma)`.
    pub fn with_radii(mut self, radius_x: usize, radius_y: usize) -> Self {
        (self.axes[0].radius, self.axes[1].radius) = (Some(radius_x), Some(radius_y));
        self
    }

    /// The same across the slices of a [volume](Self::volume).
    pub fn with_depth_radius(mut self, radius_z: usize) -> Self {
        self.axes[2].radius = Some(radius_z);
        self
    }

    /// Takes the border, and the radii unless they are set, from another library.
    pub fn like(self, peer: Like) -> Self {
        Self { like: Some(peer), ..self }
    }

    /// Gives a sigma of 0 the meaning that it has in OpenCV's `GaussianBlur`. A sigma of 0 down the columns copies the one
    /// along the rows. Where a sigma is still 0 and the radius is set, the weights come from the radius.
    pub fn with_opencv_zeros(self) -> Self {
        Self { has_opencv_zeros: true, ..self }
    }

    /// The filter for samples of type `T`. Only OpenCV's radius depends on the type.
    ///
    /// # Errors
    ///
    /// A sigma that is negative, infinite or NaN, a radius past [`Filter::MAX_RADIUS`], an order that is past
    /// [`MAX_ORDER`](Self::MAX_ORDER) or has a sigma of 0, or a setting across the slices of what is no volume.
    pub fn build<T: Sample>(&self) -> Result<Filter> {
        let border = match self.like {
            None | Some(Like::Matlab) => Border::Replicate,
            Some(Like::OpenCv) => Border::Reflect101,
            Some(Like::SciPy) => Border::Symmetric,
        };
        let [x, mut y, z] = self.axes;
        if self.has_opencv_zeros && y.sigma == 0.0 {
            y.sigma = x.sigma;
        }
        ensure!(
            self.is_volume || z == GaussianAxis::default(),
            InvalidArgument,
            "an order or a radius across the slices needs a Gaussian of volumes"
        );
        let line = |along: GaussianAxis| match along {
            GaussianAxis { sigma: 0.0, order: 0, radius: Some(radius) } if self.has_opencv_zeros => {
                line_of(&opencv_bell(radius)?)
            }
            _ => line_of(&bell(along.sigma, along.order, self.radius(along, T::TYPE))?),
        };
        let across = line(x)?;
        let down = if y == x { across.clone() } else { line(y)? };
        Ok(Filter::of_lines(across, down, self.is_volume.then(|| line(z)).transpose()?).with_border(border))
    }

    fn radius(&self, GaussianAxis { sigma, radius, .. }: GaussianAxis, sample: DType) -> f64 {
        match (radius, self.like) {
            (Some(radius), _) => radius as f64,
            (None, None) if self.axes.iter().all(|along| along.order == 0) => default_radius(sigma),
            (None, Some(Like::Matlab)) => (2.0 * sigma).ceil(),
            (None, Some(Like::OpenCv)) => {
                ((if sample == DType::U8 { 6.0 } else { 8.0 } * sigma + 1.0).round_ties_even() / 2.0).floor()
            }
            (None, None | Some(Like::SciPy)) => (4.0 * sigma + 0.5).floor(),
        }
    }
}

pub(super) fn default_radius(sigma: f64) -> f64 {
    (3.0 * sigma).ceil()
}

/// The taps of a Gaussian or of a derivative, in the order of a correlation.
pub(super) fn bell(sigma: f64, order: usize, radius: f64) -> Result<Vec<f64>> {
    let (most_order, most_radius) = (Gaussian::MAX_ORDER, Filter::MAX_RADIUS);
    ensure!(
        sigma >= 0.0 && sigma.is_finite(),
        InvalidArgument,
        "sigma must be a finite number of 0 or more, not {sigma}"
    );
    ensure!(order <= most_order, TooLarge, "an order of {order} is past the limit of {most_order}");
    ensure!(order == 0 || sigma > 0.0, InvalidArgument, "a derivative needs a sigma above 0 along its axis");
    ensure!(
        radius <= most_radius as f64,
        TooLarge,
        "a radius of {radius:.0} is past the limit of {most_radius}; use a smaller sigma or radius"
    );
    if sigma == 0.0 {
        return Ok(vec![1.0]);
    }
    // No tap of a blur underflows to 0, since weighted alpha takes colour from wherever there is some.
    let least = if order == 0 { 1e-290 } else { 0.0 };
    let radius = radius as usize;
    let mut taps = vec![0.0; 2 * radius + 1];
    for distance in 0..=radius {
        let height = (-0.5 * (distance as f64 / sigma).powi(2)).exp().max(least);
        (taps[radius - distance], taps[radius + distance]) = (height, height);
    }
    let total: f64 = taps.iter().sum();
    for (place, tap) in taps.iter_mut().enumerate() {
        *tap = derivative(*tap / total, radius as f64 - place as f64, sigma, order);
    }
    Ok(taps)
}

/// OpenCV's taps when it is given only a size. Up to nine taps come from its tables, in 256ths.
fn opencv_bell(radius: usize) -> Result<Vec<f64>> {
    const TABLES: [&[u16]; 5] = [
        &[256],
        &[64, 128, 64],
        &[16, 64, 96, 64, 16],
        &[8, 28, 56, 72, 56, 28, 8],
        &[4, 13, 30, 51, 60, 51, 30, 13, 4],
    ];
    match TABLES.get(radius) {
        Some(table) => Ok(table.iter().map(|&tap| f64::from(tap) / 256.0).collect()),
        None => bell(0.3 * (radius as f64 - 1.0) + 0.8, 0, radius as f64),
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

    /// A [`gaussian`](Self::gaussian) for each sigma, as [`filter_each`](crate::Device::filter_each) takes them. Equal
    /// neighbours share their weights, and weights that do not fit in memory are an error.
    pub fn gaussians(sigmas: &[f64]) -> Result<Vec<Self>> {
        let runs = || sigmas.chunk_by(|a, b| a == b);
        let bytes = |run: &[f64]| {
            let taps = 2 * (default_radius(run[0]) as usize).min(Self::MAX_RADIUS) + 1;
            2 * (taps * size_of::<f64>() + size_of::<FilterWindow>())
        };
        let mut filters: Vec<Self> = fallible::with_capacity(sigmas.len())?;
        fallible::probe(runs().map(bytes).sum())?;
        for run in runs() {
            filters.extend(iter::repeat_n(Self::gaussian(run[0])?, run.len()));
        }
        Ok(filters)
    }
}
