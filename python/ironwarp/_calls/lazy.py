"""Runs a program on the chunks of Dask arrays: one task for each chunk, with the halo of all its operations together.

Only a call that is given a Dask array imports this.
"""

import itertools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import dask.array
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap, trim_internal
from dask.array.utils import meta_from_array

from .._native import Program
from .._runtime import host, operands
from . import labels, programs, workers
from .run import NUMBER_TYPES, Borrowed

_MOST_AXES = 8


class _Split(NamedTuple):
    """An axis along which the arrays have several chunks. Along every other axis they have one."""

    inputs: list[int | None]
    """Which axis it is of each array or number."""
    results: list[int]
    chunks: tuple[int, ...]
    """As the first Dask array that has the axis came."""
    halo: int
    boundary: str
    """Dask's name for it. A chunk at an end gets no halo there, so that each operation applies its own border, unless that
    wraps."""

    @property
    def merged(self) -> tuple[int, ...]:
        return tuple(ensure_minimum_chunksize(self.halo, self.chunks))

    @property
    def extended(self) -> tuple[int, ...]:
        """The lengths of the merged chunks with their halos."""
        last, has_ends = len(self.merged) - 1, self.boundary == "none"
        return tuple(
            length + self.halo * (2 - has_ends * ((index == 0) + (index == last)))
            for index, length in enumerate(self.merged)
        )


def run(program: Program, values: Sequence[Any]) -> list[Any]:
    splits = _splits(program, values)
    arguments: list[Any] = []
    for place, value in enumerate(values):
        arguments += [value, None] if type(value) in NUMBER_TYPES else _extended(value, place, splits)
    is_placed = program.plan.has_per_image_arguments
    for number, split in enumerate(splits if is_placed else ()):
        starts = np.maximum(np.array([0, *itertools.accumulate(split.merged[:-1])]) - split.halo, 0)
        arguments += [dask.array.from_array(starts, chunks=1), (number,)]

    # Each chunk of this array is the tuple of one task's results.
    tuples = dask.array.blockwise(
        _run_on_chunks,
        tuple(range(len(splits))),
        *arguments,
        program=program,
        axes=[split.inputs for split in splits],
        count=len(values),
        device=host.explicit_choice(),
        align_arrays=False,
        adjust_chunks={number: split.extended for number, split in enumerate(splits)},
        meta=np.empty((0,) * len(splits), object),
        token="ironwarp",
    )
    like = next(value for value in values if operands.is_dask(value))._meta
    like = np.ma.getdata(like) if np.ma.isMaskedArray(like) else like
    inputs, ties = (
        [values[place] for place in labels.owners_of_inputs(values)],
        program.plan.corresponding_axes(),
    )
    results = []
    for place, (form, output) in enumerate(
        zip(program.results, programs.places_of_results(program), strict=True)
    ):
        # An axis gets the chunks of the first Dask array that has it.
        chunks = {
            axis: inputs[one].chunks[own]
            for axis, pairs in enumerate(ties[output])
            for one, own in reversed(pairs)
            if operands.is_dask(inputs[one])
        }
        results.append(_result(tuples, place, form.dtype, form.shape, splits, like).rechunk(chunks))
    return results


def _splits(program: Program, values: Sequence[Any]) -> list[_Split]:
    owners, places, plan = labels.owners_of_inputs(values), programs.places_of_results(program), program.plan
    splits = []
    for inputs, outputs, halo, wraps in plan.split_axes():
        axes = [inputs[owners.index(place)] for place in range(len(values))]
        all_chunks = [
            one.chunks[axis]
            for one, axis in zip(values, axes, strict=True)
            if axis is not None and operands.is_dask(one)
        ]
        chunks = next((chunks for chunks in all_chunks if len(chunks) > 1), None)
        if chunks and 2 * halo <= sum(chunks) and not (wraps and plan.has_per_image_arguments):
            splits.append(
                _Split(
                    axes, [outputs[place] for place in places], chunks, halo, "periodic" if wraps else "none"
                )
            )
    return splits


