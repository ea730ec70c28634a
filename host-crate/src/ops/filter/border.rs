//! What lies beyond an image's edges.

use crate::error::{Error, error};
use std::str::FromStr;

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

impl FromStr for Border {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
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
