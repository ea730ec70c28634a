"""Runs a step on an array in memory."""

import functools
from typing import Any

from .._native import Device, Span
from .._runtime import dtypes, host, operands, spans
from .._runtime.operands import Operand
from .base import Runner, Step


def run(step: Step, source: Operand, output: Any) -> Any:
    """`output` is `None` for the step's own type, another type, or an array to fill."""
    src, stream = source.span, source.stream
    shape = step.shape_from(src.shape)
    work: Runner = step.run
    is_new = output is None or dtypes.is_dtype(output)
    if is_new:
        result = source.empty(
            step.result_type(src.dtype, None if output is None else dtypes.name_of(output)), shape
        )
    else:
        result = operands.borrow_output(output, source)
        if result.span.shape != (shape or src.shape):
            raise RuntimeError("output shape not correct")
        if result.span.overlaps(src):
            work = functools.partial(_through_temporary, step)
    dst = result.span

    if not dst.size:
        return result.array
    if stream is None:
        operations = step.cost(src.shape)
        host.compute(lambda device: work(device, src, dst), operations, spans.byte_count(src, dst))
        return result.deliver()
    try:
        work(stream, src, dst)
    finally:
        source.keep()
        if not is_new:
            result.keep()
    return result.deliver(source)


def _through_temporary(step: Step, device: Device, src: Span, dst: Span) -> None:
    result = spans.temporary(device, dst, dst.dtype)
    step.run(device, src, result)
    spans.copy(device, result, dst)
