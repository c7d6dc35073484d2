"""What kernels compute at the edges of their number types, and what the profile says of them."""

import numpy as np
import pytest

import pyopt

SPECIAL = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, -1e-45, 3e38, -3e38], "f")


@pytest.mark.parametrize(("op", "start"), [("maximumf", "0xFF800000"), ("minimumf", "0x7F800000")])
def test_the_extreme_of_a_row_keeps_nans_and_signed_zeros(op, start):
    text = f"""func.func @f(%x: tensor<100x70xf32>) -> tensor<100xf32> {{
      %start = arith.constant dense<{start}> : tensor<100xf32>
      %y = linalg.reduce {{ arith.{op} }} ins(%x : tensor<100x70xf32>) outs(%start : tensor<100xf32>) dimensions = [1]
      return %y : tensor<100xf32> }}"""
    x = np.repeat(SPECIAL, 10)[:, None].repeat(70, 1)  # each row has two of the numbers
    x[np.arange(100), np.arange(100) % 70] = np.tile(SPECIAL, 10)
    got, wanted = pyopt.compile(text, "-optimize").f(x), pyopt.interpret(text).f(x)
    np.testing.assert_array_equal(got, wanted)
    np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(wanted[wanted == 0]))


def as_bf16(array):
    return (array.astype("f").view("u4") >> 16).astype("u2")


@pytest.mark.parametrize("rows", [1, 13])
@pytest.mark.parametrize(
    ("narrow", "wide", "encode", "cpu"),
    [
        ("bf16", "f32", as_bf16, "haswell"),
        ("f16", "f32", np.float16, "haswell"),
        ("i8", "i32", np.int8, "haswell"),
        ("i8", "i32", np.int8, "alderlake"),  # whose instruction wants one side unsigned
    ],
)
def test_narrow_weights(rows, narrow, wide, encode, cpu):
    random = np.random.default_rng(0)
    a, b = random.integers(-100, 100, (rows, 7)), random.integers(-100, 100, (7, 37))
    ta, tb, tc = f"tensor<{rows}x7x{narrow}>", f"tensor<7x37x{narrow}>", f"tensor<{rows}x37x{wide}>"
    text = f"""func.func @f(%a: {ta}, %c: {tc}) -> {tc} {{
      %b = arith.constant dense<"0x{encode(b).tobytes().hex()}"> : {tb}
      %y = linalg.matmul ins(%a, %b : {ta}, {tb}) outs(%c : {tc}) -> {tc}
      return %y : {tc} }}"""
    module = pyopt.run_passes(text, "-optimize", triple="x86_64-linux-gnu", cpu=cpu)
    assert "@__packed_" in str(module)
    c = np.ones((rows, 37), "f" if wide == "f32" else "i")
    np.testing.assert_array_equal(pyopt.interpret(module).f(encode(a), c), a @ b + 1)


@pytest.mark.parametrize(("channels", "blocks"), [(300, "d3=1"), (1021, "d3=1, d4=1, d5=511")])
def test_long_panels_of_weights_are_taken_in_blocks_with_avx512(channels, blocks):
    random = np.random.default_rng(0)
    x, w = (random.integers(-3, 4, shape).astype("f") for shape in [(1, 4, 8, channels), (2, 2, channels, 128)])
    tx, tw, ty = f"tensor<1x4x8x{channels}xf32>", f"tensor<2x2x{channels}x128xf32>", "tensor<1x3x7x128xf32>"
    text = f"""func.func @f(%x: {tx}) -> {ty} {{
      %w = arith.constant dense<"0x{w.tobytes().hex()}"> : {tw}
      %ones = arith.constant dense<1.0> : {ty}
      %y = linalg.conv_2d_nhwc_hwcf ins(%x, %w : {tx}, {tw}) outs(%ones : {ty}) -> {ty}
      %clamped = arith.maximumf %y, %ones : {ty}
      return %clamped : {ty} }}"""
    module = pyopt.run_passes(text, "-optimize=threads=1", triple="x86_64-linux-gnu", cpu="skylake-avx512")
    assert f"cache blocks of d2=64, {blocks}\n" in pyopt.describe(module)
    windows = np.lib.stride_tricks.sliding_window_view(x, (2, 2), (1, 2))
    wanted = np.maximum(np.einsum("nhwcij,ijcf->nhwf", windows, w) + 1, 1)
    np.testing.assert_array_equal(pyopt.compile(module).f(x), wanted)


