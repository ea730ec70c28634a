"""JPEG files in memory."""

import io
import math
import operator
import warnings
from collections.abc import Iterable
from typing import Any, Literal, overload

from . import _native
from ._arrays.array import Array, to_numpy
from ._arrays.evaluation import lead_of
from ._native import Device, Span
from ._runtime import devices, host, keeper, operands, spans

File = bytes | bytearray | memoryview

# What a CPU takes for a sample to encode, in multiply-adds.
_SAMPLE_COST = 50
# Seconds of decoding that are not worth a thread, which Ctrl-C needs.
_QUICK = 0.01
_MAX_PIXELS = 1 << 28


@overload
def decode_jpeg(files: File, *, device: object = ..., rgb: bool = ..., max_pixels: int = ...) -> Array: ...
@overload
def decode_jpeg(
    files: Iterable[File],
    *,
    device: object = ...,
    rgb: bool = ...,
    max_pixels: int = ...,
    errors: Literal["raise"] = ...,
) -> list[Array]: ...
@overload
def decode_jpeg(
    files: Iterable[File],
    *,
    device: object = ...,
    rgb: bool = ...,
    max_pixels: int = ...,
    errors: Literal["return"],
) -> list[Array | ValueError]: ...
def decode_jpeg(
    files: Any,
    *,
    device: object = "auto",
    rgb: bool = False,
    max_pixels: int = _MAX_PIXELS,
    errors: str = "raise",
) -> Any:
    """Decodes the bytes of one file to an :class:`Array`, or of many to a list, with libjpeg-turbo's pixels.

    A picture is upright `uint8`: `(height, width, 3)`, or `(height, width)` if it is grey and `rgb` is false.
    `device` is as for :func:`asarray`. Only compressed bytes cross to a GPU. There a list shares its launches,
    and one allocation, which lives as long as any of its pictures.

    A file that is damaged, or has more than `max_pixels`, raises a `ValueError` that gives its index. With
    `errors="return"` that takes the picture's place in the list, and the other files are decoded. Data that is
    left over after the last block is a sign of damage too, and gives a `RuntimeWarning`.
    """
    if errors not in ("raise", "return"):
        raise ValueError(f"errors is 'raise' or 'return', not {errors!r}")
    is_one = (
        isinstance(files, File | str | io.IOBase)
        or getattr(files, "ndim", 0) == 1
        or not isinstance(files, Iterable)
    )
    contents = [_bytes_of(file) for file in ([files] if is_one else files)]

    def decode(own: Device, most_seconds: float = math.inf) -> list[tuple[Span, str | None] | str] | None:
        pictures = _native.decode_jpeg(own, contents, max_pixels, most_seconds)
        if not (rgb and pictures):
            return pictures
        return [one if isinstance(one, str) else (_as_rgb(own, one[0]), one[1]) for one in pictures]

    chosen = devices.named(device)
    pictures = decode(chosen, _QUICK)
    if pictures is None:
        pictures = host.interruptibly(decode, chosen, math.inf)
    results: list[Array | ValueError] = []
    for index, picture in enumerate(pictures or ()):
        name = "" if is_one else f"file {index}: "
        if not isinstance(picture, str):
            span, warning = picture
            if warning:
                warnings.warn(name + warning, RuntimeWarning, stacklevel=2)
            results.append(Array(span))
            continue
        fault = ValueError(name + picture)
        if errors == "raise":
            raise fault
        results.append(fault)
    return results[0] if is_one else results


def _bytes_of(file: Any) -> bytes:
    """Also of a row of bytes in an array, as torchvision's `read_file` gives."""
    if isinstance(file, File):
        return bytes(file)
    if getattr(file, "ndim", 0) == 1 and operands.dtype_of(file) == "uint8":
        return to_numpy(file).tobytes()
    raise TypeError(
        f"a JPEG file is given as its bytes, as from Path.read_bytes(), not as {type(file).__name__}"
    )


def _as_rgb(device: Device, picture: Span) -> Span:
    if picture.ndim == 3:
        return picture
    result = device.empty((*picture.shape, 3), picture.dtype)
    device.copy(picture.view(result.shape, (*picture.strides, 0)), result)
    return result


def encode_jpeg(images: Any, quality: int = 90, *, subsampling: str = "4:2:0") -> Any:
    """The `bytes` of the file that libjpeg-turbo would write, or a list of them for a list or a batch.

    An image is `uint8`, of any library: `(height, width)` or `(height, width, 3)`. A batch has one more axis
    than the second. `quality` is from 1 to 100, and `subsampling` is "4:4:4", "4:2:2" or "4:2:0".
    """
    if not 1 <= operator.index(quality) <= 100:
        raise ValueError(f"quality is from 1 to 100, not {quality}")
    is_list = isinstance(images, list | tuple)
    sources = [operands.borrow(image) for image in (images if is_list else [images])]
    if not sources:
        return []
    is_batch = not is_list and sources[0].span.ndim == 4
    pictures = spans.members(sources[0].span) if is_batch else [source.span for source in sources]
    for index, picture in enumerate(pictures):
        if picture.dtype != "uint8":
            raise TypeError(f"image {index} is {picture.dtype}, and JPEG holds uint8")

    def encode(device: Device) -> list[bytes]:
        return _native.encode_jpeg(device, pictures, quality, subsampling)

    # It waits for the GPU, so nothing need be kept.
    if (stream := lead_of(sources).stream) is not None:
        files = encode(stream)
        keeper.release_after_wait(stream)
    else:
        size = spans.byte_count(*pictures)
        files = host.compute(encode, _SAMPLE_COST * size, size)
    return files if is_list or is_batch else files[0]
