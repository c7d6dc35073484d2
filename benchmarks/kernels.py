"""The programs that are measured. Each comes with random arguments, its answer, and NumPy's way of computing it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from harness import Job, require

import pyopt

BLOG_SIZES = [(512, 512, 512), (1024, 512, 512), (1024, 512, 1024), (1024, 1024, 1024)]  # M, N, K
ELEMENTS = {"float32": "f32", "float64": "f64", "int8": "i8", "int32": "i32"}
TRANSPOSED = """linalg.matmul indexing_maps = [
    affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]"""

generator = np.random.default_rng(0)


@dataclass(frozen=True)
class Kernel:
    name: str
    text: str  # a function @kernel, which returns its result or adds it to its last argument
    on_tensors: str  # one with the same arguments that returns the result
    arguments: tuple[np.ndarray, ...]
    answer: np.ndarray
    operations: int  # a multiply-add counts as two
    numpy: Job
    tiles_evenly: bool = False  # whether it is one matmul that the blog's tiles divide

    def check(self, who: str, result: np.ndarray) -> None:
        tolerance = {"float32": 1e-3, "float64": 1e-10, "int32": 0}[self.answer.dtype.name]
        is_right = result.shape == self.answer.shape and np.abs(result - self.answer).max() <= tolerance
        require(is_right, f"{who} gives a wrong result for {self.name}")

    def checked(self, who: str, job: Job) -> Job:
        """Run a job that works on this kernel's arguments once, and check what it gives."""
        if self.text != self.on_tensors:
            self.arguments[-1].fill(0)
        result = job()
        self.check(who, self.arguments[-1] if result is None else np.asarray(result))
        return job

    def compiled(self, passes: str) -> Job:
        return partial(pyopt.compile(self.text, passes).kernel, *self.arguments)


def random(*shape: int, dtype: str = "float32") -> np.ndarray:
    if dtype == "int8":
        return generator.integers(-128, 128, shape, dtype=np.int8)
    return generator.uniform(-1, 1, shape).astype(dtype)


def type_of(array: np.ndarray, kind: str, is_dynamic: bool = False) -> str:
    extents = ["?" if is_dynamic else str(extent) for extent in array.shape]
    return f"{kind}<{'x'.join([*extents, ELEMENTS[array.dtype.name]])}>"


def _contraction(
    name: str, op: str, a: np.ndarray, b: np.ndarray, answer: np.ndarray, numpy: Job, is_dynamic: bool = False
) -> Kernel:
    """A kernel of one linalg op."""
    arguments = a, b, np.zeros_like(answer)
    ta, tb, tc = (type_of(array, "memref", is_dynamic) for array in arguments)
    on_buffers = f"""func.func @kernel(%a: {ta}, %b: {tb}, %c: {tc}) {{
      {op} ins(%a, %b : {ta}, {tb}) outs(%c : {tc})
      return
    }}"""
    ta, tb, tc = (type_of(array, "tensor", is_dynamic) for array in arguments)
    element = ELEMENTS[answer.dtype.name]
    on_tensors = f"""func.func @kernel(%a: {ta}, %b: {tb}, %c: {tc}) -> {tc} {{
      %zero = arith.constant {answer.dtype.type(0)} : {element}
      %zeros = linalg.fill ins(%zero : {element}) outs(%c : {tc}) -> {tc}
      %result = {op} ins(%a, %b : {ta}, {tb}) outs(%zeros : {tc}) -> {tc}
      return %result : {tc}
    }}"""
    depth = b.size // b.shape[-1] if "conv" in op else a.shape[-1]
    return Kernel(name, on_buffers, on_tensors, arguments, answer, 2 * answer.size * depth, numpy)


def _product(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, Job]:
    """The answer, and a job that computes it again without allocating."""
    answer = a @ b
    return answer, partial(np.matmul, a, b, out=np.empty_like(answer))


def _matmul(label: str, op: str, a: np.ndarray, b: np.ndarray, answer: np.ndarray, numpy: Job) -> Kernel:
    extents = *answer.shape, a.shape[-1]
    kernel = _contraction(f"{'×'.join(map(str, extents))} {label}".strip(), op, a, b, answer, numpy)
    is_even = all(extent % min(extent, tile) == 0 for extent in extents[-3:] for tile in (256, 32, 8))
    return replace(kernel, tiles_evenly=is_even)


def matmul(m: int, n: int, k: int) -> Kernel:
    a, b = random(m, k), random(k, n)
    return _matmul("", "linalg.matmul", a, b, *_product(a, b))


