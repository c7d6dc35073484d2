"""Ops that can tell the extents of their results from their operands."""

from typing import NamedTuple

from pyopt.ir.affine import Expr
from pyopt.ir.builder import Index
from pyopt.ir.graph import Value
from pyopt.ir.operation import Operation
from pyopt.ir.types import ShapedType


class DimOf(NamedTuple):
    """The extent of one dimension of a tensor or memref."""

    container: Value
    position: int


class Formula(NamedTuple):
    """An extent that has to be computed: `expr`, with one of the operands for each of its dimensions."""

    expr: Expr
    operands: tuple[Index | DimOf, ...]


class ReifiesShape(Operation):
    """MLIR's ReifyRankedShapedTypeOpInterface, except that asking builds nothing. `shaped.reify` builds the answer."""

    def result_extent(self, result: Value, dim: int) -> Index | DimOf | Formula | None:
        """Where an extent that the result's type leaves dynamic comes from, if the op can tell."""
        raise NotImplementedError

    def shape_source(self, result: Value) -> Value | None:
        """An operand that has the whole shape of the result, if there is one."""
        return None


class KeepsShape(ReifiesShape):
    """An op whose result has the shape of one operand, by default the first."""

    def shape_source(self, result: Value) -> Value | None:
        return self.operands[0]

    def result_extent(self, result: Value, dim: int) -> DimOf | None:
        source = self.shape_source(result)
        return DimOf(source, dim) if source and isinstance(source.type, ShapedType) else None
