"""What a call on JAX's arrays needs beyond DLPack.

Under a mesh of several devices, JAX raises `ValueError` for a jitted computation on one of them.
"""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .._native import Device, Pipeline, Span
from . import devices, dlpack, keeper


def empty(shape: tuple[int, ...], dtype: str, device: Any) -> Any:
    """`jax.numpy.empty`, whose dispatch takes ten times as long when it is not jitted."""
    jax = sys.modules["jax"]
    try:
        with jax.disable_jit(False):
            return _allocator(shape, dtype, device)()
    except ValueError:
        return jax.numpy.empty(shape, dtype, device=device)


@functools.lru_cache(maxsize=256)
def _allocator(shape: tuple[int, ...], dtype: str, device: Any) -> Any:
    jax = sys.modules["jax"]
    return jax.jit(
        lambda: jax.numpy.empty(shape, dtype), out_shardings=jax.sharding.SingleDeviceSharding(device)
    )


def declare_reads(result: Any, inputs: Sequence[Any]) -> bool:
    """Makes JAX keep the `inputs` unchanged until `result` is ready, and says whether it could.

    JAX refuses to donate an array that we hold, and does not tell us when its caller has seen our work finish. So it is
    given a computation that does nothing, but takes all these as arguments. JAX orders a later donation or free of an
    input after that computation, which cannot start before our work is done.
    """
    try:
        with sys.modules["jax"].disable_jit(False):
            _reader()(result, *inputs)
    except ValueError:
        return False
    return True


@functools.cache
def _reader() -> Callable[..., object]:
    reader: Callable[..., object] = sys.modules["jax"].jit(lambda *arrays: None, keep_unused=True)
    return reader


def narrow(device: Device, wide: Span, dst: Span) -> None:
    """Copies integers to a type of 32 bits, or raises if one does not fit. It waits for a GPU."""
    if wide.size == 0:
        return
    pipeline = Pipeline()
    values = pipeline.input(wide.shape, wide.dtype)
    [narrowed] = pipeline.call("convert", [values], {"type": "i32" if dst.dtype == "int32" else "u32"})
    [differs] = pipeline.call("calc", [values, narrowed], {"formula": "max(a != b)", "type": "u8"})
    on_host = devices.cpu().empty([], "uint8")
    pipeline.finish([narrowed, differs]).run(device, [wide], [dst, on_host])
    if dlpack.to_numpy(on_host):
        keeper.release_after_wait(device)
        raise OverflowError(
            f"the {wide.dtype} result does not fit in {dst.dtype}, the widest type that JAX has without "
            'jax.config.update("jax_enable_x64", True)'
        )
