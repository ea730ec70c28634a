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


def resize(
    images: Any,
    size: Sequence[int],
    method: str = "lanczos",
    *,
    axes: Sequence[int] | None = None,
    box: Any = None,
    output: Any = None,
) -> Any:
    """Resizes to `size`, which is `(height, width)`, as Pillow's `Image.resize` does. Channels are independent.

    `method` is "nearest", "box", "bilinear", "bicubic" or "lanczos". All but the first antialias.
    `axes` are those of rows and columns. By default two axes are a grey image, and with more the last three
    are rows, columns and channels. `box` is the part to show, as `(left, top, right, bottom)`.
    `output` is the result's type, or an array to fill.

    A list of images of any sizes gives one batch, in one launch. `box` may then be a list with one for each.
    """
    if isinstance(images, list | tuple) and images and all(hasattr(image, "shape") for image in images):
        if axes is not None:
            raise NotImplementedError("the images of a list have rows, columns and channels, in that order")
        return _resize_batch(images, _size(size), str(method), _boxes(box, len(images)), output)
    return call(_plan_resize, images, output, _size(size), str(method), axes, _box(box))


def blur(
    images: Any,
    sigma: Any,
    *,
    axes: Sequence[int] | None = None,
    border: str = "replicate",
    cval: float = 0.0,
    output: Any = None,
) -> Any:
    """A Gaussian blur of rows and columns, which reaches `ceil(3 * sigma)` pixels.

    `sigma` is a number, or has one for each index of the first axis. Such a batch still takes one launch.
    `border` is "replicate", "symmetric", "reflect101", "wrap", or "constant" with the value `cval`.
    `axes` and `output` are as for :func:`resize`.
    """
    return call(_plan_blur, images, output, sigma, axes, border, cval)


def bilateral(
    images: Any,
    radius: int,
    sigma_space: float,
    sigma_color: float,
    *,
    border: str = "reflect101",
    cval: float = 0.0,
    output: Any = None,
) -> Any:
    """A blur that keeps edges, as OpenCV's `bilateralFilter` with `d = 2 * radius + 1`.

    `sigma_space` is in pixels, and `sigma_color` in the samples' own units. Two axes are a grey image. With
    more, the last three are rows, columns and up to four channels. The rest is as for :func:`blur`.
    """
    return call(_plan_bilateral, images, output, radius, sigma_space, sigma_color, border, cval)


def _rows_and_columns(input: Input, axes: Sequence[int] | None) -> tuple[int, int]:
    if input.is_complex:
        raise TypeError("an image cannot be complex; ironwarp.ndimage filters such arrays")
    if input.ndim < 2:
        raise ValueError(f"an image has two axes or more, not the shape {input.shape}")
    if axes is None:
        return (0, 1) if input.ndim == 2 else (input.ndim - 3, input.ndim - 2)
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


def _plan_resize(input: Input, size: tuple[int, int], method: str, axes: Any, box: Box | None) -> Step:
    step = Resize(_rows_and_columns(input, axes), size, method, box)
    if any(input.shape[axis] == 0 for axis in step.axes):
        raise ValueError(f"an image of the shape {input.shape} has no pixels to resize")
    return step


def _plan_blur(input: Input, sigma: Any, axes: Any, border: str, cval: float) -> Step:
    chosen, sigmas = _rows_and_columns(input, axes), to_numpy(sigma).astype(np.float64)
    if sigmas.ndim and (0 in chosen or sigmas.shape != input.shape[:1]):
        raise ValueError(
            f"sigmas of the shape {sigmas.shape} are not one for each image of {input.shape}, whose rows and "
            f"columns are axes {chosen}; ironwarp.ndimage.gaussian_filter takes one for each axis"
        )
    each = tuple(sigmas.ravel().tolist())
    if wrong := [one for one in each if not 0 <= one < math.inf]:
        raise ValueError(f"sigma must be a finite number of 0 or more, not {wrong[0]}")
    return with_constant(lambda constant: Blur(chosen, each, border, constant), float(cval))


def _plan_bilateral(
    input: Input, radius: int, sigma_space: float, sigma_color: float, border: str, cval: float
) -> Step:
    if operator.index(radius) < 1:
        raise ValueError(f"a radius is at least 1, not {radius}")
    axes = _rows_and_columns(input, None)
    return Bilateral(axes, int(radius), float(sigma_space), float(sigma_color), border, float(cval))


def _resize_batch(
    images: Sequence[Any], size: tuple[int, int], method: str, boxes: list[Box | None], output: Any
) -> Any:
    sources = [operands.borrow(image) for image in images]
    lead, first = lead_of(sources), sources[0].span
    for index, source in enumerate(sources):
        _check_alike(index, source.span, first)
    shape = (len(sources), *size, *first.shape[2:])
    is_new = output is None or dtypes.is_dtype(output)
    if is_new:
        result = lead.empty(None if output is None else dtypes.name_of(output), shape)
    else:
        result = operands.borrow_output(output, lead)
    dst = result.span
    if dst.shape != shape:
        raise RuntimeError(f"output shape not correct: it is {dst.shape}, and the batch is {shape}")
    work, _ = one_type(first, dst)
    is_direct = dst.dtype == work and (is_new or not any(source.span.overlaps(dst) for source in sources))

    def run(device: Device) -> None:
        batch = dst if is_direct else spans.temporary(device, dst, work)
        members = [spans.converted(device, source.span, work) for source in sources]
        _native.resize_batch(device, list(zip(members, boxes, strict=True)), method, batch)
        if batch is not dst:
            spans.copy(device, batch, dst)

    if lead.stream is None:
        everything = [dst, *(source.span for source in sources)]
        operations = sum(Resize((0, 1), size, method, None).cost(source.span.shape) for source in sources)
        host.compute(run, operations, spans.byte_count(*everything))
        return result.deliver()
    try:
        run(lead.stream)
    finally:
        for operand in sources if is_new else [*sources, result]:
            operand.keep()
    return result.deliver(*sources)


def _check_alike(index: int, image: Span, first: Span) -> None:
    operands.check_same_device(first, image)
    if image.ndim not in (2, 3):
        raise ValueError(f"image {index} has the shape {image.shape}, and not rows, columns and any channels")
    if (image.shape[2:], image.dtype) != (first.shape[2:], first.dtype):
        raise ValueError(
            f"image {index} is {image.dtype} {image.shape} and image 0 is {first.dtype} {first.shape}: a batch has "
            "one type and one number of channels, which decode_jpeg(..., rgb=True) ensures"
        )
