"""Finds the dynamic extents that must be equal, and gives them one SSA value.

An exported model computes a dynamic extent afresh for every reshape, so no two of its extents look equal. But a
linalg op is defined only if its operands agree, and a reshape only if it keeps the number of elements. Each such fact
is used only after the op that shows it, so an assertion still gets to catch arguments that disagree.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.analysis.equivalence import EquivalenceClasses
from pyopt.dialects import arith, cf, func, linalg, shaped, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Block, Builder, Index, Operation, TensorType, Value, as_int, i64, index
from pyopt.ir.affine import Constant, Dim, Expr
from pyopt.ir.interfaces.shape import DimOf
from pyopt.rewrite import simplify


def unify_extents(module: Module) -> None:
    """Give dynamic extents that must be equal one SSA value, and simplify the ops that compared them.

    A tensor.reshape becomes a collapse_shape and an expand_shape. A tensor.extract that only reads the element at the
    op's own indices, as a broadcast that turns out to broadcast nothing does, becomes an input of the op.
    """
    for function in module.walk(func.Func):
        for block in function.region.blocks:
            extents = EqualExtents(block)
            for op in block:
                extents.visit(op)
    simplify(module)


def definition_order(value: Value, block: Block) -> float:
    """A key that sorts values by where the block defines them. Its arguments, and values from outside, come first."""
    if value.block is not block or isinstance(value.owner, Block):
        return -math.inf
    if not block.is_numbered:
        block.number()
    return value.owner.order


class EqualExtents:
    """Classes of equal values. The leader of a class is its earliest value of type index."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.classes = EquivalenceClasses[Value]()
        self.measured: dict[DimOf, Value] = {}

    def unite(self, *extents: Index) -> None:
        roots = sorted({self.classes.leader(extent) for extent in extents if isinstance(extent, Value)}, key=self._rank)
        for root in roots[1:]:
            self.classes.merge(root, into=roots[0])

    def _rank(self, value: Value) -> tuple[bool, float]:
        return value.type is not index, definition_order(value, self.block)

    def extent(self, container: Value, dim: int) -> Index:
        """The one value for an extent. If that takes a tensor.dim, it is made once, right after the tensor."""
        found = shaped.trace(container, dim)
        if isinstance(found, DimOf):
            if found not in self.measured:
                owner, b = found.container.owner, Builder(self.block)
                if isinstance(owner, Operation) and owner.parent is self.block:
                    b = b.after(owner)
                else:
                    b = b.at_start(self.block)
                self.measured[found] = b.index(shaped.dim(b, *found))
            found = self.measured[found]
        return found if isinstance(found, int) else self.classes.leader(found)

    def visit(self, op: Operation) -> None:
        match op:
            case tensor.Dim(axis=int(axis)):
                op.replace_with([Builder(op).index(self.extent(op.source, axis))])
            case arith.IndexCast() if {op.operands[0].type, op.result.type} == {index, i64}:
                self.unite(op.operands[0], op.result)
            case cf.Assert(operands=[Value(owner=arith.CmpI(predicate="eq") as comparison)]):
                self.unite(*(value for value in comparison.operands if value.constant is None))
            case tensor.Empty() | tensor.ExpandShape():
                op.set_operands([self.classes.leader(value) if value.type is index else value for value in op.operands])
            case tensor.Reshape():
                self._split_reshape(op)
            case linalg.Structured() if op.results:
                for sources in linalg.loop_sources(op.maps).values():
                    self.unite(*(self.extent(op.operands[at], dim) for at, dim in sources))
                if isinstance(op, linalg.Generic):
                    for extract in (inner for inner in op.body if isinstance(inner, tensor.Extract)):
                        self._read_directly(op, extract)

    def _split_reshape(self, op: tensor.Reshape) -> None:
        """reshape %t(from_elements ...)  →  expand_shape (collapse_shape %t)"""
        source, type, shape = op.source, op.result.type, op.shape.owner
        if not isinstance(source.type, TensorType) or not isinstance(type, TensorType):
            return
        is_known = type.is_static or isinstance(shape, tensor.FromElements)
        if not is_known or type.is_static != source.type.is_static or not (type.rank and source.type.rank):
            return
        b = Builder(op)
        sizes: list[Index] = list(type.static_shape) if type.is_static else []
        if isinstance(shape, tensor.FromElements):
            sizes = [self._as_index(b, x) if n is None else n for n, x in zip(type.shape, shape.elements, strict=True)]
        self._unite_by_count([self.extent(source, dim) for dim in range(source.type.rank)], sizes)
        if source.type.rank > 1:
            source = b(tensor.CollapseShape(source, reassociation=(tuple(range(source.type.rank)),)))
        dynamic = [self.classes.leader(size) for size in sizes if isinstance(size, Value)]
        groups = (tuple(range(type.rank)),)
        op.replace_with([b(tensor.ExpandShape(source, dynamic, reassociation=groups, static_output_shape=type.shape))])

    def _as_index(self, b: Builder, number: Value) -> Value:
        if self.classes.leader(number).type is not index:
            cast = b(arith.IndexCast(number, result=index))
            if number.type is not i64:
                return cast
            self.unite(number, cast)
        return self.classes.leader(number)

    def _unite_by_count(self, before: Sequence[Index], after: Sequence[Index]) -> None:
        """If 12 x n x n elements are 12 x m x m, then n is m."""
        old, new = (
            [self.classes.leader(size) for size in sizes if isinstance(size, Value)] for sizes in (before, after)
        )
        old_rest, new_rest = (math.prod(size for size in sizes if isinstance(size, int)) for sizes in (before, after))
        if len(old) == len(new) and len(set(old)) == len(set(new)) == 1 and old_rest == new_rest != 0:
            self.unite(old[0], new[0])

    def _read_directly(self, op: linalg.Generic, extract: tensor.Extract) -> None:
        """generic { extract %t[index 0, index 1] }  →  generic ins(%t)"""
        if extract.tensor.is_defined_in(op):
            return
        found = [self._subscript(op, at, self.extent(extract.tensor, dim)) for dim, at in enumerate(extract.indices)]
        subscripts = [expr for expr in found if expr is not None]
        if len(subscripts) < len(found):
            return
        count = len(op.inputs)
        op.indexing_maps = (*op.maps[:count], AffineMap.of(len(op.iterators), subscripts), *op.maps[count:])
        op.inputs = [*op.inputs, extract.tensor]
        op.body.arguments.insert(count, Value(extract.result.type, op.body))
        extract.replace_with([op.body.arguments[count]])

    def _subscript(self, op: linalg.Generic, position: Value, extent: Index) -> Expr | None:
        """The position as a loop that runs over this whole extent, or as the 0 of a unit dimension."""
        match position.owner:
            case _ if as_int(position) == 0 and extent == 1:
                return Constant(0)
            case linalg.Index(dim=loop) if position.block is op.body:
                at, dim = linalg.loop_sources(op.maps)[loop][0]
                return Dim(loop) if self.extent(op.operands[at], dim) == extent else None
            case arith.Select(operands=[Value(owner=arith.CmpI(predicate="eq") as test), zero, otherwise]):
                # `extent == 1 ? 0 : i` is i, since that is 0 anyway if the extent is 1.
                if self.classes.leader(test.lhs) is extent and as_int(test.rhs) == 1 and as_int(zero) == 0:
                    return self._subscript(op, otherwise, extent)
        return None
