"""Dropping a script from a module. This does not load the transform dialect."""

from __future__ import annotations

from pyopt.dialects.builtin import Module

MARKER = "transform.with_named_sequence"


def erase_schedule(module: Module) -> None:
    """Erase the ops of the transform dialect."""
    for op in module.walk():
        if op.dialect == "transform" and op.parent is not None:
            op.erase()


def drop_scripts(module: Module) -> None:
    """Erase transform scripts, with the modules that hold nothing else and the attribute that allows them."""
    erase_schedule(module)
    for holder in reversed(module.walk(Module)):
        if holder.attributes.pop(MARKER, None) and holder.body.first is None and holder is not module:
            holder.erase()
