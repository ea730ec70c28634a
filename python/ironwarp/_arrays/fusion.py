"""`fuse`, and the expressions that a fused function has in the place of its arrays."""

import functools
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple, Self, overload

import numpy as np

from .._calls import dispatch, labels
from .._calls.deferred import Deferred, Leaf, Node, Trace
from .._calls.programs import Recipe
from .._native import Dispatcher, Program
from .._runtime import operands
from . import arithmetic, indexing
from .values import Values

Function = Callable[..., Any]

# A recorded function forgets its recordings when it has this many.
_MOST_RECORDINGS = 16

_is_recording = ContextVar("ironwarp_is_recording", default=False)


class Expression(Values, Deferred):
    """What a fused function has in the place of an array. Its values have not been computed."""

    __slots__ = ("__weakref__", "_aliases", "_is_argument", "node")

    def __init__(self, node: Node, *, is_argument: bool = False) -> None:
        self.node, self._is_argument = node, is_argument
        # The expressions that would share its memory if they were arrays. They all have this one list.
        self._aliases = [weakref.ref(self)]

    @classmethod
    def of(cls, node: Node) -> Self:
        return cls(node)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.node.form.shape

    @property
    def _type_name(self) -> str:
        return self.node.form.dtype

    def _viewed(self, view: indexing.View) -> Self:
        return self._sharing_with(self._call(indexing.viewed, None, tuple(view)))

    def _reshaped(self, lengths: tuple[int, ...]) -> Self:
        return self._sharing_with(self._call(indexing.reshaped, None, lengths))

    def _sharing_with(self, viewed: Self) -> Self:
        self._aliases += viewed._aliases
        viewed._aliases, viewed._is_argument = self._aliases, self._is_argument
        return viewed

    def _can_change(self) -> bool:
        """Whether an update in place would be seen through this expression alone."""
        return not self._is_argument and sum(alias() is not None for alias in self._aliases) == 1

    def _assign(self, function: str, values: tuple[Any, ...]) -> None:
        if not self._can_change():
            raise TypeError(
                "a fused function cannot change an argument in place, nor an array that shares its elements "
                "with a view; write x = x + y instead of x += y"
            )
        self.node = dispatch.call_on(arithmetic.assigned, values, self._type_name, function, self.shape).node

    def _fetched(self, recipe: Recipe) -> float:
        if _is_recording.get():
            raise TypeError(
                "a function with record=True cannot fetch a number, which every replay would then reuse"
            )
        trace = Trace([dispatch.deferred_call((self.node,), recipe)])
        return float(dispatch.fetch(trace.program(), trace.operands()))

    def __bool__(self) -> bool:
        raise TypeError("a fused function cannot branch on its arrays; use ironwarp.where")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """An argument that is NumPy's already has its values, and so can be a filter's weights or footprint."""
        if not isinstance(self.node, Leaf) or type(self.node.array) is not np.ndarray:
            raise TypeError("a fused function can only give its arrays to ironwarp's own operations")
        if _is_recording.get():
            raise TypeError(
                "a function with record=True cannot read an array's values, which every replay would then reuse; "
                "pass weights as a list"
            )
        return np.array(np.broadcast_to(self.node.array, self.shape), dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<ironwarp expression of {self._type_name} with shape {self.shape}>"


@overload
def fuse(function: Function, *, record: bool = ...) -> Function: ...
@overload
def fuse(*, record: bool = ...) -> Callable[[Function], Function]: ...
def fuse(function: Function | None = None, *, record: bool = False) -> Any:
    """Makes one pipeline of a function of arrays. Its results are those of the function itself.

    The function may use any of ironwarp's operations, and may return a tuple. Its arguments may be numbers and arrays of
    any one library, Dask's and xarray's too. It cannot change them, so `x += 1` of one raises a `TypeError`.
    Neighbouring arithmetic, with a reduction after it, becomes one kernel, and intermediate arrays share memory.
    Host data crosses the bus once, and a Dask array gets one task for each chunk.

    With `record=True` the function runs only once for each set of shapes, types and other arguments, and a GPU replays
    its work as a CUDA graph. Any global or other outer variable then keeps the value that it had in that run.
    """
    if function is None:
        return functools.partial(fuse, record=record)
    recordings: dict[bytes, _Traced] = {}

    @functools.wraps(function)
    def fused(*arguments: Any, **keywords: Any) -> Any:
        given = (*arguments, *keywords.values())
        key = _signature(given, keywords) if record else None
        if key is not None and (traced := recordings.get(key)) is not None:
            return traced.run(given)

        expressions = [
            Expression(dispatch.leaf_of(one), is_argument=True) if _is_array(one) else one for one in given
        ]
        named = dict(zip(keywords, expressions[len(arguments) :], strict=True))
        token = _is_recording.set(record or _is_recording.get())
        try:
            result = function(*expressions[: len(arguments)], **named)
        finally:
            _is_recording.reset(token)
        if any(isinstance(one, Expression) for one in given):
            # A fused function that another calls becomes a part of that one's pipeline.
            return result
        traced = _Traced.of(result, expressions)
        if traced is None:
            return result
        if key is not None:
            if len(recordings) >= _MOST_RECORDINGS:
                recordings.clear()
            traced = recordings[key] = traced.recorded(given)
        return traced.run(given)

    return fused


def _type_of(array: Any) -> object:
    """NumPy may lack the type of one of our own arrays."""
    return array._type_name if isinstance(array, Values) else array.dtype


def _is_array(value: Any) -> bool:
    if type(value) in operands.KINDS or isinstance(value, np.ndarray):
        return True
    return (
        operands.is_dask(value) or labels.is_labelled(value) or operands.kind_of(value) is not operands.NumPy
    )


def _signature(given: tuple[Any, ...], keywords: dict[str, Any]) -> bytes | None:
    """`None` if some argument cannot be compared with those of other calls."""
    # This function's own address marks an array, and a `torch.Size` is no plain tuple.
    described = [
        (_signature, tuple(one.shape), _type_of(one)) if _is_array(one) else _nested(one) for one in given
    ]
    return Dispatcher.key((described, tuple(keywords)))


def _nested(value: Any) -> Any:
    """A recording may hold on to an array within a list, so that array counts by its identity as well as its values."""
    return (id(value), value) if isinstance(value, np.ndarray) else _mapped(value, _nested)


class _Place(NamedTuple):
    """Stands for one of a program's results."""

    number: int


class _Traced(NamedTuple):
    """One run of a fused function, as a program that can run again on other arrays."""

    program: Program
    operands: list[Any]
    """With `None` for those that are arguments of the function."""
    arguments: list[tuple[int, int]]
    """The place of each such operand, and that of its argument."""
    template: Any
    """What the function returned, with a `_Place` for each expression."""
    kept: list[Any]
    """The other arguments, since types and functions count in a signature by their addresses."""

    @classmethod
    def of(cls, result: Any, expressions: list[Any]) -> Self | None:
        """`None` if the function returned no expression."""
        roots: list[Node] = []
        template = _template(result, roots)
        if not roots:
            return None
        trace = Trace(roots)
        places = {one.node: place for place, one in enumerate(expressions) if isinstance(one, Expression)}
        arguments = [(place, places[leaf]) for place, leaf in enumerate(trace.leaves) if leaf in places]
        others = trace.operands()
        for place, _ in arguments:
            others[place] = None
        return cls(trace.program(), others, arguments, template, [])

    def recorded(self, given: tuple[Any, ...]) -> Self:
        program = Program(self.program.plan.recorded(), self.program.results)
        return self._replace(
            program=program, kept=[_type_of(one) if _is_array(one) else _nested(one) for one in given]
        )

    def run(self, given: tuple[Any, ...]) -> Any:
        values = self.operands.copy()
        for place, argument in self.arguments:
            values[place] = given[argument]
        return _filled(self.template, dispatch.run(self.program, values))


def _template(result: Any, roots: list[Node]) -> Any:
    if isinstance(result, Expression):
        roots.append(result.node)
        return _Place(len(roots) - 1)
    return _mapped(result, lambda item: _template(item, roots))


def _filled(template: Any, results: list[Any]) -> Any:
    if type(template) is _Place:
        return results[template.number]
    return _mapped(template, lambda item: _filled(item, results))


def _mapped(container: Any, change: Callable[[Any], Any]) -> Any:
    """A tuple, a named tuple, a list or a dictionary with each item changed. Anything else stays as it is."""
    if type(container) is dict:
        return {name: change(item) for name, item in container.items()}
    if isinstance(container, tuple) and hasattr(container, "_make"):
        return container._make(map(change, container))
    return type(container)(map(change, container)) if type(container) in (tuple, list) else container
