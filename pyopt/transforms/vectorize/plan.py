"""Whether an op can be vectorized, and along which of its loops."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.analysis.bounds import upper_bound, vscale_bound
from pyopt.analysis.contraction import match_contraction
from pyopt.dialects import affine, arith, linalg, tensor
from pyopt.ir import AffineMap, Index, Operation, ScalarType
from pyopt.rewrite import Refused
from pyopt.transforms.vectorize.space import with_only_loops

MAX_ELEMENTS = 4096
MIN_ROW = 8  # a shorter row counts as this long, since each row becomes instructions of its own
OTHER_VECTORIZABLE = arith.Constant, linalg.Index, affine.Apply  # besides the elementwise ops


class Width(NamedTuple):
    """How many lanes a loop gets. If it is scalable, that many times vscale."""

    lanes: int
    is_scalable: bool = False


def refuse(op: Operation, reason: str) -> Refused:
    return Refused(op, reason, "vectorized")


def check_body(op: linalg.Structured) -> None:
    for operand in op.operands:
        if not isinstance(element := linalg.scalar_type(operand.type), ScalarType):
            raise refuse(op, f"its elements are '{element}', which no vector holds")
    for inner in op.body.ops[:-1]:
        if not _has_vector_form(inner):
            raise refuse(op, f"'{inner.name}' in its body has no vector form")


def _has_vector_form(op: Operation) -> bool:
    if isinstance(op, tensor.Extract):
        return isinstance(op.result.type, ScalarType)
    is_scalar = all(isinstance(value.type, ScalarType) for value in (*op.operands, *op.results))
    return is_scalar and (op.is_elementwise or isinstance(op, OTHER_VECTORIZABLE))


def widths_from_bounds(op: linalg.Structured, extents: Sequence[Index | None], may_scale: bool) -> list[Width]:
    """As many lanes as each loop can have iterations."""
    widths = []
    for loop, extent in enumerate(extents):
        if extent is not None and may_scale and (lanes := vscale_bound(extent)):
            widths.append(Width(lanes, is_scalable=True))
        elif extent is not None and (lanes := upper_bound(extent)) is not None:
            widths.append(Width(max(lanes, 1)))
        else:
            raise refuse(op, f"the extent of loop {op.loop_names[loop]} has no known bound; tile it first")
    return widths


def vector_loops(op: linalg.Structured, extents: Sequence[Index | None], widths: Sequence[Width]) -> dict[int, Width]:
    """The loops that have more than one iteration, in the order that they get in the vectors."""
    loops = [loop for loop, extent in enumerate(extents) if extent != 1 or widths[loop] != Width(1)]
    return {loop: widths[loop] for loop in _vector_order(loops, _operand_orders(op, loops))}


def _operand_orders(op: linalg.Structured, loops: Collection[int]) -> list[list[int]]:
    return [[loop for expr in map.results for loop in sorted(expr.dims) if loop in loops] for map in op.maps]


def check_size(op: Operation, widths: Iterable[Width], most: int = MAX_ELEMENTS) -> None:
    shape = [width.lanes for width in widths]
    if math.prod(shape) > most or math.prod(shape[:-1]) * MIN_ROW > most:
        raise refuse(op, f"{' x '.join(map(str, shape))} iterations are too many; tile it first")


def _vector_order(loops: list[int], orders: list[list[int]]) -> list[int]:
    """The order of the last operand that has all loops, which then needs no transpose. Or else the output's last."""
    for order in reversed(orders):
        if set(order) == set(loops):
            return order
    return [loop for loop in loops if loop not in orders[-1]] + orders[-1]


def check_scalable(op: linalg.Structured, axes: dict[int, Width]) -> None:
    """LLVM has scalable vectors only in the last dimension. Only a vector.contract's inputs may have them elsewhere."""
    orders = _operand_orders(op, axes)
    for loop in (loop for loop, axis in axes.items() if axis.is_scalable):
        relevant = orders[-1:] if match_contraction(op) else [*orders, list(axes)]
        if loop not in orders[-1] or any(loop in order[:-1] for order in relevant):
            raise refuse(op, f"the scalable loop {op.loop_names[loop]} is not the innermost one of every operand")


def serial_loops(op: linalg.Structured, loops: Sequence[int]) -> list[int]:
    """Those of `loops` that cannot be dimensions of vectors, and so must stay loops.

    A transfer can follow only one loop in each subscript, and each loop in only one subscript. And a reduction loop can
    be vectorized only if the body ends in a sum, a maximum or the like.
    """
    outputs = structured.output_maps(op)
    reduced = [loop for loop in loops if not all(loop in map.dims for map in outputs)]
    outputs_agree = not any(loop in map.dims for loop in reduced for map in outputs)
    serial = set() if outputs_agree and structured.combiners(op) else set(reduced)
    for at, map in enumerate(op.maps):
        subscripts = _loops_by_subscript(op, map, loops)
        counts = Counter(loop for subscript in subscripts for loop in subscript)
        serial |= {loop for loop, count in counts.items() if count > 1}  # a diagonal
        for subscript in (subscript for subscript in subscripts if len(subscript) > 1):  # a sliding window
            sharing = sorted(subscript - serial, key=lambda loop: (loop not in reduced, loops.index(loop)))
            # In an input one of them may be vectorized, preferably a parallel one. In an output none may.
            serial |= set(sharing[:-1] if at < len(op.inputs) else sharing)
    if serial and serial == set(loops):
        raise refuse(op, "every one of its loops depends on earlier iterations or on another loop")
    return sorted(serial)


def _loops_by_subscript(op: Operation, map: AffineMap, loops: Sequence[int]) -> list[frozenset[int]]:
    exprs = [with_only_loops(expr, map.num_dims, loops) for expr in map.results]
    if not all(structured.linear_terms(expr) for expr in exprs):
        raise refuse(op, "an operand is indexed through a mod or a division")
    return [expr.dims for expr in exprs]
