"""The flags and options of MLIR 13 to 21 that MLIR 22 has dropped. Each is a row that names what does its job today."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from pyopt.passes.definition import Pass

BUFFERIZE_BODIES = "-one-shot-bufferize=allow-unknown-ops"
BUFFERIZE_ALL = "-one-shot-bufferize='allow-unknown-ops bufferize-function-boundaries'"
LOWER_THE_REST = "-convert-scf-to-cf -convert-to-llvm"  # lowering a vector op may have made new loops

# Flags that stand for others of ours, and take no options.
REPLACED = {
    "convert-scf-to-std": "-convert-scf-to-cf",
    "convert-loop-to-std": "-convert-scf-to-cf",
    "std-expand": "-arith-expand -memref-expand",
    "test-expand-math": "-math-expand-ops",
    "test-expand-tanh": "-math-expand-ops=ops=tanh",
    "test-constant-fold": "-canonicalize",
    "fold-memref-subview-ops": "-fold-memref-alias-ops",
    "memref-dataflow-opt": "-affine-scalrep",
    "simplify-affine-structures": "-affine-simplify-structures",
    "loop-coalescing": "-affine-loop-coalescing",
    "for-loop-peeling": "-scf-for-loop-peeling",
    "for-loop-canonicalization": "-scf-for-loop-canonicalization",
    "parallel-loop-fusion": "-scf-parallel-loop-fusion",
    "linalg-fusion-for-tensor-ops": "-linalg-fuse-elementwise-ops",
    "linalg-init-tensor-to-alloc-tensor": "-empty-tensor-to-alloc-tensor",
    "eliminate-alloc-tensors": "-eliminate-empty-tensors",
    "buffer-deallocation": "-buffer-deallocation-pipeline",
    # One bufferizer has taken the place of one for each dialect. The first of these flags does the work of them all.
    **dict.fromkeys(
        [f"{part}-bufferize" for part in ("arith", "bufferization", "linalg", "scf", "std", "tensor", "vector")],
        BUFFERIZE_BODIES,
    ),
    "tensor-constant-bufferize": BUFFERIZE_BODIES,
    "func-bufferize": BUFFERIZE_ALL,
    "finalizing-bufferize": BUFFERIZE_ALL,
    "linalg-comprehensive-module-bufferize": BUFFERIZE_ALL,
    "test-vector-contraction-lowering": "-lower-vector-to-1d",
    "test-vector-transpose-lowering": "-lower-vector-to-1d",
    "test-vector-multi-reduction-lowering-patterns": "-lower-vector-multi-reduction",
    "test-vector-transfer-lowering-patterns": "-convert-vector-to-scf",
}
# Passes that had other names, with the same options.
RENAMED = {
    "convert-memref-to-llvm": "finalize-memref-to-llvm",
    "parallel-loop-tiling": "scf-parallel-loop-tiling",
}
# Passes that did more in older versions. If a command has an older flag anywhere, these flags run after them.
ALSO_DID = {"convert-func-to-llvm": LOWER_THE_REST}
# Options that had other names. None is for one that chose between ways that give the same results.
OLD_OPTIONS: dict[str, dict[str, str | None]] = {
    "affine-loop-fusion": {
        f"fusion-{name}": name for name in ("maximal", "compute-tolerance", "fast-mem-space", "local-buf-threshold")
    },
    "arith-bufferize": {"alignment": None},
    "convert-func-to-llvm": {"use-opaque-pointers": None, "data-layout": None},
    "convert-std-to-llvm": {"data-layout": None, "use-aligned-alloc": None},
    "convert-cf-to-llvm": {"use-opaque-pointers": None},
    "convert-vector-to-llvm": {"use-opaque-pointers": None, "enable-index-optimizations": "force-32bit-vector-indices"},
    "convert-vector-to-scf": {"lower-permutation-maps": None},
    "finalize-memref-to-llvm": {"use-opaque-pointers": None},
    "linalg-fuse-elementwise-ops": {"allow-folding-unit-dim-reshapes": None},
    "linalg-tile": {"linalg-tile-sizes": "tile-sizes"},
    "linalg-comprehensive-module-bufferize": dict.fromkeys(["allow-return-memref", "create-deallocs"]),
    "one-shot-bufferize": dict.fromkeys(["allow-return-allocs", "allow-return-memref", "create-deallocs"]),
    "test-transform-dialect-interpreter": {"enable-expensive-checks": None},
    "test-vector-contraction-lowering": dict.fromkeys(
        ["vector-outerproduct", "vector-parallel-arith", "vector-lower-matrix-intrinsics"]
    ),
    "test-vector-multi-reduction-lowering-patterns": {"use-outer-reductions": None},
}


def convert_standard(
    *,
    emit_c_wrappers: Annotated[bool, "give each function a wrapper, _mlir_ciface_NAME"] = False,
    use_bare_ptr_memref_call_conv: Annotated[bool, "pass each memref, which must be static, as one pointer"] = False,
    index_bitwidth: Annotated[int, "the width of an index: 64, or 0 for the same"] = 0,
) -> str:
    """An older MLIR's flag that lowers what was the standard dialect, as -convert-to-llvm does."""
    options = f"use-bare-ptr-memref-call-conv={use_bare_ptr_memref_call_conv} index-bitwidth={index_bitwidth}"
    wrappers = "-llvm-request-c-wrappers" if emit_c_wrappers else ""
    return f"{wrappers} -convert-func-to-llvm='{options}' {LOWER_THE_REST}"


def tile_linalg(
    *,
    tile_sizes: Annotated[Sequence[int], "the tile size of each loop; 0 leaves a loop whole"] = (),
    loop_type: Annotated[Literal["for", "parallel"], "the kind of loop to make"] = "for",
) -> str:
    """An older MLIR's flag for -tile."""
    return f"-tile='sizes={','.join(map(str, tile_sizes))} loop={loop_type}'" if any(tile_sizes) else ""


def _replaced(name: str, flags: str) -> Pass:
    return Pass(name, lambda: flags, f"An older MLIR's flag for {flags}.", is_pipeline=True)


OLDER_FLAGS = {*REPLACED, *RENAMED, "convert-std-to-llvm", "linalg-tile", "test-transform-dialect-interpreter"}


def with_older_flags(passes: dict[str, Pass]) -> dict[str, Pass]:
    """The table of passes, with the older flags after today's and the older options in place."""
    rows = [
        *(_replaced(name, flags) for name, flags in REPLACED.items()),
        *(passes[new].renamed(old, f"An older MLIR's name for -{new}.") for old, new in RENAMED.items()),
        Pass("convert-std-to-llvm", convert_standard, is_pipeline=True),
        Pass("linalg-tile", tile_linalg, is_pipeline=True),
        Pass("test-transform-dialect-interpreter", "passes.script.driver:run_sequences", reorders_floats=True),
    ]
    table = passes | {row.name: row for row in rows}
    for name, options in OLD_OPTIONS.items():
        table[name].old_options = options
    return table
