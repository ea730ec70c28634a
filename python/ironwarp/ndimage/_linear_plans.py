"""The linear filters as calls of a pipeline, from SciPy's arguments.

Each public function is given the input, the type that the caller asked for or `None`, and then its own arguments.
"""

import functools
import math
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._calls import symbols
from .._calls.symbols import Symbol
from .._runtime import dtypes
from ._arguments import anchor, border, borders, chosen_axes, for_each_axis, one_axis, real_constant, window

# Filters a real array, with a value for a constant border, to a real type.
RealFilter = Callable[[Symbol, float, str], Symbol]

# SciPy leaves an axis alone unless its sigma is above this.
_LEAST_SIGMA = 1e-15
_MOST_RADIUS = 4096


class Pass(NamedTuple):
    """A correlation along one axis."""

    axis: int
    weights: Sequence[float]
    anchor: int
    """How many of the weights lie before each output."""
    border: str


def _separable(passes: Sequence[Pass], input: Symbol, constant: float, dtype: str) -> Symbol:
    """The passes in turn, each of which finds `constant` beyond the result of the one before."""
    if not passes:
        return input.cast(dtype)
    if len(passes) > 1 and not _keep_the_constant(passes, constant):
        between = dtypes.floats_for(input.dtype, dtype)
        for one in passes[:-1]:
            input = _separable([one], input, constant, between)
        passes = passes[-1:]
    return input.apply(
        "separable",
        dtype,
        axes=[one.axis for one in passes],
        weights=np.concatenate([one.weights for one in passes]),
        taps=[len(one.weights) for one in passes],
        anchor=[one.anchor for one in passes],
        border=",".join(one.border for one in passes),
        constant=constant,
    )


def _keep_the_constant(passes: Sequence[Pass], constant: float) -> bool:
    """Whether it is enough to surround the source once, as the library does."""
    last = max((place for place, one in enumerate(passes) if one.border == "constant"), default=0)
    sum_to_one = all(math.isclose(math.fsum(one.weights), 1, rel_tol=1e-14) for one in passes[:last])
    return constant == 0 or (sum_to_one and math.isfinite(constant))


def _combined(
    formula: str, filters: Sequence[RealFilter], input: Symbol, constant: float, dtype: str
) -> Symbol:
    """`formula` of the filters' results, with `{}` for their sum or `{squares}` for that of their squares."""
    if not filters:
        return input.cast(dtype)
    terms = [one(input, constant, dtypes.floats_for(input.dtype, dtype)) for one in filters]
    names = "abcdefgh"[: len(terms)]
    return symbols.calc(
        formula.format(" + ".join(names), squares=" + ".join(f"{name} * {name}" for name in names)),
        terms,
        dtype,
    )


def _sum(filters: Sequence[RealFilter]) -> RealFilter:
    return filters[0] if len(filters) == 1 else functools.partial(_combined, "{}", filters)


def _for_parts(input: Symbol, asked: str | None, cval: Any, real: RealFilter) -> Symbol:
    """A filter of real weights, on any array."""
    dtype = asked or input.dtype
    part_type = dtypes.PARTS.get(dtype, dtype)
    if not input.is_complex:
        return real(input, real_constant(cval), part_type).cast(dtype)
    constant = complex(cval)
    return symbols.complex_of(
        real(input.part(0), constant.real, part_type), real(input.part(1), constant.imag, part_type)
    )


def _for_weights(
    input: Symbol,
    asked: str | None,
    weights: NDArray[Any],
    cval: Any,
    make: Callable[[NDArray[Any]], RealFilter],
) -> Symbol:
    """The same where the weights may be complex."""
    if weights.dtype.kind != "c":
        return _for_parts(input, asked, cval, make(weights))
    dtype = dtypes.PARTS[asked or input.dtype]
    if not input.is_complex:
        constant = real_constant(cval)
        return symbols.complex_of(
            *(make(own)(input, constant, dtype) for own in (weights.real, weights.imag))
        )

    def products(of_real: NDArray[Any], of_imaginary: NDArray[Any]) -> Symbol:
        constant, floats = complex(cval), dtypes.floats_for(input.part(0).dtype, dtype)
        terms = (
            make(of_real)(input.part(0), constant.real, floats),
            make(of_imaginary)(input.part(1), constant.imag, floats),
        )
        return symbols.calc("a + b", terms, dtype)

    return symbols.complex_of(products(weights.real, -weights.imag), products(weights.imag, weights.real))


