//! The description of a bilateral blur.

use crate::{
    error::{Result, ensure},
    ops::border::Border,
};
use std::f64::consts::LOG2_E;

/// A blur in which a neighbour counts less the more it differs from the centre: OpenCV's `bilateralFilter` with
/// `d = 2 * radius + 1`.
///
/// The window is the disk `x*x + y*y <= radius*radius`. Two pixels differ by the sum of their channels' absolute differences.
///
/// ```
/// use ironwarp::{Bilateral, Device};
///
/// let step = Device::auto()?.tensor((&[10_u8, 14, 10, 200, 204, 200], [1, 6]))?;
/// let smooth = step.bilateral(&Bilateral::new(2, 2.0, 20.0)?)?;
/// assert_eq!(smooth.to_vec::<u8>()?, [12, 12, 11, 201, 202, 202]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bilateral {
    pub(super) radius: usize,
    sigma: f64,
    range: f64,
    pub(super) border: Border,
}

impl Bilateral {
    /// The greatest radius.
    pub const MAX_RADIUS: usize = 50;

    /// `sigma` is that of a Gaussian of the distance, in pixels. `range` is that of a Gaussian of the difference, in the
    /// samples' own units.
    pub fn new(radius: usize, sigma: f64, range: f64) -> Result<Self> {
        ensure!(radius > 0, InvalidArgument, "a bilateral blur's radius cannot be 0");
        ensure!(
            radius <= Self::MAX_RADIUS,
            TooLarge,
            "a radius of {radius} is past the limit of {}",
            Self::MAX_RADIUS
        );
        for (name, value) in [("sigma", sigma), ("range", range)] {
            ensure!(
                value > 0.0 && value.is_finite(),
                InvalidArgument,
                "the {name} must be a number above 0, not {value}"
            );
        }
        Ok(Self { radius, sigma, range, border: Border::Reflect101 })
    }

    /// Sets what lies beyond the image's edges. The default is [`Border::Reflect101`], as in OpenCV. A constant is
    /// rounded to the samples' type, and saturates.
    pub fn with_border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    pub(in crate::ops) fn range(&self) -> f64 {
        self.range
    }

    /// The `space` and `range` of the kernels' arguments. Both stay finite in the type of the sums, which is `f64` if `is_double`.
    pub(super) fn factors(&self, is_double: bool) -> [f64; 2] {
        let most = if is_double { f64::MAX } else { f32::MAX.into() };
        [(-0.5 * LOG2_E / self.sigma / self.sigma).max(-1e30), ((0.5 * LOG2_E).sqrt() / self.range).min(most)]
    }

    /// The y and x of each neighbour, from the centre.
    pub(super) fn neighbours(&self) -> impl Iterator<Item = [isize; 2]> + use<> {
        let radius = self.radius as isize;
        let square = (-radius..=radius).flat_map(move |y| (-radius..=radius).map(move |x| [y, x]));
        square.filter(move |[y, x]| (1..=radius * radius).contains(&(y * y + x * x)))
    }
}
