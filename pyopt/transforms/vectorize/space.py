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
    """Take apart a map in which each result has at most one of these loops. The others have only iteration 0."""
    found = []
    for expr in map.results:
        linear = linear_terms(with_only_loops(expr, map.num_dims, loops))
        assert linear is not None
        loop, stride = next(iter(linear[0].items()), (None, 1))
        found.append(Subscript(loop, stride, linear[1]))
    return found


def with_only_loops(expr: Expr, num_loops: int, loops: Collection[int]) -> Expr:
    """The expression with 0 in place of all other loops."""
    return expr.substitute([Dim(loop) if loop in loops else 0 for loop in range(num_loops)])


class LoopAxis(NamedTuple):
    """A loop as a dimension of vectors. The lanes past its extent are masked off."""

    extent: Index
    lanes: int
    is_scalable: bool = False

    @property
    def is_full(self) -> bool:
        return self.extent == self.lanes and not self.is_scalable


class Addressing(NamedTuple):
    """Where an operand's elements are: from `indices` on in `base`, along the dimension that each loop has there."""

    base: Value
    indices: list[Index]
    dims: dict[int, int]
    masked: frozenset[int]  # the loops along which the vector may reach past the operand
    window: Window | None = None  # set if `base` is a strided slice of the operand, since a transfer has no strides


class IterationSpace:
    """The loops of one op that become dimensions of vectors, in the order of those dimensions."""

    def __init__(self, b: Builder, axes: dict[int, LoopAxis], stores_scalars: bool = True) -> None:
        """Unless it `stores_scalars`, even an output of one element is written by a transfer, as in MLIR."""
        self.b, self.axes, self.stores_scalars = b, axes, stores_scalars
        self._masks: dict[tuple[tuple[int, ...], frozenset[int]], Value] = {}

    def type(self, loops: Sequence[int], element: Type) -> VectorType:
        scalable = frozenset(dim for dim, loop in enumerate(loops) if self.axes[loop].is_scalable)
        return VectorType(tuple(self.axes[loop].lanes for loop in loops), element, scalable)

    def mask(self, loops: Sequence[int], masked: Collection[int] | None = None) -> Value | None:
        """A mask that is true in the lanes that are real iterations, or None if all are. `masked` limits the loops."""
        partial = frozenset(
            loop for loop in loops if not self.axes[loop].is_full and (masked is None or loop in masked)
        )
        key = tuple(loops), partial
        if partial and key not in self._masks:
            limits = [self.axes[loop].extent if loop in partial else self.axes[loop].lanes for loop in loops]
            self._masks[key] = self.b(vector.CreateMask(self.b.indices(limits), result=self.type(loops, i1)))
        return self._masks.get(key)

    def addressing(self, operand: Value, map: AffineMap) -> Addressing:
        parts = subscripts(map, self.axes)
        dims = {part.loop: dim for dim, part in enumerate(parts) if part.loop is not None}
        masked = frozenset(loop for loop in dims if not self.axes[loop].is_full)
        starts, strides = tuple(part.start for part in parts), tuple(part.stride for part in parts)
        if all(stride == 1 for stride in strides):
            return Addressing(operand, list(starts), dims, masked)
        sizes = tuple(1 if part.loop is None else self.axes[part.loop].extent for part in parts)
        window = Window(starts, sizes, strides)
        return Addressing(shaped.take_slice(self.b, operand, *window), [0] * len(parts), dims, masked, window)

    def without_needless_masks(self, addressing: Addressing, harmless: Collection[int]) -> Addressing:
        """Drop the masks along the `harmless` loops, in whose extra lanes any value will do.

        That is safe where the operand is a subview of a buffer that is large enough for a read of the whole vector.
        """
        if not addressing.masked & set(harmless):
            return addressing
        base, indices = addressing.base, addressing.indices
        while isinstance(view := base.owner, memref.SubView) and not view.dropped_dims and _is_dense(view):
            pairs = zip(indices, view.mixed_offsets, strict=True)
            base, indices = view.source, [affine.apply(self.b, Dim(0) + Dim(1), pair) for pair in pairs]

        def has_room(loop: int) -> bool:
            last_start, extent = upper_bound(indices[addressing.dims[loop]]), base.type.shape[addressing.dims[loop]]
            axis = self.axes[loop]
            return last_start is not None and not axis.is_scalable and last_start + axis.lanes <= (extent or 0)

        unmasked = set(filter(has_room, addressing.masked & set(harmless)))
        return Addressing(base, indices, addressing.dims, addressing.masked - unmasked) if unmasked else addressing

    def read(self, addressing: Addressing, loops: Sequence[int], padding: float = 0) -> Operation:
        """A vector over `loops`, repeated along those that the operand lacks; or a scalar, if it has none of them."""
        b, element, indices = self.b, addressing.base.type.element, self.b.indices(addressing.indices)
        if not addressing.dims:
            kind = memref.Load if isinstance(addressing.base.type, MemRefType) else tensor.Extract
            return b.insert(kind(addressing.base, indices))
        filler, fields = b.constant(padding, element), self._transfer(addressing, loops)
        return b.insert(
            vector.TransferRead(addressing.base, indices, filler, result=self.type(loops, element), **fields)
        )

    def write(self, value: Value, addressing: Addressing, loops: Sequence[int]) -> Operation:
        b, indices = self.b, self.b.indices(addressing.indices)
        if not addressing.dims and self.stores_scalars:
            kind = memref.Store if isinstance(addressing.base.type, MemRefType) else tensor.Insert
            return b.insert(kind(value, addressing.base, indices))
        if not addressing.dims:
            value = b(vector.Broadcast(value, result=self.type([], value.type)))
        return b.insert(vector.TransferWrite(value, addressing.base, indices, **self._transfer(addressing, loops)))

    def _transfer(self, addressing: Addressing, loops: Sequence[int]) -> dict[str, object]:
        results = [Dim(addressing.dims[loop]) if loop in addressing.dims else 0 for loop in loops]
        return {
            "mask": self.mask(list(addressing.dims), addressing.masked),  # in the operand's order, as MLIR has it
            "permutation_map": AffineMap.of(addressing.base.type.rank, results),
            "in_bounds": (True,) * len(loops),
        }


def _is_dense(view: memref.SubView) -> bool:
    return all(stride == 1 for stride in view.mixed_strides)