def _signed(input: Symbol, asked: str | None) -> str | None:
    """The type of a derivative. Slopes have a sign, which an unsigned result would lose."""
    return asked or ("float32" if input.dtype.startswith(("uint", "bool")) else None)


def _centred(axis: int, weights: Sequence[float], border: str) -> Pass:
    return Pass(axis, weights, len(weights) // 2, border)


def correlation1d(
    input: Symbol,
    asked: str | None,
    weights: NDArray[Any],
    axis: int,
    mode: Any,
    cval: Any,
    origin: int,
    is_convolution: bool,
) -> Symbol:
    def make(real: NDArray[Any]) -> RealFilter:
        if real.ndim != 1 or real.size == 0:
            raise RuntimeError(
                f"no filter weights given: they must have one axis, not the shape {real.shape}"
            )
        before = anchor(len(real), origin, is_flipped=is_convolution)
        one = Pass(one_axis(axis, input.ndim), real.astype(np.float64).tolist(), before, border(mode))
        return functools.partial(_separable, [one])

    return _for_weights(input, asked, np.flip(weights) if is_convolution else weights.conj(), cval, make)


def _correlation(weights: NDArray[Any], before: Sequence[int], border: str) -> RealFilter:
    return lambda input, constant, dtype: input.apply(
        "correlate", dtype, weights=weights, anchor=before or None, border=border, constant=constant
    )


def correlation(
    input: Symbol,
    asked: str | None,
    weights: NDArray[Any],
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
    is_convolution: bool,
) -> Symbol:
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

    weights = (np.flip(weights) if is_convolution else weights.conj()).reshape(shape)
    return _for_weights(input, asked, weights, cval, lambda real: _correlation(real, before, border(mode)))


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
    input: Symbol,
    asked: str | None,
    sigma: Any,
    axis: int,
    order: int,
    mode: Any,
    cval: Any,
    truncate: float,
    radius: Any,
) -> Symbol:
    one = _gaussian_pass(one_axis(axis, input.ndim), sigma, order, border(mode), truncate, radius)
    return _for_parts(
        input, _signed(input, asked) if order else asked, cval, functools.partial(_separable, [one])
    )


def _gaussian(
    axes: Sequence[int], sigma: Any, order: Any, mode: Any, truncate: float, radius: Any
) -> RealFilter:
    sigmas = for_each_axis(sigma, len(axes), "sigma")
    orders = for_each_axis(order, len(axes), "order")
    radii = for_each_axis(radius, len(axes), "radius")
    by_axis = zip(axes, sigmas, orders, borders(mode, len(axes)), radii, strict=True)
    passes = [
        _gaussian_pass(axis, sigma, order, border, truncate, radius)
        for axis, sigma, order, border, radius in by_axis
        if not sigma <= _LEAST_SIGMA
    ]
    return functools.partial(_separable, passes)


def gaussian(
    input: Symbol,
    asked: str | None,
    sigma: Any,
    order: Any,
    mode: Any,
    cval: Any,
    truncate: float,
    radius: Any,
    axes: Any,
) -> Symbol:
    axes = chosen_axes(axes, input.ndim)
    real, is_derivative = (
        _gaussian(axes, sigma, order, mode, truncate, radius),
        any(for_each_axis(order, len(axes), "order")),
    )
    return _for_parts(input, _signed(input, asked) if is_derivative else asked, cval, real)


def _derivatives(
    ndim: int, order: int, sigma: Any, mode: Any, truncate: float, radius: Any, axes: Sequence[int]
) -> list[RealFilter]:
    """A Gaussian derivative along each of `axes`, which has that axis's mode on all sides."""
    return [
        _gaussian(
            range(ndim), sigma, [order * (other == axis) for other in range(ndim)], own, truncate, radius
        )
        for axis, own in zip(axes, for_each_axis(mode, len(axes), "mode"), strict=True)
    ]


