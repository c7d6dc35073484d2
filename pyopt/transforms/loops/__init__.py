"""Transforms of one loop. Each gives back the loops that it made, or raises `Refused` having changed nothing.

Those that take a `CountedLoop` serve scf.for and affine.for alike. Those that change the order of iterations ask the
dependence analysis first. The passes that drive them are in `pyopt.passes.loops` and `pyopt.passes.affine`.

Start at peel.py or unroll.py, and at bounds.py for how they read and change the bounds of either kind of loop.
"""

from pyopt.transforms.loops.bounds import Split
from pyopt.transforms.loops.coalesce import coalesce, normalize
from pyopt.transforms.loops.conditions import simplify_condition
from pyopt.transforms.loops.extrema import FOR_LOOP_CANONICALIZATION
from pyopt.transforms.loops.forall import forall_to_for, forall_to_parallel
from pyopt.transforms.loops.fusion import fuse_nests
from pyopt.transforms.loops.hoist import hoist_invariants
from pyopt.transforms.loops.outline import outline
from pyopt.transforms.loops.parallelize import for_to_while, parallelize
from pyopt.transforms.loops.peel import peel, peel_front
from pyopt.transforms.loops.scalar_replacement import replace_scalars
from pyopt.transforms.loops.siblings import fuse_sibling
from pyopt.transforms.loops.subsets import hoist_loop_invariant_subsets
from pyopt.transforms.loops.tiling import tile_nest, tile_parallel
from pyopt.transforms.loops.unroll import promote_if_one_iteration, unroll, unroll_and_jam, unroll_fully
