"""Resizes and blurs of images."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrays.array import to_numpy
from ._arrays.evaluation import lead_of
from ._native import Device, Span
from ._runtime import dtypes, host, operands, spans
from ._steps.base import Step, with_constant
from ._steps.dispatch import Input, call
from ._steps.images import Bilateral, Blur, Box, Resize, one_type
from ._steps.missing import with_missing

# Up to this length, a last axis is taken to be channels.
_MOST_CHANNELS = 4


def resize(
    images: Any,
    size: Sequence[int],
    method: str = "lanczos",
    *,
    axes: Sequence[int] | None = None,
    box: Any = None,
    missing: float | None = None,
    output: Any = None,
) -> Any:
    """Resizes to `size`, which is `(height, width)`, as Pillow's `Image.resize` does. Channels are independent.

    `method` is "nearest", "box", "bilinear", "bicubic" or "lanczos". All but the first antialias.
    `axes` are those of rows and columns. By default two axes are a grey image, and with more the last three
    are rows, columns and up to four channels. A longer last axis needs `axes`.
    `box` is the part to show, as `(left, top, right, bottom)`. `output` is the result's type, or an array to fill.

    `missing` is a no-data value, or NaN. Such samples, and any NaN, then have no weight, and holes stay holes.
    The call waits for the GPU to look for them.

    A list of images of any sizes gives one batch. `axes` are then those of each image, and `box` may be a list with
    one for each. Images of rows, columns and channels, in that order and without `missing`, take one launch.
    """
    if isinstance(images, list | tuple) and images and all(hasattr(image, "shape") for image in images):
        return _resize_batch(
            images, _size(size), str(method), axes, _boxes(box, len(images)), missing, output
        )
    return call(_plan_resize, images, output, _size(size), str(method), axes, _box(box), missing)


def blur(
    images: Any,
    sigma: Any,
    *,
    axes: Sequence[int] | None = None,
    border: str = "replicate",
    cval: float = 0.0,
    missing: float | None = None,
    output: Any = None,
) -> Any:
    """A Gaussian blur of rows and columns, which reaches `ceil(3 * sigma)` pixels.

    `sigma` is a number, or has one for each index of the first axis. Such a batch still takes one launch.
    `border` is "replicate", "symmetric", "reflect101", "wrap", or "constant" with the value `cval`.
    `axes`, `missing` and `output` are as for :func:`resize`.
    """
    return call(_plan_blur, images, output, sigma, axes, border, cval, missing)


def bilateral(
    images: Any,
    radius: int,
    sigma_space: float,
    sigma_color: float,
    *,
    axes: Sequence[int] | None = None,
    channel_axis: int | None = None,
    border: str = "reflect101",
    cval: float = 0.0,
    missing: float | None = None,
    output: Any = None,
) -> Any:
    """A blur that keeps edges, as OpenCV's `bilateralFilter` with `d = 2 * radius + 1`.

    `sigma_space` is in pixels, and `sigma_color` in the samples' own units. The difference of two colours
    is summed over `channel_axis`, which has up to four channels. By default that is the last axis, if it is that
    short and not one of `axes`. All other axes count separate images. The rest is as for :func:`blur`.
    """
    sigmas = sigma_space, sigma_color
    return call(_plan_bilateral, images, output, radius, sigmas, axes, channel_axis, border, cval, missing)


def _rows_and_columns(input: Input, axes: Sequence[int] | None) -> tuple[int, int]:
    if input.is_complex:
        raise TypeError("an image cannot be complex; ironwarp.ndimage filters such arrays")
    if input.ndim < 2:
        raise ValueError(f"an image has two axes or more, not the shape {input.shape}")
    if axes is None:
        if input.ndim == 2:
            return 0, 1
        if input.shape[-1] > _MOST_CHANNELS:
            raise ValueError(
                f"the last axis of the shape {input.shape} could be columns or channels. Name the rows and columns: "
                "axes=(-2, -1) for channels first or a stack of grey images, or axes=(-3, -2) for channels last"
            )
        return input.ndim - 3, input.ndim - 2
    chosen = np.lib.array_utils.normalize_axis_tuple(axes, input.ndim, "axes")
    if len(chosen) != 2:
        raise NotImplementedError(f"axes must be two, those of rows and of columns, not {axes}")
    return chosen[0], chosen[1]


def _size(size: Sequence[int]) -> tuple[int, int]:
    lengths = [operator.index(length) for length in size] if np.iterable(size) else []
    if len(lengths) != 2 or min(lengths) < 1:
        raise ValueError(f"a size is a height and a width of 1 or more, not {size}")
    return lengths[0], lengths[1]


def _box(box: Any) -> Box | None:
    if box is None:
        return None
    sides = box if isinstance(box, list | tuple) else to_numpy(box)
    if np.shape(sides) != (4,):
        raise ValueError(f"a box is (left, top, right, bottom), not {box}")
    return float(sides[0]), float(sides[1]), float(sides[2]), float(sides[3])


def _boxes(boxes: Any, count: int) -> list[Box | None]:
    if boxes is None:
        return [None] * count
    each = boxes if isinstance(boxes, list | tuple) else to_numpy(boxes).tolist()
    if all(np.isscalar(box) for box in each):
        return [_box(each)] * count
    if len(each) != count:
        raise ValueError(f"there are {len(each)} boxes for {count} images")
    return [_box(box) for box in each]


def _plan_resize(
    input: Input, size: tuple[int, int], method: str, axes: Any, box: Box | None, missing: Any
) -> Step:
    chosen = _rows_and_columns(input, axes)
    if any(input.shape[axis] == 0 for axis in chosen):
        raise ValueError(f"an image of the shape {input.shape} has no pixels to resize")
    return with_missing(lambda own: Resize(chosen, size, method, box, missing=own), missing)


def _plan_blur(input: Input, sigma: Any, axes: Any, border: str, cval: float, missing: Any) -> Step:
    chosen, sigmas = _rows_and_columns(input, axes), to_numpy(sigma).astype(np.float64)
    if sigmas.ndim and (0 in chosen or sigmas.shape != input.shape[:1]):
        raise ValueError(
            f"sigmas of the shape {sigmas.shape} are not one for each image of {input.shape}, whose rows and "
            f"columns are axes {chosen}; ironwarp.ndimage.gaussian_filter takes one for each axis"
        )
    each = tuple(sigmas.ravel().tolist())
    if wrong := [one for one in each if not 0 <= one < math.inf]:
        raise ValueError(f"sigma must be a finite number of 0 or more, not {wrong[0]}")

    def make(own: float | None) -> Step:
        return with_constant(lambda constant: Blur(chosen, each, border, constant, missing=own), float(cval))

    return with_missing(make, missing)


def _plan_bilateral(
    input: Input,
    radius: int,
    sigmas: tuple[float, float],
    axes: Any,
    channel_axis: int | None,
    border: str,
    cval: float,
    missing: Any,
) -> Step:
    if operator.index(radius) < 1:
        raise ValueError(f"a radius is at least 1, not {radius}")
    chosen, last = _rows_and_columns(input, axes), input.ndim - 1
    if channel_axis is not None:
        channel_axis = np.lib.array_utils.normalize_axis_index(channel_axis, input.ndim, "channel_axis")
        if channel_axis in chosen:
            raise ValueError(
                f"channel_axis {channel_axis} is one of the rows and columns, which are axes {chosen}"
            )
    elif last not in chosen and input.shape[last] <= _MOST_CHANNELS:
        channel_axis = last
    space, color = map(float, sigmas)

    def make(own: float | None) -> Step:
        return Bilateral(chosen, channel_axis, int(radius), space, color, border, float(cval), missing=own)

    return with_missing(make, missing)


def _resize_batch(
    images: Sequence[Any],
    size: tuple[int, int],
    method: str,
    axes: Any,
    boxes: list[Box | None],
    missing: Any,
    output: Any,
) -> Any:
    sources = [operands.borrow(image) for image in images]
    lead, first = lead_of(sources), sources[0].span
    chosen = _rows_and_columns(Input(first.shape, first.is_complex), axes)
    for index, source in enumerate(sources):
        _check_alike(index, source.span, first, chosen)
    shape = (len(sources), *Resize(chosen, size, method, None).shape_from(first.shape))
    takes_one_launch = chosen == (0, 1) and missing is None
    is_new = output is None or dtypes.is_dtype(output)
    if is_new:
        result = lead.empty(None if output is None else dtypes.name_of(output), shape)
    else:
        result = operands.borrow_output(output, lead)
    dst = result.span
    if dst.shape != shape:
        raise RuntimeError(f"output shape not correct: it is {dst.shape}, and the batch is {shape}")
    work = one_type(first, dst)[0] if takes_one_launch else dst.dtype
    is_direct = dst.dtype == work and (is_new or not any(source.span.overlaps(dst) for source in sources))

    def run(device: Device) -> None:
        batch = dst if is_direct else spans.temporary(device, dst, work)
        if takes_one_launch:
            members = [spans.converted(device, source.span, work) for source in sources]
            _native.resize_batch(device, list(zip(members, boxes, strict=True)), method, batch)
        else:
            for source, box, member in zip(sources, boxes, spans.members(batch), strict=True):
                step = _plan_resize(Input(source.span.shape, False), size, method, chosen, box, missing)
                step.run(device, source.span, member)
        if batch is not dst:
            spans.copy(device, batch, dst)

    if lead.stream is None:
        everything = [dst, *(source.span for source in sources)]
        operations = sum(Resize(chosen, size, method, None).cost(source.span.shape) for source in sources)
        host.compute(run, operations, spans.byte_count(*everything))
        return result.deliver()
    try:
        run(lead.stream)
    finally:
        for operand in sources if is_new else [*sources, result]:
            operand.keep()
    return result.deliver(*sources)


def _check_alike(index: int, image: Span, first: Span, axes: tuple[int, int]) -> None:
    operands.check_same_device(first, image)
    if image.ndim not in (2, 3):
        raise ValueError(f"image {index} has the shape {image.shape}, and not rows, columns and any channels")
    own, theirs = (
        [length for axis, length in enumerate(one.shape) if axis not in axes] for one in (image, first)
    )
    if (image.ndim, own, image.dtype) != (first.ndim, theirs, first.dtype):
        raise ValueError(
            f"image {index} is {image.dtype} {image.shape} and image 0 is {first.dtype} {first.shape}: a batch has "
            "one type and one number of channels, which decode_jpeg(..., rgb=True) ensures"
        )
