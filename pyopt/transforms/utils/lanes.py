"""Numbering the lanes of a vector."""

from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.vector.axes import axes_of, vector_of
from pyopt.ir import Builder, Value, VectorType, index


def lane_numbers(b: Builder, type: VectorType, dim: int) -> Value:
    """A vector of indices in the shape of `type`, which counts 0, 1, 2, ... along one dimension."""
    steps = b(vector.Step(result=vector_of([axes_of(type)[dim]], index)))
    if units := (1,) * (type.rank - 1 - dim):  # a broadcast aligns the last dimensions
        steps = b(vector.ShapeCast(steps, result=steps.type.replace(shape=steps.type.shape + units)))
    return b(vector.Broadcast(steps, result=type.replace(element=index)))
