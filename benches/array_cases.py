"""The cases that arrays.py times. Each is an expression in NumPy's terms, with torch's where that differs."""

import ast
import math
import random
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

FLOATS = ["float16", "bfloat16", "float32", "float32", "float32", "float64"]
INTEGERS = ["uint8", "int8", "int16", "int32", "int64"]
NUMBERS = FLOATS + INTEGERS
# The last axes of the drawn shapes. The first axis brings each to its size.
INNER_AXES = [(), (3,), (13,), (251,), (1001,), (499, 251), (2001, 3), (901, 13), (3, 223, 225), (64, 64)]


class Case(NamedTuple):
    code: str
    torch: str | None
    dtype: str
    shape: tuple[int, ...]
    levels: int = 10
    """Integers lie from 1 to this. With so few, no peer's arithmetic wraps."""
    is_checked: bool = True

    def __str__(self) -> str:
        size = "x".join(
            f"2^{own.bit_length() - 1}" if own >= 2**16 and own.bit_count() == 1 else str(own)
            for own in self.shape
        )
        code = self.code.replace("xp.", "").replace("|", r"\|")
        return f"`{code}`, {size} {self.dtype}"

    def operands(self, torch: Any, device: str) -> dict[str, Any]:
        """Random tensors for the names that the code has."""

        def integers(end: int, shape: tuple[int, ...], dtype: Any, start: int = 0) -> Any:
            return torch.randint(start, end, shape, dtype=dtype, device=device)

        def values(shape: tuple[int, ...]) -> Any:
            dtype = getattr(torch, self.dtype)
            if dtype.is_floating_point:
                return (torch.rand(shape, device=device) * self.levels).to(dtype)
            return (
                integers(2, shape, dtype)
                if self.dtype == "bool"
                else integers(self.levels + 1, shape, dtype, 1)
            )

        shape, size = self.shape, math.prod(self.shape)
        makers: dict[str, Callable[[], Any]] = {
            "a": lambda: values(shape),
            "b": lambda: values(shape),
            "row": lambda: values(shape[-1:]),
            "column": lambda: values((*shape[:-1], 1)),
            "mask": lambda: integers(2, shape, torch.bool),
            "rows": lambda: integers(shape[0], shape[:1], torch.int64),
            "columns": lambda: integers(shape[-1], shape[-1:], torch.int64),
            "order": lambda: torch.randperm(shape[0], device=device),
            "table": lambda: values((256,)),
            "image": lambda: integers(256, shape, torch.uint8),
            "edges": lambda: values((min(size, 1000),)).sort()[0],
        }
        names = {node.id for node in ast.walk(ast.parse(self.code)) if isinstance(node, ast.Name)}
        return {name: make() for name, make in makers.items() if name in names}


LARGE, ODD = (1 << 26,), (301, 499, 251)
SORT, ARGSORT = "a.sort(dim=-1, stable=True)[0]", "a.argsort(dim=-1, stable=True)"

# Each with its goal in microseconds, on an H200.
GOALS = [
    (Case("a > 3", None, "float32", ODD), 49),
    (Case("a ** 2.2", None, "float32", ODD), 105),
    (Case("a.sum(2)", None, "float32", ODD), 45),
    (Case("xp.sort(a)", "a.sort()[0]", "float32", LARGE), 1750),
    (Case("xp.argsort(a)", ARGSORT, "float32", LARGE), 2700),
    (Case("xp.sort(a)", "a.sort()[0]", "float32", (1 << 18, 256)), 600),
    (Case("xp.median(a, 0)", "a.median(0)[0]", "float32", (64, 1 << 20), is_checked=False), 250),
    (Case("xp.median(a, 1)", "a.median(1)[0]", "float32", (1 << 20, 64), is_checked=False), 250),
    (Case("a[mask]", None, "float32", LARGE), 180),
    (Case("xp.nonzero(mask)", "mask.nonzero(as_tuple=True)", "bool", LARGE), 130),
    (Case("xp.histogram(a, 256, (0, 10))", "a.histc(256, 0, 10)", "float32", LARGE), 90),
    (Case("xp.unique(a)", None, "int32", LARGE, levels=1000), 400),
]

