"""The rivals: OpenBLAS through NumPy, and MLIR 22 and IREE where they are installed."""

from __future__ import annotations

import ctypes
import shutil
import tempfile
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import Job, pipe
from kernels import Kernel

HAS_MLIR = all(map(shutil.which, ["mlir-opt-22", "mlir-translate-22", "opt-22", "llc-22", "cc"]))
HAS_IREE = all(map(find_spec, ["iree", "iree.compiler", "iree.runtime"]))

MLIR_PASSES = """-transform-interpreter -test-transform-dialect-erase-schedule -canonicalize -convert-linalg-to-loops
-convert-vector-to-scf=full-unroll -expand-strided-metadata -lower-affine -convert-scf-to-cf
-convert-vector-to-llvm=vector-contract-lowering=outerproduct -finalize-memref-to-llvm
-convert-func-to-llvm=use-bare-ptr-memref-call-conv -convert-to-llvm -reconcile-unrealized-casts"""
IREE_FLAGS = """--iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu
--iree-llvmcpu-target-cpu=host --iree-opt-level=O3 --iree-opt-data-tiling --iree-input-demote-f64-to-f32=false"""
HANDLE = "!transform.any_op"


def blas_version() -> str:
    """With the kernel that OpenBLAS chose for this CPU, if NumPy's is the one that its wheels bring."""
    blas = np.show_config("dicts")["Build Dependencies"]["blas"]
    name = f"{blas['name']} {blas.get('version', '')}".strip()
    library = ctypes.CDLL(np._core._multiarray_umath.__file__)
    if core_name := getattr(library, "scipy_openblas_get_corename64_", None):
        core_name.restype = ctypes.c_char_p
        return f"{name} (kernel: {core_name().decode()})"
    return name


def mlir_version() -> str:
    return f"MLIR {pipe('', ['mlir-opt-22', '--version']).partition('version')[2].split()[0]}"


def iree_version() -> str:
    return f"IREE {version('iree-base-compiler')}"


def _schedule(kernel: Kernel, vectorize: bool) -> str:
    """The blog's three levels of tiles, in MLIR's transform dialect."""
    *batch, m, n = kernel.answer.shape
    k = kernel.arguments[0].shape[-1]
    matmuls = 'ops{["linalg.matmul", "linalg.batch_matmul"]}'
    steps = [f"%tile0 = transform.structured.match {matmuls} in %root : ({HANDLE}) -> {HANDLE}"]
    for level, size in enumerate((256, 32, 8)):
        sizes = [1] * len(batch) + [min(size, extent) for extent in (m, n, k)]  # a larger tile would be dynamic
        steps.append(
            f"%tile{level + 1}, %loops{level}:{len(sizes)} = transform.structured.tile_using_for %tile{level} "
            f"tile_sizes {sizes} : ({HANDLE}) -> ({', '.join([HANDLE] * (len(sizes) + 1))})"
        )
    if vectorize:
        steps.append(f"""
          %function = transform.structured.match ops{{["func.func"]}} in %root : ({HANDLE}) -> {HANDLE}
          transform.apply_patterns to %function {{ transform.apply_patterns.canonicalization }} : {HANDLE}
          %smallest = transform.structured.match {matmuls} in %root : ({HANDLE}) -> {HANDLE}
          transform.structured.vectorize %smallest : {HANDLE}
          transform.apply_patterns to %function {{
            transform.apply_patterns.vector.reduction_to_contract
            transform.apply_patterns.vector.transfer_permutation_patterns
          }} : {HANDLE}
          transform.apply_patterns to %function {{
            transform.apply_patterns.vector.cast_away_vector_leading_one_dim
          }} : {HANDLE}""")
    body = "\n".join(steps)
    return f"""
      module attributes {{transform.with_named_sequence}} {{
        transform.named_sequence @__transform_main(%root: {HANDLE} {{transform.readonly}}) {{
          {body}
          transform.yield
        }}
      }}"""


def mlir(kernel: Kernel, *, vectorize: bool) -> Job:
    """A matmul with the blog's tiles, through MLIR 22 and LLVM's O3 for this CPU."""
    return mlir_script(kernel, kernel.text + _schedule(kernel, vectorize))


def mlir_script(kernel: Kernel, text: str) -> Job:
    """`text` is the kernel with a transform script."""
    with tempfile.TemporaryDirectory() as folder:
        code, library = Path(folder, "kernel.o"), Path(folder, "kernel.so")
        triple = pipe("", ["cc", "-dumpmachine"]).strip()
        pipe(
            text,
            ["mlir-opt-22", *MLIR_PASSES.split()],
            ["mlir-translate-22", "-mlir-to-llvmir"],
            ["opt-22", "-O3", "-S", f"-mtriple={triple}", "-mcpu=native"],
            ["llc-22", "-O3", "-mcpu=native", "-relocation-model=pic", "-filetype=obj", "-o", code],
            ["cc", "-shared", code, "-o", library],
        )
        function = ctypes.CDLL(str(library)).kernel
    function.restype = None
    return partial(function, *(array.ctypes.data_as(ctypes.c_void_p) for array in kernel.arguments))


def iree(kernel: Kernel) -> Job:
    """On the calling thread, with the arguments already on IREE's device."""
    from iree import compiler, runtime

    binary = compiler.compile_str(kernel.on_tensors, extra_args=IREE_FLAGS.split())
    config = runtime.Config("local-sync")
    module = runtime.load_vm_module(runtime.VmModule.copy_buffer(config.vm_instance, binary), config)
    return partial(module.kernel, *(runtime.asdevicearray(config.device, array) for array in kernel.arguments))
