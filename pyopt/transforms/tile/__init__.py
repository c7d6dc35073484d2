"""Tiling: an op becomes loops over the same op on slices of its operands.

tiling.py         tile, tile_to_forall, tile_and_fuse and split: the transforms of one op. Start here.
levels.py         tile_where_possible, which warns of a loop that must stay whole, and tiles the others
loop_fusion.py    fuse_into, for a loop that exists already
promotion.py      promote: copies of tiles in buffers of their own
driver.py         the -tile pass

tileable.py       what an op must say about its tile
nest.py           the loops around a tile
tilings.py        the ops that can be tiled: see structured.py, relayout.py and softmax.py
tensor_fusion.py  an op and its producers, tiled as one; views.py gets past slices and reshapes
buffer_fusion.py  the same for neighbouring ops on memrefs
"""

from pyopt.transforms.tile.api import Parts, Tiled, split, tile, tile_and_fuse, tile_to_forall
from pyopt.transforms.tile.buffer_fusion import ChainTiling
from pyopt.transforms.tile.fusion_into_loop import fuse_into
from pyopt.transforms.tile.nest import Nest
from pyopt.transforms.tile.ops.structured import StructuredTiling
from pyopt.transforms.tile.promotion import Promoted, promote
from pyopt.transforms.tile.tensor_fusion import FusedTiling
