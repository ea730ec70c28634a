"""Medians, extremes and other ranks of windows."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._native import Device, Filter, Program, Span
from .._runtime import dtypes, spans
from .base import PASS_COST, Copy, Group, Reach, Reaches, Step, chain, run_as, window_type, with_constant
from .layout import run_on_images

# The longest side of the library's windows, by the number of their axes.
_LONGEST_SIDE = {1: 101, 2: 101, 3: 15}


class Side(NamedTuple):
    """A window along one axis."""

    axis: int
    length: int
    anchor: int
    """How many of its cells lie before each output."""
    border: str


@dataclass(frozen=True)
class Rank(Step):
    sides: tuple[Side, ...]
    """Up to three, in the order of their axes, and with one border."""
    places: tuple[bool, ...] | None
    """Row by row. `None` is the whole box."""
    rank: int
    constant: float

    def _describe(self, sides: Sequence[Side]) -> Filter:
        shape, anchor = [side.length for side in sides], [side.anchor for side in sides]
        return Filter.rank(shape, self.places, anchor, self.rank, self.sides[0].border, self.constant)

    @functools.cached_property
    def _filter(self) -> Filter:
        return self._describe(self.sides if len(self.sides) > 1 else (_SINGLE, *self.sides))

    @functools.cached_property
    def _down_columns(self) -> Filter:
        return self._describe((*self.sides, _SINGLE))

    def run(self, device: Device, src: Span, dst: Span) -> None:
        work = window_type(src.dtype)
        if (
            src.dtype != dst.dtype
            and self.sides[0].border == "constant"
            and not dtypes.holds(work, self.constant)
        ):
            work = "float64"
        run_as(self._run_as_they_are, device, src, dst, (work, work))

    def _run_as_they_are(self, device: Device, src: Span, dst: Span) -> None:
        run = self._filter.run if len(self.sides) > 1 else self._run_on_lines
        run_on_images(run, device, src, dst, [side.axis for side in self.sides])

    def _run_on_lines(self, device: Device, src: Span, dst: Span) -> None:
        if src.shape[-1] > 1:
            # What follows the axis makes long rows, which the library takes faster than many channels.
            self._down_columns.run(device, spans.with_axis(src, src.ndim), spans.with_axis(dst, src.ndim))
        elif src.ndim > 2:
            self._filter.run(device, src, dst)
        else:
            self._filter.run(device, spans.with_axis(src, 0), spans.with_axis(dst, 0))

    def cost(self, shape: tuple[int, ...]) -> float:
        lengths = [side.length for side in self.sides]
        count = math.prod(lengths) if self.places is None else sum(self.places)
        if self.rank not in (0, count - 1):
            return math.prod(shape) * PASS_COST * count
        return math.prod(shape) * (PASS_COST + (4 * sum(lengths) if self.places is None else 2 * count))

    def reaches(self) -> Reaches:
        return {side.axis: Reach.of_window(side.length, side.anchor, side.border) for side in self.sides}


_SINGLE = Side(axis=-1, length=1, anchor=0, border="")


def _fits(sides: Sequence[Side]) -> bool:
    return max(side.length for side in sides) <= _LONGEST_SIDE.get(len(sides), 0)


def rank(sides: Sequence[Side], places: tuple[bool, ...] | None, rank: int, constant: float) -> Step:
    """`sides` are in the order of their axes, and have one border."""
    sides = tuple(side for side in sides if side.length > 1)
    if not sides:
        return Copy()
    if not _fits(sides):
        size = "x".join(str(side.length) for side in sides)
        raise NotImplementedError(f"a window of {size} is past the limit of 101x101 or 15x15x15")
    return with_constant(functools.partial(Rank, sides, places, rank), constant)


def box_extreme(sides: Sequence[Side], is_maximum: bool, constant: float) -> Step:
    """The least or greatest sample in a box of any size."""

    def of(box: Sequence[Side]) -> Step:
        return rank(box, None, math.prod(side.length for side in box) - 1 if is_maximum else 0, constant)

    sides = sorted(side for side in sides if side.length > 1)
    if len({side.border for side in sides}) == 1 and _fits(sides):
        return of(sides)
    return chain([of([piece]) for side in sides for piece in _pieces(side)], selects=True)


def _pieces(side: Side) -> list[Side]:
    """Windows whose extremes, in turn, give that of `side`. Only centred ones keep a reflected border right."""
    pieces: list[Side] = []
    while side.length > _LONGEST_SIDE[1]:
        radius = min(_LONGEST_SIDE[1] // 2, side.anchor, side.length - 1 - side.anchor)
        if radius == 0:
            break
        pieces.append(side._replace(length=2 * radius + 1, anchor=radius))
        side = side._replace(length=side.length - 2 * radius, anchor=side.anchor - radius)
    return [*pieces, side]


@dataclass(frozen=True)
class Structured(Group):
    """An extreme under a structure that is not flat. Each step takes the places of one height."""

    heights: tuple[float, ...]
    """What is added to each step's result."""
    is_maximum: bool

    def run(self, device: Device, src: Span, dst: Span) -> None:
        floats = dtypes.floats_for(src.dtype, dst.dtype)
        src, level = spans.converted(device, src, floats), spans.temporary(device, src, floats)
        best: list[Span] = []
        for place, (step, height) in enumerate(zip(self.steps, self.heights, strict=True), start=1):
            step.run(device, src, level)
            result = dst if place == len(self.steps) else spans.temporary(device, src, floats)
            # The values are the level, the best so far, the height, and the first step's sum.
            steps = [("add", [0, 2]), ("maximum" if self.is_maximum else "minimum", [1, 3])]
            Program([level, *best], [height], steps if best else [("add", [0, 1])]).evaluate(device, result)
            best = [result]