# Each kind of case: the code, torch's, and the types. `{axis}` is any axis, and `{other}` any type.
KINDS: list[tuple[str, str | None, list[str]]] = [
    *(
        (code, None, NUMBERS)
        for code in (
            "a > 3",
            "a == b",
            "a + b",
            "a * 3",
            "a / b",
            "a + row",
            "a * column",
            "abs(a)",
            "xp.sign(a)",
        )
    ),
    *(
        (code, None, NUMBERS)
        for code in ("a[1:] + b[:-1]", "a[..., ::2] * b[..., ::2]", "xp.maximum(a, b)", "a // 3")
    ),
    *(
        (f"xp.{name}(a)", None, FLOATS)
        for name in ("sqrt", "exp", "log", "sin", "tan", "tanh", "arctan", "isnan", "isinf", "ceil")
    ),
    *(
        (code, None, FLOATS)
        for code in ("a ** 2.2", "a ** 0.5", "a ** 2", "a ** b", "xp.hypot(a, b)", "xp.arctan2(a, b)")
    ),
    *((code, None, INTEGERS) for code in ("a % b", "a << 2", "a >> 1")),
    *((code, None, [*INTEGERS, "bool", "bool"]) for code in ("a & b", "a ^ b", "~a")),
    ("a.T > b.T", "a.permute(*range(a.ndim)[::-1]) > b.permute(*range(a.ndim)[::-1])", NUMBERS),
    ("xp.where(mask, a, b)", None, NUMBERS),
    ("xp.clip(a, 2, 7)", None, NUMBERS),
    ("a.astype('{other}')", "a.to(xp.{other})", INTEGERS),
    ("a.astype('float32')", "a.to(xp.float32, copy=True)", FLOATS),
    ("a.T.copy()", "a.permute(*range(a.ndim)[::-1]).clone(memory_format=xp.contiguous_format)", NUMBERS),
    ("xp.zeros_like(a)", None, NUMBERS),
    ("xp.concatenate([a, b], {axis})", None, NUMBERS),
    ("xp.stack([a, b], -1)", None, NUMBERS),
    ("xp.concatenate([a[: len(a) // 100 + 1]] * 100, {axis})", None, NUMBERS),
    ("xp.roll(a, 1, {axis})", None, NUMBERS),
    ("xp.flip(a, {axis}).copy()", "a.flip({axis})", NUMBERS),
    ("xp.pad(a, 1)", "xp.nn.functional.pad(a, (1, 1) * a.ndim)", NUMBERS),
    ("a.sum({axis})", None, ["float32", "float32", "float64", "bool", *INTEGERS]),
    ("a.mean({axis})", None, FLOATS),
    ("a.max({axis})", "a.amax({axis})", NUMBERS),
    ("a.T.max()", "a.permute(*range(a.ndim)[::-1]).amax()", NUMBERS),
    ("a.argmax({axis})", None, NUMBERS),
    ("a.std({axis})", "a.std({axis}, correction=0)", FLOATS),
    ("a.any({axis})", None, ["bool"]),
    ("a.cumsum({axis})", None, ["float64", *INTEGERS]),
    # torch adds `float16` in that type, and overflows.
    ("xp.nanmean(a, {axis})", None, FLOATS[1:]),
    ("xp.sort(a, {axis})", "a.sort({axis})[0]", NUMBERS),
    ("xp.argsort(a, {axis}, kind='stable')", "a.argsort(dim={axis}, stable=True)", NUMBERS),
    ("xp.quantile(a, 0.5, {axis}, method='lower')", "a.median({axis})[0]", NUMBERS),
    ("xp.unique(a)", None, INTEGERS),
    ("xp.searchsorted(edges, a)", None, NUMBERS),
    ("xp.histogram(a, 100, (0, 10))", "a.histc(100, 0, 10)", ["float32", "float64"]),
    ("xp.bincount(a.ravel())", None, INTEGERS),
    ("a[mask]", None, NUMBERS),
    ("xp.argwhere(mask)", None, ["bool"]),
    ("a[rows]", None, NUMBERS),
    ("a[..., columns]", None, NUMBERS),
    ("table[image]", "table[image.int()]", NUMBERS),
    ("put(a, mask, 3)", None, NUMBERS),
    ("put(a, order, b)", None, NUMBERS),
]

SMALL = [
    Case(code, torch, dtype, (64, 64))
    for code, torch, dtype in (
        ("a > 3", None, "float32"),
        ("a * 3 + b", None, "int32"),
        ("xp.where(mask, a, b)", None, "float32"),
        ("xp.zeros_like(a)", None, "float32"),
        ("xp.concatenate([a, b])", None, "float32"),
        ("xp.sort(a)", SORT, "float32"),
        ("xp.median(a, 0)", "a.median(0)", "float32"),
        ("xp.histogram(a, 100, (0, 10))", "a.histc(100, 0, 10)", "float32"),
        ("xp.unique(a)", None, "int32"),
        ("a[mask]", None, "float32"),
        ("a[rows]", None, "float32"),
        ("put(a, mask, 3)", None, "float32"),
    )
]


def drawn(rng: random.Random, count: int, elements: int, only: str, *, has_bfloat16: bool) -> Iterator[Case]:
    """Every kind whose code matches `only`, in turn, each time with a random type, shape and axis."""
    kinds = [kind for kind in KINDS if re.search(only, kind[0])]
    for number in range(count):
        code, torch, types = kinds[number % len(kinds)]
        dtype, other = (
            rng.choice([one for one in own if has_bfloat16 or one != "bfloat16"]) for own in (types, NUMBERS)
        )
        inner = rng.choice(INNER_AXES)
        shape = (int(elements * rng.uniform(0.5, 1.5)) // math.prod(inner) | 1, *inner)
        blanks = {"axis": rng.randrange(len(shape)), "other": "float64" if other == dtype else other}
        yield Case(code.format(**blanks), torch and torch.format(**blanks), dtype, shape)
