"""The linalg dialect: loop nests over tensors and memrefs, written as indexing maps and a scalar body.

structured.py  what all structured ops share, and linalg.generic. Start here.
named.py       the families of ops whose name implies their maps and body; arithmetic.py builds those bodies
contractions.py, convolutions.py, pointwise.py   the members of those families
primitives.py  map, reduce, transpose and broadcast
composite.py   pack, unpack and softmax, which are not structured ops
patterns.py    the canonical patterns; movement_patterns.py has more
"""

from pyopt.dialects.linalg import convolutions  # it defines ops that need no Python names
from pyopt.dialects.linalg.composite import Pack, Relayout, Softmax, UnPack
from pyopt.dialects.linalg.contractions import (
    BatchMatmul,
    BatchMatvec,
    BatchMmt4D,
    BatchReduceMatmul,
    BatchVecmat,
    Contract,
    Dot,
    Matmul,
    Matvec,
    Mmt4D,
    Remappable,
    Vecmat,
)
from pyopt.dialects.linalg.named import Named
from pyopt.dialects.linalg.pointwise import FUNCTIONS, Copy, Elementwise, Fill, FillRng2D, copy, fill
from pyopt.dialects.linalg.primitives import Broadcast, Map, Rearranging, Reduce, Transpose, inverse_permutation
from pyopt.dialects.linalg.structured import (
    ITERATOR_TYPES,
    PARALLEL,
    REDUCTION,
    Generic,
    Index,
    Structured,
    Yield,
    build_body,
    generic,
    iterators_for,
    loop_sources,
    result_types,
    scalar_type,
    shape_of,
)
