"""How far down a read of a tensor may move.

A tensor is a value, so it could be read at any time. But `to_tensor restrict` lends it a buffer, which the program may
change or free once it is done with the tensor, and `dealloc_tensor` ends any tensor.
"""

from __future__ import annotations

from pyopt.dialects import bufferization, cf
from pyopt.ir import Effect, Operation

CHANGES = Effect.WRITE, Effect.FREE, Effect.UNKNOWN


def segments_between_writes(root: Operation) -> list[list[Operation]]:
    """Cut each block within `root` into lists of consecutive ops, at the ops that may change or free a tensor.

    A read of a tensor may move anywhere within its list.
    """
    ops = root.walk()
    tensors_end = any(
        isinstance(op, bufferization.DeallocTensor) or (isinstance(op, bufferization.ToTensor) and op.restrict)
        for op in ops
    )
    runs: list[list[Operation]] = []
    for block in (block for op in ops for region in op.regions for block in region.blocks):
        runs.append([])
        for op in block:
            runs[-1].append(op)
            if tensors_end and any(effect in CHANGES for effect in _effects(op)):
                runs.append([])
    return [run for run in runs if run]


def _effects(op: Operation) -> list[Effect]:
    return [effect for inner in op.walk() if not isinstance(inner, cf.Assert) for effect, _ in inner.effects()]
