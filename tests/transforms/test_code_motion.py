"""A tensor from `to_tensor restrict` lives in its buffer, so no read of it may move down past a write to that."""

import numpy as np
import pytest

import pyopt
from pyopt.dialects import linalg, scf
from pyopt.rewrite import Refused
from pyopt.transforms.one_op import fuse_into, fuse_sibling, tile

T = "tensor<4xf32>"
ABS = f"%p = linalg.abs ins(%t : {T}) outs(%e : {T}) -> {T}"
NEGATE = f"%r = linalg.negf ins(%p : {T}) outs(%e : {T}) -> {T}"
BRANCH = f"%r = scf.if %c -> {T} {{ {NEGATE.replace('%r', '%n')} scf.yield %n : {T} }} else {{ scf.yield %e : {T} }}"


def program(reader, user):
    return f"""func.func @f(%m: memref<4xf32>, %c: i1) -> {T} {{
      %t = bufferization.to_tensor %m restrict : memref<4xf32> to {T}
      %e = tensor.empty() : {T}
      {reader}
      %nine = arith.constant 9.0 : f32
      linalg.fill ins(%nine : f32) outs(%m : memref<4xf32>)
      {user}
      return %r : {T} }}"""


@pytest.mark.parametrize(
    ("user", "flag"),
    [(NEGATE, "-tile='sizes=2 fuse'"), (NEGATE, "-linalg-fuse-elementwise-ops"), (BRANCH, "-control-flow-sink")],
)
def test_passes_keep_the_read_before_the_write(user, flag):
    function = pyopt.interpret(program(ABS, user), f"{flag} -bufferize-module").f
    assert function(np.arange(4, dtype=np.float32), True).tolist() == [0, -1, -2, -3]


def test_a_producer_is_not_fused_past_the_write():
    module = pyopt.parse(program(ABS, NEGATE))
    producer, _, consumer = module.walk(linalg.Structured)
    with pytest.raises(Refused, match="may be overwritten"):
        fuse_into(producer, tile(consumer, [2]).loops[0])


def test_a_loop_is_not_fused_past_the_write():
    module = pyopt.parse(program(ABS, NEGATE.replace("ins(%p", "ins(%e")))
    first, _, second = module.walk(linalg.Structured)
    tile(first, [2])
    tile(second, [2])
    with pytest.raises(Refused, match="overwritten or freed"):
        fuse_sibling(*module.walk(scf.For))
