"""Reads a text that is not MLIR 22, upgrades its ops, and says in remarks what it did."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Builder, Error, Location, Operation, Value
from pyopt.ir.diagnostics import Diagnostic, report
from pyopt.ir.verifier import check_fields
from pyopt.syntax.forms import GENERIC_FORM, Kind
from pyopt.syntax.legacy.properties import read_with_old_properties
from pyopt.syntax.legacy.upgrades import OLD_ATTRIBUTES, UPGRADERS, OldDefinitions, OldOp, Upgrader
from pyopt.syntax.reader import Reader
from pyopt.syntax.spellings import old_spelling_of
from pyopt.syntax.tree import OpNode


class UpgradingReader(Reader):
    definitions: OldDefinitions

    def read_module(self, ops: list[OpNode]) -> Module:
        for description, modern in self.definitions.notations.items():
            report(Diagnostic("remark", f"upgraded {description}, as in '{modern}'"))
        for old, modern in OLD_ATTRIBUTES.items():
            if old in self.source.text and old != str(modern):
                report(Diagnostic("remark", f"upgraded '{old}' to '{modern}'"))
        module = super().read_module(ops)
        for op in reversed(module.walk()):  # so each comes after the ops inside it, and the module last
            try:
                _upgrade(op)
            except Error as error:
                raise error.at(op.location) from None
        return module

    def _read_ops(self, nodes: list[OpNode], block: Block) -> None:
        for at, (results, (name, offset, spelling), form, location) in enumerate(nodes):
            read = spelling.read
            if spelling.rule == GENERIC_FORM:
                read = partial(read_with_old_properties, read)
            if old_spelling_of(name, self.source.text, offset + len(name)) and not issubclass(spelling.kind, OldOp):
                read = partial(_read_and_remark, read)
            nodes[at] = results, (name, offset, spelling._replace(read=read)), form, location
        super()._read_ops(nodes, block)


def _read_and_remark(read: Callable[..., Any], r: Reader, *parts: Any) -> Any:
    """Read an old spelling, and name in a remark all the ops that it has become."""
    b = r.builder
    previous = b.block.last
    outcome = read(r, *parts)
    made = [outcome] if isinstance(outcome, Operation) else []
    op = b.block.last
    while op is not None and op is not previous:
        made.insert(0, op)
        op = op.previous
    _remark(r.name.strip('"'), made, b.location)
    return outcome


def _upgraders(kind: Kind) -> list[Upgrader]:
    found = [upgrader for base in kind.__mro__ for upgrader in UPGRADERS.get(base, ())]
    return sorted(found, key=lambda upgrader: upgrader.needs_valid_fields)


def _upgrade(op: Operation) -> None:
    for function, needs_valid_fields in _upgraders(type(op)):
        if needs_valid_fields:
            check_fields(op)
        if isinstance(op, OldOp):
            op.verify()
        b = Builder(op)
        outcome = function(op, b)
        if outcome is None:
            continue
        if isinstance(outcome, Operation) and outcome is not op:
            outcome.attributes = op.attributes | outcome.attributes
            b.insert(outcome)
        made = [*b.created, op] if outcome is op else b.created
        _remark(op.name, made, op.location, (function.__doc__ or "").partition("\n")[0])
        if outcome is not op:
            op.replace_with([outcome] if isinstance(outcome, Value) else outcome.results)
            return


def _remark(old: str, made: list[Operation], location: Location, detail: str = "") -> None:
    names = list(dict.fromkeys(op.name for op in made))
    if names == [old]:
        message = f"upgraded an older form of '{old}'"
    elif names:
        message = f"upgraded '{old}' to {', '.join(map(repr, names))}"
    else:
        message = f"'{old}' needs no op of its own in MLIR 22"
    report(Diagnostic("remark", f"{message}: {detail}" if detail else message, location))
