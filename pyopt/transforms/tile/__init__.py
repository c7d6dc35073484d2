"""Tiling: an op becomes loops over the same op on slices of its operands."""

from pyopt.transforms.tile.buffer_fusion import ChainTiling
from pyopt.transforms.tile.driver import tile
from pyopt.transforms.tile.nest import Nest
from pyopt.transforms.tile.structured import StructuredTiling
