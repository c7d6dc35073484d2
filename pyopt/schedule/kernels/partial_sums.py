"""A reduction along contiguous memory, as a vector of partial results that are combined at the end.

C[i] += A[i, k]   →   P[i, :] = 0;  P[i, k mod width] += A[i, k];  C[i] += the sum of P[i, :]
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from pyopt.analysis import structured
from pyopt.dialects import arith, linalg, memref, vector
from pyopt.ir import Builder, FloatType, IntegerType, ScalarType, Value, VectorType
from pyopt.ir.affine import Dim
from pyopt.schedule.kernels.group import Group
from pyopt.schedule.kernels.plans import PartialSums
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.promotion import scratch_buffer


class _PlainEncoding:
    """How a buffer of partial results holds its numbers. Here it holds them as they are."""

    def __init__(self, kind: str, element: ScalarType) -> None:
        self.kind, self.element = kind, element

    def encode(self, b: Builder, number: Value) -> Value:
        return number

    def decode(self, b: Builder, encoded: Value) -> Value:
        return encoded


class _IntegerEncoding(_PlainEncoding):
    """Floats as integers of the same order, with -0.0 below 0.0, and NaNs beyond all that they are compared with.

    Flipping all but the sign bit of a negative float orders floats as signed integers, with NaNs at both ends. An
    addition that wraps around then moves them all to the top for a maximum, or to the bottom for a minimum.
    """

    def __init__(self, kind: str, type: FloatType) -> None:
        super().__init__("maxsi" if kind == "maximumf" else "minsi", IntegerType(type.width))
        nans = (1 << type.format.fraction_bits) - 1  # of one sign
        self.float_type, self.shift = type, -nans if kind == "maximumf" else nans

    def encode(self, b: Builder, number: Value) -> Value:
        ordered = self._flipped(b, b(arith.Bitcast(number, result=self.element)))
        return b(arith.AddI(ordered, b.constant(self.shift, self.element)))

    def decode(self, b: Builder, encoded: Value) -> Value:
        ordered = b(arith.SubI(encoded, b.constant(self.shift, self.element)))
        return b(arith.Bitcast(self._flipped(b, ordered), result=self.float_type))

    def _flipped(self, b: Builder, bits: Value) -> Value:
        signs = b(arith.ShRSI(bits, b.constant(self.element.width - 1, self.element)))
        return b(arith.XOrI(bits, b(arith.ShRUI(signs, b.constant(1, self.element)))))


def split_reduction(step: Group, plan: PartialSums) -> None:
    dynamic = [loop for loop in plan.rows if step.anchor.static_extents[loop] is None]
    rows = step.useful_sizes(plan.rows, needed=dynamic)
    for part in step.tile(rows, peel=rows, singly=rows):
        _split(part.anchor, plan)


def _split(op: linalg.Structured, plan: PartialSums) -> None:
    """Split the reduction of one tile, whose output is a few elements."""
    b, output, [combiner] = Builder(op), op.outputs[0], structured.combiners(op) or []
    encoding = (_IntegerEncoding if plan.as_integers else _PlainEncoding)(combiner.kind, output.type.element)
    shape = [op.static_extents[loop] or 1 for loop in op.maps[-1].projected_dims or ()]
    partial = scratch_buffer(op, op, [*shape, plan.width], encoding.element)
    b.insert(linalg.fill(b.constant(vector.neutral(encoding.kind, encoding.element), encoding.element), partial))

    def accumulate(inner: Builder, arguments: list[Value]) -> Sequence[Value]:
        mapping = dict(zip(op.body_arguments, arguments, strict=True))
        for old in op.body.ops[:-1]:
            if old is not combiner.op or not plan.as_integers:
                inner.insert(old.clone(mapping))
        if not plan.as_integers:
            return [mapping[combiner.op.result]]
        term = encoding.encode(inner, mapping.get(combiner.contribution, combiner.contribution))
        return [vector.combine(inner, encoding.kind, arguments[-1], term)]

    into_lanes = op.maps[-1].replace(results=(*op.maps[-1].results, Dim(plan.loop) % plan.width))
    sums = b.insert(linalg.generic(op.inputs, [partial], [*op.maps[:-1], into_lanes], op.iterators, accumulate))
    # Without reassoc, LLVM would add the lanes one after the other.
    flags = {"fastmath": "reassoc"} if isinstance(combiner.op, arith.AddF) else {}
    for point in map(b.indices, product(*map(range, shape))):
        lanes = b(vector.Load(partial, [*point, b.index(0)], result=VectorType((plan.width,), encoding.element)))
        total = b(
            vector.Reduction(lanes, encoding.encode(b, b(memref.Load(output, point))), kind=encoding.kind, **flags)
        )
        b.insert(memref.Store(encoding.decode(b, total), output, point))
    others = [loop for loop in structured.carried_loops(op) if loop != plan.loop and op.static_extents[loop] != 1]
    op.erase()
    nest = Nest(StructuredTiling(sums))
    sizes, _ = nest.possible({**dict.fromkeys(others, 1), plan.loop: plan.width}, peel=[plan.loop])
    nest.sequential(sizes, peel=[plan.loop])
