"""`load`, and the function that it makes of each kernel."""

import keyword
import os
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from .._native import load_kernels
from .calling import Caller
from .description import Description, Entry, Parameter, either, generic_value

_HELP_WIDTH = 110


def load(path: str | os.PathLike[str]) -> ModuleType:
    """A module with a function for each safe kernel in a PTX file that `cargo ptx` has written.

    The functions take the arrays of any library, and check their types. They run on a GPU, on the caller's stream, and can be
    steps of a fused function. `help` shows each one's parameters.

    PTX is code: load only a file that you would trust as an extension module.
    """
    file = Path(path)
    try:
        kernels = load_kernels(file.read_text(encoding="utf-8", errors="replace"))
        functions = [_function(Description(kernel), file.stem) for kernel in kernels]
    except ValueError as error:
        raise ValueError(f"cannot load {file}: {error}") from None
    names = [function.__name__ for function in functions]

    def missing(name: str) -> NoReturn:
        raise AttributeError(f"{file} has no safe kernel {name!r}; it has {', '.join(names)}")

    module = ModuleType(file.stem, f"The safe kernels of {file}.")
    vars(module).update(zip(names, functions, strict=True), __all__=names, __getattr__=missing)
    return module


class _Names:
    """Gives out the names of a function's parameters. One that Python or an earlier parameter has taken gets a last underscore."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, name: str) -> str:
        if not name.isidentifier():
            raise ValueError(f"the PTX is damaged: {name!r} is not a name")
        while keyword.iskeyword(name) or name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _function(described: Description, module: str) -> Callable[..., Any]:
    """It is compiled from source, as the methods of a dataclass are. Python then binds the arguments itself, which takes far
    less time than `inspect.Signature.bind`."""
    names = _Names()
    own = {
        parameter.name: names.new(parameter.name) for parameter in (*described.passed, *described.generics)
    }
    ours = {name: names.new(name) for name in (*described.keywords, "like", "out", "_call")}

    # As in Rust, the shape stands in the place of the index, or else last.
    positional = [
        ours["shape"] if parameter.role == "index" else own[parameter.name]
        for parameter in described.parameters
        if parameter in described.passed or (parameter.role == "index" and "shape" in ours)
    ]
    defaults = {
        ours[name]: value
        for setting in described.settings.values()
        for name, value in setting.keywords.items()
    }
    positional += [name for name, value in defaults.items() if value is ... and name not in positional]
    like = [] if described.arrays else [ours["like"]]
    out = [ours["out"]] if described.results else []
    defaults |= dict.fromkeys([*(own[generic.name] for generic in described.generics), *like, *out])
    keywords = [f"{name}={value!r}" for name, value in defaults.items() if name not in positional]

    values = [own[parameter.name] for parameter in (*described.arrays, *described.numbers)] + like
    arguments = [own[parameter.name] for parameter in (*described.constants, *described.generics)]
    arguments += [ours[name] for name in described.keywords]
    written = [*out, *(own[table.name] for table in described.tables), "None"][0]
    name, signature = _Names().new(described.name), ", ".join(positional + ["*"] * bool(keywords) + keywords)
    source = (
        f"def {name}({signature}): return {ours['_call']}({_tuple(values)}, {_tuple(arguments)}, {written})"
    )

    made: dict[str, Callable[..., Any]] = {}
    outer = {"__name__": module, ours["_call"]: Caller(described).call}
    exec(compile(source, f"<kernel {name}>", "exec"), outer, made)  # noqa: S102
    made[name].__doc__ = _help(described, own, ours)
    return made[name]


def _tuple(names: list[str]) -> str:
    return f"({''.join(f'{name}, ' for name in names)})"


def _help(described: Description, own: dict[str, str], ours: dict[str, str]) -> str:
    """`own` and `ours` have the Python names of the kernel's parameters, and of those that ironwarp adds."""
    kernel = described.kernel
    rows = [(own[one.name], _explained(one)) for one in (*described.passed, *described.generics)]
    rows += [
        (", ".join(map(ours.__getitem__, one.keywords)), one.help) for one in described.settings.values()
    ]
    if not described.arrays:
        rows.append(
            (
                ours["like"],
                "An array whose library and device the results get. By default they are ironwarp's.",
            )
        )
    if described.results:
        rows.append((ours["out"], "An array to fill, or a tuple with an array or None for each result."))
    returned = [f"an array of {either(map(_item, one.entries))}" for one in described.results]
    returned += [f"the updated `{own[table.name]}`" for table in described.tables]
    lines = [f"{name}: {text}" for name, text in rows] + [
        "",
        f"Returns {', and '.join(returned) or 'nothing'}.",
    ]
    body = "\n".join(textwrap.fill(line, _HELP_WIDTH, subsequent_indent="    ") for line in lines)
    return f"Runs the #[{kernel.kind}] kernel `{kernel.module}::{kernel.name}` on a GPU.\n\n{body}"


def _explained(parameter: Parameter) -> str:
    first = parameter.entries[0]
    if parameter.role == "generic":
        return f"{either(map(generic_value, parameter.entries))}. It is needed only if the other arguments leave it open."
    items = either(map(_item, parameter.entries))
    axes = f" with {first.numbers[0]} axes" if first.numbers else ""
    return {
        "uniform": f"One {items}.",
        "operand": f"An array of {items}, taken item by item.",
        "array": f"A whole array of {items}{axes}.",
        "atomics": f"A table of {items}{axes}, which is updated in place.",
    }.get(parameter.role, f"An array of {items}.")


def _item(entry: Entry) -> str:
    """Such as `float32`, `uint8[3]` or `Particle (a struct of 32 bytes)`."""
    if entry.dtype is None:
        return f"{entry.rust_type} (a struct of {entry.size} bytes)"
    return entry.dtype + (str(entry.axes) if entry.axes else "")
