"""What an `Array` shares with the expressions inside `fuse`: operators, views and reductions."""

import math
import numbers
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from .._native import Span
from .._runtime import dtypes, operands, spans
from . import evaluation, indexing, nodes, reductions
from .nodes import Leaf, Node
from .reductions import Axis


def node_of(value: Any) -> Node | float:
    if isinstance(value, Values):
        return value._node()
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    return leaf_of(value)


def leaf_of(array: Any) -> Leaf:
    operand = operands.borrow(array)
    return Leaf(operand, operand.span)


def compute(function: str, *arguments: Any) -> Any:
    """The result of a function of `Program`'s, or inside `fuse` an expression for it."""
    children = [node_of(argument) for argument in arguments]
    if not any(isinstance(child, Node) for child in children):
        children[0] = leaf_of(arguments[0])
    node = nodes.branch(function, *children)
    is_deferred = any(isinstance(argument, Expression) for argument in arguments)
    return Expression(node) if is_deferred else evaluation.evaluate(node)


def _operator(function: str, *, is_swapped: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        return self._operate(function, other, is_swapped)

    return method


def _in_place(function: str, *, is_logical: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if is_logical:
            _check_booleans(self, other)
        self._assign(nodes.branch(function, self._node(), node_of(other)))
        return self

    return method


def _logical(function: str, *arguments: Any) -> Any:
    _check_booleans(*arguments)
    return compute(function, *arguments)


def _check_booleans(*arguments: Any) -> None:
    if any(operands.dtype_of(argument) != "bool" for argument in arguments):
        raise TypeError("&, |, ^ and ~ take only booleans, such as the results of comparisons")


def check_broadcast(source: Node, shape: tuple[int, ...]) -> None:
    if np.broadcast_shapes(source.shape, shape) != shape:
        raise ValueError(f"could not broadcast input array from shape {source.shape} into shape {shape}")


# NumPy's functions, and a `Program`'s names for them.
_ARITHMETIC = ("add", "subtract", "multiply", "divide", "power", "negative", "sqrt", "exp", "log", "floor")
_ORDER = ("minimum", "maximum", "less", "less_equal", "equal", "not_equal")
_UFUNCS = {name: name for name in _ARITHMETIC + _ORDER} | {"absolute": "abs", "rint": "round"}
_SWAPPED_UFUNCS = {"greater": "less", "greater_equal": "less_equal"}
_LOGICAL_UFUNCS = {"bitwise_and": "minimum", "bitwise_or": "maximum", "bitwise_xor": "not_equal"}


class Values(ABC):
    """Elements with a shape and a type."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    @abstractmethod
    def _node(self) -> Node: ...

    @abstractmethod
    def _viewed(self, view: Callable[[Span], Span]) -> Self: ...

    @abstractmethod
    def _of_node(self, node: Node) -> Self: ...

    @abstractmethod
    def _of_result(self, array: Any) -> Self: ...

    @abstractmethod
    def _assign(self, node: Node) -> None:
        """Replaces the elements, and keeps the type and the shape."""

    def _operate(self, function: str, other: Any, is_swapped: bool) -> Any:
        if other is None or isinstance(other, str):
            return NotImplemented
        return compute(function, other, self) if is_swapped else compute(function, self, other)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._node().shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._node().dtype)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Self:
        view = self._viewed(lambda span: indexing.indexed(span, key))
        return view.copy() if indexing.is_element(key, self.ndim) else view

    def copy(self) -> Self:
        """A contiguous copy."""
        return self._of_node(self._node())

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy()

    def transpose(self, *axes: Any) -> Self:
        """A view with the axes in that order, or else reversed."""
        given = axes[0] if len(axes) == 1 and (axes[0] is None or np.iterable(axes[0])) else axes
        order: Sequence[int] = range(self.ndim)[::-1]
        if given:
            order = np.lib.array_utils.normalize_axis_tuple(given, self.ndim)
        if len(order) != self.ndim:
            raise ValueError(f"axes don't match array: it has {self.ndim}, not {len(order)}")
        return self._viewed(lambda span: spans.transposed(span, order))

    @property
    def T(self) -> Self:
        return self.transpose()

    def astype(self, dtype: Any) -> Self:
        """The nearest values of that type. Unlike NumPy's, integers are rounded, and saturate."""
        return self._of_node(nodes.cast(self._node(), dtypes.name_of(dtype)))

    __add__, __radd__ = _operator("add"), _operator("add", is_swapped=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", is_swapped=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", is_swapped=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", is_swapped=True)
    __pow__, __rpow__ = _operator("power"), _operator("power", is_swapped=True)
    __lt__, __gt__ = _operator("less"), _operator("less", is_swapped=True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", is_swapped=True)
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")
    __iadd__, __isub__, __imul__ = _in_place("add"), _in_place("subtract"), _in_place("multiply")
    __itruediv__, __ipow__ = _in_place("divide"), _in_place("power")
    __iand__, __ior__ = _in_place("minimum", is_logical=True), _in_place("maximum", is_logical=True)
    __ixor__ = _in_place("not_equal", is_logical=True)

    def __neg__(self) -> Any:
        return compute("negative", self)

    def __abs__(self) -> Any:
        return compute("abs", self)

    def __and__(self, other: Any) -> Any:
        return _logical("minimum", self, other)

    def __or__(self, other: Any) -> Any:
        return _logical("maximum", self, other)

    def __xor__(self, other: Any) -> Any:
        return _logical("not_equal", self, other)

    def __invert__(self) -> Any:
        return _logical("equal", self, False)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method != "__call__" or options:
            return NotImplemented
        if name in _SWAPPED_UFUNCS:
            return compute(_SWAPPED_UFUNCS[name], *inputs[::-1])
        if name in _LOGICAL_UFUNCS:
            return _logical(_LOGICAL_UFUNCS[name], *inputs)
        return compute(_UFUNCS[name], *inputs) if name in _UFUNCS else NotImplemented

    def _reduced(
        self, statistic: str, axis: Axis, dtype: Any, out: None, keepdims: bool, ddof: float = 0
    ) -> Self:
        _refuse(out)
        return self._of_result(reductions.reduce(self._node(), statistic, axis, dtype, keepdims, ddof))

    def sum(self, axis: Axis = None, dtype: Any = None, out: None = None, keepdims: bool = False) -> Self:
        """The sum along `axis`, or of all. That of integers is an exact `int64`, or an `OverflowError`."""
        return self._reduced("sum", axis, dtype, out, keepdims)

    def mean(self, axis: Axis = None, dtype: Any = None, out: None = None, keepdims: bool = False) -> Self:
        """The mean along `axis`, or of all."""
        return self._reduced("mean", axis, dtype, out, keepdims)

    def var(
        self, axis: Axis = None, dtype: Any = None, out: None = None, ddof: float = 0, keepdims: bool = False
    ) -> Self:
        """The variance along `axis`, or of all."""
        return self._reduced("var", axis, dtype, out, keepdims, ddof)

    def std(
        self, axis: Axis = None, dtype: Any = None, out: None = None, ddof: float = 0, keepdims: bool = False
    ) -> Self:
        """The standard deviation along `axis`, or of all."""
        return self._reduced("std", axis, dtype, out, keepdims, ddof)

    def min(self, axis: Axis = None, out: None = None, keepdims: bool = False) -> Self:
        """The least element along `axis`, or of all. A NaN wins."""
        return self._reduced("min", axis, None, out, keepdims)

    def max(self, axis: Axis = None, out: None = None, keepdims: bool = False) -> Self:
        """The greatest element along `axis`, or of all. A NaN wins."""
        return self._reduced("max", axis, None, out, keepdims)

    def argmin(self, axis: Axis = None, out: None = None, keepdims: bool = False) -> Self:
        """The first index of the least element along `axis`, or of all. A NaN wins."""
        return self._reduced("argmin", axis, None, out, keepdims)

    def argmax(self, axis: Axis = None, out: None = None, keepdims: bool = False) -> Self:
        """The first index of the greatest element along `axis`, or of all. A NaN wins."""
        return self._reduced("argmax", axis, None, out, keepdims)

    def any(self, axis: Axis = None, out: None = None, keepdims: bool = False) -> Self:
        """Whether any element is other than 0."""
        _refuse(out)
        return self._of_result(reductions.truth(self._node(), "max", axis, keepdims))

    def all(self, axis: Axis = None, out: None = None, keepdims: bool = False) -> Self:
        """Whether all elements are other than 0."""
        _refuse(out)
        return self._of_result(reductions.truth(self._node(), "min", axis, keepdims))

    def cumsum(self, axis: int | None = None, dtype: Any = None, out: None = None) -> Self:
        """The running sums along `axis`, or of all the elements in one row."""
        _refuse(out)
        return self._of_result(reductions.cumsum(self._node(), axis, dtype))

    def quantile(self, q: float) -> float:
        """The exact quantile of all elements, for `q` from 0 to 1. It waits for the GPU."""
        return reductions.quantile(self._node(), q)


def _refuse(out: object) -> None:
    """The argument exists because NumPy's functions pass it on."""
    if out is not None:
        raise NotImplementedError("reductions take no `out`; assign the result")


class Expression(Values):
    """What a fused function has in the place of an array. Its values have not been computed."""

    __slots__ = ("__weakref__", "_aliases", "_array", "_is_argument", "_root")

    def __init__(self, root: Node, array: Any = None, *, is_argument: bool = False) -> None:
        self._root, self._array, self._is_argument = root, array, is_argument
        # The expressions that would share its memory if they were arrays. They all have this one list.
        self._aliases = [weakref.ref(self)]

    def _node(self) -> Node:
        return self._root

    def _viewed(self, view: Callable[[Span], Span]) -> Self:
        viewed = type(self)(nodes.viewed(self._root, view), is_argument=self._is_argument)
        self._aliases += viewed._aliases
        viewed._aliases = self._aliases
        return viewed

    def _assign(self, node: Node) -> None:
        if self._is_argument or sum(alias() is not None for alias in self._aliases) > 1:
            raise TypeError(
                "a fused function cannot change an argument in place, nor an array that shares its elements "
                "with a view; write x = x + y instead of x += y"
            )
        check_broadcast(node, self.shape)
        self._root, self._array = nodes.cast(node, self._root.dtype), None

    def _of_node(self, node: Node) -> Self:
        return type(self)(node)

    def _of_result(self, array: Any) -> Self:
        return type(self)(leaf_of(array), array)

    def _evaluate(self) -> Any:
        return evaluation.evaluate(self._root) if self._array is None else self._array

    def __bool__(self) -> bool:
        raise TypeError("a fused function cannot branch on its arrays; use ironwarp.where")

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError(
            "a fused function can only use operators, views, reductions and ironwarp's arithmetic"
        )

    def __repr__(self) -> str:
        return f"<ironwarp expression of {self.dtype} with shape {self.shape}>"
