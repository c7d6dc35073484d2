"""Steps that give a linalg or tensor op another form: generalized, padded, packed or vectorized."""

from __future__ import annotations

from pyopt.dialects.common.checks import check_dynamic_count
from pyopt.dialects.transform.base import (
    FLAGS,
    FUNCTIONAL,
    INTEGERS,
    MAPPING,
    SCALABLE_SIZES,
    Consuming,
    NamingResults,
    PlainReplacing,
    Replacing,
    bool_option,
    check_permutation,
    permutation,
)
from pyopt.dialects.transform.handles import OP_HANDLE, SIZE, ops_named
from pyopt.ir import Flag, Operand, Operands, Property, Result
from pyopt.ir.codecs import ATTRIBUTE, BOOL, EXTENTS, I64, I64_ARRAY, STRING, array_of

COPY_BACK_OPS = ("bufferization.materialize_in_destination", "linalg.copy", "none")


# Other forms of an op.


class Generalize(PlainReplacing, name="transform.structured.generalize"):
    """Rewrites a named op as a linalg.generic."""


class Specialize(PlainReplacing, name="transform.structured.specialize"):
    """Rewrites a linalg.generic as the named op that it is."""


class DecomposeInterface(PlainReplacing, name="transform.structured.decompose_interface"):
    """Rewrites a linalg.softmax as structured ops, and gives the last."""


class ConvertToLoops(PlainReplacing, name="transform.structured.convert_to_loops"):
    """Rewrites a structured op on memrefs as scf.for loops, and gives those."""


class RewriteInDestinationPassingStyle(
    PlainReplacing, name="transform.structured.rewrite_in_destination_passing_style"
):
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


class ConvertConv2DToImg2Col(NamingResults, name="transform.structured.convert_conv2d_to_img2col"):
    """Rewrites a 2-D convolution as a copy of its input's patches and a matrix product.

    %patches, %reshaped = transform.structured.convert_conv2d_to_img2col %conv
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    img2col_tensor = Result(OP_HANDLE)
    transformed = Result(OP_HANDLE)


# Padding, copying and packing operands.


class Pad(NamingResults, name="transform.structured.pad"):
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
    padded = Result(OP_HANDLE)
    pad = Result(OP_HANDLE)
    copy = Result(OP_HANDLE)
    format = f"""$target (pad_to_multiple_of mixed($pad_to_multiple_of, $static_pad_to_multiple_of))?
        (use_prescribed_tensor_shapes $use_prescribed_tensor_shapes)? {FUNCTIONAL}"""

    def verify(self) -> None:
        multiples, loops = self.static_pad_to_multiple_of, self.padding_dimensions
        check_dynamic_count(self, "sizes", multiples, self.pad_to_multiple_of)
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

    packed_sizes = Operands(OP_HANDLE)
    static_packed_sizes = Property(EXTENTS, default=(), always=True)
    format = f"$target packed_sizes = mixed($packed_sizes, $static_packed_sizes) {FUNCTIONAL}"

    def verify(self) -> None:
        check_dynamic_count(self, "sizes", self.static_packed_sizes, self.packed_sizes)


class PackTranspose(NamingResults, name="transform.structured.pack_transpose"):
    """Reorders the dimensions of one packed operand of an op, given its linalg.pack or linalg.unpack.

    %op, %pack, %unpack = transform.structured.pack_transpose %old with_compute_op(%packed) outer_perm = [1, 0]
      : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    """

    consumes = ("target", "compute_op")
    compute_op = Operand(OP_HANDLE)
    outer_perm = permutation()
    inner_perm = permutation()
    packed_op = Result(OP_HANDLE)
    pack_op = Result(OP_HANDLE)
    un_pack_op = Result(OP_HANDLE)
    format = f"""$target with_compute_op ( $compute_op ) (outer_perm = $outer_perm)? (inner_perm = $inner_perm)?
        {FUNCTIONAL}"""

    def verify(self) -> None:
        check_permutation(self, "outer_perm", self.outer_perm)
        check_permutation(self, "inner_perm", self.inner_perm)
        self.require(self.outer_perm or self.inner_perm, "needs at least one of inner_perm and outer_perm")


class LowerPack(NamingResults, name="transform.structured.lower_pack"):
    """Rewrites a linalg.pack as a pad, a reshape and a transpose.

    %pad, %expand, %transpose = transform.structured.lower_pack %pack : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    """

    target = Operand(ops_named("linalg.pack"))
    with_insert_slice = bool_option(True, "lowerPadLikeWithInsertSlice")
    pad_op = Result(ops_named("tensor.pad"))
    expand_shape_op = Result(ops_named("tensor.expand_shape"))
    transpose_op = Result(ops_named("linalg.transpose"))


class LowerUnPack(NamingResults, name="transform.structured.lower_unpack"):
    """Rewrites a linalg.unpack as a transpose, a reshape and a slice.

    %empty, %transpose, %collapse, %slice = transform.structured.lower_unpack %unpack
      : (!transform.op<"linalg.unpack">) -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
         !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    """

    target = Operand(ops_named("linalg.unpack"))
    with_extract_slice = bool_option(True, "lowerUnpadLikeWithExtractSlice")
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
        check_dynamic_count(self, "sizes", self.static_vector_sizes, self.vector_sizes)
        self.require(len(self.scalable_sizes) == len(self.static_vector_sizes), "must say which sizes are scalable")


class VectorizeChildren(PlainReplacing, name="transform.structured.vectorize_children_and_apply_patterns"):
    """Vectorizes each op of static shape within a function, and simplifies the result."""

    fold_type_extensions_into_contract = Flag()
    vectorize_padding = Flag()
    vectorize_nd_extract = Flag()
    flatten_1d_depthwise_conv = Flag()
    disable_multi_reduction_to_contract_patterns = Flag()
    disable_transfer_permutation_map_lowering_patterns = Flag()


class HoistRedundantVectorTransfers(PlainReplacing, name="transform.structured.hoist_redundant_vector_transfers"):
    """Within a function, keeps in a loop's iter_args each vector that it reads from a memref and writes back."""

    verify_non_zero_trip = Flag()
