"""A dialect: pyopt-run --load-plugin=examples/plugins/blend.py examples/plugins/blend.mlir"""

from pathlib import Path

from pyopt.dialects import arith
from pyopt.ir.constraints import FLOAT, like
from pyopt.plugin import Operand, Operation, Result, add_grammar, evaluates, lowers, prints, reads

add_grammar(Path(__file__).with_name("blend.lark"))


class Mix(Operation, name="blend.mix"):
    """The point that lies a `share` of the way from `start` to `end`."""

    is_pure = True
    start = Operand(like(FLOAT))
    end = Operand()
    share = Operand()
    result = Result()

    def verify(self):
        self.require(all(value.type is self.result.type for value in self.operands), "needs one type throughout")


@reads("blend_mix_form", Mix)
def read_mix(r, kind, start, end, share, type):
    return kind(*r.values([start, end, share], type), result=type)


@prints(Mix)
def print_mix(p, op):
    return f" {p[op.start]} to {p[op.end]} by {p[op.share]}{p.attrs(op)} : {p[op.result.type]}"


@evaluates(Mix)
def evaluate_mix(op, start, end, share):
    return start + share * (end - start)


@lowers(Mix)
def lower_mix(op, b):
    """mix a to b by t  →  a + t * (b - a)"""
    distance = b(arith.SubF(op.end, op.start))
    return b(arith.AddF(op.start, b(arith.MulF(op.share, distance))))
