"""The ways to make a module smaller. An edit need not keep the meaning, and the search drops an invalid result."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from pyopt.dialects import arith, cf, func, linalg, shaped, ub
from pyopt.dialects.builtin import Module
from pyopt.ir import (
    Block,
    Builder,
    DenseElements,
    FunctionType,
    MemRefType,
    Operation,
    ScalarType,
    TensorType,
    Value,
    VectorType,
    types_of,
)
from pyopt.ir.interfaces.flow import Channel, all_channels, erase_channels
from pyopt.ir.symbols import symbol_name
from pyopt.transforms.utils.blocks import drop_unreachable


class Edit(NamedTuple):
    summary: str
    places: Callable[[Module], Sequence[Any]]  # in the order of the text
    make: Callable[[Any], None]


# Stand-ins, for the users of a value that goes away.

StandIn = Callable[[Value, Operation], Value]  # given the op that it must come before


def _constant(value: Value, before: Operation) -> Value:
    """A constant to use instead of a value. The function keeps its type, so that a program can still be run."""
    type, b = value.type, Builder(before, before.location)
    if isinstance(type, ScalarType | VectorType) or (isinstance(type, TensorType) and type.is_static):
        return b.constant(1, type)
    if isinstance(type, TensorType | MemRefType):
        return shaped.allocate_as(b, type, [1] * type.rank)
    return b(ub.Poison(result=type))


def _argument(value: Value, before: Operation) -> Value:
    """An argument of the function to use instead of a value. It needs no op, but only works if there are no calls."""
    function = before.enclosing(func.Func)
    if function is None or _references(function):
        return _constant(value, before)
    if known := next((argument for argument in function.body.arguments if argument.type is value.type), None):
        return known
    argument = function.body.add_argument(value.type)
    function.function_type = function.signature.replace(inputs=types_of(function.body.arguments))
    function.arg_attrs = None
    return argument


def _references(symbol: Operation) -> list[Operation]:
    name, holder = symbol_name(symbol), symbol.parent_op
    ops = holder.walk() if holder and name else []
    return [
        op for op in ops if any(op.properties.get(key) == name for key in ("callee", "value", "symbol", "global_name"))
    ]


# Removing ops.


def _remove(stand_in: StandIn, op: Operation) -> None:
    """A result's users get an operand of the same type if there is one, which keeps a chain of ops in one piece."""
    if op.parent is None:  # it went with an earlier one
        return
    for result in (result for result in op.results if result.users):
        same = [operand for operand in op.operands if operand.type is result.type]
        result.replace_uses(same[0] if same else stand_in(result, op))
    op.erase()


def _symbols(module: Module) -> list[Operation]:
    return [op for op in module.walk()[1:] if symbol_name(op) or isinstance(op, Module)]


def _remove_symbol(symbol: Operation) -> None:
    for user in _references(symbol):
        _remove(_constant, user)
    symbol.erase()


def _plain_ops(module: Module) -> list[Operation]:
    return [op for op in module.walk() if not (op.is_terminator or op.is_isolated or symbol_name(op))]


# Removing regions and branches.


def _inner_blocks(module: Module) -> list[Block]:
    regions = [region for op in _plain_ops(module) for region in op.regions]
    return [
        region.entry for region in regions if len(region.blocks) == 1 and region.entry.first is not region.entry.last
    ]


def _inline(stand_in: StandIn, block: Block) -> None:
    """for ... { body }  →  body"""
    if (op := block.parent_op) is None or op.parent is None:
        return
    arguments = [stand_in(argument, op) if argument.users else argument for argument in block.arguments]
    yielded = Builder(op).move_body(block, arguments)
    if types_of(yielded) == types_of(op.results):
        op.replace_with(yielded)
    else:
        _remove(stand_in, op)


def _branch_edges(module: Module) -> list[tuple[cf.Jump, int]]:
    branches = [op for op in module.walk(cf.Jump) if op.dialect == "cf" and len(op.successors) > 1]
    return [(branch, number) for branch in branches for number in range(len(branch.successors))]


def _keep_only_edge(place: tuple[cf.Jump, int]) -> None:
    """cond_br c, ^a, ^b  →  br ^a"""
    branch, number = place
    if branch.parent is not None and (region := branch.block.parent):
        block, values = branch.edges[number]
        Builder(branch, branch.location).insert(cf.Branch(values, dest=block))
        branch.erase()
        drop_unreachable(region)


def _unconditional_branches(module: Module) -> list[cf.Branch]:
    return [branch for branch in module.walk(cf.Branch) if branch.dest is not branch.block]


def _merge_blocks(branch: cf.Branch) -> None:
    """br ^next;  ^next: ops  →  ops,  if nothing else goes there"""
    region, block = branch.block.parent, branch.dest
    if region and [successor for other in region.blocks for successor in other.terminator.successors].count(block) == 1:
        b = Builder(branch)
        b.move_body(block, branch.operands)
        b.insert(block.terminator)
        branch.erase()
        region.blocks.remove(block)


