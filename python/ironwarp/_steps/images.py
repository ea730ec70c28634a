"""Steps on the rows and columns of images."""

import dataclasses
import functools
import math
from dataclasses import dataclass

from .._native import Device, Filter, Span
from .._runtime import dtypes, spans
from .base import PASS_COST, WHOLE_AXIS, Reach, Reaches, Step, linear_type, run_as, window_type
from .layout import run_on_images

Box = tuple[float, float, float, float]

_MOST_RESIZED_CHANNELS = 256
# What a resize's weights cost for each pixel of a side, in multiply-adds. Those of a long row outweigh its samples.
_WEIGHTS_COST = 200


@dataclass(frozen=True)
class ImageStep(Step):
    missing: float | None = dataclasses.field(default=None, kw_only=True)
    """The library's no-data value, which a conversion of either operand could lose. `WithMissing` sets it."""


@dataclass(frozen=True)
class Blur(ImageStep):
    axes: tuple[int, int]
    sigmas: tuple[float, ...]
    """One for all images, or one for each index of the first axis."""
    border: str
    constant: float

    @functools.cached_property
    def _filter(self) -> Filter:
        return Filter.blurs(self.sigmas, self.border, self.constant)

    def run(self, device: Device, src: Span, dst: Span) -> None:
        run_as(self._run_as_they_are, device, src, dst, (linear_type(src.dtype), linear_type(dst.dtype)))

    def _run_as_they_are(self, device: Device, src: Span, dst: Span) -> None:
        if self.missing is None or len(self.sigmas) == 1:
            run_on_images(self._run_on_images, device, src, dst, self.axes)
            return
        # With missing samples, the library takes one blur at a time.
        for index in range(len(self.sigmas)):
            start, shape = (index, *[0] * (src.ndim - 1)), (1, *src.shape[1:])
            source, result = (spans.cropped(span, start, shape) for span in (src, dst))
            self.for_images(index, index + 1).run(device, source, result)

    def _run_on_images(self, device: Device, src: Span, dst: Span) -> None:
        planes = math.prod(src.shape[:-3]) // len(self.sigmas)
        if len(self.sigmas) == 1 or planes == 1:
            self._filter.run(device, src, dst, self.missing)
        else:
            each = [sigma for sigma in self.sigmas for _ in range(planes)]
            Filter.blurs(each, self.border, self.constant).run(device, src, dst)

    def _radius(self) -> int:
        return math.ceil(3 * max(self.sigmas, default=0))

    def cost(self, shape: tuple[int, ...]) -> float:
        return math.prod(shape) * (PASS_COST + 4 * self._radius())

    def reaches(self) -> Reaches:
        return dict.fromkeys(self.axes, Reach(self._radius(), frozenset({self.border})))

    def for_images(self, start: int, stop: int) -> Step:
        return self if len(self.sigmas) == 1 else dataclasses.replace(self, sigmas=self.sigmas[start:stop])


def one_type(src: Span, dst: Span) -> tuple[str, str]:
    """For an operation whose result has the type of its source."""
    work = window_type(src.dtype) if src.dtype == dst.dtype else dtypes.floats_for(src.dtype, dst.dtype)
    return work, work


@dataclass(frozen=True)
class Bilateral(ImageStep):
    axes: tuple[int, int]
    channel_axis: int | None
    radius: int
    sigma_space: float
    sigma_color: float
    border: str
    constant: float

    @functools.cached_property
    def _filter(self) -> Filter:
        return Filter.bilateral(self.radius, self.sigma_space, self.sigma_color, self.border, self.constant)

    def run(self, device: Device, src: Span, dst: Span) -> None:
        run_as(self._run_as_they_are, device, src, dst, one_type(src, dst))

    def _run_as_they_are(self, device: Device, src: Span, dst: Span) -> None:
        run = functools.partial(self._filter.run, missing=self.missing)
        if self.channel_axis is None:
            run_on_images(run, device, src, dst, self.axes, most_channels=1)
            return
        own = (*self.axes, self.channel_axis)
        order = [*(axis for axis in range(src.ndim) if axis not in own), *own]
        run(device, spans.transposed(src, order), spans.transposed(dst, order))

    def cost(self, shape: tuple[int, ...]) -> float:
        return math.prod(shape) * (PASS_COST + 24 * self.radius**2)

    def reaches(self) -> Reaches:
        reaches = dict.fromkeys(self.axes, Reach(self.radius, frozenset({self.border})))
        # A pixel's weight depends on all its channels.
        return reaches if self.channel_axis is None else reaches | {self.channel_axis: WHOLE_AXIS}


@dataclass(frozen=True)
class Resize(ImageStep):
    axes: tuple[int, int]
    size: tuple[int, int]
    method: str
    box: Box | None

    @functools.cached_property
    def _filter(self) -> Filter:
        return Filter.resize(self.size, self.method, self.box)

    def run(self, device: Device, src: Span, dst: Span) -> None:
        run_as(self._run_as_they_are, device, src, dst, one_type(src, dst))

    def _run_as_they_are(self, device: Device, src: Span, dst: Span) -> None:
        run = functools.partial(self._filter.run, missing=self.missing)
        run_on_images(run, device, src, dst, self.axes, _MOST_RESIZED_CHANNELS)

    def cost(self, shape: tuple[int, ...]) -> float:
        samples = max(math.prod(shape), math.prod(self.shape_from(shape)))
        sides = sum(max(shape[axis], length) for axis, length in zip(self.axes, self.size, strict=True))
        return 3 * PASS_COST * samples + _WEIGHTS_COST * sides

    def reaches(self) -> Reaches:
        return dict.fromkeys(self.axes, WHOLE_AXIS)

    def shape_from(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        lengths = dict(zip(self.axes, self.size, strict=True))
        return tuple(lengths.get(axis, length) for axis, length in enumerate(shape))
