"""The memref dialect: buffers, and views of them.

Start at memory.py, whose ops allocate, read and write buffers. The ops of views.py touch no element, and layouts.py
works out their result types. atomics.py has the atomic updates. The canonical patterns are in ../shaped/.
"""

from pyopt.dialects.memref.atomics import AtomicRMW, AtomicYield, GenericAtomicRMW
from pyopt.dialects.memref.layouts import any_strides, collapsed_type, expanded_type, subview_type, transposed_type
from pyopt.dialects.memref.memory import (
    Access,
    Alloc,
    Alloca,
    AllocaScope,
    AllocaScopeReturn,
    Allocation,
    Copy,
    Dealloc,
    GetGlobal,
    Global,
    Load,
    Prefetch,
    Realloc,
    Store,
)
from pyopt.dialects.memref.views import (
    AssumeAlignment,
    Cast,
    CollapseShape,
    Dim,
    DistinctObjects,
    ExpandShape,
    ExtractAlignedPointerAsIndex,
    ExtractStridedMetadata,
    MemorySpaceCast,
    Rank,
    ReinterpretCast,
    Reshape,
    SubView,
    Transpose,
    View,
    ViewLike,
)
