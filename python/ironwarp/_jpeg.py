"""JPEG files in memory: :func:`decode` and :func:`encode`, held to that format and to libjpeg-turbo's defaults."""

from collections.abc import Iterable
from typing import Any, Literal, overload

from . import _files
from ._arrays.array import Array, asarray
from ._files import MAX_PIXELS_OF_BYTES, File
from ._runtime import devices, spans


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
    max_pixels: int = MAX_PIXELS_OF_BYTES,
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
    arguments = _files.read_arguments({"rgb": rgb}, max_pixels)
    return _files.decode_files(files, devices.named(device), arguments, errors, only_jpeg=True)


def encode_jpeg(images: Any, quality: int = 90, *, subsampling: str = "4:2:0") -> Any:
    """The `bytes` of the file that libjpeg-turbo would write, or a list of them for a list or a batch.

    An image is `uint8`, of any library: `(height, width)` or `(height, width, 3)`. A batch has one more axis
    than the second. `quality` is from 1 to 100, and `subsampling` is "4:4:4", "4:2:2" or "4:2:0".
    """
    arguments = _files.write_arguments("jpg", {"quality": quality, "subsampling": subsampling})
    is_list = isinstance(images, list | tuple)
    pictures = [asarray(image)._span for image in (images if is_list else [images])]
    if is_batch := not is_list and pictures[0].ndim == 4:
        pictures = spans.members(pictures[0])
    for index, picture in enumerate(pictures):
        if picture.dtype != "uint8":
            raise TypeError(f"image {index} is {picture.dtype}, and JPEG holds uint8")
        if picture.ndim < 2 or picture.shape[2:] not in ((), (1,), (3,)):
            raise ValueError(
                f"image {index} has the shape {picture.shape}, and JPEG holds grey or RGB, with channels last"
            )
    files = _files.results_of(
        _files.encode_spans(pictures, arguments) if pictures else [], "image", "raise", 2
    )
    return files if is_list or is_batch else files[0]
