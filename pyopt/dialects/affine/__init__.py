"""The affine dialect: indices, bounds and conditions as affine maps of values, which are easy to reason about."""

from pyopt.dialects.affine.access import Access, Load, Prefetch, Read, Store, VectorLoad, VectorStore, Write
from pyopt.dialects.affine.arithmetic import Apply, DelinearizeIndex, Extremum, LinearizeIndex, Max, Min
from pyopt.dialects.affine.builders import apply, maximum, minimum
from pyopt.dialects.affine.control import For, If, Parallel, Yield
