"""Functions that return memrefs: each such result becomes an argument, or is dropped if it is one already."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pyopt.analysis.calls import direct_calls, is_internal, returns_of
from pyopt.analysis.ownership import BufferFlow, Owned
from pyopt.dialects import func, memref, shaped
from pyopt.ir import Builder, DictionaryAttr, Index, MemRefType, Operation, UnitAttr, Value, as_int
from pyopt.ir.constraints import ANY_MEMREF
from pyopt.rewrite import Refused, refusals_as
from pyopt.transforms.bufferize.memrefs import always_casts
from pyopt.transforms.utils.signatures import NO_ATTRIBUTES, append_to_signature, drop_from_signature

RESULT_MARK = DictionaryAttr((("bufferize.result", UnitAttr()),))


def drop_equivalent_results(root: Operation) -> None:
    """Drop each memref result of a private function that is always one of its arguments. Callers use their own."""
    for function, calls in direct_calls(root).items():
        if is_internal(function):
            dropped = _equivalent_results(function)
            for call in calls:
                for result, argument in dropped.items():
                    value = call.arguments[argument.position]
                    call.results[result].replace_uses(shaped.cast(Builder(call), value, call.results[result].type))
            drop_from_signature(function, calls, results=dropped)


def _equivalent_results(function: func.Func) -> dict[int, Value]:
    found = {}
    for position, returned in enumerate(zip(*(end.values for end in returns_of(function)), strict=True)):
        (first, *others), type = map(_before_casts, returned), returned[0].type
        is_always_argument = first.owner is function.body and all(other is first for other in others)
        if (
            is_always_argument
            and ANY_MEMREF.accepts(type)
            and (first.type is type or memref.Cast.connects(first.type, type))
        ):
            found[position] = first
    return found


def _before_casts(value: Value) -> Value:
    while isinstance(value.owner, memref.Cast):
        value = value.owner.source
    return value


def results_to_out_params(
    root: Operation,
    *,
    add_result_attr: Annotated[bool, "mark each new argument with bufferize.result"] = False,
    hoist_static_allocs: Annotated[bool, "compute in the new argument, not in an allocation that is copied"] = False,
    hoist_dynamic_allocs: Annotated[bool, "the same where sizes are dynamic, if they are arguments"] = False,
    modify_public_functions: Annotated[bool, "change public functions too"] = False,
) -> None:
    """Turn the memrefs that private functions return into arguments, which their callers allocate.

    The function copies its result there, and frees it if it was a new buffer.
    """
    flow, calls = BufferFlow(root), direct_calls(root)
    plans = {}
    for function in root.walk(func.Func):
        if not function.is_declaration and (modify_public_functions or not function.is_public):
            with refusals_as("warning"):
                plans[function] = _plan(function, calls.get(function), flow, hoist_static_allocs, hoist_dynamic_allocs)
    for function, outputs in plans.items():
        if not outputs:
            continue
        for output in outputs:
            _take_as_argument(function, output)
            for call in calls[function]:
                _allocate_for(call, output)
        append_to_signature(function, calls[function], [function.signature.results[each.position] for each in outputs])
        drop_from_signature(function, calls[function], results={output.position for output in outputs})
        if add_result_attr:
            plain = function.arg_attrs or [NO_ATTRIBUTES] * len(function.signature.inputs)
            function.arg_attrs = (*plain[: -len(outputs)], *[RESULT_MARK] * len(outputs))


class _Output(NamedTuple):
    """A result that becomes an argument."""

    position: int
    is_owned: bool
    replaces: memref.Alloc | None  # the allocation that the argument stands in for
    sizes: Sequence[Index]  # numbers, or arguments of the function


def _plan(
    function: func.Func, calls: list[func.Call] | None, flow: BufferFlow, hoists_static: bool, hoists_dynamic: bool
) -> list[_Output]:
    def refuse(reason: str) -> Refused:
        return Refused(function, reason, "given out-parameters")

    outputs, returns = [], returns_of(function)
    for position, type in enumerate(function.signature.results):
        if not ANY_MEMREF.accepts(type):
            continue
        if calls is None:
            raise refuse("it is referred to otherwise than by calls")
        is_owned = flow.summaries[function].owned[position] is Owned.ALWAYS
        alloc = _only_allocation(function, [end.values[position] for end in returns], flow) if is_owned else None
        sizes = _sizes_at_call(function, alloc) if alloc else None
        if sizes is None or not (hoists_static if alloc and not alloc.operands else hoists_dynamic):
            alloc, sizes = None, [*type.static_shape] if isinstance(type, MemRefType) and type.is_static else None
        if calls and not is_owned:
            raise refuse(f"result #{position} may be a buffer that others can see, and a copy would not be")
        if calls and sizes is None:
            raise refuse(f"its callers cannot know the size of result #{position}; try hoist-dynamic-allocs")
        if calls and not always_casts(type.replace(layout=None), type):
            raise refuse(f"its callers cannot allocate the layout of result #{position}")
        outputs.append(_Output(position, is_owned, alloc, sizes or ()))
    return outputs


def _only_allocation(function: func.Func, returned: Sequence[Value], flow: BufferFlow) -> memref.Alloc | None:
    """The allocation that is always returned, if it runs once, and is not freed."""
    op = returned[0].owner
    if not isinstance(op, memref.Alloc) or op.block is not function.body or set(returned) != {op.result}:
        return None
    return None if flow.groups[op.result].frees else op


def _sizes_at_call(function: func.Func, alloc: memref.Alloc) -> list[Index] | None:
    sizes = [size if (number := as_int(size)) is None else number for size in alloc.mixed_sizes]
    return sizes if all(isinstance(size, int) or size.owner is function.body for size in sizes) else None


def _take_as_argument(function: func.Func, output: _Output) -> None:
    argument = function.body.add_argument(function.signature.results[output.position])
    if output.replaces:
        output.replaces.replace_with([argument])
        return
    for end in returns_of(function):
        b, value = Builder(end), end.values[output.position]
        b.insert(memref.Copy(value, argument))
        if output.is_owned:
            b.insert(memref.Dealloc(value))


def _allocate_for(call: func.Call, output: _Output) -> None:
    b, result = Builder(call), call.results[output.position]
    sizes = [size if isinstance(size, int) else call.arguments[size.position] for size in output.sizes]
    buffer = shaped.allocate_as(b, result.type.replace(layout=None), sizes)
    if output.replaces and isinstance(buffer.owner, memref.Alloc):
        buffer.owner.alignment = max(output.replaces.alignment or 0, shaped.ALIGNMENT)
    call.arguments = [*call.arguments, shaped.cast(b, buffer, result.type)]
    result.replace_uses(call.arguments[-1])
