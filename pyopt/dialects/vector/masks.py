"""Masks, and the op that puts another op under one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt.dialects.common.checks import check_type
from pyopt.dialects.common.formats import YIELD
from pyopt.dialects.vector.axes import MASK, axes_of
from pyopt.ir import (
    Body,
    Folded,
    Operand,
    Operands,
    Operation,
    OptionalOperand,
    Property,
    Result,
    Results,
    Value,
    VectorType,
    as_int,
    constant_attribute,
    types_of,
)
from pyopt.ir.codecs import I64_ARRAY
from pyopt.ir.constraints import BOOL, INDEX, VECTOR
from pyopt.ir.interfaces.effects import Masking


def is_all_true(mask: Value) -> bool:
    folded = mask.owner.fold() if isinstance(mask.owner, CreateMask | ConstantMask) else mask.constant
    return folded is constant_attribute(1, mask.type)


def _uniform_mask(type: VectorType, bounds: Sequence[int | None], full: Sequence[bool]) -> Folded:
    if any(bound is not None and bound <= 0 for bound in bounds):
        return constant_attribute(0, type)
    return constant_attribute(1, type) if all(full) else None


def _verify_bound_count(op: Operation, count: int) -> None:
    op.require(count == max(op.result.type.rank, 1), "needs one bound for each dimension, or one for a 0-D mask")


class CreateMask(Operation, name="vector.create_mask"):
    """A mask that is true where each index is below its bound.

    %mask = vector.create_mask %n : vector<8xi1>
    """

    is_pure = True
    values = Operands(INDEX)
    result = Result(VECTOR.of(BOOL))
    format = "$values attrs : type($result)"

    def verify(self) -> None:
        _verify_bound_count(self, len(self.values))

    def fold(self) -> Folded:
        type, bounds = self.result.type, [as_int(bound) for bound in self.values]
        full = [bound is not None and bound >= extent for bound, extent in zip(bounds, type.shape or (1,), strict=True)]
        return _uniform_mask(type, bounds, [*full, not type.scalable])


class ConstantMask(Operation, name="vector.constant_mask"):
    """A mask that is true where each index is below a constant bound. A scalable dimension is all true or all false.

    %mask = vector.constant_mask [3] : vector<8xi1>
    """

    is_pure = True
    mask_dim_sizes = Property(I64_ARRAY)
    result = Result(VECTOR.of(BOOL))
    format = "$mask_dim_sizes attrs : type($result)"

    def verify(self) -> None:
        sizes = self.mask_dim_sizes
        _verify_bound_count(self, len(sizes))
        for size, (extent, is_scalable) in zip(sizes, axes_of(self.result.type) or [(1, False)], strict=True):
            self.require(0 <= size <= extent, "has a size outside the bounds of its dimension")
            self.require(not is_scalable or size in (0, extent), "must set all or none of a scalable dimension")
        self.require(all(sizes) or not any(sizes), "needs all its sizes to be zero if one is")

    def fold(self) -> Folded:
        type = self.result.type
        return _uniform_mask(type, self.mask_dim_sizes, [self.mask_dim_sizes == (type.shape or (1,))])


class Maskable(Operation):
    """An op that may stand in a vector.mask. Patterns leave it alone there, since the mask has room for one op."""

    supports_passthru: ClassVar[bool] = False

    @property
    def mask_type(self) -> VectorType:
        """The type of the mask that it takes."""
        raise NotImplementedError

    @property
    def is_masked(self) -> bool:
        return isinstance(self.parent_op, Mask)


class Yield(Operation, name="vector.yield"):
    """Ends a vector.mask, and gives its results. The text usually leaves it out.

    %r = vector.mask %mask { vector.yield %v : vector<8xf32> } : vector<8xi1> -> vector<8xf32>
    """

    is_pure = is_terminator = True
    values = Operands()
    format = YIELD


class Mask(Masking, name="vector.mask"):
    """Runs one op on only the lanes where a mask is true.

    %r = vector.mask %mask { vector.reduction <add>, %v : vector<8xf32> into f32 } : vector<8xi1> -> f32
    """

    is_pure = True
    mask = Operand(MASK)
    passthru = OptionalOperand()
    outputs = Results()
    body = Body()

    @property
    def masked_op(self) -> Maskable | None:
        return self.body.first if isinstance(self.body.first, Maskable) else None

    def verify(self) -> None:
        *masked, terminator = self.body.ops
        self.require(not self.body.arguments, "region should have no arguments")
        self.require(len(masked) <= 1, "expects only one operation to mask")
        self.require(isinstance(terminator, Yield), "expects its region to end in a vector.yield")
        self.require(types_of(terminator.operands) == types_of(self.outputs), "must yield values of its result types")
        if not masked:
            return
        if (inner := self.masked_op) is None:
            raise self.error(f"cannot mask '{masked[0].name}'")
        self.require(terminator.operands == inner.results, "must yield the results of the operation that it masks")
        inner.verify()  # its mask type makes sense only then
        check_type(self, "mask", self.mask, inner.mask_type)
        if self.passthru:
            self.require(inner.supports_passthru, "does not expect a passthru value for this operation")
            self.require(types_of(self.outputs) == (self.passthru.type,), "needs a passthru value of its result's type")
