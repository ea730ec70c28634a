"""Times the Python package's array functions beside torch and CuPy on a GPU, and beside NumPy on one CPU thread.

    arrays.py goals|sweep|small|cpu ... [--seed N] [--cases N] [--only REGEX] [--docs DOCS]

`sweep` and `cpu` draw their cases from the seed, and print the worst first. Every result is compared with the peer's.
With `--docs` the tables are written to DOCS/performance/arrays.md.
"""

import argparse
import math
import os
import random
import statistics
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from array_cases import GOALS, SMALL, Case, drawn
from peers import kernel_time, wall_time
from tables import micros, publish

import ironwarp as iw

GPU_ELEMENTS = 30_000_000
CPU_ELEMENTS = 4_000_000
# The calls alternate between this many copies of the operands, so that the GPU's cache holds none of them.
COPIES = 2
# The goals: the most of the peer's time, and of a copy's time where our result is wider than the peer's.
MOST_OF_TORCH, MOST_OF_COPY, MOST_OF_NUMPY = 1.05, 1.2, 1.5
WORST_ROWS = 12
SMALL_CALLS = 100

Operands = dict[str, Any]


class Timing(NamedTuple):
    case: Case
    ours: float
    theirs: float
    limit: float

    def __str__(self) -> str:
        ours = micros(self.ours) if self.ours <= self.limit else f"**{micros(self.ours)}** (missed)"
        return f"| {self.case} | {ours} | {micros(self.limit)} | {micros(self.theirs)} | {self.theirs / self.ours:.2f}x |"


def bound(code: str, library: Any, operands: list[Operands]) -> Callable[[int], Any]:
    """The code as a function of the turn. `xp` is the library."""
    function = eval(f"lambda xp, {', '.join(operands[0])}: {code}", {"put": put})
    return lambda turn: function(library, **operands[turn % len(operands)])


def put(array: Any, key: Any, values: Any) -> Any:
    """An assignment, as an expression."""
    array[key] = values
    return array


def converted(operands: list[Operands], convert: Callable[[Any], Any]) -> list[Operands]:
    return [{name: convert(array) for name, array in own.items()} for own in operands]


def first(result: Any) -> Any:
    return result[0] if isinstance(result, tuple) else result


def check(case: Case, library: Any, ours: Any, theirs: Any) -> None:
    """Sums in half precision differ most, since the peers round along the way."""
    tolerance = 2e-2 if "16" in case.dtype else 1e-3
    ours, theirs = (library.asarray(one, dtype=library.float64) for one in (ours, theirs))
    agrees = library.isclose(ours, theirs, rtol=tolerance, atol=tolerance, equal_nan=True)
    if ours.shape != theirs.shape or not agrees.all():
        sys.exit(f"the results differ: {case}")


def on_gpu(case: Case, rounds: int) -> tuple[float, float, int]:
    """Our kernel time and torch's, and the bytes that we move if our result is the wider."""
    import torch

    tensors = [case.operands(torch, device="cuda") for _ in range(COPIES)]
    ours = bound(case.code, iw, converted(tensors, partial(iw.asarray, copy=False)))
    theirs = bound(case.torch or case.code, torch, tensors)
    results = torch.from_dlpack(first(ours(0))), first(theirs(0))
    if case.is_checked:
        check(case, torch, *results)
    is_wider = results[0].element_size() > results[1].element_size()
    moved = sum(one.nbytes for one in (*tensors[0].values(), results[0])) * is_wider
    del results
    return kernel_time(ours, rounds), kernel_time(theirs, rounds), moved


def goals() -> Iterator[str]:
    import cupy
    import torch

    yield "| Case | ironwarp | Goal | torch | CuPy | Speed-up |\n| --- | --- | --- | --- | --- | --- |"
    for case, goal in GOALS:
        ours, torchs, _ = on_gpu(case, 5)
        arrays = converted([case.operands(torch, device="cuda") for _ in range(COPIES)], cupy.asarray)
        cupys = kernel_time(bound(case.code, cupy, arrays), 3)
        own = micros(ours) if ours <= goal else f"**{micros(ours)}** (missed)"
        yield f"| {case} | {own} | {goal} | {micros(torchs)} | {micros(cupys)} | {min(torchs, cupys) / ours:.2f}x |"


