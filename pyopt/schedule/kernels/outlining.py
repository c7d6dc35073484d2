"""Gives each distinct kernel a function, so that the layers of a model which are alike are compiled once."""

from __future__ import annotations

from collections.abc import Iterable

from pyopt.analysis import structured
from pyopt.analysis.aliasing import NO_ALIAS, may_alias
from pyopt.dialects import cf, func, linalg, memref, scf, shaped
from pyopt.dialects.builtin import Module
from pyopt.explain.kernels import record
from pyopt.ir import (
    Block,
    Builder,
    DictionaryAttr,
    FunctionType,
    MemRefType,
    Operation,
    StridedLayout,
    Symbols,
    Type,
    UnitAttr,
    Value,
    types_of,
)
from pyopt.schedule.kernels.group import Group
from pyopt.syntax import print_ir
from pyopt.target.tile_sizes import element_size
from pyopt.transforms.utils.allocations import move_to_stack

STACK_BYTES = 256 * 1024  # of scratch buffers, in one kernel


class Outliner:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.functions: dict[tuple[Operation | None, str], func.Func] = {}  # by their module and their text

    def outline(self, group: Group, plan: Iterable[str]) -> Group | None:
        """Replace the ops by a call. Gives their copies in the new function, or None if an equal one exists already."""
        b = group.builder
        arguments = [value for value in _needed(group) if value.constant is None and value not in group.temporaries]
        passed = [shaped.cast(b, value, _parameter_type(value.type)) for value in arguments]
        body = Block(types_of(passed))
        inside = _copy_into(Builder(body, b.location), group, dict(zip(arguments, body.arguments, strict=True)))
        promises = [{NO_ALIAS: UnitAttr()} if _is_unaliased(value, arguments, group) else {} for value in arguments]
        function = func.Func(
            sym_name="kernel",
            sym_visibility="private",
            function_type=FunctionType(types_of(passed), ()),
            arg_attrs=[DictionaryAttr.of(promise) for promise in promises],
            no_inline=True,
            region=body,
        )
        function.location = b.location
        record(function, plan)
        # An assertion reports its own line, so kernels that have one stay apart.
        key = group.anchor.enclosing(Module), f"{print_ir(function)}{[op.location for op in function.walk(cf.Assert)]}"
        if is_new := key not in self.functions:
            function.sym_name = self.symbols.fresh_name(group.anchor, f"kernel_{len(self.functions)}")
            self.symbols.add(group.anchor, function)
            self.functions[key] = function
        b.insert(func.Call(passed, callee=self.functions[key].sym_name, outputs=[]))
        for op in group.ops:
            op.erase()
        return inside if is_new else None


def _needed(group: Group) -> list[Value]:
    """The values that the ops use. The sizes of the temporaries come first, since the allocations need them."""
    used = dict.fromkeys(value for op in group.ops for value in (*op.operands, *op.captured_values()))
    allocations = [value.owner for value in used if value in group.temporaries]
    sizes = [size for op in allocations if isinstance(op, Operation) for size in op.operands]
    return list(dict.fromkeys([*sizes, *used]))


def _parameter_type(type: Type) -> Type:
    """Makes the offset dynamic, so that slices which differ only in where they start can share a kernel."""
    if isinstance(type, MemRefType) and isinstance(type.layout, StridedLayout):
        return type.replace(layout=type.layout.replace(offset=None))
    return type


def _is_unaliased(value: Value, arguments: list[Value], group: Group) -> bool:
    """Whether it is a buffer that overlaps no other argument, or only where neither is written."""
    if not isinstance(value.type, MemRefType) or any(map(_reaches_other_memory, group.ops)):
        return False
    written = {output for op in group.ops for output in op.outputs}
    others = (other for other in arguments if other is not value and isinstance(other.type, MemRefType))
    return not any({value, other} & written and may_alias(value, other) for other in others)


def _reaches_other_memory(op: linalg.Structured) -> bool:
    """Whether its body may write anything, or may read a buffer that is no argument of the kernel, such as a global."""
    results = (result for inner in op.body.walk() for result in inner.results)
    return structured.has_side_effects(op) or any(isinstance(result.type, MemRefType) for result in results)


def _copy_into(b: Builder, group: Group, mapping: dict[Value, Value]) -> Group:
    needed = _needed(group)
    for value in needed:
        if value not in mapping and isinstance(value.owner, Operation):
            b.insert(value.owner.clone(mapping))
    ops = [b.insert(op.clone(mapping)) for op in group.ops]
    temporaries = [mapping[value] for value in needed if value in group.temporaries]
    for temporary in temporaries:
        b.insert(memref.Dealloc(temporary))
    b.insert(func.Return([]))
    return Group(ops, group.anchor_at, frozenset(temporaries))


def put_scratch_on_stack(function: func.Func) -> None:
    """The smallest buffers first. LLVM can then see through one that only holds a register tile."""
    allocations = [
        op
        for op in function.walk(memref.Alloc)
        if op.result.type.is_static and (op.parent_op is function or isinstance(op.parent_op, scf.Forall))
    ]
    room = STACK_BYTES
    for op in sorted(allocations, key=_bytes):
        if (room := room - _bytes(op)) >= 0:
            move_to_stack(op)


def _bytes(op: memref.Alloc) -> int:
    return int(op.result.type.size * element_size(op.result))
