"""Transforms that must notice what an op's body, or an assertion between two loops, does."""

import numpy as np
import pytest

import pyopt
from pyopt.dialects import linalg, scf
from pyopt.rewrite import Refused
from pyopt.transforms.one_op import fuse_sibling, promote

M = "memref<4xf32>"
STORES_TO_ITS_INPUT = f"""func.func @f(%a: {M}, %sum: memref<f32>) {{
  %last = arith.constant 3 : index
  linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}}
      ins(%a : {M}) outs(%sum : memref<f32>) {{
    ^bb0(%x: f32, %old: f32):
      %new = arith.addf %old, %x : f32
      memref.store %new, %a[%last] : {M}
      linalg.yield %new : f32
  }}
  return }}"""


def test_an_operand_that_the_body_writes_is_not_promoted():
    total = np.zeros((), np.float32)
    pyopt.interpret(STORES_TO_ITS_INPUT, "-tile='sizes=4 promote=0'").f(np.ones(4, np.float32), total)
    assert total == 6
    with pytest.raises(Refused, match="its body may access operand 0"):
        promote(*pyopt.parse(STORES_TO_ITS_INPUT).walk(linalg.Generic), [0])


def test_a_loop_stays_behind_the_assertion_that_guards_it():
    module = pyopt.parse(f"""func.func @f(%m: {M}, %x: f32, %n: index, %fits: i1) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %own = memref.alloca() : {M}
      scf.for %i = %c0 to %n step %c1 {{ memref.store %x, %m[%c0] : {M} }}
      cf.assert %fits, "too long"
      scf.for %i = %c0 to %n step %c1 {{ memref.store %x, %own[%i] : {M} }}
      return }}""")
    with pytest.raises(Refused, match="assertion"):
        fuse_sibling(*module.walk(scf.For))
