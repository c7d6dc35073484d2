"""Reads mlir-opt's way of writing a pipeline: builtin.module(func.func(cse,tile{sizes=2,3}))."""

from __future__ import annotations

import re

from pyopt.ir import OPS, Error
from pyopt.ir.diagnostics import did_you_mean
from pyopt.passes.runner import Step, parse_step

OPTIONS = r"""\{(?:[^{}"']|"[^"]*"|'[^']*'|\{[^{}]*\})*+\}"""
PIECE = rf"([\w.-]+)\s*(?:(\()|({OPTIONS}))?|\S"


def parse_pipeline(text: str) -> list[Step]:
    """The steps in order. Every pass works through the whole module, so the ops that they are nested under drop out."""
    steps, depth = [], 0
    for piece in re.finditer(PIECE, text):
        name, opens, options = piece.groups()
        if opens:
            if name != "any" and name not in OPS:
                raise Error(f"-pass-pipeline: unknown operation '{name}'{did_you_mean(name, OPS)}")
            depth += 1
        elif name:
            steps.append(parse_step(f"{name}={options[1:-1] if options else ''}"))
        elif piece[0] == ")" and depth:
            depth -= 1
        elif piece[0] != ",":
            raise Error(f"-pass-pipeline: did not expect '{piece[0]}' after '{text[: piece.start()]}'")
    if depth:
        raise Error("-pass-pipeline: a '(' is never closed")
    return steps
