"""What the extents of a function's arguments must satisfy. arguments.py finds these, and each call checks them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.ir.affine import Expr


class ArgumentAxis(NamedTuple):
    """One dimension of one of a function's arguments."""

    argument: int
    dim: int


class SharedExtent(NamedTuple):
    """Axes that must have one extent: `fixed`, if a type or a constant gives it."""

    axes: tuple[ArgumentAxis, ...]
    fixed: int | None


class SlidingWindow(NamedTuple):
    """An axis that is indexed by an expression of loops, as in a convolution, and must hold its last subscript."""

    axis: ArgumentAxis
    subscript: Expr
    loops: tuple[ArgumentAxis | int, ...]  # what gives the extent of each dimension of the expression


class ExtentRules(NamedTuple):
    shared: Sequence[SharedExtent]
    windows: Sequence[SlidingWindow]
