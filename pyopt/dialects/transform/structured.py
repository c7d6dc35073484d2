"""Steps on linalg and tensor ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.transform.base import (
    FLAGS,
    FUNCTIONAL,
    INTEGERS,
    SCALABLE_SIZES,
    Consuming,
    Replacing,
    Step,
    check_permutation,
    check_sizes,
    permutation,
    switch,
)
from pyopt.dialects.transform.handles import OPS, SIZE, ops_named
from pyopt.ir import (
    DialectAttr,
    Directive,
    Extent,
    Flag,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Result,
    Results,
    Type,
    Value,
    join_indices,
)
from pyopt.ir.codecs import ATTRIBUTE, BOOL, DYNAMIC, EXTENTS, I64, I64_ARRAY, STRING, array_of, attribute

MAPPING = array_of(attribute(DialectAttr, "a device mapping"))
COPY_BACK_OPS = ("bufferization.materialize_in_destination", "linalg.copy", "none")


class Named(Consuming):
    """The printer calls its results after their fields."""

    def result_names(self) -> list[str | None]:
        groups = [(field.name, len(field.values(self))) for field in self.result_fields]
        return [None if at else name for name, count in groups for at in range(count)]


# Tiling and fusion.


def _check_loop_count(op: Step, loops: Sequence[Value], wanted: int) -> None:
    if len(loops) != wanted:
        raise op.error(f"expected number of loops to tile ({wanted}) to match number of loop results ({len(loops)})")


class TileUsingFor(Named, name="transform.structured.tile_using_for"):
    """Tiles an op, with an scf.for for each size that is not 0. A size in brackets is multiplied by vscale.

    %tile, %loop = transform.structured.tile_using_for %op tile_sizes [0, 8]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    dynamic_sizes = Operands(SIZE)
    static_sizes = Property(EXTENTS, default=())
    scalable_sizes = Property(FLAGS, default=())
    interchange = permutation()
    tiled_linalg_op = Result(OPS)
    loops = Results(OPS)
    sizes = SCALABLE_SIZES
    format = f"""$target tile_sizes sizes($dynamic_sizes, $static_sizes, $scalable_sizes)
        (interchange = $interchange)? {FUNCTIONAL}"""

    def verify(self) -> None:
        check_sizes(self, self.static_sizes, self.dynamic_sizes)
        self.require(len(self.scalable_sizes) == len(self.static_sizes), "must say of each size if it is scalable")
        _check_loop_count(self, self.loops, sum(size != 0 for size in self.static_sizes))


def _read_packed_sizes(written: Any) -> tuple[Any, ...]:
    if not isinstance(written, list):
        return written, [], ()
    static = tuple(size if isinstance(size, int) else None for size in written)
    return None, [size for size in written if not isinstance(size, int)], static


def _show_packed_sizes(p: Any, packed: Value | None, dynamic: list[Value], static: Sequence[Extent]) -> str:
    return f"*({p[packed]})" if packed else f"[{p.list(join_indices(static, dynamic))}]"


class TileUsingForall(Named, name="transform.structured.tile_using_forall"):
    """Tiles an op with an scf.forall, given the tiles' sizes or their numbers. `*(%h)` takes all from one handle.

    %tile, %loop = transform.structured.tile_using_forall %op num_threads [4, 2]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    num_threads = Operands(SIZE)
    tile_sizes = Operands(SIZE)
    packed_num_threads = OptionalOperand(SIZE)
    packed_tile_sizes = OptionalOperand(SIZE)
    static_num_threads = Property(EXTENTS, default=())
    static_tile_sizes = Property(EXTENTS, default=())
    mapping = Property(MAPPING, default=None)
    tiled_op = Result(OPS)
    forall_op = Result(OPS)
    sizes = Directive('mixed_indices | "*" "(" VALUE ")"', _read_packed_sizes, _show_packed_sizes)
    format = f"""$target (num_threads sizes($packed_num_threads, $num_threads, $static_num_threads)
        | tile_sizes sizes($packed_tile_sizes, $tile_sizes, $static_tile_sizes))*
        ('(' mapping = $mapping ')')? {FUNCTIONAL}"""

    def verify(self) -> None:
        check_sizes(self, self.static_num_threads, self.num_threads)
        check_sizes(self, self.static_tile_sizes, self.tile_sizes)
        counts = bool(self.static_num_threads) + bool(self.packed_num_threads)
        sizes = bool(self.static_tile_sizes) + bool(self.packed_tile_sizes)
        self.require(max(counts, sizes) <= 1, "cannot have both a list of sizes and a handle to one")
        self.require(counts or sizes, "needs either (packed_)num_threads or (packed_)tile_sizes")


class Fuse(Named, name="transform.structured.fuse"):
    """Tiles an op, and fuses its producers, and theirs, into the loops.

    %tile, %loop = transform.structured.fuse %op tile_sizes [8]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    tile_sizes = Operands(SIZE)
    tile_interchange = Operands(SIZE)
    static_tile_sizes = Property(EXTENTS, default=())
    static_tile_interchange = Property(EXTENTS, default=())
    apply_cleanup = Flag()
    use_forall = Flag()
    transformed = Result(OPS)
    loops = Results(OPS)
    format = f"""$target (tile_sizes mixed($tile_sizes, $static_tile_sizes)
        | interchange mixed($tile_interchange, $static_tile_interchange))* {FUNCTIONAL}"""

    def verify(self) -> None:
        sizes, order = self.static_tile_sizes, self.static_tile_interchange
        check_sizes(self, sizes, self.tile_sizes)
        check_sizes(self, order, self.tile_interchange)
        known = [loop for loop in order if loop is not None]
        is_valid = len(order) <= len(sizes) and len(set(known)) == len(known) and set(known) <= set(range(len(sizes)))
        self.require(is_valid, "expects interchange to be an order of the loops that it has sizes for")
        _check_loop_count(self, self.loops, 1 if self.use_forall else sum(size != 0 for size in sizes))


