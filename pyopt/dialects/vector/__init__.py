"""The vector dialect: n-D vectors of fixed or scalable size, held in registers.

elements.py    putting vectors together, and taking them apart. Start here.
shapes.py      rearranging their elements
reductions.py  reductions and contractions; kinds.py has the operations that they combine with
transfers.py   transfer_read and transfer_write, which vectorization makes
memory.py      the loads and stores that transfers are lowered to
masks.py       masks, and vector.mask
axes.py        helpers for types with scalable dimensions
patterns.py    the canonical patterns; view_patterns.py, lane_patterns.py and memory_patterns.py have more
"""

from pyopt.dialects.vector.axes import Axis, axes_of, mask_type, part_type, vector_of
from pyopt.dialects.vector.elements import (
    POISON_INDEX,
    Broadcast,
    Extract,
    FromElements,
    Insert,
    Print,
    Step,
    ToElements,
    VectorScale,
)
from pyopt.dialects.vector.kinds import KINDS, combine, kind_of, neutral
from pyopt.dialects.vector.masks import ConstantMask, CreateMask, Mask, Maskable, Yield, is_all_true
from pyopt.dialects.vector.memory import (
    Access,
    CompressStore,
    ExpandLoad,
    Gather,
    Load,
    MaskedLoad,
    MaskedStore,
    Scatter,
    Store,
    TypeCast,
)
from pyopt.dialects.vector.reductions import FMA, Contraction, MultiDimReduction, OuterProduct, Reduction, Scan
from pyopt.dialects.vector.shapes import (
    BitCast,
    Deinterleave,
    ExtractStridedSlice,
    InsertStridedSlice,
    Interleave,
    ScalableExtract,
    ScalableInsert,
    ShapeCast,
    Shuffle,
    Transpose,
)
from pyopt.dialects.vector.transfers import Transfer, TransferRead, TransferWrite
