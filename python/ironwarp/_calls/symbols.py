"""The arrays of a pipeline that is being built, with NumPy's types.

The library lacks `bool`, `int8`, `uint64` and complex types. Within a pipeline the first three are held in a wider type,
and a complex array is its two parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._native import Pipeline, Value
from .._runtime import dtypes

# The library's name of the type in which each of NumPy's is held.
_HELD_AS = {
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32)},
    **{f"int{bits}": f"i{bits}" for bits in (16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bool": "u8",
    "int8": "i16",
    "uint64": "f64",
}
# The greatest `float64` that a `uint64` holds.
_GREATEST_UINT64 = 2**64 - 2**11


class _Conversions(NamedTuple):
    """Formulas for a type that the library lacks."""

    decode: str
    """From its bits in memory to its values."""
    limit: str
    """From any values of the type in which it is held to the nearest that it has."""
    encode: str | None
    """From its values to its bits in memory, if those differ."""
    carrier: str
    """The library's type as which its memory is read and written."""


_LACKED = {
    # Any byte but 0 is true. Pillow's masks hold 255.
    "bool": _Conversions("min(a, 1)", "min(a, 1)", None, "u8"),
    "int8": _Conversions("a - (a >= 128) * 256", "clamp(a, -128, 127)", "a + (a < 0) * 256", "u8"),
    "uint64": _Conversions(
        f"a + (a < 0) * {2**64}",
        f"clamp(round(a), 0, {_GREATEST_UINT64})",
        f"a - (a >= {2**63}) * {2**64}",
        "i64",
    ),
}


class Form(NamedTuple):
    """All that a plan knows of an array."""

    dtype: str
    shape: tuple[int, ...]
    is_raw: bool = True
    """Whether it has the bits that its type has in memory, and has yet to be decoded."""
    is_whole: bool = False
    """Whether it is of floats whose values are sure to be whole numbers."""


class Number(NamedTuple):
    """An input of a pipeline that is a Python number. Its value is not known until the pipeline runs."""

    value: Value
    is_whole: bool


@dataclass(frozen=True, slots=True)
class Symbol:
    """An array whose elements do not exist yet."""

    pipeline: Pipeline
    values: tuple[Value, ...]
    """One, or the real and the imaginary parts."""
    dtype: str
    is_raw: bool = False
    is_whole: bool = False

    @classmethod
    def input(cls, pipeline: Pipeline, form: Form) -> "Symbol":
        stored = (
            form.dtype if form.is_raw else {"int8": "int16", "uint64": "float64"}.get(form.dtype, form.dtype)
        )
        parts = [dtypes.PARTS[stored]] * 2 if stored in dtypes.PARTS else [stored]
        values = tuple(pipeline.input(form.shape, part) for part in parts)
        return cls(pipeline, values, form.dtype, form.is_raw, form.is_whole)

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
        return Form(self.dtype, self.shape, self.is_raw or self.dtype not in _LACKED, self.is_whole)

    def part(self, index: int) -> "Symbol":
        """The real (0) or imaginary (1) parts of a complex array."""
        return Symbol(self.pipeline, (self.values[index],), dtypes.PARTS[self.dtype])

    def decoded(self) -> Value:
        """Its values, in the type in which they are held."""
        if self.is_complex:
            raise TypeError(
                "ironwarp has no arithmetic of complex numbers; take the real and imaginary parts"
            )
        if self.is_raw and self.dtype in _LACKED:
            return self._converted(_LACKED[self.dtype].decode, _HELD_AS[self.dtype])
        return self.values[0]

    def encoded(self) -> "Symbol":
        """As it is stored in memory."""
        if self.is_raw or (lacked := _LACKED.get(self.dtype)) is None or lacked.encode is None:
            return self
        return replace(self, values=(self._converted(lacked.encode, lacked.carrier),), is_raw=True)

    def limited(self) -> "Symbol":
        """The nearest values of its own type, where it may have any of the type in which it is held."""
        if (lacked := _LACKED.get(self.dtype)) is None:
            return self
        return replace(self, values=(self._converted(lacked.limit, _HELD_AS[self.dtype]),))

    def _converted(self, formula: str, held_as: str) -> Value:
        return self.pipeline.call(
            "calc", self.values, {"formula": formula, "type": held_as, "unrounded": True}
        )[0]

    def viewed(self, name: str = "view", **arguments: Any) -> "Symbol":
        """By the library's `view`, or another of its operations that only move elements."""
        return replace(
            self, values=tuple(self.pipeline.call(name, [one], arguments)[0] for one in self.values)
        )

    def apply(self, name: str, dtype: str, **arguments: Any) -> "Symbol":
        """The result of the library's operation of that name, as the nearest values of `dtype`."""
        return apply(name, [self], dtype, **arguments).limited()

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


def apply(name: str, inputs: Sequence[Symbol | Number], dtype: str, **arguments: Any) -> Symbol:
    """The result of the library's operation of that name, in the type in which `dtype` is held."""
    if dtype in dtypes.PARTS:
        raise TypeError(f"the result of {name} cannot be complex")
    pipeline = next(one.pipeline for one in inputs if isinstance(one, Symbol))
    values = [one.value if isinstance(one, Number) else one.decoded() for one in inputs]
    return Symbol(pipeline, (pipeline.call(name, values, arguments | {"type": held_as(dtype)})[0],), dtype)


def calc(formula: str, inputs: Sequence[Symbol | Number], dtype: str, **arguments: Any) -> Symbol:
    """A formula of the inputs `a`, `b` and so on, as the nearest values of `dtype`."""
    return apply("calc", inputs, dtype, formula=formula, **arguments).limited()


def complex_of(real: Symbol, imaginary: Symbol) -> Symbol:
    return Symbol(
        real.pipeline,
        real.values + imaginary.values,
        "complex64" if real.dtype == "float32" else "complex128",
    )


def held_as(dtype: str) -> str:
    return _HELD_AS[dtype]
