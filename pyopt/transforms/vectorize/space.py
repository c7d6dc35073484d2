"""An op's loops as the dimensions of vectors, and reading and writing its operands in those terms."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.structured import linear_terms
from pyopt.dialects import affine, memref, shaped, tensor, vector
from pyopt.ir import AffineMap, Builder, Index, MemRefType, Operation, Type, Value, VectorType, i1
from pyopt.ir.affine import Dim, Expr
from pyopt.transforms.tile.interface import Window


class Subscript(NamedTuple):
    """start + stride * loop"""

    loop: int | None
    stride: int
    start: int


def subscripts(map: AffineMap, loops: Collection[int]) -> list[Subscript]:
    """Of a map in which each result has at most one of these loops. The others are at their only iteration, 0."""
    found = []
    for expr in map.results:
        linear = linear_terms(restricted(expr, map.num_dims, loops))
        assert linear is not None
        loop, stride = next(iter(linear[0].items()), (None, 1))
        found.append(Subscript(loop, stride, linear[1]))
    return found


def restricted(expr: Expr, num_loops: int, loops: Collection[int]) -> Expr:
    """With 0 for all other loops."""
    return expr.substitute([Dim(loop) if loop in loops else 0 for loop in range(num_loops)])


class LoopAxis(NamedTuple):
    """A loop as a dimension of vectors. The lanes past its extent are masked off."""

    extent: Index
    lanes: int
    is_scalable: bool = False

    @property
    def is_full(self) -> bool:
        return self.extent == self.lanes and not self.is_scalable


class Place(NamedTuple):
    """Where an operand's elements are: from `indices` on in `base`, along the dimension that each loop has there."""

    base: Value
    indices: list[Index]
    dims: dict[int, int]
    masked: frozenset[int]  # the loops along which the vector may reach past the operand
    window: Window | None = None  # set if `base` is a strided slice of the operand, since a transfer has no strides


class Space:
    """The axes of one op, by loop and in the order of the vectors' dimensions."""

    def __init__(self, b: Builder, axes: dict[int, LoopAxis], stores_scalars: bool = True) -> None:
        """Unless it `stores_scalars`, even an output of one element is written by a transfer, as in MLIR."""
        self.b, self.axes, self.stores_scalars = b, axes, stores_scalars
        self._masks: dict[tuple[tuple[int, ...], frozenset[int]], Value] = {}

    def type(self, loops: Sequence[int], element: Type) -> VectorType:
        scalable = frozenset(dim for dim, loop in enumerate(loops) if self.axes[loop].is_scalable)
        return VectorType(tuple(self.axes[loop].lanes for loop in loops), element, scalable)

    def mask(self, loops: Sequence[int], masked: Collection[int] | None = None) -> Value | None:
        """True in the lanes that are iterations; None if all are."""
        partial = frozenset(
            loop for loop in loops if not self.axes[loop].is_full and (masked is None or loop in masked)
        )
        key = tuple(loops), partial
        if partial and key not in self._masks:
            limits = [self.axes[loop].extent if loop in partial else self.axes[loop].lanes for loop in loops]
            self._masks[key] = self.b(vector.CreateMask(self.b.indices(limits), result=self.type(loops, i1)))
        return self._masks.get(key)

    def place(self, operand: Value, map: AffineMap) -> Place:
        parts = subscripts(map, self.axes)
        dims = {part.loop: dim for dim, part in enumerate(parts) if part.loop is not None}
        masked = frozenset(loop for loop in dims if not self.axes[loop].is_full)
        starts, strides = tuple(part.start for part in parts), tuple(part.stride for part in parts)
        if all(stride == 1 for stride in strides):
            return Place(operand, list(starts), dims, masked)
        sizes = tuple(1 if part.loop is None else self.axes[part.loop].extent for part in parts)
        window = Window(starts, sizes, strides)
        return Place(shaped.take_slice(self.b, operand, *window), [0] * len(parts), dims, masked, window)

    def overreaching(self, place: Place, harmless: Collection[int]) -> Place:
        """The same place without the masks along `harmless` loops, where it is part of a buffer with room to spare."""
        if not place.masked & set(harmless):
            return place
        base, indices = place.base, place.indices
        while isinstance(view := base.owner, memref.SubView) and not view.dropped_dims and _is_dense(view):
            pairs = zip(indices, view.mixed_offsets, strict=True)
            base, indices = view.source, [affine.apply(self.b, Dim(0) + Dim(1), pair) for pair in pairs]

        def has_room(loop: int) -> bool:
            last_start, extent = upper_bound(indices[place.dims[loop]]), base.type.shape[place.dims[loop]]
            axis = self.axes[loop]
            return last_start is not None and not axis.is_scalable and last_start + axis.lanes <= (extent or 0)

        roomy = set(filter(has_room, place.masked & set(harmless)))
        return Place(base, indices, place.dims, place.masked - roomy) if roomy else place

    def read(self, place: Place, loops: Sequence[int], padding: float = 0) -> Operation:
        """A vector over `loops`, repeated along those that the operand lacks; or a scalar, if it has none of them."""
        b, element, indices = self.b, place.base.type.element, self.b.indices(place.indices)
        if not place.dims:
            kind = memref.Load if isinstance(place.base.type, MemRefType) else tensor.Extract
            return b.insert(kind(place.base, indices))
        filler, fields = b.constant(padding, element), self._transfer(place, loops)
        return b.insert(vector.TransferRead(place.base, indices, filler, result=self.type(loops, element), **fields))

    def write(self, value: Value, place: Place, loops: Sequence[int]) -> Operation:
        b, indices = self.b, self.b.indices(place.indices)
        if not place.dims and self.stores_scalars:
            kind = memref.Store if isinstance(place.base.type, MemRefType) else tensor.Insert
            return b.insert(kind(value, place.base, indices))
        if not place.dims:
            value = b(vector.Broadcast(value, result=self.type([], value.type)))
        return b.insert(vector.TransferWrite(value, place.base, indices, **self._transfer(place, loops)))

    def _transfer(self, place: Place, loops: Sequence[int]) -> dict[str, object]:
        picks = [Dim(place.dims[loop]) if loop in place.dims else 0 for loop in loops]
        return {
            "mask": self.mask(list(place.dims), place.masked),  # in the operand's order, as MLIR has it
            "permutation_map": AffineMap.of(place.base.type.rank, picks),
            "in_bounds": (True,) * len(loops),
        }


def _is_dense(view: memref.SubView) -> bool:
    return all(stride == 1 for stride in view.mixed_strides)
