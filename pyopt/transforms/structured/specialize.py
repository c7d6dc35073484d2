"""A linalg.generic as the named op that it spells out.

There is no matcher for each name. Every named op whose maps could fit is built on stand-in operands, and the first
one whose maps and body are the generic's wins.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pyopt.analysis import structured
from pyopt.dialects import linalg
from pyopt.dialects.builtin import Module
from pyopt.dialects.linalg.convolutions import Convolution
from pyopt.dialects.linalg.named import Notated, read_notation
from pyopt.ir import OPS, AffineMap, Block, Builder, DenseElements, Error, Operation, TensorType, Value, i64, types_of
from pyopt.ir.affine import Dim
from pyopt.rewrite import Refused, refusals_as
from pyopt.transforms.structured.generic import as_structured

POINTWISE: list[type[linalg.Named]] = [linalg.Fill, linalg.Copy, *linalg.FUNCTIONS.values()]
LONGEST_BODY = 16  # ops; no named op has more


class Candidate(NamedTuple):
    kind: type[linalg.Structured]
    fields: dict[str, Any]
    loops: list[int]  # the generic's loop for each of the named op's


def specialize_all(module: Module) -> None:
    """Rewrite each linalg.generic that spells out a named op as that op.

    Those are fills, copies, transposes, broadcasts, elementwise functions, matmuls, convolutions and pooling.
    """
    for op in module.walk(linalg.Generic):
        with refusals_as("remark"):
            specialize(op)


def specialize(op: Operation) -> linalg.Structured:
    """linalg.generic  →  linalg.matmul, or whichever named op has its maps and its body"""
    op = as_structured(op, "specialized")
    if not isinstance(op, linalg.Generic):
        return op
    is_plain = len(op.outputs) == 1 and len(op.body.ops) <= LONGEST_BODY and not op.index_ops
    is_pure = not op.library_call and not any(inner.effects() or inner.regions for inner in op.body)
    named = (_as_fill(op) or _as_named(op)) if is_plain and is_pure else None
    if named is None:
        raise Refused(op, "no named op has its maps and its body", "specialized")
    named.attributes = dict(op.attributes)
    op.replace_with(named.results, named)
    return named


def _as_fill(op: linalg.Generic) -> linalg.Structured | None:
    """A fill, if it has no inputs and yields a constant or a value from outside."""
    value, b = op.body.terminator.operands[0], Builder(op)
    if op.inputs or not op.maps[0].is_permutation or (value.is_defined_in(op) and not value.constant):
        return None
    return b.insert(linalg.fill(b.materialize(value.constant) if value.constant else value, op.outputs[0]))


def _as_named(op: linalg.Generic) -> linalg.Structured | None:
    count = len(op.inputs)
    input_orders = [[0, 1], [1, 0]] if count == 2 else [list(range(count))]
    for inputs in input_orders:
        order = [*inputs, count]
        for candidate in _candidates(op, [op.maps[at] for at in order]):
            if _is_same(op, order, candidate):
                return Builder(op).insert(
                    candidate.kind([op.inputs[at] for at in inputs], op.outputs, **candidate.fields)
                )
    return None


def _candidates(op: linalg.Generic, maps: list[AffineMap]) -> Iterator[Candidate]:
    *inputs, output = maps
    if output.projected_dims is None:
        return
    loops = [*output.projected_dims, *(loop for loop in range(output.num_dims) if loop not in output.projected_dims)]
    renumbered = [_renumbered(map, loops) for map in maps]
    if output.is_permutation:
        yield from (Candidate(kind, {}, loops) for kind in POINTWISE if kind.arity == len(inputs))
        if len(inputs) == 1 and (dims := renumbered[0].projected_dims) is not None:
            yield Candidate(linalg.Transpose, {"permutation": linalg.inverse_permutation(dims)}, loops)
            yield Candidate(linalg.Broadcast, {"dimensions": sorted(set(range(len(loops))) - set(dims))}, loops)
    elif all(map.is_projected_permutation for map in maps):
        for kind in linalg.Matmul, linalg.BatchMatmul:
            given = {} if tuple(renumbered) == read_notation(kind.loops, kind.access) else {"indexing_maps": renumbered}
            yield Candidate(kind, given, loops)
            yield Candidate(kind, given | {"cast": "cast_unsigned"}, loops)
    else:
        kinds = [
            kind for kind in list(OPS.values()) if issubclass(kind, Notated) and "+" in getattr(kind, "access", "")
        ]
        yield from filter(None, (_with_windows(kind, maps) for kind in kinds))


def _with_windows(kind: type[Notated], maps: list[AffineMap]) -> Candidate | None:
    """Match a convolution or pooling op. Plain subscripts say which loop is which, and sums give the strides."""
    own = read_notation(kind.loops, kind.access)
    if [(map.num_dims, len(map.results)) for map in own] != [(map.num_dims, len(map.results)) for map in maps]:
        return None
    pairs = [
        pair for mine, theirs in zip(own, maps, strict=True) for pair in zip(mine.results, theirs.results, strict=True)
    ]
    loops = {
        mine.position: theirs.position for mine, theirs in pairs if isinstance(mine, Dim) and isinstance(theirs, Dim)
    }
    if sorted(loops.values()) != list(range(own[0].num_dims)):
        return None
    steps: dict[str, list[int]] = {"strides": [], "dilations": []}
    for mine, theirs in (pair for pair in pairs if not isinstance(pair[0], Dim)):
        for numbers, loop in zip(steps.values(), sorted(mine.dims), strict=True):
            numbers.append(theirs.terms()[0].get(Dim(loops[loop]), 0))
    fields = {name: DenseElements.of(TensorType((len(numbers),), i64), numbers) for name, numbers in steps.items()}
    return Candidate(kind, fields if issubclass(kind, Convolution) else {}, [loops[loop] for loop in sorted(loops)])


def _renumbered(map: AffineMap, loops: list[int]) -> AffineMap:
    results = map.substitute([Dim(loop) for loop in linalg.inverse_permutation(loops)])
    return map.replace(results=tuple(result.simplified() for result in results))


def _is_same(op: linalg.Generic, order: list[int], candidate: Candidate) -> bool:
    *inputs, output = Block(types_of(op.operands[at] for at in order)).arguments
    with suppress(Error):  # such an op may not exist, for this many operands or for their types
        named = candidate.kind(inputs, [output], **candidate.fields)
        named.verify()
        own_maps = [_renumbered(map, list(range(map.num_dims))) for map in named.maps]
        if own_maps != [_renumbered(op.maps[at], candidate.loops) for at in order]:
            return False
        is_order_kept = len(structured.carried_loops(op)) < 2 or structured.combiners(op) is not None
        arguments = [op.body_arguments[at] for at in order]
        return is_order_kept and _formula(op, arguments) == _formula(named, named.body_arguments)
    return False


def _formula(op: linalg.Structured, arguments: list[Value]) -> Hashable:
    """What the body yields, as a tree over the numbers of its arguments."""
    trees: dict[Value, Hashable] = {argument: number for number, argument in enumerate(arguments)}

    def tree(value: Value) -> Hashable:
        return value.constant or trees.get(value, value)

    for inner in op.body.ops[:-1]:
        operands = [tree(operand) for operand in inner.operands]
        properties = frozenset(inner.encoded_properties().items())
        key = frozenset(operands) if inner.is_commutative else tuple(operands)
        for result in inner.results:
            trees[result] = inner.name, properties, result.type, key
    return tree(op.body.terminator.operands[0])
