"""affine.linearize_index and affine.delinearize_index as plain arithmetic."""

from __future__ import annotations

from pyopt.analysis.indices import Indices
from pyopt.conversions.affine_to_scf import digits_of, lower_delinearize, lower_linearize
from pyopt.dialects import affine
from pyopt.dialects.affine.arithmetic import MixedRadix
from pyopt.dialects.affine.roles import Role, Roles
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Value
from pyopt.rewrite import Rules, apply_rules
from pyopt.transforms.loops.bounds import are_symbols

RULES = Rules([(affine.DelinearizeIndex, lower_delinearize), (affine.LinearizeIndex, lower_linearize)])


def expand_index_ops(module: Module) -> None:
    """Rewrite affine.linearize_index and affine.delinearize_index as arith ops.

    Where the result is a dimension of an affine nest, they become affine.apply instead, so that it stays one.
    """
    roles = Roles(trusts_regions=True)
    ops = [op for op in module.walk(MixedRadix) if op.results]
    dimensions = dict.fromkeys(op for op in ops if roles[op.result] is Role.DIMENSION)
    for op in dimensions:
        if are_symbols([radix for radix in op.inner_basis if isinstance(radix, Value)]):
            op.replace_with(_as_maps(op))
        else:
            op.remark("is left as it is, because its basis changes in an affine loop, so that no map can express it")
    apply_rules(module, RULES.where(lambda op: op not in dimensions))


def _as_maps(op: MixedRadix) -> list[Value]:
    b, indices = Builder(op), Indices()
    number = indices.expr(op.operands[0])
    radices = [indices.expr(radix) for radix in op.inner_basis]
    if not isinstance(op, affine.LinearizeIndex):
        return [indices.build(b, digit) for digit in digits_of(number, radices)]
    for digit, radix in zip(op.multi_index[1:], radices, strict=True):
        number = number * radix + indices.expr(digit)
    return [indices.build(b, number)]
