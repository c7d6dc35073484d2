"""Every pass and pipeline, by the name of its flag."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.ir import MemRefType, Operation, TensorType, Type, UnrankedTensorType
from pyopt.passes.definition import Pass
from pyopt.passes.older import with_older_flags


def _named(*prefixes: str) -> Callable[[Operation], bool]:
    return lambda op: op.name.startswith(prefixes)


def _types(op: Operation) -> list[Type]:
    types = [value.type for value in op.operands + op.results]
    if op.name == "func.func":
        types += op.properties["function_type"].inputs + op.properties["function_type"].results
    return types


def _has_tensors(op: Operation) -> bool:
    return any(isinstance(type, TensorType | UnrankedTensorType) for type in _types(op))


def _has_unstrided_memrefs(op: Operation) -> bool:
    return any(isinstance(type, MemRefType) and not type.strided for type in _types(op))


def _is_script(op: Operation) -> bool:
    return op.dialect == "transform" or "transform.with_named_sequence" in op.attributes


def _to_llvm(dialect: str, summary: str) -> Pass:
    function = "conversions.to_llvm.passes:convert_dialects"
    return Pass(f"convert-{dialect}-to-llvm", function, summary, preset={"dialects": [dialect]})


TRANSFORMS = [
    Pass("tile", "transforms.tile.tile_pass:tile_all", reorders_floats=True),
    Pass(
        "test-linalg-transform-patterns",
        "transforms.tile.tile_pass:tile_all",
        "The tiling blog's name for -tile=op=linalg.matmul.",
        preset={"op": ("linalg.matmul",)},
        reorders_floats=True,
    ),
    Pass("vectorize", "transforms.vectorize.vectorize_pass:vectorize_all", reorders_floats=True),
    Pass("canonicalize", "transforms.cleanup.canonicalize:canonicalize"),
    Pass("cse", "transforms.cleanup.cse:cse"),
    Pass("loop-invariant-code-motion", "passes.loops:hoist_invariants"),
    Pass("sccp", "transforms.cleanup.sccp:propagate_constants", fits_callees=True),
    Pass("mem2reg", "transforms.cleanup.mem2reg:promote_slots"),
    Pass("remove-dead-values", "transforms.cleanup.dead_values:remove_dead_values", fits_callees=True),
    Pass("control-flow-sink", "transforms.cleanup.sink:sink_into_branches"),
    Pass("strip-debuginfo", "transforms.cleanup.debug_info:strip_debug_info"),
    Pass("inline", "transforms.cleanup.inline:inline"),
    Pass("symbol-dce", "transforms.cleanup.symbol_dce:remove_dead_symbols"),
    Pass("fold-memref-alias-ops", "transforms.views.memref_aliases:fold_aliases"),
    Pass("linalg-generalize-named-ops", "transforms.structured.generic:generalize_all"),
    Pass("linalg-specialize-generic-ops", "transforms.structured.specialize:specialize_all", reorders_floats=True),
    Pass("linalg-fold-unit-extent-dims", "transforms.structured.unit_dims:fold_unit_extent_dims"),
    Pass("linalg-inline-scalar-operands", "transforms.structured.inputs:inline_scalar_operands"),
    Pass("linalg-block-pack-matmul", "transforms.structured.block_pack:block_pack_matmuls", reorders_floats=True),
    Pass("fold-tensor-subset-ops", "transforms.views.tensor_slices:fold_subset_ops"),
    Pass("resolve-shaped-type-result-dims", "transforms.views.tensor_slices:resolve_result_dims"),
    Pass("linalg-fuse-elementwise-ops", "transforms.structured.fuse_elementwise:fuse_elementwise"),
    Pass(
        "linalg-decompose",
        "transforms.structured.decompose:decompose",
        applies=_named("linalg.softmax", "linalg.pack", "linalg.unpack"),
    ),
    Pass("scf-forall-normalize", "passes.loops:normalize_foralls"),
    Pass("scf-forall-to-for", "passes.loops:forall_to_for"),
    Pass("scf-forall-to-parallel", "passes.loops:forall_to_parallel"),
    Pass("scf-for-loop-peeling", "passes.loops:peel"),
    Pass("scf-for-loop-canonicalization", "passes.loops:canonicalize_loops"),
    Pass("scf-for-to-while", "passes.loops:for_to_while"),
    Pass("scf-parallel-loop-tiling", "passes.loops:tile_parallel_loops"),
    Pass("scf-parallel-loop-fusion", "passes.loops:fuse_parallel_loops"),
    Pass("loop-invariant-subset-hoisting", "passes.loops:hoist_subsets"),
    Pass("affine-loop-tile", "passes.affine:tile"),
    Pass("affine-loop-unroll", "passes.affine:unroll"),
    Pass("affine-loop-unroll-jam", "passes.affine:unroll_and_jam"),
    Pass("affine-loop-fusion", "passes.affine:fuse"),
    Pass("affine-loop-normalize", "passes.affine:normalize"),
    Pass("affine-loop-coalescing", "passes.affine:coalesce"),
    Pass("affine-loop-invariant-code-motion", "passes.affine:hoist_invariants"),
    Pass("affine-parallelize", "passes.affine:parallelize", reorders_floats=True),
    Pass("affine-scalrep", "passes.affine:replace_scalars"),
    Pass("affine-simplify-structures", "passes.affine:simplify_structures"),
    Pass("view-op-graph", "explain.graph:view_op_graph"),
    Pass("one-shot-bufferize", "transforms.bufferize:bufferize"),
    Pass(
        "bufferize-module",
        "transforms.bufferize:bufferize",
        "Short for -one-shot-bufferize=bufferize-function-boundaries.",
        preset={"bufferize_function_boundaries": True},
        applies=_has_tensors,
    ),
    Pass("eliminate-empty-tensors", "transforms.bufferize.empty_tensors:eliminate_empty_tensors"),
    Pass("buffer-hoisting", "transforms.buffers.placement:hoist_buffers"),
    Pass("buffer-loop-hoisting", "transforms.buffers.placement:hoist_buffers_from_loops"),
    Pass("promote-buffers-to-stack", "transforms.buffers.placement:promote_buffers_to_stack"),
    Pass("buffer-results-to-out-params", "transforms.buffers.results:results_to_out_params", fits_callees=True),
    Pass("drop-equivalent-buffer-results", "transforms.buffers.results:drop_equivalent_results", fits_callees=True),
    Pass(
        "ownership-based-buffer-deallocation",
        "transforms.buffers.deallocation:deallocate_buffers",
        fits_callees=True,
    ),
    Pass(
        "buffer-deallocation-simplification",
        "transforms.cleanup.canonicalize:canonicalize",
        "The same as -canonicalize, which has the patterns that simplify frees.",
    ),
    Pass("generate-runtime-verification", "transforms.runtime_checks:insert_runtime_checks"),
    Pass("transform-interpreter", "passes.script.driver:run_script", reorders_floats=True, fits_callees=True),
    Pass("transform-preload-library", "passes.script.driver:preload_library"),
    Pass("test-transform-dialect-erase-schedule", "passes.script.erase:erase_schedule"),
    Pass("drop-transform-scripts", "passes.script.erase:drop_scripts", applies=_is_script),
]

OPTIMIZATIONS = [
    Pass("optimize", "passes.optimize:optimize", is_pipeline=True, reorders_floats=True),
    Pass("fuse-padding", "schedule.graph.padding:fuse_padding"),
    Pass("unify-extents", "schedule.graph.extents:unify_extents"),
    Pass("fold-constants", "schedule.graph.constants:fold_constants"),
    Pass("choose-layouts", "schedule.graph.layouts:choose_layouts", reorders_floats=True),
    Pass("linalg-reuse-inputs", "schedule.graph.reuse:reuse_inputs"),
    Pass("compute-in-place", "schedule.graph.destinations:compute_in_place"),
    Pass("group-kernels", "schedule.graph.grouping:group_kernels"),
    Pass("schedule-kernels", "schedule.driver:schedule_kernels", reorders_floats=True),
    Pass("append-transform-script", "schedule.script:append_script"),
    Pass("plan-memory", "schedule.memory:plan_memory"),
    Pass("transpose-operands", "schedule.driver:transpose_operands"),
    Pass("spread-over-threads", "schedule.driver:spread_over_threads"),
    Pass("tile-for-caches", "schedule.driver:tile_for_caches", reorders_floats=True),
    Pass("pack-operands", "schedule.driver:pack_operands"),
    Pass("tile-for-registers", "schedule.driver:tile_for_registers", reorders_floats=True),
    Pass("lower-contraction-to-x86", "conversions.dot_products:lower_to_x86"),
    Pass("lower-contraction-to-neon", "conversions.dot_products:lower_to_neon"),
    Pass("lower-contraction-to-sve", "conversions.dot_products:lower_to_sve"),
    Pass("approximate-math", "conversions.approximate_math:approximate_math", reorders_floats=True),
    Pass(
        "test-math-polynomial-approximation",
        "conversions.approximate_math:approximate_math",
        "MLIR's name for -approximate-math.",
        reorders_floats=True,
    ),
]

CONVERSIONS = [
    Pass(
        "lower-exported-ops",
        "conversions.linalg_ext:lower_exported_ops",
        applies=_named("tm_tensor.", "iree_linalg_ext.", "ml_program."),
    ),
    Pass("convert-elementwise-to-linalg", "conversions.elementwise_to_linalg:elementwise_to_linalg"),
    Pass("empty-tensor-to-alloc-tensor", "conversions.bufferization:empty_to_alloc_tensor"),
    Pass(
        "convert-bufferization-to-memref",
        "conversions.bufferization:bufferization_to_memref",
        applies=_named("bufferization.clone", "bufferization.dealloc"),
    ),
    Pass("bufferization-lower-deallocations", "conversions.bufferization:lower_deallocations"),
    Pass("convert-linalg-to-loops", "conversions.linalg_to_loops:linalg_to_loops", applies=_named("linalg.")),
    Pass("convert-linalg-to-affine-loops", "conversions.linalg_to_loops:linalg_to_affine_loops"),
    Pass("convert-linalg-to-parallel-loops", "conversions.linalg_to_loops:linalg_to_parallel_loops"),
    Pass("affine-expand-index-ops", "conversions.expand_indices:expand_index_ops"),
    Pass("convert-linalg-to-library-calls", "conversions.linalg_to_library:linalg_to_library"),
    Pass("convert-memref-copy-to-loops", "conversions.expand_memref:copies_to_loops", applies=_named("memref.copy")),
    Pass("normalize-memrefs", "conversions.normalize_memrefs:normalize_memrefs", applies=_has_unstrided_memrefs),
    Pass("lower-affine", "conversions.affine_to_scf:lower_affine", applies=_named("affine.")),
    Pass("lower-vector-mask", "conversions.vector:lower_masks", reorders_floats=True),
    Pass("lower-vector-multi-reduction", "conversions.vector:lower_multi_reductions", reorders_floats=True),
    Pass("convert-vector-to-scf", "conversions.vector:lower_transfers"),
    Pass("lower-vector-to-1d", "conversions.vector:lower_to_1d", applies=_named("vector."), reorders_floats=True),
    Pass("expand-strided-metadata", "conversions.strided_metadata:expand_strided_metadata"),
    Pass("memref-expand", "conversions.expand_memref:expand_memref"),
    Pass("math-expand-ops", "conversions.expand_math:expand_math", reorders_floats=True),
    Pass("math-uplift-to-fma", "conversions.expand_math:uplift_to_fma", reorders_floats=True),
    Pass("convert-complex-to-standard", "conversions.complex_to_standard:complex_to_standard", reorders_floats=True),
    Pass("expand-realloc", "conversions.expand_memref:expand_realloc", applies=_named("memref.realloc")),
    Pass("arith-expand", "conversions.expand_arith:expand_arith"),
    Pass(
        "convert-scf-to-threads",
        "conversions.threads:scf_to_threads",
        applies=_named("scf.forall", "scf.parallel"),
        reorders_floats=True,
    ),
    Pass("convert-scf-to-cf", "conversions.scf_to_cf:scf_to_cf", applies=_named("scf.")),
]

TO_LLVM = [
    Pass("convert-to-llvm", "conversions.to_llvm.passes:convert_to_llvm"),
    Pass("convert-func-to-llvm", "conversions.to_llvm.passes:convert_func"),
    Pass("finalize-memref-to-llvm", "conversions.to_llvm.passes:convert_memref"),
    Pass("convert-vector-to-llvm", "conversions.to_llvm.passes:convert_vector", reorders_floats=True),
    Pass("convert-math-to-llvm", "conversions.to_llvm.passes:convert_math"),
    Pass("convert-math-to-libm", "conversions.to_llvm.passes:math_to_libm"),
    Pass("convert-math-to-funcs", "conversions.to_llvm.passes:math_to_funcs"),
    _to_llvm("arith", "Lower arith ops on scalars and vectors to the llvm dialect."),
    _to_llvm("cf", "Lower branches and assertions to the llvm dialect."),
    _to_llvm("ub", "Lower ub.poison and ub.unreachable to the llvm dialect."),
    _to_llvm("index", "Lower index ops to the llvm dialect."),
    Pass("convert-complex-to-llvm", "conversions.to_llvm.passes:convert_complex", reorders_floats=True),
    Pass("llvm-request-c-wrappers", "conversions.to_llvm.passes:request_c_wrappers"),
    Pass("reconcile-unrealized-casts", "conversions.to_llvm.passes:reconcile"),
    Pass("check-lowered", "conversions.to_llvm.passes:check_lowered"),
]

PIPELINES = [
    Pass("lower-to-llvm", "passes.pipelines:lower_to_llvm", is_pipeline=True),
    Pass("buffer-deallocation-pipeline", "passes.pipelines:buffer_deallocation", is_pipeline=True),
    Pass("test-lower-to-llvm", "passes.pipelines:lower_serially", is_pipeline=True),
    Pass("convert-linalg-to-llvm", "passes.pipelines:linalg_to_llvm", is_pipeline=True),
    Pass(
        "convert-neon-to-llvm",
        "passes.pipelines:lower_to_llvm",
        "Lower Neon ops, and everything else, to the llvm dialect. It is the same as -lower-to-llvm.",
        is_pipeline=True,
    ),
    Pass(
        "convert-sve-to-llvm",
        "passes.pipelines:lower_to_llvm",
        "Lower SVE ops, and everything else, to the llvm dialect. It is the same as -lower-to-llvm.",
        is_pipeline=True,
    ),
]

PASSES = with_older_flags({row.name: row for row in (*TRANSFORMS, *OPTIMIZATIONS, *CONVERSIONS, *TO_LLVM, *PIPELINES)})
