"""Lowers the printing of a vector to loops that print scalars and punctuation."""

from __future__ import annotations

from pyopt.conversions.vector.rows import length_of
from pyopt.dialects import arith, memref, scf, shaped, vector
from pyopt.ir import Builder, MemRefType, VectorType
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


@RULES.on(vector.Print)
def print_in_loops(op: vector.Print, b: Builder) -> Outcome:
    """print %v  →  store %v in a buffer; print "(", each element with commas between, ")" """
    if op.source is None or not isinstance(type := op.source.type, VectorType):
        return None
    lengths = [length_of(b, axis) for axis in vector.axes_of(type)] or [1]
    buffer, zero = shaped.allocate(b, MemRefType, lengths, type.element), b.index(0)
    b.insert(vector.Store(op.source, buffer, [zero] * len(lengths)))
    inner, indices = b, []
    for length in lengths:
        inner.insert(vector.Print(punctuation="open"))
        loop = scf.for_loop(inner, zero, length, 1)
        inner.insert(vector.Print(punctuation="close"))
        inner = b.at(loop.body.terminator)
        indices.append(loop.induction_variable)
        later = scf.if_then(inner, inner(arith.CmpI(indices[-1], zero, predicate="ne")))
        b.at(later.then_block.terminator).insert(vector.Print(punctuation="comma"))
    inner.insert(vector.Print(inner(memref.Load(buffer, indices)), punctuation="no_punctuation"))
    b.insert(vector.Print(punctuation=op.punctuation))
    return b.insert(memref.Dealloc(buffer))  # last, or mlir-opt would read the next op's result as a bare print's
