"""What every step has, and the steps that are made of others."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._native import Device, Program, Span
from .._runtime import dtypes, spans

# What reading and writing an element costs a CPU, in multiply-adds.
PASS_COST = 12


class Reach(NamedTuple):
    """How far a step reads along an axis, to either side, and the borders that it meets there."""

    cells: int
    borders: frozenset[str]

    @classmethod
    def of_window(cls, length: int, anchor: int, border: str) -> "Reach":
        return cls(max(anchor, length - 1 - anchor), frozenset({border}))


Runner = Callable[[Device, Span, Span], None]
Reaches = dict[int, Reach]
WHOLE_AXIS = Reach(1 << 62, frozenset())


@dataclass(frozen=True)
class Step(ABC):
    """Makes one array of another. It holds no device, so Dask can send it to any machine."""

    @abstractmethod
    def run(self, device: Device, src: Span, dst: Span) -> None:
        """Both have elements, of any types, and do not overlap."""

    @abstractmethod
    def cost(self, shape: tuple[int, ...]) -> float:
        """About how many multiply-adds' time a CPU takes for a source of that shape."""

    @abstractmethod
    def reaches(self) -> Reaches: ...

    def runner(self, dtype: str) -> Runner:
        """What `run` comes to where both have that type, with as little Python as may be."""
        return self.run

    def shape_from(self, shape: tuple[int, ...]) -> tuple[int, ...] | None:
        """The shape of the result, if it is not that of the source."""
        return None

    def result_type(self, source: str, asked: str | None) -> str | None:
        """The type of a new result, given the one that the caller `asked` for. `None` is that of the source."""
        return asked

    def for_images(self, start: int, stop: int) -> "Step":
        """The step for that part of the first axis."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Without the library's filter, which a step may have cached."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}


def _joined(steps: Iterable[Step], join: Callable[[list[int]], int]) -> Reaches:
    by_axis: dict[int, list[Reach]] = {}
    for step in steps:
        for axis, reach in step.reaches().items():
            by_axis.setdefault(axis, []).append(reach)
    return {
        axis: Reach(join([one.cells for one in each]), frozenset().union(*(one.borders for one in each)))
        for axis, each in by_axis.items()
    }


@dataclass(frozen=True)
class Copy(Step):
    def run(self, device: Device, src: Span, dst: Span) -> None:
        spans.copy(device, src, dst)

    def cost(self, shape: tuple[int, ...]) -> float:
        return math.prod(shape) * PASS_COST

    def reaches(self) -> Reaches:
        return {}


@dataclass(frozen=True)
class Group(Step):
    """Steps that each read the source."""

    steps: tuple[Step, ...]

    def cost(self, shape: tuple[int, ...]) -> float:
        return math.prod(shape) * PASS_COST + sum(step.cost(shape) for step in self.steps)

    def reaches(self) -> Reaches:
        return _joined(self.steps, max)


@dataclass(frozen=True)
class Chain(Group):
    """Each step takes the result of the one before."""

    selects: bool
    """Whether the steps only pick among their samples, so that no floats need lie between them."""

    def run(self, device: Device, src: Span, dst: Span) -> None:
        is_exact = self.selects and src.dtype == dst.dtype
        between = src.dtype if is_exact else dtypes.floats_for(src.dtype, dst.dtype)
        for step in self.steps[:-1]:
            result = spans.temporary(device, dst, between)
            step.run(device, src, result)
            src = result
        self.steps[-1].run(device, src, dst)

    def reaches(self) -> Reaches:
        return _joined(self.steps, sum)


def chain(steps: Sequence[Step], *, selects: bool) -> Step:
    if len(steps) > 1:
        return Chain(tuple(steps), selects)
    return steps[0] if steps else Copy()


@dataclass(frozen=True)
class Sum(Group):
    """The sum of the steps' results."""

    def run(self, device: Device, src: Span, dst: Span) -> None:
        terms = [spans.temporary(device, dst, dtypes.floats_for(src.dtype, dst.dtype)) for _ in self.steps]
        for step, term in zip(self.steps, terms, strict=True):
            step.run(device, src, term)
        self.program(terms).evaluate(device, dst)

    def program(self, terms: list[Span]) -> Program:
        return Program(terms, [], _additions(range(len(terms)), len(terms)))


