"""Expressions as trees, and the type and shape of each."""

import functools
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .._native import Span
from .._runtime import dtypes, spans
from .._runtime.operands import Operand

_COMPARISONS = frozenset({"less", "less_equal", "equal", "not_equal"})
# Their result is one of their arguments, or as good as one.
_SELECTIONS = frozenset({"minimum", "maximum", "where", "abs", "round", "floor"})
# These functions give integer values when all their arguments have integer values.
_INTEGRAL = _SELECTIONS | {"add", "subtract", "multiply", "negative"}
_NARROW_FLOATS = {"float16": struct.Struct("<e"), "float32": struct.Struct("<f")}


@dataclass(eq=False, slots=True)
class Leaf:
    operand: Operand
    span: Span
    """A view of the operand's."""

    @property
    def dtype(self) -> str:
        return self.span.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.span.shape

    @property
    def is_integral(self) -> bool:
        return not dtypes.is_float(self.dtype)


@dataclass(eq=False, slots=True)
class Branch:
    function: str
    """As `Program` names it."""
    arguments: tuple["Leaf | Branch | float", ...]
    dtype: str
    shape: tuple[int, ...]
    is_integral: bool
    """Whether its values are sure to be whole numbers, whatever its type."""


Node = Leaf | Branch


def branch(function: str, *arguments: Node | float) -> Branch:
    shapes = {argument.shape for argument in arguments if isinstance(argument, Node)}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    dtype = _result_type(function, arguments)
    values = arguments[1:] if function == "where" else arguments
    are_integral, types = True, []
    for one in values:
        if isinstance(one, Node):
            types.append(one.dtype)
            are_integral = are_integral and one.is_integral
        elif not isinstance(one, int):
            are_integral = False
    if not are_integral and 0 < len(types) < len(values):
        promoted = operator_type("add", *types)
        arguments = tuple(one if isinstance(one, Node) else rounded(one, promoted) for one in arguments)
    is_integral = not dtypes.is_float(dtype) or (are_integral and function in _INTEGRAL)
    return Branch(function, arguments, dtype, shape, is_integral)


def rounded(number: float, dtype: str) -> float:
    """`number` in the type of the array that it meets, as in NumPy, unless it is beyond that type's range."""
    if (packing := _NARROW_FLOATS.get(dtype)) is None:
        return number
    try:
        return packing.unpack(packing.pack(float(number)))[0] or number
    except OverflowError:
        return number


def compared(branches: Sequence[Branch], computed_as: str) -> set[Branch]:
    """The `branches` that a program must round to their own type, so that its comparisons are those of unfused code.

    Each branch comes after its arguments. Whole numbers are left exact.
    """
    feeding: set[Branch] = set()
    for one in reversed(branches):
        if one in feeding or one.function in _COMPARISONS:
            feeding.update(argument for argument in one.arguments if isinstance(argument, Branch))
    return {one for one in feeding if not one.is_integral and one.dtype not in (computed_as, one.function)}


def cast(node: Node, dtype: str) -> Node:
    """The nearest values of that type. Any but 0 are true."""
    if dtype == node.dtype:
        return node
    if dtype == "bool":
        return branch("not_equal", node, 0)
    return Branch(dtype, (node,), dtype, node.shape, is_integral=not dtypes.is_float(dtype))


def _result_type(function: str, arguments: tuple[Node | float, ...]) -> str:
    values = arguments[1:] if function == "where" else arguments
    types = tuple(value.dtype for value in values if isinstance(value, Node))
    if function in _SELECTIONS:
        numbers = [value for value in values if not isinstance(value, Node)]
        if not types:
            return (
                "float32" if any(isinstance(one, float) for one in numbers) else np.result_type(*numbers).name
            )
        common = np.result_type(*types)
        if common.kind != "c" and all(dtypes.holds(common.name, number) for number in numbers):
            return common.name
    return operator_type(function, *types)


@functools.cache
def operator_type(function: str, *types: str) -> str:
    """That of the result of arithmetic or a comparison, on arrays of these types and any numbers."""
    if any(dtype.startswith("complex") for dtype in types):
        raise TypeError("ironwarp has no arithmetic of complex numbers; take the real and imaginary parts")
    if function in _COMPARISONS:
        return "bool"
    return "float16" if set(types) == {"float16"} else dtypes.floats_for(*types)


def viewed(root: Node, view: Callable[[Span], Span]) -> Node:
    """The tree whose values are that view of this one's."""
    return _viewed(root, lambda span: view(spans.broadcast(span, root.shape)), {})


def _viewed(node: Node, view: Callable[[Span], Span], done: dict[Node, Node]) -> Node:
    """Not a closure: a recursive closure is a reference cycle, which would keep the borrowed arrays alive."""
    if node in done:
        return done[node]
    if isinstance(node, Leaf):
        done[node] = Leaf(node.operand, view(node.span))
    else:
        arguments = tuple(
            _viewed(one, view, done) if isinstance(one, Node) else one for one in node.arguments
        )
        shape = next(one.shape for one in arguments if isinstance(one, Node))
        done[node] = Branch(node.function, arguments, node.dtype, shape, node.is_integral)
    return done[node]