class FuseIntoContainingOp(Named, name="transform.structured.fuse_into_containing_op"):
    """Computes, within a loop, just the slices that it takes of the results of these producers.

    %fused, %same = transform.structured.fuse_into_containing_op %producer into %loop
      : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    allows_repeats = True
    containing_op = Operand(OPS)
    fused_op = Result(OPS)
    new_containing_op = Result(OPS)
    format = f"$target into $containing_op {FUNCTIONAL}"


def _read_point(point: Any) -> tuple[Any, int]:
    return (None, point) if isinstance(point, int) else (point, DYNAMIC)


class Split(Consuming, name="transform.structured.split"):
    """Cuts one loop of an op in two, or with `multiway` into chunks. The handle has the first parts, then the rest.

    %parts = transform.structured.split %op after 16 {dimension = 0} : !transform.any_op
    """

    dimension = Property(I64)
    dynamic_chunk_sizes = OptionalOperand(SIZE)
    static_chunk_sizes = Property(I64)
    multiway = Flag()
    parts = Result(OPS)
    point = Directive("mixed_index", _read_point, lambda p, dynamic, static: p[dynamic or static])
    format = "$target after point($dynamic_chunk_sizes, $static_chunk_sizes) attrs : type(operands)"

    def infer_types(self) -> Sequence[Type]:
        return [self.target.type]

    def verify(self) -> None:
        is_dynamic = self.static_chunk_sizes == DYNAMIC
        self.require(is_dynamic == bool(self.dynamic_chunk_sizes), "expects either a dynamic or a static split point")


# Reductions.


class TileReduction(Named):
    reduction_dims = Property(INTEGERS, default=(), always=True)
    fill_op = Results(OPS)
    split_op = Result(OPS)
    combining_op = Result(OPS)


class TileReductionUsingFor(TileReduction, name="transform.structured.tile_reduction_using_for"):
    """Tiles a reduction so that a tile is parallel: it updates partial results, which are combined after the loops.

    %fill, %partial, %merge, %loop = transform.structured.tile_reduction_using_for %op by tile_sizes = [0, 8]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    """

    tile_sizes = Property(INTEGERS, default=(), always=True)
    for_op = Result(OPS)
    format = f"$target (reduction_dims = $reduction_dims)? by tile_sizes = $tile_sizes {FUNCTIONAL}"


class TileReductionUsingForall(TileReduction, name="transform.structured.tile_reduction_using_forall"):
    """Shares out a reduction over threads, each with a partial result of its own. Those are combined afterwards.

    %fill, %partial, %merge, %loop = transform.structured.tile_reduction_using_forall %op by num_threads = [0, 4]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    """

    num_threads = Property(I64_ARRAY, default=(), always=True)
    tile_sizes = Property(I64_ARRAY, default=(), always=True)
    mapping = Property(MAPPING, default=None)
    forall_op = Result(OPS)
    format = f"""$target (reduction_dims = $reduction_dims)? by (num_threads = $num_threads)?
        (tile_sizes = $tile_sizes)? (mapping = $mapping)? {FUNCTIONAL}"""


class SplitReduction(Named, name="transform.structured.split_reduction"):
    """Makes a parallel loop of a part of a reduction, and adds a second op that reduces over that.

    %empty, %fill, %partial, %merge = transform.structured.split_reduction %op {split_factor = 4}
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    """

    split_factor = Property(I64, default=0, always=True)
    insert_split_dimension = Property(I64, default=0, always=True)
    inner_parallel = Flag()
    use_scaling_algorithm = Flag()
    use_alloc = Flag()
    init_or_alloc_op = Result(OPS)
    fill_op = Result(OPS)
    split_linalg_op = Result(OPS)
    combining_linalg_op = Result(OPS)


# Other forms of an op.


class Reforming(Replacing):
    """Gives the op that takes its place.

    %new = {name} %op : (!transform.any_op) -> !transform.any_op
    """


class Generalize(Reforming, name="transform.structured.generalize"):
    """Rewrites a named op as a linalg.generic."""


class Specialize(Reforming, name="transform.structured.specialize"):
    """Rewrites a linalg.generic as the named op that it is."""


class DecomposeInterface(Reforming, name="transform.structured.decompose_interface"):
    """Rewrites a linalg.softmax as structured ops, and gives the last."""


class ConvertToLoops(Reforming, name="transform.structured.convert_to_loops"):
    """Rewrites a structured op on memrefs as scf.for loops, and gives those."""


class RewriteInDestinationPassingStyle(Reforming, name="transform.structured.rewrite_in_destination_passing_style"):
    """Rewrites a tensor.pad, tensor.generate or tensor.from_elements as ops that fill in a tensor.empty."""


class Interchange(Replacing, name="transform.structured.interchange"):
    """Reorders the loops of a linalg.generic.

    %new = transform.structured.interchange %op iterator_interchange = [1, 0]
      : (!transform.any_op) -> !transform.any_op
    """

    iterator_interchange = permutation()
    format = f"$target (iterator_interchange = $iterator_interchange)? {FUNCTIONAL}"

    def verify(self) -> None:
        check_permutation(self, "iterator_interchange", self.iterator_interchange)


class ConvertConv2DToImg2Col(Named, name="transform.structured.convert_conv2d_to_img2col"):
    """Rewrites a 2-D convolution as a copy of its input's patches and a matrix product.

    %patches, %reshaped = transform.structured.convert_conv2d_to_img2col %conv
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    img2col_tensor = Result(OPS)
    transformed = Result(OPS)


