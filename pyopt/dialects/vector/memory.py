"""Loads and stores of vectors, which unlike transfers say exactly how memory is accessed."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import memref
from pyopt.dialects.common.checks import check_indices, check_same_elements, check_type
from pyopt.dialects.common.formats import CAST
from pyopt.dialects.memref.memory import ALIGNMENT
from pyopt.dialects.vector.axes import MASK, RANKED, axes_of, mask_type
from pyopt.dialects.vector.masks import Maskable
from pyopt.ir import (
    Effect,
    MemRefType,
    Operand,
    Operands,
    Operation,
    OptionalResult,
    Property,
    Result,
    StridedLayout,
    TensorType,
    Type,
    Value,
    VectorType,
    element_of,
    types_of,
)
from pyopt.ir.codecs import BOOL
from pyopt.ir.constraints import INDEX, INTEGER, MEMREF, TENSOR, VECTOR
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.types import row_major_strides

BASE = MEMREF | TENSOR
FIXED_MASK = MASK.where("a mask of fixed length", lambda t: not t.scalable)
INDEX_VECTOR = RANKED.of(INTEGER | INDEX)


class Access(Operation):
    """An op that reads or writes a vector in its `base`. On a tensor it touches no memory."""

    @property
    def vector_type(self) -> VectorType:
        """The type of what is read or written."""
        type: VectorType = (getattr(self, "value_to_store", None) or self.result).type
        return type

    def effects(self) -> list[tuple[Effect, Value | None]]:
        return [(effect, base) for effect, base in super().effects() if base and isinstance(base.type, MemRefType)]

    def can_trap(self) -> bool:
        return True

    def verify_written(self, base: Value) -> None:
        fits = types_of(self.results) == written_types(base)
        self.require(fits, "gives a result of its base's type, for a tensor only")


def written_types(base: Value) -> tuple[Type, ...]:
    """The results of an op that writes into `base`."""
    return (base.type,) if isinstance(base.type, TensorType) else ()


class AlignedAccess(Access):
    alignment = Property(ALIGNMENT, default=None)

    def verify_masked(self, base: Value, indices: Sequence[Value], vector: Value, *lanes: Value) -> None:
        """`lanes` are the operands that have one element for each of the vector's."""
        check_indices(self, indices, base.type)
        check_same_elements(self, base, vector)
        for other in lanes:
            if other.type.shape != vector.type.shape:
                raise self.error(f"needs the same shape in '{other.type}' and '{vector.type}'")


class PlainAccess(AlignedAccess):
    nontemporal = Property(BOOL, default=False)

    def verify_plain(self, base: Value[MemRefType], indices: Sequence[Value], vector: Value[VectorType]) -> None:
        check_indices(self, indices, base.type)
        if vector.type.scalable or vector.type.size > 1:
            self.require(has_contiguous_rows(base.type), "needs a memref whose innermost dimension has unit stride")
        if isinstance(base.type.element, VectorType):
            check_type(self, "vector", vector, base.type.element)
        else:
            check_same_elements(self, base, vector)
        self.require(base.type.rank >= vector.type.rank, "needs a memref of at least the vector's rank")


def has_contiguous_rows(type: MemRefType) -> bool:
    return type.strided is not None and type.strided.strides[-1:] in ((), (1,))


class Load(PlainAccess, name="vector.load"):
    """Reads neighbouring elements of a buffer as a vector.

    %v = vector.load %m[%i] : memref<64xf32>, vector<8xf32>
    """

    base = Operand(MEMREF, Effect.READ)
    indices = Operands(INDEX)
    result = Result(VECTOR)
    format = "$base [ $indices ] attrs : type($base) , type($result)"

    def verify(self) -> None:
        self.verify_plain(self.base, self.indices, self.result)


class Store(PlainAccess, name="vector.store"):
    """Writes a vector to neighbouring elements of a buffer.

    vector.store %v, %m[%i] : memref<64xf32>, vector<8xf32>
    """

    value_to_store = Operand(VECTOR)
    base = Operand(MEMREF, Effect.WRITE)
    indices = Operands(INDEX)
    format = "$value_to_store , $base [ $indices ] attrs : type($base) , type($value_to_store)"

    def verify(self) -> None:
        self.verify_plain(self.base, self.indices, self.value_to_store)


class MaskedLoad(AlignedAccess, name="vector.maskedload"):
    """Reads the lanes where a mask is true, and takes the others from another vector.

    %v = vector.maskedload %m[%i], %mask, %other : memref<?xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    """

    base = Operand(MEMREF, Effect.READ)
    indices = Operands(INDEX)
    mask = Operand(MASK)
    pass_thru = Operand(RANKED)
    result = Result(RANKED)
    format = "$base [ $indices ] , $mask , $pass_thru attrs : type($base, $mask, $pass_thru) into type($result)"

    def infer_types(self) -> Sequence[Type]:
        return [self.pass_thru.type]

    def verify(self) -> None:
        self.verify_masked(self.base, self.indices, self.result, self.mask)
        check_type(self, "pass-through value", self.pass_thru, self.result.type)


