"""A small model, called from NumPy: two dense layers and a softmax, on a batch of any size.

Run it with `python examples/mlp.py`.
"""

import timeit
from functools import partial

import numpy as np

import pyopt

MODEL = """
func.func @predict(%images: tensor<?x784xf32>, %w1: tensor<784x128xf32>, %b1: tensor<128xf32>,
                   %w2: tensor<128x10xf32>, %b2: tensor<10xf32>) -> tensor<?x10xf32> {
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %images, %c0 : tensor<?x784xf32>

  // hidden = max(images @ w1 + b1, 0)
  %wide = tensor.empty(%batch) : tensor<?x128xf32>
  %bias1 = linalg.broadcast ins(%b1 : tensor<128xf32>) outs(%wide : tensor<?x128xf32>) dimensions = [0]
  %sums = linalg.matmul ins(%images, %w1 : tensor<?x784xf32>, tensor<784x128xf32>)
                        outs(%bias1 : tensor<?x128xf32>) -> tensor<?x128xf32>
  %zero = arith.constant 0.0 : f32
  %hidden = linalg.map ins(%sums : tensor<?x128xf32>) outs(%wide : tensor<?x128xf32>) (%x: f32, %unused: f32) {
    %positive = arith.maximumf %x, %zero : f32
    linalg.yield %positive : f32
  }

  // scores = hidden @ w2 + b2
  %narrow = tensor.empty(%batch) : tensor<?x10xf32>
  %bias2 = linalg.broadcast ins(%b2 : tensor<10xf32>) outs(%narrow : tensor<?x10xf32>) dimensions = [0]
  %scores = linalg.matmul ins(%hidden, %w2 : tensor<?x128xf32>, tensor<128x10xf32>)
                          outs(%bias2 : tensor<?x10xf32>) -> tensor<?x10xf32>

  %odds = linalg.softmax dimension(1) ins(%scores : tensor<?x10xf32>)
                                      outs(%narrow : tensor<?x10xf32>) -> tensor<?x10xf32>
  return %odds : tensor<?x10xf32>
}
"""


def predict_with_numpy(images, w1, b1, w2, b2):
    scores = np.maximum(images @ w1 + b1, 0) @ w2 + b2
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def main():
    random = np.random.default_rng(0)
    weights = [random.standard_normal(shape, np.float32) / 10 for shape in [(784, 128), 128, (128, 10), 10]]
    versions = {
        "NumPy": predict_with_numpy,
        "pyopt": pyopt.compile(MODEL).predict,
        "pyopt -optimize": pyopt.compile(MODEL, "-optimize").predict,
    }
    for batch in 1, 37, 256:
        images = random.random((batch, 784), np.float32)
        expected = predict_with_numpy(images, *weights)
        for name, predict in versions.items():
            np.testing.assert_allclose(predict(images, *weights), expected, atol=1e-5)
            seconds = min(timeit.repeat(partial(predict, images, *weights), number=1, repeat=5))
            print(f"batch of {batch:3}  {name:16} {seconds * 1e3:7.3f} ms")


if __name__ == "__main__":
    main()
