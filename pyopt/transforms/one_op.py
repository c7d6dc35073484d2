"""The transforms of one op that are public. docs/python-ir.md describes them.

Each gives back the ops and loops that it made, or raises `Refused` having changed nothing.
"""

# ruff: noqa: F401 (this module only gathers names)

from pyopt.rewrite import Refused
from pyopt.transforms.loops import (
    coalesce,
    forall_to_for,
    forall_to_parallel,
    fuse_sibling,
    hoist_invariants,
    outline,
    peel,
    unroll,
    unroll_and_jam,
)
from pyopt.transforms.structured.generic import generalize, interchange
from pyopt.transforms.structured.img2col import img2col
from pyopt.transforms.structured.lowering import lower_pack, lower_unpack
from pyopt.transforms.structured.packing import pack
from pyopt.transforms.structured.padding import hoist_pad, pad
from pyopt.transforms.structured.reductions import split_reduction, tile_reduction
from pyopt.transforms.structured.specialize import specialize
from pyopt.transforms.tile import fuse_into, promote, split, tile, tile_and_fuse, tile_to_forall
from pyopt.transforms.vectorize import vectorize, vectorize_with_sizes
