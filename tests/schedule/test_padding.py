"""A pooling of a large padded argument, which -fuse-padding does one plane at a time."""

import numpy as np
import pytest

import pyopt

TARGET = {"triple": "x86_64-linux-gnu", "cpu": "haswell"}


def pooling(kind, channels, size, stride):
    """A 3x3 window over two images, with a border of 0.5."""
    pooled = (size - 1) // stride + 1
    source, padded, result = (f"tensor<2x{channels}x{n}x{n}xf32>" for n in (size, size + 2, pooled))
    return f"""func.func @f(%x: {source}, %start: {result}) -> {result} {{
      %border = arith.constant 0.5 : f32
      %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {{
      ^bb0(%n: index, %c: index, %h: index, %w: index):
        tensor.yield %border : f32
      }} : {source} to {padded}
      %window = tensor.empty() : tensor<3x3xf32>
      %r = linalg.pooling_nchw_{kind} {{strides = dense<{stride}> : vector<2xi64>}}
        ins(%padded, %window : {padded}, tensor<3x3xf32>) outs(%start : {result}) -> {result}
      return %r : {result}
    }}"""


def test_only_a_large_argument_is_padded_in_planes():
    large = str(pyopt.run_passes(pooling("max", 40, 99, 2), "-optimize=threads=1", **TARGET))
    assert "memref<1x1x101x101xf32>" in large and "2x40x101x101" not in large
    assert "scf.forall" not in str(pyopt.run_passes(pooling("max", 2, 40, 2), "-fuse-padding", **TARGET))


@pytest.mark.parametrize(("kind", "combine", "stride", "threads"), [("max", np.maximum, 2, 1), ("sum", np.add, 1, 2)])
def test_results(kind, combine, stride, threads):
    random = np.random.default_rng(0)
    x = random.integers(-9, 9, (2, 40, 99, 99)).astype(np.float32)
    x[1, 3, 50, 50] = np.nan
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=0.5)
    wanted = start = random.integers(-9, 0, x[..., ::stride, ::stride].shape).astype(np.float32)
    for row, column in np.ndindex(3, 3):
        wanted = combine(wanted, padded[..., row : row + 99 : stride, column : column + 99 : stride])
    program = pyopt.compile(pooling(kind, 40, 99, stride), f"-optimize=threads={threads}")
    np.testing.assert_array_equal(program.f(x, start), wanted)
