"""A reduction along contiguous memory, as a vector of partial results that are combined at the end.

C[i] += A[i, k]   →   P[i, :] = 0;  P[i, k mod width] += A[i, k];  C[i] += P[i, lane]
"""

from __future__ import annotations

from pyopt.analysis import structured
from pyopt.dialects import arith, linalg, shaped, vector
from pyopt.ir import AffineMap, Builder, Value
from pyopt.ir.affine import Dim
from pyopt.schedule.kernels.group import Group
from pyopt.schedule.kernels.plans import PartialSums
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.promotion import scratch_buffer
from pyopt.transforms.tile.structured import remapped


def split_reduction(step: Group, plan: PartialSums) -> None:
    rows = step.useful(plan.rows)
    for part in step.cut(rows, peel=rows, singly=rows):
        _split(part.anchor, plan.loop, plan.width)


def _split(op: linalg.Structured, loop: int, width: int) -> None:
    b, output, combiner = Builder(op), op.outputs[0], (structured.combiners(op) or [])[0]
    element, rank = output.type.element, output.type.rank
    partial = scratch_buffer(op, op, [*shaped.sizes(b, output), width], element)
    b.insert(linalg.fill(b.constant(vector.neutral(combiner.kind, element), element), partial))

    into_lanes = op.maps[-1].replace(results=(*op.maps[-1].results, Dim(loop) % width))
    sums = b.insert(remapped(op, op.inputs, [partial], [*op.maps[:-1], into_lanes]))

    def combine(inner: Builder, values: list[Value]) -> list[Value]:
        total = vector.combine(inner, combiner.kind, values[1], values[0])
        if isinstance(total.owner, arith.AddF):
            total.owner.fastmath = "reassoc"  # or the lanes would be added one after the other
        return [total]

    maps = AffineMap.identity(rank + 1), AffineMap.picking(rank + 1, range(rank))
    b.insert(linalg.generic([partial], [output], maps, linalg.iterators_for(maps[1]), combine))
    others = [other for other in structured.carried_loops(op) if other != loop and op.static_extents[other] != 1]
    op.erase()
    nest = Nest(StructuredTiling(sums))
    nest.sequential(nest.possible({**dict.fromkeys(others, 1), loop: width}, [loop])[0], peel=[loop])
