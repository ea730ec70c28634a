"""The calls that a fused function makes, kept until it returns and then planned as one pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from .._native import Pipeline, Program, number_kind
from .._runtime import keeper
from . import programs
from .programs import Input
from .run import NUMBER_TYPES
from .symbols import Form, Number, Symbol

_MOST_PROGRAMS = 128


@dataclass(eq=False, slots=True)
class Leaf:
    """An array that exists."""

    array: Any
    form: Form


@dataclass(eq=False, slots=True)
class Call:
    """The first result of a program, on leaves, other calls and numbers."""

    program: Program
    inputs: tuple["Node | float", ...]
    form: Form


@dataclass(eq=False, slots=True)
class LaterResult:
    """Another result of a call. It is numbered among the calls, as one that only picks that result."""

    number: int
    inputs: tuple[Call]
    form: Form


Node = Leaf | Call | LaterResult


class Deferred(ABC):
    """What a fused function has in the place of an array."""

    __slots__ = ()
    node: Node

    @classmethod
    @abstractmethod
    def of(cls, node: Node) -> Self: ...


def input_of(one: Node | float) -> Input:
    return one.form if isinstance(one, Node) else number_kind(one)


class Trace:
    """All that some `roots` need. Values are numbered: first the inputs, and then the calls."""

    def __init__(self, roots: Sequence[Node]) -> None:
        calls, leaves = _in_order(roots)
        numbers = [one for call in calls for one in call.inputs if type(one) in NUMBER_TYPES]
        self.leaves = leaves
        self.numbers = numbers
        places: dict[Node, int] = {leaf: place for place, leaf in enumerate(leaves)}
        places |= {call: place for place, call in enumerate(calls, len(leaves) + len(numbers))}
        number_places = iter(range(len(leaves), len(leaves) + len(numbers)))
        self._calls = tuple(
            (
                call.program if isinstance(call, Call) else call.number,
                tuple(places[one] if isinstance(one, Node) else next(number_places) for one in call.inputs),
            )
            for call in calls
        )
        self._inputs = tuple(input_of(one) for one in (*leaves, *numbers))
        self._results = tuple(places[root] for root in roots)

    def operands(self) -> list[Any]:
        return [*(leaf.array for leaf in self.leaves), *self.numbers]

    def program(self) -> Program:
        key = self._inputs, self._calls, self._results
        if (program := _programs.get(key)) is None:
            if len(_programs) >= _MOST_PROGRAMS:
                _programs.clear()
            program = _programs[key] = self._planned()
        return program

    def _planned(self) -> Program:
        pipeline = Pipeline()
        values: list[Symbol | Number] = programs.symbols_for(pipeline, self._inputs)
        results_of_call: dict[int, list[Symbol]] = {}
        for program, places in self._calls:
            if isinstance(program, int):
                values.append(results_of_call[places[0]][program])
                continue
            outputs = pipeline.include(
                program.plan, [part for place in places for part in _parts(values[place])]
            )
            bounds = pairwise([*programs.places_of_results(program), len(outputs)])
            own = results_of_call[len(values)] = [
                Symbol(pipeline, tuple(outputs[start:stop]), form.dtype)
                for (start, stop), form in zip(bounds, program.results, strict=True)
            ]
            values.append(own[0])
        results = [values[place] for place in self._results]
        return programs.finished(pipeline, [result for result in results if isinstance(result, Symbol)])


_programs: dict[tuple[object, ...], Program] = {}
keeper.on_trim(_programs.clear)


def _parts(value: Symbol | Number) -> Sequence[Any]:
    return value.values if isinstance(value, Symbol) else [value.value]


def _in_order(roots: Sequence[Node]) -> tuple[list[Call | LaterResult], list[Leaf]]:
    """Each call comes after its inputs. It does not recurse, since a loop in a fused function makes a deep graph."""
    calls: list[Call | LaterResult] = []
    leaves: list[Leaf] = []
    seen: set[Node] = set()
    pending: list[tuple[Node, bool]] = [(root, False) for root in reversed(roots)]
    while pending:
        node, has_inputs = pending.pop()
        if has_inputs and not isinstance(node, Leaf):
            calls.append(node)
        elif node not in seen:
            seen.add(node)
            if isinstance(node, Leaf):
                leaves.append(node)
            else:
                pending.append((node, True))
                pending += [(one, False) for one in reversed(node.inputs) if isinstance(one, Node)]
    return calls, leaves
