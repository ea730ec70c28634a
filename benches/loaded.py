"""Times kernels from `iw.load` beside the library's own functions, on a GPU.

    loaded.py PTX [DOCS]

PTX is what `cargo xtask test-ptx own` prints. It prints a table, and writes that to DOCS/performance/kernels.md.
"""

import itertools
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import cupy
import jax.numpy
import torch
from from_python import host_time
from peers import SETS, kernel_time
from tables import micros, publish

import ironwarp as iw

LARGE = 1 << 26


def row(case: str, loaded: float, beside: str, own: float) -> str:
    return f"| {case} | {micros(loaded)} | `{beside}` | {micros(own)} | {loaded / own:.2f} |"


def varying(function: Callable[[Any, float], object], array: Any) -> Callable[[], object]:
    """Each call has a number that no earlier one had."""
    numbers = itertools.count(0.5)
    return lambda: function(array, next(numbers))


def small_calls(kernels: ModuleType) -> Iterator[str]:
    tensor = torch.rand(64, 64, device="cuda")
    ours = iw.asarray(tensor, copy=True)
    arrays = {
        "`iw.Array`": ours,
        "torch": tensor,
        "CuPy": cupy.asarray(tensor),
        "JAX": jax.numpy.ones((64, 64)),
    }
    for library, array in arrays.items():
        loaded, own = (host_time(partial(function, array, array)) for function in (kernels.add, iw.maximum))
        yield row(f"Host: `add` of 64x64, {library}", loaded, "iw.maximum", own)
    loaded, own = (host_time(varying(function, ours)) for function in (kernels.scaled_root, iw.maximum))
    yield row("Host: `scaled_root` with a new uniform, `iw.Array`", loaded, "iw.maximum", own)
    loaded, own = host_time(partial(kernels.laplace, ours)), host_time(partial(iw.blur, ours, 0.3))
    yield row("Host: a 3x3 stencil, `iw.Array`", loaded, "iw.blur", own)


def large_call(kernels: ModuleType) -> str:
    tensors = [torch.rand(LARGE, device="cuda") for _ in range(SETS)]
    if not torch.equal(kernels.add(tensors[0], tensors[1]), tensors[0] + tensors[1]):
        sys.exit("`add` differs from torch's sum")

    def time(function: Callable[[Any, Any], object]) -> float:
        return kernel_time(lambda turn: function(tensors[turn], tensors[turn - 1]))

    return row("Kernels: `add` of 2^26 f32, torch", time(kernels.add), "torch.add", time(torch.add))


def main() -> None:
    kernels = iw.load(sys.argv[1])
    # Host times come first: once the profiler is attached, calls take longer.
    rows = [*small_calls(kernels), large_call(kernels)]
    header = "| A loaded kernel | Time | Beside | Time | Ratio |\n| --- | --- | --- | --- | --- |"
    page = os.path.join(sys.argv[2], "performance", "kernels.md") if sys.argv[2:] else None
    publish(page, "loaded", [header, *rows])


if __name__ == "__main__":
    main()
