"""Arguments that many of NumPy's functions share."""

from typing import Any

import numpy as np

from .._calls import labels
from .._calls.deferred import Deferred
from .._runtime import masks, operands


def as_array(values: Any) -> Any:
    """An array of any library as it is, and a list or a number as NumPy's array."""
    if type(values) in operands.KINDS or isinstance(values, Deferred) or operands.is_dask(values):
        return values
    if operands.kind_of(values) is not operands.NumPy or labels.is_labelled(values):
        return values
    return masks.unmasked(values)


def as_indices(values: Any) -> Any:
    """The same, but an empty list is of integers."""
    array = as_array(values)
    return array if hasattr(values, "dtype") or array.size else array.astype(np.intp)


def refuse_out(out: object) -> None:
    """The argument exists because NumPy's functions pass it on."""
    if out is not None:
        raise NotImplementedError("`out` is not offered; assign the result")
