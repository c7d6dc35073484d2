"""Pack, unpack and softmax. They are not structured ops, but each decomposes into a few of those."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.common.checks import check_dynamic_count
from pyopt.dialects.linalg.primitives import check_dimensions, inverse_permutation
from pyopt.dialects.linalg.structured import ARRAY, check_results, result_types
from pyopt.ir import (
    Effect,
    Index,
    MemRefType,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Result,
    Results,
    Shape,
    TensorType,
    Type,
    Value,
    as_int,
    join_indices,
)
from pyopt.ir.affine import ceildiv
from pyopt.ir.codecs import EXTENTS, I64, I64_ARRAY
from pyopt.ir.constraints import INDEX, TENSOR
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.types import compatible_shapes

# What the formats of pack and unpack share.
TILING = """
    (outer_dims_perm = $outer_dims_perm)? inner_dims_pos = $inner_dims_pos
    inner_tiles = mixed($inner_tiles, $static_inner_tiles) into $dest attrs : type($source) -> one_type($dest, $result)
"""


class Relayout(DestinationStyle):
    """A copy from a plain tensor to a packed one, or back.

    Dimension `inner_dims_pos[i]` of the plain tensor is cut into tiles of `tiles[i]`. The packed tensor's leading
    dimensions say which tile an element is in, and its trailing ones where in that tile.
    """

    is_pure = True
    source = Operand(TENSOR)
    dest = Operand(TENSOR)
    outer_dims_perm = Property(I64_ARRAY, default=())
    inner_dims_pos = Property(I64_ARRAY)
    static_inner_tiles = Property(EXTENTS)
    result = Result(TENSOR)
    inner_tiles: Operands

    @property
    def plain(self) -> Value[TensorType]:
        raise NotImplementedError

    @property
    def packed(self) -> Value[TensorType]:
        raise NotImplementedError

    @property
    def tiles(self) -> list[Index]:
        return join_indices(self.static_inner_tiles, self.inner_tiles)

    @property
    def outer_order(self) -> Sequence[int]:
        """The plain dimension that each leading packed dimension counts the tiles of."""
        return self.outer_dims_perm or range(self.plain.type.rank)

    @property
    def packed_dims(self) -> list[list[int]]:
        """For each plain dimension, the packed one that counts its tiles, and the one within a tile if it has any."""
        groups = [[at] for at in inverse_permutation(self.outer_order)]
        for at, dim in enumerate(self.inner_dims_pos, len(groups)):
            groups[dim].append(at)
        return groups

    @property
    def packed_shape(self) -> Shape:
        """As far as the plain type and the static tiles give it."""
        counts = list(self.plain.type.shape)
        for dim, tile in zip(self.inner_dims_pos, self.static_inner_tiles, strict=True):
            counts[dim] = None if counts[dim] is None or tile is None else ceildiv(counts[dim], tile)
        return (*(counts[dim] for dim in self.outer_order), *self.static_inner_tiles)

    def infer_types(self) -> Sequence[Type]:
        return (self.dest.type,)

    def can_trap(self) -> bool:
        return not (self.source.type.is_static and self.dest.type.is_static)

    def verify(self) -> None:
        check_results(self, [self.dest])
        rank, tiles, packed = self.plain.type.rank, self.static_inner_tiles, self.packed.type
        check_dynamic_count(self, "tile sizes", tiles, self.inner_tiles)
        self.require(all(tile is None or tile > 0 for tile in tiles), "tile sizes must be positive")
        check_dimensions(self, "inner_dims_pos", self.inner_dims_pos, rank)
        check_dimensions(self, "outer_dims_perm", self.outer_dims_perm, rank)
        self.require(len(self.outer_order) == rank, "'outer_dims_perm' must be a permutation, or empty")
        self.require(len(tiles) == len(self.inner_dims_pos), "needs a tile size for each of 'inner_dims_pos'")
        if not compatible_shapes(packed.shape, self.packed_shape) or packed.shape[rank:] != tiles:
            raise self.error(f"expected '{packed.replace(shape=self.packed_shape)}' when packed, but got '{packed}'")


class Pack(Relayout, name="linalg.pack"):
    """Cuts some dimensions of a tensor into tiles, and makes each tile contiguous. `padding_value` fills partial ones.

    %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [8] into %t : tensor<32xf32> -> tensor<4x8xf32>
    """

    padding_value = OptionalOperand()
    inner_tiles = Operands(INDEX)
    format = f"$source (padding_value ( $padding_value : type($padding_value) ))? {TILING}"
    result_name = "pack"

    @property
    def plain(self) -> Value[TensorType]:
        return self.source

    @property
    def packed(self) -> Value[TensorType]:
        return self.dest

    def verify(self) -> None:
        super().verify()
        if self.padding_value:
            self.require(self.padding_value.type is self.source.type.element, "must pad with the source's element type")
            return
        counts = dict(zip(self.outer_order, self.dest.type.shape, strict=False))
        for dim, tile in zip(self.inner_dims_pos, map(as_int, self.tiles), strict=True):
            size, factor = self.source.type.shape[dim], counts[dim] if tile is None else tile
            if size and factor and size % factor:
                raise self.error(f"needs a 'padding_value', since its tiles do not divide dimension {dim}")


class UnPack(Relayout, name="linalg.unpack"):
    """Undoes a linalg.pack, and drops its padding.

    %r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [8] into %t : tensor<4x8xf32> -> tensor<32xf32>
    """

    inner_tiles = Operands(INDEX)
    format = f"$source {TILING}"
    result_name = "unpack"

    @property
    def plain(self) -> Value[TensorType]:
        return self.dest

    @property
    def packed(self) -> Value[TensorType]:
        return self.source


class Softmax(DestinationStyle, name="linalg.softmax"):
    """Along one dimension, the exponential of each element over the sum of them all.

    %r = linalg.softmax dimension(1) ins(%a : tensor<4x8xf32>) outs(%t : tensor<4x8xf32>) -> tensor<4x8xf32>
    """

    destination_field = "output"
    input = Operand(ARRAY)
    output = Operand(ARRAY)
    dimension = Property(I64)
    result_tensors = Results(TENSOR)
    format = """
        attrs dimension ( $dimension ) ins ( $input : type($input) ) outs ( $output : type($output) )
        (-> result_types($result_tensors))?
    """

    def infer_types(self) -> Sequence[Type]:
        return result_types([self.output])

    def effects(self) -> list[tuple[Effect, Value | None]]:
        touched = (Effect.READ, self.input), (Effect.READ, self.output), (Effect.WRITE, self.output)
        return [(effect, value) for effect, value in touched if isinstance(value.type, MemRefType)]

    def can_trap(self) -> bool:
        return not (self.input.type.is_static and self.output.type.is_static)

    def verify(self) -> None:
        check_results(self, [self.output])
        source, target = self.input.type, self.output.type
        self.require(source.element is target.element, "input and output must have the same element type")
        self.require(compatible_shapes(source.shape, target.shape), "input and output must have the same shape")
        check_dimensions(self, "dimension", [self.dimension], source.rank)
