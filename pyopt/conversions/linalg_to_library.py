"""Linalg ops as calls to the user's own kernels, such as a BLAS wrapper written in C.

A kernel's name spells the op and its operands' ranks and elements, and it takes each memref as a pointer to a
descriptor with any offset and strides:

    void linalg_matmul_viewsxsxf32_viewsxsxf32_viewsxsxf32(Matrix *a, Matrix *b, Matrix *c);
    void linalg_fill_viewsxf32_f32(Vector *output, float value);
"""

from __future__ import annotations

from pyopt.conversions.to_llvm.func import DESCRIPTORS_BY_POINTER
from pyopt.dialects import func, linalg, shaped
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, FunctionType, MemRefType, Operation, StridedLayout, Symbols, Type, UnitAttr, VectorType


def linalg_to_library(module: Module) -> None:
    """Replace linalg ops on memrefs with calls to external kernels.

    A named op calls linalg_NAME_TYPES, and a generic op the function in its library_call. An op is left if the
    name would not say all that it does; --remarks tells why.
    """
    symbols = Symbols()
    for op in module.walk(linalg.Structured):
        if op.parent is None:  # it was in the body of another
            continue
        if reason := _obstacle(op):
            op.remark(f"is not made a library call: {reason}")
        else:
            _call_kernel(op, symbols)


def _obstacle(op: linalg.Structured) -> str | None:
    if op.is_on_tensors:
        return "it needs bufferizing first"
    memrefs = [operand.type for operand in op.operands if isinstance(operand.type, MemRefType)]
    if any(type.strided is None or type.memory_space for type in memrefs):
        return "a kernel takes only strided memrefs in the default memory space"
    if isinstance(op, linalg.Generic):
        return None if op.library_call else "it has no library_call"
    if not isinstance(op, linalg.Named) or isinstance(op, linalg.Elementwise):
        return "its name does not say what it computes"
    if op.is_unsigned or op.maps != op.default_maps:
        return "the kernel would not know of its attributes"
    return None


def _call_kernel(op: linalg.Structured, symbols: Symbols) -> None:
    operands = op.operands[::-1] if isinstance(op, linalg.Fill) else op.operands
    types = tuple(_parameter_type(operand.type) for operand in operands)
    name = op.library_call if isinstance(op, linalg.Generic) else None
    name = name or "_".join([op.name.replace(".", "_"), *map(_mangled, types)])
    _declare(op, name, FunctionType(types, ()), symbols)
    b = Builder(op)
    b.insert(func.Call([shaped.cast(b, *pair) for pair in zip(operands, types, strict=True)], callee=name))
    op.erase()


def _declare(user: Operation, name: str, signature: FunctionType, symbols: Symbols) -> None:
    kernel = symbols.lookup(user, name)
    if kernel is None:
        kernel = func.Func(sym_name=name, sym_visibility="private", function_type=signature)
        symbols.add(user, kernel)
    if not isinstance(kernel, func.Func) or kernel.signature is not signature:
        error = user.error(f"needs @{name} to be a function of type {signature}")
        raise error.with_note("that name is taken here", kernel.location)
    if kernel.is_declaration:
        kernel.attributes[DESCRIPTORS_BY_POINTER] = UnitAttr()


def _parameter_type(type: Type) -> Type:
    """A memref type with everything dynamic, so that one kernel serves all the shapes and layouts of a rank."""
    if not isinstance(type, MemRefType):
        return type
    unknown = (None,) * type.rank
    return MemRefType(unknown, type.element, StridedLayout(unknown, None))


def _mangled(type: Type) -> str:
    if isinstance(type, MemRefType):
        return f"view{'sx' * type.rank}{_mangled(type.element)}"
    if isinstance(type, VectorType):
        return f"vector{'x'.join(map(str, type.shape))}{type.element}"
    return "".join(filter(str.isalnum, str(type)))
