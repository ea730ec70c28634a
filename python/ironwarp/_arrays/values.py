"""What an `Array` shares with the expressions inside `fuse`: operators, views and reductions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from .._calls.dispatch import call, call_on
from .._calls.programs import Recipe
from .._runtime import dtypes
from . import arithmetic, compaction, indexing, keys, reductions, selection, sorting
from .arguments import refuse_out
from .arithmetic import compute
from .numpy_functions import array_function
from .reductions import Axis


def _operator(function: str, *, is_swapped: bool = False) -> Callable[[Any, Any], Any]:
    build = arithmetic.elementwise

    def method(self: Any, other: Any) -> Any:
        if type(other) not in (type(self), float, int):
            if other is None or isinstance(other, str):
                return NotImplemented
            other = arithmetic.operand_of(other)
        return call_on(build, (other, self) if is_swapped else (self, other), None, function)

    return method


def _in_place(function: str) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        self._assign(function, (self, arithmetic.operand_of(other)))
        return self

    return method


def _operators(function: str) -> tuple[Callable[[Any, Any], Any], ...]:
    """The plain, the reflected and the in-place method."""
    return _operator(function), _operator(function, is_swapped=True), _in_place(function)


class Values(ABC):
    """Elements with a shape and a type."""

    __slots__ = ()
    __array_function__ = array_function
    __hash__ = None  # type: ignore[assignment]

    @abstractmethod
    def _viewed(self, view: indexing.View) -> Self: ...

    @abstractmethod
    def _reshaped(self, lengths: tuple[int, ...]) -> Self: ...

    @abstractmethod
    def _assign(self, function: str, values: tuple[Any, ...]) -> None:
        """Replaces the elements by that function of the `values`, and keeps the type and the shape."""

    @abstractmethod
    def _fetched(self, recipe: Recipe) -> float:
        """The one number that the recipe makes of it."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @property
    @abstractmethod
    def _type_name(self) -> str: ...

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtypes.numpy_type(self._type_name)

    def _call(self, build: Callable[..., Any], dtype: Any, *arguments: object) -> Self:
        result: Self = call(build, self, None if dtype is None else dtypes.name_of(dtype), *arguments)
        return result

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

    def _adopted(self, array: Any) -> Any:
        """Any library's array, as one that can index this or give it values."""
        return array

    def _set_view(self, view: indexing.View, value: Any) -> None:
        raise selection.view_refused()

    def __getitem__(self, key: Any) -> Self:
        if (advanced := keys.advanced(key, self.shape, self._adopted)) is not None:
            result: Self = selection.read(self, advanced)
            return result
        view = self._viewed(indexing.indexing(key, self.shape))
        return view.copy() if indexing.is_element(key, self.ndim) else view

    def __setitem__(self, key: Any, value: Any) -> None:
        if (advanced := keys.advanced(key, self.shape, self._adopted)) is None:
            self._set_view(indexing.indexing(key, self.shape), value)
        else:
            selection.write(self, advanced, value)

    def take(self, indices: Any, axis: int | None = None, out: None = None, mode: str = "raise") -> Self:
        """As :func:`ironwarp.take`."""
        result: Self = selection.take(self, self._adopted(indices), axis, out, mode)
        return result

    def nonzero(self) -> tuple[Self, ...]:
        """As :func:`ironwarp.nonzero`."""
        return compaction.nonzero(self)

    def reshape(self, *shape: Any, order: str = "C") -> Self:
        """The same elements, row by row, in another shape. One length may be -1. An `Array` is copied only if it must be."""
        if order != "C":
            raise NotImplementedError("only the order 'C' is offered")
        # An array that takes no memory applies NumPy's rules.
        return self._reshaped(np.broadcast_to(np.False_, self.shape).reshape(*shape).shape)

    def ravel(self, order: str = "C") -> Self:
        """The same elements, row by row, along one axis."""
        return self.reshape(self.size, order=order)

    def flatten(self, order: str = "C") -> Self:
        """As `ravel`, but always a copy."""
        return self.copy().ravel(order)

    def squeeze(self, axis: Axis = None) -> Self:
        """A view without the axes of length 1, or without only `axis`."""
        return self._viewed(indexing.squeezing(self.shape, axis))

    def copy(self) -> Self:
        """A contiguous copy."""
        return self.astype(self._type_name)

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
        return self._viewed(indexing.transposition(order))

    @property
    def T(self) -> Self:
        return self.transpose()

    def astype(self, dtype: Any) -> Self:
        """The nearest values of that type. Unlike NumPy's, integers are rounded, and saturate."""
        return self._call(arithmetic.astype, None, dtypes.plain(dtypes.name_of(dtype)))

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("power")
    __lshift__, __rlshift__, __ilshift__ = _operators("left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("right_shift")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")

    def __neg__(self) -> Any:
        return compute("negative", self)

    def __pos__(self) -> Any:
        return compute("positive", self)

    def __abs__(self) -> Any:
        return compute("absolute", self)

    def __invert__(self) -> Any:
        return compute("invert", self)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return compute("floor_divide", other, self), compute("remainder", other, self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        names = ("floor_divide", "remainder") if ufunc is np.divmod else (ufunc.__name__,)
        outputs = options.pop("out", ())
        # Other libraries' ufuncs may have NumPy's names.
        is_known = names[0] in arithmetic.UFUNCS and ufunc is getattr(np, ufunc.__name__)
        if method != "__call__" or options or not is_known:
            return NotImplemented
        if not all(isinstance(output, Values) for output in outputs):
            return NotImplemented
        if len(names) == len(outputs) == 1:
            outputs[0]._assign(names[0], arithmetic.operands_of(inputs))
            return outputs[0]
        # Both results of `divmod` are computed before either can replace an input.
        results = tuple(compute(name, *inputs) for name in names)
        for output, result in zip(outputs, results, strict=False):
            output._assign("positive", (result,))
        return outputs or (results if len(results) > 1 else results[0])

    def _reduced(
        self, statistic: str, axis: Axis, dtype: Any, out: None, keepdims: bool, ddof: float = 0
    ) -> Self:
        refuse_out(out)
        return self._call(reductions.reduce, dtype, statistic, axis, keepdims, ddof)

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
        refuse_out(out)
        return self._call(reductions.truth, None, "max", axis, keepdims)

    def all(self, axis: Axis = None, out: None = None, keepdims: bool = False) -> Self:
        """Whether all elements are other than 0."""
        refuse_out(out)
        return self._call(reductions.truth, None, "min", axis, keepdims)

    def argsort(
        self,
        axis: int | None = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> Self:
        """The indices that sort along `axis`. Equal elements keep their order."""
        indices: Self = sorting.argsort(self, axis, kind, order)
        return indices

    def cumsum(self, axis: int | None = None, dtype: Any = None, out: None = None) -> Self:
        """The running sums along `axis`, or of all the elements in one row."""
        refuse_out(out)
        return self._call(reductions.cumsum, dtype, axis)

    def quantile(self, q: float) -> float:
        """The exact quantile of all elements, for `q` from 0 to 1. It waits for the GPU."""
        return self._fetched((reductions.quantile, True, None, (q,)))
