"""Small programs for the transforms of one op, and checks that a transform keeps their meaning or changes nothing."""

import re
from collections import Counter

import numpy as np
import pytest

import pyopt
from pyopt.ir import OPS, verify
from pyopt.rewrite import Refused


def function(arguments, body, dynamic=False):
    """`arguments` is like "a:7x5 b:5x6". The body writes `$a` for "%a : its type" and `@a` for the type alone.

    The function returns %r, which has the type of the last argument. Gives its text, and values to call it with.
    """
    shapes = {name: re.findall(r"\d+", shape) for name, shape in (each.split(":") for each in arguments.split())}
    types = {name: "".join(f"{'?' if dynamic else n}x" for n in shape) for name, shape in shapes.items()}
    types = {name: f"tensor<{shape}f32>" for name, shape in types.items()}
    last = [*types.values()][-1]

    def typed(found):
        names = re.findall(r"\w+", found[0])
        return f"{', '.join('%' + name for name in names)} : {', '.join(types[name] for name in names)}"

    body = re.sub(r"@(\w+)", lambda found: types[found[1]], re.sub(r"\$\w+(, \$\w+)*", typed, body))
    signature = ", ".join(f"%{name}: {type}" for name, type in types.items())
    text = f"""func.func @f({signature}) -> {last} {{
      %zero = arith.constant 0.0 : f32
      %two = arith.constant 2.0 : f32
      {body}
      return %r : {last} }}"""
    rng = np.random.default_rng(0)
    return text, [rng.integers(-9, 9, [*map(int, shape)]).astype(np.float32) for shape in shapes.values()]


def generic(loops, accesses, operands, body, reduced=""):
    """A linalg.generic whose body has %x, %y and so on for its inputs and %o for its output, and yields %v."""
    maps = [f"affine_map<({', '.join(loops)}) -> ({access})>" for access in accesses.split(";")]
    iterators = ", ".join('"reduction"' if loop in reduced else '"parallel"' for loop in loops)
    arguments = ", ".join(f"%{name}: f32" for name in [*"xyz"[: len(maps) - 1], "o"])
    return f"""linalg.generic {{indexing_maps = [{", ".join(maps)}], iterator_types = [{iterators}]}} {operands} {{
      ^bb0({arguments}):
        {body}
        linalg.yield %v : f32
      }} -> @{re.findall(r"[a-z]+", operands)[-1]}"""


def on_buffers(program):
    return str(pyopt.run_passes(program[0], "-bufferize-module")), program[1]


def find(module, name, number=0):
    return module.walk(OPS[name if "." in name else f"linalg.{name}"])[number]


def transformed(program, transform):
    """Applies `transform(module)`, checks that the results are as before, and gives how many of each op there are."""
    text, arguments = program
    module = pyopt.parse(text)
    transform(module)
    verify(module)
    wanted, got = (pyopt.interpret(each).f(*map(np.copy, arguments)) for each in (text, str(module)))
    np.testing.assert_allclose(got, wanted, rtol=1e-5, err_msg=str(module))
    return Counter(op.name.removeprefix("linalg.") for op in module.walk())


def refused(program, transform, reason):
    module = pyopt.parse(program[0])
    before = str(module)
    with pytest.raises(Refused, match=reason):
        transform(module)
    assert str(module) == before


def matmul(dynamic=False, m=7, k=5, n=6):
    return function(f"a:{m}x{k} b:{k}x{n} c:{m}x{n}", "%r = linalg.matmul ins($a, $b) outs($c) -> @c", dynamic)


def dense_layer(dynamic=False):
    body = """%i = linalg.fill ins(%two : f32) outs($c) -> @c
      %e = linalg.abs ins($a) outs($a) -> @a
      %p = linalg.matmul ins(%e, %b : @a, @b) outs(%i : @c) -> @c
      %r = linalg.add ins(%p, %c : @c, @c) outs($c) -> @c"""
    return function("a:7x5 b:5x6 c:7x6", body, dynamic)


def convolution(dynamic=False):
    body = "%r = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>} ins($a, $b) outs($c) -> @c"
    return function("a:2x11x3 b:3x3x4 c:2x5x4", body, dynamic)


def row_maximum(dynamic=False):
    """Of negative numbers, so that padding with 0 would show."""
    body = "%m = math.absf %x : f32 %n = arith.subf %zero, %m : f32 %v = arith.maximumf %o, %n : f32"
    text, (a, c) = function("a:5x7 c:5", "%r = " + generic("ij", "i, j; i", "ins($a) outs($c)", body, "j"), dynamic)
    return text, [np.abs(a) + 1, c - 99]


def weighted_sum(dynamic=False):
    """Each element times its linalg.index."""
    body = """%j = linalg.index 1 : index %n = arith.index_cast %j : index to i32 %w = arith.sitofp %n : i32 to f32
      %p = arith.mulf %x, %w : f32 %v = arith.addf %o, %p : f32"""
    return function("a:5x12 c:5", "%r = " + generic("ij", "i, j; i", "ins($a) outs($c)", body, "j"), dynamic)


def pack(shape="7x5", packed="2x3x3x4"):
    fields = "outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [3, 4]"
    return function(
        f"a:{shape} c:{packed}", f"%r = linalg.pack %a padding_value(%two : f32) {fields} into %c : @a -> @c"
    )


def unpack(shape="7x5", packed="2x3x3x4"):
    fields = "outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [3, 4]"
    return function(f"a:{packed} c:{shape}", f"%r = linalg.unpack %a {fields} into %c : @a -> @c")


def pad(low="1, 0", high="2, 3", dynamic=False):
    body = f"%r = tensor.pad %a low[{low}] high[{high}] {{ ^bb0(%i: index, %j: index): tensor.yield %two : f32 }}"
    return function("a:3x4 c:6x7", body + " : @a to @c", dynamic)
