"""Checks a call's arguments against the function as it was written, before any pass changed it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyopt.analysis.extent_rules import ArgumentAxis, ExtentRules
from pyopt.calling.foreign import Mismatch
from pyopt.calling.values import Array, Buffer, adapter_for, address_of
from pyopt.ir import Error, FunctionType, MemRefType


@dataclass
class Signature:
    """Raises an Error if Python has no value for one of the types."""

    name: str
    type: FunctionType
    names: Sequence[str]  # of the arguments
    written: Sequence[int]  # the positions of the memrefs that it may write
    rules: ExtentRules
    needs_distinct: bool  # whether a buffer that it writes must not be passed twice

    def __post_init__(self) -> None:
        self.inputs = [adapter_for(type) for type in self.type.inputs]
        self.results = [adapter_for(type) for type in self.type.results]
        self.buffers = [at for at, adapter in enumerate(self.inputs) if isinstance(adapter, Buffer)]
        self._has_rules = any(self.rules)
        self._accepted_shapes: list[tuple[int, ...]] = []  # those of the last call, which the next tends to repeat

    def check(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        """The arguments in order, as they are to be passed."""
        if named or len(arguments) != len(self.inputs):
            arguments = self._bind(arguments, named)
        checked: list[Any] = []
        try:
            for adapter in self.inputs:
                checked.append(adapter.check(arguments[len(checked)]))
        except Mismatch as mismatch:
            raise self._error(len(checked), str(mismatch)) from None
        if self._has_rules and (shapes := self._shapes(checked)) != self._accepted_shapes:
            self._check_extents(checked)
            self._accepted_shapes = shapes
        for position in self.written:
            self._check_written(position, checked)
        return checked

    def _shapes(self, arguments: Sequence[Any]) -> list[tuple[int, ...]]:
        return [arguments[position].shape for position in self.buffers]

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
                    source = f", as in dimension {axes[0].dim} of {self.label(axes[0].argument)}"
                    raise self._wrong_extent(axis, arguments, f"{wanted}{source if fixed is None else ''}")
        for axis, subscript, loops in self.rules.windows:
            last = [_extent(loop, arguments) - 1 for loop in loops]
            if min(last, default=0) >= 0 and (needed := subscript.evaluate(last) + 1) > _extent(axis, arguments):
                raise self._wrong_extent(axis, arguments, f"at least {needed} for the extents of the other arguments")

    def _wrong_extent(self, axis: ArgumentAxis, arguments: Sequence[Any], wanted: str) -> Error:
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
                raise self._error(position, f"is written, but overlaps the tensor {self.label(other)}; pass a copy")
            if not _is_same_view(array, arguments[other]):
                raise self._error(position, f"is written, but partly overlaps {self.label(other)}; pass a copy")
            if self.needs_distinct:
                reason = f"is written, and its loops were reordered for a buffer other than {self.label(other)}"
                raise self._error(position, f"{reason}; pass a copy")

    def label(self, position: int) -> str:
        return f"argument {position} (%{self.names[position]})"

    def _error(self, position: int, reason: str) -> Error:
        return Error(f"@{self.name}: {self.label(position)}, a '{self.type.inputs[position]}', {reason}")


def _extent(axis: ArgumentAxis | int, arguments: Sequence[Any]) -> int:
    return axis if isinstance(axis, int) else int(arguments[axis.argument].shape[axis.dim])


def _is_same_view(a: Array, b: Array) -> bool:
    return (address_of(a), a.shape, a.strides, a.itemsize) == (address_of(b), b.shape, b.strides, b.itemsize)
