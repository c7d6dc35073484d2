"""A tensor may hold `!llvm.ptr`, but in MLIR a memref may not. So such a tensor first becomes one of addresses.

tensor.insert %p into %t : tensor<4x!llvm.ptr>  →  tensor.insert (llvm.ptrtoint %p) into %t : tensor<4xi64>
"""

from __future__ import annotations

from typing import Any

from pyopt.dialects import func, linalg, llvm, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, FunctionType, Operation, Value, i64
from pyopt.ir.constraints import ANY_MEMREF, ANY_TENSOR


def _is_pointer(value: Value) -> bool:
    return isinstance(value.type, llvm.PointerType)


def _holds_pointers(type: Any) -> bool:
    return isinstance(getattr(type, "element", None), llvm.PointerType)


def _with_addresses(type: Any) -> Any:
    if isinstance(type, FunctionType):
        return FunctionType(tuple(map(_with_addresses, type.inputs)), tuple(map(_with_addresses, type.results)))
    return type.replace(element=i64) if ANY_TENSOR.accepts(type) and _holds_pointers(type) else type


def store_pointers_as_addresses(module: Module) -> None:
    """A module that has memrefs of pointers already, which only pyopt reads, is left as it is."""
    ops = module.walk()
    blocks = [block for op in ops for region in op.regions for block in region.blocks]
    values = [result for op in ops for result in op.results] + [value for block in blocks for value in block.arguments]
    if any(ANY_MEMREF.accepts(value.type) and _holds_pointers(value.type) for value in values):
        return
    for op in reversed(ops):  # users first, so that a cast there and back is never made
        if isinstance(op, func.Func):
            op.function_type = _with_addresses(op.function_type)
        elif isinstance(op, tensor.Insert):
            _take_addresses(op)
        elif isinstance(op, tensor.Extract) and _is_pointer(op.result):
            _give_address(op.result, Builder(op, op.location).after(op))
        elif isinstance(op, linalg.Structured):
            _take_addresses(op)
            _take_addresses(op.body.terminator)
            for element in filter(_is_pointer, op.body.arguments):
                _give_address(element, Builder(op, op.location).at_start(op.body))
    for value in values:
        value.type = _with_addresses(value.type)


def _take_addresses(op: Operation) -> None:
    b = Builder(op, op.location)
    op.set_operands([b(llvm.PtrToInt(value, res=i64)) if _is_pointer(value) else value for value in op.operands])


def _give_address(pointer: Value, b: Builder) -> None:
    """Make the value an address. Its users get a pointer made from that, unless they only wanted the address."""
    type, pointer.type = pointer.type, i64
    casts = [user for user in pointer.users if isinstance(user, llvm.PtrToInt) and user.result.type is i64]
    if others := [user for user in pointer.users if user not in casts]:
        pointer.replace_uses(b(llvm.IntToPtr(pointer, res=type)), others)
    for cast in casts:
        cast.replace_with([pointer])