def test_a_few_short_rows_are_reduced_in_lanes():
    text = """!x = tensor<12x2x64xf32> func.func @f(%x: !x) -> !x {
      %y = linalg.softmax dimension(2) ins(%x : !x) outs(%x : !x) -> !x
      return %y : !x }"""
    module = pyopt.run_passes(text, "-optimize=threads=1", triple="x86_64-linux-gnu", cpu="haswell")
    assert "all steps take blocks of d0=1, d1=2" in (plan := pyopt.describe(module))
    assert plan.count("reduces d2 in") == 2
    x = np.random.default_rng(0).normal(size=(12, 2, 64)).astype("f")
    np.testing.assert_allclose(pyopt.interpret(module).f(x), np.exp(x) / np.exp(x).sum(-1, keepdims=True), rtol=1e-5)


def test_a_profile_counts_each_kernels_calls_and_work():
    text = """!x = tensor<?x64xf32> func.func @main(%x: tensor<?x64xf32>, %w: tensor<64x64xf32>) -> !x {
      %0 = linalg.matmul ins(%x, %w : tensor<?x64xf32>, tensor<64x64xf32>) outs(%x : !x) -> !x
      %1 = linalg.matmul ins(%0, %w : tensor<?x64xf32>, tensor<64x64xf32>) outs(%0 : !x) -> !x
      return %1 : tensor<?x64xf32> }"""
    profile = pyopt.profile(text, [np.ones((50, 64), "f"), np.ones((64, 64), "f")], seconds=0)
    [kernel] = profile.kernels
    assert (kernel.lines, kernel.ops, kernel.calls) == ((2, 3), "product ?x64x64", 2)
    assert kernel.operations == 2 * 2 * 50 * 64 * 64
    assert "GFLOP/s  @kernel_0  2,3    product ?x64x64" in str(profile)


def test_an_image_that_is_one_pixel_wider_than_a_tile():
    random = np.random.default_rng(0)
    image, weights = (random.integers(-3, 4, shape).astype("f") for shape in [(1, 9, 8, 3), (2, 2, 3, 32)])
    text = f"""!y = tensor<1x8x7x32xf32> func.func @f(%x: tensor<1x9x8x3xf32>) -> tensor<1x8x7x32xf32> {{
      %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : tensor<2x2x3x32xf32>
      %zeros = arith.constant dense<0.0> : !y
      %y = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x9x8x3xf32>, tensor<2x2x3x32xf32>) outs(%zeros : !y) -> !y
      return %y : !y }}"""
    module = pyopt.run_passes(text, "-optimize", triple="x86_64-linux-gnu", cpu="haswell")
    assert "the last of d1 gets tiles of d0=4 instead" in str(module)
    windows = np.lib.stride_tricks.sliding_window_view(image, (2, 2), (1, 2))
    np.testing.assert_array_equal(pyopt.interpret(module).f(image), np.einsum("nhwcij,ijcf->nhwf", windows, weights))


def test_a_huge_prime_number_of_threads_is_no_trouble():
    text = """!x = memref<?xf32> func.func @f(%a: memref<?xf32>, %b: memref<?xf32>) {
      linalg.add ins(%a, %a : !x, !x) outs(%b : !x)
      return }"""
    a, b = np.arange(50, dtype="f"), np.zeros(50, "f")
    pyopt.interpret(text, f"-optimize=threads={2**31 - 1}").f(a, b)
    np.testing.assert_array_equal(b, a + a)
