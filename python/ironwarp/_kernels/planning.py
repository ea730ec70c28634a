"""Adds a call of a kernel to a pipeline. It runs once for each set of types, shapes and constants."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._calls.symbols import Number, Symbol, symbol_of
from .._native import Pipeline
from .._runtime import dtypes
from .description import Description, Entry, Parameter, either, generic_value

# As in Rust, the first pass of a selection stores at most this much, and a second pass runs only if there are more values.
_FIRST_PASS_BYTES = 32 << 20


def first_pass() -> None:
    """Stands for the capacity of a selection's first pass. The cache of plans can compare functions."""


def add_step(
    described: Description, values: Sequence[Symbol | Number], arguments: Sequence[Any]
) -> list[Symbol]:
    """`Description` explains the `values` and the `arguments`. The results end with the updated tables."""
    pipeline, given = next(one.pipeline for one in values if isinstance(one, Symbol)), iter(arguments)
    constants = {own.name: next(given) for own in described.constants}
    generics = [next(given) for _ in described.generics]
    keywords = dict(zip(described.keywords, given, strict=True))
    _check_types(described, values)
    instance = _chosen(described, values, constants, generics)

    is_first_pass = keywords.get("capacity") is first_pass
    keywords |= {"capacity": None} if is_first_pass else {}
    settings = {
        name: own.convert(*map(keywords.get, own.keywords)) for name, own in described.settings.items()
    }
    # A uniform with no bytes is a number among the inputs, so one plan serves all its values.
    uniforms = [
        b"" if own.is_number else _constant(described, own, instance, constants[own.name])
        for own in described.uniforms
    ]
    settings |= {"instance": instance, "uniforms": uniforms}
    inputs = [one.value for one in values[: len(described.arrays) + len(described.numbers)]]
    results = pipeline.kernel(described.kernel, inputs, settings)
    # With no capacity, a selection has room for a value from each index. The plan leaves that first step out if it is not used.
    room = _FIRST_PASS_BYTES // max(sum(own.entries[instance].size for own in described.results), 1)
    if is_first_pass and results[0].shape[0] > room:
        results = pipeline.kernel(described.kernel, inputs, settings | {"capacity": room})
    return [symbol_of(pipeline, result) for result in results]


def _check_types(described: Description, values: Sequence[Any]) -> None:
    for parameter, value in zip(described.arrays, values, strict=False):
        allowed = [entry.dtype for entry in parameter.entries]
        if value.is_complex or not (None in allowed or value.dtype in allowed):
            wanted = either(dtype or "real numbers" for dtype in allowed)
            raise TypeError(f"{parameter.label} must be an array of {wanted}, not of {value.dtype}")


def _chosen(
    described: Description, values: Sequence[Any], constants: dict[str, Any], generics: Sequence[Any]
) -> int:
    """The place of the one instance that takes the arrays, the constants and the generic arguments that the caller has named."""
    if not described.generics:
        return 0
    named = [
        (own, _generic_name(own, one))
        for own, one in zip(described.generics, generics, strict=True)
        if one is not None
    ]
    places = [
        place
        for place in Pipeline.instances_for(
            described.kernel, [one.value for one in values[: len(described.inputs)]]
        )
        if all(generic_value(own.entries[place]) == name for own, name in named)
        and all(
            own.entries[place].dtype == one.dtype
            for own, one in zip(described.tables, values[len(described.inputs) :], strict=False)
        )
        and all(_suits(own.entries[place], constants[own.name]) for own in described.constants)
    ]
    if not places:
        instances = (
            ", ".join(f"{own.name}={generic_value(own.entries[place])}" for own in described.generics)
            for place in range(len(described.generics[0].entries))
        )
        given = [
            f"`{own.name}` of {one.dtype} with shape {one.shape}"
            for own, one in zip(described.arrays, values, strict=False)
        ]
        given += [f"`{name}` = {value!r}" for name, value in constants.items()]
        given += [f"{own.name}={name}" for own, name in named]
        raise TypeError(
            f"`{described.name}` is compiled for {'; '.join(instances)}, and none takes {', '.join(given)}"
        )
    for own in described.generics:
        if len({*(choices := [generic_value(own.entries[place]) for place in places])}) > 1:
            raise TypeError(
                f"the arguments of `{described.name}` leave `{own.name}` open; pass {own.name}= as {either(choices)}"
            )
    return places[0]


def _generic_name(generic: Parameter, given: Any) -> str:
    """As `generic_value` spells it. A type may also have Rust's name."""
    for entry in generic.entries:
        if isinstance(given, str) and given == entry.rust_type:
            return generic_value(entry)
    try:
        return str(operator.index(given)) if generic.entries[0].numbers else dtypes.name_of(given)
    except TypeError:
        raise TypeError(
            f"{generic.label} must be {either(map(generic_value, generic.entries))}, not {given!r}"
        ) from None


def _suits(entry: Entry, constant: Any) -> bool:
    if entry.dtype is None:
        return isinstance(constant, bytes) and len(constant) == entry.size
    return list(np.array(constant, object).shape) == entry.axes


def _constant(described: Description, parameter: Parameter, instance: int, constant: Any) -> bytes:
    """The bytes of a struct, or of an array of elements."""
    entry = parameter.entries[instance]
    if entry.dtype is None:
        if not _suits(entry, constant):
            given = (
                f"{len(constant)} bytes" if isinstance(constant, bytes) else f"a {type(constant).__name__}"
            )
            raise TypeError(
                f"{parameter.label} is `{entry.rust_type}`, so it needs {entry.size} bytes, such as a ctypes.Structure or "
                f"a NumPy record, not {given}"
            )
        return bytes(constant)
    if not _suits(entry, constant):
        raise TypeError(
            f"{parameter.label} is `{entry.rust_type}`, so it needs numbers in the shape {tuple(entry.axes)}, not {constant!r}"
        )
    numbers = [number_of(parameter, one) for one in np.array(constant, object).flat]
    return described.kernel.uniform(instance, parameter.name, numbers)


def number_of(parameter: Parameter, value: Any) -> float:
    """A number of Python's or NumPy's, or an array with no axes, as exactly a `bool`, an `int` or a `float`."""
    number = value.item() if getattr(value, "shape", None) == () and hasattr(value, "item") else value
    for kind in (bool, int, float):
        if isinstance(number, kind):
            return kind(number)
    raise TypeError(f"{parameter.label} takes real numbers, not a {type(value).__name__}")
