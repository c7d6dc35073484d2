"""Each step that changes the payload does its job, and keeps the meaning."""

import pytest
from scripts import LAYER, checked, run

MATMUL = "%m = <linalg.matmul>\n"
TILED = MATMUL + "%t, %i, %j = structured.tile_using_for %m tile_sizes [4, 4] : (A)3\n"
BUFFERIZED = """%g = bufferization.one_shot_bufferize layout{IdentityLayoutMap} %root
    {bufferize_function_boundaries = true} : (A)1\n"""
ON_BUFFERS = """func.func @f(%a: memref<4x6xf32>, %b: memref<6x4xf32>, %c: memref<4x4xf32>) {
  linalg.matmul ins(%a, %b : memref<4x6xf32>, memref<6x4xf32>) outs(%c : memref<4x4xf32>)
  return }"""


def patterns(*names):
    rules = " ".join(f"transform.apply_patterns.{'vector.' * ('.' not in name)}{name}" for name in names)
    return f"%f{len(rules)} = <func.func>\napply_patterns to %f{len(rules)} {{ {rules} }} : A\n"


def has(counts, wanted):
    assert {name: counts[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        (
            MATMUL
            + "%n = param.constant 3 : i64 -> P\n%t, %l = structured.tile_using_for %m tile_sizes [%n] : (A, P)2",
            {"scf.for": 1},
        ),
        (MATMUL + "%t, %l = structured.tile_using_for %m tile_sizes [0, [2]] : (A)2", {"vector.vscale": 1}),
        (
            """%r = <linalg.add>
            %t, %l = structured.tile_using_forall %r num_threads [2, 3] : (A)2
            %p = structured.match ops{["linalg.fill", "linalg.matmul"]} in %root : (A)1
            %fused, %same = structured.fuse_into_containing_op %p into %l : (A, A)2
            %i, %j = loop.forall_to_for %same : (A)2
            %k = loop.coalesce %i : (A)1""",
            {"scf.forall": 0, "scf.for": 1, "linalg.fill": 1},
        ),
        (
            "%r = <linalg.add>\n%t, %l = structured.fuse %r tile_sizes [2] : (A)2\nloop.unroll %l {factor = 9} : A",
            {"scf.for": 0, "linalg.matmul": 4},
        ),
        (MATMUL + "%p = structured.split %m after 2 {dimension = 2} : A", {"linalg.matmul": 2}),
        (
            MATMUL + "%r:4 = structured.tile_reduction_using_for %m by tile_sizes = [0, 0, 2] : (A)4",
            {"linalg.reduce": 1},
        ),
        (
            MATMUL + "%r:4 = structured.tile_reduction_using_forall %m by num_threads = [0, 0, 2] : (A)4",
            {"scf.forall": 1},
        ),
        (MATMUL + "%g = structured.generalize %m : (A)1\n%s = structured.specialize %g : (A)1", {"linalg.matmul": 1}),
        (
            TILED
            + """%p:3 = structured.pad %t {padding_dimensions = [0, 1], padding_values = ["0.0", 0.0 : f32]} : (A)3
            %b = get_producer_of_operand %p#0[1] : (A)1
            %h = structured.hoist_pad %b by 2 loops : (A)1""",
            {"tensor.pad": 3, "scf.for": 3},
        ),
        (
            MATMUL
            + """%p = structured.pack %m packed_sizes = [2, 4, 3] : (A)1
            %u = get_consumers_of_result %p[0] : (A)1
            %q:3 = structured.pack_transpose %u with_compute_op(%p) outer_perm = [1, 0] : (A, A)3""",
            {"linalg.pack": 3, "linalg.unpack": 1},
        ),
        (TILED + '%f, %c = loop.outline %j {func_name = "kernel"} : (A)2', {"func.call": 1}),
        (
            "%f = <func.func>\n%n = param.constant 3 : i64 -> P\n"
            '%g = apply_registered_pass "tile" with options = {sizes = [2, %n], op = "linalg.add"} to %f : (A, P)1',
            {"scf.for": 2},
        ),
        (
            BUFFERIZED
            + '%m = structured.match ops{["linalg.matmul"]} in %g : (A)1\n%l = structured.convert_to_loops %m : (A)1',
            {"scf.for": 3},
        ),
    ],
)
def test_on_tensors(steps, wanted):
    has(checked(steps), wanted)


def test_on_buffers():
    steps = (
        MATMUL
        + """%t, %k = structured.tile_using_for %m tile_sizes [0, 0, 2] : (A)2
    %p = structured.promote %t {operands_to_promote = [0], use_alloca} : (A)1
    structured.vectorize %p : A
    %f = <func.func>
    %g = structured.hoist_redundant_vector_transfers %f : (A)1"""
    )
    has(checked(steps, ON_BUFFERS), {"memref.alloca": 1, "vector.contract": 1})


def test_the_scaling_algorithm_takes_the_length_of_a_part():
    steps = MATMUL + "%r:4 = structured.split_reduction %m {split_factor = 2, use_scaling_algorithm} : (A)4"
    payload = LAYER.replace("5x", "6x")
    has(checked(steps, payload), {"linalg.matmul": 0})
    assert "tensor<3x7x6xf32>" in str(run(steps, payload))


