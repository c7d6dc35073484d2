"""Lowerings from one dialect to another, down to the llvm dialect. passes/pipelines.py puts them in order.

The main road, in order. Start at the first.

    linalg_to_loops.py        structured ops become loop nests
    affine_to_scf.py          affine ops become arith, scf and memref ops
    vector/                   n-D vector ops become 1-D ones
    threads/                  parallel loops become calls of the OpenMP runtime
    scf_to_cf.py              loops and ifs become branches between blocks
    to_llvm/                  all that is left becomes the llvm dialect

Before that road, on tensors and linalg ops:

    linalg_ext.py             the sorts, scans, scatters and attention that exporters write become linalg and scf ops
    elementwise_to_linalg.py  arith and math ops on tensors become linalg.generic
    bufferization.py          bufferization.clone and dealloc become memref ops
    linalg_to_library.py      linalg ops become calls of the user's own kernels, instead of loops

Memref and index ops, in terms of simpler ones:

    expand_memref.py          reshape, realloc, DMA, and copies between layouts
    strided_metadata.py       views, as an offset, sizes and strides
    normalize_memrefs.py      layouts that have no strides, as the identity layout
    expand_indices.py         affine.linearize_index and delinearize_index

Arithmetic, in terms of simpler arithmetic:

    expand_arith.py           rounded divisions, minima, maxima and rounding modes
    expand_math.py            roundings, hyperbolic functions and powers
    complex_to_standard.py    complex numbers, as pairs of floats
    narrow_floats.py          floats that LLVM has no type for, such as f8E4M3FN

Faster code, for -optimize:

    approximate_math.py       exp, log, tanh and others as polynomials that work on whole vectors
    dot_products/             products of bytes as a CPU's dot-product instructions

Helpers for writing rules, which are no passes:

    formulas.py               arith ops as Python operators: `x * x + 1`
    control_flow.py           scf loops and ifs around such formulas
    index_builder.py          arithmetic on offsets, sizes and strides that folds what is known
"""
