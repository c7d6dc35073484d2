"""Ops and runner helpers that have only changed their names, and ops that are gone."""

from __future__ import annotations

from pyopt.dialects.builtin import Module
from pyopt.ir import Builder
from pyopt.syntax.forms import RETIRED
from pyopt.syntax.helper_names import rename_helpers
from pyopt.syntax.legacy.upgrades import renamed, upgrades


def standard(*names: str) -> list[str]:
    """An op of the standard dialect could be written with `std.` or without."""
    return [prefix + name for name in names for prefix in ("", "std.")]


# Where the ops of the standard dialect went: `name`, or `old:new`.
STANDARD = {
    "arith": """addf subf mulf divf remf negf addi subi muli cmpi cmpf and:andi or:ori xor:xori
        divis:divsi diviu:divui remis:remsi remiu:remui divi_signed:divsi divi_unsigned:divui
        remi_signed:remsi remi_unsigned:remui ceildivi_signed:ceildivsi floordivi_signed:floordivsi
        shlis:shli shift_left:shli shift_right_signed:shrsi shift_right_unsigned:shrui
        index_cast sitofp uitofp fptosi fptoui trunci sexti:extsi zexti:extui fpext:extf fptrunc:truncf
        bitcast ceildivi_unsigned:ceildivui maxf:maximumf minf:minimumf maxsi maxui minsi minui""",
    "math": "absf ceilf:ceil floorf:floor copysign cos sin tanh exp exp2 log log2 log10 sqrt rsqrt powf fmaf:fma",
    "memref": """alloc alloca dealloc load store prefetch memref_cast:cast assume_alignment global_memref:global
        get_global_memref:get_global memref_reinterpret_cast:reinterpret_cast memref_reshape:reshape
        atomic_rmw generic_atomic_rmw atomic_yield dma_start dma_wait""",
    "tensor": "tensor_cast:cast subtensor:extract_slice subtensor_insert:insert_slice",
    "cf": "br cond_br switch assert",
}
OTHERS = {
    "std.call": "func.call",
    "std.call_indirect": "func.call_indirect",
    "std.return": "func.return",
    "loop.for": "scf.for",
    "loop.if": "scf.if",
    "loop.parallel": "scf.parallel",
    "loop.yield": "scf.yield",
    "loop.terminator": "scf.yield",
    "affine.terminator": "affine.yield",
    "scf.foreach": "scf.forall",
    "scf.foreach_thread": "scf.forall",
    "scf.foreach_yield": "scf.forall.in_parallel",
    "scf.foreach_thread.perform_concurrently": "scf.forall.in_parallel",
    "tensor.update_slice": "tensor.parallel_insert_slice",
    "tensor.pack": "linalg.pack",
    "tensor.unpack": "linalg.unpack",
    "arith.maxf": "arith.maximumf",
    "arith.minf": "arith.minimumf",
    "arith.addui_carry": "arith.addui_extended",
    "math.abs": "math.absf",
    "scf.foreach_thread.parallel_insert_slice": "tensor.parallel_insert_slice",
    "bufferization.to_memref": "bufferization.to_buffer",
    "memref.buffer_cast": "bufferization.to_buffer",
    "memref.tensor_load": "bufferization.to_tensor",
    "memref.clone": "bufferization.clone",
    "linalg.pad_tensor": "tensor.pad",
    "linalg.collapse_shape": "memref.collapse_shape",
    "linalg.expand_shape": "memref.expand_shape",
    "linalg.tensor_collapse_shape": "tensor.collapse_shape",
    "linalg.tensor_expand_shape": "tensor.expand_shape",
    "transform.test_print_remark_at_operand": "transform.debug.emit_remark_at",
    "vector.splat": "vector.broadcast",
    "vector.strided_slice": "vector.extract_strided_slice",
    "neon.smull": "arm_neon.intr.smull",
    "llvm.mlir.null": "llvm.mlir.zero",
    "llvm.mlir.cast": "builtin.unrealized_conversion_cast",
    "llvm.intr.experimental.stepvector": "llvm.intr.stepvector",
    "llvm.intr.experimental.vector.insert": "llvm.intr.vector.insert",
    "llvm.intr.experimental.vector.extract": "llvm.intr.vector.extract",
}
# The named ops of linalg that had other names, as `old:new`.
LINALG = """conv_1d_input_nwc_filter_wcf:conv_1d_nwc_wcf conv_2d_input_nhwc_filter_hwcf:conv_2d_nhwc_hwcf
    conv_3d_input_ndhwc_filter_dhwcf:conv_3d_ndhwc_dhwcf conv_2d_nchw:conv_2d_nchw_fchw
    depthwise_conv_2d_input_nhwc_filter_hwc:depthwise_conv_2d_nhwc_hwc
    depthwise_conv_2d_input_nhwc_filter_hwcf:depthwise_conv_2d_nhwc_hwcm
    conv_1d_ncw:conv_1d_ncw_fcw conv_2d_nhwc:conv_2d_nhwc_fhwc conv_3d_ncdhw:conv_3d_ncdhw_fcdhw
    conv_2d_input_nhwc_filter_ohwi_poly:conv_2d_nhwc_fhwc
    depthwise_conv1D_nw:depthwise_conv_1d_nwc_wc
    depthwise_conv2D_nhw:depthwise_conv_2d_nhwc_hwc depthwise_conv2D_nhw_q:depthwise_conv_2d_nhwc_hwc_q
    depthwise_conv2D_nhwc:depthwise_conv_2d_nhwc_hwcm depthwise_conv2D_nhwc_q:depthwise_conv_2d_nhwc_hwcm_q
    pooling_nhwc_i8_max:pooling_nhwc_max pooling_nhwc_i16_max:pooling_nhwc_max pooling_nhwc_i32_max:pooling_nhwc_max"""

