"""One call of a kernel, on arrays of any library."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays import compaction, making
from .._arrays.fusion import Expression
from .._calls import dispatch, labels
from .._calls.programs import DISPATCHER
from .._calls.run import NUMBER_TYPES, Borrowed
from .._calls.symbols import Form, Symbol
from .._runtime import operands
from .._runtime.operands import Operand
from . import planning
from .description import Description, Parameter, either

_short_call = DISPATCHER.call_for_all


class Caller:
    """`Description` explains a call's `values` and `arguments`."""

    def __init__(self, described: Description) -> None:
        def build(values: list[Any], asked: str | None, *arguments: Any) -> list[Symbol]:
            results = planning.add_step(described, values, arguments)
            # The short path does not check the type of `out`, so no plan may be cached for a wrong one.
            if asked is not None:
                _check_form(f"`out` of `{described.name}`", Form(asked, results[0].shape), results[0].form)
            return results

        self._described, self._build = described, build
        self._is_selection = "capacity" in described.settings
        self._result_count = len(described.results) + self._is_selection
        is_special = described.tables or described.constants or self._is_selection
        self._plain_arrays = 0 if is_special else len(described.arrays)
        # The short path can write one array of the caller's: `out`, or else the table of a kernel that has no other result.
        self._is_short = not described.tables or (len(described.tables), self._result_count) == (1, 0)

    def call(self, values: tuple[Any, ...], arguments: tuple[Any, ...], out: Any) -> Any:
        """A kernel that has no result but its tables has no `out`, and passes its first table in that place."""
        if not self._is_short or (results := _short_call(values, self._build, out, arguments)) is None:
            if out is None and self._is_plain(values):
                borrowed = Borrowed(values)
                results = borrowed.produce(
                    dispatch.program_for(borrowed, (self._build, False, None, arguments))
                )
            else:
                results = self._general_call(values, arguments, out)
        return results[0] if len(results) == 1 else tuple(results)

    def _is_plain(self, values: tuple[Any, ...]) -> bool:
        """Whether no argument needs converting, as in most calls on CuPy's and JAX's arrays, which have no short path."""
        if not (count := self._plain_arrays):
            return False
        # A loop, since a generator costs more than these checks.
        for one in values[:count]:
            if type(one) not in operands.KINDS or type(one) is np.ndarray:
                return False
        return count == len(values) or all(type(one) in NUMBER_TYPES for one in values[count:])

    def _general_call(self, given: tuple[Any, ...], arguments: tuple[Any, ...], out: Any) -> list[Any]:
        described, count = self._described, len(self._described.arrays)
        outputs = self._outputs(out) if described.results else []
        values = (*map(_array, described.arrays, given), *map(_number, described.numbers, given[count:]))
        if not described.arrays:
            values += (_placing(given[-1], outputs),)
        arguments = (*map(_constant, described.constants, arguments), *arguments[len(described.constants) :])

        if self._is_selection and arguments[self._place_of_capacity()] is None:
            if any(one is not None for one in outputs):
                raise TypeError(f"`{described.name}` needs a capacity to write to `out`")
            results = self._selected(values, arguments)
        elif described.tables or any(one is not None for one in outputs):
            results = self._written(values, arguments, outputs)
        else:
            results = dispatch.call_for_all(self._build, values, *arguments)

        for place, parameter in enumerate(described.results):
            if outputs[place] is not None:
                results[place] = outputs[place]
            elif parameter.is_struct:
                results[place] = self._as_records(parameter, results[place], given)
        return results

    def _outputs(self, out: Any) -> list[Any]:
        """An array or `None` for each result."""
        count = self._result_count
        outputs = [None] * count if out is None else list(out) if type(out) is tuple else [out]
        if len(outputs) != count:
            wanted = "one array" if count == 1 else f"a tuple of {count} arrays, any of which may be None"
            raise TypeError(f"`out` of `{self._described.name}` must be {wanted}")
        return outputs

    def _as_records(self, result: Parameter, array: Any, given: Sequence[Any]) -> Any:
        """A result of structs has the structured dtype of the first input that holds the same struct, if that has one."""
        for own, one in zip(self._described.inputs, given, strict=False):
            if own.entries[0].rust_type == result.entries[0].rust_type:
                return (
                    array.view(one.dtype)[..., 0]
                    if _has_records(one) and type(array) is np.ndarray
                    else array
                )
        return array

    def _written(self, values: tuple[Any, ...], arguments: tuple[Any, ...], outputs: list[Any]) -> list[Any]:
        """A call that fills `outputs`, or updates its tables in place."""
        described, first = self._described, len(self._described.inputs)
        tables = values[first : len(described.arrays)]
        names = [f"`out` of `{described.name}`"] * len(outputs) + [own.label for own in described.tables]
        # JAX's and Dask's arrays never change, so such a table gives a new one.
        targets = [*map(_bytes_of_records, outputs), *(None if _is_immutable(one) else one for one in tables)]
        if any(isinstance(one, Expression) for one in (*values, *outputs)):
            return self._updated_in_fused(values, arguments, targets, names)
        if all(one is None for one in targets):
            return dispatch.call_for_all(self._build, values, *arguments)

        borrowed = Borrowed([labels.unlabelled(one) for one in values])
        written = [
            None if one is None else _output(name, one, borrowed.lead)
            for name, one in zip(names, targets, strict=True)
        ]
        # The short path looks a call up by the type of its one output.
        asked = written[0].span.dtype if len(written) == 1 and written[0] else None
        program = dispatch.program_for(borrowed, (self._build, False, asked, arguments))
        for name, output, form in zip(names, written, program.results, strict=True):
            if output:
                _check_form(name, Form(output.span.dtype, output.span.shape), form)
        updated = {len(outputs) + number: first + number for number in range(len(tables))}
        results = borrowed.fill_some(program, written, updated)
        return [result if own is None else own for own, result in zip(targets, results, strict=True)]

    def _updated_in_fused(
        self, values: tuple[Any, ...], arguments: tuple[Any, ...], targets: list[Any], names: list[str]
    ) -> list[Any]:
        for name, target in zip(names, targets, strict=True):
            if target is not None and not (isinstance(target, Expression) and target._can_change()):
                raise TypeError(
                    f"{name} would change in place, which a fused function allows only for its own values; pass a copy of an "
                    "argument, or what ironwarp.zeros_like gives"
                )
        results = dispatch.call_for_all(self._build, values, *arguments)
        for name, target, result in zip(names, targets, results, strict=True):
            if target is not None:
                node = result.node if isinstance(result, Expression) else dispatch.leaf_of(result)
                _check_form(name, target.node.form, node.form)
                target.node = node
        return [result if own is None else own for own, result in zip(targets, results, strict=True)]

    def _place_of_capacity(self) -> int:
        described = self._described
        return len(described.constants) + len(described.generics) + described.keywords.index("capacity")

    def _selected(self, values: tuple[Any, ...], arguments: tuple[Any, ...]) -> list[Any]:
        """The results of a selection, with exactly their length. It waits for that length."""
        if any(isinstance(one, Expression) for one in values):
            raise TypeError(
                f"the length of `{self._described.name}`'s result depends on the data, so a fused function must pass a capacity"
            )
        values = tuple(one if type(one) in NUMBER_TYPES else compaction.in_memory(one) for one in values)

        def run(capacity: object) -> tuple[list[Any], int]:
            own = list(arguments)
            own[self._place_of_capacity()] = capacity
            *results, count = dispatch.call_for_all(self._build, values, *own)
            return results, int(count)

        # JAX may narrow a result, and would then read the items past the count too. So its first pass only counts.
        results, count = run(0 if any(map(_is_immutable, values)) else planning.first_pass)
        if count > results[0].shape[0]:
            results, _ = run(count)
        return [one if count == one.shape[0] else _copy(one[:count]) for one in results]


