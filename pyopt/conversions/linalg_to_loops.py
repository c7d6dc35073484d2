"""Structured ops on memrefs as the loop nests that they stand for."""

from __future__ import annotations

from functools import cache

from pyopt.dialects import affine, linalg, memref, scf
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Builder, MemRefType, Operation, TensorType, Value
from pyopt.ir.affine import Dim, Expr
from pyopt.rewrite import Outcome, Rules, apply_rules
from pyopt.transforms.decompose import decompose_softmax

RULES = Rules()


def linalg_to_loops(module: Module) -> None:
    """Rewrite linalg ops on memrefs as scf.for loops around loads and stores.

    Ops on tensors are left, with a warning: run -one-shot-bufferize first.
    """
    apply_rules(module, RULES)


@RULES.on(linalg.Structured)
def to_loops(op: linalg.Structured, b: Builder) -> Outcome:
    """linalg.generic  →  for i, j, ... { load what the body reads; the body; store what it yields }"""
    if _needs_bufferizing(op):
        return None
    point: list[Value] = []
    if op.iterators:
        zero, one, *extents = b.indices([0, 1, *op.extents(b)])
        for extent in extents:
            loop = scf.for_loop(b, zero, extent, one)
            point.append(loop.induction_variable)
            b = b.at(loop.body.terminator)

    @cache
    def subscript(expr: Expr) -> Value:
        return point[expr.position] if isinstance(expr, Dim) else b.index(affine.apply(b, expr, point))

    def subscripts(map: AffineMap) -> list[Value]:
        return [subscript(expr) for expr in map.results]

    elements = list(op.operands)  # a scalar is its own element, and one that the body ignores needs none
    for at, (operand, map, argument) in enumerate(zip(op.operands, op.maps, op.body_arguments, strict=True)):
        if argument.users and isinstance(operand.type, MemRefType):
            elements[at] = b(memref.Load(operand, subscripts(map)))
    for index in op.index_ops:
        index.replace_with([point[index.dim]])
    yielded = b.move_body(op.body, elements)
    for value, output, map in zip(yielded, op.outputs, op.maps[len(op.inputs) :], strict=True):
        b.insert(memref.Store(value, output, subscripts(map)))
    return []


@RULES.on(linalg.Softmax, linalg.Relayout)
def decompose_first(op: Operation, b: Builder) -> Outcome:
    """softmax  →  structured ops, which become loops in their turn"""
    return decompose_softmax(op, b) if not _needs_bufferizing(op) and isinstance(op, linalg.Softmax) else None


def _needs_bufferizing(op: Operation) -> bool:
    on_tensors = any(isinstance(operand.type, TensorType) for operand in op.operands)
    if on_tensors:
        op.warn("works on tensors, and needs bufferizing first: put -one-shot-bufferize before this pass")
    return on_tensors
