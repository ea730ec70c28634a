"""Views and copies of spans."""

from collections.abc import Sequence

from .._native import Device, Span
from . import devices


def members(batch: Span) -> list[Span]:
    """A view for each index of the first axis."""
    shape, strides = batch.shape, batch.strides
    return [batch.view(shape[1:], strides[1:], index * strides[0]) for index in range(shape[0])]


def reshaped(device: Device, span: Span, shape: Sequence[int]) -> Span | None:
    """`None` where that needs a copy."""
    if not span.is_complex:
        return device.reshape(span, shape)
    real = device.reshape(span.parts()[0], shape)
    return real and span.view(shape, [stride // 2 for stride in real.strides])


def temporary(device: Device, like: Span) -> Span:
    """It lies on the host if `like` does, since host data may be larger than a GPU's memory."""
    return (devices.cpu() if like.gpu is None else device).empty(like.shape, like.dtype)


def copy(device: Device, src: Span, dst: Span) -> None:
    """The two have one type and one shape, and do not overlap."""
    if src.size:
        for source, result in zip(src.parts(), dst.parts(), strict=True):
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
