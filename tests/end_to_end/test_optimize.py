"""-optimize against NumPy: on each x86 level that this machine runs, and interpreted for the CPUs that it is not."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from products import convolutions, products

import pyopt
from pyopt.target import Target

HOST = Target()
LEVELS = ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "cascadelake"] if HOST.architecture == "x86_64" else []
RUNNABLE = [None, *(cpu for cpu in LEVELS if Target(HOST.triple, cpu).features <= HOST.features)]
FOREIGN = {"x86_64-linux-gnu": ["x86-64-v4", "znver5", "alderlake"], "aarch64-linux-gnu": ["generic", "neoverse-n1"]}
FEW = settings(max_examples=settings.default.max_examples // 10)


def for_both(*strategies):
    return pytest.mark.parametrize("strategy", strategies, ids=["products", "convolutions"])


@for_both(products(most=200), convolutions(most=40))
@pytest.mark.parametrize("cpu", RUNNABLE)
@FEW
@given(st.data(), st.sampled_from([1, 3]))
def test_products(strategy, cpu, choices, threads):
    product = choices.draw(strategy)
    product.check(pyopt.compile(product.text, f"-optimize=threads={threads}", cpu=cpu).f)


@for_both(products(most=70, on_tensors=False), convolutions(most=12, on_tensors=False))
@pytest.mark.parametrize(("triple", "cpu"), [(triple, cpu) for triple, cpus in FOREIGN.items() for cpu in cpus])
@FEW
@given(st.data())
def test_products_for_other_cpus(strategy, triple, cpu, choices):
    product = choices.draw(strategy)
    product.check(pyopt.interpret(pyopt.run_passes(product.text, "-optimize", triple=triple, cpu=cpu)).f)


def test_signed_bytes_of_an_nchw_image_with_vnni():
    """VNNI wants one factor unsigned, and the correction for that sums the other one, here over the image's windows."""
    x, w, y = "memref<1x2x5x12xi8>", "memref<3x2x3x3xi8>", "memref<1x3x3x10xi32>"
    text = f"""func.func @f(%x: {x}, %w: {w}, %y: {y}) {{
      linalg.conv_2d_nchw_fchw ins(%x, %w : {x}, {w}) outs(%y : {y})
      return }}"""
    image, weights, got = data(1, 2, 5, 12, dtype="int8"), data(3, 2, 3, 3, dtype="int8"), np.zeros((1, 3, 3, 10), "i4")
    pyopt.interpret(pyopt.run_passes(text, "-optimize", triple="x86_64-linux-gnu", cpu="znver5")).f(image, weights, got)
    windows = np.lib.stride_tricks.sliding_window_view(image.astype("int32"), (3, 3), (2, 3))
    np.testing.assert_array_equal(got, np.einsum("nchwij,fcij->nfhw", windows, weights))


def data(*shape, dtype="float32"):
    return np.random.default_rng(sum(shape)).integers(-5, 6, shape).astype(dtype)


@pytest.mark.parametrize("element", ["f32", "i8"])
@pytest.mark.parametrize("threads", [2, 6])
def test_large_enough_for_blocks_and_threads(element, threads):
    wide, dtype = ("i32", "int8") if element == "i8" else ("f32", "float32")
    text = f"""func.func @f(%a: memref<?x?x{element}>, %b: memref<?x?x{element}>, %c: memref<?x?x{wide}>) {{
      linalg.matmul ins(%a, %b : memref<?x?x{element}>, memref<?x?x{element}>) outs(%c : memref<?x?x{wide}>)
      return }}"""
    a, b, c = (
        data(203, 1301, dtype=dtype),
        data(1301, 611, dtype=dtype),
        data(203, 611, dtype=wide.replace("f", "float").replace("i", "int")),
    )
    want = c + a.astype("float64") @ b.astype("float64")
    pyopt.compile(text, f"-optimize=threads={threads}").f(a, b, c)
    np.testing.assert_array_equal(c, want)


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("element", ["f32", "i8"])
@pytest.mark.parametrize("layout", ["nhwc_hwcf", "nchw_fchw"])
def test_convolutions(layout, element, stride):
    dtype, wide = ("int8", "i32") if element == "i8" else ("float32", "f32")
    image, weights = data(2, 21, 39, 5, dtype=dtype), data(3, 3, 5, 43, dtype=dtype)
    windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), (1, 2))[:, ::stride, ::stride]
    want = np.einsum("nhwcij,ijcf->nhwf", windows.astype("int32"), weights.astype("int32"))
    if layout == "nchw_fchw":
        image, weights, want = image.transpose(0, 3, 1, 2), weights.transpose(3, 2, 0, 1), want.transpose(0, 3, 1, 2)
    x, w, y = (
        f"tensor<{'x'.join(map(str, a.shape))}x{t}>" for a, t in [(image, element), (weights, element), (want, wide)]
    )
    text = f"""func.func @f(%x: {x}, %w: {w}) -> {y} {{
      %zeros = arith.constant dense<{"0" if element == "i8" else "0.0"}> : {y}
      %y = linalg.conv_2d_{layout} {{strides = dense<{stride}> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}}
          ins(%x, %w : {x}, {w}) outs(%zeros : {y}) -> {y}
      return %y : {y} }}"""
    np.testing.assert_array_equal(pyopt.compile(text, "-optimize").f(image, weights), want)


def test_nan_infinity_and_negative_zero_survive():
    text = """func.func @f(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
      linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
      return }"""
    a, b = np.ones((41, 9), "float32"), np.ones((9, 21), "float32")
    a[0, 8], a[40, 0], a[7], b[3, 20] = np.nan, np.inf, -0.0, 2
    got, want = np.full((41, 21), -0.0, "float32"), np.full((41, 21), -0.0, "float32")
    pyopt.compile(text, "-optimize").f(a, b, got)
    pyopt.interpret(text).f(a, b, want)
    np.testing.assert_array_equal(got, want)
    assert np.signbit(got[7]).all()


@pytest.mark.parametrize("shape", ["?x?", "300x300"])
def test_transposed_a_is_copied_once(shape):
    type = f"memref<{shape}xf32>"
    maps = ", ".join(f"affine_map<(i, j, k) -> ({subscripts})>" for subscripts in ["k, i", "k, j", "i, j"])
    text = f"""func.func @f(%a: {type}, %b: {type}, %c: {type}, %x: f32) {{
      linalg.fill ins(%x : f32) outs(%c : {type})
      linalg.contract indexing_maps = [{maps}] ins(%a, %b : {type}, {type}) outs(%c : {type})
      return }}"""
    twice = pyopt.run_passes(text, "-transpose-operands -transpose-operands", triple="x86_64-linux-gnu", cpu="haswell")
    assert str(twice).count("memref.alloc") == 1
    a, b, c = data(300, 300), data(300, 300).T.copy(), data(300, 300)
    pyopt.compile(text, "-optimize").f(a, b, c, 2)
    np.testing.assert_array_equal(c, a.T @ b + 2)
