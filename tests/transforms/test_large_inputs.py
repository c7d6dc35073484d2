"""Passes get through deep nests and long chains."""

import pytest

from pyopt import run_passes
from pyopt.dialects.shaped.extents import MAX_STEPS
from pyopt.ir import verify
from pyopt.passes.table import PASSES
from pyopt.syntax import parse

DEPTH, LENGTH = 300, 2000


def run(text, *names):
    module = parse(text)
    for name in names:
        PASSES[name].function(module)
    verify(module)
    return module


def count(module, name):
    return sum(op.name == name for op in module.walk())


def nest(head):
    loops = "".join(head.replace("%i", f"%i{level}") + " {\n" for level in range(DEPTH))
    return f"""func.func @f(%n: index, %m: memref<index>) {{
      {loops} %x = arith.muli %n, %n : index
      memref.store %x, %m[] : memref<index> {"}" * DEPTH}
      return
    }}"""


@pytest.mark.parametrize("head", ["affine.for %i = 0 to %n", "scf.forall (%i) in (%n)"])
def test_deep_nest_is_lowered(head):
    passes = "canonicalize", "cse", "inline", "loop-invariant-code-motion", "lower-affine", "convert-scf-to-cf"
    module = run(nest(head), *passes)
    assert count(module, "cf.cond_br") == DEPTH
    assert "arith.muli" in [op.name for op in module.body.first.body]


def test_deep_nest_of_single_trips_collapses():
    assert count(run(nest("affine.for %i = 0 to 1"), "canonicalize"), "affine.for") == 0


def chain_of_maps(expr):
    steps = "".join(f"%x{n + 1} = affine.apply #step(%x{n})\n" for n in range(LENGTH))
    return f"""#step = affine_map<(d0) -> ({expr})>
    func.func @f(%m: memref<?xindex>) {{
      affine.for %x0 = 0 to 9 {{ {steps} affine.store %x0, %m[%x{LENGTH}] : memref<?xindex> }}
      return
    }}"""


def test_linear_chain_composes_into_one_map():
    (store,) = (op for op in run(chain_of_maps("d0 + 1"), "canonicalize").walk() if op.name == "affine.store")
    assert store.map.evaluate([1]) == [LENGTH + 1]


def test_other_chains_stop_composing():
    module = run(chain_of_maps("(d0 * 3 + d0 floordiv 2) mod 7"), "canonicalize")
    assert LENGTH // 10 < count(module, "affine.apply") < LENGTH


def test_chain_of_calls_is_inlined():
    functions = "".join(f"func.func private @f{n}() {{ call @f{n + 1}() : () -> ()\nreturn }}\n" for n in range(LENGTH))
    module = run(functions.replace("private", "", 1) + f"func.func private @f{LENGTH}()", "inline")
    assert (count(module, "func.func"), count(module, "func.call")) == (2, 1)


def test_doubling_calls_do_not_explode():
    calls = [f"call @f{n + 1}() : () -> ()\n" * 2 for n in range(60)]
    functions = "".join(f"func.func @f{n}() {{ {text} return }}\n" for n, text in enumerate(calls))
    assert len(run(functions + "func.func private @f60()", "inline").walk()) < 60 * 1000


def test_chain_of_blocks_is_joined():
    blocks = "".join(f"cf.br ^b{n}(%x{n} : i32)\n^b{n}(%x{n + 1}: i32):\n" for n in range(LENGTH))
    module = run(f"func.func @f(%x0: i32) -> i32 {{ {blocks} return %x{LENGTH} : i32 }}", "cse", "canonicalize")
    assert len(module.body.first.region.blocks) == 1


def add(result, operand, type="tensor<?xf32>"):
    return f"{result} = linalg.add ins({operand}, %x0 : {type}, {type}) outs({operand} : {type}) -> {type}\n"


def test_long_chain_is_fused_without_repeating_work():
    length = MAX_STEPS + 10  # too long for an extent to be traced to its start, or for one nest to take it all
    steps = "".join(add(f"%x{n + 1}", f"%x{n}") for n in range(length))
    text = f"func.func @f(%x0: tensor<?xf32>) -> tensor<?xf32> {{ {steps} return %x{length} : tensor<?xf32> }}"
    module = run_passes(text, "-tile='sizes=4 fuse'")
    assert count(module, "linalg.add") == length


def test_deep_nest_of_tensors_is_updated_in_place():
    type = "tensor<?xf32>"
    loop = "%r{0} = scf.for %i{0} = %n to %n step %n iter_args(%x{1} = %x{0}) -> {2} {{\n"
    heads = "".join(loop.format(level, level + 1, type) for level in range(DEPTH))
    ends = "".join(f"scf.yield %r{level} : {type} }}\n" for level in range(DEPTH, 0, -1))
    body = heads + add(f"%r{DEPTH}", f"%x{DEPTH}") + ends
    text = f"func.func @f(%n: index, %x0: {type}) -> {type} {{ {body} return %r0 : {type} }}"
    module = run_passes(text, "-tile=4 -vectorize -one-shot-bufferize")
    assert (count(module, "linalg.add"), count(module, "memref.copy")) == (0, 1)


def test_extent_from_a_long_chain_is_not_followed_to_its_start():
    steps = "".join(f"%n{n + 1} = arith.muli %n{n}, %two : index\n" for n in range(10 * LENGTH))
    text = f"""func.func @f(%n0: index, %x: f32) {{
      %two = arith.constant 2 : index {steps}
      %m = memref.alloca(%n{10 * LENGTH}) : memref<?xf32>
      linalg.fill ins(%x : f32) outs(%m : memref<?xf32>)
      return
    }}"""
    assert count(run_passes(text, "-vectorize=scalable"), "vector.vscale") == 1
