"""Structured ops on memrefs as the loop nests that they stand for."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache, partial
from itertools import groupby

from pyopt.analysis.indices import Indices
from pyopt.analysis.structured import has_side_effects, is_independent
from pyopt.dialects import affine, linalg, memref, scf
from pyopt.dialects.affine.builders import compose, demote_symbols
from pyopt.dialects.affine.roles import Roles
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Block, Builder, MemRefType, Operation, TensorType, Value, index
from pyopt.ir.affine import Dim, Expr
from pyopt.rewrite import Outcome, Refused, Rules, apply_rules, is_masked
from pyopt.transforms.structured.decompose import decompose_softmax

Innermost = tuple[Builder, list[Value]]  # a builder in the innermost loop of a nest, and the induction variables


def linalg_to_loops(module: Module) -> None:
    """Rewrite linalg ops on memrefs as scf.for loops around loads and stores.

    Ops on tensors are left, with a warning: run -one-shot-bufferize first.
    """
    apply_rules(module, _rules(_for_nest))


def linalg_to_affine_loops(module: Module) -> None:
    """Rewrite linalg ops on memrefs as affine.for loops around affine loads and stores.

    An op whose extents cannot be the bounds of affine loops gets scf.for loops.
    """
    apply_rules(module, _rules(_affine_nest))
    demote_symbols(module.walk())  # a linalg.index was a symbol


def linalg_to_parallel_loops(module: Module) -> None:
    """Rewrite linalg ops on memrefs as scf.parallel loops. Reductions, and ops with side effects, get scf.for."""
    apply_rules(module, _rules(_parallel_nest))


def convert_to_loops(op: Operation) -> list[scf.For]:
    """One structured op on memrefs  →  scf.for loops, which it gives outermost first"""
    if not isinstance(op, linalg.Structured) or op.is_on_tensors or is_masked(op):
        raise Refused(op, "it is not a structured op on memrefs", "converted to loops")
    b = Builder(op)
    to_loops(op, b)
    loops = [loop for loop in b.created if isinstance(loop, scf.For)][: len(op.iterators)]
    op.replace_with([], loops[0] if loops else None)
    return loops


def _rules(make_nest: Callable[[linalg.Structured, Builder], Innermost]) -> Rules:
    rule = partial(to_loops, make_nest=make_nest)
    return Rules([(linalg.Structured, rule), (linalg.Softmax, decompose_first), (linalg.Relayout, decompose_first)])


def _for_nest(op: linalg.Structured, b: Builder) -> Innermost:
    return _scf_nest(op, b, parallel=())


def _parallel_nest(op: linalg.Structured, b: Builder) -> Innermost:
    loops = () if has_side_effects(op) else range(len(op.iterators))
    return _scf_nest(op, b, parallel=[loop for loop in loops if is_independent(op, loop)])


def _scf_nest(op: linalg.Structured, b: Builder, parallel: Collection[int]) -> Innermost:
    """Each run of parallel loops becomes one scf.parallel."""
    point: list[Value] = []
    zero, one, *extents = b.indices([0, 1, *op.extents(b)])
    for is_parallel, run in groupby(range(len(extents)), key=parallel.__contains__):
        uppers = [extents[loop] for loop in run]
        if is_parallel:
            loop = scf.parallel_loop(b, [zero] * len(uppers), uppers, [one] * len(uppers))
            point += loop.induction_variables
            b = b.at(loop.body.terminator)
            continue
        for upper in uppers:
            serial = scf.for_loop(b, zero, upper, one)
            point.append(serial.induction_variable)
            b = b.at(serial.body.terminator)
    return b, point


def _affine_nest(op: linalg.Structured, b: Builder) -> Innermost:
    indices, point = Indices(), []
    uppers = [indices.as_map([indices.expr(extent)]) for extent in op.extents(b)]
    if Roles().first_misuse(uppers):
        op.remark("gets scf.for loops, because an extent is neither a symbol nor a dimension of an affine nest")
        return _for_nest(op, b)
    for map, operands in uppers:
        body = Block([index])
        body.insert(affine.Yield())
        b.insert(affine.For([], operands, lower_bound_map=AffineMap.of(0, [0]), upper_bound_map=map, step=1, body=body))
        point += body.arguments
        b = b.at(body.terminator)
    return b, point


def to_loops(
    op: linalg.Structured, b: Builder, make_nest: Callable[[linalg.Structured, Builder], Innermost] = _for_nest
) -> Outcome:
    """linalg.generic  →  for i, j, ... { load what the body reads; the body; store what it yields }"""
    if _needs_bufferizing(op):
        return None
    b, point = make_nest(op, b) if op.iterators else (b, [])
    is_affine = isinstance(b.block.parent_op, affine.For) if point else make_nest is _affine_nest

    @cache
    def subscript(expr: Expr) -> Value:
        return point[expr.position] if isinstance(expr, Dim) else b.index(affine.apply(b, expr, point))

    def access(kinds: tuple[type[Operation], type[Operation]], map: AffineMap, *operands: Value) -> Operation:
        plain, mapped = kinds
        if is_affine:
            map, variables = compose(map, point)
            return b.insert(mapped(*operands, variables, map=map))
        return b.insert(plain(*operands, [subscript(expr) for expr in map.results]))

    elements = list(op.operands)  # a scalar is its own element, and one that the body ignores needs none
    for at, (operand, map, argument) in enumerate(zip(op.operands, op.maps, op.body_arguments, strict=True)):
        if argument.users and isinstance(operand.type, MemRefType):
            elements[at] = access((memref.Load, affine.Load), map, operand).result
    for query in op.index_ops:
        query.replace_with([point[query.dim]])
    yielded = b.move_body(op.body, elements)
    for value, output, map in zip(yielded, op.outputs, op.maps[len(op.inputs) :], strict=True):
        access((memref.Store, affine.Store), map, value, output)
    return []


def decompose_first(op: Operation, b: Builder) -> Outcome:
    """softmax  →  structured ops, which become loops in their turn. A pack or unpack only gets the warning."""
    return decompose_softmax(op, b) if not _needs_bufferizing(op) and isinstance(op, linalg.Softmax) else None


def _needs_bufferizing(op: Operation) -> bool:
    on_tensors = any(isinstance(operand.type, TensorType) for operand in op.operands)
    if on_tensors:
        op.warn("works on tensors, and needs bufferizing first: put -one-shot-bufferize before this pass")
    return on_tensors
