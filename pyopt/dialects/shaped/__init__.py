"""What tensors and memrefs have in common. It is not a dialect: it has no ops of its own.

    ops.py            the families that both dialects' ops derive from, such as Dim, Cast and Slice. Start here.
    building.py       builds the tensor op or the memref op, whichever suits a value's type
    extents.py        finds where a dynamic extent comes from
    patterns.py       canonical patterns of both dialects; reshapes.py and view_patterns.py have more

The two dialects import ops.py, while building.py and extents.py import the two dialects. So the helpers of those two
files, such as `shaped.dim`, are imported only when they are first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pyopt.dialects.shaped.ops import (
    WINDOW,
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
    could_match,
    overrun,
    refines,
    same_indices,
    with_dimensions,
)

if TYPE_CHECKING:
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
else:
    _HELPERS = {
        "building": ("ALIGNMENT", "allocate", "allocate_as", "cast", "expand", "insert_slice", "take_slice", "uncast"),
        "extents": ("dim", "formula_for", "known", "reify", "sizes", "trace", "updated_operand"),
    }

    def __getattr__(name: str) -> object:
        for module, names in _HELPERS.items():
            if name in names:
                helper = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return helper
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
