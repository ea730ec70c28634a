"""Weighted sums of windows."""

import functools
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._native import Device, Filter, Span
from .base import PASS_COST, Reach, Reaches, Runner, Step, Wrapper, chain, linear_type, run_as, with_constant


class Pass(NamedTuple):
    """A correlation along one axis."""

    axis: int
    weights: tuple[float, ...]
    anchor: int
    """How many of the weights lie before each output."""
    border: str


@dataclass(frozen=True)
class _Linear(Step):
    @abstractmethod
    def describe(self) -> Filter: ...

    @functools.cached_property
    def _filter(self) -> Filter:
        return self.describe()

    def run(self, device: Device, src: Span, dst: Span) -> None:
        run_as(self._filter.run, device, src, dst, (linear_type(src.dtype), linear_type(dst.dtype)))

    def runner(self, dtype: str) -> Runner:
        return self._filter.run if linear_type(dtype) == dtype else self.run


@dataclass(frozen=True)
class Separable(_Linear):
    passes: tuple[Pass, ...]
    constant: float

    def describe(self) -> Filter:
        return Filter.separable(self.passes, self.constant)

    def cost(self, shape: tuple[int, ...]) -> float:
        return math.prod(shape) * (PASS_COST + sum(len(one.weights) for one in self.passes))

    def reaches(self) -> Reaches:
        return {one.axis: Reach.of_window(len(one.weights), one.anchor, one.border) for one in self.passes}


def separable(passes: Sequence[Pass], constant: float) -> Step:
    """The passes in turn, each of which finds `constant` beyond the result of the one before."""
    if passes and math.isfinite(constant) and _keep_the_constant(passes, constant):
        return Separable(tuple(passes), constant)
    return chain(
        [with_constant(functools.partial(Separable, (one,)), constant) for one in passes], selects=False
    )


def _keep_the_constant(passes: Sequence[Pass], constant: float) -> bool:
    """Whether it is enough to surround the source once, as the library does."""
    last = max((place for place, one in enumerate(passes) if one.border == "constant"), default=0)
    return constant == 0 or all(
        math.isclose(math.fsum(one.weights), 1, rel_tol=1e-14) for one in passes[:last]
    )


@dataclass(frozen=True)
class Correlation(_Linear):
    shape: tuple[int, ...]
    weights: tuple[float, ...]
    """Row by row."""
    anchor: tuple[int, ...]
    border: str
    constant: float

    def describe(self) -> Filter:
        return Filter.stencil(self.shape, self.weights, self.anchor, self.border, self.constant)

    def cost(self, shape: tuple[int, ...]) -> float:
        return math.prod(shape) * (PASS_COST + len(self.weights))

    def reaches(self) -> Reaches:
        windows = enumerate(zip(self.shape, self.anchor, strict=True))
        return {axis: Reach.of_window(length, anchor, self.border) for axis, (length, anchor) in windows}


@dataclass(frozen=True)
class Derivative(Wrapper):
    """Slopes have a sign, which an unsigned result would lose."""

    def result_type(self, source: str, asked: str | None) -> str | None:
        return asked or ("float32" if source.startswith(("uint", "bool")) else None)

    def run(self, device: Device, src: Span, dst: Span) -> None:
        self.step.run(device, src, dst)

    def runner(self, dtype: str) -> Runner:
        return self.step.runner(dtype)
