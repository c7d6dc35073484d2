"""What -schedule-kernels leaves on each kernel's function, for --explain and --profile to show."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_contraction, match_matrix_product
from pyopt.dialects import func, linalg, shaped
from pyopt.ir import ArrayAttr, DenseArray, Operation, StringAttr, Value, i64
from pyopt.ir.interfaces.shape import DimOf
from pyopt.ir.types import spell_extent

OPS, PLAN, OPERATIONS = "pyopt.ops", "pyopt.plan", "pyopt.operations"
MOST_NAMED = 6  # ops of a body


def describe(op: linalg.Structured) -> str:
    """What it does, and the extents of its loops: `product 128x384x384`, or `addf maximumf 128x384`."""
    names = list(dict.fromkeys(inner.name.partition(".")[2] for inner in op.body.ops[:-1]))
    what = " ".join(names if len(names) <= MOST_NAMED else [*names[:MOST_NAMED], "..."])
    has_window = any(len(expr.dims) > 1 for map in op.maps for expr in map.results)
    if match_contraction(op) and has_window:
        what = "convolution"
    elif match_contraction(op):
        what = "product" if match_matrix_product(op) else "dot products"
    elif not names:
        what = "copy" if any(map(structured.is_array, op.inputs)) else "fill"
    elif not structured.is_elementwise(op) and linalg.REDUCTION in op.iterators:
        what = f"{'pooling' if has_window else 'reduction'} by {what}"
    return f"{what} {'x'.join(map(spell_extent, op.static_extents)) or '1'}"


Source = tuple[int, int | None]  # of a dynamic extent: an argument of the kernel, and its dimension if it is a memref


class Record(NamedTuple):
    ops: str
    plan: list[str]
    operations: list[tuple[int, list[Source]]]  # for each product: a number, and the dynamic extents that multiply it


def record(function: func.Func, plan: Iterable[str]) -> None:
    """Note what a kernel does, while its ops are still whole."""
    ops = function.walk(linalg.Structured)
    main = [op for op in ops if not structured.only_copies(op)] or ops
    operations = [DenseArray(i64, _operations(op, function)) for op in ops if match_contraction(op)]
    function.attributes[OPS] = StringAttr("; ".join(map(describe, main)))
    function.attributes[PLAN] = ArrayAttr(tuple(map(StringAttr, plan)))
    function.attributes[OPERATIONS] = ArrayAttr(tuple(operations))


def _operations(op: linalg.Structured, function: func.Func) -> tuple[int, ...]:
    """How to count a product's arithmetic: its static part, and then two numbers for each dynamic extent.

    Those are the position of an argument, and then 0 if that is the extent itself, or d + 1 for its dimension d.
    """
    factor, pairs = 2, []
    for (at, dim), *_ in linalg.loop_sources(op.maps).values():
        match shaped.trace(op.operands[at], dim):
            case int(extent):
                factor *= extent
            case DimOf(container, position) if container.owner is function.body:
                pairs += [container.position, position + 1]
            case Value() as extent if extent.owner is function.body:
                pairs += [extent.position, 0]
    return factor % 2**63, *pairs


def recorded(op: Operation) -> Record | None:
    """What was noted of a kernel. Any other op has no record."""
    match [op.attributes.get(key) for key in (OPS, PLAN, OPERATIONS)]:
        case [StringAttr(ops), ArrayAttr(lines), ArrayAttr(arrays)] if isinstance(op, func.Func):
            numbers = [array.bits for array in arrays if isinstance(array, DenseArray) and len(array.bits) % 2]
            pairs = [zip(own[1::2], own[2::2], strict=True) for own in numbers]
            sources = [[(at, dim - 1 if dim else None) for at, dim in own] for own in pairs]
            plan = [line.value for line in lines if isinstance(line, StringAttr)]
            return Record(ops, plan, [(own[0], dynamic) for own, dynamic in zip(numbers, sources, strict=True)])
    return None
