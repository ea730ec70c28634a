"""The steps of the linear filters, from their arguments."""

import functools
import math
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._steps.base import Complex, Copy, Magnitude, OfPart, Step, Sum, with_constant
from .._steps.dispatch import Input
from .._steps.linear import Correlation, Derivative, Pass, separable
from ._arguments import anchor, border, borders, chosen_axes, for_each_axis, one_axis, real_constant, window

# SciPy leaves an axis alone unless its sigma is above this.
_LEAST_SIGMA = 1e-15
_MOST_RADIUS = 4096


def _for_parts(input: Input, cval: Any, make: Callable[[float], Step]) -> Step:
    """A filter of real weights, which `make` gives for a real constant."""
    if not input.is_complex:
        return make(real_constant(cval))
    return Complex((OfPart(make(complex(cval).real), 0), OfPart(make(complex(cval).imag), 1)))


def _for_weights(
    input: Input, weights: NDArray[Any], cval: Any, make: Callable[[NDArray[Any], float], Step]
) -> Step:
    """The same where the weights may be complex."""
    if weights.dtype.kind != "c":
        return _for_parts(input, cval, functools.partial(make, weights))
    if not input.is_complex:
        return Complex((make(weights.real, real_constant(cval)), make(weights.imag, real_constant(cval))))

    def products(of_real: NDArray[Any], of_imaginary: NDArray[Any]) -> Step:
        constant = complex(cval)
        return Sum((OfPart(make(of_real, constant.real), 0), OfPart(make(of_imaginary, constant.imag), 1)))

    return Complex((products(weights.real, -weights.imag), products(weights.imag, weights.real)))


def _floats(weights: NDArray[Any]) -> tuple[float, ...]:
    return tuple(weights.astype(np.float64).ravel().tolist())


