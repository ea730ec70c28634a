"""NumPy's `histogram`, `histogram_bin_edges` and `bincount`."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._calls import dispatch, labels, symbols
from .._calls.dispatch import call, call_on
from .._calls.run import NUMBER_TYPES, Borrowed
from .._calls.symbols import Symbol
from .._runtime import dtypes, operands
from .arguments import as_array, as_indices
from .compaction import capacity_for, in_memory
from .functions import where

# Up to here, a `float64` holds every integer.
_EXACT_INTEGERS = 2**53


def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Any, Any]:
    """The number of elements in each bin, or the sum of their `weights`, and the edges of the bins.

    `bins` is a number of equal bins across `range`, or the edges. The last bin includes its upper edge, and NaN is not counted.
    The call waits for the GPU unless it has a number of bins and a `range`.
    """
    a = _array(a)
    edges, is_even = histogram_bin_edges(a, bins, range), _is_count(bins)
    if is_even and range is not None and _is_finer_than_floats(a, range):
        # NumPy compares with an integer range exactly, and only then rounds to find the bin.
        a = where((a >= int(range[0])) & (a <= int(range[1])), call(_as_floats, a, None), math.nan)
    values = (a, edges) if weights is None else (a, edges, _array(weights))
    return call_on(_totals, values, None, is_even, bool(density)), edges


def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Any:
    """The edges that :func:`histogram` uses. The `weights` have no part in them."""
    if isinstance(bins, str):
        raise NotImplementedError(
            f"the estimator {bins!r} is not offered; give a number of bins, or the edges"
        )
    if not _is_count(bins):
        return call_on(_given_edges, (_array(a), _array(bins)), None)
    try:
        count = operator.index(bins)
    except TypeError:
        raise TypeError("`bins` must be an integer or an array") from None
    if count < 1:
        raise ValueError("`bins` must be positive, when an integer")
    if range is None:
        return call(_even_edges, _array(a), None, count, None, ())
    first, last = (one if type(one) in NUMBER_TYPES else _scalar(one) for one in range)
    types = tuple(one.dtype.name for one in (first, last) if type(one) not in NUMBER_TYPES)
    return call(_even_edges, _array(a), None, count, (float(first), float(last)), types)


def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Any:
    """How often each integer from 0 to the greatest occurs, as `int64`, or the sum of its `weights`, as `float64`.

    The result's length depends on the data, so the call waits for the GPU. A negative element raises a `ValueError`.
    """
    if (minlength := operator.index(minlength)) < 0:
        raise ValueError("`minlength` must not be negative")
    x = labels.unlabelled(as_indices(x))
    borrowed = Borrowed([in_memory(x)])
    length = int(
        borrowed.fetch(
            dispatch.program_for(borrowed, (_length, True, None, (min(minlength, _EXACT_INTEGERS),)))
        )
    )
    # A bin for each byte is the fastest case.
    capacity = max(capacity_for(length), 256)
    return call_on(_occurrences, (x,) if weights is None else (x, _array(weights)), None, capacity)[:length]


def _array(value: Any) -> Any:
    """A histogram has none of its input's axes, and so no labels."""
    return labels.unlabelled(as_array(value))


def _is_count(bins: Any) -> bool:
    return type(bins) is int or not isinstance(bins, Sequence) and getattr(bins, "ndim", 0) == 0


def _scalar(value: Any) -> Any:
    """One of NumPy's scalars, from that or from any library's array of one element."""
    return (
        value
        if isinstance(value, np.generic)
        else dtypes.numpy_type(operands.dtype_of(value)).type(value.item())
    )


def _is_finer_than_floats(a: Any, limits: Any) -> bool:
    are_integers = all(isinstance(one, (int, np.integer)) for one in limits)
    return (
        are_integers
        and max(abs(int(one)) for one in limits) >= _EXACT_INTEGERS
        and "int64" in operands.dtype_of(a)
    )


def _as_floats(a: Symbol, _: None) -> Symbol:
    return a.cast("float64")


def _float_type(*types: str) -> str:
    """NumPy's type for arithmetic on these types and a Python float."""
    return np.result_type(*("float32" if one == "bfloat16" else one for one in types), 1.0).name


def _even_edges(
    a: Symbol, _: None, bins: int, limits: tuple[float, float] | None, types: tuple[str, ...]
) -> Symbol:
    """`types` are those of the limits that are not Python's numbers."""
    dtype, range_type = (dtypes.plain(_float_type(*own)) for own in ((a.dtype, *types), types))
    return a.apply(
        "histogram_edges", dtype, bins=bins, range=limits, range_type=symbols.library_name(range_type)
    )


def _given_edges(inputs: Sequence[Symbol], _: None) -> Symbol:
    """The edges, in the library and on the device of the values."""
    if inputs[1].ndim != 1:
        raise ValueError("`bins` must be 1d, when an array")
    return inputs[1]


def _totals(inputs: Sequence[Symbol], _: None, is_even: bool, density: bool) -> Symbol:
    pipeline, weights = inputs[0].pipeline, inputs[2].dtype if len(inputs) > 2 else "int64"
    totals = pipeline.call(
        "histogram", [one.value for one in inputs], {"density": density, "unchecked": is_even}
    )
    if density:
        return Symbol(pipeline, tuple(totals), "float64")
    summed_as = "float64" if dtypes.is_float(weights) else "uint64" if weights == "uint64" else "int64"
    return Symbol(pipeline, tuple(totals), summed_as).cast(weights)


def _length(x: Symbol, _: None, minlength: int) -> Symbol:
    if x.is_complex or dtypes.is_float(x.dtype):
        raise TypeError(f"bincount takes integers, not {x.dtype}")
    if x.ndim != 1:
        raise ValueError(f"bincount takes one axis, not the shape {x.shape}; ravel the array first")
    return Symbol(
        x.pipeline, tuple(x.pipeline.call("bincount_length", [x.value], {"minlength": minlength})), "int64"
    )


def _occurrences(inputs: Sequence[Symbol], _: None, length: int) -> Symbol:
    pipeline = inputs[0].pipeline
    totals = pipeline.call("bincount", [one.value for one in inputs], {"length": length, "unchecked": True})
    return Symbol(pipeline, tuple(totals), "int64" if len(inputs) == 1 else "float64")
