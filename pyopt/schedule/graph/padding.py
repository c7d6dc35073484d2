"""Pads a large argument one plane at a time, as a pooling needs it, so that the padded copy stays in a cache.

A tensor that the function computes needs no such copy, since -compute-in-place has it made inside its padding.
"""

from __future__ import annotations

import math

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_contraction
from pyopt.dialects import func, linalg, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Index
from pyopt.ir.affine import Dim
from pyopt.target import Target
from pyopt.target.machine import machine_of
from pyopt.target.tile_sizes import element_size
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.tensor_fusion import FusedTiling
from pyopt.transforms.utils.tidy import tidying

SMALLEST_PLANE = 1024  # elements; for fewer, the calls for each plane would cost more than they save


def fuse_padding(module: Module, *, target: Target) -> None:
    """Where a pooling reads a padded argument that is too large for the cache, pad and pool one plane at a time."""
    with tidying(module):
        for pad in module.walk(tensor.Pad):
            if pad.parent and _is_large_argument(pad, machine_of(target).l2_bytes) and (op := _pooling_of(pad)):
                tiling = FusedTiling(StructuredTiling(op))
                planes: dict[int, Index] = {loop: 1 for loop in _plane_loops(pad, op) if tiling.is_independent(loop)}
                nest = Nest(tiling)
                sizes, _ = nest.possible(planes)
                if sizes:
                    nest.parallel(sizes, "forall")


def _is_large_argument(pad: tensor.Pad, cache_bytes: int) -> bool:
    type = pad.result.type
    is_argument = isinstance(pad.source.owner, Block) and isinstance(pad.parent_op, func.Func)
    return is_argument and type.is_static and type.size * element_size(pad.result) > cache_bytes


def _pooling_of(pad: tensor.Pad) -> linalg.Structured | None:
    """The pad's only user, if that is a reduction but no contraction. -choose-layouts sees to convolutions."""
    op = next(iter(pad.result.users), None)
    if len(pad.result.uses()) != 1 or not isinstance(op, linalg.Structured) or op.parent is not pad.parent:
        return None
    is_pooling = pad.result in op.inputs and not structured.is_elementwise(op) and not match_contraction(op)
    return op if is_pooling and len(op.results) == 1 else None


def _plane_loops(pad: tensor.Pad, op: linalg.Structured) -> list[int]:
    """The loops along the leading dimensions that are not padded, as far as they leave planes of a useful size."""
    shape = pad.result.type.static_shape
    loops: list[int] = []
    for dim, expr in enumerate(op.maps[op.operands.index(pad.result)].results):
        is_padded = pad.mixed_low[dim] != 0 or pad.mixed_high[dim] != 0
        if is_padded or not isinstance(expr, Dim) or math.prod(shape[dim + 1 :]) < SMALLEST_PLANE:
            break
        if shape[dim] > 1:
            loops += expr.dims
    return loops
