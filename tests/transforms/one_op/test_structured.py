"""Padding, packing, partial reductions and the other transforms of one linalg op."""

import pytest
from one_op import (
    convolution,
    find,
    function,
    generic,
    matmul,
    on_buffers,
    refused,
    row_maximum,
    transformed,
    unpack,
    weighted_sum,
)
from one_op import pack as packing
from one_op import pad as padding

import pyopt
from pyopt.conversions.linalg_to_loops import convert_to_loops
from pyopt.ir import f32, scalar
from pyopt.rewrite import simplify
from pyopt.transforms.structured.destinations import to_destination_style
from pyopt.transforms.structured.generic import generalize, interchange
from pyopt.transforms.structured.img2col import img2col
from pyopt.transforms.structured.lowering import SINGLE_TILES, decompose, lower_pack, lower_unpack
from pyopt.transforms.structured.packing import pack, pack_transpose
from pyopt.transforms.structured.padding import hoist_pad, pad
from pyopt.transforms.structured.reductions import split_reduction, tile_reduction, tile_reduction_to_forall
from pyopt.transforms.structured.specialize import specialize
from pyopt.transforms.tile import fuse_into, tile, tile_and_fuse, tile_to_forall

shapes = pytest.mark.parametrize("dynamic", [False, True])
HORNER = "%m = arith.mulf %o, %two : f32 %v = arith.addf %m, %x : f32"
IN_ORDER = function("a:2x3x4 c:2", "%r = " + generic("ijk", "i, j, k; i", "ins($a) outs($c)", HORNER, "jk"))


def after(program, passes):
    return str(pyopt.run_passes(program[0], passes)), program[1]


def test_interchange_keeps_indices():
    def transform(module):
        assert interchange(find(module, "generic"), [1, 0]).iterators == ("reduction", "parallel")

    transformed(weighted_sum(), transform)
    transformed(convolution(), lambda m: interchange(find(m, "conv_1d_nwc_wcf"), [3, 0, 4, 2, 1]))
    transformed(IN_ORDER, lambda m: interchange(find(m, "generic"), [1, 2, 0]))
    refused(IN_ORDER, lambda m: interchange(find(m, "generic"), [0, 2, 1]), "order of its iterations")


@pytest.mark.parametrize(
    ("arguments", "op"),
    [
        ("c:3x4", "fill ins(%two : f32) outs($c) -> @c"),
        ("a:3x4 c:3x4", "copy ins($a) outs($c) -> @c"),
        ("a:3x4 b:3x4 c:3x4", "sub ins($a, $b) outs($c) -> @c"),
        ("a:3x4 c:3x4", "exp ins($a) outs($c) -> @c"),
        ("a:2x3x4 c:3x4x2", "transpose ins($a) outs($c) permutation = [1, 2, 0]"),
        ("a:3 c:2x3x4", "broadcast ins($a) outs($c) dimensions = [0, 2]"),
        ("a:3x4 b:4x5 c:3x5", "matmul ins($a, $b) outs($c) -> @c"),
        ("a:2x3x4 b:2x4x5 c:2x3x5", "batch_matmul ins($a, $b) outs($c) -> @c"),
        ("a:1x9x2 b:2x2x3 c:1x3x3", "conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>} ins($a, $b) outs($c) -> @c"),
        ("a:1x9x2 b:3 c:1x5x2", "pooling_nwc_max {dilations = dense<2> : tensor<1xi64>} ins($a, $b) outs($c) -> @c"),
    ],
)
def test_specialize_undoes_generalize_in_any_loop_order(arguments, op):
    name = op.split()[0]

    def transform(module):
        generic = generalize(find(module, name))
        order = range(len(generic.iterators))
        assert specialize(interchange(generic, [*order[1:], 0])).name == f"linalg.{name}"

    transformed(function(arguments, f"%r = linalg.{op}"), transform)


def test_specialize_compares_bodies():
    refused(weighted_sum(), lambda m: specialize(find(m, "generic")), "no named op")
    swapped = generic("i", "i; i; i", "ins($a, $b) outs($c)", "%v = arith.subf %y, %x : f32")
    assert transformed(function("a:3 b:3 c:3", "%r = " + swapped), lambda m: specialize(find(m, "generic")))["sub"]


@shapes
@pytest.mark.parametrize("copy_back", ["none", "linalg.copy", "bufferization.materialize_in_destination"])
def test_padded_tiles_are_static(copy_back, dynamic):
    def transform(module):
        [piece] = tile(find(module, "matmul"), [4, 4, 3]).ops
        assert pad(piece, [0, 1, 2], multiples=[1, 8, 2], copy_back=copy_back).op.static_extents == (4, 8, 4)

    transformed(matmul(dynamic), transform)


def test_padding_must_be_harmless():
    transformed(row_maximum(True), lambda m: pad(find(m, "generic"), [1], multiples=[4], dynamic=True))
    transformed(convolution(), lambda m: pad(tile(find(m, "conv_1d_nwc_wcf"), [0, 3]).ops[0], [1, 4], multiples=[1, 4]))
    refused(row_maximum(), lambda m: pad(find(m, "generic"), [1], [scalar(0, f32)], multiples=[4]), "neutral element")
    refused(matmul(True), lambda m: pad(find(m, "matmul"), [0]), "no known bound")


@shapes
@pytest.mark.parametrize(("count", "transpose", "loops"), [(1, [], 1), (2, [1, 0], 1), (3, [], 2)])
def test_hoist_pad(count, transpose, loops, dynamic):
    def transform(module):
        padded = pad(tile(find(module, "matmul"), [4, 4, 3]).ops[0], [0, 1, 2])
        assert len(hoist_pad(padded.pads[0], count, transpose).loops) == loops

    transformed(matmul(dynamic), transform)


