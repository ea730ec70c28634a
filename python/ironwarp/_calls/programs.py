"""Builds the plan of a call, and caches it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._native import Dispatcher, Pipeline, Program
from .._runtime import dtypes
from .symbols import Form, Number, Symbol

Input = Form | type
"""An array's form, or the Python type of a number."""

DISPATCHER = Dispatcher()


class Recipe(NamedTuple):
    """All of a call but its arrays and numbers."""

    build: Callable[..., Symbol]
    """Checks the arguments, and adds the call to a pipeline. It is given the inputs, the type that the caller asked for
    or `None`, and then the `arguments`."""
    takes_one: bool
    """Whether `build` is given its one input, and not a list."""
    output: Any
    """`None`, or the type that the caller asked for, as the caller gave it."""
    arguments: tuple[Any, ...]


def symbols_for(pipeline: Pipeline, inputs: Sequence[Input]) -> list[Any]:
    return [
        Symbol.input(pipeline, one)
        if isinstance(one, Form)
        else Number(pipeline.number(), not issubclass(one, float))
        for one in inputs
    ]


def finished(pipeline: Pipeline, results: Sequence[Symbol]) -> Program:
    plan = pipeline.finish([value for result in results for value in result.values])
    return Program(plan, tuple(result.form for result in results))


def built(inputs: Sequence[Input], recipe: Recipe, asked: str | None, *, is_stored: bool) -> Program:
    """Unless it `is_stored`, the result is for a longer pipeline, and stays in the type in which it is held."""
    pipeline = Pipeline()
    symbols = symbols_for(pipeline, inputs)
    result = recipe.build(symbols[0] if recipe.takes_one else symbols, asked, *recipe.arguments)
    return finished(pipeline, [result.encoded() if is_stored else result])


def cached(operands: Sequence[Any], arguments: tuple[Any, ...], make: Callable[[], Program]) -> Program:
    """The program for `operands`, which are spans and numbers, and `arguments`, which say all else that it depends on."""
    key = Dispatcher.key(operands, arguments)
    if key is None or (program := DISPATCHER.find(key)) is None:
        program = make()
        if key is not None:
            DISPATCHER.remember(key, program, arguments)
    return program


def places_of_results(program: Program) -> list[int]:
    """For each result, the place of its first output among the plan's."""
    widths = [1 + (form.dtype in dtypes.PARTS) for form in program.results]
    return [sum(widths[:index]) for index in range(len(widths))]
