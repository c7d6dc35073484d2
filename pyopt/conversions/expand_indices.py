"""affine.linearize_index and affine.delinearize_index as plain arithmetic."""

from __future__ import annotations

from pyopt.analysis.indices import Indices
from pyopt.conversions.affine_to_scf import lower_delinearize, lower_linearize
from pyopt.dialects import affine
from pyopt.dialects.affine.arithmetic import MixedRadix
from pyopt.dialects.affine.roles import Role, Roles
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Value
from pyopt.ir.affine import Expr
from pyopt.rewrite import Rules, apply_rules
from pyopt.transforms.loops.bounds import are_symbols

RULES = Rules([(affine.DelinearizeIndex, lower_delinearize), (affine.LinearizeIndex, lower_linearize)])


def expand_index_ops(module: Module) -> None:
    """Rewrite affine.linearize_index and affine.delinearize_index as arith ops.

    Where the result is a dimension of an affine nest, they become affine.apply instead, so that it stays one.
    """
    roles = Roles(trusts_regions=True)
    dimensions = dict.fromkeys(
        op for op in module.walk(MixedRadix) if op.results and roles[op.result] is Role.DIMENSION
    )
    for op in dimensions:
        if are_symbols([radix for radix in op.inner_basis if isinstance(radix, Value)]):
            op.replace_with(_as_maps(op))
        else:
            op.remark("is left as it is, because its basis changes in an affine loop, so that no map can express it")
    apply_rules(module, RULES.where(lambda op: op not in dimensions))


def _as_maps(op: MixedRadix) -> list[Value]:
    b, indices = Builder(op), Indices()
    total, digits = indices.expr(op.operands[0]), list[Expr]()
    radices = [indices.expr(radix) for radix in op.inner_basis]
    if isinstance(op, affine.LinearizeIndex):
        for digit, radix in zip(op.multi_index[1:], radices, strict=True):
            total = total * radix + indices.expr(digit)
    else:
        for radix in reversed(radices):
            total, digits = total // radix, [total % radix, *digits]
    return [indices.build(b, expr) for expr in (total, *digits)]
