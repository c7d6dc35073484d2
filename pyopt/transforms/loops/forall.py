"""Other forms of scf.forall: counting from 0 in steps of 1, as sequential loops, and as an scf.parallel."""

from __future__ import annotations

from pyopt.dialects import affine, scf, tensor
from pyopt.ir import Builder, Operation
from pyopt.ir.affine import ceildiv, dims
from pyopt.rewrite import Refused


def normalize_forall(op: scf.Forall) -> None:
    """forall i = a to b step s  →  forall j in (b - a) ceildiv s, with a + j * s for i"""
    outside, inside = Builder(op), Builder(op).at_start(op.body)
    d0, d1, d2 = dims(3)
    ranges = op.ranges
    counts = [affine.apply(outside, ceildiv(d1 - d0, d2), bounds) for bounds in ranges]
    op.set_ranges([0] * len(counts), counts, [1] * len(counts))
    for variable, (lower, _, step) in zip(op.induction_variables, ranges, strict=True):
        if users := list(variable.users):
            variable.replace_uses(inside.index(affine.apply(inside, d0 + d1 * d2, [lower, variable, step])), users)


def forall_to_for(op: Operation) -> list[scf.For]:
    """A nest of scf.for loops, outermost first, which carry its shared outputs."""
    if not isinstance(op, scf.Forall):
        raise Refused(op, "it is not an scf.forall", "turned into scf.for loops")
    separate_shared_reads(op)
    b, shared, nest = Builder(op), op.shared_outs, list[scf.For]()
    for lower, upper, step in list(map(b.indices, op.ranges)):  # all before the nest, which is then perfect
        nest.append(loop := scf.for_loop(b, lower, upper, step, shared))
        b, shared = b.at(loop.body.terminator), loop.iter_args
    results = op.move_iteration(b, [loop.induction_variable for loop in nest], shared)
    for loop in reversed(nest):
        loop.body.terminator.set_operands(results)
        results = list(loop.results)
    op.replace_with(results, successor=nest[0] if nest else None)
    return nest


def separate_shared_reads(loop: scf.Forall) -> None:
    """A thread may read the shared tensor only in the window that it writes. Elsewhere it reads the original."""
    for shared, original in zip(loop.shared_args, loop.shared_outs, strict=True):
        insertions = [op for op in loop.in_parallel.walk(tensor.Insertion) if op.dest is shared]
        for user, position in shared.uses():
            is_own = len(insertions) == 1 and isinstance(user, tensor.ExtractSlice) and user.is_at(insertions[0])
            if not is_own and not (user in insertions and position == 1):
                user.set_operand(position, original)


def forall_to_parallel(op: Operation) -> scf.Parallel | None:
    """It keeps the mapping as an attribute. A loop without variables becomes just its body."""
    if not isinstance(op, scf.Forall):
        raise Refused(op, "it is not an scf.forall", "turned into an scf.parallel")
    if op.shared_outs:
        reason = "scf.parallel has no shared_outs: run -one-shot-bufferize first"
        raise Refused(op, reason, "turned into an scf.parallel")
    b, variables, loop = Builder(op), [], None
    if op.ranges:
        loop = scf.parallel_loop(b, op.lower_bounds, op.upper_bounds, op.step_sizes)
        if op.mapping:
            loop.attributes["mapping"] = op.encoded_properties()["mapping"]
        b, variables = b.at(loop.body.terminator), loop.induction_variables
    op.replace_with(op.move_iteration(b, variables, []), successor=loop)
    return loop
