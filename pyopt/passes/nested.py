"""Reads and writes mlir-opt's form of a pipeline: builtin.module(func.func(cse,tile{sizes=2,3}))."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pyopt.dialects.builtin import Module
from pyopt.ir import OPS, Error
from pyopt.ir.diagnostics import did_you_mean
from pyopt.passes.runner import Step, parse_step
from pyopt.passes.scope import ANY

OPTIONS = r"""\{(?:[^{}"']|"[^"]*"|'[^']*'|\{[^{}]*\})*+\}"""
PIECE = rf"([\w.-]+)\s*(?:(\()|({OPTIONS}))?|\S"


def parse_pipeline(text: str) -> list[Step]:
    """The steps in order, each with its scope. The outermost `builtin.module(...)` may be left out."""
    steps: list[Step] = []
    anchors: list[str] = []
    for piece in re.finditer(PIECE, text):
        name, opens, options = piece.groups()
        if opens:
            if name != ANY and name not in OPS:
                raise Error(f"-pass-pipeline: unknown operation '{name}'{did_you_mean(name, OPS)}")
            anchors.append(name)
        elif name:
            scope = anchors[1:] if anchors[:1] in ([Module.name], [ANY]) else anchors
            steps.append(parse_step(f"{name}={options[1:-1] if options else ''}")._replace(scope=tuple(scope)))
        elif piece[0] == ")" and anchors:
            anchors.pop()
        elif piece[0] != ",":
            raise Error(f"-pass-pipeline: did not expect '{piece[0]}' after '{text[: piece.start()]}'")
    if anchors:
        raise Error("-pass-pipeline: a '(' is never closed")
    return steps


def spell_pipeline(steps: Iterable[Step]) -> str:
    """The inverse of `parse_pipeline`."""
    parts = []
    for step in steps:
        text = step.definition.name + (f"{{{step.text}}}" if step.text else "")
        parts.append("".join(f"{anchor}(" for anchor in step.scope) + text + ")" * len(step.scope))
    return f"{Module.name}({','.join(parts)})"
