"""Arithmetic: nearly every op is one instruction or intrinsic."""

from __future__ import annotations

from pyopt.conversions import expand_arith, narrow_floats
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.elementwise import as_instruction, by_rows
from pyopt.conversions.to_llvm.types import is_memref, llvm_row_type, llvm_type
from pyopt.dialects import arith, llvm
from pyopt.ir import DenseElements, Operation, ScalarAttr, VectorType
from pyopt.ir.attributes import scalar_from_bits
from pyopt.rewrite import Outcome

RULES = expand_arith.DIVISIONS + expand_arith.EXTENDED + expand_arith.ROUNDING + expand_arith.SCALING
RULES += narrow_floats.CASTS + narrow_floats.ARITHMETIC

INSTRUCTIONS: dict[type[Operation], type[Operation]] = {
    arith.AddI: llvm.Add,
    arith.SubI: llvm.Sub,
    arith.MulI: llvm.Mul,
    arith.DivSI: llvm.SDiv,
    arith.DivUI: llvm.UDiv,
    arith.RemSI: llvm.SRem,
    arith.RemUI: llvm.URem,
    arith.AndI: llvm.And,
    arith.OrI: llvm.Or,
    arith.XOrI: llvm.XOr,
    arith.ShLI: llvm.Shl,
    arith.ShRSI: llvm.AShr,
    arith.ShRUI: llvm.LShr,
    arith.MaxSI: llvm.intrinsic("smax"),
    arith.MaxUI: llvm.intrinsic("umax"),
    arith.MinSI: llvm.intrinsic("smin"),
    arith.MinUI: llvm.intrinsic("umin"),
    arith.AddF: llvm.FAdd,
    arith.SubF: llvm.FSub,
    arith.MulF: llvm.FMul,
    arith.DivF: llvm.FDiv,
    arith.RemF: llvm.FRem,
    arith.NegF: llvm.FNeg,
    arith.MaximumF: llvm.intrinsic("maximum"),
    arith.MinimumF: llvm.intrinsic("minimum"),
    arith.MaxNumF: llvm.intrinsic("maxnum"),
    arith.MinNumF: llvm.intrinsic("minnum"),
    arith.ExtSI: llvm.SExt,
    arith.ExtUI: llvm.ZExt,
    arith.TruncI: llvm.Trunc,
    arith.ExtF: llvm.FPExt,
    arith.TruncF: llvm.FPTrunc,
    arith.SIToFP: llvm.SIToFP,
    arith.UIToFP: llvm.UIToFP,
    arith.FPToSI: llvm.FPToSI,
    arith.FPToUI: llvm.FPToUI,
}


@RULES.on(*INSTRUCTIONS)
def lower_to_instruction(op: Operation, b: Lowering) -> Outcome:
    return as_instruction(b, op, INSTRUCTIONS[type(op)])


@RULES.on(arith.Constant)
def lower_constant(op: arith.Constant, b: Lowering) -> Outcome:
    """The same bits under the lowered type, once for each function."""
    value, type = op.value, op.result.type
    if isinstance(value, ScalarAttr):
        return b.materialize(scalar_from_bits(value.bits, llvm_type(type)))
    if isinstance(value, DenseElements) and isinstance(type, VectorType):
        spelled = type.replace(element=llvm_type(type.element)) if type.rank else llvm_row_type(type)
        return b.shared_constant(DenseElements(spelled, value.data), llvm_type(type))
    return None


@RULES.on(arith.CmpI, arith.CmpF)
def lower_comparison(op: arith.CmpI | arith.CmpF, b: Lowering) -> Outcome:
    predicate = f"_{op.predicate}" if op.predicate in ("true", "false") else op.predicate
    return as_instruction(b, op, llvm.ICmp if isinstance(op, arith.CmpI) else llvm.FCmp, predicate=predicate)


@RULES.on(arith.Select)
def lower_select(op: arith.Select, b: Lowering) -> Outcome:
    """One condition chooses between whole values of any type, and a vector of them between elements."""
    if isinstance(op.condition.type, VectorType):
        return by_rows(b, op, lambda rows, _: b(llvm.Select(*rows)))
    return b(llvm.Select(*b.all_lowered(op.operands)))


@RULES.on(arith.IndexCast, arith.IndexCastUI, arith.Bitcast)
def lower_cast(op: arith.Cast, b: Lowering) -> Outcome:
    """A truncation, an extension, a bitcast or nothing at all, depending on the lowered types."""
    growth = op.to_element.width - op.from_element.width
    if is_memref(op.result.type):
        return None if growth else b.packed(b.unpacked(op.source), op.result.type)
    if growth < 0:
        return as_instruction(b, op, llvm.Trunc)
    if growth > 0:
        return as_instruction(b, op, llvm.ZExt if op.is_unsigned else llvm.SExt)
    return by_rows(b, op, lambda rows, type: rows[0] if rows[0].type is type else b(llvm.Bitcast(*rows, res=type)))
