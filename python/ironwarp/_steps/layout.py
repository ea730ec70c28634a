"""Brings any axes of an array into the order in which the library takes images and volumes."""

import math
from collections.abc import Sequence

from .._native import Device, Span
from .._runtime import spans
from .base import Runner

# The library's limit.
_MOST_AXES = 8


def run_on_images(
    run: Runner, device: Device, src: Span, dst: Span, axes: Sequence[int], most_channels: float = math.inf
) -> None:
    """Gives `run` both spans with their axes in this order: any that count images, `axes`, and channels."""
    first, end = axes[0], axes[-1] + 1
    count, channels = math.prod(src.shape[:first]), math.prod(src.shape[end:])
    if list(axes) == list(range(first, end)) and channels <= most_channels:
        if len(axes) > 1 and src.ndim in (len(axes), end + 1):
            return run(device, src, dst)
        source, result = (
            device.reshape(span, (count, *span.shape[first:end], channels)) for span in (src, dst)
        )
        if source and result:
            return run(device, source, result)

    order = [*(axis for axis in range(src.ndim) if axis not in axes), *axes]
    source, result = spans.transposed(src, order), spans.transposed(dst, order)
    if src.ndim < _MOST_AXES:
        # The library packs these.
        return run(device, spans.with_axis(source, src.ndim), spans.with_axis(result, src.ndim))
    # No axis is left for the channels. Contiguous copies can merge the axes that count images.
    packed_source, packed_result = (spans.temporary(device, span, span.dtype) for span in (source, result))
    spans.copy(device, source, packed_source)
    run_on_images(run, device, packed_source, packed_result, range(src.ndim - len(axes), src.ndim))
    return spans.copy(device, packed_result, result)
