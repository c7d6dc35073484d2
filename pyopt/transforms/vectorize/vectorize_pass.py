"""The -vectorize pass."""

from __future__ import annotations

from typing import Annotated

from pyopt.dialects import linalg, vector
from pyopt.dialects.builtin import Module
from pyopt.rewrite import Refused
from pyopt.transforms.utils.tidy import tidying
from pyopt.transforms.vectorize.forward import forward_writes
from pyopt.transforms.vectorize.structured import vectorize


def vectorize_all(
    module: Module,
    *,
    scalable: Annotated[bool, "use scalable vectors along each op's innermost loop, whatever its extent"] = False,
    pad: Annotated[bool, "round a matrix product's rows up to a power of two, which LLVM keeps in registers"] = False,
) -> None:
    """Turn small structured ops into vector ops, with masks for partial tiles.

    A contraction becomes a vector.contract, and a tensor.extract in a body a vector.gather. An accumulator stays in
    registers across the loops around it, where they do nothing else. An op is small if its extents have known bounds
    that multiply to 4096 at most, so tile first. Any other op is left to loops, and --remarks says why.
    """
    old = set(module.walk(vector.TransferWrite))
    with tidying(module):
        for op in reversed(module.walk(linalg.Structured)):
            try:
                vectorize(op, scalable=scalable, pad=pad)
            except Refused as refusal:
                op.remark(f"is not vectorized: {refusal.reason}")
    for block in dict.fromkeys(write.block for write in module.walk(vector.TransferWrite) if write not in old):
        forward_writes(block)