def _array(parameter: Parameter, value: Any) -> Any:
    if type(value) not in operands.KINDS and not (hasattr(value, "shape") and hasattr(value, "__getitem__")):
        raise TypeError(f"{parameter.label} must be an array, not a {type(value).__name__}")
    if _has_records(value) and (
        sizes := {entry.size for entry in parameter.entries if entry.dtype is None}
    ) != {value.itemsize}:
        wanted = f"structs of {either(sizes)} bytes" if sizes else "numbers"
        raise TypeError(f"{parameter.label} holds {wanted}, not records of {value.itemsize} bytes")
    return _bytes_of_records(value)


def _has_records(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.names is not None


def _bytes_of_records(value: Any) -> Any:
    """NumPy's structured array as a view with a last axis of bytes. Anything else stays as it is."""
    return value[..., None].view(np.uint8) if _has_records(value) else value


def _number(parameter: Parameter, value: Any) -> Any:
    return value if type(value) in NUMBER_TYPES else planning.number_of(parameter, value)


def _constant(parameter: Parameter, value: Any) -> Any:
    """In a form that the cache of plans can compare: the bytes of a struct, or nested lists of numbers."""
    # A fused function's NumPy argument still has its values.
    value = np.asarray(value) if isinstance(value, Expression) else value
    if parameter.is_struct:
        with contextlib.suppress(TypeError, ValueError):
            return memoryview(value).tobytes()
    return value.tolist() if hasattr(value, "tolist") else value


def _placing(like: Any, outputs: Sequence[Any]) -> Any:
    """For a kernel that takes no array, one whose library, device and stream the results get."""
    found = next((one for one in (like, *outputs) if one is not None), None)
    if found is not None and not hasattr(found, "shape"):
        raise TypeError(f"`like` and `out` must be arrays, not a {type(found).__name__}")
    return making.empty((), "uint8") if found is None else _bytes_of_records(found)


def _is_immutable(array: Any) -> bool:
    plain = labels.unlabelled(array)
    return operands.is_dask(plain) or operands.is_instance(plain, "jax", "Array")


def _output(name: str, array: Any, lead: Operand) -> Operand:
    plain = labels.unlabelled(array)
    if operands.kind_of(plain) is not type(lead):
        raise TypeError(
            f"{name} must be an array like the inputs ({type(lead.array).__name__}), not a {type(plain).__name__}"
        )
    try:
        return operands.borrow_output(plain, lead)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None


def _check_form(name: str, given: Form, wanted: Form) -> None:
    if given.dtype != wanted.dtype:
        raise TypeError(f"{name} must be an array of {wanted.dtype}, not of {given.dtype}")
    if given.shape != wanted.shape:
        raise ValueError(f"{name} must have the shape {wanted.shape}, not {given.shape}")


def _copy(array: Any) -> Any:
    """A view would keep all the first pass's memory."""
    return array.clone() if operands.is_instance(array, "torch", "Tensor") else array.copy()
