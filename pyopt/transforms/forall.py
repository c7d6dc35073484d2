"""Other forms of scf.forall: counting from 0 in steps of 1, as sequential loops, and as an scf.parallel."""

from __future__ import annotations

from pyopt.dialects import affine, scf, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Value
from pyopt.ir.affine import ceildiv, dims


def normalize(module: Module) -> None:
    """Make every scf.forall count from 0 in steps of 1."""
    for op in module.walk(scf.Forall):
        normalize_loop(op)


def normalize_loop(op: scf.Forall) -> None:
    """forall i = a to b step s  →  forall j in (b - a) ceildiv s, with a + j * s for i"""
    outside, inside = Builder(op), Builder(op).at_start(op.body)
    d0, d1, d2 = dims(3)
    ranges = op.ranges
    counts = [affine.apply(outside, ceildiv(d1 - d0, d2), bounds) for bounds in ranges]
    op.set_ranges([0] * len(counts), counts, [1] * len(counts))
    for variable, (lower, _, step) in zip(op.induction_variables, ranges, strict=True):
        if users := list(variable.users):
            variable.replace_uses(inside.index(affine.apply(inside, d0 + d1 * d2, [lower, variable, step])), users)


def forall_to_for(module: Module) -> None:
    """Turn every scf.forall into a nest of scf.for loops, which carry its shared outputs."""
    for op in reversed(module.walk(scf.Forall)):
        separate_shared_reads(op)
        op.replace_with(_nest(Builder(op), op, [], op.shared_outs))


def separate_shared_reads(loop: scf.Forall) -> None:
    """A thread may read the shared tensor only in the window that it writes. Elsewhere it reads the original."""
    for shared, original in zip(loop.shared_args, loop.shared_outs, strict=True):
        insertions = [op for op in loop.in_parallel.walk(tensor.Insertion) if op.dest is shared]
        for user, position in shared.uses():
            is_own = len(insertions) == 1 and isinstance(user, tensor.ExtractSlice) and user.is_at(insertions[0])
            if not is_own and not (user in insertions and position == 1):
                user.set_operand(position, original)


def _nest(b: Builder, op: scf.Forall, variables: list[Value], shared: list[Value]) -> list[Value]:
    """The loops for the variables that remain, around the body."""
    if len(variables) == len(op.ranges):
        return op.move_iteration(b, variables, shared)
    loop = scf.for_loop(b, *op.ranges[len(variables)], shared)
    end = loop.body.terminator
    end.set_operands(_nest(b.at(end), op, [*variables, loop.induction_variable], loop.iter_args))
    return loop.results


def forall_to_parallel(module: Module) -> None:
    """Turn every scf.forall on buffers into an scf.parallel, which keeps its mapping as an attribute."""
    for op in reversed(module.walk(scf.Forall)):
        b, variables = Builder(op), []
        if op.shared_outs:
            op.warn("is left as it is, because scf.parallel has no shared_outs: run -one-shot-bufferize first")
            continue
        if op.ranges:
            loop = scf.parallel_loop(b, op.lower_bounds, op.upper_bounds, op.step_sizes)
            if op.mapping:
                loop.attributes["mapping"] = op.encoded_properties()["mapping"]
            b, variables = b.at(loop.body.terminator), loop.induction_variables
        op.replace_with(op.move_iteration(b, variables, []))
