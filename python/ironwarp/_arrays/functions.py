"""Arithmetic on arrays of any library, at once or fused."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime import operands
from .values import Expression, compute, leaf_of


def fuse(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a function of arrays into one kernel, which reads each input once and stores nothing in between.

    Its arguments may be arrays of any one library, and numbers. It may use operators, slices, `transpose`,
    `astype` and ironwarp's arithmetic. A reduction ends a kernel, as each member of a returned tuple does.
    It cannot change its arguments, so `x += 1` of one raises a `TypeError`.
    Nothing is compiled, so the first call is as fast as the rest, with any shapes and types.
    """

    @functools.wraps(function)
    def fused(*arguments: Any, **keywords: Any) -> Any:
        if any(isinstance(argument, Expression) for argument in (*arguments, *keywords.values())):
            finish = _unchanged
        else:
            finish = _evaluated
        deferred = {name: _deferred(argument) for name, argument in keywords.items()}
        return finish(function(*map(_deferred, arguments), **deferred))

    return fused


def _unchanged(result: Any) -> Any:
    """A fused function that another calls becomes a part of that one's kernel."""
    return result


def _deferred(argument: Any) -> Any:
    is_array = isinstance(argument, np.ndarray) or operands.kind_of(argument) is not operands.NumPy
    return Expression(leaf_of(argument), is_argument=True) if is_array else argument


def _evaluated(result: Any) -> Any:
    if type(result) in (tuple, list):
        return type(result)(map(_evaluated, result))
    return result._evaluate() if isinstance(result, Expression) else result


def sqrt(x: Any) -> Any:
    """The square root of each element."""
    return compute("sqrt", x)


def exp(x: Any) -> Any:
    """e to the power of each element."""
    return compute("exp", x)


def log(x: Any) -> Any:
    """The natural logarithm of each element."""
    return compute("log", x)


def abs(x: Any) -> Any:
    """The magnitude of each element."""
    return compute("abs", x)


def round(x: Any) -> Any:
    """The nearest whole number to each element, with ties to even."""
    return compute("round", x)


def floor(x: Any) -> Any:
    """The greatest whole number that is not above each element."""
    return compute("floor", x)


def minimum(a: Any, b: Any) -> Any:
    """The lesser of each pair, or NaN if either is."""
    return compute("minimum", a, b)


def maximum(a: Any, b: Any) -> Any:
    """The greater of each pair, or NaN if either is."""
    return compute("maximum", a, b)


def where(condition: Any, a: Any, b: Any) -> Any:
    """`a` where `condition` is not 0, and `b` elsewhere."""
    return compute("where", condition, a, b)


@fuse
def clip(x: Any, min: Any = None, max: Any = None) -> Any:
    """`x`, brought within the limits that are given."""
    x = x if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)
