"""A complex number is a struct of its real and its imaginary part."""

from __future__ import annotations

from pyopt.conversions import complex_to_standard
from pyopt.conversions.to_llvm.builder import Lowering, insert_members
from pyopt.conversions.to_llvm.types import llvm_type
from pyopt.dialects import complex, llvm
from pyopt.ir import Operation, Value
from pyopt.rewrite import Outcome, Rules

STRUCTS = Rules()


def _struct(b: Lowering, op: Operation, parts: list[Value]) -> Value:
    return insert_members(b, b(llvm.Poison(res=llvm_type(op.result.type))), b.all_lowered(parts), [(0,), (1,)])


@STRUCTS.on(complex.Constant)
def lower_constant(op: complex.Constant, b: Lowering) -> Outcome:
    return _struct(b, op, [b.materialize(part) for part in op.value.items])


@STRUCTS.on(complex.Create)
def lower_creation(op: complex.Create, b: Lowering) -> Outcome:
    return _struct(b, op, op.operands)


@STRUCTS.on(complex.Re, complex.Im)
def lower_part(op: complex.Re | complex.Im, b: Lowering) -> Outcome:
    return llvm.extract_value(b, b.lowered(op.operand), 0 if isinstance(op, complex.Re) else 1)


RULES = STRUCTS + complex_to_standard.RULES
