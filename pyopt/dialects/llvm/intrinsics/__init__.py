"""The `llvm.intr.*` ops, each of which stands for a call of one of LLVM's intrinsics. Start at base.py.

`intrinsic("sqrt")` gives the class of `llvm.intr.sqrt`. Most have no class statement of their own: they are one word
in a call of `define`, at the end of arithmetic.py, vectors.py or memory.py.
"""

from pyopt.dialects.llvm.intrinsics.arithmetic import Abs, ConstrainedFPTrunc, PowI
from pyopt.dialects.llvm.intrinsics.base import Argument, Intrinsic, intrinsic
from pyopt.dialects.llvm.intrinsics.memory import (
    Assume,
    CompressStore,
    ExpandLoad,
    MaskedGather,
    MaskedLoad,
    MaskedScatter,
    MaskedStore,
    Memcpy,
    Memset,
    Prefetch,
    StackRestore,
    StackSave,
    Trap,
)
from pyopt.dialects.llvm.intrinsics.vectors import (
    Deinterleave2,
    GetActiveLaneMask,
    Interleave2,
    StepVector,
    VectorExtract,
    VectorInsert,
    VScale,
)
