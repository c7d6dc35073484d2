"""Times dense_layer.mlir after each step of its script: the least CPU time of many calls, on one thread."""

import time
from pathlib import Path

import numpy as np

import pyopt

STEPS = {
    "No script": "",
    "Tile": "-transform-interpreter=entry-point=tile",
    "Fuse": "-transform-interpreter=entry-point=fuse",
    "Pad": "-transform-interpreter=entry-point=pad",
    "Vectorize": "-transform-interpreter",
    "`-optimize`, for comparison": "-optimize=threads=1",
}

text = Path(__file__).with_suffix(".mlir").read_text(encoding="utf-8")
rng = np.random.default_rng(0)
x, w, bias = (rng.standard_normal(shape, dtype=np.float32) for shape in [(100, 512), (512, 1000), (1000,)])
wanted = np.maximum(x @ w + bias, 0)

for name, passes in STEPS.items():
    dense = pyopt.compile(text, passes).dense
    np.testing.assert_allclose(dense(x, w, bias), wanted, atol=1e-3)
    seconds: list[float] = []
    while len(seconds) < 20 or sum(seconds) < 1:
        start = time.thread_time()
        dense(x, w, bias)
        seconds.append(time.thread_time() - start)
    print(f"| {name} | {min(seconds) * 1e3:.1f} | {2 * x.size * w.shape[1] / min(seconds) / 1e9:.1f} |")
