"""Tiling, fusion and promotion of one op."""

import pytest
from one_op import (
    convolution,
    dense_layer,
    find,
    function,
    generic,
    matmul,
    on_buffers,
    pack,
    pad,
    refused,
    row_maximum,
    transformed,
    unpack,
    weighted_sum,
)

import pyopt
from pyopt.rewrite import Listener, listening
from pyopt.transforms.tile import fuse_into, promote, split, tile, tile_and_fuse, tile_to_forall

shapes = pytest.mark.parametrize("dynamic", [False, True])
SOFTMAX = function("a:5x6 c:5x6", "%r = linalg.softmax dimension(1) ins($a) outs($c) -> @c")
UPSAMPLED = "%u = " + generic("ij", "i floordiv 2, j mod 3; i, j", "ins($a) outs($c)", "%v = arith.addf %x, %x : f32")


@shapes
def test_tile_gives_its_ops_and_loops(dynamic):
    def transform(module):
        ops, loops, _ = tile(find(module, "matmul"), [4, 0, 2], interchange=[2, 1, 0])
        assert [*ops[0].ancestors()][:2] == loops[::-1]
        assert [loop.step.constant.value for loop in loops] == [2, 4]

    assert transformed(matmul(dynamic), transform)["scf.for"] == 2


def test_a_listener_follows_an_op_without_results():
    heard = []

    class Recorder(Listener):
        def replaced(self, op, values, successor):
            heard.append((op, successor))

    op = find(pyopt.parse(on_buffers(matmul())[0]), "matmul")
    with listening(Recorder()):
        tiled = tile(op, [2])
    assert heard == [(op, tiled.ops[0])]


@shapes
@pytest.mark.parametrize("threads", [[2, 3], [0, 4], [9, 1]])
def test_forall_has_as_many_threads_as_asked_for(threads, dynamic):
    def transform(module):
        [loop] = tile_to_forall(find(module, "conv_1d_nwc_wcf"), num_threads=threads).loops
        assert loop.trip_counts() == [count for count in threads if count]

    transformed(convolution(dynamic), transform)


def test_refusals_change_nothing():
    refused(matmul(True), lambda m: tile_to_forall(find(m, "matmul"), [2, 2, 2]), "threads would race")
    refused(matmul(True), lambda m: tile(find(m, "matmul"), [1, 1, 1, 1]), "has 3 loops")
    refused(matmul(True), lambda m: tile(find(m, "matmul"), [-1]), "negative")
    refused(matmul(True), lambda m: tile(find(m, "arith.constant"), [1]), "no iteration space")
    refused(matmul(True), lambda m: promote(find(m, "matmul"), [0, 3]), "operand 3")
    refused(SOFTMAX, lambda m: tile(find(m, "softmax"), [2, 3]), "the whole row")


def test_other_ops_are_tiled():
    assert transformed(SOFTMAX, lambda m: tile(find(m, "softmax"), [2]))["scf.for"] == 1
    for program, name in (pack(), "pack"), (unpack(), "unpack"), (pad(dynamic=True), "tensor.pad"):
        assert transformed(program, lambda m, name=name: tile_to_forall(find(m, name), num_threads=[4, 2]))[
            "scf.forall"
        ]


@shapes
@pytest.mark.parametrize(("loop", "point"), [(0, 3), (1, 5), (1, 20)])
def test_split(loop, point, dynamic):
    counts = transformed(weighted_sum(dynamic), lambda m: split(find(m, "generic"), loop, point))
    assert counts["generic"] == (1 if point > 12 and not dynamic else 2)


@shapes
@pytest.mark.parametrize("forall", [False, True])
def test_tile_and_fuse_takes_the_whole_chain(forall, dynamic):
    def transform(module):
        tiled = tile_and_fuse(find(module, "add"), [4, 4], forall=forall)
        assert [op.name for op in tiled.producers] == ["linalg.abs", "linalg.fill", "linalg.matmul"]

    counts = transformed(dense_layer(dynamic), transform)
    assert counts["abs"] == counts["fill"] == counts["matmul"] == 1


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [0, 2, 1]])
def test_a_fill_stays_outside_reduction_loops(order):
    transformed(dense_layer(), lambda m: tile_and_fuse(find(m, "matmul"), [4, 4, 2], interchange=order))