def test_a_pad_of_what_loops_carry_stays():
    module = pyopt.parse(matmul()[0])
    pad(tile(find(module, "matmul"), [4, 4]).ops[0], [0, 1])
    refused((str(module), []), lambda m: hoist_pad(find(m, "tensor.pad", 2), 1), "what a loop carries")


@shapes
def test_pack_transpose_and_lower(dynamic):
    def transform(module):
        op, packs, unpacks = pack(find(module, "matmul"), [2, 4, 3])
        op = pack_transpose(packs[1], op, [1, 0], [1, 0]).op
        _, [output], [back] = pack_transpose(unpacks[0], op, [1, 0])
        assert output.outer_dims_perm == back.outer_dims_perm == (1, 0)
        for _ in packs:
            lower_pack(find(module, "pack"))
        lower_unpack(back)

    assert transformed(matmul(dynamic), transform)["transpose"] == 4


def test_packing_pads_with_the_neutral_element():
    transformed(row_maximum(), lambda m: pack(find(m, "generic"), [2, 4]))
    transformed(weighted_sum(), lambda m: pack(find(m, "generic"), [2, 4]))
    refused(weighted_sum(), lambda m: pack(find(m, "generic"), [0, 5]), "neutral element")
    refused(convolution(), lambda m: pack(find(m, "conv_1d_nwc_wcf"), [0, 5, 0, 0, 0]), "no dimension of its own")


def test_relayouts_of_one_tile():
    assert not transformed(packing("2x3", "1x1x3x4"), lambda m: lower_pack(find(m, "pack")))["transpose"]
    assert not transformed(unpack("2x3", "1x1x3x4"), lambda m: lower_unpack(find(m, "unpack")))["transpose"]
    for program, sizes in (packing(), "1,1"), (unpack(), "3,4"):
        counts = transformed(after(program, f"-tile=sizes={sizes} -canonicalize"), lambda m: simplify(m, SINGLE_TILES))
        assert not counts["pack"] and not counts["unpack"]


def test_a_decomposed_softmax_fuses():
    program = function("a:5x6 c:5x6", "%r = linalg.softmax dimension(1) ins($a) outs($c) -> @c")

    def transform(module):
        [loop] = tile_and_fuse(decompose(find(module, "softmax"))[-1], [2]).loops
        assert loop.contains(find(module, "generic"))

    assert transformed(program, transform)["scf.for"] == 1


@shapes
@pytest.mark.parametrize("make", [weighted_sum, row_maximum])
@pytest.mark.parametrize(
    "transform",
    [
        lambda op: tile_reduction(op, [0, 5]),
        lambda op: tile_reduction(op, [2, 4]),
        lambda op: tile_reduction_to_forall(op, [2, 5]),
        lambda op: tile_reduction_to_forall(op, num_threads=[0, 5]),
        lambda op: tile_reduction_to_forall(op, [0, 2], num_threads=[0, 2]),
    ],
)
def test_partial_reductions(transform, make, dynamic):
    assert transformed(make(dynamic), lambda m: transform(find(m, "generic")))["reduce"] == 1


@pytest.mark.parametrize("inner_parallel", [False, True])
@pytest.mark.parametrize("position", [0, 1])
def test_split_reduction(position, inner_parallel):
    for program, name in (weighted_sum(), "generic"), (matmul(k=8), "matmul"):

        def transform(module, name=name):
            partial = split_reduction(find(module, name), 4, position, inner_parallel=inner_parallel)
            assert partial.op.result.type.shape[position] == 4

        transformed(program, transform)


def test_only_plain_reductions_are_split():
    refused(IN_ORDER, lambda m: tile_reduction(find(m, "generic"), [0, 0, 2]), "does not end in a sum")
    refused(matmul(), lambda m: tile_reduction(find(m, "matmul"), [2]), "none of its reduction loops")
    refused(matmul(), lambda m: split_reduction(find(m, "matmul"), 2), "do not evenly share")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("conv_2d_nhwc_hwcf", "a:2x7x7x2 b:3x2x2x5 c:2x3x3x5"),
        ("conv_2d_nhwc_fhwc", "a:2x7x7x2 b:5x3x2x2 c:2x3x3x5"),
        ("conv_2d_nchw_fchw", "a:2x2x7x7 b:5x2x3x2 c:2x5x3x3"),
        ("depthwise_conv_2d_nhwc_hwc", "a:2x7x7x2 b:3x2x2 c:2x3x3x2"),
    ],
)
def test_img2col_with_partial_tiles(name, arguments):
    steps = "{strides = dense<2> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}"

    def transform(module):
        patches, contraction, _ = img2col(find(module, name))
        fuse_into(patches, tile_to_forall(contraction, [1, 4, 2]).loops[0])

    assert (
        transformed(function(arguments, f"%r = linalg.{name} {steps} ins($a, $b) outs($c) -> @c"), transform)["generic"]
        == 2
    )


def test_ops_that_are_rewritten_whole():
    assert transformed(padding(dynamic=True), lambda m: to_destination_style(find(m, "tensor.pad")))["fill"]
    assert transformed(on_buffers(matmul()), lambda m: convert_to_loops(find(m, "matmul")))["scf.for"] == 3
    refused(matmul(), lambda m: convert_to_loops(find(m, "matmul")), "on memrefs")
    refused(matmul(), lambda m: img2col(find(m, "matmul")), "not a convolution")
