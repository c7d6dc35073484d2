"""The affine dialect: indices, bounds and conditions as affine maps of values, which are easy to reason about.

The ops are in arithmetic.py (start there), control.py and access.py. builders.py builds simplified index arithmetic for
the transforms. roles.py says which values may be dimensions or symbols, and ranges.py how large they can be. The
canonical patterns are in patterns.py and linearize_patterns.py.
"""

from pyopt.dialects.affine.access import Access, Load, Prefetch, Read, Store, VectorLoad, VectorStore, Write
from pyopt.dialects.affine.arithmetic import Apply, DelinearizeIndex, Extremum, LinearizeIndex, Max, Min
from pyopt.dialects.affine.builders import apply, maximum, minimum
from pyopt.dialects.affine.control import For, If, Parallel, Yield
