"""The passes that mlir-opt 22 has and pyopt does not, with what to use in their place."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir.diagnostics import did_you_mean
from pyopt.passes.table import PASSES


class Gap(NamedTuple):
    """Passes, by their names with spaces between, that share an answer."""

    names: str
    nearest: str = ""  # flags of ours
    reason: str = ""


def _without(dialects: str, names: str) -> Gap:
    return Gap(names, reason=f"pyopt has no {dialects}")


NEAR = [
    Gap("affine-super-vectorize", "-vectorize", "it works on linalg ops"),
    Gap("affine-data-copy-generate", "-tile=promote=0,1", "it works on linalg ops"),
    Gap("affine-fold-memref-alias-ops test-compose-subview", "-fold-memref-alias-ops"),
    Gap("affine-expand-index-ops-as-affine", "-affine-expand-index-ops"),
    Gap("affine-simplify-min-max", "-scf-for-loop-canonicalization"),
    Gap("int-range-optimizations", "-sccp"),
    Gap("sroa", "-mem2reg", "it promotes allocations of one element"),
    Gap("duplicate-function-elimination symbol-privatize", "-symbol-dce"),
    Gap("optimize-allocation-liveness", "-buffer-deallocation-pipeline", "it frees most buffers after their last use"),
    Gap("reify-result-shapes resolve-ranked-shaped-type-result-dims", "-resolve-shaped-type-result-dims"),
    Gap("scf-for-loop-specialization scf-parallel-loop-specialization", "-scf-for-loop-peeling"),
    Gap("scf-for-loop-range-folding test-greedy-patterns", "-canonicalize"),
    Gap("linalg-morph-ops", "-linalg-generalize-named-ops"),
    Gap("linalg-fold-into-elementwise test-linalg-elementwise-fusion-patterns", "-linalg-fuse-elementwise-ops"),
    Gap("test-linalg-greedy-fusion", "-tile=fuse"),
    Gap("simplify-depthwise-conv test-linalg-drop-unit-dims", "-linalg-fold-unit-extent-dims"),
    Gap("test-loop-fusion", "-affine-loop-fusion"),
    Gap("test-control-flow-sink", "-control-flow-sink"),
    Gap("test-inline", "-inline"),
    Gap("test-one-shot-module-bufferize convert-tensor-to-linalg", "-bufferize-module"),
    Gap("test-memref-dependence-check", "--explain"),
    Gap("test-memref-bound-check", "-generate-runtime-verification"),
    Gap("convert-linalg-to-std", "-convert-linalg-to-library-calls"),
    Gap("convert-scf-to-openmp convert-openmp-to-llvm async-parallel-for", "-convert-scf-to-threads"),
    Gap("convert-complex-to-libm", "-convert-complex-to-standard"),
    Gap("mlprogram-pipeline-globals", "-lower-exported-ops"),
    Gap("arm-neon-2d-to-intr", "-convert-neon-to-llvm"),
    Gap("arm-sve-legalize-vector-storage", "-convert-sve-to-llvm"),
    Gap("flatten-memref", "-expand-strided-metadata"),
    Gap("print-ir", "-mlir-print-ir-after-all"),
    Gap(
        """arith-emulate-unsupported-floats arith-emulate-wide-int math-extend-to-supported-types
        memref-emulate-wide-int llvm-legalize-for-export set-llvm-module-datalayout llvm-target-to-data-layout
        llvm-target-to-target-features""",
        "-lower-to-llvm",
        "it needs no such step",
    ),
]

OTHER_DIALECTS = [
    _without(
        "dialects for GPUs",
        """amdgpu-emulate-atomics amdgpu-fold-memrefs-ops amdgpu-maskedload-to-load amdgpu-resolve-strided-metadata
        convert-affine-for-to-gpu convert-amdgpu-to-rocdl convert-arith-to-amdgpu convert-complex-to-rocdl-library-calls
        convert-gpu-to-llvm-spv convert-gpu-to-nvvm convert-gpu-to-rocdl convert-math-to-rocdl convert-math-to-xevm
        convert-nvgpu-to-nvvm convert-nvvm-to-llvm convert-parallel-loops-to-gpu convert-vector-to-gpu
        convert-vector-to-xegpu convert-xegpu-to-xevm convert-xevm-to-llvm gpu-async-region gpu-decompose-memrefs
        gpu-eliminate-barriers gpu-kernel-outlining gpu-launch-sink-index-computations gpu-lower-to-nvvm-pipeline
        gpu-lower-to-xevm-pipeline gpu-map-parallel-loops gpu-module-to-binary gpu-to-llvm llvm-optimize-for-nvvm-target
        nvgpu-optimize-shared-memory nvvm-attach-target rocdl-attach-target xegpu-blocking xegpu-fold-alias-ops
        xegpu-optimize-block-loads xegpu-propagate-layout xegpu-subgroup-distribute xegpu-vector-linearize
        xegpu-wg-to-sg-distribute xevm-attach-target""",
    ),
    _without(
        "spirv dialect",
        """convert-arith-to-spirv convert-cf-to-spirv convert-complex-to-spirv convert-func-to-spirv
        convert-gpu-to-spirv convert-index-to-spirv convert-math-to-spirv convert-memref-to-spirv convert-scf-to-spirv
        convert-spirv-to-llvm convert-tensor-to-spirv convert-ub-to-spirv convert-vector-to-spirv
        decorate-spirv-composite-type-layout map-memref-spirv-storage-class spirv-attach-target spirv-canonicalize-gl
        spirv-lower-abi-attrs spirv-promote-to-replicated-constants spirv-rewrite-inserts spirv-unify-aliased-resource
        spirv-update-vce spirv-webgpu-prepare""",
    ),
    _without(
        "tosa dialect",
        """tosa-arith-const-to-tosa-const tosa-attach-target tosa-convert-integer-type-to-signless tosa-infer-shapes
        tosa-layerwise-constant-fold tosa-make-broadcastable tosa-narrow-f64-to-f32 tosa-narrow-i64-to-i32
        tosa-optional-decompositions tosa-reduce-transposes tosa-test-quant-utils tosa-to-arith tosa-to-linalg
        tosa-to-linalg-named tosa-to-linalg-pipeline tosa-to-mlprogram tosa-to-scf tosa-to-tensor tosa-validate""",
    ),
    _without(
        "sparse_tensor dialect",
        """lower-sparse-foreach-to-scf lower-sparse-iteration-to-scf lower-sparse-ops-to-foreach
        pre-sparsification-rewrite sparse-assembler sparse-buffer-rewrite sparse-gpu-codegen sparse-reinterpret-map
        sparse-space-collapse sparse-storage-specifier-to-llvm sparse-tensor-codegen sparse-tensor-conversion
        sparse-vectorization sparsification sparsification-and-bufferization sparsifier stage-sparse-ops""",
    ),
    _without(
        "emitc dialect",
        """convert-arith-to-emitc convert-func-to-emitc convert-math-to-emitc convert-memref-to-emitc
        convert-scf-to-emitc convert-to-emitc form-expressions wrap-emitc-func-in-class""",
    ),
    _without(
        "acc or omp dialect",
        """acc-if-clause-lowering acc-implicit-data acc-implicit-declare acc-implicit-routine acc-legalize-serial
        acc-loop-tiling acc-specialize-for-device acc-specialize-for-host convert-openacc-to-scf
        offload-livein-value-canonicalization omp-offload-privatization-prepare openacc-legalize-data-values""",
    ),
    _without(
        "async dialect",
        """async-func-to-async-runtime async-runtime-policy-based-ref-counting async-runtime-ref-counting
        async-runtime-ref-counting-opt async-to-async-runtime convert-async-to-llvm""",
    ),
    _without(
        "arm_sme or amx dialect",
        """arm-sme-outer-product-fusion arm-sme-vector-legalization convert-arith-to-arm-sme convert-arm-sme-to-llvm
        convert-arm-sme-to-scf convert-vector-to-amx convert-vector-to-arm-sme enable-arm-streaming""",
    ),
    _without(
        "shape dialect",
        """convert-shape-constraints convert-shape-to-std outline-shape-computation remove-shape-constraints
        shape-to-shape-lowering""",
    ),
    _without("quant dialect", "lower-quant-ops normalize-quant-types strip-func-quant-types"),
    _without("shard dialect", "convert-shard-to-mpi shard-partition sharding-propagation"),
    _without("pdl dialect", "convert-pdl-to-pdl-interp"),
]

UNMATCHED = Gap(
    """affine-pipeline-data-transfer affine-raise-from-memref arith-int-range-narrowing arith-unsigned-when-equivalent
    bubble-down-memory-space-casts composite-fixed-point-pass convert-arith-to-apfloat convert-math-to-apfloat
    ensure-debug-info-scope-on-llvm-func lift-cf-to-scf linalg-detensorize llvm-add-comdats llvm-use-default-visibility
    lower-host-to-llvm lower-vector-to-from-elements-to-shuffle-tree math-sincos-fusion print-op-stats
    scf-parallel-for-to-nested-fors snapshot-op-locations topological-sort transform-dialect-check-uses
    transform-infer-effects affine-super-vectorizer-test slice-analysis-test"""
)
GAPS = [*NEAR, *OTHER_DIALECTS, UNMATCHED]


def explain_lack(name: str) -> str | None:
    """What to say of a name that is no pass of ours, if it is one of mlir-opt's."""
    gap = next((gap for gap in GAPS if name in gap.names.split()), None)
    if gap is None:
        if not name.startswith("test-") or did_you_mean(name, PASSES, cutoff=0.93):
            return None
        return f"unknown pass '-{name}': mlir-opt's test-* passes serve MLIR's own tests, and pyopt has few of them"
    message = f"unknown pass '-{name}': mlir-opt has this pass and pyopt does not"
    if gap.nearest:
        return f"{message}; the nearest is '{gap.nearest}'" + (f" ({gap.reason})" if gap.reason else "")
    return f"{message}, since {gap.reason}" if gap.reason else message
