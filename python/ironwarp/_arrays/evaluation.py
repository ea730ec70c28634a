"""Runs a tree as one of the library's programs."""

import math
from collections.abc import Callable
from typing import TypeVar

from .._native import Device, Program, Span
from .._runtime import dtypes, host, operands, spans
from .._runtime.operands import NumPy, Operand
from . import nodes
from .nodes import Branch, Leaf, Node

T = TypeVar("T")

# What a CPU takes for an element of each input and step, in multiply-adds.
_VALUE_COST = 6


class Evaluation:
    """A tree, flattened. `beside` is an array that its values are for."""

    def __init__(self, root: Node, beside: Operand | None = None) -> None:
        self.root = root
        self._leaves: list[Leaf] = []
        self._branches: list[Branch] = []
        self._gather(root, set())
        self._operands = [*([beside] if beside else []), *(leaf.operand for leaf in self._leaves)]
        self.lead = lead_of(self._operands)

    def _gather(self, node: Node, seen: set[Node]) -> None:
        if node in seen:
            return
        seen.add(node)
        if isinstance(node, Leaf):
            self._leaves.append(node)
            return
        for argument in node.arguments:
            if isinstance(argument, Node):
                self._gather(argument, seen)
        self._branches.append(node)

    def program(self, device: Device) -> Program:
        numbers = [one for branch in self._branches for one in branch.arguments if not isinstance(one, Node)]
        first_step = len(self._leaves) + len(numbers)
        places: dict[Node, int] = {leaf: place for place, leaf in enumerate(self._leaves)}
        number_places = iter(range(len(self._leaves), first_step))
        steps: list[tuple[str, list[int]]] = []
        to_round = self._to_round()
        for branch in self._branches:
            arguments = [
                places[one] if isinstance(one, Node) else next(number_places) for one in branch.arguments
            ]
            steps.append((branch.function, arguments))
            if branch in to_round:
                steps.append((branch.dtype, [first_step + len(steps) - 1]))
            places[branch] = first_step + len(steps) - 1
        return Program([self._input(device, leaf.span) for leaf in self._leaves], numbers, steps)

    def _to_round(self) -> set[Branch]:
        """A program computes all its steps in one type, the widest that any of them needs."""
        if len(self._branches) < 2:
            return set()
        types = [leaf.dtype for leaf in self._leaves] + [branch.dtype for branch in self._branches]
        return nodes.compared(self._branches, dtypes.floats_for(*types))

    def _input(self, device: Device, span: Span) -> Span:
        if span.gpu != self.lead.span.gpu:
            span = spans.uploaded(device, span)
        return spans.broadcast(span, self.root.shape)

    def run(self, work: Callable[[Device], T]) -> T:
        """Gives `work` the device for these operands."""
        if self.lead.stream is None:
            operations = math.prod(self.root.shape) * _VALUE_COST * (len(self._leaves) + len(self._branches))
            return host.compute(work, operations, 2 * spans.byte_count(*(leaf.span for leaf in self._leaves)))
        try:
            return work(self.lead.stream)
        finally:
            for operand in self._operands:
                operand.keep()

    def store(self, device: Device, dst: Span) -> None:
        if dst.size == 0:
            return
        if any(leaf.span.overlaps(dst) for leaf in self._leaves):
            spans.copy(device, self.values(device, dst.dtype, must_copy=True), dst)
        elif isinstance(self.root, Leaf):
            spans.copy(device, self._input(device, self.root.span), dst)
        else:
            self.program(device).evaluate(device, dst)

    def values(self, device: Device, dtype: str, *, must_copy: bool = False) -> Span:
        """In memory, and of that type."""
        if isinstance(self.root, Leaf) and self.root.dtype == dtype and not must_copy:
            return self.root.span
        values = spans.temporary(device, self.lead.span, dtype, self.root.shape)
        self.store(device, values)
        return values

    def produce(self, dtype: str, shape: tuple[int, ...], fill: Callable[[Device, Span], None]) -> object:
        """A new array of the operands' library."""
        result = self.lead.empty(dtype, shape)
        if result.span.size:
            self.run(lambda device: fill(device, result.span))
        return result.deliver(*self._operands)


def evaluate(root: Node) -> object:
    evaluation = Evaluation(root)
    return evaluation.produce(root.dtype, root.shape, evaluation.store)


def lead_of(all: list[Operand]) -> Operand:
    """The operand whose library and device the result has. Those of NumPy go with any."""
    lead, *others = [operand for operand in all if not isinstance(operand, NumPy)] or all
    for other in others:
        if type(other) is not type(lead):
            names = (type(operand.array).__module__.partition(".")[0] for operand in (lead, other))
            raise TypeError(
                "arrays of {} and {} do not mix; pass both through ironwarp.asarray".format(*names)
            )
        operands.check_same_device(lead.span, other.span)
    return lead
