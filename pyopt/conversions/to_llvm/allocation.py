"""Where buffers come from: the heap and the stack."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.conversions.strided_metadata import Layout
from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.descriptors import bytes_of, make_memref, pointers_of
from pyopt.conversions.to_llvm.types import llvm_type
from pyopt.dialects import llvm, memref
from pyopt.ir import AffineMap, Index, ScalarType, Value, VectorType, affine, f64, i64, join_indices
from pyopt.rewrite import Outcome, Rules

RULES = Rules()
MALLOC_ALIGNMENT = 16
TOO_LARGE = 1 << 62  # bytes


def _evaluate(b: Lowering, expr: affine.Expr, point: Sequence[int], symbols: Sequence[Value]) -> Index:
    """Compute an expression of a strided layout, which has only sums and products."""
    if isinstance(expr, affine.Binary):
        combine = b.add if expr.kind == "+" else b.mul
        return combine(_evaluate(b, expr.lhs, point, symbols), _evaluate(b, expr.rhs, point, symbols))
    leaf: Index = expr.evaluate(point, symbols)
    return leaf


def _layout(b: Lowering, op: memref.Allocation) -> tuple[Layout, Index]:
    """The layout of a new buffer, and the number of elements that it spans."""
    sizes, layout, symbols = op.mixed_sizes, op.result.type.layout, op.symbol_operands
    if layout is None or (isinstance(layout, AffineMap) and layout.is_identity):
        strides = b.row_major(sizes)
        return Layout(0, sizes, strides), b.mul(*sizes[:1], *strides[:1])
    if isinstance(layout, AffineMap):
        dims = range(len(sizes))
        offset = _evaluate(b, layout.results[0], [0] * len(sizes), symbols)
        neighbours = [_evaluate(b, layout.results[0], [int(d == dim) for d in dims], symbols) for dim in dims]
        strides = [b.add(neighbour, b.mul(offset, -1)) for neighbour in neighbours]
    else:
        offset, *strides = join_indices((layout.offset, *layout.strides), symbols)
    reaches = [_at_least_zero(b, b.mul(b.add(size, -1), stride)) for size, stride in zip(sizes, strides, strict=True)]
    return Layout(offset, sizes, strides), b.add(offset, *reaches, 1)


def _at_least_zero(b: Lowering, value: Index) -> Index:
    return max(value, 0) if isinstance(value, int) else b(llvm.intrinsic("smax")(value, b.i64(0)))


def _alignment(op: memref.Allocation) -> int:
    """The op's alignment in bytes, or more for vector elements, which C expects to be aligned to their size."""
    element = op.result.type.element
    is_vector = isinstance(element, VectorType) and isinstance(element.element, ScalarType)
    row_bytes = element.shape[-1] * element.element.width // 8 if is_vector and element.shape else 0
    return max(op.alignment or 1, 1 << max(row_bytes - 1, 0).bit_length())


def _padding(b: Lowering, number: Value, alignment: int) -> Value:
    """How far it is from the number to the next multiple of a power of two."""
    return b(llvm.And(b(llvm.Sub(b.i64(0), number)), b.i64(alignment - 1)))


def _allocator(b: Lowering, name: str) -> str:
    return f"_mlir_memref_to_llvm_{name.replace('malloc', 'alloc')}" if b.options.generic_allocator else name


def _allocate(b: Lowering, name: str, *arguments: Index) -> Value:
    return calls.compute(b, _allocator(b, name), [b.i64(argument) for argument in arguments], llvm.ptr)


def _unless_too_large(b: Lowering, size: Index, factors: Sequence[Index]) -> Index:
    """The size; or one that makes malloc fail, if a factor is negative or their product could wrap around."""
    known = [b.known(factor) for factor in factors]
    fixed = math.prod(factor for factor in known if isinstance(factor, int))
    unknown = [factor for factor in known if isinstance(factor, Value)]
    if not unknown:
        return size if 0 <= fixed < TOO_LARGE else TOO_LARGE
    estimate = b.constant(min(abs(fixed), TOO_LARGE), f64)
    for factor in unknown:
        estimate = b(llvm.FMul(estimate, b(llvm.UIToFP(b.i64(factor), res=f64))))
    fits = b(llvm.FCmp(estimate, b.constant(TOO_LARGE, f64), predicate="olt"))
    return b(llvm.Select(fits, b.i64(size), b.i64(TOO_LARGE)))


@RULES.on(memref.Alloc)
def lower_alloc(op: memref.Alloc, b: Lowering) -> Outcome:
    """alloc  →  malloc, with room to align the start"""
    type, (layout, count), alignment = op.result.type, _layout(b, op), _alignment(op)
    element_bytes = bytes_of(b, type.element)
    size = _unless_too_large(b, b.mul(count, element_bytes), [*op.mixed_sizes, element_bytes])
    if b.options.aligned_alloc:
        alignment = max(alignment, MALLOC_ALIGNMENT)
        size = b.add(size, -size % alignment if isinstance(size, int) else _padding(b, size, alignment))
        allocated = aligned = _allocate(b, "aligned_alloc", alignment, size)
    else:
        slack = alignment if alignment > MALLOC_ALIGNMENT else 0
        allocated = aligned = _allocate(b, "malloc", b.add(size, slack))
        if slack:  # After an inttoptr, LLVM could no longer tell that this buffer overlaps no other.
            aligned = b.advance(allocated, _padding(b, b(llvm.PtrToInt(allocated, res=i64)), alignment))
    return make_memref(b, type, allocated, aligned, layout)


@RULES.on(memref.Dealloc)
def lower_dealloc(op: memref.Dealloc, b: Lowering) -> Outcome:
    calls.call(b, _allocator(b, "free"), pointers_of(b, op.memref)[:1])
    return []


@RULES.on(memref.Alloca)
def lower_alloca(op: memref.Alloca, b: Lowering) -> Outcome:
    """It stays where it is: -convert-scf-to-cf has hoisted it, if that is safe."""
    type, (layout, count) = op.result.type, _layout(b, op)
    address = b(llvm.Alloca(b.i64(count), elem_type=llvm_type(type.element), alignment=op.alignment))
    return make_memref(b, type, address, address, layout)


@RULES.on(memref.AllocaScope)
def lower_alloca_scope(op: memref.AllocaScope, b: Lowering) -> Outcome:
    """alloca_scope { body }  →  stacksave; body; stackrestore"""
    top = b(llvm.StackSave())
    results = b.move_body(op.body, [])
    b.insert(llvm.StackRestore(top))
    return results