def gaussian_laplace(
    input: Symbol,
    asked: str | None,
    sigma: Any,
    mode: Any,
    cval: Any,
    truncate: float,
    radius: Any,
    axes: Any,
) -> Symbol:
    axes = chosen_axes(axes, input.ndim)
    sigmas = for_each_axis(sigma, len(axes), "sigma")
    if len(axes) < input.ndim:
        sigmas = [dict(zip(axes, sigmas, strict=True)).get(axis, 0) for axis in range(input.ndim)]
    terms = _derivatives(input.ndim, 2, sigmas, mode, truncate, radius, axes)
    return _for_parts(input, _signed(input, asked), cval, _sum(terms))


def gradient_magnitude(
    input: Symbol,
    asked: str | None,
    sigma: Any,
    mode: Any,
    cval: Any,
    truncate: float,
    radius: Any,
    axes: Any,
) -> Symbol:
    if input.is_complex:
        raise NotImplementedError("the gradient magnitude of a complex array is not offered")
    # Unlike its Laplacian, SciPy's gradient smooths the axes that it is not taken along, too.
    slopes = _derivatives(input.ndim, 1, sigma, mode, truncate, radius, chosen_axes(axes, input.ndim))
    return _for_parts(
        input, _signed(input, asked), cval, functools.partial(_combined, "sqrt({squares})", slopes)
    )


def laplace(input: Symbol, asked: str | None, mode: Any, cval: Any, axes: Any) -> Symbol:
    axes = chosen_axes(axes, input.ndim)
    names = borders(mode, len(axes))
    real = _sum(
        [
            functools.partial(_separable, [_centred(axis, (1, -2, 1), own)])
            for axis, own in zip(axes, names, strict=True)
        ]
    )
    if len(axes) == 2 and names[0] == names[1] and np.isfinite(cval):
        cross = np.reshape(
            [0, 1, 0, 1, -4, 1, 0, 1, 0], [3 if axis in axes else 1 for axis in range(input.ndim)]
        )
        real = _correlation(cross, [length // 2 for length in cross.shape], names[0])
    return _for_parts(input, _signed(input, asked), cval, real)


def edges(
    input: Symbol, asked: str | None, smoothing: tuple[float, ...], axis: int, mode: Any, cval: Any
) -> Symbol:
    axis, own = one_axis(axis, input.ndim), borders(mode, input.ndim)
    others = [_centred(other, smoothing, own[other]) for other in range(input.ndim) if other != axis]
    passes = [_centred(axis, (-1, 0, 1), own[axis]), *others]
    return _for_parts(input, _signed(input, asked), cval, functools.partial(_separable, passes))


def _mean(axis: int, size: int, origin: int, border: str) -> Pass:
    _check_radius(size // 2)
    return Pass(axis, (1 / size,) * size, anchor(size, origin), border)


def uniform1d(
    input: Symbol, asked: str | None, size: int, axis: int, mode: Any, cval: Any, origin: int
) -> Symbol:
    axis = one_axis(axis, input.ndim)
    if size < 1:
        raise RuntimeError(f"incorrect filter size: {size}")
    return _for_parts(
        input, asked, cval, functools.partial(_separable, [_mean(axis, size, origin, border(mode))])
    )


def uniform(
    input: Symbol, asked: str | None, size: Any, mode: Any, cval: Any, origin: Any, axes: Any
) -> Symbol:
    axes = chosen_axes(axes, input.ndim)
    sizes, origins = for_each_axis(size, len(axes), "size"), for_each_axis(origin, len(axes), "origin")
    by_axis = zip(axes, sizes, origins, borders(mode, len(axes)), strict=True)
    passes = [_mean(axis, int(size), origin, border) for axis, size, origin, border in by_axis if size > 1]
    return _for_parts(input, asked, cval, functools.partial(_separable, passes))