class MaskedStore(AlignedAccess, name="vector.maskedstore"):
    """Writes the lanes where a mask is true.

    vector.maskedstore %m[%i], %mask, %v : memref<?xf32>, vector<8xi1>, vector<8xf32>
    """

    base = Operand(MEMREF, Effect.WRITE)
    indices = Operands(INDEX)
    mask = Operand(MASK)
    value_to_store = Operand(RANKED)
    format = "$base [ $indices ] , $mask , $value_to_store attrs : type($base, $mask, $value_to_store)"

    def verify(self) -> None:
        self.verify_masked(self.base, self.indices, self.value_to_store, self.mask)


class ExpandLoad(AlignedAccess, name="vector.expandload"):
    """Reads consecutive elements into the lanes where a mask is true, and takes the others from another vector.

    %v = vector.expandload %m[%i], %mask, %other : memref<?xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    """

    base = Operand(MEMREF, Effect.READ)
    indices = Operands(INDEX)
    mask = Operand(FIXED_MASK)
    pass_thru = Operand(RANKED)
    result = Result(RANKED.same_as("pass_thru"))
    format = MaskedLoad.format

    def verify(self) -> None:
        self.verify_masked(self.base, self.indices, self.result, self.mask)


class CompressStore(AlignedAccess, name="vector.compressstore"):
    """Writes the lanes where a mask is true to consecutive elements.

    vector.compressstore %m[%i], %mask, %v : memref<?xf32>, vector<8xi1>, vector<8xf32>
    """

    base = Operand(MEMREF, Effect.WRITE)
    indices = Operands(INDEX)
    mask = Operand(FIXED_MASK)
    value_to_store = Operand(RANKED)
    format = MaskedStore.format

    def verify(self) -> None:
        self.verify_masked(self.base, self.indices, self.value_to_store, self.mask)


class Gather(AlignedAccess, Maskable, name="vector.gather"):
    """Reads each lane where a mask is true from a position of its own, and takes the others from another vector.

    Each lane comes from `indices[lane]` elements past `offsets`, along the innermost dimension.

    %v = vector.gather %m[%i] [%places], %mask, %other
      : memref<?xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    """

    base = Operand(BASE, Effect.READ)
    offsets = Operands(INDEX)
    indices = Operand(INDEX_VECTOR)
    mask = Operand(MASK)
    pass_thru = Operand(RANKED)
    result = Result(RANKED)
    format = """
        $base [ $offsets ] [ $indices ] , $mask , $pass_thru attrs
        : type($base, $indices, $mask, $pass_thru) into type($result)
    """

    @property
    def mask_type(self) -> VectorType:
        return mask_type(self.indices.type)

    def infer_types(self) -> Sequence[Type]:
        return [self.pass_thru.type]

    def verify(self) -> None:
        self.verify_masked(self.base, self.offsets, self.result, self.indices, self.mask)
        check_type(self, "pass-through value", self.pass_thru, self.result.type)


class Scatter(AlignedAccess, DestinationStyle, name="vector.scatter"):
    """Writes each lane where a mask is true to a position of its own, which is found as for vector.gather.

    vector.scatter %m[%i] [%places], %mask, %v : memref<?xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32>
    """

    destination_field = "base"
    base = Operand(BASE, Effect.WRITE)
    offsets = Operands(INDEX)
    indices = Operand(INDEX_VECTOR)
    mask = Operand(MASK)
    value_to_store = Operand(RANKED)
    output = OptionalResult(TENSOR)
    format = """
        $base [ $offsets ] [ $indices ] , $mask , $value_to_store attrs
        : type($base, $indices, $mask, $value_to_store) (-> type($output))?
    """

    def infer_types(self) -> Sequence[Type]:
        return written_types(self.base)

    def verify(self) -> None:
        self.verify_masked(self.base, self.offsets, self.value_to_store, self.indices, self.mask)
        self.verify_written(self.base)


class TypeCast(memref.ViewLike, name="vector.type_cast"):
    """The same memory, with the memref's trailing dimensions seen as those of a vector.

    %r = vector.type_cast %m : memref<4x8xf32> to memref<vector<4x8xf32>>
    """

    source = Operand(MEMREF.where("a memref of static shape", lambda t: t.is_static))
    result = Result(MEMREF)
    format = CAST

    def verify(self) -> None:
        source, result = self.source.type, self.result.type
        for type in source, result:
            is_row_major = type.strided is StridedLayout(row_major_strides(type.shape))
            self.require(is_row_major, "needs memrefs of identity layout")
        self.check_same_memory()
        self.require(element_of(source.element) is element_of(result.element), "cannot change the scalar type")
        shapes = {(*type.shape, *(axis.extent for axis in axes_of(type.element))) for type in (source, result)}
        self.require(len(shapes) == 1, "needs the same dimensions in all, those of memref and vector taken together")
