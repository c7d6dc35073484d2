"""Transforms of one loop. Each gives back the loops that it made, or raises `Refused` having changed nothing.

Those that take a `CountedLoop` serve scf.for and affine.for alike. The passes that drive them are in
`pyopt.passes.loops` and `pyopt.passes.affine`. Start at peel.py.

These keep the order of the iterations:

    bounds.py              how the others read and change the bounds of either kind of loop
    peel.py, coalesce.py   a loop is split in two, and a nest merged into one loop
    forall.py              scf.forall becomes other kinds of loop
    subsets.py             a loop carries just the part of a tensor that it updates
    extrema.py             affine.min and affine.max are simplified with the bounds of loops
    conditions.py          so is the condition of an affine.if
    outline.py             a loop moves into a function of its own

These may reorder accesses to memory, so they ask the dependence analysis first:

    parallelize.py         affine.for becomes affine.parallel. The shortest use of that analysis.
    hoist.py               loop-invariant code motion
    unroll.py              unrolling, and unroll-and-jam
    tiling.py              tiling of loop nests; tile/ does it for linalg ops
    siblings.py            fusion of two loops that have the same bounds
    fusion.py              fusion of a producer nest into its consumer
    scalar_replacement.py  stored values are forwarded to later loads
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
