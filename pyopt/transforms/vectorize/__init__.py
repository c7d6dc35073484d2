"""Vectorization: a small structured op becomes ops on vectors that have one dimension for each of its loops.

structured.py  vectorize: one op, with as many lanes as its extents can need
sized.py       vectorize_with_sizes: one op, with the lanes that a script gives
driver.py      the -vectorize pass
plan.py        whether an op can be vectorized, and along which loops
space.py       loops as the dimensions of vectors; reading and writing operands
emit.py        the vector ops for a body or a contraction
hoist.py       accumulators stay in registers across loops
redundant.py   hoist_redundant_transfers: the same for any transfers, when a script asks
forward.py     vectors go from one op to the next in registers
"""

from pyopt.transforms.vectorize.redundant import hoist_redundant_transfers
from pyopt.transforms.vectorize.sized import vectorize_with_sizes, vectorize_within
from pyopt.transforms.vectorize.structured import Vectorized, vectorize
