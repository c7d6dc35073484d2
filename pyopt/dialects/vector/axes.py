"""Taking vector types apart and putting them together, without losing which dimensions are scalable."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from pyopt.ir import Type, VectorType, i1
from pyopt.ir.constraints import BOOL, VECTOR

RANKED = VECTOR.where("a vector of at least one dimension", lambda t: t.rank > 0)
FIXED = VECTOR.where("a vector of fixed size", lambda t: not t.scalable)
ROW = VECTOR.where("a 1-D vector", lambda t: t.rank == 1)
MASK = RANKED.of(BOOL)


class Axis(NamedTuple):
    """One dimension of a vector type: `4`, or `[4]` if it is scalable."""

    extent: int
    is_scalable: bool = False


UNIT = Axis(1)


@cache
def axes_of(type: Type) -> tuple[Axis, ...]:
    """A scalar has none."""
    if not isinstance(type, VectorType):
        return ()
    return tuple(Axis(extent, dim in type.scalable) for dim, extent in enumerate(type.shape))


def vector_of(axes: Iterable[Axis], element: Type) -> VectorType:
    axes = list(axes)
    scalable = frozenset(dim for dim, axis in enumerate(axes) if axis.is_scalable)
    return VectorType(tuple(axis.extent for axis in axes), element, scalable)


@cache
def part_type(type: VectorType, depth: int) -> Any:
    """What a position of `depth` indices selects: a smaller vector, or an element."""
    return vector_of(axes_of(type)[depth:], type.element) if depth < type.rank else type.element


def mask_type(type: VectorType) -> VectorType:
    return type.replace(element=i1)
