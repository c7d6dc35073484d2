"""A pass: pyopt --load-plugin=examples/plugins/shifts.py -multiply-by-shifting examples/plugins/shifts.mlir"""

from typing import Annotated

from pyopt.dialects import arith
from pyopt.ir import as_int
from pyopt.plugin import Builder, Module, register_pass


@register_pass
def multiply_by_shifting(module: Module, *, least: Annotated[int, "leave smaller factors alone"] = 2) -> None:
    """Turn multiplications by a power of two into shifts.

    x * 8  →  x << 3
    """
    for op in module.walk(arith.MulI):
        factor = as_int(op.rhs)
        if factor is not None and factor >= max(least, 1) and factor.bit_count() == 1:
            b = Builder(op)
            places = b.constant(factor.bit_length() - 1, op.result.type)
            op.replace_with([b(arith.ShLI(op.lhs, places))])
