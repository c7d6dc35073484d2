"""The ops that can be tiled, each with its implementation of `Tileable`.

softmax.py     linalg.softmax. The shortest, so start here.
structured.py  linalg.generic and the named ops
relayout.py    tensor.pad, linalg.pack and linalg.unpack
"""

from __future__ import annotations

from pyopt.dialects import linalg, tensor
from pyopt.ir import Operation
from pyopt.transforms.tile.interface import Tileable
from pyopt.transforms.tile.ops.relayout import PackTiling, PadTiling, UnPackTiling
from pyopt.transforms.tile.ops.softmax import SoftmaxTiling
from pyopt.transforms.tile.ops.structured import StructuredTiling


def tiling_of(op: Operation, may_gather: bool = True) -> Tileable | None:
    match op:
        case linalg.Structured():
            return StructuredTiling(op, may_gather)
        case tensor.Pad():
            return PadTiling(op)
        case linalg.Pack():
            return PackTiling(op)
        case linalg.UnPack():
            return UnPackTiling(op)
        case linalg.Softmax():
            return SoftmaxTiling(op)
    return None
