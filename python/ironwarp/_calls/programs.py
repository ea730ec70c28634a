"""Builds the plan of a call, and caches it."""

from collections.abc import Callable, Sequence
from typing import Any

from .._native import Dispatcher, Pipeline, Program
from .._runtime import dtypes, keeper
from .symbols import Form, Number, Symbol

Input = Form | str
"""An array's form, or the `number_kind` of a number."""

DISPATCHER = Dispatcher()
keeper.on_trim(DISPATCHER.forget)


Recipe = tuple[Callable[..., Symbol | list[Symbol]], bool, Any, tuple[Any, ...]]
"""All of a call but its arrays and numbers:

1. `build`, which checks the arguments and adds the call to a pipeline. It is given the inputs, then the name of the type
   that the caller asked for or `None`, and then the arguments. It gives the result, or a list of results.
2. Whether `build` is given its one input, and not a list.
3. `None`, or the type that the caller asked for, as the caller gave it.
4. The other arguments.
"""


_KEEP_ORDER: set[Callable[..., Symbol]] = set()


def keeps_order(build: Callable[..., Symbol]) -> Callable[..., Symbol]:
    """Marks a call whose result has its axes in memory in the order of its first array's, as NumPy's ufuncs' results do.

    Arithmetic on a transposed array then needs no transposition.
    """
    _KEEP_ORDER.add(build)
    return build


def symbols_for(pipeline: Pipeline, inputs: Sequence[Input]) -> list[Any]:
    return [
        Symbol.input(pipeline, one) if isinstance(one, Form) else Number(pipeline.number(one))
        for one in inputs
    ]


def finished(pipeline: Pipeline, results: Sequence[Symbol], *, keeps_order: bool = False) -> Program:
    plan = pipeline.finish([value for result in results for value in result.values])
    return Program(plan, tuple(result.form for result in results), keeps_order)


def built(inputs: Sequence[Input], recipe: Recipe) -> Program:
    (build, takes_one, output, arguments), pipeline = recipe, Pipeline()
    symbols = symbols_for(pipeline, inputs)
    asked = None if output is None else dtypes.plain(dtypes.name_of(output))
    result = build(symbols[0] if takes_one else symbols, asked, *arguments)
    return finished(
        pipeline, result if isinstance(result, list) else [result], keeps_order=build in _KEEP_ORDER
    )


def places_of_results(program: Program) -> list[int]:
    """For each result, the place of its first output among the plan's."""
    widths = [1 + (form.dtype in dtypes.PARTS) for form in program.results]
    return [sum(widths[:index]) for index in range(len(widths))]
