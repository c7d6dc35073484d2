"""What the rules for arith and math share: LLVM computes on scalars and 1-D vectors, so the rest goes by rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from pyopt.conversions.narrow_floats import is_narrow
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.types import llvm_type, row_type
from pyopt.dialects import llvm
from pyopt.ir import Operation, Type, Value, VectorType
from pyopt.ir.attributes import DIALECT_ATTRIBUTES

Row = Callable[[Sequence[Value], Any], Value]  # a row of the result, from those of the operands and its type


def has_native_numbers(op: Operation) -> bool:
    """Whether LLVM can compute with the op's elements, as it cannot with 8-bit floats."""
    return not any(is_narrow(value.type) for value in op.operands + op.results)


def by_rows(b: Lowering, op: Operation, row: Row) -> Value:
    type = op.result.type
    part: Type = row_type(type) if isinstance(type, VectorType) else llvm_type(type)
    return b.packed([row(rows, part) for rows in zip(*map(b.unpacked, op.operands), strict=True)], type)


def by_elements(b: Lowering, op: Operation, element: Callable[[Sequence[Value]], Value]) -> Value | None:
    """For what only a scalar function can do. The elements of a scalable vector cannot be listed."""

    def row(operands: Sequence[Value], type: Type) -> Value:
        if not isinstance(type, VectorType):
            return element(operands)
        vector = b(llvm.Poison(res=type))
        for lane in map(b.i64, range(type.size)):
            scalars = [b(llvm.ExtractElement(operand, lane)) for operand in operands]
            vector = b(llvm.InsertElement(vector, element(scalars), lane))
        return vector

    return None if getattr(op.result.type, "scalable", False) else by_rows(b, op, row)


def as_instruction(b: Lowering, op: Operation, kind: type[Operation], **properties: Any) -> Value | None:
    """The same operands and flags, on an op of the llvm dialect."""
    if not has_native_numbers(op):
        return None
    for name, value in op.properties.items():
        if name == "fastmath" and "fastmath_flags" in kind.fields:
            properties["fastmath_flags"] = fastmath_flags(value)
        elif name in ("overflow_flags", "is_exact"):
            properties[name] = value

    def row(operands: Sequence[Value], type: Type) -> Value:
        instruction = kind.assemble(operands, [type])
        instruction.properties.update(properties)
        return b.insert(instruction).result

    return by_rows(b, op, row)


@cache
def fastmath_flags(text: str) -> str:
    """The two dialects list the same flags in different orders."""
    return DIALECT_ATTRIBUTES["llvm.fastmath"](text) or "none"
