"""Whether two memrefs can share memory."""

from __future__ import annotations

from pyopt.dialects import func, memref
from pyopt.ir import Block, Effect, Operation, Value

NO_ALIAS = "llvm.noalias"  # on an argument that shares no written memory with any other argument or global


def root_of(view: Value) -> Value:
    """The buffer that a memref is a view of, through any number of views."""
    while isinstance(view.owner, memref.ViewLike) and view is view.owner.results[0]:
        view = view.owner.operands[0]
    return view


def views_of(buffer: Value) -> list[Value]:
    """The buffer, its views, their views and so on."""
    views = [buffer]
    for view in views:
        views += [op.results[0] for op in view.users if isinstance(op, memref.ViewLike) and op.viewed is view]
    return views


def may_alias(a: Value, b: Value) -> bool:
    """Whether two memrefs may share memory.

    A function's arguments may alias each other and globals, but nothing that the function allocates.
    """
    a, b = root_of(a), root_of(b)
    if a is b:
        return True
    if isinstance(a.owner, memref.GetGlobal) and isinstance(b.owner, memref.GetGlobal):
        return a.owner.properties == b.owner.properties
    return not ((_is_unique(a) and _has_known_origin(b)) or (_is_unique(b) and _has_known_origin(a)))


def _is_unique(buffer: Value) -> bool:
    """Whether it is a new allocation or a noalias argument, which no other buffer of known origin overlaps."""
    owner = buffer.owner
    if isinstance(owner, Block) and isinstance(function := owner.parent_op, func.Function) and owner is function.body:
        attributes = function.arg_attrs[buffer.position].entries if function.arg_attrs else ()
        return any(name == NO_ALIAS for name, _ in attributes)
    return _is_allocated(buffer)


def _is_allocated(buffer: Value) -> bool:
    return isinstance(buffer.owner, Operation) and (Effect.ALLOCATE, buffer) in buffer.owner.effects()


def _has_known_origin(buffer: Value) -> bool:
    """Whether we can see where the buffer comes from. We cannot for one that a loop carries or a call returns."""
    owner = buffer.owner
    if isinstance(owner, Block):
        return isinstance(function := owner.parent_op, func.Function) and owner is function.body
    return isinstance(owner, memref.GetGlobal) or _is_allocated(buffer)
