"""Graphs that no export has, which -optimize must get right all the same."""

import numpy as np
import pytest

import pyopt


def numbers(*shape):
    return np.arange(np.prod(shape), dtype="f").reshape(shape) % 7


def check(text, *arguments, passes="-optimize", vscale=1):
    got, wanted = (pyopt.interpret(text, flags, vscale=vscale).f(*arguments) for flags in (passes, ""))
    np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize(
    "op",
    [
        "tensor.concat dim(0) %y, %y : (!t, !t) -> !t",
        "tensor.concat dim(1) %y, %y : (!t, !t) -> !t",
        "tensor.pad %y low[0, 1] high[0, 2] { ^bb0(%i: index, %j: index): tensor.yield %p : f32 } : !t to !t",
    ],
)
def test_a_dynamic_extent_that_is_known_to_be_1(op):
    text = f"""!t = tensor<?x?xf32> func.func @f(%x: tensor<1x6xf32>, %p: f32) -> !t {{
      %y = tensor.cast %x : tensor<1x6xf32> to !t
      %r = {op}
      return %r : !t }}"""
    check(text, numbers(1, 6), 9.0)


def test_an_op_that_writes_part_of_its_output():
    text = """func.func @f(%x: tensor<4x1xf32>, %y: tensor<7xf32>) -> tensor<7xf32> {
      %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>],
          iterator_types = ["parallel", "parallel"]} ins(%x : tensor<4x1xf32>) outs(%y : tensor<7xf32>) {
      ^bb0(%a: f32, %b: f32):
        %sum = arith.addf %a, %b : f32
        linalg.yield %sum : f32
      } -> tensor<7xf32>
      return %r : tensor<7xf32> }"""
    check(text, numbers(4, 1), numbers(7))


@pytest.mark.parametrize(("n", "m"), [(3, 4), (0, 7)])
def test_an_empty_tensor_may_be_given_any_width(n, m):
    text = """func.func @f(%n: index, %m: index) -> tensor<?x?xf32> {
      %one = arith.constant 1.0 : f32
      %x = tensor.splat %one[%n] : tensor<?x4xf32>
      %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
      %r = tensor.expand_shape %flat [[0, 1]] output_shape [%n, %m] : tensor<?xf32> into tensor<?x?xf32>
      return %r : tensor<?x?xf32> }"""
    check(text, n, m, passes="-choose-layouts")


def test_vscale_is_no_constant():
    text = """func.func @f() -> tensor<2xindex> {
      %r = tensor.generate { ^bb0(%i: index): %v = vector.vscale tensor.yield %v : index } : tensor<2xindex>
      return %r : tensor<2xindex> }"""
    check(text, vscale=2)


def test_nothing_is_computed_in_a_slice_before_the_assertion_that_guards_it():
    text = """func.func @f(%x: tensor<4xf32>, %n: index) -> tensor<?xf32> {
      %empty = tensor.empty() : tensor<4xf32>
      %y = linalg.abs ins(%x : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
      %four = arith.constant 4 : index
      %fits = arith.cmpi eq, %n, %four : index
      cf.assert %fits, "there is no room"
      %whole = tensor.empty(%n) : tensor<?xf32>
      %r = tensor.insert_slice %y into %whole[0] [4] [1] : tensor<4xf32> into tensor<?xf32>
      return %r : tensor<?xf32> }"""
    with pytest.raises(pyopt.Error, match="there is no room"):
        pyopt.interpret(text, "-compute-in-place").f(numbers(4), 2)
    check(text, numbers(4), 4)


def test_no_promise_is_made_about_a_buffer_that_the_body_reaches_by_name():
    text = """memref.global "private" @g : memref<3000xf32> = dense<1.0>
    func.func @f(%x: memref<3000xf32>) {
      linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
          outs(%x : memref<3000xf32>) {
      ^bb0(%old: f32):
        %g = memref.get_global @g : memref<3000xf32>
        %i = linalg.index 0 : index
        %new = memref.load %g[%i] : memref<3000xf32>
        linalg.yield %new : f32
      }
      return }"""
    optimized = str(pyopt.run_passes(text, "-schedule-kernels"))
    assert "@kernel_0" in optimized and "noalias" not in optimized


def test_a_long_chain_of_steps_on_the_same_rows_is_cut_into_kernels():
    step = """
      %sum{0} = linalg.reduce {{ arith.maximumf }} ins(%x{0} : !x) outs(%zeros : tensor<2xf32>) dimensions = [1]
      %x{1} = linalg.broadcast ins(%sum{0} : tensor<2xf32>) outs(%x0 : !x) dimensions = [1]"""
    text = f"""!x = tensor<2x3xf32> func.func @f(%x0: tensor<2x3xf32>) -> tensor<2x3xf32> {{
      %zeros = arith.constant dense<0.0> : tensor<2xf32>
      {"".join(step.format(n, n + 1) for n in range(20))}
      return %x20 : !x }}"""
    grouped = str(pyopt.run_passes(text, "-group-kernels"))
    assert [grouped.count(f"array<i64: {kernel}, 1>") for kernel in range(3)] == [32, 8, 0]
    check(text, numbers(2, 3), passes="-group-kernels -one-shot-bufferize -schedule-kernels")
