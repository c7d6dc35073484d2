"""Lowerings from one dialect to another, down to the llvm dialect.

The main road, in order; start at the first:

    linalg_to_loops.py  structured ops become loop nests
    affine_to_scf.py    affine ops become arith, scf and memref ops
    vector/             n-D vector ops become 1-D ones; dot_products/ picks a CPU's instructions for integer products
    threads/            parallel loops become calls of the OpenMP runtime
    scf_to_cf.py        loops and ifs become branches between blocks
    to_llvm/            all that is left becomes the llvm dialect

The other files each rewrite a few ops in terms of simpler ones, as their names say. Three are only helpers: formulas.py
and control_flow.py let a rule write arithmetic and loops as plain Python, and index_builder.py computes indices.
"""
