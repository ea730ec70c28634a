"""Views and copies of spans."""

import operator
from collections.abc import Sequence

from .._native import Device, Program, Span
from . import devices

_PARTS = {"complex64": "float32", "complex128": "float64"}


def transposed(span: Span, order: Sequence[int]) -> Span:
    shape, strides = span.shape, span.strides
    return span.view([shape[axis] for axis in order], [strides[axis] for axis in order])


def broadcast(span: Span, shape: tuple[int, ...]) -> Span:
    """`shape` is one that NumPy's rules allow."""
    if span.shape == shape:
        return span
    own = [0 if length == 1 else stride for length, stride in zip(span.shape, span.strides, strict=True)]
    return span.view(shape, [0] * (len(shape) - span.ndim) + own)


def cropped(span: Span, starts: Sequence[int], shape: Sequence[int]) -> Span:
    return span.view(shape, span.strides, sum(map(operator.mul, starts, span.strides)))


def members(batch: Span) -> list[Span]:
    """A view for each index of the first axis."""
    shape, strides = batch.shape, batch.strides
    return [batch.view(shape[1:], strides[1:], index * strides[0]) for index in range(shape[0])]


def part(span: Span, index: int) -> Span:
    """The real (0) or imaginary (1) parts of complex elements."""
    return span.view(span.shape, [2 * stride for stride in span.strides], index, _PARTS[span.dtype])


def reshaped(device: Device, span: Span, shape: Sequence[int]) -> Span | None:
    """`None` where that needs a copy."""
    if not span.is_complex:
        return device.reshape(span, shape)
    real = device.reshape(part(span, 0), shape)
    return real and span.view(shape, [stride // 2 for stride in real.strides])


def temporary(device: Device, like: Span, dtype: str, shape: Sequence[int] | None = None) -> Span:
    """It lies on the host if `like` does, since host data may be larger than a GPU's memory."""
    owner = devices.cpu() if like.gpu is None else device
    return owner.empty(like.shape if shape is None else shape, dtype)


def copy(device: Device, src: Span, dst: Span) -> None:
    """Gives `dst` the nearest values that its type has. The two have one shape, and do not overlap."""
    if src.size == 0:
        return
    if src.is_complex and dst.is_complex:
        for index in (0, 1):
            copy(device, part(src, index), part(dst, index))
    elif src.dtype == dst.dtype:
        device.copy(src, dst)
    else:
        Program([src], [], []).evaluate(device, dst)


def converted(device: Device, span: Span, dtype: str) -> Span:
    if span.dtype == dtype:
        return span
    result = temporary(device, span, dtype)
    copy(device, span, result)
    return result


def fill(device: Device, dst: Span, number: float, any_span: Span) -> None:
    """The library's expressions need an array, so this reads, and ignores, one element of `any_span`."""
    element = any_span.view(dst.shape, [0] * dst.ndim)
    Program([element], [number], [("where", [0, 1, 1])]).evaluate(device, dst)


def with_axis(span: Span, place: int) -> Span:
    """With a further axis of length 1."""
    shape, strides = span.shape, span.strides
    return span.view((*shape[:place], 1, *shape[place:]), (*strides[:place], 1, *strides[place:]))


def byte_count(*spans: Span) -> int:
    return sum(span.size * span.itemsize for span in spans)


def uploaded(device: Device, span: Span) -> Span:
    """A copy on that device. An axis that is broadcast stays so."""
    lengths = [
        min(length, 1) if stride == 0 else length
        for length, stride in zip(span.shape, span.strides, strict=True)
    ]
    result = device.empty(lengths, span.dtype)
    copy(device, span.view(lengths, span.strides), result)
    return broadcast(result, span.shape)
