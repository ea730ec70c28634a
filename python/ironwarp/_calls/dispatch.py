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
from .._runtime import dtypes, keeper, masks, operands
from . import labels, programs
from .deferred import Call, Deferred, LaterResult, Leaf, Node, input_of
from .programs import DISPATCHER, Recipe
from .run import NUMBER_TYPES, Borrowed
from .symbols import Form, Symbol

_short_call = DISPATCHER.call


def call(build: Callable[..., Symbol], array: Any, output: Any, *arguments: object) -> Any:
    """`output` is `None` for the call's own type, another type, or an array to fill. `Recipe` describes `build`."""
    if (result := _short_call((array,), build, True, output, arguments)) is not None:
        return result
    own = masks.unmasked(array) if type(array) in NUMBER_TYPES else array
    return _general_call((own,), (build, True, output, arguments))


def call_on(build: Callable[..., Symbol], values: tuple[Any, ...], output: Any, *arguments: object) -> Any:
    """The same for several `values`, which may be Python's numbers. At least one is an array."""
    if (result := _short_call(values, build, False, output, arguments)) is not None:
        return result
    return _general_call(values, (build, False, output, arguments))


def call_for_all(
    build: Callable[..., list[Symbol]], values: tuple[Any, ...], *arguments: object
) -> list[Any]:
    """As `call_on`, for a call with several results, which are all new arrays."""
    if (results := DISPATCHER.call_for_all(values, build, None, arguments)) is not None:
        return results
    recipe = build, False, None, arguments
    if all(type(one) in operands.KINDS or type(one) in NUMBER_TYPES for one in values):
        borrowed = Borrowed(values)
        return borrowed.produce(program_for(borrowed, recipe))
    first = deferred_call(tuple(map(node_of, values)), recipe)
    for one in values:
        if isinstance(one, Deferred):
            later = [
                LaterResult(number, (first,), form) for number, form in enumerate(first.program.results)
            ][1:]
            return [one.of(first), *map(one.of, later)]
    return run(first.program, values)


def fetch_integer(build: Callable[..., Symbol], array: Any) -> int:
    """The one `int64` that `build` makes of an array in memory. It waits for the GPU."""
    if (fetched := DISPATCHER.fetch_integer(array, build)) is not None:
        keeper.release_after_wait(fetched[1])
        return fetched[0]
    borrowed = Borrowed([array])
    return int(borrowed.fetch(program_for(borrowed, (build, True, None, ()))))


def _general_call(values: Sequence[Any], recipe: Recipe) -> Any:
    build, takes_one, output, arguments = recipe
    fills = output is not None and not dtypes.is_dtype(output)
    # Loops, since a generator costs more than a small call's checks.
    is_plain = True
    for one in values:
        if type(one) not in operands.KINDS and type(one) not in NUMBER_TYPES:
            if isinstance(one, Deferred):
                _refuse_output(fills, "in a fused function")
                return one.of(deferred_call(tuple(map(node_of, values)), recipe))
            is_plain = False
    if not is_plain:
        arrays = [labels.unlabelled(one) for one in values]
        is_lazy = any(map(operands.is_dask, arrays))
        _refuse_output(fills and is_lazy, "for a Dask array")
        if not fills and (is_lazy or any(map(labels.is_labelled, values))):
            return run(_program(tuple(map(node_of, values)), recipe), values)[0]
        values = arrays

    borrowed = Borrowed(values)
    if not fills:
        return borrowed.produce(
            program_for(borrowed, recipe), None if output is None else dtypes.name_of(output)
        )[0]
    written = operands.borrow_output(output, borrowed.lead)
    return borrowed.fill(program_for(borrowed, (build, takes_one, written.span.dtype, arguments)), written)


def _refuse_output(fills: bool, where: str) -> None:
    if fills:
        raise TypeError(f"the output {where} can only be a type; store the result instead")


def program_for(borrowed: Borrowed, recipe: Recipe) -> Program:
    return DISPATCHER.cached(borrowed.inputs, recipe, lambda: programs.built(borrowed.forms(), recipe))


def _program(nodes: Sequence[Node | float], recipe: Recipe) -> Program:
    """For inputs that have no memory to borrow."""
    inputs = tuple(map(input_of, nodes))
    return DISPATCHER.cached((), (inputs, recipe), lambda: programs.built(inputs, recipe))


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


def deferred_call(nodes: tuple[Node | float, ...], recipe: Recipe) -> Call:
    program = _program(nodes, recipe)
    return Call(program, nodes, program.results[0])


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
