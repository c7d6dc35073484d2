"""Vectorization: a small structured op becomes ops on vectors that have one dimension for each of its loops.

Each *lane*, or element of such a vector, computes one iteration. Where a loop may have fewer iterations than it has
lanes, a mask turns the others off.

    structured.py      vectorize: one op, with as many lanes as its extents can need. Start here.
    plan.py            whether an op can be vectorized, and along which loops
    space.py           loops as the dimensions of vectors; reading and writing operands
    emit.py            the vector ops for a body or a contraction
    sized.py           vectorize_with_sizes: one op, with the lanes that a script gives
    vectorize_pass.py  the -vectorize pass

These then keep vectors in registers:

    hoist.py           an accumulator, across the loops around its op
    redundant.py       hoist_redundant_transfers: any vector that a loop reads again and again
    forward.py         a vector that one op writes and the next reads
"""

from pyopt.transforms.vectorize.redundant import hoist_redundant_transfers
from pyopt.transforms.vectorize.sized import vectorize_with_sizes, vectorize_within
from pyopt.transforms.vectorize.structured import Vectorized, vectorize
