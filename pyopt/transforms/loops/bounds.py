"""Reading and changing the bounds of scf.for and affine.for in one way, as expressions over `Indices`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.analysis.indices import Bounds, Indices, is_unsigned
from pyopt.dialects import affine, arith, scf
from pyopt.dialects.affine.ranges import range_of
from pyopt.dialects.affine.roles import Role, Roles
from pyopt.ir import Block, Builder, IntegerSet, Operation, Value, index
from pyopt.ir.affine import Constant, Expr
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.rewrite import Refused


class Split(NamedTuple):
    """Two loops that together do the work of one. Either is None if it was not needed, or has become its body."""

    main: CountedLoop | None
    remainder: CountedLoop | None


def counted(op: Operation, action: str) -> CountedLoop:
    """The op as a counted loop, or else a refusal."""
    if not isinstance(op, CountedLoop):
        raise Refused(op, "it is not an scf.for or an affine.for", action)
    return op


def bounds_of(loop: CountedLoop, indices: Indices) -> Bounds:
    return indices.bounds(loop)[0]


def trip_count(loop: CountedLoop) -> int | None:
    """As `loop.trip_count()`, but it also sees that `%i to %i + 4` runs four times."""
    if (count := loop.trip_count()) is not None or is_unsigned(loop):
        return count
    bounds = bounds_of(loop, Indices())
    if bounds.is_simple and isinstance(bounds.step, Constant) and bounds.step.value > 0:
        return max(bounds.trips.value, 0) if isinstance(bounds.trips, Constant) else None
    return None


def are_symbols(values: Sequence[Value]) -> bool:
    roles = Roles()
    return all(roles[value] is Role.SYMBOL for value in values)


def check_step(loop: CountedLoop, action: str, factor: int = 1) -> None:
    """Refuse unless its step is positive, even when multiplied by the factor."""
    if isinstance(step := bounds_of(loop, Indices()).step, Constant) and not is_unsigned(loop):
        if step.value <= 0:
            raise Refused(loop, "its step is not positive", action)
        if step.value * factor >= 2**62:
            raise Refused(loop, "its step would overflow", action)


def check_simple(loop: CountedLoop, action: str) -> None:
    """Refuse unless `make_simple` can be applied."""
    check_step(loop, action)
    bounds = bounds_of(loop, indices := Indices())
    for exprs in bounds.lowers, bounds.uppers:
        if len(exprs) > 1 and not are_symbols(indices.operands(exprs)):
            raise Refused(loop, "one of its bounds is a min or max that depends on an outer loop", action)
    width = loop.induction_variable.type.width
    is_huge = is_unsigned(loop) and width == index.width and any(range_of(v).low < 0 for v in loop.operands[:3])
    if width > index.width or is_huge:
        raise Refused(loop, "its bounds may not fit in an index", action)


def make_simple(loop: CountedLoop, indices: Indices, b: Builder | None = None) -> Bounds:
    """Give it one signed lower and upper bound of type index, so that new bounds can be computed without overflow."""
    b = b or Builder(loop)
    if isinstance(loop, scf.For):
        if (type := loop.induction_variable.type) is not index:
            cast = arith.IndexCastUI if loop.unsigned_cmp else arith.IndexCast
            loop.set_operands([*(b(cast(bound, result=index)) for bound in loop.operands[:3]), *loop.init_args])
            narrow, wide = loop.induction_variable, Value(index, loop.body)
            loop.body.arguments[0], wide.hint = wide, narrow.hint
            narrow.replace_uses(b.at_start(loop.body)(cast(wide, result=type)))
        loop.unsigned_cmp = False
    bounds = bounds_of(loop, indices)
    if len(bounds.lowers) > 1:
        set_bounds(loop, indices, lowers=[indices.expr(indices.build(b, *bounds.lowers, kind=affine.Max))])
    if len(bounds.uppers) > 1:
        set_bounds(loop, indices, uppers=[indices.expr(indices.build(b, *bounds.uppers))])
    return bounds_of(loop, indices)


def set_bounds(
    loop: CountedLoop,
    indices: Indices,
    lowers: Sequence[Expr] = (),
    uppers: Sequence[Expr] = (),
    step: Expr | None = None,
) -> None:
    """Change the lower bound, the upper bound or the step, whichever are given."""
    if isinstance(loop, affine.For):
        if lowers:
            loop.lower_bound_map, loop.lower_bound_operands = indices.as_map(indices.needed(max, lowers))
        if uppers:
            loop.upper_bound_map, loop.upper_bound_operands = indices.as_map(indices.needed(min, uppers))
        if step is not None:
            assert isinstance(step, Constant)
            loop.step = step.value
        return
    assert isinstance(loop, scf.For)
    b = Builder(loop)
    if lowers:
        loop.lower_bound = indices.build(b, *lowers, kind=affine.Max)
    if uppers:
        loop.upper_bound = indices.build(b, *uppers)
    if step is not None:
        loop.step = indices.build(b, step)


def copy_after(loop: CountedLoop) -> CountedLoop:
    """Insert a copy that goes on from the loop's results, and whose results are used in their place."""
    copy = Builder(loop).after(loop).insert(loop.clone())
    for old, new in zip(loop.results, copy.results, strict=True):
        old.replace_uses(new)
    copy.init_args = loop.results
    return copy


def split_remainder(loop: CountedLoop, indices: Indices, bounds: Bounds, end: Expr) -> CountedLoop:
    """Stop the loop at `end`, and give a second loop that does the rest."""
    remainder = copy_after(loop)
    set_bounds(loop, indices, uppers=[end])
    set_bounds(remainder, indices, lowers=[end, bounds.lower])  # `end` lies before the start if the loop never runs
    return remainder


def redefine(variable: Value, indices: Indices, expr: Expr) -> None:
    """Make the users of an induction variable use an expression instead, in which it may occur itself."""
    if users := list(variable.users):
        block = variable.block  # as far inside as possible, so that a perfect nest stays one
        while isinstance(inner := block.first, CountedLoop) and inner.next is block.last:
            if inner in users or block.last in users:
                break
            block = inner.body
        variable.replace_uses(indices.build(Builder(block).at_start(block), expr), users)


def perfect_nest(outermost: CountedLoop) -> list[CountedLoop]:
    """It and the loops of its kind within it, for as long as each body is just the next loop."""
    nest = [outermost]
    while isinstance(inner := nest[-1].body.first, CountedLoop) and type(inner) is type(outermost):
        if inner.next is not nest[-1].body.terminator:
            break
        nest.append(inner)
    return nest


def rectangular(nest: Sequence[CountedLoop]) -> list[CountedLoop]:
    """The first loops of a perfect nest, up to one whose bounds depend on the others."""
    for depth, loop in enumerate(nest):
        if any(value.is_defined_in(nest[0]) for value in bound_operands(loop)):
            return list(nest[:depth])
    return list(nest)


def bound_operands(loop: CountedLoop) -> list[Value]:
    return loop.operands[: len(loop.operands) - len(loop.init_args)]


def affine_if(b: Builder, indices: Indices, never_negative: Sequence[Expr], with_else: bool = False) -> affine.If:
    """Insert an empty affine.if."""
    map, operands = indices.as_map(never_negative)
    condition = IntegerSet(map.num_dims, map.num_symbols, tuple((expr, False) for expr in map.results))
    op = affine.If(operands, condition=condition, then_block=Block(), else_block=Block() if with_else else None)
    for block in op.blocks:
        block.insert(affine.Yield())
    return b.insert(op)
