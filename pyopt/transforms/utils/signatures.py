"""Changing what a function takes and gives, together with its calls."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TypeVar

from pyopt.analysis.calls import argument_channels, result_channels
from pyopt.dialects import func
from pyopt.ir import DictionaryAttr, FunctionType, Type
from pyopt.ir.interfaces.flow import erase_channels

T = TypeVar("T")
NO_ATTRIBUTES = DictionaryAttr(())


def drop_from_signature(
    function: func.Func, calls: Sequence[func.Call], arguments: Collection[int] = (), results: Collection[int] = ()
) -> None:
    """Erase the arguments and the results at these positions. They must be unused."""
    inputs = argument_channels(function, calls) if arguments else []
    outputs = result_channels(function, calls)
    erase_channels([inputs[at] for at in arguments] + [outputs[at] for at in results])
    old = function.signature
    function.function_type = FunctionType(_without(old.inputs, arguments), _without(old.results, results))
    holders: list[func.Func | func.Call] = [function, *calls]
    for op in holders:
        op.arg_attrs = _without(op.arg_attrs or (), arguments) or None
        op.res_attrs = _without(op.res_attrs or (), results) or None


def append_to_signature(
    function: func.Func, calls: Sequence[func.Call], inputs: Sequence[Type] = (), results: Sequence[Type] = ()
) -> None:
    """Change only the types and attributes. Whoever asks adds the arguments, operands and results themselves."""
    old = function.signature
    function.function_type = FunctionType((*old.inputs, *inputs), (*old.results, *results))
    holders: list[func.Func | func.Call] = [function, *calls]
    for op in holders:
        op.arg_attrs = op.arg_attrs and (*op.arg_attrs, *[NO_ATTRIBUTES] * len(inputs))
        op.res_attrs = op.res_attrs and (*op.res_attrs, *[NO_ATTRIBUTES] * len(results))


def _without(items: Sequence[T], positions: Collection[int]) -> tuple[T, ...]:
    return tuple(item for position, item in enumerate(items) if position not in positions)
