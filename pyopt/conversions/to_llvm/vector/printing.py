"""Lowers the printing of scalars, strings and punctuation to calls of MLIR's runner helpers."""

from __future__ import annotations

from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.calls import call, string_address
from pyopt.dialects import llvm, vector
from pyopt.ir import FloatType, IntegerType, Value, VectorType, bf16, f16, f32, f64, i1, i16, i64, index
from pyopt.rewrite import Outcome, Rules

RULES = Rules()

FLOAT_PRINTERS = {f16: "printF16", bf16: "printBF16", f32: "printF32", f64: "printF64"}


@RULES.on(vector.Print)
def lower_print(op: vector.Print, b: Lowering) -> Outcome:
    if op.source:
        type = op.source.type
        if isinstance(type, VectorType):
            return None
        if type not in FLOAT_PRINTERS and (isinstance(type, FloatType) or type.width > 64):
            raise op.error(f"cannot print a value of type '{type}'; convert it to f64 or i64 first")
        _print_scalar(b, op.source)
    if op.string_literal is not None:
        call(b, "printString", [string_address(b, op.string_literal)])
    elif op.punctuation != "no_punctuation":
        call(b, f"print{op.punctuation.title()}", [])
    return []


def _print_scalar(b: Lowering, source: Value) -> None:
    type, value = source.type, b.lowered(source)
    if isinstance(type, FloatType):
        call(b, FLOAT_PRINTERS[type], [b(llvm.Bitcast(value, res=i16)) if type.width == 16 else value])
        return
    is_unsigned = type is index or (isinstance(type, IntegerType) and type.sign == "u")
    if value.type is not i64:
        value = b((llvm.ZExt if is_unsigned or value.type is i1 else llvm.SExt)(value, res=i64))
    call(b, "printU64" if is_unsigned else "printI64", [value])
