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
    return not ((_is_apart(a) and _is_known(b)) or (_is_apart(b) and _is_known(a)))


def _is_apart(buffer: Value) -> bool:
    owner = buffer.owner
    if isinstance(owner, Block) and isinstance(function := owner.parent_op, func.Function) and owner is function.body:
        promises = function.arg_attrs[buffer.position].entries if function.arg_attrs else ()
        return any(name == NO_ALIAS for name, _ in promises)
    return _is_fresh(buffer)


def _is_fresh(buffer: Value) -> bool:
    return isinstance(buffer.owner, Operation) and (Effect.ALLOCATE, buffer) in buffer.owner.effects()


def _is_known(buffer: Value) -> bool:
    """Whether we can see where the buffer comes from. We cannot for one that a loop carries or a call returns."""
    owner = buffer.owner
    if isinstance(owner, Block):
        return isinstance(function := owner.parent_op, func.Function) and owner is function.body
    return isinstance(owner, memref.GetGlobal) or _is_fresh(buffer)
