"""The pass that brings IR into its simplest form."""

from __future__ import annotations

from typing import Annotated, Literal

from pyopt.dialects import func, scf
from pyopt.dialects.builtin import Module
from pyopt.ir import Operation
from pyopt.rewrite import canonical_patterns, simplify
from pyopt.transforms.utils.blocks import Flattener, tidy_blocks

IGNORED = "Accepted for mlir-opt's sake, and ignored."
MAX_ROUNDS = 10  # of tidying blocks and simplifying what that brings together


def canonicalize(
    module: Module,
    *,
    max_iterations: Annotated[int, IGNORED] = 10,
    max_num_rewrites: Annotated[int, IGNORED] = -1,
    top_down: Annotated[bool, IGNORED] = True,
    region_simplify: Annotated[Literal["disabled", "normal", "aggressive", "true", "false"], IGNORED] = "normal",
    test_convergence: Annotated[bool, IGNORED] = False,
) -> None:
    """Fold constants, erase dead code, and apply each dialect's simplifications until none applies.

    Each constant is kept once, at the top of its function. Unreachable blocks go, and blocks that always follow each
    other are joined.
    """
    _tidy_control_flow(module)
    patterns = canonical_patterns()
    simplify(module, patterns)
    for _ in range(MAX_ROUNDS):
        if not (changed := _tidy_control_flow(module)):
            return
        for function in changed:
            simplify(function, patterns)


def _tidy_control_flow(module: Module) -> list[Operation]:
    """Gives the functions that have changed."""
    changed: dict[Operation, None] = {}
    for op in module.walk():
        if isinstance(op, func.Function | scf.ExecuteRegion) and op.parent and op.region.blocks:
            if isinstance(op, func.Function) and any(
                _can_be_flattened(inner) for block in op.region.blocks for inner in block
            ):
                Flattener(op.region).run()
            if len(op.region.blocks) > 1 and tidy_blocks(op.region):
                changed[op if op.is_isolated else op.enclosing(func.Function) or module] = None
    return list(changed)


def _can_be_flattened(op: Operation) -> bool:
    return isinstance(op, scf.ExecuteRegion) and not op.no_inline
