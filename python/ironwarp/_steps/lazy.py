"""Runs a step on the chunks of a Dask array. Only a call that is given one imports this."""

import itertools
import math
from typing import Any

import dask.array
import numpy as np

from .._runtime import dtypes, host, operands
from . import apply, workers
from .base import Step


def run(step: Step, array: Any, output: Any) -> Any:
    if output is not None and not dtypes.is_dtype(output):
        raise TypeError("the output for a Dask array can only be a type; store the result instead")
    if any(math.isnan(length) for length in array.shape):
        raise ValueError("the Dask array's chunks have unknown sizes; call its compute_chunk_sizes() first")
    own = array.dtype.name
    dtype = step.result_type(own, None if output is None else dtypes.name_of(output)) or own
    whole, depths, boundaries = _halos(step, array)
    merged = array.rechunk(dict.fromkeys(whole, -1))
    extended = dask.array.overlap.overlap(merged, depths, boundaries) if any(depths.values()) else merged

    chunks = list(extended.chunks)
    shape = step.shape_from(array.shape) or array.shape
    for axis in whole:
        chunks[axis] = (shape[axis],)
    result = extended.map_blocks(
        _run_on_chunk,
        step=step,
        result_type=dtype,
        device=host.explicit_choice(),
        starts=(0, *itertools.accumulate(chunks[0] if chunks else ())),
        chunks=tuple(chunks),
        meta=(np.ma.getdata(array._meta) if np.ma.isMaskedArray(array._meta) else array._meta).astype(dtype),
        token=f"ironwarp-{type(step).__name__.lower()}",
    )
    if any(depths.values()):
        result = dask.array.overlap.trim_internal(result, depths, boundaries)
    return result.rechunk(
        {axis: sizes for axis, sizes in enumerate(array.chunks) if sum(sizes) == shape[axis]}
    )


def _halos(step: Step, array: Any) -> tuple[list[int], dict[int, int], dict[int, str]]:
    """The axes that must be one chunk, and for each axis the halo's depth and Dask's name for its boundary.

    A chunk at an end of an axis gets no halo there, so the step applies its own border. Only one that wraps
    needs cells from the far end.
    """
    whole: list[int] = []
    depths = dict.fromkeys(range(array.ndim), 0)
    boundaries = dict.fromkeys(range(array.ndim), "none")
    for axis, (cells, borders) in step.reaches().items():
        if cells == 0:
            continue
        wraps = "wrap" in borders
        if array.numblocks[axis] == 1 or 2 * cells > array.shape[axis] or (wraps and len(borders) > 1):
            whole.append(axis)
        else:
            depths[axis], boundaries[axis] = cells, "periodic" if wraps else "none"
    return whole, depths, boundaries


def _run_on_chunk(
    chunk: Any,
    step: Step,
    result_type: str,
    device: str | None,
    starts: tuple[int, ...],
    block_id: tuple[int, ...] = (),
) -> Any:
    if block_id:
        step = step.for_images(starts[block_id[0]], starts[block_id[0] + 1])
    name = device or host.choice()
    if name != "cpu":
        workers.take_a_gpu()
    with host.use_device(name):
        return apply.run(step, operands.borrow(chunk), np.dtype(result_type))
