"""The canonical patterns of the linalg dialect."""

from __future__ import annotations

from pyopt.dialects import shaped, tensor
from pyopt.dialects.linalg.movement_patterns import insert_if_valid
from pyopt.dialects.linalg.pointwise import Copy
from pyopt.dialects.linalg.structured import Generic, Index, Structured, loop_sources
from pyopt.ir import AffineMap, Builder, Dialect, TensorType, Value
from pyopt.rewrite import Outcome

DIALECT = Dialect("linalg")


@DIALECT.pattern(Structured)
def absorb_casts(op: Structured, b: Builder) -> Outcome:
    """op ins(cast %a) outs(cast %b)  →  cast (op ins(%a) outs(%b))"""
    operands = [shaped.uncast(operand) for operand in op.operands]
    if operands == op.operands:
        return None
    return insert_if_valid(b, op, op.on(operands[: len(op.inputs)], operands[len(op.inputs) :]))


@DIALECT.pattern(Structured)
def remove_identity(op: Structured, b: Builder) -> Outcome:
    """generic ins(%a) outs(%b) { yield %in }  →  %a

    A linalg.copy, like any op on memrefs, says where the data must go: it is needless only if the data is there.
    """
    if op.body.first is not op.body.last:
        return None
    sources = []
    for at, yielded in enumerate(op.body.terminator.operands, len(op.inputs)):
        if yielded.owner is not op.body:
            return None
        source, output = op.operands[yielded.position], op.operands[at]
        moves_all = op.maps[yielded.position] is op.maps[at] and op.maps[at].is_permutation
        if not moves_all or not (source.type is output.type or (op.results and _can_cast(source, output))):
            return None
        if (isinstance(op, Copy) or not op.results) and (source is not output or len(op.outputs) > 1):
            return None
        sources.append(source)
    return [shaped.cast(b, source, result.type) for source, result in zip(sources, op.results, strict=False)]


def _can_cast(source: Value, output: Value) -> bool:
    return isinstance(source.type, TensorType) and tensor.Cast.connects(source.type, output.type)


@DIALECT.pattern(Generic)
def drop_needless_inputs(op: Generic, b: Builder) -> Outcome:
    """ins(%a, %a, %unused)  →  ins(%a), unless only the unused one gives some loop's extent"""
    if op.library_call is not None:
        return None
    count, arguments = len(op.inputs), op.body_arguments
    first: dict[tuple[Value, AffineMap], int] = {}
    for at in range(count):
        if arguments[at].users:
            first.setdefault((op.operands[at], op.maps[at]), at)
    kept = {*first.values(), *range(count, len(arguments))}
    for sources in loop_sources(op.maps).values():
        if not any(operand in kept for operand, _ in sources):
            kept.add(sources[0][0])
    if len(kept) == len(arguments):
        return None
    for at in range(count):
        if arguments[at].users:
            arguments[at].replace_uses(arguments[first[op.operands[at], op.maps[at]]])
    op.erase_inputs(set(range(count)) - kept)
    return op


@DIALECT.pattern(Index)
def zero_index_of_unit_loop(op: Index, b: Builder) -> Outcome:
    """linalg.index of a loop that runs once  →  0"""
    parent = op.parent_op
    return b.index(0) if isinstance(parent, Structured) and parent.static_extents[op.dim] == 1 else None
