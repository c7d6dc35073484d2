"""Transfers: reading or writing a vector's worth of a memref or tensor, in any order and up to its edge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyopt.dialects.common.checks import check_indices, check_type
from pyopt.dialects.vector.axes import MASK, UNIT, Axis, axes_of, vector_of
from pyopt.dialects.vector.masks import Maskable
from pyopt.dialects.vector.memory import BASE, Access, written_types
from pyopt.dialects.vector.shapes import row_bits
from pyopt.ir import (
    AffineMap,
    Effect,
    Folded,
    Operand,
    Operands,
    OptionalOperand,
    OptionalResult,
    Property,
    Result,
    ScalarType,
    ShapedType,
    Type,
    VectorType,
    as_int,
    i1,
)
from pyopt.ir.affine import Constant, Dim
from pyopt.ir.codecs import BOOL, MAP, array_of
from pyopt.ir.constraints import INDEX, TENSOR, VECTOR
from pyopt.ir.interfaces.destination import DestinationStyle


def minor_identity(base: ShapedType, vector: VectorType) -> AffineMap:
    """The default map, under which the vector runs along the base's trailing dimensions."""
    count = vector.rank - len(axes_of(base.element))
    return AffineMap.projection(base.rank, range(max(base.rank - count, 0), base.rank))


def transfer_mask_type(vector: VectorType, map: AffineMap) -> VectorType:
    """A mask has the dimensions that are not broadcast, in the order of memory."""
    pairs = zip(map.results, axes_of(vector), strict=False)
    axes = {result.position: axis for result, axis in pairs if isinstance(result, Dim)}
    return vector_of([axes[dim] for dim in sorted(axes)] or [UNIT], i1)


class Transfer(Access, Maskable):
    """transfer_read and transfer_write. By default the map is the minor identity, and `in_bounds` is all false."""

    permutation_map = Property(MAP)
    in_bounds = Property(array_of(BOOL))

    if TYPE_CHECKING:  # the two ops have these operands in different places
        base = Operand(BASE)
        indices = Operands(INDEX)
        mask = OptionalOperand(MASK)

    def __init__(self, *operands: Any, **named: Any) -> None:
        super().__init__(*operands, **named)
        if "permutation_map" not in self.properties:
            self.permutation_map = minor_identity(self.base.type, self.vector_type)
        self.properties.setdefault("in_bounds", (False,) * len(self.permutation_map.results))

    @property
    def base_dims(self) -> tuple[int | None, ...]:
        """The dimension of the base along which each of the vector's runs; None for one that is broadcast."""
        return tuple(result.position if isinstance(result, Dim) else None for result in self.permutation_map.results)

    @property
    def mask_type(self) -> VectorType:
        return transfer_mask_type(self.vector_type, self.permutation_map)

    @property
    def provably_in_bounds(self) -> tuple[bool, ...]:
        """`in_bounds`, and what follows from static sizes and constant indices."""

        def fits(dim: int, axis: Axis) -> bool:
            start, extent = as_int(self.indices[dim]), self.base.type.shape[dim]
            if start is None or extent is None or axis.is_scalable:
                return False
            return 0 <= start <= extent - axis.extent

        dims = zip(self.in_bounds, self.base_dims, axes_of(self.vector_type), strict=False)
        return tuple(is_promised or dim is None or fits(dim, axis) for is_promised, dim, axis in dims)

    @property
    def is_complete(self) -> bool:
        """Whether every lane is transferred."""
        return not self.mask and not self.is_masked and all(self.provably_in_bounds)

    def is_at(self, other: Transfer) -> bool:
        """Whether the two move the same lanes to or from the same positions, whatever their bases."""
        ours, theirs = ([at.constant or at for at in op.indices] for op in (self, other))
        same_place = ours == theirs and other.permutation_map is self.permutation_map
        return same_place and other.vector_type is self.vector_type and self.is_complete and other.is_complete

    def verify(self) -> None:
        base, vector, map = self.base.type, self.vector_type, self.permutation_map
        check_indices(self, self.indices, base)
        fills_elements = row_bits(vector) % (row_bits(base.element) or 1) == 0
        self.require(fills_elements, "needs the vector's innermost dimension to hold a whole number of base elements")
        if len(map.results) != (rank := vector.rank - len(axes_of(base.element))):
            raise self.error(f"requires a permutation_map with {max(rank, 0)} results for '{vector}'")
        self.require(not map.num_symbols, "requires a permutation_map without symbols")
        self.require(map.num_dims == base.rank, "requires a permutation_map with one input for each base dimension")
        used = [result for result in map.results if result is not Constant(0)]
        self.require(map.replace(results=tuple(used)).is_projected_permutation, "requires a projected permutation_map")
        self.require(len(self.in_bounds) == rank, "requires one in_bounds flag for each result of its permutation_map")
        if self.mask:
            self.require(not isinstance(base.element, VectorType), "does not support masks with a vector element type")
            check_type(self, "mask", self.mask, self.mask_type)


class TransferRead(Transfer, name="vector.transfer_read"):
    """Reads a vector from a buffer or a tensor, with a padding value for what lies out of bounds. A map may transpose
    or broadcast.

    %v = vector.transfer_read %m[%i, %j], %zero : memref<?x?xf32>, vector<4x8xf32>
    """

    supports_passthru = True
    base = Operand(BASE, Effect.READ)
    indices = Operands(INDEX)
    padding = Operand()
    mask = OptionalOperand(MASK)
    result = Result(VECTOR)

    def verify(self) -> None:
        super().verify()
        element = self.base.type.element
        self.require(isinstance(element, ScalarType | VectorType), "needs a base of numbers or of vectors")
        check_type(self, "padding", self.padding, element)

    def fold(self) -> Folded:
        """Reading back from a tensor just what was written there."""
        write = self.base.owner
        return write.value_to_store if isinstance(write, TransferWrite) and self.is_at(write) else None


class TransferWrite(Transfer, DestinationStyle, name="vector.transfer_write"):
    """Writes a vector to a buffer or a tensor, skipping the lanes that lie out of bounds. A map may transpose.

    vector.transfer_write %v, %m[%i, %j] : vector<4x8xf32>, memref<?x?xf32>
    """

    destination_field = "base"
    value_to_store = Operand(VECTOR)
    base = Operand(BASE, Effect.WRITE)
    indices = Operands(INDEX)
    mask = OptionalOperand(MASK)
    output = OptionalResult(TENSOR)

    def infer_types(self) -> Sequence[Type]:
        return written_types(self.base)

    def reads_operand(self, position: int) -> bool:
        is_plain = self.mask is None and not self.is_masked and self.permutation_map.is_identity
        is_whole = self.vector_type.shape == self.base.type.shape and all(as_int(at) == 0 for at in self.indices)
        return position not in self.destination_positions or not (is_plain and is_whole)

    def verify(self) -> None:
        super().verify()
        self.require(None not in self.base_dims, "should not have broadcast dimensions")
        self.verify_written(self.base)
