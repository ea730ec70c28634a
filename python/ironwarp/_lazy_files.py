"""Files to and from Dask arrays. Only a call that needs Dask imports this."""

import itertools
import math
import numbers
import os
import sys
from collections.abc import Iterator
from typing import Any

import dask.array
import dask.base
import numpy as np
from numpy.typing import NDArray

from ._arrays.array import Array
from ._native import FileReader
from ._runtime import devices

# A chunk that `chunks="auto"` makes. Several fit in a piece, so that Dask's threads have work.
_CHUNK_BYTES = 16 << 20
# What is computed at a time for writing.
_PIECE_BYTES = 64 << 20
# Cutting through chunks computes them again for each piece, so only a layer of chunks that is larger than this is cut.
_MOST_PIECE_BYTES = 1 << 30


class LazyFile:
    """An open file, which Dask slices as an array. Another process opens it anew."""

    def __init__(self, path: str, arguments: dict[str, object]) -> None:
        self._reader: FileReader | None = FileReader.open(devices.cpu(), path, arguments)
        self._path, self._arguments = os.path.abspath(path), arguments
        self._version = self._current_version()
        self.shape, self.dtype = tuple(self._reader.shape), np.dtype(self._reader.dtype)
        self.ndim = len(self.shape)
        self.outer_ndim = self.ndim - len(self._reader.frame_shape)

    @property
    def reader(self) -> FileReader:
        if self._reader is None:
            if self._current_version() != self._version:
                raise ValueError(f"{self._path} has changed since its Dask array was made")
            self._reader = FileReader.open(devices.cpu(), self._path, self._arguments)
        return self._reader

    def _current_version(self) -> tuple[int, int]:
        status = os.stat(self._path)
        return status.st_size, status.st_mtime_ns

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_reader": None}

    def __dask_tokenize__(self) -> object:
        return self._path, self._version, repr(self._arguments)

    def __getitem__(self, key: Any) -> NDArray[Any]:
        """Takes integers and slices, and reads only the frames that those select."""
        key = key if isinstance(key, tuple) else (key,)
        key += (slice(None),) * (self.ndim - len(key))
        # The number of each selected frame, in the shape of the result's outer axes.
        frames = np.zeros((), np.intp)
        for length, index in zip(self.shape[: self.outer_ndim], key, strict=False):
            frames = np.add.outer(frames * length, np.asarray(range(length)[index], np.intp))
        wanted = frames.ravel()
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) != 1) + 1)
        parts = [self._read(int(run[0]), int(run[-1]) + 1) if len(run) else self._read(0, 0) for run in runs]
        stack = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return stack.reshape(frames.shape + stack.shape[1:])[(..., *key[self.outer_ndim :])]

    def _read(self, start: int, stop: int) -> NDArray[Any]:
        return np.asarray(Array(self.reader.read(devices.cpu(), (start, stop))))


def chunked(file: LazyFile, chunks: Any) -> Any:
    """Each task decodes whole frames. Chunks that cut through frames are made from those."""
    outer, frame = file.shape[: file.outer_ndim], file.shape[file.outer_ndim :]
    if isinstance(chunks, str) and chunks == "auto":
        chunks = max(1, _CHUNK_BYTES // max(1, math.prod(frame) * file.dtype.itemsize))
    if isinstance(chunks, numbers.Integral):
        chunks = (*_lengths_for(int(chunks), outer), *frame)
    chunks = dask.array.core.normalize_chunks(chunks, file.shape, dtype=file.dtype)
    whole_frames = dask.array.from_array(
        file,
        (*chunks[: file.outer_ndim], *frame),
        name=f"ironwarp-read-{dask.base.tokenize(file, chunks)}",
        asarray=False,
        fancy=False,
        meta=np.empty((0,) * file.ndim, file.dtype),
    )
    return whole_frames.rechunk(chunks)


def _lengths_for(frames: int, outer: tuple[int, ...]) -> list[int]:
    """A chunk's length along each of the `outer` axes, so that it has at most so many consecutive `frames`."""
    if frames == -1:
        return list(outer)
    if frames < 1:
        raise ValueError(f"a chunk has 1 frame or more, not {frames}")
    return [
        min(length, max(1, frames // max(1, math.prod(outer[axis + 1 :]))))
        for axis, length in enumerate(outer)
    ]


def pieces(array: Any, frame_ndim: int) -> Iterator[Any]:
    """Cuts a Dask array into runs of whole frames, in order and between its chunks where it can."""
    if array.ndim == frame_ndim or array.nbytes <= _PIECE_BYTES:
        yield array
        return
    index_bytes, start = array.nbytes // len(array), 0
    for stop, following in itertools.pairwise((*itertools.accumulate(array.chunks[0]), sys.maxsize)):
        if stop == start or (following - start) * index_bytes <= _PIECE_BYTES:
            continue
        step = max(1, _MOST_PIECE_BYTES // index_bytes)
        for first in range(start, stop, step):
            last = min(first + step, stop)
            yield from pieces(array[first], frame_ndim) if last - first == 1 else [array[first:last]]
        start = stop