def _whole_label(place: int, axis: int) -> int:
    """For `blockwise`, a split axis has its number as its label, and every other axis has a label of its own."""
    return -1 - (place * _MOST_AXES + axis)


def _by_axis(axes: Sequence[int | None], splits: list[_Split]) -> dict[int, tuple[int, _Split]]:
    """Each split that an array has, with its number, by the array's axis."""
    return {
        axis: numbered for axis, numbered in zip(axes, enumerate(splits), strict=True) if axis is not None
    }


def _halos(own: dict[int, tuple[int, _Split]], ndim: int) -> tuple[dict[int, int], dict[int, str]]:
    depths = {axis: own[axis][1].halo if axis in own else 0 for axis in range(ndim)}
    return depths, {axis: own[axis][1].boundary if axis in own else "none" for axis in range(ndim)}


def _extended(value: Any, place: int, splits: list[_Split]) -> list[Any]:
    """The array in chunks with their halos, and the labels of its axes for `blockwise`."""
    if not operands.is_dask(value) and operands.kind_of(value) not in (operands.NumPy, operands.CuPy):
        raise TypeError(
            f"a Dask array mixes with NumPy's and CuPy's arrays, and not with a {type(value).__name__}"
        )
    array, own = dask.array.asarray(value), _by_axis([split.inputs[place] for split in splits], splits)
    array = array.rechunk({axis: own[axis][1].merged if axis in own else -1 for axis in range(array.ndim)})
    depths, boundaries = _halos(own, array.ndim)
    array = overlap(array, depths, boundaries) if any(depths.values()) else array
    return [
        array,
        tuple(own[axis][0] if axis in own else _whole_label(place, axis) for axis in range(array.ndim)),
    ]


def _result(
    tuples: Any, place: int, dtype: str, shape: tuple[int, ...], splits: list[_Split], like: Any
) -> Any:
    own = _by_axis([split.results[place] for split in splits], splits)
    names = tuple(own[axis][0] if axis in own else _whole_label(0, axis) for axis in range(len(shape)))
    result = dask.array.blockwise(
        operator.getitem,
        names,
        *(tuples, tuple(range(len(splits))), place, None),
        new_axes={names[axis]: length for axis, length in enumerate(shape) if axis not in own},
        align_arrays=False,
        meta=meta_from_array(like, len(shape), dtype),
        token="ironwarp-result",
    )
    depths, boundaries = _halos(own, len(shape))
    return trim_internal(result, depths, boundaries) if any(depths.values()) else result


def _run_on_chunks(
    *given: Any, program: Program, axes: list[list[int | None]], count: int, device: str | None
) -> tuple[Any, ...]:
    """`given` has the `count` chunks and numbers, and then perhaps the start of the chunks along each split axis."""
    chunks, starts = [_only(one) for one in given[:count]], [int(one[0]) for one in given[count:]]
    parts = [
        [] if type(chunk) in NUMBER_TYPES else [(0, length) for length in np.shape(chunk)] for chunk in chunks
    ]
    for start, own in zip(starts, axes, strict=False):
        for part, axis in zip(parts, own, strict=True):
            if axis is not None:
                part[axis] = start, start + part[axis][1]
    name = device or host.choice()
    if name != "cpu":
        workers.take_a_gpu()
    plan = program.plan.for_part([parts[place] for place in labels.owners_of_inputs(chunks)])
    shapes = (tuple(plan.output_shapes[place]) for place in programs.places_of_results(program))
    results = tuple(form._replace(shape=shape) for form, shape in zip(program.results, shapes, strict=True))
    with host.use_device(name):
        return tuple(Borrowed(chunks).produce(Program(plan, results)))


def _only(chunk: Any) -> Any:
    """`blockwise` wraps a chunk in a list for each axis that the result lacks."""
    while type(chunk) is list:
        [chunk] = chunk
    return chunk
