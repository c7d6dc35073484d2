"""Destination-passing style: an op is handed the containers that its results go into."""

from __future__ import annotations

from typing import ClassVar

from pyopt.ir.constraints import ANY_TENSOR
from pyopt.ir.fields import OperandField
from pyopt.ir.graph import Value
from pyopt.ir.interfaces.shape import KeepsShape


class DestinationStyle(KeepsShape):
    """MLIR's DestinationStyleOpInterface.

    A memref destination is written in place. For a tensor destination the op has a result: that tensor, updated. So
    the result has the destination's shape, and after bufferization it can have the destination's buffer too.
    """

    destination_field: ClassVar[str] = "dest"  # the name of the operand field that holds the destinations

    @property
    def destination_positions(self) -> range:
        """Where the destinations are among the operands."""
        field = self.fields[self.destination_field]
        assert isinstance(field, OperandField)
        return range(len(self.operands))[field.span_in(self)]

    @property
    def destinations(self) -> list[Value]:
        return [self.operands[position] for position in self.destination_positions]

    def tied_position(self, result: Value) -> int:
        """The position of the operand that a result is an update of."""
        tensors = [at for at in self.destination_positions if ANY_TENSOR.accepts(self.operands[at].type)]
        return tensors[result.position]

    def shape_source(self, result: Value) -> Value:
        return self.operands[self.tied_position(result)]

    def reads_operand(self, position: int) -> bool:
        """Whether it needs an operand's elements. It does not need those of a destination that it wholly overwrites."""
        return True
