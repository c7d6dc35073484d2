"""Any structured op as a linalg.generic, whose loops can then be renumbered, split or dropped."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyopt.analysis import structured
from pyopt.dialects import affine, linalg, shaped
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Builder, Index, Operation, Value
from pyopt.ir.affine import Dim, Expr
from pyopt.rewrite import Refused


def generalize_all(module: Module) -> None:
    """Rewrite every named structured op as a linalg.generic."""
    for op in module.walk(linalg.Structured):
        generalize(op)


def generalize(op: Operation) -> linalg.Generic:
    """linalg.matmul  →  linalg.generic, with the maps and the body that the name stood for"""
    op = as_structured(op, "generalized")
    if isinstance(op, linalg.Generic):
        return op
    generic = Builder(op).insert(op.generalized())
    op.replace_with(generic.results, generic)
    return generic


def interchange(op: Operation, order: Sequence[int]) -> linalg.Generic:
    """Reorder the loops: the new loop i is the old loop `order[i]`."""
    op = as_structured(op, "interchanged")
    if sorted(order) != list(range(len(op.iterators))):
        raise Refused(op, f"{list(order)} is not an order of its {len(op.iterators)} loops", "interchanged")
    carried = structured.carried_loops(op)
    if structured.has_side_effects(op) or [loop for loop in order if loop in carried] != carried:
        require_any_order(op, "interchanged")
    old_loops = AffineMap.projection(len(order), linalg.inverse_permutation(order))
    maps, iterators = [map.after(old_loops) for map in op.maps], [op.iterators[loop] for loop in order]
    generic = rebuild(Builder(op), op, op.operands, maps, iterators, old_loops.results)
    op.replace_with(generic.results, generic)
    return generic


def as_structured(op: Operation, action: str, on_tensors: bool = False) -> linalg.Structured:
    if not isinstance(op, linalg.Structured):
        raise Refused(op, "it is not a structured op", action)
    if on_tensors and not op.results:
        raise Refused(op, "it does not work on tensors", action)
    return op


def require_any_order(op: linalg.Structured, action: str) -> None:
    """Refuse unless the iterations may run in any order."""
    if structured.has_side_effects(op):
        raise Refused(op, "its body has side effects, whose order would change", action)
    if len(structured.carried_loops(op)) > 1 and not structured.combiners(op):
        raise Refused(op, "its result depends on the order of its iterations", action)


def rebuild(
    b: Builder,
    op: linalg.Structured,
    operands: Sequence[Value],
    maps: Iterable[AffineMap],
    iterators: Sequence[str],
    old_loops: Sequence[Expr],
    extras: Sequence[Index] = (),
) -> linalg.Generic:
    """Insert a linalg.generic that has the op's body, and other operands and loops.

    For linalg.index, `old_loops` gives each of the op's loops in terms of the new ones, followed by `extras`.
    """
    inputs, outputs = operands[: len(op.inputs)], operands[len(op.inputs) :]
    fields = {"indexing_maps": tuple(maps), "iterator_types": tuple(iterators), "body": op.regions[0].clone()}
    generic = b.insert(linalg.Generic(inputs, outputs, **fields))
    generic.attributes = dict(op.attributes)
    for index in generic.index_ops:
        inside, expr = Builder(index), old_loops[index.dim]
        point = [inside(linalg.Index(dim=loop)) if loop in expr.dims else 0 for loop in range(len(iterators))]
        if isinstance(expr, Dim):
            index.replace_with([inside.index(point[expr.position])])
        else:
            index.replace_with([inside.index(affine.apply(inside, expr, [*point, *extras]))])
    return generic


def transposed(b: Builder, value: Value, order: Sequence[int]) -> Value:
    """A tensor with its dimensions in this order."""
    if list(order) == sorted(order):
        return value
    sizes, type = shaped.sizes(b, value), value.type.replace(shape=tuple(value.type.shape[dim] for dim in order))
    return b(linalg.Transpose(value, shaped.allocate_as(b, type, [sizes[dim] for dim in order]), permutation=order))
