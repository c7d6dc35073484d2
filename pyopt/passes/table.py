"""Every pass and pipeline, by the name of its flag."""

from __future__ import annotations

from pyopt.passes.definition import Pass

TRANSFORMS = [
    Pass("tile", "transforms.tile:tile", reorders_floats=True),
    Pass(
        "test-linalg-transform-patterns",
        "transforms.tile:tile",
        "The tiling blog's name for -tile=op=linalg.matmul.",
        preset={"op": ("linalg.matmul",)},
    ),
    Pass("vectorize", "transforms.vectorize:vectorize", reorders_floats=True),
    Pass("canonicalize", "transforms.canonicalize:canonicalize"),
    Pass("cse", "transforms.cse:cse"),
    Pass("loop-invariant-code-motion", "transforms.licm:hoist_invariants"),
    Pass("inline", "transforms.inline:inline"),
    Pass("symbol-dce", "transforms.symbol_dce:remove_dead_symbols"),
    Pass("fold-memref-alias-ops", "transforms.fold_aliases:fold_aliases"),
    Pass("linalg-generalize-named-ops", "transforms.generalize:generalize"),
    Pass("linalg-fuse-elementwise-ops", "transforms.fuse_elementwise:fuse_elementwise"),
    Pass("linalg-decompose", "transforms.decompose:decompose"),
    Pass("scf-forall-normalize", "transforms.forall:normalize"),
    Pass("scf-forall-to-for", "transforms.forall:forall_to_for"),
    Pass("scf-forall-to-parallel", "transforms.forall:forall_to_parallel"),
    Pass("one-shot-bufferize", "transforms.bufferize:bufferize"),
]

CONVERSIONS = [
    Pass("convert-elementwise-to-linalg", "conversions.elementwise_to_linalg:elementwise_to_linalg"),
    Pass("convert-linalg-to-loops", "conversions.linalg_to_loops:linalg_to_loops"),
    Pass("convert-linalg-to-library-calls", "conversions.linalg_to_library:linalg_to_library"),
    Pass("lower-affine", "conversions.affine_to_scf:lower_affine"),
    Pass("lower-vector-mask", "conversions.vector:lower_masks"),
    Pass("lower-vector-multi-reduction", "conversions.vector:lower_multi_reductions"),
    Pass("convert-vector-to-scf", "conversions.vector:lower_transfers"),
    Pass("lower-vector-to-1d", "conversions.vector:lower_to_1d"),
]

PASSES = {row.name: row for row in (*TRANSFORMS, *CONVERSIONS)}