def double(m: int, n: int, k: int) -> Kernel:
    a, b = random(m, k, dtype="float64"), random(k, n, dtype="float64")
    return _matmul("f64", "linalg.matmul", a, b, *_product(a, b))


def batched(batch: int, m: int, n: int, k: int) -> Kernel:
    a, b = random(batch, m, k), random(batch, k, n)
    return _matmul("batched", "linalg.batch_matmul", a, b, *_product(a, b))


def transposed(m: int, n: int, k: int) -> Kernel:
    a, b = random(m, k), random(n, k)
    return _matmul("A·Bᵀ", TRANSPOSED, a, b, *_product(a, b.T))


def quantized(m: int, n: int, k: int) -> Kernel:
    """BLAS has no integer matmul, so NumPy multiplies the same numbers as f32."""
    a, b = random(m, k, dtype="int8"), random(k, n, dtype="int8")
    answer = (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int32)
    return _matmul("i8 vs f32", "linalg.matmul", a, b, answer, _product(a.astype(np.float32), b.astype(np.float32))[1])


def dynamic(m: int, n: int, k: int) -> Kernel:
    a, b = random(m, k), random(k, n)
    return _contraction(f"{m}×{n}×{k} dynamic", "linalg.matmul", a, b, *_product(a, b), is_dynamic=True)


def convolution(side: int, channels: int) -> Kernel:
    """NumPy is handed the image's patches ready-made, so that it has only one product to compute."""
    image, weights = random(1, side + 2, side + 2, channels), random(3, 3, channels, channels)
    patches = np.concatenate([image[0, y : y + side, x : x + side] for y, x in np.ndindex(3, 3)], axis=-1)
    answer, numpy = _product(patches.reshape(side * side, -1), weights.reshape(-1, channels))
    name = f"{side}×{side}×{channels} conv 3×3"
    return _contraction(name, "linalg.conv_2d_nhwc_hwcf", image, weights, answer.reshape(1, side, side, -1), numpy)


def dense_layer(m: int, n: int, k: int) -> Kernel:
    arguments = x, weights, bias = random(m, k), random(k, n), random(n)

    def numpy() -> np.ndarray:
        y = x @ weights
        return np.maximum(np.add(y, bias, out=y), 0, out=y)

    answer = numpy()
    tx, tw, tb, ty = (type_of(array, "tensor") for array in (*arguments, answer))
    matrix, row = "affine_map<(m, n) -> (m, n)>", "affine_map<(m, n) -> (n)>"
    text = f"""func.func @kernel(%x: {tx}, %weights: {tw}, %bias: {tb}) -> {ty} {{
      %y = tensor.empty() : {ty}
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%y : {ty}) -> {ty}
      %weighted = linalg.matmul ins(%x, %weights : {tx}, {tw}) outs(%zeros : {ty}) -> {ty}
      %rectified = linalg.generic {{
          indexing_maps = [{matrix}, {row}, {matrix}], iterator_types = ["parallel", "parallel"]}}
          ins(%weighted, %bias : {ty}, {tb}) outs(%y : {ty}) {{
      ^bb0(%sum: f32, %shift: f32, %unused: f32):
        %biased = arith.addf %sum, %shift : f32
        %positive = arith.maximumf %biased, %zero : f32
        linalg.yield %positive : f32
      }} -> {ty}
      return %rectified : {ty}
    }}"""
    return Kernel(f"{m}×{n}×{k} bias, ReLU", text, text, arguments, answer, 2 * m * n * k, numpy)


def blog_matmul(m: int, n: int, k: int) -> Kernel:
    """As in the blog, the function allocates the buffers that it multiplies, so LLVM knows that they are distinct."""
    kernel = matmul(m, n, k)
    ta, tb, tc = (type_of(array, "memref") for array in kernel.arguments)
    buffers = {"a": ta, "b": tb, "c": tc}
    lines = [f"func.func @kernel(%a: {ta}, %b: {tb}, %c: {tc}) {{"]
    for name, type in buffers.items():
        lines.append(f"%own_{name} = memref.alloc() {{alignment = 64}} : {type}")
        lines.append(f"memref.copy %{name}, %own_{name} : {type} to {type}")
    lines.append(f"linalg.matmul ins(%own_a, %own_b : {ta}, {tb}) outs(%own_c : {tc})")
    lines.append(f"memref.copy %own_c, %c : {tc} to {tc}")
    lines += [f"memref.dealloc %own_{name} : {type}" for name, type in buffers.items()]
    return replace(kernel, text="\n".join([*lines, "return }"]))
