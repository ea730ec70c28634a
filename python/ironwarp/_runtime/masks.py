"""NumPy's masked arrays, whose masks `numpy.asarray` would drop without a word."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def unmasked(values: Any) -> NDArray[Any]:
    """`numpy.asarray(values)`, unless some element is masked."""
    if type(values) is np.ndarray:
        return values
    _refuse_masks(values)
    # An object's `__array__` may give a masked array, as that of a netCDF variable does.
    array = np.asanyarray(values)
    _refuse_masks(array)
    return np.asarray(array)


def _refuse_masks(values: Any) -> None:
    # Where there is a masked array, NumPy has imported that module.
    if (ma := sys.modules.get("numpy.ma")) is None:
        return
    if isinstance(values, list | tuple):
        if any(issubclass(kind, (list, tuple, ma.MaskedArray)) for kind in set(map(type, values))):
            for item in values:
                _refuse_masks(item)
    elif isinstance(values, ma.MaskedArray) and values.dtype.names is None and ma.is_masked(values):
        raise ValueError(
            f"this masked array hides {ma.count_masked(values)} of its {values.size} elements, and ironwarp has no "
            "masks. Pass array.filled(V), with missing=V where a function takes that, or reduce array.compressed()"
        )
