"""Filters, resizing, JPEG and array maths on NVIDIA GPUs, or on the CPU where there is none.

Each function takes an array of NumPy, torch, CuPy or JAX, or an :class:`Array`, and gives one of the same kind
on the same device. Dask's and xarray's arrays work too. :mod:`ironwarp.ndimage` has SciPy's filters.
"""

from . import ndimage
from ._arrays.array import Array, asarray
from ._arrays.compaction import argwhere, count_nonzero, flatnonzero, nonzero
from ._arrays.functions import (
    abs,
    arccos,
    arcsin,
    arctan,
    arctan2,
    ceil,
    clip,
    cos,
    exp,
    floor,
    hypot,
    isfinite,
    isinf,
    isnan,
    log,
    log2,
    log10,
    maximum,
    minimum,
    round,
    sign,
    sin,
    sqrt,
    tan,
    tanh,
    where,
)
from ._arrays.fusion import fuse
from ._arrays.histograms import bincount, histogram, histogram_bin_edges
from ._arrays.making import (
    arange,
    empty,
    empty_like,
    full,
    full_like,
    indices,
    linspace,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from ._arrays.numpy_functions import register as _register
from ._arrays.quantiles import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from ._arrays.selection import compress, extract, put, put_along_axis, take, take_along_axis
from ._arrays.shapes import concatenate, flip, pad, ravel, roll, squeeze, stack
from ._arrays.sorting import argsort, searchsorted, sort, unique
from ._arrays.statistics import nanmax, nanmean, nanmin, nanstd, nansum, nanvar
from ._files import decode, encode, read, write
from ._images import bilateral, blur, resize
from ._jpeg import decode_jpeg, encode_jpeg
from ._kernels.loading import load
from ._native import VERSION as __version__
from ._runtime.devices import DeviceInfo, devices, set_threads
from ._runtime.host import use_device
from ._runtime.keeper import synchronize, trim

__all__ = [
    "Array",
    "DeviceInfo",
    "__version__",
    "abs",
    "arange",
    "arccos",
    "arcsin",
    "arctan",
    "arctan2",
    "argsort",
    "argwhere",
    "asarray",
    "bilateral",
    "bincount",
    "blur",
    "ceil",
    "clip",
    "compress",
    "concatenate",
    "cos",
    "count_nonzero",
    "decode",
    "decode_jpeg",
    "devices",
    "empty",
    "empty_like",
    "encode",
    "encode_jpeg",
    "exp",
    "extract",
    "flatnonzero",
    "flip",
    "floor",
    "full",
    "full_like",
    "fuse",
    "histogram",
    "histogram_bin_edges",
    "hypot",
    "indices",
    "isfinite",
    "isinf",
    "isnan",
    "linspace",
    "load",
    "log",
    "log2",
    "log10",
    "maximum",
    "median",
    "minimum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanpercentile",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "ndimage",
    "nonzero",
    "ones",
    "ones_like",
    "pad",
    "percentile",
    "put",
    "put_along_axis",
    "quantile",
    "ravel",
    "read",
    "resize",
    "roll",
    "round",
    "searchsorted",
    "set_threads",
    "sign",
    "sin",
    "sort",
    "sqrt",
    "squeeze",
    "stack",
    "synchronize",
    "take",
    "take_along_axis",
    "tan",
    "tanh",
    "trim",
    "unique",
    "use_device",
    "where",
    "write",
    "zeros",
    "zeros_like",
]

_register(globals())
