"""Carrying just the part of a tensor that a loop updates.

for (t = init) { s = extract t[p]; ...; yield insert s' into t[p] }
    →  r = for (s = extract init[p]) { ...; yield s' };  insert r into init[p]
"""

from __future__ import annotations

from pyopt.analysis.dependence import are_apart, spans_of
from pyopt.analysis.indices import Indices, surely_runs
from pyopt.dialects import arith, scf, shaped, tensor, vector
from pyopt.ir import Builder, Operation, TensorType, Value, types_of
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.transforms.loops.bounds import counted

MAX_SUBSETS = 256  # of one tensor, since each pair of them is compared

Extraction = tensor.ExtractSlice | vector.TransferRead  # the whole is operand 0
Insertion = tensor.InsertSlice | vector.TransferWrite  # the part is operand 0, and the whole is operand 1


def hoist_loop_invariant_subsets(op: Operation) -> CountedLoop:
    """Move out each extraction and insertion at one fixed place, if the loop leaves that place alone otherwise.

    If an scf.for may never run, nothing says that the place is in bounds, so the loop is put under an scf.if.
    """
    loop = counted(op, "cleared of invariant subsets")
    is_safe = surely_runs(loop)
    position = 0
    while position < len(loop.iter_args):  # a hoisted slice is carried last, and gets its own turn
        argument = loop.iter_args[position]
        pairs = _hoistable(loop, argument)
        if not is_safe and not all(_is_in_bounds(extraction) for extraction, _ in pairs):
            if not isinstance(loop, scf.For):
                return loop
            _guard(loop)
            is_safe = True
        for extraction, insertion in pairs:
            _hoist(loop, position, extraction, insertion)
        if pairs and argument.uses() == [(loop.body.terminator, position)]:
            loop.results[position].replace_uses(loop.init_args[position])
            loop.drop_carried(argument)
        else:
            position += 1
    return loop


def _subset_ops(loop: CountedLoop, argument: Value) -> list[Operation]:
    """The extractions and insertions in order, if nothing else happens to the tensor between argument and yield."""
    found: list[Operation] = []
    version, end = argument, (loop.body.terminator, argument.position - 1)
    while True:
        onward = []
        for user, at in version.uses():
            if isinstance(user, Extraction) and at == 0:
                found.append(user)
            elif not isinstance(user, shaped.Dim):
                onward.append((user, at))
        match onward:
            case [use] if use == end:
                return found
            case [(user, 1)] if isinstance(user, Insertion) and user.parent is loop.body:
                found.append(user)
                version = user.result
            case _:
                return []


def _hoistable(loop: CountedLoop, argument: Value) -> list[tuple[Operation, Operation]]:
    ops = _subset_ops(loop, argument) if isinstance(argument.type, TensorType) else []
    if len(ops) > MAX_SUBSETS:
        return []
    indices = Indices()
    spans = {op: spans_of(op, indices) for op in ops}
    pairs: list[tuple[Operation, Operation]] = []
    for extraction in ops:
        if not isinstance(extraction, Extraction) or extraction.parent is not loop.body:
            continue
        others = [op for op in ops if op is not extraction and not are_apart(spans[extraction], spans[op], indices)]
        if len(others) == 1 and _puts_back(others[0], extraction) and ops.index(extraction) < ops.index(others[0]):
            placing = extraction.operands[1:] + others[0].operands[2:]
            if not any(value.is_defined_in(loop) for value in placing):
                pairs.append((extraction, others[0]))
    return pairs


def _puts_back(insertion: Operation, extraction: Operation) -> bool:
    if isinstance(insertion, tensor.InsertSlice) and isinstance(extraction, tensor.ExtractSlice):
        return insertion.is_at(extraction) and insertion.source.type is extraction.result.type
    if isinstance(insertion, vector.TransferWrite) and isinstance(extraction, vector.TransferRead):
        return insertion.is_at(extraction)
    return False


def _is_in_bounds(extraction: Operation) -> bool:
    """Whether the type of the whole shows it."""
    indices = Indices()
    spans, shape = spans_of(extraction, indices), extraction.operands[0].type.shape
    return len(spans) == len(shape) and all(
        span is not None
        and extent is not None
        and min(indices.range(span.start).low, indices.range(span.size).low) >= 0
        and indices.range(span.start + span.size).high <= extent
        for span, extent in zip(spans, shape, strict=True)
    )


def _guard(loop: scf.For) -> None:
    b = Builder(loop)
    runs = b(arith.CmpI(loop.lower_bound, loop.upper_bound, predicate="ult" if loop.unsigned_cmp else "slt"))
    branch = scf.if_then(b, runs, types_of(loop.results))
    for old, new in zip(loop.results, branch.results, strict=True):
        old.replace_uses(new)
    for block, values in zip(branch.blocks, (loop.results, loop.init_args), strict=True):
        block.terminator.set_operands(list(values))
    loop.move_before(branch.then_block.terminator)


def _hoist(loop: CountedLoop, position: int, extraction: Operation, insertion: Operation) -> None:
    part, whole = extraction.result, loop.results[position]
    extraction.move_before(loop)
    extraction.set_operand(0, loop.init_args[position])
    inside, final = loop.add_carried(part, insertion.operands[0])
    part.replace_uses(inside, [user for user in part.users if user is not loop])
    insertion.result.replace_uses(insertion.operands[1])
    whole.replace_uses(insertion.result)
    Builder(loop).after(loop).insert(insertion)
    insertion.set_operands([final, whole, *insertion.operands[2:]])
