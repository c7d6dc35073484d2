"""What the rules for arith and math share: LLVM computes on scalars and 1-D vectors, so the rest goes by rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from typing import Any

from pyopt.conversions.narrow_floats import is_narrow
from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.types import llvm_row_type, llvm_type
from pyopt.dialects import llvm
from pyopt.dialects.llvm.attributes import FASTMATH
from pyopt.ir import Operation, Type, Value, VectorType, i64

Row = Callable[[Sequence[Value], Any], Value]  # a row of the result, from those of the operands and its type
LaneStep = Callable[[Lowering, Sequence[Value], Value, Value], Value]  # from rows, a lane and the carried value

# LLVM turns these into a call for each element, which it cannot be relied on to do for a scalable vector.
LIBRARY_CALLS = {llvm.FRem, *map(llvm.intrinsic, ("cos", "exp", "exp2", "log", "log10", "log2", "pow", "sin"))}


def has_native_numbers(op: Operation) -> bool:
    """Whether LLVM can compute with the op's elements, as it cannot with 8-bit floats."""
    return not any(is_narrow(value.type) for value in op.operands + op.results)


def by_rows(b: Lowering, op: Operation, row: Row) -> Value:
    type = op.result.type
    part: Type = llvm_row_type(type) if isinstance(type, VectorType) else llvm_type(type)
    return b.packed([row(rows, part) for rows in zip(*map(b.unpacked, op.operands), strict=True)], type)


def by_elements(b: Lowering, op: Operation, element: Callable[[Lowering, Sequence[Value]], Value]) -> Value:
    """Lower an op by calling `element` for each lane, where there is only a scalar function for it."""

    def step(b: Lowering, rows: Sequence[Value], lane: Value, result: Value) -> Value:
        scalars = [b(llvm.ExtractElement(row, lane)) for row in rows]
        return b(llvm.InsertElement(result, element(b, scalars), lane))

    def row(operands: Sequence[Value], type: Type) -> Value:
        if not isinstance(type, VectorType):
            return element(b, operands)
        return across_lanes(b, op.name, operands, b(llvm.Poison(res=type)), step)

    return by_rows(b, op, row)


def across_lanes(b: Lowering, name: str, rows: Sequence[Value], start: Value, step: LaneStep) -> Value:
    """Carry a value through each lane in turn. Scalable lanes cannot be listed, so a helper loops over them."""
    type = rows[0].type
    if not type.scalable:
        return reduce(lambda carried, lane: step(b, rows, b.i64(lane), carried), range(type.size), start)

    def define(b: Lowering, arguments: list[Value]) -> None:
        count = b.i64(b.mul(b(llvm.VScale(res=i64)), type.size))

        def iteration(b: Lowering, state: list[Value]) -> list[Value]:
            left, carried = state
            return [b.i64(b.add(left, -1)), step(b, arguments[1:], b(llvm.Sub(count, left)), carried)]

        b, (_, result) = calls.loop_until_zero(b, [count, arguments[0]], iteration)
        b.insert(llvm.Return(result))

    helper = ".".join(["pyopt", name, *(f"nxv{type.size}{row.type.element}" for row in rows)])
    return calls.compute(b, helper, [start, *rows], start.type, define)


def as_instruction(b: Lowering, op: Operation, kind: type[Operation], **properties: Any) -> Value | None:
    """The same operands and flags, on an op of the llvm dialect."""
    if not has_native_numbers(op):
        return None
    for name, value in op.properties.items():
        if name == "fastmath" and "fastmath_flags" in kind.fields:
            properties["fastmath_flags"] = fastmath_flags(value)
        elif name in ("overflow_flags", "is_exact"):
            properties[name] = value

    def apply(b: Lowering, operands: Sequence[Value], type: Type) -> Value:
        instruction = kind.assemble(operands, [type])
        instruction.properties.update(properties)
        return b.insert(instruction).result

    if kind in LIBRARY_CALLS and getattr(op.result.type, "scalable", False):
        return by_elements(b, op, lambda b, scalars: apply(b, scalars, scalars[0].type))
    return by_rows(b, op, partial(apply, b))


@cache
def fastmath_flags(text: str) -> str:
    """Rewrite arith's fast-math flags in the order in which the llvm dialect lists them."""
    return FASTMATH.notation.read(text.split(","))  # type: ignore[no-any-return]
