"""Random transforms of random ops: each keeps the program's meaning, or is refused and changes nothing."""

import random

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from random_programs import programs

import pyopt
from pyopt.dialects import linalg, scf, tensor
from pyopt.ir import Operation, verify
from pyopt.rewrite import Refused, simplify
from pyopt.transforms.structured.generic import interchange
from pyopt.transforms.structured.lowering import SINGLE_TILES, lower_pack, lower_unpack
from pyopt.transforms.structured.packing import pack
from pyopt.transforms.structured.padding import hoist_pad, pad
from pyopt.transforms.structured.reductions import split_reduction, tile_reduction, tile_reduction_to_forall
from pyopt.transforms.structured.specialize import specialize
from pyopt.transforms.structured.unit_dims import VIA_RESHAPES, VIA_SLICES
from pyopt.transforms.tile import fuse_into, promote, split, tile, tile_and_fuse, tile_to_forall
from pyopt.transforms.tile.ops import tiling_of
from pyopt.transforms.vectorize import hoist_redundant_transfers, vectorize, vectorize_with_sizes
from pyopt.transforms.views.tensor_slices import FOLD_EMPTY, INTO_TRANSFERS, MERGE_SLICES


def random_step(rng, module):
    """Applies one transform, to an op and with arguments that often suit it."""
    ops = [op for op in module.walk() if tiling_of(op)]
    if not ops:
        hoist_redundant_transfers(module)
        return
    op = rng.choice(ops)
    loops = range(len(tiling_of(op).loop_names))
    sizes, order = [rng.choice([0, 0, 1, 2, 3, 4]) for _ in loops], rng.sample(loops, len(loops))
    cut, flag = [loop for loop in loops if sizes[loop]], rng.random() < 0.5
    arrays = range(len(op.operands))
    around = [loop for loop in module.walk() if isinstance(loop, scf.For | scf.Forall)] or [module]
    producers = [each.owner for each in op.operands if isinstance(each.owner, Operation)] or [op]
    for_any = [
        lambda: tile(op, sizes, interchange=order, peel=flag),
        lambda: tile_to_forall(op, sizes) if flag else tile_to_forall(op, num_threads=sizes),
        lambda: tile_and_fuse(op, sizes, interchange=order, forall=flag, through_views=True),
        lambda: fuse_into(op, rng.choice(around)),
        lambda: fuse_into(rng.choice(producers), rng.choice(around)),
        lambda: split(op, rng.randrange(3), rng.randrange(5)),
        lambda: vectorize_with_sizes(op, [] if flag else [rng.choice([7, 8]) for _ in loops]),
        lambda: simplify(module, rng.choice([VIA_RESHAPES, VIA_SLICES, SINGLE_TILES]) + FOLD_EMPTY),
        lambda: simplify(module, INTO_TRANSFERS + MERGE_SLICES),
    ]
    by_kind = {
        linalg.Pack: [lambda: lower_pack(op, flag)] * 3,
        linalg.UnPack: [lambda: lower_unpack(op, flag)] * 3,
        tensor.Pad: [lambda: hoist_pad(op, rng.randint(1, 3), order if flag else ())] * 6,
        linalg.Structured: [
            lambda: interchange(op, order),
            lambda: specialize(op),
            lambda: vectorize(op),
            lambda: promote(op, arrays if flag else [rng.choice(arrays)], full_tiles=arrays if flag else ()),
            lambda: pad(op, cut, multiples=[sizes[loop] for loop in cut], nofold=[0], dynamic=flag),
            lambda: pack(op, sizes),
            lambda: tile_reduction(op, sizes),
            lambda: tile_reduction_to_forall(op, sizes) if flag else tile_reduction_to_forall(op, num_threads=sizes),
            lambda: split_reduction(op, rng.choice([2, 3]), rng.randrange(2), inner_parallel=flag),
        ],
    }
    rng.choice(for_any + [step for kind, steps in by_kind.items() if isinstance(op, kind) for step in steps])()


def outcome(text, arguments):
    arguments = [argument.copy() for argument in arguments]
    results = pyopt.interpret(text).f(*arguments)
    return [*(results if isinstance(results, tuple) else [] if results is None else [results]), *arguments]


def apply_random_steps(rng, module):
    for _ in range(6):
        before = str(module)
        try:
            random_step(rng, module)
        except Refused:
            assert str(module) == before
        verify(module)


@pytest.mark.fuzz
@given(programs(), st.integers())
def test_transforms_keep_meaning(program, seed):
    module = pyopt.parse(program.text)
    apply_random_steps(random.Random(seed), module)
    try:
        results = outcome(str(module), program.arguments)
    except pyopt.Error as error:
        assume("longer than its vector size" not in str(error))  # random vector sizes may be too small, and say so
        raise
    for got, wanted in zip(results, outcome(program.text, program.arguments), strict=True):
        np.testing.assert_array_equal(got, wanted, err_msg=str(module))
