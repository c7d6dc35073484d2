"""Erasing an allocation, and moving one to the stack. The caller decides which allocations."""

from __future__ import annotations

from collections.abc import Callable, Collection

from pyopt.analysis.aliasing import views_of
from pyopt.dialects import memref
from pyopt.ir import Builder, Operation, Value
from pyopt.ir.interfaces.effects import escapes_through


def frees_of(op: memref.Allocation) -> list[memref.Dealloc]:
    return [user for view in views_of(op.result) for user in view.users if isinstance(user, memref.Dealloc)]


def move_to_stack(op: memref.Alloc, place: Operation | None = None) -> memref.Alloca:
    """a = alloc; use a; dealloc a  →  a = alloca; use a.  The alloca stands where the alloc did, or before `place`."""
    for free in frees_of(op):
        free.erase()
    alloca = memref.Alloca(op.dynamic_sizes, op.symbol_operands, alignment=op.alignment, result=op.result.type)
    alloca.attributes = op.attributes
    op.replace_with(Builder(place or op, op.location).insert(alloca).results)
    return alloca


def erase_if_unused(op: memref.Allocation, is_needless: Callable[[Operation], bool] = lambda user: False) -> None:
    """Erase an allocation and all its users, if each of those takes a view of it, frees it or `is_needless`."""
    views = dict.fromkeys(views_of(op.result))
    users = dict.fromkeys(user for view in views for user in view.users)
    if all(_is_view_or_free(user, views) or (is_needless(user) and not _lets_escape(user, views)) for user in users):
        for user in [*users, op]:
            user.erase()


def _is_view_or_free(op: Operation, views: Collection[Value]) -> bool:
    if not op.results:
        return isinstance(op, memref.Dealloc)
    return op.results[0] in views and not any(result.users for result in op.results[1:])


def _lets_escape(op: Operation, views: Collection[Value]) -> bool:
    return any(escapes_through(op, operand) for operand in op.operands if operand in views)