@pytest.mark.parametrize(
    ("source", "view", "result", "sizes", "is_fused"),
    [
        ("24", "expand_shape %p [[0, 1, 2]] output_shape [2, 3, 4] : @a into", "2x3x4", [1, 2], True),
        ("24", "expand_shape %p [[0, 1, 2]] output_shape [2, 3, 4] : @a into", "2x3x4", [1, 2, 2], False),
        ("2x3x4", "collapse_shape %p [[0, 1, 2]] : @a into", "24", [2], True),
        ("2x3x4", "collapse_shape %p [[0, 1, 2]] : @a into", "24", [12], True),
        ("2x3x4", "collapse_shape %p [[0, 1, 2]] : @a into", "24", [8], False),
        ("9x9", "extract_slice %p[1, 2] [5, 6] [1, 1] : @a to", "5x6", [2, 4], True),
    ],
)
def test_fusion_through_views(source, view, result, sizes, is_fused):
    body = f"""%p = linalg.abs ins($a) outs($a) -> @a
      %v = tensor.{view} @c
      %r = linalg.add ins(%v, %c : @c, @c) outs($c) -> @c"""

    def transform(module):
        assert bool(tile_and_fuse(find(module, "add"), sizes, through_views=True).producers) == is_fused

    transformed(function(f"a:{source} c:{result}", body), transform)


@shapes
@pytest.mark.parametrize(
    "make_loops",
    [
        lambda op: tile(op, [4, 4]),
        lambda op: tile_to_forall(op, [3, 2]),
        lambda op: tile_to_forall(op, num_threads=[5, 2]),
        lambda op: tile_to_forall(op, [8]),
    ],
)
def test_fuse_into_moves_inputs_and_initial_values(make_loops, dynamic):
    def transform(module):
        loop = make_loops(find(module, "matmul")).loops[0]
        for name in "fill", "abs":
            assert fuse_into(find(module, name), loop).ops == [find(module, name)]

    assert transformed(dense_layer(dynamic), transform)["fill"] == 1


@shapes
@pytest.mark.parametrize(
    ("make_loop", "sizes", "copies"), [(tile, [2], 1), (tile_to_forall, [2, 4], 1), (tile, [2, 4], 2)]
)
def test_later_users_get_the_tiles_from_the_loop(make_loop, sizes, copies, dynamic):
    body = """%p = linalg.abs ins($a) outs($c) -> @c
      %q = linalg.negf ins(%p : @c) outs($c) -> @c
      %r = linalg.sub ins(%p, %q : @c, @c) outs($c) -> @c"""

    def transform(module):
        fuse_into(find(module, "abs"), make_loop(find(module, "negf"), sizes).loops[0])

    assert transformed(function("a:5x6 c:5x6", body, dynamic), transform)["abs"] == copies


def test_fuse_into_keeps_a_fill_out_of_a_reduction():
    text, arguments = dense_layer()
    tiled = str(pyopt.run_passes(text, "-tile='op=matmul sizes=4,0,2'")), arguments
    refused(tiled, lambda m: fuse_into(find(m, "fill"), find(m, "scf.for")), "just once")


def test_a_fill_stays_for_the_elements_that_no_thread_writes():
    body = """%i = linalg.fill ins(%two : f32) outs($c) -> @c
      %r = scf.forall (%n) in (3) shared_outs(%s = %i) -> @c {
        %t = tensor.extract_slice %s[%n] [1] [1] : @c to tensor<f32>
        %u = linalg.exp ins(%t : tensor<f32>) outs(%t : tensor<f32>) -> tensor<f32>
        scf.forall.in_parallel { tensor.parallel_insert_slice %u into %s[%n] [1] [1] : tensor<f32> into @c }
      }"""
    assert transformed(function("c:4", body), lambda m: fuse_into(find(m, "fill"), find(m, "scf.forall")))["fill"] == 2


def test_fusion_through_divisions():
    def transform(module):
        fuse_into(find(module, "generic"), tile_to_forall(find(module, "abs"), [3, 5]).loops[0])

    program = function("a:4x3 c:8x7", UPSAMPLED + "\n%r = linalg.abs ins(%u : @c) outs($c) -> @c")
    assert transformed(program, transform)["tensor.extract"] == 1


@pytest.mark.parametrize("full_tiles", [[], [0, 1, 2]])
def test_promote(full_tiles):
    def transform(module):
        promoted = promote(tile(find(module, "matmul"), [4, 4, 2]).ops[0], [0, 1, 2], full_tiles=full_tiles)
        assert len(promoted.copies) == 4
        assert (None not in promoted.op.static_extents) == bool(full_tiles)

    transformed(on_buffers(matmul()), transform)


def test_full_tiles_must_be_harmless():
    text, arguments = on_buffers(row_maximum())
    transformed((text, arguments), lambda m: promote(tile(find(m, "generic"), [0, 4]).ops[0], [0], full_tiles=[0]))
    text, arguments = on_buffers(weighted_sum())
    tiled = str(pyopt.run_passes(text, "-tile=sizes=0,5")), arguments
    refused(tiled, lambda m: promote(find(m, "generic"), [0], full_tiles=[0]), "neutral element")
