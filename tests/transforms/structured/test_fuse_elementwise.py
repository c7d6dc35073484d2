"""Fusing random graphs of linalg ops keeps their meaning."""

import random

import numpy as np
import pytest

from pyopt.interpreter import Interpreter
from pyopt.ir import verify
from pyopt.syntax import parse
from pyopt.transforms.cleanup.canonicalize import canonicalize
from pyopt.transforms.structured.fuse_elementwise import fuse_elementwise

SIDE = 3
SUBSCRIPTS = ["i, j", "j, i", "i, i", "j, 0", "2 - i, j", "(i + j) mod 3, j"]


def random_op(rng, values, type):
    """One op on square matrices of integers, which takes mostly the latest values."""
    a, b, out = (rng.choice(values[-rng.choice([1, 2, 9]) :]) for _ in range(3))
    unary, binary, outs = f"ins({a} : {type})", f"ins({a}, {b} : {type}, {type})", f"outs({out} : {type})"
    reduces = rng.random() < 0.25
    subscripts = *rng.choices(SUBSCRIPTS, [4, 4, 1, 1, 1, 1]), rng.choice(SUBSCRIPTS[:2])
    maps = [*subscripts, "i, 0" if reduces else rng.choice(SUBSCRIPTS[:2])]
    generic = f"""linalg.generic {{
        indexing_maps = [{", ".join(f"affine_map<(i, j) -> ({map})>" for map in maps)}],
        iterator_types = ["parallel", "{"reduction" if reduces else "parallel"}"]}} {binary} {outs} {{
      ^bb0(%x: i32, %y: i32, %old: i32):
        %at = linalg.index {rng.randrange(2)} : index
        %i = arith.index_cast %at : index to i32
        %p = arith.subi %x, {rng.choice(["%y", "%y", "%i"])} : i32
        %q = arith.addi %p, {"%old" if reduces else rng.choice(["%old", "%i", "%x"])} : i32
        linalg.yield %q : i32
      }} -> {type}"""
    others = [
        f"linalg.sub {binary} {outs} -> {type}",
        f"linalg.matmul {binary} {outs} -> {type}",
        f"linalg.transpose {unary} {outs} permutation = [1, 0]",
        f"linalg.fill ins(%five : i32) {outs} -> {type}",
    ]
    return generic if rng.random() < 0.6 else rng.choice(others)


def random_function(rng):
    type = rng.choice([f"tensor<{SIDE}x{SIDE}xi32>", "tensor<?x?xi32>"])
    values, lines = ["%a", "%b"], ["%five = arith.constant 5 : i32"]
    for number in range(rng.randint(2, 7)):
        lines.append(f"%{number} = {random_op(rng, values, type)}")
        values.append(f"%{number}")
    return "\n".join([f"func.func @f(%a: {type}, %b: {type}) -> {type} {{", *lines, f"return {values[-1]} : {type} }}"])


@pytest.mark.parametrize("transform", [fuse_elementwise, canonicalize])
def test_meaning_is_kept(transform):
    for seed in range(60):
        text = random_function(random.Random(seed))
        arguments = np.random.default_rng(seed).integers(-99, 99, (2, SIDE, SIDE), np.int32)
        module = parse(text)
        wanted = Interpreter(module).call("f", *arguments)
        transform(module)
        verify(module)
        np.testing.assert_array_equal(Interpreter(module, scramble=True).call("f", *arguments), wanted, err_msg=text)
