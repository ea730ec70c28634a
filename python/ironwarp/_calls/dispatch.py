"""From a function's arguments to its result, for any kind of array.

arrays ──┬── a repeated call on a GPU ──> the extension's short path
         ├── in a fused function ───────> deferred.py
         ├── xarray's ──────────────────> labels.py, around one of the next two
         ├── Dask's ────────────────────> lazy.py
         └── any others ────────────────> run.py
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from .._native import Program
from .._runtime import dtypes, masks, operands
from . import labels, programs
from .deferred import Call, Deferred, Leaf, Node, input_of
from .programs import DISPATCHER, Recipe
from .run import NUMBER_TYPES, Borrowed
from .symbols import Form, Symbol

_short_call = DISPATCHER.call


def call(build: Callable[..., Symbol], array: Any, output: Any, *arguments: object) -> Any:
    """`output` is `None` for the call's own type, another type, or an array to fill. `Recipe` describes `build`."""
    if (result := _short_call((array,), (build, True, output, arguments))) is not None:
        return result
    own = masks.unmasked(array) if type(array) in NUMBER_TYPES else array
    return _general_call([own], Recipe(build, True, output, arguments))


def call_on(build: Callable[..., Symbol], values: tuple[Any, ...], output: Any, *arguments: object) -> Any:
    """The same for several `values`, which may be Python's numbers. At least one is an array."""
    if (result := _short_call(values, (build, False, output, arguments))) is not None:
        return result
    return _general_call(values, Recipe(build, False, output, arguments))


def _general_call(values: Sequence[Any], recipe: Recipe) -> Any:
    fills = recipe.output is not None and not dtypes.is_dtype(recipe.output)
    asked = None if recipe.output is None or fills else dtypes.name_of(recipe.output)
    if not all(type(one) in operands.KINDS or type(one) in NUMBER_TYPES for one in values):
        if any(isinstance(one, Deferred) for one in values):
            _refuse_output(fills, "in a fused function")
            return _defer(values, recipe, asked)
        arrays = [labels.unlabelled(one) for one in values]
        is_lazy = any(map(operands.is_dask, arrays))
        _refuse_output(fills and is_lazy, "for a Dask array")
        if not fills and (is_lazy or any(map(labels.is_labelled, values))):
            return run(
                _program([input_of(node_of(one)) for one in values], recipe, asked, is_stored=True), values
            )[0]
        values = arrays

    borrowed = Borrowed(values)
    if not fills:
        return borrowed.produce(program_for(borrowed, recipe), asked)[0]
    output = operands.borrow_output(recipe.output, borrowed.lead)
    return borrowed.fill(program_for(borrowed, recipe._replace(output=output.span.dtype)), output)


def _refuse_output(fills: bool, where: str) -> None:
    if fills:
        raise TypeError(f"the output {where} can only be a type; store the result instead")


def program_for(borrowed: Borrowed, recipe: Recipe) -> Program:
    """The recipe's `output` is `None` or a type."""

    def make() -> Program:
        asked = None if recipe.output is None else dtypes.plain(dtypes.name_of(recipe.output))
        return programs.built(borrowed.inputs(), recipe, asked, is_stored=True)

    return programs.cached(borrowed.spans_and_numbers(), tuple(recipe), make)


def _program(
    inputs: Sequence[programs.Input], recipe: Recipe, asked: str | None, *, is_stored: bool
) -> Program:
    """For inputs that have no memory to borrow."""
    described = tuple(tuple(one) if isinstance(one, Form) else one for one in inputs)
    return programs.cached(
        (),
        (described, is_stored, *recipe),
        lambda: programs.built(inputs, recipe, asked and dtypes.plain(asked), is_stored=is_stored),
    )


def leaf_of(array: Any) -> Leaf:
    data = labels.unlabelled(array)
    if operands.is_dask(data):
        if any(map(math.isnan, data.shape)):
            raise ValueError(
                "the Dask array's chunks have unknown sizes; call its compute_chunk_sizes() first"
            )
        return Leaf(array, Form(dtypes.plain(dtypes.name_of(data.dtype)), data.shape))
    span = operands.borrow(data).span
    return Leaf(array, Form(span.dtype, span.shape))


def node_of(value: Any) -> Node | float:
    if type(value) in NUMBER_TYPES:
        number: float = value
        return number
    return value.node if isinstance(value, Deferred) else leaf_of(value)


def deferred_call(nodes: Sequence[Node | float], recipe: Recipe, asked: str | None = None) -> Call:
    program = _program([input_of(node) for node in nodes], recipe, asked, is_stored=False)
    return Call(program, tuple(nodes), program.results[0])


def _defer(values: Sequence[Any], recipe: Recipe, asked: str | None) -> Deferred:
    kind = next(type(one) for one in values if isinstance(one, Deferred))
    return kind.of(deferred_call([node_of(one) for one in values], recipe, asked))


def run(program: Program, values: Sequence[Any]) -> list[Any]:
    """The results of a program whose inputs have the forms of the `values`."""
    if (results := DISPATCHER.run(program, values)) is not None:
        return results
    arrays = [labels.unlabelled(one) for one in values]
    if any(map(operands.is_dask, arrays)):
        from . import lazy

        results = lazy.run(program, arrays)
    else:
        results = Borrowed(arrays).produce(program)
    return labels.labelled(program, values, results) if any(map(labels.is_labelled, values)) else results


def fetch(program: Program, values: Sequence[Any]) -> NDArray[Any]:
    """The same for one result, which comes to the host."""
    arrays = [labels.unlabelled(one) for one in values]
    if any(map(operands.is_dask, arrays)):
        raise TypeError(
            "a number cannot be fetched from a Dask array, which is lazy; compute that array first"
        )
    return Borrowed(arrays).fetch(program)