# Padding, copying and packing operands.


class Pad(Named, name="transform.structured.pad"):
    """Pads the operands of an op to static sizes along some of its loops.

    %padded, %pads, %copy = transform.structured.pad %op pad_to_multiple_of [8] {padding_dimensions = [1]}
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    """

    padding_values = Property(array_of(ATTRIBUTE), default=(), always=True)
    padding_dimensions = Property(INTEGERS, default=(), always=True)
    pad_to_multiple_of = Operands(SIZE)
    static_pad_to_multiple_of = Property(EXTENTS, default=())
    nofold_flags = Property(INTEGERS, default=(), always=True)
    transpose_paddings = Property(array_of(INTEGERS), default=(), always=True)
    copy_back_op = Property(STRING, default=COPY_BACK_OPS[0], always=True)
    use_prescribed_tensor_shapes = Flag()
    padded = Result(OPS)
    pad = Result(OPS)
    copy = Result(OPS)
    format = f"""$target (pad_to_multiple_of mixed($pad_to_multiple_of, $static_pad_to_multiple_of))?
        (use_prescribed_tensor_shapes $use_prescribed_tensor_shapes)? {FUNCTIONAL}"""

    def verify(self) -> None:
        multiples, loops = self.static_pad_to_multiple_of, self.padding_dimensions
        check_sizes(self, multiples, self.pad_to_multiple_of)
        self.require(set(self.nofold_flags) <= {0, 1}, "expects nofold_flags to contain booleans (0/1)")
        self.require(min(loops, default=0) >= 0, "expects padding_dimensions to contain positive integers")
        self.require(len(multiples) in (0, len(loops)), "expects as many multiples as padding_dimensions")
        for order in self.transpose_paddings:
            check_permutation(self, "transpose_paddings", order)
        self.require(self.copy_back_op in COPY_BACK_OPS, f"expects copy_back_op to be one of {list(COPY_BACK_OPS)}")


class HoistPad(Replacing, name="transform.structured.hoist_pad"):
    """Pads all the tiles that some loops will need before those loops, into one packed tensor.

    %hoisted = transform.structured.hoist_pad %pad by 2 loops : (!transform.any_op) -> !transform.any_op
    """

    num_loops = Property(I64)
    transpose = Property(I64_ARRAY, default=(), always=True)
    format = f"$target by $num_loops loops (, transpose by $transpose)? {FUNCTIONAL}"

    def verify(self) -> None:
        check_permutation(self, "transpose", self.transpose)


class Promote(Replacing, name="transform.structured.promote"):
    """Copies the tiles that an op on memrefs works on to buffers of their own.

    %new = transform.structured.promote %op {operands_to_promote = [0, 1]} : (!transform.any_op) -> !transform.any_op
    """

    operands_to_promote = Property(INTEGERS, default=(), always=True)
    use_full_tile_buffers = Property(array_of(BOOL), default=(), always=True)
    use_full_tiles_by_default = Flag()
    use_original_subview_size = Flag()
    use_alloca = Flag()
    memory_space = Property(ATTRIBUTE, default=None)
    mapping = Property(MAPPING, default=None)
    alignment = Property(I64, default=None)


