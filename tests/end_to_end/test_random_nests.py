"""Random loop nests mean the same after random loop passes, and after random transforms of one loop."""

import random
import shlex

import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st
from random_nests import SIDE, program

import pyopt
from pyopt.analysis.arguments import DISTINCT_ARGUMENTS
from pyopt.analysis.indices import Indices
from pyopt.dialects import affine
from pyopt.ir import verify
from pyopt.ir.diagnostics import reporting_to
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.rewrite import Refused
from pyopt.transforms import loops
from pyopt.transforms.loops.bounds import redefine

PASSES = """-affine-loop-tile=tile-size=2 -affine-loop-tile=tile-sizes=3,2 -affine-loop-tile='tile-size=4 separate'
-affine-loop-unroll=unroll-factor=2 -affine-loop-unroll='unroll-factor=4 cleanup-unroll' -affine-loop-unroll=unroll-full
-affine-loop-unroll-jam=unroll-jam-factor=2 -affine-loop-fusion -affine-loop-fusion -affine-loop-fusion=maximal
-affine-loop-normalize -affine-loop-normalize=promote-single-iter -affine-loop-coalescing
-affine-loop-invariant-code-motion -affine-parallelize -affine-parallelize=parallel-reductions -affine-scalrep
-affine-simplify-structures -canonicalize -lower-affine -scf-for-loop-peeling -scf-for-loop-peeling=peel-front
-scf-for-loop-canonicalization -scf-for-to-while -scf-parallel-loop-fusion
-scf-parallel-loop-tiling=parallel-loop-tile-sizes=2
-scf-parallel-loop-tiling='parallel-loop-tile-sizes=3 no-min-max-bounds'
"""
TRANSFORMS = [
    lambda loop: loops.unroll(loop, 3),
    lambda loop: loops.unroll_and_jam(loop, 2),
    lambda loop: loops.outline(loop, "f"),
    lambda loop: loops.fuse_sibling(next((op for op in loop.block if op is not loop and op.regions), loop), loop),
    loops.peel,
    loops.peel_front,
    loops.coalesce,
    loops.promote_if_one_iteration,
    loops.hoist_invariants,
]
seeds = st.integers(0, 2**32)
fewer = settings(max_examples=settings.default.max_examples // 3)  # each interprets thousands of ops


def outcome(module, name, numbers, passes_one_twice=False):
    a, b = np.random.default_rng(0).integers(-99, 99, (2, SIDE, SIDE), dtype=np.int32)
    return [*pyopt.interpret(module)[name](a, a if passes_one_twice else b, *numbers), a, b]


def reverse_parallel_loops(module):
    """The interpreter runs them in order, which would hide a dependence."""
    for loop in module.walk(affine.Parallel):
        ((bounds,), (variable,)) = (indices := Indices()).bounds(loop), loop.induction_variables
        if bounds.is_simple:
            redefine(variable, indices, bounds.lower * 2 + (bounds.trips - 1) * bounds.step - indices.expr(variable))


def assert_same_meaning(before, after, rng):
    verify(after)
    reverse_parallel_loops(after)
    numbers = rng.randint(0, 3), rng.choice([-2, 0, 5, 6, 7, 7]), rng.randint(1, 4)
    calls = [("g", numbers)]
    if not any(DISTINCT_ARGUMENTS in function.attributes for function in after.body):
        calls.append(("g", numbers, True))
    for call in calls:
        for got, want in zip(outcome(after, *call), outcome(before, *call), strict=True):
            np.testing.assert_array_equal(got, want, err_msg=f"{call}\n{before}\n{after}")


@pytest.mark.fuzz
@fewer
@given(seeds)
def test_passes_keep_meaning(seed):
    rng = random.Random(seed)
    before = pyopt.parse(program(rng, rng.choice(["affine"] * 4 + ["scf"])))
    flags = shlex.join(rng.choices(shlex.split(PASSES), k=rng.randint(1, 4)))
    note(flags)
    with reporting_to(lambda warning: None):
        assert_same_meaning(before, pyopt.run_passes(before.clone(), flags), rng)


@pytest.mark.fuzz
@fewer
@given(seeds)
def test_transforms_keep_meaning_or_change_nothing(seed):
    rng = random.Random(seed)
    before = pyopt.parse(program(rng, rng.choice(["affine", "scf"])))
    after = before.clone()
    for transform in rng.choices(TRANSFORMS, k=3):
        text = str(after)
        try:
            for loop in rng.choices(found, k=1) if (found := after.walk(CountedLoop)) else ():
                transform(loop)
        except Refused:
            assert str(after) == text
    assert_same_meaning(before, after, rng)
