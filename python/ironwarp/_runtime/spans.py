"""Views and copies of spans."""

from collections.abc import Sequence

from .._native import Device, Span
from . import devices, dtypes


def members(batch: Span) -> list[Span]:
    """A view for each index of the first axis."""
    shape, strides = batch.shape, batch.strides
    return [batch.view(shape[1:], strides[1:], index * strides[0]) for index in range(shape[0])]


def part(span: Span, index: int) -> Span:
    """The real (0) or imaginary (1) parts of complex elements."""
    return span.view(span.shape, [2 * stride for stride in span.strides], index, dtypes.PARTS[span.dtype])


def parts(span: Span) -> list[Span]:
    """The span itself, or its two parts if it is complex."""
    return [part(span, 0), part(span, 1)] if span.is_complex else [span]


def are_same(one: Span, other: Span) -> bool:
    """Whether both have the same elements at the same indices."""
    return (one.address, one.dtype, one.shape, one.strides) == (
        other.address,
        other.dtype,
        other.shape,
        other.strides,
    )


def reshaped(device: Device, span: Span, shape: Sequence[int]) -> Span | None:
    """`None` where that needs a copy."""
    if not span.is_complex:
        return device.reshape(span, shape)
    real = device.reshape(part(span, 0), shape)
    return real and span.view(shape, [stride // 2 for stride in real.strides])


def temporary(device: Device, like: Span) -> Span:
    """It lies on the host if `like` does, since host data may be larger than a GPU's memory."""
    return (devices.cpu() if like.gpu is None else device).empty(like.shape, like.dtype)


def copy(device: Device, src: Span, dst: Span) -> None:
    """The two have one type and one shape, and do not overlap."""
    if src.size:
        for source, result in zip(parts(src), parts(dst), strict=True):
            device.copy(source, result)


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
    return result.view(
        span.shape, [own and stride for own, stride in zip(span.strides, result.strides, strict=True)]
    )