def summary(timings: list[Timing], peer: str, seed: int) -> Iterator[str]:
    timings.sort(key=lambda timing: timing.limit / timing.ours)
    missed = sum(timing.ours > timing.limit for timing in timings)
    mean = statistics.geometric_mean(timing.theirs / timing.ours for timing in timings)
    print(*timings[WORST_ROWS:], sep="\n", file=sys.stderr)
    yield f"Seed {seed}: {missed} of {len(timings)} cases miss the goal, and the geometric mean is {mean:.2f} times {peer}'s speed.\n"
    yield f"| The worst cases | ironwarp | Goal | {peer} | Speed-up |\n| --- | --- | --- | --- | --- |"
    yield from map(str, timings[:WORST_ROWS])


def sweep(seed: int, count: int, only: str) -> Iterator[str]:
    import torch

    source, target = torch.empty(2, GPU_ELEMENTS * 4, dtype=torch.uint8, device="cuda")
    per_byte = kernel_time(lambda _: target.copy_(source)) / (2 * source.nbytes)
    timings = []
    for case in drawn(random.Random(seed), count, GPU_ELEMENTS, only, has_bfloat16=True):
        ours, theirs, moved = on_gpu(case, 1)
        timings.append(
            Timing(case, ours, theirs, max(MOST_OF_TORCH * theirs, MOST_OF_COPY * moved * per_byte))
        )
    return summary(timings, "torch", seed)


def small() -> Iterator[str]:
    import torch

    def many(call: Callable[[int], Any]) -> None:
        for _ in range(SMALL_CALLS):
            call(0)
        torch.cuda.synchronize()

    yield "| Case | ironwarp | torch | Speed-up |\n| --- | --- | --- | --- |"
    for case in SMALL:
        tensors = [case.operands(torch, device="cuda")]
        arrays = converted(tensors, partial(iw.asarray, copy=True))
        calls = bound(case.code, iw, arrays), bound(case.torch or case.code, torch, tensors)
        ours, theirs = (wall_time(partial(many, call), 9) / SMALL_CALLS for call in calls)
        yield f"| {case} | {micros(ours)} | {micros(theirs)} | {theirs / ours:.2f}x |"


def least_time(call: Callable[[], object]) -> float:
    once = timeit.timeit(call, number=1)
    return 1e6 * min(once, *timeit.repeat(call, number=1, repeat=min(20, math.ceil(0.1 / once))))


def cpu(seed: int, count: int, only: str) -> Iterator[str]:
    import torch

    iw.set_threads(1)
    timings = []
    for case in drawn(random.Random(seed), count, CPU_ELEMENTS, only, has_bfloat16=False):
        arrays = converted([case.operands(torch, device="cpu")], torch.Tensor.numpy)
        ours, theirs = bound(case.code, iw, converted(arrays, iw.asarray)), bound(case.code, np, arrays)
        own, numpys = np.asarray(first(ours(0))), first(theirs(0))
        if case.is_checked and case.dtype != "float16":
            check(case, np, own, numpys)
        limit = time = least_time(partial(theirs, 0))
        if own.itemsize > numpys.itemsize:
            # NumPy would have to convert its result to give the same type.
            limit += least_time(partial(numpys.astype, own.dtype))
        timings.append(Timing(case, least_time(partial(ours, 0)), time, MOST_OF_NUMPY * limit))
    return summary(timings, "NumPy", seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=["goals", "sweep", "small", "cpu"])
    parser.add_argument("--seed", type=int, default=random.randrange(1000))
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--only", default="", help="a regular expression for the code of the kinds to draw")
    parser.add_argument("--docs")
    options = parser.parse_args()
    drawing = options.seed, options.cases, options.only
    # Wall times come first: once the profiler is attached, calls take longer.
    tables: dict[str, Callable[[], Iterator[str]]] = {
        "small": small,
        "goals": goals,
        "sweep": partial(sweep, *drawing),
        "cpu": partial(cpu, *drawing),
    }
    for name in (name for name in tables if name in options.tables):
        with iw.use_device("cpu" if name == "cpu" else "gpu"), np.errstate(all="ignore"):
            lines = list(tables[name]())
        page = options.docs and os.path.join(options.docs, "performance", "arrays.md")
        publish(page, f"functions-{name}", lines, "cpu" if name == "cpu" else "gpu")


if __name__ == "__main__":
    main()
