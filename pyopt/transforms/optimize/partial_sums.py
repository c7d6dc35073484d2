"""A reduction along contiguous memory, as a vector of partial results that are combined at the end.

C[i] += A[i, k]   →   P[i, :] = 0;  P[i, k mod width] += A[i, k];  C[i] += P[i, lane]
"""

from __future__ import annotations

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_contraction, may_reassociate
from pyopt.dialects import arith, linalg, shaped, vector
from pyopt.ir import AffineMap, Builder, FloatType, Value
from pyopt.ir.affine import Dim
from pyopt.transforms.optimize.common import shortening
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.promotion import scratch_buffer
from pyopt.transforms.tile.structured import remapped

ACCUMULATORS = 4  # independent ones, to hide the latency of each addition


def can_split(op: linalg.Structured, loop: int) -> bool:
    combiners = structured.combiners(op)
    if not combiners or len(combiners) > 1 or op.maps[-1].picked is None or loop in op.maps[-1].dims:
        return False
    element = op.outputs[0].type.element
    if isinstance(element, FloatType) and combiners[0].kind in ("add", "mul"):
        return combiners[0].kind == "add" and may_reassociate(element)
    return True


def split_reduction(op: linalg.Structured, loop: int, lanes: int) -> None:
    outer = structured.loops_along(op, op.maps[-1])
    nest = Nest(StructuredTiling(op))
    sizes = shortening(nest, dict.fromkeys(outer, 1) | dict.fromkeys(outer[-1:], ACCUMULATORS))
    for piece in nest.sequential(sizes, peel=sizes, singly=sizes) if sizes else [op]:
        assert isinstance(piece, linalg.Structured)
        _split(piece, loop, lanes if outer else lanes * ACCUMULATORS)


def _split(op: linalg.Structured, loop: int, width: int) -> None:
    b, output, combiner = Builder(op), op.outputs[0], (structured.combiners(op) or [])[0]
    element, rank = output.type.element, output.type.rank
    partial = scratch_buffer(op, op, [*shaped.sizes(b, output), width], element)
    b.insert(linalg.fill(b.constant(vector.neutral(combiner.kind, element), element), partial))

    into_lanes = op.maps[-1].replace(results=(*op.maps[-1].results, Dim(loop) % width))
    sums = b.insert(remapped(op, op.inputs, [partial], [*op.maps[:-1], into_lanes]))
    for inner in sums.body if match_contraction(op) else ():
        if isinstance(inner, arith.AddF | arith.MulF) and inner.fastmath == "none":
            inner.fastmath = "contract"

    def combine(inner: Builder, values: list[Value]) -> list[Value]:
        return [vector.combine(inner, combiner.kind, values[1], values[0])]

    maps = AffineMap.identity(rank + 1), AffineMap.picking(rank + 1, range(rank))
    b.insert(linalg.generic([partial], [output], maps, linalg.iterators_for(maps[1]), combine))
    others = [other for other in structured.carried_loops(op) if other != loop and op.static_extents[other] != 1]
    op.erase()
    nest = Nest(StructuredTiling(sums))
    nest.sequential(nest.possible({**dict.fromkeys(others, 1), loop: width}, [loop])[0], peel=[loop])
