"""From a function's arguments to its result, for any kind of array."""

import marshal
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._native import Span
from .._runtime import operands
from . import apply
from .base import Runner, Step


class Input(NamedTuple):
    """What a plan may know of the array."""

    shape: tuple[int, ...]
    is_complex: bool

    @property
    def ndim(self) -> int:
        return len(self.shape)


# Checks a function's arguments, which follow an `Input`, and makes its step.
Plan = Callable[..., Step]


class _Planned(NamedTuple):
    step: Step
    runner: Runner | None
    """For a result that has the shape and the type of the source, if there are any elements."""


# Planning takes longer than a small launch.
_planned: dict[tuple[object, ...], _Planned] = {}
_MOST_PLANNED = 256
# The last whose bytes depend on values alone, and not on reference counts.
_MARSHAL_VERSION = 2


def call(plan: Plan, array: Any, output: Any, *arguments: object) -> Any:
    kind = operands.KINDS.get(type(array))
    if kind is None and operands.is_dask(array):
        from . import lazy

        return lazy.run(plan(Input(array.shape, array.dtype.kind == "c"), *arguments), array, output)
    source = (kind or operands.kind_of(array))(array)
    src = source.span
    try:
        planned = _planned.get(_key(plan, src, arguments))
    except (TypeError, ValueError):
        # An argument is a list or an array.
        planned = None
    step, runner = planned or _plan(plan, src, arguments)

    if output is not None or runner is None or source.stream is None:
        return apply.run(step, source, output)
    # What `apply.run` comes to in the commonest case on a GPU, where each microsecond counts.
    result = source.empty()
    try:
        runner(source.stream, src, result.span)
    finally:
        source.keep()
    return result.deliver(source)


def _key(plan: Plan, src: Span, arguments: tuple[Any, ...]) -> tuple[object, ...]:
    """Equal arguments can mean different things: 3 and 3.0, or 0.0 and -0.0. Their serialised bytes differ."""
    return plan, src.shape, src.dtype, arguments, marshal.dumps(arguments, _MARSHAL_VERSION)


def _plan(plan: Plan, src: Span, arguments: tuple[object, ...]) -> _Planned:
    shape, dtype = src.shape, src.dtype
    step = plan(Input(shape, src.is_complex), *arguments)
    keeps_form = step.shape_from(shape) is None and step.result_type(dtype, None) is None
    planned = _Planned(step, step.runner(dtype) if src.size and keeps_form else None)
    if _is_constant(arguments):
        if len(_planned) >= _MOST_PLANNED:
            _planned.clear()
        _planned[_key(plan, src, arguments)] = planned
    return planned


def _is_constant(value: object) -> bool:
    """Having a hash is not enough, since tensors have one."""
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return value is None or type(value) in (bool, int, float, np.float64, str)