class Pack(Replacing, name="transform.structured.pack"):
    """Packs the operands of an op into tiles, and gives a linalg.generic with a new inner loop for each size.

    %packed = transform.structured.pack %op packed_sizes = [8, 16, 0] : (!transform.any_op) -> !transform.any_op
    """

    packed_sizes = Operands(OPS)
    static_packed_sizes = Property(EXTENTS, default=(), always=True)
    format = f"$target packed_sizes = mixed($packed_sizes, $static_packed_sizes) {FUNCTIONAL}"

    def verify(self) -> None:
        check_sizes(self, self.static_packed_sizes, self.packed_sizes)


class PackTranspose(Named, name="transform.structured.pack_transpose"):
    """Reorders the dimensions of one packed operand of an op, given its linalg.pack or linalg.unpack.

    %op, %pack, %unpack = transform.structured.pack_transpose %old with_compute_op(%packed) outer_perm = [1, 0]
      : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    """

    consumes = ("target", "compute_op")
    compute_op = Operand(OPS)
    outer_perm = permutation()
    inner_perm = permutation()
    packed_op = Result(OPS)
    pack_op = Result(OPS)
    un_pack_op = Result(OPS)
    format = f"""$target with_compute_op ( $compute_op ) (outer_perm = $outer_perm)? (inner_perm = $inner_perm)?
        {FUNCTIONAL}"""

    def verify(self) -> None:
        check_permutation(self, "outer_perm", self.outer_perm)
        check_permutation(self, "inner_perm", self.inner_perm)
        self.require(self.outer_perm or self.inner_perm, "needs at least one of inner_perm and outer_perm")


class LowerPack(Named, name="transform.structured.lower_pack"):
    """Rewrites a linalg.pack as a pad, a reshape and a transpose.

    %pad, %expand, %transpose = transform.structured.lower_pack %pack : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    """

    target = Operand(ops_named("linalg.pack"))
    with_insert_slice = switch(True, "lowerPadLikeWithInsertSlice")
    pad_op = Result(ops_named("tensor.pad"))
    expand_shape_op = Result(ops_named("tensor.expand_shape"))
    transpose_op = Result(ops_named("linalg.transpose"))


class LowerUnPack(Named, name="transform.structured.lower_unpack"):
    """Rewrites a linalg.unpack as a transpose, a reshape and a slice.

    %empty, %transpose, %collapse, %slice = transform.structured.lower_unpack %unpack
      : (!transform.op<"linalg.unpack">) -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
         !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    """

    target = Operand(ops_named("linalg.unpack"))
    with_extract_slice = switch(True, "lowerUnpadLikeWithExtractSlice")
    empty_op = Result(ops_named("tensor.empty"))
    transpose_op = Result(ops_named("linalg.transpose"))
    collapse_shape_op = Result(ops_named("tensor.collapse_shape"))
    extract_slice_op = Result(ops_named("tensor.extract_slice"))


# Vectors.


class Vectorize(Consuming, name="transform.structured.vectorize"):
    """Rewrites an op as vector ops. One whose shape is dynamic needs sizes, and gets masks.

    transform.structured.vectorize %op vector_sizes [4, [8]] : !transform.any_op
    """

    vector_sizes = Operands(SIZE)
    static_vector_sizes = Property(EXTENTS, default=())
    scalable_sizes = Property(FLAGS, default=())
    vectorize_nd_extract = Flag()
    assume_dynamic_dims_match_vec_sizes = Flag()
    create_named_contraction = Flag()
    sizes = SCALABLE_SIZES
    format = """$target (vector_sizes sizes($vector_sizes, $static_vector_sizes, $scalable_sizes))? attrs
        : type(operands)"""

    def verify(self) -> None:
        check_sizes(self, self.static_vector_sizes, self.vector_sizes)
        self.require(len(self.scalable_sizes) == len(self.static_vector_sizes), "must say which sizes are scalable")


class VectorizeChildren(Reforming, name="transform.structured.vectorize_children_and_apply_patterns"):
    """Vectorizes each op of static shape within a function, and simplifies the result."""

    fold_type_extensions_into_contract = Flag()
    vectorize_padding = Flag()
    vectorize_nd_extract = Flag()
    flatten_1d_depthwise_conv = Flag()
    disable_multi_reduction_to_contract_patterns = Flag()
    disable_transfer_permutation_map_lowering_patterns = Flag()


class HoistRedundantVectorTransfers(Reforming, name="transform.structured.hoist_redundant_vector_transfers"):
    """Within a function, keeps in a loop's iter_args each vector that it reads from a memref and writes back."""

    verify_non_zero_trip = Flag()
