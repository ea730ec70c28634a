"""Blurs and resizes of images with missing samples, between any two types."""

import dataclasses
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _native
from .._native import Device, Program, Span
from .._runtime import dtypes, spans
from .base import PASS_COST, Step, Wrapper, window_type
from .images import ImageStep

# The types that the library lacks, each with its range and a type that holds that range.
_STAND_INS = {"bool": (0, 1, "uint8"), "int8": (-128, 127, "int16")}


@dataclass(frozen=True)
class WithMissing(Wrapper):
    """Samples that equal `value` are missing. The inner step takes floats, and NaN for those."""

    value: float

    def result_type(self, source: str, asked: str | None) -> str | None:
        dtype = asked or source
        if not dtypes.holds(dtype, self.value):
            raise ValueError(
                f"a result of {dtype} cannot hold missing={self.value:.10g}; choose another type with `output`"
            )
        if dtype == "uint64":
            raise NotImplementedError("a result of uint64 has no missing samples; choose int64 with `output`")
        return asked

    def cost(self, shape: tuple[int, ...]) -> float:
        # The mask is filtered too, and the samples are converted to floats and back.
        return 2 * self.step.cost(shape) + 4 * PASS_COST * math.prod(shape)

    @functools.cached_property
    def _unconverted(self) -> Step | None:
        return (
            dataclasses.replace(self.step, missing=self.value) if isinstance(self.step, ImageStep) else None
        )

    def run(self, device: Device, src: Span, dst: Span) -> None:
        self.result_type(src.dtype, dst.dtype)
        if self._unconverted and src.dtype == dst.dtype == window_type(src.dtype):
            self._unconverted.run(device, src, dst)
            return
        floats = dtypes.floats_for(src.dtype, dst.dtype)
        decoded, result = (spans.temporary(device, span, floats) for span in (src, dst))
        # Floats stay as they are, since the value is rounded to their own type.
        samples = src if dtypes.is_float(src.dtype) else spans.converted(device, src, window_type(src.dtype))
        _native.decode_missing(device, samples, decoded, self.value)
        self.step.run(device, decoded, result)
        self._encode(device, result, dst)

    def _encode(self, device: Device, result: Span, dst: Span) -> None:
        if dst.dtype not in _STAND_INS:
            _native.encode_missing(device, result, dst, self.value)
            return
        least, greatest, stand_in = _STAND_INS[dst.dtype]
        # No valid result may saturate to the missing value.
        limits = [least + (self.value == least), greatest - (self.value == greatest)]
        clamped, encoded = (spans.temporary(device, dst, dtype) for dtype in (result.dtype, stand_in))
        Program([result], limits, [("maximum", [0, 1]), ("minimum", [3, 2])]).evaluate(device, clamped)
        _native.encode_missing(device, clamped, encoded, self.value)
        spans.copy(device, encoded, dst)


def with_missing(make: Callable[[float | None], Step], missing: Any) -> Step:
    """The step that `make` gives for its own missing value, for the caller's argument `missing`."""
    if missing is None:
        return make(None)
    if np.iterable(missing) or not hasattr(missing, "__float__"):
        raise TypeError(f"missing is one number or NaN, not a {type(missing).__name__}")
    return WithMissing(make(math.nan), float(missing))
