"""SciPy's `ndimage` filters, with their signatures and defaults.

`input` is a NumPy, torch, CuPy, JAX, Dask or ironwarp array, and the result is of the same kind, on the same
device. These arguments are common:

output
    The type of the result, or an array to fill. It may be the input. By default the result has the input's
    type, but derivatives of unsigned integers and booleans are `float32`.
mode
    What lies beyond the edges: "reflect", "constant", "nearest", "mirror" or "wrap". The separable filters
    take one for each axis.
cval
    The value of the "constant" mode.
origin
    Moves the window towards lower indices.
axes
    Those to filter, if not all. Arguments that are given by axis then follow these.

Integer results are rounded once and saturate. docs/scipy.md lists the other differences.
"""

from typing import NoReturn

from ._linear import (
    convolve,
    convolve1d,
    correlate,
    correlate1d,
    gaussian_filter,
    gaussian_filter1d,
    gaussian_gradient_magnitude,
    gaussian_laplace,
    laplace,
    prewitt,
    sobel,
    uniform_filter,
    uniform_filter1d,
)
from ._ranks import (
    grey_closing,
    grey_dilation,
    grey_erosion,
    grey_opening,
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
)

__all__ = [
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "laplace",
    "maximum_filter",
    "maximum_filter1d",
    "median_filter",
    "minimum_filter",
    "minimum_filter1d",
    "percentile_filter",
    "prewitt",
    "rank_filter",
    "sobel",
    "uniform_filter",
    "uniform_filter1d",
]


class _NotOffered(NotImplementedError, AttributeError):
    """It is an `AttributeError` too, so that `hasattr` can tell what is here."""


def __getattr__(name: str) -> NoReturn:
    raise _NotOffered(f"ironwarp.ndimage has no {name!r}; it offers {', '.join(__all__)}")
