"""What the maps and the body of a structured op say about its loops."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects import linalg, vector
from pyopt.ir import AffineMap, Effect, MemRefType, Operation, TensorType, Value
from pyopt.ir.affine import Binary, Constant, Dim, Expr


class Combiner(NamedTuple):
    """The body yields `op(old output, contribution)`, where the order of the contributions does not matter."""

    kind: str  # as in vector.reduction
    op: Operation
    contribution: Value


def is_array(value: Value) -> bool:
    """Whether an operand is a tensor or a memref, of which the body gets one element, rather than a scalar."""
    return isinstance(value.type, TensorType | MemRefType)


def output_maps(op: linalg.Structured) -> tuple[AffineMap, ...]:
    return tuple(op.maps[len(op.inputs) :])


def old_outputs(op: linalg.Structured) -> list[Value]:
    """The body's arguments for the outputs: the elements that the outputs held before."""
    return list(op.body_arguments[len(op.inputs) :])


def linear_terms(expr: Expr) -> tuple[dict[int, int], int] | None:
    """The coefficient of each loop and the constant, unless the index has a mod or a division in it."""
    terms, constant = expr.terms()
    coefficients = {term.position: factor for term, factor in terms.items() if isinstance(term, Dim)}
    return (coefficients, constant) if len(coefficients) == len(terms) else None


def block_of(expr: Expr) -> tuple[int, int] | None:
    """The loop and the block size of `loop floordiv size` or `loop mod size`, which index a packed operand."""
    match expr:
        case Binary("floordiv" | "mod", Dim(loop), Constant(size)) if size > 0:
            return loop, size
    return None


def blocked_loops(op: linalg.Structured) -> dict[int, int]:
    """The block size of each loop along which some operand is packed."""
    return dict(filter(None, (block_of(expr) for map in op.maps for expr in map.results)))


def result_loops(op: linalg.Structured) -> tuple[int, ...] | None:
    """The loop along each dimension of the outputs, if all outputs have the same map and those loops are parallel."""
    maps = set(output_maps(op))
    loops = maps.pop().projected_dims if len(maps) == 1 else None
    return None if loops is None or any(op.iterators[loop] != linalg.PARALLEL for loop in loops) else loops


def is_independent(op: linalg.Structured, loop: int) -> bool:
    """Whether different iterations write different elements. Saying "parallel" does not make it so."""
    return op.iterators[loop] == linalg.PARALLEL and all(_separates(map, loop) for map in output_maps(op))


def _separates(map: AffineMap, loop: int) -> bool:
    """Whether different iterations of the loop have different subscripts.

    They do if a subscript is linear in the loop alone, or if there are both `loop floordiv n` and `loop mod n`.
    """
    own = {expr for expr in map.results if expr.dims == {loop}}
    block_sizes = [block[1] for expr in own if (block := block_of(expr))]
    return any(linear_terms(expr) for expr in own) or any({Dim(loop) // n, Dim(loop) % n} <= own for n in block_sizes)


def carried_loops(op: linalg.Structured) -> list[int]:
    """The loops along which an output element is updated again and again, such as a matmul's k."""
    return [loop for loop in range(len(op.iterators)) if not is_independent(op, loop)]


def combiners(op: linalg.Structured) -> list[Combiner] | None:
    """The Combiner of each output, or None unless every output has one."""
    found = []
    for old, new in zip(old_outputs(op), op.body.terminator.operands, strict=True):
        last = new.owner
        if not isinstance(last, Operation) or list(old.users) != [last] or len(new.uses()) > 1:
            return None
        others = [operand for operand in last.operands if operand is not old]
        if len(others) != 1 or (kind := vector.kind_of(last)) is None:
            return None
        found.append(Combiner(kind, last, others[0]))
    return found


def has_side_effects(op: linalg.Structured) -> bool:
    """Whether the body does more than compute and read."""
    return any(effect is not Effect.READ for inner in op.body.walk() for effect, _ in inner.effects())


def is_elementwise(op: linalg.Structured) -> bool:
    """Whether it writes each element of its outputs once, from nothing but its operands."""
    return all(map.is_permutation for map in output_maps(op)) and not any(inner.effects() for inner in op.body.walk())


def only_copies(op: linalg.Structured) -> bool:
    """Whether it is a copy, a transpose, a broadcast or a fill."""
    if len(op.outputs) != 1 or op.body.first is not op.body.last or not op.maps[-1].is_permutation:
        return False
    return not op.body_arguments[-1].users


def loops_along(op: linalg.Structured, map: AffineMap) -> list[int]:
    """The loops that index an operand, from its outermost dimension to its innermost, without those of extent 1.

    Where two share a subscript, as in a convolution's `i + k`, the parallel one comes last.
    """
    found: list[int] = []
    for expr in map.results:
        found = [loop for loop in found if loop not in expr.dims]
        found += sorted(expr.dims, key=lambda loop: op.iterators[loop] == linalg.PARALLEL)
    return [loop for loop in found if op.static_extents[loop] != 1]


def memory_order(op: linalg.Structured) -> list[int]:
    """The loops in the order in which one operand has them all. Failing that, the output's and then the others."""
    orders = [loops_along(op, map) for map in reversed(op.maps)]
    loops = [loop for loop, extent in enumerate(op.static_extents) if extent != 1]
    order = next((order for order in orders if len(order) == len(loops)), orders[0] if orders else [])
    return order + [loop for loop in loops if loop not in order]


def contiguous_loops(op: linalg.Structured) -> list[int]:
    """The loops that run along the last dimension of the operands with the most loops. The outputs' come first."""
    orders = [order for map in reversed(op.maps) if (order := loops_along(op, map))]
    most = max(map(len, orders), default=0)
    return list(dict.fromkeys(order[-1] for order in orders if len(order) == most))
