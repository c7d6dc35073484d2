"""Tiling: an op becomes loops over the same op on slices of its operands.

An op's *loops* are the dimensions of its iteration space, such as a matmul's m, n and k. To *cut* a loop is to give it
a tile size. A *tile* is a box in the iteration space, a *window* is the slice of an operand that a tile touches, and a
*piece* is the smaller op that computes one tile.

Read these first, in this order:

    api.py               tile, tile_to_forall, tile_and_fuse and split: what callers use
    interface.py         `Tileable`, which is MLIR's TilingInterface: an op builds one tile of itself
    nest.py              `Nest` puts the loops around that tile
    ops/                 the `Tileable` of each kind of op

These build on them:

    tensor_fusion.py     a consumer and its producers, tiled as one; views.py gets past slices and reshapes
    buffer_fusion.py     the same for neighbouring ops on memrefs
    fusion_into_loop.py  fuse_into: a producer joins a loop that exists already
    promotion.py         promote: copies of tiles in buffers of their own
    tile_pass.py         the -tile pass
"""

from pyopt.transforms.tile.api import Parts, Tiled, split, tile, tile_and_fuse, tile_to_forall
from pyopt.transforms.tile.buffer_fusion import ChainTiling
from pyopt.transforms.tile.fusion_into_loop import fuse_into
from pyopt.transforms.tile.nest import Nest
from pyopt.transforms.tile.ops.structured import StructuredTiling
from pyopt.transforms.tile.promotion import Promoted, promote
from pyopt.transforms.tile.tensor_fusion import FusedTiling