# Removing operands.


def _remove_channel(channel: Channel) -> None:
    """Remove one value that a loop carries, a branch passes or a region yields."""
    for target in (target for target in channel.targets if target.users):
        place = target.owner.first if isinstance(target.owner, Block) else target.owner
        assert place is not None
        target.replace_uses(_argument(target, place))
    erase_channels([channel])


def _generic_inputs(module: Module) -> list[tuple[linalg.Generic, int]]:
    return [(op, position) for op in module.walk(linalg.Generic) for position in range(len(op.inputs))]


def _remove_input(place: tuple[linalg.Generic, int]) -> None:
    op, position = place
    element = op.body.arguments.pop(position)
    if element.users:
        same = [other for other in op.body.arguments if other.type is element.type]
        element.replace_uses(same[0] if same else _constant(element, op))
    op.indexing_maps, op.inputs = _without(op.maps, position), list(_without(op.inputs, position))


def _without(items: Sequence[Any], position: int) -> tuple[Any, ...]:
    return (*items[:position], *items[position + 1 :])


def _results(module: Module) -> list[tuple[func.Func, int]]:
    return [(op, position) for op in module.walk(func.Func) for position in range(len(op.signature.results))]


def _remove_result(place: tuple[func.Func, int]) -> None:
    function, position = place
    for end in function.walk(func.Return):
        end.set_operands(list(_without(end.operands, position)))
    for call in _references(function):
        if (result := call.results.pop(position)).users:
            result.replace_uses(_constant(result, call))
    function.function_type = FunctionType(function.signature.inputs, _without(function.signature.results, position))
    function.res_attrs = None


def _unused_arguments(module: Module) -> list[tuple[func.Func, int]]:
    inputs = [(op, position) for op in module.walk(func.Func) for position in range(len(op.signature.inputs))]
    return [(op, position) for op, position in inputs if op.is_declaration or not op.body.arguments[position].users]


def _remove_argument(place: tuple[func.Func, int]) -> None:
    function, position = place
    if not function.is_declaration:
        del function.body.arguments[position]
    for call in _references(function):
        call.set_operands(list(_without(call.operands, position)))
    function.function_type = FunctionType(_without(function.signature.inputs, position), function.signature.results)
    function.arg_attrs = function.arg_attrs and _without(function.arg_attrs, position)


# Removing data.


def _with_attributes(module: Module) -> list[Operation]:
    return [op for op in module.walk() if op.attributes]


def _non_splat_constants(module: Module) -> list[arith.Constant]:
    return [op for op in module.walk(arith.Constant) if isinstance(op.value, DenseElements) and not op.value.is_splat]


def _make_splat(op: arith.Constant) -> None:
    op.replace_with([_constant(op.result, op)])


def _extents_in(text: str) -> set[int]:
    return {int(digits) for digits in re.findall(r"(?<=[<x\[])\d+(?=]?x)", text)}


def with_smaller_extents(text: str) -> Iterator[str]:
    """Texts in which one extent is smaller wherever it stands, since the shapes of ops must still agree.

    Each is tried in types alone, and then in slices and bounds too. Those of a resource stay, as its data must fit.
    """
    fixed = _extents_in(" ".join(re.findall(r"dense_resource<[^>]*> : \S+|\S+ = dense_resource<", text)))
    for extent in sorted(_extents_in(text) - fixed, reverse=True):
        for smaller in sorted({number for number in (1, 2, extent // 2, extent - 1) if 0 < number < extent}):
            if smaller < extent - 1 or extent <= 16:  # a large one would take too many steps of one
                in_types = re.sub(rf"(?<=[<x\[]){extent}(?=]?x)", str(smaller), text)
                yield in_types
                yield re.sub(rf"(?<![\w.%#^]){extent}(?![\w.])", str(smaller), in_types)


EDITS = (
    Edit("removed functions", _symbols, _remove_symbol),
    Edit("removed ops", _plain_ops, partial(_remove, _argument)),
    Edit("removed results", _results, _remove_result),
    Edit("removed arguments", _unused_arguments, _remove_argument),
    Edit("replaced ops with constants", _plain_ops, partial(_remove, _constant)),
    Edit("removed regions", _inner_blocks, partial(_inline, _argument)),
    Edit("removed regions", _inner_blocks, partial(_inline, _constant)),
    Edit("removed branches", _branch_edges, _keep_only_edge),
    Edit("merged blocks", _unconditional_branches, _merge_blocks),
    Edit("removed carried values", all_channels, _remove_channel),
    Edit("removed inputs", _generic_inputs, _remove_input),
    Edit("removed attributes", _with_attributes, lambda op: op.attributes.clear()),
    Edit("made constants uniform", _non_splat_constants, _make_splat),
)