@dataclass(frozen=True)
class Magnitude(Sum):
    """The root of the sum of their squares."""

    def program(self, terms: list[Span]) -> Program:
        count = len(terms)
        steps = [("multiply", [term, term]) for term in range(count)]
        steps += _additions(range(count, 2 * count), 2 * count)
        return Program(terms, [], [*steps, ("sqrt", [count + len(steps) - 1])])


def _additions(terms: range, next_value: int) -> list[tuple[str, list[int]]]:
    """A program's steps that add up the values with the numbers `terms`."""
    totals = [terms[0], *range(next_value, next_value + len(terms))]
    return [("add", [total, term]) for total, term in zip(totals, terms[1:], strict=False)]


@dataclass(frozen=True)
class Complex(Group):
    """The first step gives the result's real parts, and the second its imaginary ones."""

    def run(self, device: Device, src: Span, dst: Span) -> None:
        for index, step in enumerate(self.steps):
            step.run(device, src, spans.part(dst, index))


@dataclass(frozen=True)
class Wrapper(Step):
    step: Step

    def cost(self, shape: tuple[int, ...]) -> float:
        return self.step.cost(shape)

    def reaches(self) -> Reaches:
        return self.step.reaches()

    def shape_from(self, shape: tuple[int, ...]) -> tuple[int, ...] | None:
        return self.step.shape_from(shape)

    def for_images(self, start: int, stop: int) -> Step:
        return dataclasses.replace(self, step=self.step.for_images(start, stop))


@dataclass(frozen=True)
class OfPart(Wrapper):
    """A step on the real (0) or imaginary (1) parts of the source."""

    index: int

    def run(self, device: Device, src: Span, dst: Span) -> None:
        self.step.run(device, spans.part(src, self.index), dst)


@dataclass(frozen=True)
class Padded(Wrapper):
    """Surrounds the source with an infinity or a NaN, which the library's constant border cannot be."""

    constant: float

    def _margins_and_shape(self, shape: tuple[int, ...]) -> tuple[list[int], tuple[int, ...]]:
        margins = [0] * len(shape)
        for axis, reach in self.reaches().items():
            margins[axis] = reach.cells if "constant" in reach.borders else 0
        return margins, tuple(length + 2 * margin for length, margin in zip(shape, margins, strict=True))

    def cost(self, shape: tuple[int, ...]) -> float:
        return self.step.cost(self._margins_and_shape(shape)[1])

    def run(self, device: Device, src: Span, dst: Span) -> None:
        margins, shape = self._margins_and_shape(src.shape)
        padded = spans.temporary(device, src, dtypes.floats_for(src.dtype, dst.dtype), shape)
        spans.fill(device, padded, self.constant, src)
        spans.copy(device, src, spans.cropped(padded, margins, src.shape))
        result = spans.temporary(device, padded, padded.dtype)
        self.step.run(device, padded, result)
        spans.copy(device, spans.cropped(result, margins, src.shape), dst)


def with_constant(make: Callable[[float], Step], constant: float) -> Step:
    """The step that `make` gives for the value of a constant border, whatever that is."""
    if math.isfinite(constant):
        return make(constant)
    step = make(0.0)
    is_needed = any("constant" in reach.borders for reach in step.reaches().values())
    return Padded(step, constant) if is_needed else step


def run_as(run: Runner, device: Device, src: Span, dst: Span, types: tuple[str, str]) -> None:
    """Gives `run` a source and a result of those `types`, by way of temporaries if they have others."""
    result = dst if dst.dtype == types[1] else spans.temporary(device, dst, types[1])
    run(device, spans.converted(device, src, types[0]), result)
    if result is not dst:
        spans.copy(device, result, dst)


_WINDOW_TYPES = {"bool": "uint8", "int8": "int16", "float16": "float32"} | {
    own: own for own in ("uint8", "uint16", "int16", "float32")
}


def window_type(dtype: str) -> str:
    """The type as which the library's rank filters, resizes and bilateral blur take samples."""
    return _WINDOW_TYPES.get(dtype, "float64")


def linear_type(dtype: str) -> str:
    """The same for its linear filters."""
    return dtype if dtype == "float16" else _WINDOW_TYPES.get(dtype, "float64")
