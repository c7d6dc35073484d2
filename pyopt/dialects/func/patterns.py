"""The canonical patterns of calls."""

from __future__ import annotations

from pyopt.dialects.func import Call, CallIndirect, Constant
from pyopt.ir import Builder, Dialect, types_of
from pyopt.rewrite import Outcome

DIALECT = Dialect("func")


@DIALECT.pattern(CallIndirect)
def call_known_function(op: CallIndirect, b: Builder) -> Outcome:
    """call_indirect (constant @f)  →  call @f"""
    if isinstance(constant := op.callee.owner, Constant):
        return b.insert(Call(op.arguments, callee=constant.value, outputs=types_of(op.outputs)))
    return None
