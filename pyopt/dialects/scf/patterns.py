"""The canonical patterns of loops and branches. Those on a family, such as CountedLoop, serve affine's ops too."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TypeVar

from pyopt.dialects import arith
from pyopt.dialects.scf import condition_patterns  # noqa: F401 (it registers its own)
from pyopt.dialects.scf.branches import Choice, Conditional, ExecuteRegion, If, Yield
from pyopt.dialects.scf.loops import CountedLoop, While
from pyopt.dialects.scf.parallel import Forall, Parallel
from pyopt.ir import Dialect, Index, Operation, ScalarType, Value, VectorType, as_int
from pyopt.ir.interfaces.flow import RegionFlow
from pyopt.rewrite import Outcome, Rewriter

DIALECT = Dialect("scf")
T = TypeVar("T")
MAX_CYCLE = 64  # how many ops to follow from an iter_arg, to see whether it only feeds itself


def _without(items: Sequence[T], positions: Collection[int], start: int = 0) -> list[T]:
    """The items except those at the positions, which count from `start`."""
    return [item for at, item in enumerate(items, -start) if at not in positions]


def _drop_operands(b: Rewriter, op: Operation, positions: Collection[int], start: int = 0) -> None:
    b.set_operands(op, _without(op.operands, positions, start))


def _drop_last_operands(b: Rewriter, op: Operation, positions: Collection[int]) -> None:
    """Drop some of the operands at the end, of which there is one for each result."""
    _drop_operands(b, op, positions, len(op.operands) - len(op.results))
    if op.segments:
        op.segments = (*op.segments[:-1], op.segments[-1] - len(positions))


def _redirect(b: Rewriter, values: Sequence[Value], replacements: Mapping[int, Value]) -> None:
    for position, replacement in replacements.items():
        b.replace_uses(values[position], replacement)


@DIALECT.pattern(Choice)
def take_known_choice(op: Choice, b: Rewriter) -> Outcome:
    """if true { a } else { b }  →  a"""
    chosen = 0 if len(op.regions) == 1 else op.known_choice()
    if chosen is None:
        return None
    return b.move_body(op.regions[chosen].entry, []) if op.regions[chosen].blocks else []


@DIALECT.pattern(Choice)
def drop_needless_results(op: Choice, b: Rewriter) -> Outcome:
    """Drop each result that is unused, or for which every region yields the same value."""
    yields = [block.terminator for block in op.blocks]
    columns = enumerate(zip(*(end.operands for end in yields), strict=True))
    fixed = {at: values[0] for at, values in columns if len(set(values)) == 1}
    _redirect(b, op.results, fixed)
    if not (unused := {at for at, result in enumerate(op.results) if not result.users}):
        return None
    for end in yields:
        _drop_operands(b, end, unused)
    op.results = _without(op.results, unused)
    return op


@DIALECT.pattern(Conditional)
def drop_empty_else(op: Conditional, b: Rewriter) -> Outcome:
    """if c { a } else { }  →  if c { a }"""
    if op.results or not op.else_block or op.else_block.first is not op.else_block.last:
        return None
    op.regions[1].take_blocks()
    return op


@DIALECT.pattern(If)
def select_results(op: If, b: Rewriter) -> Outcome:
    """if c { yield x } else { yield y }  →  select c, x, y,  for scalars and vectors from outside"""
    blocks, selected = op.blocks, {}
    for at, values in enumerate(zip(*(block.terminator.operands for block in blocks), strict=True)):
        if isinstance(values[0].type, ScalarType | VectorType) and not any(v.block in blocks for v in values):
            selected[at] = b(arith.Select(op.condition, *values))
    _redirect(b, op.results, selected)
    return drop_needless_results(op, b) if selected else None


@DIALECT.pattern(RegionFlow)
def merge_equal_channels(op: RegionFlow, b: Rewriter) -> Outcome:
    """if c { yield x, x } else { yield y, y }: use the first result for both, and likewise for iter_args.

    Other patterns then drop the second, which is unused. ir/interfaces/flow.py explains channels.
    """
    if len(op.results) < 2:
        return None
    outcome = None
    earlier: dict[Hashable, list[Value]] = {}  # the targets of the first channel that gets these values
    for channel in op.channels():
        key = tuple(channel.incoming), tuple(sender for sender, _ in channel.sources)
        for first, target in zip(earlier.setdefault(key, channel.targets), channel.targets, strict=True):
            if first is not target and target.users:
                b.replace_uses(target, first)
                outcome = op
    return outcome


@DIALECT.pattern(ExecuteRegion)
def inline_single_block(op: ExecuteRegion, b: Rewriter) -> Outcome:
    """execute_region { a }  →  a"""
    is_plain = len(op.region.blocks) == 1 and isinstance(op.region.entry.last, Yield)
    return b.move_body(op.region.entry, []) if is_plain and not op.no_inline else None


@DIALECT.pattern(CountedLoop)
def remove_short_loop(op: CountedLoop, b: Rewriter) -> Outcome:
    """A loop that never runs gives its initial values, and one that runs once is its body."""
    count = op.trip_count()
    if count == 1:
        return b.move_body(op.body, [op.first_value(b), *op.init_args])
    return op.init_args if count == 0 else None


@DIALECT.pattern(CountedLoop)
def drop_needless_iter_args(op: CountedLoop, b: Rewriter) -> Outcome:
    """Drop each iter_arg that never changes, or that serves only to compute its own next value."""
    end, arguments = op.body.terminator, op.iter_args
    carried = list(enumerate(zip(op.init_args, arguments, end.operands, strict=True)))
    # A loop that runs at all, and yields a value from outside, gives that value.
    always_runs = bool(carried and op.trip_count())
    invariant = {at: new for at, (_, _, new) in carried if always_runs and new.block is not op.body}
    changes = any(op.results[at].users for at in invariant)
    _redirect(b, op.results, invariant)

    dropped = {
        at: init
        for at, (init, argument, new) in carried
        if new in (init, argument) or (not op.results[at].users and _only_feeds(argument, end, at))
    }
    if not dropped:
        return op if changes else None
    _drop_operands(b, end, dropped)
    _redirect(b, arguments, dropped)
    _redirect(b, op.results, dropped)
    _drop_last_operands(b, op, dropped)
    op.body.arguments, op.results = _without(op.body.arguments, dropped, 1), _without(op.results, dropped)
    return op


def _only_feeds(argument: Value, end: Operation, position: int) -> bool:
    """Whether all that is computed from the argument would be dead without that one operand of the terminator."""
    pending = [argument]
    seen: set[Operation] = set()
    while pending:
        value = pending.pop()
        for user in value.users:
            if user is end:
                if value in _without(end.operands, [position]):
                    return False
            elif user not in seen:
                if user.regions or user.effects() or user.can_trap() or not user.results or len(seen) > MAX_CYCLE:
                    return False
                seen.add(user)
                pending += user.results
    return True


@DIALECT.pattern(While)
def remove_false_while(op: While, b: Rewriter) -> Outcome:
    """while { a; condition(false) x } do { ... }  →  a, giving x"""
    return b.move_body(op.before, op.inits)[1:] if as_int(op.before.terminator.operands[0]) == 0 else None


@DIALECT.pattern(While)
def drop_needless_inits(op: While, b: Rewriter) -> Outcome:
    """Drop each argument of the first region that is unused, or that no iteration changes."""
    end, passed = op.after.terminator, op.before.terminator.operands[1:]
    sources = dict(zip(op.after.arguments, passed, strict=True))
    carried = enumerate(zip(op.inits, op.before.arguments, end.operands, strict=True))
    dropped = {at: init for at, (init, old, new) in carried if not old.users or sources.get(new, new) in (init, old)}
    _drop_operands(b, end, dropped)
    _redirect(b, op.before.arguments, dropped)
    _drop_operands(b, op, dropped)
    op.before.arguments = _without(op.before.arguments, dropped)
    return op if dropped else None


@DIALECT.pattern(While)
def drop_needless_condition_args(op: While, b: Rewriter) -> Outcome:
    """Drop each value that the condition passes on if it is unused, or comes from outside the loop."""
    condition, arguments = op.before.terminator, op.after.arguments
    passed = enumerate(zip(condition.operands[1:], arguments, op.results, strict=True))
    dropped = {at: v for at, (v, arg, result) in passed if v.block is not op.before or not (arg.users or result.users)}
    _redirect(b, arguments, dropped)
    _redirect(b, op.results, dropped)
    _drop_operands(b, condition, dropped, 1)
    op.after.arguments, op.results = _without(arguments, dropped), _without(op.results, dropped)
    return op if dropped else None


@DIALECT.pattern(Forall)
def promote_constant_bounds(op: Forall, b: Rewriter) -> Outcome:
    """forall (%i) in (%c4)  →  forall (%i) in (4)"""
    lists = op.lower_bounds, op.upper_bounds, op.step_sizes
    promoted = [[_promoted(bound) for bound in bounds] for bounds in lists]
    if promoted == list(lists):
        return None
    op.set_ranges(*promoted)
    return op


def _promoted(bound: Index) -> Index:
    number = as_int(bound)
    return bound if number is None or number == -(2**63) else number  # MLIR's marker for a dynamic bound


@DIALECT.pattern(Forall, Parallel)
def remove_short_dimensions(op: Forall | Parallel, b: Rewriter) -> Outcome:
    """An induction variable that takes one value becomes that value, and a loop with none left is its body."""
    counts = op.trip_counts()
    if 0 in counts:
        return op.shared_outs if isinstance(op, Forall) else op.init_vals
    if (isinstance(op, Forall) and op.mapping) or (counts and 1 not in counts):
        return None
    single = {at: b.index(op.lower_bounds[at]) for at, count in enumerate(counts) if count == 1}
    if len(single) == len(counts):
        return _move_only_iteration(op, b, list(single.values()))
    _redirect(b, op.body.arguments, single)
    op.set_ranges(*zip(*_without(op.ranges, single), strict=True))
    op.body.arguments = _without(op.body.arguments, single)
    return op


def _move_only_iteration(op: Forall | Parallel, b: Rewriter, variables: list[Value]) -> list[Value]:
    if isinstance(op, Forall):
        return op.move_iteration(b, variables, op.shared_outs)
    parts = zip(op.reduce.reductions, op.init_vals, b.move_body(op.body, variables), strict=True)
    return [b.move_body(region.entry, [init, value])[0] for region, init, value in parts]


@DIALECT.pattern(Forall)
def drop_unused_insertions(op: Forall, b: Rewriter) -> Outcome:
    """Nothing need be inserted into a shared output whose result is unused."""
    unused = [argument for argument, result in zip(op.shared_args, op.results, strict=True) if not result.users]
    insertions = [insertion for insertion in op.in_parallel.body if insertion.operands[1] in unused]
    for insertion in insertions:
        b.erase(insertion)
    return op if insertions else None


@DIALECT.pattern(Forall)
def drop_unchanged_shared_outs(op: Forall, b: Rewriter) -> Outcome:
    """A shared output that nothing is inserted into is just its initial tensor."""
    targets = {insertion.operands[1] for insertion in op.in_parallel.body}
    dropped = {at: op.shared_outs[at] for at, argument in enumerate(op.shared_args) if argument not in targets}
    if not dropped:
        return None
    _redirect(b, op.shared_args, dropped)
    _redirect(b, op.results, dropped)
    _drop_last_operands(b, op, dropped)
    op.body.arguments = _without(op.body.arguments, dropped, len(op.ranges))
    op.results = _without(op.results, dropped)
    return op
