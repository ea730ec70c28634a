"""The rank filters and morphology as calls of a pipeline, from SciPy's arguments.

Each public function is given the input, the type that the caller asked for or `None`, and then its own arguments.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays.array import to_numpy
from .._calls import symbols
from .._calls.symbols import Symbol
from .._runtime import dtypes
from ._arguments import anchor, border, borders, chosen_axes, for_each_axis, one_axis, window


class Side(NamedTuple):
    """A window along one axis."""

    axis: int
    length: int
    anchor: int
    """How many of its cells lie before each output."""
    border: str


def _check_real(input: Symbol) -> None:
    if input.is_complex:
        raise TypeError("Complex type not supported: such numbers have no order")


def _sides(
    axes: Sequence[int],
    lengths: Sequence[int],
    origins: Sequence[int],
    names: Sequence[str],
    is_flipped: bool,
) -> list[Side]:
    return [
        Side(axis, length, anchor(length, origin, is_flipped=is_flipped), name)
        for axis, length, origin, name in zip(axes, lengths, origins, names, strict=True)
    ]


def _sides_of_window(
    input: Symbol, axes: Sequence[int], shape: Sequence[int], origin: Any, mode: Any, is_flipped: bool = False
) -> list[Side]:
    """As in SciPy, a window's axes are in the array's order, and the origins in that of `axes`."""
    origins = for_each_axis(origin, len(axes), "origin")
    if len(axes) < input.ndim:
        origins = [own for _, own in sorted(zip(axes, origins, strict=True))]
    return _sides(sorted(axes), shape, origins, [border(mode)] * len(axes), is_flipped)


def _ranked(
    input: Symbol, dtype: str, sides: Sequence[Side], places: NDArray[np.bool_] | None, rank: int, cval: Any
) -> Symbol:
    """`sides` are in the order of their axes, and have one border. With no `places`, the window is their whole box."""
    if not sides:
        return input.cast(dtype)
    axes, size, before, names = zip(*sides, strict=True)
    return input.apply(
        "rank",
        dtype,
        axes=axes,
        size=size,
        anchor=before,
        footprint=places,
        rank=rank,
        border=names[0],
        constant=float(cval),
    )


def _between(input: Symbol, dtype: str) -> str:
    """The type between two passes that only pick among their samples."""
    return dtype if input.dtype == dtype else dtypes.floats_for(input.dtype, dtype)


def _box_extreme(input: Symbol, dtype: str, sides: Sequence[Side], is_maximum: bool, cval: Any) -> Symbol:
    def shortened(side: Side) -> Side:
        """Twice the axis's length already holds every value that a border can give."""
        most = 2 * input.shape[side.axis]
        before, after = min(side.anchor, most), min(side.length - 1 - side.anchor, most)
        return side._replace(length=before + 1 + after, anchor=before)

    sides, rank = sorted(side for side in map(shortened, sides) if side.length > 1), -1 if is_maximum else 0
    if len({side.border for side in sides}) > 1:
        between = _between(input, dtype)
        for side in sides[:-1]:
            input = _ranked(input, between, [side], None, rank, cval)
        sides = sides[-1:]
    return _ranked(input, dtype, sides, None, rank, cval)


def extreme1d(
    input: Symbol,
    asked: str | None,
    is_maximum: bool,
    size: int,
    axis: int,
    mode: Any,
    cval: Any,
    origin: int,
) -> Symbol:
    _check_real(input)
    axis = one_axis(axis, input.ndim)
    if operator.index(size) < 1:
        raise RuntimeError(f"incorrect filter size: {size}")
    sides = _sides([axis], [size], [origin], [border(mode)], False)
    return _box_extreme(input, asked or input.dtype, sides, is_maximum, cval)


