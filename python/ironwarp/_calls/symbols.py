"""The arrays of a pipeline that is being built, with NumPy's types.

The library has no complex types, so a complex array is its two parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._native import Pipeline, Value
from .._runtime import dtypes

# The library's name for each of NumPy's types.
_LIBRARY_NAMES = {
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "bool": "bool",
}
_NUMPY_NAMES = {own: name for name, own in _LIBRARY_NAMES.items()}


class Form(NamedTuple):
    """All that a plan knows of an array."""

    dtype: str
    shape: tuple[int, ...]


class Number(NamedTuple):
    """An input of a pipeline that is a Python number. Its value is not known until the pipeline runs."""

    value: Value


@dataclass(frozen=True, slots=True)
class Symbol:
    """An array whose elements do not exist yet."""

    pipeline: Pipeline
    values: tuple[Value, ...]
    """One, or the real and the imaginary parts."""
    dtype: str

    @classmethod
    def input(cls, pipeline: Pipeline, form: Form) -> "Symbol":
        parts = [dtypes.PARTS[form.dtype]] * 2 if form.dtype in dtypes.PARTS else [form.dtype]
        values = tuple(pipeline.input(form.shape, part) for part in parts)
        return cls(pipeline, values, form.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values[0].shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def is_complex(self) -> bool:
        return len(self.values) == 2

    @property
    def form(self) -> Form:
        return Form(self.dtype, self.shape)

    def part(self, index: int) -> "Symbol":
        """The real (0) or imaginary (1) parts of a complex array."""
        return Symbol(self.pipeline, (self.values[index],), dtypes.PARTS[self.dtype])

    @property
    def value(self) -> Value:
        """The library's array, which cannot be complex."""
        if self.is_complex:
            raise TypeError(
                "ironwarp has no arithmetic of complex numbers; take the real and imaginary parts"
            )
        return self.values[0]

    def viewed(self, name: str = "view", **arguments: Any) -> "Symbol":
        """By the library's `view`, or another of its operations that only move elements."""
        return replace(
            self, values=tuple(self.pipeline.call(name, [one], arguments)[0] for one in self.values)
        )

    def apply(self, name: str, dtype: str, **arguments: Any) -> "Symbol":
        """The result of the library's operation of that name, as the nearest values of `dtype`."""
        return apply(name, [self], dtype, **arguments)

    def cast(self, dtype: str) -> "Symbol":
        """The nearest values of that type."""
        if dtype == self.dtype:
            return self
        if dtype in dtypes.PARTS:
            parts = (
                [self.part(0), self.part(1)]
                if self.is_complex
                else [self, calc("where(a, 0, 0)", [self], "uint8")]
            )
            return complex_of(*(part.cast(dtypes.PARTS[dtype]) for part in parts))
        return calc("a", [self], dtype)


def apply(name: str, inputs: Sequence[Symbol | Number], dtype: str | None, **arguments: Any) -> Symbol:
    """The result of the library's operation of that name, as the nearest values of `dtype`, or in the library's type for it."""
    if dtype in dtypes.PARTS:
        raise TypeError(f"the result of {name} cannot be complex")
    pipeline = next(one.pipeline for one in inputs if isinstance(one, Symbol))
    typed = arguments | {"type": dtype and library_name(dtype)}
    return symbol_of(pipeline, pipeline.call(name, [one.value for one in inputs], typed)[0])


def symbol_of(pipeline: Pipeline, value: Value) -> Symbol:
    return Symbol(pipeline, (value,), _NUMPY_NAMES[value.dtype])


def ufunc(function: str, inputs: Sequence[Symbol | Number], dtype: str | None = None) -> Symbol:
    """The element-wise function that NumPy calls so."""
    return apply("ufunc", inputs, dtype, function=function)


def calc(formula: str, inputs: Sequence[Symbol | Number], dtype: str, **arguments: Any) -> Symbol:
    """A formula of the inputs `a`, `b` and so on, as the nearest values of `dtype`.

    The nearest `bool` is true if the value rounds to 1 or more.
    """
    return apply("calc", inputs, dtype, formula=f"u8({formula})" if dtype == "bool" else formula, **arguments)


def complex_of(real: Symbol, imaginary: Symbol) -> Symbol:
    return Symbol(
        real.pipeline,
        real.values + imaginary.values,
        "complex64" if real.dtype == "float32" else "complex128",
    )


def library_name(dtype: str) -> str:
    return _LIBRARY_NAMES[dtype]
