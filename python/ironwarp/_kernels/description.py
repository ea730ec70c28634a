"""What the PTX records of a kernel, and the settings that its kind adds."""

import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._native import Kernel


class Entry(NamedTuple):
    """A generic argument, parameter or result of one instance. The library's `description.rs` explains the roles."""

    role: str
    name: str
    numbers: list[int]
    rust_type: str
    size: int
    """Of one item, in bytes."""
    dtype: str | None
    """`None` for a struct."""
    axes: list[int]
    """The last axes of an array that one item fills."""
    is_input: bool


class Parameter(NamedTuple):
    """The same entry of every instance."""

    entries: tuple[Entry, ...]
    label: str
    """What a message calls it."""

    @property
    def name(self) -> str:
        return self.entries[0].name

    @property
    def role(self) -> str:
        return self.entries[0].role

    @property
    def is_struct(self) -> bool:
        return all(entry.dtype is None for entry in self.entries)

    @property
    def is_number(self) -> bool:
        return all(entry.dtype and not entry.axes for entry in self.entries)


class Setting(NamedTuple):
    """An argument that the kernel's kind takes, and that the Rust function does not have."""

    keywords: dict[str, object]
    """With their defaults. `...` marks one that is required, and so positional."""
    convert: Callable[..., object]
    """From the values of the keywords to that of the library's setting."""
    help: str


def _integers(name: str, given: Any) -> list[int]:
    try:
        return [operator.index(one) for one in (given if np.iterable(given) else [given])]
    except TypeError:
        raise TypeError(f"`{name}` must be made of integers, but it is {given!r}") from None


def _lengths(name: str, given: Any) -> list[int]:
    if min(lengths := _integers(name, given), default=0) < 0:
        raise ValueError(f"`{name}` cannot be negative, but it is {given!r}")
    return lengths


def _axes(axis: Any, keepdims: object) -> object:
    return (
        None
        if axis is None and not keepdims
        else (None if axis is None else _integers("axis", axis), bool(keepdims))
    )


SETTINGS = {
    "shape": Setting(
        {"shape": ...},
        lambda shape: _lengths("shape", shape),
        "The length or shape over which the kernel runs.",
    ),
    "border": Setting(
        {"border": "replicate", "cval": 0.0},
        lambda border, cval: f"constant={float(cval)!r}" if border == "constant" else str(border),
        '"replicate", "symmetric", "reflect101", "wrap", or "constant" with the value `cval`.',
    ),
    "axes": Setting(
        {"axis": None, "keepdims": False}, _axes, "The axes to reduce, and whether to keep them, as in NumPy."
    ),
    "capacity": Setting(
        {"capacity": None},
        lambda capacity: None if capacity is None else _lengths("capacity", [capacity])[0],
        "If it is given, the call does not wait for the GPU. The results then have this length, and a further result counts all "
        "the values, even those that had no room.",
    ),
}


class Description:
    """A kernel's parameters, in the groups that a call needs.

    A call has two tuples. Its *values* are the inputs of a plan: the `inputs`, the `tables` and the `numbers`, and then an array
    that only places the results if there is no other. Its *arguments* are fixed in a plan: the `constants`, the `generics` and
    the keywords of the `settings`.
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.name = kernel, kernel.name
        self.parameters = [
            Parameter(
                tuple(Entry(*entry) for entry in entries), f"the parameter `{entries[0][1]}` of `{self.name}`"
            )
            for entries in zip(*kernel.instances, strict=True)
        ]
        self.inputs = [own for own in self.parameters if own.entries[0].is_input]
        self.tables, self.uniforms, self.generics, self.results = (
            [own for own in self.parameters if own.role == role]
            for role in ("atomics", "uniform", "generic", "result")
        )
        self.arrays = self.inputs + self.tables
        self.passed = [own for own in self.parameters if own in self.arrays or own in self.uniforms]
        """What the caller gives, in the order of the Rust function."""
        self.numbers = [own for own in self.uniforms if own.is_number]
        self.constants = [own for own in self.uniforms if not own.is_number]
        self.settings = {name: SETTINGS[name] for name in kernel.settings}
        self.keywords = [keyword for setting in self.settings.values() for keyword in setting.keywords]


def either(choices: Iterable[object]) -> str:
    """Such as "a, b or c", without repeats."""
    *first, last = dict.fromkeys(map(str, choices))
    return f"{', '.join(first)} or {last}" if first else last


def generic_value(entry: Entry) -> str:
    """As a caller gives it."""
    return (
        str(entry.numbers[0])
        if entry.numbers
        else entry.dtype
        if entry.dtype and not entry.axes
        else entry.rust_type
    )
