"""Runs a pass on only some of a module's ops, as a nested pipeline asks.

Every pass takes a module. So while one runs, the ops that it must not touch are set aside. A function leaves a
declaration in its place, since the others may call it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from pyopt.analysis.calls import references_of
from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.ir import ArrayAttr, Block, Operation
from pyopt.ir.symbols import symbol_name

ANY = "any"  # stands for every op that is isolated from above


def anchored_ops(module: Module, scope: Sequence[str]) -> list[Operation]:
    """The ops that a nested pipeline runs on. Each name in `scope` picks among the ops directly within the last pick.

    A function is the least that a pass can be confined to, so any names beyond it are left out.
    """
    ops: list[Operation] = [module]
    for name in scope:
        ops = [inner for op in ops for inner in (_named(op, name) if isinstance(op, Module) else [op])]
    return ops


def _named(module: Module, name: str) -> list[Operation]:
    return [op for op in module.body if op.name == name or (name == ANY and op.is_isolated)]


def by_module(ops: Sequence[Operation]) -> dict[Module, Collection[Operation] | None]:
    """The modules to run a pass on, each with the ops in it that the pass is for. None is all of them."""
    chosen: dict[Module, set[Operation]] = {}
    for op in ops:
        if not isinstance(op, Module) and isinstance(holder := op.parent_op, Module):
            chosen.setdefault(holder, set()).add(op)
    return {**chosen, **dict.fromkeys(op for op in ops if isinstance(op, Module))}


@contextmanager
def showing_only(module: Module, chosen: Collection[Operation] | None) -> Iterator[bool]:
    """Gives whether anything had to be set aside."""
    hidden = [] if chosen is None else [op for op in module.body if op not in chosen and _has_code(op)]
    if not hidden:
        yield False
        return
    from pyopt.analysis.dependence.origins import remembering_calls

    with remembering_calls(module), _set_aside(module, hidden):
        yield True


@contextmanager
def _set_aside(module: Module, hidden: list[Operation]) -> Iterator[None]:
    stand_ins = {op: _stand_in(op) for op in hidden}
    for op, stand_in in stand_ins.items():
        module.body.insert(stand_in, op)
        module.body.remove(op)
    try:
        yield
    finally:
        by_name = {symbol_name(op): op for op in module.body}
        for op, stand_in in stand_ins.items():
            name = symbol_name(op)
            place: Operation | None = stand_in
            if stand_in.parent is None:  # the pass has replaced or erased it
                place = by_name.get(name) if name else None
            module.body.insert(op, place)
            if place:
                place.erase()


def _has_code(op: Operation) -> bool:
    return not isinstance(op, func.Symbol) or any(region.blocks for region in op.regions)


def _stand_in(op: Operation) -> Operation:
    if not isinstance(op, func.Symbol):
        return Module(body=Block())
    blocks = [region.take_blocks() for region in op.regions]
    declaration = op.clone()
    for region, taken in zip(op.regions, blocks, strict=True):
        for block in taken:
            region.insert(block)
    # The symbols that its body refers to are still in use. A pass must not erase them, or change their signatures.
    references = {reference: None for inner in op.walk() for reference in references_of(inner)}
    declaration.attributes["pyopt.refers_to"] = ArrayAttr(tuple(references))
    return declaration
