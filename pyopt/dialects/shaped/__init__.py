"""What tensors and memrefs have in common: families of ops, and helpers that serve both."""

from pyopt.dialects.shaped.building import (
    ALIGNMENT,
    allocate,
    allocate_as,
    cast,
    expand,
    insert_slice,
    take_slice,
    uncast,
)
from pyopt.dialects.shaped.extents import dim, formula_for, known, reify, sizes, trace, updated_operand
from pyopt.dialects.shaped_ops import (
    Cast,
    CollapseShape,
    Dim,
    ExpandShape,
    Rank,
    Regroup,
    Reshape,
    Sized,
    Slice,
    Strided,
    same_indices,
)
