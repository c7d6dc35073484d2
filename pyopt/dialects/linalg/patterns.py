"""The canonical patterns of the linalg dialect."""

from __future__ import annotations

from pyopt.dialects import shaped, tensor
from pyopt.dialects.linalg.composite import Pack, Relayout, UnPack
from pyopt.dialects.linalg.pointwise import Copy, Fill, fill
from pyopt.dialects.linalg.primitives import Transpose
from pyopt.dialects.linalg.structured import Generic, Structured, loop_sources
from pyopt.ir import AffineMap, Builder, Error, Value
from pyopt.rewrite import CANONICAL, Outcome


@CANONICAL.on(Structured)
def absorb_casts(op: Structured, b: Builder) -> Outcome:
    """op ins(cast %a) outs(cast %b)  →  cast (op ins(%a) outs(%b))"""
    operands = [shaped.uncast(operand) for operand in op.operands]
    if operands == op.operands:
        return None
    sharper = op.on(operands[: len(op.inputs)], operands[len(op.inputs) :])
    try:
        sharper.verify()
    except Error:  # code that never runs may hold extents that disagree, and some ops want equal shapes
        sharper.erase()
        return None
    b.insert(sharper)
    return [shaped.cast(b, new, old.type) for new, old in zip(sharper.results, op.results, strict=True)]


@CANONICAL.on(Structured)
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
        if not moves_all or source.type is not output.type:
            return None
        if (isinstance(op, Copy) or not op.results) and (source is not output or len(op.outputs) > 1):
            return None
        sources.append(source)
    return sources if op.results else []


@CANONICAL.on(Generic)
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
    order = sorted(kept)
    op.body.arguments = [arguments[at] for at in order]
    op.indexing_maps = tuple(op.maps[at] for at in order)
    op.inputs = [op.operands[at] for at in order if at < count]
    return op


@CANONICAL.on(Transpose)
def merge_transposes(op: Transpose, b: Builder) -> Outcome:
    """transpose(transpose(%a))  →  transpose(%a)"""
    if isinstance(inner := op.input.owner, Transpose):
        return b.insert(Transpose(inner.input, op.init, permutation=[inner.permutation[at] for at in op.permutation]))
    return None


@CANONICAL.on(tensor.Extract)
def extract_from_fill(op: tensor.Extract, b: Builder) -> Outcome:
    """extract(fill %x)  →  %x"""
    return filling.inputs[0] if isinstance(filling := op.tensor.owner, Fill) else None


@CANONICAL.on(Pack, UnPack)
def fill_directly(op: Relayout, b: Builder) -> Outcome:
    """pack(fill %x) into %dest  →  fill %x into %dest, unless it pads with something else"""
    if isinstance(filling := op.source.owner, Fill):
        value = filling.inputs[0]
        if not isinstance(op, Pack) or op.padding_value in (None, value):
            return b.insert(fill(value, op.dest))
    return None


@CANONICAL.on(Pack, UnPack)
def undo_relayout(op: Relayout, b: Builder) -> Outcome:
    """unpack(pack(%a))  →  %a, and the reverse where there is no padding to restore"""
    inner = op.source.owner
    if not isinstance(inner, Relayout) or type(inner) is type(op) or (isinstance(op, Pack) and op.padding_value):
        return None
    same_tiles = inner.inner_dims_pos == op.inner_dims_pos and shaped.same_indices(inner.tiles, op.tiles)
    same_type = inner.source.type is op.result.type and op.result.type.is_static
    return inner.source if same_tiles and same_type and [*inner.outer_order] == [*op.outer_order] else None
