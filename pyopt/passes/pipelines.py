"""Pipelines: flags that stand for other flags. A pass with nothing to do is skipped without being loaded."""

from __future__ import annotations

from typing import Annotated

UseThreads = Annotated[bool, "run parallel loops on OpenMP's threads; otherwise they are serial"]

TO_BUFFERS = "-lower-exported-ops -bufferize-module -linalg-decompose"
TO_LOOPS = """-convert-bufferization-to-memref -convert-linalg-to-loops -convert-memref-copy-to-loops
    -normalize-memrefs -lower-affine -lower-vector-to-1d"""
TO_LLVM = "-convert-scf-to-cf -convert-to-llvm -check-lowered"
PLUGIN_LOWERINGS: list[str] = []  # flags that plugins add, which must run before anything else is lowered


def _to_buffers() -> str:
    return " ".join(["-drop-transform-scripts", *PLUGIN_LOWERINGS, TO_BUFFERS])


def lower_to_llvm(*, threads: UseThreads = True) -> str:
    """Lower everything to the llvm dialect, in the right order."""
    to_threads = "-convert-scf-to-threads" if threads else ""
    return f"{_to_buffers()} {TO_LOOPS} {to_threads} {TO_LLVM}"


def lower_serially(
    *, reassociate_fp_reductions: Annotated[bool, "has no effect; accepted so that MLIR's pipelines work"] = False
) -> str:
    """MLIR's name for -lower-to-llvm=threads=false."""
    return lower_to_llvm(threads=False)


def linalg_to_llvm(*, threads: UseThreads = True) -> str:
    """Turn linalg ops into calls of your own C kernels, and lower everything else to the llvm dialect."""
    return f"{_to_buffers()} -convert-linalg-to-library-calls -lower-to-llvm=threads={threads}"


def buffer_deallocation(
    *, private_function_dynamic_ownership: Annotated[bool, "accepted as in mlir-opt; it is always allowed"] = True
) -> str:
    """Free each buffer on the heap exactly once. A buffer that is freed properly already is left as it is."""
    return "-expand-realloc=emit-deallocs=false -canonicalize -ownership-based-buffer-deallocation -canonicalize -cse"