def _centred(axis: int, weights: Sequence[float], border: str) -> Pass:
    return Pass(axis, tuple(weights), len(weights) // 2, border)


def correlation1d(
    input: Input, weights: NDArray[Any], axis: int, mode: Any, cval: Any, origin: int, is_convolution: bool
) -> Step:
    def make(real: NDArray[Any], constant: float) -> Step:
        if real.ndim != 1 or real.size == 0:
            raise RuntimeError(
                f"no filter weights given: they must have one axis, not the shape {real.shape}"
            )
        before = anchor(len(real), origin, is_flipped=is_convolution)
        return separable([Pass(one_axis(axis, input.ndim), _floats(real), before, border(mode))], constant)

    return _for_weights(input, np.flip(weights) if is_convolution else weights.conj(), cval, make)


def correlation(
    input: Input, weights: NDArray[Any], mode: Any, cval: Any, origin: Any, axes: Any, is_convolution: bool
) -> Step:
    axes = chosen_axes(axes, input.ndim)
    weights = window(weights, "weights", axes)
    # As in SciPy, the weights' axes are in the array's order, and the origins in that of `axes`.
    lengths = dict(zip(sorted(axes), weights.shape, strict=True))
    order = axes if len(axes) < input.ndim else sorted(axes)
    origins = dict(zip(order, for_each_axis(origin, len(axes), "origin"), strict=True))
    shape = tuple(lengths.get(axis, 1) for axis in range(input.ndim))
    before = tuple(
        anchor(length, origins.get(axis, 0), is_flipped=is_convolution) for axis, length in enumerate(shape)
    )

    def make(real: NDArray[Any], constant: float) -> Step:
        return with_constant(
            functools.partial(Correlation, shape, _floats(real), before, border(mode)), constant
        )

    return _for_weights(input, np.flip(weights) if is_convolution else weights.conj(), cval, make)


def _check_radius(radius: int) -> None:
    """The library does so too, but only once the weights have been made."""
    if radius > _MOST_RADIUS:
        raise NotImplementedError(f"a radius of {radius:.10g} is past the limit of {_MOST_RADIUS}")


def _gaussian_pass(axis: int, sigma: Any, order: Any, border: str, truncate: float, radius: Any) -> Pass:
    sigma = float(sigma)
    if not math.isfinite(sigma):
        raise ValueError(f"sigma must be finite, not {sigma}")
    radius = int(truncate * sigma + 0.5) if radius is None else radius
    if not isinstance(radius, numbers.Integral) or radius < 0:
        raise ValueError(f"Radius must be a nonnegative integer, not {radius}")
    if operator.index(order) < 0:
        raise ValueError(f"order must be non-negative, not {order}")
    _check_radius(int(radius))
    return _centred(axis, _native.gaussian_weights(sigma, order, int(radius)), border)


def gaussian1d(
    input: Input, sigma: Any, axis: int, order: int, mode: Any, cval: Any, truncate: float, radius: Any
) -> Step:
    one = _gaussian_pass(one_axis(axis, input.ndim), sigma, order, border(mode), truncate, radius)
    step = _for_parts(input, cval, functools.partial(separable, [one]))
    return Derivative(step) if order else step


def gaussian(
    input: Input, sigma: Any, order: Any, mode: Any, cval: Any, truncate: float, radius: Any, axes: Any
) -> Step:
    axes = chosen_axes(axes, input.ndim)
    sigmas = for_each_axis(sigma, len(axes), "sigma")
    orders = for_each_axis(order, len(axes), "order")
    radii = for_each_axis(radius, len(axes), "radius")
    by_axis = zip(axes, sigmas, orders, borders(mode, len(axes)), radii, strict=True)
    passes = [
        _gaussian_pass(axis, sigma, order, border, truncate, radius)
        for axis, sigma, order, border, radius in by_axis
        if not sigma <= _LEAST_SIGMA
    ]
    step = _for_parts(input, cval, functools.partial(separable, passes))
    return Derivative(step) if any(orders) else step


def _derivatives(
    input: Input,
    order: int,
    sigma: Any,
    mode: Any,
    cval: Any,
    truncate: float,
    radius: Any,
    axes: Sequence[int],
) -> tuple[Step, ...]:
    """A Gaussian derivative of a real array along each of `axes`, which has that axis's mode on all sides."""
    real = input._replace(is_complex=False)
    return tuple(
        gaussian(
            real,
            sigma,
            [order * (other == axis) for other in range(input.ndim)],
            own,
            cval,
            truncate,
            radius,
            None,
        )
        for axis, own in zip(axes, for_each_axis(mode, len(axes), "mode"), strict=True)
    )


def _sum(terms: tuple[Step, ...]) -> Step:
    if len(terms) > 1:
        return Sum(terms)
    return terms[0] if terms else Copy()


def gaussian_laplace(
    input: Input, sigma: Any, mode: Any, cval: Any, truncate: float, radius: Any, axes: Any
) -> Step:
    axes = chosen_axes(axes, input.ndim)
    sigmas = for_each_axis(sigma, len(axes), "sigma")
    if len(axes) < input.ndim:
        sigmas = [dict(zip(axes, sigmas, strict=True)).get(axis, 0) for axis in range(input.ndim)]

    def make(constant: float) -> Step:
        return _sum(_derivatives(input, 2, sigmas, mode, constant, truncate, radius, axes))

    return Derivative(_for_parts(input, cval, make))


def gradient_magnitude(
    input: Input, sigma: Any, mode: Any, cval: Any, truncate: float, radius: Any, axes: Any
) -> Step:
    if input.is_complex:
        raise NotImplementedError("the gradient magnitude of a complex array is not offered")
    # Unlike its Laplacian, SciPy's gradient smooths the axes that it is not taken along, too.
    slopes = _derivatives(input, 1, sigma, mode, cval, truncate, radius, chosen_axes(axes, input.ndim))
    return Derivative(Magnitude(slopes) if slopes else Copy())


def laplace(input: Input, mode: Any, cval: Any, axes: Any) -> Step:
    axes = chosen_axes(axes, input.ndim)
    passes = [
        _centred(axis, (1, -2, 1), own) for axis, own in zip(axes, borders(mode, len(axes)), strict=True)
    ]

    def make(constant: float) -> Step:
        if len(passes) != 2 or passes[0].border != passes[1].border or not math.isfinite(constant):
            return _sum(tuple(separable([one], constant) for one in passes))
        shape = tuple(3 if axis in axes else 1 for axis in range(input.ndim))
        cross = (0, 1, 0, 1, -4, 1, 0, 1, 0)
        return Correlation(shape, cross, tuple(length // 2 for length in shape), passes[0].border, constant)

    return Derivative(_for_parts(input, cval, make))


def edges(input: Input, smoothing: tuple[float, ...], axis: int, mode: Any, cval: Any) -> Step:
    axis, own = one_axis(axis, input.ndim), borders(mode, input.ndim)
    others = [_centred(other, smoothing, own[other]) for other in range(input.ndim) if other != axis]
    passes = [_centred(axis, (-1, 0, 1), own[axis]), *others]
    return Derivative(_for_parts(input, cval, functools.partial(separable, passes)))


def _mean(axis: int, size: int, origin: int, border: str) -> Pass:
    _check_radius(size // 2)
    return Pass(axis, (1 / size,) * size, anchor(size, origin), border)


def uniform1d(input: Input, size: int, axis: int, mode: Any, cval: Any, origin: int) -> Step:
    axis = one_axis(axis, input.ndim)
    if size < 1:
        raise RuntimeError(f"incorrect filter size: {size}")
    return _for_parts(input, cval, functools.partial(separable, [_mean(axis, size, origin, border(mode))]))


def uniform(input: Input, size: Any, mode: Any, cval: Any, origin: Any, axes: Any) -> Step:
    axes = chosen_axes(axes, input.ndim)
    sizes, origins = for_each_axis(size, len(axes), "size"), for_each_axis(origin, len(axes), "origin")
    by_axis = zip(axes, sizes, origins, borders(mode, len(axes)), strict=True)
    passes = [_mean(axis, int(size), origin, border) for axis, size, origin, border in by_axis if size > 1]
    return _for_parts(input, cval, functools.partial(separable, passes))
