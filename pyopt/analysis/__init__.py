"""Analyses: questions about IR, whose answers the transforms need.

On linalg ops; start at structured.py:

    structured.py    which loops are independent, and which are reductions
    contraction.py   whether an op is a matmul, a convolution or the like
    padding.py       whether padding its operands would change its results
    footprints.py    how much memory its tiles touch

On indices and loops:

    bounds.py        how large an index can be, and what divides it
    indices.py       indices as affine expressions, which can be compared
    partitions.py    whether a loop nest's slices cover a tensor exactly once
    dependence/      which iterations must keep their order

On values, buffers and functions:

    dataflow.py      the framework for forward dataflow analyses
    code_motion.py   how far an op may be moved
    aliasing.py      whether two memrefs can share memory, judged within one function
    ownership.py     where each buffer goes, and who frees it
    calls.py         who calls whom
    arguments.py     what a function demands of its arguments; extent_rules.py holds the answer for their extents
    equivalence.py   union-find
"""
