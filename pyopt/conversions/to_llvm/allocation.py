"""Where buffers come from: the heap, the stack, and globals."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from operator import mul

from pyopt.conversions.strided_metadata import Layout, row_major
from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.descriptors import bytes_of, make_memref, pointers_of
from pyopt.conversions.to_llvm.types import has_llvm_type, llvm_type
from pyopt.dialects import llvm, memref
from pyopt.ir import (
    AffineMap,
    Block,
    ComplexType,
    DenseElements,
    Index,
    MemRefType,
    ScalarType,
    TensorType,
    Value,
    VectorType,
    affine,
    i64,
    join_indices,
)
from pyopt.ir.attributes import part_type
from pyopt.rewrite import Outcome, Rules

RULES = Rules()
MALLOC_ALIGNMENT = 16


def _evaluate(b: Lowering, expr: affine.Expr, point: Sequence[int], symbols: Sequence[Value]) -> Index:
    """The expression of a strided layout has only sums and products."""
    if isinstance(expr, affine.Binary):
        combine = b.add if expr.kind == "+" else b.mul
        return combine(_evaluate(b, expr.lhs, point, symbols), _evaluate(b, expr.rhs, point, symbols))
    leaf: Index = expr.evaluate(point, symbols)
    return leaf


def _layout(b: Lowering, op: memref.Allocation) -> tuple[Layout, Index]:
    """The layout of a new buffer, and the number of elements that it spans."""
    sizes, layout, symbols = op.mixed_sizes, op.result.type.layout, op.symbol_operands
    if layout is None or (isinstance(layout, AffineMap) and layout.is_identity):
        strides = row_major(b, sizes)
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
    """C code expects a vector to be aligned to its size."""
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


@RULES.on(memref.Alloc)
def lower_alloc(op: memref.Alloc, b: Lowering) -> Outcome:
    """alloc  →  malloc, with room to align the start"""
    type, (layout, count), alignment = op.result.type, _layout(b, op), _alignment(op)
    size = b.mul(count, bytes_of(b, type.element))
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


@RULES.on(memref.Global)
def lower_global(op: memref.Global, b: Lowering) -> Outcome:
    """memref.global  →  llvm.mlir.global, of one flat array"""
    if not has_llvm_type(op.type):
        return None
    offset, strides = _global_layout(op.type)
    reaches = [(size - 1) * stride for size, stride in zip(op.type.static_shape, strides, strict=True)]
    first, last = (offset + sum(end(reach, 0) for reach in reaches) for end in (min, max))
    op.require(first >= 0 or not op.type.size, "has a layout that reaches before the start of its memory")
    count, dense = last + 1 if op.type.size else 0, None
    if isinstance(op.initial_value, DenseElements) and count:
        dense = _flat(_scattered(op.initial_value, op.type, count))
    contents = dense.type if dense else MemRefType((count,), op.type.element)
    type = llvm.ArrayType(contents.size, llvm_type(contents.element))
    lowered = llvm.Global(sym_name=op.sym_name, global_type=type, value=dense, constant=op.constant)
    lowered.alignment = op.alignment
    lowered.linkage = "external" if op.is_public or op.initial_value is None else "private"
    if op.initial_value and not dense:
        initializer = b.at(lowered.regions[0].insert(Block()))
        initializer.insert(llvm.Return(initializer(llvm.Zero(res=type))))
    calls.succeed_symbol(b, op, lowered)
    return []


def _global_layout(type: MemRefType) -> tuple[int, list[int]]:
    """The offset and the strides. Those that the type leaves open keep the elements close, but apart."""
    assert type.strided is not None
    given, sizes = type.strided.strides, type.static_shape
    span = 1 + sum(abs(stride or 0) * (size - 1) for stride, size in zip(given, sizes, strict=True))
    strides = []
    for stride, size in zip(given[::-1], sizes[::-1], strict=True):
        strides.append(span if stride is None else stride)
        span *= size if stride is None else 1
    return type.strided.offset or 0, strides[::-1]


def _scattered(dense: DenseElements, type: MemRefType, count: int) -> DenseElements:
    """The `count` elements that the memory holds, with zeros where the layout has gaps."""
    data = dense.data
    if type.layout and not dense.is_splat:
        (offset, strides), width = _global_layout(type), len(data) // type.size
        slots = [bytes(width)] * count
        for number, position in enumerate(product(*map(range, type.static_shape))):
            slots[offset + sum(map(mul, position, strides))] = data[number * width : (number + 1) * width]
        data = b"".join(slots)
    return DenseElements(TensorType((count,), dense.type.element), data)


def _flat(dense: DenseElements) -> DenseElements:
    """As a row of plain numbers, of which a complex one is two."""
    count, data = dense.type.size, dense.data
    if isinstance(dense.type.element, ComplexType):
        count, data = 2 * count, data * count if dense.is_splat else data
    return DenseElements.from_data(TensorType((count,), llvm_type(part_type(dense.type.element))), data)


@RULES.on(memref.GetGlobal)
def lower_get_global(op: memref.GetGlobal, b: Lowering) -> Outcome:
    type: MemRefType = op.result.type
    address, (offset, strides) = b(llvm.AddressOf(global_name=op.symbol)), _global_layout(type)
    return make_memref(b, type, address, address, Layout(offset, type.static_shape, strides))
