//! What lies beyond an image's edges.

use crate::{
    error::{Error, Result, ensure, error},
    spec::axis::Axis,
};
use std::{fmt, str::FromStr};

/// What a filter sees beyond the edges of an image `abc`.
///
/// It parses from the names that the command line takes:
///
/// ```
/// use ironwarp::Border;
///
/// assert_eq!("constant=7".parse::<Border>()?, Border::Constant(7.0));
/// assert!("reflect".parse::<Border>().is_err());
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Border {
    /// `aa|abc|cc`. SciPy's `nearest`.
    #[default]
    Replicate,
    /// `ba|abc|cb`. OpenCV's `REFLECT` and SciPy's `reflect`.
    Symmetric,
    /// `cb|abc|ba`. OpenCV's `REFLECT_101` and SciPy's `mirror`.
    Reflect101,
    /// `bc|abc|ab`. MATLAB's `circular`.
    Wrap,
    /// This value in every channel, alpha included.
    Constant(f64),
}

impl Border {
    /// The value of a constant border.
    pub(crate) fn fill(self) -> Option<f64> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    /// What weights with this `sum` make of it. A constant stays finite.
    pub(crate) fn scaled(self, sum: f64) -> Self {
        self.fill().map_or(self, |value| Self::Constant((value * sum).clamp(f64::MIN, f64::MAX)))
    }

    /// Refuses a constant that would spoil a sum.
    pub(crate) fn check_finite(self) -> Result<()> {
        let value = self.fill().unwrap_or(0.0);
        ensure!(value.is_finite(), InvalidArgument, "a constant border must be finite, not {value}");
        Ok(())
    }

    /// An axis of `len` with this border, for a window of `taps`, of which `lead` lie before its anchor.
    pub(crate) fn axis(self, len: usize, taps: usize, lead: usize) -> Axis {
        let len = len as i32;
        let (before, after, slope) = match self {
            Self::Replicate | Self::Constant(_) => (0, len - 1, 0),
            Self::Symmetric => (-1, len - 1 + len, -1),
            Self::Reflect101 => (0, 2 * (len - 1), -1),
            Self::Wrap => (len, -len, 1),
        };
        Axis { len, taps: taps as i32, lead: lead as i32, before, after, slope }
    }
}

/// The name that it parses from.
impl fmt::Display for Border {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Replicate => f.write_str("replicate"),
            Self::Symmetric => f.write_str("symmetric"),
            Self::Reflect101 => f.write_str("reflect101"),
            Self::Wrap => f.write_str("wrap"),
            Self::Constant(value) => write!(f, "constant={value}"),
        }
    }
}

impl FromStr for Border {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "replicate" => Ok(Self::Replicate),
            "symmetric" => Ok(Self::Symmetric),
            "reflect101" => Ok(Self::Reflect101),
            "wrap" => Ok(Self::Wrap),
            "constant" => Ok(Self::Constant(0.0)),
            "reflect" => Err(error!(
                InvalidArgument,
                "`reflect` means different things to different libraries: use `symmetric` (ba|abc|cb) or `reflect101` (cb|abc|ba)"
            )),
            _ => match name.strip_prefix("constant=").map(str::parse::<f64>) {
                Some(Ok(value)) if value.is_finite() => Ok(Self::Constant(value)),
                Some(_) => Err(error!(InvalidArgument, "`{name}` needs a finite number after the `=`")),
                None => Err(error!(
                    InvalidArgument,
                    "`{name}` is no border: use replicate, symmetric, reflect101, wrap or constant[=V]"
                )),
            },
        }
    }
}