def extreme(
    input: Symbol,
    asked: str | None,
    operation: str,
    size: Any,
    footprint: Any,
    structure: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> Symbol:
    """`operation` is "minimum", "maximum" or "dilation", which is the maximum under the flipped window."""
    _check_real(input)
    dtype, is_maximum, is_flipped = asked or input.dtype, operation != "minimum", operation == "dilation"
    axes = chosen_axes(axes, input.ndim)
    if footprint is None and structure is None and size is None:
        raise RuntimeError("no footprint provided, and no size")
    places = None if footprint is None else to_numpy(footprint).astype(bool)
    if places is not None and not places.any():
        raise ValueError("All-zero footprint is not supported.")

    if structure is None and (places is None or places.all()):
        sizes = for_each_axis(size if places is None else places.shape, len(axes), "size")
        origins = for_each_axis(origin, len(axes), "origin")
        # SciPy passes over such an axis without a look at its origin.
        origins = [own if length > 1 else 0 for own, length in zip(origins, sizes, strict=True)]
        lengths = [max(int(length), 1) for length in sizes]
        sides = _sides(axes, lengths, origins, borders(mode, len(axes)), is_flipped)
        return _box_extreme(input, dtype, sides, is_maximum, cval)

    places, heights = _places_and_heights(places, structure, axes)
    sides = _sides_of_window(input, axes, places.shape, origin, mode, is_flipped)
    if is_flipped:
        places, heights = np.flip(places), np.flip(heights)

    levels: list[float] = np.unique(heights[places]).tolist()
    rank = -1 if is_maximum else 0
    if levels == [0]:
        return _ranked(input, dtype, sides, places, rank, cval)
    # A structure that is not flat takes a flat filter for the places of each height.
    floats = input.cast(dtypes.floats_for(input.dtype, dtype))
    best: list[Symbol] = []
    for level in levels:
        raised = f"a + {level if is_maximum else -level!r}"
        formula = f"{'max' if is_maximum else 'min'}({raised}, b)" if best else raised
        flat = _ranked(floats, floats.dtype, sides, places & (heights == level), rank, cval)
        best = [symbols.calc(formula, [flat, *best], floats.dtype)]
    return best[0].cast(dtype)


def _places_and_heights(
    places: NDArray[np.bool_] | None, structure: Any, axes: Sequence[int]
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    if structure is None:
        places = window(places, "footprint", axes)
        return places, np.zeros(places.shape)
    heights = to_numpy(structure).astype(np.float64)
    places = window(np.ones(heights.shape, bool) if places is None else places, "footprint", axes)
    if heights.shape != places.shape:
        raise RuntimeError(f"structure array has incorrect shape: {heights.shape}, not {places.shape}")
    if np.isnan(heights[places]).any():
        raise ValueError("the structure holds a NaN")
    return places, heights


def morphology(
    input: Symbol,
    asked: str | None,
    operations: tuple[str, ...],
    size: Any,
    footprint: Any,
    structure: Any,
    *rest: Any,
) -> Symbol:
    if size is None and footprint is None and structure is None:
        raise ValueError("size, footprint, or structure must be specified")
    dtype = asked or input.dtype
    between = _between(input, dtype) if structure is None else dtypes.floats_for(input.dtype, dtype)
    for operation in operations[:-1]:
        input = extreme(input, between, operation, size, footprint, structure, *rest)
    return extreme(input, dtype, operations[-1], size, footprint, structure, *rest)


def by_rank(
    input: Symbol,
    asked: str | None,
    rank_among: Callable[[int], int],
    size: Any,
    footprint: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> Symbol:
    """`rank_among` is given the number of places in the window."""
    _check_real(input)
    axes = chosen_axes(axes, input.ndim)
    if footprint is not None:
        places = window(footprint, "footprint", axes).astype(bool)
        shape, count = places.shape, int(places.sum())
    elif size is not None:
        shape = tuple(operator.index(length) for length in for_each_axis(size, len(axes), "size"))
        if min(shape, default=1) < 1:
            raise (ValueError if min(shape) < 0 else RuntimeError)(f"incorrect filter size: {size}")
        count = math.prod(shape)
    else:
        raise RuntimeError("no footprint or filter size provided")

    rank = rank_among(count)
    if not -count <= rank < count:
        raise RuntimeError(f"rank not within filter footprint size: {rank}, for {count} places")
    rank %= count
    if count == math.prod(shape) and rank in (0, count - 1):
        # A box of any size then serves, with a mode for each axis.
        names = borders(mode, len(axes))
        sides = _sides_of_window(input, axes, shape, origin, "constant")
        sides = [side._replace(border=names[axes.index(side.axis)]) for side in sides]
        return _box_extreme(input, asked or input.dtype, sides, rank > 0, cval)
    sides = _sides_of_window(input, axes, shape, origin, mode)
    return _ranked(input, asked or input.dtype, sides, None if footprint is None else places, rank, cval)


def rank(input: Symbol, asked: str | None, rank: int, *rest: Any) -> Symbol:
    return by_rank(input, asked, lambda _: rank, *rest)


def median(input: Symbol, asked: str | None, *rest: Any) -> Symbol:
    return by_rank(input, asked, lambda count: count // 2, *rest)


def percentile(input: Symbol, asked: str | None, percent: float, *rest: Any) -> Symbol:
    if not -100 <= percent <= 100:
        raise RuntimeError(f"invalid percentile: {percent} is not from -100 to 100")
    share = percent + 100 if percent < 0 else percent
    return by_rank(input, asked, lambda count: min(int(count * share / 100), count - 1), *rest)
