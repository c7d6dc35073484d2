"""For code that takes a tensor or a memref alike. It is not a dialect, and defines no op of its own.

    building.py   builds the tensor op or the memref op, whichever suits a value's type. Start here.
    extents.py    finds where a dynamic extent comes from
    patterns.py   the canonical patterns that serve both dialects; reshape_patterns.py has more

It also offers the op families of ../common/tensor_memref.py, so `shaped.Dim` matches tensor.dim and memref.dim.
"""

from pyopt.dialects.common.tensor_memref import (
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
    collapsed_shape,
    could_match,
    groups_around,
    overrun,
    refines,
    same_indices,
)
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
from pyopt.dialects.shaped.extents import dim, formula_for, is_extent, known, reify, sizes, trace, updated_operand