def test_a_nest_that_reads_an_outer_carried_value_can_be_coalesced():
    payload = """func.func @f(%t: tensor<2xi32>) -> tensor<2xi32> {
      %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c3 = arith.constant 3 : index
      %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %t) -> tensor<2xi32> {
        %s = scf.for %j = %c0 to %c3 step %c1 iter_args(%b = %a) -> tensor<2xi32> {
          %sum = arith.addi %a, %b : tensor<2xi32>
          scf.yield %sum : tensor<2xi32> }
        scf.yield %s : tensor<2xi32> }
      return %r : tensor<2xi32> }"""
    steps = "%l = <scf.for>\n%inner, %outer = split_handle %l : (A)2\n%one = loop.coalesce %outer : (A)1"
    has(checked(steps, payload), {"scf.for": 1})


MASKED = TILED + "structured.vectorize %t vector_sizes [4, 4, 5] : A\n"
CONTRACTION = "lower_contraction lowering_strategy = "


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        ([CONTRACTION + "outerproduct"], {"vector.contract": 0, "vector.outerproduct": 5}),
        ([CONTRACTION + "dot"], {"vector.contract": 0, "vector.reduction": 16}),
        ([CONTRACTION + "parallelarith"], {"vector.contract": 0, "vector.fma": 20}),
        (["lower_contraction", "lower_outerproduct", "lower_transpose"], {"vector.fma": 20, "vector.transpose": 0}),
        (["lower_masked_transfers", "lower_masks", "lower_create_mask"], {"vector.create_mask": 0}),
    ],
)
def test_lowering_vectors(names, wanted):
    has(checked(MASKED + patterns(*names)), wanted)


PRODUCT = """func.func @f(%a: memref<3x2xi8>, %b: memref<3x4xi8>, %c: memref<1x2x4xi32>) {
  %0 = arith.constant 0 : index  %n = arith.constant 0 : i8  %w = arith.constant 0 : i32
  %x = vector.transfer_read %a[%0, %0], %n {in_bounds = [true, true, true, true],
    permutation_map = affine_map<(k, m) -> (0, m, 0, k)>} : memref<3x2xi8>, vector<1x2x4x3xi8>
  %y = vector.transfer_read %b[%0, %0], %n {in_bounds = [true, true, true, true],
    permutation_map = affine_map<(k, n) -> (0, 0, n, k)>} : memref<3x4xi8>, vector<1x2x4x3xi8>
  %z = vector.transfer_read %c[%0, %0, %0], %w {in_bounds = [true, true, true]} : memref<1x2x4xi32>, vector<1x2x4xi32>
  %u = arith.extsi %x : vector<1x2x4x3xi8> to vector<1x2x4x3xi32>
  %v = arith.extsi %y : vector<1x2x4x3xi8> to vector<1x2x4x3xi32>
  %p = arith.muli %u, %v : vector<1x2x4x3xi32>
  %s = vector.multi_reduction <add>, %p, %z [3] : vector<1x2x4x3xi32> to vector<1x2x4xi32>
  vector.transfer_write %s, %c[%0, %0, %0] {in_bounds = [true, true, true]} : vector<1x2x4xi32>, memref<1x2x4xi32>
  return }"""
RAISING = ["transfer_permutation_patterns", "reduction_to_contract", "fold_arith_extension"]


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        (RAISING, {"vector.contract": 1, "arith.extsi": 0, "vector.transpose": 0}),
        (["cast_away_vector_leading_one_dim"], {"vector.multi_reduction": 1, "arith.muli": 1}),
        ([*RAISING, "lower_contraction"], {"vector.contract": 0, "vector.multi_reduction": 0}),
        (["lower_multi_reduction lowering_strategy = innerreduction"], {"vector.reduction": 8}),
        (["lower_multi_reduction"], {"vector.reduction": 0, "arith.addi": 6}),
        (["lower_transfer max_transfer_rank = 3"], {"vector.transfer_read": 2, "vector.store": 2}),
        (
            ["transfer_to_scf", "lower_broadcast", "lower_shape_cast"],
            {"vector.transfer_read": 0, "vector.shape_cast": 0},
        ),
    ],
)
def test_rule_sets(names, wanted):
    has(checked(patterns(*names), PRODUCT), wanted)


def test_leading_ones_leave_a_contraction():
    steps = patterns(*RAISING) + patterns("cast_away_vector_leading_one_dim")
    has(checked(steps, PRODUCT), {"vector.contract": 1})
    assert "into vector<2x4xi32>" in str(run(steps, PRODUCT))


def test_children_are_vectorized_but_for_pads():
    steps = (
        TILED
        + """%p:3 = structured.pad %t {padding_dimensions = [0, 1]} : (A)3
    %f = <func.func>
    %g = structured.vectorize_children_and_apply_patterns %f : (A)1"""
    )
    has(checked(steps, LAYER), {"linalg.matmul": 0, "linalg.add": 0, "tensor.pad": 3})
    has(checked(steps.replace("patterns %f", "patterns %f {vectorize_padding}")), {"tensor.pad": 0})
