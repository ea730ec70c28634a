"""Runs a program on arrays in memory: the general path, for every library and device."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import Device, Plan, Program, Span, number_kind
from .._runtime import dtypes, host, keeper, operands, spans
from .._runtime.operands import NumPy, Operand, Torch
from . import short_path
from .programs import Input
from .symbols import Form

NUMBER_TYPES = (bool, int, float)


class Borrowed:
    """The arrays and numbers of one call. `beside` is an array that its result is for."""

    __slots__ = ("arrays", "inputs", "lead")

    def __init__(self, values: Sequence[Any], beside: Operand | None = None) -> None:
        self.arrays: list[Operand] = []
        self.inputs: list[Any] = []
        """A span for each array, and each number as it is."""
        for one in values:
            if type(one) not in NUMBER_TYPES:
                self.arrays.append(operands.borrow(one))
                one = self.arrays[-1].span
            self.inputs.append(one)
        self.lead = lead_of([beside, *self.arrays] if beside else self.arrays)
        if type(self.lead) is Torch:
            short_path.admit_torch()

    def forms(self) -> list[Input]:
        return [Form(one.dtype, one.shape) if type(one) is Span else number_kind(one) for one in self.inputs]

    def produce(self, program: Program, asked: str | None = None) -> list[Any]:
        """New arrays of the operands' library. `asked` is the caller's name for the type of the one result."""
        lead, own, results, outputs = self.lead, self.lead.span, [], []
        for dtype, shape in program.results:
            # `None` keeps what a span does not tell of the operand, such as an extended type or torch's memory format.
            other = asked or (None if dtype == own.dtype else dtype)
            if shape != own.shape:
                results.append(lead.empty(other, shape))
            else:
                results.append(lead.empty_in_order(other) if program.keeps_order else lead.empty(other))
            outputs.append(results[-1].span)
        self._run(program.plan, outputs)
        return [result.deliver(*self.arrays) for result in results]

    def fill(self, program: Program, output: Operand) -> Any:
        dst, plan, shape = output.span, program.plan, program.results[0].shape
        if dst.shape != shape:
            raise RuntimeError(f"output shape not correct: it is {dst.shape}, and the result's is {shape}")
        try:
            self._run(plan, [dst], [0] if any(plan.conflicts(one.span, dst) for one in self.arrays) else ())
        finally:
            output.keep()
        return output.deliver(*self.arrays)

    def fill_some(
        self, program: Program, given: Sequence[Operand | None], updated: Mapping[int, int]
    ) -> list[Any]:
        """Writes each result to the `given` array, which has its type and shape, or else to a new one.

        `updated` has, by the place of a result, the place among the arrays of an input that the plan can update in place.
        """
        outputs = [own or self.lead.empty(*form) for own, form in zip(given, program.results, strict=True)]
        staged = [
            place
            for place, output in enumerate(given)
            for number, one in enumerate(self.arrays)
            if output and updated.get(place) != number and program.plan.conflicts(one.span, output.span)
        ]
        try:
            self._run(program.plan, [output.span for output in outputs], sorted(set(staged)))
        finally:
            for output in filter(None, given):
                output.keep()
        return [output.deliver(*self.arrays) for output in outputs]

    def fetch(self, program: Program) -> NDArray[Any]:
        """The one result, on the host."""
        result = NumPy(
            np.empty(program.results[0].shape, dtypes.numpy_type(program.results[0].dtype)), is_output=True
        )
        self._run(program.plan, [result.span])
        keeper.release_after_wait(self.lead.stream)
        fetched: NDArray[Any] = result.deliver()
        return fetched

    def _run(self, plan: Plan, outputs: list[Span], staged: Sequence[int] = ()) -> None:
        """The outputs at the places in `staged` overlap an input, and so are written through a temporary array."""

        def work(device: Device) -> None:
            if not staged:
                return plan.run(device, inputs, outputs)
            written = [
                spans.temporary(device, one) if place in staged else one for place, one in enumerate(outputs)
            ]
            plan.run(device, inputs, written)
            for place in staged:
                spans.copy(device, written[place], outputs[place])
            return None

        inputs, stream = self.inputs, self.lead.stream
        if stream is None:
            return (host.compute if plan.runs_on_cpu else host.compute_on_gpu)(work, plan.cost)
        try:
            if len(self.arrays) > 1 or (self.arrays and self.arrays[0] is not self.lead):
                inputs = [
                    spans.uploaded(stream, one) if type(one) is Span and one.gpu is None else one
                    for one in inputs
                ]
            return work(stream)
        finally:
            for operand in self.arrays:
                operand.keep()


def lead_of(arrays: Sequence[Operand]) -> Operand:
    """The operand whose library and device the result has. Those of NumPy go with any."""
    if len(arrays) == 1:
        return arrays[0]
    lead, *others = [operand for operand in arrays if not isinstance(operand, NumPy)] or arrays
    for other in others:
        if type(other) is not type(lead):
            names = (type(operand.array).__module__.partition(".")[0] for operand in (lead, other))
            raise TypeError(
                "arrays of {} and {} do not mix; pass both through ironwarp.asarray".format(*names)
            )
        operands.check_same_device(lead.span, other.span)
    return lead
