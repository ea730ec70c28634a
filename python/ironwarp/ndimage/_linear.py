"""The linear filters' signatures."""

from collections.abc import Sequence
from typing import Any

from .._arrays.array import to_numpy
from .._calls.dispatch import call
from . import _linear_plans as plans
from ._arguments import Axes, Integers, Modes, Reals, linear_output

Radii = int | Sequence[int | None] | None


def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """The correlation of each line along `axis` with `weights`, which are conjugated if they are complex."""
    weights = to_numpy(weights)
    output = linear_output(output, input, weights)
    return call(plans.correlation1d, input, output, weights, axis, mode, cval, origin, False)


def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """The convolution of each line along `axis` with `weights`."""
    weights = to_numpy(weights)
    output = linear_output(output, input, weights)
    return call(plans.correlation1d, input, output, weights, axis, mode, cval, origin, True)


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The correlation with `weights`, which have an axis for each filtered one. Complex ones are conjugated."""
    weights = to_numpy(weights)
    output = linear_output(output, input, weights)
    return call(plans.correlation, input, output, weights, mode, cval, origin, axes, False)


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The convolution with `weights`, which have an axis for each filtered one."""
    weights = to_numpy(weights)
    output = linear_output(output, input, weights)
    return call(plans.correlation, input, output, weights, mode, cval, origin, axes, True)


def gaussian_filter1d(
    input: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Any:
    """A Gaussian blur along `axis`, or its derivative of that `order`.

    The weights reach `radius` cells to either side, or else `truncate` times `sigma`.
    """
    output = linear_output(output, input)
    return call(plans.gaussian1d, input, output, sigma, axis, order, mode, cval, truncate, radius)


def gaussian_filter(
    input: Any,
    sigma: Reals,
    order: Integers = 0,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: Radii = None,
    axes: Axes = None,
) -> Any:
    """A Gaussian blur, or its derivative of that `order` along each axis. A `sigma` of 0 leaves an axis alone.

    The weights reach `radius` cells to either side, or else `truncate` times `sigma`.
    """
    output = linear_output(output, input)
    return call(plans.gaussian, input, output, sigma, order, mode, cval, truncate, radius, axes)


def gaussian_laplace(
    input: Any,
    sigma: Reals,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Radii = None,
) -> Any:
    """The sum of the second derivatives of :func:`gaussian_filter`."""
    output = linear_output(output, input)
    return call(plans.gaussian_laplace, input, output, sigma, mode, cval, truncate, radius, axes)


def gaussian_gradient_magnitude(
    input: Any,
    sigma: Reals,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Radii = None,
) -> Any:
    """The length of the gradient of :func:`gaussian_filter` along `axes`. `sigma` is for all the input's axes."""
    output = linear_output(output, input)
    return call(plans.gradient_magnitude, input, output, sigma, mode, cval, truncate, radius, axes)


def laplace(
    input: Any, output: Any = None, mode: Modes = "reflect", cval: complex = 0.0, *, axes: Axes = None
) -> Any:
    """The sum of the second differences, `[1, -2, 1]`, along each axis."""
    return call(plans.laplace, input, linear_output(output, input), mode, cval, axes)


def sobel(
    input: Any, axis: int = -1, output: Any = None, mode: Modes = "reflect", cval: complex = 0.0
) -> Any:
    """`[-1, 0, 1]` along `axis`, and `[1, 2, 1]` along the others."""
    return call(plans.edges, input, linear_output(output, input), (1, 2, 1), axis, mode, cval)


def prewitt(
    input: Any, axis: int = -1, output: Any = None, mode: Modes = "reflect", cval: complex = 0.0
) -> Any:
    """`[-1, 0, 1]` along `axis`, and `[1, 1, 1]` along the others."""
    return call(plans.edges, input, linear_output(output, input), (1, 1, 1), axis, mode, cval)


def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """The mean of `size` cells along `axis`."""
    return call(plans.uniform1d, input, linear_output(output, input), size, axis, mode, cval, origin)


def uniform_filter(
    input: Any,
    size: Integers = 3,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The mean of a box of that `size`."""
    return call(plans.uniform, input, linear_output(output, input), size, mode, cval, origin, axes)
