"""xarray's `DataArray`: a result keeps the names and the coordinates that are still true of it."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._native import Program
from .._runtime import operands
from .programs import places_of_results
from .run import NUMBER_TYPES


def is_labelled(array: object) -> bool:
    return operands.is_instance(array, "xarray", "DataArray")


def unlabelled(array: Any) -> Any:
    return array.data if is_labelled(array) else array


def owners_of_inputs(values: Sequence[Any]) -> list[int]:
    """For each input of a plan, the place of its array or number among the `values`. A complex array is two inputs."""
    is_complex = [
        type(one) not in NUMBER_TYPES and operands.dtype_of(one).startswith("complex") for one in values
    ]
    return [place for place, doubles in enumerate(is_complex) for _ in range(1 + doubles)]


def labelled(program: Program, values: Sequence[Any], results: Sequence[Any]) -> list[Any]:
    """The `results` of the program on `values`, with the labels of those that are `DataArray`s."""
    inputs = [values[place] for place in owners_of_inputs(values)]
    first = next(one for one in inputs if is_labelled(one))
    ties = program.plan.corresponding_axes()
    wrapped = []
    for result, place in zip(results, places_of_results(program), strict=True):
        sources = [
            [(inputs[one], axis) for one, axis in pairs if is_labelled(inputs[one])] for pairs in ties[place]
        ]
        # Another library's array cannot be put in a `DataArray` without leaving its device.
        can_hold = isinstance(result, np.ndarray | type(first.data)) or operands.is_dask(result)
        wrapped.append(_with_labels(result, sources, first) if can_hold else result)
    return wrapped


def _with_labels(result: Any, sources: list[list[tuple[Any, int]]], first: Any) -> Any:
    """`sources` has, for each axis of the result, the labelled arrays' axes whose indices stand for the same places."""
    kept = [_agreed_name(pairs) for pairs in sources]
    kept = [None if kept.count(name) > 1 else name for name in kept]
    names = list(kept)
    for axis in (axis for axis, name in enumerate(kept) if name is None):
        # An axis that was resized or sliced keeps its name, but not its coordinates.
        own = first.dims[axis] if result.ndim == first.ndim else None
        names[axis] = f"dim_{axis}" if own is None or own in names else own
    arrays = [first, *(array for pairs in sources for array, _ in pairs)]
    coordinates = {
        name: coordinate.variable
        for array in reversed(arrays)
        for name, coordinate in array.coords.items()
        if all(
            dimension in kept and size == result.shape[names.index(dimension)]
            for dimension, size in coordinate.sizes.items()
        )
    }
    return sys.modules["xarray"].DataArray(result, coordinates, names, first.name, first.attrs)


def _agreed_name(pairs: list[tuple[Any, int]]) -> Any:
    """Arrays are paired by position, as in NumPy. That must be what xarray, which pairs by labels, would do."""
    names = {array.dims[axis] for array, axis in pairs}
    if len(names) > 1:
        raise ValueError(
            f"the dimensions {sorted(map(str, names))} would be paired by position; transpose or broadcast the arrays first"
        )
    name = next(iter(names), None)
    indexes = [array.indexes[name] for array, _ in pairs if name in array.indexes]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        raise ValueError(f"the arrays have different coordinates along {name!r}; use xarray.align first")
    return name
