"""The forms of the `llvm.intr.*` ops. Those that are not named here have only the generic form, as in MLIR."""

from __future__ import annotations

from pyopt.dialects import llvm
from pyopt.dialects.llvm import intrinsics
from pyopt.dialects.llvm.attributes import EXCEPTION_BEHAVIORS, ROUNDING_MODES
from pyopt.ir import FunctionType, Operation, Type
from pyopt.ir.attributes import quote
from pyopt.ir.codecs import one_of
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, TypedValues

LIKE_CALLS = (intrinsics.Elementwise, intrinsics.FloatReduction, llvm.PowI)


@reads("llvm_masked_read_form", intrinsics.MaskedRead)
@reads("llvm_intrinsic_form", *LIKE_CALLS)
def read_functional(r: Reader, kind: Kind, names: list[Name], type: FunctionType) -> Operation:
    return kind.assemble(r.values(names, type.inputs), type.results)


@prints(*LIKE_CALLS)
def print_like_call(p: Printer, op: Operation) -> str:
    return f"({p.list(op.operands)}){p.attrs(op)} : {p.signature(op.operands, op.results)}"


prints(intrinsics.CountZeros, llvm.Abs)(lambda p, op: None)  # these two are elementwise, but have no form in MLIR


@prints(intrinsics.MaskedRead)
def print_masked_read(p: Printer, op: Operation) -> str:
    return f" {p.list(op.operands)}{p.attrs(op)} : {p.signature(op.operands, op.results)}"


@reads("llvm_masked_write_form", intrinsics.MaskedWrite)
def read_masked_write(r: Reader, kind: Kind, names: list[Name], value: Type, mask: Type, data: Type) -> Operation:
    return kind(*r.values(names, [value, data, mask]))


@prints(intrinsics.MaskedWrite)
def print_masked_write(p: Printer, op: intrinsics.MaskedWrite) -> str:
    return f" {p.list(op.operands)}{p.attrs(op)} : {p.types([op.value, op.mask])} into {p[op.data.type]}"


@reads("llvm_constrained_form", llvm.ConstrainedFPTrunc)
def read_constrained(r: Reader, kind: Kind, name: Name, mode: str, behavior: str, source: Type, to: Type) -> Operation:
    mode, behavior = one_of(mode, ROUNDING_MODES), one_of(behavior, EXCEPTION_BEHAVIORS)
    return kind(r.value(name, source), roundingmode=mode, exception_behavior=behavior, res=to)


@prints(llvm.ConstrainedFPTrunc)
def print_constrained(p: Printer, op: llvm.ConstrainedFPTrunc) -> str:
    head = f" {p[op.arg]} {op.roundingmode} {op.exception_behavior}{p.dictionary(op.attributes)}"
    return f"{head} : {p[op.arg.type]} to {p[op.res.type]}"


@reads("llvm_lane_mask_form", llvm.GetActiveLaneMask)
def read_lane_mask(r: Reader, kind: Kind, names: list[Name], types: list[Type], result: Type) -> Operation:
    return kind.assemble(r.values(names, types), [result])


@prints(llvm.GetActiveLaneMask)
def print_lane_mask(p: Printer, op: Operation) -> str:
    return f" {p.list(op.operands)}{p.attrs(op)} : {p.types(op.operands)} to {p.types(op.results)}"


@reads("llvm_vector_insert_form", llvm.VectorInsert)
def read_vector_insert(r: Reader, kind: Kind, part: Name, whole: Name, at: int, small: Type, large: Type) -> Operation:
    return kind(r.value(whole, large), r.value(part, small), pos=at)


@prints(llvm.VectorInsert)
def print_vector_insert(p: Printer, op: llvm.VectorInsert) -> str:
    head = f" {p[op.srcvec]}, {p[op.dstvec]}[{op.pos}]{p.attrs(op, 'pos')}"
    return f"{head} : {p[op.srcvec.type]} into {p[op.res.type]}"


@reads("llvm_vector_extract_form", llvm.VectorExtract)
def read_vector_extract(r: Reader, kind: Kind, whole: Name, at: int, small: Type, large: Type) -> Operation:
    return kind(r.value(whole, large), pos=at, res=small)


@prints(llvm.VectorExtract)
def print_vector_extract(p: Printer, op: llvm.VectorExtract) -> str:
    return f" {p[op.srcvec]}[{op.pos}]{p.attrs(op, 'pos')} : {p[op.res.type]} from {p[op.srcvec.type]}"


@reads("llvm_operand_form", llvm.StackRestore)
def read_stack_restore(r: Reader, kind: Kind, name: Name, type: Type) -> Operation:
    return kind(r.value(name, type))


@prints(llvm.StackRestore)
def print_stack_restore(p: Printer, op: llvm.StackRestore) -> str:
    return f" {p[op.ptr]}{p.attrs(op)} : {p[op.ptr.type]}"


@reads("llvm_assume_form", llvm.Assume)
def read_assume(
    r: Reader, kind: Kind, condition: Name, bundles: list[tuple[str, TypedValues | None]] | None, type: Type
) -> Operation:
    groups = [r.typed(values) for _, values in bundles or ()]
    return kind(
        r.value(condition, type),
        [value for group in groups for value in group],
        op_bundle_sizes=[len(group) for group in groups],
        op_bundle_tags=bundles and [tag for tag, _ in bundles],
    )


@prints(llvm.Assume)
def print_assume(p: Printer, op: llvm.Assume) -> str:
    bundles = ", ".join(f"{quote(tag)}({p.typed(values)})" for tag, values in op.bundles(op.op_bundle_operands))
    return f" {p[op.cond]}{bundles and f' [{bundles}]'} : {p[op.cond.type]}{p.dictionary(op.attributes)}"
