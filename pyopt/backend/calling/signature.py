"""Checks a call's arguments against the function as it was written, before any pass changed it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyopt.analysis.arguments import DISTINCT_ARGUMENTS, Axis, extent_rules, freed_arguments, written_arguments
from pyopt.backend.calling.foreign import Mismatch
from pyopt.backend.calling.values import Array, Buffer, address_of, form_of
from pyopt.dialects import func
from pyopt.ir import Error, MemRefType
from pyopt.transforms.bufferize.functions import LAYOUT, WRITABLE


class Signature:
    """Raises an Error if Python cannot call such a function."""

    def __init__(self, function: func.Function) -> None:
        self.name, self.type = function.sym_name, function.data_signature
        self.names = [argument.hint or f"arg{at}" for at, argument in enumerate(function.body.arguments)]
        self.inputs = [form_of(type) for type in self.type.inputs]
        self.results = [form_of(type) for type in self.type.results]
        self.buffers = [at for at, form in enumerate(self.inputs) if isinstance(form, Buffer)]
        self.written = sorted(written_arguments(function))
        self.rules = extent_rules(function)
        self.needs_distinct = DISTINCT_ARGUMENTS in function.attributes
        if any(key in (WRITABLE, LAYOUT) for attributes in function.arg_attrs or () for key, _ in attributes.entries):
            raise Error(f"it has an argument with {WRITABLE} or {LAYOUT}")
        for position in freed_arguments(function):
            raise Error(f"it frees {self._label(position)}, whose memory belongs to NumPy")

    def check(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        """The arguments in order, as they are to be passed."""
        if named or len(arguments) != len(self.inputs):
            arguments = self._bind(arguments, named)
        checked = []
        for position, form in enumerate(self.inputs):
            try:
                checked.append(form.check(arguments[position]))
            except Mismatch as mismatch:
                raise self._error(position, str(mismatch)) from None
        self._check_extents(checked)
        for position in self.written:
            self._check_written(position, checked)
        return checked

    def _bind(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        rest = self.names[len(arguments) :]
        if len(arguments) > len(self.names) or set(named) != set(rest):
            given = ", ".join([f"{len(arguments)} by position", *map(repr, named)])
            raise Error(f"@{self.name} takes {len(self.names)} arguments ({', '.join(self.names)}), but got {given}")
        return [*arguments, *(named[name] for name in rest)]

    def _check_extents(self, arguments: Sequence[Any]) -> None:
        for axes, fixed in self.rules.shared:
            wanted = _extent(axes[0], arguments) if fixed is None else fixed
            for axis in axes:
                if arguments[axis.argument].shape[axis.dim] != wanted:
                    source = f", as in dimension {axes[0].dim} of {self._label(axes[0].argument)}" * (fixed is None)
                    raise self._wrong_extent(axis, arguments, f"{wanted}{source}")
        for axis, subscript, loops in self.rules.windows:
            last = [_extent(loop, arguments) - 1 for loop in loops]
            if min(last, default=0) >= 0 and (needed := subscript.evaluate(last) + 1) > _extent(axis, arguments):
                raise self._wrong_extent(axis, arguments, f"at least {needed} for the extents of the other arguments")

    def _wrong_extent(self, axis: Axis, arguments: Sequence[Any], wanted: str) -> Error:
        reason = f"has extent {_extent(axis, arguments)} in dimension {axis.dim}, but must have {wanted}"
        return self._error(axis.argument, reason)

    def _check_written(self, position: int, arguments: Sequence[Any]) -> None:
        array = arguments[position]
        if not array.flags.writeable:
            raise self._error(position, "is read-only, but the function may write to it")
        for other in self.buffers:
            if other == position or not np.shares_memory(array, arguments[other]):
                continue
            if not isinstance(self.type.inputs[other], MemRefType):
                raise self._error(position, f"is written, but overlaps the tensor {self._label(other)}; pass a copy")
            if not _is_same_view(array, arguments[other]):
                raise self._error(position, f"is written, but partly overlaps {self._label(other)}; pass a copy")
            if self.needs_distinct:
                reason = f"is written, and its loops were reordered for a buffer other than {self._label(other)}"
                raise self._error(position, f"{reason}; pass a copy")

    def _label(self, position: int) -> str:
        return f"argument {position} (%{self.names[position]})"

    def _error(self, position: int, reason: str) -> Error:
        return Error(f"@{self.name}: {self._label(position)}, a '{self.type.inputs[position]}', {reason}")


def _extent(axis: Axis | int, arguments: Sequence[Any]) -> int:
    return axis if isinstance(axis, int) else int(arguments[axis.argument].shape[axis.dim])


def _is_same_view(a: Array, b: Array) -> bool:
    return (address_of(a), a.shape, a.strides, a.itemsize) == (address_of(b), b.shape, b.strides, b.itemsize)