for dialect, names in STANDARD.items():
    for entry in names.split():
        for spelling in standard(entry.partition(":")[0]):
            renamed(spelling, f"{dialect}.{entry.rpartition(':')[2]}")
for old, new in OTHERS.items():
    renamed(old, new)
for entry in LINALG.split():
    renamed(*(f"linalg.{name}" for name in entry.split(":")))

RETIRED |= dict.fromkeys(
    ["linalg.buffer_alloc", "linalg.buffer_dealloc", "linalg.buffer_size", "linalg.view", "linalg.range_intersect"],
    "has no equivalent in MLIR 22; use memref.alloc and memref.view",
)
RETIRED |= dict.fromkeys(
    ["vector.tuple", "vector.tuple_get"], "has no equivalent in MLIR 22; pass the vectors separately"
)
RETIRED |= dict.fromkeys(
    ["vector.extract_slices", "vector.insert_slices", "vector.extract_map", "vector.insert_map"],
    "has no equivalent in MLIR 22; use a strided slice for each part",
)
RETIRED |= dict.fromkeys(
    ["linalg.pooling_max", "linalg.pooling_min", "linalg.pooling_sum"],
    "has no equivalent in MLIR 22; use a pooling op with a layout, such as linalg.pooling_nhwc_max",
)
RETIRED |= {
    "linalg.tiled_loop": "has no equivalent in MLIR 22; use scf.for or scf.forall",
    "vector.reshape": "has no equivalent in MLIR 22; vector.shape_cast changes the shape of a whole vector",
    "vector.warp_execute_on_lane_0": "became 'gpu.warp_execute_on_lane_0', which pyopt does not have",
    **dict.fromkeys(
        ["transform.with_pdl_patterns", "transform.pdl_match", "pdl_match"],
        "needs the pdl dialect, which pyopt does not have; find ops with transform.structured.match",
    ),
    "transform.vector.lower_vectors": "has no equivalent in MLIR 22; use the transform.apply_patterns.vector steps",
    "llvm.intr.dbg.addr": "has no equivalent in MLIR 22",
}


@upgrades(Module)
def upgrade_helpers(module: Module, b: Builder) -> None:
    rename_helpers(module)
