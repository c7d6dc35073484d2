"""What -schedule-kernels leaves on each kernel's function, for --explain and --profile to show."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_contraction, match_matrix_product
from pyopt.dialects import func, linalg
from pyopt.ir import ArrayAttr, Attribute, Operation, StringAttr
from pyopt.ir.types import spell_extent

PLAN, OPS = "pyopt.plan", "pyopt.ops"
MOST_NAMED = 6  # ops of a body


def describe(op: linalg.Structured) -> str:
    """What it does, and the extents of its loops: `product 128x384x384`, or `addf maximumf 128x384`."""
    names = list(dict.fromkeys(inner.name.partition(".")[2] for inner in op.body.ops[:-1]))
    what = " ".join(names[:MOST_NAMED] + ["..."] * (len(names) > MOST_NAMED))
    slides = any(map.picked is None for map in op.maps)
    if match_contraction(op):
        what = "convolution" if slides else "product" if match_matrix_product(op) else "dot products"
    elif not names:
        what = "copy" if any(map(structured.is_array, op.inputs)) else "fill"
    elif not structured.is_elementwise(op) and linalg.REDUCTION in op.iterators:
        what = f"{'pooling' if slides else 'reduction'} by {what}"
    return f"{what} {'x'.join(map(spell_extent, op.static_extents)) or '1'}"


def record(ops: Sequence[linalg.Structured], plan: Iterable[str]) -> dict[str, Attribute]:
    """The attributes for a kernel of these ops."""
    main = [op for op in ops if not structured.only_copies(op)] or ops
    return {PLAN: ArrayAttr(tuple(map(StringAttr, plan))), OPS: StringAttr("; ".join(map(describe, main)))}


def plan_of(op: Operation) -> list[str]:
    """The lines of a kernel's plan. Any other op has none."""
    lines = op.attributes.get(PLAN) if isinstance(op, func.Func) else None
    return [line.value for line in lines.items if isinstance(line, StringAttr)] if isinstance(lines, ArrayAttr) else []
