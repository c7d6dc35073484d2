"""The memref dialect: buffers, and views of them.

memory.py    the ops that allocate, read and write buffers. Start here.
views.py     the ops that touch no element; layouts.py works out their result types
atomics.py   the atomic updates
dma.py       copies that may run in the background
patterns.py  the canonical patterns; those that serve tensors too are in ../shaped/
"""

from pyopt.dialects.memref.atomics import AtomicRMW, AtomicYield, GenericAtomicRMW
from pyopt.dialects.memref.dma import DmaStart, DmaWait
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
