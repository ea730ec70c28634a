"""The signatures of the rank filters and of morphology."""

import operator
from typing import Any

from .._calls.dispatch import call
from . import _rank_plans as plans
from ._arguments import Axes, Integers, Modes, warn_of_both


def median_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The median of a box of that `size`, or of `footprint`. Of an even number it is the greater middle one."""
    warn_of_both(size, footprint)
    return call(plans.median, input, output, size, footprint, mode, cval, origin, axes)


def rank_filter(
    input: Any,
    rank: int,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The sample of that `rank` in a box of that `size`, or in `footprint`. 0 is the least, -1 the greatest."""
    warn_of_both(size, footprint)
    return call(plans.rank, input, output, operator.index(rank), size, footprint, mode, cval, origin, axes)


def percentile_filter(
    input: Any,
    percentile: float,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The sample at that `percentile` of a box of that `size`, or of `footprint`. It does not interpolate."""
    warn_of_both(size, footprint)
    return call(plans.percentile, input, output, percentile, size, footprint, mode, cval, origin, axes)


def minimum_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The least sample in a box of that `size`, or in `footprint`."""
    warn_of_both(size, footprint)
    return call(plans.extreme, input, output, "minimum", size, footprint, None, mode, cval, origin, axes)


def minimum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Any:
    """The least of `size` samples along `axis`."""
    return call(plans.extreme1d, input, output, False, size, axis, mode, cval, origin)


def maximum_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The greatest sample in a box of that `size`, or in `footprint`."""
    warn_of_both(size, footprint)
    return call(plans.extreme, input, output, "maximum", size, footprint, None, mode, cval, origin, axes)


def maximum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Any:
    """The greatest of `size` samples along `axis`."""
    return call(plans.extreme1d, input, output, True, size, axis, mode, cval, origin)


def grey_erosion(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The least of the samples less the heights of `structure`, in a box of that `size` or in `footprint`."""
    warn_of_both(size, footprint)
    return call(
        plans.morphology, input, output, ("minimum",), size, footprint, structure, mode, cval, origin, axes
    )


def grey_dilation(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """The greatest of the samples plus the heights of `structure`, under the flipped box or `footprint`."""
    warn_of_both(size, footprint)
    return call(
        plans.morphology, input, output, ("dilation",), size, footprint, structure, mode, cval, origin, axes
    )


def grey_opening(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """A :func:`grey_erosion` and then a :func:`grey_dilation`, which removes small bright details."""
    warn_of_both(size, footprint)
    return call(
        plans.morphology,
        input,
        output,
        ("minimum", "dilation"),
        size,
        footprint,
        structure,
        mode,
        cval,
        origin,
        axes,
    )


def grey_closing(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """A :func:`grey_dilation` and then a :func:`grey_erosion`, which removes small dark details."""
    warn_of_both(size, footprint)
    return call(
        plans.morphology,
        input,
        output,
        ("dilation", "minimum"),
        size,
        footprint,
        structure,
        mode,
        cval,
        origin,
        axes,
    )
