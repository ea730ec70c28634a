"""Runs a program on arrays in memory: the general path, for every library and device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import Device, Plan, Program, Span
from .._runtime import host, keeper, operands, spans
from .._runtime.operands import NumPy, Operand, Torch
from . import programs, short_path
from .programs import Input
from .symbols import Form

NUMBER_TYPES = (bool, int, float)


class Borrowed:
    """The arrays and numbers of one call. `beside` is an array that its result is for."""

    def __init__(self, values: Sequence[Any], beside: Operand | None = None) -> None:
        self._all = [one if type(one) in NUMBER_TYPES else operands.borrow(one) for one in values]
        self.arrays: list[Operand] = [one for one in self._all if isinstance(one, Operand)]
        self.lead = lead_of([beside, *self.arrays] if beside else self.arrays)
        if type(self.lead) is Torch:
            short_path.admit_torch()

    def spans_and_numbers(self) -> list[Any]:
        return [one.span if isinstance(one, Operand) else one for one in self._all]

    def inputs(self) -> list[Input]:
        return [
            Form(one.span.dtype, one.span.shape) if isinstance(one, Operand) else type(one)
            for one in self._all
        ]

    def produce(self, program: Program, asked: str | None = None, plan: Plan | None = None) -> list[Any]:
        """New arrays of the operands' library. `plan` stands in for the program's own, on a part of its inputs."""
        plan, own = plan or program.plan, self.lead.span
        shapes, results = plan.output_shapes, []
        for form, place in zip(program.results, programs.places_of_results(program), strict=True):
            shape = tuple(shapes[place])
            # `None` keeps what a span does not tell of the operand, such as an extended type or torch's memory format.
            dtype = asked or (None if form.dtype == own.dtype else form.dtype)
            results.append(self.lead.empty(dtype, None if shape == own.shape else shape))
        self._run(plan, [result.span for result in results])
        return [result.deliver(*self.arrays) for result in results]

    def fill(self, program: Program, output: Operand, *, is_elementwise: bool = False) -> Any:
        """If the program `is_elementwise`, each result needs only the elements at its own index."""
        dst = output.span
        if dst.shape != program.results[0].shape:
            raise RuntimeError(
                f"output shape not correct: it is {dst.shape}, and the result's is {program.results[0].shape}"
            )
        may_share = is_elementwise and program.plan.stages == 1
        overlaps = any(
            one.span.overlaps(dst) and not (may_share and spans.are_same(one.span, dst))
            for one in self.arrays
        )
        try:
            self._run(program.plan, [dst], through_temporary=overlaps)
        finally:
            output.keep()
        return output.deliver(*self.arrays)

    def fetch(self, program: Program) -> NDArray[Any]:
        """The one result, on the host."""
        result = NumPy(np.empty(program.results[0].shape, program.results[0].dtype), is_output=True)
        self._run(program.plan, [result.span])
        keeper.release_after_wait(self.lead.stream)
        fetched: NDArray[Any] = result.deliver()
        return fetched

    def _run(self, plan: Plan, outputs: list[Span], *, through_temporary: bool = False) -> None:
        if not any(output.size for output in outputs):
            return

        def work(device: Device) -> None:
            inputs = [part for one in self._all for part in self._plan_inputs(device, one)]
            written = [spans.temporary(device, one) for one in outputs] if through_temporary else outputs
            plan.run(device, inputs, [part for one in written for part in spans.parts(one)])
            if through_temporary:
                for temporary, output in zip(written, outputs, strict=True):
                    spans.copy(device, temporary, output)

        if self.lead.stream is None:
            return host.compute(work, plan.cost)
        try:
            work(self.lead.stream)
        finally:
            for operand in self.arrays:
                operand.keep()

    def _plan_inputs(self, device: Device, operand: Any) -> Sequence[Span | float]:
        if not isinstance(operand, Operand):
            return [float(operand)]
        span = operand.span
        return spans.parts(span if span.gpu == self.lead.span.gpu else spans.uploaded(device, span))


def lead_of(arrays: Sequence[Operand]) -> Operand:
    """The operand whose library and device the result has. Those of NumPy go with any."""
    lead, *others = [operand for operand in arrays if not isinstance(operand, NumPy)] or arrays
    for other in others:
        if type(other) is not type(lead):
            names = (type(operand.array).__module__.partition(".")[0] for operand in (lead, other))
            raise TypeError(
                "arrays of {} and {} do not mix; pass both through ironwarp.asarray".format(*names)
            )
        operands.check_same_device(lead.span, other.span)
    return lead
