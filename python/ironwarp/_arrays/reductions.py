"""Reductions of trees, with NumPy's types and exceptions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._native import Device, Program, Span
from .._runtime import dtypes, keeper, spans
from . import nodes
from .evaluation import Evaluation, evaluate
from .nodes import Leaf, Node

Axis = int | Sequence[int] | None

# The library's nearest types to those that it lacks.
_STAND_INS = {"bool": "uint8", "int8": "int16", "uint64": "float64"}


def _result_type(statistic: str, dtype: str) -> str:
    if statistic.startswith("arg"):
        return "int64"
    if statistic in ("min", "max") or dtypes.is_float(dtype):
        return dtype
    return "int64" if statistic == "sum" and dtype != "uint64" else "float64"


def _sums_in_float64(dtype: str, result_type: str) -> bool:
    """Whether elements must be converted first: floats to give a wide result its precision, `int64` not to overflow."""
    if dtypes.is_float(dtype):
        return dtypes.floats_for(dtype, result_type) == "float64"
    return dtype == "int64" and dtypes.is_float(result_type)


def reduce(root: Node, statistic: str, axis: Axis, dtype: Any, keepdims: bool, ddof: float = 0) -> object:
    shape = root.shape
    axes = range(len(shape)) if axis is None else np.lib.array_utils.normalize_axis_tuple(axis, len(shape))
    if not axes:
        return _of_each_element(root, statistic, dtype, ddof)
    kept = tuple(1 if place in axes else length for place, length in enumerate(shape))
    count = math.prod(shape[place] for place in axes)
    if count == 0 and statistic != "sum":
        raise ValueError(f"an array with no elements has no {statistic}")
    if count - ddof <= 0 < ddof:
        raise ValueError(f"ddof={ddof} leaves no degrees of freedom to {count} elements")
    result_type = _result_type(statistic, root.dtype) if dtype is None else dtypes.name_of(dtype)
    if isinstance(root, Leaf) and root.dtype == "bool" and statistic in ("min", "max"):
        # The extreme byte has the right truth, and the library reduces plain bytes faster than a program's values.
        root = Leaf(root.operand, root.span.view(shape, root.span.strides, dtype="uint8"))
    if dtype is not None and _sums_in_float64(root.dtype, result_type):
        root = nodes.cast(root, "float64")
    evaluation = Evaluation(root)

    def fill(device: Device, dst: Span) -> None:
        dst = spans.reshaped(device, dst, kept) or dst
        work = "float64" if ddof else _STAND_INS.get(dst.dtype, dst.dtype)
        own = dst if work == dst.dtype and not ddof else spans.temporary(device, dst, work)
        evaluation.program(device).reduce(device, statistic, sorted(axes), own)
        if ddof:
            factor = (count / (count - ddof)) ** (0.5 if statistic == "std" else 1)
            Program([own], [factor], [("multiply", [0, 1])]).evaluate(device, dst)
        elif own is not dst:
            spans.copy(device, own, dst)

    dropped = tuple(length for place, length in enumerate(shape) if place not in axes)
    return evaluation.produce(result_type, kept if keepdims else dropped, fill)


def _of_each_element(root: Node, statistic: str, dtype: Any, ddof: float) -> object:
    """A reduction along no axis. It needs no further axis, for which an array of eight has no room."""
    if ddof >= 1:
        raise ValueError(f"ddof={ddof} leaves no degrees of freedom to 1 element")
    result_type = _result_type(statistic, root.dtype) if dtype is None else dtypes.name_of(dtype)
    if statistic in ("var", "std"):
        root = nodes.branch("subtract", root, root)
    elif statistic.startswith("arg"):
        root = nodes.branch("where", root, 0, 0)
    return evaluate(nodes.cast(root, result_type))


def truth(root: Node, statistic: str, axis: Axis, keepdims: bool) -> object:
    """`any` is the "max" of the truths, and `all` their "min". Unlike those, they have answers for no elements."""
    if math.prod(root.shape):
        return reduce(nodes.cast(root, "bool"), statistic, axis, None, keepdims)
    answers = getattr(np.empty(root.shape), "any" if statistic == "max" else "all")(axis, keepdims=keepdims)
    source = _native.borrow_current(np.asarray(answers))[0]
    return Evaluation(root).produce("bool", source.shape, lambda device, dst: spans.copy(device, source, dst))


def cumsum(root: Node, axis: int | None, dtype: Any) -> object:
    shape = (math.prod(root.shape),) if axis is None else root.shape
    along = np.lib.array_utils.normalize_axis_index(axis or 0, len(shape))
    evaluation = Evaluation(root)
    result_type = _result_type("sum", root.dtype) if dtype is None else dtypes.name_of(dtype)
    work = "float64" if _sums_in_float64(root.dtype, result_type) else _STAND_INS.get(root.dtype, root.dtype)
    sums = dtypes.floats_for(work) if dtypes.is_float(work) else "int64"

    def fill(device: Device, dst: Span) -> None:
        values = spans.reshaped(device, evaluation.values(device, work), shape)
        values = values or spans.reshaped(device, evaluation.values(device, work, must_copy=True), shape)
        assert values is not None
        own = dst if dst.dtype == sums else spans.temporary(device, dst, sums)
        _native.cumsum(device, values, along, own)
        if own is not dst:
            spans.copy(device, own, dst)

    return evaluation.produce(result_type, shape, fill)


def quantile(root: Node, q: float) -> float:
    evaluation = Evaluation(root)
    work = _STAND_INS.get(root.dtype, root.dtype)
    value = evaluation.run(lambda device: _native.quantile(device, evaluation.values(device, work), q))
    keeper.release_after_wait(evaluation.lead.stream)
    return value
